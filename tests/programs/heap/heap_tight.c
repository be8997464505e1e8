/* heap_tight CASE: calls that leave a profiler little room: on a small stack, with bad arguments,
 * and under a signal handler that forks. */
#include "heap.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    PAINT = 0xa5,
    STACK_SIZE = 64 << 10,
};

/* Shared, so that it can be read after a child has exited or executed on it. */
static unsigned char *new_painted_stack(void)
{
    void *stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(stack != MAP_FAILED);
    return memset(stack, PAINT, STACK_SIZE);
}

static void run_on(void *stack, void (*function)(void))
{
    ucontext_t caller;
    ucontext_t callee;
    getcontext(&callee);
    callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_SIZE};
    callee.uc_link = &caller;
    makecontext(&callee, function, 0);
    swapcontext(&caller, &callee);
}

static void print_depth(const char *name, const unsigned char *stack)
{
    int unused = 0;
    while (stack[unused] == PAINT)
        unused++;
    char line[64];
    CHECK(write(1, line, snprintf(line, sizeof line, "%s %d\n", name, STACK_SIZE - unused)) > 0);
}

static void measure(const char *name, void (*function)(void))
{
    unsigned char *stack = new_painted_stack();
    run_on(stack, function);
    print_depth(name, stack);
}

static void measure_in_child(const char *name, void (*function)(void))
{
    unsigned char *stack = new_painted_stack();
    if (fork() == 0) {
        run_on(stack, function);
        _exit(0);
    }
    int status;
    CHECK(wait(&status) > 0 && status == 0);
    print_depth(name, stack);
}

SITE void once(void)
{
    free(kept(malloc(100)));
}

/* Enough for tables to grow and for snapshots to be taken. */
SITE void often(void)
{
    for (int i = 0; i < 20000; i++)
        kept(realloc(kept(malloc(100)), 200));
    free(kept(calloc(8, MB)));
}

static void (*in_library)(void *);

SITE void through_a_library(void)
{
    in_library(kept(malloc(1)));
    STAY();
}

static void *measure_in_thread(void *unused)
{
    measure("thread", once);
    measure("thread_often", often);
    return unused;
}

static char *const true_words[] = {"true", NULL};

static void executes(void)
{
    once();
    execv("/bin/true", true_words);
}

static void searches(void)
{
    execvp("true", true_words);
}

static void spawns(void)
{
    pid_t pid;
    CHECK(posix_spawnp(&pid, "true", NULL, NULL, true_words, environ) == 0 && wait(NULL) == pid);
}

static void runs_a_shell(void)
{
    CHECK(system("true") == 0); /* NOLINT(cert-env33-c) */
}

static void exits(void)
{
    once();
    _exit(0);
}

/* Prints how much of its stack each kind of call has used. Link it with -z now. */
static void depths(void)
{
    measure("first", once);
    measure("often", often);
    in_library = (void (*)(void *))dlsym(dlopen(getenv("LIBRARY"), RTLD_NOW), "swap_blocks");
    measure("library", through_a_library);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, measure_in_thread, NULL) == 0);
    pthread_join(thread, NULL);
    measure("spawn", spawns);
    measure("system", runs_a_shell);
    measure_in_child("child", once);
    measure_in_child("exec", executes);
    measure_in_child("search", searches);
    measure_in_child("exit", exits);
}

static void print_error(const char *name, int error)
{
    printf("%s: %s\n", name, strerror(error));
}

static void try_each_start(const char *path, char *const *argv, char *const *envp)
{
    pid_t pid;
    print_error("execve", execve(path, argv, envp) ? errno : 0);
    print_error("execveat", execveat(AT_FDCWD, path, argv, envp, 0) ? errno : 0);
    /* The C library itself counts the arguments. */
    if (argv == true_words)
        print_error("posix_spawn", posix_spawn(&pid, path, NULL, NULL, argv, envp));
}

