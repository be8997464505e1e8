#include "record/cpu/balance.h"

#include "base/units.h"

static RkUsage usage_from(const struct rusage *usage)
{
    int64_t kernel_ns = rk_timeval_ns(usage->ru_stime);
    return (RkUsage){.total_ns = rk_timeval_ns(usage->ru_utime) + kernel_ns,
                     .kernel_ns = kernel_ns};
}

static RkUsage read_usage(const RkTasks *tasks)
{
    struct rusage children;
    if (tasks->options.is_held_child && getrusage(RUSAGE_CHILDREN, &children) == 0)
        return usage_from(&children);
    /* What a process has used passes to its parent when it ends, and so stays in this sum. */
    RkUsage sum = {0};
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, tasks->processes);
    for (void *pid; g_hash_table_iter_next(&iterator, &pid, NULL);) {
        RkUsage usage = rk_proc_usage(GPOINTER_TO_INT(pid));
        sum.total_ns += usage.total_ns;
        sum.kernel_ns += usage.kernel_ns;
    }
    return sum;
}

RkBalance rk_balance_open(const RkTasks *tasks)
{
    return (RkBalance){.not_the_targets = read_usage(tasks)};
}

void rk_balance_exclude(RkBalance *balance, const struct rusage *stranger)
{
    RkUsage usage = usage_from(stranger);
    balance->not_the_targets.total_ns += usage.total_ns;
    balance->not_the_targets.kernel_ns += usage.kernel_ns;
}

void rk_balance_stop(RkBalance *balance, const RkTasks *tasks)
{
    balance->at_stop = read_usage(tasks);
}

void rk_balance_close(const RkBalance *balance, RkTasks *tasks, bool has_lost_samples)
{
    RkUsage used = tasks->options.is_held_child ? read_usage(tasks) : balance->at_stop;
    tasks->report.kernel_ns =
        used.total_ns ? used.kernel_ns - balance->not_the_targets.kernel_ns : -1;
    int64_t missing_ns =
        MAX(used.total_ns - balance->not_the_targets.total_ns - tasks->charged_ns, 0);
    int64_t kernel_ns = 0;
    if (!tasks->report.sees_kernel && !has_lost_samples)
        kernel_ns = CLAMP(tasks->report.kernel_ns - tasks->charged_kernel_ns, 0, missing_ns);
    rk_tasks_charge_unseen(tasks, NULL, RK_SAMPLE_KERNEL, kernel_ns);
    rk_tasks_charge_unseen(tasks, NULL, has_lost_samples ? RK_SAMPLE_LOST : RK_SAMPLE_UNATTRIBUTED,
                           missing_ns - kernel_ns);
}
