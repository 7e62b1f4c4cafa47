"""The report as Markdown, whole or in the pieces that comments on a pull request are made of."""

import textwrap
from collections.abc import Callable, Iterable, Sequence
from pathlib import PurePosixPath

from breakswhen.findings import Finding, Review
from breakswhen.phrases import bounded, count, shorten
from breakswhen.report import agent_prompt, sanitize, wording
from breakswhen.report.layout import lay_out

_MOST_LISTED = 50
_ROOM_FOR_TRIMMING = 400
"""Characters for the folds around the short lists, and for the sentence that says what was trimmed."""


def render(
    review: Review,
    *,
    show_hidden: bool = False,
    usage_detail: bool = False,
    prompts: bool = False,
    expand: bool = False,
    cost: bool = True,
    limit: int | None = None,
    full_report: str = "",
) -> str:
    """The whole report, without a final newline.

    To stay within `limit` characters it drops whole findings and sections, says so, and links to the
    trusted URL `full_report`. The verdict and the footer always stay.
    """
    top, bottom = heading(review), footer(review, cost=cost)
    layout = lay_out(review, expand=expand or prompts)
    in_full = [finding(each, review.models, prompt=prompts) for each in layout.in_full]
    intro, dismissed = summary(review), _agent_dismissals(review)
    extras = [
        coverage(review),
        closed(review),
        walkthrough(review),
        _looks(review),
        hidden(review) if show_hidden else "",
        folded("Model calls", _bullets(wording.calls(review, cost=cost))) if usage_detail else "",
    ]
    lists = _lists([*layout.in_short, *layout.nits], _with_details)
    whole = join(top, intro, *in_full, lists, dismissed, *extras, bottom)
    if limit is None or len(whole) <= limit:
        return whole

    room = limit - len(join(top, bottom)) - len(full_report) - _ROOM_FOR_TRIMMING
    in_full, room = _fitting(in_full, room)
    others = [*layout.in_full[len(in_full) :], *layout.in_short, *layout.nits]
    listed, room = _fitting(map(_in_short, others), room)
    extras, room = _fitting([intro, dismissed, *extras], room)
    missing = len(others) - len(listed)
    notice = "This report was trimmed to fit" + (f", by {count(missing, 'finding')}." if missing else ".")
    link = f" [Read all of it]({full_report})." if full_report else ""
    lists = _lists(others[: len(listed)], _in_short)
    return join(top, *extras[:1], *in_full, lists, *extras[1:], notice + link, bottom)


def join(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks))


def folded(title: str, body: str) -> str:
    """A section that starts closed, or nothing for an empty `body`. Both must be sanitized already."""
    return f"<details>\n<summary>{title}</summary>\n\n{body}\n\n</details>" if body else ""


def heading(review: Review) -> str:
    """The verdict and, where the review is not complete, why and which files it missed."""
    unreviewed = [f"Not reviewed: {files}" for files in wording.left_out(review, "unreviewed", sanitize.code)]
    return join(
        f"## breakswhen: {wording.verdict(review)}", _bullets([*wording.reasons(review), *unreviewed])
    )


def summary(review: Review) -> str:
    """The model's summary as one paragraph, so that it cannot pose as a heading or a finding of ours."""
    return sanitize.inline(review.overview.summary)


def finding(
    found: Finding,
    models: Sequence[str] = (),
    *,
    anchored: bool = False,
    fence: str = "",
    prompt: bool = False,
) -> str:
    """One finding in full. `models` are the review's.

    `anchored` leaves out the place and the quote, for a comment that stands on its lines. `fence` is the
    info string with which the forge offers a fix for one click. Give it only if the comment covers exactly
    the quoted lines.
    """
    place = sanitize.code(wording.location(found)) + (" (removed code)" if found.old_line else "")
    traits = sanitize.inline(", ".join(wording.traits(found, models)))
    title = f"**{_title(found)}** {sanitize.inline(found.claim)}"
    shows_quote = found.quote and (found.old_line or not anchored)
    return join(
        title if anchored else f"### {_title(found)} {sanitize.inline(found.claim)}",
        "" if anchored else f"{place} · {traits}",
        sanitize.code_block(found.quote, _language(found.file)) if shows_quote else "",
        *(_fact(label, text) for label, text in wording.details(found)),
        _fix(found, fence),
        _proof(found),
        folded("Prompt for a coding agent", sanitize.code_block(agent_prompt.render(found), "text"))
        if prompt
        else "",
        f"<sub>{traits}</sub>" if anchored else "",
    )


def _lists(findings: Sequence[Finding], item: Callable[[Finding], str]) -> str:
    """Findings that are not shown in full: one folded list of the serious ones, and one of the nits."""
    serious = [item(each) for each in findings if each.severity.is_serious]
    nits = [item(each) for each in findings if not each.severity.is_serious]
    return join(
        folded(f"{count(len(serious), 'finding')} in short", "\n".join(serious)),
        folded(count(len(nits), "nit"), "\n".join(nits)),
    )


