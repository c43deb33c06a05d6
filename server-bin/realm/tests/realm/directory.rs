//! Several processes on one thread and a virtual clock: the directory, singletons and restarts.

mod avatars;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use throng_net::shard::InstanceId;
use throng_runtime::bus::{Bus, Envelope};
use throng_runtime::directory::{Charge, Directory, Gossip, Node, Scope, Supervisor, Whereabouts};
use throng_runtime::limits::{NATS_PING, RESTARTS};
use throng_runtime::outside::{Errands, Outside};
use throng_runtime::service::Runner;
use throng_runtime::threads::lock;
use throng_runtime::{Address, BusError, CharacterId, Module, Routes, Service, Stage, Time, message};
use throng_schema::EntityId;

const ONE: Address = Address::single("one");
const STEP: Duration = Duration::from_millis(25);

#[derive(Serialize, Deserialize)]
enum Poke {
    Answer,
    Ignore,
    Panic,
}
message!("poke": Poke => u64);

/// Answers with the number of its process.
struct Worker(u64);

impl Module for Worker {
    fn routes(routes: &mut Routes<Self>) {
        routes.serve(|this, cx, caller, poke| match poke {
            Poke::Answer => cx.answer(caller, this.0),
            Poke::Ignore => {}
            Poke::Panic => panic!("on purpose"),
        });
    }
}

struct Process {
    directory: Directory,
    starting: Mutex<Vec<Service>>,
    retiring: Mutex<Vec<Address>>,
    sent: Mutex<Vec<Envelope>>,
    errands: Arc<Errands>,
    fatal: Arc<Mutex<Option<String>>>,
}

impl Bus for Process {
    fn send(&self, envelope: Envelope) -> Result<(), BusError> {
        lock(&self.sent).push(envelope);
        Ok(())
    }

    fn directory(&self) -> &Directory {
        &self.directory
    }
}

impl Runner for Process {
    fn start(&self, service: Service) -> std::io::Result<()> {
        self.directory.started(service.address());
        lock(&self.starting).push(service);
        Ok(())
    }

    fn retire(&self, address: Address) {
        lock(&self.retiring).push(address);
    }
}

struct Running {
    process: Arc<Process>,
    /// Each with its mail, and when it wants to run.
    services: BTreeMap<Address, (Service, Vec<Envelope>, Option<Time>)>,
    frozen: bool,
    /// Only processes on one side hear each other.
    side: u64,
    /// How far its clock is ahead.
    skew: Duration,
}

struct Cluster {
    now: Time,
    running: BTreeMap<u64, Running>,
    loss: f64,
    random: fastrand::Rng,
}

impl Cluster {
    /// Processes 1, 2 and 3, which all offer the singleton.
    fn new() -> Self {
        let (now, random) = (Time(Duration::from_secs(1000)), fastrand::Rng::with_seed(1));
        let mut cluster = Self { now, running: BTreeMap::new(), loss: 0.0, random };
        (1..=3).for_each(|number| cluster.start(number));
        cluster.run(3.0);
        cluster
    }

    fn start(&mut self, number: u64) {
        self.start_as(number, Duration::ZERO, true);
    }

    fn start_as(&mut self, number: u64, skew: Duration, offers_singleton: bool) {
        let id = number * Node::SPACING;
        let (starting, retiring, sent, errands, fatal) = Default::default();
        let directory = Directory::new(Node::new(id, "test", "test", self.now + skew));
        let process = Arc::new(Process { directory, starting, retiring, sent, errands, fatal });
        let charges =
            [(ONE, Scope::Single), (Address::new("each", id), Scope::Each)].map(|(address, scope)| {
                Charge::new(
                    address,
                    scope,
                    Stage::Lobby,
                    Box::new(move |service| {
                        Ok(service.with(Worker(number)).with(avatars::Watcher::default()))
                    }),
                )
            });
        let (fatal, seed) = (process.fatal.clone(), [number as u8; 32]);
        let fatal = Box::new(move |cause| *lock(&fatal) = Some(cause));
        let supervisor = Supervisor::start(
            charges.into_iter().skip(usize::from(!offers_singleton)).collect(),
            &process.directory,
            process.clone(),
            Arc::default(),
            seed,
            fatal,
        );
        let node = Service::new(process.directory.node_service(), Stage::Vault, seed)
            .with(Gossip::new(Arc::default()))
            .with(Outside(process.errands.clone()));
        process.start(node.with(supervisor.unwrap())).unwrap();
        self.running
            .insert(number, Running { process, services: BTreeMap::new(), frozen: false, side: 0, skew });
    }

