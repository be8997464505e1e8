"""Random repositories around sentinel files, which `check` and `bench` must leave as they are."""

import os
import random
import shlex
import shutil

from harness import SLOWDOWN, new_folder
from repositories import EXACT, ONCE, RepositoryCase, git

SEEDS = range(12 if SLOWDOWN == 1 else 4)
FOLDERS = ["src", "src/deep", "data", "ignored", "ignored/deep"]


def contents(top):
    """All below `top`, less the results that a check keeps in git's folder."""
    found = {}
    for folder, folders, files in os.walk(top):
        if folder.endswith(".git") and "reckon" in folders:
            folders.remove("reckon")
        for name in folders + files:
            path = os.path.join(folder, name)
            if os.path.islink(path):
                found[path] = os.readlink(path)
            elif os.path.isfile(path):
                with open(path, "rb") as file:
                    found[path] = (file.read(), os.stat(path).st_mtime_ns, os.stat(path).st_mode)
            else:
                found[path] = "a folder"
    return found


class World:
    """A repository with sentinels in it and beside it, and many ways to reach them."""

    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.top = new_folder()
        self.root = self.top / self.chance.choice(["home/project", "my home/it's a project"])
        self.outside = self.top / "outside"
        self.alias = self.top / "alias"
        self.variables = {}
        # Shell words for folders: those in the working tree may be written to, the others read.
        self.inner, self.outer = [], []
        for folder in [self.outside, *(self.root / name for name in FOLDERS)]:
            folder.mkdir(parents=True)
            (folder / "sentinel").write_text(f"{folder}\n")
        self.alias.symlink_to(self.root)
        (self.root / ".gitignore").write_text("/ignored\n")
        git(self.root, "init", "--quiet", "--initial-branch=main")
        for number in range(self.chance.randint(3, 6)):
            self.add_way(f"way{number}")
        self.add_history()

    def spell(self, target, start):
        spellings = [str(target), os.path.relpath(target, start)]
        if target.is_relative_to(self.root):
            aliased = self.alias / target.relative_to(self.root)
            spellings += [str(aliased), os.path.relpath(aliased, start)]
            spellings.append(os.path.relpath(self.root.parent, start) + "/" + self.root.name)
        return self.chance.choice(spellings)

    def add_way(self, name):
        target = self.chance.choice([self.outside, *(self.root / folder for folder in FOLDERS)])
        kind = self.chance.choice(["link", "link", "variable", "word", "detour"])
        word = name
        if kind == "link":
            word = f"{self.chance.choice(['.', 'src', 'src/deep'])}/{name}"
            link = self.root / word
            link.symlink_to(self.spell(target, link.parent))
        elif kind == "variable":
            self.variables[name.upper()] = self.spell(target, self.root)
            word = f'"${name.upper()}"'
        elif kind == "word":
            word = shlex.quote(self.spell(target, self.root))
        else:
            # No rule can see where this leads before it is used.
            (self.outside / name).write_text(str(target))
            word = f'"$(cat {self.outside / name})"'
        (self.outer if target == self.outside else self.inner).append(word)

    def add_history(self):
        """Between the two sides, a link to the outside becomes a folder, or the other way round."""
        swapped = self.root / "swapped"

        def make_link():
            swapped.symlink_to(self.spell(self.outside, self.root))

        def make_folder():
            swapped.mkdir()
            (swapped / "sentinel").write_text("a folder\n")

        first, second = self.chance.sample([make_link, make_folder], 2)
        first()
        git(self.root, "add", "--all")
        git(self.root, "commit", "--quiet", "--message", "Start")
        swapped.unlink() if swapped.is_symlink() else shutil.rmtree(swapped)
        second()
        self.outer.append("swapped")
        (self.root / "src/sentinel").write_text("an uncommitted edit\n")

    def reading(self):
        return "; ".join(f"cat {word}/sentinel" for word in self.inner + self.outer) + "; true"

    def writing(self):
        deeds = ["echo x >{}/sentinel", "rm -f {}/sentinel", "mkdir -p {}/new", "chmod 0 {}/*l"]
        deeds += ["mv {}/sentinel moved", "touch {}/sentinel", "ln {}/sentinel hard; echo >>hard"]
        words = self.chance.sample(self.inner, min(len(self.inner), 2))
        return "; ".join([*(self.chance.choice(deeds).format(word) for word in words), "true"])


class Sentinels(RepositoryCase):
    def run_in(self, world, *words):
        folder = world.chance.choice([world.root, world.alias])
        environment = self.environment | world.variables | {"PWD": str(folder)}
        result = self.reckon(*words, cwd=folder, env=environment)
        self.assertIn(result.returncode, (0, 1, 2), result.stderr)
        return result

    def test_check(self):
        verdicts = 0
        for seed in SEEDS:
            with self.subTest(seed=seed):
                world = World(seed)
                before = contents(world.top)
                for build, command in (world.writing(), "true"), ("true", world.writing()):
                    words = ["--measure", "time", "--runs", "2", "--build", build, "--", "sh", "-c"]
                    # Otherwise an ignored sentinel passes for a stale copy of the edited one.
                    if seed % 2 == 0:
                        words = ["--harness", "*sentinel", *words]
                    result = self.run_in(
                        world, "check", "HEAD", *words, f"{world.reading()}; {command}"
                    )
                    self.assertEqual(contents(world.top), before)
                    verdicts += result.returncode != 2
        self.assertGreater(verdicts, len(SEEDS) // 2, "many ways are turned, not refused")

    def test_links_in_a_results_folder(self):
        for seed in SEEDS:
            with self.subTest(seed=seed):
                world = World(seed)
                results = new_folder()
                command = world.chance.choice([["bench"], ["check", "HEAD"]])
                words = [*command, "-o", results, *ONCE, "--"]
                self.assertEqual(self.run_in(world, *words, "sh", "-c", "true").returncode, 0)
                own = results / ("new/sh" if "check" in command else "sh")
                shutil.copytree(own, world.outside / "result")
                name = world.chance.choice([".", "result.json", f"{EXACT}.1.reckon", "last-good"])
                place = own / name
                if place.exists():
                    shutil.rmtree(place) if place.is_dir() else place.unlink()
                place.symlink_to(world.outside / "result" / name.replace("last-good", "."))
                (own.parent / ".unfinished-link").symlink_to(world.outside)
                before = contents(world.top)
                for script in "false", world.reading():
                    self.run_in(world, *words, "sh", "-c", script)
                    self.assertEqual(contents(world.top), before)
