"""Every setting, who may set it, and how the sources combine."""

from breakswhen.settings.load import REPOSITORY_FILE, Sources, host_file
from breakswhen.settings.schema import Settings

__all__ = ["REPOSITORY_FILE", "Settings", "Sources", "host_file"]
