"""The providers, and how a user's `PROVIDER:NAME` becomes one endpoint with one key."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from breakswhen.engines.engine import Engine
from breakswhen.errors import UsageError
from breakswhen.settings import Settings
from breakswhen.settings.models import NamedModel


@dataclass(frozen=True)
class Provider:
    """What differs between providers, short of the code that talks to them."""

    engine: str = ""
    """Its engine's module within this package, and class."""
    keys: tuple[str, ...] = ()
    """The variables that may hold its key."""
    needs_key: bool = False
    url_variable: str = ""
    needs_url: bool = False
    default: str | None = None
    """The model to use when none is named. It is empty for a program that makes its own choice."""
    price_list: str | None = None
    """Its name in genai-prices."""
    hosted: bool = False
    """Whether it is a maker's or a cloud's own API, with long replies and a prompt cache."""
    takes_url: bool = True
    billed: bool = True
    """Whether our calls are paid for by the token."""
    reads_export: bool = False


PROVIDERS: Mapping[str, Provider] = {
    "anthropic": Provider(
        "library.anthropic:Anthropic",
        keys=("ANTHROPIC_API_KEY",),
        needs_key=True,
        url_variable="ANTHROPIC_BASE_URL",
        default="claude-sonnet-5-6",
        price_list="anthropic",
        hosted=True,
    ),
    "openai": Provider(
        "library.openai:OpenAI",
        keys=("OPENAI_API_KEY",),
        needs_key=True,
        url_variable="OPENAI_BASE_URL",
        default="gpt-6.2-sol",
        price_list="openai",
        hosted=True,
    ),
    "google": Provider(
        "library.google:Google",
        keys=("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        needs_key=True,
        url_variable="GOOGLE_GEMINI_BASE_URL",
        default="gemini-3.8-flash",
        price_list="google",
        hosted=True,
    ),
    "azure": Provider(
        "library.openai:Azure",
        keys=("AZURE_OPENAI_API_KEY",),
        needs_key=True,
        url_variable="AZURE_OPENAI_ENDPOINT",
        needs_url=True,
        price_list="azure",
        hosted=True,
    ),
    "vertex": Provider(
        "library.google:Vertex", keys=("GOOGLE_CLOUD_API_KEY",), price_list="google", hosted=True
    ),
    "bedrock": Provider(
        "library.bedrock:Bedrock", keys=("AWS_BEARER_TOKEN_BEDROCK",), price_list="aws", hosted=True
    ),
    "openai-compatible": Provider("chat.compatible:Compatible", keys=("BREAKSWHEN_API_KEY",), needs_url=True),
    "ollama": Provider(
        "chat.ollama:Ollama", keys=("OLLAMA_API_KEY",), url_variable="OLLAMA_HOST", billed=False
    ),
    "claude-cli": Provider(
        "programs.claude:Claude", url_variable="ANTHROPIC_BASE_URL", price_list="anthropic", default=""
    ),
    "codex-cli": Provider("programs.codex:Codex", price_list="openai", default=""),
    "command": Provider("programs.command:CommandEngine", takes_url=False, billed=False, reads_export=True),
    "spool": Provider("spool:Spool", takes_url=False, billed=False, reads_export=True),
}
_IN_PROCESS = Provider(takes_url=False, billed=False)
_DEFAULT = "default"


class MissingKey(UsageError):
    """A model's key is not in the environment."""


@dataclass(frozen=True)
class Endpoint:
    """One model, where it is, and its API key. Resolved once, and used for every call."""

    kind: str
    model: str
    stated: NamedModel
    """What the user's settings say about it."""
    url: str | None = None
    key: str | None = field(default=None, repr=False)
    key_variable: str | None = None
    engine: Engine | None = None
    """The caller's own, in place of a provider's."""

    @property
    def provider(self) -> Provider:
        return _IN_PROCESS if self.engine else PROVIDERS[self.kind]

    @property
    def name(self) -> str:
        return f"{self.kind}:{self.model or _DEFAULT}"


def default_specs(environ: Mapping[str, str]) -> list[str]:
    """The default model of the first provider whose key is present, if there is one."""
    return [
        f"{kind}:{provider.default}"
        for kind, provider in PROVIDERS.items()
        if provider.default and any(_value(environ, name) for name in provider.keys)
    ][:1]


def resolve(spec: str, settings: Settings, environ: Mapping[str, str], *, sending: bool = True) -> Endpoint:
    stated = settings.models.get(spec) or NamedModel(model=spec)
    kind, model = split(stated.model, settings)
    provider = PROVIDERS[kind]
    variables = (stated.api_key_env,) if stated.api_key_env else provider.keys
    variable = next((name for name in variables if _value(environ, name)), None)
    key = variable and _value(environ, variable)
    if sending and not key and (provider.needs_key or stated.api_key_env):
        raise MissingKey(f"{spec} needs a key in {variables[0]}", remedy="export it, or put it in .env")
    if key and not (key.isascii() and key.isprintable()):
        raise UsageError(f"the key in {variable} holds a line break or a character that no key has")
    url = stated.base_url or (settings.base_url if provider.takes_url else None)
    if url and not _is_web_address(url):
        raise UsageError(
            f"the endpoint of {spec} is not a URL", remedy="write it like http://localhost:8080/v1"
        )
    url = url or _value(environ, provider.url_variable)
    if sending and provider.needs_url and not url:
        raise UsageError(f"{spec} needs an endpoint", remedy="set `base_url`")
    return Endpoint(kind, model, stated, url and url.rstrip("/"), key, variable)


def split(spec: str, settings: Settings) -> tuple[str, str]:
    kind, _, model = (part.strip() for part in spec.partition(":"))
    provider = PROVIDERS.get(kind.lower())
    if provider is None:
        near = difflib.get_close_matches(kind.lower(), [*PROVIDERS, *settings.models], n=1)
        known = f"write PROVIDER:NAME, where PROVIDER is one of {', '.join(PROVIDERS)}"
        raise UsageError(
            f"unknown model or provider `{kind}`", remedy=f"did you mean `{near[0]}`?" if near else known
        )
    if provider.default is not None and model in ("", _DEFAULT):
        return kind.lower(), provider.default
    if not model:
        raise UsageError(f"`{spec}` is incomplete", remedy=f"say which one, as in {kind}:NAME")
    return kind.lower(), model


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return (
            parts.scheme in ("http", "https")
            and bool(parts.hostname)
            and parts.port != 0
            and url.isprintable()
        )
    except ValueError:
        return False


def _value(environ: Mapping[str, str], variable: str) -> str | None:
    return environ.get(variable, "").strip() or None
