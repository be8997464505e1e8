#include "record/machine.h"

#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *rk_processor_name(void)
{
    /* A virtual machine's name alone may be as vague as "AMD EPYC". */
    static const char *const keys[] = {"model name",      "cpu family", "model",
                                       "CPU implementer", "CPU part",   NULL};
    GString *name = g_string_new(NULL);
    FILE *file = fopen("/proc/cpuinfo", "re");
    char *line = NULL;
    size_t capacity = 0;
    while (file && getline(&line, &capacity, file) > 1) {
        g_auto(GStrv) parts = g_strsplit(line, ":", 2);
        if (parts[1] && g_strv_contains(keys, g_strstrip(parts[0])))
            g_string_append_printf(name, "%s%s", name->len ? " " : "", g_strstrip(parts[1]));
    }
    free(line);
    if (file)
        fclose(file);
    return g_string_free(name, FALSE);
}
