//! `throng admin`: the console's orders, from the command line.

pub(crate) mod access;
pub(crate) mod http;
mod logins;
mod orders;
mod password;
mod print;
mod shop;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use throng_realm::Console;
use ureq::http::{StatusCode, Uri};

use self::orders::Order;

/// Not a flag, since every user of a machine can read a command line.
const TOKEN_VARIABLE: &str = "THRONG_CONSOLE__TOKEN";
const LOCAL_TOKEN: &str = "throng-data/admin.token";
/// Longer than any order but a reload that bakes large maps.
const PATIENCE: Duration = Duration::from_secs(600);

/// Above the longest export. A longer answer is refused.
const ANSWER_BYTES: u64 = 512 << 20;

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

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    let remote = Remote::new(&args)?;
    let body = remote.give(&args.order)?;
    if let Order::Export(_) = args.order {
        return Ok(crate::output::unless_unread(std::io::stdout().write_all(&body))?);
    }
    let mut answer: Value = serde_json::from_slice(&body)?;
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
    /// A sign-in needs none.
    token: Option<String>,
}

struct Answer {
    status: StatusCode,
    /// It is JSON.
    body: Vec<u8>,
    /// The node's.
    time: Option<u64>,
}

impl Answer {
    fn into_body(self) -> anyhow::Result<Vec<u8>> {
        if self.status.is_success() {
            return Ok(self.body);
        }
        let refusal: Value = serde_json::from_slice(&self.body)?;
        bail!("{}", refusal["error"].as_str().unwrap_or(self.status.as_str()))
    }
}

impl Remote {
    fn new(Args { order, server, token_file, allow_http, .. }: &Args) -> anyhow::Result<Self> {
        let scheme = if server.contains("://") { "" } else { "http://" };
        let url = format!("{scheme}{}/admin", server.trim_end_matches('/'));
        let uri = url
            .parse::<Uri>()
            .ok()
            .filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")) && !url.contains(['@', '?']));
        let uri = uri.context("--server looks like http://HOST:PORT or https://HOST")?;
        let is_local = uri.host().is_some_and(access::is_loopback);
        let token = match (token_file, std::env::var(TOKEN_VARIABLE)) {
            _ if matches!(order, Order::SignIn { .. }) => None,
            (Some(file), _) => Some(Console::read_token(file)?),
            (None, Ok(token)) => Some(token.trim().to_owned()),
            // This machine's token is not sent to another unasked.
            (None, _) if is_local && Path::new(LOCAL_TOKEN).exists() => {
                Some(Console::read_token(Path::new(LOCAL_TOKEN))?)
            }
            (None, _) => bail!("no token: set {TOKEN_VARIABLE}, or give --token-file DATA/admin.token"),
        };
        ensure!(
            token.iter().flat_map(|it| it.bytes()).all(|byte| byte.is_ascii_graphic()),
            "a token is printable ASCII, with no spaces"
        );
        ensure!(
            is_local || *allow_http || uri.scheme_str() == Some("https"),
            "the token or password would go to {server} unencrypted; use https:// or an SSH tunnel, \
             or give --allow-http on a network that you trust"
        );
        let config = throng_client::http::config(&uri)?.http_status_as_error(false);
        let config = config.timeout_connect(Some(Duration::from_secs(10))).timeout_global(Some(PATIENCE));
        Ok(Self { agent: config.build().into(), url, token })
    }

    /// It first asks a harmless question for the node's time. So a frozen node is sent no order that it would
    /// carry out after the operator has given up.
    fn give(&self, order: &Order) -> anyhow::Result<Vec<u8>> {
        let mut fields = serde_json::to_value(order)?;
        match order {
            Order::SignIn { operator } => {
                let login = json!({ "operator": operator, "password": password::read("Password")? });
                return self.post("sign-in", &login, None)?.into_body();
            }
            Order::ChangePassword => {
                fields["old_password"] = password::read("Password")?.into();
                fields["new_password"] = password::choose()?.into();
            }
            Order::AddOperator { password: true, .. } | Order::SetOperator { password: true, .. } => {
                fields["password"] = password::choose()?.into();
            }
            _ => {}
        }
        let probe = self.post("api", &json!(Order::Whoami), None)?;
        let expires = probe.time.map(|time| time + TRANSIT_MS);
        // A node that does not know the question has taken the token, and told its time.
        if probe.status != StatusCode::UNPROCESSABLE_ENTITY {
            probe.into_body()?;
        }
        self.post("api", &fields, expires)?.into_body()
    }

    fn post(&self, route: &str, body: &Value, expires: Option<u64>) -> anyhow::Result<Answer> {
        let url = format!("{}/{route}", self.url);
        let mut request = self.agent.post(&url);
        if let Some(token) = &self.token {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        if let Some(expires) = expires {
            request = request.header(http::EXPIRES, expires);
        }
        let sent = request.content_type("application/json").send(body.to_string());
        let mut response = sent.with_context(|| format!("cannot reach {url}"))?;
        let (status, body) =
            (response.status(), response.body_mut().with_config().limit(ANSWER_BYTES).read_to_vec()?);
        ensure!(
            serde_json::from_slice::<IgnoredAny>(&body).is_ok(),
            "{url} is no console: it answered {status}"
        );
        let time = response.headers().get(http::TIME).and_then(|time| time.to_str().ok()?.parse().ok());
        Ok(Answer { status, body, time })
    }

    fn wait_until_empty(&self, host: &str, patience: Duration) -> anyhow::Result<()> {
        let began = Instant::now();
        loop {
            let answer: Value =
                serde_json::from_slice(&self.post("api", &json!(Order::Nodes), None)?.into_body()?)?;
            let node =
                answer["nodes"].as_array().and_then(|nodes| nodes.iter().find(|node| node["name"] == host));
            let node = node.with_context(|| format!("{host} has gone"))?;
            // A connection leaves after its avatar, and a restart in between would cut it.
            let [players, connections] = [&node["players"], &node["connections"]];
            if players == 0 && connections == 0 {
                return Ok(());
            }
            ensure!(
                began.elapsed() < patience,
                "{host} is still draining, with {} players and {} connections",
                print::cell(players),
                print::cell(connections)
            );
            std::thread::sleep(Duration::from_millis(250));
        }
    }
}
