//! What a character keeps.

use bevy_ecs::component::Component;
use glam::Vec3;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use throng_schema::movement::Mode;
use throng_sim::{
    Plugins, Registry,
    rules::{Experience, Identity, Purse, Stat, Stats},
};

use crate::{
    host::{Host, game},
    items::{attempt, holder},
};

/// As version 1 writes it. Every later build must read this.
const VERSION_1: &[u8] =
    b"\x01{\"map\":\"test\",\"avatar\":\"rival\",\"position\":[50.0,4.0,-4.0],\"facing\":777,\
    \"components\":{\"experience\":{\"points\":18446744073709551615},\"health\":{\"current\":123}}}";

#[test]
fn a_version_1_save_loads_whole_and_saves_the_same() {
    let mut host = Host::new("");
    let id = host
        .try_join(|join| (join.saved, join.holdings) = (Some(VERSION_1.into()), vec![("gold".into(), 9)]))
        .unwrap();
    assert!(host.position(id).distance(Vec3::new(50.0, 4.0, -4.0)) < 1e-3);
    assert_eq!((host.sim.pose(id).unwrap().facing, host.health(id)), (777, 123));
    assert_eq!(host.sim.get::<Experience>(id).unwrap().points(), u64::MAX);
    assert_eq!(host.sim.get::<Purse>(id).unwrap().gold(), 9);
    assert_eq!(host.sim.get::<Identity>(id).unwrap().kind(), "avatar.rival");
    let [before, after] =
        [VERSION_1, &host.leave(id)].map(|save| serde_json::from_slice::<Value>(&save[1..]).unwrap());
    for kept in ["/map", "/avatar", "/position", "/facing", "/components/experience", "/components/health"] {
        assert_eq!(after.pointer(kept).unwrap(), before.pointer(kept).unwrap());
    }
}

#[test]
fn wherever_an_avatar_can_walk_it_comes_back() {
    let (mut host, mut rng) = (Host::new(""), fastrand::Rng::with_seed(2));
    let mut id = host.join([43.0, 0.0, 5.5]);
    for round in 0..150 {
        let heading = if round < 2 { 16384 } else { rng.u16(..) };
        for _ in 0..45 {
            host.step(id, heading);
            host.tick();
        }
        host.until(60, |host| host.mode(id) != Some(Mode::Falling));
        // One on the rim of a ledge comes back on the navmesh beside it.
        let most = if host.mode(id).is_some() { 1.5 } else { 0.01 };
        let (before, saved) = (host.position(id), host.leave(id));
        id = host.try_join(|join| join.saved = Some(saved)).unwrap();
        assert!(host.position(id).distance(before) < most, "{before}");
    }
}

#[test]
fn a_saved_position_that_is_on_another_map_or_walled_in_gives_way_to_the_entry() {
    let text = String::from_utf8_lossy(VERSION_1);
    for (from, to) in
        [("\"test\"", "\"plaza\""), ("50.0,4.0,-4.0", "-46.0,0.0,0.0"), ("50.0,4.0", "50.0,400.0")]
    {
        let mut host = Host::new("");
        let id = host.try_join(|join| join.saved = Some(text.replace(from, to).into())).unwrap();
        assert!(host.position(id).length() < 3.1 && host.health(id) == 123);
    }
}

#[test]
fn one_who_was_saved_dead_respawns() {
    let mut host = Host::new("");
    let saved = String::from_utf8_lossy(VERSION_1).replace("123", "0");
    let id = host.try_join(|join| join.saved = Some(saved.into())).unwrap();
    host.run(160);
    assert!(host.health(id) == 200 && host.position(id).length() < 3.1);
}

