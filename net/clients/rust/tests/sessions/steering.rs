//! A game loop's view of its avatar.

use std::time::Instant;

use glam::{Vec3, vec3};
use serde_json::json;
use throng_client::Client;

use crate::{
    game::SAY,
    realm::{Realm, guest},
    stage::TICK,
};

/// Plays frames until `done`, which is given where the avatar is drawn.
fn frames(client: &mut Client, mut done: impl FnMut(&mut Client, Vec3) -> bool) {
    for _ in 0..10_000 {
        client.poll().unwrap();
        let stay =
            client.session().stay().filter(|stay| stay.terrain().is_some() && stay.prediction().is_some());
        let pose = stay.map(|stay| stay.avatar()).and_then(|avatar| client.pose(avatar, Instant::now()));
        if pose.is_some_and(|pose| done(client, pose.position)) {
            return;
        }
        client.flush();
        std::thread::sleep(TICK / 5);
    }
    panic!("it never happened");
}

#[test]
fn a_walk_goes_round_the_wall_and_is_drawn_between_its_steps() {
    let (realm, goal) = (Realm::start(|_| ()), vec3(7.0, 0.0, 8.0));
    let mut client = guest(&realm.server);
    frames(&mut client, |_, _| true);
    assert!(!client.walk_to(vec3(90.0, 0.0, 0.0)) && !client.walk_to(Vec3::NAN) && client.walk_to(goal));
    let mut drawn = Vec::new();
    frames(&mut client, |_, position| {
        drawn.push(position);
        position.distance(goal) < 0.05
    });
    assert!(drawn.iter().any(|position| position.z > 10.0));
    let between = drawn.windows(2).filter(|pair| (0.001..0.15).contains(&pair[0].distance(pair[1])));
    assert!(between.count() > 20, "a step is 0.167 m");
    frames(&mut client, |_, _| {
        realm
            .game
            .lock()
            .unwrap()
            .avatars
            .values()
            .any(|avatar| avatar.footing.position.distance(goal) < 0.05)
    });
}

#[test]
fn commands_and_fields_can_be_values_of_no_rust_type() {
    let realm = Realm::start(|_| ());
    let mut client = guest(&realm.server);
    frames(&mut client, |_, _| true);
    let (session, step) = (client.session(), json!({"seq": 1, "epoch": 0, "heading": 0, "pace": 256}));
    let avatar = session.stay().unwrap().avatar();
    assert_eq!(session.own_value("movement.footing").unwrap()["seq"], u16::MAX - 50);
    let misfit = session.command_value("move", &step).unwrap_err().to_string();
    assert!(misfit.ends_with("value.pace: expected a whole number from 0 to 255"), "{misfit}");
    session.command_value("say", &json!("hi")).unwrap();
    frames(&mut client, |_, _| realm.game.lock().unwrap().given::<String>(avatar, SAY) == ["hi"]);
}
