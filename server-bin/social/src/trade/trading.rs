//! A module of each map instance: its players' requests, and carrying out what each [`Trade`] says is next.

use std::collections::BTreeMap;

use throng_kernel::Proposal;
use throng_realm_core::store::Settled;
use throng_realm_core::{
    Address, Asked, CharacterId, Context, Counter, MapEvent, MapView, Message, Module, Paces, Player, Routes,
    Session, Time, Whereabouts, confirm, deny, name_key, tell,
};
use throng_rules::Piece;
use throng_schema::EntityId;

use super::{
    Accept, Cancel, Closed, Decline, Ending, GOLD, ITEM, Next, OfferGold, OfferItem, Request, Says, Side,
    Table, Trade, TradeMessage, Trader,
};
use crate::denial::{self, Denial};
use crate::limits::{INVITATION, INVITATIONS, TRADE_BEAT, WAITING_ERRANDS};
use crate::relay::{TradeRequested, TradeWithdrawn, Word, find_other_player, relay};

type Verdict = Result<(), Denial>;
type Command = Box<dyn FnOnce(&mut Trading, &mut Context<Trading>) + Send>;

struct Open {
    trade: Trade,
    avatar: EntityId,
    session: Session,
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
    fn withdraw(self, cx: &mut Context<Trading>, why: Denial) {
        let says = Says::Over(0, Ending::by(&self.me.name, why));
        cx.send(self.at, TradeMessage { from: self.me, to: self.whom, says });
    }
}

pub(super) struct Trading {
    open: BTreeMap<CharacterId, Open>,
    asking: BTreeMap<CharacterId, Asking>,
    /// By who is asked, and by whom.
    asked: BTreeMap<(CharacterId, CharacterId), (Trader, Time)>,
    /// Those whose request is looking for its name, each with the commands that have come since.
    finding: BTreeMap<CharacterId, Vec<Command>>,
    requests: Paces<CharacterId>,
    committed: Counter,
}

impl Module for Trading {
    fn routes(routes: &mut Routes<Self>) {
        routes.on(|this, cx, _, asked: Asked<Request>| this.obey(cx, asked, Self::request));
        routes.on(|this, cx, _, asked: Asked<Cancel>| this.obey(cx, asked, Self::cancel));
        routes.on(|this, cx, _, asked: Asked<Decline>| this.obey(cx, asked, Self::decline));
        routes.on(|this, cx, _, asked: Asked<OfferGold>| {
            this.obey(cx, asked, |this, cx, player, OfferGold { gold }| this.offer(cx, player, GOLD, gold));
        });
        routes.on(|this, cx, _, asked: Asked<OfferItem>| {
            this.obey(cx, asked, |this, cx, player, it| {
                this.offer(cx, player, &format!("{ITEM}{}", it.item), it.count.into())
            });
        });
        routes.on(|this, cx, _, asked: Asked<Accept>| {
            this.obey(cx, asked, |this, _, player, Accept { revision }| {
                this.open.get_mut(&player.character).ok_or(denial::NO_TRADE)?.trade.accept(revision)
            });
        });
        routes.on(Self::hear_partner);
        routes.on_event(Self::follow_map);
    }
}

impl Trading {
    pub(super) fn new(committed: Counter) -> Self {
        let (open, asking, asked) = Default::default();
        Self { open, asking, asked, finding: BTreeMap::new(), requests: Paces::new(INVITATIONS), committed }
    }

    fn trade(&mut self, character: CharacterId, deal: u64) -> Option<&mut Trade> {
        self.open.get_mut(&character).map(|open| &mut open.trade).filter(|trade| trade.me.nonce == deal)
    }

