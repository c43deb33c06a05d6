//! Several processes on one thread and a virtual clock, for tests, benchmarks and the fault simulator.
//! What passes between two of them is encoded, and a [`Wire`] decides when it arrives.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use throng_runtime::bus::{Body, Bus, Envelope, Subject};
use throng_runtime::clock::{Clock, RealClock};
use throng_runtime::directory::{Directory, Node};
use throng_runtime::service::Runner;
use throng_runtime::threads::lock;
use throng_runtime::{Address, BusError, Service, Time};

/// Rounds of mail in one instant. More can only be a loop.
const ROUNDS: usize = 20_000;

/// Services that are to start, and singletons that are to give way.
#[derive(Default)]
pub struct Launcher(Mutex<(Vec<Service>, Vec<Address>)>);

impl Runner for Launcher {
    fn start(&self, service: Service) -> std::io::Result<()> {
        lock(&self.0).0.push(service);
        Ok(())
    }

    fn retire(&self, address: Address) {
        lock(&self.0).1.push(address);
    }
}

pub struct Process {
    pub directory: Arc<Directory>,
    pub launcher: Arc<Launcher>,
    /// Each with the time at which it wants to run.
    services: BTreeMap<Address, (Service, Option<Time>)>,
    /// The earliest of those.
    due: Option<Time>,
    /// It gets no turns, and its mail waits.
    pub frozen: bool,
    /// How far its clock is ahead of the stepper's.
    skew: Duration,
}

impl Process {
    pub fn services(&self) -> impl Iterator<Item = &Service> {
        self.services.values().map(|it| &it.0)
    }
}

/// What lies between the processes, which it knows by their places in [`Stepper::processes`].
pub trait Wire {
    /// A process is about to have a turn.
    fn turn(&mut self, _now: Time, _process: usize) {}

    /// Sees all that is sent, also within a process. It may swallow it.
    fn passes(&mut self, _envelope: &Envelope) -> bool {
        true
    }

    fn reaches(&self, _from: usize, _to: usize) -> bool {
        true
    }

    /// When each copy of it arrives.
    fn carry(&mut self, now: Time, from: usize, envelope: &Envelope) -> [Option<Time>; 2];

    /// When a caller hears that nobody listens, if it does. Otherwise it must find that out by the silence.
    fn bounce(&mut self, _now: Time) -> Option<Time> {
        None
    }
}

type Loses = Box<dyn FnMut(&Envelope) -> bool>;

/// Takes no time, and loses only what a test chooses.
#[derive(Default)]
pub struct Direct(Option<Loses>);

impl Wire for Direct {
    fn carry(&mut self, now: Time, _: usize, envelope: &Envelope) -> [Option<Time>; 2] {
        [(!self.0.as_mut().is_some_and(|loses| loses(envelope))).then_some(now), None]
    }
}

enum Flight {
    Mail(Envelope),
    Bounce(Address),
}

struct Post<W> {
    /// By address and process.
    mail: BTreeMap<(Address, usize), Vec<Envelope>>,
    /// Whether each process has mail.
    stirred: Vec<bool>,
    /// By arrival and order of sending, each with the process that it goes to.
    flights: BTreeMap<(Time, u64), (usize, Flight)>,
    sent: u64,
    wire: W,
}

impl<W> Post<W> {
    fn deliver(&mut self, process: usize, envelope: Envelope) {
        if let Some(mailbox) = self.mail.get_mut(&(envelope.to, process)) {
            mailbox.push(envelope);
            self.stirred[process] = true;
        }
    }

    fn launch(&mut self, arrives: Time, process: usize, flight: Flight) {
        self.sent += 1;
        self.flights.insert((arrives, self.sent), (process, flight));
    }
}

/// One process's view of the bus.
struct Line<'a, W> {
    post: &'a RefCell<Post<W>>,
    process: usize,
    directory: &'a Directory,
    now: Time,
}

