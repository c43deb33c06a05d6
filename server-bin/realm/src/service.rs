//! A service: an address, a mailbox, and modules that its frame ticks in turn.
//!
//! It owns no thread, clock or socket. Whoever runs it calls [`Service::frame`] with the time, the
//! bus and the mail.

use std::collections::{BTreeMap, BTreeSet};
use std::marker::PhantomData;
use std::time::Duration;

use rand_chacha::ChaCha20Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::bus::{Address, Body, Bus, BusError, Call, Envelope, Message, Subject};
use crate::clock::Time;
use crate::directory::Directory;

/// One part of a service: its state, and the messages that it handles. It never blocks, and takes
/// the time and randomness from its [`Context`].
pub trait Module: Sized + Send + 'static {
    /// Names the messages that it handles.
    fn routes(routes: &mut Routes<Self>);

    /// Runs after each batch of mail, and returns when it must run again if none comes.
    fn frame(&mut self, _cx: &mut Context<Self>) -> Option<Time> {
        None
    }

    /// The realm is stopping. This is also called after the module has panicked.
    fn stop(&mut self, _cx: &mut Context<Self>) {}

    /// Whether it has nothing left to write, so that the service may end.
    fn is_settled(&self) -> bool {
        true
    }
}

type Handler<M> = Box<dyn Fn(&mut M, &mut Context<M>, Envelope) -> Option<()> + Send>;
type Then<M> = Box<dyn FnOnce(&mut M, &mut Context<M>, Result<Body, BusError>) + Send>;

/// The messages that a module handles. Of a service's modules, the first that names one gets it.
pub struct Routes<M>(BTreeMap<&'static str, Handler<M>>);

impl<M: Module> Routes<M> {
    /// The handler gets the sender and the message.
    pub fn on<T: Message>(&mut self, handler: fn(&mut M, &mut Context<M>, Address, T)) {
        let route: Handler<M> = Box::new(move |module, cx, envelope| {
            handler(module, cx, envelope.from, envelope.body.open()?);
            Some(())
        });
        self.0.insert(T::NAME, route);
    }

    /// The handler gets the caller, whom it may keep and answer in a later frame.
    pub fn serve<C: Call>(&mut self, handler: fn(&mut M, &mut Context<M>, Caller<C>, C)) {
        let route: Handler<M> = Box::new(move |module, cx, envelope| {
            let Subject::Call(_, call) = envelope.subject else { return None };
            let caller = Caller { address: envelope.from, call, of: PhantomData };
            handler(module, cx, caller, envelope.body.open()?);
            Some(())
        });
        self.0.insert(C::NAME, route);
    }
}

/// Someone who waits for the answer to a `C`.
#[must_use = "the caller waits until its deadline"]
pub struct Caller<C> {
    address: Address,
    call: u64,
    of: PhantomData<fn(C)>,
}

impl<C> Caller<C> {
    pub(crate) fn address(&self) -> Address {
        self.address
    }
}

/// A call in flight, or a timer.
struct Pending<M> {
    deadline: Time,
    /// What it ends with at the deadline.
    error: BusError,
    /// With the directory's count of losses when it was called.
    callee: Option<(Address, u64)>,
    then: Then<M>,
}

struct Waiting<M> {
    by_call: BTreeMap<u64, Pending<M>>,
    by_deadline: BTreeSet<(Time, u64)>,
    /// The directory's count of losses when the calls were last checked against it.
    losses: u64,
}

impl<M> Waiting<M> {
    fn insert(&mut self, call: u64, pending: Pending<M>) {
        self.by_deadline.insert((pending.deadline, call));
        self.by_call.insert(call, pending);
    }

    fn remove(&mut self, call: u64) -> Option<(BusError, Then<M>)> {
        let Pending { deadline, error, then, .. } = self.by_call.remove(&call)?;
        self.by_deadline.remove(&(deadline, call));
        Some((error, then))
    }

    /// Makes the calls due whose callee has gone since, so that nobody waits out a deadline for the dead.
    fn give_up_on_the_lost(&mut self, now: Time, directory: &Directory) {
        let losses = directory.losses();
        if std::mem::replace(&mut self.losses, losses) == losses {
            return;
        }
        for (&call, pending) in self.by_call.iter_mut().filter(|(_, pending)| pending.deadline > now) {
            if let Some(error) = pending.callee.and_then(|(callee, since)| directory.lost(callee, since)) {
                self.by_deadline.remove(&(pending.deadline, call));
                self.by_deadline.insert((now, call));
                (pending.deadline, pending.error) = (now, error);
            }
        }
    }
}

/// What the modules of one service share.
struct Core {
    address: Address,
    random: ChaCha20Rng,
    last_call: u64,
    ending: bool,
}

/// A module's whole view of the world.
pub struct Context<'a, M> {
    /// When this frame began.
    pub now: Time,
    bus: &'a dyn Bus,
    core: &'a mut Core,
    waiting: &'a mut Waiting<M>,
}

