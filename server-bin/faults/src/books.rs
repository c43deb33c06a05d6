//! What must hold of a realm's books, as SQL for either database. Each query gives the rows that are at fault.

macro_rules! with_ledger {
    ($sql:literal) => {
        concat!(
            "WITH held AS (SELECT 'character ' || character AS owner, asset, balance FROM holdings
                           UNION ALL SELECT owner, asset, balance FROM owner_holdings),
                  trail AS (SELECT operation, 'character ' || character AS owner, asset, amount FROM audit
                            UNION ALL SELECT operation, owner, asset, amount FROM owner_audit) ",
            $sql
        )
    };
}

/// For any game.
pub const LEDGER: [(&str, &str); 2] = [
    (
        "a unique item has not exactly one owner",
        with_ledger!(
            "SELECT item, sum(owners), sum(moved) FROM (
                 SELECT item, balance AS owners, 0 AS moved FROM (SELECT DISTINCT item, asset FROM item_moves) AS names JOIN held USING (asset)
                 UNION ALL SELECT item, 0, amount FROM item_moves) AS lines
             GROUP BY item HAVING sum(owners) <> sum(moved) OR sum(owners) > 1"
        ),
    ),
    (
        "a holding is not the sum of its audit trail",
        with_ledger!(
            "SELECT owner, asset, sum(balance) FROM (
                 SELECT owner, asset, balance FROM held UNION ALL SELECT owner, asset, -amount FROM trail) AS lines
             GROUP BY owner, asset HAVING sum(balance) <> 0"
        ),
    ),
];

/// For a realm with the stock services.
pub const SERVICES: [(&str, &str); 4] = [
    (
        "an operation that only moves things has made or destroyed some",
        with_ledger!(
            "SELECT reason, asset, sum(amount) FROM trail JOIN operations ON id = operation
             WHERE (reason = 'trade' OR substr(reason, 1, 5) IN ('bank ', 'mail ') OR reason LIKE 'auction %' OR reason LIKE 'guild %')
               AND reason NOT IN ('auction fee', 'auction cut', 'guild fee')
             GROUP BY operation, reason, asset HAVING sum(amount) <> 0"
        ),
    ),
    (
        "goods belong to a letter, a listing or a guild that is gone",
        "SELECT owner, asset, balance FROM owner_holdings
         WHERE owner LIKE 'letter:%' AND owner NOT IN (SELECT 'letter:' || id FROM letters)
            OR owner LIKE 'auction:%' AND owner NOT IN (SELECT 'auction:' || id FROM listings)
            OR owner LIKE 'guild:%' AND owner NOT IN (SELECT 'guild:' || id FROM guilds)",
    ),
    (
        "a listing does not hold just its item and its bid",
        "SELECT owner, asset, sum(balance) FROM (
             SELECT owner, asset, balance FROM owner_holdings WHERE owner LIKE 'auction:%'
             UNION ALL SELECT 'auction:' || id, 'item.' || item, -amount FROM listings
             UNION ALL SELECT 'auction:' || id, 'gold', -bid FROM listings) AS lines
         GROUP BY owner, asset HAVING sum(balance) <> 0",
    ),
    (
        "a guild's log does not add up to its bank",
        "SELECT owner, asset, sum(balance) FROM (
             SELECT owner, asset, balance FROM owner_holdings WHERE owner LIKE 'guild:%'
             UNION ALL SELECT 'guild:' || guild, asset, -amount FROM guild_log) AS lines
         GROUP BY owner, asset HAVING sum(balance) <> 0",
    ),
];

/// Each reason that has made or destroyed some of a currency, with the currency and how much. With [`LEDGER`], they add up
/// to all that there is.
pub const SOURCES_AND_SINKS: &str = with_ledger!(
    "SELECT reason, asset, CAST(sum(made) AS BIGINT) FROM (
         SELECT reason, asset, sum(amount) AS made FROM trail JOIN operations ON id = operation
         WHERE asset = 'gold' OR asset LIKE 'currency.%' GROUP BY operation, reason, asset HAVING sum(amount) <> 0) AS changes
     GROUP BY reason, asset"
);

/// The first words of the stock game's reasons for those.
pub const STOCK_SOURCES_AND_SINKS: [&str; 17] = [
    "killed ",
    "looted ",
    "completed ",
    "dialogue.",
    "effect",
    "bought ",
    "sold ",
    "crafted ",
    "repaired",
    "upgraded",
    "postage",
    "auction fee",
    "auction cut",
    "guild fee",
    "arena",
    "grant",
    "gift: ",
];

/// How many operations of each kind have been committed.
pub const COMMITTED: &str = "SELECT kind, count(*) FROM (
         SELECT CASE WHEN reason = 'trade' THEN 'trade' WHEN reason IN ('mail sent', 'mail taken') THEN 'mail'
                     WHEN reason = 'auction won' THEN 'auction' WHEN reason LIKE 'crafted %' THEN 'craft'
                     WHEN reason IN ('guild deposit', 'guild withdrawal') THEN 'guild_bank'
                     WHEN reason IN ('bank deposit', 'bank withdrawal') THEN 'bank' WHEN reason = 'arena' THEN 'arena' END AS kind
         FROM operations WHERE refusal IS NULL) AS kinds
     WHERE kind IS NOT NULL GROUP BY kind";

/// The rows of a query on a SQLite realm, which may be running. Each value is given as text, and NULL as none.
pub fn read_sqlite(file: &std::path::Path, sql: &str) -> rusqlite::Result<Vec<Vec<String>>> {
    use rusqlite::types::Value;
    let db = rusqlite::Connection::open_with_flags(file, rusqlite::OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let mut statement = db.prepare(sql)?;
    let text = |value| match value {
        Value::Null => String::new(),
        Value::Integer(number) => number.to_string(),
        Value::Real(number) => number.to_string(),
        Value::Text(text) => text,
        Value::Blob(bytes) => format!("{bytes:?}"),
    };
    let columns = statement.column_count();
    statement.query_map([], |row| (0..columns).map(|index| row.get(index).map(text)).collect())?.collect()
}
