//! What a map instance does for parties and chat: enlists avatars, shows members, and chooses listeners.

use std::collections::BTreeMap;

use throng_kernel::Enlist;
use throng_schema::EntityId;

use super::instance::Instance;
use super::residents::Presence;
use crate::chat::{Reach, Say, Speak, Word, relay};
use crate::denial::{self, Denial};
use crate::gateway::vocabulary::{Step, deny, tell};
use crate::limits::{EARSHOT, MAP_TRAFFIC};
use crate::messages::Session;
use crate::pace::Pace;
use crate::party::{Arrived, Membership, Memberships, PARTY, Party, Roll, Shown};
use crate::service::{Context, Routes};
use crate::store::CharacterId;

struct Fellow {
    membership: Membership,
    /// What the simulation was last told.
    enlisted: Option<(EntityId, u64)>,
    /// What the client was last told.
    shown: Option<(Session, Party)>,
}

#[derive(Default)]
pub(super) struct Fellows {
    /// Those for whom the party service has answered.
    known: BTreeMap<CharacterId, Fellow>,
    traffic: Pace,
}

impl Fellows {
    pub(super) fn routes(routes: &mut Routes<Instance>) {
        routes.on(|this, cx, _, Arrived(presence)| {
            if presence.step == Step::Entered {
                let character = presence.player.character;
                this.fellows.known.entry(character).and_modify(|fellow| fellow.shown = None);
                this.show_party(cx, character);
                cx.send(PARTY, Roll(vec![(character, None)]));
            }
        });
        routes.on(|this, cx, _, Memberships(memberships)| {
            for (character, membership) in memberships {
                let (enlisted, shown) =
                    this.fellows.known.remove(&character).map_or((None, None), |it| (it.enlisted, it.shown));
                this.fellows.known.insert(character, Fellow { membership, enlisted, shown });
                this.show_party(cx, character);
            }
        });
        routes.on(|this, cx, _, speak: Speak| match this.listeners(cx, speak.from, speak.reach) {
            Ok(listeners) => relay(cx, speak.from, listeners, &Word::Line(speak.line)),
            Err(reason) => deny::<Say, _>(cx, speak.session, reason),
        });
    }
}

impl Instance {
    /// The avatar of a character who is in play here.
    pub(super) fn avatar_of(&self, character: CharacterId) -> Option<EntityId> {
        match self.residents.get(&character)?.presence {
            Presence::Playing(avatar) => Some(avatar),
            _ => None,
        }
    }

    /// On a seamless map it may be half a second old.
    pub(super) fn position(&self, avatar: EntityId) -> Option<glam::Vec3> {
        match &self.keeper {
            Some(keeper) => keeper.dispatcher.position(avatar),
            None => Some(self.sim.as_ref()?.pose(avatar)?.position),
        }
    }

    /// Each heartbeat.
    pub(super) fn call_the_roll(&mut self, cx: &mut Context<Self>) {
        self.fellows.known.retain(|character, _| self.residents.contains_key(character));
        let digest = |character| self.fellows.known.get(character).map(|it| it.membership.digest);
        let roll: Vec<_> = self.residents.keys().map(|character| (*character, digest(character))).collect();
        roll.iter().for_each(|&(character, _)| self.show_party(cx, character));
        if !roll.is_empty() {
            cx.send(PARTY, Roll(roll));
        }
    }

    fn show_party(&mut self, cx: &mut Context<Self>, character: CharacterId) {
        let Some((avatar, fellow)) = self.avatar_of(character).zip(self.fellows.known.get(&character)) else {
            return;
        };
        let Membership { id, members, .. } = &fellow.membership;
        let shown = members.iter().map(|(member, name)| {
            let (name, avatar) = (name.clone(), self.avatar_of(*member));
            if avatar.is_some() {
                return Shown {
                    name,
                    online: self.residents[member].session.is_some(),
                    map: self.map.clone(),
                    avatar,
                    channel: self.watch.charter.channel,
                };
            }
            let at = cx.directory().avatar(*member).filter(|at| at.session.is_some());
            let online = at.is_some();
            let (map, channel) = at.map(|at| (at.map, at.channel)).unwrap_or_default();
            Shown { name, online, map, avatar, channel }
        });
        let leader = members.first().map(|(_, name)| name.clone()).unwrap_or_default();
        let party = Party { id: *id, leader, members: shown.collect() };

        let Some(fellow) = self.fellows.known.get_mut(&character) else { return };
        let enlisted = fellow.enlisted.replace((avatar, party.id)).filter(|it| it.0 == avatar);
        if enlisted.map_or(0, |it| it.1) != party.id {
            let enlist = Enlist { party: (party.id != 0).then_some(party.id) };
            self.inputs.push(self.supplies.game.get().message(avatar, &enlist));
        }
        let shown = self.residents[&character].session.map(|session| (session, party));
        if let Some((session, party)) = shown.as_ref().filter(|_| shown != fellow.shown) {
            tell(cx, *session, party);
        }
        fellow.shown = shown;
    }

    fn listeners(
        &mut self,
        cx: &Context<Self>,
        from: CharacterId,
        reach: Reach,
    ) -> Result<Vec<Session>, Denial> {
        if reach == Reach::Party {
            let members = self.fellows.known.get(&from).map(|fellow| &fellow.membership.members);
            let members = members.filter(|members| !members.is_empty()).ok_or(denial::NO_PARTY)?;
            let session = |(member, _): &(CharacterId, _)| {
                let here = self.residents.get(member).and_then(|resident| resident.session);
                here.or_else(|| cx.directory().avatar(*member)?.session)
            };
            return Ok(members.iter().filter_map(session).collect());
        }
        if !self.fellows.traffic.allows(cx.now, MAP_TRAFFIC) {
            return Err(denial::MAP_BUSY);
        }
        self.fellows.traffic.charge(cx.now, MAP_TRAFFIC.every * self.residents.len() as u32);
        let position = |avatar| self.position(avatar);
        let here = self.avatar_of(from).and_then(position).ok_or(denial::NO_MAP)?;
        let hears =
            |avatar| reach == Reach::Map || position(avatar).is_some_and(|it| it.distance(here) <= EARSHOT);
        let listeners = self
            .residents
            .values()
            .filter(|it| matches!(it.presence, Presence::Playing(avatar) if hears(avatar)));
        Ok(listeners.filter_map(|resident| resident.session).collect())
    }
}
