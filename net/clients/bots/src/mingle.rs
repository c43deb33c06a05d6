//! Whispers to other bots and trades with them, on other channels if there are any.

use std::sync::{Arc, Mutex, PoisonError};

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use throng_client::{Event, Session};
use throng_schema::decode;

use super::Outcome;

/// Ticks between two approaches, which keeps within the realm's rates.
const PAUSE: std::ops::Range<u32> = 75..150;
/// Ticks for which the offers must stand before it accepts, so that acceptances seldom cross changes.
const THINK_TICKS: u32 = 8;
/// Ticks after which it cancels a trade that does not move.
const PATIENCE_TICKS: u32 = 150;
/// Ticks after a trade by which its purse has surely been shown.
const PURSE_TICKS: u32 = 30;

/// What a bot has done with others, as the server confirmed it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Dealings {
    /// Whispers that it received.
    pub whispers: u32,
    /// Trades that were committed.
    pub trades: u32,
    /// Those of them with a bot on another channel.
    pub distant_trades: u32,
    /// The gold that they brought it, less what they cost.
    pub traded_gold: i64,
}

/// Bots that know of one another. Clones share it.
#[derive(Clone, Default)]
pub struct Circle(Arc<Mutex<Vec<(String, u32)>>>);

impl Circle {
    /// Each one's name and channel.
    fn members(&self) -> std::sync::MutexGuard<'_, Vec<(String, u32)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Deserialize)]
struct Offer {
    gold: i64,
    items: Vec<(String, u32)>,
    accepted: bool,
}

#[derive(Deserialize)]
struct Table {
    _with: String,
    revision: u32,
    mine: Offer,
    theirs: Offer,
}

#[derive(Default)]
pub(super) struct Mingle {
    pub(super) circle: Circle,
    channel: u32,
    items: Vec<(String, u32)>,
    refreshed: bool,
    asked_by: Option<String>,
    table: Option<Table>,
    offered: bool,
    /// Ticks since its trade last changed.
    calm: u32,
    pause: u32,
}

impl Mingle {
    pub(super) fn observe(
        &mut self,
        session: &Session,
        event: &Event,
        outcome: &mut Outcome,
    ) -> Result<(), String> {
        match (event, session.schema()) {
            (Event::Owner { kind, payload, .. }, Some(schema)) => {
                let name = &schema.events[usize::from(kind.0)].name;
                let heard = self.hear(&outcome.name, name, payload, &mut outcome.dealings);
                return heard.ok_or_else(|| format!("the event `{name}` is not the stock game's"));
            }
            // A trade ends with its avatar's stay.
            (Event::Entered | Event::Reconnecting(_), _) => {
                (self.table, self.offered, self.refreshed) = (None, false, false);
            }
            _ => {}
        }
        Ok(())
    }

    fn hear(&mut self, me: &str, event: &str, payload: &[u8], done: &mut Dealings) -> Option<()> {
        match event {
            "channel" => {
                self.channel = decode::<(String, u32)>(payload).ok()?.1;
                let mut members = self.circle.members();
                members.retain(|(name, _)| name != me);
                members.push((me.to_owned(), self.channel));
            }
            "bags" => self.items = decode::<(u32, Vec<(String, u32)>, Vec<String>)>(payload).ok()?.1,
            "chat" => {
                let [channel, _, to, _] = decode::<[String; 4]>(payload).ok()?;
                done.whispers += u32::from(channel == "whisper" && to == me);
            }
            "trade_requested" => self.asked_by = Some(decode::<(String, u32)>(payload).ok()?.0),
            "trade" => (self.table, self.calm) = (Some(decode(payload).ok()?), 0),
            "trade_closed" => {
                let (with, committed, _) = decode::<(String, bool, [String; 3])>(payload).ok()?;
                if let Some(table) = self.table.take().filter(|_| committed) {
                    let is_distant =
                        |(name, channel): &(String, u32)| *name == with && *channel != self.channel;
                    done.trades += 1;
                    done.distant_trades += u32::from(self.circle.members().iter().any(is_distant));
                    done.traded_gold = done.traded_gold.saturating_add(table.theirs.gold - table.mine.gold);
                }
                (self.offered, self.calm) = (false, 0);
            }
            _ => {}
        }
        Some(())
    }

    pub(super) fn is_at_rest(&self) -> bool {
        self.table.is_none() && self.calm >= PURSE_TICKS
    }

    /// Plays one tick. One that is `leaving` begins nothing.
    pub(super) fn act(&mut self, session: &mut Session, me: &str, leaving: bool, random: &mut Rng) {
        let purse = session.schema().and_then(|schema| schema.field("purse.gold"));
        let gold: i64 =
            session.stay().zip(purse).and_then(|(stay, purse)| stay.replica().own(purse)).unwrap_or(0);
        // A command that is held back or refused costs only this trade, so no error is kept.
        if !std::mem::replace(&mut self.refreshed, true) {
            self.pause = random.u32(PAUSE);
            let _ = session.command("refresh", &());
        }
        self.calm += 1;
        let asked_by = self.asked_by.take();
        if let Some(Table { revision, mine, theirs, .. }) = &self.table {
            if !std::mem::replace(&mut self.offered, true) && !leaving {
                let _ = session.command("trade_gold", &random.i64(gold.min(1)..=gold - gold / 2));
                if let Some((item, count)) = random.choice(&self.items) {
                    let _ = session.command("trade_item", &(item, random.u32(0..=*count)));
                }
            }
            let is_even = mine.gold == theirs.gold && mine.items == theirs.items;
            if self.calm == THINK_TICKS && !mine.accepted && !is_even {
                let _ = session.command("trade_accept", revision);
            } else if self.calm.is_multiple_of(if is_even { 4 * THINK_TICKS } else { PATIENCE_TICKS }) {
                let _ = session.command("trade_cancel", &());
            }
        } else if leaving {
        } else if let Some(name) = asked_by {
            let _ = session.command("trade_request", &name);
        } else if self.pause > 0 {
            self.pause -= 1;
        } else if let Some(other) = self.choose(me, random) {
            self.pause = random.u32(PAUSE);
            let _ = session.command("whisper", &(&other, format!("I have {gold} gold")));
            if gold > 0 || !self.items.is_empty() {
                let _ = session.command("trade_request", &other);
            }
        }
    }

    pub(super) fn choose(&self, me: &str, random: &mut Rng) -> Option<String> {
        let members = self.circle.members();
        let drawn = (0..4).filter_map(|_| random.choice(&*members)).filter(|(name, _)| name != me);
        drawn.max_by_key(|(_, channel)| *channel != self.channel).map(|(name, _)| name.clone())
    }
}
