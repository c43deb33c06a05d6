//! What a player can do with mail.

use throng_realm_core::{CharacterId, clean_line};
use throng_rules::Economy;

use super::letters::{self, Draft, post};
use super::{Delete, MAIL, Read, Return, Send, Take};
use crate::denial;
use crate::errand::{Books, Changes, Done, Errand, GOLD, Good, Verdict, gains, losses};
use crate::limits::LETTERS;

struct Found {
    sender: Option<CharacterId>,
    is_from_player: bool,
    cod: i64,
    can_expire: bool,
}

fn find(books: &mut Books<'_, '_>, me: CharacterId, letter: i64) -> Done<Found> {
    books.outdate(MAIL, [me]);
    let row = "SELECT sender, topic, cod, expires_at FROM letters WHERE id = $1 AND recipient = $2";
    let (sender, topic, cod, expires_at): (_, String, _, Option<i64>) =
        books.db.optional(row, &[&letter, &me])?.ok_or(denial::NO_LETTER)?;
    Ok(Found { sender, is_from_player: topic == "letter", cod, can_expire: expires_at.is_some() })
}

fn is_empty(books: &mut Books<'_, '_>, letter: i64) -> Done<bool> {
    Ok(books.db.holdings(letters::owner(letter))?.is_empty())
}

impl Send {
    /// Goods need no words.
    fn text(&self) -> Verdict<String> {
        let is_silent = self.text.trim().is_empty() && !self.goods.is_empty();
        if is_silent {
            Ok(String::new())
        } else {
            clean_line(&self.text).map_err(|it| denial::BAD_TEXT.saying(it))
        }
    }
}

impl Errand for Send {
    fn side(&self, terms: &Economy) -> Verdict<Option<(&'static str, Changes)>> {
        self.text()?;
        if self.cod < 0 || self.cod > 0 && self.goods.is_empty() {
            return Err(denial::BAD_PRICE);
        }
        let mut changes = if self.goods.is_empty() { Changes::new() } else { losses(&self.goods)? };
        changes.push((GOLD.into(), -i64::from(terms.postage)));
        Ok(Some((MAIL, changes)))
    }

    fn run(&self, books: &mut Books<'_, '_>, me: CharacterId) -> Done {
        let to = books.other(me, &self.to)?;
        books.may_speak(me)?;
        let waiting: i64 =
            books.db.one("SELECT count(*) FROM letters WHERE recipient = $1 AND topic = 'letter'", &[&to])?;
        if waiting >= LETTERS || books.ignores(to, me)? {
            return Err(denial::MAILBOX_FULL.into());
        }
        let text = &self.text()?;
        let draft =
            Draft { sender: Some(me), topic: "letter", text, cod: self.cod, expires: true, about: "" };
        let letter = post(books, to, draft)?;
        books.carry("mail sent", me, letter, &self.goods)?;
        books.charge("postage", me, books.terms.postage.into())
    }
}

impl Errand for Take {
    fn side(&self, _: &Economy) -> Verdict<Option<(&'static str, Changes)>> {
        let cod = (self.cod >= 0).then(|| (GOLD.to_owned(), -self.cod)).ok_or(denial::BAD_PRICE)?;
        Ok(Some((MAIL, [gains(&self.goods)?, vec![cod]].concat())))
    }

    fn run(&self, books: &mut Books<'_, '_>, me: CharacterId) -> Done {
        let (&Self { letter, cod, ref goods }, found) = (self, find(books, me, self.letter)?);
        if found.cod != cod {
            return Err(denial::PRICE_CHANGED.into());
        }
        if let Some(sender) = found.sender.filter(|_| cod > 0) {
            let payment =
                post(books, sender, Draft { sender: Some(me), topic: "payment", ..Draft::default() })?;
            books.carry("mail paid", me, payment, &[Good::gold(cod)])?;
        }
        books.carry("mail taken", letters::owner(letter), me, goods)?;
        let is_empty = is_empty(books, letter)?;
        if is_empty && !found.is_from_player {
            return Ok(books.db.execute("DELETE FROM letters WHERE id = $1", &[&letter]).map(drop)?);
        }
        // What is left has been accepted, and perhaps paid for, so it never goes back.
        let expires_at = is_empty.then(|| letters::expiry(books));
        books.db.execute(
            "UPDATE letters SET cod = 0, unread = 0, expires_at = $2 WHERE id = $1",
            &[&letter, &expires_at],
        )?;
        Ok(())
    }
}

impl Errand for Read {
    fn run(&self, books: &mut Books<'_, '_>, me: CharacterId) -> Done {
        find(books, me, self.letter)?;
        Ok(books.db.execute("UPDATE letters SET unread = 0 WHERE id = $1", &[&self.letter]).map(drop)?)
    }
}

impl Errand for Return {
    fn run(&self, books: &mut Books<'_, '_>, me: CharacterId) -> Done {
        if !find(books, me, self.letter)?.can_expire || is_empty(books, self.letter)? {
            return Err(denial::NOT_RETURNABLE.into());
        }
        let changed = letters::end(books.db, self.letter)?;
        books.outdate(MAIL, changed);
        Ok(())
    }
}

impl Errand for Delete {
    fn run(&self, books: &mut Books<'_, '_>, me: CharacterId) -> Done {
        find(books, me, self.letter)?;
        if !is_empty(books, self.letter)? {
            return Err(denial::LETTER_NOT_EMPTY.into());
        }
        Ok(letters::end(books.db, self.letter).map(drop)?)
    }
}
