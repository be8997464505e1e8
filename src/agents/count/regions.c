#include "agents/count/regions.h"

#include "agents/count/cache.h"

/* Sorted and disjoint. */
static RkRegion *const regions = (RkRegion *)RK_REGIONS;
static RkArena arena = {RK_REGIONS, PROT_READ | PROT_WRITE};
static size_t count;

static size_t first_ending_after(uint64_t address)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (regions[middle].end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

const RkRegion *rk_region_at(uint64_t address)
{
    size_t index = first_ending_after(address);
    return index < count && regions[index].start <= address ? &regions[index] : NULL;
}

static void insert(size_t index, RkRegion region)
{
    rk_arena_reserve(&arena, (count + 1) * sizeof region);
    memmove(&regions[index + 1], &regions[index], (count++ - index) * sizeof region);
    regions[index] = region;
}

static void erase(size_t first, size_t end)
{
    memmove(&regions[first], &regions[end], (count - end) * sizeof *regions);
    count -= end - first;
}

/* Returns the index of the first region from `address` on. */
static size_t split_at(uint64_t address)
{
    size_t index = first_ending_after(address);
    if (index == count || regions[index].start >= address)
        return index;
    insert(index, regions[index]);
    regions[index].end = regions[index + 1].start = address;
    return index + 1;
}

/* Joins each region from `first` to `last` to the one before it, if they are alike. */
static void join_alike(size_t first, size_t last)
{
    for (size_t index = RK_MIN(last + 1, count); index-- > RK_MAX(first, 1);) {
        RkRegion *before = &regions[index - 1];
        const RkRegion *region = &regions[index];
        if (before->end == region->start && before->bias == region->bias &&
            before->file == region->file && before->protection == region->protection &&
            before->is_shared == region->is_shared) {
            before->end = region->end;
            erase(index, index + 1);
        }
    }
}

void rk_regions_remove(uint64_t start, uint64_t end)
{
    size_t first = split_at(start);
    size_t last = split_at(end);
    for (size_t index = first; index < last; index++)
        if (regions[index].protection & PROT_EXEC)
            rk_cache_discard_range(regions[index].start, regions[index].end);
    if (first < last)
        erase(first, last);
}

void rk_regions_add(RkRegion region)
{
    if (region.start >= region.end)
        return;
    rk_regions_remove(region.start, region.end);
    size_t index = first_ending_after(region.start);
    insert(index, region);
    join_alike(index, index + 1);
}

void rk_regions_protect(uint64_t start, uint64_t end, int protection)
{
    size_t first = split_at(start);
    size_t last = split_at(end);
    for (RkRegion *region = &regions[first]; region < &regions[last]; region++) {
        bool stays_valid =
            protection & PROT_EXEC && (rk_region_is_mutable(region) || !(protection & PROT_WRITE));
        if (region->protection & PROT_EXEC && !stays_valid)
            rk_cache_discard_range(region->start, region->end);
        region->protection = protection & (PROT_READ | PROT_WRITE | PROT_EXEC);
    }
    join_alike(first, last);
}

uint64_t rk_regions_find_room(uint64_t size, uint64_t alignment)
{
    uint64_t top = RK_MAPPINGS_TOP;
    for (size_t index = first_ending_after(top - 1) + 1; index-- && top > RK_MAPPINGS_FLOOR;) {
        if (index == count)
            continue;
        if (size <= top && ((top - size) & -alignment) >= regions[index].end)
            break;
        top = RK_MIN(top, regions[index].start);
    }
    uint64_t start = (top - size) & -alignment;
    return size <= top && start >= RK_MAPPINGS_FLOOR ? start : 0;
}
