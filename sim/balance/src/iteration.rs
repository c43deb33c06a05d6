//! One fight. It is the map's host: it joins the players, carries their commands, returns relays, and
//! answers the ledger in memory.

use std::collections::{BTreeMap, BTreeSet};

use throng_schema::{Change, EntityId, Event, Frames, Tick};
use throng_sim::{
    Enlist, Input, Intent, Join, Notice, Output, Sim,
    rules::{Body, Health, Identity, Mana},
};

use throng_tactics::{Blow, Skill};

use crate::{
    Error,
    credit::Credits,
    lineup::Lineup,
    player::{Player, World},
    roster::Roster,
    statistics::{keyed, unit},
    tally::{self, Cause, Score, Tally},
};

/// Sees each tick that runs, with its inputs.
pub(crate) type Witness<'w> = &'w mut dyn FnMut(&mut Sim, &[Input], &Output);

/// The fight begins after the tick of joining and the tick of dressing.
const BEGAN: Tick = 2;
/// Ticks from a death or a grab until its reward is committed, with the relays of a large map.
const SETTLING: Tick = 6;

struct Iteration<'a> {
    lineup: &'a Lineup<'a>,
    sim: &'a mut Sim,
    witness: Witness<'a>,
    seed: u64,
    players: Vec<Player<'a>>,
    roster: Roster,
    credits: Credits,
    tally: Tally,
    ledger: BTreeMap<(EntityId, String), i64>,
    /// For the next tick.
    inputs: Vec<Input>,
    is_over: bool,
    /// Until this tick, a reward may be on its way.
    settled_at: Tick,
    /// After the end, those who have died since. They count for nothing.
    late_deaths: Option<BTreeSet<EntityId>>,
}

pub(crate) fn new_sim(lineup: &Lineup<'_>, seed: u64) -> Result<Sim, Error> {
    Ok(Sim::new(&lineup.game, lineup.scenario.file.map.as_ref(), seed)?)
}

/// Plays a fight for a witness, on a map that is at tick 0.
pub(crate) fn show(lineup: &Lineup<'_>, sim: &mut Sim, seed: u64, witness: Witness<'_>) -> Result<(), Error> {
    Iteration::begin(lineup, sim, seed, witness)?.fight()
}

/// Plays a fight, and counts it.
pub(crate) fn play(lineup: &Lineup<'_>, seed: u64) -> Result<Tally, Error> {
    let (mut sim, mut unseen) = (new_sim(lineup, seed)?, |_: &mut _, _: &_, _: &_| {});
    let mut iteration = Iteration::begin(lineup, &mut sim, seed, &mut unseen)?;
    iteration.fight()?;
    iteration.collect_rewards()?;
    let (dealt, taken) = iteration.tally.dealt_and_taken();
    if dealt != taken {
        let label = &lineup.scenario.source.label;
        return Err(Error::new(format!(
            "{label}: with seed {seed}, {dealt} damage was dealt and {taken} was taken"
        )));
    }
    Ok(iteration.tally)
}

/// Sets a fight up, and refuses one that is not as its scenario says.
pub(crate) fn rehearse(lineup: &Lineup<'_>) -> Result<(), Error> {
    let (scenario, mut sim, mut unseen) =
        (lineup.scenario, new_sim(lineup, 0)?, |_: &mut _, _: &_, _: &_| {});
    let Iteration { players, roster, sim, .. } = Iteration::begin(lineup, &mut sim, 0, &mut unseen)?;
    let blame =
        |actor: usize, cause| scenario.blame(&scenario.file.actors[scenario.actors[actor].entry], cause);
    for Player { role, id, .. } in players {
        let (asked, level) = (role.outfit.level, sim.get(id).map_or(0, Body::level));
        if level != asked {
            return Err(blame(role.actor, format!("`level` is {asked}, and the game's highest is {level}")));
        }
    }
    let is_there =
        |actor: &usize| roster.0.iter().any(|member| member.actor.is_some_and(|it| it.0 == *actor));
    // In a timed fight it may be summoned later, and if it is not, its figures say so.
    let is_needed = |actor: &usize| roster.standing() & 1 << scenario.actors[*actor].team == 0;
    (0..scenario.actors.len()).find(|actor| !is_there(actor) && is_needed(actor)).map_or(Ok(()), |actor| {
        let (map, kind) = (&scenario.file.map, &lineup.kinds[actor]);
        Err(blame(actor, format!("the map `{map}` has no {kind}; give the actor an `at`")))
    })
}

