/* Telling folded stacks from the prose, code and logs whose lines also end in numbers. */
#include "formats/folded.h"

#include "base/lines.h"
#include "formats/folded_syntax.h"

#include <string.h>

static size_t count_of(const char *text, char wanted)
{
    size_t count = 0;
    for (; *text; text++)
        count += *text == wanted;
    return count;
}

/* Not as a log does, with a time, a colour or a level, nor as a statement that awaits its value. */
static bool has_names_at_its_ends(const char *stack)
{
    bool has_letter = false;
    for (const char *at = stack; *at && *at != ';' && *at != ' '; at++)
        has_letter |= g_ascii_isalpha(*at) || *at == '?' || (unsigned char)*at > 0x7F;
    bool starts_with_time =
        g_ascii_isdigit(*stack) && strchr("-:/", stack[strspn(stack, "0123456789")]);
    const char *last_word = strrchr(stack, ' ');
    return (has_letter || *stack == ';') && !starts_with_time && !strchr(stack, '\033') &&
           !g_str_has_suffix(stack, ",") && !(last_word && g_str_equal(last_word, " ="));
}

/* Prose and code put a space after a semicolon. */
static bool has_calls(const char *stack)
{
    for (const char *at = stack; (at = strchr(at, ';')); at++)
        if (at[1] && at[1] != ' ')
            return true;
    return false;
}

static bool is_symbol(const char *name)
{
    size_t word = strcspn(name, " \t");
    if (!name[word] || rk_folded_last_number(name) == name + word + 1)
        return !strchr(":=", name[word - 1]);
    return strcspn(name, "(<") < word || g_strstr_len(name, (gssize)word, "::") ||
           (*name == '[' && g_str_has_suffix(name, "]"));
}

/* For a line whose count lies beyond the head. Minified code and data have `=` or quotes. */
static bool is_start_of_stack(const char *text)
{
    size_t separators = count_of(text, ';');
    return !strchr(text, '"') && count_of(text, '=') * 8 <= separators &&
           (separators ? has_calls(text) : !strpbrk(text, " ,+"));
}

bool rk_folded_probe(const uint8_t *head, size_t size)
{
    g_auto(GStrv) lines = rk_head_lines(head, size);
    size_t all = 0, counted = 0, with_calls = 0, symbols = 0;
    for (char **text = lines; *text; text++) {
        if (!text[1] && size == RK_INPUT_HEAD_SIZE) {
            if (!all)
                return **text && **text != '#' && is_start_of_stack(*text);
            break;
        }
        RkFoldedLine line = rk_folded_split(*text);
        all += line.kind != RK_FOLDED_NOTHING;
        counted += line.kind == RK_FOLDED_STACK;
        if (line.kind != RK_FOLDED_STACK || !*line.stack || !has_names_at_its_ends(line.stack))
            continue;
        with_calls += has_calls(line.stack);
        symbols += !has_calls(line.stack) && is_symbol(line.stack);
    }
    /* Junk is forgiven only beside real stacks. */
    return all && (with_calls || counted == all) && 2 * (with_calls + symbols) >= all;
}
