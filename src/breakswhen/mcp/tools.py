"""The server's tools. Their docstrings and field descriptions are what the calling agent reads."""

import asyncio
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any
from weakref import WeakSet

from mcp.server.mcpserver import Context
from mcp.types import CallToolResult, TextContent
from pydantic import Field, StrictInt

from breakswhen.api import Review, Reviewer
from breakswhen.api.own_model import AGENT, has_own_model, is_self_review
from breakswhen.engines.providers import MissingKey
from breakswhen.errors import UsageError
from breakswhen.mcp.running import AgentTurn, ProgressReporter, RunningReview
from breakswhen.mcp.self_review import RequestPage, SelfReview
from breakswhen.report import agent_text, sanitize
from breakswhen.report import json as json_report
from breakswhen.trace import Trace

Folder = Annotated[str, Field(min_length=1, description="The absolute path of the git repository.")]
Base = Annotated[str | None, Field(description="Also review all that was committed since this ref.")]
Staged = Annotated[bool, Field(description="Review the index in place of the work tree.")]
Globs = Annotated[Sequence[str], Field(description="Only these files: globs as in the top .gitignore.")]
Intent = Annotated[str, Field(description="What the change is meant to do, in the user's words.")]
Numbers = Annotated[list[StrictInt], Field(description="Numbers of findings in the last review.")]

_NO_MODEL = "No model's key reaches this server. Call `self_review`, to be the model yourself."
_BY_THE_AGENT = "The agent that asked for this review also answered it, so it is no second opinion."
_NEVER = 365 * 24 * 3_600
"""Requests queue while the agent answers others, so `RunningReview` keeps the time instead."""


