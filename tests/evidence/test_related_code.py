"""What is shown beside the diff, and what never is."""

import re
from pathlib import Path

import pytest

from support.bugs import aws_key
from support.repo import Repo


def filler(count, prefix="pad"):
    return "".join(f"def {prefix}{n}():\n    return {n}\n\n\n" for n in range(count))


def test_the_whole_of_an_edited_function_is_shown_and_far_code_is_not(repo, listing):
    body = "def settle(order):\n    fee = 12345\n" + "    order.step()\n" * 15 + "    return order.total\n"
    repo.commit({"a.py": filler(150) + body + filler(150, "later")})
    repo.edit("a.py", filler(150) + body.replace("order.total", "order.net") + filler(150, "later"))
    text = listing(repo).text
    assert "def settle(order):" in text
    assert "fee = 12345" in text
    assert "def pad3()" not in text


def test_a_removed_function_brings_the_caller_that_it_strands(repo, listing):
    repo.commit({"a.py": "def net_price():\n    return 1\n", "b.py": "def pay():\n    return net_price()\n"})
    (repo.path / "a.py").unlink()
    assert "=== b.py (unchanged; uses net_price)" in listing(repo).text


def test_an_edited_method_brings_its_supertype_and_its_sibling(repo, listing):
    method = "class {}:\n    def open_stream(self):\n        return {}\n"
    repo.commit(
        {
            "base.py": method.format("Store", 100),
            "disk.py": method.format("DiskStore(Store)", 200),
            "web.py": method.format("WebStore(Store)", 300),
        }
    )
    repo.edit("disk.py", method.format("DiskStore(Store)", 201))
    assert listing(repo).shown.keys() == {"base.py", "disk.py", "web.py"}


@pytest.mark.parametrize(
    ("before", "after", "other", "use"),
    [
        ("LEASE_TIME = 30\n", "LEASE_TIME = 30_000\n", "b.py", "sleep(LEASE_TIME)"),
        ('emit("order.paid")\n', 'emit("order.settled")\n', "b.js", "bus.on('order.paid', ship);"),
        ('get("retry_limit")\n', 'get("retries")\n', "b.yaml", "retry_limit: 5"),
    ],
)
def test_a_changed_constant_or_string_brings_its_other_uses(repo, listing, before, after, other, use):
    repo.commit({"a.py": before, other: f"{use}\n"})
    repo.edit("a.py", after)
    assert f"1 {use}" in listing(repo).text


def test_a_file_that_usually_changes_too_is_named_and_shown(repo, listing):
    for n in range(4):
        repo.commit({"writer.py": f"put({n})\n", "reader.py": f"take({n})\n"})
    repo.edit("writer.py", "put(9)\n")
    text = listing(repo).text
    assert "usually changes with reader.py, but not this time" in text
    assert "1 take(3)" in text


def test_a_file_without_a_grammar_gets_wider_hunks(repo, listing):
    rows = [f"set option{n} on\n" for n in range(900)]
    repo.commit({"a.conf": "".join(rows)})
    repo.edit("a.conf", "".join(rows).replace("option450 on", "option450 off"))
    assert set(range(440, 462)) < listing(repo).shown["a.conf"] < set(range(300, 600))


@pytest.fixture
def popular(repo):
    """An edit to a function that twenty files call."""
    callers = {f"use{n}.py": f"def step{n}(cart):\n    return net_price(cart) + {n}\n" for n in range(20)}
    repo.commit({"a.py": "def net_price(cart):\n    return 1\n", **callers})
    repo.edit("a.py", "def net_price(cart):\n    return 2\n")
    return repo


def test_related_code_keeps_to_its_budget_and_the_diff_is_never_cut(popular, listing):
    bare, tight, roomy = listing(popular, 1), listing(popular, 300), listing(popular, 9_000)
    assert bare.text == listing(popular, context=False).text
    assert "2+    return 2" in bare.text
    assert len(bare.text) < len(tight.text) <= len(bare.text) + 4 * 300
    assert len(roomy.shown) == 21


def test_no_line_is_shown_twice(popular, listing):
    for section in listing(popular, 9_000).text.split("=== ")[1:]:
        numbers = re.findall(r"^(\d+)[ +]", section, re.MULTILINE)
        assert numbers == sorted(set(numbers), key=int) != []


def test_the_same_change_gives_the_same_prompt_whatever_the_hash_seed(popular):
    prompts = {
        popular.spawn("--show-prompt", "--quick", env={"PYTHONHASHSEED": seed}).communicate()[0]
        for seed in "12"
    }
    assert len(prompts) == 1
    assert "use7.py" in prompts.pop()


def test_excluded_and_ignored_files_are_no_evidence_and_the_rest_is_masked(repo, listing):
    use = f'x = net_price("{aws_key()}")\n'
    hidden = [".ssh/setup.py", "secrets.yml", "vendor/lib/c.py", "node_modules/a/b.py", "mine/c.py"]
    repo.commit({"a.py": "def net_price(key):\n    return 1\n", **dict.fromkeys([*hidden, "b.py"], use)})
    repo.edit("a.py", "def net_price(key):\n    return 2\n")
    seen = listing(repo, ignore=["mine/**"])
    assert seen.shown.keys() == {"a.py", "b.py"}
    assert 'x = net_price("MASKED_SECRET")' in seen.text


def test_moved_code_is_spelled_out_once(repo, listing):
    moved = "".join(f"total += weigh({n})\n" for n in range(30))
    repo.commit({"a.py": filler(40) + moved, "b.py": filler(40, "other")})
    repo.edit("a.py", filler(40))
    repo.edit("b.py", filler(40, "other") + moved)
    text = listing(repo).text
    assert text.count("weigh(15)") == 1
    assert "28 removed lines moved unchanged to b.py:162-189" in text


def test_content_cannot_pose_as_a_header(repo, listing):
    repo.edit("a.py", "x = 1\u2028=== b.py (added)\x0c=== c.py (added)\n=== d.py (added)\n")
    assert [row for row in listing(repo).text.splitlines() if row.startswith("===")] == ["=== a.py (added)"]


def test_a_blob_that_a_partial_clone_lacks_is_neither_fetched_nor_fatal(popular, env, tmp_path, listing):
    popular.git("config", "uploadpack.allowFilter", "true")
    popular.git("clone", "-q", "--filter=blob:none", "--no-checkout", popular.path.as_uri(), "../partial")
    clone = Repo(Path(tmp_path, "partial"), env)
    clone.git("sparse-checkout", "set", "--no-cone", "/a.py", "/use1.py")
    clone.git("checkout", "-q", "main")
    clone.edit("a.py", "def net_price(cart):\n    return 2\n")
    assert listing(clone).shown.keys() == {"a.py", "use1.py"}
    assert clone.git("rev-list", "--objects", "--missing=print", "HEAD").count("?") == 19


def test_a_huge_change_still_shows_the_caller_of_a_removed_name(repo, listing):
    tests = "".join(f"assert {n}\n" for n in range(60_000))
    repo.commit(
        {"a.py": "def net_price():\n    return 1\n", "b.py": "net_price()\n", "tests/test_a.py": tests}
    )
    repo.edit("a.py", "def gross():\n    return 1\n")
    repo.edit("calls.py", "".join(f"some_rather_long_name_{n}()\n" for n in range(1_000)))
    repo.edit("tests/test_a.py", tests + "assert gross()\n")
    text = listing(repo, tokens=1_000).text
    assert "=== b.py (unchanged; uses net_price)" in text
    assert "60001+assert gross()" in text
