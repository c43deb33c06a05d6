//! A mob's death, and who has the credit: the first player in the fight who is still there, with their
//! party; or, for a boss, all who fought it.

use serde::{Deserialize, Serialize};
use throng_kernel::{Content, Key, Neighbour, Outcome, Registry, Turn};
use throng_schema::{Audience, EntityId, record};

use crate::{
    ai::{mob::Mob, pet::Pet, threat::Threat},
    base::{
        calendar::Calendar, health::Health, identity::Identity, limits::SHARERS, party::Party,
        space::Dislodge, tuning::Tuning,
    },
    combat::{buffs::Buffs, procs, stats::Stats},
    definitions::{
        item::{Changes, GOLD},
        mob::MobDef,
        procs::Trigger,
    },
    items::{
        holdings::{Purpose, Trader, TraderItem},
        loot::Remains,
        sharing,
    },
    progression::{
        levels::Experience,
        lockouts::{self, Lockouts},
    },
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
    let is_free = |id: &EntityId| {
        let lockouts = turn.see(*id).and_then(|it| it.get::<Lockouts>());
        lockouts.zip(identity.key()).is_none_or(|(lockouts, me)| !lockouts.0.contains(&me))
    };
    let looters = Vec::from_iter(all.into_iter().filter(is_free));
    if let Some(table) = def.loot.and_then(|table| content.get(table)).filter(|_| !looters.is_empty()) {
        // Or those who are locked out would only have to wait.
        let rights = if def.lockout_days.is_some() { def.corpse } else { Tuning::of(content).loot_rights };
        let goods = table.roll(content, &mut turn.dice("loot"));
        sharing::leave(turn, goods, looters, now + map.ticks(rights), identity.kind());
    }
    // Its spawner counts from now, however long the corpse lies.
    turn.disown();
    turn.send(turn.id(), &Dislodge);
    turn.remove::<Mob>();
    turn.insert(Threat::default());
    turn.insert(Remains { until: now + map.ticks(def.corpse) });
    Ok(())
}

/// What a kill brings beside gold and experience. `None` if the character is locked out.
fn spoils(
    content: &Content,
    trader: &TraderItem<'_, '_>,
    calendar: Option<&Calendar>,
    kind: &str,
) -> Option<Changes> {
    let name = kind.strip_prefix("mob.").unwrap_or_default();
    let Some(def) = content.get(Key::<MobDef>::new(name)) else { return Some(Changes::new()) };
    let mut changes = trader.earnings(content, &def.currencies);
    let score =
        |(&board, &points)| (format!("score.{}", content.name(board).unwrap_or_default()), i64::from(points));
    changes.extend(def.scores.iter().map(score));
    if let Some(days) = def.lockout_days {
        changes.push(lockouts::begin(content, (&trader.holdings, calendar), name, days)?);
    }
    Some(changes)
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

    registry.on_message::<Killed, (&mut Experience, Trader, &mut Buffs, &Stats, Option<&Calendar>)>(
        "earn",
        |turn, victim, mut killed, (mut experience, mut trader, mut buffs, stats, calendar)| {
            let content = turn.map().content();
            let mut changes = spoils(content, &trader, calendar, &killed.kind).unwrap_or_else(|| {
                (killed.gold, killed.experience) = (0, 0);
                Changes::new()
            });
            experience.earn(turn, killed.experience);
            killed.gold = killed.gold.min(trader.room_for_gold(content));
            changes.push((GOLD.to_owned(), killed.gold));
            changes.retain(|change| change.1 > 0);
            if !changes.is_empty() {
                trader.reserve(turn, Purpose::Kill, changes, &format!("killed {}", killed.kind));
            }
            turn.emit(&killed, Some(victim));
            procs::fire(turn, &mut buffs, stats, Trigger::Kill, victim)
        },
    );
}
