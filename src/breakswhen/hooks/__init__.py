"""The hooks that a coding agent runs when a session starts, and whenever it is about to stop."""

from breakswhen.hooks.events import on_start, on_stop

__all__ = ["on_start", "on_stop"]
