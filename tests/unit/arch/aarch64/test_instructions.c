/* What the unwinder and the recorders make of aarch64's instructions. The assembler encodes them.
 */
#include "testing.h"

#include "record/arch.h"
#include "record/code/module_rules.h"
#include "unwind/stack_depth.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>

#define CODE(text)                                                                        \
    ({                                                                                    \
        const uint8_t *start;                                                             \
        const uint8_t *end;                                                               \
        __asm__("adr %0, 8f; adr %1, 9f; b 9f; 8:" text "; 9:" : "=r"(start), "=r"(end)); \
        rk_cursor(start, (size_t)(end - start));                                          \
    })

static bool read_file(RkCodeLocation location, void *bytes, size_t size)
{
    return rk_elf_read_at(location.module, location.address, bytes, size);
}

static bool read_cursor(RkCodeLocation location, void *bytes, size_t size)
{
    RkCursor code = *(const RkCursor *)location.module;
    rk_cursor_take(&code, location.address);
    const uint8_t *source = rk_cursor_take(&code, size);
    return source && !code.failed && memcpy(bytes, source, size);
}

static bool read_nothing(G_GNUC_UNUSED RkCodeLocation location, G_GNUC_UNUSED void *bytes,
                         G_GNUC_UNUSED size_t size)
{
    return false;
}

/* gcc describes every instruction, so its tables are the right answer for the code alone. */
TEST(rules_from_the_code_agree_with_the_compilers)
{
    Dl_info found;
    assert_true(dladdr(gnu_get_libc_version(), &found));
    g_autoptr(RkElf) file = rk_elf_open(found.dli_fname);
    GElf_Shdr text;
    assert_non_null(rk_elf_section(file, ".text", &text));
    g_autoptr(GBytes) debug_frame = NULL;
    g_autoptr(RkRules) tables = rk_module_rules_load(file, &debug_frame);
    g_autoptr(RkRules) corrected = rk_module_rules_load(file, &debug_frame);
    g_autoptr(RkRules) bare = rk_rules_new(0);
    size_t asked = 0, answered = 0, wrong = 0, miscorrected = 0;
    for (uint64_t at = text.sh_addr; at < text.sh_addr + text.sh_size; at += UINT64_C(4) * 23) {
        const RkCfiRow *row;
        RkCodeLocation location = {file, at};
        RkRule expected = rk_rules_at(tables, &(RkCodeMap){.read = read_nothing}, location, &row);
        uint32_t word;
        /* Padding belongs to no path. */
        if (expected.kind != RK_RULE_COMPACT || expected.base_register != RK_SP ||
            !read_file(location, &word, sizeof word) || word == 0xd503201f)
            continue;
        asked++;
        RkRule rule = rk_rules_at(corrected, &(RkCodeMap){.read = read_file}, location, &row);
        miscorrected += rule.base_register != RK_SP || rule.base_offset != expected.base_offset;
        rule = rk_rules_at(bare, &(RkCodeMap){.read = read_file}, location, &row);
        if (rule.kind != RK_RULE_COMPACT || rule.base_register != RK_SP)
            continue;
        answered++;
        /* Just after it is saved, the return address is in both places. */
        if (rule.base_offset != expected.base_offset ||
            (rule.return_slot && rule.return_slot != expected.return_slot)) {
            wrong++;
            print_message("%#lx: %d, not %d\n", at, rule.base_offset, expected.base_offset);
        }
    }
    print_message("%zu asked, %zu answered, %zu wrong, %zu miscorrected\n", asked, answered, wrong,
                  miscorrected);
    /* Hand-written code can have wrong tables. */
    assert_true(asked > 5000 && answered > asked * 9 / 10);
    assert_true(wrong <= asked / 2000 && miscorrected <= asked / 2000);
}

/* As LLVM 14 describes a function: no frame until the prologue has ended, and a frame ever after.
 */
