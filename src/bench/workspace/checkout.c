#include "bench/workspace/checkout.h"

#include "base/paths.h"
#include "base/units.h"
#include "bench/git/git.h"
#include "bench/git/git_copy.h"
#include "bench/system/digest.h"
#include "bench/system/file_kinds.h"
#include "bench/system/state_file.h"

#include <string.h>

#define MANIFEST "manifest.1"
#define MANIFEST_TYPE "(a(ayttt)a(ayttt))"
#define INCOMING "incoming"

/* A file that was written so recently may be written again without getting another stamp. */
static const time_t settling_s = 3;

static GHashTable *copies_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static RkCopiedFile *copy_named(GHashTable *copies, const char *name)
{
    RkCopiedFile *copy = g_hash_table_lookup(copies, name);
    if (!copy) {
        copy = g_new0(RkCopiedFile, 1);
        g_hash_table_insert(copies, g_strdup(name), copy);
    }
    return copy;
}

static void load_copies(GHashTable *copies, GVariant *manifest, size_t index)
{
    g_autoptr(GVariant) list = g_variant_get_child_value(manifest, index);
    GVariantIter iterator;
    g_variant_iter_init(&iterator, list);
    RkCopiedFile copy;
    for (const char *name; g_variant_iter_next(&iterator, "(^&ayttt)", &name, &copy.origin,
                                               &copy.digest, &copy.stamp);)
        *copy_named(copies, name) = copy;
}

static GVariant *store_copies(GHashTable *copies)
{
    GVariantBuilder list;
    g_variant_builder_init(&list, G_VARIANT_TYPE("a(ayttt)"));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, copies);
    const RkCopiedFile *copy;
    for (void *name; g_hash_table_iter_next(&iterator, &name, (void **)&copy);)
        g_variant_builder_add(&list, "(^ayttt)", name, copy->origin, copy->digest, copy->stamp);
    return g_variant_builder_end(&list);
}

static bool save(const RkCheckout *checkout, GError **error)
{
    return rk_state_file_write(checkout->home, MANIFEST,
                               g_variant_new("(@a(ayttt)@a(ayttt))", store_copies(checkout->copied),
                                             store_copies(checkout->repositories)),
                               error);
}

static char *name_of(const RkCheckout *checkout, const char *path)
{
    return g_build_filename(checkout->path_map.prefix, path, NULL);
}

static void index_folders(RkCheckout *checkout, const char *name)
{
    g_autofree char *folder = g_strdup(name);
    for (GPtrArray *entries = NULL; !entries && *folder;) {
        char *entry = g_strdup(basename(folder));
        rk_path_go_up(folder);
        entries = g_hash_table_lookup(checkout->folders, folder);
        if (!entries)
            g_hash_table_insert(checkout->folders, g_strdup(folder),
                                g_ptr_array_new_with_free_func(g_free));
        g_ptr_array_add(g_hash_table_lookup(checkout->folders, folder), entry);
    }
}

RkCheckout *rk_checkout_open(const RkFolder *slot, const char *side, const char *root,
                             const RkSources *sources, GError **error)
{
    g_autoptr(RkFolder) home = rk_folder_open_child(slot, side, error);
    RkFolder *files = home ? rk_folder_open_child(home, "files", error) : NULL;
    if (!files)
        return NULL;
    g_autoptr(GVariant) manifest = rk_state_file_read(home->path, MANIFEST, MANIFEST_TYPE);
    RkCheckout *checkout = g_new(RkCheckout, 1);
    *checkout = (RkCheckout){.slot = slot,
                             .home = g_steal_pointer(&home),
                             .files = files,
                             .path_map = rk_path_map(root, files->path),
                             .sources = sources,
                             .copied = copies_new(),
                             .repositories = copies_new(),
                             .added = g_ptr_array_new_with_free_func(g_free),
                             .folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                              (GDestroyNotify)g_ptr_array_unref)};
    if (manifest) {
        load_copies(checkout->copied, manifest, 0);
        load_copies(checkout->repositories, manifest, 1);
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, sources->files);
    for (void *path; g_hash_table_iter_next(&iterator, &path, NULL);) {
        g_autofree char *name = name_of(checkout, path);
        index_folders(checkout, name);
    }
    return checkout;
}

