-- A released migration never changes: the database holds its checksum. Times are Unix milliseconds.

CREATE TABLE operators (
    name       TEXT NOT NULL PRIMARY KEY,
    role       TEXT NOT NULL,
    password   TEXT, -- an argon2id hash in PHC form
    created_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE operator_tokens (
    token_hash BLOB NOT NULL PRIMARY KEY, -- SHA-256
    operator   TEXT NOT NULL REFERENCES operators (name),
    expires_at INTEGER -- a sign-in has one, and a personal token none
) STRICT, WITHOUT ROWID;
CREATE INDEX operator_tokens_by_operator ON operator_tokens (operator);

-- It has no foreign keys, since it outlives operators and guests.
CREATE TABLE operator_audit (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    nonce    INTEGER NOT NULL UNIQUE, -- finds the entry again, when its outcome is known
    made_at  INTEGER NOT NULL,
    operator TEXT NOT NULL,
    address  TEXT NOT NULL,
    command  TEXT NOT NULL,
    account  INTEGER, -- the player whom it concerns
    details  TEXT NOT NULL, -- the order's fields, as JSON
    outcome  TEXT NOT NULL,
    message  TEXT NOT NULL
) STRICT;
CREATE INDEX operator_audit_by_account ON operator_audit (account) WHERE account IS NOT NULL;
