"""Where a local review keeps its rounds."""

from dataclasses import dataclass

from breakswhen.change import Change
from breakswhen.findings import History
from breakswhen.settings import Settings
from breakswhen.store.cache import Cache, digest
from breakswhen.store.versioned import dump, load


@dataclass(frozen=True)
class LocalRounds:
    """The history of one line of work, such as a branch, in the user's cache."""

    change: Change
    settings: Settings
    line_of_work: str

    def recall(self) -> History:
        """The history of this very change, or else the latest, if that was of the same files."""
        if not self.settings.cache:
            return History()
        exact, latest = map(Cache(self.settings.cache_dir).get, self._keys)
        history = load(History, exact or latest) or History()
        related = exact or any(entry.path in history.seen for entry in self.change.entries)
        return history if related else History()

    def remember(self, history: History) -> bool:
        """False if the cache cannot be written."""
        if not (self.settings.cache and history.key):
            return True
        data = dump(history)
        # A secret can stand in a file's name, which would be of no use masked. The replies are still stored.
        if self.change.head.masker.mask(data.decode()) != data.decode():
            return True
        return all(Cache(self.settings.cache_dir).put(key, data) for key in self._keys)

    @property
    def _keys(self) -> tuple[str, str]:
        trees, models = (self.change.base.oid, self.change.head.oid), self.settings.model
        return digest("rounds", models, self.line_of_work, trees), digest("rounds", models, self.line_of_work)