    fn follow_map(&mut self, cx: &mut Context<Self>, event: &MapEvent) {
        match *event {
            MapEvent::Heartbeat => self.forget_requests(cx),
            MapEvent::Changed(character) => self.advance(cx, character),
            MapEvent::Reserved { fence, deal } => {
                match self.trade(fence.character, deal).map(|it| it.reserved(fence)) {
                    Some(true) => self.advance(cx, fence.character),
                    Some(false) => MapView::of(cx).abandon(cx, fence.character, deal),
                    // Another module's. A trade that ends abandons its deal.
                    None => {}
                }
            }
            MapEvent::Declined { character, deal, denial: Denial { ref code, ref reason } } => {
                if let Some(trade) = self.trade(character, deal) {
                    let who = trade.me.name.clone();
                    trade.quit(Ending { reason: format!("{who}: {reason}"), code: code.to_string(), who });
                    self.advance(cx, character);
                }
            }
            MapEvent::Settled { character, deal, ref settled } if self.trade(character, deal).is_some() => {
                self.close(cx, character, Some(settled));
            }
            _ => {}
        }
    }

    fn obey<C: Message>(
        &mut self,
        cx: &mut Context<Self>,
        Asked { player, command }: Asked<C>,
        act: fn(&mut Self, &mut Context<Self>, &Player, C) -> Verdict,
    ) {
        match self.finding.get_mut(&player.character) {
            Some(later) if later.len() >= WAITING_ERRANDS => {
                deny::<C, _>(cx, player.session, denial::TOO_FAST)
            }
            Some(later) => {
                later.push(Box::new(move |this, cx| this.obey(cx, Asked { player, command }, act)))
            }
            None => self.carry_out::<C>(cx, &player, |this, cx| act(this, cx, &player, command)),
        }
    }

    fn carry_out<C: Message>(
        &mut self,
        cx: &mut Context<Self>,
        player: &Player,
        act: impl FnOnce(&mut Self, &mut Context<Self>) -> Verdict,
    ) {
        let verdict = match seat_of(cx, player.character) {
            Some((_, session)) if session == player.session => act(self, cx),
            _ => Err(denial::NO_MAP),
        };
        match verdict {
            Ok(()) => self.advance(cx, player.character),
            Err(reason) => deny::<C, _>(cx, player.session, reason),
        }
    }

    fn request(&mut self, cx: &mut Context<Self>, player: &Player, Request { name }: Request) -> Verdict {
        self.finding.insert(player.character, Vec::new());
        find_other_player(cx, player.clone(), &name, |this, cx, player, found| {
            let later = this.finding.remove(&player.character).unwrap_or_default();
            this.carry_out::<Request>(cx, &player, |this, cx| this.request_of(cx, &player, found?.0));
            later.into_iter().for_each(|command| command(this, cx));
        });
        Ok(())
    }

    fn request_of(&mut self, cx: &mut Context<Self>, player: &Player, other: Whereabouts) -> Verdict {
        let character = player.character;
        match self.open.get(&character) {
            Some(open) if open.trade.them.character == other.character => return Ok(()),
            Some(_) => return Err(denial::ALREADY_TRADING),
            None => {}
        }
        // Below 2^63, for the store.
        let fresh = u64::from_le_bytes(cx.random()) >> 1;
        let mut me = Trader {
            character,
            name: player.name.clone(),
            instance: MapView::of(cx).instance(),
            nonce: fresh,
        };
        let asked = self.asked.remove(&(character, other.character));
        if let Some((them, _)) =
            asked.filter(|(them, until)| cx.now < *until && them.instance == other.instance)
        {
            self.begin(cx, me, them);
            return Ok(());
        }
        if !self.requests.take(cx.now, character) {
            return Err(denial::TOO_FAST);
        }
        // The answer to the first time of asking may be on its way.
        if let Some(again) = self.asking.get(&character).filter(|it| it.whom == other.character) {
            me.nonce = again.me.nonce;
        }
        let at = Address::map(other.instance);
        let hear_partner = TradeMessage { from: me.clone(), to: other.character, says: Says::Request };
        cx.try_send(at, hear_partner).map_err(|_| denial::PLAYER_UNREACHABLE)?;
        let asking =
            Asking { me, whom: other.character, name: other.name.clone(), at, until: cx.now + INVITATION };
        if let Some(earlier) = self.asking.insert(character, asking).filter(|it| it.whom != other.character) {
            earlier.withdraw(cx, denial::CANCELLED);
        }
        confirm::<Request, _>(cx, player.session, &other.name);
        Ok(())
    }

