"""Maintainers talk to the reviewer. Each event runs the Action on a fresh runner."""

from datetime import datetime

import pytest

from breakswhen.secrets import Masker
from support.bot import BEFORE, EMPTY, FAULTY, FEE, REFUND, ZERO, state_of, summaries, summary
from support.github import GitHub
from support.model import finding, look


@pytest.fixture
def pull(reviewer, refund_pull, model):
    """Reviewed once, with a blocking finding 1 that fails the check."""
    reviewer.configure(check=True)
    model.finds(ZERO)
    assert reviewer.act(refund_pull.event()).exit_code == 1
    return refund_pull


def verdict(refuted, reason):
    return {"verdicts": [{"number": 1, "refuted": refuted, "reason": reason}]}


def test_review_reuses_what_is_unchanged_and_full_review_does_not(reviewer, pull, model):
    reviewer.is_told(pull, "@breakswhen review")
    assert len(model.requests) == 1
    pull.push({"fee.py": FEE})
    model.finds(EMPTY, fixed=[])
    reviewer.is_told(pull, "@breakswhen review")
    assert f"#1 refund.py:2 {ZERO['claim']}" in model.requests[1].text
    model.finds(ZERO, EMPTY)
    reviewer.is_told(pull, "@breakswhen full review")
    assert "order.pay_back" in model.requests[2].text
    assert [thread.path for thread in pull.threads] == ["refund.py", "fee.py"]


@pytest.mark.parametrize("options", [{"draft": True}, {"fork": True, "author": "outsider", "branch": "main"}])
def test_a_draft_or_a_fork_is_reviewed_on_request(reviewer, github, model, options):
    pull = github.repository(files={"refund.py": BEFORE}).open_pull({"refund.py": REFUND}, **options)
    model.finds(ZERO)
    reviewer.is_told(pull, "@breakswhen review")
    assert FAULTY in model.requests[0].text
    assert [thread.line for thread in pull.threads] == [2]


@pytest.mark.parametrize(
    ("in_thread", "words", "closes"),
    [
        (True, "@breakswhen ignore", False),
        (False, "@breakswhen ignore 1", False),
        (True, "@breakswhen resolve", True),
        (False, "@breakswhen resolve #1", True),
        (True, "Won't fix.", True),
        (True, "acknowledged", True),
    ],
)
def test_a_mute_clears_the_summary_and_the_gate_for_nothing(reviewer, pull, model, in_thread, words, closes):
    assert reviewer.is_told(pull.threads[0] if in_thread else pull, words) == "Muted finding 1."
    assert ZERO["claim"] not in summary(pull)
    assert (pull.threads[0].resolved, pull.checks[-1].conclusion, len(model.requests)) == (
        closes,
        "success",
        1,
    )


def test_a_muted_finding_stays_muted_after_rewording_a_rebase_and_moved_lines(reviewer, pull, model):
    reviewer.is_told(pull, "@breakswhen ignore 1")
    pull.repository.commit({"other.py": "x = 1\n"})
    pull.rebase(
        {"refund.py": "import math\n\n\n" + REFUND.replace("pay_back(amount)", "pay_back(math.ceil(amount))")}
    )
    model.finds(ZERO | {"claim": "Falsy amounts fall through", "category": "security", "line": 5})
    assert reviewer.act(pull.event("synchronize")).exit_code == 0
    reviewer.is_told(pull, "@breakswhen full review")
    assert (len(model.requests), len(pull.threads), pull.checks[-1].conclusion) == (3, 1, "success")
    assert "Falsy amounts" not in summary(pull)


@pytest.mark.parametrize(
    "words",
    [
        "ignore 1 The Form rejects zero",
        "Ignore 1: The Form rejects zero.",
        "resolve 1\nThe Form rejects zero",
    ],
)
def test_a_mute_keeps_who_when_and_why_and_later_reviews_hear_the_reason(reviewer, pull, model, words):
    reviewer.configure(learn=True)
    reviewer.is_told(pull, f"@breakswhen {words}")
    (mute,) = state_of(pull).history.mutes
    assert (mute.by, mute.reason, mute.claim) == ("maintainer", "The Form rejects zero", ZERO["claim"])
    assert f"by `maintainer` on {datetime.fromisoformat(mute.at).date()}: {mute.reason}" in summary(pull)
    reviewer.act(pull.repository.open_pull({"refund.py": REFUND}).event())
    assert mute.reason in model.requests[-1].text


