#include "profile/timeline.h"

#include "base/units.h"

uint32_t rk_profile_add_series(RkProfile *profile, const char *name)
{
    RkMetric series = {.name = rk_profile_add_string(profile, name)};
    series.unit = rk_profile_add_string(profile, RK_UNIT_BYTES);
    return g_array_append_val(profile->series, series)->len - 1;
}

uint32_t rk_profile_add_snapshot(RkProfile *profile, RkSnapshot snapshot)
{
    return g_array_append_val(profile->snapshots, snapshot)->len - 1;
}

void rk_profile_add_reading(RkProfile *profile, RkReading reading)
{
    g_array_append_val(profile->readings, reading);
}
