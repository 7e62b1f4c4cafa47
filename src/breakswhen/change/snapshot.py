"""Uncommitted work as a git tree, so that it holds still and reads like any commit."""

import os
import re
import shutil
import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from breakswhen.change.content import SAMPLE_BYTES, is_binary
from breakswhen.change.git import Git, decode_path, records
from breakswhen.errors import UsageError
from breakswhen.findings import Coverage

MAX_FILE_BYTES = 20_000_000
TOO_LARGE = f"larger than {MAX_FILE_BYTES // 1_000_000} MB"
ENCRYPTED = "encrypted by the git filter"

_STORES_POINTERS = re.compile(r"\b(?:lfs|annex)\b")
_ENCRYPTS = re.compile(r"crypt|cipher|sops|gpg|openssl|strongbox|vault|\br?age\b", re.IGNORECASE)
_CIPHERTEXT = re.compile(
    rb"\A(?:[A-Za-z0-9+/=]{16}[A-Za-z0-9+/=\r\n]*\Z"
    rb"|-----BEGIN (?:AGE|PGP)|age-encryption|\$ANSIBLE_VAULT)|ENC\[AES"
)
_SAMPLES_OF_A_FILTER = 5
_REPORT_NAME = re.compile(rb"(?:(?:^|/)\.?[^./]+|\.(?:jsonl?|sarif|md|txt|log|out))\Z")
_OUR_OUTPUT = re.compile(
    rb"""\{\s*"format":\ 1,\s*"(?:seq":\ 1,\ "t"|status":\ "\w+",\s*"reasons")
       | \{\s*"\$schema":\ "[^"]*sarif.*"name":\ "breakswhen"
       | \#\#\ breakswhen:\ """,
    re.VERBOSE | re.DOTALL,
)


def with_private_index(git: Git, index: Path) -> Git:
    """`git`, working on a copy of its index at `index`."""
    with suppress(FileNotFoundError):
        # git compares the index's own time with those of the files, so the copy keeps it.
        shutil.copy2(git.path("index"), index)
    return git.with_env(GIT_INDEX_FILE=str(index))


def write_index(git: Git) -> str:
    done = git.attempt("write-tree")
    if b"unmerged" in done.stderr:
        raise UsageError(
            "the index has unresolved conflicts", remedy="resolve them, then `git add` the files"
        )
    return done.stdout.decode().strip() or git.text("write-tree")


@dataclass(frozen=True)
class Work:
    """How the work tree differs from the index. Names are bytes, as git has them."""

    edited: tuple[bytes, ...]
    untracked: tuple[bytes, ...]
    replaced: tuple[bytes, ...]
    """Tracked files that have become folders, or whose folder has become a link."""
    left_out: tuple[Coverage, ...]
    config: Mapping[str, str]
    """Settings that keep git from running any filter."""


def list_work(git: Git) -> Work:
    """Find the uncommitted work, without storing any of it."""
    drivers = _filter_drivers(git)
    config = _without_filters(drivers)
    git, root = git.with_config(config), bytes(git.directory)
    index = git.run("ls-files", "-z", "--stage")
    listing = git.run("ls-files", "-z", "-t", "--modified", "--others", "--exclude-standard")
    tags = {row[2:]: row[:1] for row in records(listing)}
    untracked = [name for name, tag in tags.items() if tag == b"?" and not _is_our_output(root, name)]
    replaced = {name: None for name, tag in tags.items() if tag != b"?" and _gave_way(git.directory, name)}
    edited = [name for name, tag in tags.items() if tag != b"?" and name not in replaced]
    left_out = _filtered(git, edited + untracked, drivers)
    left_out |= {name: why for name in edited + untracked if (why := _cannot_add(root, name))}
    submodules = [
        Coverage(decode_path(name), "excluded", "submodule with uncommitted edits")
        for name in _submodules(index)
        if _has_edits(git, name)
    ]
    kept = (tuple(name for name in names if name not in left_out) for names in (edited, untracked))
    return Work(next(kept), next(kept), tuple(replaced), (*left_out.values(), *submodules), config)


def write_work_tree(git: Git, work: Work) -> str:
    """Add `work` to the private index, and return its tree."""
    # git would silently drop a name such as `git~1`, which can harm only a checkout.
    git = git.with_config({**work.config, "core.protectNTFS": "false"})
    added = work.edited + work.untracked
    for flags, names in ((["--force-remove"], work.replaced), (["--add", "--remove", "--replace"], added)):
        if names:
            git.run("update-index", *flags, "-z", "--stdin", stdin=b"\0".join([*names, b""]))
    return write_index(git)


def _submodules(index: bytes) -> list[bytes]:
    return re.findall(rb"\x00160000 [^\t]+\t([^\0]+)", b"\0" + index)


