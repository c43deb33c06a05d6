//! `throng serve`: runs a role until it is told to stop.

mod connections;
mod http;
pub(crate) mod page;

use std::io::Write;
use std::net::{SocketAddr, TcpListener, ToSocketAddrs};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use throng_realm::{Realm, Role};
use throng_sim::Plugins;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The services to run: the name of a role in the assets, or a role file
    #[arg(long, value_name = "NAME or FILE", default_value = "local")]
    role: PathBuf,
    /// The folder that holds the realm's database
    #[arg(long, value_name = "DIR", default_value = "throng-data")]
    data: PathBuf,
    #[command(flatten)]
    source: crate::game::Source,
    /// An OBJ, glTF or GLB mesh to start on, with a spawn point and dogs
    #[arg(long, value_name = "MESH")]
    map: Option<PathBuf>,
    /// Where clients connect; port 0 picks a free port [default: the role's; 127.0.0.1:4433]
    #[arg(long, value_name = "ADDR", value_parser = address)]
    quic: Option<SocketAddr>,
    /// Where HTTP listens; port 0 picks a free port [default: the role's; 127.0.0.1:8080]
    #[arg(long, value_name = "ADDR", value_parser = address)]
    http: Option<SocketAddr>,
    /// The bus between services; only `in-process` exists
    #[arg(long, value_name = "URL", default_value = IN_PROCESS)]
    bus: String,
    /// The database, as sqlite:PATH [default: realm.db in the data folder]
    #[arg(long, value_name = "URL")]
    store: Option<String>,
    /// Threads that serve clients [default: the role's; half the cores]
    #[arg(long, value_name = "N", value_parser = shell_threads)]
    shell_threads: Option<usize>,
    /// Print the addresses as JSON, and no advice
    #[arg(long)]
    json: bool,
}

const IN_PROCESS: &str = "in-process";

fn address(text: &str) -> Result<SocketAddr, String> {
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

pub(crate) fn run(args: Args, plugins: Plugins) -> anyhow::Result<()> {
    if args.bus != IN_PROCESS {
        // Only the scheme, since the rest of a URL may hold a password.
        let scheme = args.bus.split(':').next().unwrap_or_default();
        bail!("--bus: `{scheme}` is not supported; the only bus is `{IN_PROCESS}`");
    }
    let mut role = find_role(&args.role, args.source.assets.as_deref())?;
    args.quic.inspect(|&address| role.set_quic_address(address));
    args.shell_threads.inspect(|&threads| role.set_shell_threads(threads));
    args.store.inspect(|url| role.set_store_url(url));
    let game = args.source.load(plugins, args.map.as_deref())?;

    let http = args.http.unwrap_or(role.http_address());
    let listener = TcpListener::bind(http).map_err(|error| {
        anyhow::anyhow!("cannot listen for HTTP on {http}: {error}; choose another address with --http")
    })?;
    let http = listener.local_addr()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    crate::log::take_panics();
    let realm = Realm::start(game, &role, &args.data)?;

    let served = runtime.block_on(async {
        // From here on a signal only asks, also a second one: nothing cuts the saving short.
        let interrupted = interruption()?;
        let serving = http::serve(listener, &realm)?;
        let ready = format!(r#"{{"quic": "{}", "http": "{http}"}}"#, realm.quic_address());
        writeln!(std::io::stdout(), "{ready}").context("cannot print the addresses")?;
        if !args.json {
            let url = page::url(http);
            tracing::info!(
                "ready: play at {url}/ in a browser, or try `throng bots --server {url} --count 10 --script dog --seconds 60`"
            );
        }
        let monitor = realm.monitor();
        tokio::select! {
            () = interrupted => Ok(()),
            () = monitor.death() => Ok(()),
            ended = serving => ended.context("HTTP has failed"),
        }
    });
    drop(runtime);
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

#[cfg(unix)]
fn interruption() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
fn interruption() -> std::io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { _ = interrupt.recv().await })
}
