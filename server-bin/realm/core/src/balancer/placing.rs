//! Takes one player to a seat: from a login, a ticket, a dead instance or another map.
//!
//! Each answer only changes what is known, and [`Balancer::attempt`] then does whatever is next.

use throng_net::shard::InstanceId;
use throng_net::wire::Reason;
use throng_runtime::{Address, BusError, Caller, CharacterId, Context, Session, Time};

use super::Balancer;
use super::channels::{Channel, Key};
use super::groups::Company;
use crate::limits::{CALLED, FAILOVER_GRACE, OPEN_CALL, PLACE_RETRY, PLACING, REPEAT, RETURN};
use crate::messages::{
    Admit, Cause, Denied, Evict, Fetch, Goal, Identity, InstanceSpec, Open, Place, Placed, Refusal, Verdict,
    Why,
};

/// Who waits for an account's placing, and who is next.
pub(super) struct Turn {
    session: Session,
    caller: Caller<Place>,
    next: Option<(Caller<Place>, Place)>,
}

pub(super) struct Login {
    identity: Identity,
    session: Session,
    goal: Goal,
    map: String,
    /// The instance that it must leave first.
    from: Option<InstanceId>,
    target: Option<Key>,
    deadline: Time,
}

impl Balancer {
    pub(super) fn place(&mut self, cx: &mut Context<Self>, caller: Caller<Place>, place: Place) {
        if let Some(roll) = &mut self.roll {
            return roll.early.push((caller, place));
        }
        let session = place.session;
        match self.placing.get_mut(&place.identity.account) {
            Some(turn) if turn.session == session => turn.caller = caller,
            Some(turn) => {
                if let Some((overtaken, _)) =
                    turn.next.replace((caller, place)).filter(|it| it.1.session != session)
                {
                    cx.answer(overtaken, Err(Refusal::replaced()));
                }
            }
            None => match self.let_in(cx, place) {
                Ok(login) => {
                    self.placing.insert(login.identity.account, Turn { session, caller, next: None });
                    self.attempt(cx, login);
                }
                Err(answer) => cx.answer(caller, answer),
            },
        }
    }

    /// An error is the answer for one who gets no further.
    fn let_in(&mut self, cx: &mut Context<Self>, place: Place) -> Result<Login, Result<Placed, Refusal>> {
        self.refresh_hosts(cx);
        let Place { identity, session, goal } = place;
        let (account, character) = (identity.account, identity.character.id);
        let map = self.destination(&identity, &goal).map_err(Err)?;
        match goal.why {
            Why::Login => match self.queue.join(cx.now, account, session) {
                Verdict::Go => {}
                Verdict::Wait(standing) => return Err(Ok(Placed::Queued(standing))),
                _ => {
                    return Err(Err(Refusal::new(
                        Reason::Full,
                        "the realm and its queue are full; try again later",
                    )));
                }
            },
            // An old connection that missed its dismissal must not take the avatar back.
            Why::Recovery | Why::Move(..) if self.is_played_by_another(cx, &identity, session) => {
                return Err(Err(Refusal::replaced()));
            }
            Why::Arrival(_) => self.queue.arrive(account, cx.now + CALLED),
            _ => self.queue.hold(account, cx.now + CALLED),
        }
        let asked = |it: &&Channel| it.spec.map == map && goal.channel.is_none_or(|n| n == it.spec.channel);
        let (from, target) = match goal.why {
            Why::Arrival(instance) => (None, self.channels.with_id(instance)),
            // Its avatar stays where it is, and only its connection moves.
            Why::Move(_, Cause::Drain) if self.is_seamless(&map) => (None, None),
            Why::Move(from, _) => (Some(from), self.channels.expecting(character).filter(asked)),
            _ => (None, None),
        };
        let target = target.map(|channel| channel.spec.key);
        Ok(Login { identity, session, goal, map, from, target, deadline: cx.now + PLACING })
    }

    fn is_played_by_another(&self, cx: &mut Context<Self>, identity: &Identity, session: Session) -> bool {
        let character = self.playing.get(&identity.account).copied().unwrap_or(identity.character.id);
        let other = cx.directory().avatar(character).and_then(|avatar| avatar.session);
        other.is_some_and(|other| other != session)
    }

