"""Settings that describe a model."""

from pydantic import NonNegativeFloat, PositiveInt

from breakswhen.settings.section import Many, Section


class Price(Section):
    """US dollars for a million tokens."""

    input: NonNegativeFloat
    """The price of input."""
    output: NonNegativeFloat
    """The price of output."""
    cache_read: NonNegativeFloat | None = None
    """The price of input read from the provider's cache. Unset, that of input."""
    cache_write: NonNegativeFloat | None = None
    """The price of input written to the provider's cache. Unset, that of input."""


class NamedModel(Section):
    """A model with its own endpoint, key and limits. `--model NAME` picks it."""

    model: str
    """`PROVIDER:NAME`."""
    base_url: str | None = None
    """Its endpoint."""
    api_key_env: str | None = None
    """The variable that holds its key."""
    pass_env: Many[str] = ()
    """More variables to pass to a `claude-cli`, `codex-cli` or `command` program."""
    window: PositiveInt | None = None
    """Its context window, in tokens."""
    max_output_tokens: PositiveInt | None = None
    """The limit on one reply, reasoning included."""
    price: Price | None = None
    """What it costs."""
