"""The one way to reach a model, so that every request is masked, capped and recorded."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from breakswhen.budget import Budget, Call
from breakswhen.engines.client import GatewayState, ModelClient
from breakswhen.engines.engine import Engine
from breakswhen.engines.model import Model
from breakswhen.engines.providers import Endpoint, MissingKey, default_specs, resolve, split
from breakswhen.errors import UsageError
from breakswhen.findings import Look
from breakswhen.secrets import Masker
from breakswhen.settings import Settings
from breakswhen.settings.models import NamedModel
from breakswhen.trace import Trace

_OF_ONE_MODEL = {"window": None, "max_output_tokens": None, "price": None}


@dataclass(frozen=True)
class Panel:
    """The models that will answer, and what to tell the user about those that will not."""

    models: tuple[Model, ...] = ()
    notes: tuple[str, ...] = ()


class Gateway:
    """Hands out models that share one budget, one masker and one list of calls."""

    def __init__(
        self,
        settings: Settings,
        environ: Mapping[str, str],
        trace: Trace = Trace(),  # noqa: B008
        budget: Budget | None = None,
        *,
        masker: Masker | None = None,
        engines: Mapping[str, Engine] | None = None,
    ) -> None:
        """`masker` is the run's own. `engines` adds the caller's own models, under the names given."""
        named_keys = (environ.get(each.api_key_env or "", "").strip() for each in settings.models.values())
        self.budget = budget or Budget(settings.max_cost, settings.max_tokens)
        masker = masker or Masker.for_environment(environ)
        masker.add_keys(*named_keys)
        self.calls: list[Call] = []
        self.reused: list[Call] = []
        """Stored replies that saved a call, with the usage that they first had."""
        self.look_rounds: list[tuple[Look, ...]] = []
        """What each round of looks showed."""
        self._engines = engines or {}
        self._state = GatewayState(
            settings, environ, self.budget, masker, trace, self.calls, self.reused, self.look_rounds
        )

    def panel(self, specs: Sequence[str], *, sending: bool = True) -> Panel:
        """The models that `specs` name or, given none, the one that the key present picks.

        Models that only size and price a request, without `sending` it, need no key.
        """
        if "none" in (spec.strip().lower() for spec in specs):
            if len(set(specs)) > 1:
                raise UsageError("the model `none` cannot be part of an ensemble")
            return Panel()
        endpoints, keyless = [], []
        for spec in dict.fromkeys(specs or default_specs(self._state.environ)):
            try:
                endpoints.append(self._endpoint(spec, sending))
            except MissingKey as error:
                keyless.append(error)
        if keyless and not endpoints:
            raise keyless[0]
        self._refuse_shared_url(endpoints)
        models = {model.key: model for model in (self._model(each, sending) for each in endpoints)}
        return Panel(tuple(models.values()), tuple(f"{error}, so it was left out" for error in keyless))

    def _endpoint(self, spec: str, sending: bool) -> Endpoint:
        kind, _, model = spec.partition(":")
        if engine := self._engines.get(kind):
            return Endpoint(kind, model, NamedModel(model=spec), engine=engine)
        return resolve(spec, self._state.settings, self._state.environ, sending=sending)

    def _refuse_shared_url(self, endpoints: Sequence[Endpoint]) -> None:
        """One provider's key must not reach another's endpoint."""
        kinds = sorted(
            {each.kind for each in endpoints if each.provider.takes_url and not each.stated.base_url}
        )
        if self._state.settings.base_url and len(kinds) > 1:
            raise UsageError(
                f"`base_url` is one provider's endpoint, but the ensemble has {' and '.join(kinds)}",
                remedy="give the endpoint to its own model, under [models] in the host's settings",
            )

    def _model(self, first: Endpoint, sending: bool) -> Model:
        clients = [ModelClient(each, self._state) for each in (first, *self._fallbacks(first, sending))]
        if sending and "max_cost" in self._state.settings.model_fields_set:
            _require_prices(clients)
        return Model(clients, self._state)

    def _fallbacks(self, first: Endpoint, sending: bool) -> Iterator[Endpoint]:
        """The fallbacks of the same provider. An unnamed one keeps `first`'s endpoint and key."""
        for spec in self._state.settings.fallback_models:
            named = self._state.settings.models.get(spec)
            kind, model = split(named.model if named else spec, self._state.settings)
            if kind == first.kind and named and named != first.stated:
                yield resolve(spec, self._state.settings, self._state.environ, sending=sending)
            elif kind == first.kind and model != first.model:
                yield replace(first, model=model, stated=first.stated.model_copy(update=_OF_ONE_MODEL))


def _require_prices(clients: Sequence[ModelClient]) -> None:
    """A cap in dollars that the user set must hold, and cannot without a price."""
    for client in clients:
        if client.pricing.price_is_missing:
            raise UsageError(
                f"`max_cost` cannot be kept, because the price of {client.name} is unknown",
                remedy="state it under [models] in the host's settings, in dollars for a million tokens, "
                "as in price = { input = 2, output = 10 }, or set `max_tokens` instead",
            )
