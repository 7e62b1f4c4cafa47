"""Finding secrets in text, and masking them without moving a line or breaking syntax."""

from breakswhen.secrets.context import assigned_secrets
from breakswhen.secrets.masker import MASK, Masker
from breakswhen.secrets.tokens import Secret, find_secrets

__all__ = ["MASK", "Masker", "Secret", "assigned_secrets", "find_secrets"]
