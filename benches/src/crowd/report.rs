//! The figures of a run of a crowd.

use serde::{Deserialize, Serialize};

use super::{
    quality::{Band, DrawnError},
    recording::RecordingCost,
};

/// What a run found. Times are CPU time on one thread, and elapsed time on more.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    /// Avatars, each with a client.
    pub avatars: usize,
    /// Entities that a client could see, on the whole map.
    pub entities: usize,
    /// The median tick.
    pub tick_ms_median: f64,
    /// The 99th percentile.
    pub tick_ms_p99: f64,
    /// The median tick in elapsed time, on any number of threads.
    pub elapsed_ms_median: f64,
    /// The state's hash after the last timed tick.
    pub hash: String,
    /// The simulation's part of the median tick; the rest is replication.
    pub sim_ms_median: f64,
    /// The part of the mean simulation in which other threads could not help. On one thread it is all.
    pub sim_serial_ms: f64,
    /// The 99th percentile of the ticks before, while clients arrived and their first views filled.
    pub filling_ms_p99: f64,
    /// Seconds until the last clients to arrive held everything in their radius.
    pub first_view_s: f64,
    /// The same for everything within 10 m.
    pub near_view_s: f64,
    /// How far off the observers drew the entities in view, by distance.
    pub drawn_error: Vec<DrawnError>,
    /// A tick with no players on the map, in microseconds.
    pub empty_tick_us: f64,
    /// The mean state packet.
    pub bytes_per_client_tick: f64,
    /// Entities that took a turn, and events, in the mean tick.
    pub awake: f64,
    /// See `awake`.
    pub events: f64,
    /// The most that the process grew, observers and buffers included, over the clients. Linux only.
    pub memory_per_client: Option<f64>,
    /// The longest that a change of health in view went unseen by an observer.
    pub stalest_ms: f64,
    /// The same by distance, beginning with each observer's nearest 32.
    pub staleness: Vec<Band>,
    /// The worst error of a position that was at rest once the players had stopped, and at full rate in any tick.
    pub position_error_cm: f64,
    /// Once the players had stopped, each observer came to hold exactly what it should.
    pub converged: bool,
    /// What recording cost, if it was asked for.
    pub recording: Option<RecordingCost>,
}
