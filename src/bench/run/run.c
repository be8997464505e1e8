#include "bench/run/run.h"

#include "base/output.h"
#include "base/units.h"
#include "bench/results/result_file.h"
#include "bench/workspace/files.h"
#include "formats/formats.h"
#include "formats/reckon.h"
#include "record/code_size.h"
#include "record/count/recorder.h"

#include <string.h>
#include <sys/stat.h>

/* A benchmark may last only milliseconds, and its time is not judged by this run. */
#define DETAIL_RATE "4999"

static void add_recorder(GStrvBuilder *words, const RkRunRequest *request, const char *path)
{
    static const char *const levels[] = RK_CPU_LEVEL_NAMES;
    RkMeasure recorder = request->measure == RK_MEASURE_TIME ? RK_MEASURE_CPU : request->measure;
    g_autoptr(GString) pattern = g_string_new(path);
    g_string_replace(pattern, "%", "%%", 0);
    g_strv_builder_add_many(words, "reckon", rk_measure_names[recorder], NULL);
    if (recorder == RK_MEASURE_COUNT)
        g_strv_builder_add_many(words, "--cpu", levels[rk_portable_cpu_level()], NULL);
    if (request->benchmark->options[recorder])
        g_strv_builder_addv(words, (const char **)request->benchmark->options[recorder]);
    if (request->measure == RK_MEASURE_TIME)
        g_strv_builder_add_many(words, "--wall", "--rate", DETAIL_RATE, NULL);
    if (request->option)
        g_strv_builder_add(words, request->option);
    g_strv_builder_add_many(words, "--quiet", "--output", pattern->str, "--", NULL);
}

/* With `path`, under a recorder that writes that file. */
static bool execute(const RkRunRequest *request, const char *path, RkOutcome *outcome,
                    GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (path)
        add_recorder(builder, request, path);
    g_autofree char *command = rk_site_text(request->site, request->benchmark->command);
    g_auto(GStrv) own_words = rk_command_words(command);
    g_strv_builder_addv(builder, (const char **)own_words);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    g_auto(GStrv) environment =
        rk_site_environment(request->site, request->suite, request->benchmark);
    g_autofree char *folder = rk_site_folder(request->site, request->suite, request->benchmark);
    RkJob job = {.argv = words,
                 .is_recorder = path != NULL,
                 .environment = environment,
                 .folder = folder,
                 .input = request->input,
                 .drops_output = !path,
                 .time_limit_s = request->time_limit_s,
                 .exit_status = request->benchmark->exit_status};
    return rk_job_run(&job, outcome, error);
}

static RkProfile *measure_size(const RkRunRequest *request, GError **error)
{
    const RkBenchmark *benchmark = request->benchmark;
    g_auto(GStrv) words = benchmark->program ? NULL : rk_command_words(benchmark->command);
    const char *program = words ? words[0] : benchmark->program;
    g_autofree char *path = rk_site_path(request->site, request->suite, benchmark, program);
    /* Such a command starts an interpreter or a shell, whose size would never change. */
    if (words && (!strchr(program, '/') || g_str_has_prefix(program, "/bin/"))) {
        g_set_error(error, RK_ERROR, RK_ERROR_USAGE,
                    "the command does not start with the path of a program");
        return NULL;
    }
    return rk_record_code_size(path, error);
}

static void rename_paths(RkProfile *profile, const RkSite *site)
{
    for (RkString id = 1; id < profile->strings.texts->len; id++) {
        if (strstr(rk_profile_string(profile, id), site->checkout)) {
            g_autofree char *text = rk_site_text_for_user(site, rk_profile_string(profile, id));
            rk_strings_change(&profile->strings, id, text);
        }
    }
}

static bool has_code_from(const RkProfile *profile, const char *folder)
{
    for (uint32_t id = 1; id < profile->modules.count; id++)
        if (g_str_has_prefix(rk_profile_string(profile, rk_profile_module(profile, id)->path),
                             folder))
            return true;
    return false;
}

/* Both sides would be running one file, and pass whatever the change. */
static char *explain_shared_code(const RkProfile *profile, const RkSite *site)
{
    for (uint32_t id = 1; site->checkout && id < profile->modules.count; id++) {
        const char *path = rk_profile_string(profile, rk_profile_module(profile, id)->path);
        struct stat status;
        if (g_str_has_prefix(path, site->checkout) || *path != '/' || stat(path, &status) != 0)
            continue;
        g_autofree char *own = rk_site_text(site, path);
        if (!g_str_equal(own, path) && rk_path_exists(own))
            return g_strdup_printf(
                "ran the working tree's own %s instead of the copy's; name it by a relative path",
                path);
        int64_t written_ns = rk_timespec_ns(status.st_mtim);
        if (written_ns >= site->build_start_ns && written_ns <= site->build_end_ns)
            return g_strdup_printf(
                "ran %s, which a build wrote outside the repository, where both sides share it",
                path);
    }
    return NULL;
}

static bool keep(const RkRunRequest *request, RkProfile *profile, const char *path, GError **error)
{
    const RkSite *site = request->site;
    if (!site->checkout && request->measure != RK_MEASURE_SIZE)
        return true;
    if (site->checkout && request->measure == RK_MEASURE_COUNT &&
        !has_code_from(profile, site->checkout))
        rk_profile_add_fact(profile, RK_FACT_NO_OWN_CODE, "yes");
    if (site->checkout)
        rename_paths(profile, site);
    g_autoptr(GBytes) content = rk_reckon_write(profile, error);
    return content && rk_output_replace(path, content, error);
}

bool rk_run_benchmark(const RkRunRequest *request, RkRun *run, RkOutcome *outcome, GError **error)
{
    bool is_plain = request->measure == RK_MEASURE_TIME && request->number != RK_DETAIL_RUN;
    bool is_size = request->measure == RK_MEASURE_SIZE;
    g_autofree char *path =
        is_plain ? NULL
                 : rk_result_profile_path(request->site->results, request->benchmark->name,
                                          request->measure, request->number);
    if (!is_size && !execute(request, path, outcome, error))
        return false;
    g_autoptr(GError) cause = NULL;
    g_autoptr(RkProfile) profile = NULL;
    if (path && !outcome->failure &&
        !(profile = is_size ? measure_size(request, &cause) : rk_profile_load(path, &cause)))
        outcome->failure =
            g_strdup_printf(is_size ? "has no size: %s; name the file with the key `program`"
                                    : "left no profile: %s",
                            cause->message);
    if (profile)
        outcome->failure = explain_shared_code(profile, request->site);
    if (profile && !keep(request, profile, path, error))
        return false;
    if (!outcome->failure)
        *run = (RkRun){g_steal_pointer(&profile), g_steal_pointer(&path), outcome->wall_ns};
    return true;
}
