"""The steps of action.yml, on shallow clones and against a mock of GitHub."""

import base64
import json
import os
import sys

from harness import must, new_folder, not_sanitized
from mock_github import BOT, REPOSITORY, TOKEN, Api, Job
from repositories import RepositoryCase, git

SUITE = "build = cc -g -O1 p.c -o p\nmeasures = heap\nruns = 1\n[block]\ncommand = ./p\n"
LOGIN = base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()


def holding(hundreds):
    """p.c, whose fourth line allocates so many hundreds of bytes."""
    return f"""#include <stdlib.h>
int main(void)
{{
    void *volatile block = malloc(100 * {hundreds});
    free(block);
}}
"""


@not_sanitized
class ActionCase(RepositoryCase):
    """self.folder is the repository on the server."""

    def setUp(self):
        super().setUp()
        self.api = Api()
        self.addCleanup(self.api.close)
        self.first = self.commit({"p.c": holding(10000), "reckon.ini": SUITE})

    def tip(self, name):
        return git(self.folder, "rev-parse", name)

    def add_commits(self, branch, count, start):
        commit = f"commit refs/heads/{branch}\ncommitter T <t@example.invalid> 1 +0000\n"
        commit += f"data {len(branch)}\n{branch}\n"
        stream = f"{commit}from {self.tip(start)}\n" + commit * (count - 1)
        must("git", "fast-import", "--quiet", input=stream, cwd=self.folder)

    def merge(self, first, second):
        words = ["commit-tree", f"{second}^{{tree}}", "-p", first, "-p", second, "-m", "Merge"]
        return git(self.folder, *words)

    def check_out(self, commit):
        """As actions/checkout does by default, with the token where old and new versions put it."""
        self.clone, self.runner = new_folder(), new_folder()
        git(self.clone, "init", "--quiet")
        git(self.clone, "remote", "add", "origin", self.folder.as_uri())
        git(self.clone, "fetch", "--quiet", "--depth=1", "origin", self.tip(commit))
        git(self.clone, "checkout", "--quiet", "FETCH_HEAD")
        included = self.runner / "git-credentials-1.config"
        header = f'[http "{self.api.url}/"]\nextraheader = AUTHORIZATION: basic {LOGIN}\n'
        included.write_text(header)
        with open(self.clone / ".git/config", "a") as config:
            config.write(f'{header}[includeIf "gitdir:{self.clone}/.git"]\npath = {included}\n')

    def job(self, kind, event, ref="refs/heads/main", last=None, **inputs):
        file = self.runner / "event.json"
        file.write_text(json.dumps({"repository": {"default_branch": "main"}, **event}))
        environment = {
            **self.environment,
            "GITHUB_API_URL": self.api.url,
            "GITHUB_SERVER_URL": self.api.url,
            "GITHUB_EVENT_NAME": kind,
            "GITHUB_EVENT_PATH": file,
            "GITHUB_REF": ref,
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_TOKEN": TOKEN,
            "GITHUB_WORKSPACE": self.clone,
            # The Python of the tests, without the slow wrapper of a version manager.
            "PATH": f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}",
            "RUNNER_TEMP": self.runner,
            "no_proxy": "*",
        }
        return Job(environment, inputs, last)

    def pull_request(self, source=REPOSITORY, merged=True, **how):
        """Of the branch `topic`. The event's base is out of date, as it can be."""
        self.check_out(self.merge("main", "topic") if merged else "topic")
        head = {"sha": self.tip("topic"), "repo": {"full_name": source}}
        base = {"sha": self.first if merged else self.tip("main")}
        request = {"number": 7, "head": head, "base": base}
        return self.job("pull_request", {"pull_request": request}, **how)


