"""`reckon heap` among processes, hard stacks and sudden ends; the program runs as it does alone."""

import itertools
import os
import signal
import subprocess
import unittest

from harness import (
    IS_SANITIZED,
    PAGE_SIZE,
    RECKON,
    SLOWDOWN,
    UNPRIVILEGED,
    compile_to,
    must,
    only_on,
    program,
    run,
)
from heap_harness import MB, NOT_SEEN, HeapCase, cxx, preloading, snapshots_of


class Processes(HeapCase):
    def assert_family(self, profile):
        expected = {"in_exec": 4 * MB, "in_fork": 2 * MB, "in_parent": MB}
        costs = profile.costs("allocated_bytes")
        self.assertEqual({name: costs.get(name) for name in expected}, expected)
        self.assertEqual(profile.costs("peak_bytes"), {"in_exec": 4 * MB})
        self.assertEqual(profile.costs("leaked_bytes", "--process", "heap_family"), {})
        self.assertNotIn("incomplete", profile.facts)

    def test_a_script_with_a_fork_and_an_exec(self):
        family = program("heap_family.c")
        script = self.folder / "start.sh"
        script.write_text(f"#!/bin/sh\n{family} fork\nexit 0\n")
        script.chmod(0o755)
        profile = self.record([], script, **UNPRIVILEGED)
        self.assert_family(profile)
        rows = profile.rows("--by", "process")[:3]
        self.assertEqual(
            [(row["command"], row["self"]["peak_bytes"]) for row in rows],
            [(f"{family} child", 4 * MB), (f"{family} fork", 2 * MB), (f"{family} fork", MB)],
        )
        self.assertEqual(
            profile.costs("peak_bytes", "--process", rows[1]["pid"]), {"in_fork": 2 * MB}
        )
        last = snapshots_of(profile, "--process", rows[2]["pid"])
        self.assertEqual(max(snapshot["useful_bytes"] for snapshot in last), MB)

    def test_every_way_to_start_a_program(self):
        for how in ("raw_fork", "vfork", "fexecve", "posix_spawn", "system", "popen"):
            with self.subTest(how):
                self.assert_family(self.run_case("heap_family.c", how))

    def test_a_static_launcher_is_named_and_passes_the_agent_on(self):
        launcher = program("family.c", "-static", "-s")
        profile = self.record([], launcher, program("heap_family.c"), "child")
        self.assertEqual(profile.costs("peak_bytes"), {"in_exec": 4 * MB})
        self.assertIn(f"{NOT_SEEN} in family: it is linked statically", profile.notes)

    def test_the_records_of_short_processes_are_given_back(self):
        family = program("heap_family.c")
        size = "stat -L -c %b $(tr '\\0' '\\n' < /proc/$$/environ | sed -n 's/^LD_PRELOAD=//p')"
        script = f"for i in $(seq 500); do {family} child; done; {size}"
        profile = self.record([], "bash", "-c", script)
        self.assertEqual(profile.costs("allocations")["in_exec"], 500)
        # A record takes at least four pages, so all of them would take 2,000.
        self.assertLess(int(profile.result.stdout) * 512, 1000 * PAGE_SIZE)

    def test_forks_while_other_threads_allocate(self):
        profile = self.run_case("heap_threads.c", "forks_while_busy")
        self.assertEqual(profile.costs("leaked_bytes")["forks_while_busy"], 50 * 1234)

    def test_the_first_thread_may_end_first(self):
        profile = self.run_case("heap_threads.c", "first_thread_ends")
        self.assertEqual(profile.costs("leaked_bytes"), {"outlives": 3 * MB})

    def test_a_process_that_outlives_the_program_goes_on_undisturbed(self):
        script = "exec 3<&0; (read go <&3; sh -c 'echo $LD_PRELOAD.') &"
        process = self.start(
            RECKON, "heap", "-q", "-o", self.output, "sh", "-c", script, stdin=subprocess.PIPE
        )
        self.assertEqual(process.wait(timeout=60 * SLOWDOWN), 0)
        self.assertEqual(process.communicate("\n", timeout=60 * SLOWDOWN), (".\n", ""))


