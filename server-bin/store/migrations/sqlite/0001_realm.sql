-- A released migration never changes: the database holds its checksum. Times are Unix milliseconds.

CREATE TABLE accounts (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    name_key     TEXT UNIQUE,
    password     TEXT,        -- an argon2id hash in PHC form
    token_hash   BLOB UNIQUE, -- SHA-256 of a guest's token
    subject      TEXT UNIQUE, -- an identity provider's issuer, a space, and its subject
    chosen       INTEGER,     -- the character that it last chose, if not its first
    ban_reason   TEXT,        -- set if it is or was banned
    banned_until INTEGER,
    created_at   INTEGER NOT NULL
) STRICT;

CREATE TABLE instances (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    map         TEXT NOT NULL,
    opened_at   INTEGER NOT NULL,
    lease_until INTEGER NOT NULL,
    -- Names the keeper of a seamless map, and its deputy.
    term        INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE characters (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    account    INTEGER NOT NULL REFERENCES accounts (id),
    name       TEXT NOT NULL,
    name_key   TEXT UNIQUE, -- this and the next are cleared when it is deleted
    name_look  TEXT UNIQUE,
    avatar     TEXT,
    deleted_at INTEGER,
    map        TEXT,
    owner      INTEGER REFERENCES instances (id),
    epoch      INTEGER NOT NULL DEFAULT 0,
    revision   INTEGER NOT NULL DEFAULT 0,
    saved      BLOB,
    saved_hash INTEGER, -- tells a cache whether its copy is current; clear it when editing `saved`
    created_at INTEGER NOT NULL
) STRICT;
CREATE INDEX characters_by_account ON characters (account);

CREATE TABLE holdings (
    character INTEGER NOT NULL REFERENCES characters (id),
    asset     TEXT NOT NULL,
    balance   INTEGER NOT NULL CHECK (balance >= 0),
    PRIMARY KEY (character, asset)
) STRICT, WITHOUT ROWID;

CREATE TABLE operations (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    instance INTEGER NOT NULL REFERENCES instances (id),
    entity   INTEGER NOT NULL,
    tick     INTEGER NOT NULL,
    seq      INTEGER NOT NULL,
    reason   TEXT NOT NULL,
    refusal  TEXT,
    made_at  INTEGER NOT NULL,
    UNIQUE (instance, entity, tick, seq)
) STRICT;

CREATE TABLE audit (
    operation INTEGER NOT NULL REFERENCES operations (id),
    character INTEGER NOT NULL REFERENCES characters (id),
    asset     TEXT NOT NULL,
    amount    INTEGER NOT NULL,
    balance   INTEGER NOT NULL,
    PRIMARY KEY (operation, character, asset)
) STRICT, WITHOUT ROWID;
CREATE INDEX audit_by_character ON audit (character, operation);

CREATE TABLE ignores (
    character INTEGER NOT NULL REFERENCES characters (id),
    other     INTEGER NOT NULL REFERENCES characters (id),
    PRIMARY KEY (character, other)
) STRICT, WITHOUT ROWID;

CREATE TABLE mutes (
    account INTEGER NOT NULL PRIMARY KEY REFERENCES accounts (id),
    until   INTEGER, -- none is for good
    reason  TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- The row of one who has left a party stays, since its revision is what stops a late write.
CREATE TABLE party_members (
    character INTEGER NOT NULL PRIMARY KEY REFERENCES characters (id),
    party     INTEGER,
    place     INTEGER NOT NULL, -- 0 leads
    revision  INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
