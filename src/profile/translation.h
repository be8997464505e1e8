/* Copying one profile's code and stacks into another, where they get other ids. */
#pragma once

#include "profile/profile.h"

typedef struct {
    RkProfile *to;
    const RkProfile *from;
    uint32_t *stacks; /* For each of `from`'s, its id in `to`. */
} RkTranslation;

RkTranslation rk_translate(RkProfile *to, const RkProfile *from);
void rk_translation_clear(RkTranslation *translation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RkTranslation, rk_translation_clear)

RkString rk_translate_string(const RkTranslation *translation, RkString id);
