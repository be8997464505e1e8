#include "agents/heap/stacks/modules.h"

#include "agents/heap/runtime/connection.h"
#include "agents/heap/runtime/dynamic_symbols.h"
#include "agents/heap/runtime/private_memory.h"
#include "agents/heap/runtime/shared_memory.h"
#include "agents/heap/runtime/shared_table.h"
#include "base/units.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

static void find_segments(RkLoadedModule *module, const struct dl_find_object *object)
{
    const ElfW(Ehdr) *header = object->dlfo_map_start;
    if (!module->map->l_prev) {
        /* The main program's segments may have gaps, and `object` then describes only one of
         * them. */
        module->segments = (const ElfW(Phdr) *)getauxval(AT_PHDR);
        module->segment_count = getauxval(AT_PHNUM);
    } else if (rk_is_readable((uintptr_t)header) && memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
               rk_is_readable((uintptr_t)header + header->e_phoff)) {
        module->segments = (const ElfW(Phdr) *)((const char *)header + header->e_phoff);
        module->segment_count = header->e_phnum;
    }
}

/* The bytes from `address` to the end of its segment. */
static size_t loaded_after(const RkLoadedModule *module, uint64_t address)
{
    for (size_t i = 0; i < module->segment_count; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];
        uint64_t inside = address - module->bias - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && inside < segment->p_filesz)
            return segment->p_filesz - inside;
    }
    return 0;
}

static void find_cfi(RkLoadedModule *module, const void *header)
{
    RkCfi *cfi = &module->cfi;
    if (header && rk_cfi_read_header(cfi, header, loaded_after(module, (uintptr_t)header),
                                     (uintptr_t)header)) {
        cfi->data = (const uint8_t *)cfi->address;
        cfi->size = loaded_after(module, cfi->address);
    }
}

static void find_build_id(RkSharedModule *description, RkCursor notes, size_t alignment)
{
    while (rk_cursor_left(&notes)) {
        const uint8_t *start = notes.at;
        uint64_t name_size = rk_cursor_uint(&notes, 4);
        uint64_t size = rk_cursor_uint(&notes, 4);
        uint64_t type = rk_cursor_uint(&notes, 4);
        const uint8_t *name = rk_cursor_take(&notes, name_size);
        rk_cursor_take(&notes, (size_t)(start - notes.at) & (alignment - 1));
        const uint8_t *content = rk_cursor_take(&notes, size);
        if (content && name && type == NT_GNU_BUILD_ID && name_size == sizeof ELF_NOTE_GNU &&
            memcmp(name, ELF_NOTE_GNU, name_size) == 0 && size <= sizeof description->build_id) {
            memcpy(description->build_id, content, size);
            description->build_id_size = (uint8_t)size;
        }
        rk_cursor_take(&notes, (size_t)(start - notes.at) & (alignment - 1));
    }
}

static void describe_segments(RkSharedModule *description, const RkLoadedModule *module)
{
    for (size_t i = 0; i < module->segment_count; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];
        uint64_t start = module->bias + segment->p_vaddr;
        if (segment->p_type == PT_NOTE && loaded_after(module, start) >= segment->p_filesz)
            find_build_id(description, rk_cursor((const void *)start, segment->p_filesz),
                          segment->p_align == 8 ? 8 : 4);
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) && !description->code_end) {
            description->code_start = rk_page_down(start);
            description->code_end = rk_page_up(start + segment->p_filesz);
            description->code_offset = rk_page_down(segment->p_offset);
        }
    }
}

/* The path must be absolute, since the recorder may use it only after the process has changed its
 * folder or has ended. */
