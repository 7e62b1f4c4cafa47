"""A case as a `Change` that holds nothing later than the change itself."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from breakswhen.change import Change, Git
from breakswhen.change.git import GitError
from breakswhen.change.patch import open_patch
from breakswhen.change.targets import open_commits
from breakswhen.errors import Error, UsageError
from breakswhen.evaluate.cases import Case, PastCommits, Patch
from breakswhen.processes import scratch_folder
from breakswhen.secrets import Masker


@dataclass(frozen=True)
class Opener:
    """Opens cases. Every clone is found beforehand, so that a missing one costs nothing."""

    clones: Mapping[str | None, Git]
    environ: Mapping[str, str]
    masker: Masker

    @classmethod
    def for_cases(
        cls, cases: Iterable[Case], clones: Path | None, environ: Mapping[str, str], masker: Masker
    ) -> "Opener":
        names = dict.fromkeys(case.source.repo for case in cases if isinstance(case.source, PastCommits))
        return cls({name: _clone(name, clones, environ) for name in names}, environ, masker)

    @classmethod
    def for_history(cls, environ: Mapping[str, str], masker: Masker) -> "Opener":
        """An opener for any commits of the repository in the current folder."""
        return cls({None: _clone(None, None, environ)}, environ, masker)

    @contextmanager
    def open_case(self, case: Case) -> Iterator[Change]:
        """Open the case's change.

        Raises `Error` for a case that would pass for a miss or a clean review whatever the model said.
        """
        with self.open(case.source) as change:
            if not change.entries:
                raise Error("the change is empty", remedy="check that `base` and `head` are not swapped")
            for path in (site.path for bug in case.bugs for site in bug.sites):
                if not (change.excerpts or path in change.head or path in change.base):
                    remedy = "write it from the repository's root, with `/`"
                    raise Error(f"a site names {path}, which is no file of the project", remedy=remedy)
            yield change

    def open(self, source: PastCommits | Patch) -> AbstractContextManager[Change]:
        if isinstance(source, Patch):
            return self._open_patch(source)
        return open_commits(self.clones[source.repo], self.masker, source.base, source.head)

    @contextmanager
    def _open_patch(self, patch: Patch) -> Iterator[Change]:
        with scratch_folder() as folder:
            git = Git.at(folder, self.environ)
            git.run("init", "--quiet", "--bare", "--template=", "--initial-branch=main")
            git.run("fast-import", "--quiet", stdin=_import_stream(patch.files))
            with open_patch(patch.text, folder, self.environ, self.masker) as change:
                yield replace(change, description=patch.description)


def _clone(name: str | None, clones: Path | None, environ: Mapping[str, str]) -> Git:
    """Open the clone of a case's repository.

    The bare git folder, because a work tree's settings and guidelines are later than any case.
    """
    if name is None:
        return Git.at(
            Path(Git.discover(Path.cwd(), environ).text("rev-parse", "--absolute-git-dir")), environ
        )
    if clones is None or not (folder := (clones / name).resolve()).is_dir():
        raise UsageError(
            f"the cases need a clone of {name}", remedy=f"give --clones DIR, with DIR/{name} in it"
        )
    git = Git.at(folder, {**environ, "GIT_CEILING_DIRECTORIES": str(folder.parent)})
    try:
        return Git.at(Path(git.text("rev-parse", "--absolute-git-dir")), environ)
    except GitError as error:
        raise UsageError(f"{clones / name} is not a clone: {error}") from error


def _import_stream(files: Mapping[str, str]) -> bytes:
    commit = "commit refs/heads/main\ncommitter <> 0 +0000\ndata 0\n"
    entries = (f"M 100644 inline {path}\ndata {len(text.encode())}\n{text}\n" for path, text in files.items())
    return "".join([commit, *entries]).encode()