class Baselines(ActionCase):
    def assert_range(self, job, baseline, commits):
        self.assertEqual(job.status, 0, job.log)
        self.assertEqual(job.values["steps.prepare.outputs.baseline"], self.tip(baseline))
        listed = git(self.clone, "rev-list", f"{self.tip(baseline)}..HEAD").split()
        self.assertEqual(len(listed), commits)

    def push(self, branch, before, **inputs):
        self.check_out(branch)
        return self.job("push", {"before": before}, f"refs/heads/{branch}", "prepare", **inputs)

    def test_a_pull_request_gets_all_its_commits_but_not_the_whole_history(self):
        self.add_commits("main", 300, "main")
        self.add_commits("topic", 20, "main~30")
        self.assert_range(self.pull_request(last="prepare"), "main", 21)
        self.assertEqual(git(self.clone, "rev-parse", "--is-shallow-repository"), "true")
        self.assert_range(self.pull_request(merged=False, last="prepare"), "main~30", 20)

    def test_commits_of_the_base_stay_out_of_the_range(self):
        # The merge is a short way from main to the root, past the commits that topic starts on.
        self.add_commits("main", 40, "main")
        self.add_commits("topic", 1, "main~37")
        git(self.folder, "update-ref", "refs/heads/main", self.merge("main", self.first))
        self.assert_range(self.pull_request(last="prepare"), "main", 2)

    def test_pushes(self):
        self.assert_range(self.push("main", "0" * 40), "main", 0)
        self.add_commits("main", 40, "main")
        self.add_commits("topic", 2, "main~3")
        self.assert_range(self.push("main", self.tip("main~20")), "main~20", 20)
        self.assert_range(self.push("topic", "0" * 40), "main~3", 2)
        self.assert_range(self.push("main", "1" * 40), "main~1", 1)
        git(self.folder, "tag", "--message", "Pinned", "pinned", "main~30")
        self.assert_range(self.push("main", self.tip("main~1"), baseline="pinned"), "main~30", 30)

    def test_a_store_gets_the_whole_history(self):
        self.add_commits("main", 40, "main")
        self.assert_range(self.push("main", self.tip("main~1"), store="store"), "main~1", 1)
        self.assertEqual(git(self.clone, "rev-list", "--count", "HEAD"), "41")

    def test_the_server_gets_the_token_once(self):
        self.check_out("main")
        git(self.clone, "remote", "set-url", "origin", f"{self.api.url}/project")
        self.assertEqual(self.job("push", {}, baseline="pinned").status, 2)
        self.assertEqual(self.api.requests[0], ("GET /project/info/refs", f"Basic {LOGIN}"))

    def test_refusals(self):
        self.check_out("main")
        for kind, inputs, phrase in [
            ("pull_request_target", {}, "Use pull_request"),
            ("push", {"name": "a\n::notice::b"}, "The name may have"),
            ("push", {"baseline": "main:other"}, "must be a branch"),
            ("push", {"baseline": "--version"}, "couldn't find remote ref --version"),
        ]:
            job = self.job(kind, {}, **inputs)
            (command,) = job.commands()
            self.assertEqual(job.status, 2)
            self.assertRegex(command, f"^::error::.*{phrase}")


