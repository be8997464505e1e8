#include "bench/checkout.h"

#include "base/fd.h"
#include "bench/files.h"
#include "bench/interrupts.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

GStrv rk_environment_without_repository(void)
{
    GStrv environment = g_get_environ();
    for (const char *const *name = WORDS("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE",
                                         "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX");
         *name; name++)
        environment = g_environ_unsetenv(environment, *name);
    return environment;
}

static void prepare_child(G_GNUC_UNUSED void *data)
{
    rk_interrupts_release();
}

/* Returns its output. `index` stands in for the repository's own, and may be NULL. */
static char *git(const char *folder, const char *index, const char *const *words, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "git", "--no-optional-locks", "-c", "core.splitIndex=false",
                            "-c", "core.fsmonitor=false", "-c", "core.sparseCheckout=false", "-c",
                            "core.hooksPath=/dev/null", "-c", "core.quotePath=true", NULL);
    g_strv_builder_addv(builder, (const char **)words);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_auto(GStrv) environment = rk_environment_without_repository();
    if (index)
        environment = g_environ_setenv(environment, "GIT_INDEX_FILE", index, TRUE);
    g_autofree char *output = NULL;
    g_autofree char *complaint = NULL;
    int status;
    if (!g_spawn_sync(folder, argv, environment, G_SPAWN_SEARCH_PATH, prepare_child, NULL, &output,
                      &complaint, &status, error) ||
        !rk_check_interrupts(error))
        return NULL;
    if (status != 0) {
        g_set_error(error, RK_ERROR, RK_ERROR_SYSTEM, "git %s failed: %s", words[0],
                    g_strdelimit(g_strstrip(complaint), "\n", ' '));
        return NULL;
    }
    if (g_str_has_suffix(output, "\n"))
        output[strlen(output) - 1] = '\0';
    return g_steal_pointer(&output);
}

static bool run_git(const char *folder, const char *index, const char *const *words, GError **error)
{
    g_autofree char *output = git(folder, index, words, error);
    return output != NULL;
}

/* git puts a name with odd bytes into C's quotes. */
static char *unquote(const char *name)
{
    g_autofree char *inner = *name == '"' ? g_strndup(name + 1, strlen(name) - 2) : NULL;
    return inner ? g_strcompress(inner) : g_strdup(name);
}

static char *alias_of(const char *root)
{
    g_autofree char *folder = g_get_current_dir();
    for (char *slash; (slash = strrchr(folder, '/')); *slash = '\0') {
        g_autofree char *real = realpath(folder, NULL);
        if (g_strcmp0(real, root) == 0)
            return g_str_equal(folder, root) ? NULL : g_steal_pointer(&folder);
    }
    return NULL;
}

bool rk_repository_find(RkRepository *repository, GError **error)
{
    if ((repository->root = git(NULL, NULL, WORDS("rev-parse", "--show-toplevel"), error)) &&
        (repository->git_folder = git(NULL, NULL, WORDS("rev-parse", "--git-dir"), error))) {
        repository->alias = alias_of(repository->root);
        return true;
    }
    g_prefix_error(error, "`reckon check` works in a git repository; elsewhere, use `reckon bench` "
                          "and `reckon gate`. ");
    return false;
}

void rk_repository_clear(RkRepository *repository)
{
    g_free(repository->root);
    g_free(repository->alias);
    g_free(repository->git_folder);
}

static char *resolve(const char *root, const char *revision)
{
    g_autofree char *object =
        git(root, NULL, WORDS("rev-parse", "--verify", "--end-of-options", revision), NULL);
    g_autofree char *commit = object ? g_strconcat(object, "^{commit}", NULL) : NULL;
    return commit && *commit != '^' ? git(root, NULL, WORDS("rev-parse", "--verify", commit), NULL)
                                    : NULL;
}

char *rk_repository_resolve(const RkRepository *repository, const char *revision, GError **error)
{
    char *commit = resolve(repository->root, revision);
    if (!commit)
        g_set_error(error, RK_ERROR, RK_ERROR_USAGE,
                    "there is no baseline: '%s' names no commit in %s; a shallow clone may need "
                    "`git fetch` first",
                    revision, repository->root);
    return commit;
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
    g_autofree char *answers =
        git(root, NULL, WORDS("rev-parse", "--show-object-format", "--git-common-dir"), error);
    g_auto(GStrv) parts = answers ? g_strsplit(answers, "\n", 2) : NULL;
    if (!parts)
        return false;
    g_autofree char *common = g_canonicalize_filename(parts[1], root);
    g_autofree char *objects = g_build_filename(common, "objects", NULL);
    g_autofree char *shallow = g_build_filename(common, "shallow", NULL);
    g_autofree char *own_shallow = g_build_filename(folder, ".git", "shallow", NULL);
    g_autofree char *tags = git(
        root, NULL, WORDS("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"), error);
    return tags && rk_make_folders(folder, error) &&
           run_git(folder, NULL,
                   WORDS("init", "--quiet", "--template=", "--object-format", parts[0]), error) &&
           write_line(folder, "objects/info/alternates", objects, error) &&
           write_line(folder, "packed-refs", tags, error) &&
           rk_copy_file(shallow, own_shallow, error) &&
           run_git(folder, NULL, WORDS("update-ref", "--no-deref", "HEAD", commit), error);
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
        !run_git(root, index, WORDS("read-tree", commit), error) ||
        !run_git(root, index, WORDS(tree, "checkout-index", "--all"), error))
        return false;
    g_autofree char *listing = git(root, index, WORDS("ls-files", "--stage"), error);
    g_auto(GStrv) entries = listing ? g_strsplit(listing, "\n", -1) : NULL;
    for (char **entry = entries; entry && *entry; entry++)
        if (!finish_entry(root, *entry, folder, error))
            return false;
    return listing != NULL;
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
    g_autofree char *listing = git(root, NULL, words, error);
    g_auto(GStrv) lines = listing ? g_strsplit(listing, "\n", -1) : NULL;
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
    return listing != NULL;
}

/* For builds that ask git which files there are. */
static bool copy_index(const char *root, const char *folder, GError **error)
{
    g_autofree char *answers =
        git(root, NULL, WORDS("rev-parse", "--git-path", "index", "--shared-index-path"), error);
    g_auto(GStrv) paths = answers ? g_strsplit(answers, "\n", -1) : NULL;
    for (char **path = paths; path && *path; path++) {
        g_autofree char *original = g_canonicalize_filename(*path, root);
        g_autofree char *copy = g_build_filename(folder, ".git", strrchr(original, '/'), NULL);
        if (!rk_copy_file(original, copy, error))
            return false;
    }
    return answers != NULL;
}

static bool mark_changes(const char *root, const char *since, const char *folder, Age age,
                         GError **error)
{
    return !since || copy_listed(root, folder,
                                 WORDS("diff-index", "--name-only", "--diff-filter=M", since, "--"),
                                 age, error);
}

bool rk_check_out_working_tree(const char *root, const char *baseline, const char *folder,
                               GError **error)
{
    g_autofree char *head = resolve(root, "HEAD");
    return (!head ||
            (make_repository(root, head, folder, error) && copy_index(root, folder, error))) &&
           copy_listed(root, folder, WORDS("ls-files", "--cached"), AGE_OF_SOURCES, error) &&
           copy_listed(root, folder, WORDS("ls-files", "--others", "--exclude-standard"),
                       AGE_OF_PRODUCTS, error) &&
           mark_changes(root, baseline, folder, AGE_OF_COMMITS, error) &&
           mark_changes(root, head, folder, AGE_OF_EDITS, error);
}
