//! Changing the content under a running map.

use throng_sim::{Sim, Snapshot};

use crate::{
    host::{Host, assets, duel, duellists, hurts, quick},
    mobs::kennel,
};

fn pack(mob: &str, fields: &str) -> String {
    format!("[spawn.pack]\nmap = 'test'\nmob = '{mob}'\n{fields}\n")
}

#[test]
fn reloading_unchanged_content_changes_nothing() {
    let content = pack("dog", "count = 3\nradius = 4");
    let hashes = [false, true].map(|reloads| {
        let mut host = Host::new(&content);
        host.join([0.0; 3]);
        let tick = |_| {
            if reloads && host.sim.now().is_multiple_of(30) {
                host.reload(&format!("# A new comment.\n{content}"));
            }
            (host.tick(), host.sim.hash()).1
        };
        Vec::from_iter((0..100).map(tick))
    });
    assert_eq!(hashes[0], hashes[1]);
}

#[test]
fn a_reload_never_turns_a_living_mob_into_another_kind() {
    let mut host = Host::new(&pack("dog", "count = 2\nrespawn = 0"));
    host.run(2);
    let dogs = host.of_kind("mob.dog");
    host.reload(&format!("[mob.aardvark]\nextends = 'wolf'\n{}", pack("aardvark", "count = 3")));
    host.run(5);
    assert_eq!((host.of_kind("mob.dog"), host.of_kind("mob.aardvark").len()), (dogs.clone(), 1));
    assert!(dogs.iter().all(|&dog| host.health(dog) == 60));
}

#[test]
fn new_numbers_reach_the_living() {
    let content = |points, fields| [quick("zap", &hurts(points)), duellists("'zap'", fields)];
    let (mut host, hero, villain) = duel(&content(10, ""));
    host.zap(hero, "zap", villain);
    host.reload(&content(25, "mana = 50\nstats = { health = 500, speed = 1 }").concat());
    host.zap(hero, "zap", villain);
    assert_eq!((host.blows(villain), host.health(hero), host.health(villain)), (vec![10, 25], 1000, 965));
    assert_eq!(host.field(hero, "health.max"), Some(1500u32));
    assert_eq!(
        (host.field(hero, "movement.speed"), host.sim.get::<throng_sim::rules::Mana>(hero).is_some()),
        (Some(7f32), true)
    );
}

#[test]
fn spawns_and_portals_come_move_and_go() {
    let mut host = Host::new("");
    for x in [5.0, 15.0] {
        let at = format!("at = [{x}, 0, 0]");
        host.reload(&format!("{}[portal.gate]\nmap = 'test'\nto = 'crypt'\n{at}", pack("dog", &at)));
        // A checkpoint between the reload and the tick must not lose it.
        host.sim = Sim::restore(&host.game, &Snapshot::from_bytes(&host.sim.snapshot().to_bytes()).unwrap())
            .unwrap();
        host.run(4);
        let places = ["mob.dog", "portal.gate"]
            .map(|kind| Vec::from_iter(host.of_kind(kind).iter().map(|&id| host.position(id).x)));
        assert_eq!(places, [[x], [x]]);
    }
    host.reload("");
    host.run(4);
    assert_eq!((host.sim.entities(), host.faults()), (vec![], vec![]));
}

#[test]
fn a_split_map_follows_reloads_to_the_same_hashes() {
    let mut host = Host::new("");
    let owner = |cell: throng_schema::Cell| usize::from(cell.x + 2 * cell.z);
    let mut split = Sim::split(&host.game, &host.sim.snapshot(), owner).unwrap();
    host.ask_to_join(|join| join.at = Some([-16.0, 0.0, -16.0].into()));
    for x in [-18, -14, -17] {
        host.reload(&pack("wolf", &format!("at = [{x}, 0, -15]\nradius = 5\ncount = 6")));
        split.reload(&host.game).unwrap();
        for _ in 0..40 {
            split.tick(&host.tick());
            assert_eq!(split.hash(), host.sim.hash());
        }
    }
    assert!(split.migrations() > 10 && host.of_kind("mob.wolf").len() == 6);
}

#[test]
fn taking_away_what_is_in_use_faults_nobody() {
    let more = format!(
        "health = 999\n{}{}[buff.hex]\nduration = 99\npercent.speed = -50\n{}",
        quick("hex", "effects = [{ buff = 'hex' }]"),
        quick("long", "cast_time = 9"),
        duellists("'hex', 'long'", "")
    );
    let (mut host, dog) = kennel([0.0; 3], &more);
    let (hero, rival) = (host.join_as("hero", [2.0, 0.0, 0.0]), host.join_as("rival", [9.0, 0.0, 0.0]));
    [("hex", rival), ("long", dog)].into_iter().for_each(|(spell, target)| host.zap(hero, spell, target));
    host.reload("");
    host.zap(hero, "hex", rival);
    host.run(30);
    assert_eq!((host.faults(), host.sim.entities(), host.suspicions().len()), (vec![], vec![hero, rival], 0));
    assert_eq!(host.field(rival, "movement.speed"), Some(5f32));
}

#[test]
fn a_change_that_a_running_map_cannot_follow_is_refused_by_file_and_line() {
    let mut host = Host::new("");
    let (mut changed, before) = (assets(""), host.sim.hash());
    changed.insert("content/fixtures.toml", "[map.test]\nextends = 'meadow'\ncell_size = 80");
    let error = host.sim.reload(&host.game.reload(changed).unwrap()).unwrap_err().to_string();
    assert_eq!(error, "content/fixtures.toml:3: map.test.cell_size: it cannot change while the map runs");
    assert_eq!(host.sim.hash(), before);
}
