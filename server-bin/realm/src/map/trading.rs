//! A map instance's part in trades: requests, and carrying out what each [`Trade`] says is next.

use std::collections::BTreeMap;

use throng_schema::EntityId;
use throng_sim::{OpId, Proposal};

use super::instance::Instance;
use super::writes::insist;
use crate::bus::{Address, Message};
use crate::chat::{TOO_FAST, Word, other_player, relay};
use crate::clock::Time;
use crate::gateway::vocabulary::{Asked, Player, deny, tell};
use crate::limits::{INVITATION, INVITATIONS, TRADE_BEAT};
use crate::messages::Session;
use crate::pace::Paces;
use crate::service::{Context, Routes};
use crate::store::{CharacterId, Fence, Settled};
use crate::trade::{
    Accept, Cancel, Closed, GOLD, ITEM, Next, OfferGold, OfferItem, Parley, Request, Says, Side, Table,
    Trade, TradeRequested, Trader,
};

type Verdict = Result<(), String>;

const NO_TRADE: &str = "no trade is open";

struct Open {
    trade: Trade,
    avatar: EntityId,
    session: Session,
    /// The avatar's reservation, which heads its character's queue of operations.
    held: Option<OpId>,
    said: Option<Side>,
    shown: Option<Table>,
}

/// A request that a character here has made.
struct Asking {
    me: Trader,
    whom: CharacterId,
    name: String,
    at: Address,
    until: Time,
}

pub(super) struct Trading {
    open: BTreeMap<CharacterId, Open>,
    asking: BTreeMap<CharacterId, Asking>,
    /// By who is asked, and by whom.
    asked: BTreeMap<(CharacterId, CharacterId), (Trader, Time)>,
    requests: Paces<CharacterId>,
}

impl Default for Trading {
    fn default() -> Self {
        let (open, asking, asked) = Default::default();
        Self { open, asking, asked, requests: Paces::new(INVITATIONS) }
    }
}

impl Trading {
    pub(super) fn routes(routes: &mut Routes<Instance>) {
        routes.on(|this, cx, _, asked: Asked<Request>| this.obey(cx, asked, Instance::request));
        routes.on(|this, cx, _, asked: Asked<Cancel>| this.obey(cx, asked, Instance::cancel));
        routes.on(|this, cx, _, asked: Asked<OfferGold>| {
            this.obey(cx, asked, |this, _, player, OfferGold { gold }| this.offer(player, GOLD, gold));
        });
        routes.on(|this, cx, _, asked: Asked<OfferItem>| {
            this.obey(cx, asked, |this, _, player, it| {
                this.offer(player, &format!("{ITEM}{}", it.item), it.count.into())
            });
        });
        routes.on(|this, cx, _, asked: Asked<Accept>| {
            this.obey(cx, asked, |this, _, player, Accept { revision }| {
                this.trading.open.get_mut(&player.character).ok_or(NO_TRADE)?.trade.accept(revision)
            });
        });
        routes.on(Instance::parley);
    }

    /// An avatar's reservation has reached the head of its queue. Returns whether a trade has taken it.
    pub(super) fn hold(&mut self, fence: Fence, deal: u64, op: OpId) -> bool {
        let open = self.open.get_mut(&fence.character).filter(|it| it.trade.me.nonce == deal);
        open.is_some_and(|open| open.trade.reserved(fence) && open.held.replace(op).is_none())
    }
}

impl Instance {
    fn obey<C: Message>(
        &mut self,
        cx: &mut Context<Self>,
        Asked { player, command }: Asked<C>,
        act: fn(&mut Self, &mut Context<Self>, &Player, C) -> Verdict,
    ) {
        let verdict = match self.seat_of(player.character) {
            Some((_, session)) if session == player.session => act(self, cx, &player, command),
            _ => Err("you are on no map".into()),
        };
        match verdict {
            Ok(()) => self.advance_trade(cx, player.character),
            Err(reason) => deny::<C, _>(cx, player.session, reason),
        }
    }

    fn seat_of(&self, character: CharacterId) -> Option<(EntityId, Session)> {
        self.avatar_of(character).zip(self.residents.get(&character)?.session)
    }

