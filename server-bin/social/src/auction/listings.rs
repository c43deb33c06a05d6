//! A listing's row, and how it ends.

use serde::{Deserialize, Serialize};
use throng_realm_core::store::{self, Db, Owner, Request};
use throng_realm_core::{CharacterId, Context, Module, Session, message, tell};
use throng_rules::Economy;

use super::{AUCTION, Listing, Mine, OwnAuctions};
use crate::errand::{Books, Done, Good, ITEM, Query, Sweep, Swept, percent};
use crate::limits::{LISTINGS, RAISE, SWEPT};
use crate::mail::{Draft, post};

/// A query for [`Row`]s, with the rest of its SQL.
macro_rules! select {
    ($rest:literal) => {
        concat!(
            "SELECT id, seller, seller_name, item, amount, start_price, buyout, bid, bidder, expires_at FROM listings ",
            $rest
        )
    };
}
pub(super) use select;

pub(super) struct Row {
    pub(super) id: i64,
    pub(super) seller: CharacterId,
    seller_name: String,
    item: String,
    count: u32,
    start: i64,
    pub(super) buyout: i64,
    bid: i64,
    pub(super) bidder: Option<CharacterId>,
    expires_at: i64,
}

pub(super) fn owner(listing: i64) -> Owner {
    Owner::Named(format!("auction:{listing}"))
}

/// What a search sorts by.
pub(super) fn unit_price(start: i64, buyout: i64, count: u32) -> i64 {
    (start.max(buyout) as u64).div_ceil(count.into()) as i64
}

impl Row {
    pub(super) fn all(
        db: &mut Db,
        sql: &'static str,
        values: &[&dyn store::Parameter],
    ) -> store::Result<Vec<Self>> {
        let row = |(id, seller, seller_name, item, count, start, buyout, bid, bidder, expires_at)| Self {
            id,
            seller,
            seller_name,
            item,
            count,
            start,
            buyout,
            bid,
            bidder,
            expires_at,
        };
        Ok(db.all(sql, values)?.into_iter().map(row).collect())
    }

    pub(super) fn unit_price(&self) -> i64 {
        unit_price(self.start, self.buyout, self.count)
    }

    pub(super) fn next_bid(&self) -> i64 {
        if self.bidder.is_none() { self.start } else { self.bid.saturating_add(percent(self.bid, RAISE)) }
    }

    pub(super) fn shown(self, now: i64) -> Listing {
        let (next_bid, Self { id, item, count, bid, buyout, .. }) = (self.next_bid(), &self);
        let seconds = ((self.expires_at - now).max(0) as u64).div_ceil(1000) as u32;
        let (id, item, count, bid, buyout) = (*id, item.clone(), *count, *bid, *buyout);
        Listing { id, item, count, seller: self.seller_name, bid, next_bid, buyout, seconds }
    }

    fn mail(&self, books: &mut Books<'_, '_>, to: CharacterId, topic: &str, goods: Good) -> Done {
        books.outdate(AUCTION, [to]);
        if goods.amount == 0 {
            return Ok(());
        }
        let letter = post(books, to, Draft { topic, about: &self.item, ..Draft::default() })?;
        books.carry(&format!("auction {topic}"), owner(self.id), letter, &[goods])
    }

    /// Sends the last bid back, and holds this one. The row is not written.
    pub(super) fn take_bid(&mut self, books: &mut Books<'_, '_>, bidder: CharacterId, gold: i64) -> Done {
        self.bidder.map_or(Ok(()), |outbid| self.mail(books, outbid, "outbid", Good::gold(self.bid)))?;
        (self.bidder, self.bid) = (Some(bidder), gold);
        books.outdate(AUCTION, [bidder, self.seller]);
        books.carry("auction bid", bidder, owner(self.id), &[Good::gold(gold)])
    }

    pub(super) fn end(self, books: &mut Books<'_, '_>) -> Done {
        books.db.execute("DELETE FROM listings WHERE id = $1", &[&self.id])?;
        let item = Good { asset: format!("{ITEM}{}", self.item), amount: self.count.into() };
        let Some(buyer) = self.bidder else { return self.mail(books, self.seller, "unsold", item) };
        let cut = percent(self.bid, books.terms.sale_percent);
        books.charge("auction cut", owner(self.id), cut)?;
        self.mail(books, buyer, "won", item)?;
        self.mail(books, self.seller, "sold", Good::gold(self.bid - cut))
    }
}

impl Query for Mine {
    type Found = OwnAuctions;

    fn find(&self, db: &mut Db, me: CharacterId) -> store::Result<OwnAuctions> {
        let now = db.now.millis();
        // The sum keeps the planner from walking all listings by their ends.
        let mut all = |sql| {
            Row::all(db, sql, &[&me, &LISTINGS])
                .map(|rows| rows.into_iter().map(|it| it.shown(now)).collect())
        };
        Ok(OwnAuctions {
            selling: all(select!("WHERE seller = $1 ORDER BY expires_at + 0 LIMIT $2"))?,
            bidding: all(select!("WHERE bidder = $1 ORDER BY expires_at + 0 LIMIT $2"))?,
        })
    }

    fn show<M: Module>(found: OwnAuctions, cx: &mut Context<M>, session: Session) {
        tell(cx, session, &found);
    }
}

#[derive(Serialize, Deserialize)]
pub struct EndAuctions(Economy);
message!("store.end_auctions": EndAuctions => store::Result<Swept>);

impl From<Economy> for EndAuctions {
    fn from(terms: Economy) -> Self {
        Self(terms)
    }
}

impl Sweep for EndAuctions {
    fn shortest(terms: &Economy) -> Option<u32> {
        terms.auction_seconds.iter().copied().min()
    }
}

impl Request for EndAuctions {
    type Outcome = Swept;

    fn run(&self, db: &mut Db) -> store::Result<Swept> {
        let (now, mut news) = (db.now.millis(), Vec::new());
        for row in
            Row::all(db, select!("WHERE expires_at <= $1 ORDER BY expires_at LIMIT $2"), &[&now, &SWEPT])?
        {
            let mut books = Books::new(db, &format!("auction:{}", row.id), &self.0);
            row.end(&mut books)?;
            news.extend(books.receipt.news);
        }
        let next: Option<i64> = db.one("SELECT min(expires_at) FROM listings", &[])?;
        Ok(Swept { news, next: next.map(|next| next - now) })
    }
}
