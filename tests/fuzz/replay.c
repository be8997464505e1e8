/* replay FOLDER: gives each file in FOLDER/TARGET to that target. */
#include "targets.h"

int main(int argc, char **argv)
{
    g_assert_true(argc == 2);
    g_autoptr(GDir) folders = g_dir_open(argv[1], 0, NULL);
    unsigned count = 0;
    for (const char *name; (name = g_dir_read_name(folders));) {
        g_autofree char *folder = g_build_filename(argv[1], name, NULL);
        g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
        for (const char *file; (file = g_dir_read_name(files)); count++) {
            g_autofree char *path = g_build_filename(folder, file, NULL);
            char *content = NULL;
            size_t size = 0;
            g_assert_true(g_file_get_contents(path, &content, &size, NULL));
            g_autoptr(GBytes) bytes = g_bytes_new_take(content, size);
            g_printerr("%s\n", path);
            find_target(name)(name, bytes);
        }
    }
    return !count;
}