impl<'a, M: Module> Context<'a, M> {
    /// The address of this module's service.
    pub fn address(&self) -> Address {
        self.core.address
    }

    pub(crate) fn directory(&self) -> &'a Directory {
        self.bus.directory()
    }

    /// Bytes that are fit for secrets, if the service's seed was.
    pub fn random<const N: usize>(&mut self) -> [u8; N] {
        let mut bytes = [0; N];
        self.core.random.fill_bytes(&mut bytes);
        bytes
    }

    /// An error means that it was not delivered; `Ok` does not mean that it was.
    pub fn try_send<T: Message>(&mut self, to: Address, message: T) -> Result<(), BusError> {
        let to = self.resolve(to);
        self.bus.send(Envelope::new(self.core.address, to, message))
    }

    /// Sends what a heartbeat will mend if it is lost.
    pub fn send<T: Message>(&mut self, to: Address, message: T) {
        let _ = self.try_send(to, message);
    }

    /// Sends to every live service of a kind.
    pub fn broadcast<T: Message + Clone>(&mut self, kind: &str, message: T) {
        for to in self.directory().all(kind) {
            self.send(to, message.clone());
        }
    }

    pub(crate) fn nudge(&mut self, to: Address) {
        let _ = self.bus.send(Envelope::nudge(to));
    }

    fn resolve(&mut self, to: Address) -> Address {
        if to.index() != Address::ANY {
            return to;
        }
        self.directory().here(to.kind()).unwrap_or_else(|| {
            let all = self.directory().all(to.kind());
            all.get(self.core.random.next_u32() as usize % all.len().max(1)).copied().unwrap_or(to)
        })
    }

    /// Runs `then` exactly once, later: with the answer, or with an error by the deadline.
    pub fn call<C: Call>(
        &mut self,
        to: Address,
        call: C,
        within: Duration,
        then: impl FnOnce(&mut M, &mut Context<M>, Result<C::Answer, BusError>) + Send + 'static,
    ) {
        let (id, to) = (self.next_call(), self.resolve(to));
        let callee = Some((to, self.directory().losses()));
        let subject = Subject::Call(C::NAME.into(), id);
        let envelope = Envelope { from: self.core.address, to, subject, body: Body::new(call) };
        let (deadline, error) = match self.bus.send(envelope) {
            Ok(()) => (self.now + within, BusError::Deadline),
            Err(error) => (self.now, error),
        };
        let then: Then<M> = Box::new(|module, cx, body| {
            then(module, cx, body.and_then(|body| body.open().ok_or(BusError::Unreadable)));
        });
        self.waiting.insert(id, Pending { deadline, error, callee, then });
    }

    /// Answers a call, now or in a later frame.
    pub fn answer<C: Call>(&mut self, caller: Caller<C>, answer: C::Answer) {
        let (from, subject) = (self.core.address, Subject::Answer(caller.call));
        let _ = self.bus.send(Envelope { from, to: caller.address, subject, body: Body::new(answer) });
    }

    /// Runs `then` once the delay has passed.
    pub fn after(&mut self, delay: Duration, then: impl FnOnce(&mut M, &mut Context<M>) + Send + 'static) {
        let id = self.next_call();
        let then: Then<M> = Box::new(|module, cx, _| then(module, cx));
        let deadline = self.now + delay;
        self.waiting.insert(id, Pending { deadline, error: BusError::Deadline, callee: None, then });
    }

    /// Ends the service, once its modules are settled.
    pub(crate) fn end(&mut self) {
        self.core.ending = true;
    }

    fn next_call(&mut self) -> u64 {
        self.core.last_call += 1;
        self.core.last_call
    }
}

struct Turn<'a> {
    now: Time,
    bus: &'a dyn Bus,
    core: &'a mut Core,
}

impl Turn<'_> {
    fn context<'a, M>(&'a mut self, waiting: &'a mut Waiting<M>) -> Context<'a, M> {
        Context { now: self.now, bus: self.bus, core: self.core, waiting }
    }
}

/// A module of any type.
trait Slot: Send {
    /// Gives back an envelope that is not for this module.
    fn offer(&mut self, turn: &mut Turn, envelope: Envelope) -> Option<Envelope>;
    fn frame(&mut self, turn: &mut Turn) -> Option<Time>;
    fn stop(&mut self, turn: &mut Turn);
    fn is_settled(&self) -> bool;
    fn module(&self) -> &dyn std::any::Any;
}

struct Typed<M> {
    module: M,
    routes: Routes<M>,
    waiting: Waiting<M>,
}

impl<M: Module> Slot for Typed<M> {
    fn offer(&mut self, turn: &mut Turn, envelope: Envelope) -> Option<Envelope> {
        match &envelope.subject {
            Subject::Answer(call) => {
                let Some((_, then)) = self.waiting.remove(*call) else { return Some(envelope) };
                then(&mut self.module, &mut turn.context(&mut self.waiting), Ok(envelope.body));
            }
            Subject::Tell(name) | Subject::Call(name, _) => {
                let Some((name, handler)) = self.routes.0.get_key_value(&**name) else {
                    return Some(envelope);
                };
                let (from, to) = (envelope.from, envelope.to);
                if handler(&mut self.module, &mut turn.context(&mut self.waiting), envelope).is_none() {
                    tracing::warn!(%from, %to, name, "dropped an unreadable message");
                }
            }
        }
        None
    }

