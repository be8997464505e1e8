#include "bench/run/own_code.h"

#include "base/units.h"
#include "bench/run/stand_ins.h"
#include "bench/workspace/file_kinds.h"

#include <string.h>

/* What a run's code was made from. */
typedef struct {
    RkSuiteRun *run;
    RkSide *side;
    const RkWorkspace *workspace;
    GHashTable *used;     /* The names of the changed sources that it was. */
    GPtrArray *unused;    /* Those of the others that this side has, less data. */
    GPtrArray *foreign;   /* The paths of compiled files in it that this build did not make. */
    const char *borrowed; /* A changed source that it took from the working tree itself. */
} Lineage;

static void lineage_clear(Lineage *lineage)
{
    g_hash_table_unref(lineage->used);
    g_ptr_array_unref(lineage->unused);
    g_ptr_array_unref(lineage->foreign);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lineage, lineage_clear)

bool rk_is_product(const RkSuiteRun *run, const RkSide *side, const char *path)
{
    const RkWorkspace *workspace = side->workspace;
    if (workspace->graph)
        return g_hash_table_contains(workspace->graph->products, path);
    /* In the user's folder, an earlier build may have made it. */
    struct stat status;
    return run->plan->suite->build && rk_path_below(workspace->mirror.root, path) &&
           stat(path, &status) == 0 &&
           (rk_timespec_ns(status.st_mtim) >= run->build_start_ns ||
            rk_is_in_build_folder(workspace->mirror.root, path));
}

static bool is_linked_in(const char *path)
{
    return g_str_has_suffix(path, ".o") || g_str_has_suffix(path, ".a");
}

/* Of the inputs of a product, those that matter here. Many benchmarks may run one program. */
static const GPtrArray *notable_inputs(const Lineage *lineage, const char *product)
{
    GPtrArray *inputs = g_hash_table_lookup(lineage->side->lineages, product);
    if (inputs)
        return inputs;
    const RkWorkspace *workspace = lineage->workspace;
    g_autoptr(GPtrArray) all = rk_build_graph_inputs(workspace->graph, *product ? product : NULL);
    inputs = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++) {
        const char *path = all->pdata[i];
        const char *name = rk_workspace_name(workspace, path);
        if (name ? g_hash_table_contains(lineage->run->changes, name) ||
                       (!rk_is_source_code(path) && rk_is_compiled(path))
                 : rk_path_below(workspace->mirror.root, path) ||
                       (is_linked_in(path) && !rk_is_system_file(path)))
            g_ptr_array_add(inputs, (char *)path);
    }
    g_hash_table_insert(lineage->side->lineages, g_strdup(product), inputs);
    return inputs;
}

static void add_file(Lineage *lineage, const char *path, bool may_be_code)
{
    const RkWorkspace *workspace = lineage->workspace;
    const char *name = rk_workspace_name(workspace, path);
    char *changed = name ? g_hash_table_lookup(lineage->run->changes, name) : NULL;
    g_autofree char *users = name ? NULL : rk_mirror_name(&workspace->mirror, path);
    if (changed)
        g_hash_table_add(lineage->used, changed);
    else if (users && g_hash_table_contains(lineage->run->changes, users))
        lineage->borrowed = path;
    else if (may_be_code && (name || !rk_is_system_file(path)) && rk_is_compiled(path) &&
             !rk_workspace_matches(workspace, RK_HARNESS, path))
        g_ptr_array_add(lineage->foreign, (char *)path);
}

static Lineage lineage_of(RkSuiteRun *run, RkSide *side)
{
    Lineage lineage = {.run = run,
                       .side = side,
                       .workspace = side->workspace,
                       .used = g_hash_table_new(g_str_hash, g_str_equal),
                       .unused = g_ptr_array_new(),
                       .foreign = g_ptr_array_new()};
    for (guint i = 0; i < side->uses->files->len; i++) {
        const RkFileUse *use = side->uses->files->pdata[i];
        if (!rk_is_input(use) || ((use->flags & RK_USE_CREATED) && !(use->flags & RK_USE_READ)))
            continue;
        if (!rk_is_product(run, side, use->path)) {
            add_file(&lineage, use->path, use->flags & RK_USE_LOADED);
            continue;
        }
        const GPtrArray *inputs = notable_inputs(&lineage, use->path);
        for (guint j = 0; j < inputs->len; j++)
            add_file(&lineage, inputs->pdata[j],
                     is_linked_in(inputs->pdata[j]) ||
                         rk_workspace_name(side->workspace, inputs->pdata[j]));
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, run->changes);
    for (void *name; g_hash_table_iter_next(&iterator, &name, NULL);)
        if (!g_hash_table_contains(lineage.used, name) &&
            !g_hash_table_contains(run->settled, name) &&
            rk_checkout_has(side->workspace->checkout, name) && !rk_is_document(name))
            g_ptr_array_add(lineage.unused, name);
    return lineage;
}

