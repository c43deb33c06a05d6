//! How far off a crowd is drawn, and how soon its changes show.

use glam::{Vec3, Vec3Swizzles};
use throng_bots::Festival;
use throng_net::replication::DEFAULT_BUDGET;
use throng_schema::{EntityId, encode};
use throng_terrain::direction_of;

use crate::stage::*;

/// The metres at which each band begins.
const BANDS: [f32; 5] = [0.0, 5.0, 10.0, 20.0, 40.0];

pub(crate) struct Crowd {
    pub(crate) stage: Stage,
    pub(crate) movers: Vec<(EntityId, Festival)>,
    /// They strike the first client in every tick.
    attackers: Vec<EntityId>,
    /// A tenth are in a jump of 1.1 m at any time.
    jumps: bool,
}

impl Crowd {
    /// The first few are clients, who begin together and hold everyone.
    pub(crate) fn new(count: usize, clients: usize) -> Self {
        let mut stage = Stage::new(60.0, 90.0, 120.0, 6);
        let mut place =
            |index| if index < clients { Vec3::X * index as f32 } else { stage.anywhere().with_y(0.0) };
        let places = Vec::from_iter((0..count).map(&mut place));
        let movers =
            Vec::from_iter(places.into_iter().map(|at| (stage.spawn(at), Festival::new(stage.rng.u16(..)))));
        movers[..clients].iter().for_each(|mover| _ = stage.watch(mover.0));
        let mut crowd = Self { stage, movers, attackers: Vec::new(), jumps: false };
        (0..count / 40 + 150).for_each(|_| crowd.tick());
        crowd
    }

    /// Everyone moves, and a tenth change health.
    pub(crate) fn act(&mut self) {
        let stage = &mut self.stage;
        self.attackers.iter().for_each(|&attacker| stage.emit(HIT, self.movers[0].0, Some(attacker), 1));
        for (index, (id, festival)) in self.movers.iter_mut().enumerate() {
            let (heading, pace) = festival.step(stage.position(*id).xz(), 30.0, &mut stage.rng);
            let step = direction_of(heading) * f32::from(pace) / 255.0 / 6.0;
            stage.things.get_mut(id).unwrap().pose.facing = heading;
            let airborne = ((37 * index as u64 + stage.mirror.tick()) % 190) as f32;
            let height = if self.jumps {
                (0.221 * airborne - airborne * (airborne + 1.0) / 90.0).max(0.0)
            } else {
                0.0
            };
            stage.put(*id, (stage.position(*id).xz() + step).extend(height).xzy());
            if (index as u64 + stage.mirror.tick()).is_multiple_of(10) {
                let health = stage.rng.u32(100..200);
                stage.set(*id, HEALTH, Some(encode(&health)));
            }
        }
    }

    pub(crate) fn tick(&mut self) {
        self.act();
        self.stage.tick();
    }

    /// The 95th percentile of the first client's drawn error, in each band.
    fn errors(&mut self, ticks: usize) -> [f32; 5] {
        let mut errors: [Vec<f32>; 5] = Default::default();
        for _ in 0..ticks {
            self.tick();
            let Self { stage, movers, .. } = &*self;
            // Attackers can leave the sweep no room, and it then passes the budget by one record.
            let record = if self.attackers.is_empty() { 0 } else { 32 };
            assert!(stage.clients.iter().all(|client| client.last_packet.len() <= client.budget + record));
            for &(id, _) in &movers[1..] {
                let band = BANDS[1..].partition_point(|&from| from < stage.distance(movers[0].0, id));
                errors[band].push(stage.drawn(0, id).distance(stage.position(id)));
            }
        }
        errors.map(p95)
    }

    fn stop_and_converge(&mut self) {
        self.stage.run(400);
        self.stage.assert_converged();
    }
}

#[test]
fn in_5000_each_band_is_drawn_within_20_cm_and_3_percent_and_with_loss_half_as_much_again() {
    let mut crowd = Crowd::new(5000, 6);
    for (loss, times) in [(0.0, 1.0), (0.05, 1.5)] {
        crowd.stage.loss = loss;
        let errors = crowd.errors(150);
        assert!(
            BANDS.iter().zip(errors).all(|(from, p95)| p95 <= times * (0.2 + 0.03 * from)),
            "{loss}: {errors:?}"
        );
    }
    crowd.stop_and_converge();
}

#[test]
fn jumpers_are_drawn_nearly_as_well_and_land_on_the_ground() {
    let mut crowd = Crowd::new(5000, 6);
    crowd.stage.clients[0].replica.set_terrain(crate::ground::bake("../../../assets/maps/plaza.obj"));
    crowd.jumps = true;
    (0..150).for_each(|_| crowd.tick());
    let errors = crowd.errors(150);
    // Beyond 20 m most hops are passed over, and that alone is a p95 of 0.8 m.
    assert!(errors.iter().zip([0.2, 0.35, 0.5, 1.0, 1.5]).all(|(&p95, most)| p95 <= most), "{errors:?}");
    let heights = Vec::from_iter(crowd.movers.iter().map(|mover| crowd.stage.drawn(0, mover.0).y));
    let (lowest, aloft) =
        (heights.iter().copied().fold(0.0, f32::min), heights.iter().filter(|&&it| it > 0.5).count());
    assert!(lowest > -0.05 && aloft > 100, "{lowest} {aloft}");
    crowd.jumps = false;
    crowd.tick();
    crowd.stop_and_converge();
}