    fn frame(&mut self, turn: &mut Turn) -> Option<Time> {
        self.waiting.give_up_on_the_lost(turn.now, turn.bus.directory());
        // Only what is due now, so that a call which fails at once and is made again cannot spin here.
        let due: Vec<_> = self.waiting.by_deadline.range(..=(turn.now, u64::MAX)).map(|due| due.1).collect();
        for call in due {
            if let Some((error, then)) = self.waiting.remove(call) {
                then(&mut self.module, &mut turn.context(&mut self.waiting), Err(error));
            }
        }
        let wanted = self.module.frame(&mut turn.context(&mut self.waiting));
        wanted.into_iter().chain(self.waiting.by_deadline.first().map(|first| first.0)).min()
    }

    fn stop(&mut self, turn: &mut Turn) {
        self.module.stop(&mut turn.context(&mut self.waiting));
    }

    fn is_settled(&self) -> bool {
        self.module.is_settled()
    }

    fn module(&self) -> &dyn std::any::Any {
        &self.module
    }
}

/// The order in which services stop: each stage still has the later ones to write to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Stage {
    /// Services that hold clients.
    Door,
    /// Services that decide for players. Most belong here.
    Lobby,
    /// Map instances, and what they need while they save.
    World,
    /// The store.
    Vault,
}

/// An address, a mailbox and modules. Each service has a thread of its own.
pub struct Service {
    core: Core,
    stage: Stage,
    /// Other processes cannot reach it, so each may have one at this address.
    pub(crate) private: bool,
    modules: Vec<Box<dyn Slot>>,
}

impl Service {
    pub(crate) fn new(address: Address, stage: Stage, seed: [u8; 32]) -> Self {
        let mut random = ChaCha20Rng::from_seed(seed);
        // A service that starts again must not take answers that were meant for its former self.
        let last_call = random.next_u64() >> 1;
        Self {
            core: Core { address, random, last_call, ending: false },
            stage,
            private: false,
            modules: Vec::new(),
        }
    }

    /// Adds a module, which the frame ticks after those before it.
    pub fn with<M: Module>(mut self, module: M) -> Self {
        let mut routes = Routes(BTreeMap::new());
        M::routes(&mut routes);
        let waiting = Waiting { by_call: BTreeMap::new(), by_deadline: BTreeSet::new(), losses: 0 };
        self.modules.push(Box::new(Typed { module, routes, waiting }));
        self
    }

    pub(crate) fn address(&self) -> Address {
        self.core.address
    }

    pub(crate) fn module<M: Module>(&self) -> Option<&M> {
        self.modules.iter().find_map(|slot| slot.module().downcast_ref())
    }

    pub(crate) fn stage(&self) -> Stage {
        self.stage
    }

    /// Delivers the mail and ticks each module. Returns when to run again if no mail comes.
    pub(crate) fn frame(
        &mut self,
        now: Time,
        bus: &dyn Bus,
        mail: impl Iterator<Item = Envelope>,
    ) -> Option<Time> {
        let mut turn = Turn { now, bus, core: &mut self.core };
        for envelope in mail {
            match self.modules.iter_mut().try_fold(envelope, |envelope, slot| slot.offer(&mut turn, envelope))
            {
                // An answer that comes after its deadline has no taker.
                None | Some(Envelope { subject: Subject::Answer(_), .. }) => {}
                Some(Envelope { from, to, subject, .. }) => {
                    tracing::warn!(%from, %to, ?subject, "dropped a message that no module handles");
                }
            }
        }
        let wanted = self.modules.iter_mut().filter_map(|slot| slot.frame(&mut turn)).min();
        if let Some(node) = bus.directory().take_news() {
            let _ = bus.send(Envelope::nudge(node));
        }
        wanted
    }

    /// Tells each module to wind down. Frames go on until [`Service::is_over`].
    pub(crate) fn stop(&mut self, now: Time, bus: &dyn Bus) {
        self.core.ending = true;
        let mut turn = Turn { now, bus, core: &mut self.core };
        self.modules.iter_mut().for_each(|slot| slot.stop(&mut turn));
    }

    pub(crate) fn is_over(&self) -> bool {
        self.core.ending && self.modules.iter().all(|slot| slot.is_settled())
    }
}

/// Runs services: on threads in a server, in turn in a simulation.
pub(crate) trait Runner: Send + Sync {
    /// The service can be sent to as soon as this returns.
    fn start(&self, service: Service) -> std::io::Result<()>;

    /// Asks a service of this process to wind down.
    fn retire(&self, address: Address);
}
