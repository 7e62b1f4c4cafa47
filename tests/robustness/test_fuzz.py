"""Damaged input to each parser of ours. With `FUZZ_SCALE=100`, a hundred times as much."""

import json
import os
import random
import re
from collections import Counter

import pytest

from breakswhen.change.patch import open_patch
from breakswhen.engines import schema
from breakswhen.errors import Error
from breakswhen.findings import History, Review
from breakswhen.report import json as json_report
from breakswhen.report import markdown, sarif, terminal
from breakswhen.review.checks.entries import check
from breakswhen.review.checks.merge import merge
from breakswhen.review.checks.places import Code
from breakswhen.review.rank import rank
from breakswhen.review.reply import Reply
from breakswhen.review.scope import select
from breakswhen.scanners.results import ScannerFailed
from breakswhen.scanners.running import read_report
from breakswhen.scanners.table import scanners
from breakswhen.secrets import Masker
from breakswhen.settings import Settings
from breakswhen.store import versioned
from support.bugs import AFTER, QUOTE, the_bug

SCALE = int(os.environ.get("FUZZ_SCALE", "1"))
ODD_VALUES = [
    *(None, True, -1, 0, 2, 0.5, 10**30, float("inf"), float("nan"), [], {}, [[]], [None], {"text": 1}),
    *("", " ", "2", "`", "\0", "\ud83d", "\x1b[2J", "é\n\n", "../x", "x" * 3000, "custom", "requirement"),
    *("orders.py", "if not prices:", "    return 0", AFTER),
]


def seeds(count):
    return map(random.Random, range(count * SCALE))


def damaged_value(value, dice):
    """`value` with one part replaced, dropped or doubled."""
    if not (isinstance(value, dict | list) and value) or dice.random() < 0.03:
        return dice.choice(ODD_VALUES)
    copy = value.copy()
    key = dice.choice(list(value)) if isinstance(value, dict) else dice.randrange(len(value))
    if (luck := dice.random()) < 0.08:
        del copy[key]
    elif luck < 0.16 and isinstance(copy, list):
        copy.append(copy[key])
    else:
        copy[key] = damaged_value(copy[key], dice)
    return copy


def damaged_json(value, dice):
    for _ in range(dice.randint(1, 4)):
        value = damaged_value(value, dice)
    text = json.dumps(value)
    at = dice.randrange(len(text))
    return (
        text if dice.random() < 0.9 else text[:at] + dice.choice(["", '"', "}", "[" * 2000]) + text[at + 1 :]
    )


REPLY = {"findings": [the_bug(fix=f"{QUOTE} + 1", cwe=369, rule=None, same_as=None), the_bug(line=9)]}


def test_each_entry_of_a_reply_is_placed_or_set_aside_and_can_be_reported(buggy, record_property):
    settings, outcomes = Settings(rules=[{"text": "No division."}], fail_on="nit"), Counter()
    with buggy.change() as change:
        code = Code(change, select(change, settings))
        for dice in seeds(200):
            whole = REPLY | {"summary": "s", "walkthrough": []} if dice.random() < 0.3 else REPLY
            try:
                reply = schema.validate(schema.extract(damaged_json(whole, dice), Masker()), Reply)
            except schema.Unusable:
                outcomes["unusable"] += 1
                continue
            outcomes["read"] += 1
            checked = check(reply, "a:model", code, settings.rules)
            assert len(checked.findings) + len(checked.hidden) == len(reply.entries)
            for each in checked.findings:
                if each.line and not each.old_line:
                    assert each.quote == "\n".join(code.lines(each.file)[each.line - 1 : each.end_line])
            history = History(findings=tuple(merge(checked.findings, 0.4)))
            review = rank(Review("complete", hidden=checked.hidden, history=history), settings)
            for report in (json_report, sarif):
                json.loads(report.render(review), parse_constant=pytest.fail)
            for report in (terminal, markdown):
                assert b"\x1b" not in report.render(review, show_hidden=True, prompts=True).encode()
            assert versioned.load(History, versioned.dump(history)) == history
    record_property("outcomes", dict(outcomes))
    assert outcomes["read"] > outcomes["unusable"] > 0


PLACE = {"artifactLocation": {"uri": "a.py", "uriBaseId": "R"}, "region": {"startLine": 1, "endLine": 2}}
RULE = {"id": "r", "defaultConfiguration": {"level": "error"}, "properties": {"tags": ["CWE-89"]}}
RESULT = {"ruleIndex": 0, "message": {"text": "m"}, "locations": [{"physicalLocation": PLACE}]}
NOTICE = {"level": "error", "message": {"text": "no"}}
RUN = {
    "tool": {"driver": {"rules": [RULE]}},
    "originalUriBaseIds": {"R": {"uri": "file:///r/"}},
    "results": [RESULT, RESULT | {"ruleId": "r", "level": "warning", "suppressions": []}],
    "invocations": [{"executionSuccessful": False, "toolExecutionNotifications": [NOTICE]}],
}
AFFECTED = {"package": {"name": "p"}, "ranges": [{"type": "SEMVER", "events": [{"fixed": "1.2"}]}]}
ADVISORY = {"id": "G-1", "summary": "s", "affected": [AFFECTED], "database_specific": {"cwe_ids": ["CWE-1"]}}
PACKAGE = {
    "package": {"name": "p", "version": "1.0"},
    "groups": [{"ids": ["G-1"], "max_severity": "9.1"}],
    "vulnerabilities": [ADVISORY],
    "license_violations": ["GPL-3.0"],
}
MESSAGE = {"ruleId": "use-isnan", "message": "m", "line": 1, "endLine": 2, "fatal": False}
REPORTS = {
    "semgrep": {"runs": [RUN]},
    "eslint": [{"filePath": "a.js", "messages": [MESSAGE, MESSAGE]}],
    "osv-scanner": {"results": [{"source": {"path": "go.mod"}, "packages": [PACKAGE]}]},
}


