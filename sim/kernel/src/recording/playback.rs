//! Runs a recording, and checks each tick against it.

use std::ops::Range;

use throng_schema::{Cell, EntityId, Frames, Scene, Tick, decode};

use super::{
    Divergence, RULES_VERSION, Recording,
    RecordingError::{self, Malformed},
    digest::{Digest, Numbering, Own},
    editions::Editions,
    format::Row,
    reader::Chunk,
    rules::{Translation, caveat},
};
use crate::{
    Game, Input, Notice, Output, PluginSet, Profile, Relay, Sim, Snapshot, Stopwatch, limits::REGIONS,
};

/// The index of the first state among a recording's chunks.
const FIRST_STATE: usize = 1;

/// Sorted by [`Notice::order`].
type Relays = Vec<((u8, u64, Tick, u32), Relay)>;

/// A recording that is being run. Its notices are for reading: the answers to them are recorded already.
pub struct Playback {
    editions: Editions,
    game: Game,
    scene: Scene,
    nodes: usize,
    translation: Option<Translation>,
    sim: Sim,
    now: Tick,
    /// The next chunk to read.
    next: usize,
    reloads: usize,
    /// What is left of the chunk of ticks that is being run, and the last tick that it covers.
    rows: Range<usize>,
    through: Tick,
    /// The last tick's own relays. `None` at a checkpoint
    /// that was restored: those that were under way are then in the recording alone.
    relays: Option<Relays>,
    agreed_until: Option<Tick>,
    divergence: Option<Divergence>,
}

impl Playback {
    /// Stands at the recording's first state, on 1 to [`REGIONS`] nodes. Cells that share a side
    /// are on different nodes.
    pub fn new(
        recording: &Recording,
        plugins: impl Into<PluginSet>,
        nodes: usize,
    ) -> Result<Self, RecordingError> {
        Self::of(Editions::new(recording, plugins.into(), None)?, nodes)
    }

    pub(super) fn of(mut editions: Editions, nodes: usize) -> Result<Self, RecordingError> {
        let (game, nodes) = (editions.at(FIRST_STATE)?, nodes.clamp(1, REGIONS));
        let translation = Translation::new(&editions.recording.0.opening, &game);
        let sim = sim_at(FIRST_STATE, &editions, &game, translation.as_ref())?;
        let mut playback = Self {
            scene: sim.scene().clone(),
            now: editions.recording.first(),
            through: editions.recording.first(),
            sim: spread(sim, nodes)?,
            editions,
            game,
            nodes,
            translation,
            next: FIRST_STATE,
            reloads: 0,
            rows: 0..0,
            relays: None,
            agreed_until: None,
            divergence: None,
        };
        playback.read_on()?;
        Ok(playback)
    }

    /// Runs the next tick. `None` at the end.
    pub fn step(&mut self) -> Result<Option<Output>, RecordingError> {
        self.step_with(|_| ())
    }

    pub(super) fn step_with(
        &mut self,
        edit: impl FnOnce(&mut Vec<Input>),
    ) -> Result<Option<Output>, RecordingError> {
        if self.now == self.through {
            return Ok(None);
        }
        let mut rows = &self.editions.recording.0.bytes[self.rows.clone()];
        let (mut inputs, mut digest) = (Vec::<Input>::new(), Digest::default());
        if let Some(row) = Row::take(&mut rows).filter(|row| row.tick == self.now + 1) {
            (inputs, digest) = (decode(row.inputs).map_err(|_| Malformed("a tick's inputs"))?, row.digest);
            self.rows.start = self.rows.end - rows.len();
        }
        if let Some(translation) = &self.translation {
            inputs.retain_mut(|input| translation.input(input));
        }
        if let Some(own) = self.relays.take() {
            self.use_own_relays(own, &mut inputs);
        }
        edit(&mut inputs);

        let output = self.sim.tick(&inputs);
        self.now += 1;
        let relays = output.notices.iter().filter_map(|notice| match notice {
            Notice::Relay(relay) => Some((notice.order(), relay.clone())),
            _ => None,
        });
        self.relays = Some(relays.collect());
        let numbering = self.translation.as_ref().map_or(&Own as &dyn Numbering, |it| it);
        if self.divergence.is_none() && self.verifies() && Digest::as_in(&output.frames, numbering) != digest
        {
            let mut divergence = Divergence::at(self.now, self.agreed_until);
            divergence.blame_frames(&digest, &output.frames, self.sim.entities(), &self.game, numbering);
            self.divergence = Some(divergence);
        }
        if self.now == self.through {
            self.read_on()?;
        }
        Ok(Some(output))
    }

