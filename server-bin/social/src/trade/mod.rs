//! Trade between two players: what clients and map instances say of it.
//!
//! There is no trade service. A module of each player's map instance holds one `Trade`, and tells the other its
//! whole `Side` on each change and every second, so a lost message only delays.

mod deal;
mod trading;

use serde::{Deserialize, Serialize};
use throng_realm_core::{CharacterId, InstanceId, Recipient, ServiceRegistry, message};
use throng_schema::record;

use self::trading::Trading;
use crate::denial::Denial;
use crate::errand::{GOLD, ITEM};
use crate::relay::{TradeRequested, TradeWithdrawn, words};

pub(crate) use self::deal::{Next, Side, Trade};

words! {
    "trade_request": Request { name: String }
    "trade_cancel": Cancel {}
    "trade_decline": Decline { name: String }
    "trade_item": OfferItem { item: String, count: u32 }
    "trade_gold": OfferGold { gold: i64 }
    "trade_accept": Accept { revision: u32 }

    "trade": Table { with: String, revision: u32, mine: Offer, theirs: Offer }
    "trade_closed": Closed { with: String, done: bool, reason: String, code: String, who: String }
}

record! {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    pub struct Offer { pub gold: i64, pub items: Vec<Stack>, pub accepted: bool }
}

record! {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    pub struct Stack { pub item: String, pub count: u32 }
}

pub(crate) fn register(registry: &mut ServiceRegistry) {
    registry.attach("map", |setup| {
        let trades =
            setup.counter("throng_trades_total", "Trades between players that the store committed.")?;
        Ok(move || Trading::new(trades.clone()))
    });
    registry.command::<Request>(Recipient::Map);
    registry.command::<Cancel>(Recipient::Map);
    registry.command::<Decline>(Recipient::Map);
    registry.command::<OfferItem>(Recipient::Map);
    registry.command::<OfferGold>(Recipient::Map);
    registry.command::<Accept>(Recipient::Map);
    registry.event::<TradeRequested>();
    registry.event::<TradeWithdrawn>();
    registry.event::<Table>();
    registry.event::<Closed>();
}

/// Why a trade or a request has ended with no change. The default is no reason.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Ending {
    pub(crate) reason: String,
    pub(crate) code: String,
    /// The player whose doing or whose bags it is, if it is one's.
    pub(crate) who: String,
}

impl Ending {
    /// For a reason that follows a name, as "has left" does.
    pub(crate) fn by(who: &str, Denial { code, reason }: Denial) -> Self {
        Self { reason: format!("{who} {reason}"), code: code.into(), who: who.into() }
    }
}

impl From<Denial> for Ending {
    fn from(Denial { code, reason }: Denial) -> Self {
        Self { reason: reason.into(), code: code.into(), who: String::new() }
    }
}

impl Closed {
    pub(crate) fn new(with: String, done: bool, Ending { reason, code, who }: Ending) -> Self {
        Self { with, done, reason, code, who }
    }
}

/// One who wants to trade.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Trader {
    pub(crate) character: CharacterId,
    pub(crate) name: String,
    pub(crate) instance: InstanceId,
    /// Drawn for one request, and used up by one trade. The two together name its ledger operation,
    /// so no late message can make a trade share an operation with an earlier one.
    pub(crate) nonce: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct TradeMessage {
    pub(crate) from: Trader,
    pub(crate) to: CharacterId,
    pub(crate) says: Says,
}
message!("map.trade": TradeMessage);

/// The numbers are the receiver's nonce.
#[derive(Serialize, Deserialize)]
pub(crate) enum Says {
    Request,
    Side(u64, Side),
    /// The sender has withdrawn or declined, or its trade has ended. If there was a transfer, it is settled.
    Over(u64, Ending),
}
