"""Dismissed findings, one JSON object a line: the clone's own, and the team's in the repository."""

import io
import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter

from breakswhen.change import Change, Git
from breakswhen.errors import UsageError
from breakswhen.findings import Finding, Mute, squeeze
from breakswhen.store.cache import digest, write_atomically
from breakswhen.store.clone import clone_folder, lock_clone
from breakswhen.text import decode

SHARED_FILE = ".breakswhen-dismissed.jsonl"
FORMAT = 1
MAX_REASON = 1_000
MAX_BYTES = 10_000_000


@dataclass(frozen=True)
class Dismissal:
    """A mute, with the number that its finding had."""

    mute: Mute
    number: int = 0
    finding_id: str = ""
    shared: bool = False
    """Whether it is in the team's file."""

    @classmethod
    def of(cls, finding: Finding, reason: str, git: Git, *, by_agent: bool) -> "Dismissal":
        if not (reason := squeeze(reason)):
            raise UsageError(
                "the reason is empty", remedy="say why it is no defect: the model learns from it"
            )
        if len(reason) > MAX_REASON:
            raise UsageError(f"the reason is longer than {MAX_REASON:,} characters", remedy="shorten it")
        by = git.text("config", "--default=", "user.name")
        at = datetime.now(UTC).isoformat(timespec="seconds")
        mute = replace(Mute.of(finding, by), reason=reason, at=at, by_agent=by_agent)
        return cls(mute, finding.number, finding.id)

    @property
    def id(self) -> str:
        """A short name for it.

        The same for every dismissal of the same finding. Its letter keeps it apart from a number.
        """
        mute = self.mute
        return f"d{digest(mute.file, squeeze(mute.quote), mute.claim, mute.fingerprint, mute.neighbours)[:9]}"


@dataclass(frozen=True)
class DismissalFile:
    """The lines of a file. One that cannot be read hides nothing, and survives a rewrite as it is."""

    name: str = ""
    lines: tuple[tuple[str, Dismissal | None], ...] = ()

    @classmethod
    def parse(cls, data: bytes, name: str) -> "DismissalFile":
        if len(data) > MAX_BYTES:
            raise UsageError(f"{name} is larger than {MAX_BYTES:,} bytes", remedy="delete its oldest lines")
        lines = [line.strip() for line in io.StringIO(decode(data), newline=None)]
        return cls(name, tuple((line, _from_json(line)) for line in lines))

    @classmethod
    def read(cls, file: Path) -> "DismissalFile":
        if file.is_symlink():
            raise UsageError(f"{file} is a link, and dismissals are never kept behind one")
        return cls.parse(file.read_bytes() if file.exists() else b"", str(file))

    @property
    def dismissals(self) -> tuple[Dismissal, ...]:
        return tuple(dismissal for _, dismissal in self.lines if dismissal)

    @property
    def mutes(self) -> tuple[Mute, ...]:
        return tuple(each.mute for each in self.dismissals)

    @property
    def problems(self) -> tuple[str, ...]:
        bad = [number for number, (line, dismissal) in enumerate(self.lines, 1) if line and not dismissal]
        more = f" and {len(bad) - 1} more" if len(bad) > 1 else ""
        return (f"{self.name}: not a dismissal, so ignored: line {bad[0]}{more}.",) if bad else ()


def in_clone(git: Git) -> DismissalFile:
    return DismissalFile.read(_own_file(git))


def in_base(change: Change) -> DismissalFile:
    """The team's dismissals, as the base has them.

    Not even uncommitted edits to the team's file count, so no change can dismiss its own findings.
    """
    return DismissalFile.parse(change.policy.base.raw([SHARED_FILE]).get(SHARED_FILE, b""), SHARED_FILE)


def note_on_edits(change: Change) -> tuple[str, ...]:
    is_edited = any(entry.path == SHARED_FILE for entry in change.entries)
    return (f"This change edits {SHARED_FILE}, which counts once it is in the base.",) if is_edited else ()


def listed(git: Git) -> tuple[Dismissal, ...]:
    shared = DismissalFile.read(git.directory / SHARED_FILE).dismissals
    every = (*in_clone(git).dismissals, *(replace(each, shared=True) for each in shared))
    return tuple({each.id: each for each in every}.values())


def add(git: Git, new: Sequence[Dismissal], *, share: bool) -> tuple[Dismissal, ...]:
    """Record `new`, in place of earlier dismissals of the same code."""
    if share and not git.has_work_tree:
        raise UsageError(f"there is no work tree here to write {SHARED_FILE} in")
    with lock_clone(git):
        _rewrite([*([git.directory / SHARED_FILE] if share else []), _own_file(git)], without=new, added=new)
    return tuple(replace(each, shared=share) for each in new)


def remove(git: Git, names: Sequence[str]) -> tuple[Dismissal, ...]:
    """Delete the dismissals that `names` give by number or by id: all of them, or none."""
    with lock_clone(git):
        every = listed(git)
        chosen = tuple(dict.fromkeys(_named(name, every) for name in names))
        shared = [git.directory / SHARED_FILE] if any(each.shared for each in chosen) else []
        _rewrite([*shared, _own_file(git)], without=chosen)
    return chosen


def _named(name: str, dismissals: Iterable[Dismissal]) -> Dismissal:
    found = [each for each in dismissals if name.lstrip("#").lower() in (each.id, str(each.number))]
    if not found:
        raise UsageError(
            f"no dismissal has the number or id {name}", remedy="see `breakswhen dismiss --list`"
        )
    if len(found) > 1:
        choices = ", ".join(f"{each.id} in {each.mute.file}" for each in found)
        raise UsageError(f"{len(found)} dismissals have the number {name}", remedy=f"give an id: {choices}")
    return found[0]


def _rewrite(files: Sequence[Path], *, without: Iterable[Dismissal], added: Sequence[Dismissal] = ()) -> None:
    gone = {each.id for each in without}
    for file, content in {file: DismissalFile.read(file) for file in files}.items():
        kept = [line for line, dismissal in content.lines if not (dismissal and dismissal.id in gone)]
        text = "".join(f"{line}\n" for line in (*kept, *map(_to_json, added)))
        write_atomically(file, text.encode(), mode=0o644)


def _own_file(git: Git) -> Path:
    return clone_folder(git) / "dismissed.jsonl"


def _to_json(dismissal: Dismissal) -> str:
    record = {"format": FORMAT, "number": dismissal.number, **asdict(dismissal.mute)}
    return json.dumps(record | {"finding_id": dismissal.finding_id}, ensure_ascii=False)


def _from_json(line: str) -> Dismissal | None:
    try:
        stored = _adapter().validate_json(line)
    except ValueError:
        return None
    fields = dict(vars(stored))
    version, number, finding_id = map(fields.pop, ("format", "number", "finding_id"))
    return Dismissal(Mute(**fields), number, finding_id) if version == FORMAT else None


@dataclass(frozen=True)
class _StoredDismissal(Mute):
    format: int = FORMAT
    number: int = 0
    finding_id: str = ""


@cache
def _adapter() -> TypeAdapter[_StoredDismissal]:
    return TypeAdapter(_StoredDismissal)
