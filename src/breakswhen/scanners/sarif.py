"""Reading SARIF 2.1, as scanners really write it."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from breakswhen.findings import Severity
from breakswhen.scanners.results import LINT, Meaning, Output, Result

Json = Mapping[str, Any]
Judge = Callable[[str, str, list[str]], Meaning]
"""Gives the meaning of a rule from its id, level and tags."""

_CONFIDENCE = {"HIGH CONFIDENCE": 0.8, "LOW CONFIDENCE": 0.3}
_SYNTAX_ERROR = "invalid-syntax"


def by_level(rule: str, level: str, tags: list[str]) -> Meaning:
    """What a rule means, judged by its SARIF level alone."""
    if level not in ("error", "warning"):
        return LINT
    cwe = re.search(r"(?i)\bcwe-(\d+)", " ".join(tags))
    security = bool(cwe) or "security" in tags
    return Meaning(
        breaks_when=f"{'untrusted input' if security else 'a run'} reaches this code, which breaches {rule}",
        severity=Severity.IMPORTANT if level == "error" or security else Severity.NIT,
        category="security" if security else "logic",
        confidence=next((_CONFIDENCE[tag] for tag in tags if tag in _CONFIDENCE), 0.6),
        cwe=int(cwe[1]) if cwe else None,
    )


def read(log: Json, judge: Judge = by_level) -> Output:
    results = [result for run in log["runs"] for result in _results(run, judge)]
    invocations = (invocation for run in log["runs"] for invocation in run.get("invocations", ()))
    return Output(
        results=tuple(result for result in results if result.rule != _SYNTAX_ERROR),
        unparsed=frozenset(result.path for result in results if result.rule == _SYNTAX_ERROR),
        failure=next(
            (_failure(each) for each in invocations if each.get("executionSuccessful") is False), ""
        ),
    )


def _results(run: Json, judge: Judge) -> Iterator[Result]:
    rules = run.get("tool", {}).get("driver", {}).get("rules") or []
    rules_by_id = {rule["id"]: rule for rule in rules}
    for result in run["results"]:
        if result.get("kind", "fail") != "fail":
            continue
        name = result.get("ruleId") or result.get("rule", {}).get("id")
        index = result.get("ruleIndex", -1)
        rule = rules_by_id.get(name) or (rules[index] if index >= 0 else {})
        name = str(name or rule.get("id", "an unnamed rule"))
        level = result.get("level") or rule.get("defaultConfiguration", {}).get("level", "warning")
        place = (result.get("locations") or [{}])[0].get("physicalLocation", {})
        region = place.get("region", {})
        yield Result(
            path=_uri(run, place.get("artifactLocation", {})),
            rule=name,
            message=str(result["message"].get("text", name)),
            meaning=judge(name, level, rule.get("properties", {}).get("tags") or []),
            line=int(region.get("startLine", 0)) or None,
            end_line=int(region.get("endLine", 0)) or None,
            suppressed=bool(result.get("suppressions")),
            snippet=str(region.get("snippet", {}).get("text", "")),
        )


def _uri(run: Json, artifact: Json) -> str:
    if "uri" not in artifact and "index" in artifact:
        artifact = run["artifacts"][artifact["index"]]["location"]
    base = run.get("originalUriBaseIds", {}).get(artifact.get("uriBaseId"), {}).get("uri", "")
    uri = str(artifact.get("uri", ""))
    return uri if uri.startswith(("/", "file:")) else base + uri


def _failure(invocation: Json) -> str:
    notices = invocation.get("toolExecutionNotifications") or []
    errors = (notice["message"]["text"] for notice in notices if notice.get("level") == "error")
    return next(errors, "its report says that it did not succeed")
