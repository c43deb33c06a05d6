//! The frozen view, mail, sleep and ids, seen through a plugin of our own.

use bevy_ecs::component::Component;
use glam::Vec3;
use serde::{Deserialize, Serialize};
use throng_schema::{Audience, Delivery, EntityId, Pose, Tick};
use throng_sim::{Notice, Plugins, Registry, Sim};

use crate::host::{Host, game};

#[derive(Component, Clone, Default, Serialize, Deserialize)]
struct Probe {
    count: u32,
    neighbours_count: Option<u32>,
    heard: Vec<(Tick, EntityId)>,
    alarm: Option<Tick>,
    turns: Vec<Tick>,
}

#[derive(Component, Clone, Serialize, Deserialize)]
struct Hat(u8);

#[derive(Serialize, Deserialize)]
struct Ping;

fn probe(registry: &mut Registry) {
    registry.component::<Probe>("probe").observed();
    registry.component::<Hat>("hat").field("size", Audience::Everyone, |hat| hat.0);
    registry.message::<Ping>("ping");
    registry.command::<EntityId>("ping", Delivery::Stream);
    registry.command::<Vec3>("jump", Delivery::Stream);
    registry.command::<u64>("alarm", Delivery::Stream);
    registry.command::<Option<u8>>("hat", Delivery::Stream);
    registry.on_join(|_, avatar| Ok(avatar.with(Probe::default())));
    registry.on_command::<EntityId, &mut Probe>("ping", |turn, to, mut probe| {
        probe.count += 1;
        probe.neighbours_count = turn.see(to).and_then(|other| other.get::<Probe>()).map(|other| other.count);
        turn.send(to, &Ping);
        Ok(())
    });
    registry.on_command::<Vec3, ()>("jump", |turn, position, ()| {
        turn.teleport(Pose { position, facing: 0 });
        Ok(())
    });
    registry.on_command::<u64, &mut Probe>("alarm", |_, at, mut probe| {
        probe.alarm = Some(at);
        Ok(())
    });
    registry.on_command::<Option<u8>, ()>("hat", |turn, size, ()| {
        match size {
            Some(size) => turn.insert(Hat(size)),
            None => turn.remove::<Hat>(),
        }
        Ok(())
    });
    registry.on_message::<Ping, &mut Probe>("hear", |turn, from, _, mut probe| {
        probe.heard.push((turn.tick(), from));
        Ok(())
    });
    registry.rule::<&mut Probe>("note", |turn, mut probe| {
        probe.turns.push(turn.tick());
        if let Some(at) = probe.alarm.filter(|&at| at > turn.tick()) {
            turn.wake_at(at);
        }
        Ok(())
    });
}

fn host() -> Host {
    let small = "[map.small]\nextends = 'test'\ninteraction_range = 25\ncell_size = 30";
    Host::on(game(Plugins::stock().with(probe), small), "small", 1)
}

fn probe_of(host: &Host, id: EntityId) -> &Probe {
    host.sim.get(id).unwrap()
}

#[test]
fn neighbours_see_each_other_as_they_were_in_the_last_tick() {
    let mut host = host();
    let (a, b) = (host.join([0.0; 3]), host.join([5.0, 0.0, 0.0]));
    for round in 0..3 {
        host.command(a, "ping", &b);
        host.command(b, "ping", &a);
        host.tick();
        assert_eq!([a, b].map(|id| probe_of(&host, id).neighbours_count), [Some(round); 2]);
    }
}

#[test]
fn mail_takes_one_tick_and_beyond_the_neighbouring_cells_goes_through_the_host() {
    for (x, relayed, seen) in [(-20.0, 0, true), (0.0, 0, false), (50.0, 1, false)] {
        let mut host = host();
        let (a, b) = (host.join([-28.0, 0.0, 0.0]), host.join([x, 0.0, 0.0]));
        host.command(a, "ping", &b);
        host.run(5);
        assert_eq!(probe_of(&host, b).heard, [(4, a)]);
        assert_eq!(probe_of(&host, a).neighbours_count.is_some(), seen);
        assert_eq!(host.notices.iter().filter(|notice| matches!(notice, Notice::Relay(_))).count(), relayed);
    }
}

