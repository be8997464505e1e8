#include "record/address_space.h"

#include "record/proc.h"
#include "record/spans.h"

#include <stdlib.h>
#include <string.h>

static bool locate(RkCodeMap *map, uint64_t pc, RkPlace *place, RkRules **rules)
{
    RkAddressSpace *space = (RkAddressSpace *)map;
    size_t count = rk_count_up_to(space->regions->data, space->regions->len, sizeof(RkRegion), pc);
    RkRegion *region = count ? &g_array_index(space->regions, RkRegion, count - 1) : NULL;
    if (!region || pc >= region->end) {
        space->missed = true;
        return false;
    }
    region->was_used = true;
    if (!region->module && !space->jit)
        space->jit = rk_modules_add_jit(space->modules, space->pid);
    RkCodeModule *module = region->module ? region->module : space->jit;
    *place = (RkPlace){.module = module, .address = pc - region->bias};
    *rules = rk_module_rules(module);
    return true;
}

static bool read_code(RkPlace place, void *bytes, size_t size)
{
    const RkCodeModule *module = place.module;
    return module->file && rk_elf_read_at(module->file, place.address, bytes, size);
}

void rk_address_space_init(RkAddressSpace *space, RkModules *modules, pid_t pid)
{
    *space = (RkAddressSpace){.map = {.locate = locate, .read = read_code},
                              .modules = modules,
                              .pid = pid,
                              .regions = g_array_new(FALSE, FALSE, sizeof(RkRegion))};
}

void rk_address_space_clear(RkAddressSpace *space)
{
    g_clear_pointer(&space->regions, g_array_unref);
}

void rk_address_space_map(RkAddressSpace *space, RkMapping mapping)
{
    if (mapping.end <= mapping.start)
        return;
    RkRegion region = {.start = mapping.start, .end = mapping.end};
    region.module = rk_modules_for_mapping(space->modules, &mapping);
    region.bias = region.module ? rk_module_bias(region.module, &mapping) : 0;
    guint first = rk_spans_split_at(space->regions, region.start);
    g_array_remove_range(space->regions, first,
                         rk_spans_split_at(space->regions, region.end) - first);
    g_array_insert_val(space->regions, first, region);
}

void rk_strip_deleted(char *path)
{
    static const char suffix[] = " (deleted)";
    if (g_str_has_suffix(path, suffix))
        path[strlen(path) - strlen(suffix)] = '\0';
}

/* START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH */
static void map_line(RkAddressSpace *space, pid_t tid, char *at)
{
    RkMapping mapping = {.pid = tid, .start = strtoull(at, &at, 16)};
    if (*at != '-')
        return;
    mapping.end = strtoull(at + 1, &at, 16);
    if (strnlen(at, 6) < 6 || at[3] != 'x')
        return;
    mapping.offset = strtoull(at + 5, &at, 16);
    mapping.inode = strtoull(strchrnul(at + 1, ' '), &at, 10);
    rk_strip_deleted(at);
    mapping.path = at + strspn(at, " ");
    rk_address_space_map(space, mapping);
}

bool rk_address_space_load(RkAddressSpace *space, pid_t tid)
{
    g_autofree char *maps = rk_proc_read(tid, "maps", NULL);
    if (!maps || !*maps)
        return false;
    g_array_set_size(space->regions, 0);
    for (char *rest = maps; rest && *rest;)
        map_line(space, tid, strsep(&rest, "\n"));
    return true;
}
