//! An avatar's side of the group finder: being called to a map, and fighting a bout. The fallen leave,
//! by which the realm's service judges it.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_kernel::{ContentError, Key, Outcome, Registry, Turn};
use throng_schema::{Audience, Pose, Tick, record};

use crate::{
    base::{conduct::Refreshed, health::Health, identity::Identity, review::Review},
    combat::{fighting::Combat, stats::Refill},
    definitions::activity::{ArenaDef, DungeonDef},
};

/// How long one waits in an arena for a word from the realm, before leaving it.
const PATIENCE_SECONDS: f32 = 45.0;
/// How long the winners stay, and how long it is between tries to leave.
const PAUSE_SECONDS: f32 = 3.0;

/// A message from the host to an avatar that the group finder has matched. Each may come again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Matched {
    /// It is to go to the map of this `NAME`, if it is alive and in no fight.
    Travel(String),
    /// A bout begins after its countdown.
    Fight {
        /// The realm's number for the bout, which is not 0.
        bout: u64,
        /// The `NAME` of the arena.
        arena: String,
        /// 0 or 1.
        team: u8,
    },
    /// Its bout is over.
    Leave,
}

/// On every avatar in an arena's map, so that none is left there.
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
struct Contender {
    arena: Key<ArenaDef>,
    /// 0 until the realm has named one.
    bout: u64,
    shown: Bout,
    leaves: Tick,
}

record! {
    #[derive(Clone, Default, Serialize, Deserialize)]
    struct Bout { team: u8, begins: u64, ends: u64 }
}

fn enter(turn: &mut Turn<'_>, contender: &mut Contender, bout: u64, arena: &str, team: u8) -> Outcome {
    let (map, arena) = (turn.map(), Key::<ArenaDef>::new(arena));
    let Some(def) = map.content().get(arena).filter(|def| def.map == map.key()) else { return Ok(()) };
    let begins = turn.tick() + map.ticks(ArenaDef::COUNTDOWN as f32);
    let shown = Bout { team, begins, ends: begins + map.ticks(def.seconds as f32) };
    turn.emit(&shown, None);
    *contender = Contender { arena, bout, leaves: shown.ends + map.ticks(PATIENCE_SECONDS), shown };
    turn.teleport(Pose {
        position: map.locate(Some(def.starts[usize::from(team & 1)]))?.position,
        ..turn.pose()
    });
    turn.insert(Refill);
    Ok(())
}

fn contend(turn: &mut Turn<'_>, contender: &mut Contender, me: &mut Identity, health: &Health) {
    let (map, now, Bout { team, begins, ends }) = (turn.map(), turn.tick(), contender.shown.clone());
    if now < ends && !health.is_alive() {
        (contender.shown.ends, contender.leaves) = (now, now);
    }
    // A team is a party, to all that asks who is whose enemy. The top bit is for those who are alone.
    let (party, is_pvp) = (
        (contender.bout << 2 | 2 | u64::from(team)) & u64::MAX >> 1,
        (begins..contender.shown.ends).contains(&now),
    );
    if contender.bout != 0
        && me.labels().is_none_or(|it| (it.party, it.is_pvp, it.is_safe) != (party, is_pvp, false))
    {
        me.relabel(turn, |labels| (labels.party, labels.is_pvp, labels.is_safe) = (party, is_pvp, false));
    }
    if now >= contender.leaves {
        contender.leaves = now + map.ticks(PAUSE_SECONDS);
        let exit = map.content().get(contender.arena).and_then(|def| map.content().name(def.exit));
        exit.into_iter().for_each(|exit| turn.travel(exit, None));
    }
    [begins, ends, contender.leaves].into_iter().filter(|&due| due > now).for_each(|due| turn.wake_at(due));
}

pub(crate) fn register(registry: &mut Registry) {
    registry.content::<DungeonDef>();
    registry.content::<ArenaDef>();
    registry.component::<Contender>("contender");
    registry.message::<Matched>("matched");
    registry.event::<Bout>("bout", Audience::Owner);

    registry.on_start(|map| {
        let arenas = map.content().all::<ArenaDef>().filter(|(_, def)| def.map == map.key());
        let starts = arenas.flat_map(|(key, def)| {
            def.starts
                .map(|at| map.locate(Some(at)).map_err(|cause| map.content().error(key, "starts", cause)))
        });
        ContentError::all(starts).map(|_| Vec::new())
    });
    registry.rule::<(&Review, Option<&Contender>)>("look_for_arena", |turn, (_, contender)| {
        let map = turn.map();
        let arena = map.content().all::<ArenaDef>().find(|(_, def)| def.map == map.key());
        if let Some((arena, _)) = arena.filter(|_| contender.is_none()) {
            let leaves = turn.tick() + map.ticks(PATIENCE_SECONDS);
            turn.insert(Contender { arena, bout: 0, shown: Bout::default(), leaves });
        }
        Ok(())
    });
    registry.on_message::<Matched, (&Health, &Combat, Option<&mut Contender>)>(
        "be_matched",
        |turn, _, matched, (health, combat, contender)| {
            let (map, now) = (turn.map(), turn.tick());
            match (matched, contender) {
                (Matched::Travel(to), _)
                    if health.is_alive() && !combat.is_fighting(now) && Key::new(&to) != map.key() =>
                {
                    turn.travel(&to, None);
                }
                (Matched::Fight { bout, arena, team }, Some(mut contender)) if contender.bout == 0 => {
                    enter(turn, &mut contender, bout, &arena, team)?;
                }
                (Matched::Leave, Some(mut contender)) => {
                    contender.shown.ends = contender.shown.ends.min(now);
                    contender.leaves = contender.leaves.min(now + map.ticks(PAUSE_SECONDS));
                }
                _ => {}
            }
            Ok(())
        },
    );
    registry.on_message::<Refreshed, &Contender>("show_bout", |turn, _, _, contender| {
        if contender.bout != 0 {
            turn.emit(&contender.shown, None);
        }
        Ok(())
    });
}

/// This comes after zones, over which a bout has the say.
pub(crate) fn register_bouts(registry: &mut Registry) {
    registry.rule::<(&mut Contender, &mut Identity, &Health)>(
        "contend",
        |turn, (mut contender, mut me, health)| {
            contend(turn, &mut contender, &mut me, health);
            Ok(())
        },
    );
}
