/* One process's timeline, from its ledger's tracks, its peak, its end and its resident size. */
#pragma once

#include "record/heap/run.h"

/** Fills `process->points`. */
void rk_build_history(RkHeapProcess *process, const RkHeapBooks *books, bool counts_bytes);
