//! Does every quest that the content offers, in a party, fighting as well as its skill allows.

use std::collections::BTreeSet;

use glam::Vec3;
use serde::Deserialize;
use throng_client::{Entity, Event, Route, Session, Step};
use throng_schema::movement::{SPEED, stride};
use throng_schema::{EntityId, Payload, Tick, ValueError, decode, encode};
use throng_tactics::{Blow, Gait, Skill, Tactician};
use throng_terrain::heading_of;

use super::atlas::{Atlas, Objective, Site};
use super::band::Membership;
use super::fight::{Cooldowns, Fight, Senses};
use super::tactics::ANSWER_TICKS;

const REPLAN_TICKS: Tick = 10;
/// Metres from which it talks, loots and travels.
const AT_HAND: f32 = 2.5;
/// Metres within which a party counts as together.
const TOGETHER: f32 = 10.0;
/// Ticks without a blow after which it forgets an enemy.
const GRUDGE_TICKS: Tick = 300;
/// The percent of health at which it seeks the next fight.
const RESTED: f32 = 80.0;

/// The event `quests`.
#[derive(Deserialize)]
struct Log {
    active: Vec<(String, Vec<u32>)>,
    done: Vec<String>,
}

/// The event `bags`.
#[derive(Default, Deserialize)]
struct Bags {
    _slots: u32,
    items: Vec<(String, u32)>,
    worn: Vec<String>,
}

