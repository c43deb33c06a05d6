//! Runs each seamless map again on one node, step by step, for the fault simulator and for tests.
//! A server has none.

use std::collections::BTreeMap;
use std::sync::Mutex;

use throng_kernel::region::{Dispatcher, Step, StepResult, Task};
use throng_kernel::{Game, Input, Sim};
use throng_net::shard::InstanceId;
use throng_runtime::threads::lock;
use throng_schema::{Frames, Tick, encode};

/// Ticks between two comparisons of the whole state.
const AUDIT_TICKS: u64 = 10;

struct Shadow {
    sim: Sim,
    /// The mark of each step that it has followed.
    steps: Vec<u64>,
    audited: Tick,
}

#[derive(Default)]
struct State {
    shadows: BTreeMap<InstanceId, Shadow>,
    /// By the step's mark, since the coordinator that ends a step may not be the one that began it.
    inputs: BTreeMap<u64, Vec<Input>>,
    audits: u64,
    difference: Option<String>,
}

/// All the processes of a realm share it.
#[derive(Default)]
pub struct Shadows(Mutex<State>);

fn mark(step: &Step) -> u64 {
    xxhash_rust::xxh3::xxh3_64(&encode(step))
}

impl Shadows {
    pub(super) fn wish(&self, instance: InstanceId, now: Tick) -> Option<Task> {
        let audited = lock(&self.0).shadows.get(&instance)?.audited;
        (now >= audited + AUDIT_TICKS).then_some(Task::Audit { whole: true })
    }

    pub(super) fn launched(&self, step: &Step, inputs: &[Input]) {
        lock(&self.0).inputs.insert(mark(step), inputs.to_vec());
    }

    pub(super) fn landed(
        &self,
        id: InstanceId,
        map: &Dispatcher,
        game: &Game,
        step: &Step,
        result: &StepResult,
    ) {
        let State { shadows, inputs, audits, difference } = &mut *lock(&self.0);
        let shadow = shadows.entry(id).or_insert_with(|| {
            let sim = Sim::new(game, &map.scene().map, map.seed()).expect("its coordinator has loaded it");
            Shadow { sim, steps: Vec::new(), audited: 0 }
        });
        let (mark, followed) = (mark(step), shadow.steps.len() as u64);
        let flaw = if step.number <= followed {
            (shadow.steps[step.number as usize - 1] != mark).then_some("was run in two ways")
        } else if step.number > followed + 1 {
            Some("follows one that was lost")
        } else {
            shadow.steps.push(mark);
            match step.task {
                Task::Tick { .. } => {
                    let notices = shadow.sim.tick(&inputs[&mark]).notices;
                    (notices != result.notices).then_some("gave other notices than one node does")
                }
                Task::Audit { .. } => {
                    (shadow.audited, *audits) = (shadow.sim.now(), *audits + 1);
                    (result.hash() != Some(shadow.sim.hash())).then_some("has another hash than one node")
                }
                Task::Reload(_) => shadow.sim.reload(game).err().map(|_| "reloads what one node does not"),
                Task::Move(_) | Task::Checkpoint => None,
            }
        };
        if let Some(flaw) = flaw {
            let (instance, number, tick) = (id.0, step.number, map.layout().tick);
            difference.get_or_insert(format!("step {number} of instance {instance}, at tick {tick}, {flaw}"));
        }
    }

    /// The first way in which a map has differed from one node.
    pub fn difference(&self) -> Option<String> {
        lock(&self.0).difference.clone()
    }

    /// How often hashes have been compared.
    pub fn audits(&self) -> u64 {
        lock(&self.0).audits
    }

    pub fn keyframe(&self, instance: InstanceId) -> Option<Frames> {
        Some(lock(&self.0).shadows.get(&instance)?.sim.keyframe())
    }
}
