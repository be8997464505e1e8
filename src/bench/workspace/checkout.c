#include "bench/workspace/checkout.h"

#include "base/fd.h"
#include "bench/workspace/files.h"
#include "bench/workspace/git.h"

#include <errno.h>
#include <string.h>

static bool run_git(const char *folder, const char *index, const char *const *words, GError **error)
{
    g_autofree char *output = rk_git(folder, index, words, error);
    return output != NULL;
}

/* git puts a name with odd bytes into C's quotes. */
static char *unquote(const char *name)
{
    g_autofree char *inner = *name == '"' ? g_strndup(name + 1, strlen(name) - 2) : NULL;
    return inner ? g_strcompress(inner) : g_strdup(name);
}

static bool write_line(const char *folder, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(folder, ".git", name, NULL);
    g_autofree char *line = g_strconcat(text, "\n", NULL);
    return !*text ||
           g_file_set_contents_full(path, line, -1, G_FILE_SET_CONTENTS_NONE, 0666, error);
}

/* Builds ask git for a version. So the copy is a repository too, which borrows the objects. A
 * worktree would leave its traces in the original, and a clone cannot borrow from a shallow one. */
static bool make_repository(const char *root, const char *commit, const char *folder,
                            GError **error)
{
    g_autofree char *answers = rk_git(
        root, NULL, RK_WORDS("rev-parse", "--show-object-format", "--git-common-dir"), error);
    g_auto(GStrv) parts = answers ? g_strsplit(answers, "\n", 2) : NULL;
    if (!parts)
        return false;
    g_autofree char *common = g_canonicalize_filename(parts[1], root);
    g_autofree char *objects = g_build_filename(common, "objects", NULL);
    g_autofree char *shallow = g_build_filename(common, "shallow", NULL);
    g_autofree char *own_shallow = g_build_filename(folder, ".git", "shallow", NULL);
    g_autofree char *tags =
        rk_git(root, NULL,
               RK_WORDS("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"), error);
    return tags && rk_make_folders(folder, error) &&
           run_git(folder, NULL,
                   RK_WORDS("init", "--quiet", "--template=", "--object-format", parts[0]),
                   error) &&
           write_line(folder, "objects/info/alternates", objects, error) &&
           write_line(folder, "packed-refs", tags, error) &&
           rk_copy_file(shallow, own_shallow, error) &&
           run_git(folder, NULL, RK_WORDS("update-ref", "--no-deref", "HEAD", commit), error);
}

static bool is_repository(const char *folder)
{
    g_autofree char *mark = g_build_filename(folder, ".git", NULL);
    return !g_file_test(folder, G_FILE_TEST_IS_SYMLINK) && rk_path_exists(mark);
}

/* Make goes by times. Sources get equal ones, since automake and its like run again where a
 * generated file is older than its source by even a moment. */
typedef enum {
    AGE_OF_EDITS,
    AGE_OF_COMMITS, /* What has changed since the baseline. */
    AGE_OF_SOURCES,
    AGE_OF_PRODUCTS, /* What a build may have made, and then must make again. */
} Age;

/* Also turns a link into the original to the copy, or a build would write through it. */
static void settle(const char *root, const char *folder, const char *path, Age age)
{
    static time_t start;
    start = start ? start : time(NULL) - 1;
    g_autofree char *target = g_file_read_link(path, NULL);
    g_autofree char *own = target ? rk_replace_folder(target, root, folder) : NULL;
    if (own && !g_str_has_prefix(target, folder) && !g_str_equal(own, target) &&
        unlink(path) == 0) {
        G_GNUC_UNUSED int status = symlink(own, path);
    }
    struct timespec moment = {start - (rk_is_build_product(path) ? AGE_OF_PRODUCTS : age)};
    utimensat(AT_FDCWD, path, (struct timespec[]){moment, moment}, AT_SYMLINK_NOFOLLOW);
}

