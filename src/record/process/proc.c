#include "record/process/proc.h"

#include "base/fd.h"
#include "base/units.h"

#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int rk_proc_open(pid_t tid, const char *name)
{
    char path[96];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", tid, tid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

char *rk_proc_read(pid_t tid, const char *name, size_t *size)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/%s", tid, tid, name);
    char *content;
    return g_file_get_contents(path, &content, size, NULL) ? content : NULL;
}

bool rk_proc_poll(pid_t tid, const char *name, int *fd, char *text, size_t capacity)
{
    bool is_new = *fd < 0;
    if (is_new)
        *fd = rk_proc_open(tid, name);
    ssize_t size = *fd < 0 ? -1 : pread(*fd, text, capacity - 1, 0);
    text[MAX(size, 0)] = '\0';
    /* However many threads there are, descriptors must remain for modules and for the profile. */
    if (is_new && *fd > sysconf(_SC_OPEN_MAX) / 2)
        rk_close(fd);
    return size > 0;
}

int64_t rk_proc_status(pid_t tid, const char *key, unsigned base)
{
    g_autofree char *status = rk_proc_read(tid, "status", NULL);
    g_autofree char *label = g_strconcat("\n", key, ":\t", NULL);
    char *line = status ? strstr(status, label) : NULL;
    if (!line)
        return -1;
    *strchrnul(line + 1, '\n') = '\0';
    return (int64_t)g_ascii_strtoull(strrchr(line, '\t'), NULL, base);
}

bool rk_proc_handles_signal(pid_t tid, int signal_number)
{
    uint64_t handled = (uint64_t)rk_proc_status(tid, "SigCgt", 16);
    return handled & UINT64_C(1) << (signal_number - 1);
}

bool rk_proc_has_signal_to_handle(pid_t tid, int signal_number)
{
    uint64_t due = signal_number ? UINT64_C(1) << (signal_number - 1) : 0;
    uint64_t pending =
        (uint64_t)(rk_proc_status(tid, "SigPnd", 16) | rk_proc_status(tid, "ShdPnd", 16));
    if (pending)
        due |= pending & ~(uint64_t)rk_proc_status(tid, "SigBlk", 16);
    return due && (due & (uint64_t)rk_proc_status(tid, "SigCgt", 16));
}

void rk_proc_strip_deleted(char *path)
{
    static const char suffix[] = " (deleted)";
    if (g_str_has_suffix(path, suffix))
        path[strlen(path) - strlen(suffix)] = '\0';
}

uint64_t rk_proc_auxiliary_value(pid_t tid, uint64_t type)
{
    size_t size = 0;
    g_autofree Elf64_auxv_t *vector = (Elf64_auxv_t *)rk_proc_read(tid, "auxv", &size);
    for (size_t i = 0; vector && i < size / sizeof *vector; i++)
        if (vector[i].a_type == type)
            return vector[i].a_un.a_val;
    return 0;
}

GArray *rk_proc_list(pid_t pid)
{
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(pid_t));
    g_autofree char *path = pid ? g_strdup_printf("/proc/%d/task", pid) : g_strdup("/proc");
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        pid_t id = (pid_t)strtol(name, NULL, 10);
        if (id > 0)
            g_array_append_val(ids, id);
    }
    return ids;
}

GArray *rk_proc_children(const GArray *threads)
{
    GArray *children = g_array_new(FALSE, FALSE, sizeof(pid_t));
    for (guint i = 0; i < threads->len; i++) {
        g_autofree char *text = rk_proc_read(g_array_index(threads, pid_t, i), "children", NULL);
        char *at = text;
        for (pid_t child; at && (child = (pid_t)strtol(at, &at, 10)) > 0;)
            g_array_append_val(children, child);
    }
    return children;
}

