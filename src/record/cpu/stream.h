/* The stream of samples that both engines yield. Each sample passes the filters, and then reaches
 * every analyzer: building a profile is one, and a live view or a library's caller can be others.
 * All of them are called on the sampler's thread. */
#pragma once

#include "record/proc.h"
#include "unwind/walk.h"

/* Both are reference-counted, so that an analyzer can keep them. Names may change later. */
typedef struct RkProcessInfo {
    uint64_t serial; /* In order of start. */
    pid_t pid;
    struct RkProcessInfo *parent; /* What it was forked or executed from, or NULL. */
    char name[RK_TASK_NAME_SIZE];
    char *command; /* NULL if the process was gone too soon. */
} RkProcessInfo;

typedef struct {
    pid_t tid;
    RkProcessInfo *process;
    char name[RK_TASK_NAME_SIZE];
} RkThreadInfo;

void rk_process_info_release(RkProcessInfo *process);
void rk_thread_info_release(RkThreadInfo *thread);

typedef enum {
    RK_SAMPLE_STACK,        /* `stack` says where the time went. The others have no stack. */
    RK_SAMPLE_KERNEL,       /* In the kernel, for a caller that could not be seen. */
    RK_SAMPLE_LOST,         /* Sampled, but the recorder could not keep up. */
    RK_SAMPLE_UNATTRIBUTED, /* Counted by the scheduler, and met by no sample. */
} RkSampleKind;

typedef struct {
    RkSampleKind kind;
    RkThreadInfo *thread; /* NULL if unknown. */
    RkCallStack stack;    /* Its modules are RkCodeModule. Valid during the call only. */
    int64_t count;        /* A sleeping thread's identical samples come as one. */
    int64_t cpu_ns;
    int64_t wall_ns; /* 0 unless wall time was asked for. */
} RkSample;

/** Returns false to drop the sample. It may change the sample. */
typedef bool RkFilter(void *state, RkSample *sample);
typedef void RkAnalyzer(void *state, const RkSample *sample);

typedef struct RkStream RkStream;

RkStream *rk_stream_new(void);
void rk_stream_free(RkStream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RkStream, rk_stream_free)

void rk_stream_add_filter(RkStream *stream, RkFilter *filter, void *state);
void rk_stream_add_analyzer(RkStream *stream, RkAnalyzer *analyzer, void *state);
void rk_stream_push(const RkStream *stream, RkSample sample);
