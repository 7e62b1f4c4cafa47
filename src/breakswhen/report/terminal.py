"""The report for a person at a terminal, in the manner of a compiler's diagnostics."""

import textwrap
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import click

from breakswhen.findings import Finding, Review, Severity, squeeze
from breakswhen.phrases import count, shorten
from breakswhen.report import agent_prompt, sanitize, wording
from breakswhen.report.layout import Layout, lay_out

_COLORS = {Severity.BLOCKING: "red", Severity.IMPORTANT: "yellow", Severity.NIT: "cyan"}
_MOST_QUOTED_LINES = 8
_LONGEST_QUOTED_LINE = 400
_NARROWEST_TEXT = 30


def render(
    review: Review,
    *,
    color: bool = False,
    width: int = 100,
    show_hidden: bool = False,
    usage_detail: bool = False,
    prompts: bool = False,
    expand: bool = False,
    commands: Collection[str] = (),
) -> str:
    """The whole report, without a final newline.

    `expand` shows every finding in full, and `prompts` also adds a task for a coding agent to each.
    `commands` are those that can act on this review, which a tripped gate offers.
    """
    page, layout = _Page(width), lay_out(review, expand=expand or prompts)
    sections = [
        page.prose("", review.overview.summary),
        *(_in_full(page, finding, review.models, prompts) for finding in layout.in_full),
        list(_listed(page, layout)),
        [
            *_closed(page, review),
            *_agent_dismissals(page, review),
            *(_hidden(page, review) if show_hidden else ()),
        ],
        [*_remarks(page, review), *(_calls(page, review) if usage_detail else ())],
        _ending(page, review, show_hidden),
        _next_steps(review, commands),
    ]
    text = "\n\n".join("\n".join(lines) for lines in sections if lines)
    return text if color else click.unstyle(text)


def ending(
    review: Review,
    *,
    color: bool = False,
    width: int = 100,
    usage_detail: bool = False,
    commands: Collection[str] = (),
) -> str:
    """The verdict, its reasons and the cost, for standard error beside another kind of report."""
    page = _Page(width)
    lines = [*_agent_dismissals(page, review), *(_calls(page, review) if usage_detail else ())]
    text = "\n".join([*lines, *_ending(page, review, True), *_next_steps(review, commands)])
    return text if color else click.unstyle(text)


@dataclass(frozen=True)
class _Page:
    """Lays text out beside a label, and sanitizes it."""

    width: int

    def prose(self, label: str, text: str, *, bold: bool = False) -> list[str]:
        """Wrapped at spaces only, so that paths and inputs can be copied whole."""
        room = max(self.width - len(click.unstyle(label)), _NARROWEST_TEXT)
        wrapper = textwrap.TextWrapper(room, break_long_words=False, break_on_hyphens=False)
        lines = [part for line in sanitize.terminal(text).strip().split("\n") for part in wrapper.wrap(line)]
        return _beside(label, [click.style(line, bold=True) for line in lines] if bold else lines)

    def code(self, label: str, text: str) -> list[str]:
        return _beside(label, sanitize.terminal(text).split("\n"))

    def phrases(self, phrases: Sequence[str]) -> list[str]:
        """Styled phrases, as many to a line as fit."""
        lines = [phrases[0]]
        for phrase in phrases[1:]:
            if len(click.unstyle(f"{lines[-1]} · {phrase}")) <= self.width:
                lines[-1] += _dim(" · ") + phrase
            else:
                lines.append(phrase)
        return lines


def _beside(label: str, lines: list[str]) -> list[str]:
    indent = " " * len(click.unstyle(label))
    return [f"{indent if index else label}{line}".rstrip() for index, line in enumerate(lines)]


def _dim(text: str) -> str:
    return click.style(text, dim=True)


def _title(finding: Finding) -> str:
    return click.style(f"{finding.severity} #{finding.number}", fg=_COLORS[finding.severity], bold=True)


def _in_full(page: _Page, finding: Finding, models: Sequence[str], prompts: bool) -> list[str]:
    first = finding.old_line or finding.line or 1
    quoted = sanitize.terminal(finding.quote).split("\n") if finding.quote else []
    margin = " " * max(2, len(str(first + len(quoted) - 1)))
    place = sanitize.line(wording.location(finding)) + (" (removed code)" if finding.old_line else "")
    traits = sanitize.line(", ".join(wording.traits(finding, models)))
    lines = page.prose(f"{_title(finding)}  ", squeeze(finding.claim), bold=True)
    lines.append(f"{margin}{_dim('┌─')} {place}  {_dim(traits)}")
    for number, text in enumerate(quoted[:_MOST_QUOTED_LINES], first):
        gutter = _dim(f"{number:>{len(margin)}}│") + ("-" if finding.old_line else " ")
        lines.append(gutter + shorten(text.expandtabs(4), _LONGEST_QUOTED_LINE))
    more = len(quoted) - _MOST_QUOTED_LINES
    lines.append(margin + _dim(f"│ … {count(more, 'more line')}" if more > 0 else "│"))
    return [*lines, *_facts(page, finding, margin, prompts)]


