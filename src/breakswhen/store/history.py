"""What a local review leaves to the next one."""

from dataclasses import dataclass, replace

from breakswhen.findings import History
from breakswhen.settings import Settings
from breakswhen.store import versioned
from breakswhen.store.cache import Cache, digest


@dataclass(frozen=True)
class LocalHistory:
    """The latest history of one line of work, such as a branch, under one model. It lives in the cache."""

    settings: Settings
    line_of_work: str

    def load(self) -> History | None:
        data = Cache(self.settings.cache_dir).get(self._key) if self.settings.cache else None
        return versioned.load(History, data)

    def save(self, history: History) -> bool:
        """Store `history`.

        False if the cache cannot be written. Mutes are left out, since a dismissal can be taken back.
        """
        if not self.settings.cache:
            return True
        return Cache(self.settings.cache_dir).put(self._key, versioned.dump(replace(history, mutes=())))

    @property
    def _key(self) -> str:
        return digest("history", self.settings.model, self.line_of_work)