static char *label_of_name(const Lineage *lineage, const char *name)
{
    return g_strdup(rk_path_below(lineage->workspace->mirror.prefix, name));
}

static const char *first_unused(const Lineage *lineage, bool (*is_wanted)(const char *name))
{
    for (guint i = 0; i < lineage->unused->len; i++)
        if (!is_wanted || is_wanted(lineage->unused->pdata[i]))
            return rk_path_below(lineage->workspace->mirror.prefix, lineage->unused->pdata[i]);
    return NULL;
}

static bool has_changed_input(const Lineage *lineage, const char *product, bool wants_code)
{
    const GPtrArray *inputs = notable_inputs(lineage, product);
    for (guint i = 0; i < inputs->len; i++) {
        const char *name = rk_workspace_name(lineage->workspace, inputs->pdata[i]);
        if (name && g_hash_table_contains(lineage->run->changes, name) && !rk_is_document(name) &&
            (wants_code || !rk_is_source_code(name)))
            return true;
    }
    return false;
}

/* A change to how things are built may reach any product. */
static bool holds_change(const Lineage *lineage, const char *product)
{
    const RkSide *sides = lineage->run->sides;
    return has_changed_input(lineage, product, true) || has_changed_input(lineage, "", false) ||
           g_strcmp0(sides[RK_OLD].origin.build, sides[RK_NEW].origin.build) != 0;
}

static char *explain_borrowed(const Lineage *lineage)
{
    return lineage->borrowed
               ? g_strdup_printf("it or its build read the working tree's own %s instead of the "
                                 "copy's; name it by a relative path",
                                 lineage->borrowed)
               : NULL;
}

/* For a file from outside the side, or from the user's ignored ones. */
static char *explain_stand_in(const Lineage *lineage, const RkFileUse *use)
{
    const RkWorkspace *workspace = lineage->workspace;
    g_autofree char *label = rk_mirror_label(&workspace->mirror, use->path);
    const GPtrArray *namesakes = rk_namesakes(lineage->side, use->path);
    for (guint i = 0; namesakes && i < namesakes->len; i++) {
        const char *product = namesakes->pdata[i];
        g_autofree char *own = rk_mirror_label(&workspace->mirror, product);
        if (!(rk_file_uses_flags(lineage->side->uses, product) & (RK_USE_READ | RK_USE_LOADED)) &&
            rk_may_stand_in(use, product, own) && holds_change(lineage, product))
            return rk_explain_installed_copy(use, label, own);
    }
    for (guint i = 0; !(use->flags & RK_USE_LOADED) && i < lineage->unused->len; i++) {
        const char *name = lineage->unused->pdata[i];
        if (!g_str_equal(basename(name), basename(use->path)))
            continue;
        g_autofree char *own = label_of_name(lineage, name);
        g_autofree char *old =
            rk_folder_path(lineage->run->sides[RK_OLD].workspace->checkout->files, name);
        if (rk_may_stand_in(use, old, own))
            return rk_explain_installed_copy(use, label, own);
    }
    return NULL;
}

static bool has_used_code(const Lineage *lineage)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, lineage->used);
    for (void *name; g_hash_table_iter_next(&iterator, &name, NULL);)
        if (rk_is_source_code(name))
            return true;
    return false;
}

static char *explain_ignored_code(const Lineage *lineage, const RkFileUse *use)
{
    const char *source = NULL;
    if (use->flags & RK_USE_LOADED)
        source = first_unused(lineage, rk_is_compiled_language);
    bool is_code = (use->flags & (RK_USE_LOADED | RK_USE_EXECUTED)) ||
                   rk_is_source_code(use->path) ||
                   (!strchr(basename(use->path), '.') &&
                    (use->flags & (RK_USE_BY_SHELL | RK_USE_BY_INTERPRETER)));
    if (!source && is_code && !rk_is_data(lineage->side->uses, use) && !has_used_code(lineage))
        source = first_unused(lineage, NULL);
    g_autofree char *label = rk_mirror_label(&lineage->workspace->mirror, use->path);
    return source ? g_strdup_printf(
                        "both sides ran the working tree's %s, which git ignores or does not track "
                        "and the build does not make, so the change to %s may be missing from it; "
                        "let the build make it or, if it is only a tool, name it with --harness or "
                        "the key `harness`",
                        label, source)
                  : NULL;
}

static bool was_built_outside(const RkSuiteRun *run, const char *path)
{
    for (const RkSide *side = run->sides; side < run->sides + run->side_count; side++)
        if (side->workspace->graph && g_hash_table_contains(side->workspace->graph->products, path))
            return true;
    return false;
}

