#include "record/heap/page_map.h"

#include "base/sorted.h"
#include "base/units.h"

typedef struct {
    uint64_t start;
    uint64_t end;
    uint64_t serial;
    uint32_t cell;
} Piece;

typedef struct {
    uint32_t node;
    uint32_t thread;
} Site;

struct RkPageMap {
    RkHeapRun *run;
    RkHeapProcess *process;
    GArray *pieces; /* Piece, sorted and disjoint. */
    uint64_t serial;
    RkTable sites; /* Site; a cell's id is 1 more. */
    RkChunks cells;
    int64_t start_ns;
    int64_t changed_ns; /* Since the start. */
    RkLevels levels;
    RkTracks tracks;
    RkShareLists share_lists;
};

RkPageMap *rk_page_map_new(RkHeapRun *run, RkHeapProcess *process)
{
    RkPageMap *map = g_new(RkPageMap, 1);
    memset(map, 0, offsetof(RkPageMap, share_lists));
    map->run = run;
    map->process = process;
    map->pieces = g_array_new(FALSE, FALSE, sizeof(Piece));
    map->start_ns = rk_now_ns();
    rk_table_init(&map->sites, sizeof(Site), sizeof(Site));
    return map;
}

static RkCell *cell_at(const RkPageMap *map, uint32_t id)
{
    return rk_chunks_at(&map->cells, id, sizeof(RkCell));
}

void rk_page_map_close(RkPageMap *map)
{
    RkHeapBooks books = {.levels = map->levels,
                         .tracks = &map->tracks,
                         .share_lists = map->share_lists,
                         .duration_ns = rk_now_ns() - map->start_ns};
    for (uint32_t id = 0; id < map->sites.count; id++) {
        const Site *site = rk_table_at(&map->sites, id);
        rk_heap_process_add_cell(map->process, &books, cell_at(map, id + 1), site->node,
                                 site->thread);
    }
    rk_heap_process_close(map->run, map->process, &books);
    for (size_t i = 0; i < RK_CHUNK_COUNT; i++)
        g_free(map->cells.chunks[i]);
    rk_table_clear(&map->sites);
    g_array_unref(map->pieces);
    g_free(map);
}

uint64_t rk_page_map_serial(const RkPageMap *map)
{
    return map->serial;
}

int64_t rk_page_map_time(const RkPageMap *map)
{
    return map->run->options->counts_bytes ? map->levels.now.moved : rk_now_ns() - map->start_ns;
}

static Piece *piece_at(const RkPageMap *map, size_t index)
{
    return &g_array_index(map->pieces, Piece, index);
}

static guint count_up_to(const RkPageMap *map, uint64_t address)
{
    return (guint)rk_count_up_to(map->pieces->data, map->pieces->len, sizeof(Piece), address);
}

uint64_t rk_page_map_size_at(const RkPageMap *map, uint64_t start)
{
    guint count = count_up_to(map, start);
    return count && piece_at(map, count - 1)->start == start ? piece_at(map, count - 1)->end - start
                                                             : 0;
}

/* Makes `address` a boundary between pieces, and returns how many start below it. */
static guint split_at(RkPageMap *map, uint64_t address)
{
    guint below = address ? count_up_to(map, address - 1) : 0;
    if (below && piece_at(map, below - 1)->end > address) {
        Piece upper = *piece_at(map, below - 1);
        piece_at(map, below - 1)->end = upper.start = address;
        g_array_insert_val(map->pieces, below, upper);
    }
    return below;
}

/* Returns the bytes that were there. */
static int64_t unmap(RkPageMap *map, RkPageRange range, uint64_t as_of)
{
    if (!range.size)
        return 0;
    int64_t bytes = 0;
    guint kept = split_at(map, range.start);
    guint end = split_at(map, rk_whole_pages(range.start + range.size));
    for (guint i = kept; i < end; i++) {
        const Piece *piece = piece_at(map, i);
        if (piece->serial > as_of) {
            *piece_at(map, kept++) = *piece;
            continue;
        }
        int64_t size = (int64_t)(piece->end - piece->start);
        rk_cell_change(cell_at(map, piece->cell), -size, map->levels.peak.useful);
        bytes += size;
    }
    if (kept < end)
        g_array_remove_range(map->pieces, kept, end - kept);
    return bytes;
}

static int64_t add_piece(RkPageMap *map, const RkPageChange *change)
{
    Piece piece = {.start = change->mapped.start,
                   .end = rk_whole_pages(change->mapped.start + change->mapped.size),
                   .serial = ++map->serial,
                   .cell = rk_table_intern(&map->sites, &(Site){change->node, change->thread}) + 1};
    unsigned chunk = rk_chunk_of(piece.cell);
    if (!map->cells.chunks[chunk])
        map->cells.chunks[chunk] = g_malloc0_n(rk_chunk_length(chunk), sizeof(RkCell));
    g_array_insert_val(map->pieces, count_up_to(map, piece.start), piece);
    int64_t size = (int64_t)(piece.end - piece.start);
    RkCell *cell = cell_at(map, piece.cell);
    rk_cell_change(cell, size, map->levels.peak.useful);
    cell->allocated += size;
    cell->allocations++;
    return size;
}

void rk_page_map_change(RkPageMap *map, const RkPageChange *change)
{
    int64_t now = rk_page_map_time(map);
    RkMoment before = {.time = map->run->options->counts_bytes ? now : map->changed_ns,
                       .totals = map->levels.now};
    if (now >= rk_tracks_due(&map->tracks))
        rk_tracks_add(&map->tracks, map->share_lists, before, now, &map->cells, map->sites.count);
    map->changed_ns = now;
    int64_t freed = unmap(map, change->unmapped, change->as_of);
    freed += unmap(map, change->mapped, UINT64_MAX);
    int64_t added = change->mapped.size && change->node ? add_piece(map, change) : 0;
    rk_levels_change(&map->levels, (RkTotals){.useful = added - freed, .moved = added + freed},
                     &map->changed_ns);
}