#[test]
fn a_save_that_cannot_be_read_is_refused_with_the_cause() {
    let (mut host, text) = (Host::new(""), String::from_utf8_lossy(VERSION_1));
    for (saved, cause) in [
        (String::new(), "the save is empty"),
        (text.replace('\x01', "\x02"), "the save has version 2"),
        (text[..50].to_owned(), "the save is damaged"),
        (text.replace("123", "-1"), "the saved `health` cannot be read"),
        (text.replace("rival", "druid"), "there is no avatar called `druid`"),
    ] {
        let reason = host.try_join(|join| join.saved = Some(saved.into())).unwrap_err();
        assert!(reason.contains(cause), "{reason}");
    }
    assert_eq!(host.sim.entities(), []);
}

#[derive(Component, Clone, Serialize, Deserialize)]
struct Title(String);

fn titles(registry: &mut Registry) {
    registry.component::<Title>("title").saved(Title::clone, |title, saved| *title = saved);
    registry.on_join(|joining, avatar| Ok(avatar.with(Title(format!("{} the \"Bold\"", joining.name)))));
}

#[test]
fn what_a_missing_plugin_saved_is_kept_for_its_return() {
    let with_titles = || Host::on(game(Plugins::stock().with(titles), ""), "test", 1);
    let mut saved = None;
    for (mut host, name) in [(with_titles(), "Ada"), (Host::new(""), "Bea"), (with_titles(), "Cy")] {
        let id = host.try_join(|join| (join.saved, join.name) = (saved.take(), name.into())).unwrap();
        let title = host.sim.get::<Title>(id).map(|title| title.0.as_str());
        assert_eq!(title, (name != "Bea").then_some("Ada the \"Bold\""));
        saved = Some(host.leave(id));
    }
}

#[test]
fn a_component_that_has_gained_a_field_keeps_the_old_ones_and_takes_the_new_from_a_new_avatar() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Fame {
        points: u32,
    }
    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct LaterFame {
        rank: String,
        points: u32,
    }
    let before = Plugins::stock().with(|registry: &mut Registry| {
        registry.component::<Fame>("fame").saved(Fame::clone, |fame, saved| *fame = saved);
        registry.on_join(|_, avatar| Ok(avatar.with(Fame { points: 40 })));
    });
    let after = Plugins::stock().with(|registry: &mut Registry| {
        registry.component::<LaterFame>("fame").saved(LaterFame::clone, |fame, saved| *fame = saved);
        registry.on_join(|_, avatar| Ok(avatar.with(LaterFame { rank: "squire".into(), points: 0 })));
    });
    let [mut before, mut after] = [before, after].map(|plugins| Host::on(game(plugins, ""), "test", 1));
    let id = before.join([0.0; 3]);
    let id = after.try_join(|join| join.saved = Some(before.leave(id))).unwrap();
    assert_eq!(after.sim.get(id), Some(&LaterFame { rank: "squire".into(), points: 40 }));
}

#[test]
fn a_worn_item_that_the_content_has_lost_is_taken_off_and_is_there_when_it_returns() {
    const RELIC: &str = "[item.relic]\nextends = 'iron_sword'";
    let power = |host: &Host, id| host.sim.get::<Stats>(id).unwrap().thousandths(Stat::Power);
    let mut host = Host::new(RELIC);
    let id = holder(&mut host, "adventurer", [0.0; 3], &[("item.relic", 1)]);
    assert_eq!((attempt(&mut host, id, "equip", &"relic"), power(&host, id)), (None, 4000));
    let mut saved = host.leave(id);
    for (content, refusal) in [("", Some("you do not have that in your bags")), (RELIC, None)] {
        let mut host = Host::new(content);
        let holdings = vec![("item.relic".to_owned(), 1)];
        let id = host.try_join(|join| (join.saved, join.holdings) = (Some(saved), holdings)).unwrap();
        host.run(3);
        assert_eq!(power(&host, id), 0);
        assert_eq!(attempt(&mut host, id, "equip", &"relic").as_deref(), refusal);
        assert_eq!((host.holds(id, "item.relic"), host.faults()), (1, vec![]));
        saved = host.leave(id);
    }
}
