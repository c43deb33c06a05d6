//! What each process of a large cluster hears over the bus, and the memory that it holds.

mod cluster;
mod heap;
mod stand_ins;
mod traffic;

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Parser;
use fastrand::Rng;
use throng_net::wire::{Credentials, Reason};
use throng_runtime::threads::lock;

use crate::cluster::{Cluster, FRONTS};
use crate::stand_ins::{Clients, FRIENDS, GUILD, name};
use crate::traffic::Traffic;

const STEP: Duration = Duration::from_millis(20);
const STEPS_A_SECOND: usize = 50;
const PARTY: usize = 5;
// The mean seconds between two of one player's.
const TRAVELS: usize = 300;
const WHISPERS: usize = 120;
const GUILD_LINES: usize = 300;
const PARTY_LINES: usize = 60;
const WORLD_LINES: usize = 600;
const TEXT: &str = "looking for two more for the crypt, a healer first";

/// Counts the messages and bytes that each kind of process is sent while everyone plays.
#[derive(Parser)]
struct Args {
    /// A multiple of 2,000, which is what a host takes
    #[arg(long, default_value_t = 100_000, value_parser = clap::value_parser!(u32).range(4000..=200_000))]
    players: u32,
    /// Of simulated play
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..=600))]
    seconds: u16,
    /// List each message too
    #[arg(long)]
    detail: bool,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn log_in(clients: &mut Clients, player: usize) {
    clients.connect(player % FRONTS, player, Credentials::Token(player.to_string()));
}

/// Two fifths of the players are in parties. This gives a member of one, and the leader for 0.
fn member(players: usize, party: usize, nth: usize) -> usize {
    party + nth * (players / PARTY)
}

fn parties(players: usize) -> usize {
    players * 2 / 5 / PARTY
}

/// Everyone logs in, forms parties and opens the list of friends.
fn gather(cluster: &mut Cluster, players: usize) -> Result<()> {
    for wave in 0..players / 500 {
        (wave * 500..(wave + 1) * 500).for_each(|player| log_in(&mut lock(&cluster.clients), player));
        cluster.run(STEP * 2);
    }
    let is_full = |cluster: &Cluster| lock(&cluster.clients).all.iter().all(|it| it.process.is_some());
    for _ in 0..60 {
        cluster.run(Duration::from_secs(if is_full(cluster) { 0 } else { 1 }));
    }
    ensure!(is_full(cluster), "not everyone has entered");
    cluster.run(STEP * 10);
    for is_inviting in [true, false] {
        for (party, nth) in (0..parties(players)).flat_map(|party| (1..PARTY).map(move |nth| (party, nth))) {
            let (leader, guest, clients) = (party, member(players, party, nth), &mut lock(&cluster.clients));
            match is_inviting {
                true => clients.command(leader, "party_invite", &name(guest)),
                false => clients.command(guest, "party_accept", &name(leader)),
            };
        }
        cluster.run(STEP * 10);
    }
    lock(&cluster.clients).opens_friends = true;
    (0..players).for_each(|player| _ = lock(&cluster.clients).command(player, "friends_open", &()));
    cluster.run(Duration::from_secs(2));
    let clients = lock(&cluster.clients);
    ensure!(clients.all.iter().all(|it| it.friends_online == FRIENDS.0), "some friends are not shown");
    let in_parties = clients.all.iter().filter(|it| it.party_online == PARTY).count();
    ensure!(in_parties == parties(players) * PARTY, "{in_parties} see their whole party");
    Ok(())
}

