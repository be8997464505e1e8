/* A library that moves a module's code into other memory at the same address, as programs do to get
 * huge pages. `how` is anonymous, unmapped, mremap, memfd, shared, file, segment or whole. */
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

enum {
    WRITABLE = PROT_READ | PROT_WRITE,
    ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS,
};

typedef struct {
    const char *how;
    size_t inside;
} Wish;

static void move(const char *how, char *start, size_t size, int protection)
{
    char *copy = memcpy(mmap(NULL, size, WRITABLE, ANONYMOUS, -1, 0), start, size);
    char *result;
    if (strcmp(how, "mremap") == 0) {
        mprotect(copy, size, protection);
        result = mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start);
    } else if (strcmp(how, "segment") == 0) {
        int id = shmget(IPC_PRIVATE, size, 0700);
        memcpy(shmat(id, NULL, 0), copy, size);
        shmctl(id, IPC_RMID, NULL);
        result = shmat(id, start, SHM_REMAP | SHM_EXEC | SHM_RDONLY);
    } else if (strstr("memfd shared file", how)) {
        /* A nameless file is what hugetlbfs is used through. */
        int fd = *how == 'f' ? open("/tmp", O_TMPFILE | O_RDWR, 0600) : memfd_create("code", 0);
        int flags = MAP_FIXED | (*how == 's' ? MAP_SHARED : MAP_PRIVATE);
        result = write(fd, copy, size) > 0 ? mmap(start, size, protection, flags, fd, 0) : NULL;
    } else {
        if (strcmp(how, "unmapped") == 0)
            munmap(start, size);
        result = mmap(start, size, WRITABLE | PROT_EXEC, ANONYMOUS | MAP_FIXED, -1, 0);
        mprotect(memcpy(start, copy, size), size, protection);
    }
    if (result != start)
        abort();
}

static int visit(struct dl_phdr_info *module, __attribute__((unused)) size_t size, void *data)
{
    const Wish *wish = data;
    const ElfW(Phdr) *end = module->dlpi_phdr + module->dlpi_phnum;
    size_t page = (size_t)getpagesize();
    int is_wanted = 0;
    for (const ElfW(Phdr) *each = module->dlpi_phdr; each < end; each++)
        is_wanted |= wish->inside - module->dlpi_addr - each->p_vaddr < each->p_memsz;
    for (const ElfW(Phdr) *each = module->dlpi_phdr; is_wanted && each < end; each++) {
        ElfW(Phdr) segment = *each;
        size_t start = (module->dlpi_addr + segment.p_vaddr) & -page;
        size_t stop = (module->dlpi_addr + segment.p_vaddr + segment.p_memsz + page - 1) & -page;
        int is_code = (segment.p_flags & PF_X) != 0;
        if (segment.p_type == PT_LOAD && (is_code || strcmp(wish->how, "whole") == 0))
            move(wish->how, (char *)start, stop - start,
                 is_code ? PROT_READ | PROT_EXEC : WRITABLE);
    }
    return is_wanted;
}

void move_code(const char *how, void *inside)
{
    dl_iterate_phdr(visit, &(Wish){how, (size_t)inside});
}
