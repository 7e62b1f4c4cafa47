"""The code that a model sees: the numbered diff, and what bears on it elsewhere in the repository."""

from breakswhen.evidence.evidence import Evidence, gather
from breakswhen.evidence.listing import FORMAT, Listing

__all__ = ["FORMAT", "Evidence", "Listing", "gather"]
