//! Scripted clients, for the stock game and for a studio's own. A [`Bot`] needs no socket and no clock; [`run`] drives thousands over real sockets.

mod adventure;
mod atlas;
mod band;
mod bot;
mod dealer;
mod festival;
mod fight;
mod hunt;
mod limits;
mod mingle;
mod quest;
mod report;
mod script;
mod tactics;
mod troop;
mod walk;

use std::{
    path::PathBuf,
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

pub use bot::{Bot, Outcome, Standing};
pub use fastrand::Rng;
pub use festival::{Festival, turned_back};
pub use mingle::{Circle, Dealings};
pub use report::Report;
pub use script::{Behaviour, OwnScript, Script};
pub use throng_tactics::Skill;

use self::troop::Troop;
use crate::limits::{BOTS_A_SOCKET, BOTS_ENTERING};
use throng_client::limits::RECONNECT;
use throng_client::{Cache, Carrier, Conditions, Error, Server};

/// How often the caller is told of the progress.
const WATCH: Duration = Duration::from_millis(20);
/// How long connections that have ended still answer.
const FAREWELL: Duration = Duration::from_millis(200);
/// Bots that one thread is given by default.
const BOTS_A_THREAD: usize = 1000;

/// A run of bots.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// What they do.
    pub script: Script,
    /// How many there are.
    pub count: usize,
    /// How long they play once all have entered.
    pub duration: Duration,
    /// A prefix and a password: bot `n` uses, or registers, the account named by the prefix and `n`.
    /// Without them, bots are guests.
    pub account: Option<(String, String)>,
    /// Their choices follow from it.
    pub seed: u64,
    /// The threads that they share.
    pub threads: usize,
    /// Where terrain and content are kept between runs.
    pub cache: Option<PathBuf>,
    /// The class of those that are new. Without one, the realm chooses.
    pub class: Option<String>,
    /// How well those of [`Script::Quest`] fight.
    pub skill: Skill,
    /// What carries their connections.
    pub carrier: Carrier,
    /// What is done to their packets, in each direction.
    pub conditions: Conditions,
    /// How long one tries to get back in after a lost connection.
    pub reconnect: Duration,
}

impl Options {
    /// Guests that keep no terrain, on up to half the cores.
    pub fn new(script: Script, count: usize, duration: Duration) -> Self {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let threads = count.div_ceil(BOTS_A_THREAD).min(cores / 2).max(1);
        Self {
            script,
            count,
            duration,
            account: None,
            seed: 0,
            threads,
            cache: None,
            class: None,
            skill: Skill::Expert,
            carrier: Carrier::Auto,
            conditions: Conditions::default(),
            reconnect: RECONNECT,
        }
    }
}

/// How far a run is.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// Bots that have entered.
    pub entered: usize,
    /// Bots that could not.
    pub failed: usize,
    /// The time since the last of them did either.
    pub played: Option<Duration>,
}

/// What the threads of a run share.
struct Run<'a> {
    server: &'a Server,
    options: &'a Options,
    cache: Cache,
    circle: Circle,
    bands: Vec<band::Band>,
    entering: AtomicUsize,
    entered: AtomicUsize,
    failed: AtomicUsize,
    ended: AtomicUsize,
    measuring: AtomicBool,
    stopping: AtomicBool,
    abandoned: AtomicBool,
}

/// Runs bots against a realm. `watch` is called many times a second until they begin to leave, and
/// stops the run early by returning `false`. It is an error if none could enter.
pub fn run(
    server: &Server,
    options: &Options,
    mut watch: impl FnMut(Progress) -> bool,
) -> Result<Report, Error> {
    let [entering, entered, failed, ended] = Default::default();
    let circle = Circle::default();
    let bands = (0..options.count).step_by(band::CLASSES.len()).filter(|_| options.script == Script::Quest);
    let [measuring, stopping, abandoned] = Default::default();
    let cache = Cache::new(server.clone(), options.cache.clone());
    let run = Run {
        server,
        options,
        cache,
        circle,
        bands: bands.map(|first| band::Band::of((options.count - first).min(band::CLASSES.len()))).collect(),
        entering,
        entered,
        failed,
        ended,
        measuring,
        stopping,
        abandoned,
    };

    let (began, count) = (Instant::now(), options.count);
    let sockets = count.div_ceil(BOTS_A_SOCKET);
    let mut shares: Vec<Vec<Troop>> =
        (0..options.threads.clamp(1, sockets.max(1))).map(|_| Vec::new()).collect();
    for socket in 0..sockets {
        let numbers = socket * BOTS_A_SOCKET..count.min((socket + 1) * BOTS_A_SOCKET);
        let share = socket % shares.len();
        shares[share].push(Troop::new(&run, numbers, began, socket as f32 / sockets as f32)?);
    }

    let mut started = None;
    thread::scope(|scope| {
        let threads: Vec<_> = shares.iter_mut().map(|troops| scope.spawn(|| drive(troops))).collect();
        // A thread that has panicked ends the run, and the scope passes its panic on.
        let running =
            || run.ended.load(Relaxed) < count && !threads.iter().all(|thread| thread.is_finished());
        loop {
            let (entered, failed) = (run.entered.load(Relaxed), run.failed.load(Relaxed));
            if started.is_none() && entered + failed == count {
                started = Some(Instant::now());
                run.measuring.store(true, Relaxed);
            }
            let played = started.map(|started| started.elapsed());
            // Otherwise each wave of bots would wait in turn for a server that does not answer.
            let hopeless = entered == 0 && failed >= BOTS_ENTERING;
            let over = hopeless || played.is_some_and(|played| played >= options.duration);
            if !watch(Progress { entered, failed, played }) || over || !running() {
                break;
            }
            thread::sleep(WATCH);
        }
        run.stopping.store(true, Relaxed);
        while running() {
            thread::sleep(WATCH);
        }
        let end = Instant::now() + FAREWELL + options.conditions.latency + options.conditions.jitter;
        while Instant::now() < end && !threads.iter().all(|thread| thread.is_finished()) {
            thread::sleep(WATCH);
        }
        run.abandoned.store(true, Relaxed);
    });

    let threads = shares.len();
    let mut shares: Vec<_> = shares.into_iter().map(Vec::into_iter).collect();
    let troops = (0..sockets).filter_map(|socket| shares[socket % threads].next());
    let (records, bytes): (Vec<_>, Vec<_>) = troops.map(Troop::into_records).unzip();
    let entering = started.map_or(began.elapsed(), |started| started - began);
    Report::new(options, records.into_iter().flatten().collect(), bytes.iter().sum(), entering)
}

fn drive(troops: &mut [Troop]) {
    let mut due = vec![Some(Instant::now()); troops.len()];
    while let Some((when, index)) =
        due.iter().zip(0..).filter_map(|(when, index)| Some(((*when)?, index))).min()
    {
        thread::sleep(when.saturating_duration_since(Instant::now()));
        due[index] = troops[index].serve(Instant::now());
    }
}
