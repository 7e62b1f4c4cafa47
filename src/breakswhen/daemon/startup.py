"""Settings under which the daemon could do nothing, or could not count, are refused before it starts."""

from breakswhen.budget import Usage
from breakswhen.daemon import windows
from breakswhen.engines import Gateway, Request
from breakswhen.errors import UsageError
from breakswhen.settings import Settings
from breakswhen.settings.section import Section


def check(settings: Settings, gateway: Gateway) -> None:
    if not settings.daemon.repositories:
        raise UsageError("there is nothing to watch", remedy='set `daemon.repositories = ["OWNER/NAME"]`')
    if not settings.github.allowed_ids:
        remedy = "list their numeric ids in `github.allowed_ids`; `gh api users/LOGIN --jq .id` tells one"
        raise UsageError("nobody is allowed to use the daemon", remedy=remedy)
    windows.require_room(settings)
    for model, least in _least_calls(settings, gateway).items():
        _require_affordable(settings, model, least)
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


def _require_affordable(settings: Settings, model: str, least: Usage) -> None:
    cost, github = least.cost_usd or 0, settings.github
    too_low = {
        "max_cost": settings.max_cost < cost,
        "max_tokens": settings.max_tokens < least.tokens,
        "github.max_pull_request_cost": github.max_pull_request_cost < cost,
        "github.max_pull_request_tokens": github.max_pull_request_tokens < least.tokens,
    }
    if cap := next(filter(too_low.get, too_low), None):
        raise UsageError(f"no run could start: `{cap}` is less than one call to {model}", remedy="raise it")


def _require_countable(settings: Settings, model: str, least: Usage) -> None:
    """A model with no price would never fill a window in dollars."""
    for name in ("allowance", "contributor"):
        units = {unit for _, unit, _ in windows.limits(getattr(settings.daemon, name))}
        if units == {"usd"} and least.cost_usd is None:
            raise UsageError(
                f"`daemon.{name}` is in dollars alone, and the price of {model} is unknown",
                remedy="add a limit in tokens, or give the model a price under [models]",
            )
