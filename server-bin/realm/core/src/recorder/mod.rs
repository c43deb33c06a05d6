//! Records a host's map instances. Each puts its batches on a spool, and a service with a thread of its
//! own writes them, so that no tick waits for a disk.

mod folder;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use throng_kernel::recording::{Batch, Detail, Tap, Writer};
use throng_kernel::region::{Dispatcher, Rerun, StepResult, Task};
use throng_kernel::{Game, Input, Output, Sim};
use throng_net::shard::InstanceId;
use throng_runtime::metrics::Metrics;
use throng_runtime::threads::lock;
use throng_runtime::{Address, Context, Module, RealmError, Routes, Stage, Time};
use throng_schema::Tick;

use crate::setup::Setup;
use folder::Folder;

/// Bytes that may wait for the disk. Past this, instances stop recording until half of it is written.
const SPOOL_BYTES: usize = 256 << 20;
/// How often the spool is emptied.
const POLL: Duration = Duration::from_millis(200);
/// How often a disk that goes on failing is logged.
const COMPLAINT: Duration = Duration::from_secs(60);

struct Job {
    instance: InstanceId,
    map: Arc<str>,
    batch: Batch,
    is_last: bool,
}

/// Beside the bus, since batches never leave the process.
pub(crate) struct Spool {
    detail: Detail,
    limit: usize,
    jobs: Mutex<Vec<Job>>,
    /// Each becomes a file of its own. A takeover adds one.
    reruns: Mutex<Vec<(InstanceId, Arc<str>, Rerun)>>,
    bytes: AtomicUsize,
    metrics: Arc<Metrics>,
}

fn address() -> Address {
    Address::new("recorder", 0)
}

/// `megabytes` are the limits of one file and of the folder.
pub(crate) fn start(
    setup: &mut Setup,
    path: &Path,
    megabytes: [usize; 2],
    every_tick: bool,
) -> Result<Arc<Spool>, RealmError> {
    let [part_bytes, total_bytes] = megabytes.map(|mb| (mb as u64) << 20);
    if part_bytes * 2 > total_bytes {
        return Err(RealmError::new("host.record_total_mb must be at least twice host.record_part_mb"));
    }
    let folder = Folder::create(path, total_bytes)
        .map_err(|error| RealmError(format!("{}: cannot record there: {error}", path.display())))?;
    let detail = if every_tick { Detail::EveryTick } else { Detail::Light };
    let spool = Arc::new(Spool::new(detail, SPOOL_BYTES, setup.parts.metrics.clone()));
    let shared = spool.clone();
    setup.helper(address(), Stage::Vault, move |service| {
        Ok(service.with(Recorder::new(shared.clone(), folder.clone(), part_bytes)))
    });
    Ok(spool)
}

impl Spool {
    fn new(detail: Detail, limit: usize, metrics: Arc<Metrics>) -> Self {
        let (jobs, reruns, bytes) = Default::default();
        Self { detail, limit, jobs, reruns, bytes, metrics }
    }

    fn push(&self, job: Job) {
        self.bytes.fetch_add(job.batch.bytes(), Relaxed);
        lock(&self.jobs).push(job);
    }
}

/// One instance's recording.
pub(crate) struct Tape {
    spool: Arc<Spool>,
    instance: InstanceId,
    map: Arc<str>,
    tap: Tap,
    stalled: bool,
}

impl Tape {
    pub(crate) fn new(spool: Arc<Spool>, instance: InstanceId, sim: &mut Sim) -> Self {
        let (map, tap) = (sim.scene().map.as_str().into(), Tap::new(sim, spool.detail));
        Self { spool, instance, map, tap, stalled: false }
    }

    pub(crate) fn record(&mut self, sim: &mut Sim, inputs: &[Input], output: &Output) {
        let waiting = self.spool.bytes.load(Relaxed);
        match self.stalled {
            true if waiting > self.spool.limit / 2 => return self.spool.metrics.ticks_unrecorded.add(1),
            true => self.tap.resume(sim),
            false => self.tap.record(sim, inputs, output),
        }
        self.hand_over(waiting);
    }

