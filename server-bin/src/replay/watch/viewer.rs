//! One viewer's playhead.
//!
//! The shell sees an ordinary map instance whose ticks go on rising in real time. A paused one has empty
//! frames, a fast one the frames of several recorded ticks, and a seek is one tick in which everything changes.

use std::sync::Arc;
use std::time::Instant;

use throng_net::shard::{ClientId, InstanceId, Order};
use throng_schema::{Cell, Change, EntityId, Frames, Pose, Schema, Tick, decode};
use throng_sim::recording::{Playback, RecordingError};

use super::controls::{Content, Follow, Named, Pace, Player, Players, Playhead, Seek, Told};
use super::following::Following;
use super::refresh;
use crate::replay::roster::Roster;

/// The avatar while the map has no player. No entity has this id.
const CAMERA: EntityId = EntityId::from_bits(0);
/// The fastest pace, in percent of real time.
const FASTEST: u16 = 800;
/// Players that a viewer is offered to follow.
const PLAYERS: usize = 64;
/// Frames without a seek before the avatar is refreshed, which copies the map: so not while the slider is dragged.
const CALM_FRAMES: Tick = 6;

pub(super) struct Viewer {
    pub(super) playback: Playback,
    client: ClientId,
    roster: Roster,
    /// The shell's tick.
    shown: Tick,
    /// The shell has a mirror of it.
    is_open: bool,
    percent: u16,
    /// Hundredths of a tick that are due.
    owed: u16,
    seeking: Option<Tick>,
    players: Vec<EntityId>,
    following: Following,
    /// The shell's tick at which to tell the avatar's bags and the like anew.
    refresh_at: Option<Tick>,
    /// Whom the viewer is shown, and where that one stands.
    avatar: Option<EntityId>,
    pose: Pose,
    told: (Told<Content>, Told<Players>, Told<Playhead>),
}

impl Viewer {
    pub(super) fn new(client: ClientId, playback: Playback, from: Tick) -> Self {
        let [low, high] = playback.scene().bounds;
        Self {
            client,
            roster: Roster::of(&playback),
            playback,
            shown: 0,
            is_open: false,
            percent: 100,
            owed: 0,
            seeking: Some(from),
            players: Vec::new(),
            following: Following::default(),
            refresh_at: None,
            avatar: None,
            pose: Pose { position: low.midpoint(high), facing: 0 },
            told: Default::default(),
        }
    }

    pub(super) fn instance(client: ClientId) -> InstanceId {
        InstanceId(client.to_bits())
    }

    /// The shell has missed frames.
    pub(super) fn reopen(&mut self) {
        self.is_open = false;
        self.seeking.get_or_insert(self.playback.now());
    }

    pub(super) fn obey(&mut self, command: &str, payload: &[u8]) {
        let recording = self.playback.recording();
        match command {
            Seek::NAME => {
                self.seeking =
                    decode(payload).ok().map(|Seek { tick }| tick.clamp(recording.first(), recording.last()));
            }
            Pace::NAME => self.percent = decode(payload).map_or(0, |Pace { percent }| percent.min(FASTEST)),
            Follow::NAME => decode(payload)
                .into_iter()
                .for_each(|Follow { entity }| self.following.follow(entity, &self.roster)),
            _ => {}
        }
    }

