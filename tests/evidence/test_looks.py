import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from random import Random
from threading import Event

import pytest
import re2

from breakswhen.change import Git
from breakswhen.engines.looks import read_look
from breakswhen.evidence import Looker, gather, with_functions
from breakswhen.evidence.search import Query, Searcher
from breakswhen.findings import Look
from breakswhen.review.scope import select
from breakswhen.settings import Settings
from support.repo import Repo

TOKEN = "ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8cF0iL2oR4"
CART = "def total(items):\n    price = sum(items)\n    return price\n\n\ndef empty():\n    return []\n"
LONG = "".join(f"value_{n} = {n}\n" for n in range(1, 501))


@contextmanager
def looker(repo, ignore=(), **target):
    with repo.change(**target) as change:
        yield Looker(change, select(change, Settings(ignore=ignore)).files, ignore)


def show(repo, *look, ignore=(), **fields):
    with looker(repo, ignore) as it:
        return it.show([Look(*look, **fields)])[0]


def holds_after(repo, looks, edits):
    with looker(repo) as it:
        observations = it.observe(looks)
        assert it.still_holds(observations)
    for name, content in edits.items():
        repo.edit(name, content)
    with looker(repo) as it:
        return it.still_holds(observations)


def test_a_file_is_read_after_and_before_its_rename(repo):
    repo.commit({"cart.py": CART})
    repo.git("mv", "cart.py", "basket.py")
    repo.edit("basket.py", CART.replace("sum", "max"))
    assert show(repo, "read", "./basket.py", start=2, end=2) == (
        "=== read ./basket.py:2-2 (of 7 lines)\n2     price = max(items)"
    )
    assert "2     price = sum(items)" in show(repo, "read_before", "basket.py")
    assert "-    price = sum(items)\n2+    price = max(items)" in show(repo, "diff", "basket.py")
    assert show(repo, "diff") == "=== diff\n basket.py (renamed)"


def test_a_long_read_says_where_it_was_cut(repo):
    repo.commit({"long.py": LONG})
    assert show(repo, "read", "long.py").endswith("120 value_120 = 120\n... cut here: the next line is 121")
    assert show(repo, "read", "long.py", start=101, end=9999).endswith("the next line is 401")


@pytest.mark.parametrize(
    ("look", "advice"),
    [
        (Look("read", "cart.py"), "Did you mean shop/cart.py?"),
        (Look("read", "shop"), "It is a folder"),
        (Look("read", "shop/cart.py", start=99), "only 7 lines"),
        (Look("read", "shop/cart.py", start=5, end=2), "`end` is before `start`"),
        (Look("read", "link"), "No regular file"),
        (Look("read", "../../etc/passwd"), "No regular file"),
        (Look("search", pattern="total("), "not an RE2 pattern: missing )"),
        (Look("search"), "needs a `pattern`"),
        (Look("search", "nowhere", "total"), "No readable file"),
        (Look("list", "!"), "bad glob"),
        (Look("diff", "shop/cart.py"), "not a changed file"),
    ],
)
def test_a_mistaken_look_gets_advice(repo, look, advice):
    (repo.path / "link").symlink_to("shop/cart.py")
    repo.commit({"shop/cart.py": CART})
    with looker(repo) as it:
        assert advice in it.show([look])[0]


def test_a_notebook_is_read_and_searched_as_its_cells(repo):
    def cell(source):
        outputs = [{"output_type": "stream", "text": ["noise\n"] * 500}]
        return {"cell_type": "code", "outputs": outputs, "source": [source]}

    notebook = {"cells": [cell('name = "a"'), cell("print(name)")], "nbformat": 4}
    repo.commit({"plot.ipynb": json.dumps(notebook, indent=1)})
    text = show(repo, "read", "plot.ipynb")
    assert all(part in text for part in ('name = "a"', "print(name)"))
    assert len(text) < 200
    assert 'name = "a"' in show(repo, "search", pattern='= "a"|noise').split("\n")[-1]


def test_a_search_groups_hits_with_shipped_code_first(repo):
    repo.commit({"a/test_cart.py": "assert price\n", "shop/cart.py": CART, "node_modules/x/a.js": "price\n"})
    assert show(repo, "search", pattern=r"\bprice\b").split("\n")[1:] == [
        "in shop/cart.py:",
        "2 price = sum(items)  [in total]",
        "3 return price",
        "in a/test_cart.py:",
        "1 assert price",
    ]
    assert "cart.py" not in show(repo, "search", "*.js", "price")
    assert "1 price" in show(repo, "search", "node_modules", "price")


