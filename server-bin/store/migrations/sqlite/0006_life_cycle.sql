-- A released migration never changes: the database holds its checksum. Times are Unix milliseconds.

-- As it was typed, if a guest chose it. Any other account's is spelt as the character that has its key.
ALTER TABLE accounts ADD COLUMN name TEXT;
-- The row of an erased account stays, empty, since the ledger refers to its characters.
ALTER TABLE accounts ADD COLUMN erased_at INTEGER;

-- 0 and the empty text are unknown.
ALTER TABLE sessions ADD COLUMN began_at INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN address TEXT NOT NULL DEFAULT '';

CREATE TABLE password_resets (
    account    INTEGER NOT NULL PRIMARY KEY REFERENCES accounts (id),
    code_hash  BLOB NOT NULL UNIQUE, -- SHA-256
    expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
