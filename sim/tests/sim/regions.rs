//! A seamless map without a bus: cells that move, regions that are rebuilt, views, and the density cap.

use std::collections::BTreeMap;

use glam::Vec3Swizzles;
use throng_schema::{Change, EntityId, Frames, Pose, decode};
use throng_sim::{
    Game, Input, Notice, Plugins, Sim,
    recording::{Detail, Playback, Recording, Tap, Writer},
    region::{Blob, Dispatcher, FrameMerger, Layout, Region, Step, StepResult, Task, members},
};

use crate::{
    determinism::{ARENA, RECORDINGS, Tick},
    host::{Host, game},
};

struct Cluster {
    game: Game,
    dispatcher: Dispatcher,
    regions: Vec<Region>,
    checkpoints: (Layout, Vec<Blob>),
    steps: Vec<Step>,
    /// By step, sender and receiver.
    borders: BTreeMap<(u64, u8, u8), Blob>,
    merger: FrameMerger,
}

impl Cluster {
    fn new(game: &Game) -> Self {
        let (dispatcher, first) =
            Dispatcher::begin(game, "arena", 77, &[(0, 1.0), (1, 1.0), (2, 1.0)]).unwrap();
        let checkpoints = (dispatcher.layout().clone(), vec![first; 4]);
        let (regions, steps, borders, merger) = Default::default();
        let mut cluster =
            Self { game: game.clone(), dispatcher, regions, checkpoints, steps, borders, merger };
        cluster.regions = (0..4).map(|number| cluster.rebuild(number)).collect();
        cluster
    }

    fn cross(borders: &BTreeMap<(u64, u8, u8), Blob>, step: &Step, number: u8, region: &mut Region) {
        members(step.senders(number))
            .for_each(|sender| region.cross(&borders[&(step.number - 1, sender, number)]).unwrap());
    }

    fn rebuild(&self, number: u8) -> Region {
        let (layout, checkpoints) = &self.checkpoints;
        let mut region =
            Region::restore(&self.game, number, layout.clone(), &checkpoints[usize::from(number)]).unwrap();
        for step in self.steps.iter().filter(|step| step.number > layout.step) {
            Self::cross(&self.borders, step, number, &mut region);
            region.run(&step.share(number), &self.game).unwrap();
        }
        region
    }

    fn run(&mut self, step: Step) -> StepResult {
        let mut reports = Vec::new();
        for (number, region) in (0..).zip(&mut self.regions) {
            Self::cross(&self.borders, &step, number, region);
            let outcome = region.run(&step.share(number), &self.game).unwrap();
            self.borders.extend(outcome.borders.into_iter().map(|(to, it)| ((step.number, number, to), it)));
            outcome.pieces.into_iter().for_each(|piece| self.merger.take(piece));
            if let Some(checkpoint) = outcome.checkpoint {
                (self.checkpoints.0, self.checkpoints.1[usize::from(number)]) =
                    (region.layout().clone(), checkpoint);
            }
            reports.push((number, outcome.report));
        }
        self.steps.push(step);
        self.dispatcher.absorb(reports)
    }

    fn ask(&mut self, task: Task) -> StepResult {
        let step = self.dispatcher.step(task);
        self.run(step)
    }

    /// Moves cells at random, takes checkpoints, and loses regions.
    fn shake(&mut self, rng: &mut fastrand::Rng) {
        let cells = self.dispatcher.layout().owners.len();
        match rng.u8(..12) {
            0..=3 => {
                let moves: BTreeMap<_, _> = (0..5).map(|_| (rng.usize(..cells), rng.u8(..4))).collect();
                self.ask(Task::Move(moves.into_iter().collect()));
            }
            4 => _ = self.ask(Task::Checkpoint),
            5 => {
                let lost = rng.u8(..4);
                self.regions[usize::from(lost)] = self.rebuild(lost);
            }
            _ => {}
        }
    }
}

#[test]
fn regions_whose_cells_move_and_which_are_rebuilt_match_one_node_and_so_does_their_recording() {
    let recording = &RECORDINGS[1];
    let (mut sim, mut cluster) = (recording.start(), Cluster::new(&recording.game));
    let (mut rng, mut tap, mut migrations) =
        (fastrand::Rng::with_seed(3), Tap::unbegun(Detail::EveryTick), 0);
    let mut relays = Vec::new();
    for (index, Tick { mut inputs, .. }) in
        decode::<Vec<Tick>>(&recording.bytes).unwrap().into_iter().enumerate()
    {
        cluster.shake(&mut rng);
        while let Some(task) = tap.wish(sim.now()) {
            let mut result = cluster.ask(task.clone());
            assert!(result.hash().is_none_or(|hash| hash == sim.hash()), "after tick {index}");
            tap.follow(&cluster.dispatcher, &cluster.game, &task, &[], &mut result);
        }
        // The cap makes this another run than the recorded one.
        inputs.retain(|input| !matches!(input, Input::Relay(_)));
        inputs.append(&mut relays);
        inputs.extend((index == 300).then_some(Input::Density { cap: Some(4) }));
        let step = cluster.dispatcher.tick(&mut inputs, Vec::new(), true);
        let (task, mut result) = (step.task.clone(), cluster.run(step));
        assert_eq!(result.notices, sim.tick(&inputs).notices, "at tick {}", index + 1);
        tap.follow(&cluster.dispatcher, &cluster.game, &task, &inputs, &mut result);
        migrations += result.migrations;
        relays.extend(result.notices.into_iter().filter_map(|notice| match notice {
            Notice::Relay(relay) => Some(Input::Relay(relay)),
            _ => None,
        }));
    }
    assert!(migrations > 50, "{migrations}");

    let mut file = Vec::new();
    let mut out = Some(&mut file);
    Writer::new(u64::MAX).write(tap.end(), |_| Ok(out.take().unwrap())).unwrap();
    let mut playback =
        Playback::new(&Recording::read(&file[..]).unwrap(), crate::determinism::wild(), 1).unwrap();
    while playback.step().unwrap().is_some() {}
    assert_eq!(
        (playback.divergence().cloned(), playback.now(), playback.hash()),
        (None, sim.now(), sim.hash())
    );
}