impl<'a> Iteration<'a> {
    fn begin(
        lineup: &'a Lineup<'a>,
        sim: &'a mut Sim,
        seed: u64,
        witness: Witness<'a>,
    ) -> Result<Self, Error> {
        let terrain = lineup.game.terrain(lineup.scenario.file.map.as_ref())?;
        let joins = (0..).zip(&lineup.roles).map(|(ticket, role)| {
            let mut join = Join::new(ticket, &lineup.scenario.actors[role.actor].name);
            let dice = [u64::MAX, u64::MAX - 1].map(|index| unit(keyed(seed, role.actor as u64, index)));
            join.at = role.start.map(|(spot, radius)| terrain.scatter(spot, radius, dice).position);
            join.avatar = Some(role.class.clone());
            join.holdings =
                role.bag.iter().map(|(item, count)| (format!("item.{item}"), (*count).into())).collect();
            Input::Join(Box::new(join))
        });
        let mut iteration = Self {
            lineup,
            sim,
            witness,
            seed,
            players: Vec::new(),
            roster: Roster::default(),
            tally: Tally::new(lineup),
            ledger: BTreeMap::new(),
            inputs: joins.collect(),
            credits: Credits::default(),
            is_over: false,
            settled_at: 0,
            late_deaths: None,
        };
        (0..BEGAN).try_for_each(|_| iteration.tick())?;
        Ok(iteration)
    }

    fn fight(&mut self) -> Result<(), Error> {
        let (end, period) = (BEGAN + self.lineup.ticks, tally::period(self.lineup));
        let mut sample_at = BEGAN + period;
        while !self.is_over && self.sim.now() < end {
            let now = self.sim.now();
            let world =
                World { sim: self.sim, roster: &self.roster, words: &self.lineup.words, began: BEGAN };
            let mut idle_until = end.min(sample_at);
            for player in &mut self.players {
                if player.thinks_at <= now {
                    player.think(&world);
                }
                while let Some((_, input)) = player.wire.pop_front_if(|next| next.0 <= now + 1) {
                    self.inputs.push(input);
                }
                idle_until =
                    idle_until.min(player.thinks_at).min(player.wire.front().map_or(end, |it| it.0 - 1));
            }
            if self.inputs.is_empty() && !self.lineup.every_tick {
                self.sim.skip_idle(idle_until);
            }
            // A jump that ends early ends before a tick with work.
            if self.sim.now() == now || self.sim.now() < idle_until {
                self.tick()?;
            }
            if self.sim.now() == sample_at {
                self.tally.sample(self.sim, &self.roster);
                sample_at += period;
            }
        }
        self.tally.ticks = self.sim.now() - BEGAN;
        if !self.tally.ticks.is_multiple_of(period) {
            self.tally.sample(self.sim, &self.roster);
        }
        (0..self.roster.0.len()).for_each(|place| self.close(place));
        Ok(())
    }

    /// The last kills pay after the end, and the winners of a fight to the death loot them. It takes no time.
    fn collect_rewards(&mut self) -> Result<(), Error> {
        self.late_deaths = Some(BTreeSet::new());
        loop {
            let now = self.sim.now();
            let world =
                World { sim: self.sim, roster: &self.roster, words: &self.lineup.words, began: BEGAN };
            for player in self.players.iter_mut().filter(|player| self.is_over && player.role.loots) {
                if player.go_on_looting(&world) {
                    self.settled_at = now + SETTLING;
                }
                while let Some((_, input)) = player.wire.pop_front_if(|next| next.0 <= now + 1) {
                    self.inputs.push(input);
                }
            }
            if now >= self.settled_at {
                return Ok(());
            }
            self.tick()?;
        }
    }

