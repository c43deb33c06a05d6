//! Several processes on one thread and a virtual clock, for tests and benchmarks. What passes between
//! two of them is encoded, and may be lost.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::bus::{Address, Body, Bus, BusError, Envelope};
use crate::clock::{Clock, RealClock, Time};
use crate::directory::{Directory, Node};
use crate::service::{Runner, Service};
use crate::threads::lock;

/// Rounds of mail in one instant. More can only be a loop.
const ROUNDS: usize = 20_000;

/// Services that are to start, and singletons that are to give way.
#[derive(Default)]
pub(crate) struct Launcher(Mutex<Vec<Service>>, Mutex<Vec<Address>>);

impl Runner for Launcher {
    fn start(&self, service: Service) -> std::io::Result<()> {
        lock(&self.0).push(service);
        Ok(())
    }

    fn retire(&self, address: Address) {
        lock(&self.1).push(address);
    }
}

pub(crate) struct Process {
    pub(crate) directory: Arc<Directory>,
    pub(crate) launcher: Arc<Launcher>,
    /// Each with the time at which it wants to run.
    services: BTreeMap<Address, (Service, Option<Time>)>,
    /// It gets no turns, and its mail waits.
    pub(crate) frozen: bool,
}

type Loses = Box<dyn FnMut(&Envelope) -> bool>;

#[derive(Default)]
struct Post {
    /// By address and process.
    mail: BTreeMap<(Address, usize), Vec<Envelope>>,
    loses: Option<Loses>,
}

/// One process's view of the bus.
struct Line<'a>(&'a RefCell<Post>, usize, &'a Directory);

impl Bus for Line<'_> {
    fn send(&self, envelope: Envelope) -> Result<(), BusError> {
        let Post { mail, loses } = &mut *self.0.borrow_mut();
        if let Some(mailbox) = mail.get_mut(&(envelope.to, self.1)) {
            mailbox.push(envelope);
            return Ok(());
        }
        let Envelope { from, to, subject, body } = envelope;
        let receivers = match to {
            Address::NODES => (Address::new("node", 0), 0)..=(Address::any("node"), usize::MAX),
            _ if to.index() == Address::ANY => return Err(BusError::Absent),
            _ => (to, 0)..=(to, usize::MAX),
        };
        let bytes = body.encode(Vec::new()).ok_or(BusError::Unsendable)?;
        // Nothing tells the sender that a process has died: it must find that out by the silence.
        for (&(to, _), mailbox) in mail.range_mut(receivers).filter(|((_, process), _)| *process != self.1) {
            let envelope =
                Envelope { from, to, subject: subject.clone(), body: Body::from_bytes(bytes.clone()) };
            if !loses.as_mut().is_some_and(|loses| loses(&envelope)) {
                mailbox.push(envelope);
            }
        }
        Ok(())
    }

    fn directory(&self) -> &Directory {
        self.2
    }
}

/// The real time that one service's frames took.
#[derive(Clone, Copy, Default)]
pub(crate) struct Work {
    pub(crate) total: Duration,
    pub(crate) longest: Duration,
}

pub(crate) struct Stepper {
    pub(crate) now: Time,
    pub(crate) processes: Vec<Process>,
    pub(crate) work: BTreeMap<Address, Work>,
    post: RefCell<Post>,
    stopwatch: RealClock,
}

impl Stepper {
    pub(crate) fn new() -> Self {
        let (processes, work, post) = Default::default();
        Self { now: Time(Duration::from_secs(1_000_000)), processes, work, post, stopwatch: RealClock::new() }
    }

    /// A process with no services yet. It is the last of [`Stepper::processes`].
    pub(crate) fn spawn(&mut self, name: &str) -> &Process {
        let id = (self.processes.len() as u64 + 1) * Node::SPACING;
        let directory = Arc::new(Directory::new(Node::new(id, name, name, self.now)));
        self.processes.push_mut(Process {
            directory,
            launcher: Arc::default(),
            services: BTreeMap::new(),
            frozen: false,
        })
    }