    fn hand_over(&mut self, waiting: usize) {
        let Some(batch) = self.tap.take() else { return };
        self.spool.push(Job { instance: self.instance, map: self.map.clone(), batch, is_last: false });
        self.stalled = waiting > self.spool.limit;
        if self.stalled {
            tracing::warn!(
                map = &*self.map,
                instance = self.instance.0,
                "the disk is too slow: recording pauses"
            );
        }
    }

    pub(crate) fn reloaded(&mut self, sim: &Sim) {
        if !self.stalled {
            self.tap.reloaded(sim);
        }
    }

    /// `sim` is `None` after a panic.
    pub(crate) fn finish(self, sim: Option<&mut Sim>) {
        let batch = self.tap.finish(sim.filter(|_| !self.stalled));
        self.spool.push(Job { instance: self.instance, map: self.map, batch, is_last: true });
    }
}

/// Of a seamless map.
impl Tape {
    pub(crate) fn unbegun(spool: Arc<Spool>, instance: InstanceId, map: &str) -> Self {
        Self { tap: Tap::unbegun(spool.detail), spool, instance, map: map.into(), stalled: false }
    }

    pub(crate) fn wish(&mut self, now: Tick) -> Option<Task> {
        if self.stalled && self.spool.bytes.load(Relaxed) <= self.spool.limit / 2 {
            (self.tap, self.stalled) = (Tap::unbegun(self.spool.detail), false);
        }
        self.tap.wish(now).filter(|_| !self.stalled)
    }

    pub(crate) fn follow(
        &mut self,
        map: &Dispatcher,
        game: &Game,
        task: &Task,
        inputs: &[Input],
        result: &mut StepResult,
    ) {
        if self.stalled {
            return self.spool.metrics.ticks_unrecorded.add(matches!(task, Task::Tick { .. }).into());
        }
        self.tap.follow(map, game, task, inputs, result);
        self.hand_over(self.spool.bytes.load(Relaxed));
    }

    /// Has the ticks up to `now` written at once.
    pub(crate) fn flush<M: Module>(&mut self, cx: &mut Context<M>, now: Tick) {
        if !self.stalled {
            self.tap.flush(now);
            self.hand_over(self.spool.bytes.load(Relaxed));
            cx.nudge(address());
        }
    }

    /// Has steps from before this tape's beginning recorded.
    pub(crate) fn make_up(&self, rerun: Rerun) {
        lock(&self.spool.reruns).push((self.instance, self.map.clone(), rerun));
    }

    pub(crate) fn end(self) {
        self.spool.push(Job { instance: self.instance, map: self.map, batch: self.tap.end(), is_last: true });
    }
}

struct Recorder {
    spool: Arc<Spool>,
    folder: Folder,
    part_bytes: u64,
    /// Each with the file that it last opened.
    writers: BTreeMap<InstanceId, (Writer<BufWriter<File>>, PathBuf)>,
    next_trim: Time,
    next_complaint: Time,
}

impl Module for Recorder {
    fn routes(_: &mut Routes<Self>) {}

    fn frame(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        self.empty_spool(cx.now);
        Some(cx.now + POLL)
    }

    /// The instances have stopped by now.
    fn stop(&mut self, cx: &mut Context<Self>) {
        self.next_trim = cx.now;
        self.empty_spool(cx.now);
    }
}

impl Recorder {
    fn new(spool: Arc<Spool>, folder: Folder, part_bytes: u64) -> Self {
        let (writers, next_trim, next_complaint) = Default::default();
        Self { spool, folder, part_bytes, writers, next_trim, next_complaint }
    }

    fn empty_spool(&mut self, now: Time) {
        let jobs = std::mem::take(&mut *lock(&self.spool.jobs));
        for job in jobs {
            let (bytes, instance, is_last) = (job.batch.bytes(), job.instance, job.is_last);
            let written = self.write(now, job);
            self.complain(now, written);
            self.spool.bytes.fetch_sub(bytes, Relaxed);
            if is_last {
                self.writers.remove(&instance);
            }
        }
        let reruns = std::mem::take(&mut *lock(&self.spool.reruns));
        for (instance, map, rerun) in reruns {
            let written = rerun.record(self.spool.detail).map_err(std::io::Error::other).and_then(|batch| {
                let open = |tick| Ok(BufWriter::new(self.folder.open(&map, instance, now, tick)?.0));
                Writer::new(u64::MAX).write(batch, open)
            });
            self.complain(now, written);
        }
        if now >= self.next_trim {
            self.next_trim = now + folder::TRIM;
            let trimmed = self.folder.trim(self.writers.values().map(|(_, path)| &**path).collect());
            self.complain(now, trimmed);
        }
    }