    fn tick(&mut self) -> Result<(), Error> {
        let output = self.sim.tick(&self.inputs);
        (self.witness)(self.sim, &self.inputs, &output);
        self.inputs.clear();
        output.notices.into_iter().try_for_each(|notice| self.answer(notice))?;
        if self.late_deaths.is_some() {
            output.frames.events().iter().for_each(|event| _ = self.hear_late(event));
            return Ok(());
        }
        let standing = self.roster.standing();
        // Before the departures, so that a missile's last act finds its parties.
        output.frames.events().iter().for_each(|event| _ = self.hear(event));
        self.see(&output.frames);
        if self.lineup.scenario.is_to_the_death() && self.sim.now() > BEGAN {
            let left = self.roster.standing();
            self.is_over = left.count_ones() < 2;
            if self.is_over {
                // Teams that fall in the same tick share the win.
                self.tally.winners = if left == 0 { standing } else { left };
            }
        }
        Ok(())
    }

    fn answer(&mut self, notice: Notice) -> Result<(), Error> {
        let (lineup, seed) = (self.lineup, self.seed);
        let cause = match notice {
            Notice::Relay(relay) => {
                self.inputs.push(Input::Relay(relay));
                return Ok(());
            }
            Notice::Intent(intent) => {
                self.commit(intent);
                return Ok(());
            }
            Notice::Joined { ticket, avatar } => {
                let role = &lineup.roles[ticket as usize];
                let book = (role.skill > Skill::Novice).then(|| lineup.game.book()).transpose()?;
                self.players.push(Player::new(role, book, avatar, seed, lineup.tick_hz));
                self.ledger.extend(
                    role.bag.iter().map(|(item, count)| ((avatar, format!("item.{item}")), (*count).into())),
                );
                self.roster.add(avatar, Some((role.actor, role.team)), true, BEGAN);
                self.credits.list(avatar, role.actor);
                self.inputs.push(lineup.game.message(avatar, &role.outfit));
                self.inputs.push(lineup.game.message(avatar, &Enlist { party: Some(role.team as u64 + 1) }));
                return Ok(());
            }
            Notice::Refused { reason, .. } => format!("a player could not enter: {reason}"),
            // Figures from a fight that lost an entity would be wrong, and nobody would know.
            Notice::Fault { rule, cause, .. } => format!("the rule `{rule}` failed: {cause}"),
            Notice::Warning { cause, .. } => format!("the content has a mistake: {cause}"),
            Notice::Suspicion { cause, .. } => format!("the rules say that a player {cause}"),
            _ => return Ok(()),
        };
        let (label, seconds) =
            (&lineup.scenario.source.label, lineup.seconds(self.sim.now().saturating_sub(BEGAN)));
        Err(Error::new(format!("{label}: {seconds:.1} s into the iteration with seed {seed}, {cause}")))
    }

    /// As the store does: whole or not at all.
    fn commit(&mut self, Intent { avatar, op, changes, reason, .. }: Intent) {
        let mut balances = BTreeMap::new();
        for (asset, amount) in &changes {
            let key = (avatar, asset.clone());
            let held = self.ledger.get(&key).copied().unwrap_or(0);
            let balance = balances.entry(key).or_insert(held);
            *balance = balance.saturating_add(*amount);
        }
        let mut outcome = Err("there is not enough".to_owned());
        if balances.values().all(|&balance| balance >= 0) {
            outcome = Ok(balances.iter().map(|((_, asset), balance)| (asset.clone(), *balance)).collect());
            self.ledger.append(&mut balances);
            let sum =
                |prefix| changes.iter().filter(|it| it.0.starts_with(prefix)).map(|it| it.1).sum::<i64>();
            if let Some(score) = self.score(avatar) {
                score.gold += sum("gold");
                match reason.as_str() {
                    "used" => changes
                        .iter()
                        .for_each(|(asset, amount)| *score.used.at(asset) += amount.unsigned_abs()),
                    _ => score.items += sum("item."),
                }
            }
        }
        self.inputs.push(Input::Ledger { avatar, op, outcome });
    }

    fn score(&mut self, id: EntityId) -> Option<&mut Score> {
        Some(&mut self.tally.scores[self.credits.get(id)?.row])
    }

