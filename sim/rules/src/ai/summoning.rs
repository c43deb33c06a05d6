//! Mobs that an effect calls up for one fight.
//!
//! Each keeps asking its summoner whether that fight goes on. A list kept by the summoner would need a
//! bound, and would miss those born as it gives up; and mail, unlike sight, reaches any distance.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use throng_kernel::{Key, Outcome, Registry, Turn};
use throng_schema::{EntityId, Tick};

use crate::{
    ai::{
        chase::{Chase, Occupied},
        mob::Mob,
        threat::{Provocable, Threat},
    },
    base::{faction::Stance, health::Health, identity::Identity},
    combat::{effects::Summoner, threaten::Threaten},
    definitions::mob::MobDef,
};

/// How far from the summoner they appear.
const RADIUS: f32 = 3.0;
const ASK_TICKS: Tick = 6;
/// One that has no enemy of its own vanishes when it has had no answer for this long.
const SILENCE_TICKS: Tick = 2 * ASK_TICKS;
/// The summoner's enemies that an answer names.
const ENEMIES: usize = 8;

/// On a mob that an effect has called up.
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
pub struct Summoned {
    /// The first in its line of summoners, while that is a living mob.
    summoner: Option<EntityId>,
    born: Tick,
    asks_at: Tick,
    answered: Tick,
    source: Option<EntityId>,
}

/// The message "are you still in the fight that you had at this tick?"
#[derive(Serialize, Deserialize)]
struct AskSummoner(Tick);

/// The answer: its target and other enemies, or none if that fight is over.
#[derive(Serialize, Deserialize)]
struct SummonerEnemies(SmallVec<[EntityId; ENEMIES]>);

fn summon(turn: &mut Turn<'_>, mob: Key<MobDef>, count: u32, source: EntityId, target: EntityId) -> Outcome {
    let (map, now) = (turn.map(), turn.tick());
    let Some(centre) = map.terrain().locate(turn.pose().position, 2.0) else { return Ok(()) };
    let above = turn.see(source).and_then(|it| it.get::<Summoned>()?.summoner);
    let summoned = Summoned {
        summoner: above.or(Some(source)),
        born: now,
        asks_at: 0,
        answered: now,
        source: Some(source),
    };
    let [ours, theirs] = [source, target].map(|id| turn.see(id).and_then(|it| it.get::<Identity>()));
    let is_friend = ours.zip(theirs).is_some_and(|(a, b)| a.stance(b, map.content()) == Stance::Friendly);
    let attacks = !is_friend && map.content().get(mob).is_some_and(|def| !def.passive);
    for _ in 0..count {
        let home = map.terrain().scatter(
            centre,
            RADIUS.min(map.interaction_range() / 2.0),
            turn.dice("summon").pair(),
        );
        let mut blueprint = Mob::blueprint(map, mob, home, turn.pose().facing)?.with(summoned.clone());
        if let Some(phase) = ours.and_then(Identity::labels).map(|it| it.phase).filter(|&phase| phase != 0) {
            blueprint =
                blueprint.with(Mob::new(mob, home).identity(map, None)?.labelled(|it| it.phase = phase));
        }
        turn.spawn(if attacks { blueprint.with(Chase::after(target, now, false)) } else { blueprint });
    }
    Ok(())
}

impl Summoned {
    /// Whose effect it was: a player, or a mob that may itself be summoned. An old recording may not say.
    pub fn source(&self) -> Option<EntityId> {
        self.source
    }

    fn ask(&mut self, turn: &mut Turn<'_>) {
        if turn.tick() >= self.asks_at {
            let never_answers =
                |id| turn.see(id).is_some_and(|it| it.is_player() || !it.get().is_some_and(Health::is_alive));
            self.summoner = self.summoner.filter(|&id| !never_answers(id));
            self.summoner.into_iter().for_each(|id| turn.send(id, &AskSummoner(self.born)));
            self.asks_at = turn.tick() + ASK_TICKS;
        }
        turn.wake_at(self.asks_at);
    }
}

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<Summoned>("summoned").observed();
    registry.provide(Summoner(summon));
    registry.message::<AskSummoner>("ask_summoner");
    registry.message::<SummonerEnemies>("summoner_enemies");

    registry.on_message::<AskSummoner, (&Mob, &Threat, Option<&Chase>)>(
        "answer_summons",
        |turn, from, AskSummoner(born), (mob, threat, chase)| {
            // A passive one has no fights, so its summons have only their own.
            if !mob.def(turn.map())?.passive {
                let fight = chase.filter(|chase| chase.began <= born).into_iter();
                let enemies = fight.flat_map(|chase| std::iter::once(chase.target).chain(threat.active()));
                turn.send(from, &SummonerEnemies(enemies.take(ENEMIES).collect()));
            }
            Ok(())
        },
    );

    registry.on_message::<SummonerEnemies, (&mut Summoned, Provocable)>(
        "follow_summoner",
        |turn, _, SummonerEnemies(enemies), (mut summoned, mut mob)| {
            summoned.answered = turn.tick();
            if enemies.is_empty() {
                turn.despawn();
            }
            enemies.into_iter().try_for_each(|enemy| mob.anger(turn, Threaten::help(enemy)))
        },
    );

    registry.rule::<(&mut Summoned, &Mob, Occupied)>(
        "vanish",
        |turn, (mut summoned, _, (chasing, homing))| {
            if homing || !chasing && turn.tick() > summoned.answered + SILENCE_TICKS {
                turn.despawn();
            } else {
                summoned.ask(turn);
            }
            Ok(())
        },
    );
}