TEST(a_prologue_and_an_epilogue_that_the_tables_leave_out)
{
    RkCursor code =
        CODE("hint #25; sub sp, sp, #96; stp x29, x30, [sp, #64]; str x19, [sp, #80];"
             "add x29, sp, #64; blr x1; cbz x0, 1f;"
             "ldp x29, x30, [sp, #64]; ldr x19, [sp, #80]; add sp, sp, #96; br x2;"
             "1: ldp x29, x30, [sp, #64]; ldr x19, [sp, #80]; add sp, sp, #96; hint #29; ret");
    /* The frame's base above sp, and the slot of the return address. -1 for "as described". */
    static const int expected[][2] = {{0, 0},  {0, 0},  {96, 0}, {96, 3}, {96, 3}, {-1, 3},
                                      {-1, 3}, {-1, 3}, {96, 0}, {96, 0}, {0, 0},  {-1, 3},
                                      {96, 0}, {96, 0}, {0, 0},  {0, 0}};
    assert_int_equal(rk_cursor_left(&code), 4 * G_N_ELEMENTS(expected));
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        RkCfiRow row = {.base = {RK_SAVED_IN_REGISTER, RK_SP}};
        if (i >= 5)
            row = (RkCfiRow){.base = {RK_SAVED_IN_REGISTER, RK_X29},
                             .base_offset = 32,
                             .registers = {[RK_X19] = {RK_SAVED_AT_OFFSET, -16},
                                           [RK_X29] = {RK_SAVED_AT_OFFSET, -32},
                                           [RK_X30] = {RK_SAVED_AT_OFFSET, -24}}};
        rk_arch_row_from_code(&(RkCodeMap){.read = read_cursor}, (RkCodeLocation){&code, 4 * i},
                              &(RkFde){.end = rk_cursor_left(&code)}, &row);
        RkRule rule = rk_rule_reduce(&row, false);
        assert_int_equal(rule.base_register == RK_SP ? rule.base_offset : -1, expected[i][0]);
        assert_int_equal(rule.return_slot, expected[i][1]);
    }
}

#define DEPTH(text)                                                                      \
    ({                                                                                   \
        RkCursor code = CODE("stp x29, x30, [sp, #-32]!; mov x29, sp;" text "; blr x0"); \
        rk_stack_depth(code, rk_cursor_left(&code) - 1, 32);                             \
    })

TEST(a_depth_that_depends_on_the_run_is_unknown)
{
    assert_int_equal(DEPTH("str d8, [sp, #-16]!; sub sp, sp, #1, lsl #12"), 32 + 16 + 4096);
    assert_int_equal(DEPTH("stp q0, q1, [sp, #-64]!; ldp x0, x1, [sp], #16; cmp sp, #16"), 80);
    assert_int_equal(DEPTH("mov sp, x3"), RK_DEPTH_SWITCHED);
    assert_int_equal(DEPTH("sub sp, sp, x1"), RK_DEPTH_UNKNOWN);
    assert_int_equal(DEPTH("and sp, x9, #-64"), RK_DEPTH_UNKNOWN);
    assert_int_equal(DEPTH("tbz x0, #40, 1f; sub sp, sp, #16; 1:"), RK_DEPTH_UNKNOWN);
    assert_int_equal(DEPTH("1: sub sp, sp, #16; b.ne 1b"), RK_DEPTH_UNKNOWN);
    assert_int_equal(DEPTH("sub sp, sp, x1; sub sp, x29, #16"), 48);
}

#define DIGEST(text) rk_arch_digest_code(CODE(text), (RkSpan){0})

TEST(a_digest_changes_with_the_work_and_not_with_addresses)
{
    uint64_t digest =
        DIGEST("adrp x19, .; cbz x0, 1f; mov x19, #3; ret; 1: bl .;"
               "ldr x0, [x19, #8]; add x1, x19, #16; ldr x2, [x1, #8]; add x1, x1, #4");
    assert_int_equal(
        digest, DIGEST("adr x19, . + 64; cbz x0, 1f; mov x19, #4; ret; nop; 1: bl . + 8;"
                       "ldr x0, [x19, #80]; add x1, x19, #160; ldr x2, [x1, #8]; add x1, x1, #4"));
    assert_int_not_equal(
        digest, DIGEST("adrp x19, .; cbz x0, 1f; mov x19, #3; ret; 1: bl .;"
                       "ldr x0, [x19, #8]; add x1, x19, #16; ldr x2, [x1, #8]; add x1, x1, #8"));
    assert_int_not_equal(
        digest, DIGEST("adrp x19, .; cbnz x0, 1f; mov x19, #3; ret; 1: bl .;"
                       "ldr x0, [x19, #8]; add x1, x19, #16; ldr x2, [x1, #8]; add x1, x1, #4"));
    assert_int_equal(DIGEST("mrs x0, tpidr_el0; add x0, x0, #0, lsl #12; add x0, x0, #16"),
                     DIGEST("mrs x0, tpidr_el0; add x0, x0, #1, lsl #12; add x0, x0, #32"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rules_from_the_code_agree_with_the_compilers),
        cmocka_unit_test(a_prologue_and_an_epilogue_that_the_tables_leave_out),
        cmocka_unit_test(a_depth_that_depends_on_the_run_is_unknown),
        cmocka_unit_test(a_digest_changes_with_the_work_and_not_with_addresses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