    fn at(&mut self, number: u64) -> &mut Running {
        self.running.get_mut(&number).unwrap()
    }

    fn directory(&self, number: u64) -> &Directory {
        &self.running[&number].process.directory
    }

    fn step(&mut self) {
        self.now = self.now + STEP;
        for Running { process, services, skew, .. } in self.running.values_mut().filter(|it| !it.frozen) {
            let now = self.now + *skew;
            services.extend(
                lock(&process.starting).drain(..).map(|it| (it.address(), (it, Vec::new(), Some(now)))),
            );
            let retiring = std::mem::take(&mut *lock(&process.retiring));
            services.retain(|address, (service, mail, wanted)| {
                let mut panic = None;
                if !mail.is_empty() || wanted.is_some_and(|wanted| wanted <= now) {
                    match catch_unwind(AssertUnwindSafe(|| service.frame(now, &**process, mail.drain(..)))) {
                        Ok(next) => *wanted = next,
                        Err(_) => panic = Some("on purpose".into()),
                    }
                }
                let ends = panic.is_some() || retiring.contains(address);
                if ends {
                    process.directory.ended(*address, panic);
                    process.send(Envelope::nudge(process.directory.node_service())).unwrap();
                }
                !ends
            });
        }
        for sender in self.running.keys().copied().collect::<Vec<_>>() {
            let sent = std::mem::take(&mut *lock(&self.running[&sender].process.sent));
            sent.into_iter().for_each(|envelope| self.carry(sender, envelope));
        }
    }

    fn carry(&mut self, sender: u64, envelope: Envelope) {
        let side = self.at(sender).side;
        if let Some((_, mail, _)) = self.at(sender).services.get_mut(&envelope.to) {
            return mail.push(envelope);
        }
        for (_, other) in self.running.iter_mut().filter(|(number, it)| **number != sender && it.side == side)
        {
            let to = if envelope.to == Address::NODES {
                other.process.directory.node_service()
            } else {
                envelope.to
            };
            // What a frozen process is sent is lost, as when NATS drops it for being slow.
            if let Some((_, mail, _)) = other.services.get_mut(&to).filter(|_| !other.frozen)
                && self.random.f64() >= self.loss
            {
                let body = throng_runtime::bus::Body::from_bytes(envelope.body.encode(Vec::new()).unwrap());
                mail.push(Envelope { from: envelope.from, to, subject: envelope.subject.clone(), body });
            }
        }
    }

    fn run(&mut self, seconds: f64) {
        (0..(seconds / STEP.as_secs_f64()) as usize).for_each(|_| self.step());
    }

    fn nudge(&self, number: u64) {
        self.running[&number].process.send(Envelope::nudge(self.directory(number).node_service())).unwrap();
    }

    /// Calls with a long deadline, and looks for the outcome after `seconds`.
    #[track_caller]
    fn poke(&mut self, from: u64, to: Address, poke: Poke, seconds: f64) -> Result<u64, BusError> {
        let mut answer = self.at(from).process.errands.call(to, poke, Duration::from_secs(600));
        self.nudge(from);
        self.run(seconds);
        answer.try_recv().expect("the call has not ended")
    }

    fn leaders(&self) -> Vec<u64> {
        self.running
            .iter()
            .filter(|(_, it)| it.services.contains_key(&ONE))
            .map(|(&number, _)| number)
            .collect()
    }

