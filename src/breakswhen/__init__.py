"""An AI code reviewer that reports only defects for which it can name the breaking input."""

__version__ = "0.1.0"
