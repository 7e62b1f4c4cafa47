"""The phrases that every report shares, as plain text. Each renderer sanitizes them in its own way."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence

from breakswhen.budget import Usage
from breakswhen.findings import Closed, Edit, Finding, Hidden, Proof, Review, squeeze
from breakswhen.phrases import bounded, count, dollars, shorten

_MOST_REASONS = 8
_MOST_NAMES = 5
_BUILT_IN_CHECKS = ("secrets", "conflict markers", "syntax")


def location(finding: Finding) -> str:
    return finding.file if finding.line is None else f"{finding.file}:{finding.line}"


def verdict(review: Review) -> str:
    """The outcome in a few words. Only a complete review can sound like a pass."""
    if review.status != "complete":
        words = {"partial": "Review incomplete", "failed": "Review failed", "skipped": "Review skipped"}
        return words[review.status] + (", and the gate is tripped" if review.tripped else "")
    if review.tripped:
        return f"{'Only nits, but' if review.safe_to_merge else 'Not safe to merge:'} the gate is tripped"
    if review.safe_to_merge:
        return "Looks safe to merge"
    return "No model read this change" if _is_unread(review) else "Not safe to merge yet"


def _is_unread(review: Review) -> bool:
    """Whether there were files to review, and only checks and scanners saw them."""
    return not review.models and any(entry.status == "reviewed" for entry in review.coverage)


def reasons(review: Review) -> list[str]:
    return bounded([shorten(reason, 600) for reason in dict.fromkeys(review.reasons)], _MOST_REASONS)


def assessment(review: Review) -> list[str]:
    """What follows the verdict: risk, effort, and who looked."""
    overview = review.overview
    ran = [scan.scanner for scan in review.scans if scan.status == "ran"]
    if _is_unread(review):
        return [f"checks that ran: {', '.join([*_BUILT_IN_CHECKS, *ran])}"]
    parts = [
        overview.risk and f"{overview.risk} risk",
        overview.effort and f"review effort {overview.effort}/5",
        ", ".join([*review.models, *ran]),
    ]
    return [part for part in parts if part]


def tally(review: Review) -> str:
    """How many findings there are, of which severity."""
    severities = Counter(
        finding.severity for finding in sorted(review.findings, key=lambda f: f.severity.rank)
    )
    total = count(len(review.findings), "finding") if review.findings else "no findings"
    if len(severities) > 1:
        total += f" ({', '.join(f'{number} {severity}' for severity, number in severities.items())})"
    others = Counter("silenced" if closed.silenced else "fixed" for closed in review.closed)
    others["hidden"] = len(review.hidden)
    return ", ".join([total, *(f"{number:,} {what}" for what, number in others.items() if number)])


def reviewed(review: Review) -> str:
    files = Counter(entry.status for entry in review.coverage)
    how = "checked, but no model read them" if _is_unread(review) else "reviewed"
    parts = [f"{files['reviewed']:,} of {count(len(review.coverage), 'file')} {how}"]
    return ", ".join(parts + [f"{files[s]:,} {s}" for s in ("excluded", "unreviewed") if files[s]])


def spending(usage: Usage, *, cost: bool = True) -> str:
    if not usage.calls:
        return "no model calls"
    kinds = {"in": usage.input_tokens, "out": usage.output_tokens}
    if usage.cache_read_tokens or usage.cache_write_tokens:
        kinds |= {"cache read": usage.cache_read_tokens, "cache write": usage.cache_write_tokens}
    detail = ", ".join(f"{_tokens(number)} {kind}" for kind, number in kinds.items())
    text = f"{count(usage.calls, 'call')}, {_tokens(usage.tokens)} tokens ({detail})"
    return f"{text}, {dollars(usage.cost_usd)}" if cost else text


def total_spending(review: Review, *, cost: bool = True) -> str:
    unpriced = any(call.usage.cost_usd is None for call in review.calls)
    is_floor = cost and unpriced and review.usage.cost_usd is not None
    return spending(review.usage, cost=cost) + (" and calls of unknown cost" if is_floor else "")


def calls(review: Review, *, cost: bool = True) -> list[str]:
    return [
        f"{call.purpose} · {call.model} · {spending(call.usage, cost=cost)} · {call.seconds:.1f} s"
        for call in review.calls
    ]


def left_out(review: Review, status: str, name: Callable[[str], str]) -> list[str]:
    """A line for each reason why files have `status`, short even for thousands. `name` writes a path."""
    groups: dict[str, list[str]] = {}
    for entry in review.coverage:
        if entry.status == status:
            groups.setdefault(entry.reason or "no reason given", []).append(name(shorten(entry.file, 200)))
    lines = [
        f"{', '.join(bounded(files, _MOST_NAMES))} ({shorten(why, 300)})" for why, files in groups.items()
    ]
    return bounded(lines, _MOST_REASONS)


def files_read(review: Review, name: Callable[[str], str]) -> str:
    """What the models looked at besides the change, in one line. `name` writes a path or a pattern."""
    files = dict.fromkeys(look.path for look in review.looks if look.kind not in ("search", "list"))
    patterns = dict.fromkeys(look.pattern for look in review.looks if look.kind == "search")
    folders = dict.fromkeys(look.path or "." for look in review.looks if look.kind == "list")
    return "; ".join(
        f"{verb} {', '.join(bounded([name(shorten(each, 200)) for each in items], _MOST_REASONS))}"
        for verb, items in (("read", files), ("searched for", patterns), ("listed", folders))
        if items
    )


def agent_dismissals(review: Review) -> list[tuple[Hidden, str]]:
    """The findings that a coding agent dismissed, each with its claim and the agent's reason."""
    return [
        (each, f"{headline(each.finding)} (its reason: {shorten(squeeze(each.mute.reason), 300) or 'none'})")
        for each in review.hidden
        if each.mute and each.mute.by_agent
    ]


