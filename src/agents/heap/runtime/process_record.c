#include "agents/heap/runtime/process_record.h"

#include "agents/heap/runtime/connection.h"
#include "agents/heap/runtime/private_memory.h"
#include "agents/heap/runtime/shared_memory.h"
#include "base/units.h"
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

/* The offset of this process's record, or in a forked child that of its nearest ancestor's. */
static uint64_t nearest_record;

static void publish(RkProcessRecord *record, uint64_t offset)
{
    RkProcessState *state = &record->state;
    state->offset = offset;
    state->forked_from = nearest_record;

    state->pid = rk_wiped.forked_pid ? rk_wiped.forked_pid : (int32_t)rk_syscall(SYS_getpid);
    struct stat namespace = {0};
    rk_syscall(SYS_newfstatat, AT_FDCWD, "/proc/self/ns/pid", &namespace, 0);
    state->is_known_by_pid = namespace.st_ino && namespace.st_ino == rk_session->pid_namespace;
    state->parent_pid = (int32_t)rk_syscall(SYS_getppid);
    state->start_ns = rk_wiped.forked_ns ? rk_wiped.forked_ns : rk_now_ns();
    state->agent_bytes =
        rk_private_inherited_bytes() + rk_page_up(offsetof(RkWipedOnFork, end)) + sizeof *record;
    state->older_process = __atomic_load_n(&rk_session->newest_process, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&rk_session->newest_process, &state->older_process, offset,
                                        true, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        continue;
    nearest_record = offset;
    rk_agent.record = record;
    rk_agent_begin_generation();
}

bool rk_process_record_attach(void)
{
    if (rk_agent_cannot_attach())
        return false;
    rk_lock(&rk_wiped.attach_lock);
    if (!rk_agent_is_attached() && rk_connection_has_recorder()) {
        memset(&rk_agent, 0, sizeof rk_agent);
        uint64_t offset;
        RkProcessRecord *record = rk_shared_memory_allocate(sizeof *record, &offset);
        if (record)
            publish(record, offset);
        else
            __atomic_fetch_add(&rk_session->lost_processes, 1, __ATOMIC_RELAXED);
    }
    bool is_attached = rk_agent_is_attached();
    __atomic_store_n(&rk_wiped.cannot_attach, !is_attached, __ATOMIC_RELAXED);
    rk_unlock(&rk_wiped.attach_lock);
    return is_attached;
}
