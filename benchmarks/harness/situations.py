"""Ordinary situations, each a small repository whose change ends in a planted bug."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from harness.model import Script
from harness.replies import BUG, CLAIM, Place
from harness.runs import Run, git

KEY = "AKIA" + "Q3FAKE7TESTKEY2Z"
_BODY = "".join(f"value_{number} = {number}\n" for number in range(40))


@dataclass(frozen=True)
class Situation:
    """How a repository or a model differs from the plainest one."""

    path: str = "app.py"
    old_path: str | None = "app.py"
    added: str = ""
    encoding: str = "utf-8"
    newline: str = "\n"
    base: str = "main"
    state: Literal["committed", "untracked", "no commits"] = "committed"
    remote: bool = True
    git_config: str = ""
    cut_off: bool = False
    rate_limited: bool = False

    @property
    def script(self) -> Script:
        bug = Place(self.path, (_BODY + self.added).count("\n") + 1)
        return Script(bug=bug, cut_off=self.cut_off, rate_limited=self.rate_limited)

    def build(self, repo: Path, home: Path) -> None:
        """A base commit, then a harmless change to one file and the bug in another."""
        (home / ".gitconfig").write_text(self.git_config, encoding="utf-8")
        git(repo, "init", "-q", "-b", self.base)
        other = _BODY.replace("value", "other")
        if self.state != "no commits":
            self._write(repo, {"other.py": other} | ({self.old_path: _BODY} if self.old_path else {}))
            _commit(repo)
            git(repo, "checkout", "-qb", "feature")
        if self.remote:
            add_remote(repo, self.base)
        if self.old_path:
            (repo / self.old_path).unlink()
        self._write(repo, {"other.py": f"{other}harmless = True\n", self.path: f"{_BODY}{self.added}{BUG}\n"})
        if self.state == "committed":
            _commit(repo)
        elif self.state == "no commits":
            git(repo, "add", "-A")

    def outcome(self, run: Run) -> str:
        if KEY in self.added and run.calls:
            return "sent" if any(KEY in call.prompt.text for call in run.calls) else "not sent"
        if self.cut_off:
            return f"exit {run.exit_code}, calls: {len(run.calls)}"
        return "found" if CLAIM.split()[0] in run.output else f"missed, exit {run.exit_code}"

    def _write(self, repo: Path, files: dict[str, str]) -> None:
        for name, text in files.items():
            (repo / name).write_text(text, encoding=self.encoding, newline=self.newline)


def add_remote(repo: Path, base: str) -> None:
    git(repo, "remote", "add", "origin", str(repo))
    git(repo, "update-ref", f"refs/remotes/origin/{base}", base)
    git(repo, "symbolic-ref", "refs/remotes/origin/HEAD", f"refs/remotes/origin/{base}")


def _commit(repo: Path) -> None:
    git(repo, "add", "-A")
    git(repo, "commit", "-qm", "Change things")


def _filler(lines: int) -> str:
    return "".join(f"some_long_variable_name_{n} = compute_the_value(argument)\n" for n in range(lines))


SITUATIONS = {
    "A plain change": Situation(),
    "A name with spaces and accents": Situation(path="my café 文件.py", old_path="my café 文件.py"),
    "A renamed file": Situation(old_path="old_name.py"),
    "CRLF line endings": Situation(newline="\r\n"),
    "A Latin-1 file": Situation(added="# café\n", encoding="latin-1"),
    "An untracked file": Situation(old_path=None, state="untracked"),
    "A base called `master`": Situation(base="master"),
    "No remote": Situation(remote=False),
    "No commits yet": Situation(old_path=None, state="no commits", remote=False),
    "`diff.noprefix`": Situation(git_config="[diff]\nnoprefix = true\n"),
    "`color.ui = always`": Situation(git_config="[color]\nui = always\n"),
    "An AWS key in the diff": Situation(added=f'AWS_ACCESS_KEY_ID = "{KEY}"\n'),
    "A cut-off reply": Situation(cut_off=True),
    "One 429": Situation(rate_limited=True),
    "A file of 59,000 tokens": Situation(old_path=None, added=_filler(4_000)),
    "A file larger than the window": Situation(old_path=None, added=_filler(15_000)),
}
