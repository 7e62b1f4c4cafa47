"""Whether the user has a model of their own, or a coding agent may stand in for one."""

from contextlib import suppress

from breakswhen.api.reviewer import Reviewer
from breakswhen.engines.providers import MissingKey
from breakswhen.findings import Review

AGENT = "agent"
"""The provider under which a coding agent answers for its own work, as in `agent:claude-code`."""


def has_own_model(reviewer: Reviewer) -> bool:
    """Whether the host's settings and keys give some change a model, or say that `model` is none."""
    settings, gateway = reviewer.sources.settings(), reviewer.gateway()
    for specs in (settings.model, *(route.model for route in settings.routes if route.model)):
        with suppress(MissingKey):
            if gateway.panel(specs).models or specs:
                return True
    return False


def is_self_review(review: Review) -> bool:
    return any(name.startswith(f"{AGENT}:") for name in review.models)