type Told = BTreeMap<EntityId, (Pose, BTreeMap<u16, Vec<u8>>)>;

fn absorb(world: &mut Told, frames: &Frames) {
    for entry in frames.entries() {
        match entry.change {
            Change::Arrived => _ = world.insert(entry.id, Default::default()),
            Change::Changed => {}
            Change::Removed => {
                world.remove(&entry.id);
                continue;
            }
            _ => continue,
        }
        let known = world.get_mut(&entry.id).expect("it has arrived before it changes");
        known.0 = entry.pose;
        for (field, value) in entry.fields {
            known.1.remove(&field.0);
            known.1.extend(value.map(|value| (field.0, value.to_vec())));
        }
    }
}

#[test]
fn a_view_holds_what_its_player_may_see_and_not_the_whole_map() {
    let near_sighted =
        ARENA.replace("entry_radius = 45", "entry_radius = 45\ninner_radius = 10\nouter_radius = 20");
    let mut host = Host::on(game(Plugins::stock(), &near_sighted), "arena", 77);
    let (mut cluster, mut rng, mut held) =
        (Cluster::new(&host.game), fastrand::Rng::with_seed(5), Told::new());
    let (mut avatar, mut unseen, mut forgotten) = (None, 0, 0);
    host.ask_to_join(|_| ());
    for tick in 0..400 {
        cluster.shake(&mut rng);
        if let Some(avatar) = avatar {
            host.step_in(avatar, (tick / 100) as u8, 9000, 255);
            let to = [[45.0, 0.0, 0.0], [-22.0, 0.0, -20.0]][tick / 100 % 2].into();
            (tick % 100 == 99).then(|| host.tell(avatar, &throng_sim::Summon { to }));
        }
        host.inputs.sort_by_key(|input| matches!(input, Input::Command { .. }));
        let views = cluster.dispatcher.aim([9].into_iter(), |_| Some(9));
        let step = cluster.dispatcher.tick(&mut host.tick(), views, false);
        for notice in cluster.run(step).notices {
            avatar = if let Notice::Joined { avatar, .. } = notice { Some(avatar) } else { avatar };
        }
        let ((frames, is_keyframe), before) = (cluster.merger.next_frames().unwrap(), held.len());
        assert_eq!(is_keyframe, tick == 0);
        absorb(&mut held, &frames);
        forgotten += before.saturating_sub(held.len());

        let mut all = Told::new();
        absorb(&mut all, &host.sim.keyframe());
        assert!(tick == 0 || held.contains_key(&avatar.unwrap()), "a teleport keeps it in the view");
        let Some(here) = host.sim.pose(avatar.unwrap()).filter(|_| tick > 0) else { continue };
        for (id, truth) in &all {
            let is_near = truth.0.position.xz().distance(here.position.xz()) <= 20.0;
            assert!(!is_near || held.get(id) == Some(truth), "{id} at tick {tick}");
        }
        unseen += all.keys().filter(|id| !held.contains_key(id)).count();
    }
    assert!(unseen > 1000 && forgotten > 5, "{unseen} {forgotten}");
}

#[test]
fn a_full_cell_refuses_entry_and_lets_players_leave() {
    let mut host = Host::on(
        game(Plugins::stock(), "[map.small]\nextends = 'plaza'\ninteraction_range = 25\ncell_size = 30"),
        "small",
        1,
    );
    let border = host.sim.scene().bounds[0].x + 30.0;
    let inside = [0, 1].map(|_| host.join([border + 0.5, 0.0, 0.0]));
    let outside = host.join([border - 0.5, 0.0, 0.0]);
    host.inputs.push(Input::Density { cap: Some(2) });
    let walk = |host: &mut Host, avatar, heading| {
        for _ in 0..10 {
            host.step(avatar, heading);
            host.tick();
        }
        host.position(avatar).x > border
    };
    assert!(!walk(&mut host, outside, 16_384));

    host.ask_to_join(|join| join.at = Some([border + 1.0, 0.0, 0.0].into()));
    host.tick();
    assert!(matches!(host.notices.last(), Some(Notice::Crowded { .. })));
    host.sim = Sim::restore(&host.game, &host.sim.snapshot()).unwrap();
    assert!(!walk(&mut host, outside, 16_384), "a snapshot keeps the cap");

    assert!(!walk(&mut host, inside[0], 49_152));
    assert!(walk(&mut host, outside, 16_384));
}
