//! What one iteration counts, and the row of figures that it makes of that.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use throng_schema::Tick;
use throng_sim::{
    Sim,
    rules::{Buffed, Health},
};

use crate::{
    limits::TIMELINE_POINTS,
    lineup::Lineup,
    metrics::{ACTOR, FIGHT, TEAM},
    roster::{Member, Roster},
};

/// What one spell, buff or item did.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Cause {
    pub(crate) damage: u64,
    pub(crate) healing: u64,
    pub(crate) casts: u64,
    pub(crate) hits: u64,
    pub(crate) criticals: u64,
    pub(crate) refused: u64,
}

/// Few enough that a search beats a map.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Named<T>(pub(crate) Vec<(String, T)>);

impl<T: Default> Named<T> {
    fn place(&mut self, name: &str) -> usize {
        self.0.iter().position(|known| known.0 == name).unwrap_or_else(|| {
            self.0.push((name.to_owned(), T::default()));
            self.0.len() - 1
        })
    }

    pub(crate) fn at(&mut self, name: &str) -> &mut T {
        let place = self.place(name);
        &mut self.0[place].1
    }
}

/// As `entry`, without making a key that is there already.
pub(crate) fn at<'a, T: Default>(map: &'a mut BTreeMap<String, T>, key: &str) -> &'a mut T {
    if !map.contains_key(key) {
        map.insert(key.to_owned(), T::default());
    }
    map.get_mut(key).expect("it is there by now")
}

/// One actor's.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Score {
    pub(crate) causes: Named<Cause>,
    /// Ticks for which it had each buff.
    pub(crate) buffs: Named<Tick>,
    /// Ticks for which it was there, added up over its mobs.
    pub(crate) present: Tick,
    pub(crate) damage: u64,
    pub(crate) taken: u64,
    /// The part of that which it did to itself, and which is no part of its `damage`.
    pub(crate) self_inflicted: u64,
    pub(crate) absorbed: u64,
    pub(crate) overhealing: u64,
    pub(crate) wasted_mana: u64,
    pub(crate) deaths: u64,
    pub(crate) kills: u64,
    /// Its kills by kind, and the assets that it used up.
    pub(crate) slain: Named<u64>,
    pub(crate) used: Named<u64>,
    pub(crate) experience: u64,
    pub(crate) gold: i64,
    pub(crate) items: i64,
    /// Its damage so far and its health in percent, at the end of each period of the timeline.
    pub(crate) timeline: Vec<(u64, f32)>,
}

impl Score {
    /// In the order of [`ACTOR`].
    pub(crate) fn figures(&self, seconds: f64) -> [f64; ACTOR.len()] {
        let (a_second, an_hour) = (|sum: u64| sum as f64 / seconds, |sum: f64| sum * 3600.0 / seconds);
        [
            a_second(self.damage),
            a_second(self.causes.0.iter().map(|cause| cause.1.healing).sum()),
            a_second(self.taken),
            self.deaths as f64,
            a_second(self.absorbed),
            a_second(self.overhealing),
            a_second(self.wasted_mana),
            an_hour(self.kills as f64),
            an_hour(self.experience as f64),
            an_hour(self.gold as f64),
            an_hour(self.items as f64),
        ]
    }

    /// Counts a member's buffs up to now, and goes on with those that it has.
    pub(crate) fn count_buffs(&mut self, member: &mut Member, now: Tick, buffed: Option<&Buffed>) {
        for (place, until) in member.buffs.drain(..) {
            self.buffs.0[place].1 += until.min(now).saturating_sub(member.since);
        }
        self.present += now - std::mem::replace(&mut member.since, now);
        let buffs = buffed.into_iter().flat_map(Buffed::iter);
        member.buffs.extend(buffs.map(|(name, _, until)| (self.buffs.place(name), until)));
    }
}

/// Entities of one kind that no actor stands for.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Unlisted {
    pub(crate) kind: String,
    /// The actor that summoned them.
    pub(crate) master: Option<usize>,
}

/// What became of one iteration.
#[derive(Serialize, Deserialize)]
pub(crate) struct Tally {
    /// Each actor's, and then each of `unlisted`'s.
    pub(crate) scores: Vec<Score>,
    unlisted: Vec<Unlisted>,
    /// For each team: its kills, and the ticks from first blow to death that they took together.
    pub(crate) kills: Vec<(u64, Tick)>,
    pub(crate) ticks: Tick,
    /// A bit for each team that shares the win. None has it after a time-out.
    pub(crate) winners: u16,
    /// Ticks from the start to the last damage.
    pub(crate) last_blow: Option<Tick>,
}

