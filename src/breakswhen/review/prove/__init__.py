"""Proving findings: a model writes a script for each breaking input, and a sandbox runs it."""

from breakswhen.review.prove.proving import prove, require_sandbox, rerun
from breakswhen.review.prove.saving import save_proofs

__all__ = ["prove", "require_sandbox", "rerun", "save_proofs"]
