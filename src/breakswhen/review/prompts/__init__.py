"""The words that models are given, kept as files beside this one."""

from pathlib import Path

from breakswhen.store.cache import digest

_FOLDER = Path(__file__).parent


def text(name: str) -> str:
    return (_FOLDER / f"{name}.md").read_text(encoding="utf-8").strip()


def fingerprint() -> str:
    """A digest of every prompt, which tells whether two results can be compared."""
    names = sorted(file.relative_to(_FOLDER).with_suffix("").as_posix() for file in _FOLDER.rglob("*.md"))
    return digest({name: text(name) for name in names})[:12]


def untrusted(label: str, content: str) -> str:
    """Fence `content` as data. The tag holds the content's own digest, so the content cannot close it."""
    tag = f"untrusted-{label.replace(' ', '-')}-{digest(content)[:10]}"
    return f"<{tag}>\n{content}\n</{tag}>"