#[test]
fn mail_follows_one_who_teleports() {
    let mut host = host();
    let (a, b) = (host.join([0.0; 3]), host.join([5.0, 0.0, 0.0]));
    host.command(a, "ping", &b);
    host.command(b, "jump", &Vec3::new(50.0, 0.0, 0.0));
    host.run(5);
    assert_eq!(probe_of(&host, b).heard, [(5, a)]);
    assert_eq!((host.position(b).x, host.footing(b).position.x, host.footing(b).epoch), (50.0, 50.0, 1));
}

#[test]
fn a_low_id_does_not_win_every_race() {
    let mut host = host();
    let (prize, low, high) = (host.join([0.0; 3]), host.join([1.0, 0.0, 0.0]), host.join([2.0, 0.0, 0.0]));
    for _ in 0..200 {
        [low, high].into_iter().for_each(|id| host.command(id, "ping", &prize));
        host.tick();
    }
    let wins = probe_of(&host, prize).heard.chunks(2).filter(|race| race[0].1 == low).count();
    assert!((70..130).contains(&wins), "{wins}");
}

#[test]
fn a_stale_id_resolves_to_nothing_and_is_never_reused() {
    let mut host = host();
    let (a, gone) = (host.join([0.0; 3]), host.join([1.0, 0.0, 0.0]));
    host.leave(gone);
    let next = host.join([1.0, 0.0, 0.0]);
    host.command(a, "ping", &gone);
    host.run(4);
    assert_ne!(next, gone);
    assert_eq!((probe_of(&host, a).neighbours_count, &probe_of(&host, next).heard), (None, &vec![]));
    assert!(host.inputs.is_empty(), "the letter goes round for ever");
}

#[test]
fn an_entity_sleeps_until_its_timer_and_a_headless_run_jumps_there() {
    for at in [10, 257, 258, 259, 100_000] {
        let mut host = host();
        let id = host.join([0.0; 3]);
        host.command(id, "alarm", &(at + 300));
        host.tick();
        host.command(id, "alarm", &at);
        host.tick();
        let mut jumper = Sim::restore(&host.game, &host.sim.snapshot()).unwrap();
        let before = host.sim.hash();
        host.run(at as usize + 400);
        assert_eq!(probe_of(&host, id).turns, [1, 2, 3, at]);

        let mut ticks = 0;
        while jumper.now() < host.sim.now() {
            jumper.skip_idle(host.sim.now() - 1);
            jumper.tick(&[]);
            ticks += 1;
        }
        assert_eq!((ticks, jumper.hash()), (2, host.sim.hash()));
        assert_ne!(before, jumper.hash());
    }
}

#[test]
fn the_hash_covers_pending_mail() {
    let hash = |to: usize| {
        let mut host = host();
        let ids = [0.0, 1.0, 2.0].map(|x| host.join([x, 0.0, 0.0]));
        host.command(ids[0], "ping", &ids[to]);
        host.tick();
        host.sim.hash()
    };
    assert_ne!(hash(1), hash(2));
}

#[test]
fn a_field_comes_and_goes_with_its_component() {
    let mut host = host();
    let (id, field) = (host.join([0.0; 3]), host.game.schema().field("hat.size").unwrap());
    for (size, told) in [(Some(7u8), vec![Some(vec![7])]), (Some(7), vec![]), (None, vec![None])] {
        host.command(id, "hat", &size);
        host.tick();
        let fields = host.frames.entries().flat_map(|entry| entry.fields).filter(|found| found.0 == field);
        assert_eq!(fields.map(|found| found.1.map(<[u8]>::to_vec)).collect::<Vec<_>>(), told);
    }
}
