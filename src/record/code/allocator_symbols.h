/* Recognising the functions of an allocator among a file's symbols. */
#pragma once

#include "agents/common/allocator_functions.h"
#include "symbols/elf/symbol_table.h"

/** NULL unless the function of this name in `table` belongs to an allocator. */
const RkAllocatorFunction *rk_allocator_symbol_find(const RkSymbolTable *table, const char *name);

/** Whether it shows that there is an allocator. Programs often have a reallocarray without one. */
static inline bool rk_allocator_is_like_malloc(const RkAllocatorFunction *function)
{
    return function && function->size == 1;
}
