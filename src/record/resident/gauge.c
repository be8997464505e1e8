#include "record/resident/gauge.h"

#include "base/fd.h"
#include "record/proc.h"

#include <stdlib.h>
#include <string.h>

enum {
    PAGE_BYTES = 4096
};

static int64_t bytes_after(const char *text, const char *label)
{
    const char *line = strstr(text, label);
    return line ? strtoll(line + strlen(label), NULL, 10) * 1024 : 0;
}

static int64_t counted(const RkGauge *gauge)
{
    return gauge->anonymous + gauge->shared + gauge->swapped;
}

static void read_counters(RkGauge *gauge)
{
    char text[128];
    char *at = text;
    if (!rk_proc_poll(gauge->reader, "statm", &gauge->statm_fd, text, sizeof text) ||
        !strtoll(at, &at, 10))
        return;
    int64_t resident = strtoll(at, &at, 10) * PAGE_BYTES;
    int64_t of_files = strtoll(at, &at, 10) * PAGE_BYTES;
    /* The status takes several times as long, so it is read only if it may have news. */
    bool has_news =
        of_files != gauge->of_files || resident - of_files < gauge->anonymous || gauge->swapped;
    gauge->anonymous = resident - of_files;
    gauge->of_files = of_files;
    g_autofree char *status = has_news ? rk_proc_read(gauge->reader, "status", NULL) : NULL;
    if (status) {
        gauge->shared = bytes_after(status, "\nRssShmem:");
        gauge->swapped = bytes_after(status, "\nVmSwap:");
    }
}

void rk_gauge_init(RkGauge *gauge, pid_t reader, bool is_fork)
{
    *gauge = (RkGauge){.reader = reader, .statm_fd = -1, .stat_fd = -1};
    if (!is_fork)
        return;
    read_counters(gauge);
    rk_gauge_share(gauge);
    /* A reading during the fork has given a part of the pages to a process that it did not know. */
    gauge->doubt = gauge->inherited;
}

void rk_gauge_clear(RkGauge *gauge)
{
    rk_close(&gauge->statm_fd);
    rk_close(&gauge->stat_fd);
}

void rk_gauge_set_reader(RkGauge *gauge, pid_t reader)
{
    if (reader == gauge->reader)
        return;
    rk_gauge_clear(gauge);
    gauge->reader = reader;
    gauge->faults = 0;
}

void rk_gauge_share(RkGauge *gauge)
{
    gauge->inherited = counted(gauge);
    if (!gauge->faults)
        gauge->faults = rk_proc_faults(gauge->reader, &gauge->stat_fd);
}

/* Writing to an inherited page copies it, which shows only as a fault that brought no growth. */
static int64_t count_copies(RkGauge *gauge, int64_t growth)
{
    int64_t before = gauge->faults;
    gauge->faults = rk_proc_faults(gauge->reader, &gauge->stat_fd);
    int64_t unexplained = before ? (gauge->faults - before) * PAGE_BYTES - MAX(growth, 0) : 0;
    return MAX(unexplained, 0);
}

int64_t rk_gauge_update(RkGauge *gauge, bool has_relatives)
{
    RkGauge before = *gauge;
    read_counters(gauge);
    int64_t growth = counted(gauge) - counted(&before);
    /* Another process may have these pages already. */
    int64_t newly_shared = MAX(gauge->shared - before.shared, 0);
    gauge->bytes += growth - newly_shared;
    gauge->doubt += newly_shared;
    if (has_relatives || before.shared)
        gauge->doubt += MAX(-growth, 0);
    if (!has_relatives) {
        gauge->faults = 0;
        return growth;
    }
    int64_t copies = count_copies(gauge, growth);
    gauge->doubt += copies;
    copies = growth < 0 ? 0 : MIN(copies, gauge->inherited);
    gauge->inherited -= copies;
    return growth + copies;
}

void rk_gauge_measure(RkGauge *gauge)
{
    /* The counters have to do for a process that has made itself undumpable. */
    g_autofree char *text = rk_proc_read(gauge->reader, "smaps_rollup", NULL);
    gauge->doubt = 0;
    if (!text || !strstr(text, "\nPss_Anon:"))
        return;
    gauge->bytes = bytes_after(text, "\nPss_Anon:") + bytes_after(text, "\nPss_Shmem:") +
                   bytes_after(text, "\nSwapPss:");
    /* Other threads run on, and what they have touched meanwhile must not be added again. */
    RkGauge now = *gauge;
    read_counters(&now);
    gauge->statm_fd = now.statm_fd;
    int64_t late = MAX(counted(&now) - counted(gauge), 0);
    gauge->bytes -= late;
}
