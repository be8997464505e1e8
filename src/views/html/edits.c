/* The edited lines that lead to a comparison's changes. They may have no cost of their own. */
#include "views/diff_row.h"
#include "views/html/report.h"

json_t *rk_report_add_edit(RkReport *report, const RkDiff *diff,
                           RkSourceLibrary *const libraries[2], const RkDiffRow *edit)
{
    const RkSubject *subject = edit ? &edit->subjects[RK_NEW] : NULL;
    if (!subject || !subject->file || !subject->line)
        return json_null();
    RkOutlineSite site = {.file = subject->file, .line = subject->line};
    uint32_t id = rk_table_intern(&report->edits, &site);
    json_t *edits = json_object_get(report->blob.head, "edits");
    if (id == json_array_size(edits)) {
        const char *was = libraries ? rk_diff_row_source(diff, libraries, edit, RK_OLD) : NULL;
        report->quotes_source |= was != NULL;
        json_array_append_new(
            edits, json_pack("{si sI so}", "file", rk_report_file(report, site.file), "line",
                             (json_int_t)site.line, "oldSource", rk_blob_code(was)));
    }
    return json_integer(id);
}
