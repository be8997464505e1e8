/* cachegrind.out → profile, in which each stack is one frame. */
#include "formats/cachegrind.h"

#include "base/units.h"
#include "formats/cachegrind_names.h"
#include "formats/cachegrind_parser.h"

static void add_header(RkProfile *profile, const RkCachegrindHeader *header)
{
    for (guint i = 0; i < header->events->len; i++)
        rk_profile_add_metric(profile, header->events->pdata[i], RK_UNIT_COUNT, 0, 0);
    g_autofree char *command = rk_cachegrind_unescape(header->command->str);
    rk_profile_add_fact(profile, "recorder", "cachegrind");
    rk_profile_add_fact(profile, "command", "%s", command);
    if (!header->description->len)
        return;
    g_autofree char *written = g_strndup(header->description->str, header->description->len - 1);
    g_auto(GStrv) lines = g_strsplit(written, "\n", -1);
    g_autoptr(GString) description = g_string_new(NULL);
    for (char **line = lines; *line; line++) {
        g_autofree char *text = rk_cachegrind_unescape(*line);
        g_string_append_printf(description, "%s%s", line == lines ? "" : "\n", text);
    }
    rk_profile_add_fact(profile, RK_FACT_CACHEGRIND_DESCRIPTION, "%s", description->str);
}

static RkString add_name(RkProfile *profile, const char *written)
{
    g_autofree char *name = rk_cachegrind_unescape(written);
    return g_str_equal(name, RK_CACHEGRIND_UNKNOWN) ? 0 : rk_profile_add_string(profile, name);
}

static bool add_entries(RkProfile *profile, RkCachegrindParser *parser, GError **error)
{
    RkFrame frame = {0};
    while (rk_cachegrind_next(parser, error)) {
        if (parser->entry == RK_CACHEGRIND_END)
            return true;
        if (parser->entry == RK_CACHEGRIND_FILE) {
            frame = (RkFrame){.file = add_name(profile, parser->name)};
        } else if (parser->entry == RK_CACHEGRIND_FUNCTION) {
            RkFunction function = {.name = add_name(profile, parser->name)};
            frame.function = rk_profile_add_function(profile, function);
        } else {
            frame.line = parser->source_line;
            uint32_t stack = rk_profile_add_stack(profile, 0, rk_profile_add_frame(profile, frame));
            if (!rk_profile_add_cost(profile, (RkRow){.stack = stack}, parser->counts))
                return rk_cachegrind_fail_overflow(parser, error);
        }
    }
    return false;
}

RkProfile *rk_cachegrind_read(RkInput *input, GError **error)
{
    g_autoptr(RkCachegrindParser) parser = rk_cachegrind_parser_new(input, error);
    if (!parser)
        return NULL;
    g_autoptr(RkProfile) profile = rk_profile_new();
    add_header(profile, &parser->header);
    return add_entries(profile, parser, error) ? g_steal_pointer(&profile) : NULL;
}
