"""Fetching a pull request as objects."""

import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from breakswhen.change import Git
from breakswhen.forges.errors import ForgeError, HeadMoved
from breakswhen.forges.mirrors import remove_idle, using
from support.github import GitHub


def opened(forge, pull):
    return forge.reader.open_change(forge.reader.pull_request(pull.number))


def changed(forge, pull):
    with opened(forge, pull) as change:
        return {entry.path: change.head.lines(entry.path) for entry in change.entries}


def test_a_pull_request_opens_with_its_words_and_both_sides(forge, pull):
    with opened(forge, pull) as change:
        assert (change.label, change.description) == ("acme/shop#1", "Divide\n\nBy nothing.")
        assert (change.base_commit, change.head_commit, change.fork) == (pull.base, pull.head, False)
        assert change.base.lines("app.py") == ("x = 1",)
        assert change.head.lines("lib.py") == ("y = 1",)
        assert change.policy.checkout is None


def test_a_forks_branch_is_not_taken_for_the_targets_branch_of_that_name(forge, shop):
    pull = shop.open_pull({"app.py": "x = 2\n"}, fork=True, branch="main")
    with opened(forge, pull) as change:
        assert change.fork
        assert change.head.lines("app.py") == ("x = 2",)


def test_a_stale_base_brings_in_nobody_elses_commits(forge, shop):
    stale = shop.head
    shop.commit({"theirs.py": "before = 1\n"})
    pull = shop.open_pull({"app.py": "x = 2\n"}, fork=True)
    pull.base = stale
    shop.commit({"theirs.py": "after = 1\n"})
    assert changed(forge, pull) == {"app.py": ("x = 2",)}


def test_settings_are_the_target_branchs_however_old_the_merge_base(forge, shop):
    pull = shop.open_pull({".breakswhen.toml": 'ignore = "*"'})
    shop.commit({".breakswhen.toml": 'fail_on = "nit"'})
    with opened(forge, pull) as change:
        assert change.repository_settings() == b'fail_on = "nit"'


def test_a_merged_pull_request_still_has_its_diff(forge, shop, pull):
    shop.storage.git("update-ref", "refs/heads/main", pull.head)
    pull.update(open=False)
    assert list(changed(forge, pull)) == ["app.py"]


def test_the_files_come_from_git_however_many_there_are(forge, shop):
    pull = shop.open_pull({f"f{index}.py": "a\n" * 7 for index in range(3_001)})
    with opened(forge, pull) as change:
        assert len(change.entries) == 3_001


def test_history_is_fetched_to_a_bound_and_without_its_content(forge, shop):
    commit = "commit refs/heads/main\ncommitter T <t> 1 +0000\ndata 0\n{}M 644 inline n\ndata 4\n{:04}\n"
    stream = "".join(commit.format("" if index else f"from {shop.head}\n", index) for index in range(1_100))
    shop.storage.git("fast-import", "--quiet", stdin=stream.encode())
    shop.head = shop.storage.resolve("main")
    pull = shop.open_pull({"app.py": "x = 2\n"}, base=shop.storage.resolve("main~550"))
    with opened(forge, pull) as change:
        names = change.git.text("log", "--no-renames", "--name-only", "--format=", change.base_commit).split()
        kinds = change.git.text("cat-file", "--batch-all-objects", "--batch-check=%(objecttype)").split()
        assert [entry.path for entry in change.entries] == ["app.py"]
    assert names.count("n") == 500
    assert kinds.count("blob") == 5


def test_a_push_between_reading_and_fetching_is_noticed(forge, pull):
    read = forge.reader.pull_request(1)
    pull.push({"app.py": "x = 3\n"})
    with pytest.raises(HeadMoved), forge.reader.open_change(read):
        pass


def test_a_ref_that_lags_behind_the_api_is_waited_for(forge, shop, pull, github):
    shop.storage.git("update-ref", "refs/pull/1/head", pull.base)
    github.meanwhile(
        "info/refs", lambda: shop.storage.git("update-ref", "refs/pull/1/head", pull.head), skip=1
    )
    assert list(changed(forge, pull)) == ["app.py"]


def test_a_full_clone_lends_its_objects_and_is_left_as_it_was(client, shop, repo, mirrors, env):
    shop.commit({"lib.py": "y = 2\n"})
    repo.git("pull", "-q", shop.storage.path, "main")
    pull = shop.open_pull({"app.py": "x = 2\n"})
    shop.commit({"lib.py": "y = 3\n"})
    before = sorted(repo.path.rglob("*"))
    with opened(client(clone=Git.discover(repo.path, env)).forge(shop.name), pull) as change:
        assert [entry.path for entry in change.entries] == ["app.py"]
        assert change.git.text("rev-list", "--count", change.base_commit) == "2"
    assert sorted(repo.path.rglob("*")) == before
    assert not mirrors.exists()


def test_the_mirror_is_private_and_holds_no_token(forge, pull, mirrors, github):
    with opened(forge, pull) as change:
        assert "Authorization" not in str(change.git.environment)
    assert stat.S_IMODE(mirrors.stat().st_mode) == 0o700
    files = [file.read_bytes() for file in mirrors.rglob("*") if file.is_file()]
    assert not any(github.token.encode() in data or b"Authorization" in data for data in files)


def test_runs_at_the_same_time_share_a_mirror(forge, shop):
    pulls = [shop.open_pull({f"f{index}.py": f"n = {index}\n"}) for index in range(4)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda pull: changed(forge, pull), pulls))
    assert results == [{f"f{index}.py": (f"n = {index}",)} for index in range(4)]


def test_a_mirror_works_after_a_fetch_was_killed(forge, pull, mirrors):
    changed(forge, pull)
    [mirror] = mirrors.glob("*.git")
    for name in "shallow.lock", "config.lock", "refs/pull/1/head.lock":
        (mirror / name).touch()
    pull.force_push({"app.py": "x = 5\n"})
    assert changed(forge, pull) == {"app.py": ("x = 5",)}


def test_only_idle_mirrors_are_removed(forge, pull, mirrors):
    with opened(forge, pull):
        assert remove_idle(mirrors, 0) == []
    assert remove_idle(mirrors, 60) == []
    os.utime(next(mirrors.glob("*.used")), (0, 0))
    assert len(remove_idle(mirrors, 60)) == 1
    assert not list(mirrors.glob("*.git"))
    assert list(changed(forge, pull)) == ["app.py"]


def test_git_does_not_follow_a_redirect_with_the_token(client, pull, github, tmp_path):
    with GitHub(tmp_path / "other") as other:
        github.fail(302, "info/refs", headers={"Location": f"{other.url}/acme/shop.git/info/refs"})
        with pytest.raises(ForgeError, match="cannot fetch acme/shop#1"):
            changed(client(patience=0).forge("acme/shop"), pull)
    assert other.requests == []


def test_a_mirror_in_the_wrong_object_format_is_made_anew(forge, pull, mirrors, github, env):
    with using(mirrors, github.url.partition("//")[2], "acme/shop") as folder:
        Git.create(folder, env, like="0" * 64)
    assert list(changed(forge, pull)) == ["app.py"]
