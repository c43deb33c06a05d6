//! The builds that a player could have, and those that are one change away from a given one.

use std::collections::BTreeMap;

use throng_schema::priority::{Fact, Priority, Who};
use throng_sim::{
    Key,
    rules::{AvatarDef, catalogue::Talent},
};

use crate::{
    Error,
    limits::{PRIORITIES, SEARCH_ITEMS},
    lineup::Lineup,
    role::{Build, Role, spells_of, talents_of},
    scenario::Selection,
};

/// With no more ways than this to spend the points, all are tried at once.
const ALLOCATIONS: usize = 128;

/// Changes that compete with each other.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Family {
    Talents,
    Slot(usize),
    Order,
    Thresholds,
}

pub(crate) struct Space<'a> {
    pub(super) lineup: &'a Lineup<'a>,
    /// The first player's.
    pub(super) role: &'a Role,
    /// Its place in the file's `actors`.
    pub(super) entry: usize,
    /// Each after those that it requires. Ranks are in this order.
    pub(super) talents: Vec<(&'a str, &'a Talent)>,
    points: u32,
    /// The items that it may wear in each.
    pub(super) slots: Vec<Vec<&'a str>>,
    /// A line for each spell that a list may gain.
    spare_lines: Vec<Priority>,
    searches_list: bool,
}

/// What to add to a threshold of this fact, and the most that it can be.
fn steps(fact: &Fact) -> ([f32; 2], f32) {
    match fact {
        Fact::Health(_) | Fact::Mana => ([10.0, 25.0], 100.0),
        Fact::Distance(_) => ([2.0, 5.0], f32::MAX),
        Fact::Time => ([5.0, 20.0], f32::MAX),
        Fact::Pool(_) => ([1.0, 10.0], f32::MAX),
        _ => ([1.0, 3.0], f32::MAX),
    }
}

impl<'a> Space<'a> {
    pub(crate) fn of(lineup: &'a Lineup<'a>) -> Result<Self, Error> {
        let (scenario, game, role) = (lineup.scenario, &lineup.game, &lineup.roles[0]);
        let (search, catalogue, level) = (&scenario.file.optimise, game.catalogue(), role.outfit.level);
        let mut talents = Vec::<(&str, &Talent)>::new();
        for name in talents_of(catalogue, &role.class).into_iter().filter(|_| search.talents != Some(false)) {
            let talent = &catalogue.talents[name];
            let is_open = |other: &String| talents.iter().any(|known| known.0 == other);
            talents.extend(
                (talent.level <= level && talent.requires.iter().all(is_open)).then_some((name, talent)),
            );
        }

        let listed = match search.gear.as_ref().map(|gear| (gear, gear.as_ref())) {
            Some((place, Selection::These(names))) => {
                names
                    .iter()
                    .try_for_each(|name| scenario.check_wearable(game, name, level, place).map(drop))?;
                Some(&names[..])
            }
            Some((_, Selection::All(false))) => Some(&[][..]),
            _ => None,
        };
        let mut slots = BTreeMap::<&str, Vec<&str>>::new();
        for (name, item) in catalogue
            .items
            .iter()
            .filter(|(name, item)| item.level <= level && listed.is_none_or(|it| it.contains(name)))
        {
            item.slot.iter().for_each(|slot| slots.entry(slot).or_default().push(name));
        }
        for name in &role.outfit.gear {
            let slot = catalogue.items[name].slot.as_deref().and_then(|slot| slots.get_mut(slot));
            slot.into_iter().filter(|items| !items.contains(&&**name)).for_each(|items| items.push(name));
        }
        let items: usize = slots.values().map(Vec::len).sum();
        if items > SEARCH_ITEMS {
            let label = &scenario.source.label;
            return Err(Error::new(format!(
                "{label}: {items} items can be worn, and a search takes {SEARCH_ITEMS}; list some as `gear` under [optimise]"
            )));
        }

        let class = game.content().get(Key::<AvatarDef>::new(&role.class));
        let mut spare_lines = role.priorities.lines().to_vec();
        spare_lines.extend(class.iter().flat_map(|class| class.priorities().lines()).cloned());
        let everything = Vec::from_iter(talents.iter().map(|(name, _)| ((*name).to_owned(), 1)));
        for name in spells_of(game, &role.class, &everything) {
            let target = game.show(&format!("spell.{name}")).and_then(|mut spell| spell.remove("target"));
            let is_for_friends = target.is_some_and(|it| it.as_str() == Some("friend"));
            spare_lines.push(Priority::always(&name, if is_for_friends { Who::Ally } else { Who::Target }));
        }
        let mut seen = Vec::new();
        spare_lines.retain(|line| {
            !seen.contains(&line.spell) && {
                seen.push(line.spell.clone());
                true
            }
        });
        let space = Self {
            lineup,
            role,
            entry: scenario.actors[role.actor].entry,
            talents,
            points: role.talent_points(catalogue),
            slots: slots.into_values().collect(),
            spare_lines,
            searches_list: search.priorities != Some(false),
        };
        if space.families().is_empty() {
            let (label, class) = (&scenario.source.label, &role.class);
            return Err(Error::new(format!(
                "{label}: [optimise] leaves nothing to search for a {class} of level {level}"
            )));
        }
        Ok(space)
    }

