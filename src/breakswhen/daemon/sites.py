"""The forges that the daemon watches, and the repositories on each."""

from collections import defaultdict
from dataclasses import dataclass

from breakswhen.daemon.database import Transaction
from breakswhen.forges.table import host_of, locate_repository
from breakswhen.settings import Settings


@dataclass(frozen=True)
class WatchedSite:
    """One forge's server. The names of repositories and the ids of accounts are unique only within it."""

    kind: str
    host: str
    repositories: tuple[str, ...]


def watched(settings: Settings) -> list[WatchedSite]:
    names: dict[str, set[str]] = defaultdict(set)
    for text in settings.daemon.repositories:
        address = locate_repository(text, settings)
        names[address.kind].add(address.repository)
    return [WatchedSite(kind, host_of(kind, settings), tuple(sorted(each))) for kind, each in names.items()]


def qualified(host: str, name: str) -> str:
    """The name of a repository or an account among those of all hosts."""
    return f"{host}/{name}" if host else name


def adopt(db: Transaction, host: str) -> None:
    """Give `host` the rows that were stored without one."""
    db("UPDATE jobs SET host = :host, key = :start || key WHERE host = ''", host=host, start=f"{host}/")
    db("UPDATE runs SET host = :host, job = :start || job WHERE host = ''", host=host, start=f"{host}/")
    for table in ("feeds", "pulls", "failed_polls", "records"):
        db(f"UPDATE {table} SET host = :host WHERE host = ''", host=host)
