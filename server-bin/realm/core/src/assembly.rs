//! Starts a role's services on the parts that they are handed.

use throng_runtime::directory::{Fatal, Gossip, Supervisor};
use throng_runtime::outside::Outside;
use throng_runtime::{RealmError, Service, Stage};

use crate::parts::Parts;
use crate::registry::Plan;

pub fn start(plan: Plan, parts: &Parts, seed: [u8; 32], fatal: Fatal) -> Result<(), RealmError> {
    let Parts { runner, directory, metrics, .. } = parts;
    let mut charges = plan.charges(parts)?;
    charges.extend(crate::library::exchange::charge(parts));
    let mut supervisor = Supervisor::start(charges, directory, runner.clone(), metrics.clone(), seed, fatal)?;
    let mut node = Service::new(directory.node_service(), Stage::Vault, supervisor.seed());
    metrics.nodes.set(1);
    if !directory.is_alone() {
        node = node.with(Gossip::new(metrics.clone()));
    }
    let node = node.with(Outside(parts.shared())).with(supervisor);
    runner.start(node).map_err(|error| RealmError(format!("cannot start a service: {error}")))
}
