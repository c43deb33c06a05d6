//! The auction house. A listing is a row, and an owner in the ledger for its item and its highest bid.
//!
//! All that a player gains from it comes by mail, so no sale depends on who is online or has room.

mod errands;
mod listings;
mod search;

use serde::{Deserialize, Serialize};
use throng_realm_core::ServiceRegistry;
use throng_realm_core::store::Tables;

pub use self::listings::EndAuctions;
pub use self::search::FindListings;
use crate::errand::{errands, migrate, register_errands, register_query, register_sweeper};
use crate::relay::words;

const AUCTION: &str = "auction";

words! {
    "auction_search": Search { text: String, category: String, min_level: u32, max_level: u32, max_price: i64, after: String }
    "auction_mine": Mine {}
    "auction_sell": Sell { item: String, count: u32, start: i64, buyout: i64, seconds: u32 }
    "auction_bid": Bid { listing: i64, gold: i64 }
    "auction_buy": Buy { listing: i64, gold: i64 }
    "auction_cancel": Cancel { listing: i64 }

    "auctions": Auctions { listings: Vec<Listing>, next: String }
    "own_auctions": OwnAuctions { selling: Vec<Listing>, bidding: Vec<Listing> }
}

throng_schema::record! {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    pub struct Listing {
        pub id: i64,
        pub item: String,
        pub count: u32,
        pub seller: String,
        pub bid: i64,
        pub next_bid: i64,
        pub buyout: i64,
        pub seconds: u32,
    }
}

errands!("store.auction": Auctioning = Sell | Bid | Buy | Cancel);

pub(crate) fn register(registry: &mut ServiceRegistry) {
    let tables = migrate!(
        Tables::new("auction"),
        "CREATE TABLE listings (
             id " SERIAL ",
             seller BIGINT NOT NULL REFERENCES characters (id),
             seller_name TEXT NOT NULL, -- so that a page of a search reads no character
             kind " BYTEWISE " NOT NULL,
             item TEXT NOT NULL,
             amount BIGINT NOT NULL,
             unit_price BIGINT NOT NULL,
             start_price BIGINT NOT NULL,
             buyout BIGINT NOT NULL,
             bid BIGINT NOT NULL,
             bidder BIGINT REFERENCES characters (id),
             expires_at BIGINT NOT NULL
         );
         CREATE INDEX listings_by_kind ON listings (kind, unit_price, id);
         CREATE INDEX listings_by_expiry ON listings (expires_at);
         CREATE INDEX listings_by_seller ON listings (seller);
         CREATE INDEX listings_by_bidder ON listings (bidder) WHERE bidder IS NOT NULL;"
    );
    let tables = register_errands::<Auctioning>(registry, tables);
    let tables = register_query::<Mine>(registry, tables);
    let tables = register_sweeper::<EndAuctions>(registry, tables);
    let tables = search::register(registry, tables);
    registry.tables(tables);
    registry.event::<Auctions>();
    registry.event::<OwnAuctions>();
}
