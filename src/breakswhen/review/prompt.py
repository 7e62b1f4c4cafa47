"""The request that reviews one unit, and a key for all that it shows."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from breakswhen import __version__
from breakswhen.budget import estimate_tokens
from breakswhen.engines import Request
from breakswhen.evidence import FORMAT, Evidence, Listing, Parts, gather, with_functions
from breakswhen.findings import Finding, Mute, squeeze
from breakswhen.phrases import shorten
from breakswhen.review import prompts
from breakswhen.review.history.edits import Edits
from breakswhen.review.reply import Reply, ReplyWithOverview
from breakswhen.review.setup import Setup
from breakswhen.review.units import size
from breakswhen.store.cache import digest

_MAX_DESCRIPTION = 4_000
_MAX_REMARK = 400
_MOST_REMARKS = 15
_MOST_SCANNED = 30
_MOST_RANGES = 60


@dataclass(frozen=True)
class Prompt:
    """What the models are shown of one unit."""

    parts: Parts
    still_open: tuple[Finding, ...]
    listing: Listing
    requests: tuple[Request[Reply], ...]
    """One for each lens."""
    key: str
    """A digest of its inputs, but for line numbers, remarks, open findings and the marks of edits."""
    remarks: tuple[str, ...]
    """A digest of each thing that people have said and it quotes."""

    @property
    def input(self) -> str:
        return self.requests[0].input


@dataclass(frozen=True)
class Prompter:
    """Writes the prompts of one round."""

    setup: Setup
    scanned: Sequence[Finding] = ()
    mutes: Sequence[Mute] = ()

    def write(
        self,
        parts: Parts,
        rounds: int,
        still_open: Sequence[Finding] = (),
        edits: Edits | None = None,
        *,
        squeezed: bool = False,
    ) -> Prompt:
        """The prompt for one unit.

        With no `rounds` of looks it holds related code, and little of that if it must be `squeezed`.
        """
        setup, paths = self.setup, {file.path for file in parts}
        listing = with_functions(setup.change, parts) if rounds else self._with_related_code(parts, squeezed)
        scanned = [each for each in self.scanned if each.file in paths][:_MOST_SCANNED]
        description, remarks = self._description, self._remarks(paths)
        # What changes least from round to round comes first, for the provider's cache.
        sections = (
            _section("intent", setup.briefing.intent),
            description and prompts.untrusted("description", description),
            prompts.untrusted("change", listing.text),
            prompts.text("part") if rounds and len(paths) < len(setup.scope.files) else "",
            _section("scanner-results", "\n".join(map(_listed, scanned))),
            _section("remarks", "\n".join(remarks)),
            _section("edits", "\n".join(_marks(edits or {}, parts))),
            _section("open-findings", "\n".join(map(_listed, still_open))),
        )
        text, instructions = "\n\n".join(filter(None, sections)), self.instructions(paths, looking=rounds > 0)
        has_export = setup.settings.agent and any(model.reads_export for model in setup.panel.models)
        export_id = setup.change.head.oid if has_export else ""
        requests = tuple(
            Request(
                lens,
                instructions,
                setup.change.head.masker.mask(text),
                ReplyWithOverview if setup.briefing.overview else Reply,
                task,
                shares_prefix=len(self._tasks) > 1,
                looker=setup.looker if rounds else None,
                rounds=rounds,
                export=setup.looker.export if has_export else None,
                export_id=export_id,
            )
            for lens, task in self._tasks.items()
        )
        key = digest(
            [
                self.terms,
                instructions,
                rounds,
                listing.digest,
                [(each.file, each.fingerprint or each.claim) for each in scanned],
            ],
            export_id,
        )
        said = (digest(squeeze(each))[:8] for each in (*description.split("\n\n"), *remarks) if each.strip())
        return Prompt(parts, tuple(still_open), listing, requests, key[:16], tuple(dict.fromkeys(said)))

    @cached_property
    def terms(self) -> str:
        """A digest of the models, the prompts and the settings that shape every unit's result."""
        setup = self.setup
        models = [model.key for model in setup.panel.models]
        asked = [self._tasks, setup.briefing.intent, setup.guidelines.rules, setup.settings.verify]
        return digest(__version__, prompts.fingerprint(), models, asked)

    @cached_property
    def room(self) -> int | None:
        """Tokens left for code in the smallest window, if any window is known."""
        limits = [limit for model in self.setup.panel.models if (limit := model.input_limit)]
        if not limits:
            return None
        fixed = self.instructions(self.setup.scope.by_path, looking=True) + self._description
        return min(limits) - estimate_tokens(fixed + self.setup.briefing.intent)

    def instructions(self, paths: Collection[str], *, looking: bool) -> str:
        settings = self.setup.settings
        language = "" if settings.language == "English" else f" Write in {settings.language}."
        paragraphs = (
            self.setup.briefing.brief or prompts.text("review"),
            prompts.text("looks") if looking else "",
            f"{prompts.text('reply')} {prompts.text(settings.voice)}{language}",
            f"{FORMAT} {prompts.text('ground-rules')}",
            *self.setup.guidelines.text_for(paths),
        )
        return "\n\n".join(paragraph.strip() for paragraph in paragraphs if paragraph)

    @cached_property
    def _tasks(self) -> dict[str, str]:
        """What is asked of each unit, by the name of the lens."""
        settings = self.setup.settings
        lenses = settings.lenses if settings.fan_out else ()
        tasks: dict[str, str] = {lens: prompts.text(f"lenses/{lens}") for lens in lenses} or {"review": ""}
        if issues := self.setup.briefing.requirements:
            task = prompts.text("lenses/requirements")
            tasks["requirements"] = f"{task}\n\n{prompts.untrusted('issues', issues)}"
        return tasks

    @cached_property
    def _description(self) -> str:
        change = self.setup.change
        return change.head.masker.mask(change.description)[:_MAX_DESCRIPTION]

    def _remarks(self, paths: Collection[str]) -> list[str]:
        """The latest reasons for dismissing a finding in these files, and the latest comments."""
        dismissed = [
            f"Dismissed in {mute.file}: {mute.claim or mute.quote} Because: {mute.reason}"
            for mute in self.mutes
            if mute.reason and mute.file in paths
        ]
        latest = (*dismissed[-_MOST_REMARKS:], *self.setup.briefing.remarks[-_MOST_REMARKS:])
        return [shorten(squeeze(self.setup.change.head.masker.mask(each)), _MAX_REMARK) for each in latest]

    def _with_related_code(self, parts: Parts, squeezed: bool) -> Listing:
        diff = size(parts)
        listing = self._evidence.show(parts, diff // 4 if squeezed else self.setup.settings.evidence_tokens)
        if self.room is not None and estimate_tokens(listing.text) > self.room:
            return self._evidence.show(parts, max(self.room - diff, 0) * 3 // 4)
        return listing

    @cached_property
    def _evidence(self) -> Evidence:
        setup = self.setup
        return gather(
            setup.change, setup.scope.files, context=setup.settings.context, ignore=setup.settings.ignore
        )


def _section(name: str, content: str) -> str:
    return content and f"{prompts.text(f'sections/{name}')}\n{prompts.untrusted(name, content)}"


def _listed(finding: Finding) -> str:
    number = f"#{finding.number} " if finding.number else ""
    breaks = f" Breaks when: {shorten(finding.breaks_when, _MAX_REMARK)}" if finding.number else ""
    return squeeze(f"{number}{finding.file}:{finding.line or ''} {finding.claim}{breaks}")


def _marks(edits: Edits, parts: Parts) -> Iterator[str]:
    for file in (file for file in parts if file.path in edits):
        spans = [f"{first}-{last}" for first, last in _spans(line.number for line in edits[file.path])]
        yield squeeze(f"{file.path}: {', '.join(spans[:_MOST_RANGES]) or 'an earlier edit was undone'}")


def _spans(numbers: Iterable[int]) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    for number in sorted(set(numbers)):
        first = spans.pop()[0] if spans and spans[-1][1] == number - 1 else number
        spans.append((first, number))
    return spans
