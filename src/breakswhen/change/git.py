"""Running git so that neither personal settings nor the reviewed files change what it does."""

import io
import os
import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from breakswhen.errors import Error, UsageError
from breakswhen.processes import NETWORK_VARIABLES, child_environment, find_program

OLDEST = (2, 31)
"""An older git ignores settings in the environment, and so would run the user's filters."""

# A hook learns from these which repository and which index the commit in progress uses.
_LOCATION = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_OBJECTS = ("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES")
_PERSONAL = (
    *("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_CEILING_DIRECTORIES"),
    *("GIT_EXEC_PATH", "GIT_SSH", "GIT_SSH_COMMAND", "SSH_AUTH_SOCK", *NETWORK_VARIABLES),
)
_PINNED_ENVIRONMENT = {"LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0"}
_PINNED_CONFIG = {
    "color.ui": "never",
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "core.quotePath": "false",
    "core.safecrlf": "false",
    "core.splitIndex": "false",
    "log.showSignature": "false",
}
_OFTEN_NEEDED = ("index", "objects", "MERGE_HEAD")
_MOVED_BY = {"GIT_INDEX_FILE": "index", "GIT_OBJECT_DIRECTORY": "objects"}
_OTHER_SYSTEMS = {".jj": "Jujutsu", ".hg": "Mercurial", ".sl": "Sapling"}
_OR_A_PATCH = "run breakswhen in a git repository; a review can also take a patch, with `diff`"


class GitError(Error):
    """git refused a command."""


def decode_path(name: bytes) -> str:
    return name.decode(errors="backslashreplace")


def stays_inside(path: str) -> bool:
    """Whether git would check out such a name. A crafted tree or a setting can hold any."""
    return not {"", ".", "..", ".git"} & set(path.lower().replace("\\", "/").split("/"))


def on_disk(root: Path, path: str) -> Path:
    """Where a tree's `path` is under `root`, whichever encoding the locale gives to file names."""
    return root / os.fsdecode(path.encode(errors="replace"))


def _install(oldest: tuple[int, int]) -> str:
    return f"install git {oldest[0]}.{oldest[1]} or later"


def _require_no_other_checkout(here: Path, top: Path) -> None:
    """Refuse a folder that is another version control system's checkout.

    git looks past another system's checkout, and would answer for the repository around it.
    """
    for folder in (folder for folder in (here, *here.parents) if top in folder.parents):
        for marker, system in _OTHER_SYSTEMS.items():
            if (folder / marker).is_dir():
                raise UsageError(f"{folder} is a {system} workspace, and no git checkout", remedy=_OR_A_PATCH)


def records(output: bytes) -> list[bytes]:
    """The fields of NUL-terminated output."""
    return output.split(b"\0")[:-1]


