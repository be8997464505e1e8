#include "base/intern.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    INITIAL_SLOTS = 16
};

static uint32_t *find_slot(const RkTable *table, const void *key)
{
    uint32_t mask = table->slot_count - 1;
    for (uint32_t i = (uint32_t)XXH3_64bits(key, table->key_size);; i++) {
        uint32_t *slot = &table->slots[i & mask];
        if (!*slot || memcmp(rk_table_at(table, *slot - 1), key, table->key_size) == 0)
            return slot;
    }
}

static void resize(RkTable *table, uint32_t slot_count)
{
    g_assert(slot_count > table->slot_count);
    table->records = g_realloc_n(table->records, slot_count / 2, table->record_size);
    g_free(table->slots);
    table->slots = g_new0(uint32_t, slot_count);
    table->slot_count = slot_count;
    table->indexed_count = 0;
}

static void complete_index(RkTable *table)
{
    for (; table->indexed_count < table->count; table->indexed_count++)
        *find_slot(table, rk_table_at(table, table->indexed_count)) = table->indexed_count + 1;
}

void rk_table_init(RkTable *table, size_t record_size, size_t key_size)
{
    *table = (RkTable){.record_size = (uint32_t)record_size, .key_size = (uint32_t)key_size};
    resize(table, INITIAL_SLOTS);
}

void rk_table_init_with_none(RkTable *table, size_t record_size, size_t key_size)
{
    rk_table_init(table, record_size, key_size);
    g_autofree void *none = g_malloc0(record_size);
    rk_table_intern(table, none);
}

void rk_table_clear(RkTable *table)
{
    g_free(table->records);
    g_free(table->slots);
    *table = (RkTable){0};
}

uint32_t rk_table_append(RkTable *table, const void *record)
{
    uint32_t id = table->count++;
    memcpy(rk_table_at(table, id), record, table->record_size);
    if (table->count == table->slot_count / 2)
        resize(table, table->slot_count * 2);
    return id;
}

uint32_t rk_table_intern(RkTable *table, const void *record)
{
    complete_index(table);
    uint32_t *slot = find_slot(table, record);
    if (*slot)
        return *slot - 1;
    *slot = ++table->indexed_count;
    uint32_t id = rk_table_append(table, record);
    complete_index(table);
    return id;
}

void *rk_table_find(const RkTable *table, const void *key)
{
    complete_index((RkTable *)table);
    uint32_t slot = *find_slot(table, key);
    return slot ? rk_table_at(table, slot - 1) : NULL;
}

static guint hash_text(gconstpointer text)
{
    return (guint)XXH3_64bits(text, strlen(text));
}

void rk_strings_init(RkStrings *strings)
{
    strings->storage = g_string_chunk_new(1 << 16);
    strings->ids = g_hash_table_new(hash_text, g_str_equal);
    strings->texts = g_ptr_array_new();
    g_ptr_array_add(strings->texts, g_string_chunk_insert(strings->storage, ""));
}

void rk_strings_clear(RkStrings *strings)
{
    g_string_chunk_free(strings->storage);
    g_hash_table_unref(strings->ids);
    g_ptr_array_unref(strings->texts);
}

uint32_t rk_strings_intern(RkStrings *strings, const char *text)
{
    if (!text || !*text)
        return 0;
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(strings->ids, text));
    if (id)
        return id;
    id = strings->texts->len;
    char *copy = g_string_chunk_insert(strings->storage, text);
    g_ptr_array_add(strings->texts, copy);
    g_hash_table_insert(strings->ids, copy, GUINT_TO_POINTER(id));
    return id;
}

void rk_strings_change(RkStrings *strings, uint32_t id, const char *text)
{
    if (!*text || g_hash_table_contains(strings->ids, text))
        return;
    g_hash_table_remove(strings->ids, strings->texts->pdata[id]);
    strings->texts->pdata[id] = g_string_chunk_insert(strings->storage, text);
    g_hash_table_insert(strings->ids, strings->texts->pdata[id], GUINT_TO_POINTER(id));
}
