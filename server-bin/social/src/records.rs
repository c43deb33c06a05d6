//! The console's views of what the stock services have stored.

use std::time::{Duration, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use throng_realm_core::store::{self, Db, Request, Tables, unique_id};
use throng_realm_core::{Monitor, ServiceRegistry, Table, message, name_key};

use crate::errand::is_name;
use crate::leaderboard;
use crate::limits::{RECENT_OPERATIONS, RECORDS};

/// What a view's `$1` is.
#[derive(Clone, Copy)]
enum Subject {
    Character,
    Guild,
    Item,
    Board,
    Report,
    /// The operation after which the recent ones begin.
    Nothing,
}

/// Each with its columns, and SQL that takes the most rows as `$2`. A column `time` or `ends` is in Unix milliseconds.
const VIEWS: [(&str, Subject, &str, &str); 11] = [
    (
        "item",
        Subject::Item,
        "time reason owner amount asset",
        "SELECT made_at, reason, coalesce((SELECT name FROM characters WHERE id = item_moves.character), owner), amount, asset
         FROM item_moves JOIN operations ON operations.id = operation WHERE item = $1 ORDER BY operation DESC, amount DESC LIMIT $2",
    ),
    (
        "bank",
        Subject::Character,
        "asset amount",
        "SELECT asset, balance FROM owner_holdings WHERE owner = 'bank:' || CAST($1 AS BIGINT) ORDER BY asset LIMIT $2",
    ),
    (
        "mail",
        Subject::Character,
        "letter time from topic cod asset amount text",
        "SELECT id, sent_at, (SELECT name FROM characters WHERE id = sender), topic, cod, asset, balance, body
         FROM letters LEFT JOIN owner_holdings ON owner = 'letter:' || id WHERE recipient = $1 ORDER BY sent_at DESC, id DESC LIMIT $2",
    ),
    (
        "auctions",
        Subject::Character,
        "listing ends seller item count start buyout bid bidder",
        "SELECT id, expires_at, seller_name, item, amount, start_price, buyout, bid,
                (SELECT name FROM characters WHERE id = bidder)
         FROM listings WHERE seller = $1 OR bidder = $1 ORDER BY id + 0 DESC LIMIT $2",
    ),
    (
        "friends",
        Subject::Character,
        "name state",
        "SELECT name, CASE WHEN EXISTS (SELECT 1 FROM friends AS theirs WHERE theirs.character = id AND theirs.other = $1)
                           THEN 'friend' ELSE 'asked' END
         FROM friends JOIN characters ON id = other WHERE character = $1 ORDER BY name LIMIT $2",
    ),
    (
        "guild",
        Subject::Guild,
        "guild member rank title may time",
        "SELECT guilds.name, characters.name, rank, guild_ranks.name, may, joined_at
         FROM guild_members JOIN guild_ranks USING (guild, rank) JOIN guilds ON guilds.id = guild
         JOIN characters ON characters.id = character WHERE guild = $1 ORDER BY rank, characters.name LIMIT $2",
    ),
    (
        "guild_log",
        Subject::Guild,
        "time who asset amount held",
        "SELECT made_at, who, asset, amount,
                coalesce((SELECT balance FROM owner_holdings WHERE owner = 'guild:' || guild AND asset = guild_log.asset), 0)
         FROM guild_log WHERE guild = $1 ORDER BY id DESC LIMIT $2",
    ),
    ("leaderboard", Subject::Board, "name score", leaderboard::BEST),
    (
        "reports",
        Subject::Nothing,
        "report time reporter accused reason",
        "SELECT id, made_at, (SELECT name FROM characters WHERE id = reporter), (SELECT name FROM characters WHERE id = accused), reason
         FROM player_reports WHERE closed_at IS NULL AND CAST($1 AS BIGINT) IS NOT NULL ORDER BY id DESC LIMIT $2",
    ),
    (
        "report",
        Subject::Report,
        "channel from to text",
        "SELECT channel, speaker, listener, line FROM reported_lines WHERE report = $1 ORDER BY place LIMIT $2",
    ),
    (
        "economy",
        Subject::Nothing,
        "reason asset made",
        "SELECT reason, asset, CAST(sum(amount) AS TEXT)
         FROM (SELECT operation, asset, amount FROM audit WHERE operation > $1
               UNION ALL SELECT operation, asset, amount FROM owner_audit WHERE operation > $1) AS lines
         JOIN operations ON id = operation WHERE asset = 'gold' OR asset LIKE 'currency.%'
         GROUP BY reason, asset HAVING sum(amount) <> 0 ORDER BY asset, sum(amount) DESC LIMIT $2",
    ),
];

pub(crate) fn register(registry: &mut ServiceRegistry) {
    registry.tables(Tables::new("records").request::<ReadRecords>());
    for (view, subject, ..) in VIEWS {
        let of = match subject {
            Subject::Character => "a character",
            Subject::Guild => "a guild, or one of its members",
            Subject::Item => "an item's id",
            Subject::Board => "a leaderboard's NAME",
            Subject::Report => "a report's number",
            Subject::Nothing => "",
        };
        registry.view(view, of, move |realm: Monitor, of: String| async move {
            if matches!(subject, Subject::Board) && !realm.game().content().contains("leaderboard", &of) {
                return Err("the game has no such leaderboard".into());
            }
            realm.ask(ReadRecords { view: view.into(), of }).await?
        });
    }
}

#[derive(Serialize, Deserialize)]
struct ReadRecords {
    view: String,
    of: String,
}
message!("store.read_records": ReadRecords => store::Result<Result<Table, String>>);

impl ReadRecords {
    fn subject(&self, db: &mut Db, subject: Subject) -> store::Result<Option<Box<dyn store::Parameter>>> {
        let (of, number) = (&*self.of, |it: i64| Box::new(it) as Box<dyn store::Parameter>);
        Ok(match subject {
            Subject::Nothing => Some(number(
                db.one::<i64>("SELECT coalesce(max(id), 0) FROM operations", &[])? - RECENT_OPERATIONS,
            )),
            _ if !is_name(of) => None,
            Subject::Character => db.character_named(of)?.map(|it| number(it.0.0)),
            Subject::Guild => {
                let either = "SELECT id, 0 FROM guilds WHERE name_key = $1 UNION ALL
                              SELECT guild, 1 FROM guild_members JOIN characters ON id = character WHERE name_key = $1 ORDER BY 2";
                db.optional::<(i64, i64)>(either, &[&name_key(of)])?.map(|it| number(it.0))
            }
            Subject::Item => {
                let id = unique_id(of).unwrap_or(of.trim_start_matches('#'));
                let known =
                    db.optional::<String>("SELECT item FROM item_moves WHERE item = $1 LIMIT 1", &[&id])?;
                known.map(|id| Box::new(id) as _)
            }
            Subject::Board => Some(Box::new(leaderboard::asset(of))),
            Subject::Report => {
                let id: i64 = of.parse().unwrap_or_default();
                db.optional("SELECT id FROM player_reports WHERE id = $1", &[&id])?.map(number)
            }
        })
    }
}

impl Request for ReadRecords {
    type Outcome = Result<Table, String>;

    fn run(&self, db: &mut Db) -> store::Result<Self::Outcome> {
        let Some(&(_, subject, columns, sql)) = VIEWS.iter().find(|it| it.0 == self.view) else {
            return Ok(Err("the store has no such view".into()));
        };
        let Some(subject) = self.subject(db, subject)? else {
            return Ok(Err(match subject {
                Subject::Item => "no item has that id",
                Subject::Report => "no report has that number",
                _ => "nothing has that name",
            }
            .into()));
        };
        let (columns, mut rows) = (
            Vec::from_iter(columns.split(' ').map(String::from)),
            db.all::<Vec<String>>(sql, &[&*subject, &RECORDS])?,
        );
        for (cell, column) in rows.iter_mut().flat_map(|row| row.iter_mut().zip(&columns)) {
            if let Some(ms) = cell.parse().ok().filter(|_| column == "time" || column == "ends") {
                *cell = httpdate::fmt_http_date(UNIX_EPOCH + Duration::from_millis(ms));
            }
        }
        Ok(Ok(Table { columns, rows }))
    }
}
