import json
import shutil

import pytest

from breakswhen.evaluate.cases import BUILT_IN, load


def test_the_built_in_cases_apply_and_their_bugs_can_be_seen(repo):
    report = repo.run("eval", "--evidence", "--json").json
    assert not [case for case in report["cases"] if case["error"] or not case["code_tokens"]]
    assert report["bugs_shown"]["value"] == 1


def test_files_as_windows_saves_them_give_the_same_cases(shop, tmp_path):
    folder = shutil.copytree(BUILT_IN / "python-lease-unit", tmp_path / "cases" / "lease")
    (folder.parent / "more.jsonl").write_text(f"\n{json.dumps(shop.buggy)}\n\n")
    plain = shop.repo.run("eval", folder.parent, "--evidence", "--json").json
    for file in (*folder.iterdir(), folder.parent / "more.jsonl"):
        file.write_text(file.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert shop.repo.run("eval", folder.parent, "--evidence", "--json").json == plain
    assert plain["bugs"] == 2


def test_a_file_that_powershell_wrote_gives_the_same_cases(shop, tmp_path):
    for encoding in ("utf-8", "utf-16"):
        (tmp_path / encoding).write_text(json.dumps(shop.buggy) + "\r\n", encoding=encoding)
    assert load([tmp_path / "utf-16"]) == load([tmp_path / "utf-8"])


def test_a_site_may_start_with_a_dot(shop):
    case = shop.buggy | {"sites": [{"path": "./shop.py", "start": 2, "end": 2}]}
    assert shop.evaluate("--evidence", "--json", cases=[case]).json["sites_shown"]["value"] == 1


@pytest.mark.parametrize("flags", [[], ["--evidence"]])
def test_a_case_that_no_model_could_change_is_not_scored(shop, model, flags):
    swapped = shop.clean | {"base": shop.harmless, "head": shop.start}
    misnamed = shop.buggy | {"sites": [{"path": "b/shop.py", "start": 2, "end": 2}]}
    run = shop.evaluate(*flags, cases=[swapped, misnamed])
    assert (run.exit_code, model.requests) == (3, [])
    assert "0 of 2 cases" in run.stdout
    assert "precision" not in run.stdout
    assert "are not swapped" in run.stdout
    assert "a site names b/shop.py" in run.stdout


def test_a_patch_needs_no_files_beside_it(repo, tmp_path):
    folder = shutil.copytree(BUILT_IN / "go-closed-pool", tmp_path / "pool")
    (folder / "case.toml").write_text((folder / "case.toml").read_text().partition("[files]")[0])
    assert repo.run("eval", folder, "--evidence", "--json").json["sites_shown"]["value"] == 1


def test_a_change_that_two_fixes_blame_is_one_case(shop, tmp_path):
    second = shop.buggy | {"fix": shop.start}
    (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, [shop.buggy, second, second])))
    (case,) = load([tmp_path / "cases.jsonl"])
    assert [bug.fix for bug in case.bugs] == [shop.fix, shop.start]


def test_a_named_repository_is_looked_for_among_the_clones(shop, tmp_path):
    named = [shop.buggy | {"repo": "acme/shop"}]
    without = shop.evaluate("--evidence", cases=named)
    assert (without.exit_code, "--clones" in without.stderr) == (2, True)
    shop.repo.git("clone", "-q", "--bare", ".", str(tmp_path / "clones/acme/shop"))
    assert shop.evaluate("--evidence", "--clones", tmp_path / "clones", cases=named).exit_code == 0


def test_a_plain_folder_inside_a_repository_is_not_taken_for_a_clone(shop):
    (shop.repo.path / "acme/shop").mkdir(parents=True)
    run = shop.evaluate("--evidence", "--clones", ".", cases=[shop.buggy | {"repo": "acme/shop"}])
    assert "is not a clone" in run.stderr


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("a.jsonl", "", "there are no cases"),
        ("a.jsonl", '\n{"base": ', "a.jsonl:2 is not valid JSON"),
        ("a.jsonl", "[1]", "must be an object"),
        ("a.jsonl", '{"base": "a"}', "`head`: Field required"),
        ("a.jsonl", '{"format": 2, "base": "a", "head": "b"}', "`format`"),
        ("a.jsonl", '{"base": "a", "head": "b", "sites": [{"path": "c", "start": 2, "end": 1}]}', "before"),
        ("a.jsonl", '{"base": "a", "head": "b", "fix": "c"}', "needs `sites`"),
        ("a.jsonl", '{"base": "a", "head": "b", "basis": "blame"}', "needs `sites`"),
        ("a.jsonl", b'{"id": "caf\xe9"}', "not UTF-8"),
        ("case.toml", "bugs = [", "not valid TOML"),
        ("case.toml", "bug = []", "`bug`: Extra inputs"),
        ("case.toml", "", "change.patch: No such file"),
    ],
)
def test_a_bad_case_is_refused_with_its_place_and_cause(repo, name, content, complaint):
    repo.edit(name, content)
    run = repo.run("eval", name, "--evidence")
    assert run.exit_code == 2
    assert complaint in run.stderr
