"""Which fixes are offered: those with several edits, and those that need an import."""

import pytest

from breakswhen.review.checks.names import missing_names
from support.model import finding

SOURCE = "import os\n\n\ndef shard(key):\n    return hash(key) % os.cpu_count()\n"
QUOTE = "    return hash(key) % os.cpu_count()"
FIX = "    return zlib.crc32(key) % os.cpu_count()"


def test_a_fix_that_lacks_its_import_is_withheld_and_never_applied(repo, model):
    repo.edit("app.py", SOURCE)
    model.finds(finding("app.py", QUOTE, fix=FIX, severity="nit"))
    (found,) = repo.run("review", "--json", "--apply-fixups").json["findings"]
    assert (found["fix"], "`zlib`" in found["fix_withheld"]) == (None, True)
    assert (repo.path / "app.py").read_text() == SOURCE


def test_a_fix_names_the_content_that_it_is_for(repo, model):
    repo.edit("app.py", SOURCE)
    model.finds(finding("app.py", QUOTE, fix="    return len(key) % os.cpu_count()"))
    (found,) = repo.run("review", "--json").json["findings"]
    assert found["fix_for"] == repo.git("hash-object", "app.py")


def with_edit(repo, model, quote, replacement, source=SOURCE):
    repo.edit("app.py", source)
    model.finds(finding("app.py", QUOTE, fix=FIX, more_edits=[{"quote": quote, "replacement": replacement}]))
    (found,) = repo.run("review", "--json").json["findings"]
    return found


def test_a_fix_that_brings_its_import_is_applied_whole(repo, model):
    found = with_edit(repo, model, "import os", "import os\nimport zlib")
    assert found["more_edits"] == [{"line": 1, "end_line": 1, "text": "import os\nimport zlib"}]
    assert repo.run("fix", 1).exit_code == 0
    assert (repo.path / "app.py").read_text() == SOURCE.replace(QUOTE, FIX).replace(
        "os\n", "os\nimport zlib\n"
    )


@pytest.mark.parametrize(
    ("quote", "source", "reason"),
    [
        ("import sys", SOURCE, "are not"),
        ("import os", f"import os\n{SOURCE}", "twice"),
        (QUOTE, SOURCE, "overlap"),
    ],
)
def test_one_edit_that_cannot_be_placed_withholds_all_of_a_fix(repo, model, quote, source, reason):
    found = with_edit(repo, model, quote, "import zlib", source)
    assert (found["fix"], found["more_edits"], reason in found["fix_withheld"]) == (None, [], True)


def missing(repo, path, before, after, neighbours=None):
    repo.commit(neighbours)
    with repo.change() as change:
        return missing_names(path, before.split("\n"), after.split("\n"), change.head)


@pytest.mark.parametrize(
    ("path", "source", "use", "name", "brought_by"),
    [
        ("a.py", "# zlib is quick\ndef f(k):\n    return OLD", "zlib.crc32(k)", "zlib", "import zlib"),
        ("a.py", "def g():\n    import re\ndef f(k):\n    return OLD", "re.escape(k)", "re", "import re"),
        (
            "a.py",
            "def f(k):\n    return OLD",
            "f'{reduce(max, k)}'",
            "reduce",
            "from functools import reduce",
        ),
        ("a.py", "from x import *\ndef f(k):\n    return OLD", "from_x(math.pi)", "math", "import math"),
        ("a.js", "function f(k) { return OLD; }", "path.join(k)", "path", "const path = require('path');"),
        (
            "a.ts",
            "const f = (k) => OLD; // useMemo",
            "useMemo(k)",
            "useMemo",
            "import {\n  useMemo,\n} from 'r';",
        ),
        (
            "a.tsx",
            "const f = (k) => OLD;",
            "<Spinner>Please wait</Spinner>",
            "Spinner",
            "import Spinner from 's';",
        ),
        (
            "a.go",
            "func f(k string) int { return OLD }",
            "rand.Intn(len(k))",
            "rand",
            'import (\n\t"math/rand"\n)',
        ),
        (
            "A.java",
            "class A { Object f(String k) { return OLD; } }",
            "Objects.hash(k, Math.PI)",
            "Objects",
            "import java.util.*;",
        ),
        ("a.kt", "fun f(k: Int) = OLD", "listOf(UUID.randomUUID())", "UUID", "import java.util.UUID"),
        (
            "a.rs",
            "fn f(k: u8) -> T { OLD }",
            "Some(HashMap::new())",
            "HashMap",
            "use std::collections::HashMap;",
        ),
        (
            "a.c",
            "#include <stdlib.h>\nint f(char *k) { return OLD; }",
            "abs(strlen(k))",
            "strlen",
            "#include <string.h>",
        ),
        ("a.cpp", "int f(int k) { return OLD; }", "std::max(k, 0)", "max", "#include <algorithm>"),
        (
            "A.cs",
            "class A { int F(string k) { return OLD; } }",
            "Regex.Escape(k)",
            "Regex",
            "using System.Text.RegularExpressions;",
        ),
        ("a.rb", "def f(k)\n  OLD\nend", "JSON.parse(format(k))", "JSON", "require 'json'"),
    ],
)
def test_a_name_needs_its_import_in_any_language(repo, path, source, use, name, brought_by):
    before, after = source.replace("OLD", "k"), source.replace("OLD", use)
    assert missing(repo, path, before, after) == [name]
    assert missing(repo, path, before, f"{brought_by}\n{after}") == []


@pytest.mark.parametrize(
    ("path", "source", "use"),
    [
        ("a.py", "def f(k):\n    return OLD\nclass Later: pass", "Later([n for n in k if n], key=len)"),
        ("a.js", "function f(k) { return OLD; }", "k.map((row) => row.id ?? Math.max(0, 'Os.x()'))"),
        ("a.js", "function f(k) { return OLD; }", "k.replace(/[A-Z]Foo/g, { Accept: 1 })"),
        ("a.go", "func f(k []int) T { return OLD }", "T{Size: helper(len(k))}"),
        ("a.sh", "OLD", "Anything.at(all)"),
    ],
)
def test_built_in_local_and_neighbouring_names_need_none(repo, path, source, use):
    neighbours = {"b.go": "func helper(n int) int { return n }\n"}
    assert missing(repo, path, source.replace("OLD", "k"), source.replace("OLD", use), neighbours) == []


@pytest.mark.parametrize(("path", "line"), [("a.py", "import os"), ("a.js", "import os from 'os'")])
def test_an_import_that_is_still_used_cannot_be_deleted(repo, path, line):
    assert missing(repo, path, f"{line}\nos.cpus()", "os.cpus()") == ["os"]
