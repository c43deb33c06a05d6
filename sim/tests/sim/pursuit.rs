//! How mobs get at those who climb, swim and perch, and what they do when they cannot.

use throng_schema::{EntityId, movement::Action};

use crate::host::{Host, hurts, quick};

/// An archer who has shot a mob with these fields.
fn shot(map: &str, fields: &str, mob_at: [f32; 3], at: [f32; 3]) -> (Host, EntityId, EntityId) {
    let content = format!(
        "[mob.prey]\nextends = 'dog'\nhealth = 500\nwander_radius = 0\nnotice_radius = 0\nleash_radius = 45\n{fields}\n\
         [spawn.prey]\nmap = '{map}'\nmob = 'prey'\nat = {mob_at:?}\n\
         [avatar.archer]\nextends = 'adventurer'\nspells = ['zap', 'slay']\n{}{}",
        quick("zap", &hurts(4)),
        quick("slay", &hurts(400)),
    );
    let mut host = Host::strict(&content, map);
    let (archer, prey) = (host.join_as("archer", at), host.the("mob.prey"));
    host.zap(archer, "zap", prey);
    assert_eq!(host.health(prey), 495, "{:?}", host.refusals());
    (host, archer, prey)
}

fn bites(host: &mut Host, archer: EntityId, prey: EntityId) -> bool {
    (0..450).any(|_| {
        host.tick();
        host.events.iter().any(|event| {
            event.subject == archer
                && event.other == Some(prey)
                && event.kind == host.game.schema().event("damaged").unwrap()
        })
    })
}

#[test]
fn a_mob_climbs_a_ladder_and_jumps_down_a_ledge() {
    let (mut host, archer, prey) = shot("highlands", "", [-28.0, 0.0, -4.0], [-22.0, 8.0, 2.7]);
    assert!(bites(&mut host, archer, prey) && host.position(prey).y > 7.9);
    let (mut host, archer, prey) = shot("highlands", "", [-23.3, 8.0, 26.0], [-32.0, 0.0, 26.0]);
    assert!(host.until(120, |host| host.position(prey).y < 0.1) > 20 && bites(&mut host, archer, prey));
}

#[test]
fn only_a_mob_that_swims_or_flies_follows_into_a_lake_and_another_goes_home_whole() {
    for (fields, follows) in [("swims = true", true), ("flies = true", true), ("", false)] {
        let (mut host, archer, prey) = shot("highlands", fields, [-20.0, 0.0, -2.5], [3.0, -0.5, -3.0]);
        host.go(archer, 0x4000, 255, Action::None, 85);
        let before = host.events.len();
        host.events.drain(..before);
        assert_eq!(bites(&mut host, archer, prey), follows, "{fields}");
        assert_eq!(host.health(prey), if follows { 495 } else { 500 });
    }
}

#[test]
fn a_mob_cannot_be_farmed_from_a_rock_but_one_that_flies_comes_up_and_falls_when_it_dies() {
    let (mut host, archer, prey) = shot("test", "", [-22.0, 0.0, 20.0], [-36.0, 2.0, 20.0]);
    for _ in 0..40 {
        host.zap(archer, "zap", prey);
        host.run(13);
    }
    assert!(host.health(prey) > 400 && host.blows(archer).is_empty(), "{}", host.health(prey));

    let (mut host, archer, prey) = shot("highlands", "flies = true", [-40.0, 0.0, 6.0], [-23.3, 8.0, 6.0]);
    host.until(90, |host| host.position(prey).y > 4.0);
    host.zap(archer, "slay", prey);
    host.until(60, |host| host.position(prey).y < 0.1);
}