    fn list(&self, number: u64, character: i64, epoch: Option<i64>) {
        let (character, instance) = (CharacterId(character), InstanceId(number));
        let (name, map, avatar) = (format!("Hero{}", character.0), "meadow".into(), EntityId::from_bits(1));
        let whereabouts = epoch.map(|epoch| Whereabouts {
            character,
            name,
            instance,
            map,
            channel: 1,
            avatar,
            session: None,
            epoch,
        });
        self.directory(number).list(character, instance, whereabouts);
        self.nudge(number);
    }
}

#[test]
fn every_process_finds_every_service_and_prefers_its_own() {
    let mut cluster = Cluster::new();
    let all = [1000, 2000, 3000].map(|id| Address::new("each", id));
    for number in 1..=3 {
        assert_eq!(cluster.directory(number).all("each"), all);
        assert_eq!(cluster.poke(number, Address::any("each"), Poke::Answer, 0.2), Ok(number));
        assert_eq!(cluster.poke(number, all[1], Poke::Answer, 0.2), Ok(2));
    }
}

#[test]
fn a_process_with_a_fast_clock_is_shown_with_its_true_uptime() {
    let mut cluster = Cluster::new();
    let started = cluster.now;
    cluster.start_as(4, Duration::from_secs(3600), true);
    cluster.run(5.0);
    let node = cluster.directory(1).node_of(Address::new("each", 4000)).unwrap();
    assert!((started..=started + STEP * 2).contains(&node.up_since));
}

#[test]
fn a_process_that_changes_its_bus_server_never_counts_as_dead() {
    for steps_after_a_beat in 0..40 {
        let mut cluster = Cluster::new();
        (0..steps_after_a_beat).for_each(|_| cluster.step());
        let losses = cluster.directory(1).losses();
        cluster.at(2).side = 1;
        cluster.run((NATS_PING * 4).as_secs_f64());
        cluster.at(2).side = 0;
        [false, true].into_iter().for_each(|connected| cluster.directory(2).set_connected(connected));
        cluster.nudge(2);
        cluster.run(3.0);
        assert_eq!(cluster.directory(1).losses(), losses, "{steps_after_a_beat}");
    }
}

#[test]
fn a_singleton_runs_once_and_moves_when_its_process_dies() {
    let mut cluster = Cluster::new();
    assert_eq!((cluster.leaders(), cluster.poke(3, ONE, Poke::Answer, 0.2)), (vec![1], Ok(1)));
    cluster.running.remove(&1);
    assert_eq!(cluster.poke(3, ONE, Poke::Ignore, 3.5), Err(BusError::Absent), "nobody waits for the dead");
    assert_eq!((cluster.leaders(), cluster.poke(3, ONE, Poke::Answer, 0.2)), (vec![2], Ok(2)));
    cluster.start(4);
    cluster.run(5.0);
    assert_eq!(cluster.leaders(), [2], "a newcomer takes nothing over");
}

#[test]
fn a_bus_outage_makes_no_second_singleton_and_no_dead() {
    let mut cluster = Cluster::new();
    for number in 1..=3 {
        cluster.at(number).side = number;
        cluster.directory(number).set_connected(false);
    }
    cluster.run(30.0);
    for number in [3, 2, 1] {
        cluster.at(number).side = 0;
        cluster.directory(number).set_connected(true);
        for _ in 0..80 {
            cluster.step();
            assert_eq!((cluster.leaders(), cluster.directory(3).nodes().len()), (vec![1], 3));
        }
    }
}

#[test]
fn after_a_partition_one_singleton_is_left() {
    let mut cluster = Cluster::new();
    cluster.at(1).side = 1;
    cluster.run(5.0);
    assert_eq!(cluster.leaders(), [1, 2]);
    cluster.at(1).side = 0;
    cluster.run(2.0);
    assert_eq!(cluster.leaders().len(), 1);
}