    fn destination(&self, identity: &Identity, goal: &Goal) -> Result<String, Refusal> {
        let game = self.game.get();
        let exists = |map: &&str| game.player_limit(map).is_some();
        let asked = goal.map.as_deref();
        let map = match goal.why {
            Why::Arrival(_) | Why::Recovery => asked.filter(exists),
            _ if asked.is_some_and(|map| !exists(&map)) => {
                return Err(Refusal::new(Reason::NoSuchMap, "this realm has no map of that name"));
            }
            Why::Move(..) => asked,
            _ => asked.filter(|map| game.is_open(map)).or(identity.character.map.as_deref().filter(exists)),
        };
        Ok(map.unwrap_or(game.starting_map()).to_owned())
    }

    pub(super) fn retry(cx: &mut Context<Self>, login: Login) {
        cx.after(PLACE_RETRY, |this, cx| this.attempt(cx, login));
    }

    fn seat_of(&mut self, cx: &mut Context<Self>, character: CharacterId) -> Option<(Key, InstanceId)> {
        let key = self.channels.seat_of(character)?.spec.key;
        Some((key, self.live(cx, key)?.id?))
    }

    fn attempt(&mut self, cx: &mut Context<Self>, mut login: Login) {
        if cx.now > login.deadline {
            return self.finish(cx, login, Err(Refusal::unavailable("no map instance admitted it in time")));
        }
        self.refresh_hosts(cx);
        let character = login.identity.character.id;
        if let Some(other) = self.playing.get(&login.identity.account).copied().filter(|&it| it != character)
            && let Some((_, instance)) = self.seat_of(cx, other)
        {
            return Self::evict(cx, login, instance, other);
        }
        let seat = self.seat_of(cx, character);
        if let Some((key, _)) = seat.filter(|&(_, instance)| Some(instance) != login.from) {
            return self.deliver(cx, login, key, true);
        }
        let key = match login.target.filter(|&key| self.live(cx, key).is_some()) {
            Some(key) => key,
            None => match self.choose(cx, &mut login) {
                Ok(key) => *login.target.insert(key),
                Err(refusal) => return self.finish(cx, login, Err(refusal)),
            },
        };
        match (self.opening.get_mut(&key), seat) {
            (Some(waiting), _) => waiting.push(login),
            // Only now that it has somewhere to go, so that a refusal leaves it where it is.
            (None, Some(seat)) => Self::fetch(cx, login, seat),
            (None, None) => self.deliver(cx, login, key, false),
        }
    }

