#include "bench/run/profile_paths.h"

#include "profile/source.h"

#include <string.h>

/* A compiler's cache may return an object that was compiled in any copy, with that copy's path. */
static GRegex *pattern_of_copies(const RkWorkspace *workspace)
{
    g_autofree char *places = g_strdup(workspace->checkout->home->path);
    rk_path_go_up(places);
    rk_path_go_up(places);
    g_autofree char *start = g_regex_escape_string(places, -1);
    g_autofree char *end = g_regex_escape_string(workspace->mirror.prefix, -1);
    g_autofree char *pattern = g_strconcat(start, "/[^/]+/[^/]+/[^/]+/", end, NULL);
    return g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
}

/* The recorder has hashed the file that the debug information names, which may be another copy's.
 * Whoever compiled it, the text was this side's. */
static void hash_own_sources(RkProfile *profile, const RkWorkspace *workspace, char *const *renamed)
{
    g_autoptr(GArray) sources = profile->sources;
    g_autoptr(GArray) hashes = profile->line_hashes;
    profile->sources = g_array_new(FALSE, FALSE, sizeof(RkSource));
    profile->line_hashes = g_array_new(FALSE, FALSE, sizeof(uint16_t));
    for (guint i = 0, first = 0; i < sources->len; i++) {
        const RkSource *source = &g_array_index(sources, RkSource, i);
        const char *recorded = rk_profile_string(profile, source->path);
        g_autofree char *name = rk_mirror_name(
            &workspace->mirror, renamed[source->path] ? renamed[source->path] : recorded);
        g_autofree char *path = name && !rk_workspace_name(workspace, recorded)
                                    ? rk_folder_path(workspace->checkout->files, name)
                                    : NULL;
        g_autoptr(RkSourceText) text = path ? rk_source_text_read(path) : NULL;
        RkHashes kept = {source->line_count ? &g_array_index(hashes, uint16_t, first) : NULL,
                         source->line_count};
        rk_profile_add_source(profile, source->path, text ? rk_source_text_hashes(text) : kept);
        first += source->line_count;
    }
}

void rk_rename_paths(RkProfile *profile, const RkWorkspace *workspace)
{
    g_autoptr(GRegex) copies = pattern_of_copies(workspace);
    guint count = profile->strings.texts->len;
    g_autoptr(GPtrArray) renamed = g_ptr_array_new_with_free_func(g_free);
    for (RkString id = 0; id < count; id++) {
        const char *text = rk_profile_string(profile, id);
        g_ptr_array_add(renamed, strstr(text, workspace->mirror.prefix)
                                     ? g_regex_replace_literal(copies, text, -1, 0,
                                                               workspace->mirror.root, 0, NULL)
                                     : NULL);
    }
    hash_own_sources(profile, workspace, (char **)renamed->pdata);
    for (RkString id = 1; id < count; id++)
        if (renamed->pdata[id])
            rk_strings_change(&profile->strings, id, renamed->pdata[id]);
}
