//! The in-process bus, and a thread for each service on it. Values move and are never encoded, and
//! only what is for another process goes to the `Uplink`.

use std::collections::{BTreeMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError, RwLock};
use std::time::Duration;

use crate::bus::{Bus, Envelope};
use crate::clock::Clock;
use crate::directory::Directory;
use crate::limits::MAILBOX;
use crate::metrics::Metrics;
use crate::service::Runner;
use crate::{Address, BusError, Service, Stage, Time};

/// No lock here is held while a module runs, so a poisoned one still guards sound data.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Default)]
struct Inbox {
    mail: VecDeque<Envelope>,
    stop: bool,
    ended: bool,
    /// Its thread waits. Otherwise a sender is spared the system call that wakes it.
    asleep: bool,
    overflowing: bool,
}

struct Mailbox {
    stage: Stage,
    inbox: Mutex<Inbox>,
    stirred: Condvar,
    ended: Condvar,
}

impl Mailbox {
    fn stop(&self) {
        lock(&self.inbox).stop = true;
        self.stirred.notify_one();
    }

    fn ends_within(&self, patience: Duration) -> bool {
        let waited = self.ended.wait_timeout_while(lock(&self.inbox), patience, |inbox| !inbox.ended);
        waited.unwrap_or_else(PoisonError::into_inner).0.ended
    }
}

/// The way to other processes.
pub(crate) trait Uplink: Send + Sync {
    fn send(&self, envelope: Envelope) -> Result<(), BusError>;
    /// Begins or ceases to take what other processes send to an address.
    fn listen(&self, address: Address, on: bool);
    /// Sends what is still waiting, and hangs up.
    fn close(&self);
}

struct Shared {
    mailboxes: RwLock<BTreeMap<Address, Arc<Mailbox>>>,
    clock: Arc<dyn Clock>,
    metrics: Arc<Metrics>,
    directory: Arc<Directory>,
    uplink: OnceLock<Box<dyn Uplink>>,
}

#[derive(Clone)]
pub struct Threads(Arc<Shared>);

impl Threads {
    pub fn new(clock: Arc<dyn Clock>, metrics: Arc<Metrics>, directory: Arc<Directory>) -> Self {
        let (mailboxes, uplink) = Default::default();
        Self(Arc::new(Shared { mailboxes, clock, metrics, directory, uplink }))
    }

    /// Before any service starts.
    pub(crate) fn link(&self, uplink: impl Uplink + 'static) {
        assert!(self.0.uplink.set(Box::new(uplink)).is_ok(), "a process has one bus");
    }

    /// Stops every service, stage by stage. Returns those that had not settled within `patience`.
    pub fn stop(&self, patience: Duration) -> Vec<Address> {
        self.0.directory.wind_down();
        let node = self.0.directory.node_service();
        let mut stuck = Vec::new();
        // The node service goes last, since other processes count this one as dead without it.
        for stage in [Some(Stage::Door), Some(Stage::Lobby), Some(Stage::World), Some(Stage::Vault), None] {
            let deadline = self.0.clock.now() + patience;
            // Until none is left, since a seamless map's standby may start an instance as it ends.
            loop {
                let mut mailboxes = self.0.mailboxes.read().unwrap_or_else(PoisonError::into_inner).clone();
                mailboxes.retain(|address, mailbox| {
                    (*address != node).then_some(mailbox.stage) == stage && !stuck.contains(address)
                });
                if mailboxes.is_empty() {
                    break;
                }
                mailboxes.values().for_each(|mailbox| mailbox.stop());
                mailboxes.retain(|_, mailbox| !mailbox.ends_within(deadline - self.0.clock.now()));
                stuck.extend(mailboxes.into_keys());
            }
        }
        self.0.uplink.get().inspect(|uplink| uplink.close());
        stuck
    }

    fn mailbox(&self, address: Address) -> Option<Arc<Mailbox>> {
        self.0.mailboxes.read().unwrap_or_else(PoisonError::into_inner).get(&address).cloned()
    }

    fn forget(&self, address: Address) {
        self.0.mailboxes.write().unwrap_or_else(PoisonError::into_inner).remove(&address);
        self.0.uplink.get().inspect(|uplink| uplink.listen(address, false));
    }

