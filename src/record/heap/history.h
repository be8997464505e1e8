/* One process's timeline, from its ledger's track, its peak, its end and its resident size. */
#pragma once

#include "record/heap/run.h"

/** Fills `process->points`. The sites' leaks must still be all their live bytes. */
void rk_build_history(RkHeapProcess *process, const RkHeapBooks *books, bool counts_bytes);