void rk_checkout_free(RkCheckout *checkout)
{
    rk_folder_free(checkout->home);
    rk_folder_free(checkout->files);
    rk_path_map_clear(&checkout->path_map);
    g_hash_table_unref(checkout->copied);
    g_hash_table_unref(checkout->repositories);
    g_hash_table_unref(checkout->folders);
    g_ptr_array_unref(checkout->added);
    g_free(checkout->altered);
    g_free(checkout);
}

static uint64_t stamp_of(const RkCheckout *checkout, const char *name)
{
    g_autofree char *path = rk_folder_path(checkout->files, name);
    return rk_file_stamp(path);
}

static uint64_t digest_of(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0
               ? rk_digest_join(rk_digest_file(path), status.st_mode & (S_IFMT | S_IXUSR))
               : 0;
}

static void date(const RkCheckout *checkout, const char *name, struct timespec time)
{
    rk_folder_set_time(checkout->files, name, time);
    copy_named(checkout->copied, name)->stamp = stamp_of(checkout, name);
}

/* Puts the file at `from` in the place of `name`, unless that has the same content. `incoming` is
 * its name in the side's home if it may be moved from there. */
static bool install(const RkCheckout *checkout, const char *from, const char *incoming,
                    const char *name, GError **error)
{
    RkCopiedFile *copy = copy_named(checkout->copied, name);
    g_autofree char *path = rk_folder_path(checkout->files, name);
    g_autofree char *link = g_file_read_link(from, NULL);
    g_autofree char *target =
        link ? rk_path_map_link_target(&checkout->path_map, name, link) : NULL;
    g_autofree char *present_target = link ? g_file_read_link(path, NULL) : NULL;
    uint64_t digest = copy->stamp || link ? digest_of(from) : 0;
    if (copy->stamp && copy->digest == digest && g_strcmp0(target, present_target) == 0)
        return true;
    bool is_written;
    if (link)
        is_written = rk_folder_link(checkout->files, name, target, error);
    else if (incoming)
        is_written = rk_folder_move(checkout->home, incoming, checkout->files, name, error);
    else
        is_written = rk_folder_copy(from, checkout->files, name, error);
    date(checkout, name, rk_ns_timespec(rk_clock_ns(CLOCK_REALTIME_COARSE)));
    /* Digest the copy, since the user may be editing the original. */
    copy->digest = link ? digest : digest_of(path);
    return is_written;
}

/* Writes files of a commit. git extracts them into an empty folder, using the original repository,
 * which knows its filters and where to fetch missing objects. */
static bool fetch_blobs(const RkCheckout *checkout, const RkSourceRepository *repository,
                        const GString *paths, GError **error)
{
    rk_folder_remove(checkout->home, INCOMING);
    if (!rk_folder_make(checkout->home, INCOMING "/tree", error))
        return false;
    g_autofree char *tree = rk_folder_path(checkout->home, INCOMING "/tree");
    g_autofree char *index = rk_folder_path(checkout->home, INCOMING "/index");
    const RkGit git = {
        .folder = tree, .git_folder = repository->git_folder, .index = index, .input = paths};
    g_autofree char *read = rk_git(&git, RK_WORDS("read-tree", repository->commit), error);
    g_autofree char *written =
        read ? rk_git(&git, RK_WORDS("checkout-index", "-z", "--stdin"), error) : NULL;
    bool is_done = written != NULL;
    if (!is_done)
        g_prefix_error(error, "cannot get the baseline's files, which a partial clone or LFS may "
                              "have to fetch: ");
    for (const char *path = paths->str; is_done && *path; path += strlen(path) + 1) {
        g_autofree char *incoming = g_build_filename(INCOMING "/tree", path, NULL);
        g_autofree char *from = rk_folder_path(checkout->home, incoming);
        g_autofree char *whole = g_build_filename(repository->path, path, NULL);
        g_autofree char *name = name_of(checkout, whole);
        is_done = install(checkout, from, incoming, name, error);
    }
    rk_folder_remove(checkout->home, INCOMING);
    return is_done;
}

/* A value that changes whenever the original does, or 0 if the file must be compared anyway. That
 * is so for links, since where they lead depends on other files. */
