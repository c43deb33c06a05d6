//! The balancer: chooses the map instance for each login, opens instances and retires them.
//!
//! Its seats are soft state, which each instance's census mends. The store has the last word on
//! who holds a character, and an instance on how many it holds.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use throng_net::shard::InstanceId;
use throng_net::wire::Reason;
use throng_schema::EntityId;
use throng_sim::Game;

use crate::bus::{Address, BusError};
use crate::clock::Time;
use crate::limits::{ADMIT_CALL, HEARTBEAT, OPEN_CALL, PLACING, RETRY, SILENCE};
use crate::messages::{Admit, Census, Denied, Open, Place, Refusal, Retire, Vacated};
use crate::service::{Caller, Context, Module, Routes};
use crate::startup::balancer::BalancerSettings;
use crate::store::CharacterId;

struct Instance {
    map: String,
    seats: BTreeSet<CharacterId>,
    /// It said that it is full, whatever the seats say. Its next census settles that.
    crowded: bool,
    heard: Time,
    /// When it was last seen to hold anyone.
    used: Time,
}

impl Instance {
    fn new(map: String, now: Time) -> Self {
        Self { map, seats: BTreeSet::new(), crowded: false, heard: now, used: now }
    }
}

struct Login {
    caller: Caller<Place>,
    place: Place,
    map: String,
    deadline: Time,
}

pub(crate) struct Balancer {
    game: Game,
    settings: BalancerSettings,
    instances: BTreeMap<InstanceId, Instance>,
    /// Characters that are being placed, each with the login that waits its turn. One at a time,
    /// so that two logins cannot race to two maps.
    placing: BTreeMap<CharacterId, Option<Login>>,
    /// Maps of which an instance is being opened, with the logins that wait for it.
    opening: BTreeMap<String, Vec<Login>>,
    sweep: Time,
}

impl Module for Balancer {
    fn routes(routes: &mut Routes<Self>) {
        routes.serve(Self::place);
        routes.on(Self::census);
        routes.on(|this, _, _, Vacated(instance, character)| {
            if !this.placing.contains_key(&character) {
                this.unseat(instance, character);
            }
        });
    }

    fn frame(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        if cx.now >= self.sweep {
            self.sweep = cx.now + HEARTBEAT;
            let patience = Duration::from_secs(self.settings.retire_seconds as u64);
            self.instances.retain(|&id, instance| {
                if !instance.seats.is_empty() {
                    instance.used = cx.now;
                } else if cx.now - instance.used >= patience {
                    cx.send(Address::map(id), Retire);
                    return false;
                }
                cx.now - instance.heard < SILENCE
            });
        }
        (!self.instances.is_empty()).then_some(self.sweep)
    }
}

impl Balancer {
    pub(crate) fn new(game: Game, settings: BalancerSettings) -> Self {
        let (instances, placing, opening) = Default::default();
        Self { game, settings, instances, placing, opening, sweep: Time::default() }
    }

    /// `None` if the game has no such map.
    fn limit(&self, map: &str) -> Option<usize> {
        let limit = self.game.player_limit(map)? as usize;
        Some(self.settings.max_players_per_instance.map_or(limit, |most| most.min(limit)))
    }

    fn place(&mut self, cx: &mut Context<Self>, caller: Caller<Place>, place: Place) {
        if place.map.as_ref().is_some_and(|asked| self.limit(asked).is_none()) {
            return cx
                .answer(caller, Err(Refusal::new(Reason::NoSuchMap, "this realm has no map of that name")));
        }
        let asked = place.map.as_deref().filter(|asked| self.game.is_open(asked));
        let last = place.character.map.as_deref().filter(|last| self.limit(last).is_some());
        let map = asked.or(last).unwrap_or(self.game.starting_map()).to_owned();
        let login = Login { caller, place, map, deadline: cx.now + PLACING };
        match self.placing.entry(login.place.character.id) {
            Entry::Vacant(entry) => {
                entry.insert(None);
                self.attempt(cx, login);
            }
            Entry::Occupied(mut entry) => {
                if let Some(overtaken) = entry.insert(Some(login)) {
                    cx.answer(overtaken.caller, Err(Refusal::replaced()));
                }
            }
        }
    }

