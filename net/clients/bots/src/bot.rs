//! One bot, without I/O or a clock: it acts when it is told that a tick has passed.

use std::{collections::BTreeMap, ops::ControlFlow};

use fastrand::Rng;
use glam::Vec3Swizzles;
use serde::{Deserialize, Serialize};
use throng_client::{CommandError, Event, Route, Session};
use throng_net::wire::{Closed, Reason};
use throng_schema::movement::{SPEED, stride};
use throng_schema::{FieldId, Schema, decode};
use throng_tactics::Skill;

use super::adventure::Adventure;
use super::band::{Band, Membership};
use super::dealer::Dealer;
use super::hunt::{DOG, Hunt};
use super::mingle::{Circle, Dealings, Mingle};
use super::quest::Questing;
use super::walk::Runner;
use super::{Behaviour, Festival, Script};

/// Ticks that a bot stands still before it leaves, so that the server's last word is final.
const SETTLE_TICKS: u32 = 3;
/// Metres inside the plaza's bounds at which the festival turns back, clear of its walls.
const PLAZA_MARGIN: f32 = 1.8;

/// What a character has.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Standing {
    /// Its gold, as the ledger has committed it.
    pub gold: i64,
    /// Its experience.
    pub experience: u64,
    /// Where the server has it.
    pub position: [f32; 3],
}

/// What became of a bot.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outcome {
    /// Its character's name.
    pub name: String,
    /// What it had when it entered, if it did.
    pub entered: Option<Standing>,
    /// What it had when it left of its own accord.
    pub left: Option<Standing>,
    /// What it had each time that it lost its connection, as far as the server had shown.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lost: Vec<Standing>,
    /// The dogs that it killed.
    pub kills: u32,
    /// The quests that it has done, in this run or before.
    pub quests: u32,
    /// Its whispers and trades.
    pub dealings: Dealings,
    /// How often it did each thing of an adventure, or of the economy.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub did: BTreeMap<String, u32>,
}

enum Mind {
    Hunt(Hunt),
    Run(Runner),
    Festival(Festival),
    Roam(Route),
    /// It is steered from elsewhere.
    Other,
}

/// A script that plays a [`Session`].
pub struct Bot {
    session: Session,
    script: Script,
    random: Rng,
    /// From when it has entered, with the field of its speed if it is a stock one.
    mind: Option<(Mind, Option<FieldId>)>,
    own: Option<Box<dyn Behaviour>>,
    mingle: Option<Mingle>,
    dealer: Option<Dealer>,
    questing: Option<Box<Questing>>,
    adventure: Option<Box<Adventure>>,
    outcome: Outcome,
    /// The gold and the experience that its kills have promised, unless it cannot count on them.
    reward: Option<(i64, u64)>,
    /// Since it was told to finish, the ticks for which everything has been confirmed.
    settled: Option<u32>,
    failure: Option<Closed>,
    /// It has been told of a place in the realm's queue.
    pub(super) queued: bool,
}

impl Bot {
    /// A bot whose choices follow from `seed`. The session's login should ask for [`Script::map`].
    pub fn new(session: Session, script: Script, seed: u64) -> Self {
        let (random, outcome) = (Rng::with_seed(seed), Outcome::default());
        Self {
            session,
            script,
            random,
            mind: None,
            own: if let Script::Own(script) = script { Some((script.make)()) } else { None },
            mingle: matches!(script, Script::Social | Script::Economy).then(Mingle::default),
            dealer: (script == Script::Economy).then(Dealer::default),
            questing: (script == Script::Quest)
                .then(|| Box::new(Questing::new(Membership::new(Band::of(1), 0), Skill::Expert))),
            adventure: (script == Script::Adventure).then(|| Box::new(Adventure::new())),
            outcome,
            reward: Some((0, 0)),
            settled: None,
            failure: None,
            queued: false,
        }
    }

    /// Gives a bot of [`Script::Social`] the others whom it approaches.
    #[must_use]
    pub fn among(mut self, circle: &Circle) -> Self {
        self.mingle.iter_mut().for_each(|mingle| mingle.circle = circle.clone());
        self
    }

