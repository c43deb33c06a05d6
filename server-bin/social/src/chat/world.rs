//! The world channel. One module in the realm passes its lines on, so their rate is bounded however many speak at once.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use throng_realm_core::{
    AccountId, Address, BusError, CharacterId, Context, Module, Pace, Paces, Player, Routes, Time, deny,
    message,
};

use super::{Chat, Say};
use crate::denial::{self, Denial};
use crate::limits::{WORLD_CALL, WORLD_LINES, WORLD_PAUSE, WORLD_TRAFFIC};
use crate::relay::{Line, Relay, Word};

/// Answers whether the channel had room for it.
#[derive(Serialize, Deserialize)]
struct Shout(Shouted);
message!("chat.shout": Shout => bool);

#[derive(Clone, Serialize, Deserialize)]
struct Shouted(CharacterId, Line);
message!("chat.shouted": Shouted);

/// Whether a gateway has a player on a map. One that has none is left alone for a while.
#[derive(Serialize, Deserialize)]
struct Listening(bool);
message!("chat.shouts_wanted": Listening);

/// A module of the balancer.
#[derive(Default)]
pub(super) struct WorldChannel {
    traffic: Pace,
    /// Gateways, each with when it is sent lines again.
    paused: BTreeMap<Address, Time>,
}

impl Module for WorldChannel {
    fn routes(routes: &mut Routes<Self>) {
        routes.serve(|this, cx, caller, Shout(shouted)| {
            let has_room = this.traffic.allows(cx.now, WORLD_TRAFFIC);
            if has_room {
                this.traffic.charge(cx.now, WORLD_TRAFFIC.every);
                this.paused.retain(|_, until| cx.now < *until);
                let gateways = cx.all("gateway").into_iter().filter(|it| !this.paused.contains_key(it));
                gateways.for_each(|gateway| cx.send(gateway, shouted.clone()));
            }
            cx.answer(caller, has_room);
        });
        routes.on(|this, cx, gateway, Listening(is_listening)| match is_listening {
            true => _ = this.paused.remove(&gateway),
            false => _ = this.paused.insert(gateway, cx.now + WORLD_PAUSE),
        });
    }
}

/// A gateway's part.
pub(super) struct WorldLines {
    accounts: Paces<AccountId>,
    /// As the lines that it hears tell it, so that it refuses most by itself.
    traffic: Pace,
    unanswered: u32,
    paused_until: Time,
}

impl WorldLines {
    pub(super) fn new() -> Self {
        let (traffic, unanswered, paused_until) = Default::default();
        Self { accounts: Paces::new(WORLD_LINES), traffic, unanswered, paused_until }
    }

    pub(super) fn routes(routes: &mut Routes<Chat>) {
        routes.on(|this, cx, _, shouted| this.hear_world(cx, shouted));
    }

    /// A player has entered a map.
    pub(super) fn listen(&mut self, cx: &mut Context<Chat>) {
        if cx.now < self.paused_until {
            cx.send(Address::BALANCER, Listening(true));
        }
    }

    pub(super) fn shout(
        &mut self,
        cx: &mut Context<Chat>,
        player: &Player,
        line: Line,
    ) -> Result<(), Denial> {
        if !self.traffic.allows(cx.now, WORLD_TRAFFIC) || self.unanswered >= WORLD_TRAFFIC.burst {
            return Err(denial::WORLD_BUSY);
        }
        if !self.accounts.take(cx.now, player.account) {
            return Err(denial::TOO_FAST);
        }
        self.unanswered += 1;
        let (shouted, session) = (Shouted(player.character, line), player.session);
        cx.call(Address::BALANCER, Shout(shouted.clone()), WORLD_CALL, move |this, cx, answer| {
            this.world.unanswered -= 1;
            match answer {
                Ok(true) => {}
                // Without the bus, chat stays on its host.
                Err(BusError::Down) if this.world.traffic.allows(cx.now, WORLD_TRAFFIC) => {
                    this.hear_world(cx, shouted)
                }
                _ => deny::<Say, _>(cx, session, denial::WORLD_BUSY),
            }
        });
        Ok(())
    }
}

impl Chat {
    fn hear_world(&mut self, cx: &mut Context<Self>, Shouted(from, line): Shouted) {
        self.world.traffic.charge(cx.now, WORLD_TRAFFIC.every);
        let to = Vec::from_iter(self.talkers.iter().filter(|it| it.1.has_entered).map(|it| *it.0));
        if to.is_empty() {
            // Longer than the pause, which begins when this arrives.
            self.world.paused_until = cx.now + WORLD_PAUSE * 2;
            return cx.send(Address::BALANCER, Listening(false));
        }
        self.deliver(cx, Relay { from, to, word: Word::Line(line) });
    }
}
