"""Settings under which the daemon could do nothing, or could not count, are refused before it starts."""

from collections.abc import Sequence

from breakswhen.budget import Usage
from breakswhen.daemon import windows
from breakswhen.daemon.sites import WatchedSite
from breakswhen.engines import Gateway, Request
from breakswhen.errors import UsageError
from breakswhen.forges.table import settings_of
from breakswhen.settings import Settings
from breakswhen.settings.section import Section

_WHERE_IDS_ARE = {
    "github": "`gh api users/LOGIN --jq .id` tells one",
    "gitlab": "/api/v4/users?username=LOGIN tells one",
    "gitea": "/api/v1/users/LOGIN tells one",
}


def check(settings: Settings, sites: Sequence[WatchedSite], gateway: Gateway) -> None:
    if not sites:
        raise UsageError("there is nothing to watch", remedy='set `daemon.repositories = ["OWNER/NAME"]`')
    for site in sites:
        if not settings_of(site.kind, settings).allowed_ids:
            remedy = f"list their numeric ids in `{site.kind}.allowed_ids`; {_WHERE_IDS_ARE[site.kind]}"
            raise UsageError(f"nobody is allowed to use the daemon on {site.host}", remedy=remedy)
    windows.require_room(settings)
    for model, least in _least_calls(settings, gateway).items():
        for site in sites:
            _require_affordable(settings, site.kind, model, least)
        _require_countable(settings, model, least)


def _least_calls(settings: Settings, gateway: Gateway) -> dict[str, Usage]:
    """What a call with an empty prompt would use, for each model that a run might pick."""
    if not settings.model and not gateway.panel(()).models:
        raise UsageError(
            "there is no key for a model", remedy='set one, or `model = "none"` for scanners alone'
        )
    choices = (settings.model, *(route.model for route in settings.routes if route.model))
    models = (model for specs in choices for model in gateway.panel(specs).models)
    return {model.name: model.estimate(Request("", "", "", Section)) for model in models}


def _require_affordable(settings: Settings, kind: str, model: str, least: Usage) -> None:
    cost, table = least.cost_usd or 0, settings_of(kind, settings)
    too_low = {
        "max_cost": settings.max_cost < cost,
        "max_tokens": settings.max_tokens < least.tokens,
        f"{kind}.max_pull_request_cost": table.max_pull_request_cost < cost,
        f"{kind}.max_pull_request_tokens": table.max_pull_request_tokens < least.tokens,
    }
    if cap := next(filter(too_low.get, too_low), None):
        raise UsageError(f"no run could start: `{cap}` is less than one call to {model}", remedy="raise it")


def _require_countable(settings: Settings, model: str, least: Usage) -> None:
    """Refuse limits that are in dollars alone, if a model has no known price."""
    # A model with no price would never fill a window in dollars.
    for name in ("allowance", "contributor"):
        units = {unit for _, unit, _ in windows.limits(getattr(settings.daemon, name))}
        if units == {"usd"} and least.cost_usd is None:
            raise UsageError(
                f"`daemon.{name}` is in dollars alone, and the price of {model} is unknown",
                remedy="add a limit in tokens, or give the model a price under [models]",
            )