    /// A recorded relay would carry the recorded state into the replay, and hide a difference.
    fn use_own_relays(&self, own: Relays, inputs: &mut Vec<Input>) {
        if self.translation.is_some() || !self.verifies() {
            inputs.retain(|input| !matches!(input, Input::Relay(_)));
            inputs.splice(..0, own.into_iter().map(|(_, relay)| Input::Relay(relay)));
            return;
        }
        for input in inputs {
            let Input::Relay(relay) = input else { continue };
            let key = Notice::Relay(relay.clone()).order();
            let twins = own[own.partition_point(|own| own.0 < key)..].iter().take_while(|own| own.0 == key);
            if let [(_, twin)] = twins.collect::<Vec<_>>()[..] {
                *relay = twin.clone();
            }
        }
    }

    /// Takes the checkpoints and reloads that come before the next tick.
    fn read_on(&mut self) -> Result<(), RecordingError> {
        let recording = self.recording().clone();
        while let Some(chunk) = recording.0.chunks.get(self.next) {
            let index = self.next;
            self.next += 1;
            match *chunk {
                Chunk::Content(_) => {
                    (self.game, self.reloads) = (self.editions.at(index)?, self.reloads + 1);
                    self.sim.reload(&self.game)?;
                }
                // Another version's state has another form, so only what clients saw can be compared.
                Chunk::State { hash, .. }
                    if self.verifies() && recording.rules_version() == RULES_VERSION =>
                {
                    self.verify(index, hash)
                }
                Chunk::State { .. } => {}
                Chunk::Ticks { through, ref rows } => {
                    (self.through, self.rows) = (through, rows.clone());
                    break;
                }
            }
        }
        Ok(())
    }

    fn verifies(&self) -> bool {
        self.editions.change.is_none()
    }

    fn verify(&mut self, index: usize, hash: u64) {
        match &self.divergence {
            Some(divergence) if divergence.compared_at.is_some() => return,
            None if self.sim.hash() == hash => {
                return self.agreed_until = Some(self.now);
            }
            _ => {}
        }
        let recorded = snapshot_at(index, self.recording(), self.translation.as_ref()).ok();
        let replayed = self.sim.snapshot();
        let divergence = self.divergence.get_or_insert(Divergence::at(self.now, self.agreed_until));
        divergence.blame_state(self.now, recorded, &replayed, &self.game);
    }

    /// Goes to a tick, or as near as the recording reaches, by way of the last checkpoint before it.
    /// Ticks that it jumps over are not checked.
    pub fn seek(&mut self, tick: Tick) -> Result<(), RecordingError> {
        self.approach(tick)?;
        while self.now < tick && self.step()?.is_some() {}
        Ok(())
    }

    /// The quick part of a [`seek`](Self::seek), which leaves the steps to the caller.
    pub fn approach(&mut self, tick: Tick) -> Result<(), RecordingError> {
        let tick = tick.max(self.recording().first());
        let states = self.recording().0.chunks.iter().enumerate().rev();
        let mut states = states.filter_map(|(index, chunk)| match *chunk {
            Chunk::State { tick: at, .. } if at <= tick => Some((index, at)),
            _ => None,
        });
        let nearest = states.next().expect("the first state is early enough");
        // Other rules may not read the recorded state, and what they do is not what it holds.
        let (index, at) =
            if self.caveat().is_some() { (FIRST_STATE, self.recording().first()) } else { nearest };
        if !(at..=tick).contains(&self.now) {
            (self.game, self.reloads) = (self.editions.at(index)?, self.recording().reloads_before(index));
            self.sim =
                spread(sim_at(index, &self.editions, &self.game, self.translation.as_ref())?, self.nodes)?;
            (self.now, self.through, self.next, self.relays) = (at, at, index, None);
            self.read_on()?;
        }
        Ok(())
    }