    fn request(&mut self, cx: &mut Context<Self>, player: &Player, Request { name }: Request) -> Verdict {
        let character = player.character;
        let (other, _) = other_player(cx, player, &name)?;
        match self.trading.open.get(&character) {
            Some(open) if open.trade.them.character == other.character => return Ok(()),
            Some(_) => return Err("you are already trading".into()),
            None => {}
        }
        // Below 2^63, for the store.
        let fresh = u64::from_le_bytes(cx.random()) >> 1;
        let mut me = Trader { character, name: player.name.clone(), instance: self.id, nonce: fresh };
        let asked = self.trading.asked.remove(&(character, other.character));
        if let Some((them, _)) =
            asked.filter(|(them, until)| cx.now < *until && them.instance == other.instance)
        {
            self.open_trade(cx, me, them);
            return Ok(());
        }
        if !self.trading.requests.take(cx.now, character) {
            return Err(TOO_FAST.into());
        }
        // The answer to the first time of asking may be on its way.
        if let Some(again) = self.trading.asking.get(&character).filter(|it| it.whom == other.character) {
            me.nonce = again.me.nonce;
        }
        let at = Address::map(other.instance);
        let parley = Parley { from: me.clone(), to: other.character, says: Says::Request };
        cx.try_send(at, parley).map_err(|_| "that player cannot be reached just now")?;
        let asking =
            Asking { me, whom: other.character, name: other.name.clone(), at, until: cx.now + INVITATION };
        self.trading.asking.insert(character, asking);
        Ok(())
    }

    fn cancel(&mut self, cx: &mut Context<Self>, player: &Player, _: Cancel) -> Verdict {
        let character = player.character;
        if let Some(open) = self.trading.open.get_mut(&character) {
            open.trade.quit(format!("{} has cancelled", player.name));
            return Ok(());
        }
        if let Some(Asking { me, whom, at, .. }) = self.trading.asking.remove(&character) {
            cx.send(
                at,
                Parley { from: me, to: whom, says: Says::Over(0, format!("{} has cancelled", player.name)) },
            );
        }
        let me = Trader { character, name: player.name.clone(), instance: self.id, nonce: 0 };
        let mine = (character, CharacterId(i64::MIN))..=(character, CharacterId(i64::MAX));
        for (_, (them, _)) in self.trading.asked.extract_if(mine, |_, _| true) {
            say(cx, &me, &them, Says::Over(them.nonce, format!("{} has declined", player.name)));
        }
        Ok(())
    }

    fn offer(&mut self, player: &Player, asset: &str, amount: i64) -> Verdict {
        let open = self.trading.open.get_mut(&player.character).ok_or(NO_TRADE)?;
        let held = self.residents[&player.character].writes.balances.get(asset).copied().unwrap_or(0);
        match amount {
            ..0 => Err("an offer cannot be less than nothing".into()),
            _ if amount > held => Err("you do not have that much".into()),
            _ => open.trade.offer(asset, amount),
        }
    }

    fn parley(&mut self, cx: &mut Context<Self>, _: Address, Parley { from, to, says }: Parley) {
        let Trading { open, asking, asked, .. } = &mut self.trading;
        let is_free = !open.contains_key(&to);
        let trade = open.get_mut(&to).map(|open| &mut open.trade).filter(|it| it.them.nonce == from.nonce);
        let wish = asking.get(&to).filter(|it| it.whom == from.character && cx.now < it.until);
        let refuse = |cx: &mut Context<Self>, nonce, reason: &str| {
            let me = Trader { character: to, name: String::new(), instance: from.instance, nonce };
            say(cx, &me, &from, Says::Over(from.nonce, reason.into()));
        };
        match (says, trade, wish.map(|wish| wish.me.clone())) {
            (Says::Request, Some(_), _) => {}
            (Says::Request, None, _) if !is_free => refuse(cx, 0, "that player is busy"),
            // Their requests have crossed.
            (Says::Request, None, Some(me)) => self.open_trade(cx, me, from),
            (Says::Request, None, None) => match self.seat_of(to) {
                Some((_, session)) => {
                    let requested =
                        TradeRequested { from: from.name.clone(), seconds: INVITATION.as_secs() as u32 };
                    relay(cx, from.character, [session], &Word::Requested(requested));
                    self.trading.asked.insert((to, from.character), (from, cx.now + INVITATION));
                }
                None => refuse(cx, 0, "that player has left"),
            },
            (Says::Side(nonce, side), Some(trade), _) if nonce == trade.me.nonce => trade.hear(side, cx.now),
            (Says::Side(nonce, side), None, Some(me)) if nonce == me.nonce && is_free => {
                self.open_trade(cx, me, from);
                self.trading.open.entry(to).and_modify(|open| open.trade.hear(side, cx.now));
            }
            (Says::Side(nonce, _), ..) => refuse(cx, nonce, "the other player is not in this trade"),
            (Says::Over(nonce, reason), Some(trade), _) if [0, trade.me.nonce].contains(&nonce) => {
                trade.quit(reason)
            }
            (Says::Over(nonce, reason), _, wish) => {
                let withdrawn = asked.get(&(to, from.character)).is_some_and(|it| it.0.nonce == from.nonce);
                let with = match wish {
                    Some(me) if me.nonce == nonce => asking.remove(&to).map(|it| it.name),
                    _ if withdrawn => asked.remove(&(to, from.character)).and(None),
                    _ => None,
                };
                if let Some((with, (_, session))) = with.zip(self.seat_of(to)) {
                    tell(cx, session, &Closed { with, done: false, reason });
                }
            }
        }
        self.advance_trade(cx, to);
    }

