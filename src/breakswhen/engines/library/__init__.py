"""Engines built on pydantic-ai. Each SDK has a module, so that a run imports only the one that it uses."""

import pydantic_ai

pydantic_ai.BANNER_ENABLED = False  # The banner looks for a newer version over the network.
