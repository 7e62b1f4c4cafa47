import pytest

from support.bot import BEFORE, EMPTY, FAULTY, FEE, MENDED, REFUND, ZERO, summary
from support.github.world import Check


@pytest.fixture(autouse=True)
def _with_a_check(reviewer):
    reviewer.configure(check=True)


def conclusions(pull):
    return [check.conclusion for check in pull.checks]


def verdicts(pull):
    return [review.state for review in pull.reviews if review.state != "COMMENTED"]


def pull_under(github, rule, **options):
    shop = github.repository(files={"refund.py": BEFORE, ".breakswhen.toml": f"[pull_requests]\n{rule}\n"})
    return shop.open_pull({"refund.py": REFUND}, **options)


def test_the_check_follows_the_head(reviewer, refund_pull, model):
    model.finds(ZERO)
    handled = reviewer.handle(refund_pull)
    assert (handled.exit_code, conclusions(refund_pull), handled.annotations[0].level) == (
        1,
        ["failure"],
        "failure",
    )
    refund_pull.push({"refund.py": REFUND.replace(FAULTY, MENDED)})
    model.finds()
    reviewer.handle(refund_pull)
    assert conclusions(refund_pull) == ["success"]


def test_running_out_of_quota_is_never_green(reviewer, refund_pull, model):
    reviewer.configure(approve=True)
    model.fails_with(402)
    assert reviewer.handle(refund_pull).exit_code == 3
    assert (conclusions(refund_pull), refund_pull.reviews) == (["failure"], [])
    assert "Review failed" in summary(refund_pull)


def test_scanners_alone_make_a_partial_review_that_says_why(reviewer, refund_pull, model):
    outcome = reviewer.handle(refund_pull, scanners_only="the day's allowance is spent")
    assert (outcome.review.status, conclusions(refund_pull), model.requests) == ("partial", ["failure"], [])
    assert "only scanners ran: the day's allowance is spent" in summary(refund_pull)
    assert reviewer.handle(refund_pull).review.status == "complete"
    assert len(model.requests) == 1


def test_giving_up_is_visible_and_fetches_nothing(reviewer, refund_pull, github):
    for _ in range(2):
        reviewer.handle(refund_pull, give_up="it has 9,000 files")
    assert "it has 9,000 files" in summary(refund_pull)
    assert conclusions(refund_pull) == ["failure"]
    assert not any(request.is_git for request in github.requests)


@pytest.mark.parametrize(
    ("rule", "options", "reason", "conclusion"),
    [
        ("", {"draft": True}, "a draft", "neutral"),
        ("auto = false", {}, "are off", "neutral"),
        ('ignore_labels = "no-ai"', {"labels": ["No-AI"]}, "ignore_labels", "neutral"),
        ('ignore_authors = "renovate[bot]"', {"author": "renovate[bot]"}, "ignore_authors", "neutral"),
        ('ignore_titles = "[wip]*"', {"title": "[WIP] Refunds"}, "ignore_titles", "action_required"),
        ('ignore_branches = "release/*"', {"branch": "release/2"}, "ignore_branches", "action_required"),
        ('ignore_base_branches = "main"', {}, "ignore_base_branches", "action_required"),
    ],
)
def test_a_skip_says_why_and_only_a_maintainers_lets_it_merge(
    reviewer, github, model, rule, options, reason, conclusion
):
    pull = pull_under(github, rule, **options)
    assert reason in reviewer.handle(pull).review.reasons[0]
    assert conclusions(pull) == [conclusion]
    assert not any(request.is_git for request in github.requests)


def test_a_draft_is_reviewed_once_it_is_ready_and_cannot_clear_its_failure(reviewer, github, model):
    pull = pull_under(github, "", draft=True)
    model.finds(ZERO)
    for draft in (True, False, True):
        pull.update(draft=draft)
        reviewer.handle(pull, fresh=True)
    assert conclusions(pull) == ["neutral", "action_required", "failure"]


def test_a_pull_request_cannot_switch_off_its_own_review(reviewer, refund_pull, model):
    refund_pull.push({".breakswhen.toml": "[pull_requests]\nauto = false\n"})
    assert reviewer.handle(refund_pull).review.status == "complete"


@pytest.mark.parametrize("options", [{"fork": True}, {"author": "dependabot[bot]"}])
@pytest.mark.parametrize("spec", ["", "anthropic:claude-haiku-4-5"])
def test_a_run_without_secrets_is_skipped_and_not_red(reviewer, github, options, spec):
    reviewer.variables |= {"BREAKSWHEN_MODEL": spec, "ANTHROPIC_API_KEY": ""}
    pull = pull_under(github, "", **options)
    outcome = reviewer.handle(pull)
    assert (outcome.exit_code, conclusions(pull)) == (0, ["action_required"])
    assert "no key" in outcome.message


@pytest.mark.parametrize("lists", [{"deny_owners": "ACME"}, {"allow_owners": "other"}])
def test_an_unwanted_owner_costs_no_request(reviewer, refund_pull, github, lists):
    reviewer.configure(**lists)
    assert reviewer.handle(refund_pull).review.status == "skipped"
    assert not github.requests


