//! A mob's death, and who has the credit: the first player in the fight who is still there, with their
//! party; or, for a boss, all who fought it.

use serde::{Deserialize, Serialize};
use throng_kernel::{Neighbour, Outcome, Registry, Turn};
use throng_schema::{Audience, EntityId, record};

use crate::{
    ai::{mob::Mob, pet::Pet, threat::Threat},
    base::{
        health::Health, identity::Identity, limits::SHARERS, party::Party, space::Dislodge, tuning::Tuning,
    },
    combat::{buffs::Buffs, procs, stats::Stats},
    definitions::{item::GOLD, procs::Trigger},
    items::{
        holdings::{Purpose, Trader},
        loot::{Loot, Remains},
    },
    progression::levels::Experience,
};

record! {
    /// The message to each who has the credit, and the event for their client.
    #[derive(Serialize, Deserialize)]
    pub(crate) struct Killed { pub(crate) kind: String, gold: i64, experience: u64 }
}

fn credited(turn: &Turn<'_>, threat: &Threat, killer: Option<EntityId>, boss: bool) -> Vec<EntityId> {
    let fighters = threat.everyone().chain(killer).filter_map(|id| turn.see(id));
    let owners = fighters.filter_map(|it| it.get::<Pet>().map_or(Some(it), |pet| turn.see(pet.owner)));
    let players = owners.filter(Neighbour::is_player);
    let claimants: Vec<_> = players.take(if boss { usize::MAX } else { 1 }).collect();
    let parties: Vec<&Party> = claimants.iter().filter_map(Neighbour::get).collect();
    let mut all: Vec<_> = claimants.iter().map(Neighbour::id).collect();
    if !parties.is_empty() {
        let near = turn.players_within(Tuning::of(turn.map().content()).share_radius).into_iter();
        all.extend(
            near.filter(|it| it.get().is_some_and(|party| parties.contains(&party)))
                .take(SHARERS)
                .map(|it| it.id()),
        );
    }
    all.sort_unstable();
    all.dedup();
    all
}

fn fall(turn: &mut Turn<'_>, mob: &Mob, health: &Health, identity: &Identity, threat: &Threat) -> Outcome {
    let (map, now) = (turn.map(), turn.tick());
    let (def, content) = (mob.def(map)?, map.content());
    // A death that no blow caused pays nobody. Nor does that of a pet, which can be called again for nothing.
    let is_pet = turn.see(turn.id()).is_some_and(|me| me.get::<Pet>().is_some());
    let all = if health.killer.is_some() && !is_pet {
        credited(turn, threat, health.killer, def.boss)
    } else {
        Vec::new()
    };
    let (sharers, lucky) =
        (if def.boss { 1 } else { all.len().max(1) as u32 }, turn.dice("share").bits() as u32 / 2);
    for (index, &player) in (0..).zip(&all) {
        // The remainder goes to some of them, so that the shares add up.
        let share = |total: u32| total / sharers + u32::from((index + lucky) % sharers < total % sharers);
        let (gold, experience) = (share(def.gold).into(), share(def.experience).into());
        turn.send(player, &Killed { kind: identity.kind().to_owned(), gold, experience });
    }
    let table = def.loot.and_then(|table| content.get(table)).filter(|_| !all.is_empty());
    if let Some(goods) =
        table.map(|table| table.roll(content, &mut turn.dice("loot"))).filter(|goods| !goods.is_empty())
    {
        turn.insert(Loot::new(goods, Some((all, now + map.ticks(Tuning::of(content).loot_rights)))));
    }
    // Its spawner counts from now, however long the corpse lies.
    turn.disown();
    turn.send(turn.id(), &Dislodge);
    turn.remove::<Mob>();
    turn.insert(Threat::default());
    turn.insert(Remains { until: now + map.ticks(def.corpse) });
    Ok(())
}

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<Remains>("remains");
    registry.message::<Killed>("killed");
    registry.event::<Killed>("killed", Audience::Owner);

    registry.rule::<(&Mob, &Health, &Identity, &Threat)>("fall", |turn, (mob, health, identity, threat)| {
        if health.is_alive() { Ok(()) } else { fall(turn, mob, health, identity, threat) }
    });

    registry.rule::<&Remains>("rot", |turn, remains| {
        if turn.tick() < remains.until {
            turn.wake_at(remains.until)
        } else {
            turn.despawn()
        }
        Ok(())
    });

    registry.on_message::<Killed, (&mut Experience, Trader, &mut Buffs, &Stats)>(
        "earn",
        |turn, victim, mut killed, (mut experience, mut trader, mut buffs, stats)| {
            experience.earn(turn, killed.experience);
            killed.gold = killed.gold.min(trader.room_for_gold(turn.map().content()));
            if killed.gold > 0 {
                trader.reserve(
                    turn,
                    Purpose::Kill,
                    vec![(GOLD.to_owned(), killed.gold)],
                    &format!("killed {}", killed.kind),
                );
            }
            turn.emit(&killed, Some(victim));
            procs::fire(turn, &mut buffs, stats, Trigger::Kill, victim)
        },
    );
}
