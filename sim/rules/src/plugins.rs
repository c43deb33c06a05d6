//! The stock plugins: what each needs, and where its rules run. `docs/plugins.md` lists them.

use throng_kernel::{
    Phase::{self, Act, Derive, First, Receive, Request, Settle},
    Plugin, PluginSet, Registry,
};

use crate::{
    ai::{chase, leash, mob, mob_script, patrol, pet, pet_keeping, summoning, threat, timers, wander},
    base::{calendar, conduct, health, identity, party, space, speech, tuning},
    combat::{
        buffs, casting, cooldowns, creature, damage, duel, effects, environment, fighting, hazard, healing,
        mana, missile, pools, regeneration, shot, shove, stats, talents, throwing, variables,
    },
    definitions::{place, script},
    items::{
        bags, consuming, crafting, dropping, equipment, holdings, loot, proposals, rolling, sharing, stock,
        upkeep, vendor, wallet,
    },
    movement::{decks, links, pathing, trail, walking, water},
    progression::{levels, lockouts, respawn, rewards, wear},
    quests::{conversation, escort, log, talk},
    version_1,
    world::{arena, avatar, device, door, portal, spawning, teleport, visitor, zone},
};

type Step = (Phase, fn(&mut Registry));

/// Each with its name and its needs. A plugin needs those whose messages it sends, and whose components it adds or
/// cannot do without. A component that a rule inserts is there for the rules after it.
const PLUGINS: &[(&str, &[&str], &[Step])] = &[
    (
        "creatures",
        &["stats", "casting", "buffs"],
        &[
            (First, tuning::register),
            (First, identity::register),
            (First, health::register),
            (First, fighting::register),
            (First, party::register),
            (First, creature::register),
            (First, mob::register),
            (First, conduct::register),
            (First, calendar::register),
            (First, space::register),
            (First, trail::register),
            (First, place::register),
            (First, pet::register_state),
            (First, version_1::register),
        ],
    ),
    ("walking", &["creatures"], &[(Act, walking::register)]),
    ("water", &["walking"], &[(First, water::register)]),
    ("links", &["walking"], &[(First, links::register)]),
    ("lifts", &["walking"], &[(Act, decks::register)]),
    (
        "casting",
        &["creatures", "damage", "healing", "mana", "threat", "shoving"],
        &[
            (First, cooldowns::register),
            (First, effects::register),
            (First, speech::register),
            (First, script::register),
            (Receive, variables::register),
            (Act, casting::register),
            (Act, missile::register),
            (Act, shot::register),
            (Act, hazard::register),
        ],
    ),
    // Blows land first, so the dead do not act in the tick of their death.
    ("damage", &["creatures", "regeneration"], &[(Receive, damage::register)]),
    ("healing", &["creatures"], &[(Receive, healing::register)]),
    ("mana", &["creatures"], &[(Receive, mana::register)]),
    ("falls_and_drowning", &["walking"], &[(Request, environment::register)]),
    ("duels", &["avatars"], &[(Request, duel::register)]),
    // All that changes stats comes before they are worked out, and all that reads them after.
    ("talents", &["avatars"], &[(Derive, talents::register)]),
    ("buffs", &["creatures"], &[(Derive, buffs::register)]),
    ("stats", &["creatures", "regeneration"], &[(Derive, stats::register)]),
    ("regeneration", &["creatures"], &[(Derive, regeneration::register)]),
    ("pools", &["avatars"], &[(Derive, pools::register), (Act, pools::register_waking)]),
    ("threat", &["chasing"], &[(Receive, threat::register)]),
    ("chasing", &["creatures", "leash"], &[(Act, pathing::register), (Act, chase::register)]),
    ("summoning", &["wandering", "mob_scripts"], &[(Act, summoning::register)]),
    (
        "pets",
        &["avatars", "wandering", "mob_scripts"],
        &[(Request, pet_keeping::register), (Request, pet::register), (Act, pet::register_staying)],
    ),
    ("leash", &["creatures"], &[(Receive, leash::register_reload), (Act, leash::register)]),
    ("wandering", &["creatures"], &[(Act, wander::register)]),
    ("patrols", &["creatures"], &[(Act, patrol::register)]),
    (
        "shoving",
        &["creatures"],
        &[
            (Receive, shove::register_messages),
            (Receive, throwing::register_messages),
            (Act, shove::register_flight),
            (Act, throwing::register_tumbling),
        ],
    ),
    ("spawning", &["wandering", "mob_scripts"], &[(Act, spawning::register), (Act, visitor::register)]),
    (
        "holdings",
        &["equipment"],
        &[
            (Request, holdings::register_state),
            (Request, bags::register),
            (Request, wallet::register),
            (Settle, holdings::register_settling),
            (Settle, proposals::register),
        ],
    ),
    ("avatars", &["walking"], &[(Request, avatar::register), (Derive, avatar::register_review)]),
    ("mob_scripts", &["creatures"], &[(Request, timers::register), (Request, mob_script::register)]),
    ("rewards", &["levels", "holdings"], &[(Request, rewards::register), (Settle, lockouts::register)]),
    (
        "loot",
        &["holdings"],
        &[(Request, loot::register), (Request, sharing::register), (Request, rolling::register)],
    ),
    ("vendors", &["holdings"], &[(Request, stock::register), (Request, vendor::register)]),
    ("crafting", &["holdings"], &[(Request, crafting::register)]),
    ("dropping", &["loot", "rewards"], &[(Request, dropping::register)]),
    ("consuming", &["holdings"], &[(Request, consuming::register)]),
    ("equipment", &["holdings", "avatars"], &[(Settle, equipment::register), (Settle, upkeep::register)]),
    ("wear", &["rewards"], &[(Settle, wear::register)]),
    (
        "quests",
        &["rewards", "wandering", "mob_scripts"],
        &[
            (First, escort::register_messages),
            (Settle, conversation::register),
            (Settle, talk::register),
            (Settle, log::register),
            (Act, escort::register),
        ],
    ),
    ("portals", &["avatars"], &[(Settle, portal::register)]),
    ("teleports", &["avatars"], &[(Settle, teleport::register)]),
    ("doors", &["creatures"], &[(Settle, door::register)]),
    ("devices", &["doors", "holdings"], &[(Settle, device::register)]),
    ("zones", &["avatars"], &[(Settle, zone::register), (Act, zone::register_crossing)]),
    ("arenas", &["avatars", "holdings"], &[(Settle, arena::register), (Act, arena::register_bouts)]),
    ("levels", &["avatars"], &[(Settle, levels::register)]),
    ("respawn", &["avatars"], &[(Settle, respawn::register)]),
];

/// All the stock rules.
pub fn stock() -> PluginSet {
    PLUGINS.iter().fold(PluginSet::default(), |all, &(name, needs, steps)| {
        let bare = Plugin::new(name).needs(needs);
        all.with_plugin(
            steps.iter().fold(bare, |plugin, &(phase, register)| plugin.in_phase(phase, register)),
        )
    })
}
