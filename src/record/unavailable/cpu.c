/* Built in place of the recorder on processors other than x86-64. */
#include "record/cpu/recorder.h"

RkProfile *rk_record_cpu(const RkCpuRequest *request, int *wait_status, GError **error)
{
    (void)request;
    *wait_status = 0;
    g_set_error(error, RK_ERROR, RK_ERROR_SYSTEM,
                "recording is not available yet on this processor, only on x86-64; profiles "
                "recorded there can be read here");
    return NULL;
}