def next_steps(review: Review, commands: Collection[str]) -> list[str]:
    """Command lines that get past a tripped gate. `commands` are those that can act on this review."""
    gate = review.gate if review.tripped else None
    stopping = [each for each in review.findings if gate and each.severity.reaches(gate)]
    fixable = [str(each.number) for each in stopping if each.fix is not None]
    number = stopping[0].number if len(stopping) == 1 else "N"
    steps = {
        "fix": f"breakswhen fix {' '.join(fixable)}" if fixable else "",
        "dismiss": f'breakswhen dismiss {number} --reason "why it is wrong"' if stopping else "",
    }
    return [line for command, line in steps.items() if line and command in commands]


def edited_lines(edit: Edit) -> str:
    return f"line {edit.line}" if edit.line == edit.end_line else f"lines {edit.line}-{edit.end_line}"


def scanner_gaps(review: Review) -> list[str]:
    """The scanners that applied to the change and did not run, or not to the full."""
    missing = [scan.scanner for scan in review.scans if scan.status == "missing"]
    others = [
        f"{scan.scanner} {scan.status}" + (f": {shorten(scan.detail, 300)}" if scan.detail else "")
        for scan in review.scans
        if scan.status in ("failed", "skipped") or (scan.status == "ran" and scan.detail)
    ]
    return others + ([f"not installed: {', '.join(missing)}"] if missing else [])


def agreement(finding: Finding, review_models: Sequence[str]) -> str | None:
    """ "2/3", where several models were asked and any of them raised `finding`."""
    agreeing = len(set(finding.sources) & set(review_models))
    return f"{agreeing}/{len(review_models)}" if agreeing and len(review_models) > 1 else None


def traits(finding: Finding, review_models: Sequence[str]) -> list[str]:
    """What kind of finding it is, how sure, and on whose word where that is not obvious."""
    share = agreement(finding, review_models)
    parts = [
        finding.category,
        finding.cwe and f"CWE-{finding.cwe}",
        f"{finding.confidence:.0%} confident",
        share and f"{share} models",
        review_models and ", ".join(source for source in finding.sources if source not in review_models),
    ]
    return [part for part in parts if isinstance(part, str) and part]


def details(finding: Finding) -> Iterator[tuple[str, str]]:
    """The labelled sentences under a finding's quote."""
    if finding.breaks_when:
        yield "breaks when", finding.breaks_when
    if finding.rule and finding.rule not in finding.breaks_when:
        yield "rule", finding.rule
    if len(finding.opinions) > 1:
        yield from ((each.source, f"{each.claim} ({each.confidence:.0%})") for each in finding.opinions)
    if finding.fix_withheld:
        yield "no fix offered", finding.fix_withheld


def outcome(proof: Proof) -> str:
    return f"{proof.outcome}: {proof.detail}" if proof.detail else proof.outcome


def transcript(proof: Proof) -> str:
    """The command and its output, for a proof that showed the failure."""
    showed = proof.outcome in ("reproduced", "already there") and proof.command
    return f"$ {proof.command}\n{proof.output}".rstrip() if showed else ""


def headline(finding: Finding) -> str:
    """The claim, as a list of findings in short gives it."""
    claim = shorten(squeeze(finding.claim), 300)
    return f"{claim} [{finding.proof.outcome}]" if finding.proof else claim


def closing(closed: Closed) -> tuple[str, str]:
    """A label for what became of an earlier finding, and its claim with how."""
    claim = shorten(squeeze(closed.finding.claim), 300)
    return "silenced" if closed.silenced else "fixed", f"{claim} ({closed.how})" if closed.how else claim


def _tokens(number: int) -> str:
    if number < 1_000:
        return str(number)
    return f"{number / 1e3:.1f}k" if number < 999_950 else f"{number / 1e6:.2f}M"
