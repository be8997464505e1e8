/* What the translator says of a processor that has every feature there could be. */
#include "agents/translator/arch/x86_64/cpuid.h"
#include "testing.h"

#include <Zydis/Zydis.h>

typedef struct {
    const char *name;
    uint32_t subleaf; /* Of leaf 7. */
    RkCpuid bit;
    uint8_t instruction[ZYDIS_MAX_INSTRUCTION_LENGTH];
} Feature;

static bool is_announced(const Feature *feature)
{
    RkCpuid shown = rk_cpuid_translatable(7, feature->subleaf, (RkCpuid){~0U, ~0U, ~0U, ~0U});
    return (shown.eax & feature->bit.eax) | (shown.ebx & feature->bit.ebx) |
           (shown.ecx & feature->bit.ecx) | (shown.edx & feature->bit.edx);
}

static bool is_decoded(const Feature *feature)
{
    ZydisDecoder decoder;
    ZydisDecodedInstruction decoded;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, feature->instruction,
                                                      sizeof feature->instruction, &decoded));
}

TEST(features_that_the_decoder_knows_stay)
{
    static const Feature features[] = {
        {"SHA", 0, {.ebx = 1 << 29}, {0x0f, 0x38, 0xc9, 0xca}},
        {"VAES", 0, {.ecx = 1 << 9}, {0xc4, 0xe2, 0x6d, 0xdc, 0xcb}},
        {"AVX512-FP16", 0, {.edx = 1 << 23}, {0x62, 0xf5, 0x6c, 0x08, 0x58, 0xcb}},
        {"AVX-VNNI", 1, {.eax = 1 << 4}, {0xc4, 0xe2, 0x69, 0x50, 0xcb}},
        {"AVX512-BF16", 1, {.eax = 1 << 5}, {0x62, 0xf2, 0x6f, 0x08, 0x72, 0xcb}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(features); i++)
        if (!is_announced(&features[i]) || !is_decoded(&features[i]))
            fail_msg("%s", features[i].name);
}

TEST(no_feature_is_announced_that_cannot_be_decoded)
{
    static const Feature features[] = {
        {"SHA512", 1, {.eax = 1 << 0}, {0xc4, 0xe2, 0x7f, 0xcc, 0xca}},
        {"SM3", 1, {.eax = 1 << 1}, {0xc4, 0xe2, 0x68, 0xda, 0xcb}},
        {"SM4", 1, {.eax = 1 << 2}, {0xc4, 0xe2, 0x6a, 0xda, 0xcb}},
        {"RAO-INT", 1, {.eax = 1 << 3}, {0x0f, 0x38, 0xfc, 0x00}},
        {"CMPCCXADD", 1, {.eax = 1 << 7}, {0xc4, 0xe2, 0x69, 0xe6, 0x08}},
        {"AMX-FP16", 1, {.eax = 1 << 21}, {0xc4, 0xe2, 0x6b, 0x5c, 0xc8}},
        {"AVX-IFMA", 1, {.eax = 1 << 23}, {0xc4, 0xe2, 0xe9, 0xb4, 0xcb}},
        {"AVX-VNNI-INT8", 1, {.edx = 1 << 4}, {0xc4, 0xe2, 0x6b, 0x50, 0xcb}},
        {"AVX-NE-CONVERT", 1, {.edx = 1 << 5}, {0xc4, 0xe2, 0x7a, 0x72, 0xca}},
        {"AVX10.2", 1, {.edx = 1 << 19}, {0x62, 0xf5, 0x6d, 0x08, 0x58, 0xcb}},
        {"APX", 1, {.edx = 1 << 21}, {0xd5, 0x18, 0x01, 0xc0}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(features); i++)
        if (is_announced(&features[i]) && !is_decoded(&features[i]))
            fail_msg("%s", features[i].name);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(features_that_the_decoder_knows_stay),
        cmocka_unit_test(no_feature_is_announced_that_cannot_be_decoded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
