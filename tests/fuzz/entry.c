/* libFuzzer's way in. RECKON_FUZZ names the target. */
#include "targets.h"

int LLVMFuzzerTestOneInput(const uint8_t *data,
                           size_t size); /* NOLINT(readability-identifier-naming) */

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *name = g_getenv("RECKON_FUZZ");
    g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
    find_target(name)(name, bytes);
    return 0;
}