@dataclass(frozen=True)
class Git:
    """One repository. `directory` is the top of its work tree, if it has one."""

    directory: Path
    env: Mapping[str, str] = field(repr=False)
    config: Mapping[str, str] = field(default_factory=dict, repr=False)
    has_work_tree: bool = False
    program: str = "git"
    known_paths: Mapping[str, Path] = field(default_factory=dict, repr=False)
    """Answers to `path` that need no call."""

    @property
    def work_tree(self) -> Path | None:
        return self.directory if self.has_work_tree else None

    @classmethod
    def at(cls, directory: Path, environ: Mapping[str, str]) -> "Git":
        """git in `directory`, ignoring the variables of any hook that we run under."""
        if not (program := find_program("git", environ, distrusting=directory)):
            raise UsageError("cannot run git: it is not on the PATH", remedy=_install(OLDEST))
        env = child_environment(environ, *_PERSONAL) | _PINNED_ENVIRONMENT
        return cls(directory, env, _PINNED_CONFIG, program=program)

    @classmethod
    def create(cls, directory: Path, environ: Mapping[str, str], *, like: str = "") -> "Git":
        """A bare repository, new or reopened, that can hold the commit id `like`. Without one it is SHA-1."""
        git = cls.at(directory, environ).with_env(GIT_DIR=str(directory.absolute()))
        algorithm = "sha256" if len(like) == 64 else "sha1"
        git.run("init", "--quiet", "--bare", "--template=", f"--object-format={algorithm}")
        return git

    @classmethod
    def discover(cls, directory: Path, environ: Mapping[str, str]) -> "Git":
        """The repository that git itself would use in `directory`."""
        inherited = {name: str(directory / environ[name]) for name in _LOCATION if environ.get(name)}
        inherited |= {name: environ[name] for name in _OBJECTS if name in environ}
        git = cls.at(directory, environ).with_env(**inherited)
        questions = [word for name in _OFTEN_NEEDED for word in ("--git-path", name)]
        try:
            answer = git.run("rev-parse", "--is-inside-work-tree", *questions, "--show-cdup")
        except GitError as error:
            raise UsageError(str(error), remedy=_OR_A_PATCH) from error
        inside, *paths, up = os.fsdecode(answer).removesuffix("\n").split("\n")
        if inside != "true":
            return git
        here = directory.resolve()
        top = (here / up).resolve()
        _require_no_other_checkout(here, top)
        known = {}
        if len(paths) == len(_OFTEN_NEEDED):  # A folder's name can hold a line break.
            known = {name: (here / path).resolve() for name, path in zip(_OFTEN_NEEDED, paths, strict=True)}
        return replace(git, directory=top, has_work_tree=True, known_paths=known)

    def with_env(self, **variables: str) -> "Git":
        moved = {_MOVED_BY[name]: self.directory / variables[name] for name in _MOVED_BY.keys() & variables}
        known = {} if "GIT_DIR" in variables else {**self.known_paths, **moved}
        return replace(self, env={**self.env, **variables}, known_paths=known)

    def with_config(self, config: Mapping[str, str]) -> "Git":
        """This git, with more settings.

        Config travels in the environment, so a token in it never shows in a list of processes.
        """
        return replace(self, config={**self.config, **config})

    def writing_to(self, objects: Path) -> "Git":
        """The same repository, with new objects kept in `objects` so that it stays untouched."""
        # git takes a C-quoted entry here, which a folder with the separator in its name needs.
        own = '"{}"'.format(str(self.path("objects")).replace("\\", "\\\\").replace('"', '\\"'))
        alternates = os.pathsep.join(filter(None, (own, self.env.get(_OBJECTS[1]))))
        moved = self.with_env(GIT_OBJECT_DIRECTORY=str(objects), GIT_ALTERNATE_OBJECT_DIRECTORIES=alternates)
        return moved.with_config({"core.looseCompression": "0", "core.fsync": "none"})

    @property
    def environment(self) -> dict[str, str]:
        """All that a git process is started with."""
        variables = {**self.env, "GIT_CONFIG_COUNT": str(len(self.config))}
        for index, (key, value) in enumerate(self.config.items()):
            variables |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
        return variables

    def attempt(
        self, *args: str, stdin: bytes = b"", seconds: float | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        """Run git, leaving its exit code to the caller. After `seconds` it is -9, with the output so far."""
        command, env = [self.program, *args], self.environment
        try:
            return subprocess.run(
                command, cwd=self.directory, env=env, input=stdin, capture_output=True, timeout=seconds
            )
        except subprocess.TimeoutExpired as late:
            return subprocess.CompletedProcess(command, -9, late.stdout or b"", late.stderr or b"")
        except FileNotFoundError as error:
            raise UsageError(f"cannot run git: {error}") from error

    def require(self, oldest: tuple[int, int] = OLDEST, *, purpose: str = "breakswhen") -> str:
        """What `git version` prints. Raises `UsageError` if that is older than `oldest`."""
        version = self.text("version")
        if tuple(map(int, re.findall(r"\d+", version)[:2])) < oldest:
            raise UsageError(f"{version} is too old for {purpose}", remedy=_install(oldest))
        return version

    def run(self, *args: str, stdin: bytes = b"") -> bytes:
        done = self.attempt(*args, stdin=stdin)
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
            remedy = "free some space, or point TMPDIR at another disk" if "No space left" in cause else None
            raise GitError(f"git {args[0]} failed: {cause}", remedy=remedy)
        return done.stdout

    def text(self, *args: str, stdin: bytes = b"") -> str:
        return self.run(*args, stdin=stdin).decode(errors="replace").removesuffix("\n")

    def path(self, name: str) -> Path:
        """Where git keeps `name`, such as "index" or "objects"."""
        if name in self.known_paths:
            return self.known_paths[name]
        return self.directory / os.fsdecode(self.run("rev-parse", "--git-path", name).removesuffix(b"\n"))

    def commit(self, revision: str) -> str | None:
        """The commit that `revision` names, if any."""
        done = self.attempt("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        return None if done.returncode else done.stdout.decode().strip()

    def sizes(self, oids: list[str]) -> dict[str, int]:
        """The size of each of these objects that the repository holds."""
        rows = (row.split() for row in self._cat("--batch-check", oids).decode().splitlines())
        return {row[0]: int(row[2]) for row in rows if len(row) == 3}

    def blobs(self, oids: list[str]) -> dict[str, bytes]:
        """The content of each of these objects that the repository holds."""
        output, found, position = self._cat("--batch", oids), {}, 0
        while (end := output.find(b"\n", position)) >= 0:
            header, position = output[position:end].split(), end + 1
            if len(header) == 3:
                found[header[0].decode()] = output[position : position + int(header[2])]
                position += int(header[2]) + 1
        return found

    def start_of(self, oid: str) -> bytes:
        """The first bytes of a blob that is too large to read."""
        command, pipe = [self.program, "cat-file", "blob", oid], subprocess.PIPE
        with subprocess.Popen(
            command, cwd=self.directory, env=self.environment, stdout=pipe, stderr=pipe
        ) as git:
            return git.stdout.read(io.DEFAULT_BUFFER_SIZE) if git.stdout else b""

    def _cat(self, mode: str, oids: list[str]) -> bytes:
        if not oids:
            return b""
        done = self.attempt("cat-file", mode, stdin="\n".join([*oids, ""]).encode())
        if not done.returncode:
            return done.stdout
        # In a partial clone git dies at a blob that it cannot fetch, and the others are still wanted.
        half = len(oids) // 2
        return self._cat(mode, oids[:half]) + self._cat(mode, oids[half:]) if half else b""
