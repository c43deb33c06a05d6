//! What a spell, an item or a buff is good for, in the words that clients get as `uses`. A person learns that from a
//! description, and a bot cannot.

use throng_kernel::Content;

use crate::definitions::{buff::BuffDef, effect::Effect, stats::Stat};

pub(super) fn of_buff(buff: &BuffDef) -> Vec<&'static str> {
    let is_slow = buff.modifiers().add.each()[Stat::Speed as usize] < 0.0
        || buff.modifiers().percent.each()[Stat::Speed as usize] < 0.0;
    let mends = buff.shield.is_some() || buff.effects.iter().any(|it| matches!(it, Effect::Heal(_)));
    let all = [
        ("stun", buff.stun),
        ("root", buff.root),
        ("slow", is_slow && buff.harmful),
        ("taunt", buff.taunt),
        ("heal", mends && !buff.harmful),
    ];
    all.into_iter().filter(|it| it.1).map(|it| it.0).collect()
}

/// What happens only by chance cannot be counted on, and is left out.
pub(super) fn of_effects(content: &Content, effects: &[Effect]) -> Vec<&'static str> {
    let of = |effect: &Effect| match *effect {
        Effect::Heal(_) => vec!["heal"],
        Effect::Mana(1..) => vec!["mana"],
        Effect::Interrupt(_) => vec!["interrupt"],
        Effect::KnockBack(_) | Effect::Throw { .. } => vec!["knock_back"],
        Effect::Blink(_) => vec!["blink"],
        Effect::ShedThreat(_) => vec!["shed_threat"],
        Effect::Buff(key) => content.get(key).map_or(Vec::new(), of_buff),
        _ => Vec::new(),
    };
    let mut all = Vec::from_iter(effects.iter().flat_map(of));
    all.sort_unstable();
    all.dedup();
    all
}
