//! Mobs that pay a character once in a period. The ledger holds the day on which that ends, with the reward.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_kernel::{Content, Date, Key, Registry, Turn};
use throng_schema::{Audience, record};

use crate::{
    base::{
        calendar::{self, Calendar},
        conduct::Refreshed,
        limits::WALLET,
        review::Review,
    },
    definitions::mob::MobDef,
    items::holdings::Holdings,
};

const LOCKOUT: &str = "lockout.";

/// The mobs that pay an avatar nothing just now. A mob reads it as it falls.
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
pub(crate) struct Lockouts(pub(crate) Vec<Key<MobDef>>);

record! {
    #[derive(Serialize)]
    struct Lockout { mob: String, hours: u32 }
}

record! {
    #[derive(Serialize)]
    struct Shown { mobs: Vec<Lockout> }
}

/// The change that locks a character out until its period ends, unless it is locked out already.
pub(crate) fn begin(
    content: &Content,
    (holdings, calendar): (&Holdings, Option<&Calendar>),
    mob: &str,
    days: u16,
) -> Option<(String, i64)> {
    let (asset, today, days) =
        (format!("{LOCKOUT}{mob}"), calendar::today(content, calendar), i64::from(days));
    let ends = holdings.bounds(&asset).1 as i64;
    (ends <= today).then(|| (asset, (today / days + 1) * days - ends))
}

fn current(content: &Content, holdings: &Holdings, calendar: Option<&Calendar>) -> Vec<Lockout> {
    let lockouts = holdings.iter().filter_map(|(asset, ends)| {
        let mob = asset.strip_prefix(LOCKOUT)?;
        content.get(Key::<MobDef>::new(mob))?.lockout_days?;
        let hours = u32::try_from(ends.saturating_mul(24) - calendar::hours(content, calendar)).ok()?;
        (hours > 0).then(|| Lockout { mob: mob.into(), hours })
    });
    lockouts.collect()
}

fn show(turn: &mut Turn<'_>, mut mobs: Vec<Lockout>) {
    mobs.truncate(WALLET);
    turn.emit(&Shown { mobs }, None);
}

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<Lockouts>("lockouts").observed();
    registry.event::<Shown>("lockouts", Audience::Owner);

    registry.on_message::<Date, &Holdings>("count_down_lockouts", |turn, _, _, holdings| {
        if holdings.iter().any(|it| it.0.starts_with(LOCKOUT)) {
            turn.insert(Review);
        }
        Ok(())
    });
    registry.rule::<(&Review, &Holdings, Option<&Calendar>, Option<&Lockouts>)>(
        "review_lockouts",
        |turn, (_, holdings, calendar, known)| {
            let mobs = current(turn.map().content(), holdings, calendar);
            if known.is_some() || !mobs.is_empty() {
                turn.insert(Lockouts(mobs.iter().map(|it| Key::new(&it.mob)).collect()));
                show(turn, mobs);
            }
            Ok(())
        },
    );
    registry.on_message::<Refreshed, (&Holdings, Option<&Calendar>)>(
        "show_lockouts",
        |turn, _, _, (holdings, calendar)| {
            show(turn, current(turn.map().content(), holdings, calendar));
            Ok(())
        },
    );
}
