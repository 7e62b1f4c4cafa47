"""Turning a repository's own history into cases."""

from breakswhen.evaluate.mining.miner import mine

__all__ = ["mine"]
