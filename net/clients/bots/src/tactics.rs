//! Shows a bot's fight to the tactics that it shares with balancing.

use glam::{Vec2, Vec3};
use throng_client::Entity;
use throng_schema::movement::SPEED;
use throng_schema::priority::View;
use throng_schema::{EntityId, Payload, Tick, encode};
use throng_tactics::{Act, Fighter, Gait, Situation, Surroundings, Tactician, Use};
use throng_terrain::Spot;

use super::fight::{CHEST, Fight};

/// Ticks within which the result of a command is seen.
pub(super) const ANSWER_TICKS: Tick = 8;
/// Metres from which one with no attack fights.
const AT_HAND: f32 = 2.5;
/// No client is told another's speed. Most mobs are a little faster than a player, and most slows take this much.
const MOB_PACE: f32 = 1.1;
const SLOWED_PACE: f32 = 0.6;

impl Surroundings for Fight<'_> {
    fn view(&self, target: EntityId, ally: EntityId) -> impl View {
        let find = |id| self.senses.replica.entity(id).unwrap_or(self.senses.me);
        Fight { target: find(target), ally: find(ally), ..*self }
    }

    fn walk(&self, from: Spot, to: Vec2) -> Spot {
        self.senses.terrain.walk_straight(from, to)
    }

    fn sees(&self, from: Vec3, to: Vec3) -> bool {
        self.senses.terrain.visible(from + CHEST, to + CHEST)
    }
}

/// The texts that a [`Fighter`] borrows.
struct Described<'a> {
    entity: &'a Entity,
    kind: String,
    bar: Option<(String, Tick, Tick, bool)>,
}

impl<'a> Fight<'a> {
    fn describe(&self, entity: &'a Entity) -> Described<'a> {
        let kind = self.senses.get(entity, "identity.kind").unwrap_or_default();
        Described { entity, kind, bar: self.senses.get(entity, "casting.bar").flatten() }
    }

    fn fighter<'d>(&self, Described { entity, kind, bar }: &'d Described<'_>) -> Fighter<'d> {
        let (senses, book) = (self.senses, &self.atlas.book);
        let buffs: Vec<(String, u8, Tick)> = senses.get(entity, "buffs.shown").unwrap_or_default();
        let has = |purpose| buffs.iter().any(|buff| book.buff_serves(&buff.0, purpose));
        let pace = match () {
            _ if entity.id() == senses.me.id() => 1.0,
            _ if has(Use::Root) || has(Use::Stun) => 0.0,
            _ if has(Use::Slow) => SLOWED_PACE,
            _ if kind.starts_with("mob.") => MOB_PACE,
            _ => 1.0,
        };
        Fighter {
            id: entity.id(),
            kind,
            position: entity.pose().position,
            health: ["health.current", "health.max"].map(|field| senses.get(entity, field).unwrap_or(0)),
            speed: pace * senses.own(SPEED).unwrap_or(0.0),
            cast: bar.as_ref().map(|bar| (bar.0.as_str(), bar.2)),
        }
    }

    /// A command to send, and how to move. `None` if its class is unknown.
    pub(super) fn decide(
        &self,
        tactician: &mut Tactician,
        friends: &[&'a Entity],
        bag: &[&str],
    ) -> Option<(Option<(&'static str, Payload)>, Gait)> {
        let (senses, book) = (self.senses, &self.atlas.book);
        let others = self
            .foes
            .iter()
            .filter(|&&foe| foe != self.target.id())
            .filter_map(|&foe| senses.replica.entity(foe));
        let foes = Vec::from_iter([self.target].into_iter().chain(others).map(|foe| self.describe(foe)));
        let (me, friends) =
            (self.describe(senses.me), Vec::from_iter(friends.iter().map(|it| self.describe(it))));
        let [foes, friends] =
            [&foes, &friends].map(|all| Vec::from_iter(all.iter().map(|it| self.fighter(it))));
        let class = book.class(&me.kind)?;
        let is_bystander = |it: &&Entity| {
            senses.health(it) > 0.0
                && foes.iter().all(|foe| foe.id != it.id())
                && senses.get::<String>(it, "identity.kind").is_some_and(|kind| kind.starts_with("mob."))
                && !senses.is_ours(it)
        };
        let situation = Situation {
            book,
            now: senses.now,
            lands: senses.now + ANSWER_TICKS,
            tick_hz: senses.tick_hz.into(),
            me: self.fighter(&me),
            here: senses.here,
            level: senses.own("body.level")?,
            mana: senses
                .mana()
                .filter(|mana| mana.1 > 0)
                .map(|(value, max)| 100.0 * value as f32 / max as f32),
            spells: &class.spells,
            bag,
            priorities: &class.priorities,
            range: class.range.unwrap_or(AT_HAND),
            target: foes[0],
            foes: &foes,
            friends: &friends,
            hazards: &Vec::from_iter(senses.hazards(book)),
            bystanders: &Vec::from_iter(
                senses.replica.entities().filter(is_bystander).map(|it| it.pose().position),
            ),
        };
        let decision = tactician.decide(&situation, self);
        let command = decision.act.map(|act| match act {
            Act::Cast(spell, on) => ("cast", encode(&(spell, Some(on)))),
            Act::Use(item) => ("use_item", encode(&item)),
        });
        Some((command, decision.gait))
    }
}