    pub(super) fn families(&self) -> Vec<Family> {
        let talents = (!self.talents.is_empty() && self.points > 0).then_some(Family::Talents);
        let list = [Family::Order, Family::Thresholds].into_iter().filter(|_| self.searches_list);
        talents.into_iter().chain((0..self.slots.len()).map(Family::Slot)).chain(list).collect()
    }

    pub(super) fn neighbours(&self, build: &Build, family: Family) -> Vec<Build> {
        let listing = |priorities| Build { priorities, ..build.clone() };
        let mut all: Vec<Build> = match family {
            Family::Talents => {
                let all = self.allocations().unwrap_or_else(|| self.moves(&self.ranks(build)));
                all.iter().map(|ranks| self.with_ranks(build, ranks)).collect()
            }
            Family::Slot(slot) => self.slots[slot]
                .iter()
                .map(|&item| Some(item))
                .chain([None])
                .map(|it| self.wearing(build, slot, it))
                .collect(),
            Family::Order => self.orders(build).into_iter().map(listing).collect(),
            Family::Thresholds => thresholds(&build.priorities).into_iter().map(listing).collect(),
        };
        let mut seen = std::collections::BTreeSet::from([build.toml()]);
        all.retain(|other| seen.insert(other.toml()));
        all
    }

    pub(super) fn wearing(&self, build: &Build, slot: usize, item: Option<&str>) -> Build {
        let kept = build.gear.iter().map(String::as_str).filter(|worn| !self.slots[slot].contains(worn));
        let mut gear = Vec::from_iter(kept.chain(item).map(str::to_owned));
        gear.sort();
        Build { gear, ..build.clone() }
    }

    pub(super) fn ranks(&self, build: &Build) -> Vec<u8> {
        let ranks = |name| build.talents.iter().find(|learnt| learnt.0 == name).map_or(0, |learnt| learnt.1);
        self.talents.iter().map(|talent| ranks(talent.0)).collect()
    }

    /// A spell that a talent teaches joins the list at its top, and leaves it with the talent.
    pub(super) fn with_ranks(&self, build: &Build, ranks: &[u8]) -> Build {
        let learnt = self.talents.iter().zip(ranks).filter(|it| *it.1 > 0);
        let talents = Vec::from_iter(learnt.map(|((name, _), &ranks)| ((*name).to_owned(), ranks)));
        let [before, after] =
            [&build.talents, &talents].map(|it| spells_of(&self.lineup.game, &self.role.class, it));
        let is_new = |line: &&Priority| {
            after.contains(&line.spell)
                && !before.contains(&line.spell)
                && build.priorities.iter().all(|it| it.spell != line.spell)
        };
        let kept = build
            .priorities
            .iter()
            .filter(|line| after.contains(&line.spell) || self.role.priorities.lines().contains(line));
        let priorities =
            self.spare_lines.iter().filter(is_new).chain(kept).take(PRIORITIES).cloned().collect();
        Build { talents, gear: build.gear.clone(), priorities }
    }

    pub(super) fn required(&self, talent: usize) -> impl Iterator<Item = usize> {
        (0..talent).filter(move |&other| {
            self.talents[talent].1.requires.iter().any(|it| it == self.talents[other].0)
        })
    }

    fn is_open(&self, ranks: &[u8], talent: usize) -> bool {
        self.required(talent).all(|other| ranks[other] == self.talents[other].1.ranks)
    }

