-- The repositories whose latest poll failed.
CREATE TABLE failed_polls (
    repository TEXT PRIMARY KEY,
    detail TEXT NOT NULL
);