type Command = (&'static str, Payload);

enum Act {
    Wait,
    Walk(Vec3),
    Command(&'static str, Payload),
    Fight(EntityId),
    Done,
}

pub(super) struct Questing {
    membership: Membership,
    atlas: Atlas,
    log: Option<Log>,
    bags: Bags,
    cooldowns: Cooldowns,
    /// Those who have traded blows with the party, and when they last did.
    foes: Vec<(EntityId, Tick)>,
    began: Tick,
    /// Corpses and items that it has tried once, which is enough.
    searched: BTreeSet<EntityId>,
    tried: BTreeSet<String>,
    route: Route,
    planned: Tick,
    answered: Tick,
    skill: Skill,
    tactician: Tactician,
}

impl Questing {
    pub(super) fn new(membership: Membership, skill: Skill) -> Self {
        Self {
            membership,
            atlas: Atlas::default(),
            log: None,
            bags: Bags::default(),
            cooldowns: Cooldowns::default(),
            foes: Vec::new(),
            began: 0,
            searched: BTreeSet::new(),
            tried: BTreeSet::new(),
            route: Route::default(),
            planned: 0,
            answered: 0,
            skill,
            tactician: Tactician::new(skill),
        }
    }

    /// How many quests it has done.
    pub(super) fn done(&self) -> Option<u32> {
        self.log.as_ref().map(|log| log.done.len() as u32)
    }

    pub(super) fn observe(&mut self, session: &mut Session, event: &Event) -> Result<(), String> {
        let Some(schema) = session.schema().cloned() else { return Ok(()) };
        match event {
            Event::Content => {
                self.atlas = session.content().map_or(Ok(Atlas::default()), |it| Atlas::read(it))?
            }
            Event::Entered => {
                // Each map counts its own ticks.
                (self.log, self.foes, self.route, self.planned, self.answered) = Default::default();
                self.tactician = Tactician::new(self.skill);
                session.command("refresh", &()).map_err(|error| format!("`refresh`: {error}"))?;
            }
            Event::Owner { kind, payload, .. } => {
                let name = &schema.events[usize::from(kind.0)].name;
                self.hear(session, name, payload).map_err(|error| format!("`{name}`: {error}"))?;
            }
            Event::Seen(seen) if schema.event("damaged") == Some(seen.kind) => {
                let Some((senses, other)) = Senses::of(session).zip(seen.other) else { return Ok(()) };
                if let Ok((amount, absorbed, _, cause)) = decode::<(u32, u32, bool, String)>(&seen.payload) {
                    let (tick, amount) = (senses.now, amount.saturating_add(absorbed));
                    let blow = Blow { tick, attacker: other, victim: seen.subject, amount, cause: &cause };
                    self.tactician.hear(&self.atlas.book, blow);
                }
                let is_ours = |id| self.friends(senses).any(|friend| friend.id() == id);
                let foe = [(seen.subject, other), (other, seen.subject)].into_iter().find(|it| is_ours(it.0));
                if let Some((_, foe)) = foe.filter(|it| !is_ours(it.1)) {
                    self.began = if self.foes.is_empty() { senses.now } else { self.began };
                    self.foes.retain(|known| known.0 != foe);
                    self.foes.push((foe, senses.now));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn hear(&mut self, session: &mut Session, event: &str, payload: &[u8]) -> Result<(), ValueError> {
        match event {
            "quests" => self.log = Some(decode(payload)?),
            "bags" => self.bags = decode(payload)?,
            "cooldowns" => self.cooldowns = decode(payload)?,
            "party" => self.membership.party = decode(payload)?,
            "party_invited" => {
                let (from, _): (String, u32) = decode(payload)?;
                if self.membership.is_led_by(&from) {
                    // The leader asks again.
                    let _ = session.command("party_accept", &from);
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Plays one tick, and returns whether it has done everything.
    pub(super) fn act(&mut self, session: &mut Session, name: &str) -> bool {
        self.membership.muster(session, name);
        let Some(senses) = Senses::of(session).filter(|_| session.content().is_some()) else { return false };
        if senses.now < self.answered || senses.health(senses.me) == 0.0 {
            return false;
        }
        let is_alive = |id| senses.replica.entity(id).is_some_and(|foe| senses.health(foe) > 0.0);
        self.foes.retain(|&(foe, last)| is_alive(foe) && senses.now < last + GRUDGE_TICKS);
        let (command, step) = match self.decide(senses) {
            Act::Fight(target) => self.fight(senses, target).unwrap_or_default(),
            _ if senses.is_casting(senses.me) => (None, None),
            Act::Done => return true,
            Act::Wait => (None, None),
            Act::Walk(to) => (None, self.step(senses, to)),
            Act::Command(name, payload) => {
                self.answered = senses.now + ANSWER_TICKS;
                (Some((name, payload)), None)
            }
        };
        _ = step.map(|(heading, pace)| session.step(heading, pace));
        if let Some((name, payload)) = command {
            let command = session.schema().and_then(|schema| schema.command(name));
            _ = command.map(|command| session.encoded_command(command, &payload));
        }
        false
    }

    fn step(&mut self, senses: Senses<'_>, to: Vec3) -> Option<Step> {
        if senses.now >= self.planned + REPLAN_TICKS {
            self.planned = senses.now;
            self.route.plan(senses.terrain, senses.here, senses.terrain.locate(to, 3.0)?);
        }
        self.route.follow(senses.here.position, stride(senses.own(SPEED)?, u8::MAX, senses.tick_hz))
    }

    /// Itself, and its party's avatars in view.
    fn friends<'a>(&self, senses: Senses<'a>) -> impl Iterator<Item = &'a Entity> {
        let members =
            self.membership.party.members.iter().filter_map(move |it| senses.replica.entity(it.avatar?));
        members.filter(move |friend| friend.id() != senses.me.id()).chain([senses.me])
    }

    fn decide(&mut self, senses: Senses<'_>) -> Act {
        let errand = self.pursue(senses);
        let in_dungeon = self.is_dungeon(senses.map);
        let foes = self.foes.iter().filter_map(|foe| senses.replica.entity(foe.0));
        let foes = foes.filter(|foe| in_dungeon || senses.distance(foe) < TOGETHER / 2.0);
        if let Some(weakest) = foes.min_by_key(|foe| (senses.get::<u32>(foe, "health.current"), foe.id())) {
            // It does not stop for a fight on its way, or mobs that respawn quickly would hold it for ever.
            let goes_on = !in_dungeon && senses.health(senses.me) > RESTED / 2.0;
            let errand =
                errand.filter(|act| goes_on && !matches!(act, Act::Command("travel", _) | Act::Done));
            return errand.unwrap_or(Act::Fight(weakest.id()));
        }
        let is_loot = |it: &Entity| {
            senses.get::<u32>(it, "health.current") == Some(0)
                && senses.get(it, "loot.lootable") == Some(true)
        };
        if let Some(corpse) = senses.nearest(|it| {
            senses.distance(it) < TOGETHER / 2.0 && !self.searched.contains(&it.id()) && is_loot(it)
        }) {
            let act = approach(senses, corpse, "loot", encode(&corpse.id()));
            self.searched.extend(matches!(act, Act::Command(..)).then(|| corpse.id()));
            return act;
        }
        let slot = |item: &String| self.atlas.items.get(item)?.slot.as_ref();
        let is_new = |item: &&String| {
            slot(item).is_some() && self.bags.worn.iter().all(|worn| slot(worn) != slot(item))
        };
        if let Some(item) = self
            .bags
            .items
            .iter()
            .map(|stack| &stack.0)
            .filter(is_new)
            .find(|item| !self.tried.contains(*item))
        {
            self.tried.insert(item.clone());
            return Act::Command("equip", encode(item));
        }
        errand.unwrap_or(Act::Wait)
    }

    fn fight(&mut self, senses: Senses<'_>, target: EntityId) -> Option<(Option<Command>, Option<Step>)> {
        let is_living = |friend: &&Entity| friend.id() != senses.me.id() && senses.health(friend) > 0.0;
        let friends = Vec::from_iter(self.friends(senses).filter(is_living));
        let foes = Vec::from_iter(self.foes.iter().map(|foe| foe.0));
        let fight = Fight {
            senses,
            atlas: &self.atlas,
            cooldowns: &self.cooldowns,
            target: senses.replica.entity(target)?,
            ally: senses.me,
            foes: &foes,
            began: if foes.is_empty() { senses.now } else { self.began },
        };
        let bag = Vec::from_iter(self.bags.items.iter().map(|stack| stack.0.as_str()));
        let (command, gait) = fight.decide(&mut self.tactician, &friends, &bag)?;
        let step = match gait {
            Gait::Stand => None,
            Gait::Run(way) => Some((heading_of(way), u8::MAX)),
            Gait::Approach(goal, range) => {
                let far = senses.replica.entity(goal).filter(|goal| !senses.reaches(goal, range * 0.8));
                far.and_then(|goal| self.step(senses, goal.pose().position))
            }
        };
        Some((command, step))
    }

    /// The next thing to do for a quest. `None` while it cannot tell.
    fn pursue(&self, senses: Senses<'_>) -> Option<Act> {
        let log = self.log.as_ref().filter(|_| self.membership.is_whole())?;
        if let Some((name, progress)) = log.active.iter().find(|it| self.atlas.quests.contains_key(&it.0)) {
            let quest = self.atlas.quests.get(name)?;
            let open = quest
                .objectives
                .iter()
                .zip(progress)
                .filter(|(objective, done)| **done < objective.count.unwrap_or(1))
                // Reporting back comes last.
                .min_by_key(|(objective, _)| objective.talk.as_ref() == Some(&quest.giver));
            return match open {
                Some((objective, _)) => self.work(senses, objective),
                None => self.visit(
                    senses,
                    quest.receiver.as_ref().unwrap_or(&quest.giver),
                    "complete_quest",
                    Some(name),
                ),
            };
        }
        let offered = self.atlas.quests.iter().find(|(name, quest)| {
            !log.done.contains(name)
                && quest.requires.iter().all(|other| log.done.contains(other))
                && senses.own("body.level") >= Some(quest.level)
        });
        offered.map_or(Some(Act::Done), |(name, quest)| {
            self.visit(senses, &quest.giver, "accept_quest", Some(name))
        })
    }

    fn work(&self, senses: Senses<'_>, objective: &Objective) -> Option<Act> {
        match objective {
            Objective { talk: Some(mob), .. } => self.visit(senses, mob, "talk", None),
            Objective { reach: Some(place), .. } => self.go(senses, self.atlas.places.get(place)?),
            // Loot tables are secret, so it looks for an object of the item's own name.
            Objective { gather: Some(item), .. } => match find(senses, "object", item) {
                Some(object) => Some(approach(senses, object, "loot", encode(&object.id()))),
                None => {
                    self.go(senses, self.atlas.spawns.values().find(|it| it.object.as_ref() == Some(item))?)
                }
            },
            Objective { kill, .. } => {
                let (mob, in_dungeon) = (kill.as_ref()?, self.is_dungeon(senses.map));
                if in_dungeon && self.membership.place > 0 {
                    let leader = senses.replica.entity(self.membership.leader()?.avatar?)?;
                    return (senses.distance(leader) > TOGETHER / 2.0)
                        .then(|| Act::Walk(leader.pose().position));
                }
                if senses.health(senses.me) < RESTED || in_dungeon && !self.is_ready(senses, senses.map) {
                    return None;
                }
                match find(senses, "mob", mob) {
                    Some(prey) => Some(Act::Fight(prey.id())),
                    None => self.go(senses, self.spawn_of(mob)?),
                }
            }
        }
    }

    fn is_dungeon(&self, map: &str) -> bool {
        self.atlas.maps.get(map).is_some_and(|map| map.open == Some(false))
    }

    /// Whether each of the party is here and rested, or has gone ahead to another map.
    fn is_ready(&self, senses: Senses<'_>, bound_for: &str) -> bool {
        self.membership.party.members.iter().all(|member| {
            let friend = member.avatar.and_then(|id| senses.replica.entity(id));
            member.map == bound_for && bound_for != senses.map
                || friend.is_some_and(|it| senses.distance(it) <= TOGETHER && senses.health(it) >= RESTED)
        })
    }

    fn spawn_of(&self, mob: &str) -> Option<&Site> {
        self.atlas.spawns.values().find(|spawn| spawn.mob.as_deref() == Some(mob))
    }

    fn visit(
        &self,
        senses: Senses<'_>,
        mob: &str,
        command: &'static str,
        quest: Option<&String>,
    ) -> Option<Act> {
        let Some(partner) = find(senses, "mob", mob) else { return self.go(senses, self.spawn_of(mob)?) };
        let payload = quest.map_or(encode(&partner.id()), |quest| encode(&(partner.id(), quest)));
        Some(approach(senses, partner, command, payload))
    }

    fn go(&self, senses: Senses<'_>, site: &Site) -> Option<Act> {
        if site.map == senses.map {
            return site.at.map(Act::Walk);
        }
        let portals = self.atlas.portals.iter().filter(|(_, portal)| portal.map == senses.map);
        let (name, portal) = portals.max_by_key(|(_, portal)| portal.to.as_ref() == Some(&site.map))?;
        let Some(gate) = find(senses, "portal", name) else { return portal.at.map(Act::Walk) };
        let act = approach(senses, gate, "travel", encode(&gate.id()));
        (matches!(act, Act::Walk(_)) || !self.is_dungeon(&site.map) || self.is_ready(senses, &site.map))
            .then_some(act)
    }
}

/// The nearest entity made from a resource, unless it is dead.
fn find<'a>(senses: Senses<'a>, kind: &str, name: &str) -> Option<&'a Entity> {
    let kind = Some(format!("{kind}.{name}"));
    senses.nearest(|it| {
        senses.get(it, "identity.kind") == kind && senses.get::<u32>(it, "health.current") != Some(0)
    })
}

fn approach(senses: Senses<'_>, entity: &Entity, command: &'static str, payload: Payload) -> Act {
    if senses.reaches(entity, AT_HAND) {
        Act::Command(command, payload)
    } else {
        Act::Walk(entity.pose().position)
    }
}
