//! Classes, and the components that a player's avatar is made of.

use serde::{Deserialize, Serialize};
use throng_kernel::{Key, RealmDef, Registry, Reloaded};

use crate::{
    base::{conduct::Conduct, health::Health, identity::Identity, review::Review},
    combat::{
        creature::{Body, Origin},
        mana::Mana,
        stats::{Refill, Restat, Stats},
        talents::Talents,
        worn::Worn,
    },
    definitions::class::AvatarDef,
    items::holdings::Holdings,
    movement::walking,
    progression::levels::Experience,
};

/// A message from the host that makes an avatar what an experiment needs, at full health. It goes
/// round the ledger, so it is not for a realm.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outfit {
    /// Its level, as far as the game has levels.
    pub level: u16,
    /// The `NAME` of each item that it wears.
    pub gear: Vec<String>,
    /// Its side, in place of its class's. One that the content lacks is hostile to all others.
    pub faction: Option<String>,
    /// The `NAME` and the ranks of each talent, after those that it requires. What cannot be learnt is not.
    /// With none, it keeps those that it has.
    pub talents: Vec<(String, u8)>,
}

pub(crate) fn register(registry: &mut Registry) {
    registry.content::<AvatarDef>();
    registry.component::<Review>("review");
    registry.message::<Outfit>("outfit");

    registry.on_load(|content| {
        let name = content.get(RealmDef::key()).map_or("", RealmDef::avatar);
        let missing =
            || content.error(RealmDef::key(), "avatar", format!("there is no avatar called `{name}`"));
        content.get(Key::<AvatarDef>::new(name)).map(drop).ok_or_else(missing)
    });

    // Its level and gear are in its save, which is loaded after this. So its first turn works out the rest.
    registry.on_join(|joining, bare| {
        let (content, key) = (joining.map.content(), Key::<AvatarDef>::new(joining.avatar));
        let def =
            content.get(key).ok_or_else(|| format!("there is no avatar called `{}`", joining.avatar))?;
        let identity =
            Identity::of(content, key, Some(joining.name), content.name(def.faction).unwrap_or_default());
        let body = Body { origin: Origin::Avatar(key), level: 1 }.add_to(bare).with(identity);
        Ok(walking::add_to(body, joining.spot)
            .with(Health::new(u32::MAX))
            .with(Mana::boundless())
            .with(Stats::default())
            .with(Conduct::default())
            .with(Review)
            .with(Restat))
    });

    registry.on_message::<Reloaded, &Conduct>("review_after_reload", |turn, _, _, _| {
        turn.insert(Review);
        Ok(())
    });

    registry.on_message::<Outfit, (&mut Identity, &mut Experience, &mut Holdings, &mut Worn, Option<&mut Talents>)>(
        "be_outfitted",
        |turn, _, outfit, (mut identity, mut experience, mut holdings, mut worn, talents)| {
            if let Some(mut talents) = talents.filter(|_| !outfit.talents.is_empty()) {
                *talents = Talents::unreviewed(&outfit.talents);
            }
            *experience = Experience::at_level(turn.map().content(), outfit.level);
            outfit.gear.iter().for_each(|item| holdings.conjure(item));
            *worn = Worn::default();
            outfit.gear.iter().for_each(|item| worn.put_on(item));
            if let Some(faction) = &outfit.faction {
                *identity = Identity::new(identity.kind(), identity.name(), faction);
            }
            turn.insert(Review);
            turn.insert(Restat);
            turn.insert(Refill);
            Ok(())
        },
    );
}

pub(crate) fn register_review(registry: &mut Registry) {
    registry.rule::<&Review>("end_review", |turn, _| {
        turn.remove::<Review>();
        Ok(())
    });
}