def test_a_search_counts_what_it_does_not_show(repo):
    repo.commit({f"m{n:02}.py": "use()\n" * 5 for n in range(12)})
    text = show(repo, "search", pattern="use")
    assert "in m00.py (2 more):" in text
    assert "30 matches are not shown, also in m10.py (5), m11.py (5)" in text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_search_reads_files_as_people_save_them(repo, encoding):
    repo.commit({"drop.sql": "DROP TABLE café\r\nSELECT 1\r\n".encode(encoding)})
    assert "\n1 DROP TABLE café" in show(repo, "search", pattern=r"\ADROP.*café$")


@pytest.mark.parametrize(
    "pattern",
    ["{}", "MASKED|{}", '= "(M|{})', r'= "\b|{}', "{}|filler", r"top\C*(MASKED|{})", "(?-m)^top|{}"],
)
def test_a_search_cannot_test_a_guess_at_a_secret(repo, pattern):
    repo.commit({"a.py": "filler\n" * 300, "keys.py": f'top = 1\nkey = "{TOKEN}"\n'})
    right, wrong = (show(repo, "search", pattern=pattern.format(guess)) for guess in ("ghp_aB", "ghp_zz"))
    assert right.split("\n")[1:] == wrong.split("\n")[1:]
    assert 'key = "MASKED_SECRET' in show(repo, "search", pattern='key = "')


def test_no_look_reaches_an_ignored_file_or_credentials(repo):
    hidden = {"private/plan.py": "launch = 1\n", ".env": "launch=2\n", ".netrc": "machine launch\n"}
    repo.commit({"app.py": "x = 1\n", **hidden}, "Add the launch")
    repo.git("mv", ".netrc", "notes.txt")
    repo.edit("private/plan.py", "launch = 3\n")
    kinds = ("read", "read_before", "diff", "history", "list")
    looks = [Look(kind, path) for kind in kinds for path in (*hidden, "notes.txt", "a/../private/plan.py")]
    with looker(repo, ["private/"]) as it:
        assert "launch" not in "".join(it.show(looks))
        assert it.show([Look("search", pattern="l.unch"), Look("list"), Look("diff")]) == [
            "=== search /l.unch/\nNo match.",
            "=== list\n app.py",
            "=== diff\nNo readable file changes.",
        ]
        with it.export() as folder:
            assert [file.name for file in folder.rglob("*")] == ["app.py"]


def test_a_folder_lists_its_children_and_a_glob_its_matches(repo):
    repo.commit({"src/a.py": "", "src/deep/b.py": "", "src/deep/c.js": ""})
    assert show(repo, "list", "src/") == "=== list src/\n a.py\n deep/"
    assert show(repo, "list", "**/*.py") == "=== list **/*.py\n src/a.py\n src/deep/b.py"


def test_history_shows_earlier_commits_of_those_lines_masked(repo):
    repo.commit({"cart.py": CART}, "Start")
    guarded = CART.replace("sum(items)", f'sum(items or [], "{TOKEN}")')
    repo.commit({"cart.py": guarded}, f"Survive no items\n\nIt crashed\nfor {TOKEN}.")
    base = repo.commit({"cart.py": guarded.replace("return []", "return ()")}, "Use a tuple")
    head = repo.commit({"cart.py": "import os\n" * 5 + CART}, "Undo the guard")
    repo.commit({"cart.py": guarded}, "Mend it later")
    with looker(repo, base=base, head=head) as it:
        assert it.show([Look("history", "cart.py", start=7, end=7)])[0].split("\n")[1:] == [
            "commit: Survive no items",
            "> It crashed for MASKED_SECRET.",
            "-    price = sum(items)",
            '+    price = sum(items or [], "MASKED_SECRET")',
            "commit: Start",
            "... it added the file",
        ]


def test_history_stops_where_the_file_had_an_ignored_name(repo):
    repo.commit({"private/cart.py": CART.replace("sum", "launch")}, "Start")
    (repo.path / "private/cart.py").unlink()
    repo.commit({"cart.py": CART}, "Publish")
    assert "launch" not in show(repo, "history", "cart.py", ignore=["private/"])


def test_a_manifest_that_once_held_a_secret_is_read_but_has_no_history(repo):
    repo.commit({"secret.yaml": "kind: Secret\nstringData:\n  word: launch\n"})
    repo.commit({"secret.yaml": "kind: ExternalSecret\n"})
    assert "1 kind: ExternalSecret" in show(repo, "read", "secret.yaml")
    assert "launch" not in show(repo, "history", "secret.yaml")


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
def test_history_fetches_nothing_into_an_incomplete_clone(repo, tmp_path, option):
    repo.commit({"cart.py": CART}, "Start")
    repo.commit({"cart.py": CART.replace("sum", "max")}, "Take the dearest")
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", option, f"file://{repo.path}", str(tmp_path / "clone"))
    clone = Repo(tmp_path / "clone", repo.env)
    objects = clone.git("count-objects", "-v")
    assert "No earlier commit" in show(clone, "history", "cart.py", start=2, end=2)
    assert clone.git("count-objects", "-v") == objects


