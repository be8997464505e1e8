/* jit [map]: runs a loop from anonymous memory, and prints the name of the perf map if it writes
 * one. */
#include "../common/work.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    (void)argv;
    static const unsigned char loop[] = COUNT_DOWN_CODE;
    void *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(code != MAP_FAILED);
    memcpy(code, loop, sizeof loop);
    __builtin___clear_cache(code, (char *)code + sizeof loop);
    CHECK(mprotect(code, 4096, PROT_READ | PROT_EXEC) == 0);
    if (argc > 1) {
        char path[64];
        snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
        puts(path);
        FILE *map = fopen(path, "w");
        CHECK(map);
        unsigned long start = (unsigned long)code;
        fprintf(map, "%lx c replaced\nnonsense\n%lx c Compiled:later one\r\n%lx c cut_sho", start,
                start, start);
        fclose(map);
    }
    while (clock_ms(CLOCK_THREAD_CPUTIME_ID) < 300)
        ((void (*)(long))code)(1000000);
    return 0;
}
