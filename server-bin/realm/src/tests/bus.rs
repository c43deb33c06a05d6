//! The in-process bus and its threads.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::bus::{Address, Bus, BusError, Envelope, message};
use crate::clock::RealClock;
use crate::directory::{Directory, Node};
use crate::limits::MAILBOX;
use crate::service::{Context, Module, Routes, Runner, Service, Stage};
use crate::threads::Threads;

const PATIENCE: Duration = Duration::from_secs(60);
const A: Address = Address::new("a", 0);
const B: Address = Address::new("b", 0);

#[derive(Serialize, Deserialize)]
enum Do {
    Nothing,
    Locate(Arc<u8>),
    Ask(Address, u32, Duration),
    Block,
    Panic,
}
message!("do": Do);

#[derive(Serialize, Deserialize)]
struct Halve(u32);
message!("halve": Halve => u32);

struct Probe(Sender<String>, Receiver<()>);

impl Probe {
    fn say(&self, text: String) {
        self.0.send(text).unwrap();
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
            Do::Block => {
                this.say("blocked".into());
                let _ = this.1.recv();
            }
            Do::Panic => panic!("on purpose"),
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

struct Pair {
    threads: Threads,
    said: Receiver<String>,
    gates: Vec<Sender<()>>,
}

impl Pair {
    fn start() -> Self {
        let (say, said) = channel();
        let directory = Arc::new(Directory::new(Node::new(0, "test", "test", Default::default())));
        let threads = Threads::new(Arc::new(RealClock::new()), Arc::default(), directory);
        let gates = [(A, Stage::Vault), (B, Stage::Door)].map(|(address, stage)| {
            let (open, gate) = channel();
            threads
                .start(Service::new(address, stage, [0; 32]).with(Probe(say.clone(), gate)).with(Halver))
                .unwrap();
            open
        });
        Self { threads, said, gates: gates.into() }
    }

    fn tell(&self, order: Do) -> Result<(), BusError> {
        self.threads.send(Envelope::new(B, A, order))
    }

    fn hear(&self) -> String {
        self.said.recv_timeout(PATIENCE).unwrap()
    }

    fn ask(&self, order: Do) -> String {
        self.tell(order).unwrap();
        self.hear()
    }
}

impl Drop for Pair {
    fn drop(&mut self) {
        self.gates.clear();
        self.threads.stop(PATIENCE);
    }
}

#[test]
fn a_value_arrives_without_being_copied() {
    let value = Arc::new(7);
    assert_eq!(Pair::start().ask(Do::Locate(value.clone())), format!("{value:p}"));
}

#[test]
fn a_call_ends_with_its_answer_or_an_error() {
    let pair = Pair::start();
    assert_eq!(pair.ask(Do::Ask(B, 8, PATIENCE)), "Ok(4)");
    assert_eq!(pair.ask(Do::Ask(B, 7, Duration::from_millis(20))), "Err(Deadline)");
    assert_eq!(pair.ask(Do::Ask(Address::new("nobody", 0), 8, PATIENCE * 2)), "Err(Absent)");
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
    assert_eq!(pair.ask(Do::Panic), "a.0 stops");
}

#[test]
fn services_stop_by_stage() {
    let pair = Pair::start();
    assert_eq!(pair.threads.stop(PATIENCE), []);
    assert_eq!([pair.hear(), pair.hear()], ["b.0 stops", "a.0 stops"]);
    assert_eq!(pair.tell(Do::Nothing), Err(BusError::Absent));
}

#[test]
fn a_service_that_does_not_stop_is_named() {
    let pair = Pair::start();
    assert_eq!(pair.ask(Do::Block), "blocked");
    assert!(pair.threads.stop(Duration::from_millis(50)).contains(&A));
}