@pytest.mark.parametrize(
    ("spans", "edited", "holds"),
    [
        ([(10, 20)], "import os\n" + LONG, True),
        ([(10, 20)], LONG.replace("= 15\n", "= 0\n"), False),
        ([(10, 20)], LONG.replace("= 25\n", "= 0\n"), True),
        ([(1, 20)], "import os\n" + LONG, False),
        ([(490, 500)], "import os\n" + LONG, True),
        ([(490, 500)], LONG + "more = 1\n", False),
        ([(10, 20), (21, 30)], LONG.replace("= 20\n", "= 20\nbetween = 1\n"), False),
        ([(10, 20)], "", False),
    ],
    ids=range(8),
)
def test_a_read_holds_while_its_lines_stand_together(repo, spans, edited, holds):
    repo.commit({"long.py": LONG})
    looks = [Look("read", "long.py", start=start, end=end) for start, end in spans]
    assert holds_after(repo, looks, {"long.py": edited}) == holds


@pytest.mark.parametrize(
    ("look", "edits", "holds"),
    [
        (Look("search", pattern="price"), {"cart.py": "import os\n" + CART}, True),
        (Look("search", pattern="price"), {"new.py": "price = 1\n"}, False),
        (Look("read", "new.py"), {"new.py": "price = 1\n"}, False),
        (Look("list"), {"new.py": "price = 1\n"}, False),
        (Look("history", "cart.py"), {"new.py": "price = 1\n"}, True),
    ],
)
def test_another_look_holds_while_it_shows_the_same(repo, look, edits, holds):
    repo.commit({"cart.py": CART})
    assert holds_after(repo, [look], edits) == holds


def test_threads_share_a_looker(repo):
    repo.commit({f"part{n}/m.py": f"name_{n} = 1\n" for n in range(8)})
    with looker(repo) as it, ThreadPoolExecutor(8) as pool:
        texts = pool.map(lambda n: it.show([Look("search", f"part{n}", "name")])[0], range(8))
        assert [text.split("\n")[-1] for text in texts] == [f"1 name_{n} = 1" for n in range(8)]


def listings(repo):
    with repo.change() as change:
        files = select(change, Settings()).files
        parts = {file: file.hunks for file in files}
        gathered = (gather(change, files, context=context).show(parts) for context in (True, False))
        return [with_functions(change, parts), *gathered]


def function(name, length):
    return f"def {name}():\n" + "".join(f"    {name}_{n} = {n}\n" for n in range(length)) + "\n\n"


def test_a_short_function_is_shown_whole_and_a_long_one_by_its_heading(repo):
    code = function("other", 10) + function("short", 40) + function("long", 200)
    repo.commit({"app.py": code})
    repo.edit(
        "app.py", code.replace("short_20 = 20", "short_20 = 0").replace("long_100 = 100", "long_100 = 0")
    )
    text = listings(repo)[0].text
    assert all(part in text for part in ("def short", "short_0 ", "short_39 ", "def long", "long_90 "))
    assert not any(part in text for part in ("other", "long_50 "))


def test_enclosing_functions_keep_to_their_budget(repo):
    code = "".join(function(f"step{n}", 60) for n in range(100))
    repo.commit({"app.py": code})
    repo.edit("app.py", code.replace("_30 = 30", "_30 = 0"))
    enclosed, _, alone = listings(repo)
    assert 5_000 < len(enclosed.text) - len(alone.text) < 11_000


def test_a_listing_keeps_its_digest_when_only_line_numbers_change(repo):
    def after(padding, value):
        moved, rest = function("moved", 12), "\n" * padding + LONG + function("edited", 3)
        repo.commit({"a.py": rest + moved, "b.py": rest})
        repo.edit("a.py", rest.replace("edited_1 = 1", f"edited_1 = {value}"))
        repo.edit("b.py", rest + moved)
        return listings(repo)

    for first, shifted, edited in zip(after(0, 7), after(700, 7), after(700, 8), strict=True):
        assert "moved unchanged to b.py" in first.text
        assert first.text != shifted.text
        assert first.digest == shifted.digest != edited.digest


