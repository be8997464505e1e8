/* What a build without the translator answers. */
#include "record/count/recorder.h"

#include "base/error.h"

bool rk_can_count(void)
{
    return false;
}

RkCountRecorder *rk_count_recorder_new(G_GNUC_UNUSED const RkCountOptions *options, GError **error)
{
    g_set_error(error, RK_ERROR, RK_ERROR_SYSTEM,
                "instructions are counted only on x86-64, and not on this processor; "
                "`reckon cpu` samples the time of each line");
    return NULL;
}

RkCpuLevel rk_count_portable_cpu_level(void)
{
    return RK_CPU_NATIVE;
}

/* With no recorder, the rest is never called. */

void rk_count_recorder_free(RkCountRecorder *recorder)
{
    (void)recorder;
}

pid_t rk_count_recorder_pid(const RkCountRecorder *recorder)
{
    (void)recorder;
    return 0;
}

RkProfile *rk_count_recorder_run(RkCountRecorder *recorder, int *wait_status,
                                 G_GNUC_UNUSED GError **error)
{
    (void)recorder;
    *wait_status = 0;
    return NULL;
}