GStrv rk_proc_arguments(pid_t pid)
{
    size_t size = 0;
    g_autofree char *text = rk_proc_read(pid, "cmdline", &size);
    /* A program that has rewritten its title leaves the rest of the space empty. */
    while (text && size && !text[size - 1])
        size--;
    if (!text || !size)
        return NULL;
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    for (const char *word = text; word < text + size; word += strlen(word) + 1)
        g_strv_builder_add(arguments, word);
    return g_strv_builder_end(arguments);
}

bool rk_proc_schedstat(pid_t tid, int *fd, RkSchedstat *schedstat)
{
    char text[96];
    if (!rk_proc_poll(tid, "schedstat", fd, text, sizeof text))
        return false;
    char *at = text;
    schedstat->cpu_ns = strtoll(at, &at, 10);
    schedstat->queued_ns = strtoll(at, &at, 10);
    schedstat->runs = strtoll(at, &at, 10);
    return true;
}

/* The fields of a stat file, as proc(5) numbers them. */
enum {
    FIELD_STATE = 3,
    FIELD_MINOR_FAULTS = 10,
    FIELD_KERNEL_TICKS = 15,
    FIELD_CHILDREN_USER_TICKS = 16,
    FIELD_CHILDREN_KERNEL_TICKS = 17,
    FIELD_START_TICKS = 22,
    FIELD_EXIT_SIGNAL = 38,
    FIELD_PROCESSOR = 39,
};

/* Counts from the end of the name, which may hold parentheses and spaces itself. */
static int64_t stat_field(const char *text, int number)
{
    const char *at = strrchr(text, ')');
    for (int field = FIELD_STATE; at && field <= number; field++)
        at = strchr(at + 1, ' ');
    return at ? strtoll(at, NULL, 10) : 0;
}

RkUsage rk_proc_usage(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", pid);
    g_autofree char *text = NULL;
    clockid_t clock;
    if (clock_getcpuclockid(pid, &clock) != 0 || !g_file_get_contents(path, &text, NULL, NULL))
        return (RkUsage){0};
    int64_t tick_ns = RK_NS_PER_S / sysconf(_SC_CLK_TCK);
    int64_t children_kernel_ticks = stat_field(text, FIELD_CHILDREN_KERNEL_TICKS);
    return (RkUsage){
        .total_ns = rk_clock_ns(clock) +
                    (stat_field(text, FIELD_CHILDREN_USER_TICKS) + children_kernel_ticks) * tick_ns,
        .kernel_ns = (stat_field(text, FIELD_KERNEL_TICKS) + children_kernel_ticks) * tick_ns};
}

int64_t rk_proc_faults(pid_t tid, int *fd)
{
    char text[1024];
    return rk_proc_poll(tid, "../../stat", fd, text, sizeof text)
               ? stat_field(text, FIELD_MINOR_FAULTS)
               : 0;
}

bool rk_proc_state(pid_t tid, int *fd, RkTaskState *state)
{
    rk_autofd int own_fd = -1;
    char text[1024];
    if (!rk_proc_poll(tid, "stat", fd ? fd : &own_fd, text, sizeof text))
        return false;
    char *name = strchr(text, '(');
    char *name_end = strrchr(text, ')');
    if (!name || !name_end || !name_end[1])
        return false;
    *state = (RkTaskState){.state = name_end[2],
                           .processor = (int)stat_field(text, FIELD_PROCESSOR),
                           .exit_signal = (int)stat_field(text, FIELD_EXIT_SIGNAL),
                           .start_ticks = stat_field(text, FIELD_START_TICKS),
                           .faults = stat_field(text, FIELD_MINOR_FAULTS)};
    *name_end = '\0';
    g_strlcpy(state->name, name + 1, sizeof state->name);
    return true;
}

bool rk_proc_has_ended(pid_t pid)
{
    RkTaskState task;
    if (kill(pid, 0) != 0 && errno == ESRCH)
        return true;
    return rk_proc_state(pid, NULL, &task) && rk_task_state_is_dead(&task) &&
           rk_proc_status(pid, "Threads", 10) == 1;
}
