/* heap_family HOW: holds 1 MB and starts children in one way. A child that is forked allocates
 * 2 MB, and one that executes this program again 4 MB. */
#include "heap.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

SITE void *in_parent(void)
{
    return kept(malloc(MB));
}

SITE void in_fork(void *inherited)
{
    free(inherited);
    free(kept(malloc(2 * MB)));
    exit(0);
}

SITE void in_exec(void)
{
    free(kept(malloc(4 * MB)));
}

static bool start(const char *how, char *self)
{
    char *argv[] = {self, "child", NULL};
    char *no_variables[] = {NULL};
    char command[4096];
    snprintf(command, sizeof command, "'%s' child", self);
    pid_t pid;
    if (strcmp(how, "posix_spawn") == 0)
        return posix_spawn(&pid, self, NULL, NULL, argv, no_variables) == 0;
    if (strcmp(how, "system") == 0)
        return system(command) == 0;
    if (strcmp(how, "popen") == 0)
        return pclose(popen(command, "r")) == 0;
    if (strcmp(how, "vfork") == 0) {
        /* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork): it is what is tested. */
        if (vfork() == 0) {
            execvp(self, argv);
            _exit(1);
        }
    } else if (fork() == 0) {
        if (strcmp(how, "fexecve") == 0)
            fexecve(open(self, O_RDONLY), argv, no_variables);
        execle(self, self, "child", NULL, no_variables);
    }
    return true;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    if (strcmp(argv[1], "child") == 0) {
        in_exec();
        return 0;
    }
    void *block = in_parent();
    if ((strcmp(argv[1], "raw_fork") == 0 ? raw_fork() : fork()) == 0)
        in_fork(block);
    CHECK(execl("/no/such/program", "none", NULL) == -1 && start(argv[1], argv[0]));
    for (int status; wait(&status) > 0;)
        CHECK(status == 0);
    free(block);
    return 0;
}
