#include "analysis/diff/likeness.h"

#include <stdint.h>
#include <string.h>

enum {
    MOST_BYTES = 250
};

static uint8_t pair_at(const char *text)
{
    return (uint8_t)(text[0] * 37 + text[1]);
}

double rk_text_likeness(const char *a, const char *b)
{
    size_t a_length = strnlen(a, MOST_BYTES);
    size_t b_length = strnlen(b, MOST_BYTES);
    uint8_t counts[256] = {0};
    for (size_t i = 0; i < a_length; i++)
        counts[pair_at(a + i)]++;
    unsigned shared = 0;
    for (size_t i = 0; i < b_length; i++) {
        if (counts[pair_at(b + i)]) {
            counts[pair_at(b + i)]--;
            shared++;
        }
    }
    return shared ? 2.0 * shared / (double)(a_length + b_length) : 0;
}
