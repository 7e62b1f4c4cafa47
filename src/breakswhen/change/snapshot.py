"""Uncommitted work as a git tree, so that it holds still and reads like any commit."""

import os
import re
import shutil
import stat
from contextlib import suppress
from pathlib import Path

from breakswhen.change.exclusions import is_binary
from breakswhen.change.git import Git, decode_path, records
from breakswhen.errors import UsageError
from breakswhen.findings import Coverage

MAX_FILE_BYTES = 20_000_000
TOO_LARGE = f"larger than {MAX_FILE_BYTES // 1_000_000} MB"

_REPORT_SUFFIXES = ("", ".json", ".jsonl", ".sarif", ".md", ".txt", ".log", ".out")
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


def write_work_tree(git: Git) -> tuple[str, tuple[Coverage, ...]]:
    """Add all uncommitted work to a private index. Return its tree, and the files that were left out."""
    filters = _filter_drivers(git)
    git = git.with_config({f"filter.{name}.{key}": "" for name in filters for key in ("clean", "process")})
    git = git.with_config({f"filter.{name}.required": "false" for name in filters})
    # git would silently drop a name such as `git~1`, which can harm only a checkout.
    git = git.with_config({"core.protectNTFS": "false"})
    listing = git.run("ls-files", "-z", "-t", "--modified", "--others", "--exclude-standard")
    tags = {row[2:]: row[:1] for row in records(listing)}
    dirty = [name for name, tag in tags.items() if tag != b"?" or not _is_our_output(git.directory, name)]
    replaced = {name for name in dirty if tags[name] != b"?" and _gave_way(git.directory, name)}
    present = [name for name in dirty if name not in replaced]
    left_out = _filtered(git, present, filters)
    left_out |= {name: why for name in present if (why := _cannot_add(git.directory, name))}
    added = [name for name in present if name not in left_out]
    for flags, names in ((["--force-remove"], replaced), (["--add", "--remove", "--replace"], added)):
        if names:
            git.run("update-index", *flags, "-z", "--stdin", stdin=b"\0".join([*names, b""]))
    return write_index(git), tuple(left_out.values())


def _gave_way(root: Path, name: bytes) -> bool:
    """Whether a tracked file has become a folder, or its folder a link. git refuses to update either."""
    path = Path(os.fsdecode(name))
    if any((root / folder).is_symlink() for folder in path.parents[:-1]):
        return True
    file = root / path
    return file.is_dir() and not file.is_symlink() and not (file / ".git").exists()


def _filter_drivers(git: Git) -> set[str]:
    keys = git.attempt("config", "-z", "--name-only", "--get-regexp", r"^filter\..*\.(clean|process)$").stdout
    return {os.fsdecode(key).removeprefix("filter.").rpartition(".")[0] for key in records(keys)}


def _filtered(git: Git, names: list[bytes], filters: set[str]) -> dict[bytes, Coverage]:
    """No filter is run, and without its filter a file may be huge (LFS) or decrypted (git-crypt)."""
    if not filters:
        return {}
    fields = records(git.run("check-attr", "-z", "--stdin", "filter", stdin=b"\0".join([*names, b""])))
    return {
        name: Coverage(decode_path(name), "excluded", f"stored through the git filter {decode_path(driver)}")
        for name, driver in zip(fields[::3], fields[2::3], strict=True)
        if os.fsdecode(driver) in filters
    }


def _cannot_add(root: Path, name: bytes) -> Coverage | None:
    path, file = decode_path(name), root / os.fsdecode(name)
    if path.endswith("/"):
        return Coverage(path.removesuffix("/"), "excluded", "nested repository")
    try:
        status = file.lstat()
        if stat.S_ISLNK(status.st_mode) or stat.S_ISDIR(status.st_mode):
            return None
        if not stat.S_ISREG(status.st_mode):
            return Coverage(path, "unreviewed", "not a regular file")
        with file.open("rb") as opened:
            if status.st_size <= MAX_FILE_BYTES:
                return None
            binary = is_binary(opened.read(MAX_FILE_BYTES // 100))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        return Coverage(path, "unreviewed", f"cannot be read: {error.strerror}")
    return Coverage(path, "excluded", "binary") if binary else Coverage(path, "unreviewed", TOO_LARGE)


def _is_our_output(root: Path, name: bytes) -> bool:
    """Whether it is a report or a trace of ours, or the shell has redirected this very run into it."""
    file = root / os.fsdecode(name)
    with suppress(OSError):
        if stat.S_ISREG((status := file.lstat()).st_mode):
            with file.open("rb") as opened:
                if file.suffix in _REPORT_SUFFIXES and _OUR_OUTPUT.match(opened.read(400)):
                    return True
            return any(os.path.samestat(status, os.fstat(stream)) for stream in (1, 2))
    return False
