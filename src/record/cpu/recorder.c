#include "record/cpu/recorder.h"

#include "base/signals.h"
#include "base/units.h"
#include "record/cpu/collector.h"
#include "record/cpu/run_notes.h"

RkProfile *rk_record_cpu(const RkCpuRequest *request, int *wait_status, GError **error)
{
    RkSamplerOptions options = {.pid = request->pid,
                                .is_held_child = request->child != NULL,
                                .engine = request->engine,
                                .rate_hz = MIN(request->rate_hz, RK_MAX_RATE_HZ),
                                .wall = request->wall};
    g_autoptr(RkSignals) signals = rk_signals_new(request->child ? options.pid : 0, error);
    g_autoptr(RkModules) modules = rk_modules_new();
    g_autoptr(RkStream) stream = rk_stream_new();
    g_autoptr(RkCollector) collector = rk_collector_new(stream);
    g_autoptr(RkSampler) sampler =
        signals ? rk_sampler_new(&options, modules, stream, error) : NULL;
    int64_t start_ns = rk_now_ns();
    if (!sampler || (request->child && !rk_child_release(request->child, error)))
        return NULL;
    rk_sampler_start(sampler);
    rk_signals_wait(signals, rk_sampler_done_fd(sampler), request->duration_ns);
    RkCpuRun run = {
        .request = request, .rate_hz = options.rate_hz, .duration_ns = rk_now_ns() - start_ns};
    rk_sampler_stop(sampler);
    run.wait_status = *wait_status = request->child ? rk_child_wait(request->child) : 0;
    run.report = rk_sampler_settle(sampler);
    run.totals = rk_collector_totals(collector);
    RkProfile *profile = rk_collector_profile(collector, modules, request->wall);
    rk_describe_cpu_run(profile, &run);
    return profile;
}