    /// What it runs.
    pub fn recording(&self) -> &Recording {
        &self.editions.recording
    }

    /// The content that the next tick will have.
    pub fn game(&self) -> &Game {
        &self.game
    }

    /// What observers must know of the map.
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// The last tick that ran.
    pub fn now(&self) -> Tick {
        self.now
    }

    /// As [`Sim::hash`].
    pub fn hash(&mut self) -> u64 {
        self.sim.hash()
    }

    /// As [`Sim::keyframe`].
    pub fn keyframe(&self) -> Frames {
        self.sim.keyframe()
    }

    /// A copy of the map as it is now, to ask questions of. What is done to it is no part of the playback.
    pub fn fork(&self) -> Result<Sim, RecordingError> {
        Ok(Sim::restore(&self.game, &self.sim.snapshot())?)
    }

    /// Times the ticks from here to the next jump, for [`take_profile`](Self::take_profile).
    pub fn set_stopwatch(&mut self, stopwatch: &Stopwatch) {
        self.sim.set_stopwatch(stopwatch);
    }

    /// As [`Sim::set_workers`], from here to the next jump.
    pub fn set_workers(&mut self, workers: &crate::Workers) {
        self.sim.set_workers(workers);
    }

    /// As [`Sim::take_profile`].
    pub fn take_profile(&mut self) -> Profile {
        self.sim.take_profile()
    }

    /// The avatars of players, sorted.
    pub fn players(&self) -> Vec<EntityId> {
        self.sim.players()
    }

    /// How many of the recording's reloads come before the next tick.
    pub fn reloads(&self) -> usize {
        self.reloads
    }

    /// How many times an entity has changed node since the start or the last jump.
    pub fn migrations(&self) -> u64 {
        self.sim.migrations()
    }

    /// Where it first differed from the recording, if it has.
    pub fn divergence(&self) -> Option<&Divergence> {
        self.divergence.as_ref()
    }

    /// Why this build is not bound to give the recorded hashes, if there is a reason.
    pub fn caveat(&self) -> Option<String> {
        caveat(&self.recording().0.opening, &self.game)
    }
}

fn snapshot_at(
    index: usize,
    recording: &Recording,
    translation: Option<&Translation>,
) -> Result<Snapshot, RecordingError> {
    let mut snapshot = recording.image(index)?.snapshot()?;
    translation.iter().for_each(|translation| snapshot.translate(*translation));
    Ok(snapshot)
}

fn sim_at(
    index: usize,
    editions: &Editions,
    game: &Game,
    translation: Option<&Translation>,
) -> Result<Sim, RecordingError> {
    let (recording, opening) = (&editions.recording, &editions.recording.0.opening);
    if index == FIRST_STATE && opening.fresh {
        return Ok(Sim::new(game, &opening.map, opening.seed)?);
    }
    let recorded = if editions.change.is_some() { &editions.unchanged(index)? } else { game };
    let mut sim = Sim::restore(recorded, &snapshot_at(index, recording, translation)?.claimed_by(recorded))?;
    sim.reload(game)?;
    Ok(sim)
}

fn spread(sim: Sim, nodes: usize) -> Result<Sim, RecordingError> {
    let owner = |cell: Cell| (usize::from(cell.x) + usize::from(cell.z) * nodes.isqrt()) % nodes;
    Ok(if nodes == 1 { sim } else { Sim::split(sim.game(), &sim.snapshot(), owner)? })
}
