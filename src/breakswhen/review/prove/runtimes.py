"""The ways to run a script: Python and Node.js as the project uses them, and the host's own commands."""

import os
import subprocess
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from breakswhen.change import Change
from breakswhen.errors import UsageError
from breakswhen.processes import child_environment, find_program
from breakswhen.review.prove.sandbox import SYSTEM_FOLDERS, SYSTEM_PATH
from breakswhen.settings.prove import Command, Proofs

_PYTHON_PROJECT = ("pyproject.toml", "setup.py", "setup.cfg")
_ASK_PYTHON = "import sys; print(sys.version.split()[0], sys.executable, sys.base_prefix, sep='\\n')"
_ASK_NODE = "process.version + '\\n' + process.execPath"
_NODE_HOOKS = Path(__file__).with_name("node")
_MOST_PACKAGES = 150


@dataclass(frozen=True)
class Runtime:
    """One way to run a script."""

    description: str
    """What the model needs to know."""
    path: str
    """Where a script goes. `{folder}` is that of the finding's file, and `{id}` tells scripts apart."""
    argv: Sequence[str]
    env: Mapping[str, str]
    read_only: Sequence[Path] = ()

    def script_path(self, file: str, name: str) -> str:
        return str(PurePosixPath(self.path.format(folder=PurePosixPath(file).parent, id=name)))

    def command(self, script: str) -> list[str]:
        folder = str(PurePosixPath(script).parent)
        script = f"./{script}" if script.startswith("-") else script
        return [part.replace("{script}", script).replace("{folder}", folder) for part in self.argv]


def project_root(change: Change) -> Path:
    return change.git.work_tree or Path("/project")


def find_runtimes(
    change: Change, files: Sequence[str], limits: Proofs, environ: Mapping[str, str]
) -> dict[str, Runtime]:
    """Those that can run this project, set up for code in `files`. Raises `UsageError` for a bad setting."""
    suffixes = {path.rpartition(".")[2] for path in change.head.entries}
    found = {
        "python": _python(change, files, limits.python, environ) if "py" in suffixes else None,
        "node": _node(change, limits.node, environ)
        if suffixes & {"js", "mjs", "cjs", "ts", "mts", "tsx"}
        else None,
    } | {name.lower(): _given(command) for name, command in limits.commands.items()}
    return {name: runtime for name, runtime in found.items() if runtime}


def _given(command: Command) -> Runtime:
    description = (
        f"The script is saved beside the finding's file, under a name that ends in `{command.suffix}`, "
        f"and run by `{' '.join(command.run)}`. {command.hint}"
    )
    return Runtime(description, "{folder}/proof_{id}" + command.suffix, command.run, command.env)


def _python(
    change: Change, files: Sequence[str], given: Path | None, environ: Mapping[str, str]
) -> Runtime | None:
    folders = _folders_above(files)
    own = _installed(
        change, (folder / name for folder in folders for name in (".venv", "venv")), "pyvenv.cfg"
    )
    active = [Path(environ[name]) for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if environ.get(name)]
    programs = [*(str(folder / "bin/python") for folder in (*own, *active)), "python3"]
    # -I and -S keep out every file of the project and of its environment: this runs outside the sandbox.
    if not (answer := _ask("python", given, programs, ["-I", "-S", "-c", _ASK_PYTHON], environ)):
        return None
    version, executable, base = answer[0], Path(answer[1]), Path(answer[2])
    roots = list(dict.fromkeys(_import_roots(change, files, folders)))
    site = f"lib*/python{version.rpartition('.')[0]}/*-packages/*.dist-info"
    packages = {info.name.partition("-")[0] for info in executable.parent.parent.glob(site)}
    description = (
        f"Python {version}. The script is saved in the root and run by `python SCRIPT`. "
        "Write it as one `test_…` function, "
        'and call that under `if __name__ == "__main__":`. '
        f"First on PYTHONPATH, for subprocesses too: {', '.join(map(str, roots))}. "
        f"Installed: {_some(packages)}."
    )
    env = {
        "PATH": f"{executable.parent}:{SYSTEM_PATH}",
        "PYTHONPATH": os.pathsep.join(str(project_root(change) / root) for root in roots),
        "PYTHONFAULTHANDLER": "1",
        "PYTHONHASHSEED": "0",
        "PYTHONUNBUFFERED": "1",
    }
    prefixes = {base, *(link.parent.parent for link in _links(executable))}
    parts = [prefix / part for prefix in prefixes for part in ("bin", "lib", "lib64", "pyvenv.cfg")]
    return Runtime(
        description, "test_proof_{id}.py", [executable.name, "{script}"], env, _beyond_system(parts)
    )


