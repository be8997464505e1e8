/* From what a heap recording has collected to a profile. */
#pragma once

#include "record/heap/run.h"

RkProfile *rk_heap_profile(RkHeapRun *run);
