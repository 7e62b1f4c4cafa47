"""The code that a model sees: the numbered diff, what it asks to look at, and what is gathered for it."""

from breakswhen.evidence.enclosing import with_functions
from breakswhen.evidence.evidence import Evidence, gather
from breakswhen.evidence.listing import FORMAT, Listing, Parts, diff_alone
from breakswhen.evidence.looker import Looker

__all__ = ["FORMAT", "Evidence", "Listing", "Looker", "Parts", "diff_alone", "gather", "with_functions"]
