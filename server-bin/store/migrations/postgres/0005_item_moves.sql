-- A released migration never changes: the database holds its checksum.

-- The lines of both audit trails that concern a unique item, by its id. They add up to 1 while anyone holds it.
CREATE TABLE item_moves (
    item      TEXT COLLATE "C" NOT NULL,
    operation BIGINT NOT NULL REFERENCES operations (id),
    character BIGINT NOT NULL, -- 0 for an owner that is none
    owner     TEXT COLLATE "C" NOT NULL, -- empty for a character
    asset     TEXT COLLATE "C" NOT NULL,
    amount    BIGINT NOT NULL,
    PRIMARY KEY (item, operation, character, owner, asset)
);
