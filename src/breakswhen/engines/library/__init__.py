"""Engines built on pydantic-ai. Each SDK has a module, so that a run imports only the one that it uses."""

# Before any SDK: as it loads, it resolves the path of every module that is already loaded.
import pydantic_ai  # noqa: F401
