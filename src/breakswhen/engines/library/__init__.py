"""Engines built on pydantic-ai. There is a module for each SDK, so that a run imports only the one it uses."""

import pydantic_ai

pydantic_ai.BANNER_ENABLED = False  # The banner looks for a newer version over the network.