/// Returns a sentence on what the players heard.
fn play(cluster: &mut Cluster, players: usize, seconds: usize) -> Result<String> {
    let (mut random, mut stayed, mut away) = (Rng::with_seed(1), vec![true; players], Vec::new());
    let (mut whispered, mut spoken, mut tried, mut heard_by_then) = (0, 0, 0, Vec::new());
    for step in 0..seconds * STEPS_A_SECOND {
        let mut clients = lock(&cluster.clients);
        let mut some = |among: usize, every: usize| {
            let due = |step| step * among / (every * STEPS_A_SECOND);
            Vec::from_iter((due(step)..due(step + 1)).map(|_| random.usize(..among)))
        };
        for (_, player) in away.extract_if(.., |(back, _)| *back <= step) {
            log_in(&mut clients, player);
        }
        for player in some(players, TRAVELS) {
            if let Some(process) = clients.all[player].process {
                clients.close(process, player, Reason::Left);
                stayed[player] = false;
                away.push((step + STEPS_A_SECOND / 2, player));
            }
        }
        for (from, to) in some(players, WHISPERS).into_iter().zip(some(players, WHISPERS)) {
            whispered += usize::from(clients.command(from, "whisper", &(name(to), TEXT)));
        }
        for player in some(players, GUILD_LINES) {
            spoken += usize::from(clients.command(player, "chat", &("guild", TEXT)));
        }
        for it in some(parties(players) * PARTY, PARTY_LINES) {
            clients.command(member(players, it / PARTY, it % PARTY), "chat", &("party", TEXT));
        }
        // In the first instant a fiftieth of the realm tries at once, as after a boss has fallen.
        let crowd = (0..players).step_by(50).filter(|_| step == 0);
        for player in some(players, WORLD_LINES).into_iter().chain(crowd) {
            tried += usize::from(clients.command(player, "chat", &("world", TEXT)));
        }
        heard_by_then.push(clients.all[..100].iter().map(|it| it.world_lines).max().unwrap_or_default());
        drop(clients);
        cluster.run(STEP);
    }
    let clients = lock(&cluster.clients);
    let heard = || clients.all.iter().zip(&stayed).filter(|it| *it.1).map(|it| it.0.world_lines);
    let (least, most) = (heard().min().unwrap_or_default(), heard().max().unwrap_or_default());
    ensure!(least == most && most > 0, "those who stayed heard from {least} to {most} world lines");
    // The rest were for players who were travelling.
    let shares = [clients.whispers * 100 / (2 * whispered), clients.guild_lines * 100 / (GUILD.0 * spoken)];
    ensure!(shares.iter().all(|&it| it >= 98), "of whispers and guild lines, {shares:?} percent arrived");
    ensure!(clients.kicked == 0, "{} were refused or kicked", clients.kicked);
    let peak = heard_by_then.windows(STEPS_A_SECOND).map(|it| it[it.len() - 1] - it[0]).max().unwrap_or(most);
    Ok(format!(
        "Of {tried} world lines that were tried, everyone who stayed heard {most}, and at most {peak} in a second."
    ))
}

fn main() -> Result<()> {
    let args = Args::parse();
    let (players, seconds) = (args.players as usize, usize::from(args.seconds));
    ensure!(players.is_multiple_of(2000), "--players is a multiple of 2,000");
    let mut cluster = Cluster::start(players, players / 2000)?;
    gather(&mut cluster, players)?;
    let (traffic, roles) = (Rc::new(RefCell::new(Traffic::default())), cluster.roles.clone());
    let counter = traffic.clone();
    cluster.stepper.lose(move |envelope| {
        counter.borrow_mut().count(&roles, envelope);
        false
    });
    let heard = play(&mut cluster, players, seconds)?;

    let Cluster { mut stepper, roles, .. } = cluster;
    let mut memory = vec![[0.0; 2]; roles.len()];
    for index in (0..roles.len()).rev() {
        let services = heap::megabytes_freed_by(|| stepper.kill(index));
        let directory = heap::megabytes_freed_by(|| drop(stepper.processes.pop()));
        memory[index] = [directory, services + directory];
    }
    let traffic = traffic.borrow();
    let count = |role: &str| roles.iter().filter(|it| **it == role).count();
    let rates = |role: &str, [messages, bytes]: [usize; 2]| {
        let spans = (count(role) * seconds) as f64;
        format!("{:.0} / {:.1}", messages as f64 / spans, bytes as f64 / spans / 1e3)
    };
    println!("Delivered to one process, in messages / KB a second, with {players} players:\n");
    println!("| process | directory | world chat | other chat | all | directory MB | heap MB |");
    println!("|---|---|---|---|---|---|---|");
    let is_world = |name: &str| name.starts_with("chat.shout");
    for role in ["host", "front", "store", "working hub", "spare hub"] {
        let own = || memory.iter().zip(&roles).filter(|it| *it.1 == role).map(|it| it.0);
        let [directory, all] = [0, 1].map(|at| own().map(|it| it[at]).sum::<f64>() / count(role) as f64);
        let cells = [
            traffic.total(role, |name| name.starts_with("node.")),
            traffic.total(role, is_world),
            traffic.total(role, |name| name.starts_with("chat.") && !is_world(name)),
            traffic.total(role, |_| true),
        ];
        println!("| {role} | {} | {directory:.1} | {all:.1} |", cells.map(|it| rates(role, it)).join(" | "));
    }
    let [messages, bytes] =
        [0, 1].map(|at| traffic.delivered.values().map(|it| it[at]).sum::<usize>() / seconds);
    println!("\nThe bus delivers {messages} messages and {:.1} MB a second.\n{heard}", bytes as f64 / 1e6);
    for ((role, name), counts) in traffic.delivered.iter().filter(|_| args.detail) {
        println!("{role:12} {name:24} {}", rates(role, *counts));
    }
    Ok(())
}
