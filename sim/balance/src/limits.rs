//! The limits of an experiment. What passes one is refused before anything runs.

/// Bytes in a scenario file.
pub(crate) const FILE_BYTES: usize = 1 << 20;
/// Bytes in the name of an actor or a team. With a number after it, it is still a character's name.
pub(crate) const NAME_BYTES: usize = 40;
/// Actors, with each copy of a player counted.
pub(crate) const ACTORS: usize = 100;
/// Teams. Each has a bit in a mask.
pub(crate) const TEAMS: usize = 16;
/// Mobs that one actor adds to the map.
pub(crate) const MOBS: u32 = 200;
/// Lines of a priority list.
pub(crate) const PRIORITIES: usize = 64;
/// Combinations of classes.
pub(crate) const CASES: usize = 400;
/// Seconds of one iteration: a day.
pub(crate) const SECONDS: f32 = 86_400.0;
/// Seconds of reaction time, and of latency.
pub(crate) const DELAY_SECONDS: f32 = 5.0;
/// Iterations of one case. Each keeps 24 bytes, for finding the median.
pub(crate) const ITERATIONS: u64 = 1_000_000;
/// Iterations after which the pursuit of a target error gives up, unless a count is given too.
pub(crate) const PURSUIT: u64 = 100_000;
/// Values of a sweep, and stats to weigh.
pub(crate) const VARIANTS: usize = 64;
/// Threads.
pub(crate) const THREADS: usize = 1024;
/// Iterations that may finish ahead of an earlier one. Past this, threads wait for it.
pub(crate) const AHEAD: u64 = 2048;
/// Iterations that histograms are drawn from.
pub(crate) const HISTOGRAM_SAMPLES: usize = 10_000;
/// Points of a timeline.
pub(crate) const TIMELINE_POINTS: u64 = 120;
/// Corpses that a player means to loot. The oldest is forgotten.
pub(crate) const CORPSES: usize = 16;
/// Of one item in a player's `bag`.
pub(crate) const BAG_COUNT: u32 = 100_000;
/// Fights after which the search for one build stops, unless the scenario says otherwise.
pub(crate) const SEARCH_FIGHTS: u64 = 200_000;
/// Items that a search chooses among. With more, the scenario must list some.
pub(crate) const SEARCH_ITEMS: usize = 2000;
/// Processes that share a study.
pub(crate) const SHARES: u32 = 1024;
/// Fights that are shared out at once. A share writes a file for each such step.
pub(crate) const STEP_FIGHTS: usize = 4096;
/// Players of a population.
pub(crate) const PLAYERS: u32 = 100_000;
/// Weeks that they play.
pub(crate) const WEEKS: u32 = 104;
/// Hours that they play in all.
pub(crate) const PLAYER_HOURS: u64 = 10_000_000;
/// What they choose among.
pub(crate) const ACTIVITIES: usize = 256;
/// Fights that their rates are measured from.
pub(crate) const RATE_FIGHTS: usize = 200_000;
/// Money loops that are reported for one currency.
pub(crate) const LOOPS: usize = 16;
/// Steps of arithmetic in the search for money loops. Past them, `throng check` warns that it has not finished.
pub(crate) const LOOP_WORK: u64 = 4_000_000_000;

const _: () = assert!(NAME_BYTES + 4 <= throng_sim::limits::NAME_BYTES && TEAMS <= u16::BITS as usize);
