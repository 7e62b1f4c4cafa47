"""Engines built on pydantic-ai. Each SDK has a module, so that a run imports only the one that it uses."""

import warnings

import pydantic_ai

pydantic_ai.BANNER_ENABLED = False  # The banner looks for a newer version over the network.

# The library drops a setting that a model would refuse, with a warning that is meant for programmers.
warnings.filterwarnings("ignore", category=UserWarning, module="pydantic_ai")