    fn attempt(&mut self, cx: &mut Context<Self>, login: Login) {
        if cx.now > login.deadline {
            return self.finish(cx, login, Err(Refusal::unavailable("no map instance admitted it in time")));
        }
        let character = login.place.character.id;
        if let Some((&id, _)) =
            self.instances.iter().find(|(_, instance)| instance.seats.contains(&character))
        {
            return self.admit(cx, login, id, true);
        }
        // The fullest that has room, so that instances feel alive and the others can empty.
        let limit = self.limit(&login.map).unwrap_or_default();
        let roomy = self
            .instances
            .iter()
            .filter(|(_, it)| it.map == login.map && !it.crowded && it.seats.len() < limit);
        match roomy.max_by_key(|(_, instance)| instance.seats.len()) {
            Some((&id, _)) => self.admit(cx, login, id, false),
            None => self.open(cx, login, limit),
        }
    }

    fn open(&mut self, cx: &mut Context<Self>, login: Login, player_limit: usize) {
        if let Some(waiting) = self.opening.get_mut(&login.map) {
            return waiting.push(login);
        }
        if player_limit == 0 || self.instances.len() + self.opening.len() >= self.settings.max_instances {
            return self.finish(
                cx,
                login,
                Err(Refusal::new(Reason::Full, "the realm is full; try again later")),
            );
        }
        let map = login.map.clone();
        self.opening.insert(map.clone(), vec![login]);
        cx.call(Address::HOST, Open { map: map.clone(), player_limit }, OPEN_CALL, |this, cx, opened| {
            let waiting = this.opening.remove(&map).unwrap_or_default();
            match opened.unwrap_or_else(|error| Err(format!("host: {error}"))) {
                Ok(id) => {
                    this.instances.entry(id).or_insert_with(|| Instance::new(map, cx.now));
                    waiting.into_iter().for_each(|login| this.attempt(cx, login));
                }
                Err(cause) => {
                    let refusal = Refusal::unavailable(format_args!("cannot open the map {map}: {cause}"));
                    waiting.into_iter().for_each(|login| this.finish(cx, login, Err(refusal.clone())));
                }
            }
        });
    }

    fn admit(&mut self, cx: &mut Context<Self>, login: Login, id: InstanceId, takeover: bool) {
        let character = login.place.character.id;
        if let Some(instance) = self.instances.get_mut(&id) {
            instance.seats.insert(character);
        }
        let admit =
            Admit { character: login.place.character.clone(), session: login.place.session, takeover };
        cx.call(Address::map(id), admit, ADMIT_CALL, move |this, cx, answer| {
            if !matches!(answer, Ok(Ok(_))) {
                this.unseat(id, character);
            }
            match answer {
                Ok(Ok(avatar)) => this.finish(cx, login, Ok((id, avatar))),
                Ok(Err(Denied::Refused(refusal))) => this.finish(cx, login, Err(refusal)),
                Ok(Err(Denied::Left)) => this.attempt(cx, login),
                Ok(Err(Denied::Full)) => {
                    this.instances.entry(id).and_modify(|instance| instance.crowded = true);
                    this.attempt(cx, login);
                }
                Ok(Err(Denied::Elsewhere { .. })) if cx.now > login.deadline => this.attempt(cx, login),
                Ok(Err(Denied::Elsewhere { instance, map })) => {
                    this.instances.entry(instance).or_insert_with(|| Instance::new(map, cx.now));
                    this.admit(cx, login, instance, false);
                }
                Err(error) => {
                    if error == BusError::Absent {
                        this.instances.remove(&id);
                    }
                    // If a dead instance holds the character, its lease runs out in the meantime.
                    cx.after(RETRY, |this, cx| this.attempt(cx, login));
                }
            }
        });
    }

    fn finish(
        &mut self,
        cx: &mut Context<Self>,
        login: Login,
        answer: Result<(InstanceId, EntityId), Refusal>,
    ) {
        let character = login.place.character.id;
        cx.answer(login.caller, answer);
        if let Some(Some(next)) = self.placing.remove(&character) {
            self.placing.insert(character, None);
            self.attempt(cx, next);
        }
    }

    fn unseat(&mut self, instance: InstanceId, character: CharacterId) {
        if let Some(instance) = self.instances.get_mut(&instance) {
            instance.seats.remove(&character);
        }
    }

    fn census(&mut self, cx: &mut Context<Self>, _: Address, census: Census) {
        let instance =
            self.instances.entry(census.instance).or_insert_with(|| Instance::new(census.map, cx.now));
        (instance.heard, instance.crowded) = (cx.now, false);
        // A seat that is being filled follows the answer to its admission instead.
        instance.seats.retain(|character| self.placing.contains_key(character));
        instance.seats.extend(census.characters.into_iter().filter(|id| !self.placing.contains_key(id)));
    }
}