impl<W: Wire> Bus for Line<'_, W> {
    fn send(&self, envelope: Envelope) -> Result<(), BusError> {
        let (post, me) = (&mut *self.post.borrow_mut(), self.process);
        if !post.wire.passes(&envelope) {
            return Ok(());
        }
        if post.mail.contains_key(&(envelope.to, me)) {
            post.deliver(me, envelope);
            return Ok(());
        }
        let Envelope { from, to, subject, body } = envelope;
        let receivers = match to {
            _ if to.index() == Address::ANY || self.directory.is_alone() => return Err(BusError::Absent),
            _ if !self.directory.is_connected() => return Err(BusError::Down),
            Address::NODES => (Address::new("node", 0), 0)..=(Address::any("node"), usize::MAX),
            _ => (to, 0)..=(to, usize::MAX),
        };
        let bytes = body.encode(Vec::new()).ok_or(BusError::Unsendable)?;
        let receivers = post.mail.range(receivers).map(|(&receiver, _)| receiver);
        let receivers: Vec<_> = receivers.filter(|it| it.1 != me && post.wire.reaches(me, it.1)).collect();
        if receivers.is_empty()
            && matches!(subject, Subject::Call(..))
            && let Some(arrives) = post.wire.bounce(self.now)
        {
            post.launch(arrives, me, Flight::Bounce(to));
        }
        for (to, process) in receivers {
            let copy =
                || Envelope { from, to, subject: subject.clone(), body: Body::from_bytes(bytes.clone()) };
            let mut first = Some(copy());
            let arrivals = first.as_ref().map(|envelope| post.wire.carry(self.now, me, envelope));
            for arrives in arrivals.into_iter().flatten().flatten() {
                let envelope = first.take().unwrap_or_else(copy);
                if arrives > self.now {
                    post.launch(arrives, process, Flight::Mail(envelope));
                } else {
                    post.deliver(process, envelope);
                }
            }
        }
        Ok(())
    }

    fn directory(&self) -> &Directory {
        self.directory
    }
}

/// The real time that one service's frames took.
#[derive(Clone, Copy, Default)]
pub(crate) struct Work {
    pub(crate) total: Duration,
    pub(crate) longest: Duration,
}

pub struct Stepper<W = Direct> {
    pub now: Time,
    pub processes: Vec<Process>,
    pub(crate) work: BTreeMap<Address, Work>,
    post: RefCell<Post<W>>,
    stopwatch: RealClock,
}

impl Default for Stepper {
    fn default() -> Self {
        Self::on(Direct::default())
    }
}

impl Stepper {
    pub fn lose(&mut self, loses: impl FnMut(&Envelope) -> bool + 'static) {
        self.wire().0 = Some(Box::new(loses));
    }
}

impl<W: Wire> Stepper<W> {
    pub(crate) fn on(wire: W) -> Self {
        let (processes, work, mail, stirred, flights) = Default::default();
        let post = RefCell::new(Post { mail, stirred, flights, sent: 0, wire });
        Self {
            now: Time(Duration::from_secs(1_000_000)),
            processes,
            work,
            post,
            stopwatch: RealClock::default(),
        }
    }

    pub(crate) fn wire(&mut self) -> &mut W {
        &mut self.post.get_mut().wire
    }

    /// A process of a cluster, with no services yet. It is the last of [`Stepper::processes`].
    pub fn spawn(&mut self, name: &str) -> &Process {
        self.spawn_as((self.processes.len() as u64 + 1) * Node::SPACING, name, Duration::ZERO)
    }

    pub(crate) fn spawn_as(&mut self, id: u64, name: &str, skew: Duration) -> &Process {
        let directory = Arc::new(Directory::new(Node::new(id, name, name, self.now + skew)));
        self.post.get_mut().stirred.push(false);
        let (launcher, services) = Default::default();
        self.processes.push_mut(Process { directory, launcher, services, due: None, frozen: false, skew })
    }

    /// As `kill -9` does.
    pub fn kill(&mut self, process: usize) {
        let Process { services, launcher, due, .. } = &mut self.processes[process];
        (*services, *lock(&launcher.0), *due) = Default::default();
        self.post.get_mut().mail.retain(|(_, owner), _| *owner != process);
    }