#[test]
fn a_smaller_budget_coarsens_the_far_most_and_starves_nobody() {
    let mut crowd = Crowd::new(1000, 1);
    let errors = [DEFAULT_BUDGET, 400, 200].map(|budget| {
        crowd.stage.clients[0].budget = budget;
        (0..250).for_each(|_| crowd.tick());
        let errors = crowd.errors(150);
        assert!(crowd.movers.iter().all(|mover| crowd.stage.age(0, mover.0) < 300), "at {budget}");
        errors
    });
    assert!(errors.is_sorted_by_key(|bands| bands[3]) && errors[0][3] < 0.25, "{errors:?}");
    assert!(errors[1..].iter().all(|bands| bands[0] < bands[3] / 2.0 && bands[3] < 12.0), "{errors:?}");
    crowd.stop_and_converge();
}

#[test]
fn a_change_shows_in_200_ms_within_10_m_and_in_2_s_anywhere() {
    let mut crowd = Crowd::new(5000, 1);
    for round in 0..3u32 {
        let me = crowd.movers[0].0;
        let changed =
            Vec::from_iter(crowd.movers.iter().map(|mover| mover.0).skip(round as usize).step_by(41));
        changed.iter().for_each(|&id| crowd.stage.set(id, RARE, Some(encode(&round))));
        let mut near = changed.clone();
        for ticks in 0..60 {
            crowd.tick();
            let shows =
                |id: &EntityId| crowd.stage.clients[0].replica.entity(*id).unwrap().get(RARE) == Some(round);
            near.retain(|&id| ticks > 5 || crowd.stage.distance(me, id) <= 10.0);
            assert!(ticks < 5 || !near.is_empty() && near.iter().all(shows));
            assert!(ticks < 59 || changed.iter().all(shows));
        }
    }
}

#[test]
fn subscribers_who_miss_ticks_lose_packets_and_change_budgets_converge() {
    let mut crowd = Crowd::new(1500, 10);
    (crowd.stage.loss, crowd.stage.duplicates, crowd.stage.jitter, crowd.stage.skips) = (0.2, 0.1, 3, 0.1);
    for tick in 0..400 {
        // More and more come to rest, while the clients go on from square to square.
        crowd.movers.truncate(1500usize.saturating_sub(5 * tick).max(10));
        let (client, budget) = (crowd.stage.rng.usize(..200), crowd.stage.rng.usize(200..=DEFAULT_BUDGET));
        crowd.stage.clients.get_mut(client).into_iter().for_each(|client| client.budget = budget);
        crowd.tick();
    }
    crowd.stop_and_converge();
}

#[test]
fn a_newcomer_to_5000_draws_the_near_in_a_second_and_everyone_in_four_and_names_follow() {
    let mut crowd = Crowd::new(5000, 1);
    let me = crowd.movers[77].0;
    let newcomer = crowd.stage.watch(me);
    for ticks in 1..=120 {
        crowd.tick();
        let Crowd { stage, movers, .. } = &crowd;
        let lacks = |id| stage.clients[newcomer].replica.entity(id).is_none();
        let mut near = movers.iter().filter(|mover| stage.distance(me, mover.0) <= 10.0);
        assert!(ticks != 30 || !near.any(|mover| lacks(mover.0)));
    }
    let replica = &crowd.stage.clients[newcomer].replica;
    assert_eq!(replica.len(), 5000);
    assert!(replica.entities().all(|entity| entity.get::<u32>(HEALTH).is_some()));
    let unnamed = replica.entities().find(|entity| entity.get::<String>(NAME).is_none()).unwrap().id();
    crowd.stage.set(me, TARGET, Some(encode(&Some(unnamed))));
    crowd.tick();
    assert!(crowd.stage.clients[newcomer].replica.entity(unnamed).unwrap().get::<String>(NAME).is_some());
    crowd.stop_and_converge();
}

