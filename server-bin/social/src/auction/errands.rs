//! Selling, bidding and buying.

use throng_realm_core::CharacterId;
use throng_rules::{Economy, Piece};

use super::listings::{self, Row, select};
use super::{AUCTION, Bid, Buy, Cancel, Sell};
use crate::denial;
use crate::errand::{Books, Changes, Done, Errand, GOLD, Good, ITEM, Verdict, losses, percent};
use crate::limits::LISTINGS;

/// One whose time is up is over, also before it has been swept.
fn open(books: &mut Books<'_, '_>, listing: i64) -> Done<Row> {
    let rows = Row::all(books.db, select!("WHERE id = $1 AND expires_at > $2"), &[&listing, &books.now])?;
    Ok(rows.into_iter().next().ok_or(denial::NO_LISTING)?)
}

fn of_another(books: &mut Books<'_, '_>, me: CharacterId, listing: i64) -> Done<Row> {
    Ok(Some(open(books, listing)?).filter(|row| row.seller != me).ok_or(denial::OWN_LISTING)?)
}

fn paying(gold: i64) -> Verdict<Option<(&'static str, Changes)>> {
    if gold > 0 { Ok(Some((AUCTION, vec![(GOLD.into(), -gold)]))) } else { Err(denial::BAD_PRICE) }
}

impl Sell {
    fn goods(&self) -> [Good; 1] {
        [Good { asset: format!("{ITEM}{}", self.item), amount: self.count.into() }]
    }
}

impl Errand for Sell {
    fn side(&self, terms: &Economy) -> Verdict<Option<(&'static str, Changes)>> {
        if self.start <= 0 || self.buyout != 0 && self.buyout < self.start {
            return Err(denial::BAD_PRICE);
        } else if !terms.auction_seconds.contains(&self.seconds) {
            return Err(denial::BAD_DURATION);
        }
        let fee = (GOLD.to_owned(), -percent(self.start, terms.listing_percent));
        Ok(Some((AUCTION, [losses(&self.goods())?, vec![fee]].concat())))
    }

    fn run(&self, books: &mut Books<'_, '_>, me: CharacterId) -> Done {
        let &Self { ref item, count, start, buyout, seconds } = self;
        if books.db.one::<i64>("SELECT count(*) FROM listings WHERE seller = $1", &[&me])? >= LISTINGS {
            return Err(denial::TOO_MANY_LISTINGS.into());
        }
        let (each, expires_at) =
            (listings::unit_price(start, buyout, count), books.now + 1000 * i64::from(seconds));
        let listing = books.db.one(
            "INSERT INTO listings (seller, seller_name, kind, item, amount, unit_price, start_price, buyout, bid, expires_at)
             VALUES ($1, (SELECT name FROM characters WHERE id = $1), $2, $3, $4, $5, $6, $7, 0, $8) RETURNING id",
            &[&me, &Piece::item_of(item), item, &count, &each, &start, &buyout, &expires_at],
        )?;
        books.outdate(AUCTION, [me]);
        books.carry("auction listed", me, listings::owner(listing), &self.goods())?;
        books.charge("auction fee", me, percent(start, books.terms.listing_percent))
    }
}

impl Errand for Bid {
    fn side(&self, _: &Economy) -> Verdict<Option<(&'static str, Changes)>> {
        paying(self.gold)
    }

    fn run(&self, books: &mut Books<'_, '_>, me: CharacterId) -> Done {
        let mut row = of_another(books, me, self.listing)?;
        if self.gold < row.next_bid() {
            return Err(denial::BID_TOO_LOW.into());
        } else if row.buyout > 0 && self.gold >= row.buyout {
            return Err(denial::BID_TOO_HIGH.into());
        }
        row.take_bid(books, me, self.gold)?;
        books.db.execute(
            "UPDATE listings SET bid = $2, bidder = $3 WHERE id = $1",
            &[&row.id, &self.gold, &me],
        )?;
        Ok(())
    }
}

impl Errand for Buy {
    fn side(&self, _: &Economy) -> Verdict<Option<(&'static str, Changes)>> {
        paying(self.gold)
    }

    fn run(&self, books: &mut Books<'_, '_>, me: CharacterId) -> Done {
        let mut row = of_another(books, me, self.listing)?;
        if self.gold != row.buyout {
            return Err(denial::PRICE_CHANGED.into());
        }
        row.take_bid(books, me, self.gold)?;
        row.end(books)
    }
}

impl Errand for Cancel {
    fn run(&self, books: &mut Books<'_, '_>, me: CharacterId) -> Done {
        let row =
            Some(open(books, self.listing)?).filter(|row| row.seller == me).ok_or(denial::NO_LISTING)?;
        if row.bidder.is_some() { Err(denial::HAS_BID.into()) } else { row.end(books) }
    }
}
