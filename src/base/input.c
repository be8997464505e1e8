#include "base/input.h"

#include <errno.h>
#include <stdio.h>

struct RkInput {
    FILE *file;
    size_t head_size;
    size_t head_consumed;
    uint8_t head[RK_INPUT_HEAD_SIZE];
};

/* `file` is NULL, with errno set, if it could not be opened. */
static RkInput *input_new(FILE *file, GError **error)
{
    g_autoptr(RkInput) input = g_new0(RkInput, 1);
    input->file = file;
    if (input->file)
        input->head_size = fread(input->head, 1, sizeof input->head, input->file);
    if (!input->file || ferror(input->file)) {
        g_set_error(error, RK_ERROR, RK_ERROR_SYSTEM, "cannot be read: %s", g_strerror(errno));
        return NULL;
    }
    return g_steal_pointer(&input);
}

RkInput *rk_input_open(const char *path, GError **error)
{
    return input_new(g_str_equal(path, "-") ? stdin : fopen(path, "rbe"), error);
}

RkInput *rk_input_from_memory(const void *data, size_t size, GError **error)
{
    return input_new(fmemopen((void *)data, size, "rb"), error);
}

const char *rk_input_name(const char *path)
{
    return g_str_equal(path, "-") ? "standard input" : path;
}

void rk_input_free(RkInput *input)
{
    if (input->file && input->file != stdin)
        fclose(input->file);
    g_free(input);
}

const uint8_t *rk_input_peek(const RkInput *input, size_t *size)
{
    *size = input->head_size;
    return input->head;
}

bool rk_input_read(RkInput *input, GByteArray *bytes, size_t size, GError **error)
{
    size_t from_head = MIN(size, input->head_size - input->head_consumed);
    g_byte_array_append(bytes, input->head + input->head_consumed, (guint)from_head);
    input->head_consumed += from_head;
    /* In pieces, so that memory follows the real length and not what a header claims. */
    for (size_t left = size - from_head; left && !feof(input->file);) {
        uint8_t piece[1 << 16];
        size_t count = fread(piece, 1, MIN(left, sizeof piece), input->file);
        if (ferror(input->file))
            return rk_fail(error, RK_ERROR_SYSTEM, "cannot be read: %s", g_strerror(errno));
        g_byte_array_append(bytes, piece, (guint)count);
        left -= count;
    }
    return true;
}