def _agent_dismissals(review: Review) -> str:
    dismissals = wording.agent_dismissals(review)
    return _list([f"**Dismissed by an agent:** {_placed(each.finding, text)}" for each, text in dismissals])


def _looks(review: Review) -> str:
    looks = [sanitize.code(shorten(str(look), 300)) for look in dict.fromkeys(review.looks)]
    return folded("What the model read", _list(looks))


def closed(review: Review) -> str:
    """Earlier findings that are gone. One that was only silenced is not folded away."""
    lines: dict[str, list[str]] = {"fixed": [], "silenced": []}
    for each in review.closed:
        label, text = wording.closing(each)
        lines[label].append(f"**{label.capitalize()} {each.finding.number}:** {_placed(each.finding, text)}")
    return join(_list(lines["silenced"]), folded(f"{len(lines['fixed']):,} fixed", _list(lines["fixed"])))


def hidden(review: Review) -> str:
    lines = [_placed(h.finding, f"{wording.headline(h.finding)} ({h.reason})") for h in review.hidden]
    return folded(f"{len(lines):,} hidden", "\n".join(f"- {line}" for line in lines))


def walkthrough(review: Review) -> str:
    files = list(review.overview.walkthrough.items())[:_MOST_LISTED]
    rows = [sanitize.row([sanitize.code(file), sanitize.inline(text)]) for file, text in files]
    return folded("Walkthrough", "\n".join(["| File | Change |", "| --- | --- |", *rows]) if rows else "")


def coverage(review: Review) -> str:
    """Excluded files with their rules, scanners that did not run, and notes."""
    excluded = [f"Excluded: {files}" for files in wording.left_out(review, "excluded", sanitize.code)]
    scanners = [f"Scanners: {gap}" for gap in wording.scanner_gaps(review)]
    return join(_bullets(review.notes), folded("Coverage", _bullets([*excluded, *scanners])))


def footer(review: Review, *, cost: bool = True) -> str:
    parts = [wording.tally(review), wording.reviewed(review), *wording.assessment(review)]
    return f"<sub>{sanitize.inline(' · '.join([*parts, wording.total_spending(review, cost=cost)]))}</sub>"


def _title(found: Finding) -> str:
    """A finding's heading. It has no "#", which GitHub would take for the number of an issue."""
    return f"{found.severity.capitalize()} {found.number}:"


def _fact(label: str, text: str) -> str:
    name = f"**{sanitize.inline(label if ':' in label else label.capitalize())}:**"
    return (
        f"{name}\n\n{sanitize.code_block(text.strip())}"
        if "\n" in text.strip()
        else f"{name} {sanitize.inline(text)}"
    )


def _language(path: str) -> str:
    return PurePosixPath(path).suffix.removeprefix(".")


def _fix(found: Finding, fence: str = "") -> str:
    if found.fix is None:
        return ""
    # A click applies one edit, and a part of a fix is broken code.
    if fence and not (found.old_line or found.more_edits) and sanitize.is_verbatim(found.fix):
        return sanitize.suggestion(found.fix, fence)
    more = ((f"And for {wording.edited_lines(edit)}", edit.text) for edit in found.more_edits)
    return join(
        *(
            join(f"**{label}:**", sanitize.code_block(text, _language(found.file)))
            if text
            else f"**{label}:** delete these lines."
            for label, text in (("Fix", found.fix), *more)
        )
    )


def _proof(found: Finding) -> str:
    if not (proof := found.proof):
        return ""
    transcript = wording.transcript(proof)
    script = sanitize.code_block(proof.script.rstrip(), _language(proof.path))
    return join(
        f"**Proof:** {sanitize.inline(wording.outcome(proof))}",
        transcript and sanitize.code_block(transcript, "console"),
        folded("The script", script) if proof.script else "",
    )


def _in_short(found: Finding) -> str:
    return f"- **{_title(found)}** {_placed(found, wording.headline(found))}"


def _with_details(found: Finding) -> str:
    details = join(_fact("breaks when", found.breaks_when) if found.breaks_when else "", _fix(found))
    return join(_in_short(found), textwrap.indent(details, "  "))


def _placed(found: Finding, text: str) -> str:
    return f"{sanitize.code(wording.location(found))} {sanitize.inline(text)}"


def _bullets(texts: Iterable[str]) -> str:
    return _list([sanitize.inline(text) for text in texts])


def _list(lines: Sequence[str]) -> str:
    return "\n".join(f"- {line}" for line in bounded(lines, _MOST_LISTED))


def _fitting(blocks: Iterable[str], room: int) -> tuple[list[str], int]:
    """The first of `blocks` that fit in `room` characters, and the room that is left."""
    kept = []
    for block in blocks:
        if len(block) + 2 > room:
            break
        kept.append(block)
        room -= len(block) + 2
    return kept, room
