//! A module of each map instance, which tells avatars of their party and shows players its members.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use throng_kernel::Enlist;
use throng_realm_core::{
    Address, CharacterId, Context, MapEvent, MapView, Module, Presence, PresenceChange, Routes, Session,
    Watch, message, tell,
};
use throng_schema::EntityId;

use super::groups::{LOOT_METHODS, Rules};
use super::{Membership, Memberships, PARTY, Party, PartyRules, Roll, Shown};

/// A client has been told of its new avatar, so it can be shown its party.
#[derive(Serialize, Deserialize)]
struct Arrived(CharacterId);
message!("party.arrived": Arrived);

/// The module of each gateway that says so.
pub(super) struct Usher;

impl Module for Usher {
    fn routes(routes: &mut Routes<Self>) {
        routes.on_event(|_, cx, Presence { player, step }| {
            if let Some(seat) = player.seat.filter(|_| *step == PresenceChange::Entered) {
                cx.send(Address::map(seat.instance), Arrived(player.character));
            }
        });
    }
}

#[derive(Default)]
struct Known {
    membership: Membership,
    /// Of the members.
    watch: Option<Watch>,
    /// Where they are is not known yet, so the client is shown nothing.
    is_looking: bool,
    /// What the simulation was last told.
    enlisted: Option<(EntityId, u64, usize)>,
    /// What the client was last told.
    shown: Option<(Session, Party, Rules)>,
}

impl Known {
    fn change(&mut self, cx: &mut Context<Members>, character: CharacterId, membership: Membership) {
        if membership.members != self.membership.members {
            let members = Vec::from_iter(membership.members.iter().map(|it| it.0));
            self.is_looking = members.iter().any(|&it| MapView::of(cx).avatar(it).is_none());
            let watched = membership.members.clone();
            self.watch = Some(cx.watch(members, move |this, cx| {
                if let Some(known) = this.0.get_mut(&character).filter(|it| it.membership.members == watched)
                {
                    known.is_looking = false;
                    this.show_party(cx, character);
                }
            }));
        }
        self.membership = membership;
    }
}

/// Those for whom the party service has answered.
#[derive(Default)]
pub(crate) struct Members(BTreeMap<CharacterId, Known>);

impl Module for Members {
    fn routes(routes: &mut Routes<Self>) {
        routes.on(|this, cx, _, Arrived(character)| {
            this.0.entry(character).and_modify(|known| known.shown = None);
            this.show_party(cx, character);
            cx.send(PARTY, Roll(vec![(character, None)]));
        });
        routes.on(|this, cx, _, Memberships(memberships)| {
            for (character, membership) in memberships {
                this.0.entry(character).or_default().change(cx, character, membership);
                this.show_party(cx, character);
            }
        });
        routes.on_event(|this, cx, event| {
            if let MapEvent::Heartbeat = event {
                this.call_the_roll(cx);
            }
        });
    }
}

impl Members {
    pub(crate) fn party_of(&self, character: CharacterId) -> Option<impl Iterator<Item = CharacterId>> {
        let members = &self.0.get(&character)?.membership.members;
        (!members.is_empty()).then(|| members.iter().map(|(member, _)| *member))
    }

    pub(crate) fn is_watching_party_of(&self, character: CharacterId) -> bool {
        self.0.get(&character).is_some_and(|known| !known.is_looking)
    }

    fn call_the_roll(&mut self, cx: &mut Context<Self>) {
        let map = MapView::of(cx);
        self.0.retain(|&character, _| map.holds(character));
        let digest = |character| self.0.get(&character).map(|it| it.membership.digest);
        let roll = Vec::from_iter(map.characters().map(|character| (character, digest(character))));
        roll.iter().for_each(|&(character, _)| self.show_party(cx, character));
        if !roll.is_empty() {
            cx.send(PARTY, Roll(roll));
        }
    }

    fn show_party(&mut self, cx: &mut Context<Self>, character: CharacterId) {
        let map = MapView::of(cx);
        let Some((avatar, known)) = map.avatar(character).zip(self.0.get_mut(&character)) else { return };
        let &Membership { id, ref members, rules, .. } = &known.membership;
        let shown = members.iter().map(|&(member, ref name)| {
            let (name, avatar) = (name.clone(), map.avatar(member));
            if avatar.is_some() {
                let online = map.session(member).is_some();
                return Shown { name, online, map: map.name().into(), avatar, channel: map.channel() };
            }
            let at = cx.whereabouts(member).filter(|at| at.session.is_some());
            let online = at.is_some();
            let (map, channel) = at.map(|at| (at.map, at.channel)).unwrap_or_default();
            Shown { name, online, map, avatar, channel }
        });
        let leader = members.first().map(|(_, name)| name.clone()).unwrap_or_default();
        let party = Party { id, leader, members: shown.collect() };

        let enlisted = known.enlisted.replace((avatar, party.id, rules.loot)).filter(|it| it.0 == avatar);
        if enlisted.map_or(0, |it| it.1) != party.id {
            map.send(cx, avatar, &Enlist { party: (party.id != 0).then_some(party.id) });
        }
        let (loot, method) = LOOT_METHODS[rules.loot];
        if enlisted.map_or(0, |it| it.2) != rules.loot && map.game().has_message("loot_method") {
            map.send(cx, avatar, &method);
        }
        if known.is_looking {
            return;
        }
        let shown = map.session(character).map(|session| (session, party, rules));
        if let Some((session, party, _)) = shown.as_ref().filter(|_| shown != known.shown) {
            tell(cx, *session, party);
            if id != 0 {
                tell(cx, *session, &PartyRules { raid: rules.is_raid, loot: loot.into() });
            }
        }
        known.shown = shown;
    }
}
