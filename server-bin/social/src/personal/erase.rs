//! Erasing a person's name and words from the stock services' rows.
//!
//! No goods move. A listing runs to its end, so that a bidder gets the item and a seller the gold. Friends, the
//! guild's lead and letters that can go back are seen to when each character is then deleted.

use throng_realm_core::store::{Db, ERASED, Person, Result};
use throng_realm_core::{AccountId, CharacterId};

use super::named;

pub(super) fn mute(db: &mut Db, account: AccountId) -> Result<Option<String>> {
    let muted = "SELECT 'a mute' FROM mutes WHERE account = $1 AND (until IS NULL OR until > $2)";
    db.optional(muted, &[&account, &db.now.millis()])
}

pub(super) fn erase(db: &mut Db, person: &Person) -> Result<()> {
    db.execute("DELETE FROM mutes WHERE account = $1", &[&person.account])?;
    db.execute(
        concat!(
            "UPDATE guild_log SET who = $2 WHERE id IN (SELECT guild_log.id FROM guild_log",
            named!("who", "made_at"),
            ")"
        ),
        &[&person.account, &ERASED],
    )?;
    reports(db, person)?;
    for (character, _) in &person.characters {
        for sql in [
            "DELETE FROM ignores WHERE character = $1 OR other = $1",
            "DELETE FROM guild_invitations WHERE character = $1",
            "DELETE FROM circular_deliveries WHERE character = $1",
            "UPDATE party_members SET party = NULL WHERE character = $1",
        ] {
            db.execute(sql, &[character])?;
        }
        db.execute("UPDATE listings SET seller_name = $2 WHERE seller = $1", &[character, &ERASED])?;
        letters(db, person, *character)?;
        let motd = "SELECT id, motd FROM guilds JOIN guild_members ON guild = id WHERE character = $1";
        if let Some((guild, motd)) = db.optional::<(i64, String)>(motd, &[character])? {
            db.execute("UPDATE guilds SET motd = $2 WHERE id = $1", &[&guild, &person.redact(&motd)])?;
        }
    }
    Ok(())
}

/// One with goods stays for them.
fn letters(db: &mut Db, person: &Person, character: CharacterId) -> Result<()> {
    let letters: Vec<(i64, Option<CharacterId>, String)> = db.all(
        "SELECT id, CASE WHEN topic = 'returned' THEN recipient ELSE sender END, body FROM letters
         WHERE recipient = $1 OR sender = $1",
        &[&character],
    )?;
    for (letter, author, body) in letters {
        if db.holdings(&*format!("letter:{letter}"))?.is_empty() {
            db.execute("DELETE FROM letters WHERE id = $1", &[&letter])?;
        } else {
            let body = if author == Some(character) { String::new() } else { person.redact(&body) };
            db.execute("UPDATE letters SET body = $2 WHERE id = $1", &[&letter, &body])?;
        }
    }
    Ok(())
}

/// A report stays, open if it was, so that operators see that its accused has gone.
fn reports(db: &mut Db, person: &Person) -> Result<()> {
    macro_rules! lines {
        ($column:literal) => {
            concat!(
                "SELECT report, place FROM reported_lines JOIN player_reports ON player_reports.id = report",
                named!($column, "made_at")
            )
        };
    }
    let mut reports: Vec<i64> = db.all(
        "SELECT player_reports.id FROM characters JOIN player_reports ON reporter = characters.id WHERE account = $1
         UNION SELECT player_reports.id FROM characters JOIN player_reports ON accused = characters.id WHERE account = $1",
        &[&person.account],
    )?;
    for (find, erase) in [
        (
            lines!("speaker"),
            "UPDATE reported_lines SET speaker = $3, line = '' WHERE report = $1 AND place = $2",
        ),
        (lines!("listener"), "UPDATE reported_lines SET listener = $3 WHERE report = $1 AND place = $2"),
    ] {
        for (report, place) in db.all::<(i64, i64)>(find, &[&person.account])? {
            db.execute(erase, &[&report, &place, &ERASED])?;
            reports.push(report);
        }
    }
    reports.sort_unstable();
    reports.dedup();
    for report in reports {
        let reason: String = db.one("SELECT reason FROM player_reports WHERE id = $1", &[&report])?;
        db.execute(
            "UPDATE player_reports SET reason = $2 WHERE id = $1",
            &[&report, &person.redact(&reason)],
        )?;
        let lines: Vec<(i64, String)> =
            db.all("SELECT place, line FROM reported_lines WHERE report = $1", &[&report])?;
        for (place, line) in lines {
            let redacted = person.redact(&line);
            if redacted != line {
                let update = "UPDATE reported_lines SET line = $3 WHERE report = $1 AND place = $2";
                db.execute(update, &[&report, &place, &redacted])?;
            }
        }
    }
    Ok(())
}
