/* The engine that runs the program in the translator. That hooks allocators by their symbols, so it
 * needs no dynamic linking, and it knows the number of instructions and the size of the stacks. */
#pragma once

#include "record/heap/collect/engine.h"

extern const RkHeapEngine rk_heap_translated_engine;
