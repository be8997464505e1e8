/* heap_calls CASE: sequences of allocations whose peak, bytes and counts are plain to see. */
#include "heap.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile size_t too_much = SIZE_MAX / 2;

typedef void *Block;

#define CALLER(name, call) \
    SITE Block name(void)  \
    {                      \
        return kept(call); \
    }
CALLER(by_malloc, malloc(1001))
CALLER(by_calloc, calloc(2, 501))
CALLER(by_realloc, realloc(kept(NULL), 1003))
CALLER(by_reallocarray, reallocarray(NULL, 4, 251))
CALLER(by_aligned_alloc, aligned_alloc(64, 1024))
CALLER(by_memalign, memalign(256, 1006))
CALLER(by_valloc, valloc(1007))
CALLER(by_strdup, strdup(kept("seven..")))
CALLER(small_site, malloc(5000))
CALLER(large_site, malloc(995000))

SITE void *by_posix_memalign(void)
{
    void *block;
    CHECK(posix_memalign(&block, 128, 1005) == 0);
    return kept(block);
}

SITE void failing(void *block)
{
    void *aligned = NULL;
    errno = 0;
    CHECK(!kept(malloc(too_much)) && errno == ENOMEM);
    CHECK(!kept(calloc(too_much, 4)) && !kept(reallocarray(kept(block), too_much, 4)));
    CHECK(!kept(realloc(kept(block), too_much)) && posix_memalign(&aligned, 3, 100) == EINVAL);
}

static void each_function(void)
{
    errno = EDOM;
    void *blocks[] = {by_malloc(),       by_calloc(),         by_realloc(),
                      by_reallocarray(), by_strdup(),         by_memalign(),
                      by_valloc(),       by_posix_memalign(), by_aligned_alloc()};
    CHECK(errno == EDOM);
    failing(blocks[0]);
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
        free(blocks[i]);
}

SITE void *grow(void *block)
{
    return kept(realloc(block, 3000));
}

static void resized(void)
{
    CHECK(!kept(realloc(grow(by_malloc()), (size_t)kept(NULL))));
}

SITE void *regrow(void *block)
{
    return kept(realloc(block, 2 * MB));
}

/* For --ignore-fn grow. */
SITE void resized_by_others(void)
{
    void *counted = grow(by_malloc());
    void *ignored = regrow(grow(NULL));
    free(small_site());
    free(counted);
    free(ignored);
}

/* For --ignore-fn grow, too. The parent frees its block at once. */
SITE void resized_after_forks(void)
{
    void *ignored = grow(NULL);
    void *counted = by_malloc();
    for (int generation = 0; generation < 2; generation++) {
        if (fork()) {
            free(ignored);
            wait(NULL);
            return;
        }
    }
    CHECK(!kept(realloc(ignored, (size_t)kept((void *)PTRDIFF_MAX))));
    free(regrow(regrow(ignored)));
    free(regrow(counted));
}

SITE void churn(int count)
{
    while (count--)
        free(kept(malloc(100)));
}

SITE void spike(void)
{
    free(kept(malloc(10 * MB)));
}

static void brief_peak(void)
{
    void *base = small_site();
    churn(100000);
    spike();
    churn(100000);
    free(base);
}

static void peak_at_exit(void)
{
    churn(1000);
    small_site();
    large_site();
}

SITE void fifty_megabytes(void)
{
    CHECK(setrlimit(RLIMIT_CORE, &(struct rlimit){0}) == 0);
    for (int i = 0; i < 50; i++)
        kept(malloc(MB));
}

static void killed(void)
{
    fifty_megabytes();
    raise(SIGKILL);
}

static void aborted(void)
{
    fifty_megabytes();
    abort();
}

static void exits_at_once(void)
{
    fifty_megabytes();
    _exit(7);
}

/* Prints how many blocks it was given. */
SITE void allocate_all(size_t size)
{
    setvbuf(stdout, NULL, _IONBF, 0);
    int count = 0;
    while (kept(malloc(size)))
        count++;
    printf("%d\n", count);
}

static void until_refused(void)
{
    allocate_all(MB);
}

/* The heap has 16 MB to spare when the address space runs out. */
static void until_refused_in_crumbs(void)
{
    mallopt(M_TOP_PAD, 16 * MB);
    free(kept(malloc(1)));
    while (mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED)
        continue;
    allocate_all(100);
}

SITE void *wrapper(size_t size)
{
    return kept(malloc(size));
}

SITE void *outer_wrapper(size_t size)
{
    return kept(wrapper(size));
}

SITE void *cache(void)
{
    return kept(wrapper(9 * MB));
}

SITE void wrapped(void)
{
    void *base = kept(wrapper(1000));
    free(cache());
    free(kept(outer_wrapper(20000)));
    free(base);
}

SITE void plateau(void)
{
    void *block = kept(malloc(8 * MB));
    usleep(150000);
    free(block);
    usleep(150000);
    free(kept(malloc(10 * MB)));
}

#ifdef __aarch64__
/* The processor ignores the top byte of an address, and so does glibc for blocks of these sizes. */
static void *tagged(void *block, uintptr_t tag)
{
    return kept((void *)((uintptr_t)block | tag << 56));
}

SITE void with_tags(void)
{
    free(tagged(by_malloc(), 0x2a));
    free(tagged(regrow(tagged(large_site(), 1)), 0xff));
}
#else
SITE void with_tags(void)
{
}
#endif

static void long_run(void)
{
    for (int round = 0; round < 30; round++)
        churn(100000);
}

MAIN(CASE(each_function), CASE(resized), CASE(resized_by_others), CASE(resized_after_forks),
     CASE(brief_peak), CASE(peak_at_exit), CASE(killed), CASE(aborted), CASE(exits_at_once),
     CASE(until_refused), CASE(until_refused_in_crumbs), CASE(wrapped), CASE(plateau),
     CASE(long_run), CASE(with_tags))
