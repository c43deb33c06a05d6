//! A rule that fails or panics costs its own entity, and nothing else.

use bevy_ecs::component::Component;
use glam::Vec3;
use serde::{Deserialize, Serialize};
use throng_schema::{Audience, Change, Delivery, Pose};
use throng_sim::{
    Assets, Blueprint, Game, Input, Key, Notice, Plugins, Registry,
    rules::{Damage, Health, Purse},
};

use crate::host::{Host, game, stock};

#[derive(Component, Clone, Default, Serialize, Deserialize)]
struct Trinket {
    glow: f32,
    motto: String,
    cursed: bool,
    worth: f32,
}

#[derive(Component, Clone, Serialize, Deserialize)]
struct Unregistered;

#[derive(Component, Clone, Default, Serialize, Deserialize)]
struct Flat {
    #[serde(flatten)]
    trinket: Trinket,
}

#[derive(Component, Clone, Serialize, Deserialize)]
struct Terse {
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<u8>,
}

fn mischief(registry: &mut Registry) {
    registry.component::<Flat>("flat");
    registry.component::<Terse>("terse");
    registry
        .component::<Trinket>("trinket")
        .field("glow", Audience::Everyone, |trinket| trinket.glow)
        .field("motto", Audience::Everyone, |trinket| trinket.motto.clone())
        .field("sound", Audience::Owner, |trinket| !trinket.cursed || panic!("a cursed getter"))
        .saved(|trinket| trinket.worth, |trinket, worth| trinket.worth = worth);
    registry.on_join(|joining, avatar| {
        assert_ne!(joining.name, "Jinx", "an unlucky name");
        Ok(avatar.with(Trinket::default()))
    });
    registry.command::<String>("misbehave", Delivery::Stream);
    registry.event::<f32>("sparkle", Audience::Everyone);
    registry.on_command::<String, &mut Trinket>("misbehave", |turn, how, mut trinket| {
        let (victim, here) = (turn.within(10.0)[0], turn.pose());
        turn.send(victim.id(), &Damage::new(turn.id(), Key::new("fire"), 50));
        turn.emit(&1.0f32, None);
        turn.transact(vec![("gold".into(), 100)], "mischief");
        turn.spawn(Blueprint::at(here));
        match how.as_str() {
            "error" => return Err("a plain error".into()),
            "panic" => panic!("a plain panic"),
            "NaN field" => trinket.glow = f32::NAN,
            "long field" => trinket.motto = "x".repeat(500),
            "getter" => trinket.cursed = true,
            "NaN save" => trinket.worth = f32::NAN,
            "NaN event" => turn.emit(&f32::NAN, None),
            "NaN pose" => turn.set_pose(Pose { position: Vec3::NAN, ..here }),
            "long step" => turn.set_pose(Pose { position: here.position + Vec3::X * 2.0, ..here }),
            "far spawn" => turn.spawn(Blueprint::at(Pose { position: Vec3::X * 70.0, ..here })),
            "unregistered" => turn.insert(Unregistered),
            "flatten" => turn.insert(Flat::default()),
            "skip" => turn.spawn(Blueprint::at(here).with(Terse { note: None })),
            "unobserved" => drop(victim.get::<Purse>()),
            "flood" => loop {
                turn.emit(&0.0f32, None);
            },
            _ => {}
        }
        Ok(())
    });
}

