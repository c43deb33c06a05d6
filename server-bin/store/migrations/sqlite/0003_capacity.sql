-- A released migration never changes: the database holds its checksum.

-- The capacity that an operator has set, if any, and the setting that it replaced. NULL is no limit.
CREATE TABLE capacity (
    id         INTEGER NOT NULL PRIMARY KEY CHECK (id = 1),
    players    INTEGER,
    configured INTEGER
) STRICT, WITHOUT ROWID;