def _has_edits(parent: Git, name: bytes) -> bool:
    folder = parent.directory / os.fsdecode(name)
    if folder.is_symlink() or not (folder / ".git").exists():
        return False
    git = replace(Git.at(folder, parent.env), program=parent.program)
    # Left to itself, git would enter nested submodules with their filters switched on.
    status = ("status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=dirty")
    if git.with_config(_without_filters(_filter_drivers(git))).attempt(*status).stdout:
        return True
    return any(
        _has_edits(git, inner) for inner in _submodules(git.attempt("ls-files", "-z", "--stage").stdout)
    )


def _gave_way(root: Path, name: bytes) -> bool:
    """Whether a tracked file has become a folder, or its folder a link. git refuses to update either."""
    path = Path(os.fsdecode(name))
    if any((root / folder).is_symlink() for folder in path.parents[:-1]):
        return True
    file = root / path
    return file.is_dir() and not file.is_symlink() and not (file / ".git").exists()


def _filter_drivers(git: Git) -> dict[str, str]:
    """The command of each filter that git runs on the way in, by the filter's name."""
    listing = git.attempt("config", "-z", "--get-regexp", r"^filter\..*\.(clean|process)$").stdout
    rows = (os.fsdecode(row).partition("\n") for row in records(listing))
    return {key.removeprefix("filter.").rpartition(".")[0]: command for key, _, command in rows}


def _without_filters(drivers: Iterable[str]) -> dict[str, str]:
    """A filter may be a script in the repository, and then the change could run code."""
    off = {"clean": "", "process": "", "required": "false"}
    return {f"filter.{name}.{key}": value for name in drivers for key, value in off.items()}


def _filtered(git: Git, names: list[bytes], drivers: Mapping[str, str]) -> dict[bytes, Coverage]:
    """A filtered file is read as it is on disk, unless git is to store only its pointer or its ciphertext."""
    if not drivers or not names:
        return {}
    fields = records(git.run("check-attr", "-z", "--stdin", "filter", stdin=b"\0".join([*names, b""])))
    used = dict(zip(fields[::3], map(os.fsdecode, fields[2::3]), strict=True))
    reasons = {name: _concealment(git, name, drivers[name]) for name in drivers.keys() & used.values()}
    return {
        name: Coverage(decode_path(name), "excluded", reason)
        for name, driver in used.items()
        if (reason := reasons.get(driver))
    }


def _concealment(git: Git, driver: str, command: str) -> str | None:
    """Why files behind a filter must not be read from disk, going by its name and by what it has stored."""
    if _STORES_POINTERS.search(f"{driver} {command}"):
        return f"stored through the git filter {driver}"
    rows = records(git.attempt("ls-files", "-z", "--stage", f":(attr:filter={driver})").stdout)
    samples = (git.start_of(row.split()[1].decode()) for row in rows[:_SAMPLES_OF_A_FILTER])
    stored = [data for data in samples if data]
    if _ENCRYPTS.search(f"{driver} {command}") or (stored and all(map(_is_ciphertext, stored))):
        return f"{ENCRYPTED} {driver}"
    return None


def _is_ciphertext(data: bytes) -> bool:
    return is_binary(data) or bool(_CIPHERTEXT.search(data))


def _cannot_add(root: bytes, name: bytes) -> Coverage | None:
    path, file = decode_path(name), b"%s/%s" % (root, name)
    if path.endswith("/"):
        return Coverage(path.removesuffix("/"), "excluded", "nested repository")
    try:
        status = os.lstat(file)
        if stat.S_ISLNK(status.st_mode) or stat.S_ISDIR(status.st_mode):
            return None
        if not stat.S_ISREG(status.st_mode):
            return Coverage(path, "unreviewed", "not a regular file")
        if status.st_size <= MAX_FILE_BYTES and os.access(file, os.R_OK):
            return None
        binary = is_binary(_start_of(file))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        return Coverage(path, "unreviewed", f"cannot be read: {error.strerror}")
    return Coverage(path, "excluded", "binary") if binary else Coverage(path, "unreviewed", TOO_LARGE)


def _is_our_output(root: bytes, name: bytes) -> bool:
    """Whether it is a report or a trace of ours, or the shell has redirected this very run into it."""
    file = b"%s/%s" % (root, name)
    with suppress(OSError):
        if stat.S_ISREG((status := os.lstat(file)).st_mode):
            if _REPORT_NAME.search(name) and _OUR_OUTPUT.match(_start_of(file)[:400]):
                return True
            return any(os.path.samestat(status, os.fstat(stream)) for stream in (1, 2))
    return False


def _start_of(file: bytes) -> bytes:
    with open(file, "rb", buffering=0) as opened:  # noqa: PTH123 - pathlib is slow for thousands of files.
        return opened.read(SAMPLE_BYTES)
