/* The cache of decoded instructions, against Zydis by itself. */
#include "agents/translator/arch/x86_64/decode/decode.h"
#include "testing.h"

#include <link.h>

/* Returns the length. Both results start as zeros, so that their padding can be compared too. */
static unsigned compare_at(const uint8_t *bytes, size_t size, uint64_t pc, bool wants_effects)
{
    struct {
        RkInstruction instruction;
        RkEffects effects;
        bool is_whole;
    } cached, plain;
    memset(&cached, 0, sizeof cached);
    RkEffects *effects = wants_effects ? &cached.effects : NULL;
    cached.is_whole =
        rk_decode_with_zydis(&cached.instruction, pc, bytes, size, effects, &(RkEncoding){0});
    memcpy(&plain, &cached, sizeof plain);
    memset(&cached, 0, sizeof cached);
    cached.is_whole = rk_arch_decode(&cached.instruction, pc, bytes, size, effects);
    if (memcmp((const char *)&cached, (const char *)&plain, sizeof plain) != 0) {
        GString *text = g_string_new(NULL);
        for (unsigned i = 0; i < plain.instruction.length; i++)
            g_string_append_printf(text, " %02x", bytes[i]);
        fail_msg("the cache is wrong about%s", text->str);
    }
    return plain.instruction.length;
}

static int compare_library(struct dl_phdr_info *library, size_t unused, void *count)
{
    (void)unused;
    for (int i = 0; strstr(library->dlpi_name, "/libc.so") && i < library->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &library->dlpi_phdr[i];
        const uint8_t *code = (const uint8_t *)(library->dlpi_addr + segment->p_vaddr);
        for (size_t at = 0; segment->p_flags & PF_X && at < segment->p_filesz; ++*(size_t *)count)
            at += compare_at(code + at, segment->p_filesz - at, (uint64_t)code + at, at % 3);
    }
    return 0;
}

TEST(the_c_library_is_decoded_alike)
{
    size_t count = 0;
    dl_iterate_phdr(compare_library, &count);
    assert_true(count > 100000);
}

/* They have more heads than the cache has room for. Each is followed by relatives, which differ
 * from some byte on. */
TEST(random_instructions_are_decoded_alike)
{
    static const uint8_t starts[] = {0x0f, 0x0f, 0x41, 0x48, 0x48, 0x4c, 0x62, 0x64,
                                     0x66, 0x67, 0x8f, 0xc4, 0xc5, 0xf0, 0xf2, 0xf3};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    _Alignas(32) uint8_t bytes[32];
    for (int family = 0; family < 100000; family++) {
        size_t kept = (size_t)g_rand_int_range(random, 0, 3);
        for (size_t i = 0; i < kept; i++)
            bytes[i] = starts[g_rand_int(random) % sizeof starts];
        for (int relative = 0; relative < 4; relative++) {
            for (size_t i = kept; i < RK_REQUEST_LENGTH; i++)
                bytes[i] = (uint8_t)g_rand_int(random);
            uint64_t pc = (uint64_t)g_rand_int(random) << 12 | (uint64_t)family;
            unsigned length = compare_at(bytes, sizeof bytes, pc, g_rand_int(random) % 4);
            kept = length - MIN(length - 1, g_rand_int(random) % 5);
        }
    }
}

/* Here a constant, or what follows, makes another kind of instruction. */
TEST(look_alikes_are_told_apart)
{
    static _Alignas(32) const uint8_t samples[][32] = {
        {0x0f, 0x1f, 0x80, 0, 0, 0, 0},
        {0x0f, 0x1f, 0x80, 'r', 'k', 'n', 1},
        {0x0f, 0x1f, 0x80, 'r', 'k', 'n', 2},
        {0xcd, 3},
        {0xcd, 0x80},
        {0x48, 0x81, 0xec, 8, 0, 0, 0},
        {0x48, 0x81, 0xec, 0, 0, 1, 0},
        {0x48, 0xc1, 0xc7, 3},
        {0x48, 0xc1, 0xc7, 3, 0x48, 0xc1, 0xc7, 13, 0x48, 0xc1, 0xc7, 61, 0x48, 0xc1, 0xc7, 51,
         0x48, 0x87, 0xdb},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++)
        compare_at(samples[i], sizeof samples[i], 0x401000, true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_c_library_is_decoded_alike),
        cmocka_unit_test(random_instructions_are_decoded_alike),
        cmocka_unit_test(look_alikes_are_told_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
