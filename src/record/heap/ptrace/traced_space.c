#include "record/heap/ptrace/traced_space.h"

#include "base/fd.h"
#include "base/process/child.h"
#include "base/units.h"
#include "record/code/address_space.h"
#include "record/heap/collect/page_map.h"
#include "record/process/proc.h"
#include "record/process/stack_window.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>

struct RkTracedSpace {
    RkHeapRun *run;
    RkIgnoreFilter *filter;
    RkHeapProcess *process;
    RkStatsBuilder *builder;
    RkPageMap *map;
    int64_t start_ns;
    unsigned thread_count;
    RkAddressSpace code;
    bool is_code_stale;
    int memory_fd;
    uint64_t heap_end; /* The program break, in whole pages; 0 until the first brk call. */
    int64_t next_sample_ns;
};

static RkTracedSpace *new_space(RkHeapRun *run, RkIgnoreFilter *filter, RkHeapProcess *process)
{
    RkTracedSpace *space = g_new(RkTracedSpace, 1);
    *space = (RkTracedSpace){.run = run,
                             .filter = filter,
                             .process = process,
                             .builder = rk_stats_builder_new(run, process),
                             .start_ns = rk_now_ns(),
                             .thread_count = 1,
                             .is_code_stale = true,
                             .memory_fd = -1};
    space->map = rk_page_map_new(space->builder);
    rk_address_space_init(&space->code, run->modules, process->pid);
    return space;
}

static uint32_t add_thread(const RkTracedSpace *space, pid_t tid)
{
    RkTaskState state = {0};
    RkSharedThread thread = {.tid = tid};
    rk_proc_state(tid, NULL, &state);
    g_strlcpy(thread.name, state.name, sizeof thread.name);
    return g_array_append_val(space->process->threads, thread)->len;
}

static void apply_change(const RkTracedSpace *space, const RkPageChange *change)
{
    rk_stats_builder_begin(space->builder, rk_now_ns() - space->start_ns);
    rk_page_map_change(space->map, change);
    rk_stats_builder_end(space->builder, 0);
}

/* The kernel has mapped the program, its loader and the start of a stack. */
static void add_program_image(const RkTracedSpace *space)
{
    g_autofree char *maps = rk_proc_read(space->process->pid, "maps", NULL);
    RkPageChange change = {.node = rk_stack_tree_add_label(&space->run->tree, RK_NAME_OF_IMAGE),
                           .thread = add_thread(space, space->process->pid) - 1};
    for (char *rest = maps; rest && *rest;) {
        char *line = strsep(&rest, "\n");
        change.mapped.start = strtoull(line, &line, 16);
        change.mapped.size = strtoull(line + 1, NULL, 16) - change.mapped.start;
        if (!g_str_has_suffix(line, "[vsyscall]"))
            apply_change(space, &change);
    }
}

RkTracedSpace *rk_traced_space_after_exec(RkHeapRun *run, RkIgnoreFilter *filter, pid_t pid,
                                          const RkTracedSpace *previous)
{
    RkTaskState state = {0};
    rk_proc_state(pid, NULL, &state);
    g_auto(GStrv) words = rk_proc_arguments(pid);
    g_autofree char *command = words ? rk_command_line(words) : NULL;
    RkTracedSpace *space =
        new_space(run, filter,
                  rk_heap_run_add_process(run, pid, previous ? previous->process : NULL, state.name,
                                          command));
    add_program_image(space);
    return space;
}

RkTracedSpace *rk_traced_space_after_fork(RkHeapRun *run, RkIgnoreFilter *filter, pid_t pid,
                                          const RkTracedSpace *parent)
{
    RkTracedSpace *space =
        new_space(run, filter,
                  rk_heap_run_add_process(run, pid, parent ? parent->process : NULL,
                                          parent ? NULL : "?", NULL));
    space->heap_end = parent ? parent->heap_end : 0;
    return space;
}

RkTracedSpace *rk_traced_space_join(RkTracedSpace *space)
{
    space->thread_count++;
    return space;
}

void rk_traced_space_leave(RkTracedSpace *space, RkProcessOutcome outcome)
{
    if (--space->thread_count)
        return;
    space->process->outcome = outcome;
    rk_page_map_free(space->map);
    rk_stats_builder_close(space->builder, rk_now_ns() - space->start_ns);
    rk_address_space_clear(&space->code);
    rk_close(&space->memory_fd);
    rk_close(&space->process->resident_series.statm_fd);
    g_free(space);
}

static void sample(RkTracedSpace *space)
{
    RkResidentSize size;
    if (rk_resident_series_read(&space->process->resident_series, space->process->pid, &size))
        rk_resident_series_add(
            &space->process->resident_series, size,
            rk_stats_builder_clock(space->builder, rk_now_ns() - space->start_ns), 0);
    space->next_sample_ns = rk_now_ns() + RK_NS_PER_MS;
}

void rk_traced_space_sample_at_exit(RkTracedSpace *space)
{
    sample(space);
    rk_resident_series_read_peak(&space->process->resident_series, space->process->pid);
}

/* If the loader is mapping a library, returns a label with its name, since the stack is the same
 * for all libraries. Otherwise returns NULL. */