def test_no_look_however_odd_raises_or_floods(repo):
    repo.commit({"a.py": LONG, "wide.js": "x" * 100_000 + "\ny\n" * 9, 'é "b".py': CART, "gone.py": CART})
    repo.edit("a.py", "import os\n" + LONG[50:] + CART)
    repo.edit("wide.js", "z" * 100_000 + "\ny\n" * 9)
    (repo.path / "gone.py").unlink()
    paths = ("", "a.py", "wide.js", 'é "b".py', "gone.py", "\0", "\n", "[", "\\", "**", "--all", "{a,b}" * 20)
    patterns = ("", "^", "$", "x*", r"\C", r"\Q\z", "\n", "(?s).+", "\ud800", "a{999}{999}", "\\", "[^a]")
    numbers = (None, 0, -3, 1, 2, 7, 499, 10**12)
    kinds, pick = ("read", "read_before", "search", "list", "diff", "history"), Random(0).choice
    looks = [Look(pick(kinds), pick(paths), pick(patterns), pick(numbers), pick(numbers)) for _ in range(600)]
    with looker(repo) as it:
        assert max(map(len, it.show(looks))) < 13_000
        observations = it.observe(looks)
    with looker(repo) as it:
        assert it.still_holds(observations)


PIECES = (
    *("value", "price", "total", "_4", " = ", "é", "x", ".", ".*", "+", "?", "{2}", "{1000}", "|", "(", ")"),
    *("(?i)", "(?s)", "(?P<n>a)", "[^a]", r"\b", r"\B", r"\s", r"\w+", r"\pL", r"\A", r"\z", "^", "$", "\\"),
)


def test_a_search_among_others_shows_what_it_shows_alone_and_misses_no_file(repo):
    files = {"a.py": CART, "b.py": "é = value_4\r\nx\r\n", "c/d.txt": "total", "c/e.txt": "\n", "f.txt": ""}
    repo.commit(files)
    random = Random(1)
    patterns = ["".join(random.choices(PIECES, k=random.randint(1, 4))) for _ in range(300)]
    looks = [Look("search", random.choice(("", "c")), pattern) for pattern in patterns]
    with looker(repo) as together, looker(repo) as alone:
        texts = together.show(looks)
        assert texts == [alone.show([look])[0] for look in looks]
    for look, text in zip(looks, texts, strict=True):
        if "not an RE2 pattern" not in text:
            matching = {
                path
                for path, content in files.items()
                if path.startswith(look.path)
                and any(re2.search(look.pattern, s) for s in content.splitlines())
            }
            assert set(re.findall(r"(?m)^in (\S+?)(?: \(\d+ more\))?:$", text)) == matching, look


def test_searches_too_large_for_one_pass_still_find_their_lines(repo, monkeypatch):
    monkeypatch.setattr("breakswhen.evidence.search._MEMORY_OF_A_PASS", 100)
    repo.commit({"cart.py": CART, "long.py": LONG})
    assert show(repo, "search", pattern="def empty").endswith("in cart.py:\n6 def empty():")


def test_a_pattern_that_is_too_slow_is_given_up_alone(repo, monkeypatch):
    monkeypatch.setattr("breakswhen.evidence.search._SECONDS_OF_GRACE", 0.02)
    repo.commit({"cart.py": CART, "noise.txt": "".join(Random(0).choices("an" * 99 + "\n", k=200_000))})
    with looker(repo) as it:
        slow, usual = it.show([Look("search", pattern=each) for each in ("a.{60}q", "def empty")])
    assert "too slow" in slow
    assert usual.endswith("6 def empty():")


def test_a_search_says_when_it_stopped_counting_files(repo):
    repo.commit({f"m{n:02}.py": "use()\n" * 2 for n in range(40)})
    assert "... 20 or more matches are not shown" in show(repo, "search", pattern="use")


def test_a_tree_that_was_unpacked_meanwhile_is_searched_without_git(repo, monkeypatch):
    repo.commit({"cart.py": CART})
    with repo.change() as change:
        searcher, paths = Searcher(change.head), frozenset(["cart.py"])
        searcher.prepare(paths, Event())
        monkeypatch.delattr(Git, "attempt")
        assert searcher.search(Query.of("def empty", paths)) == ["in cart.py:", "6 def empty():"]
        monkeypatch.undo()


def test_any_entry_of_a_reply_is_refused_or_answered(repo):
    repo.commit({"a.py": LONG})
    odd = (
        None,
        True,
        -1,
        2.0,
        1e99,
        "7",
        "²",
        "٣",
        "9" * 5000,
        [],
        {"a": 1},
        "",
        "\ud800",
        "a.py",
        "../" * 999,
    )
    kinds, random = ("read", " Read-Before", "grep", "ls", "diff", "history", "rm", None, 3), Random(2)
    names = ("path", "file", "pattern", "start", "end")
    entries = [
        {"kind": random.choice(kinds), **{name: random.choice(odd) for name in random.sample(names, 3)}}
        for _ in range(400)
    ]
    looks = list(filter(None, map(read_look, [*entries, *odd])))
    with looker(repo) as it:
        texts = it.show(looks)
    assert len(texts) > 200
    assert all(text.startswith("=== ") and len(text.encode()) < 13_000 for text in texts)
