"""Settings for how `--prove` runs a breaking input."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt

from breakswhen.settings.section import Many, Probability, Section

HostPath = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


class Command(Section):
    """How to run a script in one more language."""

    run: Annotated[tuple[str, ...], Field(min_length=1)]
    """The program and its arguments. `{script}` is the script's path, and `{folder}` its folder."""
    suffix: Annotated[str, Field(pattern=r"^[\w.-]+$")]
    """How the script's name ends, such as `_test.go`. It is put beside the finding's file."""
    hint: str = ""
    """What the model should know to write such a script."""
    env: Mapping[str, str] = {}
    """Variables to set. None is inherited."""


class Proofs(Section):
    """How `--prove` runs a finding's breaking input. Host-only."""

    min_confidence: Probability = 0.3
    """Try findings at least this likely."""
    max_findings: PositiveInt = 10
    """Try at most this many findings in one review, the most severe and likely first."""
    timeout: PositiveFloat = 60
    """Seconds that one run of a script may take."""
    memory_mb: PositiveInt = 2_048
    """Megabytes of memory for all of a script's processes, and of space for each folder that it can write."""
    processes: PositiveInt = 256
    """Processes and threads that a script may have at once."""
    output_kb: PositiveInt = 1_024
    """Kilobytes that a script may print."""
    python: HostPath | None = None
    """The interpreter. Unset, the project's virtual environment, else the active one, else `python3`."""
    node: HostPath | None = None
    """Node.js. Unset, `node`."""
    read_only: Many[HostPath] = ()
    """More files and folders that scripts may read, such as a toolchain or a module cache."""
    commands: Mapping[str, Command] = {}
    """Other languages, by a name of your choice. `python` and `node` replace the built-in ones."""