@pytest.mark.parametrize("name", REPORTS)
def test_a_scanners_report_is_read_into_sound_values_or_is_a_failure(name, record_property):
    (scanner,), outcomes = (each for each in scanners(Settings().scanners) if each.name == name), Counter()
    for dice in seeds(500):
        try:
            output = read_report(scanner, damaged_json(REPORTS[name], dice).encode())
        except ScannerFailed:
            outcomes["failed"] += 1
            continue
        outcomes["read"] += 1
        assert isinstance(output.failure, str)
        for each in output.results:
            assert all(isinstance(text, str) for text in (each.path, each.rule, each.message, each.subject))
            assert all(isinstance(line, int | None) for line in (each.line, each.end_line))
    record_property("outcomes", dict(outcomes))
    assert set(outcomes) == {"read", "failed"}


GIT_PATCH = b"""\
diff --git a/gone.py b/gone.py
deleted file mode 100644
--- a/gone.py
+++ /dev/null
@@ -1 +0,0 @@
-g = 1
diff --git a/a.py b/b.py
similarity index 80%
rename from a.py
rename to b.py
--- a/a.py
+++ b/b.py
@@ -40,3 +40,3 @@
 before
-x = 1
+x = 1 / 0
 after
@@ -50 +50 @@
-y
+z
\\ No newline at end of file
diff --git "a/n\\303\\251w.py" "b/n\\303\\251w.py"
new file mode 100755
--- /dev/null
+++ "b/n\\303\\251w.py"
@@ -0,0 +1 @@
+n = 1
"""
PLAIN_PATCH = b"""\
--- old/a.py\t2020-01-01
+++ new/a.py\t2020-01-02
@@ -4,2 +4,3 @@
 before
+x = 1 / 0

--- old/d/b.py
+++ new/d/b.py
@@ -1 +1 @@
--- x
+++ y
"""
ODD_BYTES = [
    b"",
    b"0",
    b"9",
    b"99999999999",
    b"\n",
    b"\r",
    b"\0",
    b"\xe9",
    b" ",
    b"+",
    b"-",
    b"/",
    b"..",
    b'"',
]


def damaged_patch(dice):
    lines = dice.choice([GIT_PATCH, PLAIN_PATCH]).splitlines(keepends=True)
    for _ in range(dice.randint(1, 3)):
        row, luck = dice.randrange(len(lines)), dice.random()
        at = dice.randrange(len(lines[row]) + 1)
        if luck < 0.2:
            del lines[row]
        elif luck < 0.4:
            lines.insert(row, dice.choice(lines))
        else:
            lines[row] = lines[row][:at] + dice.choice(ODD_BYTES) + lines[row][at + dice.randint(0, 2) :]
    return b"".join(lines)


def test_a_damaged_patch_is_refused_clearly_or_shows_all_that_it_adds(repo, record_property):
    outcomes = Counter()
    for dice in seeds(60):
        patch = damaged_patch(dice)
        try:
            with open_patch(patch, repo.path, repo.env, Masker()) as change:
                scope = select(change, Settings())
        except Error as error:
            outcomes["refused" if "patch" in str(error) else f"{error} for {patch}"] += 1
            continue
        outcomes["read"] += 1
        shown = [line for file in scope.files for line in file.new]
        is_in_a_hunk = re.search(rb"\n@@ -[^@]*@@\n before\n(?:-x = 1\n)?\+x = 1 / 0\n", patch)
        assert not is_in_a_hunk or "x = 1 / 0" in shown or scope.coverage, patch
    record_property("outcomes", dict(outcomes))
    assert set(outcomes) == {"read", "refused"}


LINES = ["", "x", "y = 1", "\f", "c\rr", "@@ -1 +1 @@", "diff --git a/0 b/0", "-- a/x", "\\ No", "z" * 900]


def test_the_hunks_of_many_files_turn_each_old_one_into_the_new_one(repo):
    pairs = [
        ["\n".join(dice.choices(LINES, k=dice.choice([0, 1, 5, 60]))) for _ in range(2)]
        for dice in seeds(100)
    ]
    base, head = (repo.commit({str(n): pair[side] for n, pair in enumerate(pairs)}) for side in (0, 1))
    with repo.change(base, head) as change:
        files = select(change, Settings(max_files=len(pairs), max_lines=10**9)).files
    assert {file.path for file in files} == {str(n) for n, (old, new) in enumerate(pairs) if old != new}
    for file in files:
        lines = list(file.old)
        for hunk in reversed(file.hunks):
            lines[hunk.old.start - 1 : hunk.old.stop - 1] = file.added(hunk)
        assert lines == list(file.new)
