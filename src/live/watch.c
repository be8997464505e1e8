#include "live/watch.h"

#include "base/units.h"
#include "profile/merge.h"

static void analyze(const struct reckon_sample *sample, void *data)
{
    RkWatch *watch = data;
    watch->last_batch_ns = rk_profile_number_fact(sample->batch->model, "duration_ns");
    reckon_call_tree_analyze(sample, watch->all);
    reckon_call_tree_analyze(sample, watch->updates[watch->newest]);
}

static void add_up_recent(RkWatch *watch)
{
    g_autoptr(RkMerger) merger = rk_merger_new(NULL);
    for (unsigned i = 0; i < RK_RECENT_SECONDS; i++)
        rk_merger_add(merger, rk_call_tree_model(watch->updates[i]), NULL, NULL);
    g_clear_pointer(&watch->recent, rk_profile_free);
    watch->recent = rk_merger_finish(merger, NULL);
}

void rk_watch_freeze(RkWatch *watch, bool is_frozen)
{
    for (int is_recent = 0; is_recent <= 1; is_recent++) {
        g_clear_pointer(&watch->frozen[is_recent], rk_profile_free);
        g_autoptr(RkMerger) merger = rk_merger_new(NULL);
        watch->frozen_ns[is_recent] = rk_watch_duration_ns(watch, is_recent);
        if (is_frozen && rk_merger_add(merger, rk_watch_profile(watch, is_recent), NULL, NULL))
            watch->frozen[is_recent] = rk_merger_finish(merger, NULL);
    }
}

void rk_watch_reset(RkWatch *watch)
{
    rk_watch_freeze(watch, false);
    reckon_call_tree_reset(watch->all);
    rk_call_tree_name_run(watch->all, watch->profiler);
    watch->all_since_ns = watch->updated_ns;
    for (unsigned i = 0; i < RK_RECENT_SECONDS; i++) {
        reckon_call_tree_reset(watch->updates[i]);
        watch->update_starts_ns[i] = watch->updated_ns;
    }
    add_up_recent(watch);
}

void rk_watch_init(RkWatch *watch, struct reckon_profiler *profiler)
{
    *watch = (RkWatch){profiler, reckon_call_tree_new(), .updated_ns = rk_now_ns()};
    for (unsigned i = 0; i < RK_RECENT_SECONDS; i++)
        watch->updates[i] = reckon_call_tree_new();
    rk_watch_reset(watch);
    reckon_profiler_add_analyzer(profiler, analyze, watch);
}

void rk_watch_clear(RkWatch *watch)
{
    rk_watch_freeze(watch, false);
    reckon_call_tree_free(watch->all);
    for (unsigned i = 0; i < RK_RECENT_SECONDS; i++)
        reckon_call_tree_free(watch->updates[i]);
    g_clear_pointer(&watch->recent, rk_profile_free);
}

int rk_watch_update(RkWatch *watch)
{
    watch->newest = (watch->newest + 1) % RK_RECENT_SECONDS;
    reckon_call_tree_reset(watch->updates[watch->newest]);
    watch->update_starts_ns[watch->newest] = watch->updated_ns;
    watch->updated_ns = rk_now_ns();
    watch->last_batch_ns = 0;
    int status = reckon_profiler_collect(watch->profiler, 0);
    if (reckon_profiler_has_ended(watch->profiler, NULL))
        watch->updated_ns = watch->update_starts_ns[watch->newest] + watch->last_batch_ns;
    add_up_recent(watch);
    return status;
}

const RkProfile *rk_watch_profile(const RkWatch *watch, bool is_recent)
{
    if (watch->frozen[is_recent])
        return watch->frozen[is_recent];
    return is_recent && watch->recent ? watch->recent : rk_call_tree_model(watch->all);
}

int64_t rk_watch_duration_ns(const RkWatch *watch, bool is_recent)
{
    if (watch->frozen[is_recent])
        return watch->frozen_ns[is_recent];
    return watch->updated_ns -
           (is_recent ? watch->update_starts_ns[(watch->newest + 1) % RK_RECENT_SECONDS]
                      : watch->all_since_ns);
}
