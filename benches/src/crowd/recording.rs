//! What recording adds to a crowd's ticks. The writer runs on the tick's thread here, so that it is timed too.

use std::{
    fs::File,
    io::{BufWriter, Seek},
};

use anyhow::{Context, Result, ensure};
use cpu_time::ThreadTime;
use serde::{Deserialize, Serialize};
use throng_sim::{
    Input, Output, Plugins, Sim,
    recording::{Detail, Playback, Recording, Tap, Writer},
};

use super::{Tick, workload::TICK_MS};

/// The cost of recording, over the timed ticks.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RecordingCost {
    /// What the tick's thread spends on inputs, digests, hashes and checkpoints, in percent of the ticks without it.
    pub tick_percent: f64,
    /// The same with the writer, which in a server has its own thread.
    pub total_percent: f64,
    /// The most that one tick spent on it, which is a checkpoint.
    pub worst_ms: f64,
    /// Checkpoints in the timed ticks.
    pub checkpoints: usize,
    /// How fast the file grew.
    pub bytes_per_s: f64,
}

/// One tick's part.
#[derive(Default)]
pub(super) struct Spent {
    pub(super) tap_ms: f64,
    writer_ms: f64,
    file_bytes: u64,
}

pub(super) struct Recorder {
    tap: Tap,
    writer: Writer<BufWriter<File>>,
    file: File,
}

impl Recorder {
    pub(super) fn new(sim: &mut Sim) -> Result<Self> {
        Ok(Self {
            tap: Tap::new(sim, Detail::Light),
            writer: Writer::new(u64::MAX),
            file: tempfile::tempfile()?,
        })
    }

    pub(super) fn record(&mut self, sim: &mut Sim, inputs: &[Input], output: &Output) -> Result<Spent> {
        let start = ThreadTime::now();
        self.tap.record(sim, inputs, output);
        let batch = self.tap.take();
        let (tap_ms, mut writer_ms) = (start.elapsed().as_secs_f64() * 1e3, 0.0);
        if let Some(batch) = batch {
            self.writer.write(batch, |_| self.file.try_clone().map(BufWriter::new))?;
            writer_ms = start.elapsed().as_secs_f64() * 1e3 - tap_ms;
        }
        Ok(Spent { tap_ms, writer_ms, file_bytes: self.file.stream_position()? })
    }

    /// Call it right after the timed ticks. It fails unless the file replays to the map's hash.
    pub(super) fn finish(mut self, sim: &mut Sim, plugins: Plugins, ticks: &[Tick]) -> Result<RecordingCost> {
        self.writer.write(self.tap.finish(Some(sim)), |_| self.file.try_clone().map(BufWriter::new))?;
        self.file.rewind()?;
        let recording = Recording::read(&self.file)?;
        let timed = sim.now() - ticks.len() as u64;
        // The last is the one that ends the file.
        let checkpoints = recording.checkpoints().filter(|checkpoint| checkpoint.0 > timed).count() - 1;
        ensure!(checkpoints > 0, "no checkpoint fell in the timed ticks; give more --ticks");
        let mut playback = Playback::new(&recording, plugins, 1)?;
        while playback.step()?.is_some() {}
        ensure!(playback.hash() == sim.hash(), "the replay differs: {:?}", playback.divergence());

        let sum = |read: fn(&Tick) -> f64| ticks.iter().map(read).sum::<f64>();
        let (tap, plain) = (sum(|tick| tick.recording.tap_ms), sum(|tick| tick.ms - tick.recording.tap_ms));
        let (first, last) = ticks.first().zip(ticks.last()).context("no tick was timed")?;
        let bytes = last.recording.file_bytes - first.recording.file_bytes;
        Ok(RecordingCost {
            tick_percent: 100.0 * tap / plain,
            total_percent: 100.0 * (tap + sum(|tick| tick.recording.writer_ms)) / plain,
            worst_ms: ticks.iter().map(|tick| tick.recording.tap_ms).fold(0.0, f64::max),
            checkpoints,
            bytes_per_s: bytes as f64 * 1e3 / (ticks.len() as f64 * TICK_MS),
        })
    }
}