    /// Finds or opens an instance, and keeps a seat there.
    fn choose(&mut self, cx: &mut Context<Self>, login: &mut Login) -> Result<Key, Refusal> {
        let (game, character) = (self.game.get(), login.identity.character.id);
        let own_limit = game.player_limit(&login.map).unwrap_or_default() as usize;
        let is_seamless = self.is_seamless(&login.map);
        let is_private = !is_seamless
            && (own_limit == 1 || !game.is_open(&login.map) && own_limit <= self.settings.group_limit);
        let company = if own_limit == 1 { Company::alone(character) } else { self.groups.company(character) };
        self.channels.give_up(character);
        let (hosts, map) = (&self.hosts, &login.map);
        let has_room = |it: &Channel| it.room_for(&company) > 0 || it.seats.contains_key(&character);
        let found = if is_seamless {
            match self.channels.of_map(map).filter(|it| !it.stopping).max_by_key(|it| it.players()) {
                Some(place) if !has_room(place) && place.heard + FAILOVER_GRACE > cx.now => {
                    return Err(Refusal::new(Reason::Full, "that map is full; try again later"));
                }
                place => place.map(|it| it.spec.key),
            }
        } else if let Some(number) = login.goal.channel {
            let refuse = |detail| Refusal::new(Reason::Refused, format!("channel {number} {detail}"));
            let mut channels =
                self.channels.of_map(map).filter(|it| hosts.serves(it.spec.host) && !it.stopping);
            let channel =
                channels.find(|it| it.spec.channel == number).ok_or_else(|| refuse("is not open"))?;
            Some(has_room(channel).then_some(channel.spec.key).ok_or_else(|| refuse("is full"))?)
        } else if is_private {
            let is_drained = matches!(login.goal.why, Why::Move(_, Cause::Drain));
            let usable = |it: &Channel| !it.refusing && (!is_drained || hosts.serves(it.spec.host));
            match self.channels.own(map, &company, usable) {
                Some(copy) if has_room(copy) => Some(copy.spec.key),
                Some(_) if login.from.is_some() || *map == game.starting_map() => {
                    return Err(Refusal::new(Reason::Full, "your group's copy of that map is full"));
                }
                Some(_) => {
                    login.map = game.starting_map().to_owned();
                    return self.choose(cx, login);
                }
                None => None,
            }
        } else {
            self.channels.choose(map, &company, |it| {
                hosts.welcomes(it.spec.host) || hosts.serves(it.spec.host) && it.count(&company) > 0
            })
        };
        let key = match found {
            Some(key) if self.live(cx, key).is_none() => return self.choose(cx, login),
            Some(key) => key,
            None => {
                let host = self.hosts.least_loaded(&self.channels, self.settings.max_instances);
                let host = host.ok_or(Refusal::new(Reason::Full, "the realm is full; try again later"))?;
                let player_limit =
                    self.settings.max_players_per_instance.map_or(own_limit, |it| it.min(own_limit));
                let (key, owner) = (u64::from_le_bytes(cx.random()), is_private.then(|| company.owner()));
                self.open(
                    cx,
                    InstanceSpec { key, host, map: login.map.clone(), player_limit, channel: 0, owner },
                );
                key
            }
        };
        if let Some(channel) = self.channels.get(key).filter(|_| !is_seamless) {
            self.hosts.take_room(channel.spec.host, &mut self.gateways);
        }
        self.channels.expect(cx.now, key, &company);
        Ok(key)
    }

    fn open(&mut self, cx: &mut Context<Self>, spec: InstanceSpec) {
        let spec = self.channels.add(cx.now, spec).spec.clone();
        let (key, map) = (spec.key, spec.map.clone());
        self.opening.insert(key, Vec::new());
        cx.call(spec.host, Open(spec), OPEN_CALL, move |this, cx, opened| match opened {
            // Its census came first.
            _ if !this.opening.contains_key(&key) => {}
            Ok(Ok(id)) => this.opened(cx, key, id),
            Ok(Err(cause)) => {
                let refusal = Refusal::unavailable(format_args!("cannot open the map {map}: {cause}"));
                let waiting = this.opening.remove(&key).unwrap_or_default();
                this.forget(cx, key);
                waiting.into_iter().for_each(|login| this.finish(cx, login, Err(refusal.clone())));
            }
            Err(_) => this.forget(cx, key),
        });
    }

    pub(super) fn opened(&mut self, cx: &mut Context<Self>, key: Key, id: InstanceId) {
        self.channels.opened(cx.now, key, id);
        self.opening.remove(&key).into_iter().flatten().for_each(|login| self.attempt(cx, login));
    }

    /// One character of an account plays at a time.
    fn evict(cx: &mut Context<Self>, login: Login, instance: InstanceId, other: CharacterId) {
        cx.call(Address::map(instance), Evict(other, Refusal::replaced()), REPEAT, |this, cx, evicted| {
            if evicted.is_err() {
                return Self::retry(cx, login);
            }
            this.playing.remove(&login.identity.account);
            this.attempt(cx, login);
        });
    }

    fn fetch(cx: &mut Context<Self>, mut login: Login, (key, instance): (Key, InstanceId)) {
        let character = login.identity.character.id;
        let even_in_a_fight = !matches!(login.goal.why, Why::Move(_, Cause::Switch));
        let fetch = Fetch { character, session: login.session, even_in_a_fight };
        cx.call(Address::map(instance), fetch, REPEAT, move |this, cx, fetched| match fetched {
            Ok(Ok(())) => {
                login.from = None;
                this.vacate(key, character, true);
                this.attempt(cx, login);
            }
            Ok(Err(refusal)) => this.finish(cx, login, Err(refusal)),
            Err(_) => Self::retry(cx, login),
        });
    }

