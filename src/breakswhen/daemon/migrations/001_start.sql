-- Times are seconds since the epoch.

-- How far each of a repository's three lists has been read, by GitHub's clock.
CREATE TABLE feeds (
    repository TEXT NOT NULL,
    name TEXT NOT NULL,
    began DOUBLE PRECISION NOT NULL,
    watermark DOUBLE PRECISION NOT NULL,
    etag TEXT,
    PRIMARY KEY (repository, name)
);

-- Each pull request as it was last polled.
CREATE TABLE pulls (
    repository TEXT NOT NULL,
    number BIGINT NOT NULL,
    head TEXT NOT NULL,
    draft BOOLEAN NOT NULL,
    reviewed_commits BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (repository, number)
);

-- Rows outlive their work, so that no event is acted on twice.
CREATE TABLE jobs (
    key TEXT PRIMARY KEY,
    turn BIGINT NOT NULL DEFAULT 0,
    state TEXT NOT NULL DEFAULT 'waiting',
    detail TEXT NOT NULL DEFAULT '',
    changed DOUBLE PRECISION NOT NULL
);
CREATE INDEX jobs_by_state ON jobs (state, changed);

-- The handler's memory of each pull request, with what is paid for and not yet posted, as versioned JSON.
CREATE TABLE records (
    key TEXT PRIMARY KEY,
    data TEXT NOT NULL,
    changed DOUBLE PRECISION NOT NULL
);

-- One attempt at a job. It holds its reservation until it has an outcome.
CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    job TEXT NOT NULL,
    repository TEXT NOT NULL,
    number BIGINT NOT NULL,
    contributor BIGINT NOT NULL,
    login TEXT NOT NULL,
    worker TEXT NOT NULL,
    started DOUBLE PRECISION NOT NULL,
    ended DOUBLE PRECISION,
    outcome TEXT,
    held_usd DOUBLE PRECISION NOT NULL DEFAULT 0,
    held_tokens BIGINT NOT NULL DEFAULT 0,
    usd DOUBLE PRECISION NOT NULL DEFAULT 0,
    tokens BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX runs_by_job ON runs (job);
CREATE INDEX runs_by_pull ON runs (repository, number);
CREATE INDEX runs_by_end ON runs (ended);

CREATE TABLE breaker (
    trips BIGINT NOT NULL,
    paused_until DOUBLE PRECISION NOT NULL
);
INSERT INTO breaker VALUES (0, 0);

CREATE TABLE workers (
    id TEXT PRIMARY KEY,
    heard_since DOUBLE PRECISION NOT NULL,
    seen DOUBLE PRECISION NOT NULL
);
