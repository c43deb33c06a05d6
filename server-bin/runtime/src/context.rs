//! What a module can do in its turn: send, call, answer, wait, and look at its siblings.

use std::any::Any;
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::marker::PhantomData;
use std::time::Duration;

use rand_chacha::ChaCha20Rng;
use rand_chacha::rand_core::Rng;

use crate::bus::{Body, Bus, Envelope, Subject};
use crate::directory::Directory;
use crate::service::Siblings;
use crate::{Address, BusError, Call, CharacterId, Message, Module, Time, Value, Whereabouts};

type Then<M> = Box<dyn FnOnce(&mut M, &mut Context<M>, Result<Body, BusError>) + Send>;

/// Someone who waits for the answer to a `C`.
#[must_use = "the caller waits until its deadline"]
pub struct Caller<C> {
    address: Address,
    call: u64,
    of: PhantomData<fn(C)>,
}

impl<C> Caller<C> {
    pub(crate) fn new(address: Address, call: u64) -> Self {
        Self { address, call, of: PhantomData }
    }

    /// The service that called.
    pub fn address(&self) -> Address {
        self.address
    }
}

/// A call in flight, or a timer.
pub(crate) struct Pending<M> {
    deadline: Time,
    /// What it ends with at the deadline.
    error: BusError,
    /// With the directory's count of losses when it was called.
    callee: Option<(Address, u64)>,
    then: Then<M>,
}

pub(crate) struct Waiting<M> {
    by_call: BTreeMap<u64, Pending<M>>,
    pub(crate) by_deadline: BTreeSet<(Time, u64)>,
    /// The directory's count of losses when the calls were last checked against it.
    losses: u64,
}

impl<M> Waiting<M> {
    pub(crate) fn new() -> Self {
        Self { by_call: BTreeMap::new(), by_deadline: BTreeSet::new(), losses: 0 }
    }

    fn insert(&mut self, call: u64, pending: Pending<M>) {
        self.by_deadline.insert((pending.deadline, call));
        self.by_call.insert(call, pending);
    }

    pub(crate) fn remove(&mut self, call: u64) -> Option<(BusError, Then<M>)> {
        let Pending { deadline, error, then, .. } = self.by_call.remove(&call)?;
        self.by_deadline.remove(&(deadline, call));
        Some((error, then))
    }

    /// Makes the calls due whose callee has gone since, so that nobody waits out a deadline for the dead.
    pub(crate) fn give_up_on_the_lost(&mut self, now: Time, directory: &Directory) {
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
pub(crate) struct Core {
    pub(crate) address: Address,
    pub(crate) random: ChaCha20Rng,
    pub(crate) last_call: u64,
    pub(crate) ending: bool,
    /// Events that the modules have yet to hear.
    pub(crate) raised: VecDeque<Box<dyn Any + Send>>,
}

/// A module's whole view of the world.
pub struct Context<'a, M> {
    /// When this frame began.
    pub now: Time,
    pub(crate) bus: &'a dyn Bus,
    pub(crate) core: &'a mut Core,
    pub(crate) waiting: &'a mut Waiting<M>,
    pub(crate) siblings: Siblings<'a>,
}

impl<'a, M: Module> Context<'a, M> {
    /// The address of this module's service.
    pub fn address(&self) -> Address {
        self.core.address
    }

    /// Another module of this service, to read.
    pub fn module<T: Module>(&self) -> Option<&'a T> {
        self.siblings.into_iter().flatten().find_map(|slot| slot.module().downcast_ref())
    }

    /// Gives an event to each module of this service that [listens](crate::Routes::on_event) for it, as soon as
    /// this one returns. Unlike a message, it is never lost.
    pub fn raise(&mut self, event: impl Any + Send) {
        self.core.raised.push_back(Box::new(event));
    }

    /// Where a character is in play, as far as this process has heard. A module that was registered
    /// `without_whereabouts` is sure only of those on its own map, and those that it [watches](Self::watch).
    pub fn whereabouts(&self, character: CharacterId) -> Option<Whereabouts> {
        self.directory().avatar(character)
    }

    /// The same, by any case of its name. Such a module uses [`locate_named`](Self::locate_named).
    pub fn whereabouts_of(&self, name: &str) -> Option<Whereabouts> {
        self.directory().avatar_named(name)
    }

    /// Whether this process has the bus. Without it, all players of other processes seem to be offline.
    pub fn is_connected(&self) -> bool {
        self.directory().is_connected()
    }

    #[doc(hidden)]
    pub fn directory(&self) -> &'a Directory {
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
        self.post(Envelope::new(self.core.address, to, message))
    }

    /// Sends what a heartbeat will mend if it is lost.
    pub fn send<T: Message>(&mut self, to: Address, message: T) {
        let _ = self.try_send(to, message);
    }

    /// The live services of a kind.
    pub fn all(&self, kind: &str) -> Vec<Address> {
        self.directory().all(kind)
    }

    /// Sends to every live service of a kind.
    pub fn broadcast<T: Message + Clone>(&mut self, kind: &str, message: T) {
        for to in self.directory().all(kind) {
            self.send(to, message.clone());
        }
    }

    #[doc(hidden)]
    pub fn post(&mut self, envelope: Envelope) -> Result<(), BusError> {
        let to = self.resolve(envelope.to);
        self.bus.send(Envelope { to, ..envelope })
    }

    #[doc(hidden)]
    pub fn nudge(&mut self, to: Address) {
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
        self.call_named(to, C::NAME.into(), Body::new(call), within, then);
    }

    #[doc(hidden)]
    pub fn call_named<A: Value>(
        &mut self,
        to: Address,
        name: Cow<'static, str>,
        body: Body,
        within: Duration,
        then: impl FnOnce(&mut M, &mut Context<M>, Result<A, BusError>) + Send + 'static,
    ) {
        let (id, to) = (self.next_call(), self.resolve(to));
        let callee = Some((to, self.directory().losses()));
        let envelope = Envelope { from: self.core.address, to, subject: Subject::Call(name, id), body };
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
    #[doc(hidden)]
    pub fn end(&mut self) {
        self.core.ending = true;
    }

    fn next_call(&mut self) -> u64 {
        self.core.last_call += 1;
        self.core.last_call
    }
}
