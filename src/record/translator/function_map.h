/* What a translator that follows calls has to know of a file's symbols. */
#pragma once

#include "record/translator/run.h"

/** RkFunctionMapEntry, sorted. Symbols must be loaded. `module` may be NULL. */
GArray *rk_function_map_build(const RkCodeModule *module, const RkTranslatedRun *run);

/** As rk_allocator_is_like_malloc(). */
bool rk_function_map_is_like_malloc(RkCodeKind kind);