    /// Below zero if more are spent than it has.
    pub(super) fn unspent(&self, ranks: &[u8]) -> i64 {
        i64::from(self.points) - ranks.iter().map(|&it| i64::from(it)).sum::<i64>()
    }

    /// Gives it every rank of what a talent requires.
    pub(super) fn open_up(&self, ranks: &mut [u8], talent: usize) {
        for other in self.required(talent) {
            if std::mem::replace(&mut ranks[other], self.talents[other].1.ranks) == 0 {
                self.open_up(ranks, other);
            }
        }
    }

    /// Every way to spend some or all of the points, if there are few.
    fn allocations(&self) -> Option<Vec<Vec<u8>>> {
        let mut all = vec![vec![0; self.talents.len()]];
        for (talent, (_, def)) in self.talents.iter().enumerate() {
            for index in 0..all.len() {
                let most = if self.is_open(&all[index], talent) {
                    self.unspent(&all[index]).min(def.ranks.into())
                } else {
                    0
                };
                for count in 1..=most as u8 {
                    all.push(all[index].clone());
                    all.last_mut()?[talent] = count;
                }
            }
            if all.len() > ALLOCATIONS {
                return None;
            }
        }
        Some(all)
    }

    /// One talent gains a rank or all, with what it requires. Points that are lacking come from each other in turn.
    fn moves(&self, from: &[u8]) -> Vec<Vec<u8>> {
        let (count, mut all) = (from.len(), Vec::new());
        let can_spare = |ranks: &[u8], donor: usize| {
            ranks[donor] > 0
                && (donor..count).all(|other| ranks[other] == 0 || self.required(other).all(|it| it != donor))
        };
        for (talent, (_, def)) in self.talents.iter().enumerate() {
            if can_spare(from, talent) {
                all.push(Vec::from_iter((0..count).map(|it| from[it] - u8::from(it == talent))));
            }
            for wanted in
                [from[talent] + 1, def.ranks].into_iter().filter(|&it| from[talent] < it && it <= def.ranks)
            {
                for first in (0..count).filter(|&donor| from[donor] > 0 || donor == talent) {
                    let mut ranks = from.to_vec();
                    self.open_up(&mut ranks, talent);
                    ranks[talent] = wanted;
                    while self.unspent(&ranks) < 0 {
                        let mut donors = (0..count)
                            .map(|it| (first + it) % count)
                            .filter(|&it| it != talent)
                            .chain([talent]);
                        let Some(donor) = donors.find(|&donor| can_spare(&ranks, donor)) else { break };
                        ranks[donor] -= 1;
                    }
                    all.push(ranks);
                }
            }
        }
        all
    }

    /// One line moves, goes or comes.
    fn orders(&self, build: &Build) -> Vec<Vec<Priority>> {
        let (lines, mut all) = (&build.priorities, Vec::new());
        let mut insert = |rest: &[Priority], line: &Priority| {
            all.extend(
                (0..=rest.len())
                    .map(|place| [&rest[..place], std::slice::from_ref(line), &rest[place..]].concat()),
            );
        };
        let without = |place: usize| [&lines[..place], &lines[place + 1..]].concat();
        (0..lines.len()).for_each(|place| insert(&without(place), &lines[place]));
        let known = spells_of(&self.lineup.game, &self.role.class, &build.talents);
        let is_lacked =
            |line: &&Priority| known.contains(&line.spell) && lines.iter().all(|it| it.spell != line.spell);
        self.spare_lines
            .iter()
            .filter(is_lacked)
            .filter(|_| lines.len() < PRIORITIES)
            .for_each(|line| insert(lines, line));
        all.extend((0..lines.len()).filter(|_| lines.len() > 1).map(without));
        all
    }
}

/// One number of one condition moves.
fn thresholds(lines: &[Priority]) -> Vec<Vec<Priority>> {
    let mut all = Vec::new();
    for (place, line) in lines.iter().enumerate() {
        for index in 0..line.clone().thresholds().len() {
            for (size, sign) in [(0, 1.0), (0, -1.0), (1, 1.0), (1, -1.0)] {
                let mut changed = lines.to_vec();
                let (fact, number) = changed[place].thresholds().swap_remove(index);
                let (steps, most) = steps(fact);
                *number = (*number + sign * steps[size]).clamp(0.0, most);
                all.push(changed);
            }
        }
    }
    all
}
