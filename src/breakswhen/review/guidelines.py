"""What the project has told its reviewers: guideline files and rules."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from breakswhen.change import Change
from breakswhen.change.exclusions import globs
from breakswhen.change.policy import beside_and_above
from breakswhen.review import prompts
from breakswhen.settings import REPOSITORY_FILE, Settings
from breakswhen.settings.schema import Rule
from breakswhen.text import decode

MAX_CHARACTERS = 16_000

_DO_NOT_RAISE = "LEARNED_PATTERNS.md"
_NESTED = "AGENTS.md"
_FOR_REVIEWERS = ("REVIEW.md", "REVIEW_GUIDELINES.md", ".github/review-brief.md", _DO_NOT_RAISE)


@dataclass(frozen=True)
class Guideline:
    """One document, and the folder that it governs."""

    name: str
    text: str
    folder: str = ""


@dataclass(frozen=True)
class Guidelines:
    """All that applies to a change."""

    documents: tuple[Guideline, ...]
    rules: tuple[Rule, ...]
    notes: tuple[str, ...]

    def text_for(self, paths: Collection[str]) -> list[str]:
        """The paragraphs of instructions that bear on `paths`."""
        governing = (each for each in self.documents if any(path.startswith(each.folder) for path in paths))
        paragraphs = [f"{_heading(each)}\n{each.text}" for each in governing]
        rules = [
            f"{number}. {rule.text}" + (f" (only in {', '.join(rule.paths)})" if rule.paths else "")
            for number, rule in enumerate(self.rules, 1)
            if any(covers(rule, path) for path in paths)
        ]
        return [*paragraphs, "\n".join([prompts.text("rules"), *rules])] if rules else paragraphs


def covers(rule: Rule, path: str) -> bool:
    return not rule.paths or globs(rule.paths).match_file(path)


def read_guidelines(
    change: Change, paths: Collection[str], settings: Settings, hosts: Mapping[str, str]
) -> Guidelines:
    """The documents for `paths`, those meant for reviewers first, until the size cap is reached."""
    listed = [str(PurePosixPath(name)) for name in settings.guidelines]
    names = [*listed, *_FOR_REVIEWERS, *beside_and_above(paths, _NESTED), "CLAUDE.md"]
    files = change.policy.read(names)
    texts = {**hosts, **{name: decode(data).replace("\r\n", "\n") for name, data in files.items()}}
    mask = change.head.masker.mask
    notes = [f"The guideline file {name} was not found." for name in listed if name not in files]
    documents: list[Guideline] = []
    room = MAX_CHARACTERS
    for name, whole in texts.items():
        folder = name.removesuffix(_NESTED) if name.endswith(f"/{_NESTED}") and name not in listed else ""
        text = mask(whole).strip()
        if any(each.text == text and folder.startswith(each.folder) for each in documents):
            continue
        if len(text) > room:
            notes.append(f"{name} was cut: guidelines are capped at {MAX_CHARACTERS:,} characters in all.")
        if text := text[:room]:
            documents.append(Guideline(name, text, folder))
            room -= len(text)
    rules = tuple(rule.model_copy(update={"text": mask(rule.text)}) for rule in settings.rules)
    return Guidelines(tuple(documents), rules, (*notes, *_self_steering(change, names)))


def _heading(guideline: Guideline) -> str:
    if guideline.name == _DO_NOT_RAISE:
        return f"The project has decided that these are not to be raised ({guideline.name}):"
    return f"The project's guidelines ({guideline.name}):"


def _self_steering(change: Change, guideline_names: Collection[str]) -> Iterator[str]:
    steering = {*guideline_names, REPOSITORY_FILE}
    edited = [
        each.path for each in change.entries if each.path in steering or each.path.endswith(".gitattributes")
    ]
    counted, proposed = change.policy.read(edited), change.head.raw(edited) if edited else {}
    for path in edited:
        if counted.get(path, b"").split() != proposed.get(path, b"").split():
            yield f"The change edits {path}. That edit was ignored: a change does not steer its own review."
