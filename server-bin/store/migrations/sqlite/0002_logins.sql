-- A released migration never changes: the database holds its checksum. Times are Unix milliseconds.

-- For a guest: its last login, or when it was last found to have something. 0 is unknown.
ALTER TABLE accounts ADD COLUMN idle_since INTEGER NOT NULL DEFAULT 0;
CREATE INDEX guests_by_idle_since ON accounts (idle_since) WHERE token_hash IS NOT NULL;
CREATE INDEX ignores_by_other ON ignores (other);

-- Where an account's password was lately given right.
CREATE TABLE login_addresses (
    account INTEGER NOT NULL REFERENCES accounts (id),
    address TEXT NOT NULL,
    seen_at INTEGER NOT NULL,
    PRIMARY KEY (account, address)
) STRICT, WITHOUT ROWID;

-- With which a player comes back, in place of a password or the identity provider's token.
CREATE TABLE sessions (
    token_hash BLOB NOT NULL PRIMARY KEY,
    account    INTEGER NOT NULL REFERENCES accounts (id),
    expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX sessions_by_account ON sessions (account);
