//! `throng admin`: the console's orders, from the command line.

pub(crate) mod access;
pub(crate) mod http;
mod print;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow, bail, ensure};
use serde::Serialize;
use serde_json::{Value, json};
use throng_realm::Console;
use ureq::http::Uri;

/// Not a flag, since every user of a machine can read a command line.
const TOKEN_VARIABLE: &str = "THRONG_CONSOLE__TOKEN";
const LOCAL_TOKEN: &str = "throng-data/admin.token";
/// Longer than any order but a reload that bakes large maps.
const PATIENCE: Duration = Duration::from_secs(600);

/// An order that takes longer to reach the node is void.
const TRANSIT_MS: u64 = 10_000;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    order: Order,
    /// The HTTP or HTTPS address of any node with a console
    #[arg(
        long,
        global = true,
        env = "THRONG_SERVER",
        value_name = "URL",
        default_value = "http://127.0.0.1:8080"
    )]
    server: String,
    /// A file with the token [default: $THRONG_CONSOLE__TOKEN; on loopback, throng-data/admin.token]
    #[arg(long, global = true, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// Send the token unencrypted to another machine, over a network that you trust
    #[arg(long, global = true, env = "THRONG_ALLOW_HTTP", value_parser = clap::builder::BoolishValueParser::new())]
    allow_http: bool,
    /// Print the answer as JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand, Serialize)]
#[serde(tag = "command", rename_all = "snake_case")]
enum Order {
    /// List the realm's processes
    Nodes,
    /// List the running maps and their channels, and the queue
    Maps,
    /// List who and what is where on one channel
    Look {
        /// As `maps` lists it
        instance: u64,
    },
    /// List what each rule costs on one channel, and what the channel has given up under load
    #[serde(rename = "look")]
    Rules {
        /// As `maps` lists it
        instance: u64,
    },
    /// List the characters that are online
    Players {
        /// A part of their names
        #[arg(default_value = "")]
        matching: String,
        /// The most to list
        #[arg(long, value_name = "N", default_value_t = 1000)]
        limit: usize,
    },
    /// Show where a character is, its sanctions, its holdings and its latest ledger entries
    Find { name: String },
    /// End a character's session
    Kick {
        name: String,
        /// What the player reads
        #[arg(long, default_value = "")]
        reason: String,
    },
    /// Kick a character, and keep its account out
    Ban(Sentence),
    /// Lift the ban on a character's account
    Unban { name: String },
    /// Keep a character's account from chatting
    Mute(Sentence),
    /// Lift the mute on a character's account
    Unmute { name: String },
    /// Move a character to a map
    Teleport {
        name: String,
        map: String,
        /// Which of its channels
        #[arg(long, value_name = "N")]
        channel: Option<u32>,
        /// Where on it [default: its entry]
        #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = point)]
        at: Option<[f32; 3]>,
    },
    /// Give an online character gold or items through the ledger, or take them
    Grant {
        name: String,
        /// `gold` or `item.NAME`
        asset: String,
        /// Negative to take
        #[arg(allow_negative_numbers = true)]
        amount: i64,
        /// For the audit trail
        #[arg(long, default_value = "")]
        reason: String,
    },
    /// Show a line to every player
    Announce { text: String },
    /// List the accounts whose clients have sent impossible input
    Suspects,
    /// Have that node read its --assets again, and the whole realm follow
    Reload,
    /// Move every player off a host, and place no more on it
    Drain {
        /// As `nodes` lists it
        host: String,
        /// Let it take players again
        #[arg(long)]
        undo: bool,
        /// Return once it is empty, or fail after this long, as in 90s or 5m
        #[arg(long, value_name = "TIME", value_parser = seconds, conflicts_with = "undo")]
        #[serde(skip)]
        wait: Option<u64>,
    },
    /// Set how many may play at once
    Capacity {
        /// A number, or `none`
        #[arg(value_parser = capacity)]
        players: ::std::option::Option<u32>,
    },
}

#[derive(clap::Args, Serialize)]
struct Sentence {
    name: String,
    /// What the player reads
    #[arg(long, default_value = "")]
    reason: String,
    /// For how long, as in 30m, 12h or 7d [default: for good]
    #[arg(long = "for", value_name = "TIME", value_parser = seconds)]
    seconds: Option<u64>,
}

fn seconds(text: &str) -> Result<u64, &'static str> {
    let units = [('s', 1), ('m', 60), ('h', 3600), ('d', 86_400)];
    let scaled = |(unit, size)| text.strip_suffix(unit)?.parse::<u64>().ok()?.checked_mul(size);
    units.into_iter().find_map(scaled).ok_or("expected a whole number and s, m, h or d, as in 30m")
}

fn point(text: &str) -> Result<[f32; 3], &'static str> {
    let parts = text.split(',').map(|part| part.trim().parse().ok().filter(|it: &f32| it.is_finite()));
    parts
        .collect::<Option<Vec<_>>>()
        .and_then(|it| it.try_into().ok())
        .ok_or("expected three numbers, as in 4,0,-2.5")
}

