#include "cli/viewing.h"

#include "formats/formats.h"
#include "views/heading.h"

bool rk_view_open(RkView *view, char **operands, GError **error)
{
    static const char *const formats[] = {"text", "json", "csv", "markdown", NULL};
    int format = RK_FORMAT_TEXT;
    if (!rk_parse_choice("--format", view->format, formats, &format, error))
        return false;
    if (operands[0] && operands[1])
        return rk_fail(error, RK_ERROR_USAGE, "one profile at a time: '%s' and '%s' were given",
                       operands[0], operands[1]);
    g_autofree char *path = operands[0] ? g_strdup(operands[0]) : rk_profile_find_newest(error);
    view->profile = path ? rk_profile_load(path, error) : NULL;
    view->selection = view->profile ? rk_select(view->profile, &view->query, error) : NULL;
    if (!view->selection)
        return false;
    view->page = rk_page(stdout, (RkViewFormat)format);
    /* CSV has no place for notes, and they must not go unsaid. */
    RkPage side = rk_page(stderr, RK_FORMAT_CSV);
    if (format == RK_FORMAT_CSV)
        rk_print_notes(&side, view->selection);
    return true;
}

void rk_view_clear(RkView *view)
{
    g_clear_pointer(&view->selection, rk_selection_free);
    g_clear_pointer(&view->profile, rk_profile_free);
}

bool rk_view_is_for_people(const RkView *view)
{
    return view->page.format == RK_FORMAT_TEXT || view->page.format == RK_FORMAT_MARKDOWN;
}
