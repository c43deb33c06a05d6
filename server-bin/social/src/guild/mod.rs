//! Guilds. Every command reads the ranks in its own transaction, so nothing is cached that an expulsion could outdate.

mod bank;
mod members;
mod ranks;
mod roster;

use serde::{Deserialize, Serialize};
use throng_realm_core::ServiceRegistry;
use throng_realm_core::store::Tables;

pub(crate) use self::roster::GuildListeners;
use crate::errand::{Good, errands, migrate, register_errands, register_query};
use crate::relay::words;

const GUILD: &str = "guild";

words! {
    "guild_open": Open {}
    "guild_found": Found { name: String }
    "guild_invite": Invite { name: String }
    "guild_accept": Accept { guild: String }
    "guild_decline": Decline { guild: String }
    "guild_leave": Leave {}
    "guild_kick": Kick { name: String }
    "guild_assign": Assign { name: String, rank: u32 }
    "guild_define_rank": DefineRank { rank: u32, name: String, may: Vec<String> }
    "guild_motd": SetMotd { text: String }
    "guild_bank_open": OpenBank {}
    "guild_deposit": Deposit { goods: Vec<Good> }
    "guild_withdraw": Withdraw { goods: Vec<Good> }

    "guild": Guild { name: String, motd: String, rank: u32, ranks: Vec<Rank>, size: u32, invitations: Vec<String> }
    "guild_roster": Roster { skip: u32, members: Vec<Shown> }
    "guild_bank": Bank { goods: Vec<Good>, slots: u32 }
    "guild_log": Log { entries: Vec<Entry> }
}

throng_schema::record! {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    pub struct Rank { pub name: String, pub may: Vec<String> }
}

throng_schema::record! {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    pub struct Shown { pub name: String, pub rank: u32, pub online: bool }
}

throng_schema::record! {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    pub struct Entry { pub who: String, pub asset: String, pub amount: i64, pub seconds: u32 }
}

errands!("store.guild": Guilding =
    Found | Invite | Accept | Decline | Leave | Kick | Assign | DefineRank | SetMotd | Deposit | Withdraw);

pub(crate) fn register(registry: &mut ServiceRegistry) {
    let tables = migrate!(
        Tables::new("guild"),
        "CREATE TABLE guilds (id " SERIAL ", name TEXT NOT NULL, name_key TEXT NOT NULL UNIQUE, motd TEXT NOT NULL);
         CREATE TABLE guild_ranks (
             guild BIGINT NOT NULL REFERENCES guilds (id),
             rank BIGINT NOT NULL,
             name TEXT NOT NULL,
             may TEXT NOT NULL,
             PRIMARY KEY (guild, rank)
         );
         CREATE TABLE guild_members (
             character BIGINT NOT NULL PRIMARY KEY REFERENCES characters (id),
             guild BIGINT NOT NULL REFERENCES guilds (id),
             rank BIGINT NOT NULL,
             joined_at BIGINT NOT NULL
         );
         CREATE INDEX guild_members_by_guild ON guild_members (guild);
         CREATE TABLE guild_invitations (
             character BIGINT NOT NULL REFERENCES characters (id),
             guild BIGINT NOT NULL REFERENCES guilds (id),
             expires_at BIGINT NOT NULL,
             PRIMARY KEY (character, guild)
         );
         CREATE INDEX guild_invitations_by_guild ON guild_invitations (guild);
         CREATE TABLE guild_log (
             id " SERIAL ",
             guild BIGINT NOT NULL REFERENCES guilds (id),
             who TEXT NOT NULL,
             asset TEXT NOT NULL,
             amount BIGINT NOT NULL,
             made_at BIGINT NOT NULL
         );
         CREATE INDEX guild_log_by_guild ON guild_log (guild, id);"
    );
    let tables =
        tables.on_character_deleted(members::lose).request::<GuildListeners>().before_deleting_guest(
            "DELETE FROM guild_invitations WHERE character IN (SELECT id FROM characters WHERE account = $1)",
        );
    let tables = register_errands::<Guilding>(registry, tables);
    let tables = register_query::<Open>(registry, tables);
    let tables = register_query::<OpenBank>(registry, tables);
    registry.tables(tables);
    registry.event::<Guild>();
    registry.event::<Roster>();
    registry.event::<Bank>();
    registry.event::<Log>();
}
