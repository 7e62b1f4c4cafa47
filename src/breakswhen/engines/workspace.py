"""The working folder of a `command` or `spool` agent."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from breakswhen.processes import scratch_folder

_AGENT_SETTINGS = {
    *(".agents", ".claude", ".codex", ".continue", ".cursor", ".gemini", ".opencode", ".windsurf"),
    *(".aider.conf.yml", ".clinerules", ".cursorrules", ".mcp.json", ".windsurfrules", "mcp.json"),
    *("agents.md", "agents.override.md", "claude.local.md", "claude.md", "copilot-instructions.md"),
    *("gemini.md", "opencode.json", "opencode.jsonc"),
}


@contextmanager
def workspace(export: Callable[[], AbstractContextManager[Path]] | None) -> Iterator[Path]:
    """A masked copy of the tree, less what an agent would obey or run. Without an export, an empty folder."""
    with (export or scratch_folder)() as root:
        for path in [path for path in root.rglob("*") if path.name.lower() in _AGENT_SETTINGS]:
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
        yield root