    fn write(&mut self, now: Time, Job { instance, map, batch, .. }: Job) -> std::io::Result<()> {
        let new = || (Writer::new(self.part_bytes), PathBuf::new());
        let ((writer, path), mut began) = (self.writers.entry(instance).or_insert_with(new), false);
        let written = writer.write(batch, |tick| {
            let file;
            ((file, *path), began) = (self.folder.open(&map, instance, now, tick)?, true);
            Ok(BufWriter::new(file))
        });
        if began && written.is_err() {
            // A full disk would otherwise gather a stump for every checkpoint.
            folder::remove_if_useless(path);
        }
        written
    }

    fn complain(&mut self, now: Time, outcome: std::io::Result<()>) {
        let Err(error) = outcome else { return };
        self.spool.metrics.recording_failures.add(1);
        if now >= self.next_complaint {
            self.next_complaint = now + COMPLAINT;
            tracing::warn!(folder = %self.folder.path.display(), %error, "cannot record; play goes on");
        }
    }
}

#[cfg(test)]
mod tests {
    use throng_sim::recording::{Ending, Playback, Recording};
    use throng_sim::{Assets, Game, Join, Plugins};

    use super::*;

    #[test]
    fn a_disk_that_lags_costs_a_gap_and_no_memory_and_one_that_fails_costs_no_more_than_its_outage() {
        let (root, metrics) = (tempfile::tempdir().unwrap(), Arc::<Metrics>::default());
        let path = root.path().join("tapes");
        let spool = Arc::new(Spool::new(Detail::Light, 4000, metrics.clone()));
        let mut recorder = Recorder::new(spool.clone(), Folder::create(&path, 1 << 30).unwrap(), 1);
        let game = Game::load(Plugins::stock(), Assets::from_files(throng_assets::files())).unwrap();
        let mut sim = Sim::new(&game, "plaza", 1).unwrap();
        let mut tape = Tape::new(spool.clone(), InstanceId(7), &mut sim);
        let mut most = 0;
        for tick in 1..=1500u64 {
            let inputs = match tick {
                1 => vec![Input::Join(Box::new(Join::new(1, "Ada")))],
                _ => sim.entities().into_iter().map(|avatar| Input::Save { avatar }).collect(),
            };
            let output = sim.tick(&inputs);
            tape.record(&mut sim, &inputs, &output);
            most = most.max(spool.bytes.load(Relaxed));
            match tick {
                100..600 => continue,
                800 => {
                    std::fs::rename(&path, root.path().join("away")).unwrap();
                    std::fs::write(&path, "in the way").unwrap();
                }
                1100 => {
                    std::fs::remove_file(&path).unwrap();
                    std::fs::rename(root.path().join("away"), &path).unwrap();
                }
                _ => {}
            }
            recorder.empty_spool(Time(Duration::from_millis(tick * 33)));
        }
        tape.finish(Some(&mut sim));
        recorder.empty_spool(Time(Duration::from_secs(50)));
        assert!(most < 10_000 && metrics.ticks_unrecorded.get() > 200, "{most}");
        assert!(metrics.recording_failures.get() >= 2 && recorder.writers.is_empty());

        let parts = std::fs::read_dir(&path).unwrap().map(|entry| {
            let recording = Recording::read(File::open(entry.unwrap().path()).unwrap()).unwrap();
            let mut playback = Playback::new(&recording, Plugins::stock(), 1).unwrap();
            while playback.step().unwrap().is_some() {}
            assert_eq!(playback.divergence(), None);
            (recording.first(), (recording.last(), recording.ending()))
        });
        let parts: BTreeMap<_, _> = parts.collect();
        assert_eq!(Vec::from_iter(parts.range(601..).map(|part| *part.0)), [601, 751, 1201, 1351]);
        assert_eq!((parts[&0].1, parts[&1351]), (Ending::Finished, (1500, Ending::Finished)));
    }
}
