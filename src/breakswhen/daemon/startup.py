"""Settings under which the daemon could do nothing, or could not count, are refused before it starts."""

from collections.abc import Mapping

from breakswhen.daemon import windows
from breakswhen.engines import Gateway, Request
from breakswhen.errors import UsageError
from breakswhen.github.addresses import Endpoints
from breakswhen.github.credentials import App, Credentials, Token
from breakswhen.settings import Settings
from breakswhen.settings.section import Section


def check(settings: Settings, environ: Mapping[str, str]) -> None:
    if not settings.daemon.repositories:
        raise UsageError("there is nothing to watch", remedy='set `daemon.repositories = ["OWNER/NAME"]`')
    if not settings.github.allowed_ids:
        remedy = "list their numeric ids in `github.allowed_ids`; `gh api users/LOGIN --jq .id` tells one"
        raise UsageError("nobody is allowed to use the daemon", remedy=remedy)
    windows.require_room(settings)
    _require_countable_models(settings, Gateway(settings, environ))


def credentials(settings: Settings, environ: Mapping[str, str]) -> Credentials:
    app_id, key_file = settings.daemon.app_id, settings.daemon.app_key_file
    if not app_id and not key_file:
        return Token.find(environ, Endpoints.of(settings.github.api_url).host)
    if not app_id or not key_file:
        raise UsageError("a GitHub App needs both `daemon.app_id` and `daemon.app_key_file`")
    try:
        return App(app_id, key_file.read_text("utf-8-sig", "replace"))
    except OSError as error:
        raise UsageError(f"cannot read the App's key in {key_file}: {error.strerror}") from error


def _require_countable_models(settings: Settings, gateway: Gateway) -> None:
    """A model with no price would never fill a window in dollars."""
    if not settings.model and not gateway.panel(()).models:
        raise UsageError(
            "there is no key for a model", remedy='set one, or `model = "none"` for scanners alone'
        )
    choices = (settings.model, *(route.model for route in settings.routes if route.model))
    models = [model for specs in choices for model in gateway.panel(specs).models]
    for name in ("allowance", "contributor"):
        if {unit for _, unit, _ in windows.limits(getattr(settings.daemon, name))} != {"usd"}:
            continue
        for model in models:
            if model.estimate(Request("", "", "", Section)).cost_usd is None:
                raise UsageError(
                    f"`daemon.{name}` is in dollars alone, and the price of {model.name} is unknown",
                    remedy="add a limit in tokens, or give the model a price under [models]",
                )