#[test]
fn a_faulted_avatar_goes_unsaved_with_all_that_it_sent() {
    let game = game(Plugins::stock().with(mischief), "");
    for (how, cause) in [
        ("behave", None),
        ("error", Some("a plain error")),
        ("panic", Some("a plain panic")),
        ("NaN field", Some("the field `trinket.glow`: a number is NaN")),
        ("long field", Some("the limit is 480")),
        ("getter", Some("a cursed getter")),
        ("NaN save", Some("`trinket` cannot be saved")),
        ("NaN event", Some("the event `sparkle`: a number is NaN")),
        ("NaN pose", Some("a step of NaN")),
        ("long step", Some("a step of 2 m")),
        ("far spawn", Some("out of range")),
        ("unregistered", Some("Unregistered is not registered")),
        ("flatten", Some("Flat does not read back")),
        ("skip", Some("Terse does not read back")),
        ("unobserved", Some("Purse is not observed")),
        ("flood", Some("more than 4096")),
    ] {
        let mut host = Host::on(game.clone(), "test", 1);
        let (before, culprit, after) =
            (host.join([1.0, 0.0, 0.0]), host.join([0.0; 3]), host.join([2.0, 0.0, 0.0]));
        host.command(culprit, "misbehave", &how);
        host.inputs.push(Input::Save { avatar: culprit });
        [before, after].into_iter().for_each(|id| host.step(id, 0));
        host.tick();
        let removed =
            host.frames.entries().any(|entry| (entry.id, entry.change) == (culprit, Change::Removed));
        host.run(2);

        assert!(host.position(before).z > 0.1 && host.position(after).z > 0.1, "{how}");
        let saves = host.notices.iter().filter(|notice| matches!(notice, Notice::Saved { .. })).count();
        let traces = (host.health(before), host.seen::<f32>("sparkle").len(), host.ledger.len(), saves);
        let Some(cause) = cause else {
            assert_eq!((traces, host.sim.entities().len(), host.faults()), ((150, 1, 1, 1), 4, vec![]));
            continue;
        };
        assert_eq!(
            (traces, host.sim.entities(), removed),
            ((200, 0, 0, 0), vec![before, after], true),
            "{how}"
        );
        let faults = host.faults();
        assert!(matches!(faults[..], [(id, _, told)] if id == culprit && told.contains(cause)), "{faults:?}");
    }
}

#[test]
fn a_join_hook_that_panics_refuses_that_player_alone() {
    let mut host = Host::on(game(Plugins::stock().with(mischief), ""), "test", 1);
    assert!(host.try_join(|join| join.name = "Jinx".into()).unwrap_err().contains("an unlucky name"));
    let avatar = host.join([0.0; 3]);
    assert_eq!(host.sim.entities(), [avatar]);
}

#[test]
fn a_mob_that_faults_is_replaced() {
    let plugins = Plugins::stock().with(|registry| {
        registry
            .rule::<&Health>("doom", |turn, _| if turn.tick() == 2 { Err("doomed".into()) } else { Ok(()) });
    });
    let mut host =
        Host::on(game(plugins, "[spawn.pack]\nmap = 'test'\nmob = 'dog'\ncount = 8\nrespawn = 3"), "test", 1);
    host.run(2);
    assert_eq!((host.faults().len(), host.of_kind("mob.dog").len()), (8, 0));
    host.until(100, |host| host.of_kind("mob.dog").len() == 8);
}

#[test]
fn a_mistake_in_a_plugin_is_named_when_the_game_loads() {
    let error = |plugin: fn(&mut Registry)| {
        Game::load(Plugins::stock().with(plugin), stock()).err().unwrap().to_string()
    };
    assert_eq!(
        error(|registry| _ = registry.component::<Trinket>("health")),
        "the component `health` is registered twice"
    );
    let handler = |registry: &mut Registry| registry.on_message::<u8, ()>("listen", |_, _, _, ()| Ok(()));
    assert_eq!(error(handler), "the rule `listen`: u8 is not registered as a Message");
    let greedy = |registry: &mut Registry| {
        registry.on_message::<Damage, (&Health, &mut Health)>("greedy", |_, _, _, _| Ok(()));
    };
    assert_eq!(error(greedy), "the rule `greedy`: its query asks for a component that it also changes");
    assert!(
        Game::load(Plugins::default(), Assets::default())
            .err()
            .unwrap()
            .to_string()
            .contains("[realm.default]")
    );
}