#[test]
fn the_avatar_its_target_its_attackers_and_its_party_are_exact_in_every_tick() {
    for budget in [DEFAULT_BUDGET, 200] {
        let mut crowd = Crowd::new(2000, 1);
        let [me, target, attacker, friend, stranger] = [0, 1, 2, 3, 4].map(|index| crowd.movers[index].0);
        let stage = &mut crowd.stage;
        stage.clients[0].budget = budget;
        stage.set(me, TARGET, Some(encode(&Some(target))));
        for (id, party) in [(me, 7u32), (friend, 7), (stranger, 8)] {
            stage.set(id, PARTY, Some(encode(&party)));
        }
        stage.emit(HIT, me, Some(attacker), 5);
        let is_exact = |stage: &Stage, id| {
            let held = stage.clients[0].replica.entity(id).unwrap();
            held.pose().position.distance(stage.position(id)) < 0.02
                && held.get::<u32>(HEALTH).map(|value| encode(&value)).as_ref()
                    == stage.things[&id].fields.get(&HEALTH)
        };
        let mut inexact = [0; 3];
        for tick in 0..200 {
            if tick == 90 {
                crowd.stage.set(friend, PARTY, None);
            }
            crowd.tick();
            assert!(is_exact(&crowd.stage, me) && is_exact(&crowd.stage, target));
            assert!(tick >= 89 || is_exact(&crowd.stage, attacker) && is_exact(&crowd.stage, friend));
            for (count, id) in inexact.iter_mut().zip([attacker, friend, stranger]) {
                *count += usize::from(!is_exact(&crowd.stage, id));
            }
        }
        assert!(inexact.iter().all(|&count| count > 20), "someone stays in focus for ever: {inexact:?}");
    }
}

#[test]
fn a_feed_says_nothing_of_what_is_beyond_the_outer_radius() {
    use throng_net::replication::{Depth, Receiver, Record};

    let mut stage = Stage::new(200.0, 30.0, 40.0, 1);
    let (near, far) = (stage.crowd(400), stage.crowd(50));
    for (ids, x) in [(&near, -60.0), (&far, 60.0)] {
        ids.iter().for_each(|&id| stage.put(id, Vec3::X * x + stage.position(id) / 10.0));
    }
    near[..2].iter().for_each(|&id| _ = stage.watch(id));
    let mut receiver = Receiver::new(schema(), &stage.scene, 1);
    for tick in 0..120 {
        stage.ids().into_iter().for_each(|id| stage.fidget(id));
        if tick == 100 {
            stage.put(near[0], Vec3::X * 60.0);
        }
        stage.tick();
        let visit = |_, record: Record<'_>| {
            if let Record::Update { motion: Some(motion), .. } | Record::Arrival { motion, .. } = record {
                assert!(motion.pose.position.distance(stage.position(near[0])) <= 41.0, "at tick {tick}");
            }
        };
        assert!(receiver.read(&stage.clients[0].last_packet, Depth::Whole, visit).unwrap());
    }
}

#[test]
fn two_dozen_attackers_are_exact_and_leave_the_crowd_its_share() {
    let mut crowd = Crowd::new(3000, 1);
    let (me, attackers) =
        (crowd.movers[0].0, Vec::from_iter(crowd.movers.iter().skip(1).step_by(125).map(|it| it.0)));
    for _ in 0..200 {
        attackers.iter().for_each(|&attacker| crowd.stage.emit(HIT, me, Some(attacker), 1));
        crowd.tick();
        for &id in &attackers {
            let (held, thing) =
                (crowd.stage.clients[0].replica.entity(id).unwrap(), &crowd.stage.things[&id]);
            assert!(held.pose().position.distance(thing.pose.position) < 0.02);
            assert_eq!(encode(&held.get::<u32>(HEALTH).unwrap()), thing.fields[&HEALTH]);
        }
    }
    let errors = crowd.errors(60);
    assert!(BANDS.iter().zip(errors).all(|(from, p95)| p95 <= 0.2 + 0.03 * from), "{errors:?}");
}

#[test]
fn under_attack_in_6000_a_slow_link_or_a_late_shard_keeps_the_near_in_place() {
    let mut crowd = Crowd::new(6000, 1);
    crowd.attackers = Vec::from_iter(crowd.movers.iter().skip(1).step_by(250).map(|it| it.0));
    for (budget, every, most) in [(DEFAULT_BUDGET, 2, 1.0), (DEFAULT_BUDGET, 4, 5.0), (384, 1, 4.0)] {
        (crowd.stage.clients[0].budget, crowd.stage.every) = (budget, every);
        (0..150).for_each(|_| crowd.tick());
        let errors = crowd.errors(60);
        assert!(errors[0] < most, "{budget} bytes every {every} ticks: {errors:?}");
    }
    (crowd.stage.clients[0].budget, crowd.stage.every) = (DEFAULT_BUDGET, 4);
    // The exact places of 6,000 take a hundred packets.
    crowd.stage.run(400);
    crowd.stop_and_converge();
}

#[test]
fn shedding_detail_saves_the_bytes_of_the_far_and_leaves_the_near_as_they_were() {
    let mut crowd = Crowd::new(1000, 1);
    let [whole, shed, recovered] = [false, true, false].map(|is_shedding| {
        crowd.stage.mirror.shed_detail(is_shedding);
        let bytes: usize = (0..150).map(|_| (crowd.tick(), crowd.stage.clients[0].last_packet.len()).1).sum();
        (bytes, crowd.errors(60))
    });
    let seen = format!("{whole:?} {shed:?} {recovered:?}");
    assert!(shed.0 < whole.0 * 85 / 100 && shed.1[..2].iter().all(|&p95| p95 < 0.15), "{seen}");
    assert!((1.0..4.0).contains(&shed.1[3]) && recovered.1[3] < 0.25, "{seen}");
    crowd.stage.mirror.shed_detail(true);
    crowd.stop_and_converge();
}