class Reports(ActionCase):
    def setUp(self):
        super().setUp()
        git(self.folder, "checkout", "--quiet", "-b", "topic")

    def test_one_comment_follows_the_pull_request(self):
        person = {"login": "person", "type": "User"}
        for body in ["<!-- reckon: reckon -->\nA quotation", *["Fine"] * 100]:
            self.api.add(body, person)
        self.api.add("<!-- reckon: other -->\nAnother job's", BOT)
        others = json.dumps(self.api.comments)

        # Two changes of 2% each pass, and add up to a drift.
        store = new_folder()
        git(self.folder, "checkout", "--quiet", "main")
        for size in 10000, 10200:
            self.commit({"p.c": holding(size), ".gitignore": "p\n"})
            saved = self.reckon("bench", "--save", "--store", store, "-o", new_folder())
            self.assertEqual(saved.returncode, 0, saved.stderr)
        git(self.folder, "checkout", "--quiet", "-B", "topic")
        self.commit({"p.c": holding(10400)})
        job = self.pull_request(store=str(store))
        self.assertEqual((job.status, job.commands()), (0, []), job.log)
        self.assertRegex(job.summary, "(?s)Passed.*drift")
        self.assertEqual(json.dumps(self.api.comments), others)

        self.commit({"p.c": holding("20000 /* @someone #12 https://a.invalid */")})
        job = self.pull_request()
        self.assertEqual(job.status, 1, job.log)
        self.assertRegex(job.commands()[0], r"^::error file=p\.c,line=4\b")
        self.assertIn("<html", job.artifacts["reckon"])
        ((key, folders),) = job.saved
        self.assertTrue(key.endswith(self.tip("main")), key)
        self.assertEqual(folders, ["builds"])
        body = self.api.comments[-1]["body"]
        self.assertIn("https://github.invalid/artifact", body)
        for text in (body, job.summary):
            self.assertIn("p.c:4", text)
            self.assertIn("someone", text)
            self.assertNotRegex(text, r"@someone|#12|://a")

        self.commit({"p.c": holding(10000)})
        self.assertEqual(self.pull_request().status, 0)
        self.assertEqual(json.dumps(self.api.comments[:-1]), others)
        self.assertRegex(self.api.comments[-1]["body"], f"(?s)Passed.*{self.tip('topic')}")

    def test_verdicts_and_trailers_need_no_write_access(self):
        self.commit({"p.c": holding(20000)})
        self.api.is_read_only = True
        job = self.pull_request(source="fork/project")
        self.assertEqual((job.status, self.api.requests), (1, []), job.log)
        self.assertIn("regressed", job.summary)

        # The trailer is deeper than the first fetch. What it accepts is still worth a comment.
        git(self.folder, "commit", "--amend", "--message", "Do more\n\nReckon-Accept: block")
        self.add_commits("topic", 20, "topic")
        job = self.pull_request()
        self.assertEqual(job.status, 0, job.log)
        self.assertIn("accepted", job.summary)
        self.assertNotIn("shallow", job.summary)
        self.assertNotIn("::error", "".join(job.commands()))
        self.assertRegex(job.commands()[-1], "^::warning::.*pull-requests: write")

    def test_a_build_has_no_token_and_gives_no_commands(self):
        seen = new_folder() / "seen"
        script = f"""(env; git config --list) >>{seen}
            printf '::add-mask::a\\n##[warning]b\\n'; exit 1"""
        self.commit({"build.sh": script})
        job = self.pull_request(arguments="--build 'sh build.sh'")
        self.assertEqual(job.status, 2, job.log)
        self.assertIn("::add-mask::a", job.log)
        self.assertEqual([c for c in job.commands() if not c.startswith("::error")], [])
        self.assertIn("No verdict", self.api.comments[0]["body"])
        self.assertIn("GITHUB_WORKSPACE=", seen.read_text())
        readable = seen.read_text() + git(self.clone, "config", "--list")
        self.assertNotRegex(readable, f"{TOKEN}|{LOGIN}|GITHUB_OUTPUT")

    def test_an_input_is_not_code(self):
        self.commit({})
        job = self.pull_request(arguments='"--$(touch ran)"', comment="false")
        self.assertEqual((job.status, self.api.requests), (2, []), job.log)
        self.assertIn("--$(touch ran)", job.log)
        self.assertIn("No verdict", job.summary)

    def test_a_long_report_is_cut_to_fit_a_comment(self):
        names = "".join(f"[gone-{number}-{'x' * 80}]\ncommand = ./p\n" for number in range(700))
        git(self.folder, "checkout", "--quiet", "main")
        self.commit({"reckon.ini": SUITE + names})
        git(self.folder, "checkout", "--quiet", "-B", "topic")
        self.commit({"reckon.ini": SUITE})
        job = self.pull_request()
        self.assertGreater(len(job.summary), 65536, job.log[-1000:])
        self.assertIn("The rest of the report", self.api.comments[0]["body"])
