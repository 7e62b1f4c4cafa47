import json
import time
from contextlib import ExitStack
from dataclasses import replace

import pytest
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer
from pydantic import TypeAdapter

from breakswhen.api import Reviewer
from breakswhen.daemon import audit, sites, status
from breakswhen.daemon.attempt import Services
from breakswhen.daemon.database import open_database
from breakswhen.daemon.feeds import Feeds
from breakswhen.daemon.jobs import Job, Queue
from breakswhen.daemon.libraries import load_libraries
from breakswhen.daemon.runner import JobRunner
from breakswhen.forges.github.credentials import App
from breakswhen.secrets import Masker
from breakswhen.settings import Sources
from support.daemon import BUG, CLAIM, Fleet
from support.github_fixture import connect
from support.model import finding
from support.model_apis import Said


class Desk:
    """A worker's parts without its threads. The test polls, gives jobs their turns and moves the clock."""

    def __init__(self, fleet, stack):
        self.fleet, self.stack, self.skew, self.taken = fleet, stack, 0, set()

    def open(self, settings=None):
        """Start as a worker with a new cache would, and poll."""
        folder = self.fleet.folder
        self.cache = folder / f"cache-{time.monotonic_ns()}"
        self.fleet.settings |= {"cache_dir": str(self.cache), **(settings or {})}
        for each in (self.cache, folder / "state"):
            each.mkdir(exist_ok=True)
        env, enter = self.fleet.configure(), self.stack.enter_context
        sources, masker = Sources.read(env, {}), Masker.for_environment(env)
        self.settings = settings = sources.settings()
        self.database = replace(enter(open_database(settings.daemon)), clock=lambda: time.time() + self.skew)
        DBOS.migrate(self.database.engine.url.render_as_string())
        credentials, mirrors = App.from_settings(settings.daemon), self.cache / "mirrors"
        self.hub = enter(connect(self.fleet.github, env, mirrors, credentials, patience=0))
        queue, (site,) = Queue(self.database), sites.watched(settings)
        self.host = site.host
        means = Services(
            settings,
            Reviewer(folder, sources, environ=env),
            {site.host: self.hub},
            self.database,
            load_libraries(settings.daemon, [site]),
        )
        self.runner = JobRunner("desk", means, queue, [audit.audit_file(folder / "state", masker)])
        self.feeds = Feeds(site, self.database, queue, settings, masker)
        self.poll()
        return self

    def poll(self):
        return self.feeds.poll("acme/shop", self.hub.forge("acme/shop").poller)

    @property
    def queued(self):
        """Each job that has not had its turn, with its delay to the nearest ten seconds."""
        client = DBOSClient(
            system_database_engine=self.database.engine, serializer=DBOSPortableJSONSerializer()
        )
        return {
            TypeAdapter(Job).validate_python(turn.input["args"][0]): max(
                0, round(((turn.delay_until_epoch_ms or 0) - turn.created_at) / 1000, -1)
            )
            for turn in client.list_workflows()
            if turn.workflow_id not in self.taken
        }

    def work(self):
        """Poll, and give each queued job one turn."""
        self.poll()
        for job in self.queued:
            self.taken.add(f"{job.key} {job.turn}")
            self.runner.run(job)

    @property
    def status(self):
        return self.database.run(status.read, self.settings)

    @property
    def audit(self):
        return self.fleet.audit


@pytest.fixture
def desk(tmp_path, env, github, model, shop):
    with ExitStack() as stack:
        yield Desk(Fleet(tmp_path / "fleet", env, github), stack)


@pytest.fixture
def shop(github, model):
    """A repository whose every review finds one bug, for 10,000 tokens."""
    reply = json.dumps({"summary": "", "findings": [finding("app.py", BUG, claim=CLAIM)]})
    model.answers(lambda _: Said(reply, input_tokens=9_000, output_tokens=1_000))
    return github.repository("acme/shop", {"app.py": "share = 1\n"})