def _facts(page: _Page, finding: Finding, margin: str, prompts: bool) -> Iterator[str]:
    def label(name: str) -> str:
        return f"{margin}{_dim('=')} {click.style(f'{sanitize.line(name)}:', bold=True)} "

    for name, text in wording.details(finding):
        yield from page.prose(label(name), text)
    if finding.fix is not None:
        yield from page.code(label("fix"), textwrap.dedent(finding.fix).strip("\n") or "(delete these lines)")
        for edit in finding.more_edits:
            text = textwrap.dedent(edit.text) or "(delete)"
            yield from page.code(label(f"and for {wording.edited_lines(edit)}"), text)
    if finding.proof:
        yield from page.prose(label("proof"), wording.outcome(finding.proof))
        if transcript := wording.transcript(finding.proof):
            yield from page.code(f"{margin}    ", transcript)
    if prompts:
        yield label("prompt for a coding agent").rstrip()
        yield from page.code(f"{margin}    ", agent_prompt.render(finding))


def _in_short(page: _Page, title: str, finding: Finding, text: str) -> list[str]:
    return page.prose(f"{title}  ", f"{sanitize.line(wording.location(finding))}  {squeeze(text)}")


def _listed(page: _Page, layout: Layout) -> Iterator[str]:
    for finding in (*layout.in_short, *layout.nits):
        yield from _in_short(page, _title(finding), finding, wording.headline(finding))
    if layout.in_short or layout.nits:
        yield _dim("--expand shows what breaks each of these, and its fix")


def _agent_dismissals(page: _Page, review: Review) -> Iterator[str]:
    for hidden, text in wording.agent_dismissals(review):
        yield from _in_short(page, click.style("dismissed by an agent", fg="yellow"), hidden.finding, text)


def _next_steps(review: Review, commands: Collection[str]) -> list[str]:
    return _beside(click.style("next: ", bold=True), wording.next_steps(review, commands))


def _closed(page: _Page, review: Review) -> Iterator[str]:
    for closed in review.closed:
        label, text = wording.closing(closed)
        color = "yellow" if closed.silenced else "green" if review.status == "complete" else None
        yield from _in_short(
            page, click.style(f"{label} #{closed.finding.number}", fg=color), closed.finding, text
        )


def _hidden(page: _Page, review: Review) -> Iterator[str]:
    for hidden in review.hidden:
        text = f"{wording.headline(hidden.finding)} ({hidden.reason})"
        yield from _in_short(page, _dim("hidden"), hidden.finding, text)


def _remarks(page: _Page, review: Review) -> Iterator[str]:
    for label, texts in (
        (_dim("the model"), [wording.files_read(review, sanitize.line)]),
        (_dim("excluded:"), wording.left_out(review, "excluded", sanitize.line)),
        (click.style("not reviewed:", fg="yellow"), wording.left_out(review, "unreviewed", sanitize.line)),
        (_dim("scanners:"), wording.scanner_gaps(review)),
        (_dim("note:"), review.notes),
    ):
        for text in texts:
            yield from page.prose(f"{label} ", text)


def _calls(page: _Page, review: Review) -> list[str]:
    return [line for call in wording.calls(review) for line in page.prose(f"{_dim('call:')} ", call)]


def _ending(page: _Page, review: Review, show_hidden: bool) -> list[str]:
    is_red = review.tripped or review.status == "failed"
    color = "red" if is_red else "green" if review.safe_to_merge else "yellow"
    verdict = click.style(wording.verdict(review), fg=color, bold=True)
    lines = page.phrases([verdict, *map(sanitize.line, wording.assessment(review))])
    lines += [line for reason in wording.reasons(review) for line in page.prose("  - ", reason)]
    if review.status == "skipped" and not review.coverage:
        return lines
    tally = wording.tally(review) + (" (--show-hidden)" if review.hidden and not show_hidden else "")
    return lines + page.phrases([tally, wording.reviewed(review), wording.total_spending(review)])
