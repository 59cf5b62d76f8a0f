PRAGMA foreign_keys = OFF;
BEGIN TRANSACTION;
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY,
    key INTEGER NOT NULL REFERENCES review_keys,
    pair TEXT NOT NULL,
    verdict TEXT NOT NULL,
    reviewer TEXT NOT NULL,
    at INTEGER NOT NULL,
    settles INTEGER NOT NULL,
    via TEXT NOT NULL,
    imported_by TEXT,
    request TEXT
) STRICT;
INSERT INTO "decisions" VALUES(1,1,'["2"]','same','ana',1798886740531,0,'pair',NULL,NULL);
CREATE TABLE names (section TEXT, name TEXT, project TEXT NOT NULL, PRIMARY KEY (section, name)) STRICT;
INSERT INTO "names" VALUES('datasets','people','p');
INSERT INTO "names" VALUES('datasets','copied','p');
INSERT INTO "names" VALUES('recipes','copy','p');
CREATE TABLE review_keys (
    id INTEGER PRIMARY KEY,
    dataset TEXT NOT NULL,
    definition TEXT NOT NULL,
    UNIQUE (dataset, definition)
) STRICT;
INSERT INTO "review_keys" VALUES(1,'copied','{"columns":["id"],"symmetric":false}');
CREATE TABLE roles (
        user TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
        project TEXT NOT NULL,
        role TEXT NOT NULL,
        PRIMARY KEY (user, project)
    ) STRICT;
INSERT INTO "roles" VALUES('ana','p','reviewer');
INSERT INTO "roles" VALUES('admin','*','admin');
CREATE TABLE run_requests (
        id TEXT PRIMARY KEY,
        recipe TEXT NOT NULL,
        user TEXT NOT NULL,
        asked INTEGER NOT NULL,
        ended INTEGER,
        stopped INTEGER NOT NULL DEFAULT 0,
        error TEXT
    ) STRICT;
INSERT INTO "run_requests" VALUES('20270102T104540398-4806','copy','admin',1798886740398,1798886740447,0,NULL);
CREATE TABLE tokens (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        hash BLOB NOT NULL UNIQUE,
        user TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
        kind TEXT NOT NULL,
        label TEXT NOT NULL,
        created INTEGER NOT NULL,
        expires INTEGER,
        -- The token that a session was opened with: revoking it ends the session.
        parent INTEGER REFERENCES tokens ON DELETE CASCADE
    ) STRICT;
INSERT INTO "tokens" VALUES(1,X'281E065C1ACDFC2F4A5CF0A257039F774792F91A017B25947264426E779162E4','ana','api','Command line',1798886739638,NULL,NULL);
INSERT INTO "tokens" VALUES(2,X'14B8DD0AEBFC923D0261A7CDF8D5D23A38C15CAB095DE5EDED8CC9FBF6731257','admin','given','',1798886739707,NULL,NULL);
CREATE TABLE users (name TEXT PRIMARY KEY, password_hash TEXT) STRICT;
INSERT INTO "users" VALUES('ana','$argon2id$v=19$m=19456,t=2,p=1$5l6n56rcemXuiU4zF+1mBA$FHgyd2xua0NOiczua+FvMR0UdP87o7zHSc4hYY0knYo');
INSERT INTO "users" VALUES('admin',NULL);
CREATE INDEX decisions_in_order ON decisions (key, id);
CREATE UNIQUE INDEX decisions_once ON decisions (key, pair, reviewer, request);
CREATE TRIGGER decisions_never_change BEFORE UPDATE ON decisions BEGIN SELECT RAISE(ABORT, 'append only'); END;
CREATE TRIGGER decisions_never_go BEFORE DELETE ON decisions BEGIN SELECT RAISE(ABORT, 'append only'); END;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('tokens',2);
COMMIT;
PRAGMA user_version = 1;
