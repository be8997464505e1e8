#include "agents/heap/runtime/connection.h"

#include "agents/heap/runtime/dynamic_symbols.h"
#include "base/units.h"
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum {
    MAX_TICKS_FOR_REPLY = 8
};

static const int64_t poll_timeout_ns = 500 * RK_NS_PER_MS;

/* A forked child inherits these. */
static const char *agent_path = "";
static struct stat agent_file;

const char *rk_connection_agent_path(void)
{
    return agent_path;
}

uint64_t rk_connection_file_size(void)
{
    return (uint64_t)agent_file.st_size;
}

void rk_connection_open(void)
{
    agent_path = rk_object_of_agent()->l_name;
    long fd = rk_syscall(SYS_openat, AT_FDCWD, agent_path, O_RDWR | O_CLOEXEC);
    rk_syscall(SYS_fstat, fd, &agent_file);
    long session = agent_file.st_size > RK_SESSION_OFFSET
                       ? rk_syscall(SYS_mmap, 0, sizeof(RkSharedSession), PROT_READ | PROT_WRITE,
                                    MAP_SHARED, fd, RK_SESSION_OFFSET)
                       : -1;
    rk_syscall(SYS_close, fd);
    if (session < 0)
        return;
    rk_syscall(SYS_madvise, session, sizeof(RkSharedSession), MADV_DONTDUMP);
    rk_syscall(SYS_madvise, &rk_wiped, sizeof rk_wiped, MADV_WIPEONFORK);
    rk_session = (RkSharedSession *)session;
}

/* The kernel takes the holder's id out of a robust mutex when the holder dies. */
bool rk_connection_has_recorder(void)
{
    return rk_session && (__atomic_load_n(&rk_session->presence.__data.__lock, __ATOMIC_RELAXED) &
                          FUTEX_TID_MASK);
}

bool rk_connection_is_inheritable(void)
{
    struct stat now = {0};
    /* The file must belong to the user: a process that has just changed its user may still open it
     * through capabilities, but those end with the exec. */
    long user = rk_syscall(SYS_geteuid);
    return rk_syscall(SYS_newfstatat, AT_FDCWD, agent_path, &now, 0) == 0 &&
           now.st_ino == agent_file.st_ino && now.st_dev == agent_file.st_dev &&
           (user == now.st_uid || user == 0);
}

/* Returns whether the reply has come. Only for a poll is there a timeout. */
static bool wait_for_reply(uint32_t number, bool is_poll)
{
    uint32_t first_tick = __atomic_load_n(&rk_session->tick, __ATOMIC_SEQ_CST);
    int64_t end_ns = rk_now_ns() + poll_timeout_ns;
    while (rk_connection_has_recorder() &&
           !__atomic_load_n(&rk_session->is_damaged, __ATOMIC_RELAXED) &&
           (!is_poll || rk_now_ns() < end_ns)) {
        /* In this order: a reply that came before these values of the bell and the tick is seen. */
        uint32_t replies = __atomic_load_n(&rk_session->replies, __ATOMIC_ACQUIRE);
        uint32_t ticks = __atomic_load_n(&rk_session->tick, __ATOMIC_SEQ_CST) - first_tick;
        if (__atomic_load_n(&rk_agent_state()->reply_number, __ATOMIC_ACQUIRE) == number)
            return true;
        /* Between two ticks the recorder replies to every process that it knows. After several
         * ticks, a stray write must have hidden our record from it. */
        if (!is_poll && ticks > MAX_TICKS_FOR_REPLY)
            rk_agent_report_damage();
        else
            rk_doorbell_wait(&rk_session->replies, replies, rk_ns_timespec(poll_timeout_ns / 10));
    }
    return false;
}

RkAgentReply rk_connection_request(RkAgentRequest request, uint32_t subject)
{
    RkProcessState *state = rk_agent_state();
    rk_lock(&rk_agent.request_lock);
    state->request = request;
    state->subject = subject;
    /* The release publishes the request, and the nodes and modules that it is about. */
    uint32_t number = __atomic_add_fetch(&state->request_number, 1, __ATOMIC_RELEASE);
    rk_doorbell_ring(&rk_session->doorbell);
    RkAgentReply reply = {0};
    if (wait_for_reply(number, request == RK_REQUEST_POLL))
        reply = state->reply;
    rk_unlock(&rk_agent.request_lock);
    return reply;
}