class AgentTools:
    """The MCP tools. Every call reads the host's settings afresh, and no argument reaches them."""

    def __init__(self, environ: Mapping[str, str], config: Path | None) -> None:
        self._environ = environ
        self._config = config
        self._self_reviews: dict[Path, SelfReview] = {}
        self._tasks: WeakSet[asyncio.Task[Review]] = WeakSet()

    async def review(
        self,
        context: Context[Any, Any],
        repository: Folder,
        base: Base = None,
        staged: Staged = False,
        paths: Globs = (),
        intent: Intent = "",
    ) -> CallToolResult:
        """Review a code change for defects, each with the input that breaks it. Call it before you finish.

        It reviews the uncommitted work or, if there is none, the branch. It sends the masked change to the
        user's model, which may cost money up to their cap; a change that is as it was costs nothing. It edits
        no file. Only `status` complete with `safe_to_merge` true is a pass.
        """
        running = RunningReview()
        reviewer = self._reviewer(repository, paths, trace=Trace((running.listen,)))
        self._tasks.add(running.start(reviewer.review(base=base, staged=staged, paths=paths, intent=intent)))
        try:
            review = await running.advance(self._progress(context, reviewer))
        except MissingKey as error:
            raise UsageError(f"{error.in_full}. {_NO_MODEL}") from error
        assert isinstance(review, Review)
        if review.status == "partial" and not has_own_model(reviewer):
            review = replace(review, notes=(*review.notes, _NO_MODEL))
        return _result(agent_text.render(review), _report(review))

    async def self_review(
        self,
        context: Context[Any, Any],
        repository: Folder,
        base: Base = None,
        staged: Staged = False,
        paths: Globs = (),
        intent: Intent = "",
    ) -> CallToolResult:
        """As `review`, with you as the model. Use it only when `review` says that no key reaches the server.

        It returns a `request` to reply to with `answer`, or the `report` if nothing needs asking.
        """
        host = self._reviewer(repository, paths)
        if has_own_model(host):
            raise UsageError("the user's settings choose the model here", remedy="call `review`")
        running, top = RunningReview(), host.git().directory
        flags = {"model": [f"{AGENT}:{_client_name(context)}"], "timeout": _NEVER, "fallback_models": []}
        reviewer = self._reviewer(
            repository, flags=flags, trace=Trace((running.listen,)), engines={AGENT: running}
        )
        if earlier := self._self_reviews.get(top):
            earlier.running.task.cancel()
        self._tasks.add(running.start(reviewer.review(base=base, staged=staged, paths=paths, intent=intent)))
        self._self_reviews[top] = SelfReview(running)
        return await self._advance(top, context)

    async def answer(
        self,
        context: Context[Any, Any],
        request_id: Annotated[str, Field(description="The `id` of the request.")],
        reply: Annotated[
            dict[str, Any] | str | None,
            Field(
                description="The JSON object that the request asks for. Leave it out to read the next page."
            ),
        ] = None,
    ) -> CallToolResult:
        """Reply to a request of `self_review`. It returns the next `request`, or at last the `report`.

        Your reply is checked as any model's is. To read more code first, reply with the request's `looks`.
        """
        top = next((top for top, each in self._self_reviews.items() if each.awaits(request_id)), None)
        if not top:
            raise UsageError("no request with that id awaits a reply", remedy="call `self_review` again")
        if reply is None:
            return _request(self._self_reviews[top].next_page())
        self._self_reviews[top].take(reply if isinstance(reply, str) else json.dumps(reply))
        return await self._advance(top, context)

    def dismiss(
        self,
        repository: Folder,
        numbers: Numbers,
        reason: Annotated[str, Field(description="Why it is no defect. Later reviews learn from it.")],
    ) -> CallToolResult:
        """Hide findings that you have checked and found to be wrong from later reviews of this clone.

        It is recorded as an agent's decision and shown to the user, who can take it back.
        """
        made = self._reviewer(repository).dismiss(numbers, reason, by_agent=True)
        names = ", ".join(f"#{each.number}" for each in made)
        undo = f"breakswhen dismiss --undo {' '.join(each.id for each in made)}"
        advice = f"Tell the user that you dismissed {names}, and why. They can take it back with `{undo}`."
        dismissed = [{"number": each.number, "id": each.id, **asdict(each.mute)} for each in made]
        return _result(advice, {"dismissed": dismissed, "next": advice})

    def fix(
        self,
        repository: Folder,
        numbers: Numbers,
        dry_run: Annotated[bool, Field(description="Return the diff, and change nothing.")] = False,
    ) -> CallToolResult:
        """Edit the work tree with the ready fixes of these findings: all of them, or none.

        It refuses a file that was edited since the review. Review again afterwards.
        """
        reviewer = self._reviewer(repository)
        applied = reviewer.fix(numbers, dry_run=dry_run)
        diff, files = reviewer.masker.mask_within((applied.diff, applied.files))
        fixed = [each.number for each in applied.findings]
        text = f"{'Would fix' if dry_run else 'Fixed'} {', '.join(f'#{each}' for each in fixed)}:\n{diff}"
        content = {"applied": not dry_run, "numbers": fixed, "files": files, "diff": diff}
        return _result(sanitize.terminal(text), content)

    async def cancel_reviews(self) -> None:
        """Cancel the running reviews, and wait until their programs and scratch folders are gone."""
        await asyncio.gather(*(task for task in self._tasks if task.cancel()), return_exceptions=True)

    def _reviewer(
        self, repository: str, paths: Sequence[str] = (), flags: Mapping[str, Any] | None = None, **more: Any
    ) -> Reviewer:
        if "\0" in repository:
            raise UsageError("`repository` is not a path")
        reviewer = Reviewer.as_user(Path(repository).expanduser(), self._environ, flags, self._config, **more)
        if paths and reviewer.sources.settings().paths:
            raise UsageError("the user's settings fix `paths`", remedy="leave it out")
        return reviewer

    async def _advance(self, top: Path, context: Context[Any, Any]) -> CallToolResult:
        current = self._self_reviews[top]
        outcome = await current.running.advance(self._progress(context, self._reviewer(str(top))))
        if isinstance(outcome, AgentTurn):
            return _request(current.hand_over(outcome))
        if is_self_review(outcome):
            outcome = replace(outcome, notes=(*outcome.notes, _BY_THE_AGENT))
        return _result(agent_text.render(outcome), {"request": None, "report": _report(outcome)})

    @staticmethod
    def _progress(context: Context[Any, Any], reviewer: Reviewer) -> ProgressReporter:
        return lambda step, text: context.report_progress(
            step, None, sanitize.line(reviewer.masker.mask(text))
        )


def _client_name(context: Context[Any, Any]) -> str:
    client = context.session.client_params
    return (
        re.sub(r"[^\w.]+", "-", client.client_info.name if client else "", flags=re.ASCII)[:40] or "unnamed"
    )


def _report(review: Review) -> dict[str, Any]:
    report: dict[str, Any] = json.loads(json_report.render(review))
    return report


def _request(page: RequestPage) -> CallToolResult:
    heading = f"This continues request {page.follows}.\n\n" if page.follows else ""
    return _result(f"{heading}{page.text}\n\n{page.next}", {"request": asdict(page), "report": None})


def _result(text: str, content: dict[str, Any]) -> CallToolResult:
    """A tool's result, both as text and as structured content.

    Clients show their model one or the other, so each must do by itself.
    """
    return CallToolResult(content=[TextContent(type="text", text=text)], structured_content=content)