@pytest.mark.parametrize(
    ("found", "conclusion"), [([], "success"), ([ZERO], "failure"), (None, "action_required")]
)
def test_the_merge_queue_gets_the_verdict_on_the_head(reviewer, refund_pull, model, found, conclusion):
    model.finds(*found or [])
    reviewer.handle(refund_pull)
    if found is None:
        refund_pull.push({"fee.py": FEE})
    event = refund_pull.event(name="merge_group")
    assert reviewer.act(event).exit_code == (conclusion != "success")
    last = refund_pull.repository.checks[-1]
    assert (last.commit, last.conclusion) == (event.payload["merge_group"]["head_sha"], conclusion)
    assert len(model.requests) == 1


def test_a_request_for_changes_is_withdrawn_only_once_it_is_met(reviewer, refund_pull, model):
    reviewer.configure(request_changes=True, approve=True)
    model.finds(ZERO)
    reviewer.handle(refund_pull)
    refund_pull.push({"refund.py": REFUND.replace(FAULTY, MENDED)})
    model.fails_with(401)
    reviewer.handle(refund_pull)
    assert verdicts(refund_pull) == ["CHANGES_REQUESTED"]
    model.finds()
    reviewer.handle(refund_pull)
    assert verdicts(refund_pull) == ["DISMISSED", "APPROVED"]
    refund_pull.push({"fee.py": FEE})
    model.fails_with(401)
    reviewer.handle(refund_pull)
    assert verdicts(refund_pull) == ["DISMISSED", "DISMISSED"]


def test_a_power_that_was_not_handed_in_is_not_used(reviewer, refund_pull, model):
    reviewer.configure(approve=True, describe=True)
    model.finds(summary="Allows partial refunds.")
    reviewer.handle(refund_pull, forge=lambda forge: forge.comments_only())
    assert (refund_pull.reviews, refund_pull.body) == ([], "")


def test_an_approval_that_github_forbids_is_a_note(reviewer, refund_pull, github):
    reviewer.configure(approve=True)
    github.may_approve = False
    outcome = reviewer.handle(refund_pull)
    assert (outcome.exit_code, "could not approve" in outcome.review.notes[-1]) == (0, True)
    assert "Allow GitHub Actions to create and approve pull requests" in outcome.review.notes[-1]


def test_a_draft_that_becomes_ready_cannot_merge_during_its_review(reviewer, github, model):
    pull, meanwhile = pull_under(github, "", draft=True), []
    reviewer.handle(pull)
    pull.update(draft=False)
    model.answers(lambda _: meanwhile.extend(conclusions(pull)) or {"summary": "", "findings": []})
    reviewer.handle(pull)
    assert (meanwhile[-1], conclusions(pull)[-1]) == ("action_required", "success")


def test_the_merge_queue_does_not_take_over_a_skip_that_has_ended(reviewer, github):
    pull = pull_under(github, "", draft=True)
    reviewer.handle(pull)
    pull.update(draft=False)
    assert reviewer.act(pull.event(name="merge_group")).exit_code == 1


def test_a_pass_does_not_follow_a_pull_request_to_another_target(reviewer, github):
    pull = pull_under(github, 'ignore_titles = "WIP*"')
    pull.retarget("lax")
    reviewer.handle(pull)
    pull.retarget("main")
    pull.update(title="WIP")
    reviewer.handle(pull)
    assert conclusions(pull) == ["success", "action_required"]


def test_a_review_under_no_gate_does_not_pass_one(reviewer, github, model):
    pull = pull_under(github, 'ignore_titles = "WIP*"', title="WIP")
    model.finds(ZERO)
    reviewer.configure(check=False)
    reviewer.is_told(pull, "@breakswhen review")
    reviewer.configure(check=True)
    reviewer.act(pull.event("labeled"))
    assert conclusions(pull) == ["action_required"]


def test_an_approval_does_not_cover_a_push_that_was_skipped(reviewer, github):
    reviewer.configure(approve=True, check=False)
    pull = pull_under(github, 'ignore_titles = "WIP*"')
    reviewer.handle(pull)
    pull.update(title="WIP")
    pull.push({"fee.py": FEE})
    reviewer.handle(pull)
    assert verdicts(pull) == ["DISMISSED"]


def test_hiding_an_important_finding_earns_no_approval(reviewer, refund_pull, model):
    reviewer.configure(approve=True)
    reviewer.is_told(refund_pull, "@breakswhen configure min_severity=blocking")
    model.finds(ZERO | {"severity": "important"})
    reviewer.act(refund_pull.event())
    assert (conclusions(refund_pull), verdicts(refund_pull)) == (["success"], [])


def test_a_draft_with_the_same_head_does_not_clear_another_pull_request(reviewer, github):
    pull = pull_under(github, 'ignore_titles = "WIP*"', title="WIP")
    twin = pull.repository.open_pull({"fee.py": FEE}, draft=True)
    twin.update(head=pull.head)
    reviewer.act(pull.event(name="workflow_run"))
    reviewer.act(twin.event())
    assert conclusions(pull) == ["action_required", "action_required"]
    assert pull.checks[-1].title.startswith("Held back by #1")


