"""Free tests of what a model said. Each entry becomes a finding, or is set aside with a reason."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from breakswhen.findings import Finding, Hidden, Severity, squeeze
from breakswhen.review.checks.fixes import with_checked_fix
from breakswhen.review.checks.places import Code
from breakswhen.review.guidelines import covers
from breakswhen.review.reply import Malformed, Reply, Suspicion
from breakswhen.secrets import MASK
from breakswhen.settings.schema import Rule

_MAX_TEXT = 2_000
_VAGUE = re.compile(
    r"(?:n/?a|none|null|unknown|unclear|tbd|todo|never|sometimes|maybe|possibly|it depends|see above"
    r"|(?:(?:it|this) )?(?:(?:might|may|could) (?:break|fail) ?)?"
    r"(?:(?:in|under|with|for|on) )?(?:(?:some|certain|various) )?(?:edge )?"
    r"(?:cases?|conditions|circumstances|situations|scenarios|inputs?)?)\W*",
    re.IGNORECASE,
)
_ABOUT_MASK = re.compile(r"placeholder|redacted|masked", re.IGNORECASE)
_NO_SUCH_RELEASE = re.compile(
    r"(?:\bversion|\brelease\b|\btag\b|\bv\d|@\d|==\d).{0,60}\b"
    r"(?:does(?: not|n't) exist(?! (?:in|on|for|at)\b)"
    r"|(?:not|never|n't) (?:yet )?(?:been )?(?:released|published))|no such (?:version|release|tag)"
    r"|non-?existent (?:version|release|tag)",
    re.IGNORECASE,
)
_VERSION = re.compile(r"\bv\d+\b|\d+(?:\.\d+)+")
_SAID_MISSING = re.compile(
    r"(?<![\w.])(\w+)(?:\(\))?[`'\"]? is (?:not|never) (?:defined|declared|imported)(?: anywhere)?\W*$"
)


@dataclass(frozen=True)
class Checked:
    """What became of the models' entries."""

    findings: tuple[Finding, ...]
    hidden: tuple[Hidden, ...]


def check(reply: Reply, source: str, code: Code, rules: Sequence[Rule]) -> Checked:
    """Check each entry of a reply from the model `source`."""
    results = [
        _unreadable(entry, source) if isinstance(entry, Malformed) else _checked(entry, source, code, rules)
        for entry in reply.entries
    ]
    return Checked(
        tuple(each for each in results if isinstance(each, Finding)),
        tuple(each for each in results if isinstance(each, Hidden)),
    )


def _checked(entry: Suspicion, source: str, code: Code, rules: Sequence[Rule]) -> Finding | Hidden:
    path = code.path(entry.file)
    finding = Finding(
        file=path or entry.file[:_MAX_TEXT],
        severity=entry.severity,
        category=entry.category,
        confidence=entry.confidence,
        claim=squeeze(entry.claim)[:_MAX_TEXT],
        breaks_when=entry.breaks_when.strip()[:_MAX_TEXT],
        sources=(source,),
        line=entry.line,
        cwe=entry.cwe if entry.cwe and 0 < entry.cwe < 10_000 else None,
        number=entry.same_as or 0,
    )
    if rule := _broken_rule(entry, rules):
        if not covers(rule, finding.file):
            return Hidden(finding, "its rule does not cover this file")
        breach = finding.breaks_when or f"the rule applies: {rule.text}"
        finding = replace(
            finding, category="custom", severity=rule.severity, rule=rule.text, breaks_when=breach
        )
    placed = _placed(finding, entry, path, code)
    if isinstance(placed, Finding) and (objection := _objection(placed, code)):
        return Hidden(placed, objection)
    return placed


def _broken_rule(entry: Suspicion, rules: Sequence[Rule]) -> Rule | None:
    if entry.rule and 1 <= entry.rule <= len(rules):
        return rules[entry.rule - 1]
    words = f"{entry.claim} {entry.breaks_when}".lower()
    named = (rule for rule in rules if len(rules) == 1 or rule.text.lower().rstrip(".") in words)
    return next(named, None) if entry.category == "custom" else None


def _placed(finding: Finding, entry: Suspicion, path: str | None, code: Code) -> Finding | Hidden:
    if entry.category == "requirement" and not entry.quote.strip():
        return replace(finding, line=None)
    if any(each.file == finding.file for each in code.scope.coverage):
        return Hidden(finding, "its file is not part of the review")
    if path is None:
        return Hidden(finding, "there is no such file", lost=True)
    if not entry.quote.strip():
        whole_file = path in code.scope.by_path and not (entry.line and code.lines(path))
        return replace(finding, line=None) if whole_file else Hidden(finding, "it quotes no code", lost=True)
    if not (place := code.locate(path, entry.quote, entry.line)):
        return Hidden(finding, "its quote is not in the file", lost=True)
    more = [(each.quote, each.replacement) for each in entry.more_edits]
    return with_checked_fix(place.holding(finding), entry.fix, more, place, code)


def _objection(finding: Finding, code: Code) -> str | None:
    words = f"{finding.claim} {finding.breaks_when}"
    if _VAGUE.fullmatch(finding.breaks_when):
        return "it names no breaking input"
    is_about_mask = MASK in finding.claim or (MASK in finding.quote and _ABOUT_MASK.search(words))
    if is_about_mask and finding.category not in ("secret", "security"):
        return "it is about our own mask"
    names_a_version = any(version in finding.claim for version in _VERSION.findall(finding.quote))
    if names_a_version and _NO_SUCH_RELEASE.search(finding.claim):
        return "it says that a release does not exist, which a model cannot know"
    if (missing := _SAID_MISSING.search(finding.claim)) and (line := _definition(missing[1], finding, code)):
        return f"it says that {missing[1]} is missing, but line {line} provides it"
    return None


def _definition(name: str, finding: Finding, code: Code) -> int | None:
    """A top-level definition in the finding's own file. One elsewhere might still lack its import."""
    keywords = (
        r"(?:(?:export|pub|async) )*(?:def|class|function|func|fn|const|let|var|type|import|from \S+ import)"
    )
    provides = re.compile(rf"{keywords} {name}\b(?! as )|{name} ?=[^=]")
    lines = code.lines(finding.file)
    in_reach = lines if finding.quote[:1].isspace() else lines[: (finding.line or 1) - 1]
    return next((number for number, line in enumerate(in_reach, 1) if provides.match(line)), None)


def _unreadable(entry: Malformed, source: str) -> Hidden:
    """A hidden finding for an entry that cannot be read.

    Whatever cannot be read is taken at its worst, so that it cannot slip past the gate.
    """
    severity, confidence = str(entry.fields.get("severity")).lower(), entry.fields.get("confidence")
    finding = Finding(
        file=str(entry.fields.get("file") or "")[:_MAX_TEXT],
        severity=Severity(severity) if severity in list(Severity) else Severity.BLOCKING,
        category="logic",
        confidence=confidence if isinstance(confidence, int | float) and 0 <= confidence <= 1 else 1,
        claim=squeeze(str(entry.fields.get("claim") or ""))[:_MAX_TEXT],
        breaks_when="",
        sources=(source,),
    )
    return Hidden(finding, f"malformed ({entry.problem})", lost=True)
