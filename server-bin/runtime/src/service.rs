//! A service: an address, a mailbox, and modules that its frame ticks in turn.
//!
//! It owns no thread, clock or socket. Whoever runs it calls [`Service::frame`] with the time, the
//! bus and the mail.

use std::any::{Any, TypeId};
use std::collections::{BTreeMap, VecDeque};

use rand_chacha::ChaCha20Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::bus::{Bus, Envelope, Subject};
use crate::context::{Core, Waiting};
use crate::{Address, Call, Caller, Context, Message, Time};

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
type Listener<M> = Box<dyn Fn(&mut M, &mut Context<M>, &dyn Any) + Send>;
/// The modules before and after the one whose turn it is.
pub(crate) type Siblings<'a> = [&'a [Box<dyn Slot>]; 2];

/// The messages that a module handles. Of a service's modules, the first that names one gets it.
pub struct Routes<M> {
    messages: BTreeMap<&'static str, Handler<M>>,
    events: BTreeMap<TypeId, Listener<M>>,
}

impl<M: Module> Routes<M> {
    /// The handler gets the sender and the message.
    pub fn on<T: Message>(&mut self, handler: fn(&mut M, &mut Context<M>, Address, T)) {
        let route: Handler<M> = Box::new(move |module, cx, envelope| {
            handler(module, cx, envelope.from, envelope.body.open()?);
            Some(())
        });
        self.messages.insert(T::NAME, route);
    }

    /// The handler gets the caller, whom it may keep and answer in a later frame.
    pub fn serve<C: Call>(&mut self, handler: fn(&mut M, &mut Context<M>, Caller<C>, C)) {
        let route: Handler<M> = Box::new(move |module, cx, envelope| {
            let Subject::Call(_, call) = envelope.subject else { return None };
            handler(module, cx, Caller::new(envelope.from, call), envelope.body.open()?);
            Some(())
        });
        self.messages.insert(C::NAME, route);
    }

    /// The handler gets each `E` that a module of the same service [raises](Context::raise).
    pub fn on_event<E: Any>(&mut self, handler: fn(&mut M, &mut Context<M>, &E)) {
        let listener: Listener<M> = Box::new(move |module, cx, event| {
            handler(module, cx, event.downcast_ref().expect("it is filed under its type"));
        });
        self.events.insert(TypeId::of::<E>(), listener);
    }
}

pub(crate) struct Turn<'a> {
    now: Time,
    bus: &'a dyn Bus,
    core: &'a mut Core,
    siblings: Siblings<'a>,
}

impl Turn<'_> {
    fn context<'a, M>(&'a mut self, waiting: &'a mut Waiting<M>) -> Context<'a, M> {
        Context { now: self.now, bus: self.bus, core: self.core, waiting, siblings: self.siblings }
    }
}

