"""At every instruction, the unwinder gives the callers that single steps have shown."""

from harness import BUILD_FOLDER, NO_TABLES, Case, must, only_on, program


class EveryInstruction(Case):
    def assert_true_stacks(self, *flags):
        # Binding a name takes a thousand steps, and they are slow in an emulator.
        flags = ("-Wl,-z,now", *flags)
        for compiler in ("gcc", "clang"):
            with self.subTest(compiler=compiler, flags=flags):
                built = program("stepped.c", *flags, compiler=compiler)
                report = must(BUILD_FOLDER / "tests/step_walk", 20000, built)
                steps, wrong, cut = map(int, report.splitlines()[-1].split())
                self.assertIn(steps, range(500, 20000))
                self.assertEqual((wrong, cut), (0, 0), report)

    def test_with_and_without_frame_pointers(self):
        self.assert_true_stacks("-Wl,-z,lazy")
        self.assert_true_stacks("-fno-omit-frame-pointer")
        self.assert_true_stacks("-fno-omit-frame-pointer", "-O0")

    @only_on("aarch64")
    def test_without_tables(self):
        self.assert_true_stacks("-g0", *NO_TABLES, "-fno-omit-frame-pointer")
        self.assert_true_stacks("-g0", *NO_TABLES)

    @only_on("aarch64")
    def test_leaves_that_sign_with_the_other_key(self):
        self.assert_true_stacks("-mbranch-protection=bti+pac-ret+leaf+b-key")
