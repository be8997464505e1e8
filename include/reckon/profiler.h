/* Sampling the CPU time of a process, its threads and its descendants. <reckon/reckon.h> has the
 * rules for errors, ownership and threads.
 *
 * Each profiler has a helper, a child process that does the sampling and ends with the profiler or
 * with the caller. Samples wait there until reckon_profiler_collect() or _stop() passes them
 * through the filters to the analyzers. */
#ifndef RECKON_PROFILER_H
#define RECKON_PROFILER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

struct reckon_profile;
struct reckon_profiler;

/** Texts are never NULL; an unknown one is empty. They may hold any bytes. */
struct reckon_frame {
    const char *function; /* Demangled. Time without a stack is in one such as "[kernel]". */
    const char *module;
    const char *build_id;
    const char *file; /* What it is executing. */
    uint32_t line;
    bool is_inlined;           /* Into the next frame. */
    const char *function_file; /* Where it is defined. */
    uint32_t function_line;
    uint64_t function_address; /* As linked; 0 if it was only seen inlined. */
};

/** It lasts only for the call that it is passed to. Samples come in batches, and within one they
 * are grouped by stack, not in order of time. */
struct reckon_sample {
    const struct reckon_frame *const *frames; /* The innermost first. */
    size_t depth;                             /* At least 1. */
    int64_t cpu_ns;                           /* What it stands for: one period. */
    pid_t pid;                                /* Both are 0 if unknown. */
    pid_t tid;
    const char *process_name;
    const char *thread_name;
    const struct reckon_profile *batch; /* With notes on what was not seen. May be NULL. */
};

/** Returns false to drop the sample. It may change the sample, such as to skip frames; what it
 * makes the sample point to must last until the filter's next call. */
typedef bool reckon_filter(struct reckon_sample *sample, void *data);
typedef void reckon_analyzer(const struct reckon_sample *sample, void *data);

enum reckon_engine {
    RECKON_ENGINE_AUTO, /* perf events where they are allowed, and otherwise ptrace. */
    RECKON_ENGINE_PERF,
    RECKON_ENGINE_PTRACE,
};

#define RECKON_DEFAULT_RATE_HZ 199
#define RECKON_FOREVER 1e9

struct reckon_profiler_options {
    size_t size;
    unsigned rate_hz; /* Samples for each second of a thread's CPU time, up to 10,000. */
    enum reckon_engine engine;
};

/* Each of these makes a profiler that is not sampling yet. `options` may be NULL. */

/** -ESRCH if there is no such process. */
int reckon_profiler_for_pid(pid_t pid, const struct reckon_profiler_options *options,
                            struct reckon_profiler **out);

/** -ESRCH unless exactly one process has this name; the message lists several. */
int reckon_profiler_for_name(const char *name, const struct reckon_profiler_options *options,
                             struct reckon_profiler **out);

/** `argv` ends in NULL. The command runs from the first start on, with the caller's present
 * environment and descriptors. If it is still running when the profiler is freed, it is ended with
 * its descendants. It outlives a caller or helper that dies. */
int reckon_profiler_for_command(char *const *argv, const struct reckon_profiler_options *options,
                                struct reckon_profiler **out);

/** The calling process. This names the helper as its tracer with prctl(PR_SET_PTRACER). */
int reckon_profiler_for_self(const struct reckon_profiler_options *options,
                             struct reckon_profiler **out);

/** Drops the samples that have not been delivered. */
void reckon_profiler_free(struct reckon_profiler *profiler);

/* Filters run in the order in which they were added, and then every analyzer. `data` must last as
 * long as they may be called. They must not call the profiler, except to interrupt it. */
void reckon_profiler_add_filter(struct reckon_profiler *profiler, reckon_filter *filter,
                                void *data);
void reckon_profiler_add_analyzer(struct reckon_profiler *profiler, reckon_analyzer *analyzer,
                                  void *data);

/** Starts sampling and returns at once. -EPERM if the system forbids it, -ENOENT or -EACCES if the
 * command cannot be run, and -ESRCH once the target has ended. */
int reckon_profiler_start(struct reckon_profiler *profiler);

/** Delivers the last samples, and lets go of the target. It can be started again. A command stays
 * sampled meanwhile, and those samples are dropped. */
int reckon_profiler_stop(struct reckon_profiler *profiler);

/** Waits for `seconds`, or with RECKON_FOREVER without a limit, and delivers the samples about once
 * a second and at the end. It returns early if the target ends or on an interrupt. A profiler that
 * was not started samples only for this call; one that was goes on, and 0 fetches what it has. */
int reckon_profiler_collect(struct reckon_profiler *profiler, double seconds);

/** Ends the collect that is waiting, or else the next one, and any wait for a debuginfod server.
 * Any thread and any signal handler may call it at any time before the profiler is freed. */
void reckon_profiler_interrupt(struct reckon_profiler *profiler);

pid_t reckon_profiler_pid(const struct reckon_profiler *profiler);

/** The target's command line, quoted for a shell. It lasts as the profiler does. */
const char *reckon_profiler_command(const struct reckon_profiler *profiler);

/** As of the last delivery. For a command, sets `*wait_status` as waitpid() does, unless that is
 * NULL. */
bool reckon_profiler_has_ended(const struct reckon_profiler *profiler, int *wait_status);

#ifdef __cplusplus
}
#endif

#endif
