"""Reading diffs, against real git."""

import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from breakswhen.change import Entry
from breakswhen.change.diff import Blob, fewest_changed_lines
from breakswhen.change.patch import open_patch
from breakswhen.review.scope import select
from breakswhen.secrets import Masker
from breakswhen.settings import Settings
from support.model import finding
from support.repo import Repo

NAMES = [
    "a.py",
    "é.py",
    "t\tb.py",
    "d b/f.py",
    'q"uote.py',
    "new\nline.py",
    "-dash.py",
    "x b/y.py",
    ":(top)*",
]
LINES = [
    "",
    "x",
    "y = 1",
    "\f",
    "a\u2028diff --git a/z b/z",
    "@@ -1 +1 @@",
    "-- a/x",
    "++ b/x",
    "\\ No",
    "c\rr",
]

texts = st.builds(
    lambda lines, ending, last: ending.join(lines) + ending * last,
    st.lists(st.sampled_from(LINES), max_size=12),
    st.sampled_from(["\n", "\n", "\r\n"]),
    st.booleans(),
)
trees = st.dictionaries(st.sampled_from(NAMES), texts, max_size=4)
with_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)


def commit_exactly(repo, files):
    for name in NAMES:
        (repo.path / name).unlink(missing_ok=True)
    return repo.commit(files)


def replayed(file):
    lines = list(file.old)
    for hunk in reversed(file.hunks):
        lines[hunk.old.start - 1 : hunk.old.stop - 1] = file.added(hunk)
    return lines


@with_fixtures
@given(before=trees, after=trees)
def test_the_hunks_turn_each_old_file_into_the_new_one(repo, before, after):
    with repo.change(commit_exactly(repo, before), commit_exactly(repo, after)) as change:
        files = select(change, Settings()).files
    assert {side.path for file in files for side in file.entry.sides} == {
        name for name in NAMES if before.get(name) != after.get(name)
    }
    for file in files:
        text = after.get(file.path, "").replace("\r\n", "\n")
        contents = (before.get(file.entry.sides[0].path, "").encode(), after.get(file.path, "").encode())
        assert fewest_changed_lines(file.entry, *contents) <= file.size
        assert replayed(file) == list(file.new) == (text.removesuffix("\n").split("\n") if text else [])


@with_fixtures
@given(before=trees, after=trees)
def test_a_patch_read_without_its_repository_has_the_same_lines(repo, tmp_path, before, after):
    base, head = commit_exactly(repo, before), commit_exactly(repo, after)
    repo.git("diff", "--no-renames", f"--output={tmp_path}/patch", base, head)
    with open_patch((tmp_path / "patch").read_bytes(), tmp_path / "home", repo.env, Masker()) as change:
        scope = select(change, Settings())
    named = {side.path for file in scope.files for side in file.entry.sides} | {
        c.file for c in scope.coverage
    }
    assert named == {name for name in NAMES if before.get(name) != after.get(name)}
    for file in scope.files:
        lines = after.get(file.path, "").replace("\r\n", "\n").split("\n")
        assert all(file.new[n - 1] == lines[n - 1] for n in change.excerpts.get(file.path, ()))


PATCH = (
    b"diff --git a/gone.py b/gone.py\ndeleted file mode 100644\n"
    b"--- a/gone.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-g = 1\n"
    b"diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n"
    b"@@ -40,3 +40,3 @@\n before\n-x = 1\n+x = 1 / 0\n after\n"
    b"diff --git a/new.py b/new.py\nnew file mode 100644\n"
    b"--- /dev/null\n+++ b/new.py\n@@ -0,0 +1 @@\n+n = 1\n"
)


@pytest.mark.parametrize(
    "saved",
    [
        PATCH,
        PATCH.replace(b"\n", b"\r\n"),
        b"\xef\xbb\xbf" + PATCH,
        PATCH.decode().replace("\n", "\r\n").encode("utf-16"),
        PATCH.rstrip(),
        b"\n\n" + PATCH + b"\n\n",
        PATCH.replace(b" a/", b" ").replace(b" b/", b" "),
    ],
)
def test_a_patch_needs_no_repository_however_it_was_saved(env, tmp_path, model, saved):
    nowhere = Repo(tmp_path / "home", env)
    clean = nowhere.run("--show-prompt", "--diff", "-", stdin=PATCH).stdout
    assert nowhere.run("--show-prompt", "--diff", "-", stdin=saved).stdout == clean
    model.finds(finding("a.py", "x = 1 / 0"))
    report = nowhere.run("--json", "--diff", "-", stdin=saved).json
    assert [each["file"] for each in report["coverage"]] == ["a.py", "gone.py", "new.py"]
    assert (report["status"], [each["line"] for each in report["findings"]]) == ("complete", [41])


@pytest.mark.parametrize("state", ["unapplied", "applied", "committed"])
def test_a_patch_that_fits_the_checkout_gets_its_whole_files(repo, state):
    repo.commit(
        {"a.py": "pad\n" * 39 + "before\nx = 1\nafter\n", "gone.py": "g = 1\n", "other.py": "o = 1\n"}
    )
    if state != "unapplied":
        repo.git("apply", stdin=PATCH)
    if state == "committed":
        repo.commit()
    with open_patch(PATCH, repo.path, repo.env, Masker()) as change:
        assert [entry.status for entry in change.entries] == ["modified", "deleted", "added"]
        assert (change.head.lines("a.py")[0], "other.py" in change.head) == ("pad", True)


@pytest.mark.parametrize("text", [b"hello\n", PATCH.replace(b"a.py", b"../a.py"), PATCH[:-30]])
def test_what_is_no_usable_patch_is_an_error_and_never_an_empty_change(repo, text):
    run = repo.run("--diff", "-", stdin=text)
    assert (run.exit_code, "patch" in run.stderr) == (2, True)


def test_a_name_that_is_not_utf_8_is_reviewed(repo, model):
    repo.edit(os.fsdecode(b"caf\xe9.py"), "x = 1\n")
    assert repo.run("--json").json["coverage"] == [
        {"file": "caf\\xe9.py", "status": "reviewed", "reason": None}
    ]


@pytest.mark.parametrize("name", NAMES)
def test_a_finding_lands_on_the_right_line_of_an_awkward_file(repo, model, name):
    repo.edit(name, "a = '\f'\r\nb = '\u2028'\r\nc = 1 / 0\r\n")
    model.finds(finding(name, "c = 1 / 0"))
    assert [(each["file"], each["line"]) for each in repo.run("--json").json["findings"]] == [(name, 3)]


def test_a_huge_file_is_known_to_differ_much_or_little_without_a_diff():
    entry = Entry("a", Blob("a", "100644", "old"), Blob("a", "100644", "new"))
    lines = [b"%d\n" % number for number in range(60_000)]
    old = b"".join(lines)
    assert fewest_changed_lines(entry, old, b"".join(reversed(lines))) > 29_000
    assert fewest_changed_lines(entry, old, old.replace(b"\n77\n", b"\nx\n")) <= 2
