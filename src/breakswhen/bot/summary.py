"""The one summary comment."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from breakswhen.bot import marker
from breakswhen.bot.outbox import MAX_BODY
from breakswhen.bot.values import Post
from breakswhen.bot.visit import Visit
from breakswhen.errors import UsageError
from breakswhen.forges.errors import NotFound
from breakswhen.report import markdown, sanitize, wording
from breakswhen.store import versioned

_MOST_MUTES_NAMED = 10


def publish(visit: Visit) -> None:
    """Bring the summary and its marker up to date with the state, and with what other runs have written."""
    visit.catch_up()
    if _edit(visit):
        return
    commenter, (tag, text) = visit.forge.commenter, _written(visit)
    created = visit.outbox.send("summary", partial(commenter.comment, visit.pull.number), text, tag=tag)
    if not created:
        return
    visit.memory.posted(created)
    if not visit.tags.is_us(author := created.author.login):
        raise UsageError(
            f"the token posts as {author}, not as {visit.tags.login}, so no later run would find the summary",
            remedy="correct `bot-login` (github.bot_login), or leave it unset",
        )
    # A run beside this one may have made one in the same moment. The older stays.
    visit.catch_up()
    if visit.memory.summary and visit.memory.summary.id != created.id and _edit(visit):
        with visit.outbox.optional("delete a second summary"):
            visit.outbox.do(
                partial(commenter.delete, visit.pull.number, created), Post("second summary, deleted")
            )


def _edit(visit: Visit) -> bool:
    """Tell whether there is a summary to edit."""
    if not (existing := visit.memory.summary):
        return False
    tag, text = _written(visit)
    if existing.body != tag + text:
        try:
            visit.outbox.send(
                "summary, edited",
                partial(visit.forge.commenter.edit, visit.pull.number, existing),
                text,
                tag=tag,
            )
        except NotFound:
            return False
        visit.memory.posted(replace(existing, body=tag + text))
    return True


def _written(visit: Visit) -> tuple[str, str]:
    """The tag that holds the marker, and the text."""
    visit.outbox.safe(versioned.dump(visit.state).decode())  # Once compressed, a key could no longer be seen.
    tag = visit.tags.write("summary", marker.encode(visit.state))
    return tag, _render(visit, MAX_BODY - len(tag))


def _render(visit: Visit, limit: int) -> str:
    below = markdown.join(*_decisions(visit), _footer(visit))
    if not (review := visit.state.review):
        return markdown.join("## breakswhen: Not reviewed yet", below)
    cost, link = visit.settings.pull_requests.show_cost, visit.bot.report_url or ""
    return markdown.join(
        markdown.render(review, cost=cost, limit=limit - len(below), full_report=link), below
    )


def _decisions(visit: Visit) -> Iterator[str]:
    """What people have told the reviewer."""
    state = visit.state
    if glass := state.glass:
        yield f"**Break glass:** {sanitize.code(glass.by)} passed the gate for {glass.commit}."
    if state.paused:
        yield f"**Paused:** pushes are not reviewed until someone comments {say(visit, 'resume')}."
    if state.choices:
        yield f"**Configured:** {sanitize.code(' '.join(map('='.join, state.choices.items())))}"
    mutes = [
        f"{_short_code(mute.file)}: {_short_code(mute.quote)}, by {_short_code(mute.by)}"
        for mute in reversed(state.history.mutes)
    ]
    lines = "\n".join(f"- {line}" for line in wording.bounded(mutes, _MOST_MUTES_NAMED))
    yield markdown.folded(f"{len(mutes):,} muted", lines)


def _short_code(text: str) -> str:
    return sanitize.code(wording.shorten(text.strip(), 120))


def _footer(visit: Visit) -> str:
    state = visit.state
    parts = ["Written by AI, which can be wrong"]
    if state.review:
        parts.append(f"commit {state.commit[:12]}")
    calls_on_show = state.review.usage.calls if state.review else 0
    if visit.settings.pull_requests.show_cost and state.history.spent.calls > calls_on_show:
        parts.append(f"in all, {wording.spending(state.history.spent)}")
    parts.append(f"{say(visit, 'help')} lists the commands")
    return f"<sub>{' · '.join(parts)}</sub>"


def say(visit: Visit, words: str) -> str:
    """A command, as our own text shows it. In code it mentions nobody, and commands nothing."""
    return f"`@{visit.host_settings.github.handle} {words}`"