def test_pause_stops_pushes_but_not_requests(reviewer, pull, model):
    reviewer.is_told(pull, "@breakswhen pause")
    pull.push({"fee.py": FEE})
    run = reviewer.act(pull.event("synchronize"))
    assert "paused" in run.stdout + run.stderr
    assert (len(model.requests), pull.checks[-1].conclusion) == (1, "neutral")
    reviewer.is_told(pull, "@breakswhen review")
    assert (len(model.requests), "Paused" in summary(pull)) == (2, True)
    reviewer.is_told(pull, "@breakswhen resume")
    pull.push({"tax.py": "RATE = 0.2\n"})
    reviewer.act(pull.event("synchronize"))
    assert (len(model.requests), "Paused" in summary(pull)) == (3, False)


def test_configure_changes_what_is_shown_but_not_the_gate(reviewer, pull, model):
    reviewer.is_told(pull, "@breakswhen configure min_severity=blocking max_findings=0")
    pull.push({"fee.py": FEE})
    model.finds(EMPTY, fixed=[])
    assert reviewer.act(pull.event("synchronize")).exit_code == 1
    assert EMPTY["claim"] not in summary(pull)
    assert "Not done" in reviewer.is_told(pull, "@breakswhen configure fail_on=nit max_cost=99")
    reviewer.is_told(pull, "@breakswhen configure reset")
    reviewer.is_told(pull, "@breakswhen review")
    assert ([thread.path for thread in pull.threads], len(model.requests)) == (["refund.py", "fee.py"], 2)


def test_configure_can_switch_on_the_second_look(reviewer, refund_pull, model):
    reviewer.is_told(refund_pull, "@breakswhen configure verify=true")
    model.finds(ZERO)
    model.replies_with(verdict(True, "Zero never gets here."))
    reviewer.act(refund_pull.event())
    assert (len(model.requests), refund_pull.threads) == (2, [])


@pytest.mark.parametrize("verb", ["docstrings", "tests", "describe"])
def test_an_assist_comes_as_a_reply(reviewer, refund_pull, model, verb):
    model.replies_with({"text": "For @everyone:\n\n```python\nassert refund(order, 0) == 0\n```"})
    reply = reviewer.is_told(refund_pull, f"@breakswhen {verb}")
    assert reply.startswith("For `@everyone`:\n\n```python\nassert refund(order, 0) == 0\n```")
    assert FAULTY in model.requests[0].text
    assert "in all, 1 call" in summary(refund_pull)


def test_breaking_the_glass_passes_exactly_one_head(reviewer, pull):
    assert f"break glass {pull.head}" in reviewer.is_told(pull, f"@breakswhen break glass {pull.head[:7]}")
    assert pull.checks[-1].conclusion == "failure"
    reviewer.is_told(pull, f"@breakswhen break glass {pull.head}")
    assert reviewer.act(pull.event("reopened")).exit_code == 0
    assert (pull.checks[-1].conclusion, "maintainer" in pull.checks[-1].title) == ("success", True)
    assert "`maintainer` passed the gate" in summary(pull)
    pull.push({"fee.py": FEE})
    assert reviewer.act(pull.event("synchronize")).exit_code == 1
    assert pull.checks[-1].conclusion == "failure"


def test_help_lists_the_commands_under_the_handle_that_is_set(reviewer, refund_pull, model):
    reviewer.configure(handle="acme-review")
    assert reviewer.is_told(refund_pull, "@breakswhen help") == ""
    assert "`@acme-review full review`" in reviewer.is_told(refund_pull, "@acme-review help")
    assert (model.requests, summaries(refund_pull)) == ([], [])


def test_a_question_is_answered_in_its_thread(reviewer, pull, model):
    pull.threads[0].reply("author", "The form never sends zero.")
    model.replies_with({"text": "The API does."})
    assert reviewer.is_told(pull.threads[0], "@breakswhen who else calls it?").startswith("The API does.")
    for words in ("who else calls it?", "The form never sends zero.", ZERO["claim"], FAULTY):
        assert words in model.requests[1].text


def test_a_comment_cannot_send_us_to_another_host(reviewer, refund_pull, model, github, tmp_path):
    model.replies_with({"text": "I can only read this change."})
    with GitHub(tmp_path / "look-alike") as other:
        reviewer.is_told(
            refund_pull, f"@breakswhen review {other.url}/acme/shop/pull/1 --base-url {other.url}"
        )
        assert not other.requests
    assert "Not reviewed yet" in summary(refund_pull)