class Endings(HeapCase):
    def test_sudden_ends_keep_the_peak(self):
        for case, number in (("killed", 9), ("aborted", 6), ("exits_at_once", 0)):
            with self.subTest(case):
                profile = self.run_case("heap_calls.c", case, status=128 + number if number else 7)
                self.assertEqual(profile.costs("peak_bytes"), {"fifty_megabytes": 50 * MB})
                self.assertEqual(profile.facts.get("exit_signal"), str(number) if number else None)
                self.assertEqual("incomplete" in profile.notes, bool(number))

    def test_allocating_until_the_limit(self):
        command = f"ulimit -v 200000; exec {program('heap_calls.c')} until_refused"
        profile = self.record([], "sh", "-c", command)
        count = int(profile.result.stdout)
        self.assertGreater(count, 150)
        missing = count - profile.costs("allocations")["allocate_all"]
        self.assertEqual(profile.totals["peak_bytes"], (count - missing) * MB)
        self.assertEqual(f"{missing} allocation(s)" in profile.notes, missing > 0)

    def test_small_blocks_until_the_limit_leave_no_room_to_record_some(self):
        command = f"ulimit -v 60000; exec {program('heap_calls.c')} until_refused_in_crumbs"
        profile = self.record([], "sh", "-c", command)
        missing = int(profile.result.stdout) - profile.costs("allocations")["allocate_all"]
        self.assertIn(f"{missing} allocation(s)", profile.notes)
        self.assertEqual(profile.facts["incomplete"], "out of memory")

    def test_a_program_that_writes_over_the_counters(self):
        for seed in range(20):
            built = program("heap_unseen.c")
            command = f"ulimit -c 0; SEED={seed} exec {built} scribble"
            profile = self.record([], "sh", "-c", command, status=128 + signal.SIGILL)
            self.assertIn("cannot be trusted", profile.notes)

    def test_the_program_goes_on_when_the_recorder_is_killed(self):
        script = f"echo ready; read go; {program('heap_family.c')} system && echo done"
        options = ["--ignore-fn", "none", "-o", self.output]
        process = self.start(RECKON, "heap", *options, "sh", "-c", script, stdin=subprocess.PIPE)
        self.assertEqual(process.stdout.readline(), "ready\n")
        process.kill()
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        self.assertEqual(process.communicate("\n", timeout=60 * SLOWDOWN), ("done\n", ""))

    def test_a_program_that_cannot_be_run(self):
        for options in ([], ["--pages"]):
            self.assert_fails(
                run(RECKON, "heap", *options, "./none", cwd=self.folder), 127, "./none"
            )
        self.assert_fails(run(RECKON, "heap"), 125, "give a command")
        self.assert_fails(run(RECKON, "heap", "--time-unit", "h", "true"), 125, "ms, B")
        self.assertEqual(list(self.folder.iterdir()), [])


