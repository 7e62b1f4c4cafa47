"""The commit status, and the pipelines that it joins."""

import pytest

from support.bot import BEFORE, REFUND, ZERO
from support.gitlab.world import Job


@pytest.fixture
def request_(gitlab, model):
    return gitlab.repository({"refund.py": BEFORE}).open_pull({"refund.py": REFUND})


@pytest.fixture
def review(repo):
    return lambda request: repo.run("review", request.url, "--post", env={"BREAKSWHEN_GITLAB_CHECK": "true"})


@pytest.mark.parametrize("merged_result", [False, True])
@pytest.mark.parametrize(
    "jobs",
    [
        {},
        {"test": "failed"},
        {"test": "canceled"},
        {"test": "skipped"},
        {"breakswhen": "failed", "a": "success"},
    ],
)
def test_our_success_does_not_pass_a_pipeline_that_did_not_pass(request_, review, jobs, merged_result):
    pipeline = request_.run_pipeline(merged_result=merged_result, **jobs)
    before = pipeline.status
    assert review(request_).exit_code == 0
    assert (request_.head_pipeline, request_.project.pipelines, pipeline.status) == (
        pipeline,
        [pipeline],
        before,
    )


def test_nor_one_that_the_merge_request_does_not_name_yet(request_, review):
    earlier = request_.run_pipeline(test="success")
    request_.push({"notes.py": "x = 1\n"})
    broken = request_.run_pipeline()
    request_.head_pipeline = earlier
    assert "would pass pipeline" in review(request_).stdout
    assert (request_.project.pipelines, broken.status, len(earlier.jobs)) == ([earlier, broken], "failed", 1)


@pytest.mark.parametrize("ours", ["failed", "pending"])
def test_nor_a_broken_one_that_we_have_joined_before(request_, review, gitlab, ours):
    broken = request_.run_pipeline()
    broken.jobs.append(Job(gitlab.new_id(), "breakswhen", ours, gitlab.me))
    review(request_)
    assert broken.status == ours


@pytest.mark.parametrize("kind", ["none", "head", "merged result"])
def test_we_fail_a_pipeline_and_can_take_that_back(request_, repo, review, model, kind):
    if kind != "none":
        request_.run_pipeline(merged_result=kind != "head", test="success")
    model.finds(ZERO | {"severity": "important"})
    repo.env["BREAKSWHEN_FAIL_ON"] = "important"
    assert (review(request_).exit_code, request_.head_pipeline.status) == (1, "failed")
    repo.env["BREAKSWHEN_FAIL_ON"] = "blocking"
    assert (review(request_).exit_code, request_.head_pipeline.status) == (0, "success")
    assert len(request_.project.pipelines) == 1


def test_a_forks_status_never_lands_on_our_own_branch_of_that_name(request_, review):
    theirs = request_.project.open_pull({"a.py": "x = 1\n"}, fork=True)
    run = review(theirs)
    assert "also in a fork" in run.stderr
    assert (run.exit_code, len(theirs.comments), request_.project.pipelines) == (3, 1, [])
