"""Engines built on pydantic-ai. Each SDK has a module, so that a run imports only the one that it uses."""
