//! The in-process bus, and a thread for each service on it. Values move and are never encoded.

use std::collections::{BTreeMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, RwLock};
use std::time::Duration;

use crate::bus::{Address, Bus, BusError, Envelope};
use crate::clock::{Clock, Time};
use crate::limits::MAILBOX;
use crate::metrics::Metrics;
use crate::service::{Runner, Service, Stage};

/// No lock here is held while a module runs, so a poisoned one still guards sound data.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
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
}

struct Shared {
    mailboxes: RwLock<BTreeMap<Address, Arc<Mailbox>>>,
    clock: Arc<dyn Clock>,
    metrics: Arc<Metrics>,
    on_death: Box<dyn Fn(String) + Send + Sync>,
}

#[derive(Clone)]
pub(crate) struct Threads(Arc<Shared>);

impl Threads {
    /// `on_death` hears of each service that panics.
    pub(crate) fn new(
        clock: Arc<dyn Clock>,
        metrics: Arc<Metrics>,
        on_death: impl Fn(String) + Send + Sync + 'static,
    ) -> Self {
        Self(Arc::new(Shared { mailboxes: RwLock::default(), clock, metrics, on_death: Box::new(on_death) }))
    }

    /// Stops every service, stage by stage. Returns those that had not settled within `patience`.
    pub(crate) fn stop(&self, patience: Duration) -> Vec<Address> {
        let mut stuck = Vec::new();
        for stage in [Stage::Door, Stage::Lobby, Stage::World, Stage::Vault] {
            let mut mailboxes = self.0.mailboxes.read().unwrap_or_else(PoisonError::into_inner).clone();
            mailboxes.retain(|_, mailbox| mailbox.stage == stage);
            mailboxes.values().for_each(|mailbox| mailbox.stop());
            let deadline = self.0.clock.now() + patience;
            for (address, mailbox) in mailboxes {
                let left = deadline - self.0.clock.now();
                let waited =
                    mailbox.ended.wait_timeout_while(lock(&mailbox.inbox), left, |inbox| !inbox.ended);
                if !waited.unwrap_or_else(PoisonError::into_inner).0.ended {
                    stuck.push(address);
                }
            }
        }
        stuck
    }

    fn mailbox(&self, address: Address) -> Option<Arc<Mailbox>> {
        self.0.mailboxes.read().unwrap_or_else(PoisonError::into_inner).get(&address).cloned()
    }

    fn forget(&self, address: Address) {
        self.0.mailboxes.write().unwrap_or_else(PoisonError::into_inner).remove(&address);
    }

    fn supervise(&self, mut service: Service, mailbox: &Mailbox) {
        let address = service.address();
        let mut mail = VecDeque::new();
        // After a panic it runs once more, only to stop, so that it can write what it still holds.
        for _ in 0..2 {
            let Err(panic) = catch_unwind(AssertUnwindSafe(|| self.run(&mut service, mailbox, &mut mail)))
            else {
                break;
            };
            let cause = panic.downcast_ref::<String>().map(String::as_str);
            let cause = cause.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
            (self.0.on_death)(format!("the service {address} died: {cause}"));
            mailbox.stop();
        }
        self.forget(address);
        // Dropped first, because dropping a store is what closes its database.
        let _ = catch_unwind(AssertUnwindSafe(|| drop(service)));
        lock(&mailbox.inbox).ended = true;
        mailbox.ended.notify_all();
    }

    fn run(&self, service: &mut Service, mailbox: &Mailbox, mail: &mut VecDeque<Envelope>) {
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
        let mailbox = self.mailbox(envelope.to).ok_or(BusError::Absent)?;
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
        let threads = self.clone();
        let thread = std::thread::Builder::new().name(address.to_string());
        thread
            .spawn(move || threads.supervise(service, &mailbox))
            .map(drop)
            .inspect_err(|_| self.forget(address))
    }
}
