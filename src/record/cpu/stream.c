#include "record/cpu/stream.h"

typedef struct {
    RkFilter *call;
    void *state;
} Filter;

typedef struct {
    RkAnalyzer *call;
    void *state;
} Analyzer;

struct RkStream {
    GArray *filters;
    GArray *analyzers;
};

static void process_info_clear(void *data)
{
    RkProcessInfo *process = data;
    g_clear_pointer(&process->parent, rk_process_info_release);
    g_free(process->command);
}

void rk_process_info_release(RkProcessInfo *process)
{
    g_atomic_rc_box_release_full(process, process_info_clear);
}

static void thread_info_clear(void *data)
{
    rk_process_info_release(((RkThreadInfo *)data)->process);
}

void rk_thread_info_release(RkThreadInfo *thread)
{
    g_atomic_rc_box_release_full(thread, thread_info_clear);
}

RkStream *rk_stream_new(void)
{
    RkStream *stream = g_new(RkStream, 1);
    stream->filters = g_array_new(FALSE, FALSE, sizeof(Filter));
    stream->analyzers = g_array_new(FALSE, FALSE, sizeof(Analyzer));
    return stream;
}

void rk_stream_free(RkStream *stream)
{
    g_array_unref(stream->filters);
    g_array_unref(stream->analyzers);
    g_free(stream);
}

void rk_stream_add_filter(RkStream *stream, RkFilter *filter, void *state)
{
    g_array_append_vals(stream->filters, &(Filter){filter, state}, 1);
}

void rk_stream_add_analyzer(RkStream *stream, RkAnalyzer *analyzer, void *state)
{
    g_array_append_vals(stream->analyzers, &(Analyzer){analyzer, state}, 1);
}

void rk_stream_push(const RkStream *stream, RkSample sample)
{
    for (guint i = 0; i < stream->filters->len; i++) {
        const Filter *filter = &g_array_index(stream->filters, Filter, i);
        if (!filter->call(filter->state, &sample))
            return;
    }
    for (guint i = 0; i < stream->analyzers->len; i++) {
        const Analyzer *analyzer = &g_array_index(stream->analyzers, Analyzer, i);
        analyzer->call(analyzer->state, &sample);
    }
}