    fn cancel(&mut self, cx: &mut Context<Self>, player: &Player, _: Cancel) -> Verdict {
        match self.open.get_mut(&player.character) {
            Some(open) => open.trade.quit(Ending::by(&player.name, denial::CANCELLED)),
            None => _ = self.end_requests(cx, player, |_| true),
        }
        Ok(())
    }

    /// Ends whatever there is with one player, and nothing else.
    fn decline(&mut self, cx: &mut Context<Self>, player: &Player, Decline { name }: Decline) -> Verdict {
        let key = name_key(name.trim());
        let is_meant = |name: &str| name_key(name) == key;
        match self.open.get_mut(&player.character).filter(|it| is_meant(&it.trade.them.name)) {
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
        for (_, asking) in self.asking.extract_if(character..=character, |_, it| is_meant(&it.name)) {
            asking.withdraw(cx, denial::CANCELLED);
            any = true;
        }
        let me =
            Trader { character, name: player.name.clone(), instance: MapView::of(cx).instance(), nonce: 0 };
        let mine = (character, CharacterId(i64::MIN))..=(character, CharacterId(i64::MAX));
        for (_, (them, _)) in self.asked.extract_if(mine, |_, (them, _)| is_meant(&them.name)) {
            say(cx, &me, &them, Says::Over(them.nonce, Ending::by(&player.name, denial::DECLINED)));
            any = true;
        }
        any
    }

    fn offer(&mut self, cx: &Context<Self>, player: &Player, asset: &str, amount: i64) -> Verdict {
        let open = self.open.get_mut(&player.character).ok_or(denial::NO_TRADE)?;
        let held = MapView::of(cx).balance(player.character, asset);
        match amount {
            ..0 => Err(denial::NEGATIVE_OFFER),
            _ if amount > held => Err(denial::NOT_HELD),
            _ if amount > 0 && asset.strip_prefix(ITEM).and_then(Piece::of).is_some_and(|it| it.is_bound) => {
                Err(denial::BOUND)
            }
            _ => open.trade.offer(asset, amount),
        }
    }

    fn hear_partner(
        &mut self,
        cx: &mut Context<Self>,
        _: Address,
        TradeMessage { from, to, says }: TradeMessage,
    ) {
        let Self { open, asking, asked, .. } = self;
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
            (Says::Request, None, Some(me)) => self.begin(cx, me, from),
            (Says::Request, None, None) => match seat_of(cx, to) {
                Some((_, session)) => {
                    let requested =
                        TradeRequested { from: from.name.clone(), seconds: INVITATION.as_secs() as u32 };
                    relay(cx, from.character, [session], &Word::Requested(requested));
                    self.asked.insert((to, from.character), (from, cx.now + INVITATION));
                }
                None => refuse(cx, 0, denial::PARTNER_LEFT),
            },
            (Says::Side(nonce, side), Some(trade), _) if nonce == trade.me.nonce => trade.hear(side, cx.now),
            (Says::Side(nonce, side), None, Some(me)) if nonce == me.nonce && is_free => {
                self.begin(cx, me, from);
                self.open.entry(to).and_modify(|open| open.trade.hear(side, cx.now));
            }
            (Says::Side(nonce, _), ..) => refuse(cx, nonce, denial::NOT_IN_THIS_TRADE),
            (Says::Over(nonce, reason), Some(trade), _) if [0, trade.me.nonce].contains(&nonce) => {
                trade.quit(reason)
            }
            (Says::Over(nonce, ending), _, Some(me)) if me.nonce == nonce => {
                if let Some((Asking { name, .. }, (_, session))) = asking.remove(&to).zip(seat_of(cx, to)) {
                    tell(cx, session, &Closed::new(name.clone(), false, Ending { who: name, ..ending }));
                }
            }
            (Says::Over(..), ..) => {
                let key = (to, from.character);
                let withdrawn = asked.extract_if(key..=key, |_, it| it.0.nonce == from.nonce).next();
                if let Some((_, (_, session))) = withdrawn.zip(seat_of(cx, to)) {
                    relay(
                        cx,
                        from.character,
                        [session],
                        &Word::Withdrawn(TradeWithdrawn { from: from.name }),
                    );
                }
            }
        }
        self.advance(cx, to);
    }