/// Ticks between the points of a timeline.
pub(crate) fn period(lineup: &Lineup<'_>) -> Tick {
    lineup.ticks.div_ceil(lineup.tick_hz * TIMELINE_POINTS) * lineup.tick_hz
}

impl Tally {
    pub(crate) fn new(lineup: &Lineup<'_>) -> Self {
        let scores = vec![Score::default(); lineup.kinds.len()];
        Self {
            scores,
            unlisted: Vec::new(),
            kills: vec![(0, 0); lineup.scenario.teams.len()],
            ticks: 0,
            winners: 0,
            last_blow: None,
        }
    }

    fn actors(&self) -> usize {
        self.scores.len() - self.unlisted.len()
    }

    /// `None` for an actor's row.
    pub(crate) fn unlisted(&self, row: usize) -> Option<&Unlisted> {
        self.unlisted.get(row.checked_sub(self.actors())?)
    }

    pub(crate) fn row_of(&mut self, unlisted: Unlisted) -> usize {
        let place = self.unlisted.iter().position(|known| *known == unlisted).unwrap_or_else(|| {
            self.scores.push(Score::default());
            self.unlisted.push(unlisted);
            self.unlisted.len() - 1
        });
        self.actors() + place
    }

    /// Those of the unlisted that did anything, or had anything done to them.
    pub(crate) fn others(&self) -> impl Iterator<Item = (&Unlisted, &Score)> {
        let all = self.unlisted.iter().zip(&self.scores[self.actors()..]);
        all.filter(|(_, score)| score.taken > 0 || !score.causes.0.is_empty())
    }

    /// The damage in the rows of spells, and the damage that was taken from others.
    pub(crate) fn dealt_and_taken(&self) -> (u64, u64) {
        let dealt = self.scores.iter().flat_map(|score| &score.causes.0).map(|cause| cause.1.damage);
        (dealt.sum(), self.scores.iter().map(|score| score.taken - score.self_inflicted).sum())
    }

    /// Adds a point to every actor's timeline.
    pub(crate) fn sample(&mut self, sim: &Sim, roster: &Roster) {
        let actors = self.actors();
        for (actor, score) in self.scores[..actors].iter_mut().enumerate() {
            let (mut sum, mut count, last) = (0.0, 0, score.timeline.last().map_or(100.0, |point| point.1));
            for member in roster.0.iter().filter(|member| member.actor.is_some_and(|it| it.0 == actor)) {
                // One that is in a teleport is as it was.
                sum += sim.get(member.id).map_or(if member.is_alive { last } else { 0.0 }, Health::percent);
                count += 1;
            }
            score.timeline.push((score.damage, sum / count.max(1) as f32));
        }
    }

    /// In the order of [`Columns`](crate::metrics::Columns).
    pub(crate) fn row(&self, lineup: &Lineup<'_>) -> Vec<f64> {
        let (scenario, seconds) = (lineup.scenario, lineup.seconds(self.ticks));
        let if_duel = |value: f64| if scenario.is_to_the_death() { value } else { f64::NAN };
        let fight: [f64; FIGHT.len()] = [seconds, if_duel((self.winners == 0).into())];
        let mut row = fight.to_vec();
        for (team, &(kills, ticks)) in self.kills.iter().enumerate() {
            let members = || self.scores.iter().zip(&scenario.actors).filter(|(_, actor)| actor.team == team);
            let is_ours = |it: &Unlisted| it.master.is_some_and(|actor| scenario.actors[actor].team == team);
            let summons = self.others().filter(|(it, _)| is_ours(it)).map(|(_, score)| score);
            let won = self.winners & 1 << team != 0;
            let to_kill = match (scenario.is_to_the_death(), won) {
                (true, true) => seconds,
                (true, false) => f64::NAN,
                (false, _) => lineup.seconds(ticks) / kills as f64,
            };
            let figures: [f64; TEAM.len()] = [
                if_duel(if won { 1.0 / f64::from(self.winners.count_ones()) } else { 0.0 }),
                to_kill,
                members().map(|(score, _)| score).chain(summons).map(|score| score.damage).sum::<u64>()
                    as f64
                    / seconds,
                members().map(|(score, _)| score.deaths).sum::<u64>() as f64,
            ];
            row.extend(figures);
        }
        row.extend(self.scores[..self.actors()].iter().flat_map(|score| score.figures(seconds)));
        row
    }
}
