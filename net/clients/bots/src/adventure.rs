//! Tours the stock game's highlands: over the fence, through the lake, up the lift, through the gate, at the golem,
//! and off the cliff.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3, Vec3Swizzles, vec2};
use throng_client::{Action, Entity, Event, Mode, Session};
use throng_schema::{
    EntityId, Payload, Tick, decode, encode,
    movement::{ALOFT, Aloft, SWITCH, Switch},
};
use throng_tactics::Class;
use throng_terrain::{FixtureKind, heading_of};

use super::{
    atlas::Atlas,
    fight::{Cooldowns, Fight, Senses},
};

pub(super) const MAP: &str = "highlands";
pub(super) const CLASS: &str = "rogue";
/// What a tour counts, each when the server has shown it.
const DEEDS: [&str; 8] = ["jump", "swim", "door", "lift", "stealth", "dodge", "boss", "cliff"];
/// The height above which it is on the cliff.
const ON_TOP: f32 = 6.0;
/// Ticks that it waits for the answer to a command.
const ANSWER_TICKS: Tick = 20;
/// Ticks after which it gives up a leg, and begins again from where it is: for the fight, and for any other.
const PATIENCE_TICKS: [Tick; 2] = [3600, 450];

#[derive(Clone, Copy, PartialEq)]
enum Leg {
    Go(Vec2),
    Sneak,
    /// It jumps off at the first point, on its way to the second.
    Vault(Vec2, Vec2),
    AskForKey,
    /// It waits until the lift has stopped on this side of the cliff's edge.
    AwaitLift(bool),
    OpenGate,
    Fight,
}

const TOUR: [Leg; 19] = [
    Leg::Go(vec2(-8.0, -12.0)),
    Leg::Sneak,
    Leg::Vault(vec2(-4.6, -12.0), vec2(0.0, -12.0)),
    Leg::Go(vec2(13.5, -11.5)),
    Leg::AskForKey,
    Leg::Go(vec2(-1.0, -4.0)),
    Leg::Go(vec2(-6.0, -3.0)),
    Leg::AwaitLift(false),
    Leg::Go(vec2(-6.0, 0.0)),
    Leg::AwaitLift(true),
    Leg::Go(vec2(-6.0, 4.0)),
    Leg::Go(vec2(-2.0, 11.0)),
    Leg::OpenGate,
    Leg::Go(vec2(3.0, 11.0)),
    Leg::Fight,
    Leg::Go(vec2(14.0, 5.0)),
    Leg::Go(vec2(14.0, -3.0)),
    Leg::Go(vec2(-1.0, -4.0)),
    // One who finds itself on the near side of the wall begins with this.
    Leg::Go(vec2(-11.0, -4.0)),
];

enum Act {
    Wait,
    Step(Vec2, Action),
    Command(&'static str, Payload),
    Next,
}

pub(super) struct Adventure {
    atlas: Atlas,
    cooldowns: Cooldowns,
    /// Its place in the tour, and since when.
    leg: Option<(usize, Tick)>,
    answered: Tick,
    /// Whether the hermit's last words offered the key.
    offered: Option<bool>,
    /// What was so at the last look.
    going_on: [bool; DEEDS.len()],
    pub(super) did: BTreeMap<String, u32>,
}

fn of_kind<'a>(senses: Senses<'a>, kind: &str) -> Option<&'a Entity> {
    senses.nearest(|it| senses.get::<String>(it, "identity.kind").is_some_and(|own| own == kind))
}

impl Adventure {
    pub(super) fn new() -> Self {
        Self {
            atlas: Atlas::default(),
            cooldowns: Cooldowns::default(),
            leg: None,
            answered: 0,
            offered: None,
            going_on: Default::default(),
            did: DEEDS.map(|deed| (deed.to_owned(), 0)).into(),
        }
    }

