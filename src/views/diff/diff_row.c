#include "views/diff/diff_row.h"

#include "views/diff/diff_labels.h"
#include "views/render/call_cells.h"
#include "views/render/json.h"
#include "views/render/labels.h"
#include "views/render/shorten.h"

static const char *function_in(const RkDiff *diff, const RkDiffRow *row, RkSideId side)
{
    uint32_t function = row->subjects[side].function;
    return function ? rk_label_function(rk_diff_profile(diff, side), function) : NULL;
}

RkRowNames rk_diff_row_names(const RkDiff *diff, const RkDiffRow *row)
{
    RkSideId side = rk_diff_row_side(row);
    RkRowNames names = {.profile = rk_diff_profile(diff, side),
                        .subject = &row->subjects[side],
                        .function = function_in(diff, row, rk_diff_function_side(row))};
    if (!names.function && names.subject->module &&
        (diff->by == RK_BY_LINE || diff->by == RK_BY_FUNCTION))
        names.function = RK_NAME_NO_SYMBOLS;
    if (!names.function && !names.subject->file && !names.subject->module)
        names.function =
            diff->by == RK_BY_FILE || diff->by == RK_BY_MODULE ? "[unknown]" : RK_NAME_UNATTRIBUTED;
    const char *old = function_in(diff, row, RK_OLD);
    names.old_function = g_strcmp0(old, names.function) != 0 ? old : NULL;
    side = row->subjects[RK_NEW].process ? RK_NEW : RK_OLD;
    names.process_profile = rk_diff_profile(diff, side);
    names.process = rk_profile_process(names.process_profile, row->subjects[side].process);
    names.process_name = rk_label_string(names.process_profile, names.process->name);
    return names;
}

uint32_t rk_diff_row_line(const RkDiff *diff, const RkDiffRow *row, RkSideId side)
{
    return diff->by == RK_BY_LINE || diff->by == RK_BY_FUNCTION ? row->subjects[side].line : 0;
}

const char *rk_diff_row_source(const RkDiff *diff, RkSourceLibrary *const libraries[2],
                               const RkDiffRow *row, RkSideId side)
{
    const RkSubject *subject = &row->subjects[side];
    return diff->by == RK_BY_LINE && subject->line
               ? rk_source_library_line(libraries[side], subject->file, subject->line)
               : NULL;
}

const char *rk_diff_row_mark(const RkDiff *diff, const RkDiffRow *row)
{
    if (diff->by != RK_BY_LINE || row->subjects[RK_NEW].line)
        return row->is_edited ? "edited" : "";
    if (row->is_edited)
        return "removed";
    return row->subjects[RK_OLD].line ? "old" : "";
}

char *rk_diff_row_place(const RkDiff *diff, RkSourceLibrary *const libraries[2],
                        const RkDiffRow *row)
{
    RkSideId side = rk_diff_row_side(row);
    const RkSubject *subject = &row->subjects[side];
    const char *name = rk_source_library_find(libraries[side], subject->file)->name;
    if (!name)
        return rk_label_source(rk_diff_profile(diff, side), subject->file, subject->line);
    return subject->line ? g_strdup_printf("%s:%u", name, subject->line) : g_strdup(name);
}

const char *rk_diff_row_place_suffix(const RkDiff *diff, const RkDiffRow *row)
{
    bool is_old =
        diff->by == RK_BY_LINE && row->subjects[RK_OLD].line && !row->subjects[RK_NEW].line;
    return is_old ? " of the old file" : "";
}

static char *label_place(const RkDiff *diff, RkSourceLibrary *const libraries[2],
                         const RkDiffRow *row)
{
    g_autofree char *place = rk_diff_row_place(diff, libraries, row);
    return place ? g_strconcat(place, rk_diff_row_place_suffix(diff, row), NULL)
                 : g_strdup(rk_diff_row_names(diff, row).function);
}

