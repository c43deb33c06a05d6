//! Whom a character ignores, who is muted, and who is in which party.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use throng_realm_core::store::{Db, Request, Result, Tables};
use throng_realm_core::{AccountId, CharacterId, message};

use crate::denial::{self, Denial};
use crate::limits::IGNORED;

/// The engine's first released migration made them.
pub fn tables() -> Tables {
    Tables::new("social")
        .migration_for_each(
            "ALTER TABLE party_members ADD COLUMN rules INTEGER NOT NULL DEFAULT 0",
            "ALTER TABLE party_members ADD COLUMN rules BIGINT NOT NULL DEFAULT 0",
        )
        .request::<LoadStanding>()
        .request::<SetIgnored>()
        .request::<SetMute>()
        .request::<LoadParties>()
        .request::<SaveMembers>()
        .before_deleting_guest(
            "DELETE FROM party_members WHERE party IS NULL AND character IN (SELECT id FROM characters WHERE account = $1)",
        )
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mute {
    /// Unix milliseconds by the database's clock; `None` is for good.
    pub until: Option<i64>,
    /// From when the store read it, so that no other clock is compared with the database's.
    pub left_ms: Option<u64>,
    pub reason: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    pub ignored: BTreeMap<CharacterId, String>,
    /// Its account's, so that another character is no way round it.
    pub mute: Option<Mute>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct LoadStanding(pub CharacterId);
message!("store.load_standing": LoadStanding => Result<Standing>);

impl Request for LoadStanding {
    type Outcome = Standing;

    fn run(&self, db: &mut Db) -> Result<Standing> {
        let ignored: Vec<(CharacterId, String)> = db.all(
            "SELECT other, name FROM ignores JOIN characters ON id = other
             WHERE ignores.character = $1 AND deleted_at IS NULL",
            &[&self.0],
        )?;
        let now = db.now.millis();
        let mute: Option<(Option<i64>, String)> = db.optional(
            "SELECT mutes.until, mutes.reason FROM mutes JOIN characters ON characters.account = mutes.account
             WHERE characters.id = $1 AND (mutes.until IS NULL OR mutes.until > $2)",
            &[&self.0, &now],
        )?;
        let mute =
            mute.map(|(until, reason)| Mute { until, left_ms: until.map(|it| it.abs_diff(now)), reason });
        Ok(Standing { ignored: ignored.into_iter().collect(), mute })
    }

    fn character(&self) -> Option<CharacterId> {
        Some(self.0)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SetIgnored {
    pub character: CharacterId,
    pub name: String,
    pub ignored: bool,
}
message!("store.set_ignored": SetIgnored => Result<std::result::Result<(String, Standing), Denial>>);

impl Request for SetIgnored {
    /// With the other's name as it is spelt.
    type Outcome = std::result::Result<(String, Standing), Denial>;

    fn run(&self, db: &mut Db) -> Result<Self::Outcome> {
        let Some((other, _, name)) = db.character_named(&self.name)? else {
            return Ok(Err(denial::NO_SUCH_NAME));
        };
        if other == self.character {
            return Ok(Err(denial::YOURSELF));
        }
        let pair = [&self.character as _, &other as _];
        if self.ignored {
            let others: i64 = db.one(
                "SELECT count(*) FROM ignores JOIN characters ON id = other
                 WHERE character = $1 AND other <> $2 AND deleted_at IS NULL",
                &pair,
            )?;
            if others >= IGNORED as i64 {
                let reason = format!("you can ignore at most {IGNORED} players");
                return Ok(Err(denial::TOO_MANY_IGNORED.saying(reason)));
            }
            db.execute(
                "INSERT INTO ignores VALUES ($1, $2) ON CONFLICT (character, other) DO NOTHING",
                &pair,
            )?;
        } else {
            db.execute("DELETE FROM ignores WHERE character = $1 AND other = $2", &pair)?;
        }
        LoadStanding(self.character).run(db).map(|standing| Ok((name, standing)))
    }

    fn character(&self) -> Option<CharacterId> {
        Some(self.character)
    }
}

/// Mutes the account of a character, or with `None` lifts that.
#[derive(Clone, Serialize, Deserialize)]
pub struct SetMute {
    pub name: String,
    /// The reason, and the seconds that it lasts unless it is for good.
    pub mute: Option<(String, Option<u64>)>,
}
message!("store.set_mute": SetMute => Result<std::result::Result<(AccountId, Option<Mute>), String>>);

impl Request for SetMute {
    type Outcome = std::result::Result<(AccountId, Option<Mute>), String>;

    fn run(&self, db: &mut Db) -> Result<Self::Outcome> {
        let Some((_, account, _)) = db.character_named(&self.name)? else {
            return Ok(Err(denial::NO_SUCH_NAME.reason.into()));
        };
        db.execute("DELETE FROM mutes WHERE account = $1", &[&account.0])?;
        let mute = self.mute.clone().map(|(reason, seconds)| {
            let left_ms = seconds.map(|seconds| seconds.saturating_mul(1000));
            Mute { until: left_ms.map(|left| db.now.millis().saturating_add_unsigned(left)), left_ms, reason }
        });
        if let Some(Mute { until, reason, .. }) = &mute {
            db.execute("INSERT INTO mutes VALUES ($1, $2, $3)", &[&account.0, until, reason])?;
        }
        Ok(Ok((account, mute)))
    }
}

/// A party, a member, its name, and the party's rules.
type Seated = (i64, CharacterId, String, i64);

/// Answers the database's time or the highest revision if that is later, and each member, leaders first.
#[derive(Clone, Serialize, Deserialize)]
pub struct LoadParties;
message!("store.load_parties": LoadParties => Result<(i64, Vec<Seated>)>);

impl Request for LoadParties {
    type Outcome = (i64, Vec<Seated>);

    fn run(&self, db: &mut Db) -> Result<Self::Outcome> {
        let revision: i64 = db.one("SELECT coalesce(max(revision), 0) FROM party_members", &[])?;
        let members = db.all(
            "SELECT party, id, name, rules FROM party_members JOIN characters ON id = party_members.character
             WHERE party IS NOT NULL ORDER BY party, place",
            &[],
        )?;
        Ok((revision.max(db.now.millis()), members))
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SaveMembers {
    /// Rises with each save, so that a late copy cannot undo a newer one.
    pub revision: i64,
    /// Each with its party, its place in it, and the party's rules.
    pub members: Vec<(CharacterId, Option<[i64; 3]>)>,
}
message!("store.save_members": SaveMembers => Result<()>);

impl Request for SaveMembers {
    type Outcome = ();

    fn run(&self, db: &mut Db) -> Result<()> {
        for (character, seat) in &self.members {
            let (party, [_, place, rules]) = (seat.map(|seat| seat[0]), seat.unwrap_or_default());
            db.execute(
                "INSERT INTO party_members VALUES ($1, $2, $3, $4, $5) ON CONFLICT (character)
                 DO UPDATE SET party = $2, place = $3, revision = $4, rules = $5 WHERE party_members.revision < $4",
                &[character, &party, &place, &self.revision, &rules],
            )?;
        }
        Ok(())
    }
}
