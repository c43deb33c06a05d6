//! The gateway's shards. In a server they are the shell's threads, on a real socket.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use throng_net::Certificates;
use throng_net::shard::{Order, Report};
use throng_net::shell::{Shell, ShellHandle, ShellOptions};
use throng_net::wire::Endpoint;
use throng_runtime::bus::{Bus, Envelope};
use throng_runtime::limits::HEARTBEAT;
use throng_runtime::role::is_unspecified;
use throng_runtime::threads::{Threads, lock};
use throng_runtime::{Address, Context, Module, RealmError, Routes, Time, message};
use throng_schema::Schema;

use crate::gateway_settings::GatewaySettings;
use crate::limits::LOAD_PERIOD;

/// The shell: threads on a socket in a server, and in memory in a simulation.
pub trait Shards: Send {
    fn order(&mut self, order: Order);
    fn take_reports(&mut self) -> Vec<Report>;
    /// For each shard, the percent of the time since the last call for which it has worked. In a simulation
    /// work takes no time, and there are none.
    fn loads(&mut self) -> Vec<usize> {
        Vec::new()
    }
    /// Tells every client that the realm is shutting down, and reports each as gone.
    fn close(&mut self);
}

/// The shards have reports. Those wait beside the mailbox, which could refuse them.
#[derive(Serialize, Deserialize)]
pub(crate) struct ReportsWait;
message!("gateway.stir": ReportsWait);

/// For a simulation, which keeps a hand on them.
impl<S: Shards> Shards for Arc<Mutex<S>> {
    fn order(&mut self, order: Order) {
        lock(self).order(order);
    }

    fn take_reports(&mut self) -> Vec<Report> {
        lock(self).take_reports()
    }

    fn loads(&mut self) -> Vec<usize> {
        lock(self).loads()
    }

    fn close(&mut self) {
        lock(self).close();
    }
}

/// This process's latest shell, with its address.
pub(crate) type CurrentShell = Mutex<Option<(SocketAddr, ShellHandle)>>;

/// Where other processes may send clients. An unspecified address means something only in this one's own `/realm`.
fn door(shell: &ShellHandle) -> Option<Endpoint> {
    Some(shell.endpoint()).filter(|endpoint| !is_unspecified(&endpoint.quic))
}

/// Keeps this process's door in the directory current, since certificates rotate.
pub(crate) struct AdvertiseEndpoint(pub(crate) Arc<CurrentShell>, pub(crate) Time);

impl Module for AdvertiseEndpoint {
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
        options.websocket_url = settings.websocket_url.clone();
        options.max_clients = settings.max_clients;
        options.max_clients_per_address = settings.max_clients_per_address;
        let reports = Arc::<Mutex<Vec<Report>>>::default();
        let (sink, bus) = (reports.clone(), threads.clone());
        let shell = Shell::start(&options, &certificate, schema, move |batch: Vec<Report>| {
            lock(&sink).extend(batch);
            // If this is refused, the gateway has mail enough to wake it, or has yet to run its first frame.
            let _ = bus.send(Envelope::new(gateway, gateway, ReportsWait));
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