class Transparency(HeapCase):
    def test_inherits_what_it_would_alone(self):
        report = "ls /proc/self/fd -A . ; ulimit -n; grep ^Sig[BI] /proc/self/status; env; cat"
        launcher = ["sh", "-c", 'trap "" HUP; ulimit -Sn 333; exec "$@"', "sh"]
        for options, variables in ([], {}), ([], preloading("libm.so.6")), (["--pages"], {}):
            how = {"input": "typed\n", "cwd": self.folder, **variables}
            self.output.unlink(missing_ok=True)
            alone = run(*launcher, "sh", "-c", report, **how)
            measured = self.record([*options, "-q"], "sh", "-c", report, launcher=launcher, **how)
            self.assertEqual((measured.result.stdout, measured.result.stderr), (alone.stdout, ""))

    def test_ldd_lists_only_the_programs_libraries(self):
        listed = self.record(["-q"], "ldd", "/bin/true").result.stdout
        names = [line.split()[0] for line in must("ldd", "/bin/true").splitlines()]
        self.assertEqual([line.split()[0] for line in listed.splitlines()], names)

    def test_the_users_own_preload(self):
        library = compile_to(self.folder / "preload.so", "heap_preload.c", "-shared", "-fPIC")
        built = program("heap_calls.c")
        from_script = self.record([], "sh", "-c", f"LD_PRELOAD={library} {built} each_function")
        from_outside = self.record([], built, "each_function", **preloading(library))
        for profile in (from_script, from_outside):
            self.assertEqual(profile.result.stdout, "saw 1\n")
            self.assertEqual(profile.costs("allocated_bytes")["by_malloc"], 1001)

    def test_programs_with_sanitizers(self):
        for flags in (["address"], ["address", "-DOWN_SANITIZER_OPTIONS"], ["leak"]):
            with self.subTest(flags):
                built = program("heap_habits.c", f"-fsanitize={flags[0]}", *flags[1:])
                profile = self.record([], built, "sets_the_locale")
                self.assertGreaterEqual(profile.costs("allocated_bytes")["sets_the_locale"], MB)

    def test_unwinding_and_loading_threads(self):
        for _ in range(25 if IS_SANITIZED else 100 // SLOWDOWN):
            self.assertEqual(
                must(RECKON, "heap", "-o", self.output, cxx("stress.cpp")), "finished\n"
            )

    @unittest.skipUnless(os.geteuid() == 0, "only root can become another user")
    def test_a_program_that_is_started_as_another_user(self):
        command = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "true"]
        profile = self.record(["-q"], *command)
        self.assertEqual(profile.result.stderr, "")
        self.assertIn(f"{NOT_SEEN} in true: it was started as another user", profile.notes)


class Habits(HeapCase):
    def setUp(self):
        super().setUp()
        self.library = program("heap_library.c", "-shared", "-fPIC")
        self.linked = program("heap_habits.c", "-Wl,--no-as-needed", self.library)

    def test_a_first_allocation_under_the_c_librarys_locks(self):
        profile = self.record([], self.linked, "sets_the_locale", timeout=30)
        self.assertGreaterEqual(profile.totals["peak_bytes"], MB)

    def test_calls_that_bind_to_the_c_library_itself(self):
        variables = {**os.environ, "LIBRARY": str(self.library)}
        profile = self.run_case("heap_habits.c", "binds_deeply", env=variables)
        self.assertEqual(
            profile.costs("leaked_bytes"), {"swap_blocks": 5 * MB, "binds_deeply": 300}
        )

    def test_a_program_that_wraps_free_and_unloads_libraries(self):
        host = compile_to(self.folder / "host", "plugin_host.c", "-rdynamic", self.wrapper())
        arguments = []
        for name, ms in (("a", 1), ("b", 2)):
            flags = ("-shared", "-fPIC", f"-DNAME=in_{name}")
            arguments += [compile_to(self.folder / f"{name}.so", "plugin.c", *flags), ms, ""]
        profile = self.record([], host, *arguments)
        self.assertEqual(profile.costs("leaked_bytes"), {"in_a": 1000, "in_b": 2000})

    def wrapper(self):
        flags = ("-c", "-DWRAPS_FREE", "-Dmain=unused_main")
        return compile_to(self.folder / "wrapper.o", "heap_habits.c", *flags)

    def test_a_fork_handler_that_allocates(self):
        profile = self.record([], self.linked, "forks")
        costs = profile.costs("leaked_bytes")
        self.assertEqual(costs, {"in_child": 2000, "in_fork_handler": 1000})
        rows = profile.rows("--by", "process", "--metric", "leaked_bytes")
        self.assertEqual(rows[0]["self"]["peak_bytes"], 3000)

    def test_a_child_of_vfork_that_allocates_first(self):
        profile = self.run_case("heap_habits.c", "forks_and_vforks")
        self.assertEqual(profile.costs("leaked_bytes"), {"in_child": 2000})

    def test_a_jump_out_of_the_allocator(self):
        profile = self.run_case("heap_habits.c", "jumps_out_of_free")
        self.assertEqual(profile.totals["peak_bytes"], 5 * MB)
        self.assertEqual(profile.facts["incomplete"], "signal handlers")

    def test_exiting_while_other_threads_are_parked(self):
        for _ in range(5):
            self.run_case("heap_habits.c", "parks_threads_and_exits", timeout=60)

    def test_tracing_children_that_are_killed_as_they_fork(self):
        self.run_case("heap_habits.c", "kills_forking_children", "--pages", timeout=60)