def test_a_skip_that_asks_for_action_outlasts_the_failure_of_another_with_its_head(reviewer, github, model):
    pull = pull_under(github, 'ignore_titles = "WIP*"')
    twin = pull.repository.open_pull({"fee.py": FEE}, title="WIP")
    twin.update(head=pull.head)
    model.finds(ZERO)
    for each in (pull, twin):
        reviewer.act(each.event())
    reviewer.is_told(pull, "@breakswhen ignore 1")
    assert conclusions(pull) == ["failure", "action_required", "action_required"]


def test_an_approval_that_cannot_be_dismissed_does_not_hold_back_a_request(
    reviewer, refund_pull, github, model
):
    reviewer.configure(approve=True, request_changes=True)
    github.fail(403, "PUT .*/dismissals", times=9, headers={})
    reviewer.handle(refund_pull)
    refund_pull.push({"fee.py": FEE})
    model.finds(EMPTY | {"severity": "blocking"})
    assert "could not withdraw" in reviewer.handle(refund_pull).message
    assert verdicts(refund_pull) == ["APPROVED", "CHANGES_REQUESTED"]


def test_the_merge_queue_does_not_take_a_job_of_the_same_name_for_our_check(reviewer, refund_pull, github):
    job = Check(github.new_id(), github.me, "breakswhen", refund_pull.head, "success", "", "", [], "a-job")
    refund_pull.repository.checks.append(job)
    assert reviewer.act(refund_pull.event(name="merge_group")).exit_code == 1


def test_a_change_of_which_no_file_was_read_is_not_approved(reviewer, github):
    reviewer.configure(approve=True)
    pull = github.repository().open_pull({"uv.lock": "version = 1\n"})
    reviewer.handle(pull)
    assert (conclusions(pull), verdicts(pull)) == (["success"], [])


def test_no_model_is_never_called_safe_and_earns_no_approval(reviewer, refund_pull):
    reviewer.configure(approve=True)
    reviewer.variables["BREAKSWHEN_MODEL"] = "none"
    reviewer.handle(refund_pull)
    assert (conclusions(refund_pull), verdicts(refund_pull)) == (["success"], [])
    assert "Looks safe" not in refund_pull.checks[0].title + summary(refund_pull)


def test_a_serious_finding_that_cannot_be_placed_fails_the_check(reviewer, refund_pull, model):
    reviewer.configure(approve=True)
    model.finds(ZERO | {"quote": "no such line anywhere", "severity": "important", "line": None})
    reviewer.handle(refund_pull)
    assert (conclusions(refund_pull), verdicts(refund_pull)) == (["failure"], [])


def test_a_mute_of_the_last_serious_finding_earns_the_approval(reviewer, refund_pull, model):
    reviewer.configure(approve=True)
    model.finds(ZERO | {"severity": "important"})
    reviewer.act(refund_pull.event())
    assert verdicts(refund_pull) == []
    reviewer.is_told(refund_pull, "@breakswhen ignore 1")
    assert (verdicts(refund_pull), "Looks safe" in refund_pull.checks[-1].title) == (["APPROVED"], True)


def test_a_mute_does_not_bring_back_what_the_tracking_issue_hides(reviewer, refund_pull, model):
    reviewer.configure(learn=True)
    model.finds(ZERO)
    reviewer.act(refund_pull.event())
    reviewer.is_told(refund_pull, "@breakswhen ignore 1")
    later = refund_pull.repository.open_pull({"refund.py": REFUND, "fee.py": FEE})
    model.finds(ZERO, EMPTY | {"severity": "blocking"})
    reviewer.act(later.event())
    reviewer.is_told(later, "@breakswhen ignore 1")
    assert (conclusions(later), ZERO["claim"] in summary(later)) == (["failure", "success"], False)


def test_a_change_of_target_during_the_review_is_not_passed(reviewer, refund_pull, model):
    model.answers(lambda _: refund_pull.retarget("release") or {"summary": "", "findings": []})
    assert (reviewer.handle(refund_pull).stale, refund_pull.checks) == (True, [])
    reviewer.act(refund_pull.event("edited"))
    assert conclusions(refund_pull) == ["success"]


def test_a_finding_that_is_muted_twice_is_listed_once(reviewer, refund_pull, model):
    model.finds(ZERO)
    reviewer.act(refund_pull.event())
    for reason in ("it is meant", "the caller checks"):
        reviewer.is_told(refund_pull, f"@breakswhen ignore 1 {reason}")
    assert (summary(refund_pull).count(", by `maintainer`"), "the caller checks" in summary(refund_pull)) == (
        1,
        True,
    )


def test_the_log_lists_what_was_hidden_and_offers_no_flag(reviewer, refund_pull, model):
    model.finds(ZERO | {"confidence": 0.1})
    log = reviewer.act(refund_pull.event()).stdout
    assert (ZERO["claim"] in log, "--show-hidden" in log) == (True, False)
