"""The keys that a user keeps in a `.env` file."""

import io
import os
from collections.abc import Collection, Mapping
from pathlib import Path

from breakswhen.change import Git
from breakswhen.text import decode


def dotenv_keys(directory: Path, environ: Mapping[str, str], named_keys: Collection[str]) -> dict[str, str]:
    """The API keys in the repository's `.env`.

    Only keys, and only from a file that git does not track: a repository must not pick our endpoint.
    """
    root = next((each for each in (directory, *directory.parents) if (each / ".git").exists()), directory)
    file = root / ".env"
    if not (file.is_file() and os.access(file, os.R_OK)):
        return {}
    if Git.at(root, environ).attempt("ls-files", "--", ":(icase).env").stdout:
        return {}
    from dotenv import dotenv_values

    values = dotenv_values(stream=io.StringIO(decode(file.read_bytes())), interpolate=False).items()
    return {
        name: value for name, value in values if value and (name.endswith("_API_KEY") or name in named_keys)
    }
