"""The two hooks. A stop with nothing to review loads neither the settings nor the pipeline."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from breakswhen.change import Git
from breakswhen.errors import Error, UsageError
from breakswhen.hooks.protocol import HookEvent, HookResponse
from breakswhen.hooks.session import AgentSession, Baseline, work_tree_id
from breakswhen.report import sanitize
from breakswhen.secrets import Masker
from breakswhen.store import dismissals


def on_start(payload: bytes, environ: Mapping[str, str]) -> None:
    """Record how a session found the repository.

    It says nothing: whatever is wrong here, `on_stop` meets it again and tells the user.
    """
    with suppress(Error, OSError):
        event = HookEvent.parse(payload, environ)
        for git in filter(None, (_work_tree(folder, environ) for folder in event.folders)):
            if not AgentSession.load(git, event.session):  # Resuming and compacting start it again.
                known = list(_agents_dismissals(git))
                AgentSession(Baseline.now(git), work_tree_id(git), dismissals=known).save(git, event.session)


def on_stop(payload: bytes, environ: Mapping[str, str]) -> str:
    """The hook's answer. A failure is part of it, since agents take exit code 2 as an order to go on."""
    try:
        event = HookEvent.parse(payload, environ)
    except UsageError as error:
        return HookEvent().render([_not_reviewed(error, environ)])
    responses = []
    for folder in () if event.was_interrupted else event.folders:
        try:
            if git := _work_tree(folder, environ):
                responses.append(_stop_in(git, event, environ))
        except (Error, OSError) as error:
            # Nothing was recorded, and in Cursor each message brings another stop.
            if not (event.is_cursor and event.is_continuing):
                responses.append(_not_reviewed(error, environ))
    return event.render(responses)


def _stop_in(git: Git, event: HookEvent, environ: Mapping[str, str]) -> HookResponse:
    before = AgentSession.load(git, event.session) or AgentSession()
    session, response, tree = before, HookResponse(), work_tree_id(git)
    is_settled = before.outcome == "done" or (before.outcome == "retry" and event.is_continuing)
    if not (tree and tree == before.tree and is_settled):
        from breakswhen.hooks.verdict import judge

        is_new_turn = before.outcome != "sent back" and not event.is_continuing
        session, response = judge(replace(before, returns=0) if is_new_turn else before, git, tree, environ)
    dismissed = _agents_dismissals(git)
    news = [text for name, text in dismissed.items() if name not in session.dismissals]
    if (session := replace(session, dismissals=list(dismissed))) != before:
        session.save(git, event.session)
    return replace(response, to_user="\n".join(filter(None, (response.to_user, *news))))


def _work_tree(folder: Path, environ: Mapping[str, str]) -> Git | None:
    """The repository that the agent works in.

    None outside a repository, since a plugin's hooks run wherever the agent is started.
    """
    if not folder.is_dir():
        raise UsageError(f"there is no folder {folder}")
    is_in_repository = any((each / ".git").exists() for each in (folder, *folder.parents))
    return Git.discover(folder, environ) if is_in_repository else None


def _agents_dismissals(git: Git) -> dict[str, str]:
    return {
        each.id: sanitize.line(
            f"breakswhen: an agent dismissed #{each.number} in {each.mute.file}, {each.mute.claim!r}, "
            f"because {each.mute.reason!r}. To take that back: breakswhen dismiss --undo {each.id}"
        )
        for each in dismissals.in_clone(git).dismissals
        if each.mute.by_agent
    }


def _not_reviewed(error: Error | OSError, environ: Mapping[str, str]) -> HookResponse:
    cause = Masker.for_environment(environ).mask(error.in_full if isinstance(error, Error) else str(error))
    return HookResponse(to_user=f"breakswhen could not review this work: {sanitize.line(cause)}")
