#include "record/heap/preload/session.h"

#include "agents/common/system.h"
#include "base/embedded.h"
#include "base/fd.h"
#include "record/process/shared_file.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

/* The agent is part of this program, so the two always match and the program can be moved. */
RK_EMBED(agent_image, RK_HEAP_AGENT);

/* The file is sparse, so only what is written takes memory. */
static const uint64_t largest_file = UINT64_C(1) << 44;

static RkSharedSession *fill_file(int fd, uint64_t size)
{
    ssize_t image_size = (ssize_t)((uintptr_t)agent_image_end - (uintptr_t)agent_image);
    if (ftruncate(fd, (off_t)size) != 0 ||
        write(fd, agent_image, (size_t)image_size) != image_size ||
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) != 0)
        return MAP_FAILED;
    return mmap(NULL, sizeof(RkSharedSession), PROT_READ | PROT_WRITE, MAP_SHARED, fd,
                RK_SESSION_OFFSET);
}

static const char *settings_in(const RkSharedSession *shared)
{
    return (const char *)shared + offsetof(RkSharedSession, counts_bytes);
}

RkHeapSession *rk_heap_session_open(const RkHeapOptions *options, GError **error)
{
    uint64_t first_free = RK_SESSION_OFFSET + rk_page_up(sizeof(RkSharedSession));
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    uint64_t size = MIN(limit.rlim_cur, largest_file);
    if (size < first_free + 2 * sizeof(RkProcessRecord)) {
        g_set_error(error, RK_ERROR, RK_ERROR_SYSTEM,
                    "cannot share memory with the program under so low a `ulimit -f`; it needs "
                    "about 10 MiB, and 5 more for each process");
        return NULL;
    }
    rk_autofd int fd = memfd_create("reckon-heap", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    RkSharedSession *shared = fd < 0 ? MAP_FAILED : fill_file(fd, size);
    char *path = shared == MAP_FAILED ? NULL : rk_shared_file_path(fd, &shared->pid_namespace);
    if (!path) {
        g_set_error(error, RK_ERROR, RK_ERROR_SYSTEM,
                    "cannot share memory with the program through %s: %s",
                    shared == MAP_FAILED ? "a memory file" : "/proc", g_strerror(errno));
        return NULL;
    }
    shared->counts_bytes = options->clock == RK_CLOCK_BYTES;
    shared->has_ignore_filter = options->ignored->len > 0;
    shared->allocated_end = first_free;
    rk_shared_file_mark_alive(&shared->presence);
    RkHeapSession *session = g_new(RkHeapSession, 1);
    *session = (RkHeapSession){.agent_path = path, .shared = shared};
    memcpy(session->settings, settings_in(shared), sizeof session->settings);
    session->fd = rk_steal_fd(&fd);
    return session;
}

void rk_heap_session_close(RkHeapSession *session)
{
    rk_shared_file_mark_ended(&session->shared->presence);
    rk_doorbell_ring(&session->shared->replies);
    close(session->fd);
    g_free(session->agent_path);
    g_free(session);
}

bool rk_heap_session_is_intact(const RkHeapSession *session)
{
    const RkSharedSession *shared = session->shared;
    return !__atomic_load_n(&shared->is_damaged, __ATOMIC_RELAXED) &&
           rk_shared_file_is_marked_alive(&shared->presence) &&
           memcmp(session->settings, settings_in(shared), sizeof session->settings) == 0;
}

void rk_heap_session_read(const RkHeapSession *session, uint64_t offset, void *bytes, size_t size)
{
    /* A system call promises no order. What an earlier read has found, such as the number of a
     * request or of entries, was stored with a release, and this makes that read an acquire. */
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    rk_shared_file_read(session->fd, offset, bytes, size);
}

bool rk_heap_session_read_records(const RkHeapSession *session, const RkProcessState *state,
                                  RkSharedTableId table, uint32_t first_id, uint32_t count,
                                  void *records)
{
    size_t size = rk_shared_table_entry_size(table);
    const RkSharedTable *shared = &state->tables[table];
    if (!first_id || (uint64_t)first_id + count > (uint64_t)shared->last + 1)
        return false;
    for (uint32_t id = first_id, length; id < first_id + count; id += length) {
        unsigned chunk = rk_chunk_of(id);
        if (chunk >= RK_CHUNK_COUNT || shared->offsets[chunk] <= RK_SESSION_OFFSET)
            return false;
        uint32_t index = id - rk_chunk_first_id(chunk);
        length = MIN(first_id + count - id, rk_chunk_length(chunk) - index);
        rk_heap_session_read(session, shared->offsets[chunk] + index * size,
                             (char *)records + (id - first_id) * size, length * size);
    }
    return true;
}

static bool write_at(const RkHeapSession *session, uint64_t offset, const void *bytes, size_t size)
{
    /* An agent that sees this write must see the earlier ones: a reply's number comes last. */
    __atomic_thread_fence(__ATOMIC_RELEASE);
    return pwrite(session->fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

void rk_heap_session_reply(const RkHeapSession *session, uint64_t offset,
                           const RkProcessState *state, RkAgentReply reply)
{
    if (write_at(session, offset + offsetof(RkProcessState, reply), &reply, sizeof reply) &&
        write_at(session, offset + offsetof(RkProcessState, reply_number), &state->request_number,
                 sizeof state->request_number))
        rk_doorbell_ring(&session->shared->replies);
}

RkSharedExtent rk_heap_session_append(const RkHeapSession *session, const void *bytes, size_t size)
{
    RkSharedExtent extent = {.size = rk_page_up(size)};
    extent.offset =
        __atomic_fetch_add(&session->shared->allocated_end, extent.size, __ATOMIC_RELAXED);
    /* A write beyond `ulimit -f` would raise a signal. */
    struct stat file;
    bool fits = fstat(session->fd, &file) == 0 && extent.offset > RK_SESSION_OFFSET &&
                extent.offset < (uint64_t)file.st_size &&
                extent.size <= (uint64_t)file.st_size - extent.offset;
    return fits && write_at(session, extent.offset, bytes, size) ? extent : (RkSharedExtent){0};
}

static void punch(const RkHeapSession *session, uint64_t offset, uint64_t size)
{
    if (offset > RK_SESSION_OFFSET)
        rk_shared_file_punch(session->fd, offset, rk_page_up(size));
}

void rk_heap_session_release(const RkHeapSession *session, uint64_t offset,
                             const RkProcessState *state)
{
    for (RkSharedTableId table = 0; table < RK_SHARED_TABLE_COUNT; table++)
        for (unsigned chunk = 0; chunk < RK_CHUNK_COUNT && state->tables[table].last &&
                                 chunk <= rk_chunk_of(state->tables[table].last);
             chunk++)
            punch(session, state->tables[table].offsets[chunk],
                  rk_chunk_length(chunk) * rk_shared_table_entry_size(table));
    punch(session, offset, sizeof(RkProcessRecord));
}