static uint64_t origin_of(const RkSourceFile *source, const char *original)
{
    if (source->blob)
        return g_str_has_prefix(source->blob, "120000") ? 0 : rk_digest_text(source->blob);
    struct stat status;
    bool is_settled = lstat(original, &status) == 0 && S_ISREG(status.st_mode) &&
                      status.st_ctime < time(NULL) - settling_s;
    return is_settled ? rk_file_stamp(original) : 0;
}

/* Updates the files that come from `repository`, or for NULL those from the working tree. */
static bool update_files(RkCheckout *checkout, const RkSourceRepository *repository, GError **error)
{
    g_autoptr(GString) blobs = g_string_new(NULL);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, checkout->sources->files);
    const RkSourceFile *source;
    for (void *path; g_hash_table_iter_next(&iterator, &path, (void **)&source);) {
        if (source->repository != repository)
            continue;
        g_autofree char *name = name_of(checkout, path);
        g_autofree char *original = g_build_filename(checkout->path_map.root, path, NULL);
        if (!g_hash_table_contains(checkout->copied, name))
            g_ptr_array_add(checkout->added, g_strdup(name));
        RkCopiedFile *copy = copy_named(checkout->copied, name);
        uint64_t origin = origin_of(source, original);
        if (copy->stamp && origin && copy->origin == origin)
            continue;
        copy->origin = origin;
        const char *inner = repository ? rk_path_below(repository->path, path) : NULL;
        if (inner)
            g_string_append_len(blobs, inner, (gssize)strlen(inner) + 1);
        else if (!install(checkout, original, NULL, name, error))
            return false;
    }
    return !repository || !blobs->len || fetch_blobs(checkout, repository, blobs, error);
}

/* Sets the stamp to 0 for a copy that must be written again. Removes one that is no longer a
 * source. */
static gboolean verify_copy(void *name, void *value, void *data)
{
    RkCheckout *checkout = data;
    RkCopiedFile *copy = value;
    const char *path = rk_path_below(checkout->path_map.prefix, name);
    if (copy->stamp != stamp_of(checkout, name)) {
        g_autofree char *whole = rk_folder_path(checkout->files, name);
        bool is_intact = copy->stamp && digest_of(whole) == copy->digest;
        if (!is_intact && !checkout->altered)
            checkout->altered = g_strdup(whole);
        copy->stamp = is_intact ? rk_file_stamp(whole) : 0;
    }
    bool is_gone = !path || !g_hash_table_contains(checkout->sources->files, path);
    if (is_gone)
        rk_folder_remove(checkout->files, name);
    return is_gone;
}

static bool update_repositories(RkCheckout *checkout, GError **error)
{
    g_autoptr(GHashTable) before = checkout->repositories;
    checkout->repositories = copies_new();
    for (guint i = 0; i < checkout->sources->repositories->len; i++) {
        const RkSourceRepository *repository = checkout->sources->repositories->pdata[i];
        g_autofree char *name =
            g_build_filename(checkout->path_map.prefix, repository->path, ".git", NULL);
        RkCopiedFile *copy = copy_named(checkout->repositories, name);
        *copy = *copy_named(before, name);
        if (!rk_git_copy_update(repository, checkout->files, name, &copy->digest, error))
            return false;
    }
    return true;
}

bool rk_checkout_update(RkCheckout *checkout, GError **error)
{
    g_clear_pointer(&checkout->altered, g_free);
    g_ptr_array_set_size(checkout->added, 0);
    /* Without a manifest, an interrupted update cannot be taken for a complete one. */
    rk_folder_remove(checkout->home, MANIFEST);
    g_hash_table_foreach_remove(checkout->copied, verify_copy, checkout);
    bool is_done = update_files(checkout, NULL, error);
    for (guint i = 0; is_done && i < checkout->sources->repositories->len; i++)
        is_done = update_files(checkout, checkout->sources->repositories->pdata[i], error);
    return is_done && update_repositories(checkout, error) && save(checkout, error);
}

