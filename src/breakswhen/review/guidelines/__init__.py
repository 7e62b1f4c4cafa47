"""What the project has told its reviewers: guideline files and rules."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from breakswhen.change import Change
from breakswhen.change.exclusions import globs
from breakswhen.review import prompts
from breakswhen.review.guidelines.documents import Guideline, find_documents
from breakswhen.review.guidelines.rule_files import DO_NOT_RAISE, kind_of
from breakswhen.settings import REPOSITORY_FILE, Settings
from breakswhen.settings.schema import Rule

MAX_CHARACTERS = 16_000


@dataclass(frozen=True)
class Guidelines:
    """All that applies to a change."""

    documents: tuple[Guideline, ...]
    rules: tuple[Rule, ...]
    notes: tuple[str, ...]

    def text_for(self, paths: Collection[str]) -> list[str]:
        """The paragraphs of instructions that bear on `paths`."""
        governing = (each for each in self.documents if any(map(each.governs, paths)))
        paragraphs = [f"{_heading(each)}\n{each.text}" for each in governing]
        rules = [
            f"{number}. {rule.text}" + (f" (only in {', '.join(rule.paths)})" if rule.paths else "")
            for number, rule in enumerate(self.rules, 1)
            if covers(rule, *paths)
        ]
        return [*paragraphs, "\n".join([prompts.text("rules"), *rules])] if rules else paragraphs


@dataclass(frozen=True)
class Survey:
    """A repository's guidelines, in lines to print."""

    found: tuple[str, ...]
    warnings: tuple[str, ...]


def covers(rule: Rule, *paths: str) -> bool:
    """Whether `rule` applies to any of `paths`."""
    return any(map(globs(rule.paths).match_file, paths)) if rule.paths else bool(paths)


def read_guidelines(
    change: Change, paths: Collection[str], settings: Settings, hosts: Mapping[str, str]
) -> Guidelines:
    """The host's guidelines and the repository's for `paths`, masked and within the size cap."""
    found = find_documents(change, paths, settings.guidelines)
    own = (each for each in found.guidelines if any(map(each.governs, paths)))
    documents = _distinct([*(Guideline(name, text.strip()) for name, text in hosts.items()), *own])
    mask = change.head.masker.mask
    fitted, cut = _within_cap(documents, mask)
    notes = [*found.problems, *_self_steering(change, found.names)]
    if cut:
        names = f"{', '.join(cut[:5])}{' and more' * (len(cut) > 5)} {'was' if len(cut) == 1 else 'were'}"
        notes.append(f"{names} cut: guidelines are capped at {MAX_CHARACTERS:,} characters in all.")
    rules = tuple(rule.model_copy(update={"text": mask(rule.text)}) for rule in settings.rules)
    return Guidelines(fitted, rules, tuple(notes))


def survey(change: Change, settings: Settings) -> Survey:
    """Every guideline of the repository, and each guideline or rule that no review would ever use."""
    paths = list(change.head.entries)
    documents = find_documents(change, paths, settings.guidelines)
    guidelines = _distinct(documents.guidelines)
    unmatched = (each for each in guidelines if each.globs and not any(map(each.governs, paths)))
    unused = [f"{each.name} ({', '.join(each.globs)})" for each in unmatched]
    unused += (
        f"rule {number} ({', '.join(rule.paths)})"
        for number, rule in enumerate(settings.rules, 1)
        if rule.paths and not covers(rule, *paths)
    )
    warnings = (*documents.problems, *(f"The paths of {each} match no file." for each in unused))
    return Survey(tuple(dict.fromkeys(map(_label, guidelines))), warnings)


def _distinct(guidelines: Iterable[Guideline]) -> list[Guideline]:
    """The guidelines, without repeated texts. Teams keep one text under several names, one for each tool."""
    kept: list[Guideline] = []
    by_text: dict[str, list[Guideline]] = {}
    for each in (each for each in guidelines if each.text):
        same = by_text.setdefault(each.text, [])
        if not any(each.folder.startswith(one.folder) and one.globs in ((), each.globs) for one in same):
            same.append(each)
            kept.append(each)
    return kept


def _within_cap(
    documents: list[Guideline], mask: Callable[[str], str]
) -> tuple[tuple[Guideline, ...], list[str]]:
    """What fits, and the names of what was cut. Agents' files go in shortest first, so that few are."""
    room, texts, cut = MAX_CHARACTERS, {}, []
    for each in sorted(documents, key=lambda each: 0 if each.for_reviewers else len(each.text)):
        text = mask(each.text) if room else each.text
        if len(text) > room:
            cut.append(each.name)
        texts[each] = text[:room]
        room -= len(texts[each])
    return tuple(replace(each, text=texts[each]) for each in documents if texts[each]), list(
        dict.fromkeys(cut)
    )


def _label(guideline: Guideline) -> str:
    scope = ", ".join(guideline.globs)[:200] or guideline.folder
    return f"{guideline.name}, for {scope}" if scope else guideline.name


def _heading(guideline: Guideline) -> str:
    if guideline.name == DO_NOT_RAISE:
        return f"The project has decided that these are not to be raised ({guideline.name}):"
    return f"The project's guidelines ({_label(guideline)}):"


def _self_steering(change: Change, names: Collection[str]) -> Iterator[str]:
    edited = [
        path
        for path in (entry.path for entry in change.entries)
        if path in names or path == REPOSITORY_FILE or path.endswith(".gitattributes") or kind_of(path)
    ]
    counted, proposed = change.policy.read(edited), change.head.raw(edited) if edited else {}
    for path in edited:
        if counted.get(path, b"").split() != proposed.get(path, b"").split():
            yield f"The change edits {path}. That edit was ignored: a change does not steer its own review."
