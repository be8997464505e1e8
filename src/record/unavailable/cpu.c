/* Built in place of the recorder on processors other than x86-64. */
#include "record/cpu/recorder.h"
#include "record/unavailable/unavailable.h"

RkProfile *rk_record_cpu(const RkCpuRequest *request, int *wait_status, GError **error)
{
    (void)request;
    *wait_status = 0;
    rk_refuse_recording(error);
    return NULL;
}
