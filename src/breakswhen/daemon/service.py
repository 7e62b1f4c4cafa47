"""One worker: it runs jobs, watches the other workers, and polls if it is the longest alive."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

from breakswhen.api import Reviewer
from breakswhen.daemon import audit, disk, jobs, ledger, records, sites, startup, telemetry, workers
from breakswhen.daemon.attempt import Services
from breakswhen.daemon.database import Database, open_database
from breakswhen.daemon.feeds import Feeds
from breakswhen.daemon.libraries import load_libraries
from breakswhen.daemon.logs import timestamp
from breakswhen.daemon.runner import JobRunner
from breakswhen.daemon.schedule import Schedule
from breakswhen.errors import Error
from breakswhen.forges.base import Connection
from breakswhen.forges.errors import RateLimited
from breakswhen.forges.table import connect, host_of
from breakswhen.settings import Settings

log = logging.getLogger(__name__)

_BEATS_IN_A_TIMEOUT = 10
_TIDY_SECONDS = 600


def serve(reviewer: Reviewer, stop: threading.Event) -> None:
    """Work until `stop` is set, and then finish the jobs in hand."""
    settings, environ, masker = reviewer.sources.settings(), reviewer.environ, reviewer.masker
    daemon, watched = settings.daemon, sites.watched(settings)
    startup.check(settings, watched, reviewer.gateway())
    libraries = load_libraries(daemon, watched)
    with ExitStack() as stack:
        enter = stack.enter_context
        connections = {
            site.host: enter(connect(site.kind, settings, environ, masker, for_daemon=True))
            for site in watched
        }
        disk.make_private(daemon.state_dir)
        name = enter(disk.owning(settings.cache_dir))
        recorders = [audit.audit_file(daemon.state_dir, masker)]
        if daemon.telemetry.endpoint:
            recorders.append(enter(telemetry.spans(daemon.telemetry, masker)))
        database = enter(open_database(daemon))
        github = host_of("github", settings)
        database.run(sites.adopt, github)
        queue = jobs.Queue(database)
        runner = JobRunner(
            name, Services(settings, reviewer, connections, database, libraries), queue, recorders
        )
        watchers = [
            Watcher(
                connections[site.host],
                Feeds(site, database, queue, settings, masker),
                Schedule(site.repositories, daemon.polling),
            )
            for site in watched
        ]
        worker = Worker(name, settings, database, watchers, stop)
        worker.work(lambda job: runner.run(replace(job, host=job.host or github)))


@dataclass(frozen=True)
class Watcher:
    """Polls one site. Each has a thread, so that a forge which is down or limits us holds up no other."""

    connection: Connection
    feeds: Feeds
    schedule: Schedule

    def poll_next(self) -> float:
        """Poll the repository whose turn it is, and tell the seconds until the next is due."""
        began, repository, changed = time.monotonic(), self.schedule.next, False
        if not (poller := self.connection.forge(repository).poller):
            raise Error(f"the forge of {repository} cannot be polled")
        try:
            changed = self.feeds.poll(repository, poller)
        except Error as error:
            host = self.feeds.site.host
            log.warning("poll failed", {"host": host, "repository": repository, "detail": error.in_full})
            self.schedule.hold(time.monotonic() + (error.seconds if isinstance(error, RateLimited) else 0))
        self.schedule.polled(began, changed=changed, rate=poller.rate_limit())
        return self.schedule.seconds_left(time.monotonic())


@dataclass(frozen=True)
class Worker:
    """The recurring chores of one daemon process. Each returns the seconds until it is next due."""

    name: str
    settings: Settings
    database: Database
    watchers: Sequence[Watcher]
    stop: threading.Event
    _broken: threading.Event = field(default_factory=threading.Event)

    def work(self, run: Callable[[jobs.Job], None]) -> None:
        self._beat()
        # The heart beats on through the drain, or others would take over the jobs that are being finished.
        with (
            self._repeating(self._beat),
            jobs.serving(self.database, self.name, self.settings.daemon.concurrency, run),
            self._repeating(self._take_over),
            self._repeating(self._tidy),
            ExitStack() as polling,
        ):
            for watcher in self.watchers:
                polling.enter_context(self._repeating(partial(self._poll, watcher)))
            log.info("started", {"worker": self.name})
            self.stop.wait()
            log.info("draining")
            self.database.run(workers.step_back, self.name)
        self.database.run(workers.leave, self.name)
        if self._broken.is_set():
            raise Error("the daemon stopped after a fault in breakswhen", remedy="the log has its traceback")
        log.info("stopped")

    @contextmanager
    def _repeating(self, chore: Callable[[], float]) -> Iterator[None]:
        """Repeat `chore` in a thread while the block lasts. A chore that breaks stops the worker."""
        # It would otherwise look well and do nothing.
        over = threading.Event()

        def repeat() -> None:
            try:
                while not over.wait(chore()):
                    pass
            except Exception:
                log.exception("fault")
                self._broken.set()
                self.stop.set()

        thread = threading.Thread(target=repeat, daemon=True)
        thread.start()
        try:
            yield
        finally:
            over.set()
            thread.join(timeout=5)  # A poll may be sitting out an outage, and is safe to abandon.

    @property
    def _pulse(self) -> float:
        return self.settings.daemon.takeover_seconds / _BEATS_IN_A_TIMEOUT

    def _beat(self) -> float:
        self.database.run(workers.beat, self.name, self.settings.daemon.takeover_seconds)
        return self._pulse

    def _take_over(self) -> float:
        for dead in jobs.take_over(lambda: self.database.run(workers.living)):
            log.warning("taking over", {"worker": dead})
        return self._pulse

    def _tidy(self) -> float:
        disk.remove_old_mirrors(self.settings)
        self.database.run(ledger.forget_old)
        self.database.run(records.forget_old)
        jobs.forget_turns(before=timestamp(time.time() - _TIDY_SECONDS))
        return _TIDY_SECONDS

    def _poll(self, watcher: Watcher) -> float:
        is_longest_alive = self.name in self.database.run(workers.living)[:1]
        return watcher.poll_next() if is_longest_alive else self._pulse