    fn deliver(&mut self, cx: &mut Context<Self>, mut login: Login, key: Key, takeover: bool) {
        let Some(Channel { id: Some(instance), spec, .. }) = self.channels.get(key) else {
            return Self::retry(cx, login);
        };
        let (instance, InstanceSpec { host, map, channel, owner, .. }) = (*instance, spec.clone());
        let at = login.goal.at.filter(|_| login.goal.map.as_ref() == Some(&map));
        let door = if self.is_seamless(&map) {
            self.door(cx, &login)
        } else {
            cx.directory().beside(host, "gateway")
        };
        if let Some(gateway) = door.filter(|&it| it != login.session.gateway) {
            let goal = Goal { at, ..Goal::new(Why::Arrival(instance), Some(map)) };
            self.queue.redirect(login.identity.account, login.session, cx.now);
            return self.finish(cx, login, Ok(Placed::Redirect { gateway, goal }));
        }
        let (account, character) = (login.identity.account, login.identity.character.id);
        let admit = Admit { identity: login.identity.clone(), session: login.session, takeover, at, owner };
        cx.call(Address::map(instance), admit, REPEAT, move |this, cx, answer| match answer {
            Ok(Ok(avatar)) => {
                this.channels.confirm(key, character, account);
                this.playing.insert(account, character);
                this.queue.entered(account, cx.now + RETURN);
                this.finish(cx, login, Ok(Placed::Seated { instance, avatar, map, channel }));
            }
            Ok(Err(denied)) => {
                this.vacate(key, character, true);
                this.denied(cx, login, key, denied);
            }
            Err(BusError::Deadline) => this.attempt(cx, login),
            Err(error) => {
                login.target = login.target.filter(|_| error != BusError::Absent);
                Self::retry(cx, login);
            }
        });
    }

    /// Any host's gateway serves a seamless map, so its clients are spread over them.
    fn door(&self, cx: &Context<Self>, login: &Login) -> Option<Address> {
        let hosts = self.hosts.0.keys().filter(|&&host| self.hosts.serves(host));
        let doors: Vec<_> = hosts.filter_map(|&host| cx.directory().beside(host, "gateway")).collect();
        if doors.contains(&login.session.gateway) {
            return None;
        }
        let hosts = self.hosts.0.keys().filter(|&&host| self.hosts.welcomes(host));
        let spare: Vec<_> = hosts.filter_map(|&host| cx.directory().beside(host, "gateway")).collect();
        let doors = if spare.is_empty() { doors } else { spare };
        Some(doors[(login.identity.character.id.0 as usize).checked_rem(doors.len())?])
    }

    fn denied(&mut self, cx: &mut Context<Self>, mut login: Login, key: Key, denied: Denied) {
        match denied {
            Denied::Refused(refusal) => self.finish(cx, login, Err(refusal)),
            Denied::Left => self.attempt(cx, login),
            Denied::Full => {
                self.channels.get_mut(key).into_iter().for_each(|channel| channel.refusing = true);
                (login.target, login.goal.channel) = (None, None);
                Self::retry(cx, login);
            }
            // A live holder can take the character up again. A dead one's lease runs out in the meantime.
            Denied::Elsewhere(holder) => {
                let holder = self.channels.with_id(holder).map(|channel| channel.spec.key);
                login.target = holder.filter(|&key| self.live(cx, key).is_some()).or(Some(key));
                login.from = None;
                Self::retry(cx, login);
            }
        }
    }

    fn finish(&mut self, cx: &mut Context<Self>, login: Login, answer: Result<Placed, Refusal>) {
        let account = login.identity.account;
        let Some(Turn { caller, next, .. }) = self.placing.remove(&account) else { return };
        if answer.is_err() {
            self.channels.give_up(login.identity.character.id);
            // One who was playing keeps its slot, to be placed again.
            let is_new = matches!(login.goal.why, Why::Login | Why::Called | Why::Arrival(_));
            if is_new && next.is_none() && !self.playing.contains_key(&account) {
                self.queue.release(account);
            }
        }
        cx.answer(caller, answer);
        if let Some((caller, place)) = next {
            self.place(cx, caller, place);
        }
    }
}
