"""Other people's exact tools, run on a copy of the change, with old problems subtracted."""

from breakswhen.scanners.learning import learn_secrets
from breakswhen.scanners.scanning import Scanned, availability, scan

__all__ = ["Scanned", "availability", "learn_secrets", "scan"]
