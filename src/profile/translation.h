/* Copying one profile's code and stacks into another, where they get other ids. */
#pragma once

#include "profile/profile.h"

typedef struct {
    RkProfile *to;
    const RkProfile *from;
    uint32_t *stacks; /* For each of `from`'s, its id in `to`. */
} RkTranslation;

/** A function's address depends on which of its copies a run has met. This table, which belongs to
 * one profile, makes it one function all the same. */
void rk_definitions_init(RkTable *definitions);
uint32_t rk_profile_add_definition(RkProfile *profile, RkTable *definitions, RkFunction function);

/** Adds all of `from`'s modules, functions, frames and stacks to `to`, whose table `definitions`
 * is. */
RkTranslation rk_translate(RkProfile *to, RkTable *definitions, const RkProfile *from);
void rk_translation_clear(RkTranslation *translation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RkTranslation, rk_translation_clear)

RkString rk_translate_string(const RkTranslation *translation, RkString id);
