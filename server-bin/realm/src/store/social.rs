//! Whom a character ignores, who is muted, and who is in which party.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{AccountId, CharacterId, Db, Request, Requests, Result};
use crate::bus::message;
use crate::denial::{self, Denial};
use crate::limits::{IGNORED, STATEMENT_LINES};

pub(super) fn requests(requests: &mut Requests) {
    requests.add::<LoadStanding>();
    requests.add::<SetIgnored>();
    requests.add::<SetMute>();
    requests.add::<LoadParties>();
    requests.add::<SaveMembers>();
    requests.add::<ReadStatement>();
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Mute {
    /// Unix milliseconds by the database's clock; `None` is for good.
    pub(crate) until: Option<i64>,
    /// From when the store read it, so that no other clock is compared with the database's.
    pub(crate) left_ms: Option<u64>,
    pub(crate) reason: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Standing {
    pub(crate) ignored: BTreeMap<CharacterId, String>,
    /// Its account's, so that another character is no way round it.
    pub(crate) mute: Option<Mute>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct LoadStanding(pub(crate) CharacterId);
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
pub(crate) struct SetIgnored {
    pub(crate) character: CharacterId,
    pub(crate) name_key: String,
    pub(crate) ignored: bool,
}
message!("store.set_ignored": SetIgnored => Result<std::result::Result<(String, Standing), Denial>>);

impl Request for SetIgnored {
    /// With the other's name as it is spelt.
    type Outcome = std::result::Result<(String, Standing), Denial>;

    fn run(&self, db: &mut Db) -> Result<Self::Outcome> {
        let Some((other, _, name)) = named(db, &self.name_key)? else { return Ok(Err(denial::NO_SUCH_NAME)) };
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

fn named(db: &mut Db, name_key: &str) -> Result<Option<(CharacterId, AccountId, String)>> {
    // No name holds one, and the store would call it an error.
    if name_key.contains('\0') {
        return Ok(None);
    }
    let row = db.optional("SELECT id, account, name FROM characters WHERE name_key = $1", &[&name_key])?;
    Ok(row.map(|(character, account, name)| (character, AccountId(account), name)))
}

/// Mutes the account of a character, or with `None` lifts that.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SetMute {
    pub(crate) name_key: String,
    /// The reason, and the seconds that it lasts unless it is for good.
    pub(crate) mute: Option<(String, Option<u64>)>,
}
message!("store.set_mute": SetMute => Result<std::result::Result<(AccountId, Option<Mute>), String>>);

impl Request for SetMute {
    type Outcome = std::result::Result<(AccountId, Option<Mute>), String>;

    fn run(&self, db: &mut Db) -> Result<Self::Outcome> {
        let Some((_, account, _)) = named(db, &self.name_key)? else {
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

/// Answers the database's time or the highest revision if that is later, and each member with its party and name, leaders first.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct LoadParties;
message!("store.load_parties": LoadParties => Result<(i64, Vec<(i64, CharacterId, String)>)>);

impl Request for LoadParties {
    type Outcome = (i64, Vec<(i64, CharacterId, String)>);

    fn run(&self, db: &mut Db) -> Result<Self::Outcome> {
        let revision: i64 = db.one("SELECT coalesce(max(revision), 0) FROM party_members", &[])?;
        let members = db.all(
            "SELECT party, id, name FROM party_members JOIN characters ON id = party_members.character
             WHERE party IS NOT NULL ORDER BY party, place",
            &[],
        )?;
        Ok((revision.max(db.now.millis()), members))
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SaveMembers {
    /// Rises with each save, so that a late copy cannot undo a newer one.
    pub(crate) revision: i64,
    /// Each with its party and its place in it.
    pub(crate) members: Vec<(CharacterId, Option<(i64, i64)>)>,
}
message!("store.save_members": SaveMembers => Result<()>);

impl Request for SaveMembers {
    type Outcome = ();

    fn run(&self, db: &mut Db) -> Result<()> {
        for (character, seat) in &self.members {
            let (party, place) = (seat.map(|seat| seat.0), seat.map_or(0, |seat| seat.1));
            db.execute(
                "INSERT INTO party_members VALUES ($1, $2, $3, $4) ON CONFLICT (character)
                 DO UPDATE SET party = $2, place = $3, revision = $4 WHERE party_members.revision < $4",
                &[character, &party, &place, &self.revision],
            )?;
        }
        Ok(())
    }
}

/// What a character holds, and its newest lines of the audit trail.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ReadStatement(pub(crate) CharacterId);
message!("store.read_statement": ReadStatement => Result<Statement>);

#[derive(Serialize, Deserialize)]
pub(crate) struct Statement {
    pub(crate) holdings: Vec<(String, i64)>,
    /// Time, reason, asset, amount and balance; the newest first.
    pub(crate) lines: Vec<(i64, String, String, i64, i64)>,
}

impl Request for ReadStatement {
    type Outcome = Statement;

    fn run(&self, db: &mut Db) -> Result<Statement> {
        let holdings =
            db.all("SELECT asset, balance FROM holdings WHERE character = $1 AND balance > 0", &[&self.0])?;
        let lines = db.all(
            "SELECT made_at, reason, asset, amount, balance FROM audit JOIN operations ON id = operation
             WHERE character = $1 ORDER BY operation DESC, asset LIMIT $2",
            &[&self.0, &STATEMENT_LINES],
        )?;
        Ok(Statement { holdings, lines })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::conformance::{Subject, conformance, pay};

    conformance!(
        an_ignore_list_is_bounded_and_safe_to_repeat,
        a_mute_is_replaced_lifted_and_runs_out,
        a_late_save_of_a_party_undoes_no_newer_one,
        a_voided_trade_never_commits_and_a_committed_one_is_never_voided,
    );

    fn players(s: &mut Subject, count: usize) -> Vec<CharacterId> {
        let instance = s.instance();
        (0..count).map(|number| s.player(&format!("p{number}"), instance).character).collect()
    }

    fn an_ignore_list_is_bounded_and_safe_to_repeat(s: &mut Subject) {
        let character = players(s, IGNORED + 2)[0];
        let mut set = |number: usize, ignored| {
            s.run(SetIgnored { character, name_key: format!("p{number}"), ignored })
                .map(|(_, it)| it.ignored.len())
                .map_err(|denial| denial.reason)
        };
        (1..=IGNORED).for_each(|number| assert_eq!(set(number, true), Ok(number)));
        assert_eq!(set(1, true), Ok(IGNORED));
        assert_eq!(set(IGNORED + 1, true), Err("you can ignore at most 100 players".into()));
        assert_eq!([set(1, false), set(1, false), set(0, true)], [Ok(99), Ok(99), Err("that is you".into())]);
    }

    fn a_mute_is_replaced_lifted_and_runs_out(s: &mut Subject) {
        let characters = players(s, 2);
        let (now, reason) = (s.now.millis(), || "it's; -- spam".to_owned());
        let set = |s: &mut Subject, mute| s.run(SetMute { name_key: "p0".into(), mute }).unwrap().1;
        let get = |s: &mut Subject| s.run(LoadStanding(characters[0])).mute;
        let for_good = Some(Mute { until: None, left_ms: None, reason: reason() });
        assert_eq!([set(s, Some((reason(), None))), get(s)], [for_good.clone(), for_good]);
        assert_eq!(s.run(LoadStanding(characters[1])).mute, None);
        assert_eq!([set(s, None), get(s)], [None, None]);

        let with = |left| Some(Mute { until: Some(now + 2000), left_ms: Some(left), reason: reason() });
        assert_eq!(set(s, Some((reason(), Some(2)))), with(2000));
        for (millis, mute) in [(1999, with(1)), (1, None)] {
            s.now = s.now + std::time::Duration::from_millis(millis);
            assert_eq!(get(s), mute);
        }
    }

    fn a_late_save_of_a_party_undoes_no_newer_one(s: &mut Subject) {
        let now = s.now.millis();
        assert_eq!(s.run(LoadParties), (now, Vec::new()));
        let [a, b, c] = players(s, 3)[..] else { unreachable!() };
        let older = SaveMembers {
            revision: now + 1,
            members: vec![(a, Some((7, 0))), (b, Some((7, 1))), (c, Some((7, 2)))],
        };
        s.run(older.clone());
        s.run(SaveMembers {
            revision: now + 2,
            members: vec![(a, None), (b, Some((7, 1))), (c, Some((7, 0)))],
        });
        s.run(older);
        assert_eq!(s.run(LoadParties), (now + 2, vec![(7, c, "p2".into()), (7, b, "p1".into())]));
    }

    fn a_voided_trade_never_commits_and_a_committed_one_is_never_voided(s: &mut Subject) {
        let instance = s.instance();
        let [one, other] = ["p0", "p1"].map(|name| s.player(name, instance));
        s.run(pay(instance, 1, &[(one, 10)]));
        let trade = |tick| pay(instance, tick, &[(one, -3), (other, 3)]);
        assert_eq!(s.run(pay(instance, 2, &[])), s.run(trade(2)));
        assert_eq!(s.run(trade(3)), s.run(pay(instance, 3, &[])));
        let Statement { holdings, lines } = s.run(ReadStatement(one.character));
        assert_eq!(holdings, [("gold".into(), 7)]);
        assert_eq!(lines.iter().map(|line| (line.3, line.4)).collect::<Vec<_>>(), [(-3, 7), (10, 10)]);
    }
}
