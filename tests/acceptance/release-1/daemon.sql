BEGIN TRANSACTION;
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('84539fb4-dd38-418f-99b6-6a27d8e62bc6','1',1799088655000,1799088655000,'breakswhen');
CREATE TABLE breaker (
    trips BIGINT NOT NULL,
    paused_until DOUBLE PRECISION NOT NULL
);
INSERT INTO "breaker" VALUES(0,0.0);
CREATE TABLE dbos_migrations (version INTEGER NOT NULL PRIMARY KEY);
INSERT INTO "dbos_migrations" VALUES(142);
CREATE TABLE "durable_object_state" (
    "application_name" TEXT NOT NULL,
    "object_name" TEXT NOT NULL,
    "object_id" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "serialization" TEXT,
    "updated_at" INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY ("application_name", "object_name", "object_id", "key")
);
CREATE TABLE "external_objects" (
    "object_key" TEXT NOT NULL,
    "store_id" TEXT NOT NULL,
    "workflow_uuid" TEXT NOT NULL,
    "created_at" INTEGER NOT NULL,
    PRIMARY KEY ("store_id", "object_key")
);
CREATE TABLE failed_polls (
    repository TEXT PRIMARY KEY,
    detail TEXT NOT NULL
);
CREATE TABLE feeds (
    repository TEXT NOT NULL,
    name TEXT NOT NULL,
    began DOUBLE PRECISION NOT NULL,
    watermark DOUBLE PRECISION NOT NULL,
    etag TEXT,
    PRIMARY KEY (repository, name)
);
INSERT INTO "feeds" VALUES('acme/shop','pulls',1799088656.0,1799088666.0,'W/"b7360e8443b7146b5d2f6e7fadb310e91b19a333b49cedf0f01b7db106ed0e9e"');
INSERT INTO "feeds" VALUES('acme/shop','comments',1799088656.0,1799088666.0,'W/"ca4ed57436e9f8a198a812abc754325a6dd258bba4efe75da81f58cdc8bf85df"');
INSERT INTO "feeds" VALUES('acme/shop','inline',1799088656.0,1799088665.0,'W/"03c8e5b2a4912c00d777525408d7f29d04201c7f5ca126cf19922ae44b9b5ab1"');
CREATE TABLE jobs (
    key TEXT PRIMARY KEY,
    turn BIGINT NOT NULL DEFAULT 0,
    state TEXT NOT NULL DEFAULT 'waiting',
    detail TEXT NOT NULL DEFAULT '',
    changed DOUBLE PRECISION NOT NULL
);
INSERT INTO "jobs" VALUES('acme/shop#1 opened',1,'done','Not safe to merge yet: 1 finding',1.7990886657714059353e+09);
INSERT INTO "jobs" VALUES('acme/shop#1 mention 4294968396',1,'done','ignore: done',1.7990886664301748276e+09);
INSERT INTO "jobs" VALUES('acme/shop#1 mention 4294968411',1,'waiting','the pull request was served a moment ago',1.79908866710687947269e+09);
CREATE TABLE migrations (name TEXT PRIMARY KEY);
INSERT INTO "migrations" VALUES('001_start.sql');
INSERT INTO "migrations" VALUES('002_failed_polls.sql');
CREATE TABLE notifications (
    message_uuid TEXT NOT NULL DEFAULT (hex(randomblob(16))) PRIMARY KEY,
    destination_uuid TEXT NOT NULL,
    topic TEXT,
    message TEXT NOT NULL,
    created_at_epoch_ms INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000), "serialization" TEXT DEFAULT NULL, "consumed" BOOLEAN NOT NULL DEFAULT FALSE, consumed_by_function_id INTEGER,
    FOREIGN KEY (destination_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE "operation_outputs" (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    function_name TEXT NOT NULL DEFAULT '',
    output TEXT,
    error TEXT,
    child_workflow_id TEXT,
    started_at_epoch_ms INTEGER,
    completed_at_epoch_ms INTEGER,
    serialization TEXT,
    application_name TEXT DEFAULT NULL,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY (workflow_uuid, function_id)
);
INSERT INTO "operation_outputs" VALUES('acme/shop#1 opened 0',1,'run','null',NULL,NULL,1799088657301,1799088665793,'portable_json','breakswhen',1799088665000);
INSERT INTO "operation_outputs" VALUES('acme/shop#1 mention 4294968396 0',1,'run','null',NULL,NULL,1799088666102,1799088666438,'portable_json','breakswhen',1799088666000);
INSERT INTO "operation_outputs" VALUES('acme/shop#1 mention 4294968411 0',1,'run','null',NULL,NULL,1799088666609,1799088667155,'portable_json','breakswhen',1799088667000);
CREATE TABLE pulls (
    repository TEXT NOT NULL,
    number BIGINT NOT NULL,
    head TEXT NOT NULL,
    draft BOOLEAN NOT NULL,
    reviewed_commits BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (repository, number)
);
INSERT INTO "pulls" VALUES('acme/shop',1,'3fb66244d946eae60a8c0de877828664d628c6f4',0,1);
CREATE TABLE queues (
    queue_id TEXT PRIMARY KEY DEFAULT (hex(randomblob(16))),
    name TEXT NOT NULL UNIQUE,
    concurrency INTEGER,
    worker_concurrency INTEGER,
    rate_limit_max INTEGER,
    rate_limit_period_sec REAL,
    priority_enabled BOOLEAN NOT NULL DEFAULT FALSE,
    partition_queue BOOLEAN NOT NULL DEFAULT FALSE,
    polling_interval_sec REAL NOT NULL DEFAULT 1.0,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL, "partition_concurrency" INTEGER DEFAULT NULL, "partition_worker_concurrency" INTEGER DEFAULT NULL, "partition_rate_limit_max" INTEGER DEFAULT NULL, "partition_rate_limit_period_sec" REAL DEFAULT NULL);
INSERT INTO "queues" VALUES('AD46A709202BEE8FB28FB2ECB1EF6E1E','breakswhen',NULL,2,NULL,NULL,1,1,0.2,1799088655000,1799088655970,'breakswhen',1,NULL,NULL,NULL);
CREATE TABLE records (
    key TEXT PRIMARY KEY,
    data TEXT NOT NULL,
    changed DOUBLE PRECISION NOT NULL
);
INSERT INTO "records" VALUES('1543164130c25b8cb6cc34d625cbf11782a20ee08034c5f95613e18575ebb40a','{"format":1,"value":{"state":{"edits":["46651e40","75a4b618"],"history":{"key":"86f05c9e75e0a6e8","trees":"cfb5e44de46f4cb6","seen":{"refund.py":["00000042fa1e6a05","4028907a0287f706"]},"findings":[{"file":"refund.py","severity":"blocking","category":"logic","confidence":0.9,"claim":"A refund of zero is treated as a full refund","breaks_when":"refund(order, requested=0) pays back order.total","sources":["openai-compatible:scripted"],"line":2,"end_line":2,"quote":"    amount = requested or order.total","in_diff":true,"fix":"    amount = order.total if requested is None else requested","id":"16ba57170bc3025b","number":1}],"mutes":[{"file":"refund.py","quote":"    amount = requested or order.total","by":"maintainer"}],"last_number":1,"scans":[{"scanner":"semgrep","status":"missing","detail":"not installed"},{"scanner":"ruff","status":"missing","detail":"not installed"},{"scanner":"gitleaks","status":"missing","detail":"not installed"}],"spent":{"calls":1,"input_tokens":671,"output_tokens":94}},"review":{"status":"complete","target":"acme/shop#1","hidden":[{"finding":{"file":"refund.py","severity":"blocking","category":"logic","confidence":0.9,"claim":"A refund of zero is treated as a full refund","breaks_when":"refund(order, requested=0) pays back order.total","sources":["openai-compatible:scripted"],"line":2,"end_line":2,"quote":"    amount = requested or order.total","in_diff":true,"fix":"    amount = order.total if requested is None else requested","id":"16ba57170bc3025b","number":1},"reason":"muted by maintainer"}],"coverage":[{"file":"refund.py","status":"reviewed"}],"scans":[{"scanner":"semgrep","status":"missing","detail":"not installed"},{"scanner":"ruff","status":"missing","detail":"not installed"},{"scanner":"gitleaks","status":"missing","detail":"not installed"}],"models":["openai-compatible:scripted"],"calls":[{"model":"openai-compatible:scripted","purpose":"review","usage":{"calls":1,"input_tokens":671,"output_tokens":94},"seconds":0.48035803099992336}]},"commit":"3fb66244d946eae60a8c0de877828664d628c6f4","target":"main","handled":["c4294968396"]},"summary":{"id":4294968387,"body":"<!-- breakswhen:default summary eJztVdFu2zAM/BVBe9kAr1McW7YD9GE/sB8YikCW6FSILLmS3C4r8u8jnTYLCnRY97ZhBgzHNHUkT3fRIx9CHFXmm1XB75WbgW8eORibE9985ZWU9QoqwQve1Krq5arlNwW/tSmHeKDUPeCDt3IQte6gqUEoCS3m5wiAGFwPfQ1VZaCSQ6V7iZ8SgKe1EYbZm6vpQKXEclXloFYglagxrxJl24lG4aMZGiH5zbHgg/XG+h2194gvDhu+ACLwe4g2U1e9C3qPuRjVKsNuaZm7sLOaQsEP1oDXiCCuOgw4ZUdM+MxOeCwM7DvEwGxiOA0iGKYSU2yYnXvKQZweP+3T9uGWhnpq5X2IBmKBSXczJFx4LT6wSR0S65Xes+XrVQ5ZOeo4zFHDwneYwCv7UYdxUtn2DjZJRzshANHurMdey4KDN9vzy90cMpHA8FJjmH1m1z8LY60X5azfGjsMfJPjDMTnt5eLL/KZHS6wkIgvwQMDl+BnmDANYqxkr+pm1Yher0VZ9xj389hDRHEdsf1xzvDqtr11ip62clTWZ7yxBBVwKuXtuSQSq5U/FaRflLVBeYy7CBPRnlWeSaGjTemkEgOI5jDkQ2bWY4ZzON+xuESIM5L358t3NjsSzNsgcLqE2shkG42xtAxo/TTnbQ57oDllg6Ew58tYVx3RMxHuLTzQ2nNJkpgDpBydquIOEJkrPcKndBumdytOJjeGJL3s1+I5AvjvuL/FcbTtKgWiiJxnWH9gLwyjA+6c2sGr/6XPajkJ6FmI/5StxmDA/YYUnlyHUy8rEOsX+QWf5jiFBGfuMDSnheo3G5gchtYxiVxTtWJd4y06vMr1Wh7pUMQeRksWXg+9lCUet10lQYEUqtXCQNs0bdlKWRlZthoP4kvbkyjI78obIgWZ0FXZVZ1s1x2duccf7iiy/w== -->\n## breakswhen: Looks safe to merge\n\n<details>\n<summary>Coverage</summary>\n\n- Scanners: not installed: semgrep, ruff, gitleaks\n\n</details>\n\n<sub>no findings, 1 hidden · 1 of 1 file reviewed · openai-compatible:scripted · 1 call, 765 tokens (671 in, 94 out), cost unknown</sub>\n\n<details>\n<summary>1 muted</summary>\n\n- `refund.py`: `amount = requested or order.total`, by `maintainer`\n\n</details>\n\n<sub>Written by AI, which can be wrong · commit 3fb66244d946 · `@breakswhen help` lists the commands</sub>","author":{"id":1001,"login":"github-actions[bot]","is_bot":true},"created_at":"2027-01-04T18:51:05Z","url":"http://127.0.0.1:38965/acme/shop/pull/1#issuecomment-4294968387","editor":{"id":1001,"login":"github-actions[bot]","is_bot":true}},"commented":["16ba57170bc3025b"]}}',1799088666.4042);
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
INSERT INTO "runs" VALUES('505e38f1bb344fb1adf7a7829e9dd717','acme/shop#1 opened','acme/shop',1,1002,'author','worker-b35c8700',1.79908865730371093751e+09,1.7990886657714059353e+09,'done',2.0,100000,0.0,765);
INSERT INTO "runs" VALUES('b7b71cf4035c45ada78fd0f54de399f6','acme/shop#1 mention 4294968396','acme/shop',1,1003,'maintainer','worker-b35c8700',1.79908866610301899913e+09,1.7990886664301748276e+09,'done',0.0,0,0.0,0);
CREATE TABLE streams (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    "offset" INTEGER NOT NULL, function_id INTEGER NOT NULL DEFAULT 0, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key, "offset"),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workers (
    id TEXT PRIMARY KEY,
    heard_since DOUBLE PRECISION NOT NULL,
    seen DOUBLE PRECISION NOT NULL
);
CREATE TABLE workflow_events (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_events_history (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, function_id, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid)
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_input (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    inputs TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_input" VALUES('acme/shop#1 opened 0','{"namedArgs":{},"positionalArgs":[{"cause":"opened","repository":"acme/shop","number":1,"contributor":{"id":1002,"login":"author","is_bot":false},"commit":null,"comment":null,"inline":false,"turn":0}]}',1799088656000);
INSERT INTO "workflow_input" VALUES('acme/shop#1 mention 4294968396 0','{"namedArgs":{},"positionalArgs":[{"cause":"mention","repository":"acme/shop","number":1,"contributor":{"id":1003,"login":"maintainer","is_bot":false},"commit":null,"comment":4294968396,"inline":false,"turn":0}]}',1799088665000);
INSERT INTO "workflow_input" VALUES('acme/shop#1 mention 4294968411 0','{"namedArgs":{},"positionalArgs":[{"cause":"mention","repository":"acme/shop","number":1,"contributor":{"id":1003,"login":"maintainer","is_bot":false},"commit":null,"comment":4294968411,"inline":false,"turn":0}]}',1799088666000);
INSERT INTO "workflow_input" VALUES('acme/shop#1 mention 4294968411 1','{"namedArgs":{},"positionalArgs":[{"cause":"mention","repository":"acme/shop","number":1,"contributor":{"id":1003,"login":"maintainer","is_bot":false},"commit":null,"comment":4294968411,"inline":false,"turn":1}]}',1799088667000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('acme/shop#1 opened 0','null',NULL,1799088665000);
INSERT INTO "workflow_output" VALUES('acme/shop#1 mention 4294968396 0','null',NULL,1799088666000);
INSERT INTO "workflow_output" VALUES('acme/shop#1 mention 4294968411 0','null',NULL,1799088667000);
CREATE TABLE workflow_schedules (
    schedule_id TEXT PRIMARY KEY,
    schedule_name TEXT NOT NULL UNIQUE,
    workflow_name TEXT NOT NULL,
    workflow_class_name TEXT,
    schedule TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'ACTIVE',
    context TEXT NOT NULL
, "last_fired_at" TEXT DEFAULT NULL, "automatic_backfill" BOOLEAN NOT NULL DEFAULT FALSE, "cron_timezone" TEXT DEFAULT NULL, "queue_name" TEXT DEFAULT NULL, "application_name" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL, "queue_partition_key" TEXT DEFAULT NULL);
CREATE TABLE workflow_status (
    workflow_uuid TEXT PRIMARY KEY,
    status TEXT,
    name TEXT,
    authenticated_user TEXT,
    assumed_role TEXT,
    authenticated_roles TEXT,
    request TEXT,
    output TEXT,
    error TEXT,
    executor_id TEXT,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    application_version TEXT,
    application_id TEXT,
    class_name TEXT DEFAULT NULL,
    config_name TEXT DEFAULT NULL,
    recovery_attempts INTEGER DEFAULT 0,
    queue_name TEXT,
    workflow_timeout_ms INTEGER,
    workflow_deadline_epoch_ms INTEGER,
    inputs TEXT,
    started_at_epoch_ms INTEGER,
    deduplication_id TEXT,
    priority INTEGER NOT NULL DEFAULT 0
, queue_partition_key TEXT, forked_from TEXT, "owner_xid" TEXT DEFAULT NULL, "parent_workflow_id" TEXT DEFAULT NULL, "serialization" TEXT DEFAULT NULL, "delay_until_epoch_ms" BIGINT DEFAULT NULL, "was_forked_from" BOOLEAN NOT NULL DEFAULT FALSE, "rate_limited" BOOLEAN NOT NULL DEFAULT FALSE, "completed_at" BIGINT, "attributes" TEXT, "schedule_name" TEXT, "debounce_deadline_epoch_ms" BIGINT DEFAULT NULL, "is_debounced" BOOLEAN NOT NULL DEFAULT FALSE, "application_name" TEXT DEFAULT NULL, "creator_xid" TEXT DEFAULT NULL, "suspend_key" TEXT DEFAULT NULL, "archive_pending" BOOLEAN DEFAULT NULL, "result_waiter_ids" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL);
INSERT INTO "workflow_status" VALUES('acme/shop#1 opened 0','SUCCESS','breakswhen',NULL,NULL,NULL,NULL,NULL,NULL,'worker-b35c8700',1799088656000,1799088665000,'1',NULL,NULL,NULL,1,'breakswhen',NULL,NULL,NULL,1799088657000,NULL,0,'acme/shop#1',NULL,NULL,NULL,'portable_json',NULL,0,0,1799088665000,'null',NULL,NULL,0,'breakswhen','1b9b9c1f-e0ab-4fff-a925-bcc550574bf4',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('acme/shop#1 mention 4294968396 0','SUCCESS','breakswhen',NULL,NULL,NULL,NULL,NULL,NULL,'worker-b35c8700',1799088665000,1799088666000,'1',NULL,NULL,NULL,1,'breakswhen',NULL,NULL,NULL,1799088666000,NULL,0,'acme/shop#1',NULL,NULL,NULL,'portable_json',NULL,0,0,1799088666000,'null',NULL,NULL,0,'breakswhen','7d54bb9d-3152-4b85-a2ad-2dcd5a71c0e0',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('acme/shop#1 mention 4294968411 0','SUCCESS','breakswhen',NULL,NULL,NULL,NULL,NULL,NULL,'worker-b35c8700',1799088666000,1799088667000,'1',NULL,NULL,NULL,1,'breakswhen',NULL,NULL,NULL,1799088666000,NULL,0,'acme/shop#1',NULL,NULL,NULL,'portable_json',NULL,0,0,1799088667000,'null',NULL,NULL,0,'breakswhen','c3efb15a-ea7f-435b-bc2f-01279cbd0789',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('acme/shop#1 mention 4294968411 1','DELAYED','breakswhen',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1799088667000,1799088667000,'1',NULL,NULL,NULL,0,'breakswhen',NULL,NULL,NULL,NULL,NULL,0,'acme/shop#1',NULL,NULL,NULL,'portable_json',1799088673806,0,0,NULL,'null',NULL,NULL,0,'breakswhen','087a5bf3-9b7c-4a01-a2c7-8dc043858727',NULL,NULL,NULL,NULL,NULL);
CREATE INDEX jobs_by_state ON jobs (state, changed);
CREATE INDEX runs_by_job ON runs (job);
CREATE INDEX runs_by_pull ON runs (repository, number);
CREATE INDEX runs_by_end ON runs (ended);
CREATE INDEX workflow_status_created_at_index ON workflow_status (created_at);
CREATE INDEX idx_workflow_topic ON notifications (destination_uuid, topic);
CREATE INDEX "idx_workflow_status_delayed" ON "workflow_status" ("delay_until_epoch_ms") WHERE status = 'DELAYED';
CREATE INDEX "idx_workflow_status_forked_from" ON "workflow_status" ("forked_from") WHERE "forked_from" IS NOT NULL;
CREATE INDEX "idx_workflow_status_parent_workflow_id" ON "workflow_status" ("parent_workflow_id") WHERE "parent_workflow_id" IS NOT NULL;
CREATE UNIQUE INDEX "uq_workflow_status_dedup_id" ON "workflow_status" ("queue_name", "deduplication_id") WHERE "deduplication_id" IS NOT NULL;
CREATE INDEX "idx_workflow_status_pending" ON "workflow_status" ("created_at") WHERE "status" = 'PENDING';
CREATE INDEX "idx_workflow_status_failed" ON "workflow_status" ("status", "created_at") WHERE "status" IN ('ERROR', 'CANCELLED', 'MAX_RECOVERY_ATTEMPTS_EXCEEDED');
CREATE INDEX "idx_workflow_status_rate_limited" ON "workflow_status" ("queue_name", "started_at_epoch_ms") WHERE "rate_limited" = TRUE;
CREATE INDEX "idx_workflow_status_completed_at" ON "workflow_status" ("completed_at") WHERE "completed_at" IS NOT NULL;
CREATE INDEX "idx_workflow_status_started_at" ON "workflow_status" ("started_at_epoch_ms") WHERE "started_at_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_workflow_status_schedule_name" ON "workflow_status" ("schedule_name") WHERE "schedule_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_owner_version"
    ON application_versions ("application_name", "version_name")
    WHERE "application_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_unclaimed_version"
    ON application_versions ("version_name")
    WHERE "application_name" IS NULL;
CREATE INDEX idx_workflow_input_retention
    ON workflow_input (retention_timestamp);
CREATE INDEX idx_workflow_output_retention
    ON workflow_output (retention_timestamp);
CREATE INDEX idx_operation_outputs_retention
    ON operation_outputs (retention_timestamp);
CREATE INDEX "idx_workflow_status_in_flight_v2" ON "workflow_status" ("queue_name", "status", "priority", "created_at", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING');
CREATE INDEX "idx_workflow_status_partition_dequeue_v3" ON "workflow_status" ("queue_name", "status", "queue_partition_key", "priority", "created_at", "workflow_uuid", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING') AND "queue_partition_key" IS NOT NULL;
CREATE INDEX "idx_operation_outputs_completed_at_function_name_v2" ON "operation_outputs" ("completed_at_epoch_ms", "function_name", "application_name");
CREATE INDEX "idx_application_versions_timestamp" ON "application_versions" ("version_timestamp" DESC);
CREATE INDEX "idx_application_versions_owner_timestamp" ON "application_versions" ("application_name", "version_timestamp" DESC);
CREATE INDEX "idx_workflow_status_suspended" ON "workflow_status" ("delay_until_epoch_ms") WHERE "status" = 'SUSPENDED';
CREATE INDEX "idx_workflow_status_deadline_v2" ON "workflow_status" ("workflow_deadline_epoch_ms") WHERE "status" IN ('ENQUEUED', 'PENDING', 'DELAYED', 'SUSPENDED') AND "workflow_deadline_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_external_objects_store_created_at" ON "external_objects" ("store_id", "created_at");
CREATE INDEX "idx_workflow_status_archive_pending" ON "workflow_status" ("application_name", "completed_at", "workflow_uuid") WHERE "archive_pending" IS TRUE;
CREATE INDEX "idx_workflow_status_object" ON "workflow_status" ("object_name", "created_at", "application_name") WHERE "object_name" IS NOT NULL;
CREATE INDEX "idx_workflow_status_object_id" ON "workflow_status" ("object_id", "created_at", "application_name") WHERE "object_id" IS NOT NULL;
COMMIT;
