//! A map instance's part in trades: requests, and carrying out what each [`Trade`] says is next.

use std::collections::BTreeMap;

use throng_kernel::{OpId, Proposal};
use throng_schema::EntityId;

use super::instance::Instance;
use super::writes::insist;
use crate::account::names;
use crate::bus::{Address, Message};
use crate::chat::{Word, other_player, relay};
use crate::clock::Time;
use crate::denial::{self, Denial};
use crate::gateway::vocabulary::{Asked, Player, confirm, deny, tell};
use crate::limits::{INVITATION, INVITATIONS, TRADE_BEAT};
use crate::messages::Session;
use crate::pace::Paces;
use crate::service::{Context, Routes};
use crate::store::{CharacterId, Fence, Settled};
use crate::trade::{
    Accept, Cancel, Closed, Decline, Ending, GOLD, ITEM, Next, OfferGold, OfferItem, Parley, Request, Says,
    Side, Table, Trade, TradeRequested, TradeWithdrawn, Trader,
};

type Verdict = Result<(), Denial>;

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

impl Asking {
    fn withdraw(self, cx: &mut Context<Instance>, why: Denial) {
        let says = Says::Over(0, Ending::by(&self.me.name, why));
        cx.send(self.at, Parley { from: self.me, to: self.whom, says });
    }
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
        routes.on(|this, cx, _, asked: Asked<Decline>| this.obey(cx, asked, Instance::decline));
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
                this.trading.open.get_mut(&player.character).ok_or(denial::NO_TRADE)?.trade.accept(revision)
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
            _ => Err(denial::NO_MAP),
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
            Some(_) => return Err(denial::ALREADY_TRADING),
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
            return Err(denial::TOO_FAST);
        }
        // The answer to the first time of asking may be on its way.
        if let Some(again) = self.trading.asking.get(&character).filter(|it| it.whom == other.character) {
            me.nonce = again.me.nonce;
        }
        let at = Address::map(other.instance);
        let parley = Parley { from: me.clone(), to: other.character, says: Says::Request };
        cx.try_send(at, parley).map_err(|_| denial::PLAYER_UNREACHABLE)?;
        let asking =
            Asking { me, whom: other.character, name: other.name.clone(), at, until: cx.now + INVITATION };
        if let Some(earlier) =
            self.trading.asking.insert(character, asking).filter(|it| it.whom != other.character)
        {
            earlier.withdraw(cx, denial::CANCELLED);
        }
        confirm::<Request, _>(cx, player.session, &other.name);
        Ok(())
    }

    fn cancel(&mut self, cx: &mut Context<Self>, player: &Player, _: Cancel) -> Verdict {
        match self.trading.open.get_mut(&player.character) {
            Some(open) => open.trade.quit(Ending::by(&player.name, denial::CANCELLED)),
            None => _ = self.end_requests(cx, player, |_| true),
        }
        Ok(())
    }

    /// Ends whatever there is with one player, and nothing else.
    fn decline(&mut self, cx: &mut Context<Self>, player: &Player, Decline { name }: Decline) -> Verdict {
        let key = names::key(name.trim());
        let is_meant = |name: &str| names::key(name) == key;
        match self.trading.open.get_mut(&player.character).filter(|it| is_meant(&it.trade.them.name)) {
            Some(open) => open.trade.quit(Ending::by(&player.name, denial::CANCELLED)),
            None => self.end_requests(cx, player, is_meant).then_some(()).ok_or(denial::NO_REQUEST)?,
        }
        Ok(())
    }

    /// Withdraws and declines the requests between a player and those who are meant. Returns whether there were any.
    fn end_requests(
        &mut self,
        cx: &mut Context<Self>,
        player: &Player,
        is_meant: impl Fn(&str) -> bool,
    ) -> bool {
        let (character, mut any) = (player.character, false);
        for (_, asking) in self.trading.asking.extract_if(character..=character, |_, it| is_meant(&it.name)) {
            asking.withdraw(cx, denial::CANCELLED);
            any = true;
        }
        let me = Trader { character, name: player.name.clone(), instance: self.id, nonce: 0 };
        let mine = (character, CharacterId(i64::MIN))..=(character, CharacterId(i64::MAX));
        for (_, (them, _)) in self.trading.asked.extract_if(mine, |_, (them, _)| is_meant(&them.name)) {
            say(cx, &me, &them, Says::Over(them.nonce, Ending::by(&player.name, denial::DECLINED)));
            any = true;
        }
        any
    }

    fn offer(&mut self, player: &Player, asset: &str, amount: i64) -> Verdict {
        let open = self.trading.open.get_mut(&player.character).ok_or(denial::NO_TRADE)?;
        let held = self.residents[&player.character].writes.balances.get(asset).copied().unwrap_or(0);
        match amount {
            ..0 => Err(denial::NEGATIVE_OFFER),
            _ if amount > held => Err(denial::NOT_HELD),
            _ => open.trade.offer(asset, amount),
        }
    }

    fn parley(&mut self, cx: &mut Context<Self>, _: Address, Parley { from, to, says }: Parley) {
        let Trading { open, asking, asked, .. } = &mut self.trading;
        let is_free = !open.contains_key(&to);
        let trade = open.get_mut(&to).map(|open| &mut open.trade).filter(|it| it.them.nonce == from.nonce);
        let wish = asking.get(&to).filter(|it| it.whom == from.character && cx.now < it.until);
        let refuse = |cx: &mut Context<Self>, nonce, denial: Denial| {
            let me = Trader { character: to, name: String::new(), instance: from.instance, nonce };
            say(cx, &me, &from, Says::Over(from.nonce, denial.into()));
        };
        match (says, trade, wish.map(|wish| wish.me.clone())) {
            (Says::Request, Some(_), _) => {}
            (Says::Request, None, _) if !is_free => refuse(cx, 0, denial::PARTNER_BUSY),
            // Their requests have crossed.
            (Says::Request, None, Some(me)) => self.open_trade(cx, me, from),
            (Says::Request, None, None) => match self.seat_of(to) {
                Some((_, session)) => {
                    let requested =
                        TradeRequested { from: from.name.clone(), seconds: INVITATION.as_secs() as u32 };
                    relay(cx, from.character, [session], &Word::Requested(requested));
                    self.trading.asked.insert((to, from.character), (from, cx.now + INVITATION));
                }
                None => refuse(cx, 0, denial::PARTNER_LEFT),
            },
            (Says::Side(nonce, side), Some(trade), _) if nonce == trade.me.nonce => trade.hear(side, cx.now),
            (Says::Side(nonce, side), None, Some(me)) if nonce == me.nonce && is_free => {
                self.open_trade(cx, me, from);
                self.trading.open.entry(to).and_modify(|open| open.trade.hear(side, cx.now));
            }
            (Says::Side(nonce, _), ..) => refuse(cx, nonce, denial::NOT_IN_THIS_TRADE),
            (Says::Over(nonce, reason), Some(trade), _) if [0, trade.me.nonce].contains(&nonce) => {
                trade.quit(reason)
            }
            (Says::Over(nonce, ending), _, Some(me)) if me.nonce == nonce => {
                if let Some((Asking { name, .. }, (_, session))) = asking.remove(&to).zip(self.seat_of(to)) {
                    tell(cx, session, &Closed::new(name.clone(), false, Ending { who: name, ..ending }));
                }
            }
            (Says::Over(..), ..) => {
                let key = (to, from.character);
                let withdrawn = asked.extract_if(key..=key, |_, it| it.0.nonce == from.nonce).next();
                if let Some((_, (_, session))) = withdrawn.zip(self.seat_of(to)) {
                    relay(
                        cx,
                        from.character,
                        [session],
                        &Word::Withdrawn(TradeWithdrawn { from: from.name }),
                    );
                }
            }
        }
        self.advance_trade(cx, to);
    }

    fn open_trade(&mut self, cx: &mut Context<Self>, me: Trader, them: Trader) {
        let (character, nonce) = (me.character, me.nonce);
        if let Some(other) = self.trading.asking.remove(&character).filter(|it| it.whom != them.character) {
            other.withdraw(cx, denial::CANCELLED);
        }
        self.trading.asked.remove(&(character, them.character));
        let Some((avatar, session)) = self.seat_of(character) else {
            return say(cx, &me, &them, Says::Over(them.nonce, denial::PARTNER_LEFT.into()));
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
    pub(super) fn forget_requests(&mut self, cx: &mut Context<Self>) {
        self.trading.asking.retain(|_, it| cx.now < it.until);
        let left = self.trading.asking.extract_if(.., |character, _| !self.residents.contains_key(character));
        left.for_each(|(_, asking)| asking.withdraw(cx, denial::LEFT));
        self.trading.asked.retain(|_, (_, until)| cx.now < *until);
    }

    /// Does whatever is next for this character's trade, if it has one.
    pub(super) fn advance_trade(&mut self, cx: &mut Context<Self>, character: CharacterId) {
        let seat = self.seat_of(character);
        let Some(open) = self.trading.open.get_mut(&character) else { return };
        let trade = &mut open.trade;
        if seat != Some((open.avatar, open.session)) {
            trade.quit(Ending::by(&trade.me.name, denial::LEFT));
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
        Denial { code, reason }: Denial,
    ) {
        if let Some(open) = self.trading.open.get_mut(&character).filter(|it| it.trade.me.nonce == deal) {
            let who = open.trade.me.name.clone();
            open.trade.quit(Ending { reason: format!("{who}: {reason}"), code: code.into(), who });
            self.advance_trade(cx, character);
        }
    }

    fn close_trade(&mut self, cx: &mut Context<Self>, character: CharacterId, settled: Option<Settled>) {
        let Some(Open { trade, avatar, session, held, .. }) = self.trading.open.remove(&character) else {
            return;
        };
        let outcome = match settled {
            Some(Settled::Committed(balances)) if !balances.is_empty() => Ok(balances),
            Some(Settled::Refused(reason)) => Err(denial::STORE_REFUSED.saying(reason).into()),
            // It may be either side's fence. If it is this one's, the next save finds that out.
            Some(Settled::Fenced) => Err(denial::EITHER_LEFT.into()),
            Some(Settled::Committed(_)) | None => Err(trade.why_it_ended()),
        };
        let (done, ending) = (outcome.is_ok(), outcome.as_ref().err().cloned().unwrap_or_default());
        if done && trade.me.character < trade.them.character {
            self.supplies.metrics.trades.add(1);
        }
        say(cx, &trade.me, &trade.them, Says::Over(trade.them.nonce, ending.clone()));
        tell(cx, session, &Closed::new(trade.them.name, done, ending));
        if let Some(op) = held {
            self.settled(
                cx,
                character,
                avatar,
                op,
                outcome.map_or_else(|ending| Settled::Refused(ending.reason), Settled::Committed),
            );
        }
    }
}

fn say(cx: &mut Context<Instance>, me: &Trader, them: &Trader, says: Says) {
    cx.send(Address::map(them.instance), Parley { from: me.clone(), to: them.character, says });
}
