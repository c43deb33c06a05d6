//! A bot that runs for the flag, and with it for its base.

use std::ops::ControlFlow;

use glam::{Vec2, Vec3Swizzles};
use throng::bots::{Behaviour, Rng};
use throng::client::Session;
use throng::schema::EntityId;

use crate::rules::base;

#[derive(Default)]
pub(crate) struct Runner {
    /// Ticks until it looks up again. They differ, or all runners would move as one.
    pause: u32,
}

impl Behaviour for Runner {
    fn tick(&mut self, session: &mut Session, random: &mut Rng) -> Result<ControlFlow<()>, String> {
        if self.pause > 0 {
            self.pause -= 1;
        } else if let Some(goal) = goal(session) {
            self.pause = random.u32(5..30);
            session.command("run", &(goal.x, goal.y)).map_err(|error| error.to_string())?;
        }
        Ok(ControlFlow::Continue(()))
    }
}

fn goal(session: &Session) -> Option<Vec2> {
    let (schema, stay) = (session.schema()?, session.stay()?);
    let (team, carrier) = (schema.field("team.number")?, schema.field("flag.carrier")?);
    let mut entities = stay.replica().entities();
    let (flag, carrier) = entities.find_map(|it| Some((it, it.get::<Option<EntityId>>(carrier)?)))?;
    match carrier == Some(stay.avatar()) {
        true => stay.replica().entity(stay.avatar())?.get(team).map(base),
        false => Some(flag.pose().position.xz()),
    }
}