    /// One tick of real time. What cannot be run by the deadline is slower, or waits for the next.
    pub(super) fn frame(&mut self, schema: &Schema, deadline: Instant) -> Result<Vec<Order>, RecordingError> {
        self.shown += 1;
        let mut frames = Frames::new(self.shown);
        let jumped = match self.seeking {
            Some(tick) => self.seek(tick, deadline, &mut frames)?,
            None => self.play(deadline, &mut frames).map(|()| false)?,
        };
        if jumped || frames.entries().any(|entry| entry.change != Change::Changed) {
            self.players = self.playback.players();
        }
        if !self.is_open && !jumped {
            return Ok(Vec::new());
        }
        let avatar = self.choose_avatar(&mut frames);
        let (client, instance, frames) = (self.client, Self::instance(self.client), Arc::new(frames));
        let content = Content { hash: self.playback.game().client_content().hash().into() };
        let mut orders = Vec::from_iter(self.told.0.tell(client, schema, content));
        orders.push(match std::mem::replace(&mut self.is_open, true) {
            true => Order::Frames { instance, frames },
            false => Order::Open { instance, scene: self.playback.scene().clone(), keyframe: frames },
        });
        let is_new = self.avatar.replace(avatar) != Some(avatar);
        if is_new {
            orders.push(Order::Enter { client, instance, avatar });
            (self.told.1, self.told.2) = Default::default();
        }
        if is_new || jumped || self.seeking.is_some() {
            self.refresh_at = Some(self.shown + CALM_FRAMES);
        }
        if self.refresh_at.take_if(|at| *at <= self.shown).is_some() && avatar != CAMERA {
            let events = refresh::ask(&self.playback, avatar)?.into_iter();
            orders.extend(events.map(|event| Order::Tell {
                client,
                event: event.kind,
                payload: event.payload,
            }));
        }
        // The one who is followed is always offered.
        let players =
            self.players.iter().enumerate().filter(|&(place, &id)| place < PLAYERS - 1 || id == avatar);
        let players = players.map(|(_, id)| id);
        let players = players
            .map(|&entity| Player { entity, name: self.roster.name(entity).unwrap_or_default().into() });
        orders.extend(self.told.1.tell(client, schema, Players { players: players.collect() }));
        let recording = self.playback.recording();
        let playhead = Playhead {
            tick: self.seeking.unwrap_or(self.playback.now()),
            first: recording.first(),
            last: recording.last(),
            percent: self.percent,
            diverged: self.playback.divergence().is_some(),
        };
        orders.extend(self.told.2.tell(client, schema, playhead));
        Ok(orders)
    }

    fn play(&mut self, deadline: Instant, frames: &mut Frames) -> Result<(), RecordingError> {
        self.owed += self.percent;
        for _ in 0..self.owed / 100 {
            let Some(output) = self.playback.step()? else { break };
            self.roster.apply(&output.frames);
            frames.merge(&output.frames, |_| true);
            if Instant::now() >= deadline {
                break;
            }
        }
        self.owed %= 100;
        if self.playback.now() == self.playback.recording().last() {
            self.percent = 0;
        }
        Ok(())
    }

    /// Returns whether it has arrived. Until then the viewer goes on seeing what it saw.
    fn seek(&mut self, tick: Tick, deadline: Instant, frames: &mut Frames) -> Result<bool, RecordingError> {
        self.playback.approach(tick)?;
        while self.playback.now() < tick && self.playback.step()?.is_some() {
            if Instant::now() >= deadline && self.playback.now() < tick {
                return Ok(false);
            }
        }
        let before = std::mem::replace(&mut self.roster, Roster::of(&self.playback));
        frames.merge(&self.playback.keyframe(), |_| true);
        for &gone in before.present.difference(&self.roster.present) {
            frames.push_entry(gone, Cell::default(), Change::Removed, Pose::default());
        }
        self.seeking = None;
        Ok(true)
    }

    /// Also adds the camera to the frames, or takes it away.
    fn choose_avatar(&mut self, frames: &mut Frames) -> EntityId {
        let avatar = self.following.choose(self.playback.now(), &self.roster, &self.players, self.avatar);
        let avatar = avatar.unwrap_or(CAMERA);
        let moves = frames.entries().filter(|entry| entry.id == avatar && entry.change != Change::Removed);
        self.pose = moves.last().map_or(self.pose, |entry| entry.pose);
        match (self.avatar == Some(CAMERA) && self.is_open, avatar == CAMERA) {
            (false, true) => frames.push_entry(CAMERA, Cell::default(), Change::Arrived, self.pose),
            (true, false) => frames.push_entry(CAMERA, Cell::default(), Change::Removed, self.pose),
            _ => {}
        }
        avatar
    }
}
