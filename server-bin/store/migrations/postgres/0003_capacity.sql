-- A released migration never changes: the database holds its checksum.

-- The capacity that an operator has set, if any, and the setting that it replaced. NULL is no limit.
CREATE TABLE capacity (
    id         BIGINT NOT NULL PRIMARY KEY CHECK (id = 1),
    players    BIGINT,
    configured BIGINT
);