/* `entry` is "MODE ID STAGE\tPATH". */
static bool finish_entry(const char *root, const char *entry, const char *folder, GError **error)
{
    g_autofree char *name = unquote(strchr(entry, '\t') + 1);
    g_autofree char *original = g_build_filename(root, name, NULL);
    g_autofree char *copy = g_build_filename(folder, name, NULL);
    settle(root, folder, copy, AGE_OF_SOURCES);
    if (!g_str_has_prefix(entry, "160000 ") || !is_repository(original))
        return true;
    const char *id = strchr(entry, ' ') + 1;
    g_autofree char *commit = g_strndup(id, strcspn(id, " "));
    if (rk_check_out_commit(original, commit, copy, error))
        return true;
    g_prefix_error(error, "the submodule %s, which may need `git fetch`: ", name);
    return false;
}

bool rk_check_out_commit(const char *root, const char *commit, const char *folder, GError **error)
{
    g_autofree char *index = g_build_filename(folder, ".git", "index", NULL);
    g_autofree char *tree = g_strconcat("--work-tree=", folder, NULL);
    /* Through the original, which knows its filters and where to get objects that it lacks. */
    if (!make_repository(root, commit, folder, error) ||
        !run_git(root, index, RK_WORDS("read-tree", commit), error) ||
        !run_git(root, index, RK_WORDS(tree, "checkout-index", "--all"), error))
        return false;
    g_auto(GStrv) entries = rk_git_lines(root, index, RK_WORDS("ls-files", "--stage"), error);
    for (char **entry = entries; entry && *entry; entry++)
        if (!finish_entry(root, *entry, folder, error))
            return false;
    return entries != NULL;
}

static bool is_inside_build_product(const char *root, const char *name)
{
    g_autofree char *path = g_build_filename(root, name, NULL);
    for (char *slash; strlen(path) > strlen(root) && (slash = strrchr(path, '/')); *slash = '\0')
        if (rk_is_build_product(path))
            return true;
    return false;
}

static bool copy_listed(const char *root, const char *folder, const char *const *words, Age age,
                        GError **error)
{
    g_auto(GStrv) lines = rk_git_lines(root, NULL, words, error);
    for (char **line = lines; line && *line; line++) {
        g_autofree char *name = unquote(*line);
        g_autofree char *original = g_canonicalize_filename(name, root);
        g_autofree char *copy = g_build_filename(folder, name, NULL);
        if (age == AGE_OF_PRODUCTS &&
            (is_inside_build_product(root, name) || g_str_equal(original, folder) ||
             (access(original, R_OK) != 0 && errno == EACCES)))
            continue;
        if (!rk_path_exists(copy) &&
            !(is_repository(original) ? rk_check_out_working_tree(original, NULL, copy, error)
                                      : rk_copy_file(original, copy, error)))
            return false;
        settle(root, folder, copy, age);
    }
    return lines != NULL;
}

/* For builds that ask git which files there are. */
static bool copy_index(const char *root, const char *folder, GError **error)
{
    g_auto(GStrv) paths = rk_git_lines(
        root, NULL, RK_WORDS("rev-parse", "--git-path", "index", "--shared-index-path"), error);
    for (char **path = paths; path && *path; path++) {
        g_autofree char *original = g_canonicalize_filename(*path, root);
        g_autofree char *copy = g_build_filename(folder, ".git", strrchr(original, '/'), NULL);
        if (!rk_copy_file(original, copy, error))
            return false;
    }
    return paths != NULL;
}

static bool mark_changes(const char *root, const char *since, const char *folder, Age age,
                         GError **error)
{
    return !since ||
           copy_listed(root, folder,
                       RK_WORDS("diff-index", "--name-only", "--diff-filter=M", since, "--"), age,
                       error);
}

bool rk_check_out_working_tree(const char *root, const char *baseline, const char *folder,
                               GError **error)
{
    g_autofree char *head = rk_git_commit_id(root, "HEAD");
    return (!head ||
            (make_repository(root, head, folder, error) && copy_index(root, folder, error))) &&
           copy_listed(root, folder, RK_WORDS("ls-files", "--cached"), AGE_OF_SOURCES, error) &&
           copy_listed(root, folder, RK_WORDS("ls-files", "--others", "--exclude-standard"),
                       AGE_OF_PRODUCTS, error) &&
           mark_changes(root, baseline, folder, AGE_OF_COMMITS, error) &&
           mark_changes(root, head, folder, AGE_OF_EDITS, error);
}