class TightSpots(HeapCase):
    def setUp(self):
        super().setUp()
        self.built = program("heap_tight.c", "-Wl,-z,now")

    def test_no_call_takes_much_more_of_the_stack_than_alone(self):
        library = program("heap_library.c", "-shared", "-fPIC", "-Wl,-z,now")
        how = {"env": {**os.environ, "LIBRARY": str(library)}}
        alone = dict(map(str.split, must(self.built, "depths", **how).splitlines()))
        self.assertEqual(len(alone), 11)
        for options in ([], ["--time-unit", "B", "--ignore-fn", "once"]):
            output = self.record(options, self.built, "depths", **how).result.stdout
            measured = dict(map(str.split, output.splitlines()))
            for name, depth in alone.items():
                with self.subTest(name, options=options):
                    self.assertLess(int(measured[name]), int(depth) + 400)

    def test_unreadable_arguments_fail_as_they_do_alone(self):
        alone = must(self.built, "unreadable_arguments")
        self.assertEqual(alone.count("Bad address"), 34)
        profile = self.record([], self.built, "unreadable_arguments")
        self.assertEqual(profile.result.stdout, alone)

    def test_a_program_can_be_started_with_as_large_an_environment(self):
        profile = self.record([], self.built, "fills_the_environment")
        self.assertEqual(profile.result.stdout, must(self.built, "fills_the_environment"))
        self.assertIn("process(es) are missing", profile.notes)

    def test_children_of_vfork_leave_no_memory_behind(self):
        self.record([], self.built, "vforks_without_growing")

    def test_a_signal_handler_that_forks(self):
        for case in ("forks_in_handler", "forks_in_handler_among_threads"):
            with self.subTest(case):
                profile = self.record([], self.built, case)
                pid, rounds = profile.result.stdout.split()
                own = profile.costs("allocations", "--process", pid)
                self.assertEqual(own["resize_at"], 2 * int(rounds))
                self.assertEqual(profile.costs("allocations")["in_child"], 100)
                self.assertNotIn("incomplete", profile.facts)

    def test_a_signal_handler_that_forks_by_a_raw_system_call(self):
        profile = self.record([], self.built, "forks_in_handler_by_system_call")
        self.assertEqual(profile.costs("allocations")["in_child"], 100)