    fn supervise(&self, mut service: Service, mailbox: &Mailbox) {
        let address = service.address();
        let (mut mail, mut death) = (VecDeque::new(), None);
        // After a panic it runs once more, only to stop, so that it can write what it still holds.
        for _ in 0..2 {
            let Err(panic) = catch_unwind(AssertUnwindSafe(|| self.run(&mut service, mailbox, &mut mail)))
            else {
                break;
            };
            let cause = panic.downcast_ref::<String>().map(String::as_str);
            let cause = cause.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
            tracing::error!(service = %address, cause, "a service has panicked");
            self.0.metrics.panics.add(1);
            death.get_or_insert_with(|| cause.to_owned());
            mailbox.stop();
        }
        self.forget(address);
        // Dropped first, because dropping a store is what closes its database.
        let _ = catch_unwind(AssertUnwindSafe(|| drop(service)));
        self.0.directory.ended(address, death);
        let _ = self.deliver(Envelope::nudge(self.0.directory.node_service()));
        lock(&mailbox.inbox).ended = true;
        mailbox.ended.notify_all();
    }

    fn run(&self, service: &mut Service, mailbox: &Mailbox, mail: &mut VecDeque<Envelope>) {
        let frames = self.0.metrics.frames.of(service.address().kind());
        let mut stopping = false;
        let mut wanted = Some(Time::default());
        loop {
            let stop = self.wait(mailbox, wanted, stopping, mail);
            let now = self.0.clock.now();
            if stop && !stopping {
                stopping = true;
                service.stop(now, self);
            }
            wanted = service.frame(now, self, std::iter::from_fn(|| mail.pop_front()));
            frames.record(self.0.clock.now() - now);
            if service.is_over() {
                return;
            }
        }
    }

    /// Waits for mail, the wanted time or a first request to stop. Returns whether to stop.
    fn wait(
        &self,
        mailbox: &Mailbox,
        wanted: Option<Time>,
        stopping: bool,
        mail: &mut VecDeque<Envelope>,
    ) -> bool {
        let mut inbox = lock(&mailbox.inbox);
        while inbox.mail.is_empty() && inbox.stop == stopping {
            inbox.asleep = true;
            inbox = match wanted.map(|wanted| wanted - self.0.clock.now()) {
                Some(Duration::ZERO) => break,
                Some(left) => {
                    mailbox.stirred.wait_timeout(inbox, left).unwrap_or_else(PoisonError::into_inner).0
                }
                None => mailbox.stirred.wait(inbox).unwrap_or_else(PoisonError::into_inner),
            };
        }
        (inbox.asleep, inbox.overflowing) = (false, false);
        mail.append(&mut inbox.mail);
        inbox.stop
    }
}

impl Bus for Threads {
    fn send(&self, envelope: Envelope) -> Result<(), BusError> {
        match (self.mailbox(envelope.to), self.0.uplink.get()) {
            (Some(mailbox), _) => self.post(&mailbox, envelope),
            (None, Some(uplink)) if envelope.to.index() != Address::ANY => uplink.send(envelope),
            (None, _) => Err(BusError::Absent),
        }
    }

    fn directory(&self) -> &Directory {
        &self.0.directory
    }
}

impl Threads {
    /// To a service of this process only.
    pub fn deliver(&self, envelope: Envelope) -> Result<(), BusError> {
        self.post(&*self.mailbox(envelope.to).ok_or(BusError::Absent)?, envelope)
    }

    fn post(&self, mailbox: &Mailbox, envelope: Envelope) -> Result<(), BusError> {
        let mut inbox = lock(&mailbox.inbox);
        if inbox.mail.len() >= MAILBOX {
            self.0.metrics.messages_refused.add(1);
            if !std::mem::replace(&mut inbox.overflowing, true) {
                tracing::error!(service = %envelope.to, "a mailbox is full, and refuses messages");
            }
            return Err(BusError::Full);
        }
        inbox.mail.push_back(envelope);
        let asleep = std::mem::take(&mut inbox.asleep);
        drop(inbox);
        if asleep {
            mailbox.stirred.notify_one();
        }
        Ok(())
    }
}

impl Runner for Threads {
    fn start(&self, service: Service) -> std::io::Result<()> {
        let (address, stage) = (service.address(), service.stage());
        let mailbox = Arc::new(Mailbox {
            stage,
            inbox: Mutex::default(),
            stirred: Condvar::new(),
            ended: Condvar::new(),
        });
        self.0.mailboxes.write().unwrap_or_else(PoisonError::into_inner).insert(address, mailbox.clone());
        if !service.private {
            self.0.uplink.get().inspect(|uplink| uplink.listen(address, true));
            self.0.directory.started(address);
        }
        let threads = self.clone();
        let thread = std::thread::Builder::new().name(address.to_string());
        thread.spawn(move || threads.supervise(service, &mailbox)).map(drop).inspect_err(|_| {
            self.forget(address);
            self.0.directory.ended(address, None);
        })
    }

    fn retire(&self, address: Address) {
        self.mailbox(address).inspect(|mailbox| mailbox.stop());
    }
}
