/* The rules for the C library, against libdw's reading of the same information. */
#include "testing.h"

#include "record/code/module_rules.h"
#include "unwind/stack_depth.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gnu/libc-version.h>

static RkElf *open_libc(GElf_Shdr *text)
{
    Dl_info found;
    assert_true(dladdr(gnu_get_libc_version(), &found));
    RkElf *file = rk_elf_open(found.dli_fname);
    assert_non_null(rk_elf_section(file, ".text", text));
    return file;
}

static bool read_nothing(G_GNUC_UNUSED RkCodeLocation location, G_GNUC_UNUSED void *bytes,
                         G_GNUC_UNUSED size_t size)
{
    return false;
}

/* By the tables alone. */
static RkRule rule_at(RkRules *rules, uint64_t address)
{
    static const RkCodeMap map = {.read = read_nothing};
    const RkCfiRow *row;
    return rk_rules_at(rules, &map, (RkCodeLocation){.address = address}, &row);
}

/* Where libdw says that a register is saved, from the frame base; 0 if it is not. */
static int64_t saved_offset(Dwarf_Frame *frame, int number)
{
    Dwarf_Op storage[3];
    Dwarf_Op *operations;
    size_t count;
    assert_int_equal(dwarf_frame_register(frame, number, storage, &operations, &count), 0);
    return count == 2 && operations[1].atom == DW_OP_plus_uconst ? (int64_t)operations[1].number
                                                                 : 0;
}

TEST(compact_rules_agree_with_libdw)
{
    static const int callee_saved[] = {RK_CALLEE_SAVED_REGISTERS};
    GElf_Shdr text;
    g_autoptr(RkElf) file = open_libc(&text);
    g_autoptr(GBytes) debug_frame = NULL;
    g_autoptr(RkRules) rules = rk_module_rules_load(file, &debug_frame);
    Dwarf_CFI *oracle = dwarf_getcfi_elf(file->elf);
    size_t covered = 0;
    size_t compact = 0;
    for (uint64_t address = text.sh_addr + 4096; address < text.sh_addr + text.sh_size;
         address += 7) {
        RkRule rule = rule_at(rules, address);
        g_autofree Dwarf_Frame *frame = NULL;
        if (dwarf_cfi_addrframe(oracle, address, &frame) != 0) {
            assert_true(rule.kind == RK_RULE_NONE || rule.kind == RK_RULE_OUTERMOST);
            continue;
        }
        covered++;
        assert_int_not_equal(rule.kind, RK_RULE_NONE);
        if (rule.kind != RK_RULE_COMPACT)
            continue;
        compact++;
        Dwarf_Op *base;
        size_t count;
        assert_int_equal(dwarf_frame_cfa(frame, &base, &count), 0);
        assert_int_equal(base->number, rule.base_register);
        assert_true((int64_t)base->number2 == rule.base_offset);
        assert_true(saved_offset(frame, RK_DWARF_RETURN_ADDRESS) == INT64_C(-8) * rule.return_slot);
        for (size_t i = 0; i < RK_CALLEE_SAVED_COUNT; i++)
            assert_true(saved_offset(frame, callee_saved[i]) == INT64_C(-8) * rule.slots[i]);
    }
    assert_true(covered > 100000 && compact > covered * 99 / 100);
    dwarf_cfi_end(oracle);
}

/* Where there is no frame pointer, the compiler has written the depth down. */
TEST(stack_depths_agree_with_the_call_frame_information)
{
    GElf_Shdr text;
    g_autoptr(RkElf) file = open_libc(&text);
    g_autoptr(GBytes) debug_frame = NULL;
    g_autoptr(RkRules) rules = rk_module_rules_load(file, &debug_frame);
    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    rk_rules_list_starts(rules, starts);
    size_t asked = 0;
    size_t known = 0;
    for (guint i = 0; i < starts->len; i++) {
        RkSpan function = rk_rules_function(rules, g_array_index(starts, uint64_t, i));
        size_t size = function.end - function.start;
        g_autofree uint8_t *code = g_malloc(size);
        if (size < 64 || rule_at(rules, function.start).base_offset != RK_ABI_CALL_PUSH_SIZE ||
            !rk_elf_read_at(file, function.start, code, size))
            continue;
        for (int round = 0; round < 4; round++) {
            size_t offset = (size_t)g_rand_int_range(random, 0, (gint32)size);
            RkRule rule = rule_at(rules, function.start + offset);
            /* Hand-written code, which calls little, can have wrong information. */
            if (rule.kind != RK_RULE_COMPACT || rule.base_register != RK_DWARF_SP ||
                rule.base_offset < 32)
                continue;
            int32_t depth = rk_stack_depth(rk_cursor(code, size), offset, 8);
            asked++;
            known += depth >= 0;
            if (depth >= 0 && depth + RK_ABI_CALL_PUSH_SIZE != rule.base_offset)
                fail_msg("%d at %#lx", depth, function.start + offset);
        }
    }
    assert_true(asked > 100 && known > asked * 8 / 10);
}

/* The sanitizers are the judges here. */
TEST(damaged_information_is_never_read_out_of_bounds)
{
    enum {
        SIZE = 4096
    };
    GElf_Shdr section;
    g_autoptr(RkElf) file = open_libc(&section);
    assert_non_null(rk_elf_section(file, ".eh_frame", &section));
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    size_t steps = 0;
    for (int round = 0; round < 2000; round++) {
        g_autofree uint8_t *data = g_malloc(SIZE);
        assert_true(rk_elf_read(file, section.sh_offset, data, SIZE));
        for (int i = 0; i < 20; i++)
            data[g_rand_int_range(random, 0, round % 2 ? SIZE : 200)] = (uint8_t)g_rand_int(random);
        RkCfi cfi = {.data = data, .size = SIZE, .address = section.sh_addr};
        RkFde fde;
        for (size_t offset = 0, next; rk_cfi_next(&cfi, &offset, &next, &fde); offset = next) {
            RkCfiRow row;
            RkRegisters registers = {.known = UINT64_MAX};
            RkMemory memory = {.data = data, .size = SIZE};
            if (rk_cfi_row(&fde, fde.end - 1, &row) && rk_rule_reduce(&row, false).kind)
                steps += rk_rule_apply_row(&row, &registers, &memory);
        }
    }
    assert_true(steps > 10000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compact_rules_agree_with_libdw),
        cmocka_unit_test(stack_depths_agree_with_the_call_frame_information),
        cmocka_unit_test(damaged_information_is_never_read_out_of_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