bool rk_diff_row_print_edit(const RkOutput *output, const RkDiff *diff,
                            RkSourceLibrary *const libraries[2], const RkDiffRow *row)
{
    const RkDiffRow *edit = rk_diff_row_edit(row);
    if (!edit)
        return false;
    const char *texts[] = {rk_diff_row_source(diff, libraries, edit, RK_OLD),
                           rk_diff_row_source(diff, libraries, edit, RK_NEW)};
    if (!texts[RK_OLD] && !texts[RK_NEW])
        return false;
    g_autofree char *place = label_place(diff, libraries, edit);
    g_autofree char *callee = label_place(diff, libraries, row);
    g_autofree char *title = g_strconcat(
        place, g_strcmp0(place, callee) == 0 ? NULL : ", which leads to ", callee, NULL);
    rk_output_blank_line(output);
    rk_output_paragraph(output, RK_STYLE_STRONG, "", title);
    for (RkSideId side = RK_OLD; side <= RK_NEW; side++) {
        g_autofree char *brief = texts[side] ? rk_shorten_text(texts[side], 3 * output->width,
                                                               rk_output_ellipsis(output))
                                             : NULL;
        if (brief)
            rk_output_paragraph(output, RK_STYLE_FAINT,
                                side == RK_OLD ? "  was: " : "  now: ", brief);
    }
    return true;
}

static json_t *json_call(const RkDiff *diff, RkSourceLibrary *const libraries[2],
                         const RkDiffRow *call)
{
    RkRowNames names = rk_diff_row_names(diff, call);
    json_t *object = rk_json_place(names.profile, names.function, names.subject->module,
                                   names.subject->file, call->subjects[RK_NEW].line);
    json_object_update_new(
        object,
        json_pack("{so so so}", "old_line", rk_json_id(call->subjects[RK_OLD].line), "source",
                  rk_json_text(rk_diff_row_source(diff, libraries, call, RK_NEW)), "old_source",
                  rk_json_text(rk_diff_row_source(diff, libraries, call, RK_OLD))));
    return object;
}

static json_t *json_called(const RkDiff *diff, const RkDiffRow *row)
{
    const RkDiffCalls *calls = row->calls;
    if (!calls)
        return json_null();
    RkCallChanges changes = rk_diff_call_changes(diff, row);
    json_t *changed = json_array();
    if (changes.has_count)
        json_array_append_new(changed, json_string("calls"));
    if (changes.has_cost)
        json_array_append_new(changed, json_string("per_call"));
    return json_pack(
        "{so so so so}", "function",
        rk_json_text(rk_label_function(rk_diff_profile(diff, RK_NEW), calls->function)), "old",
        rk_call_cells_json(diff->selections[RK_OLD], calls->sides[RK_OLD]), "new",
        rk_call_cells_json(diff->selections[RK_NEW], calls->sides[RK_NEW]), "changed", changed);
}

json_t *rk_json_diff_row(const RkDiff *diff, RkSourceLibrary *const libraries[2],
                         const RkDiffRow *row)
{
    RkRowNames names = rk_diff_row_names(diff, row);
    const char *texts[2] = {0};
    for (RkSideId side = RK_OLD; row->is_edited && side <= RK_NEW; side++)
        texts[side] = rk_diff_row_source(diff, libraries, row, side);
    json_t *object = rk_json_place(names.profile, names.function, names.subject->module,
                                   names.subject->file, rk_diff_row_line(diff, row, RK_NEW));
    json_object_update_new(
        object, json_pack("{sb sb so so so so so so so}", "edited", row->is_edited, "within_noise",
                          row->is_noise, "old_function",
                          rk_json_text(function_in(diff, row, RK_OLD)), "old_file",
                          rk_json_text(rk_label_string(rk_diff_profile(diff, RK_OLD),
                                                       row->subjects[RK_OLD].file)),
                          "old_line", rk_json_id(rk_diff_row_line(diff, row, RK_OLD)), "source",
                          rk_json_text(texts[RK_NEW]), "old_source", rk_json_text(texts[RK_OLD]),
                          "old", rk_json_diff_values(diff, row->values[RK_OLD]), "new",
                          rk_json_diff_values(diff, row->values[RK_NEW])));
    if (diff->calls)
        json_object_set_new(object, "called", json_called(diff, row));
    json_object_set_new(object, "edited_call",
                        row->edited_call ? json_call(diff, libraries, row->edited_call)
                                         : json_null());
    if (diff->is_by_process)
        json_object_update_new(
            object,
            json_pack("{so so so}", "process", rk_json_text(names.process_name), "pid",
                      rk_json_id(names.process->pid), "origin",
                      rk_json_text(rk_label_string(names.process_profile, names.process->origin))));
    return object;
}
