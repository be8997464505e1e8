/* The translator's map from emitted code back to the program, with its assertions compiled in. */
#include "agents/translator/core/pc_map.h"
#include "testing.h"

#include <sys/wait.h>

enum {
    PC = 0x401000
};

/* Only its addresses are used. */
static uint8_t code[1 << 16];

/* Each entry's size is how much is emitted for it. Returns the block's first entry. */
static uint32_t add_block(const RkPcMapEntry *entries, size_t count)
{
    RkEmitter emitter = {.at = code};
    uint32_t first = rk_pc_map_begin(&emitter);
    for (size_t i = 0; i < count; i++) {
        RkPcMapEntry entry = entries[i];
        emitter.at += entry.size;
        entry.size = 0;
        rk_pc_map_add(&emitter, entry);
    }
    rk_pc_map_end();
    return first;
}

static RkProgramPoint locate(uint32_t first, uint64_t offset)
{
    RkProgramPoint point = {.pc = PC};
    assert_true(rk_pc_map_locate(first, offset, &point));
    return point;
}

TEST(a_point_knows_what_is_done_and_whether_the_block_is_counted)
{
    static const RkPcMapEntry entries[] = {
        {.size = 3, .instruction.length = 3, .is_boundary = true},
        {.size = 13, .instruction.length = 4, .is_boundary = true, .counts = true},
        {.size = 6, .instruction.length = 2, .spill = 7}};
    uint32_t first = add_block(entries, G_N_ELEMENTS(entries));
    RkProgramPoint counting = locate(first, 12);
    assert_int_equal(counting.pc, PC + 3);
    assert_int_equal(counting.finished.count, 1);
    assert_true(counting.entry.counts && !counting.has_counted && !counting.is_at_start);
    RkProgramPoint last = locate(first, 16);
    assert_int_equal(last.pc, PC + 7);
    assert_int_equal(last.entry.spill, 7);
    assert_true(last.has_counted && last.is_at_start);
    assert_false(rk_pc_map_locate(first, 22, &(RkProgramPoint){0}));
}

TEST(a_no_op_without_code_is_done_as_soon_as_it_is_reached)
{
    static const RkPcMapEntry entries[] = {{.instruction.length = 5},
                                           {.size = 2, .instruction.length = 2}};
    RkProgramPoint point = locate(add_block(entries, G_N_ELEMENTS(entries)), 0);
    assert_int_equal(point.pc, PC + 5);
    assert_int_equal(point.finished.count, 1);
}

TEST(code_of_the_translators_own_is_no_instruction)
{
    static const RkPcMapEntry entries[] = {{.size = 40, .needs_undo = true},
                                           {0},
                                           {.size = 1, .instruction = {.length = 1, .writes = 1}}};
    uint32_t first = add_block(entries, G_N_ELEMENTS(entries));
    RkProgramPoint point = locate(first, 40);
    assert_true(point.pc == PC && point.needs_undo && !point.finished.count);
    RkBlockDescription description = {0};
    rk_pc_map_describe(first, &description);
    assert_true(description.count == 1 && description.instructions[0].writes);
}

TEST(every_byte_of_random_blocks_leads_to_its_instruction)
{
    enum {
        BLOCKS = 500
    };
    static RkPcMapEntry blocks[BLOCKS][RK_MAX_BLOCK_INSTRUCTIONS];
    uint32_t firsts[BLOCKS];
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    rk_pc_map_clear();
    for (unsigned block = 0; block < BLOCKS; block++) {
        for (unsigned i = 0; i < RK_MAX_BLOCK_INSTRUCTIONS; i++)
            blocks[block][i] =
                (RkPcMapEntry){.size = g_rand_int_range(random, 0, 40),
                               .instruction.length = g_rand_int_range(random, 1, 16)};
        firsts[block] = add_block(blocks[block], block % RK_MAX_BLOCK_INSTRUCTIONS + 1);
    }
    for (unsigned block = 0; block < BLOCKS; block++) {
        uint64_t offset = 0;
        uint64_t pc = PC;
        for (unsigned i = 0; i <= block % RK_MAX_BLOCK_INSTRUCTIONS; i++) {
            for (unsigned byte = 0; byte < blocks[block][i].size; byte++) {
                RkProgramPoint point = locate(firsts[block], offset++);
                assert_true(point.pc == pc && point.finished.count == i &&
                            point.is_at_start == !byte);
            }
            pc += blocks[block][i].instruction.length;
        }
        assert_false(rk_pc_map_locate(firsts[block], offset, &(RkProgramPoint){0}));
    }
}

TEST(more_code_than_an_entry_can_describe_fails_an_assertion)
{
    int errors[2];
    assert_int_equal(pipe(errors), 0);
    pid_t child = fork();
    if (!child) {
        dup2(errors[1], STDERR_FILENO);
        signal(SIGILL, SIG_DFL);
        rk_pc_map_begin(&(RkEmitter){.at = code});
        rk_pc_map_add(&(RkEmitter){.at = code + 9000}, (RkPcMapEntry){0});
        _exit(0);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status));
    char text[256] = "";
    assert_true(read(errors[0], text, sizeof text - 1) > 0);
    assert_holds(text, "pc_map.c:");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_point_knows_what_is_done_and_whether_the_block_is_counted),
        cmocka_unit_test(a_no_op_without_code_is_done_as_soon_as_it_is_reached),
        cmocka_unit_test(code_of_the_translators_own_is_no_instruction),
        cmocka_unit_test(every_byte_of_random_blocks_leads_to_its_instruction),
        cmocka_unit_test(more_code_than_an_entry_can_describe_fails_an_assertion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
