"""One poll of one repository: from what its forge lists to the jobs that it calls for."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import TypeVar

from breakswhen.bot import commands
from breakswhen.daemon import pulls
from breakswhen.daemon.database import Database, Transaction
from breakswhen.daemon.jobs import Job, Queue, is_finished
from breakswhen.daemon.logs import storable
from breakswhen.daemon.sites import WatchedSite
from breakswhen.errors import Error
from breakswhen.forges.base import Poller
from breakswhen.forges.table import settings_of
from breakswhen.forges.values import Polled, PolledComment, PullRequest
from breakswhen.secrets import Masker
from breakswhen.settings import Settings
from breakswhen.settings.forges import ForgeSettings

Item = TypeVar("Item", PullRequest, PolledComment)

log = logging.getLogger(__name__)

_WHERE = "WHERE host = :host AND repository = :repository"
_OVERLAP_SECONDS = 60
"""A forge can list an item a little after later ones, so each poll starts this far before the watermark."""


@dataclass(frozen=True)
class Feed:
    """How far one of a repository's lists has been read. Times are by the forge's clock."""

    host: str
    repository: str
    name: str
    began: float
    watermark: float
    etag: str | None


@dataclass(frozen=True)
class Feeds:
    """Reads one site's feeds. A watermark moves in the transaction that stores its jobs, so none is lost."""

    site: WatchedSite
    database: Database
    queue: Queue
    settings: Settings
    masker: Masker

    def poll(self, repository: str, poller: Poller) -> bool:
        """Queue jobs for what is new in a repository, and tell if anything was. A failure is noted too."""
        try:
            changed = self._read_all(repository, poller)
        except Error as error:
            self.database.run(_note_poll, self.site.host, repository, storable(error.in_full, self.masker))
            raise
        self.database.run(_note_poll, self.site.host, repository, None)
        return changed

    @property
    def _table(self) -> ForgeSettings:
        return settings_of(self.site.kind, self.settings)

    def _read_all(self, repository: str, poller: Poller) -> bool:
        known = self.database.run(_known, self.site.host, repository)
        if not known:
            self._begin(repository, poller)
            return False
        return any(
            [
                self._read(known["pulls"], poller.pull_requests, self._pull_jobs),
                self._read(known["comments"], poller.comments, self._mention_jobs),
                self._read(known["inline"], poller.inline_comments, self._mention_jobs),
            ]
        )

    def _begin(self, repository: str, poller: Poller) -> None:
        """Start to watch a repository: note what is there already, and act on none of it."""
        backlog = poller.pull_requests(None, None)
        began = backlog.at.timestamp()
        lists = {"comments": poller.comments, "inline": poller.inline_comments}
        etags = {"pulls": backlog.etag} | {name: get(_since(began), None).etag for name, get in lists.items()}

        def store(db: Transaction) -> None:
            for pull in backlog.items:
                pulls.note(db, self.site.host, repository, pull)
            for name, etag in etags.items():
                _advance(db, Feed(self.site.host, repository, name, began, began, etag))

        self.database.run(store)
        log.info("watching", {"host": self.site.host, "repository": repository})

    def _read(
        self,
        feed: Feed,
        fetch: Callable[[datetime, str | None], Polled[Item]],
        jobs_for: Callable[[Transaction, Feed, Item], Iterator[Job]],
    ) -> bool:
        polled: Polled[Item] = fetch(_since(feed.watermark), feed.etag)
        if polled.etag == feed.etag and not polled.items:
            return False
        watermark = max([feed.watermark, *(item.updated_at.timestamp() for item in polled.items)])

        def store(db: Transaction) -> Sequence[Job]:
            jobs = [job for item in reversed(polled.items) for job in jobs_for(db, feed, item)]
            _advance(db, replace(feed, watermark=watermark, etag=polled.etag))
            return [job for job in jobs if self._add(db, job)]

        for job in (added := self.database.run(store)):
            log.info("queued", {"job": job.key})
        return bool(added) or watermark > feed.watermark

    def _add(self, db: Transaction, job: Job) -> bool:
        delay = 60 * self.settings.daemon.pushes.minutes if job.cause == "push" else 0
        # Anyone's pull request can have a pass, by a mention. The handler takes it back without a review.
        is_allowed = job.cause == "retarget" or job.contributor.id in self._table.allowed_ids
        return is_allowed and self.queue.add(db, job, delay)

    def _pull_jobs(self, db: Transaction, feed: Feed, pull: PullRequest) -> Iterator[Job]:
        before = pulls.note(db, feed.host, feed.repository, pull)
        if pull.draft:
            return
        opened = Job("opened", feed.repository, pull.number, pull.author, host=feed.host)
        is_new, at = pull.created_at.timestamp() >= feed.began, int(pull.updated_at.timestamp())
        was_draft = before and before.draft
        was_pushed_to = before and before.head != pull.head_commit
        was_retargeted = before and before.target != pull.base_branch
        if was_draft or (is_new and (not before or was_retargeted)):
            yield opened
        if was_pushed_to and was_draft and is_finished(db, opened):
            yield replace(opened, cause="ready", at=at)
        if was_pushed_to and not was_draft and self.settings.daemon.pushes.review:
            yield replace(opened, cause="push", commit=pull.head_commit)
        if was_retargeted:
            yield replace(opened, cause="retarget", at=at)

    def _mention_jobs(self, _: Transaction, feed: Feed, remark: PolledComment) -> Iterator[Job]:
        is_new = remark.created_at.timestamp() >= feed.began
        if is_new and commands.parse(remark.body, self._table.handle, inline=remark.inline):
            yield Job(
                "mention",
                feed.repository,
                remark.number,
                remark.author,
                comment=remark.id,
                inline=remark.inline,
                host=feed.host,
            )


def _note_poll(db: Transaction, host: str, repository: str, failure: str | None) -> None:
    key = {"host": host, "repository": repository}
    db(f"DELETE FROM failed_polls {_WHERE}", **key)
    if failure:
        db("INSERT INTO failed_polls VALUES (:host, :repository, :failure)", **key, failure=failure)


def _since(watermark: float) -> datetime:
    return datetime.fromtimestamp(watermark - _OVERLAP_SECONDS, UTC)


def _known(db: Transaction, host: str, repository: str) -> dict[str, Feed]:
    rows = db(f"SELECT * FROM feeds {_WHERE}", host=host, repository=repository)
    return {row["name"]: Feed(**row) for row in rows.mappings()}


def _advance(db: Transaction, feed: Feed) -> None:
    db(
        """INSERT INTO feeds VALUES (:host, :repository, :name, :began, :watermark, :etag)
           ON CONFLICT (host, repository, name) DO UPDATE SET watermark = :watermark, etag = :etag""",
        **vars(feed),
    )