static void find_path(RkSharedModule *description, const struct link_map *map)
{
    char *path = description->path;
    size_t room = sizeof description->path - 1;
    const char *name = map->l_name;
    if (rk_object_at((const void *)getauxval(AT_SYSINFO_EHDR)) == map) {
        stpcpy(path, "[vdso]");
        return;
    }
    if (!map->l_prev) {
        /* If AT_BASE is 0, the loader was run as the program, and /proc/self/exe names the
         * loader. */
        if (getauxval(AT_BASE) &&
            rk_syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", path, room) > 0)
            return;
        name = (const char *)getauxval(AT_EXECFN);
    }
    long length = name[0] == '/' ? 0 : rk_syscall(SYS_getcwd, path, room);
    if (length > 0)
        path[length - 1] = '/';
    else
        length = 0;
    memcpy(path + length, name, strnlen(name, room - (size_t)length));
}

RkModuleRole rk_module_role(const char *path, uint64_t bias)
{
    static const char *const runtimes[] = {"libc.so.",    "libstdc++.so.", "libgcc_s.so.",
                                           "libc++.so.",  "libc++abi.so.", "libunwind.so.",
                                           "libgomp.so.", "libomp.so",     "libgfortran.so."};
    if (*path && bias == _r_debug.r_ldbase)
        return RK_ROLE_LOADER;
    const char *slash = strrchr(path, '/');
    for (size_t i = 0; slash && i < RK_LENGTH(runtimes); i++)
        if (strncmp(slash + 1, runtimes[i], strlen(runtimes[i])) == 0)
            return RK_ROLE_RUNTIME;
    return RK_ROLE_PROGRAM;
}

/* A library that is loaded again and again keeps its id, so that its stacks do not multiply. */
static uint32_t find_description(const RkSharedModule *description)
{
    for (uint32_t id = rk_shared_table_last_id(RK_TABLE_MODULES); id; id--)
        if (memcmp(&((const RkSharedModule *)rk_shared_table_at(RK_TABLE_MODULES, id))->inode,
                   &description->inode, sizeof *description - offsetof(RkSharedModule, inode)) == 0)
            return id;
    return 0;
}

static uint32_t publish_module(const RkLoadedModule *module)
{
    RkSharedModule description = {.role = (uint8_t)module->role};
    describe_segments(&description, module);
    find_path(&description, module->map);
    struct stat status = {0};
    if (!description.build_id_size)
        rk_syscall(SYS_newfstatat, AT_FDCWD,
                   module->map->l_prev ? description.path : "/proc/self/exe", &status, 0);
    description.inode = status.st_ino;
    description.changed_ns = rk_timespec_ns(status.st_mtim);
    uint32_t id = find_description(&description);
    if (id || rk_shared_table_last_id(RK_TABLE_MODULES) + 1 == RK_MAX_MODULES)
        return id;
    return rk_shared_table_append(RK_TABLE_MODULES, &description);
}

static RkLoadedModule *find_entry(const struct link_map *map)
{
    RkLoadedModule *module = __atomic_load_n(&rk_agent.modules, __ATOMIC_ACQUIRE);
    while (module && __atomic_load_n(&module->map, __ATOMIC_RELAXED) != map)
        module = module->next;
    return module;
}

static void update_bit(const void *link_map)
{
    size_t bit = rk_module_link_map_bit(link_map);
    uint64_t word = rk_wiped.link_maps[bit / 64] & ~(UINT64_C(1) << bit % 64);
    for (const RkLoadedModule *module = rk_agent.modules; module; module = module->next)
        if (module->map && rk_module_link_map_bit(module->map) == bit)
            word |= UINT64_C(1) << bit % 64;
    __atomic_store_n(&rk_wiped.link_maps[bit / 64], word, __ATOMIC_RELAXED);
}

static RkLoadedModule *add_module(const struct dl_find_object *object)
{
    RkLoadedModule *module = find_entry(NULL);
    if (!module) {
        module = rk_private_new(sizeof *module);
        if (!module)
            return NULL;
        module->next = rk_agent.modules;
        __atomic_store_n(&rk_agent.modules, module, __ATOMIC_RELEASE);
    }
    const struct link_map *map = object->dlfo_link_map;
    memset(module, 0, offsetof(RkLoadedModule, map));
    __atomic_store_n(&module->map, map, __ATOMIC_RELAXED);
    module->bias = map->l_addr;
    update_bit(map);
    module->role = rk_module_role(map->l_name, map->l_addr);
    find_segments(module, object);
    find_cfi(module, object->dlfo_eh_frame);
    module->id = map->l_name == rk_connection_agent_path() ? RK_IN_AGENT : publish_module(module);
    return module;
}

static bool is_data(const RkLoadedModule *module, uint64_t address)
{
    for (size_t i = 0; i < module->segment_count; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) &&
            address - module->bias - segment->p_vaddr < segment->p_memsz)
            return false;
    }
    return module->segment_count;
}