static char *explain_use(const Lineage *lineage, const RkFileUse *use)
{
    const RkWorkspace *workspace = lineage->workspace;
    const char *name = rk_workspace_name(workspace, use->path);
    if (!rk_is_input(use) || (use->flags & RK_USE_CREATED) ||
        (name && rk_is_own_code(lineage->side->uses, use->path)) ||
        rk_workspace_matches(workspace, RK_HARNESS, use->path) ||
        rk_workspace_matches(workspace, RK_CACHES, use->path))
        return NULL;
    if (!name && was_built_outside(lineage->run, use->path) &&
        ((use->flags & RK_USE_LOADED) || !rk_is_data(lineage->side->uses, use)))
        return g_strdup_printf("it ran %s, which a build wrote outside the repository, where both "
                               "sides share it; build into a folder inside the repository",
                               use->path);
    char *cause = explain_stand_in(lineage, use);
    if (cause || !name)
        return cause;
    g_autofree char *output = rk_checkpoint_output(workspace->checkout, name);
    return rk_path_exists(output) ? NULL : explain_ignored_code(lineage, use);
}

static bool is_in_build(const Lineage *lineage, const char *name)
{
    const GPtrArray *inputs = notable_inputs(lineage, "");
    for (guint i = 0; i < inputs->len; i++)
        if (g_strcmp0(rk_workspace_name(lineage->workspace, inputs->pdata[i]), name) == 0)
            return true;
    return false;
}

/* An object file does not name its headers unless it has debug information. */
static char *explain_stale_object(const Lineage *lineage, const char *path)
{
    bool is_object = g_str_has_suffix(path, ".o") && !strstr(basename(path), "crt");
    for (guint i = 0; i < lineage->unused->len; i++) {
        const char *name = lineage->unused->pdata[i];
        if (!rk_is_compiled_language(name) ||
            !((is_object && !is_in_build(lineage, name)) || rk_names_source(path, name)))
            continue;
        g_autofree char *label = rk_mirror_label(&lineage->workspace->mirror, path);
        g_autofree char *source = label_of_name(lineage, name);
        return g_strdup_printf(
            "it ran code from %s, which this side's build did not make, so the change to %s may be "
            "missing from it; build it into a folder inside the repository or, if it has another "
            "source, name it with --harness or the key `harness`",
            label, source);
    }
    return NULL;
}

static char *explain_no_own_code(const Lineage *lineage)
{
    const RkFileUses *uses = lineage->side->uses;
    const char *source = first_unused(lineage, rk_is_compiled_language);
    if (!source || uses->ran_built_code || has_used_code(lineage))
        return NULL;
    if (!g_hash_table_size(rk_namesake_table(lineage->side)))
        return g_strdup_printf("%s has changed, but no program was built; give the command that "
                               "builds it with --build or the key `build`, and run what that makes",
                               source);
    for (guint i = 0; i < uses->files->len; i++) {
        const RkFileUse *use = uses->files->pdata[i];
        if ((use->flags & RK_USE_EXECUTED) && (use->flags & RK_USE_LOADED) &&
            !rk_is_system_file(use->path) && !rk_is_interpreter(use->path) &&
            !rk_workspace_matches(lineage->workspace, RK_HARNESS, use->path))
            return g_strdup_printf("it ran %s and nothing that was built, so the change to %s was "
                                   "not measured; name the built program by its path, as in ./NAME",
                                   use->path, source);
    }
    return NULL;
}

static bool has_used_repository(const RkSide *side)
{
    for (guint i = 0; i < side->uses->files->len; i++) {
        const RkFileUse *use = side->uses->files->pdata[i];
        if (rk_is_input(use) && rk_workspace_name(side->workspace, use->path))
            return true;
    }
    return false;
}

char *rk_explain_foreign_code(RkSuiteRun *run, RkSide *side)
{
    if (!side->workspace->checkout)
        return rk_explain_outdated_copy(side);
    g_auto(Lineage) lineage = lineage_of(run, side);
    char *cause = explain_borrowed(&lineage);
    for (guint i = 0; !cause && i < side->uses->files->len; i++)
        cause = explain_use(&lineage, side->uses->files->pdata[i]);
    for (guint i = 0; !cause && i < lineage.foreign->len; i++)
        cause = explain_stale_object(&lineage, lineage.foreign->pdata[i]);
    cause = cause ? cause : explain_no_own_code(&lineage);
    if (!cause && !has_used_repository(side))
        rk_add_note(side->result->notes,
                    "it neither runs nor reads anything of the repository's, so "
                    "no change can show in it; is ./ missing from the command?");
    return cause;
}
