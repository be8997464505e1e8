/* libreckon: sample a process, analyse the samples, and work with profiles.
 *
 * Errors. A function that returns int gives 0, or a negative errno value and a message in
 * reckon_last_error(); it then leaves its `out` argument untouched. The library prints nothing and
 * installs no signal handler. A lack of memory aborts the process.
 *
 * Ownership. What a function returns through `out`, or a _new function returns, is the caller's,
 * to be released with its _free function; those accept NULL. Arguments are copied or used only
 * during the call, unless a function says otherwise.
 *
 * Threads. Different objects may be used by different threads at once. One object serves one thread
 * at a time, but any number may share it through functions that take it as const. The library
 * starts no thread, and calls back only on the thread that called it. After a fork, the child may
 * only free a profiler, which leaves the parent's at work.
 *
 * Structures that start with `size` must have it set to their sizeof and be otherwise zero-filled,
 * which selects the defaults. Later releases may add fields at the end of any structure. */
#ifndef RECKON_RECKON_H
#define RECKON_RECKON_H

#include <reckon/analyzers.h>
#include <reckon/profile.h>
#include <reckon/profiler.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Such as "0.1.0". */
const char *reckon_version(void);

/** Why this thread's last failed call did so: one line of UTF-8, which lasts until its next one. */
const char *reckon_last_error(void);

#ifdef __cplusplus
}
#endif

#endif
