//! What a run of bots found.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use throng_client::{Corrections, Error};
use throng_net::wire::Reason;

use super::troop::Record;
use super::{Options, Outcome, Script};

/// What a run found. Rates are measured from when all bots have entered.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// Bots that entered a map.
    pub connected: usize,
    /// Bots that have played over a WebSocket.
    #[serde(default)]
    pub websockets: usize,
    /// Bots that could not enter, or that lost their connection for good.
    pub errors: usize,
    /// The same, counted by cause.
    pub error_causes: BTreeMap<String, usize>,
    /// Dogs killed.
    pub kills: u32,
    /// Quests that the bots have done, in this run or before.
    pub quests: u32,
    /// How often the bots of an adventure did each thing, as the server showed it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub did: BTreeMap<String, u32>,
    /// Whispers that bots received.
    pub whispers: u32,
    /// Trades that the server confirmed, each counted by both its bots.
    pub trades: u32,
    /// Those of them between two channels.
    pub distant_trades: u32,
    /// Bytes of UDP payload or of WebSocket messages that a bot received a second, on average.
    pub bytes_per_client_s: f64,
    /// State packets that the median bot received a second.
    pub updates_hz: f64,
    /// The same at the 5th percentile: one bot in twenty received no more.
    pub updates_hz_p5: f64,
    /// Steps that the median bot sent a second.
    pub steps_hz: f64,
    /// Entities that the median bot held at its end, of those that decode everything.
    pub in_view: usize,
    /// How long it took until all had entered.
    pub entering_seconds: f64,
    /// Times that a bot lost its connection and tried to get back in.
    pub reconnects: u64,
    /// Times that a bot was sent on to another server.
    pub redirects: u64,
    /// The longest that any bot went without a state packet.
    pub longest_outage_seconds: f64,
    /// The median round trip, of the bots that decode everything.
    pub round_trip_ms: f64,
    /// The most by which 99 in a hundred state packets corrected a predicted avatar.
    pub correction_p99_cm: u16,
    /// Each bot, if they hunted dogs, quested, traded, toured or have accounts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bots: Vec<Outcome>,
}

impl Report {
    pub(super) fn new(
        options: &Options,
        records: Vec<Record>,
        bytes: u64,
        entering: Duration,
    ) -> Result<Self, Error> {
        let connected = records.iter().filter(|record| record.outcome.entered.is_some()).count();
        let failures = || records.iter().filter_map(|record| record.failure.as_ref());
        if connected == 0
            && let Some(failure) = failures().min_by_key(|failure| failure.reason == Reason::Left)
        {
            return Err(Error::Refused(failure.clone()));
        }
        let mut error_causes = BTreeMap::new();
        failures().for_each(|failure| *error_causes.entry(failure.to_string()).or_default() += 1);
        let measured = || records.iter().filter(|record| record.seconds > 0.0);
        let seconds: f64 = measured().map(|record| record.seconds).sum();
        let rate = |count: fn(&Record) -> u64, share| {
            hundredths(percentile(measured().map(|record| count(record) as f64 / record.seconds), share))
        };
        let listed = matches!(
            options.script,
            Script::Dog | Script::Social | Script::Economy | Script::Quest | Script::Adventure
        ) || options.account.is_some();
        let mut corrections = Corrections::default();
        records.iter().for_each(|record| corrections.add(&record.corrections));
        let mut did = BTreeMap::new();
        for (deed, count) in records.iter().flat_map(|record| &record.outcome.did) {
            *did.entry(deed.clone()).or_default() += count;
        }
        let outage = records.iter().map(|record| record.outage).max().unwrap_or_default();
        Ok(Self {
            connected,
            websockets: records.iter().filter(|record| record.used_websocket).count(),
            errors: failures().count(),
            error_causes,
            kills: records.iter().map(|record| record.outcome.kills).sum(),
            quests: records.iter().map(|record| record.outcome.quests).sum(),
            did,
            whispers: records.iter().map(|record| record.outcome.dealings.whispers).sum(),
            trades: records.iter().map(|record| record.outcome.dealings.trades).sum(),
            distant_trades: records.iter().map(|record| record.outcome.dealings.distant_trades).sum(),
            bytes_per_client_s: if seconds > 0.0 { (bytes as f64 / seconds).round() } else { 0.0 },
            updates_hz: rate(|record| record.counts.state_packets, 0.5),
            updates_hz_p5: rate(|record| record.counts.state_packets, 0.05),
            steps_hz: rate(|record| record.counts.steps, 0.5),
            in_view: median(records.iter().filter_map(|record| Some(record.in_view? as f64))) as usize,
            entering_seconds: hundredths(entering.as_secs_f64()),
            reconnects: records.iter().map(|record| record.counts.reconnects).sum(),
            redirects: records.iter().map(|record| record.counts.redirects).sum(),
            longest_outage_seconds: hundredths(outage.as_secs_f64()),
            round_trip_ms: median(records.iter().filter_map(|it| Some(it.round_trip?.as_millis() as f64))),
            correction_p99_cm: corrections.p99(),
            bots: records.into_iter().filter(|_| listed).map(|record| record.outcome).collect(),
        })
    }
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    percentile(values, 0.5)
}

/// The lower of two that are as near, and 0 of none.
fn percentile(values: impl Iterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values.get((values.len().saturating_sub(1) as f64 * share) as usize).copied().unwrap_or(0.0)
}

fn hundredths(value: f64) -> f64 {
    (value * 100.0).floor() / 100.0
}