    /// As `kill -9` does.
    pub(crate) fn kill(&mut self, process: usize) {
        self.processes[process].services.clear();
        self.post.get_mut().mail.retain(|(_, owner), _| *owner != process);
    }

    #[cfg(test)]
    pub(crate) fn lose(&mut self, loses: impl FnMut(&Envelope) -> bool + 'static) {
        self.post.get_mut().loses = Some(Box::new(loses));
    }

    /// Tells the process's services of a stage to stop. Returns whether any is left.
    #[cfg(test)]
    pub(crate) fn stop(&mut self, process: usize, stage: crate::service::Stage) -> bool {
        let Process { directory, services, .. } = &mut self.processes[process];
        let mut staged = services.values_mut().filter(|it| it.0.stage() == stage).peekable();
        let any = staged.peek().is_some();
        for (service, wanted) in staged {
            service.stop(self.now, &Line(&self.post, process, directory));
            *wanted = Some(self.now);
        }
        any
    }

    /// Has the process's service of a kind run a frame.
    pub(crate) fn wake(&mut self, process: usize, kind: &str) {
        let Process { directory, services, .. } = &mut self.processes[process];
        if let Some((_, wanted)) = directory.here(kind).and_then(|address| services.get_mut(&address)) {
            *wanted = Some(self.now);
        }
    }

    /// Gives a turn to each service that has a reason to run. Returns whether any had.
    fn round(&mut self) -> bool {
        let mut ran = false;
        for (index, process) in self.processes.iter_mut().enumerate().filter(|(_, it)| !it.frozen) {
            let (line, now) = (Line(&self.post, index, &process.directory), self.now);
            for service in std::mem::take(&mut *lock(&process.launcher.0)) {
                if !service.private {
                    process.directory.started(service.address());
                }
                self.post.borrow_mut().mail.insert((service.address(), index), Vec::new());
                process.services.insert(service.address(), (service, Some(now)));
            }
            for address in std::mem::take(&mut *lock(&process.launcher.1)) {
                process.services.entry(address).and_modify(|(service, wanted)| {
                    service.stop(now, &line);
                    *wanted = Some(now);
                });
            }
            process.services.retain(|&address, (service, wanted)| {
                let mail = self.post.borrow_mut().mail.get_mut(&(address, index)).map(std::mem::take);
                let mail = mail.unwrap_or_default();
                if mail.is_empty() && wanted.is_none_or(|wanted| wanted > now) {
                    return true;
                }
                let began = self.stopwatch.now();
                (*wanted, ran) = (service.frame(now, &line, mail.into_iter()), true);
                let (took, work) = (self.stopwatch.now() - began, self.work.entry(address).or_default());
                *work = Work { total: work.total + took, longest: work.longest.max(took) };
                if service.is_over() {
                    self.post.borrow_mut().mail.remove(&(address, index));
                    process.directory.ended(address, None);
                }
                !service.is_over()
            });
            if let Some(node) = process.directory.take_news().filter(|it| process.services.contains_key(it)) {
                ran |= line.send(Envelope::nudge(node)).is_ok();
            }
            ran |= !lock(&process.launcher.0).is_empty();
        }
        ran
    }

    /// Runs until `end`, or until `done`, which is asked before each round and may play the outside world.
    pub(crate) fn run(&mut self, end: Time, mut done: impl FnMut(&mut Self) -> bool) -> bool {
        let mut rounds = 0;
        while !done(self) {
            if self.round() {
                rounds += 1;
                assert!(rounds < ROUNDS, "the services spin, and no time passes");
            } else if self.now >= end {
                return false;
            } else {
                let awake = self.processes.iter().filter(|process| !process.frozen);
                let wanted = awake.flat_map(|process| process.services.values().filter_map(|it| it.1));
                (self.now, rounds) = (wanted.fold(end, Time::min), 0);
            }
        }
        true
    }
}