    pub(super) fn in_band(mut self, band: Option<&Band>, place: usize, skill: Skill) -> Self {
        self.questing = band.map(|band| Box::new(Questing::new(Membership::new(band.clone(), place), skill)));
        self
    }

    /// Its session, which needs its link's events, its terrain and flushing as any other does.
    pub fn session(&mut self) -> &mut Session {
        &mut self.session
    }

    /// What has become of it so far.
    pub fn outcome(&self) -> &Outcome {
        &self.outcome
    }

    /// Why it ended, unless it left of its own accord or has not ended.
    pub fn failure(&self) -> Option<&Closed> {
        self.failure.as_ref().or(self.session.closed().filter(|_| self.outcome.left.is_none()))
    }

    /// Has it stop, and leave once the server has confirmed its steps and its gold.
    pub fn finish(&mut self) {
        self.settled.get_or_insert(0);
    }

    /// Takes in the session's events without acting. [`tick`](Self::tick) does so too.
    pub fn observe(&mut self) {
        while let Some(event) = self.session.next_event() {
            self.own.iter_mut().for_each(|own| own.observe(&self.session, &event));
            if let Some(mingle) = &mut self.mingle
                && let Err(cause) = mingle.observe(&self.session, &event, &mut self.outcome)
            {
                self.fail(cause);
            }
            self.dealer.iter_mut().for_each(|it| it.observe(&self.session, &event, &mut self.outcome.did));
            if let Some(questing) = &mut self.questing {
                let observed = questing.observe(&mut self.session, &event);
                self.outcome.quests = questing.done().unwrap_or(self.outcome.quests);
                observed.unwrap_or_else(|cause| self.fail(cause));
            }
            if let Some(Err(cause)) = self.adventure.as_mut().map(|it| it.observe(&self.session, &event)) {
                self.fail(cause);
            }
            match event {
                Event::Accepted { name, .. } => self.outcome.name = name,
                Event::Reconnecting(_) => {
                    self.outcome.lost.extend(self.standing());
                    // A host that died may have taken the rewards with it that were not committed.
                    self.reward = None;
                }
                Event::Owner { kind, .. }
                    if self.mind.is_none()
                        && self
                            .session
                            .schema()
                            .is_some_and(|schema| schema.event("queue") == Some(kind)) =>
                {
                    self.queued = true;
                }
                Event::Owner { kind, payload, .. }
                    if self.own.is_none()
                        && self
                            .session
                            .schema()
                            .is_some_and(|schema| schema.event("killed") == Some(kind)) =>
                {
                    let Ok((victim, gold, experience)) = decode::<(String, i64, u64)>(&payload) else {
                        continue;
                    };
                    self.reward =
                        self.reward.map(|it| (it.0.saturating_add(gold), it.1.saturating_add(experience)));
                    if victim == DOG {
                        self.outcome.kills += 1;
                        if self.script == Script::Dog {
                            self.finish();
                        }
                    }
                }
                _ => {}
            }
        }
        if self.mind.is_none()
            && self.session.closed().is_none()
            && self.session.wanted_terrain().is_none()
            && self.session.counts().state_packets > 0
            && let Some(schema) = self.session.schema()
        {
            match self.wake(schema) {
                Ok(mind) => {
                    self.outcome.entered = self.standing();
                    self.mind = self.outcome.entered.map(|_| mind);
                }
                Err(cause) => self.fail(cause),
            }
        }
    }

