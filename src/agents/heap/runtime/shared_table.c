#include "agents/heap/runtime/shared_table.h"

#include "agents/heap/runtime/shared_memory.h"
#include <string.h>

static uint64_t hash_words(const void *entry, size_t start, size_t end)
{
    uint64_t hash = 0;
    for (size_t at = start; at < end; at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, (const char *)entry + at, sizeof word);
        hash = (hash ^ hash >> 32 ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return hash;
}

/* It covers only the parts of an entry that never change. */
static uint64_t checksum_of(RkSharedTableId table, const void *entry)
{
    if (table == RK_TABLE_THREADS || table == RK_TABLE_SPANS)
        return 0;
    if (table != RK_TABLE_SITES)
        return hash_words(entry, 0, rk_shared_table_entry_size(table));
    RkSiteStats site = *(const RkSiteStats *)entry;
    site.span = 0;
    return hash_words(&site, offsetof(RkSiteStats, quota), sizeof site);
}

uint32_t rk_shared_table_append(RkSharedTableId table, const void *entry)
{
    RkSharedTable *shared = &rk_agent_state()->tables[table];
    char **chunks = rk_agent.tables[table].chunks;
    size_t size = rk_shared_table_entry_size(table);
    rk_lock(&rk_agent.tables_lock);
    uint32_t id = rk_shared_table_last_id(table) + 1;
    unsigned chunk = rk_chunk_of(id);
    if (chunk < RK_CHUNK_COUNT && !chunks[chunk])
        chunks[chunk] =
            rk_shared_memory_allocate(rk_chunk_length(chunk) * size, &shared->offsets[chunk]);
    if (chunk < RK_CHUNK_COUNT && chunks[chunk]) {
        memcpy(rk_shared_table_at(table, id), entry, size);
        rk_agent.checksum += checksum_of(table, entry) + shared->offsets[chunk];
        /* These publish the entry and its chunk, to other threads and to the recorder. */
        __atomic_store_n(&rk_agent.last_ids[table], id, __ATOMIC_RELEASE);
        __atomic_store_n(&shared->last, id, __ATOMIC_RELEASE);
        rk_agent_count_own_bytes((int64_t)size);
    } else {
        id = 0;
    }
    rk_unlock(&rk_agent.tables_lock);
    return id;
}

bool rk_shared_tables_are_intact(void)
{
    uint64_t checksum = 0;
    for (RkSharedTableId table = 0; table < RK_SHARED_TABLE_COUNT; table++) {
        const RkSharedTable *shared = &rk_agent_state()->tables[table];
        if (shared->last != rk_shared_table_last_id(table))
            return false;
        for (uint32_t id = 1; id <= rk_shared_table_last_id(table); id++)
            checksum += checksum_of(table, rk_shared_table_at(table, id)) +
                        shared->offsets[rk_chunk_of(id)];
    }
    return checksum == rk_agent.checksum;
}
