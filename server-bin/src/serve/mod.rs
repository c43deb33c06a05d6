//! `throng serve`: runs a role until it is told to stop.

mod acme;
mod content;
mod edition;
mod http;
mod https;
pub(crate) mod page;
mod terrains;
pub(crate) mod websocket;

use std::io::Write;
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use throng_realm::{Realm, Role, Services};
use throng_sim::Plugins;

use self::https::Https;
use crate::reload;
use crate::signals::Stop;

#[derive(clap::Args)]
// Here `--set` is the role's.
#[command(mut_arg("set", |content| content.long("set-content")))]
pub(crate) struct Args {
    /// The services to run: the name of a role in the assets, or a role file
    #[arg(long, value_name = "NAME or FILE", default_value = "local")]
    role: PathBuf,
    /// The folder that holds the realm's database
    #[arg(long, value_name = "DIR", default_value = "throng-data")]
    data: PathBuf,
    #[command(flatten)]
    source: crate::game::Source,
    #[command(flatten)]
    map: crate::game::StartingMesh,
    /// Serve the internet under this name: HTTPS and QUIC on port 443, with a certificate from Let's Encrypt
    #[arg(long, value_name = "NAME")]
    domain: Option<String>,
    /// Where HTTPS listens. It needs --domain or --certificate [default: nowhere; with --domain, [::]:443]
    #[arg(long, value_name = "ADDR", value_parser = address)]
    https: Option<SocketAddr>,
    /// Where clients connect; port 0 picks a free port [default: the role's; 127.0.0.1:4433]
    #[arg(long, value_name = "ADDR", value_parser = address)]
    quic: Option<SocketAddr>,
    /// Where clients are told to connect, if that is not where QUIC listens
    #[arg(long, value_name = "HOST:PORT")]
    public_address: Option<String>,
    /// A PEM chain for QUIC and HTTPS, which is read again when it changes [default: a self-made one, pinned by its hash]
    #[arg(long, value_name = "FILE")]
    certificate: Option<String>,
    /// That certificate's PEM key
    #[arg(long, value_name = "FILE")]
    key: Option<String>,
    /// Where HTTP listens; port 0 picks a free port [default: the role's; 127.0.0.1:8080]
    #[arg(long, value_name = "ADDR", value_parser = address)]
    http: Option<SocketAddr>,
    /// The bus between processes: in-process, nats://HOST:PORT or tls://HOST:PORT [default: the role's; in-process]
    #[arg(long, value_name = "URL")]
    bus: Option<String>,
    /// The database: sqlite:PATH or postgres://USER:PASSWORD@HOST/DATABASE [default: realm.db in the data folder]
    #[arg(long, value_name = "URL")]
    store: Option<String>,
    /// Override any setting of the role, as in balancer.max_instances=64. So does THRONG_BALANCER__MAX_INSTANCES
    #[arg(long = "set", value_name = "KEY=VALUE")]
    settings: Vec<String>,
    /// Threads that serve clients [default: the role's; half the cores]
    #[arg(long, value_name = "N", value_parser = shell_threads)]
    shell_threads: Option<usize>,
    /// Record every map instance into this folder, for `throng replay`
    #[arg(long, value_name = "DIR")]
    record: Option<String>,
    /// Reload the content and scripts whenever the assets change
    #[arg(long)]
    watch: bool,
    /// Print the addresses as JSON, and no advice
    #[arg(long)]
    json: bool,
}

pub(crate) fn address(text: &str) -> Result<SocketAddr, String> {
    let found =
        text.to_socket_addrs().map_err(|error| format!("{error}; give HOST:PORT, as in 127.0.0.1:4433"))?;
    // `localhost` may be both, and more clients can reach IPv4.
    found.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| "that host has no address".into())
}

fn shell_threads(text: &str) -> Result<usize, String> {
    let range = Role::SHELL_THREADS;
    let threads = text.parse().ok().filter(|threads| range.contains(threads));
    threads.ok_or_else(|| format!("give a number from {} to {}", range.start(), range.end()))
}

/// Others' variables may begin as ours do, such as Kubernetes' `THRONG_STORE_SERVICE_HOST`. A table that takes
/// any key is one that the role passes over.
fn is_setting(role: &Role, services: &Services, key: &str, value: &str) -> bool {
    let takes = |key: &str| {
        let mut role = role.clone();
        // Without a bus, a cluster's role would fail for that alone.
        role.set("", "bus.url", "nats://localhost");
        role.set("", key, value);
        services.check(&role).is_ok()
    };
    takes(key) && !takes(&format!("{key}_"))
}