#[test]
fn a_process_that_was_frozen_counts_nobody_as_dead_and_is_found_again() {
    let mut cluster = Cluster::new();
    cluster.list(3, 7, Some(1));
    cluster.at(3).frozen = true;
    cluster.run(20.0);
    assert_eq!(cluster.directory(1).nodes().len(), 2);
    cluster.at(3).frozen = false;
    for _ in 0..80 {
        cluster.step();
        assert_eq!((cluster.leaders(), cluster.directory(3).nodes().len()), (vec![1], 3));
    }
    assert!(cluster.directory(1).avatar(CharacterId(7)).is_some());
}

#[test]
fn a_singleton_that_was_frozen_does_not_go_on_with_what_it_knew() {
    let mut cluster = Cluster::new();
    cluster.at(1).frozen = true;
    cluster.run(20.0);
    let losses = cluster.directory(1).losses();
    cluster.at(1).frozen = false;
    cluster.run(4.0);
    assert_eq!(cluster.directory(1).lost(ONE, losses), Some(BusError::Absent));
    assert_eq!(cluster.leaders().len(), 1);
    assert_eq!(cluster.poke(3, ONE, Poke::Answer, 0.2), Ok(cluster.leaders()[0]));
}

#[test]
fn an_avatar_is_found_from_anywhere_until_its_host_dies() {
    let mut cluster = Cluster::new();
    cluster.list(1, 7, Some(2));
    cluster.list(2, 7, Some(1));
    cluster.run(0.2);
    let place = |cluster: &Cluster| cluster.directory(3).avatar_named("hERO7").map(|it| it.instance.0);
    assert_eq!(place(&cluster), Some(1), "the higher epoch has it");
    cluster.list(2, 7, None);
    cluster.run(0.2);
    assert_eq!(place(&cluster), Some(1));
    cluster.running.remove(&1);
    cluster.run(4.5);
    assert_eq!(place(&cluster), None);
}

#[test]
fn the_lists_of_avatars_agree_after_any_loss() {
    let mut cluster = Cluster::new();
    let mut truth = BTreeMap::new();
    cluster.loss = 0.3;
    for round in 0..600 {
        let (character, present) = (cluster.random.i64(0..60), cluster.random.bool());
        cluster.list(1 + character as u64 % 3, character, present.then_some(round));
        truth.insert(character, present.then_some(round));
        cluster.step();
    }
    cluster.start(4);
    cluster.loss = 0.0;
    cluster.run(6.0);
    for number in 1..=4 {
        for (&character, &epoch) in &truth {
            assert_eq!(cluster.directory(number).avatar(CharacterId(character)).map(|it| it.epoch), epoch);
        }
    }
}

#[test]
fn a_service_that_panics_is_started_again_until_it_does_so_too_often() {
    let mut cluster = Cluster::new();
    for (process, service) in [(1, ONE), (2, Address::any("each"))] {
        for _ in 0..RESTARTS {
            assert_eq!(cluster.poke(2, service, Poke::Panic, 3.0), Err(BusError::Absent));
            assert_eq!(cluster.poke(2, service, Poke::Answer, 0.2), Ok(process));
        }
        assert_eq!(*lock(&cluster.at(process).process.fatal), None);
        assert_eq!(cluster.poke(2, service, Poke::Panic, 3.0), Err(BusError::Absent));
        let cause = format!("the service {} keeps failing: on purpose", service.kind());
        assert_eq!(*lock(&cluster.at(process).process.fatal), Some(cause));
    }
}

#[test]
fn a_change_of_services_whose_beat_was_lost_is_asked_for() {
    let (mut cluster, new) = (Cluster::new(), Address::new("map", 7));
    cluster.loss = 1.0;
    cluster.directory(1).started(new);
    cluster.nudge(1);
    cluster.run(0.2);
    assert!(!cluster.directory(2).is_live(new));
    cluster.loss = 0.0;
    cluster.run(1.2);
    assert!(cluster.directory(2).is_live(new));
}
