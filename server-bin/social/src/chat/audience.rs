//! A module of each map instance, which chooses who hears `say`, `map` and `party`.

use serde::{Deserialize, Serialize};
use throng_realm_core::{CharacterId, Context, MapView, Module, Pace, Routes, Session, deny, message};

use super::Say;
use crate::denial::{self, Denial};
use crate::limits::{EARSHOT, MAP_TRAFFIC};
use crate::party::Members;
use crate::relay::{Line, Word, relay};

/// The channels whose listeners a map instance knows.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Reach {
    Near,
    Map,
    Party,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Speak {
    pub(crate) from: CharacterId,
    pub(crate) session: Session,
    pub(crate) reach: Reach,
    pub(crate) line: Line,
}
message!("map.speak": Speak);

#[derive(Default)]
pub(super) struct Audience {
    traffic: Pace,
}

impl Module for Audience {
    fn routes(routes: &mut Routes<Self>) {
        routes.on(|this, cx, _, speak: Speak| {
            let session = speak.session;
            let said = match speak.reach {
                Reach::Party => say_to_party(cx, speak),
                reach => (this.listeners(cx, speak.from, reach))
                    .map(|listeners| relay(cx, speak.from, listeners, &Word::Line(speak.line))),
            };
            said.unwrap_or_else(|reason| deny::<Say, _>(cx, session, reason));
        });
    }
}

fn say_to_party(cx: &mut Context<Audience>, Speak { from, line, .. }: Speak) -> Result<(), Denial> {
    let parties = cx.module::<Members>().ok_or(denial::NO_PARTY)?;
    let (map, members) = (MapView::of(cx), parties.party_of(from).ok_or(denial::NO_PARTY)?);
    if parties.is_watching_party_of(from) {
        let session = |member| map.session(member).or_else(|| cx.whereabouts(member)?.session);
        let sessions = Vec::from_iter(members.filter_map(session));
        relay(cx, from, sessions, &Word::Line(line));
    } else {
        cx.locate(members, move |_, cx, members| {
            relay(cx, from, members.into_iter().filter_map(|it| it.session), &Word::Line(line));
        });
    }
    Ok(())
}

impl Audience {
    fn listeners(
        &mut self,
        cx: &Context<Self>,
        from: CharacterId,
        reach: Reach,
    ) -> Result<Vec<Session>, Denial> {
        let map = MapView::of(cx);
        if !self.traffic.allows(cx.now, MAP_TRAFFIC) {
            return Err(denial::MAP_BUSY);
        }
        self.traffic.charge(cx.now, MAP_TRAFFIC.every * map.characters().len() as u32);
        let here = map.avatar(from).and_then(|avatar| map.position(avatar)).ok_or(denial::NO_MAP)?;
        let hears = |avatar| {
            reach == Reach::Map || map.position(avatar).is_some_and(|it| it.distance(here) <= EARSHOT)
        };
        let listeners = map.characters().filter(|&character| map.avatar(character).is_some_and(hears));
        Ok(listeners.filter_map(|character| map.session(character)).collect())
    }
}
