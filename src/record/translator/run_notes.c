#include "record/translator/run_notes.h"

#include "profile/conditions.h"
#include "record/translator/instructions/arch.h"

enum {
    MAX_NAMED = 3
};

static void explain_unseen_programs(RkProfile *profile, const RkTranslatedRun *run)
{
    static const char *const reasons[] = {
        [RK_PROBLEM_FOREIGN_PROGRAM] = "it is not an x86-64 program",
        [RK_PROBLEM_PRIVILEGED_PROGRAM] = "it is set-user-id, set-group-id or has capabilities",
        [RK_PROBLEM_UNREADABLE_PROGRAM] = "its file could not be opened for reading",
        [RK_PROBLEM_TRACED_PROGRAM] = "it ran under a debugger or tracer",
        [RK_PROBLEM_NO_MEMORY] = "`ulimit -d` or -v left no room for the translator",
        [RK_PROBLEM_OUT_OF_REACH] = ("it was started as another user, under another root folder, "
                                     "without our /proc or with no free descriptor; put reckon "
                                     "after the command that changes those")};
    for (RkProblem kind = 0; kind < G_N_ELEMENTS(reasons); kind++) {
        g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
        g_autoptr(GString) names = g_string_new(NULL);
        for (guint i = 0; i < run->problems->len; i++) {
            const RkTranslatorProblem *problem =
                &g_array_index(run->problems, RkTranslatorProblem, i);
            if (problem->problem == kind && g_hash_table_add(seen, problem->text) &&
                g_hash_table_size(seen) <= MAX_NAMED)
                g_string_append_printf(names, "%s%s", names->len ? ", " : "", problem->text);
        }
        if (!names->len)
            continue;
        rk_profile_add_note(profile, "incomplete: %s%s ran without being counted, since %s",
                            names->str, g_hash_table_size(seen) > MAX_NAMED ? " and more" : "",
                            reasons[kind]);
        rk_profile_mark_incomplete(profile, "programs not counted");
    }
}

/* Such as " in main (m.c:3)"; empty if it is not known. */
static char *describe_place(const RkProfile *profile, uint32_t stack)
{
    if (!stack)
        return g_strdup("");
    const RkFrame *frame = rk_profile_leaf(profile, stack);
    const char *function =
        rk_profile_string(profile, rk_profile_function(profile, frame->function)->name);
    return frame->line ? g_strdup_printf(" in %s (%s:%u)", function,
                                         rk_profile_string(profile, frame->file), frame->line)
                       : g_strdup_printf(" in %s", function);
}

static void explain_illegal_instruction(RkProfile *profile, const char *name, const char *place,
                                        const uint8_t *bytes)
{
    RkInstructionName instruction;
    if (!rk_arch_name_instruction(bytes, RK_LONGEST_INSTRUCTION, &instruction)) {
        rk_profile_add_note(
            profile,
            "incomplete: %s stopped%s at an instruction that is invalid, or newer than "
            "reckon's decoder (%02x %02x %02x %02x %02x ...); build it for an older "
            "processor, as with -march=x86-64-v3",
            name, place, bytes[0], bytes[1], bytes[2], bytes[3], bytes[4]);
    } else if (instruction.extension) {
        rk_profile_add_note(
            profile,
            "incomplete: %s stopped%s at %s, since this processor lacks %s; build it "
            "without -march=native or the -m option that allows that",
            name, place, instruction.mnemonic, instruction.extension);
    } else {
        return;
    }
    rk_profile_mark_incomplete(profile, "illegal instruction");
}

static void explain_stops(RkProfile *profile, const RkTranslatedRun *run, GError **error)
{
    for (guint i = 0; i < run->problems->len; i++) {
        const RkTranslatorProblem *problem = &g_array_index(run->problems, RkTranslatorProblem, i);
        const char *name = problem->process ? problem->process->name : "the program";
        g_autofree char *place = describe_place(profile, problem->stack);
        if (problem->problem == RK_PROBLEM_ILLEGAL_INSTRUCTION)
            explain_illegal_instruction(profile, name, place, (const uint8_t *)problem->text);
        if (problem->problem != RK_PROBLEM_FATAL)
            continue;
        g_autofree char *text =
            g_strdup_printf("%s was ended%s, since it %s", name, place, problem->text);
        rk_profile_add_note(profile, "incomplete: %s", text);
        rk_profile_mark_incomplete(profile, "refused");
        if (error && !*error)
            g_set_error(error, RK_ERROR, RK_ERROR_SYSTEM, "cannot count the whole run: %s", text);
    }
}

static void explain_processes(RkProfile *profile, const RkTranslatedRun *run)
{
    g_autoptr(GString) left = g_string_new(" ");
    unsigned survivors = 0;
    for (guint i = 0; i < run->processes->len; i++) {
        const RkTranslatedProcess *process = run->processes->pdata[i];
        survivors += process->has_survived && !process->has_left;
        if (process->has_left)
            g_string_append_printf(left, "%d ", process->pid);
        if (process->has_failed) {
            rk_profile_add_note(profile,
                                "incomplete: %s crashed inside the translator, which it may "
                                "have overwritten",
                                process->name);
            rk_profile_mark_incomplete(profile, "translator crashed");
        }
    }
    if (left->len > 1)
        rk_profile_add_fact(profile, RK_FACT_LEFT_AT_EXEC, "%s", left->str);
    if (survivors) {
        rk_profile_add_note(profile,
                            "incomplete: %u process(es) outlived the program, and were "
                            "counted only until it ended",
                            survivors);
        rk_profile_mark_incomplete(profile, "processes still running");
    }
}

void rk_translated_run_explain(RkProfile *profile, const RkTranslatedRun *run, GError **error)
{
    if (run->is_damaged || run->is_full) {
        rk_profile_add_note(
            profile,
            run->is_damaged
                ? "incomplete: the program overwrote the counters, so any figure may be wrong"
                : "incomplete: some code or programs are missing, for lack of room under "
                  "`ulimit -f` or -v");
        rk_profile_mark_incomplete(profile, run->is_damaged ? "damaged" : "out of room");
    }
    explain_stops(profile, run, error);
    explain_unseen_programs(profile, run);
    explain_processes(profile, run);
    if (run->is_folded && !run->has_gaps)
        rk_profile_add_note(profile, RK_NOTE_OF_FOLDING);
    if (run->has_gaps)
        rk_profile_add_note(profile,
                            "there were millions of stacks, so later ones have " RK_NAME_TRUNCATED
                            " in place of their middle. Self costs are exact, but the totals of "
                            "functions that may lie there are too low");
}