    /// Plays one tick.
    pub fn tick(&mut self) {
        self.observe();
        if !self.session.is_playing() {
            return;
        }
        if let Some(mingle) = &mut self.mingle {
            mingle.act(&mut self.session, &self.outcome.name, self.settled.is_some(), &mut self.random);
        }
        if let Some(ticks) = self.settled {
            return self.settle(ticks);
        }
        if let Some((dealer, mingle)) = self.dealer.as_mut().zip(self.mingle.as_ref()) {
            dealer.act(
                &mut self.session,
                mingle.choose(&self.outcome.name, &mut self.random),
                &mut self.random,
            );
        }
        match self.own.as_mut().map(|own| own.tick(&mut self.session, &mut self.random)) {
            Some(Ok(ControlFlow::Break(()))) => self.finish(),
            Some(Err(cause)) => self.fail(cause),
            Some(Ok(ControlFlow::Continue(()))) | None => {}
        }
        if self.questing.as_mut().is_some_and(|questing| questing.act(&mut self.session, &self.outcome.name))
        {
            self.finish();
        }
        if let Some(adventure) = &mut self.adventure {
            adventure.act(&mut self.session);
            self.outcome.did.clone_from(&adventure.did);
        }
        let (Some((mind, Some(speed))), Some(stay)) = (&mut self.mind, self.session.stay()) else { return };
        let (Some(prediction), Some(terrain)) = (stay.prediction(), stay.terrain()) else { return };
        let (here, random) = (prediction.spot(), &mut self.random);
        let stride = stride(stay.replica().own(*speed).unwrap_or(0.0), u8::MAX, stay.scene().tick_hz);
        let (step, cast) = match mind {
            Mind::Run(runner) => (Some(runner.run(here.position, stride, random)), None),
            Mind::Festival(festival) => {
                let half_side = stay.scene().bounds[1].xz().min_element() - PLAZA_MARGIN;
                (Some(festival.step(here.position.xz(), half_side, random)), None)
            }
            Mind::Roam(route) => (super::walk::roam(route, terrain, here, stride, random), None),
            Mind::Other => return,
            Mind::Hunt(hunt) => {
                let intent = hunt.think(stay.replica(), terrain, here, stride, random);
                (intent.step, intent.cast)
            }
        };
        if let Some((heading, pace)) = step {
            self.session.step(heading, pace);
        }
        if let Some((spell, dog)) = cast
            && let Err(error @ CommandError::Invalid(_)) = self.session.command("cast", &(spell, Some(dog)))
        {
            self.fail(format!("`cast`: {error}"));
        }
    }

    fn wake(&self, schema: &Schema) -> Result<(Mind, Option<FieldId>), String> {
        let field = |name| schema.field(name).ok_or_else(|| format!("the game has no field `{name}`"));
        let mind = match self.script {
            Script::Social if self.session.shallow => Mind::Roam(Route::default()),
            Script::Dog | Script::Social | Script::Economy => {
                Mind::Hunt(Hunt::new(field("identity.kind")?, field("health.current")?))
            }
            Script::Own(_) => return Ok((Mind::Other, None)),
            Script::Quest | Script::Adventure => Mind::Other,
            Script::Plaza => Mind::Run(Runner::default()),
            Script::Festival => Mind::Festival(Festival::new(self.random.clone().u16(..))),
            Script::Roam => Mind::Roam(Route::default()),
        };
        Ok((mind, Some(field(SPEED)?)))
    }

    fn standing(&self) -> Option<Standing> {
        let (schema, stay) = (self.session.schema()?, self.session.stay()?);
        let replica = stay.replica();
        Some(Standing {
            gold: schema.field("purse.gold").and_then(|field| replica.own(field)).unwrap_or(0),
            experience: schema.field("experience.points").and_then(|field| replica.own(field)).unwrap_or(0),
            position: match schema.field(SPEED) {
                Some(_) => stay.prediction()?.footing().position.to_array(),
                None => replica.entity(stay.avatar())?.pose().position.to_array(),
            },
        })
    }

    fn settle(&mut self, ticks: u32) {
        let (Some(entered), Some(now)) = (self.outcome.entered, self.standing()) else { return };
        let still =
            self.session.stay().and_then(|stay| stay.prediction()).is_none_or(|it| it.unconfirmed() == 0);
        let paid = self.reward.is_none_or(|(gold, experience)| {
            now.gold >= entered.gold.saturating_add(gold)
                && now.experience >= entered.experience.saturating_add(experience)
        });
        // What a trader has earned, it may have given away.
        let paid = self.mingle.as_ref().map_or(paid, Mingle::is_at_rest);
        self.settled = Some(if still && paid { ticks + 1 } else { 0 });
        if still && paid && ticks >= SETTLE_TICKS {
            self.outcome.left = Some(now);
            self.session.leave();
        }
    }

    /// Ends it with an error of its own.
    pub(super) fn fail(&mut self, cause: impl AsRef<str>) {
        if self.session.closed().is_none() {
            self.failure = Some(Closed::new(Reason::Left, cause));
            self.session.leave();
        }
    }
}