def _import_roots(
    change: Change, files: Sequence[str], folders: Sequence[PurePosixPath]
) -> Iterator[PurePosixPath]:
    """The folders from which the scratch copy's packages import, ahead of any installed copy."""
    tree = change.head
    for folder in folders:
        if not folder.parts or any(str(folder / name) in tree for name in _PYTHON_PROJECT):
            source = folder / "src"
            if str(source / "__init__.py") not in tree and any(
                p.startswith(f"{source}/") for p in tree.entries
            ):
                yield source
            yield folder
    for file in files:
        packages = [above for above in PurePosixPath(file).parents if str(above / "__init__.py") in tree]
        if packages:
            yield packages[-1].parent


def _node(change: Change, given: Path | None, environ: Mapping[str, str]) -> Runtime | None:
    if not (answer := _ask("node", given, ["node"], ["-p", _ASK_NODE], environ)):
        return None
    version, executable = answer[0], Path(answer[1])
    projects = {PurePosixPath(path).parent for path in change.head.entries if path.endswith("/package.json")}
    modules = _installed(change, (folder / "node_modules" for folder in {*projects, PurePosixPath()}), ".")
    packages = {
        str(manifest.parent.relative_to(folder))
        for folder in modules
        for pattern in ("[!.]*/package.json", "@*/*/package.json")
        for manifest in folder.glob(pattern)
    }
    description = (
        f"Node.js {version}. The script is a JavaScript module, saved beside the finding's file as "
        "`….test.mjs` and run by `node SCRIPT`. Import the project's source by relative path, "
        f"TypeScript too. Use `node:assert` and no test framework. Installed: {_some(packages)}."
    )
    env = {
        "PATH": f"{executable.parent}:{SYSTEM_PATH}",
        "NODE_OPTIONS": f"--no-warnings --import={(_NODE_HOOKS / 'register.mjs').as_uri()}",
    }
    toolchain = _beyond_system([executable, executable.parent.parent / "lib"])
    argv = [executable.name, "{script}"]
    return Runtime(
        description, "{folder}/proof_{id}.test.mjs", argv, env, [*toolchain, _NODE_HOOKS, *modules]
    )


def _ask(
    setting: str,
    given: Path | None,
    programs: Sequence[str],
    arguments: list[str],
    environ: Mapping[str, str],
) -> list[str] | None:
    """Ask an interpreter about itself.

    The lines that the first usable program prints. Only it knows where a version manager's shim leads.
    """
    for name in [str(given)] if given else programs:
        if program := find_program(name, environ):
            env = child_environment(environ)
            done = subprocess.run([program, *arguments], cwd="/", env=env, input=b"", capture_output=True)
            if not done.returncode and len(lines := os.fsdecode(done.stdout).splitlines()) > 1:
                return lines
    if given:
        raise UsageError(f"`proofs.{setting}` names {given}, which does not run as {setting}")
    return None


def _installed(change: Change, folders: Iterable[PurePosixPath], landmark: str) -> list[Path]:
    """Those of `folders` that the user has made in the work tree. A link or a commit could name any other."""
    if not change.policy.checkout:
        return []
    root = project_root(change)
    found = [f for f in folders if (root / f / landmark).exists() and (root / f).resolve() == root / f]
    tracked = change.policy.checkout.entries
    return [root / folder for folder in found if not any(path.startswith(f"{folder}/") for path in tracked)]


def _folders_above(files: Sequence[str]) -> list[PurePosixPath]:
    """The folders above `files`, innermost first, so that a package of a monorepo wins over the root."""
    folders = {PurePosixPath(), *(folder for file in files for folder in PurePosixPath(file).parents)}
    return sorted(folders, key=lambda folder: (-len(folder.parts), folder))


def _links(path: Path) -> Iterator[Path]:
    """`path`, and each step from there to the real file."""
    yield path
    if path.is_symlink():
        yield from _links(Path(os.path.normpath(path.parent / path.readlink())))


def _beyond_system(paths: Iterable[Path]) -> list[Path]:
    return [path for path in paths if not any(path.is_relative_to(system) for system in SYSTEM_FOLDERS)]


def _some(names: set[str]) -> str:
    more = ", and more" if len(names) > _MOST_PACKAGES else ""
    return ", ".join(sorted(names)[:_MOST_PACKAGES]) + more or "the standard library alone"
