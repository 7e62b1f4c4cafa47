"""The stored form of a `State`, in the summary's marker and in a host's records.

This schema is a promise to every pull request that is open at an upgrade, so it shares no class with the
rest of the package. Add a field with a default; to rename or reinterpret one, raise `FORMAT` and migrate.
"""

import json
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from breakswhen.findings import History, Mute
from breakswhen.pull_requests.state import State

FORMAT = 1


class _Schema(BaseModel):
    model_config = ConfigDict(from_attributes=True, validate_by_name=True, defer_build=True)


class _StoredUsage(_Schema):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cost_usd: float | None = None


class _StoredCall(_Schema):
    model: str
    purpose: str
    usage: _StoredUsage
    seconds: float


class _StoredOpinion(_Schema):
    source: str
    claim: str
    confidence: float


class _StoredEdit(_Schema):
    line: int
    end_line: int
    text: str


class _StoredProof(_Schema):
    outcome: str
    detail: str = ""
    path: str = ""
    script: str = ""
    command: str = ""
    output: str = ""
    runtime: str = ""
    fails_with: str = ""


class _StoredFinding(_Schema):
    file: str
    severity: str
    category: str
    confidence: float
    claim: str
    breaks_when: str
    sources: list[str]
    line: int | None = None
    end_line: int | None = None
    quote: str = ""
    old_line: int | None = None
    in_diff: bool = False
    fix: str | None = None
    more_edits: list[_StoredEdit] = []
    fix_for: str = ""
    fix_withheld: str | None = None
    rule: str | None = None
    cwe: int | None = None
    opinions: list[_StoredOpinion] = []
    proof: _StoredProof | None = None
    fingerprint: str = ""
    causes: list[str] = []
    neighbours: str = ""
    is_repeated: bool = False
    id: str = ""
    number: int = 0


class _StoredMute(_Schema):
    file: str
    quote: str
    by: str = ""
    reason: str = ""
    at: str = ""
    claim: str = ""
    by_agent: bool = False
    severity: str | None = None
    fingerprint: str = ""
    neighbours: str = ""


class _StoredHidden(_Schema):
    finding: _StoredFinding
    reason: str
    lost: bool = False
    mute: _StoredMute | None = None


class _StoredClosed(_Schema):
    finding: _StoredFinding
    silenced: bool = False
    how: str = ""


class _StoredCoverage(_Schema):
    file: str
    status: str
    reason: str | None = None


class _StoredScan(_Schema):
    scanner: str
    status: str
    detail: str = ""


class _StoredLook(_Schema):
    kind: str
    path: str = ""
    pattern: str = ""
    start: int | None = None
    end: int | None = None


class _StoredOverview(_Schema):
    summary: str = ""
    risk: str | None = None
    effort: int | None = None
    walkthrough: dict[str, str] = {}


class _StoredReview(_Schema):
    status: str
    target: str = ""
    reasons: list[str] = []
    overview: _StoredOverview = Field(default_factory=_StoredOverview)
    findings: list[_StoredFinding] = []
    max_findings: int = 5
    hidden: list[_StoredHidden] = []
    closed: list[_StoredClosed] = []
    coverage: list[_StoredCoverage] = []
    scans: list[_StoredScan] = []
    notes: list[str] = []
    models: list[str] = []
    calls: list[_StoredCall] = []
    looks: list[_StoredLook] = []
    gate: str | None = None
    tripped: bool = False
    hides_important: bool = False


class _StoredHistory(_Schema):
    """The part of a history that must last. The rest is a cache."""

    findings: list[_StoredFinding] = []
    past: list[_StoredFinding] = []
    mutes: list[_StoredMute] = []
    last_number: int = 0
    spent: _StoredUsage = Field(default_factory=_StoredUsage)


class _StoredOverride(_Schema):
    commit: str
    by: str


class _StoredState(_Schema):
    edits: list[str] = []
    history: _StoredHistory = Field(default_factory=_StoredHistory)
    review: _StoredReview | None = None
    commit: str = ""
    target: str = ""
    listed: list[str] = []
    returned: list[str] = []
    paused: bool = False
    choices: dict[str, str] = {}
    override: _StoredOverride | None = Field(None, alias="glass")
    handled: list[str] = []
    argued: list[str] = []
    reserved: dict[str, _StoredUsage] = {}
    warning: str = ""
    records: list[tuple[str, str, str, str, float, str]] = []
    spending: list[tuple[str, float | None]] = []


def to_data(state: State) -> dict[str, Any]:
    """`state` as values that JSON can hold."""
    lasting = _StoredState.model_validate(state).model_dump(mode="json", by_alias=True, exclude_defaults=True)
    cached = _histories().dump_python(
        state.history, mode="json", exclude=set(_StoredHistory.model_fields), exclude_defaults=True
    )
    return {**lasting, "cache": cached}


def to_json(state: State) -> bytes:
    return json.dumps({"format": FORMAT, "value": to_data(state)}, separators=(",", ":")).encode()


def from_data(data: Any) -> State:
    """The inverse of `to_data`. An unreadable cache is dropped; other damage raises `ValueError`."""
    state = _states().validate_python(_StoredState.model_validate(data).model_dump())
    with suppress(ValidationError):
        cached = _histories().validate_python(data.get("cache", {}))
        state = replace(state, history=replace(cached, **_lasting(state.history)))
    return _with_mutes_named(state)


def without_cache(history: History) -> History:
    return History(**_lasting(history))


def _lasting(history: History) -> dict[str, Any]:
    return {name: getattr(history, name) for name in _StoredHistory.model_fields}


def _with_mutes_named(state: State) -> State:
    """`state` with a `mute` on each finding that is hidden as muted."""
    # The first release told a muted finding only by its `reason`.
    if not state.review:
        return state
    hidden = tuple(
        replace(each, mute=Mute.of(each.finding, each.reason.partition(" by ")[2]))
        if each.reason.startswith("muted") and not each.mute
        else each
        for each in state.review.hidden
    )
    return replace(state, review=replace(state.review, hidden=hidden))


@cache
def _states() -> TypeAdapter[State]:
    return TypeAdapter(State)


@cache
def _histories() -> TypeAdapter[History]:
    return TypeAdapter(History)