static const char *library_being_loaded(pid_t tid, const RkTracedSyscall *call,
                                        const RkCodeModule *caller)
{
    uint64_t flags = call->arguments[3];
    int fd = (int)call->arguments[4];
    if (call->number != SYS_mmap || (flags & MAP_ANONYMOUS) || !strstr(caller->path, "/ld-"))
        return NULL;
    g_autofree char *link = g_strdup_printf("/proc/%d/fd/%d", tid, fd);
    g_autofree char *path = g_file_read_link(link, NULL);
    g_autofree char *name = g_path_get_basename(path ? path : "library");
    g_autofree char *label = g_strdup_printf("[%s]", name);
    return g_intern_string(label);
}

/* Returns 0 if the stack is to be ignored. */
static uint32_t find_stack(RkTracedSpace *space, pid_t tid, const RkThreadRegisters *registers)
{
    if (space->is_code_stale)
        rk_address_space_load(&space->code, tid);
    space->is_code_stale = false;
    if (space->memory_fd < 0)
        space->memory_fd = rk_proc_open(tid, "mem");
    RkCodeLocation locations[RK_MAX_HEAP_DEPTH];
    RkCallStack stack = {.locations = locations, .capacity = G_N_ELEMENTS(locations)};
    RkRegisters start = rk_arch_unwind_registers(registers);
    RkStackWindow window;
    rk_stack_window_init(&window, space->memory_fd);
    rk_walk(&space->code.map, &start, &window.memory, &stack);
    RkIgnoreDecision decision =
        space->run->options->ignored->len ? RK_IGNORE_UNDECIDED : RK_IGNORE_NO;
    for (size_t i = 0; decision == RK_IGNORE_UNDECIDED && i < stack.count; i++)
        decision = rk_ignore_filter_decide(space->filter, locations[i]);
    if (decision == RK_IGNORE_YES)
        return 0;
    uint32_t node = rk_stack_tree_add(&space->run->tree, &stack);
    RkTracedSyscall call = rk_arch_syscall(registers);
    const char *library =
        stack.count ? library_being_loaded(tid, &call, locations[0].module) : NULL;
    return library ? rk_stack_tree_add_frame(&space->run->tree, node,
                                             &(RkCodeLocation){.address = (uintptr_t)library})
                   : node;
}

static RkPageChange move_break(RkTracedSpace *space, uint64_t end)
{
    uint64_t old_end = space->heap_end ? space->heap_end : end;
    space->heap_end = end;
    if (end > old_end)
        return (RkPageChange){.mapped = {.start = old_end, .size = end - old_end}};
    return (RkPageChange){.unmapped = {.start = end, .size = old_end - end}};
}

static uint64_t segment_size(int id)
{
    struct shmid_ds segment;
    return shmctl(id, IPC_STAT, &segment) == 0 ? segment.shm_segsz : 0;
}

/* What a call that has succeeded does to the mappings. */
static RkPageChange change_of(RkTracedSpace *space, const RkTracedSyscall *call)
{
    const uint64_t *arguments = call->arguments;
    uint64_t result = (uint64_t)call->result;
    RkPageRange first_two = {.start = rk_untagged(arguments[0]), .size = arguments[1]};
    RkPageChange change = {0};
    switch (call->number) {
    case SYS_mmap: /* (address, size, protection, ...) */
        space->is_code_stale |= (arguments[2] & PROT_EXEC) != 0;
        change.mapped = (RkPageRange){.start = result, .size = arguments[1]};
        break;
    case SYS_munmap: /* (address, size) */
        change.unmapped = first_two;
        break;
    case SYS_mremap: /* (address, size, new size, flags) */
        if (!(arguments[3] & MREMAP_DONTUNMAP))
            change.unmapped = first_two;
        change.mapped = (RkPageRange){.start = result, .size = arguments[2]};
        break;
    case SYS_brk:
        return move_break(space, rk_page_up(result));
    case SYS_shmat: /* (id, ...) */
        change.mapped = (RkPageRange){.start = result, .size = segment_size((int)arguments[0])};
        break;
    case SYS_shmdt: /* (address) */
        change.unmapped = (RkPageRange){.start = arguments[0],
                                        .size = rk_page_map_size_at(space->map, arguments[0])};
        break;
    case SYS_mprotect: /* (address, size, protection) */
    case SYS_pkey_mprotect:
        space->is_code_stale |= (arguments[2] & PROT_EXEC) != 0;
        break;
    default:
        break;
    }
    return change;
}

/* Returns 1 + the thread's index. After an exec, the first thread was added with the image. */
static uint32_t number_thread(const RkTracedSpace *space, pid_t tid)
{
    const RkHeapProcess *process = space->process;
    bool is_added = tid == process->pid && process->threads->len && !process->is_fork;
    return is_added ? 1 : add_thread(space, tid);
}

void rk_traced_space_follow_call(RkTracedSpace *space, pid_t tid, RkTracedThread *thread,
                                 const RkThreadRegisters *registers)
{
    if (rk_now_ns() >= space->next_sample_ns)
        sample(space);
    RkTracedSyscall call = rk_arch_syscall(registers);
    /* The stop at a call's entry looks like a failure, with ENOSYS. */
    if (rk_traced_syscall_has_failed(&call) || !rk_arch_is_64_bit(registers)) {
        thread->serial_at_entry = rk_page_map_serial(space->map);
        return;
    }
    RkPageChange change = change_of(space, &call);
    change.as_of = thread->serial_at_entry;
    if (change.mapped.size) {
        if (!thread->number)
            thread->number = number_thread(space, tid);
        change.thread = thread->number - 1;
        change.node = find_stack(space, tid, registers);
    }
    if (change.mapped.size || change.unmapped.size)
        apply_change(space, &change);
}
