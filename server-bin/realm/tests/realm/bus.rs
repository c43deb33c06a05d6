//! What every bus must do, in one process and between two on NATS; and the threads that run services.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use throng_runtime::bus::{Bus, Envelope};
use throng_runtime::clock::{Clock, RealClock};
use throng_runtime::directory::{Directory, Gossip, Node, Supervisor};
use throng_runtime::limits::MAILBOX;
use throng_runtime::metrics::Metrics;
use throng_runtime::role::BusSettings;
use throng_runtime::service::Runner;
use throng_runtime::threads::Threads;
use throng_runtime::{Address, BusError, Context, Module, Routes, Service, Stage, message};

pub(super) const PATIENCE: Duration = Duration::from_secs(60);
pub(super) const A: Address = Address::new("a", 1);
pub(super) const B: Address = Address::new("b", 1);

#[track_caller]
pub(super) fn wait_for(mut happened: impl FnMut() -> bool) {
    let began = Instant::now();
    while !happened() {
        assert!(began.elapsed() < PATIENCE, "it did not happen");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[derive(Serialize, Deserialize)]
pub(super) enum Do {
    Nothing,
    Locate(Arc<u8>),
    Ask(Address, u32, Duration),
    /// Sends this many numbered messages of this size, and then one `Done`.
    Count(Address, u32, usize),
    Broadcast(String),
    Block,
    Panic,
}
message!("do": Do);

#[derive(Serialize, Deserialize)]
struct Halve(u32);
message!("halve": Halve => u32);

#[derive(Clone, Serialize, Deserialize)]
enum Note {
    Numbered(u32, String),
    Done,
}
message!("note": Note);

fn filler(number: u32, bytes: usize) -> String {
    let mut text = format!("{number:06} ").repeat(bytes / 7 + 1);
    text.truncate(bytes);
    text
}

/// With the number of the next note that it expects.
struct Probe(Sender<String>, Receiver<()>, u32);

impl Probe {
    fn say(&self, text: String) {
        let _ = self.0.send(text);
    }
}

impl Module for Probe {
    fn routes(routes: &mut Routes<Self>) {
        routes.on(|this, cx, _, order| match order {
            Do::Nothing => {}
            Do::Locate(value) => this.say(format!("{value:p}")),
            Do::Ask(to, number, within) => {
                cx.call(to, Halve(number), within, |this, _, half| this.say(format!("{half:?}")));
            }
            Do::Count(to, count, bytes) => {
                let mut notes =
                    (0..count).map(|it| Note::Numbered(it, filler(it, bytes))).chain([Note::Done]);
                if let Err(error) = notes.try_for_each(|note| cx.try_send(to, note)) {
                    this.say(format!("{error:?}"));
                }
            }
            Do::Broadcast(kind) => cx.broadcast(&kind, Note::Done),
            Do::Block => {
                this.say("blocked".into());
                let _ = this.1.recv();
            }
            Do::Panic => panic!("on purpose"),
        });
        routes.on(|this, cx, from, note| match note {
            Note::Numbered(number, text) => {
                this.2 += u32::from(number == this.2 && text == filler(number, text.len()));
            }
            Note::Done => this.say(format!("{} has {} from {from}", cx.address(), this.2)),
        });
    }

    fn stop(&mut self, cx: &mut Context<Self>) {
        self.say(format!("{} stops", cx.address()));
    }
}

/// A second module of the same service. It never answers about an odd number.
struct Halver;

impl Module for Halver {
    fn routes(routes: &mut Routes<Self>) {
        routes.serve(|_, cx, caller, Halve(number)| {
            if number % 2 == 0 {
                cx.answer(caller, number / 2);
            }
        });
    }
}

/// The threads of a process, with its `node` service.
pub(super) fn process(
    id: u64,
    bus: &BusSettings,
) -> Result<(Threads, Arc<Metrics>), throng_runtime::RealmError> {
    let (clock, metrics) = (Arc::new(RealClock::default()), Arc::<Metrics>::default());
    let directory = Arc::new(Directory::new(Node::new(id * Node::SPACING, "test", "test", clock.now())));
    let threads = Threads::new(clock, metrics.clone(), directory.clone());
    let mut node = Service::new(directory.node_service(), Stage::Vault, [id as u8; 32]);
    if bus.remote().is_some() {
        throng_runtime::nats::connect(bus, &threads, &metrics)?;
        node = node.with(Gossip::new(metrics.clone()));
    }
    let runner = Arc::new(threads.clone());
    let supervisor =
        Supervisor::start(Vec::new(), &directory, runner, metrics.clone(), [0; 32], Box::new(drop))?;
    threads.start(node.with(supervisor)).unwrap();
    Ok((threads, metrics))
}

/// The service `A` here, and `B` there, which may be the same process.
pub(super) struct Pair {
    pub(super) here: Threads,
    pub(super) there: Threads,
    say: Sender<String>,
    said: Receiver<String>,
    gates: Vec<Sender<()>>,
}

impl Pair {
    fn start() -> Self {
        let threads = process(0, &BusSettings::default()).unwrap().0;
        Self::on(threads.clone(), threads)
    }

    pub(super) fn on(here: Threads, there: Threads) -> Self {
        let (say, said) = channel();
        let mut pair = Self { here, there, say, said, gates: Vec::new() };
        pair.add(pair.here.clone(), A, Stage::Vault);
        pair.add(pair.there.clone(), B, Stage::Door);
        pair
    }

    pub(super) fn add(&mut self, threads: Threads, address: Address, stage: Stage) {
        let (open, gate) = channel();
        let probe = Probe(self.say.clone(), gate, 0);
        threads.start(Service::new(address, stage, [0; 32]).with(probe).with(Halver)).unwrap();
        self.gates.push(open);
        wait_for(|| [&self.here, &self.there].iter().all(|it| it.directory().node_of(address).is_some()));
    }

    pub(super) fn tell(&self, order: Do) -> Result<(), BusError> {
        self.here.send(Envelope::new(B, A, order))
    }

    pub(super) fn hear(&self) -> String {
        self.said.recv_timeout(PATIENCE).unwrap()
    }

    pub(super) fn ask(&self, order: Do) -> String {
        self.tell(order).unwrap();
        self.hear()
    }
}

impl Drop for Pair {
    fn drop(&mut self) {
        self.gates.clear();
        self.here.stop(PATIENCE);
        self.there.stop(PATIENCE);
    }
}

macro_rules! conformance {
    ($($case:ident,)*) => {$(
        mod $case {
            #[test]
            fn in_process() {
                super::$case(&mut super::Pair::start());
            }

            #[test]
            #[cfg(unix)]
            #[ignore = "needs nats-server"]
            fn on_nats() {
                super::$case(&mut crate::nats::Server::start("").pair(""));
            }
        }
    )*};
}

conformance! {
    a_call_ends_with_its_answer_or_an_error,
    messages_arrive_once_and_in_order,
    a_message_of_megabytes_arrives_whole,
    a_broadcast_reaches_each_of_a_kind,
    any_of_a_kind_is_found,
    a_call_to_a_service_that_ends_fails_before_its_deadline,
}

fn a_call_ends_with_its_answer_or_an_error(pair: &mut Pair) {
    assert_eq!(pair.ask(Do::Ask(B, 8, PATIENCE)), "Ok(4)");
    assert_eq!(pair.ask(Do::Ask(B, 7, Duration::from_millis(20))), "Err(Deadline)");
    // A process that has only just joined cannot tell yet.
    let nobody = || pair.ask(Do::Ask(Address::new("nobody", 0), 8, PATIENCE * 2));
    wait_for(|| nobody() != "Err(Down)");
    assert_eq!(nobody(), "Err(Absent)");
}

fn messages_arrive_once_and_in_order(pair: &mut Pair) {
    assert_eq!(pair.ask(Do::Count(B, 5000, 10)), "b.1 has 5000 from a.1");
}

fn a_message_of_megabytes_arrives_whole(pair: &mut Pair) {
    assert_eq!(pair.ask(Do::Count(B, 3, 5 << 20)), "b.1 has 3 from a.1");
}

fn a_broadcast_reaches_each_of_a_kind(pair: &mut Pair) {
    pair.add(pair.here.clone(), Address::new("b", 2), Stage::Door);
    pair.add(pair.there.clone(), Address::new("bb", 1), Stage::Door);
    let mut heard = [pair.ask(Do::Broadcast("b".into())), pair.hear()];
    heard.sort();
    assert_eq!(heard, ["b.1 has 0 from a.1", "b.2 has 0 from a.1"]);
    assert_eq!(pair.ask(Do::Ask(Address::new("bb", 1), 2, PATIENCE)), "Ok(1)");
}

fn any_of_a_kind_is_found(pair: &mut Pair) {
    assert_eq!(pair.ask(Do::Count(Address::any("b"), 0, 0)), "b.1 has 0 from a.1");
    assert_eq!(pair.ask(Do::Ask(Address::any("nobody"), 8, PATIENCE * 2)), "Err(Absent)");
}

fn a_call_to_a_service_that_ends_fails_before_its_deadline(pair: &mut Pair) {
    pair.tell(Do::Ask(B, 7, PATIENCE * 2)).unwrap();
    assert_eq!(pair.ask(Do::Ask(B, 8, PATIENCE)), "Ok(4)");
    pair.there.retire(B);
    assert_eq!([pair.hear(), pair.hear()], ["b.1 stops", "Err(Absent)"]);
}

#[test]
fn a_value_arrives_without_being_copied() {
    let value = Arc::new(7);
    assert_eq!(Pair::start().ask(Do::Locate(value.clone())), format!("{value:p}"));
}

#[test]
fn a_full_mailbox_refuses_and_then_recovers() {
    let pair = Pair::start();
    assert_eq!(pair.ask(Do::Block), "blocked");
    (1..MAILBOX).for_each(|_| pair.tell(Do::Nothing).unwrap());
    pair.tell(Do::Ask(B, 2, PATIENCE)).unwrap();
    assert_eq!(pair.tell(Do::Nothing), Err(BusError::Full));
    pair.gates[0].send(()).unwrap();
    assert_eq!(pair.hear(), "Ok(1)");
}

#[test]
fn a_service_that_panics_still_winds_down() {
    let pair = Pair::start();
    assert_eq!(pair.ask(Do::Panic), "a.1 stops");
}

#[test]
fn services_stop_by_stage() {
    let pair = Pair::start();
    assert_eq!(pair.here.stop(PATIENCE), []);
    assert_eq!([pair.hear(), pair.hear()], ["b.1 stops", "a.1 stops"]);
    assert_eq!(pair.tell(Do::Nothing), Err(BusError::Absent));
}

#[test]
fn a_service_that_does_not_stop_is_named() {
    let pair = Pair::start();
    assert_eq!(pair.ask(Do::Block), "blocked");
    assert!(pair.here.stop(Duration::from_millis(50)).contains(&A));
}
