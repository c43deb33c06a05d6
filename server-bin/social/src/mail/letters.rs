//! How a letter is made, goes back and ends.
//!
//! One with goods has an `expires_at` only while it can go back to the player who sent it. So no goods ever expire.

use serde::{Deserialize, Serialize};
use throng_realm_core::store::{self, Db, Owner, Request};
use throng_realm_core::{CharacterId, message};
use throng_rules::Economy;

use super::MAIL;
use crate::errand::{Books, Done, Sweep, Swept};
use crate::limits::SWEPT;

pub(super) fn owner(letter: i64) -> Owner {
    Owner::Named(format!("letter:{letter}"))
}

#[derive(Default)]
pub(crate) struct Draft<'a> {
    pub(crate) sender: Option<CharacterId>,
    pub(crate) topic: &'a str,
    pub(crate) about: &'a str,
    pub(crate) text: &'a str,
    pub(crate) cod: i64,
    pub(crate) expires: bool,
}

pub(super) fn expiry(books: &Books<'_, '_>) -> i64 {
    books.now + 1000 * i64::from(books.terms.mail_seconds)
}

/// Gives the owner of its goods.
pub(crate) fn post(books: &mut Books<'_, '_>, to: CharacterId, draft: Draft<'_>) -> Done<Owner> {
    let Draft { sender, topic, about, text, cod, expires } = draft;
    books.outdate(MAIL, [to]);
    let expires_at = expires.then(|| expiry(books));
    Ok(owner(books.db.one(
        "INSERT INTO letters (recipient, sender, topic, about, body, cod, unread, sent_at, expires_at)
         VALUES ($1, $2, $3, $4, $5, $6, 1, $7, $8) RETURNING id",
        &[&to, &sender, &topic, &about, &text, &cod, &books.now, &expires_at],
    )?))
}

/// Sends one that can expire back if it has goods, and else deletes it. Gives those whose mailboxes have changed.
pub(super) fn end(db: &mut Db, letter: i64) -> store::Result<Vec<CharacterId>> {
    if db.holdings(owner(letter))?.is_empty() {
        return db.all("DELETE FROM letters WHERE id = $1 RETURNING recipient", &[&letter]);
    }
    let (one, other) = db.one(
        "UPDATE letters SET recipient = sender, sender = recipient, topic = 'returned', cod = 0, unread = 1,
                            sent_at = $2, expires_at = NULL
         WHERE id = $1 RETURNING recipient, sender",
        &[&letter, &db.now.millis()],
    )?;
    Ok(vec![one, other])
}

pub(super) fn return_all(db: &mut Db, deleted: CharacterId) -> store::Result<()> {
    let letters =
        db.all("SELECT id FROM letters WHERE recipient = $1 AND expires_at IS NOT NULL", &[&deleted])?;
    letters.into_iter().try_for_each(|letter| end(db, letter).map(drop))
}

#[derive(Serialize, Deserialize)]
pub struct ExpireLetters;
message!("store.expire_letters": ExpireLetters => store::Result<Swept>);

impl From<Economy> for ExpireLetters {
    fn from(_: Economy) -> Self {
        Self
    }
}

impl Sweep for ExpireLetters {
    fn shortest(terms: &Economy) -> Option<u32> {
        Some(terms.mail_seconds)
    }
}

impl Request for ExpireLetters {
    type Outcome = Swept;

    fn run(&self, db: &mut Db) -> store::Result<Swept> {
        let (now, mut changed) = (db.now.millis(), Vec::new());
        let due = "SELECT id FROM letters WHERE expires_at <= $1 ORDER BY expires_at LIMIT $2";
        for letter in db.all(due, &[&now, &SWEPT])? {
            changed.extend(end(db, letter)?);
        }
        changed.sort_unstable();
        changed.dedup();
        let next: Option<i64> =
            db.one("SELECT min(expires_at) FROM letters WHERE expires_at IS NOT NULL", &[])?;
        Ok(Swept { news: vec![(MAIL.into(), changed)], next: next.map(|next| next - now) })
    }
}