    fn begin(&mut self, cx: &mut Context<Self>, me: Trader, them: Trader) {
        let (character, nonce) = (me.character, me.nonce);
        if let Some(other) = self.asking.remove(&character).filter(|it| it.whom != them.character) {
            other.withdraw(cx, denial::CANCELLED);
        }
        self.asked.remove(&(character, them.character));
        let Some((avatar, session)) = seat_of(cx, character) else {
            return say(cx, &me, &them, Says::Over(them.nonce, denial::PARTNER_LEFT.into()));
        };
        let trade = Trade::new(me, them, cx.now);
        self.open.insert(character, Open { trade, avatar, session, said: None, shown: None });
        cx.after(TRADE_BEAT, move |this, cx| this.beat(cx, character, nonce));
    }

    fn beat(&mut self, cx: &mut Context<Self>, character: CharacterId, nonce: u64) {
        if let Some(open) = self.open.get_mut(&character).filter(|it| it.trade.me.nonce == nonce) {
            open.said = None;
            self.advance(cx, character);
            cx.after(TRADE_BEAT, move |this, cx| this.beat(cx, character, nonce));
        }
    }

    /// Each heartbeat.
    fn forget_requests(&mut self, cx: &mut Context<Self>) {
        let map = MapView::of(cx);
        self.asking.retain(|_, it| cx.now < it.until);
        let left = self.asking.extract_if(.., |character, _| !map.holds(*character));
        left.for_each(|(_, asking)| asking.withdraw(cx, denial::LEFT));
        self.asked.retain(|_, (_, until)| cx.now < *until);
    }

    /// Does whatever is next for this character's trade, if it has one.
    fn advance(&mut self, cx: &mut Context<Self>, character: CharacterId) {
        let Some(open) = self.open.get_mut(&character) else { return };
        let (trade, map) = (&mut open.trade, MapView::of(cx));
        if seat_of(cx, character) != Some((open.avatar, open.session)) {
            trade.quit(Ending::by(&trade.me.name, denial::LEFT));
        }
        match trade.next(cx.now) {
            Next::Wait => {}
            Next::Propose(changes) => {
                let proposal = Proposal { deal: trade.me.nonce, changes, reason: "trade".into() };
                map.propose(cx, character, proposal);
            }
            Next::Settle(transfer) => map.commit(cx, character, trade.me.nonce, transfer),
            Next::Drop => {
                map.abandon(cx, character, trade.me.nonce);
                return self.close(cx, character, None);
            }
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

    fn close(&mut self, cx: &mut Context<Self>, character: CharacterId, settled: Option<&Settled>) {
        let Some(Open { trade, session, .. }) = self.open.remove(&character) else {
            return;
        };
        let outcome = match settled {
            Some(Settled::Committed(balances)) if !balances.is_empty() => Ok(()),
            Some(Settled::Refused(reason)) => Err(denial::STORE_REFUSED.saying(reason.clone()).into()),
            Some(Settled::Fenced) => Err(denial::EITHER_LEFT.into()),
            Some(Settled::Committed(_)) | None => Err(trade.why_it_ended()),
        };
        let (done, ending) = (outcome.is_ok(), outcome.err().unwrap_or_default());
        if done && trade.me.character < trade.them.character {
            self.committed.add(1);
        }
        say(cx, &trade.me, &trade.them, Says::Over(trade.them.nonce, ending.clone()));
        tell(cx, session, &Closed::new(trade.them.name, done, ending));
    }
}

fn seat_of(cx: &Context<Trading>, character: CharacterId) -> Option<(EntityId, Session)> {
    let map = MapView::of(cx);
    map.avatar(character).zip(map.session(character))
}

fn say(cx: &mut Context<Trading>, me: &Trader, them: &Trader, says: Says) {
    cx.send(Address::map(them.instance), TradeMessage { from: me.clone(), to: them.character, says });
}
