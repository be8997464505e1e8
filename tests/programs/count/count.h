/* What the programs for `reckon count` share. */
#pragma once

#include "../common/work.h"

#include <string.h>

#ifdef __aarch64__
#define SPIN_BACK_TO "subs x0, x0, 1\nb.ne "
#else
#define SPIN_BACK_TO "dec %rdi\njnz "
#endif

/* Defines a function that runs 2 * rounds + 1 instructions. */
#define SPINNER(name)                                                                         \
    __asm__(".pushsection .text\n.type " #name ", @function\n" #name ":\n" SPIN_BACK_TO #name \
            "\nret\n.size " #name ", . - " #name "\n"                                         \
            ".popsection");                                                                   \
    __attribute__((visibility("hidden"))) void name(long rounds)

typedef struct {
    const char *name;
    void (*run)(void);
} Scene;

#define SCENE(name) \
    {               \
#name, name \
    }

static char **arguments;

/* Runs the scene that the first argument names; with none, lists them. */
static inline int play(char **argv, const Scene *scenes)
{
    arguments = argv;
    setvbuf(stdout, NULL, _IONBF, 0);
    for (const Scene *scene = scenes; scene->name; scene++) {
        if (!argv[1]) {
            puts(scene->name);
        } else if (strcmp(argv[1], scene->name) == 0) {
            scene->run();
            return 0;
        }
    }
    return argv[1] != NULL;
}
