//! Operators' letters. One to all is a single row until each character looks, so it costs nothing for those who never return.

use throng_realm_core::CharacterId;
use throng_realm_core::store::{self, Db, Operation, replace_name};
use throng_rules::Economy;

use super::letters::{self, Draft, post};
use crate::errand::{Books, Done, Good};

pub(crate) fn deliver_gift(books: &mut Books<'_, '_>, to: CharacterId, text: &str, goods: &[Good]) -> Done {
    let letter =
        post(books, to, Draft { topic: "gift", text, expires: goods.is_empty(), ..Draft::default() })?;
    let add = |all: Operation, it: &Good| all.add(letter.clone(), &it.asset, it.amount);
    if goods.is_empty() {
        Ok(())
    } else {
        // An erasure could not find this operation, which concerns only the letter.
        let name: String = books.db.one("SELECT name FROM characters WHERE id = $1", &[&to])?;
        let text = replace_name(text, &name, &format!("character {}", to.0));
        books.apply(&format!("gift: {text}"), |none| goods.iter().fold(none, add))
    }
}

/// For those who exist now, and who look before a letter would have expired.
pub(crate) fn circulate(books: &mut Books<'_, '_>, text: &str, goods: &[Good]) -> Done {
    let (insert, expiry) = (
        "INSERT INTO circulars (body, sent_at, expires_at) VALUES ($1, $2, $3) RETURNING id",
        letters::expiry(books),
    );
    let circular: i64 = books.db.one(insert, &[&text, &books.now, &expiry])?;
    for Good { asset, amount } in goods {
        books.db.execute("INSERT INTO circular_goods VALUES ($1, $2, $3)", &[&circular, asset, amount])?;
    }
    Ok(())
}

pub(super) fn deliver(db: &mut Db, to: CharacterId) -> store::Result<()> {
    let due: Vec<(i64, String, u32)> = db.all(
        "SELECT id, body, (expires_at - sent_at) / 1000 FROM circulars
         WHERE expires_at > $2 AND sent_at >= (SELECT created_at FROM characters WHERE id = $1)
           AND NOT EXISTS (SELECT 1 FROM circular_deliveries WHERE character = $1 AND circular = circulars.id)
         ORDER BY id",
        &[&to, &db.now.millis()],
    )?;
    for (circular, text, seconds) in due {
        db.execute("INSERT INTO circular_deliveries VALUES ($1, $2)", &[&to, &circular])?;
        let goods = db.all("SELECT asset, amount FROM circular_goods WHERE circular = $1", &[&circular])?;
        let goods = Vec::from_iter(goods.into_iter().map(|(asset, amount)| Good { asset, amount }));
        let mut terms = Economy::default();
        terms.mail_seconds = seconds;
        deliver_gift(
            &mut Books::new(db, &format!("circular:{circular}:{}", to.0), &terms),
            to,
            &text,
            &goods,
        )?;
    }
    Ok(())
}
