//! The day, for what comes round: daily quests and lockouts.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_kernel::{Content, Date, Registry};

use crate::base::{conduct::Conduct, tuning::Tuning};

/// The date that the host last gave.
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
pub(crate) struct Calendar(Date);

/// Whole hours, counted so that a day begins at each multiple of 24 and no day is 0.
pub(crate) fn hours(content: &Content, calendar: Option<&Calendar>) -> i64 {
    i64::from(calendar.map_or(0, |it| it.0.hours)) - i64::from(Tuning::of(content).day_begins) + 48
}

pub(crate) fn today(content: &Content, calendar: Option<&Calendar>) -> i64 {
    hours(content, calendar) / 24
}

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<Calendar>("calendar");
    registry.message::<Date>("date");
    registry.on_message::<Date, &Conduct>("note_date", |turn, _, date, _| {
        turn.insert(Calendar(date));
        Ok(())
    });
}