    pub(super) fn observe(&mut self, session: &Session, event: &Event) -> Result<(), String> {
        let Some(schema) = session.schema() else { return Ok(()) };
        match event {
            Event::Content => {
                self.atlas = session.content().map_or(Ok(Atlas::default()), |it| Atlas::read(it))?
            }
            Event::Entered => (self.leg, self.answered, self.cooldowns) = Default::default(),
            Event::Owner { kind, payload, .. } => {
                let name = &schema.events[usize::from(kind.0)].name;
                let malformed = |error| format!("`{name}`: {error}");
                match &**name {
                    "cooldowns" => self.cooldowns = decode(payload).map_err(malformed)?,
                    "dialogue" => {
                        let (_, choices): (String, Vec<(u8, String)>) = decode(payload).map_err(malformed)?;
                        (self.offered, self.answered) = (Some(choices.iter().any(|it| it.0 == 0)), 0);
                    }
                    "killed" if decode(payload).is_ok_and(|it: (String, i64, u64)| it.0 == "mob.golem") => {
                        self.did.entry("boss".into()).and_modify(|count| *count += 1);
                    }
                    _ => {}
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn count(&mut self, senses: Senses<'_>, at: Vec3) {
        let aloft = senses.own::<Aloft>(ALOFT);
        let is = |mode| aloft.is_some_and(|it| it.mode == mode);
        let now = DEEDS.map(|deed| match deed {
            "jump" => {
                is(Mode::Falling) && aloft.is_some_and(|it| it.vector.y > 0.0 && it.vector.xz() == Vec2::ZERO)
            }
            "swim" => is(Mode::Swimming),
            "door" => at.y > ON_TOP && (0.0..2.0).contains(&at.x) && (9.0..13.0).contains(&at.z),
            "lift" => is(Mode::Riding) && at.y > ON_TOP,
            "stealth" => senses.buff(senses.me, "sneaking").is_some(),
            "dodge" => is(Mode::Dodging),
            "cliff" => is(Mode::Falling) && (2.0..ON_TOP).contains(&at.y) && at.x > 0.0,
            _ => false,
        });
        for ((deed, is), was) in DEEDS.iter().zip(now).zip(std::mem::replace(&mut self.going_on, now)) {
            self.did.entry((*deed).into()).and_modify(|count| *count += u32::from(is && !was));
        }
    }

    /// Plays one tick.
    pub(super) fn act(&mut self, session: &mut Session) {
        let Some(senses) = Senses::of(session).filter(|_| session.content().is_some()) else { return };
        let Some(prediction) = session.stay().and_then(|stay| stay.prediction()) else { return };
        self.count(senses, prediction.footing().position);
        if senses.health(senses.me) == 0.0 {
            self.leg = None;
            return;
        }
        let (here, facing, is_restless) =
            (senses.here.position, senses.me.pose().facing, prediction.is_restless());
        let fight = TOUR.iter().position(|&leg| leg == Leg::Fight).unwrap_or(0);
        let first = match (here.y > ON_TOP, here.x > 0.0) {
            (true, true) => fight,
            (true, false) => TOUR.len() - 1,
            (false, true) => fight + 3,
            (false, false) => 0,
        };
        let (leg, since) = self
            .leg
            .filter(|it| senses.now < it.1 + PATIENCE_TICKS[usize::from(it.0 != fight)])
            .unwrap_or((first, senses.now));
        self.leg = Some((leg, since));
        match self.decide(session, senses, TOUR[leg]) {
            Act::Step(way, action) => {
                session.maneuver(heading_of(way), u8::MAX, action);
                return;
            }
            Act::Command(name, payload) if senses.now >= self.answered => {
                self.answered = senses.now + ANSWER_TICKS;
                let command = session.schema().and_then(|schema| schema.command(name));
                _ = command.map(|command| session.encoded_command(command, &payload));
            }
            Act::Next => (self.leg, self.offered) = (Some(((leg + 1) % TOUR.len(), senses.now)), None),
            Act::Wait | Act::Command(..) => {}
        }
        if is_restless {
            session.step(facing, 0);
        }
    }

    fn decide(&mut self, session: &Session, senses: Senses<'_>, leg: Leg) -> Act {
        let here = senses.here.position;
        let go = |goal: Vec2, action| match goal.distance(here.xz()) < 0.3 {
            true => Act::Next,
            false => Act::Step(goal - here.xz(), action),
        };
        match leg {
            Leg::Go(goal) => go(goal, Action::None),
            Leg::Vault(from, to) => {
                go(to, if (from.x..from.x + 1.4).contains(&here.x) { Action::Up } else { Action::None })
            }
            Leg::Sneak if senses.buff(senses.me, "sneaking").is_some() => Act::Next,
            Leg::Sneak if self.class(senses).is_none_or(|it| !it.spells.iter().any(|it| it == "sneak")) => {
                Act::Next
            }
            Leg::Sneak => Act::Command("cast", encode(&("sneak", None::<EntityId>))),
            Leg::AskForKey => match (self.offered, of_kind(senses, "mob.hermit")) {
                (Some(false), _) => Act::Next,
                (Some(true), _) => Act::Command("choose", encode(&0u8)),
                (None, hermit) => hermit.map_or(Act::Wait, |it| Act::Command("talk", encode(&it.id()))),
            },
            Leg::AwaitLift(on_top) => {
                let mut fixtures = session.stay().into_iter().flat_map(|stay| stay.fixtures().iter());
                let has_stopped = fixtures.any(|(_, fixture)| match &fixture.kind {
                    FixtureKind::Deck(voyage) if fixture.resource == "lift.cliff" => {
                        (voyage.place(senses.now).y > ON_TOP) == on_top && voyage.waits(senses.now) > 35
                    }
                    _ => false,
                });
                if has_stopped { Act::Next } else { Act::Wait }
            }
            Leg::OpenGate => match of_kind(senses, "door.gate") {
                Some(gate) if senses.get(gate, SWITCH).is_some_and(|it: Switch| it.is_open) => Act::Next,
                gate => gate.map_or(Act::Wait, |it| Act::Command("interact", encode(&it.id()))),
            },
            Leg::Fight => match of_kind(senses, "mob.golem").filter(|golem| senses.health(golem) > 0.0) {
                Some(golem) if here.y > ON_TOP => self.fight(session, senses, golem),
                _ => Act::Next,
            },
        }
    }

    fn class(&self, senses: Senses<'_>) -> Option<&Class> {
        self.atlas.book.class(&senses.own::<String>("identity.kind")?)
    }

    /// The shortest way out of a hazard that holds a place.
    fn way_out(&self, senses: Senses<'_>, place: Vec2) -> Option<Vec2> {
        let feet = place.extend(senses.here.position.y).xzy();
        senses.hazards(&self.atlas.book).find_map(|hazard| hazard.way_out(feet))
    }

    fn fight(&self, session: &Session, senses: Senses<'_>, target: &Entity) -> Act {
        let (here, prediction) =
            (senses.here.position.xz(), session.stay().and_then(|stay| stay.prediction()));
        if let Some(way) = self.way_out(senses, here) {
            return Act::Step(
                way,
                if prediction.is_some_and(|it| it.can_dodge()) { Action::Dodge } else { Action::None },
            );
        }
        let (atlas, cooldowns, began) = (&self.atlas, &self.cooldowns, self.leg.map_or(0, |leg| leg.1));
        let fight = Fight { senses, atlas, cooldowns, target, ally: senses.me, foes: &[target.id()], began };
        let is_hidden = senses.buff(senses.me, "sneaking").is_some() && !senses.reaches(target, 2.5);
        let line = self.class(senses).and_then(|class| class.priorities.choose(&fight));
        if let Some(line) = line.filter(|_| senses.now >= self.answered && !is_hidden) {
            return Act::Command("cast", encode(&(&line.spell, Some(fight.who(line.on).id()))));
        }
        let way = target.pose().position.xz() - here;
        let is_barred = self.way_out(senses, here + way.clamp_length_max(0.5)).is_some();
        if senses.reaches(target, 2.4) || is_barred || senses.is_casting(senses.me) {
            Act::Wait
        } else {
            Act::Step(way, Action::None)
        }
    }
}