RkLoadedModule *rk_module_at(uint64_t address)
{
    struct dl_find_object object;
    if (_dl_find_object((void *)address, &object) != 0)
        return NULL;
    rk_lock(&rk_agent.modules_lock);
    RkLoadedModule *module = find_entry(object.dlfo_link_map);
    uint32_t last_id = rk_shared_table_last_id(RK_TABLE_MODULES);
    if (!module)
        module = add_module(&object);
    bool is_new = rk_shared_table_last_id(RK_TABLE_MODULES) != last_id;
    rk_unlock(&rk_agent.modules_lock);
    /* Have the recorder open it now: a plugin may be unloaded and rebuilt before its next poll. */
    if (is_new && module->role == RK_ROLE_PROGRAM && module->map->l_prev)
        rk_connection_request(RK_REQUEST_POLL, 0);
    return module && module->id && !is_data(module, address) ? module : NULL;
}

static const RkSharedCfi *shared_cfi_of(RkLoadedModule *module)
{
    static const RkSharedCfi none;
    const RkSharedCfi *shared = __atomic_load_n(&module->shared_cfi, __ATOMIC_ACQUIRE);
    if (shared)
        return shared;
    RkSharedExtent extent = rk_connection_request(RK_REQUEST_CFI, module->id).cfi;
    rk_lock(&rk_agent.modules_lock);
    if (!module->shared_cfi) {
        shared = rk_shared_memory_map(extent);
        module->shared_cfi_size = shared ? extent.size : 0;
        __atomic_store_n(&module->shared_cfi, shared ? shared : &none, __ATOMIC_RELEASE);
    }
    rk_unlock(&rk_agent.modules_lock);
    return module->shared_cfi;
}

bool rk_module_find_row(RkLoadedModule *module, uint64_t *address, RkFde *fde, RkCfiRow *row)
{
    if (rk_cfi_find(&module->cfi, *address, fde))
        return rk_cfi_row(fde, *address, row);
    /* Do not ask the recorder about the loader. All of its CFI is in memory, and every process
     * would ask about its entry code, which has none. */
    if (module->role == RK_ROLE_LOADER)
        return false;
    const RkSharedCfi *shared = shared_cfi_of(module);
    *address -= module->bias;
    for (size_t i = 0; i < shared->count; i++) {
        RkCfi cfi = shared->sections[i];
        cfi.data = (const uint8_t *)shared + (uintptr_t)cfi.data;
        cfi.index = (const RkCfiIndexEntry *)((const char *)shared + (uintptr_t)cfi.index);
        if (rk_cfi_find(&cfi, *address, fde))
            return rk_cfi_row(fde, *address, row);
    }
    return false;
}

static void forget(void *link_map)
{
    if (!rk_agent_is_attached())
        return;
    rk_lock(&rk_agent.modules_lock);
    RkLoadedModule *module = find_entry(link_map);
    if (module) {
        __atomic_store_n(&module->map, NULL, __ATOMIC_RELAXED);
        if (module->shared_cfi_size)
            rk_syscall(SYS_munmap, module->shared_cfi, module->shared_cfi_size);
        update_bit(link_map);
        rk_agent_begin_generation();
    }
    rk_unlock(&rk_agent.modules_lock);
}

void rk_module_forget(void *link_map)
{
    /* Most blocks that pass the quick test are no link maps. Entries are never freed, so this
     * search needs no lock. */
    if (link_map && find_entry(link_map))
        rk_agent_stack_run(forget, link_map);
}
