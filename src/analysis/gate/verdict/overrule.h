/* Reducing a benchmark's findings to one verdict on speed and one on memory.
 *
 * Each has a primary measure, which is what users care about: wall time, and resident memory. Each
 * also has a proxy, which is more exact: the count of instructions, and the heap's peak. A
 * significant change in the primary measure overrules the proxy. Otherwise the proxy decides. */
#pragma once

#include "analysis/gate/verdict/gate.h"

/** Takes the findings of one benchmark, each already judged by itself. One that is overruled
 * becomes RK_MOVED, with a cause. */
void rk_overrule_findings(RkGate *gate, RkFinding *const *findings, size_t count);

/** Withholds the verdict on a slow-down that may be placement, and notes that of an improvement.
 * Call it once regressions have been accepted, since such a one passes whatever its cause. */
void rk_overrule_doubtful_time(RkGate *gate, RkFinding *finding);
