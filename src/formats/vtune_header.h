/* Finding a VTune report's columns by their titles. */
#pragma once

#include "formats/csv_table.h"

typedef enum {
    RK_VTUNE_FLAT,
    RK_VTUNE_TOP_DOWN,
    RK_VTUNE_BOTTOM_UP,
} RkVtuneShape;

/** A column that is absent is -1. */
typedef struct {
    RkVtuneShape shape;
    int column_count;
    int function, full_name, module, file, address;
    int self, total;
    char *function_title;
    char *metric;
    char *unit; /* Cells of nanoseconds hold seconds. */
    bool is_sampled;
    bool is_exact; /* The titles are reckon's, so the numbers are neither rounded nor shares. */
} RkVtuneHeader;

void rk_vtune_header_clear(RkVtuneHeader *header);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RkVtuneHeader, rk_vtune_header_clear)

/** Whether `line` has the titles of a function and a cost. If so, `table` is ready for the rows. */
bool rk_vtune_header_parse(RkVtuneHeader *header, RkCsvTable *table, const char *line);
