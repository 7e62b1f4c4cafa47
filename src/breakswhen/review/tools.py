"""What a model may do in a tool loop: read the reviewed tree, masked, and nothing else."""

from breakswhen.change import Change
from breakswhen.change.exclusions import globs
from breakswhen.change.export import export
from breakswhen.engines.request import Tools
from breakswhen.errors import UsageError
from breakswhen.evidence import lookup

_MOST_LINES = 400
_MOST_CHARACTERS = 24_000


def tools_for(change: Change) -> Tools:
    tree = change.head

    def read_file(path: str, start_line: int = 1, end_line: int | None = None) -> str:
        """Read numbered lines of a file as it is after the change. `path` starts at the repository's root."""
        lines = tree.lines(path.removeprefix("./"))
        if lines is None:
            return "The reviewed tree has no readable text file at that path."
        first = max(start_line, 1)
        return _bounded(
            [f"{number} {line}" for number, line in enumerate(lines[first - 1 : end_line], first)]
        )

    def search(pattern: str, glob: str | None = None) -> str:
        """Find lines that match a regular expression, in all files or in those that match `glob`."""
        return lookup.search(tree, pattern, glob)

    def list_files(glob: str = "*") -> str:
        """List the files that match a glob, such as `src/**/*.py`."""
        try:
            return _bounded(list(globs([glob]).match_files(tree.paths())))
        except UsageError as error:
            return str(error)

    def find_definition(name: str) -> str:
        """Show where a function, type or constant is defined."""
        return lookup.find_definition(tree, name)

    def find_references(name: str) -> str:
        """Show where a name is used."""
        return lookup.find_references(tree, name)

    return Tools(
        functions=(read_file, search, list_files, find_definition, find_references),
        export=lambda: export(tree, tree.paths(), masked=True),
        tree_id=tree.oid,
    )


def _bounded(lines: list[str]) -> str:
    text = "\n".join(lines[:_MOST_LINES])
    if len(lines) > _MOST_LINES or len(text) > _MOST_CHARACTERS:
        return f"{text[:_MOST_CHARACTERS]}\n(cut short, of {len(lines):,} lines: ask for a narrower range)"
    return text or "(nothing)"
