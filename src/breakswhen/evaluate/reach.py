"""How much of each known bug the prompt of a quick review shows. No model is asked."""

from collections.abc import Sequence
from dataclasses import dataclass

from breakswhen.api import Reviewer
from breakswhen.budget import estimate_tokens
from breakswhen.errors import Error
from breakswhen.evaluate.cases import Case, Site
from breakswhen.evaluate.intervals import Estimate, mean, share
from breakswhen.evaluate.opening import Opener
from breakswhen.evidence import Listing


@dataclass(frozen=True)
class CaseReach:
    """What the prompts of one case show. A site is shown if any of its lines is."""

    case: str
    shown: tuple[Site, ...] = ()
    missed: tuple[Site, ...] = ()
    bugs: int = 0
    bugs_shown: int = 0
    code_tokens: int = 0
    """Of the diff and the related code."""
    prompt_tokens: int = 0
    """Of the whole requests, with instructions and guidelines."""
    error: str | None = None


@dataclass(frozen=True)
class Reach:
    """The figures of the cases that could be measured."""

    sites: int
    bugs: int
    sites_shown: Estimate | None
    bugs_shown: Estimate | None
    code_tokens: Estimate | None
    prompt_tokens: Estimate | None
    cases: tuple[CaseReach, ...]

    @property
    def failed(self) -> list[CaseReach]:
        return [case for case in self.cases if case.error]


async def measure(case: Case, opener: Opener, reviewer: Reviewer) -> CaseReach:
    try:
        with opener.open_case(case) as change:
            settings = reviewer.sources.settings(change.repository_settings())
            settings = settings.model_copy(update={"model": (), "routes": (), "scan": False, "quick": True})
            planned = await reviewer.prepare(change, settings).plan()
            listings, requests = [prompt.listing for prompt in planned.prompts], planned.requests
    except Error as error:
        return CaseReach(case.id, error=error.in_full)
    sites = [site for bug in case.bugs for site in bug.sites]
    shown = tuple(site for site in sites if _is_shown(site, listings))
    return CaseReach(
        case.id,
        shown=shown,
        missed=tuple(site for site in sites if site not in shown),
        bugs=len(case.bugs),
        bugs_shown=sum(any(site in shown for site in bug.sites) for bug in case.bugs),
        code_tokens=sum(estimate_tokens(listing.text) for listing in listings),
        prompt_tokens=sum(estimate_tokens(r.instructions + r.input + r.task) for r in requests),
    )


def summarise(cases: Sequence[CaseReach]) -> Reach:
    measured = [case for case in cases if not case.error]
    sites = sum(len(case.shown) + len(case.missed) for case in measured)
    bugs = sum(case.bugs for case in measured)
    return Reach(
        sites,
        bugs,
        share(sum(len(case.shown) for case in measured), sites),
        share(sum(case.bugs_shown for case in measured), bugs),
        mean([case.code_tokens for case in measured]),
        mean([case.prompt_tokens for case in measured]),
        tuple(cases),
    )


def _is_shown(site: Site, listings: Sequence[Listing]) -> bool:
    return any(site.start <= line <= site.end for each in listings for line in each.shown.get(site.path, ()))