    fn open_trade(&mut self, cx: &mut Context<Self>, me: Trader, them: Trader) {
        let (character, nonce) = (me.character, me.nonce);
        self.trading.asking.remove(&character);
        self.trading.asked.remove(&(character, them.character));
        let Some((avatar, session)) = self.seat_of(character) else {
            return say(cx, &me, &them, Says::Over(them.nonce, "that player has left".into()));
        };
        let trade = Trade::new(me, them, cx.now);
        self.trading
            .open
            .insert(character, Open { trade, avatar, session, held: None, said: None, shown: None });
        cx.after(TRADE_BEAT, move |this, cx| this.beat(cx, character, nonce));
    }

    fn beat(&mut self, cx: &mut Context<Self>, character: CharacterId, nonce: u64) {
        if let Some(open) = self.trading.open.get_mut(&character).filter(|it| it.trade.me.nonce == nonce) {
            open.said = None;
            self.advance_trade(cx, character);
            cx.after(TRADE_BEAT, move |this, cx| this.beat(cx, character, nonce));
        }
    }

    /// Each heartbeat.
    pub(super) fn forget_requests(&mut self, now: Time) {
        self.trading.asking.retain(|character, it| now < it.until && self.residents.contains_key(character));
        self.trading.asked.retain(|_, (_, until)| now < *until);
    }

    /// Does whatever is next for this character's trade, if it has one.
    pub(super) fn advance_trade(&mut self, cx: &mut Context<Self>, character: CharacterId) {
        let seat = self.seat_of(character);
        let Some(open) = self.trading.open.get_mut(&character) else { return };
        let trade = &mut open.trade;
        if seat != Some((open.avatar, open.session)) {
            trade.quit(format!("{} has left", trade.me.name));
        }
        match trade.next(cx.now) {
            Next::Wait => {}
            Next::Propose(changes) => {
                let proposal = Proposal { deal: trade.me.nonce, changes, reason: "trade".into() };
                self.inputs.push(self.supplies.game.get().message(open.avatar, &proposal));
            }
            Next::Settle(transfer) => {
                self.residents.entry(character).and_modify(|it| it.writes.sent = Some(transfer.clone()));
                insist(cx, transfer, move |this, cx, settled| this.close_trade(cx, character, Some(settled)));
            }
            Next::Drop => return self.close_trade(cx, character, None),
        }
        if open.said.as_ref() != Some(trade.side()) {
            open.said = Some(trade.side().clone());
            say(cx, &trade.me, &trade.them, Says::Side(trade.them.nonce, trade.side().clone()));
        }
        let table = trade.table();
        if open.shown.as_ref() != Some(&table) {
            tell(cx, open.session, &table);
            open.shown = Some(table);
        }
    }

    pub(super) fn decline_trade(
        &mut self,
        cx: &mut Context<Self>,
        character: CharacterId,
        deal: u64,
        why: &str,
    ) {
        if let Some(open) = self.trading.open.get_mut(&character).filter(|it| it.trade.me.nonce == deal) {
            open.trade.quit(format!("{}: {why}", open.trade.me.name));
            self.advance_trade(cx, character);
        }
    }

    fn close_trade(&mut self, cx: &mut Context<Self>, character: CharacterId, settled: Option<Settled>) {
        let Some(Open { trade, avatar, session, held, .. }) = self.trading.open.remove(&character) else {
            return;
        };
        let outcome = match settled {
            Some(Settled::Committed(balances)) if !balances.is_empty() => Ok(balances),
            Some(Settled::Refused(reason)) => Err(reason),
            // It may be either side's fence. If it is this one's, the next save finds that out.
            Some(Settled::Fenced) => Err("one of the players has left".into()),
            Some(Settled::Committed(_)) | None => Err(trade.why_it_ended().into()),
        };
        let (done, reason) = (outcome.is_ok(), outcome.as_ref().err().cloned().unwrap_or_default());
        if done && trade.me.character < trade.them.character {
            self.supplies.metrics.trades.add(1);
        }
        say(cx, &trade.me, &trade.them, Says::Over(trade.them.nonce, reason.clone()));
        tell(cx, session, &Closed { with: trade.them.name, done, reason });
        if let Some(op) = held {
            self.settled(
                cx,
                character,
                avatar,
                op,
                outcome.map_or_else(Settled::Refused, Settled::Committed),
            );
        }
    }
}

fn say(cx: &mut Context<Instance>, me: &Trader, them: &Trader, says: Says) {
    cx.send(Address::map(them.instance), Parley { from: me.clone(), to: them.character, says });
}