class Stacks(HeapCase):
    def stacks(self, case):
        self.profile = self.run_case("heap_stacks.c", case)
        return self.profile.stacks()

    def test_recursion_1000_deep(self):
        ((stack, size),) = self.stacks("deep").items()
        self.assertEqual((stack[0], size), ("_start", 1000))
        self.assertEqual(stack[-1003:], ("main", "deep", *["recurse"] * 1000, "leaf"))

    def test_a_stack_past_the_limit_is_marked_and_spoils_no_other(self):
        cut, whole = sorted(self.stacks("too_deep"), key=len, reverse=True)
        self.assertEqual((cut[0], cut[-1], len(cut)), ("[truncated]", "leaf", 2049))
        self.assertEqual(whole[-7:], ("main", "too_deep", *["recurse"] * 4, "leaf"))
        self.assertIn("20 allocation(s) (50.0%)", self.profile.notes)

    def test_a_signal_handler_on_its_own_stack(self):
        (stack,) = self.stacks("in_handler")
        self.assertEqual((stack[0], *stack[-2:]), ("_start", "handler", "leaf"))
        self.assertIn("in_handler", stack)

    def test_a_signal_that_interrupts_a_leaf_function(self):
        (stack,) = self.stacks("in_handler_of_fault")
        # Between these is the code that returns from a handler.
        self.assertEqual(stack[-7:-4], ("main", "in_handler_of_fault", "touch"))
        self.assertEqual((stack[0], *stack[-3:]), ("_start", "unlock", "handler", "leaf"))

    def test_large_frames(self):
        (stack,) = self.stacks("large_frames")
        self.assertEqual(stack[-5:], ("main", "large_frames", "with_600_kb", "with_4_kb", "leaf"))

    def test_generated_code_that_keeps_a_frame_pointer(self):
        for pointers in ("-fomit-frame-pointer", "-fno-omit-frame-pointer"):
            with self.subTest(pointers):
                built = program("heap_stacks.c", pointers)
                ((stack, size),) = self.record([], built, "through_generated_code").stacks().items()
                self.assertEqual(stack[-4:-2], ("main", "through_generated_code"))
                self.assertEqual((stack[0], stack[-1], size), ("_start", "leaf", 1000))

    @only_on("aarch64")
    def test_every_way_to_sign_return_addresses(self):
        for compiler, protection in itertools.product(
            ("gcc", "clang"), ("standard", "pac-ret+leaf+b-key")
        ):
            with self.subTest(compiler=compiler, protection=protection):
                flag = f"-mbranch-protection={protection}"
                built = program("heap_stacks.c", flag, compiler=compiler)
                (stack,) = self.record([], built, "deep").stacks()
                self.assertEqual(stack[-1003:], ("main", "deep", *["recurse"] * 1000, "leaf"))
                (stack,) = self.record([], built, "in_handler_of_fault").stacks()
                self.assertEqual(stack[-7:-4], ("main", "in_handler_of_fault", "touch"))

    def test_coroutines(self):
        ((stack, size),) = self.stacks("in_coroutines").items()
        self.assertEqual((stack[1:], size), (("coroutine", "leaf"), 3000))

    def test_unwind_information_that_lies(self):
        for case in ("misled", "misled_to_data"):
            self.assertEqual(
                self.stacks(case), {("[truncated]", "call_on_stack", "coroutine", "leaf"): 1000}
            )

    def test_frames_that_take_other_registers_expressions_or_another_stack(self):
        (stack,) = self.stacks("unusual_frames")
        calls = ("call_with_base_in_register", "inner", "call_with_base_on_stack", "innermost")
        self.assertEqual(stack[0], "_start")
        self.assertEqual(stack[-7:], ("unusual_frames", *calls, "call_on_described_stack", "leaf"))

    def test_unwind_tables_that_the_loader_does_not_know(self):
        debug_frame = ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
        split = compile_to(self.folder / "split", "heap_stacks.c", *debug_frame)
        must("objcopy", "--only-keep-debug", split, self.folder / "split.debug")
        must("objcopy", "-g", "--add-gnu-debuglink=split.debug", split, cwd=self.folder)
        builds = {
            ".debug_frame": program("heap_stacks.c", *debug_frame),
            "compressed": program("heap_stacks.c", *debug_frame, "-gz", "-no-pie"),
            "in a debug file": split,
            "no .eh_frame_hdr": program("heap_stacks.c", "-Wl,--no-eh-frame-hdr"),
        }
        for name, built in builds.items():
            with self.subTest(name):
                (stack,) = self.record([], built, "deep").stacks()
                self.assertEqual(stack[0], "_start")
                self.assertEqual(stack[-1003:], ("main", "deep", *["recurse"] * 1000, "leaf"))

    def mixed_tables(self, pointers, kind, *flags, exits=()):
        """From the bytes allocated to their stack."""
        no_tables = (
            "-fno-asynchronous-unwind-tables",
            "-fno-unwind-tables",
            "-g0",
            "-fPIC",
            "-fno-optimize-sibling-calls",
        )
        part = program("heap_without_tables.c", *no_tables, *exits, pointers, kind)
        main = ("-fno-omit-frame-pointer", "-Wl,--no-as-needed", part, *flags)
        profile = self.record([], program("heap_mixed_tables.c", *main))
        return {size: stack for stack, size in profile.stacks().items()}

    def test_without_tables_or_frame_pointers_no_caller_is_skipped_or_invented(self):
        for linking in ("-c",), ("-shared",), ("-shared", "-fno-plt"):
            with self.subTest(linking):
                stacks = self.mixed_tables("-fomit-frame-pointer", *linking)
                self.assertEqual(stacks[2000 + 10000 + 200000], ("[truncated]", "inner"))

    def assert_are_whole(self, stacks):
        self.assertEqual(stacks[2000][-4:], ("main", "direct", "outer", "inner"))
        self.assertEqual(stacks[10000][-3:], ("main", "called_by_pointer", "inner"))
        self.assertEqual(stacks[200000][-3:], ("noisy", "with_data_as_frame", "inner"))
        self.assertEqual({stacks[size][0] for size in (2000, 10000, 200000)}, {"_start"})

    def test_without_tables_frame_pointers_are_enough(self):
        for linking in ("-c",), ("-shared",), ("-shared", "-fno-plt"):
            with self.subTest(linking):
                self.assert_are_whole(self.mixed_tables("-fno-omit-frame-pointer", *linking))

    @only_on("aarch64")
    def test_without_tables_a_plain_way_out_of_each_function_is_enough(self):
        exits = ("-DPLAIN_EXITS",)
        self.assert_are_whole(self.mixed_tables("-fomit-frame-pointer", "-shared", exits=exits))

    def test_a_coroutine_begins_in_the_function_that_was_planted(self):
        root, *rest = self.mixed_tables("-fomit-frame-pointer", "-c")[3000000]
        # Only the C library's debug information has that name.
        self.assertIn(root, ("__start_context", "__startcontext", "[unknown code in libc.so.6]"))
        self.assertEqual(rest, ["coroutine"])

    @only_on("x86_64")
    def test_a_call_from_a_stack_that_is_not_aligned(self):
        stacks = self.mixed_tables("-fomit-frame-pointer", "-c")
        self.assertEqual(stacks[20 * 7][-2:], ("main", "misaligned"))

    def test_a_million_distinct_stacks_are_folded_and_still_add_up(self):
        profile = self.run_case("heap_stacks.c", "branching")
        totals = {row["function"]: row["total"]["allocations"] for row in profile.functions}
        self.assertEqual([totals[name] for name in ("main", "branching", "branch")], [1 << 20] * 3)
        self.assertIn("recursion", profile.notes)

    def test_libraries_that_are_loaded_at_one_address_in_turn(self):
        arguments = []
        for name, ms in (("a", 1), ("b", 2), ("a", 4)):
            flags = ("-shared", "-fPIC", f"-DNAME=in_{name}")
            arguments += [compile_to(self.folder / f"{name}.so", "plugin.c", *flags), ms, ""]
        arguments[5] = f"rm {arguments[3]}"
        profile = self.record([], program("plugin_host.c"), *arguments)
        leaks = profile.costs("leaked_bytes", "--process", "plugin_host")
        self.assertEqual(leaks, {"in_a": 5000, "in_b": 2000})

    def test_cpp_that_a_c_program_loads(self):
        library = self.folder / "cpp.so"
        source = self.folder / "cpp.cpp"
        source.write_text('extern "C" void run(double) { char *volatile kept = new char[4321]; }')
        must("g++", "-O2", "-g", "-shared", "-fPIC", source, "-o", library)
        profile = self.record([], program("plugin_host.c"), library, 0, "")
        self.assertEqual(profile.costs("leaked_bytes"), {"run": 4321})
