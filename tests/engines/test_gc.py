import threading
from pathlib import Path

from breakswhen.forges import mirrors
from breakswhen.processes import SCRATCH_PREFIX


def gc(repo):
    process = repo.spawn("gc")
    output, errors = process.communicate()
    assert process.returncode == 0, errors
    return output


def test_gc_clears_what_is_ours_and_nothing_else(buggy, model, env, tmp_path):
    cache, scratch = tmp_path / "shared folder", Path(env["TMPDIR"])
    env["BREAKSWHEN_CACHE_DIR"] = str(cache)
    buggy.run()
    strangers = [
        cache / "notes.txt",
        cache / "photos/a.png",
        scratch / "other/file",
        tmp_path / "target/file",
    ]
    for file in strangers:
        file.parent.mkdir(exist_ok=True)
        file.write_text("mine")
    (scratch / f"{SCRATCH_PREFIX}link").symlink_to(tmp_path / "target")
    with mirrors.using(cache / "mirrors", "host", "a/idle") as idle:
        pass
    with mirrors.using(cache / "mirrors", "host", "a/busy") as busy:
        assert "1 mirror" in gc(buggy)
    assert (idle.exists(), busy.exists()) == (False, True)
    assert all(file.exists() for file in strangers)
    buggy.run()
    assert len(model.requests) == 2


def test_gc_leaves_a_running_review_alone(buggy, model, env):
    asked, release = threading.Event(), threading.Event()
    model.answers(lambda _: asked.set() or (release.wait(120) and {"findings": []}))
    scratch, review = Path(env["TMPDIR"]), buggy.spawn()
    try:
        assert asked.wait(120)
        gc(buggy)
        assert list(scratch.iterdir())
    finally:
        review.kill()
        review.communicate()
        release.set()
    gc(buggy)
    assert list(scratch.iterdir()) == []