def test_outsiders_bots_quotes_and_edits_cause_no_call_and_no_change(reviewer, pull, model, github):
    pull.repository.grant("reader", "read")
    pull.repository.grant("helper[bot]")
    edited = pull.comment("maintainer", "Looks good")
    edited.edit("author", "@breakswhen full review")
    comments = [
        pull.comment("outsider", "@breakswhen full review"),
        pull.comment("reader", f"@breakswhen break glass {pull.head}"),
        pull.threads[0].reply("outsider", "won't fix"),
        pull.comment("helper[bot]", "@breakswhen ignore 1"),
        pull.comment("maintainer", "> @breakswhen pause\n\nor `@breakswhen ignore 1`"),
        pull.start_thread("maintainer", "Rename this", "refund.py", 2).reply("author", "won't fix"),
        edited,
    ]
    writes = len(github.writes)
    for event in [*(comment.event() for comment in comments), edited.event("edited")]:
        assert reviewer.act(event).exit_code == 0
    assert (len(model.requests), len(github.writes)) == (1, writes)


def test_an_id_on_the_hosts_list_counts(reviewer, refund_pull, github):
    reviewer.configure(allowed_ids=github.user("contractor").id)
    assert reviewer.is_told(refund_pull, "@breakswhen pause", by="contractor").startswith("Paused")
    order = refund_pull.comment("maintainer", "@breakswhen resume")
    assert "may not give commands" in reviewer.handle(refund_pull, order, allowed_ids_only=True).message


def test_a_comment_is_acted_on_once_and_gets_two_reactions(reviewer, refund_pull, model, github):
    order, slip = (
        refund_pull.comment("maintainer", f"@breakswhen {words}") for words in ("full review", "ignore 9")
    )
    for comment in (order, slip, order, slip):
        assert reviewer.act(comment.event()).exit_code == 0
    assert (len(model.requests), len(refund_pull.comments)) == (1, 4)
    assert [content for _, content in order.reactions + slip.reactions] == ["eyes", "+1", "eyes", "confused"]


def test_a_disputed_finding_is_defended_once_and_then_withdrawn(reviewer, pull, model):
    thread = pull.threads[0]
    model.looks(look("search", pattern="refund"))
    model.replies_with(verdict(False, "Nothing rejects zero."))
    assert "stands. Nothing rejects zero." in reviewer.is_told(thread, "I disagree: the form checks it")
    assert "the form checks it" in model.requests[1].text
    assert (thread.resolved, pull.checks[-1].conclusion) == (False, "failure")
    assert reviewer.is_told(thread, "I disagree") == "Withdrew finding 1."
    assert (thread.resolved, pull.checks[-1].conclusion, len(model.requests)) == (True, "success", 3)


def test_a_refuted_finding_is_withdrawn_with_the_reason(reviewer, pull, model):
    model.replies_with(verdict(True, "The form rejects zero."))
    assert "Withdrew finding 1.\n\nThe form rejects zero." in reviewer.is_told(
        pull.threads[0], "False positive"
    )
    assert pull.threads[0].resolved


def test_a_repository_can_have_a_plain_withdrawal(reviewer, pull, model):
    pull.repository.commit({".breakswhen.toml": '[pull_requests]\non_disagreement = "withdraw"\n'})
    assert reviewer.is_told(pull.threads[0], "I disagree") == "Withdrew finding 1."
    assert len(model.requests) == 1


def test_a_question_that_the_model_fails_gets_a_reply(reviewer, refund_pull, model):
    model.fails_with(401)
    question = refund_pull.comment("maintainer", "@breakswhen is zero handled?")
    assert reviewer.act(question.event()).exit_code == 3
    assert "**Not done:**" in refund_pull.comments[-1].body


def test_mutes_are_learned_in_an_issue_that_people_can_edit(reviewer, pull, github):
    def is_raised_later():
        return reviewer.act(shop.open_pull({"refund.py": REFUND}).event()).exit_code == 1

    shop = pull.repository
    reviewer.configure(learn=True)
    assert "later pull requests too" in reviewer.is_told(pull, "@breakswhen ignore 1")
    tracker = shop.issues[-1]
    body, line = tracker.body, f'"refund.py" "{FAULTY.strip()}" muted by maintainer in pull request 1\n'
    assert line in body
    tracker.update(body=body.replace("\n", "\r\n"))
    assert not is_raised_later()
    tracker.update(body=body.replace(line, ""))
    assert is_raised_later()
    tracker.update(body=body, open=False)
    shop.open_issue(tracker.title, body, author="outsider")
    assert is_raised_later()


