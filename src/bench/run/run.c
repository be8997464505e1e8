#include "bench/run/run.h"

#include "base/units.h"
#include "bench/results/result_file.h"
#include "bench/run/profile_paths.h"
#include "bench/suite/command.h"
#include "formats/formats.h"
#include "formats/reckon.h"
#include "record/code_size.h"
#include "record/count/recorder.h"

#include <string.h>

enum {
    DEFAULT_LIMIT_S = 600,
    /* By default, a run hangs if it takes this many times the baseline's, and at least so long. */
    HANG_FACTOR = 50,
    LEAST_HANG_S = 20,
    DETAIL_SLOWDOWN = 10,
};

static double time_limit_of(const RkSuiteRun *run, const RkSide *side)
{
    if (run->benchmark->time_limit_s > 0)
        return run->benchmark->time_limit_s;
    double of_old = HANG_FACTOR * (double)run->longest_old_ns / RK_NS_PER_S;
    return side != run->sides && of_old > 0 ? CLAMP(of_old, LEAST_HANG_S, 3 * DEFAULT_LIMIT_S)
                                            : DEFAULT_LIMIT_S;
}

/* The files that the traced run made are output too. */
static void compare_output(RkSide *side, RkDigester *digester, const RkOutcome *outcome)
{
    side->has_output = *outcome->output;
    for (guint i = 0; i < side->uses->files->len; i++) {
        const RkFileUse *use = side->uses->files->pdata[i];
        if ((use->flags & RK_USE_CREATED) &&
            !rk_workspace_matches(side->workspace, RK_CACHES, use->path))
            side->has_output |= rk_digester_add_file(digester, use->path);
    }
    RkObservation *observation = &side->result->observation;
    uint64_t digest = rk_digester_finish(digester);
    if (side->outputs_seen++)
        observation->output_repeats = digest == observation->output;
    else
        observation->output = digest;
}

bool rk_run_command(RkSuiteRun *run, RkSide *side, RkJob job, RkOutcome *outcome)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (job.argv)
        g_strv_builder_addv(builder, (const char **)job.argv);
    g_auto(GStrv) own_words = rk_command_words(run->benchmark->command);
    for (char **word = own_words; *word; word++) {
        g_autofree char *own = rk_mirror_redirect(&side->workspace->mirror, *word);
        g_strv_builder_add(builder, own);
    }
    g_auto(GStrv) words = g_strv_builder_end(builder);
    job.argv = words;
    job.input = run->input;
    job.time_limit_s *= time_limit_of(run, side);
    job.exit_status = run->benchmark->exit_status;
    bool compares = side->uses && side->outputs_seen < 2 && !job.drops_output;
    g_autoptr(RkDigester) digester =
        compares ? rk_digester_new(side->workspace->mirror.tree) : NULL;
    job.digester = digester;
    for (RkSide *each = run->sides; each < run->sides + run->side_count; each++)
        /* The input is the new side's file. */
        if (each->checkpoint && (each == side || run->input) &&
            !rk_checkpoint_restore(each->checkpoint, false, run->error))
            return false;
    if (!rk_workspace_run(side->workspace, run->benchmark, job, outcome, run->error))
        return false;
    if (compares && !outcome->failure)
        compare_output(side, digester, outcome);
    return true;
}

static GStrv recorder_words(const RkSuiteRun *run, bool is_detail, const char *path)
{
    static const char *const levels[] = RK_CPU_LEVEL_NAMES;
    const RkMeasureKind *kind = &rk_measures[run->measure];
    RkMeasure recorder = is_detail ? kind->detail_recorder : run->measure;
    g_autoptr(GString) pattern = g_string_new(path);
    g_string_replace(pattern, "%", "%%", 0);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "reckon", rk_measures[recorder].name, NULL);
    if (recorder == RK_MEASURE_COUNT)
        g_strv_builder_add_many(words, "--cpu", levels[rk_portable_cpu_level()], NULL);
    if (run->benchmark->options[recorder])
        g_strv_builder_addv(words, (const char **)run->benchmark->options[recorder]);
    if (is_detail)
        g_strv_builder_addv(words, (const char **)kind->detail_options);
    if (run->option)
        g_strv_builder_add(words, run->option);
    g_strv_builder_add_many(words, "--quiet", "--output", pattern->str, "--", NULL);
    return g_strv_builder_end(words);
}

