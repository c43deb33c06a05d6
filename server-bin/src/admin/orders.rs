//! The console's orders, as the command line takes them and the API names them.

use serde::Serialize;

#[derive(clap::Subcommand, Serialize)]
#[serde(tag = "command", rename_all = "snake_case")]
pub(super) enum Order {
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
    /// Give a character gold or items through the ledger, or take them
    Grant {
        name: String,
        #[command(flatten)]
        #[serde(flatten)]
        grant: Grant,
    },
    /// Give every character gold or items, or take up to that much from each
    GrantAll(Grant),
    /// Send a character a letter, with gold or items
    Mail {
        name: String,
        #[command(flatten)]
        #[serde(flatten)]
        letter: Letter,
    },
    /// Send every character a letter, with gold or items
    #[serde(rename = "mail")]
    MailAll {
        #[arg(skip = true)]
        all: bool,
        #[command(flatten)]
        #[serde(flatten)]
        letter: Letter,
    },
    /// Give a character experience
    Experience {
        name: String,
        points: u64,
        #[command(flatten)]
        #[serde(flatten)]
        key: Key,
    },
    /// Let a character do a quest afresh
    ResetQuest {
        name: String,
        quest: String,
        #[command(flatten)]
        #[serde(flatten)]
        key: Key,
    },
    /// Show records: item, bank, mail, auctions, guild, guild_log, friends, leaderboard, queues, reports, report or economy
    Show {
        view: String,
        /// Whose, or which
        #[arg(default_value = "")]
        of: String,
    },
    /// Take a player's report off the list of open ones
    CloseReport { id: i64 },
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
    /// Make a code with which a player sets a new password, once
    ResetCode {
        #[command(flatten)]
        #[serde(flatten)]
        whom: Whom,
        /// How long it is good, as in 30m or 2d [default: 1h]
        #[arg(long = "for", value_name = "TIME", value_parser = seconds)]
        seconds: Option<u64>,
    },
    /// End an account's sessions and its connection
    RevokeLogins(Whom),
    /// Print all that is stored about an account, as JSON
    Export(Whom),
    /// Erase an account and its characters, for good
    Erase {
        #[command(flatten)]
        #[serde(flatten)]
        whom: Whom,
        /// Do it; without this, it only says what would be erased
        #[arg(long)]
        confirm: bool,
        /// Even if it is banned or muted
        #[arg(long)]
        force: bool,
    },
    /// Read an operator's password, and print a token that is good for 12 hours
    SignIn { operator: String },
    /// End the sign-in whose token this is
    SignOut,
    /// Show whose token this is, and its role
    Whoami,
    /// Read your password and a new one, and change it
    ChangePassword,
    /// List the operators
    Operators,
    /// Add an operator, and print its personal token
    AddOperator {
        operator: String,
        #[arg(value_parser = ROLES)]
        role: String,
        /// Read a password for it, and make no token
        #[arg(long)]
        #[serde(skip)]
        password: bool,
    },
    /// Give an operator another role, password or token
    #[command(group = clap::ArgGroup::new("change").required(true))]
    SetOperator {
        operator: String,
        /// Its new role
        #[arg(long, group = "change", value_parser = ROLES)]
        role: Option<String>,
        /// Read a password, which replaces its password or token
        #[arg(long, group = "change")]
        #[serde(skip)]
        password: bool,
        /// Print a personal token, which replaces its password or token
        #[arg(long, group = "change")]
        new_token: bool,
    },
    /// Remove an operator, on every node at once
    RemoveOperator { operator: String },
    /// List who has given which orders, the newest first
    Audit(Search),
}

const ROLES: [&str; 5] = ["viewer", "moderator", "game_master", "admin", "website"];

#[derive(clap::Args, Serialize)]
#[group(required = true, multiple = false)]
pub(super) struct Whom {
    /// One of its characters
    name: Option<String>,
    /// The name that it logs in with
    #[arg(long, value_name = "NAME")]
    login: Option<String>,
    /// Its number, as `find` shows it
    #[arg(long, value_name = "N")]
    account: Option<i64>,
}

#[derive(clap::Args, Serialize)]
pub(super) struct Search {
    /// Only this operator's; also `owner`, `shop` or `player`
    #[arg(long, value_name = "NAME")]
    operator: Option<String>,
    /// Only this order, such as `ban`
    #[arg(long)]
    order: Option<String>,
    /// Only those that ended so
    #[arg(long, value_parser = ["begun", "done", "failed", "forbidden"])]
    outcome: Option<String>,
    /// Only those about this character's account
    #[arg(long, conflicts_with = "account")]
    name: Option<String>,
    /// Only those about the account with this number
    #[arg(long, value_name = "N")]
    account: Option<i64>,
    /// Only those of this last time, as in 12h or 7d
    #[arg(long = "since", value_name = "TIME", value_parser = seconds)]
    seconds: Option<u64>,
    /// Only those before the entry with this id
    #[arg(long, value_name = "ID")]
    before: Option<i64>,
    /// The most to list
    #[arg(long, value_name = "N", default_value_t = 100)]
    limit: u32,
}

#[derive(clap::Args, Serialize)]
pub(super) struct Key {
    /// Any word; an order with the same one happens once, however often it is given
    #[arg(long)]
    #[serde(skip_serializing_if = "Option::is_none")]
    key: Option<String>,
}

#[derive(clap::Args, Serialize)]
pub(super) struct Grant {
    /// `gold`, `item.NAME` or `currency.NAME`
    asset: String,
    /// Negative to take
    #[arg(allow_negative_numbers = true)]
    amount: i64,
    /// For the audit trail
    #[arg(long, default_value = "")]
    reason: String,
    #[command(flatten)]
    #[serde(flatten)]
    key: Key,
}

#[derive(clap::Args, Serialize)]
pub(super) struct Letter {
    text: String,
    /// What it holds, as in gold=50 item.fang=2
    #[arg(value_name = "ASSET=AMOUNT", value_parser = goods)]
    #[serde(serialize_with = "as_object")]
    goods: Vec<(String, i64)>,
    #[command(flatten)]
    #[serde(flatten)]
    key: Key,
}

fn goods(text: &str) -> Result<(String, i64), &'static str> {
    let parts = text.rsplit_once('=').and_then(|(asset, amount)| Some((asset.into(), amount.parse().ok()?)));
    parts.ok_or("expected an asset and an amount, as in gold=50")
}

fn as_object<S: serde::Serializer>(goods: &[(String, i64)], serializer: S) -> Result<S::Ok, S::Error> {
    let mut sums = std::collections::BTreeMap::<_, i128>::new();
    goods.iter().for_each(|(asset, amount)| *sums.entry(asset).or_default() += i128::from(*amount));
    serializer.collect_map(sums)
}

#[derive(clap::Args, Serialize)]
pub(super) struct Sentence {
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