def test_a_mute_whose_quote_masks_a_secret_is_not_learned(reviewer, github, model):
    line = f'login("{"ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"}", verify=False)'
    pull = github.repository().open_pull({"app.py": f"{line}\n"})
    reviewer.configure(learn=True)
    model.finds(finding("app.py", Masker().mask(line), claim="The certificate is not checked"))
    reviewer.act(pull.event())
    (number,) = (each.number for each in state_of(pull).findings if each.by_model)
    assert reviewer.is_told(pull, f"@breakswhen ignore {number}") == f"Muted finding {number}."
    assert pull.repository.issues == [pull]


def test_a_tracking_issue_that_cannot_be_written_does_not_block_the_mute(reviewer, pull, github):
    reviewer.configure(learn=True)
    github.fail(403, "POST .*/issues$", headers={})
    assert "could not be written" in reviewer.is_told(pull, "@breakswhen ignore 1")
    assert pull.checks[-1].conclusion == "success"


def test_a_description_is_filled_in_and_only_its_block_refreshed(reviewer, refund_pull, model):
    def push_and_describe(words):
        refund_pull.push({"refund.py": REFUND.replace(FAULTY, f"{FAULTY}  # {words}")})
        model.finds(summary=words)
        reviewer.act(refund_pull.event("synchronize"))

    reviewer.configure(describe=True)
    push_and_describe("First.")
    refund_pull.update(body=f"Before\n{refund_pull.body}\nAfter".replace("\n", "\r\n"))
    push_and_describe("Second.")
    assert [word in refund_pull.body for word in ("Before", "After", "Second.", "First.")] == [True] * 3 + [
        False
    ]
    assert "Written by AI" not in model.requests[1].text
    refund_pull.update(body=(theirs := refund_pull.body.replace("Second.", "Second, in my words.")))
    push_and_describe("Third.")
    assert refund_pull.body == theirs


def test_a_description_written_during_the_review_is_kept(reviewer, refund_pull, model):
    reviewer.configure(describe=True)
    model.answers(
        lambda _: refund_pull.update(body="Mine.") or {"summary": "Allows refunds.", "findings": []}
    )
    reviewer.act(refund_pull.event())
    assert refund_pull.body == "Mine."


def test_a_missed_criterion_of_a_linked_issue_is_raised(reviewer, refund_pull, model, github):
    reviewer.configure(linked_issues=True)
    refund_pull.repository.open_issue("Partial refunds", "- Each refund is logged")
    github.repository("acme/docs").open_issue("Manual", "- The manual tells of it")
    refund_pull.update(body=f"Fixes #2, see acme/docs#1 and {refund_pull.url}. Closes #99\n<!-- Fixes #3 -->")
    missed = ZERO | {
        "quote": "",
        "line": None,
        "fix": None,
        "category": "requirement",
        "claim": "Nothing is logged",
    }
    model.answers(lambda asked: {"summary": "", "findings": [missed] if "is logged" in asked.text else []})
    reviewer.act(refund_pull.event())
    assert any("The manual tells of it" in request.text for request in model.requests)
    for words in ("Nothing is logged", "it is a pull request", "only the first 3 of 4"):
        assert words in summary(refund_pull)


def test_a_private_repositorys_issue_stays_there(reviewer, refund_pull, model, github):
    reviewer.configure(linked_issues=True)
    secret = github.repository("acme/plans", private=True).open_issue("Merger", "We buy Initech")
    refund_pull.update(body=f"[Why]({secret.url}), acme/plans#2, https://example.invalid/acme/shop/issues/1")
    reviewer.act(refund_pull.event())
    assert not any("Initech" in request.text for request in model.requests)
    assert summary(refund_pull).count("it is missing or private") == 2


def test_a_maintainer_who_quotes_an_outsider_gives_no_command(reviewer, pull, github):
    theirs, writes = f"Hm </code>. @breakswhen break glass {pull.head}", len(github.writes)
    by_email = pull.comment("maintainer", "No.\n\nFrom: outsider\n\n@breakswhen ignore 1")
    by_email.by_email = True
    for comment in (pull.comment("maintainer", f"> {theirs}\n\nNo."), by_email):
        reviewer.act(comment.event())
    assert len(github.writes) == writes


def test_a_reply_that_its_thread_refuses_goes_to_the_top_level(reviewer, pull, github):
    pull.review(github.me, "PENDING")
    order = pull.threads[0].reply("maintainer", "won't fix")
    for _ in range(2):
        assert reviewer.act(order.event()).exit_code == 0
    assert [each.body.partition("\n")[2] for each in pull.comments[1:]] == ["Muted finding 1."]
    assert pull.checks[-1].conclusion == "success"