static RkProfile *record(RkSuiteRun *run, RkSide *side, bool is_detail, const char *path,
                         RkOutcome *outcome)
{
    g_auto(GStrv) words = recorder_words(run, is_detail, path);
    RkJob job = {words, .is_recorder = true, .time_limit_s = is_detail ? DETAIL_SLOWDOWN : 1};
    if (!rk_run_command(run, side, job, outcome) || outcome->failure)
        return NULL;
    g_autoptr(GError) cause = NULL;
    RkProfile *profile = rk_profile_load(path, &cause);
    if (!profile)
        outcome->failure = g_strconcat("left no profile: ", cause->message, NULL);
    return profile;
}

static RkProfile *measure_size(const RkSuiteRun *run, const RkSide *side, RkOutcome *outcome)
{
    const RkBenchmark *benchmark = run->benchmark;
    g_auto(GStrv) words = benchmark->program ? NULL : rk_command_words(benchmark->command);
    const char *program = words ? words[0] : benchmark->program;
    g_autofree char *path = rk_workspace_path(side->workspace, benchmark, program);
    g_autoptr(GError) cause = NULL;
    /* Such a command starts an interpreter or a shell, whose size would never change. */
    bool is_named = !words || (strchr(program, '/') && !g_str_has_prefix(program, "/bin/"));
    RkProfile *profile = is_named ? rk_record_code_size(path, &cause) : NULL;
    g_autofree char *reason = rk_mirror_text_for_user(
        &side->workspace->mirror,
        cause ? cause->message : "the command does not start with the path of a program");
    if (!profile)
        outcome->failure =
            g_strdup_printf("has no size: %s; name the file with the key `program`", reason);
    return profile;
}

static bool stage_profile(const RkSuiteRun *run, const RkSide *side, RkProfile *profile,
                          const char *name)
{
    if (side->workspace->checkout)
        rk_rename_paths(profile, side->workspace);
    else if (rk_measures[run->measure].runs_command)
        return true;
    g_autoptr(GBytes) content = rk_reckon_write(profile, run->error);
    return content && rk_folder_write(side->staging->hidden, name, content, run->error);
}

bool rk_make_run(RkSuiteRun *run, RkSide *side, unsigned number, RkRun *made, RkOutcome *outcome)
{
    const RkMeasureKind *kind = &rk_measures[run->measure];
    bool is_detail = number == RK_DETAIL_RUN;
    if (is_detail)
        rk_suite_run_show(run, side, "%s: %s, with stacks", run->benchmark->name, kind->name);
    else
        rk_suite_run_show(run, side, "%s: %s, run %u", run->benchmark->name, kind->name, number);
    if (!kind->has_profiles && !is_detail) {
        RkJob job = {.drops_output = true, .time_limit_s = 1};
        bool is_good = rk_run_command(run, side, job, outcome) && !outcome->failure;
        *made = (RkRun){.wall_ns = outcome->wall_ns};
        return is_good;
    }
    g_autofree char *file = rk_result_profile_name(run->measure, number);
    g_autofree char *name = g_build_filename(run->benchmark->name, file, NULL);
    g_autofree char *path = rk_folder_path(side->staging->hidden, name);
    g_autoptr(RkProfile) profile = kind->runs_command ? record(run, side, is_detail, path, outcome)
                                                      : measure_size(run, side, outcome);
    if (!profile || !stage_profile(run, side, profile, name))
        return false;
    *made = (RkRun){g_steal_pointer(&profile), g_steal_pointer(&path), outcome->wall_ns};
    return true;
}
