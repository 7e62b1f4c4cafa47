from breakswhen.review.dispatch import AT_ONCE

__all__ = ["AT_ONCE"]