/// The environment overrides the role, `--set` overrides that, and a flag of its own wins.
fn override_role(role: &mut Role, args: &Args, services: &Services) -> anyhow::Result<()> {
    for (name, value) in std::env::vars_os() {
        let name = name.to_string_lossy();
        let Some(key) = name.strip_prefix("THRONG_").map(str::to_lowercase) else { continue };
        if key.contains("__") {
            let value = value.to_str().with_context(|| format!("{name}: not Unicode text"))?;
            role.set(&name, &key.replace("__", "."), value);
        } else if let Some((table, setting)) = key.split_once('_')
            && is_setting(role, services, &format!("{table}.{setting}"), &value.to_string_lossy())
        {
            let meant = format!("THRONG_{table}__{setting}").to_uppercase();
            bail!("{name} would be passed over; write {meant}, with two underscores for the dot");
        }
    }
    for setting in &args.settings {
        // It is not quoted, since it may be a secret that has lost its key.
        let (key, value) =
            setting.split_once('=').context("--set takes KEY=VALUE, as in account.guests=true")?;
        role.set(&format!("--set {key}"), key, value);
    }
    for (flag, key, value) in [
        ("--quic", "gateway.listen", args.quic.map(|it| it.to_string())),
        ("--public-address", "gateway.public_address", args.public_address.clone()),
        ("--certificate", "gateway.certificate", args.certificate.clone()),
        ("--key", "gateway.key", args.key.clone()),
        ("--certificate", "http.certificate", args.certificate.clone()),
        ("--key", "http.key", args.key.clone()),
        ("--domain", "http.domain", args.domain.clone()),
        ("--https", "http.tls_listen", args.https.map(|it| it.to_string())),
        ("--http", "http.listen", args.http.map(|it| it.to_string())),
        ("--shell-threads", "gateway.shell_threads", args.shell_threads.map(|it| it.to_string())),
        ("--record", "host.record", args.record.clone()),
        ("--bus", "bus.url", args.bus.clone()),
        ("--store", "store.url", args.store.clone()),
    ] {
        value.inspect(|value| role.set(flag, key, value));
    }
    Ok(())
}

pub(crate) fn run(args: Args, plugins: Plugins, services: &Services) -> anyhow::Result<()> {
    let stop = Stop::watch_from_start()?;
    let mut role = find_role(&args.role, args.source.assets.as_deref())?;
    override_role(&mut role, &args, services)?;
    services.check(&role)?;
    let watcher = args.watch.then(|| reload::Watcher::new(&args.source)).transpose()?;
    let own = args.source.load(plugins.clone(), Some(&args.map));
    let game = edition::choose(&role, services, plugins, own)?;

    let listener = https::listen("HTTP", role.http_address()?, "--http")?;
    let http = listener.local_addr()?;
    role.set("--http", "http.listen", &http.to_string());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let https = Https::open(&mut role, args.quic.is_some(), &args.data, &runtime)?;
    let trust = https::announce_websocket(&mut role, http, https.as_ref())?;
    crate::log::take_panics();
    let realm = Realm::start_with(services, game, &role, &args.data)?;
    stop.started();
    let reloader = reload::Reloader::new(realm.monitor(), args.source.clone(), args.map.clone());
    watcher.into_iter().try_for_each(|watcher| watcher.start(reloader.clone()))?;

    let served = runtime.block_on(async {
        let quic = serde_json::json!(realm.quic_address());
        let secure = https.as_ref().map(|it| format!(r#", "https": "{}""#, it.address)).unwrap_or_default();
        let ready = format!(r#"{{"quic": {quic}, "http": "{http}"{secure}}}"#);
        let url = https.as_ref().and_then(|https| https.url.clone()).unwrap_or_else(|| page::url(http));
        let serving = http::serve(listener, https, trust, &realm, reloader)?;
        writeln!(std::io::stdout(), "{ready}").context("cannot print the addresses")?;
        if !args.json {
            tracing::info!(
                "ready: play at {url}/ in a browser, or try `throng bots --server {url} --count 10 --script dog --seconds 60`"
            );
        }
        let monitor = realm.monitor();
        tokio::select! {
            () = stop.requested() => Ok(()),
            () = monitor.death() => Ok(()),
            ended = serving => ended.context("HTTP has failed"),
        }
    });
    // Not a drop, which would wait for a bake that a request has begun.
    runtime.shutdown_background();
    tracing::info!("stopping: saving everyone");
    realm.stop()?;
    tracing::info!("stopped");
    served
}

/// A bare word is a name, looked up in the given assets and then in the stock game.
fn find_role(role: &Path, assets: Option<&Path>) -> anyhow::Result<Role> {
    let read = |path: &Path| {
        let bytes =
            std::fs::read(path).with_context(|| format!("{}: cannot read the role", path.display()))?;
        Ok(Role::parse(&path.display().to_string(), &bytes)?)
    };
    let Some(name) = role.to_str().filter(|name| !name.contains(['/', '\\', '.'])) else { return read(role) };
    let inside = format!("roles/{name}.toml");
    if let Some(path) = assets.map(|assets| assets.join(&inside)).filter(|path| path.exists()) {
        return read(&path);
    }
    let stock = throng_assets::files();
    if let Some((path, bytes)) = stock.iter().find(|(path, _)| *path == inside) {
        return Ok(Role::parse(path, bytes)?);
    }
    if role.is_file() {
        return read(role);
    }
    let names: Vec<_> =
        stock.iter().filter_map(|(path, _)| path.strip_prefix("roles/")?.strip_suffix(".toml")).collect();
    bail!("there is no role {name:?}; give a role file, or one of: {}", names.join(", "))
}
