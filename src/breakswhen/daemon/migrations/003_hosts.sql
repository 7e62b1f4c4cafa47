-- Names and ids are unique only within one host. Rows from before are those of the GitHub in a worker's
-- settings, so their host stays empty until `sites.adopt` fills it in.

ALTER TABLE jobs ADD COLUMN host TEXT NOT NULL DEFAULT '';
ALTER TABLE records ADD COLUMN host TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN host TEXT NOT NULL DEFAULT '';

-- SQLite cannot change a primary key, so the other tables are made anew.
CREATE TABLE new_feeds (
    host TEXT NOT NULL,
    repository TEXT NOT NULL,
    name TEXT NOT NULL,
    began DOUBLE PRECISION NOT NULL,
    watermark DOUBLE PRECISION NOT NULL,
    etag TEXT,
    PRIMARY KEY (host, repository, name)
);
INSERT INTO new_feeds SELECT '', * FROM feeds;
DROP TABLE feeds;
ALTER TABLE new_feeds RENAME TO feeds;

CREATE TABLE new_pulls (
    host TEXT NOT NULL,
    repository TEXT NOT NULL,
    number BIGINT NOT NULL,
    head TEXT NOT NULL,
    draft BOOLEAN NOT NULL,
    reviewed_commits BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (host, repository, number)
);
INSERT INTO new_pulls SELECT '', * FROM pulls;
DROP TABLE pulls;
ALTER TABLE new_pulls RENAME TO pulls;

CREATE TABLE new_failed_polls (
    host TEXT NOT NULL,
    repository TEXT NOT NULL,
    detail TEXT NOT NULL,
    PRIMARY KEY (host, repository)
);
INSERT INTO new_failed_polls SELECT '', * FROM failed_polls;
DROP TABLE failed_polls;
ALTER TABLE new_failed_polls RENAME TO failed_polls;