/* The kernel refuses each of these calls. */
static void unreadable_arguments(void)
{
    size_t page = getpagesize();
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *hole = pages + page;
    CHECK(pages != MAP_FAILED && mprotect(hole, page, PROT_NONE) == 0);
    char *endless = memset(hole - 8, 'x', 8);
    int fd = open("/bin/true", O_RDONLY);
    char *const *lists[] = {(char **)hole, (char **)endless, (char *[]){hole, NULL},
                            (char *[]){"A=1", endless, NULL}};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        try_each_start("/bin/true", lists[i], environ);
        try_each_start("/bin/true", true_words, lists[i]);
        print_error("fexecve", fexecve(fd, lists[i], environ) ? errno : 0);
        print_error("execvpe", execvpe("true", true_words, lists[i]) ? errno : 0);
    }
    try_each_start(hole, true_words, environ);
    try_each_start(endless, true_words, environ);
    print_error("fexecve", fexecve(fd, true_words, kept(NULL)) ? errno : 0);
    printf("system: %d\n", system(hole));     /* NOLINT(cert-env33-c) */
    printf("popen: %d\n", !popen(hole, "r")); /* NOLINT(cert-env33-c) */
}

/* Prints the largest environment that a program can be started with. */
static void fills_the_environment(void)
{
    CHECK(setrlimit(RLIMIT_STACK, &(struct rlimit){512 << 10, 512 << 10}) == 0);
    static char text[128 << 10];
    size_t low = 0;
    for (size_t high = sizeof text; low + 1 < high;) {
        size_t size = (low + high) / 2;
        memset(text, 'x', size);
        text[size] = '\0';
        pid_t pid;
        int error = posix_spawn(&pid, "/bin/true", NULL, NULL, true_words, (char *[]){text, NULL});
        CHECK(error == E2BIG || wait(NULL) == pid);
        *(error ? &high : &low) = size;
    }
    printf("%zu\n", low);
}

static long mapped_pages(void)
{
    char text[64] = "";
    int fd = open("/proc/self/statm", O_RDONLY);
    CHECK(read(fd, text, sizeof text - 1) > 0 && close(fd) == 0);
    return strtol(text, NULL, 10);
}

SITE void vfork_true(void)
{
    /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    if (vfork() == 0) {
        execv("/bin/true", true_words);
        _exit(1);
    }
    /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    wait(NULL);
}

static void vforks_without_growing(void)
{
    vfork_true();
    long before = mapped_pages();
    for (int i = 0; i < 20; i++)
        vfork_true();
    CHECK(mapped_pages() == before);
}

static pid_t (*make_child)(void);
static volatile sig_atomic_t forks_left = 150;
static volatile sig_atomic_t is_child;

static void set_alarm(void)
{
    /* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): it is a plain system call. */
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 100 + forks_left}, NULL);
}

/* Every third child ends here, and the others go back to where the signal came. */
static void fork_in_handler(int number)
{
    (void)number;
    pid_t pid = make_child();
    if (pid == 0 && forks_left % 3 == 0)
        _exit(0);
    is_child = pid == 0;
    if (is_child)
        return;
    int status;
    if (waitpid(pid, &status, 0) != pid || status)
        _exit(1);
    if (--forks_left)
        set_alarm();
}

SITE void in_child(void)
{
    kept(malloc(1000));
    _exit(0);
}

SITE void resize_at(int depth)
{
    depth ? resize_at(depth - 1) : free(kept(realloc(kept(malloc(24)), 20)));
    STAY();
}

/* Prints how many rounds the parent made, of two allocations each. */
static void allocate_and_fork(pid_t (*how)(void))
{
    make_child = how;
    resize_at(0);
    signal(SIGALRM, fork_in_handler);
    set_alarm();
    long rounds = 1;
    for (; forks_left && !is_child; rounds++)
        resize_at((int)(rounds % 50));
    if (is_child)
        in_child();
    printf("%d %ld\n", getpid(), rounds);
}

static void forks_in_handler(void)
{
    allocate_and_fork(fork);
}

static void *keep_busy(void *unused)
{
    for (;;)
        once();
    return unused;
}

/* With threads, fork would wait for the lock of an allocator that the signal has interrupted. */
static void forks_in_handler_among_threads(void)
{
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarm, NULL);
    CHECK(pthread_create(&(pthread_t){0}, NULL, keep_busy, NULL) == 0);
    pthread_sigmask(SIG_UNBLOCK, &alarm, NULL);
    allocate_and_fork(_Fork);
}

static void forks_in_handler_by_system_call(void)
{
    allocate_and_fork(raw_fork);
}

MAIN(CASE(depths), CASE(unreadable_arguments), CASE(fills_the_environment),
     CASE(vforks_without_growing), CASE(forks_in_handler), CASE(forks_in_handler_among_threads),
     CASE(forks_in_handler_by_system_call))
