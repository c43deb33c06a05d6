//! The gateway's shards in a server: the shell's threads, on a real socket.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use throng_net::Certificates;
use throng_net::shard::{Order, Report};
use throng_net::shell::{Shell, ShellHandle, ShellOptions};
use throng_net::wire::Endpoint;
use throng_schema::Schema;

use crate::RealmError;
use crate::bus::{Address, Bus, Envelope};
use crate::clock::Time;
use crate::gateway::{Shards, Stir};
use crate::limits::{HEARTBEAT, LOAD_PERIOD};
use crate::service::{Context, Module, Routes};
use crate::startup::gateway::{GatewaySettings, is_unspecified};
use crate::threads::{Threads, lock};

/// This process's latest shell, with its address.
pub(crate) type CurrentShell = Mutex<Option<(SocketAddr, ShellHandle)>>;

/// Where other processes may send clients. An unspecified address means something only in this one's own `/realm`.
fn door(shell: &ShellHandle) -> Option<Endpoint> {
    Some(shell.endpoint()).filter(|endpoint| !is_unspecified(&endpoint.quic))
}

/// Keeps this process's door in the directory current, since certificates rotate.
pub(crate) struct Doorplate(pub(crate) Arc<CurrentShell>, pub(crate) Time);

impl Module for Doorplate {
    fn routes(_: &mut Routes<Self>) {}

    fn frame(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        if cx.now >= self.1 {
            self.1 = cx.now + HEARTBEAT;
            let door = door(&lock(&self.0).as_ref()?.1);
            cx.directory().edit(|me| me.door = door);
        }
        (!cx.directory().is_alone()).then_some(self.1)
    }
}

pub(crate) struct ThreadedShards {
    shell: Option<Shell>,
    handle: ShellHandle,
    /// Never refused, and bounded by the sessions' rate limits: the gateway blocks on nothing.
    reports: Arc<Mutex<Vec<Report>>>,
    /// When the shards' work was last read, and what it was.
    work: (Instant, Vec<Duration>),
}

impl ThreadedShards {
    pub(crate) fn start(
        schema: Arc<Schema>,
        settings: &GatewaySettings,
        gateway: Address,
        threads: &Threads,
        current: &CurrentShell,
    ) -> Result<Self, RealmError> {
        let certificate = match (&settings.certificate, &settings.key) {
            (None, None) => Certificates::generate(),
            (Some(chain), Some(key)) => Certificates::open(chain, key),
            _ => return Err(RealmError::new("give the gateway's `certificate` and `key` together")),
        };
        let certificate = certificate.map_err(RealmError::new)?;
        // A gateway that starts again keeps its port, also one that the system picked.
        let mut options =
            ShellOptions::new(lock(current).as_ref().map_or(settings.listen, |former| former.0));
        options.shards = settings.shell_threads.unwrap_or(options.shards);
        options.public_address = settings.public_address.clone();
        options.max_clients = settings.max_clients;
        options.max_clients_per_address = settings.max_clients_per_address;
        let reports = Arc::<Mutex<Vec<Report>>>::default();
        let (sink, bus) = (reports.clone(), threads.clone());
        let shell = Shell::start(&options, &certificate, schema, move |batch: Vec<Report>| {
            lock(&sink).extend(batch);
            // If this is refused, the gateway has mail enough to wake it, or has yet to run its first frame.
            let _ = bus.send(Envelope::new(gateway, gateway, Stir));
        });
        let shell = shell.map_err(|error| {
            RealmError(format!(
                "cannot listen for QUIC on {}: {error}; choose another address with --quic",
                settings.listen
            ))
        })?;
        *lock(current) = Some((shell.local_addr(), shell.handle()));
        threads.directory().edit(|me| me.door = door(&shell.handle()));
        let work = (Instant::now(), shell.handle().work());
        Ok(Self { handle: shell.handle(), shell: Some(shell), reports, work })
    }
}

impl Shards for ThreadedShards {
    fn order(&mut self, order: Order) {
        self.handle.order(order);
    }

    fn take_reports(&mut self) -> Vec<Report> {
        std::mem::take(&mut lock(&self.reports))
    }

    fn loads(&mut self) -> Vec<usize> {
        let (then, before) = std::mem::replace(&mut self.work, (Instant::now(), self.handle.work()));
        // The first call comes at once, and a moment's work must not pass for a full load.
        let span = (self.work.0 - then).max(LOAD_PERIOD);
        let percent = |(&after, before): (&Duration, _)| {
            (100.0 * after.saturating_sub(before).div_duration_f64(span)) as usize
        };
        self.work.1.iter().zip(before).map(percent).collect()
    }

    fn close(&mut self) {
        if let Some(shell) = self.shell.take() {
            shell.stop();
        }
    }
}
