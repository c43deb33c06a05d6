//! `--profile`: what each rule costs in a recording.

use std::io::{self, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use throng_sim::recording::Playback;
use throng_sim::{Game, Profile, Stopwatch};

use super::roster::plain;

pub(super) fn begin(playback: &mut Playback) {
    let began = Instant::now();
    playback.set_stopwatch(&(Arc::new(move || began.elapsed()) as Stopwatch));
}

pub(super) fn add_to(report: &mut Value, profile: &Profile, game: &Game) {
    let ms = |time: Duration| time.as_secs_f64() * 1e3;
    let rules = profile.by_rule(game).into_iter();
    report["rules"] =
        rules.map(|(name, cost)| json!({ "name": name, "ms": ms(cost.time), "turns": cost.turns })).collect();
    report["elapsed_ms"] = ms(profile.elapsed).into();
}

pub(super) fn print(profile: &Profile, game: &Game, out: &mut impl Write) -> io::Result<()> {
    let rules = profile.by_rule(game);
    let width = rules.iter().map(|rule| rule.0.chars().count()).fold("(the kernel)".len(), usize::max);
    // On several threads, the rules together take longer than the ticks do.
    let of_rules: Duration = rules.iter().map(|rule| rule.1.time).sum();
    let times = |time: Duration| {
        let share = 100.0 * time.div_duration_f64(profile.elapsed.max(of_rules).max(Duration::from_nanos(1)));
        format!("{:>9.1}  {share:>5.1}%", time.as_secs_f64() * 1e6 / profile.ticks.max(1) as f64)
    };
    writeln!(out, "\n{:width$}  µs a tick   share       turns  µs a turn", "rule")?;
    for (rule, cost) in &rules {
        let each = cost.time.as_secs_f64() * 1e6 / cost.turns as f64;
        writeln!(out, "{:width$}  {}  {:>10}  {each:>9.2}", plain(rule), times(cost.time), cost.turns)?;
    }
    let rest = profile.elapsed.saturating_sub(of_rules);
    writeln!(out, "{:width$}  {}", "(the kernel)", times(rest))
}
