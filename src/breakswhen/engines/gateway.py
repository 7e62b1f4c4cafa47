"""The only road to a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from breakswhen.budget import Budget, Call
from breakswhen.engines.line import Line, Shared
from breakswhen.engines.model import Model
from breakswhen.engines.providers import Endpoint, MissingKey, default_specs, resolve, split
from breakswhen.errors import UsageError
from breakswhen.secrets import Masker
from breakswhen.settings import Settings
from breakswhen.settings.models import NamedModel
from breakswhen.trace import Trace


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
    ) -> None:
        named_keys = (environ.get(each.api_key_env or "", "").strip() for each in settings.models.values())
        self.settings = settings
        self.environ = environ
        self.trace = trace
        self.budget = budget or Budget(settings.max_cost, settings.max_tokens)
        self.masker = Masker.for_environment(environ).knowing(*named_keys)
        self.calls: list[Call] = []
        self.reused: list[Call] = []
        """Stored replies that saved a call, with the usage that they first had."""
        self._shared = Shared(settings, environ, self.budget, self.masker, trace, self.calls, self.reused)

    def panel(self, specs: Sequence[str]) -> Panel:
        """The models that `specs` name or, given none, the one that the key present picks."""
        if "none" in (spec.strip().lower() for spec in specs):
            if len(set(specs)) > 1:
                raise UsageError("the model `none` cannot be part of an ensemble")
            return Panel()
        endpoints, keyless = [], []
        for spec in dict.fromkeys(specs or default_specs(self.environ)):
            try:
                endpoints.append(resolve(spec, self.settings, self.environ))
            except MissingKey as error:
                keyless.append(error)
        if keyless and not endpoints:
            raise keyless[0]
        self._refuse_shared_url(endpoints)
        models = {model.key: model for model in map(self._model, endpoints)}
        return Panel(tuple(models.values()), tuple(f"{error}, so it was left out" for error in keyless))

    def _refuse_shared_url(self, endpoints: Sequence[Endpoint]) -> None:
        """One provider's key must not reach another's endpoint."""
        kinds = sorted(
            {each.kind for each in endpoints if each.provider.takes_url and not each.stated.base_url}
        )
        if self.settings.base_url and len(kinds) > 1:
            raise UsageError(
                f"--base-url is one provider's endpoint, but the ensemble has {' and '.join(kinds)}",
                remedy="give the endpoint to its own model, under [models] in the host's settings",
            )

    def _model(self, endpoint: Endpoint) -> Model:
        endpoints = [
            endpoint,
            *filter(None, (self._fallback(spec, endpoint) for spec in self.settings.fallback_models)),
        ]
        return Model([Line(each, self._shared) for each in endpoints], self._shared)

    def _fallback(self, spec: str, first: Endpoint) -> Endpoint | None:
        """Only of the same provider. Unless it has settings of its own, it keeps the endpoint and key."""
        named = self.settings.models.get(spec)
        kind, model = split(named.model if named else spec, self.settings)
        if kind != first.kind or (model == first.model and not named):
            return None
        if named:
            return resolve(spec, self.settings, self.environ)
        return replace(first, model=model, stated=NamedModel(model=spec))
