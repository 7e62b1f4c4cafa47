"""Risk tiers: the size and the paths of a change pick the model and the depth."""

from collections.abc import Sequence

from breakswhen.change import FileChange
from breakswhen.change.exclusions import globs
from breakswhen.settings import Settings
from breakswhen.settings.schema import ROUTED, Route


def routed(settings: Settings, files: Sequence[FileChange]) -> Settings:
    """`settings`, as the first route that holds amends them."""
    for route in settings.routes:
        if _holds(route, files):
            return settings.model_copy(update=route.model_dump(include=set(ROUTED), exclude_none=True))
    return settings


def _holds(route: Route, files: Sequence[FileChange]) -> bool:
    size = sum(file.size for file in files)
    paths = {side.path for file in files for side in file.entry.sides}
    return (
        route.min_lines <= size <= (route.max_lines or size)
        and (not route.paths or any(map(globs(route.paths).match_file, paths)))
        and (not route.only_paths or all(map(globs(route.only_paths).match_file, paths)))
    )