static void visit_folder(const RkCheckout *checkout, const char *folder,
                         void (*visit)(void *data, const char *name), void *data)
{
    g_autofree char *path = rk_folder_path(checkout->files, folder);
    g_autoptr(GPtrArray) entries = rk_folder_list(path);
    if (!entries->len && *folder)
        visit(data, folder);
    for (guint i = 0; i < entries->len; i++) {
        g_autofree char *name = g_build_filename(folder, entries->pdata[i], NULL);
        if (g_hash_table_contains(checkout->copied, name) ||
            g_hash_table_contains(checkout->repositories, name))
            continue;
        g_autofree char *inner = rk_folder_path(checkout->files, name);
        struct stat status;
        if (lstat(inner, &status) == 0 && S_ISDIR(status.st_mode))
            visit_folder(checkout, name, visit, data);
        else
            visit(data, name);
    }
}

void rk_checkout_visit_others(const RkCheckout *checkout,
                              void (*visit)(void *data, const char *name), void *data)
{
    visit_folder(checkout, "", visit, data);
}

typedef struct {
    const RkFolder *files;
    GHashTable *kept;
} Sweeper;

static void sweep(void *data, const char *name)
{
    const Sweeper *sweeper = data;
    if (sweeper->kept && g_hash_table_contains(sweeper->kept, name))
        return;
    rk_folder_remove(sweeper->files, name);
    g_autofree char *folder = g_strdup(name);
    while (rk_path_go_up(folder) && *folder &&
           !(sweeper->kept && g_hash_table_contains(sweeper->kept, folder)))
        rk_folder_remove_if_empty(sweeper->files, folder);
}

void rk_checkout_sweep(const RkCheckout *checkout, GHashTable *kept)
{
    rk_checkout_visit_others(checkout, sweep, &(Sweeper){.files = checkout->files, .kept = kept});
}

bool rk_checkout_reset(RkCheckout *checkout, GError **error)
{
    if (!rk_checkout_update(checkout, error))
        return false;
    rk_checkout_sweep(checkout, NULL);
    time_t start = time(NULL) - 1;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, checkout->sources->files);
    const RkSourceFile *source;
    for (void *path; g_hash_table_iter_next(&iterator, &path, (void **)&source);) {
        g_autofree char *name = name_of(checkout, path);
        g_autofree char *whole = rk_folder_path(checkout->files, name);
        RkAge age = rk_file_is_compiled(whole) ? RK_AGE_OF_PRODUCTS : source->age;
        date(checkout, name, (struct timespec){start - age});
    }
    return save(checkout, error);
}

static const RkCopiedFile *repository_of(const RkCheckout *checkout, const char *name)
{
    const char *mark = strstr(name, "/.git/");
    g_autofree char *folder =
        mark ? g_strndup(name, (size_t)(mark - name) + strlen("/.git")) : g_strdup(name);
    return g_hash_table_lookup(checkout->repositories, folder);
}

uint64_t rk_checkout_digest(const RkCheckout *checkout, const char *name)
{
    const RkCopiedFile *copy = g_hash_table_lookup(checkout->copied, name);
    copy = copy ? copy : repository_of(checkout, name);
    return copy ? copy->digest : 0;
}

uint64_t rk_checkout_whole_digest(const RkCheckout *checkout)
{
    uint64_t digest = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, checkout->copied);
    const RkCopiedFile *copy;
    for (void *name; g_hash_table_iter_next(&iterator, &name, (void **)&copy);)
        digest ^= rk_digest_join(rk_digest_text(name), copy->digest);
    return digest;
}

bool rk_checkout_has(const RkCheckout *checkout, const char *name)
{
    return g_hash_table_contains(checkout->copied, name) ||
           g_hash_table_contains(checkout->folders, name);
}

bool rk_checkout_is_git_file(const RkCheckout *checkout, const char *name)
{
    return repository_of(checkout, name) != NULL;
}

GHashTable *rk_checkout_changes(const RkCheckout *old, const RkCheckout *new)
{
    GHashTable *changes = g_hash_table_new(g_str_hash, g_str_equal);
    const RkCheckout *both[] = {old, new};
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++) {
        GHashTableIter iterator;
        g_hash_table_iter_init(&iterator, both[i]->copied);
        for (void *name; g_hash_table_iter_next(&iterator, &name, NULL);)
            if (rk_checkout_digest(old, name) != rk_checkout_digest(new, name))
                g_hash_table_add(changes, name);
    }
    return changes;
}