fn capacity(text: &str) -> Result<Option<u32>, &'static str> {
    if text == "none" { Ok(None) } else { text.parse().map(Some).map_err(|_| "expected a number, or `none`") }
}

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    let remote = Remote::new(&args.server, args.token_file.as_deref(), args.allow_http)?;
    let mut answer = remote.give(&args.order)?;
    if let Order::Rules { .. } = args.order {
        answer = answer["load"].take();
    }
    if let Order::Drain { host, wait: Some(seconds), .. } = &args.order {
        // It may say that there is nowhere for the players to go.
        writeln!(std::io::stderr(), "{}", print::cell(&answer["message"]))?;
        remote.wait_until_empty(host, Duration::from_secs(*seconds))?;
        answer = json!({ "message": format!("{host} is empty") });
    }
    let mut out = std::io::stdout().lock();
    let printed =
        if args.json { writeln!(out, "{answer}") } else { print::answer(&mut out, &args.order, &answer) };
    Ok(crate::output::unless_unread(printed)?)
}

struct Remote {
    agent: ureq::Agent,
    url: String,
    token: String,
}

impl Remote {
    fn new(server: &str, token_file: Option<&Path>, allow_http: bool) -> anyhow::Result<Self> {
        let scheme = if server.contains("://") { "" } else { "http://" };
        let url = format!("{scheme}{}/admin/api", server.trim_end_matches('/'));
        let uri = url
            .parse::<Uri>()
            .ok()
            .filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")) && !url.contains(['@', '?']));
        let uri = uri.context("--server looks like http://HOST:PORT or https://HOST")?;
        let is_local = uri.host().is_some_and(access::is_loopback);
        let token = match (token_file, std::env::var(TOKEN_VARIABLE)) {
            (Some(file), _) => Console::read_token(file)?,
            (None, Ok(token)) => token.trim().to_owned(),
            // This machine's token is not sent to another unasked.
            (None, _) if is_local && Path::new(LOCAL_TOKEN).exists() => {
                Console::read_token(Path::new(LOCAL_TOKEN))?
            }
            (None, _) => bail!("no token: set {TOKEN_VARIABLE}, or give --token-file DATA/admin.token"),
        };
        ensure!(
            token.bytes().all(|byte| byte.is_ascii_graphic()),
            "a token is printable ASCII, with no spaces"
        );
        ensure!(
            is_local || allow_http || uri.scheme_str() == Some("https"),
            "the token would go to {server} unencrypted; use https:// or an SSH tunnel, \
             or give --allow-http on a network that you trust"
        );
        let config = throng_client::http::config(&uri)?.http_status_as_error(false);
        let config = config.timeout_connect(Some(Duration::from_secs(10))).timeout_global(Some(PATIENCE));
        Ok(Self { agent: config.build().into(), url, token })
    }

    /// It first asks a harmless question for the node's time. So a frozen node is sent no order that it would
    /// carry out after the operator has given up.
    fn give(&self, order: &Order) -> anyhow::Result<Value> {
        let (_, time) = self.post(&Order::Players { matching: String::new(), limit: 0 }, None)?;
        Ok(self.post(order, time.map(|time| time + TRANSIT_MS))?.0)
    }

    /// Gives the answer, and the node's time.
    fn post(&self, order: &Order, expires: Option<u64>) -> anyhow::Result<(Value, Option<u64>)> {
        let mut request =
            self.agent.post(&self.url).header("authorization", format!("Bearer {}", self.token));
        if let Some(expires) = expires {
            request = request.header(http::EXPIRES, expires);
        }
        let sent = request.content_type("application/json").send(serde_json::to_string(order)?);
        let mut response = sent.with_context(|| format!("cannot reach {}", self.url))?;
        let (status, body) = (response.status(), response.body_mut().read_to_vec()?);
        let answer: Value = serde_json::from_slice(&body)
            .map_err(|_| anyhow!("{} is no console: it answered {status}", self.url))?;
        ensure!(status.is_success(), "{}", answer["error"].as_str().unwrap_or(status.as_str()));
        Ok((answer, response.headers().get(http::TIME).and_then(|time| time.to_str().ok()?.parse().ok())))
    }

    fn wait_until_empty(&self, host: &str, patience: Duration) -> anyhow::Result<()> {
        let began = Instant::now();
        loop {
            let (answer, _) = self.post(&Order::Nodes, None)?;
            let node =
                answer["nodes"].as_array().and_then(|nodes| nodes.iter().find(|node| node["name"] == host));
            let players = &node.with_context(|| format!("{host} has gone"))?["players"];
            if players == 0 {
                return Ok(());
            }
            ensure!(began.elapsed() < patience, "{host} is still draining, with {players} players");
            std::thread::sleep(Duration::from_millis(250));
        }
    }
}
