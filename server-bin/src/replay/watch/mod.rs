//! `throng replay --watch`: serves a recording through the real shell, to the browser or any other client.

mod controls;
mod following;
mod refresh;
mod site;
mod viewer;

use std::collections::BTreeMap;
use std::io::Write;
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use throng_net::Certificates;
use throng_net::shard::{ClientId, Order, Report};
use throng_net::shell::{Shell, ShellOptions};
use throng_net::wire::Reason;
use throng_schema::{Schema, Tick};
use throng_sim::Plugins;
use throng_sim::recording::{Playback, Recording, RecordingError};

use crate::serve::address;
use crate::signals::Stop;
use site::Site;
use viewer::Viewer;

/// Each runs the map for itself.
const VIEWERS: usize = 8;

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Args {
    /// Serve the recording to the browser client, with pause and scrubbing
    #[arg(long)]
    pub(super) watch: bool,
    /// Where HTTP listens. Whoever can reach it can watch
    #[arg(long, value_name = "ADDR", value_parser = address, default_value = "127.0.0.1:0", requires = "watch")]
    http: SocketAddr,
    /// Where clients connect
    #[arg(long, value_name = "ADDR", value_parser = address, default_value = "127.0.0.1:0", requires = "watch")]
    quic: SocketAddr,
    /// The game's folder or pack, for its levels and models, which a recording does not hold
    #[arg(long, value_name = "DIR", requires = "watch")]
    models: Option<std::path::PathBuf>,
}

struct Cinema {
    recording: Recording,
    plugins: Plugins,
    from: Tick,
    schema: Arc<Schema>,
    site: Arc<Site>,
    viewers: BTreeMap<ClientId, Viewer>,
}

pub(super) fn run(
    args: &super::Args,
    recording: &Recording,
    plugins: Plugins,
    from: Tick,
) -> anyhow::Result<()> {
    let Args { http, quic, .. } = args.watch;
    let playback = Playback::new(recording, plugins.clone(), 1)?;
    super::warn_of_caveat(&playback);
    let load = |path| throng_sim::Game::load(plugins.clone(), throng_sim::Assets::open(path)?);
    let models = args.watch.models.as_deref().map(load).transpose().context("--models")?;
    let schema = Arc::new(controls::extend(playback.game().schema()));
    let listener = TcpListener::bind(http).with_context(|| format!("cannot listen for HTTP on {http}"))?;
    let http = listener.local_addr()?;
    let mut options = ShellOptions::new(quic);
    (options.shards, options.max_clients) = (1, VIEWERS);
    let (sink, reports) = channel();
    let shell =
        Shell::start(&options, &Certificates::generate()?, schema.clone(), move |batch| _ = sink.send(batch));
    let shell = shell.with_context(|| format!("cannot listen for QUIC on {quic}"))?;
    let site = Arc::new(Site::new(shell.handle(), &playback, models)?);
    drop(playback);

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (recording, stopping) = (recording.clone(), Arc::new(AtomicBool::new(false)));
    runtime.block_on(async {
        let (stop, serving) = (Stop::watch()?, site.clone().serve(listener)?);
        let cinema = Cinema { recording, plugins, from, schema, site, viewers: BTreeMap::new() };
        let stopped = stopping.clone();
        writeln!(std::io::stdout(), r#"{{"quic": "{}", "http": "{http}"}}"#, shell.local_addr())?;
        if !args.json {
            tracing::info!("ready: watch at {}/ in a browser", crate::serve::page::url(http));
        }
        let showing = tokio::task::spawn_blocking(move || cinema.run(&reports, &stopped));
        let outcome = tokio::select! {
            () = stop.requested() => Ok(()),
            ended = showing => ended.map_err(Into::into).and_then(|ended| ended),
            ended = serving => ended.context("HTTP has failed"),
        };
        stopping.store(true, Relaxed);
        outcome
    })
}

impl Cinema {
    fn run(mut self, reports: &Receiver<Vec<Report>>, stopping: &AtomicBool) -> anyhow::Result<()> {
        let period = Duration::from_secs(1) / u32::from(self.recording.tick_hz());
        let mut due = Instant::now();
        while !stopping.load(Relaxed) {
            reports.try_iter().flatten().try_for_each(|report| self.hear(report))?;
            let share = period * 3 / 4 / self.viewers.len().max(1) as u32;
            self.viewers.retain(|&client, viewer| match viewer.frame(&self.schema, Instant::now() + share) {
                Ok(orders) => {
                    self.site.offer(viewer.playback.game());
                    orders.into_iter().for_each(|order| self.site.shell.order(order));
                    true
                }
                Err(error) => {
                    self.site.shell.order(dismissal(client, &error));
                    false
                }
            });
            due = (due + period).max(Instant::now());
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
        }
        Ok(())
    }

    fn hear(&mut self, report: Report) -> anyhow::Result<()> {
        match report {
            Report::Login { client, .. } => match Playback::new(&self.recording, self.plugins.clone(), 1) {
                Ok(playback) => {
                    self.viewers.insert(client, Viewer::new(client, playback, self.from));
                    self.site.shell.order(Order::Accept { client, name: "Viewer".into(), token: None });
                }
                Err(error) => self.site.shell.order(dismissal(client, &error)),
            },
            Report::Request { client, command, payload } => {
                let name = &self.schema.commands[usize::from(command.0)].name;
                self.viewers.get_mut(&client).into_iter().for_each(|viewer| viewer.obey(name, &payload));
            }
            Report::Stale { instance } => {
                self.viewers.get_mut(&ClientId::from_bits(instance.0)).into_iter().for_each(Viewer::reopen);
            }
            Report::Gone { client, .. } => {
                self.viewers.remove(&client);
                self.site.shell.order(Order::Close { instance: Viewer::instance(client) });
            }
            Report::Died { cause } => bail!(cause),
            _ => {}
        }
        Ok(())
    }
}

fn dismissal(client: ClientId, error: &RecordingError) -> Order {
    tracing::error!("{error}");
    Order::Kick {
        client,
        reason: Reason::Refused,
        detail: "the recording cannot be played on; see the log".into(),
    }
}