/// A module of any type.
pub(crate) trait Slot: Send {
    /// Gives back an envelope that is not for this module.
    fn offer(&mut self, turn: &mut Turn, envelope: Envelope) -> Option<Envelope>;
    fn hear(&mut self, turn: &mut Turn, event: &dyn Any);
    fn frame(&mut self, turn: &mut Turn) -> Option<Time>;
    fn stop(&mut self, turn: &mut Turn);
    fn is_settled(&self) -> bool;
    fn module(&self) -> &dyn Any;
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
                let Some((name, handler)) = self.routes.messages.get_key_value(&**name) else {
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

    fn hear(&mut self, turn: &mut Turn, event: &dyn Any) {
        if let Some(listener) = self.routes.events.get(&event.type_id()) {
            listener(&mut self.module, &mut turn.context(&mut self.waiting), event);
        }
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

    fn module(&self) -> &dyn Any {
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
    pub private: bool,
    modules: Vec<Box<dyn Slot>>,
}

impl Service {
    pub fn new(address: Address, stage: Stage, seed: [u8; 32]) -> Self {
        let mut random = ChaCha20Rng::from_seed(seed);
        // A service that starts again must not take answers that were meant for its former self.
        let last_call = random.next_u64() >> 1;
        Self {
            core: Core { address, random, last_call, ending: false, raised: VecDeque::new() },
            stage,
            private: false,
            modules: Vec::new(),
        }
    }

    /// Adds a module, which the frame ticks after those before it.
    pub fn with<M: Module>(self, module: M) -> Self {
        self.with_routes(module, |_| ())
    }

    /// The same, with further routes that are not known until the process starts.
    #[doc(hidden)]
    pub fn with_routes<M: Module>(mut self, module: M, more: impl FnOnce(&mut Routes<M>)) -> Self {
        let mut routes = Routes { messages: BTreeMap::new(), events: BTreeMap::new() };
        M::routes(&mut routes);
        more(&mut routes);
        self.modules.push(Box::new(Typed { module, routes, waiting: Waiting::new() }));
        self
    }

    pub fn address(&self) -> Address {
        self.core.address
    }

    pub fn module<M: Module>(&self) -> Option<&M> {
        self.modules.iter().find_map(|slot| slot.module().downcast_ref())
    }

    pub fn stage(&self) -> Stage {
        self.stage
    }

    /// Delivers the mail and ticks each module. Returns when to run again if no mail comes.
    pub fn frame(&mut self, now: Time, bus: &dyn Bus, mail: impl Iterator<Item = Envelope>) -> Option<Time> {
        let all = 0..self.modules.len();
        for envelope in mail {
            let offer = |envelope, index| self.turn(now, bus, index, |slot, turn| slot.offer(turn, envelope));
            match all.clone().try_fold(envelope, offer) {
                // An answer that comes after its deadline has no taker.
                None | Some(Envelope { subject: Subject::Answer(_), .. }) => {}
                Some(Envelope { from, to, subject, .. }) => {
                    tracing::warn!(%from, %to, ?subject, "dropped a message that no module handles; name it in `Module::routes`, or in `Tables::request`");
                }
            }
            self.pass_events_on(now, bus);
        }
        let wanted = all.filter_map(|index| self.turn(now, bus, index, |slot, turn| slot.frame(turn))).min();
        // What a module does on an event may change when it wants to run.
        let wanted = if self.pass_events_on(now, bus) { Some(now) } else { wanted };
        if let Some(node) = bus.directory().take_news() {
            let _ = bus.send(Envelope::nudge(node));
        }
        wanted
    }

    fn turn<R>(
        &mut self,
        now: Time,
        bus: &dyn Bus,
        index: usize,
        act: impl FnOnce(&mut dyn Slot, &mut Turn) -> R,
    ) -> R {
        let (before, rest) = self.modules.split_at_mut(index);
        let (slot, after) = rest.split_first_mut().expect("there is such a module");
        act(&mut **slot, &mut Turn { now, bus, core: &mut self.core, siblings: [before, after] })
    }

    /// Returns whether there were any.
    fn pass_events_on(&mut self, now: Time, bus: &dyn Bus) -> bool {
        let any = !self.core.raised.is_empty();
        while let Some(event) = self.core.raised.pop_front() {
            for index in 0..self.modules.len() {
                self.turn(now, bus, index, |slot, turn| slot.hear(turn, &*event));
            }
        }
        any
    }

    /// Tells each module to wind down. Frames go on until [`Service::is_over`].
    pub fn stop(&mut self, now: Time, bus: &dyn Bus) {
        self.core.ending = true;
        for index in 0..self.modules.len() {
            self.turn(now, bus, index, |slot, turn| slot.stop(turn));
        }
        self.pass_events_on(now, bus);
    }

    pub fn is_over(&self) -> bool {
        self.core.ending && self.modules.iter().all(|slot| slot.is_settled())
    }
}

/// Runs services: on threads in a server, in turn in a simulation.
pub trait Runner: Send + Sync {
    /// The service can be sent to as soon as this returns.
    fn start(&self, service: Service) -> std::io::Result<()>;

    /// Asks a service of this process to wind down.
    fn retire(&self, address: Address);
}
