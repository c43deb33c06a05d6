//! What the stock services store about a person: how it is exported, and how it is erased.

mod erase;

use throng_realm_core::ServiceRegistry;
use throng_realm_core::store::Tables;

/// Joins `table` to the account's characters that had the name in `column` at `time`. A deleted character's name
/// is free, so at any other time it was another's.
macro_rules! named {
    ($column:literal, $time:literal) => {
        concat!(
            " JOIN characters AS own ON own.account = $1 AND ",
            $column,
            " = own.name AND ",
            $time,
            " BETWEEN own.created_at AND coalesce(own.deleted_at, ",
            $time,
            ") "
        )
    };
}
use named;

/// It comes after every table that it names.
pub(crate) fn register(registry: &mut ServiceRegistry) {
    let tables = Tables::new("players").migration(
        "CREATE INDEX guild_log_by_who ON guild_log (who);
         CREATE INDEX player_reports_by_reporter ON player_reports (reporter);
         CREATE INDEX player_reports_by_accused ON player_reports (accused);
         CREATE INDEX deleted_characters_by_name ON characters (name) WHERE deleted_at IS NOT NULL;
         CREATE INDEX reported_lines_by_speaker ON reported_lines (speaker);
         CREATE INDEX reported_lines_by_listener ON reported_lines (listener);",
    );
    registry.tables(export(tables).on_account_erased(erase::erase).sanction(erase::mute));
}

/// It leaves out what is another's to know: who ignores this person, and who has reported them and why.
fn export(tables: Tables) -> Tables {
    tables
        .exported("mutes", "until reason", "SELECT until, reason FROM mutes WHERE account = $1")
        .exported(
            "ignores",
            "character other",
            "SELECT own.id, other.name FROM characters AS own JOIN ignores ON character = own.id
             JOIN characters AS other ON other.id = ignores.other WHERE own.account = $1 ORDER BY 1, 2",
        )
        .exported(
            "friends",
            "character other asked_by",
            "SELECT own.id, other.name, 'self' FROM characters AS own JOIN friends ON character = own.id
             JOIN characters AS other ON other.id = friends.other WHERE own.account = $1
             UNION ALL SELECT own.id, other.name, 'other' FROM characters AS own JOIN friends ON friends.other = own.id
             JOIN characters AS other ON other.id = character WHERE own.account = $1 ORDER BY 1, 2, 3",
        )
        .exported(
            "parties",
            "character party place",
            "SELECT id, party, place FROM characters JOIN party_members ON character = id
             WHERE account = $1 AND party IS NOT NULL ORDER BY id",
        )
        .exported(
            "bank",
            "character asset balance",
            "SELECT id, asset, balance FROM characters JOIN owner_holdings ON owner_holdings.owner = 'bank:' || id
             WHERE account = $1 ORDER BY id, asset",
        )
        .exported(
            "letters",
            "letter from to topic about text cod sent_at expires_at",
            "SELECT letters.id, (SELECT name FROM characters WHERE id = sender), (SELECT name FROM characters WHERE id = recipient),
                    topic, about, body, cod, sent_at, expires_at
             FROM letters WHERE id IN (SELECT letters.id FROM characters JOIN letters ON recipient = characters.id WHERE account = $1
                                       UNION SELECT letters.id FROM characters JOIN letters ON sender = characters.id WHERE account = $1)
             ORDER BY letters.id",
        )
        .exported(
            "letter_goods",
            "letter asset amount",
            "SELECT id, asset, balance FROM (SELECT letters.id FROM characters JOIN letters ON recipient = characters.id WHERE account = $1
                                             UNION SELECT letters.id FROM characters JOIN letters ON sender = characters.id WHERE account = $1) AS own
             JOIN owner_holdings ON owner = 'letter:' || id ORDER BY id, asset",
        )
        .exported(
            "circulars",
            "character text sent_at",
            "SELECT character, body, sent_at FROM characters JOIN circular_deliveries ON character = characters.id
             JOIN circulars ON circulars.id = circular WHERE account = $1 ORDER BY character, circular",
        )
        .exported(
            "listings",
            "listing character item count start buyout bid expires_at",
            "SELECT listings.id, seller, item, amount, start_price, buyout, bid, expires_at
             FROM characters JOIN listings ON seller = characters.id WHERE account = $1 ORDER BY 1",
        )
        .exported(
            "bids",
            "listing character item count bid expires_at",
            "SELECT listings.id, bidder, item, amount, bid, expires_at
             FROM characters JOIN listings ON bidder = characters.id WHERE account = $1 ORDER BY 1",
        )
        .exported(
            "guilds",
            "character guild rank title joined_at",
            "SELECT character, guilds.name, rank, guild_ranks.name, joined_at FROM characters
             JOIN guild_members ON character = characters.id JOIN guild_ranks USING (guild, rank) JOIN guilds ON guilds.id = guild
             WHERE account = $1 ORDER BY character",
        )
        .exported(
            "guild_invitations",
            "character guild expires_at",
            "SELECT character, guilds.name, expires_at FROM characters JOIN guild_invitations ON character = characters.id
             JOIN guilds ON guilds.id = guild WHERE account = $1 ORDER BY character, guild",
        )
        .exported_in_pages(
            "guild_log",
            "id time character guild asset amount",
            concat!(
                "SELECT guild_log.id, made_at, own.id, guilds.name, asset, amount FROM guild_log",
                named!("who", "made_at"),
                "JOIN guilds ON guilds.id = guild WHERE guild_log.id > $2 ORDER BY 1 LIMIT $3"
            ),
        )
        .exported_in_pages(
            "reports_made",
            "report time character accused reason closed_at",
            "SELECT player_reports.id, made_at, reporter, (SELECT name FROM characters WHERE id = accused), reason, closed_at
             FROM characters JOIN player_reports ON reporter = characters.id
             WHERE account = $1 AND player_reports.id > $2 ORDER BY 1 LIMIT $3",
        )
        .exported_in_pages(
            "reports_received",
            "report time character closed_at",
            "SELECT player_reports.id, made_at, accused, closed_at FROM characters JOIN player_reports ON accused = characters.id
             WHERE account = $1 AND player_reports.id > $2 ORDER BY 1 LIMIT $3",
        )
        // Without the report or the listener, which would tell who made it.
        .exported(
            "reported_chat",
            "character channel text",
            concat!(
                "SELECT DISTINCT own.id, channel, line FROM reported_lines JOIN player_reports ON player_reports.id = report",
                named!("speaker", "made_at"),
                "ORDER BY 1, 2, 3"
            ),
        )
}
