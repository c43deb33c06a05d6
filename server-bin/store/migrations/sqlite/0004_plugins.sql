-- A released migration never changes: the database holds its checksum.

-- The operations of services have instance 0, and the hash of this key as their entity and tick.
ALTER TABLE operations ADD COLUMN key TEXT;

-- As `holdings` and `audit`, for owners that are not characters.
CREATE TABLE owner_holdings (
    owner   TEXT NOT NULL,
    asset   TEXT NOT NULL,
    balance INTEGER NOT NULL CHECK (balance >= 0),
    PRIMARY KEY (owner, asset)
) STRICT, WITHOUT ROWID;

CREATE TABLE owner_audit (
    operation INTEGER NOT NULL REFERENCES operations (id),
    owner     TEXT NOT NULL,
    asset     TEXT NOT NULL,
    amount    INTEGER NOT NULL,
    balance   INTEGER NOT NULL,
    PRIMARY KEY (operation, owner, asset)
) STRICT, WITHOUT ROWID;

-- In the ledger, the item 7 is the asset `#7`.
CREATE TABLE items (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    operation INTEGER NOT NULL REFERENCES operations (id), -- the one that made it
    kind      TEXT NOT NULL,
    data      BLOB NOT NULL
) STRICT;
CREATE INDEX items_by_operation ON items (operation);

-- Messages for a character's rules. The save that holds the effect of one deletes it.
CREATE TABLE inbox (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    character INTEGER NOT NULL REFERENCES characters (id),
    unread_by INTEGER, -- the instance that has the character, until it has read this
    name      TEXT,    -- none only says that a service has changed the holdings
    payload   BLOB
) STRICT;
CREATE INDEX inbox_by_character ON inbox (character);
CREATE INDEX inbox_by_instance ON inbox (unread_by) WHERE unread_by IS NOT NULL;

-- What rules have stored of doors, chests and the like, each as a message.
CREATE TABLE objects (
    key      TEXT NOT NULL PRIMARY KEY,
    name     TEXT NOT NULL,
    payload  BLOB NOT NULL,
    instance INTEGER NOT NULL, -- with the next two, it stops a late copy of an earlier write
    tick     INTEGER NOT NULL,
    seq      INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
