"""Reviewing an agent's work when it stops, and deciding whether to send it back."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace

from breakswhen.api import Reviewer, ReviewJob, Uncommitted
from breakswhen.api.own_model import has_own_model, is_self_review
from breakswhen.change import Git
from breakswhen.errors import Error
from breakswhen.findings import Finding, Review, Severity
from breakswhen.hooks.protocol import HookResponse
from breakswhen.hooks.session import AgentSession, Baseline
from breakswhen.phrases import count
from breakswhen.report import agent_text, sanitize, wording
from breakswhen.review.rank import muting, trips
from breakswhen.review.scope import select
from breakswhen.settings import REPOSITORY_FILE

MOST_RETURNS = 3
"""In one turn. The last attempt is still reviewed."""
SECONDS = 840
"""Less than the plugin gives the hook, since an agent that kills it may tell nobody."""

_FIRST_COMMIT = (
    "breakswhen could not review all of this work: the first commit has no parent to compare with."
)
_ADD_A_MODEL = (
    "Put a key such as ANTHROPIC_API_KEY in .env, set `model` to claude-cli or codex-cli, "
    "or ask the agent to call `self_review`."
)


def judge(
    session: AgentSession, git: Git, tree: str | None, environ: Mapping[str, str]
) -> tuple[AgentSession, HookResponse]:
    """The session after this stop, and what to say."""
    reviewer, base, now = Reviewer.as_user(git.directory, environ), session.base(git), Baseline.now(git)
    review, serious = _review(reviewer, base)
    is_unmoved = session.outcome == "sent back" and tree is not None and tree == session.tree
    session, gap = replace(session, tree=tree), _gap(review, reviewer)
    if base and session.baseline and not session.baseline.commit and not git.commit(f"{base}^"):
        gap = gap or _FIRST_COMMIT
    # Without a start or a default branch, this is the earliest commit that is known not to be the agent's.
    if not session.baseline and not base:
        session = replace(session, baseline=now)
    if serious and session.returns < MOST_RETURNS and not is_unmoved:
        response = HookResponse(_sending_back(serious, git, base), gap)
        return replace(session, outcome="sent back", returns=session.returns + 1), response
    if serious:
        left = f"breakswhen: the agent stopped with {count(len(serious), 'finding')} open."
        to_user = f"{left}\n{agent_text.titles(serious)}\n{gap}".strip()
        return replace(session, outcome="done"), HookResponse(to_user=to_user)
    if review.status in ("partial", "failed"):
        return replace(session, outcome="done" if review.usage.tokens else "retry"), HookResponse(to_user=gap)
    return replace(session, outcome="done", baseline=now), HookResponse(to_user=gap or _caveats(review))


def _review(reviewer: Reviewer, base: str | None) -> tuple[Review, Sequence[Finding]]:
    """The masked review, and those of its findings for which the agent goes back."""
    try:
        with reviewer.open(Uncommitted(base)) as opened:
            settings = opened.settings.model_copy(
                update={"fail_on": opened.settings.fail_on or Severity.IMPORTANT}
            )
            job = replace(opened, settings=settings)
            review = _reusable(job, reviewer) or reviewer.masked(
                asyncio.run(asyncio.wait_for(job.review(), SECONDS))
            )
    except Error as error:
        return Review("failed", reasons=(reviewer.masker.mask(error.in_full),)), ()
    except TimeoutError:
        return Review("failed", reasons=(f"it took more than {SECONDS // 60} minutes",)), ()
    standing = (each for each in review.findings if not muting(each, job.history.mutes))
    return review, [each for each in standing if trips(each, settings)]


def _reusable(job: ReviewJob, reviewer: Reviewer) -> Review | None:
    """The last review, if it was of all this work. With another `intent` it would be paid for twice."""
    last, change = reviewer.last_review(), job.change
    if not last or (last.base_tree, last.head_tree) != (change.base.oid, change.head.oid):
        return None
    review = last.review
    if review.status != "complete" or not review.models or review.hides_important:
        return None
    if is_self_review(review) and has_own_model(reviewer):
        return None
    is_undone = any(each.mute and not muting(each.finding, job.history.mutes) for each in review.hidden)
    read = {each.file for each in review.coverage if each.status == "reviewed"}
    return review if not is_undone and read >= set(select(change, job.settings).by_path) else None


def _sending_back(findings: Sequence[Finding], git: Git, base: str | None) -> str:
    target = f"`repository` {git.directory}" + (f" and `base` {base}" if base else "")
    return (
        f"breakswhen reviewed your work, and has {count(len(findings), 'finding')}. {agent_text.CAUTION}\n\n"
        f"{agent_text.findings(findings)}\n\n"
        "Mend each real one, by hand or with breakswhen's `fix` tool. Dismiss a wrong one with its `dismiss` "
        "tool and a reason, which the user will see. In a shell, these are `breakswhen fix N` and "
        '`breakswhen dismiss N --reason "why"`. The work is reviewed again when you stop, or when you call '
        f"`review` with {sanitize.line(target)}."
    )


def _gap(review: Review, reviewer: Reviewer) -> str:
    """A message for the user, if some or all of the work went unreviewed."""
    if review.status in ("complete", "skipped"):
        return ""
    is_in_part = any(each.status == "reviewed" for each in review.coverage)
    reasons = sanitize.line("; ".join(wording.reasons(review)))
    advice = f". {_ADD_A_MODEL}" if review.status == "partial" and not has_own_model(reviewer) else ""
    return f"breakswhen could not review {'all of ' * is_in_part}this work: {reasons}{advice}"


def _caveats(review: Review) -> str:
    """Messages for the user, if the agent may have had a hand in its own pass."""
    edits_settings = any(each.file == REPOSITORY_FILE for each in review.coverage)
    caveats = [
        *(["in a review that the agent answered itself"] if is_self_review(review) else []),
        *([f"but the work edits {REPOSITORY_FILE}, which steers reviews"] if edits_settings else []),
    ]
    return f"breakswhen: no serious finding is open, {', '.join(caveats)}." if caveats else ""