    /// The score that has what an entity does, and the row of one of its spells there.
    fn cause(&mut self, source: Option<EntityId>, name: &str) -> (usize, &mut Cause) {
        let credit = self.credits.of(self.lineup, self.sim, &mut self.tally, source);
        let causes = &mut self.tally.scores[credit.doer].causes;
        match credit.prefix.as_str() {
            "" => (credit.doer, causes.at(name)),
            prefix => (credit.doer, causes.at(&format!("{prefix}{name}"))),
        }
    }

    /// The team of an actor, or of the player for whom a summons works.
    fn team(&self, id: EntityId) -> Option<usize> {
        Some(self.lineup.scenario.actors.get(self.credits.get(id)?.doer)?.team)
    }

    fn player(&mut self, id: EntityId) -> Option<&mut Player<'a>> {
        self.players.iter_mut().find(|player| player.id == id)
    }

    fn alert(&mut self) {
        self.players.iter_mut().for_each(Player::alert);
    }

    fn hear(&mut self, event: &Event) -> Option<()> {
        let (words, &Event { kind, subject, other, .. }) = (&self.lineup.words, event);
        if kind == words.damaged || kind == words.healed {
            let (amount, rest, critical, name): (u32, u32, bool, &str) =
                postcard::from_bytes(&event.payload).ok()?;
            let (amount, rest) = (u64::from(amount), u64::from(rest));
            if kind == words.damaged {
                self.tally.last_blow = Some(self.sim.now().saturating_sub(BEGAN));
                if let Some(attacker) = other {
                    self.engage(attacker, subject);
                    let (tick, amount) = (self.sim.now(), (amount + rest).try_into().unwrap_or(u32::MAX));
                    let blow = Blow { tick, attacker, victim: subject, amount, cause: name };
                    self.players.iter_mut().for_each(|player| player.hear(blow));
                }
                let row = self.credits.of(self.lineup, self.sim, &mut self.tally, Some(subject)).row;
                let victim = &mut self.tally.scores[row];
                (victim.taken, victim.absorbed) = (victim.taken + amount + rest, victim.absorbed + rest);
                if other == Some(subject) {
                    victim.self_inflicted += amount + rest;
                    return Some(());
                }
            }
            let (doer, cause) = self.cause(other, name);
            (cause.hits, cause.criticals) = (cause.hits + 1, cause.criticals + u64::from(critical));
            if kind == words.damaged {
                cause.damage += amount + rest;
                self.tally.scores[doer].damage += amount + rest;
            } else {
                cause.healing += amount;
                self.tally.scores[doer].overhealing += rest;
            }
        } else if kind == words.was_cast {
            self.cause(Some(subject), postcard::from_bytes(&event.payload).ok()?).1.casts += 1;
        } else if kind == words.refused {
            self.score(subject)?.causes.at(postcard::from_bytes(&event.payload).ok()?).refused += 1;
            self.player(subject)?.alert();
        } else if kind == words.interrupted {
            self.player(subject)?.alert();
        } else if kind == words.killed {
            let (kind, _, experience): (&str, i64, u64) = postcard::from_bytes(&event.payload).ok()?;
            let score = self.score(subject)?;
            *score.slain.at(kind) += 1;
            (score.kills, score.experience) = (score.kills + 1, score.experience + experience);
            self.player(subject)?.note_corpse(other?);
        } else if kind == words.died {
            self.settled_at = self.sim.now() + SETTLING;
            self.score(subject)?.deaths += 1;
            self.bury(self.roster.find(subject)?, other);
        }
        Some(())
    }

    fn hear_late(&mut self, event: &Event) -> Option<()> {
        let (words, late) = (&self.lineup.words, self.late_deaths.as_mut()?);
        if event.kind == words.died {
            late.insert(event.subject);
        } else if event.kind == words.killed && late.contains(&event.other?) {
            // The ledger has just paid it.
            let (_, gold): (&str, i64) = postcard::from_bytes(&event.payload).ok()?;
            self.score(event.subject)?.gold -= gold;
        } else if event.kind == words.killed {
            self.hear(event);
        }
        Some(())
    }

    /// Each is now in a fight with the other's team.
    fn engage(&mut self, attacker: EntityId, victim: EntityId) {
        for (id, other) in [(attacker, victim), (victim, attacker)] {
            let Some(team) = self.team(other) else { continue };
            if self.roster.find(id).is_none() && self.sim.get(id).is_some_and(|it: &Health| it.is_alive()) {
                self.roster.add(id, None, false, self.sim.now());
            }
            let Some(member) = self.roster.find(id).map(|place| &mut self.roster.0[place]) else { continue };
            if !member.is_engaged(team) {
                member.engaged_at = if member.engaged == 0 { self.sim.now() } else { member.engaged_at };
                member.engaged |= 1 << team;
                self.alert();
            }
        }
    }

    fn bury(&mut self, place: usize, killer: Option<EntityId>) {
        self.close(place);
        let killers = killer.and_then(|id| self.team(id));
        let member = &mut self.roster.0[place];
        if let Some(team) = killers.filter(|&team| member.is_engaged(team)) {
            let (kills, ticks) = self.tally.kills[team];
            self.tally.kills[team] = (kills + 1, ticks + self.sim.now() - member.engaged_at);
        }
        (member.is_alive, member.engaged) = (false, 0);
        let id = member.id;
        if let Some(player) = self.player(id) {
            player.wire.clear();
            if self.lineup.scenario.is_to_the_death() {
                self.player(id).into_iter().for_each(|player| player.thinks_at = Tick::MAX);
                self.inputs.push(Input::Leave { avatar: id });
            }
        }
        self.alert();
    }

    /// Counts what a living member has gathered, at its death or at the end.
    fn close(&mut self, place: usize) {
        let (member, now) = (&mut self.roster.0[place], self.sim.now().max(BEGAN));
        if let Some((actor, _)) = member.actor.filter(|_| member.is_alive) {
            let score = &mut self.tally.scores[actor];
            score.count_buffs(member, now, None);
            if let Some(wasted) = self.sim.get::<Mana>(member.id).map(|mana| mana.wasted(now)) {
                // A player's count goes on through a death, and each mob has its own.
                score.wasted_mana = if member.is_player { wasted } else { score.wasted_mana + wasted };
            }
        }
    }

    /// Follows who comes and goes, and their buffs.
    fn see(&mut self, frames: &Frames) {
        let (lineup, now) = (self.lineup, self.sim.now().max(BEGAN));
        for mut entry in frames.entries() {
            let Some(place) = self.roster.find(entry.id) else {
                if entry.change == Change::Arrived {
                    self.greet(entry.id, now);
                }
                continue;
            };
            let member = &mut self.roster.0[place];
            if entry.change == Change::Removed {
                self.close(place);
                // A player who has left still gets the credit for what they set off.
                if !self.roster.0[place].is_player {
                    self.roster.0.remove(place);
                    self.alert();
                }
            } else if !member.is_alive {
                if self.sim.get(entry.id).is_some_and(Health::is_alive) {
                    (member.is_alive, member.since) = (true, now);
                    self.alert();
                }
            } else if let Some((actor, _)) = member.actor
                && entry.fields.any(|field| field.0 == lineup.words.buffs)
            {
                self.tally.scores[actor].count_buffs(member, now, self.sim.get(entry.id));
            }
        }
    }

    fn greet(&mut self, id: EntityId, now: Tick) {
        let kind = self.sim.get(id).map(Identity::kind);
        let (actors, master) = (&self.lineup.scenario.actors, self.credits.master(self.sim, &self.tally, id));
        // A player's wolf is not one of the wolves that it fights.
        let side = master.filter(|&actor| self.lineup.is_player(actor)).map(|actor| actors[actor].team);
        let listed = self.lineup.kinds.iter().position(|listed| Some(listed.as_str()) == kind);
        if let Some(actor) = listed.filter(|&actor| side.is_none_or(|team| team == actors[actor].team)) {
            self.roster.add(id, Some((actor, actors[actor].team)), false, now);
            self.credits.list(id, actor);
            self.alert();
        } else if self.sim.get::<Health>(id).is_some() {
            // Now, since it may be gone by the time that its blow lands.
            self.credits.of(self.lineup, self.sim, &mut self.tally, Some(id));
        }
    }
}
