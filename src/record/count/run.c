#include "record/count/run.h"

static void process_free(void *data)
{
    RkCountedProcess *process = data;
    g_free(process->name);
    g_free(process->command);
    g_free(process);
}

static void thread_free(void *data)
{
    RkCountedThread *thread = data;
    g_clear_pointer(&thread->counts, g_byte_array_unref);
    g_free(thread);
}

static void problem_clear(void *data)
{
    g_free(((RkCountProblem *)data)->text);
}

void rk_count_run_init(RkCountRun *run, const RkCountOptions *options)
{
    *run = (RkCountRun){.options = options,
                        .modules = rk_modules_new(),
                        .processes = g_ptr_array_new_with_free_func(process_free),
                        .threads = g_ptr_array_new_with_free_func(thread_free),
                        .problems = g_array_new(FALSE, FALSE, sizeof(RkCountProblem))};
    g_array_set_clear_func(run->problems, problem_clear);
    rk_table_init(&run->blocks, sizeof(RkPlacedBlock), sizeof(RkPlacedBlock));
}

void rk_count_run_clear(RkCountRun *run)
{
    rk_table_clear(&run->blocks);
    g_array_unref(run->problems);
    g_ptr_array_unref(run->threads);
    g_ptr_array_unref(run->processes);
    rk_modules_free(run->modules);
}

/* As LEB128. */
static uint8_t *pack(uint8_t *to, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *to++ = (uint8_t)(value | 0x80);
    *to = (uint8_t)value;
    return to + 1;
}

void rk_thread_add_count(RkCountedThread *thread, uint32_t block, uint64_t count)
{
    uint8_t bytes[20];
    /* Neighbours differ only in their low bits. */
    const uint8_t *end = pack(pack(bytes, block ^ thread->last_block), count);
    g_byte_array_append(thread->counts, bytes, (guint)(end - bytes));
    thread->last_block = block;
}

RkCountReader rk_thread_counts(const RkCountedThread *thread)
{
    return (RkCountReader){rk_cursor(thread->counts->data, thread->counts->len)};
}

bool rk_next_count(RkCountReader *reader)
{
    if (!rk_cursor_left(&reader->cursor))
        return false;
    reader->block ^= (uint32_t)rk_cursor_uleb(&reader->cursor);
    reader->count = rk_cursor_uleb(&reader->cursor);
    return true;
}
