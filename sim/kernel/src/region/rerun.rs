//! Runs a seamless map's last steps again on one node, so that a recording can have them.

use std::collections::BTreeMap;

use throng_schema::{ValueError, decode};

use super::{Blob, RegionError, Step, Task, runner::take_command};
use crate::{
    Game, Input, Sim, Snapshot,
    recording::{Batch, Detail, Tap},
};

/// Steps, and the checkpoints that they go on from.
pub struct Rerun {
    /// The edition of the checkpoints.
    pub game: Game,
    /// Those of the regions that own cells.
    pub checkpoints: Vec<Blob>,
    /// Each with the edition that it ends with.
    pub steps: Vec<(Step, Game)>,
}

impl Rerun {
    /// A whole recording of the steps. It takes as long as one node needs for them.
    pub fn record(self, detail: Detail) -> Result<Batch, RegionError> {
        let snapshot = Snapshot::from_checkpoints(self.checkpoints.iter().map(|it| &it[..]))?;
        let mut sim = Sim::restore(&self.game, &snapshot)?;
        let mut tap = Tap::new(&mut sim, detail);
        for (step, game) in self.steps {
            match step.task {
                Task::Tick { inputs, commands, .. } => {
                    let inputs = all_inputs(&inputs, &commands)?;
                    let output = sim.tick(&inputs);
                    tap.record(&mut sim, &inputs, &output);
                }
                Task::Reload(_) => {
                    sim.reload(&game)?;
                    tap.reloaded(&sim);
                }
                Task::Move(_) | Task::Checkpoint | Task::Audit { .. } => {}
            }
        }
        Ok(tap.finish(Some(&mut sim)))
    }
}

fn all_inputs(common: &[u8], commands: &[Blob]) -> Result<Vec<Input>, ValueError> {
    let mut inputs: Vec<Input> = decode(common)?;
    // Every region is given the commands of an avatar whose place is not known. One copy counts.
    let mut first_region = BTreeMap::new();
    for (region, commands) in commands.iter().enumerate() {
        let mut commands = &commands[..];
        while !commands.is_empty() {
            let command = take_command(&mut commands).ok_or(ValueError::Short)?;
            if matches!(command, Input::Command { avatar, .. } if *first_region.entry(avatar).or_insert(region) == region)
            {
                inputs.push(command);
            }
        }
    }
    Ok(inputs)
}
