"""Every setting, who may set it, and how the sources combine."""

from breakswhen.settings.load import REPOSITORY_FILE, SettingsError, Sources, host_file
from breakswhen.settings.schema import Settings

__all__ = ["REPOSITORY_FILE", "Settings", "SettingsError", "Sources", "host_file"]
