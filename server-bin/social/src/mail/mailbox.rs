//! Showing a player their letters.

use throng_realm_core::store::{self, Db};
use throng_realm_core::{CharacterId, Context, Module, Session, tell};
use throng_schema::{encode, limits::OWNER_EVENT_BYTES};

use super::{Letter, Mailbox, Open, circulars, letters};
use crate::errand::{Good, Query};
use crate::limits::PAGE;

impl Query for Open {
    type Found = Mailbox;

    fn find(&self, db: &mut Db, me: CharacterId) -> store::Result<Mailbox> {
        circulars::deliver(db, me)?;
        let (total, unread) = db.one(
            "SELECT count(*), count(CASE WHEN unread = 1 THEN 1 END) FROM letters WHERE recipient = $1",
            &[&me],
        )?;
        type Row = (i64, Option<String>, String, String, String, i64, bool, Option<i64>);
        let rows: Vec<Row> = db.all(
            "SELECT id, (SELECT name FROM characters WHERE id = sender), topic, about, body, cod, unread, expires_at
             FROM letters WHERE recipient = $1 ORDER BY sent_at DESC, id DESC LIMIT $2 OFFSET $3",
            &[&me, &(PAGE as i64), &self.skip],
        )?;
        let (mut mailbox, mut room) =
            (Mailbox { total, unread, skip: self.skip, letters: Vec::new() }, OWNER_EVENT_BYTES - 32);
        for (id, from, topic, about, text, cod, unread, expires_at) in rows {
            let (from, goods) = (from.unwrap_or_default(), Good::held_by(db, letters::owner(id))?);
            let seconds = expires_at.map_or(0, |at| ((at - db.now.millis()) / 1000).max(1) as u32);
            let letter = Letter { id, from, topic, about, text, cod, goods, seconds, unread };
            let Some(left) = room.checked_sub(encode(&letter).len()) else { break };
            room = left;
            mailbox.letters.push(letter);
        }
        Ok(mailbox)
    }

    fn show<M: Module>(mailbox: Mailbox, cx: &mut Context<M>, session: Session) {
        tell(cx, session, &mailbox);
    }
}
