/* What the unwinder makes of x86-64's instructions. */
#include "testing.h"

#include "unwind/rule.h"
#include "unwind/stack_depth.h"

#include <dwarf.h>

TEST(a_depth_that_depends_on_the_run_is_unknown)
{
    /* Each is between `push %rbp; mov %rsp,%rbp` and a call. */
    static const struct {
        const char *bytes;
        int32_t depth;
    } cases[] = {
        {"\x53\x48\x83\xec\x18", 40},                   /* push %rbx; sub $24,%rsp */
        {"\x48\x89\xdc\x50", RK_DEPTH_SWITCHED},        /* mov %rbx,%rsp; push %rax */
        {"\x48\x29\xc4", RK_DEPTH_UNKNOWN},             /* sub %rax,%rsp */
        {"\x48\x83\xe4\xe0", RK_DEPTH_UNKNOWN},         /* and $-32,%rsp */
        {"\x74\x04\x48\x83\xec\x10", RK_DEPTH_UNKNOWN}, /* je over sub $16,%rsp */
        {"\x48\x83\xec\x10\x75\xfa", RK_DEPTH_UNKNOWN}, /* sub $16,%rsp; jne back */
        {"\x48\x29\xc4\x48\x8d\x65\xf0", 24},           /* sub %rax,%rsp; lea -16(%rbp),%rsp */
        {"\x53\xff\xe0\x90", 16},                       /* push %rbx; jmp *%rax; nop */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *code = g_strconcat("\x55\x48\x89\xe5", cases[i].bytes, "\xff\xd0", NULL);
        size_t size = strlen(code);
        assert_int_equal(rk_stack_depth(rk_cursor(code, size), size - 1, 8), cases[i].depth);
    }
}

TEST(a_plt_stub_has_pushed_a_word_from_its_eleventh_byte_on)
{
    static const uint8_t expression[] = {DW_OP_breg7, 8,         DW_OP_breg16, 0,
                                         DW_OP_lit15, DW_OP_and, DW_OP_lit11,  DW_OP_ge,
                                         DW_OP_lit3,  DW_OP_shl, DW_OP_plus};
    RkSaved base = {RK_SAVED_AS_EXPRESSION, sizeof expression, expression};
    for (uint64_t offset = 0; offset < 16; offset++) {
        RkRegisters registers = {0};
        rk_register_set(&registers, RK_RSP, 1000);
        rk_register_set(&registers, RK_RIP, 0x4020 + offset);
        uint64_t result;
        assert_true(rk_cfi_evaluate(&base, NULL, &registers, &(RkMemory){0}, &result));
        assert_int_equal(result, offset < 11 ? 1008 : 1016);
    }
}

TEST(a_register_that_was_popped_keeps_its_value)
{
    uint64_t stack[] = {0x1234};
    RkMemory memory = {.start = 1000, .data = (const uint8_t *)stack, .size = sizeof stack};
    RkRegisters registers = {0};
    rk_register_set(&registers, RK_RSP, 1000);
    rk_register_set(&registers, RK_RBP, 77);
    RkRule at_ret = {.kind = RK_RULE_COMPACT,
                     .base_register = RK_RSP,
                     .base_offset = 8,
                     .return_slot = 1,
                     .slots = {2}};
    assert_true(rk_rule_apply(&at_ret, &registers, &memory));
    assert_true(rk_register_is_known(&registers, RK_RBP) && registers.values[RK_RBP] == 77);
    assert_int_equal(registers.values[RK_RIP], 0x1234);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_depth_that_depends_on_the_run_is_unknown),
        cmocka_unit_test(a_plt_stub_has_pushed_a_word_from_its_eleventh_byte_on),
        cmocka_unit_test(a_register_that_was_popped_keeps_its_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