    /// Tells the process's services of a stage to stop. Returns whether any is left.
    pub fn stop(&mut self, process: usize, stage: throng_runtime::Stage) -> bool {
        let process = &self.processes[process];
        let staged = process.services().filter(|service| service.stage() == stage);
        staged.map(|service| process.launcher.retire(service.address())).count() > 0
    }

    /// Has the process's service of a kind run a frame.
    pub fn wake(&mut self, process: usize, kind: &str) {
        let Process { directory, services, due, .. } = &mut self.processes[process];
        if let Some((_, wanted)) = directory.here(kind).and_then(|address| services.get_mut(&address)) {
            (*wanted, *due) = (Some(self.now), Some(self.now));
        }
    }

    fn land(&mut self) {
        let post = self.post.get_mut();
        while let Some(first) = post.flights.first_entry().filter(|first| first.key().0 <= self.now) {
            match first.remove() {
                (process, Flight::Mail(envelope)) => post.deliver(process, envelope),
                (process, Flight::Bounce(address)) => {
                    let directory = &self.processes[process].directory;
                    directory.bounced(address);
                    post.deliver(process, Envelope::nudge(directory.node_service()));
                }
            }
        }
    }

    /// Gives a turn to each service that has a reason to run. Returns whether any had.
    fn round(&mut self) -> bool {
        self.land();
        let mut ran = false;
        for (index, process) in self.processes.iter_mut().enumerate().filter(|(_, it)| !it.frozen) {
            let Process { directory, launcher, services, due, skew, .. } = process;
            let (now, post) = (self.now, &self.post);
            let line = Line { post, process: index, directory, now };
            let (starting, retiring) = std::mem::take(&mut *lock(&launcher.0));
            let stirred = std::mem::take(&mut post.borrow_mut().stirred[index]);
            if stirred || due.is_some_and(|due| due <= now) || starting.len() + retiring.len() > 0 {
                post.borrow_mut().wire.turn(now, index);
                for service in starting {
                    if !service.private {
                        directory.started(service.address());
                    }
                    post.borrow_mut().mail.insert((service.address(), index), Vec::new());
                    services.insert(service.address(), (service, Some(now)));
                }
                for address in retiring {
                    services.entry(address).and_modify(|(service, wanted)| {
                        service.stop(now + *skew, &line);
                        *wanted = Some(now);
                    });
                }
                services.retain(|&address, (service, wanted)| {
                    let mail = post.borrow_mut().mail.get_mut(&(address, index)).map(std::mem::take);
                    let mail = mail.unwrap_or_default();
                    if mail.is_empty() && wanted.is_none_or(|wanted| wanted > now) {
                        return true;
                    }
                    let began = self.stopwatch.now();
                    let next = service.frame(now + *skew, &line, mail.into_iter());
                    (*wanted, ran) = (next.map(|next| Time(next.0.saturating_sub(*skew))), true);
                    let (took, work) = (self.stopwatch.now() - began, self.work.entry(address).or_default());
                    *work = Work { total: work.total + took, longest: work.longest.max(took) };
                    if service.is_over() {
                        post.borrow_mut().mail.remove(&(address, index));
                        directory.ended(address, None);
                    }
                    !service.is_over()
                });
                *due = services.values().filter_map(|it| it.1).min();
            }
            if let Some(node) = directory.take_news().filter(|node| services.contains_key(node)) {
                ran |= line.send(Envelope::nudge(node)).is_ok();
            }
        }
        ran
    }

    /// Runs until `end`, or until `done`, which is asked before each round and may play the outside world.
    pub fn run(&mut self, end: Time, mut done: impl FnMut(&mut Self) -> bool) -> bool {
        let mut rounds = 0;
        while !done(self) {
            if self.round() {
                rounds += 1;
                assert!(rounds < ROUNDS, "the services spin, and no time passes");
            } else if self.now >= end {
                return false;
            } else {
                let due = self.processes.iter().filter(|process| !process.frozen).filter_map(|it| it.due);
                let arrival = self.post.get_mut().flights.first_key_value().map(|(key, _)| key.0);
                (self.now, rounds) = (due.chain(arrival).fold(end, Time::min), 0);
            }
        }
        true
    }
}
