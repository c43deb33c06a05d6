//! State packets from the real encoder over a bad link, each with what the Rust replica made of it.

use std::sync::Arc;

use fastrand::Rng;
use glam::Vec3;
use serde_json::{Value, json};
use throng_client::Replica;
use throng_net::replication::Mirror;
use throng_schema::*;

use crate::keep_current;

const HEALTH: FieldId = FieldId(0);
const NAME: FieldId = FieldId(1);
const GOLD: FieldId = FieldId(2);
/// Its tag takes two bytes.
const TITLE: FieldId = FieldId(33);
const VIEW: u8 = 7;
/// The packets' ticks wrap on the way.
const FIRST_TICK: Tick = (1 << 32) - 40;

fn schema() -> Schema {
    let public = |name: String, ty| FieldSpec::new(name, ty, Audience::Everyone);
    let mut schema = Schema::default();
    schema.fields = vec![public("health".into(), Type::U32), public("name".into(), Type::Text)];
    schema.fields.push(FieldSpec::new("gold", Type::I64, Audience::Owner));
    schema.fields.extend((3..=TITLE.0).map(|n| public(format!("f{n}"), Option::<String>::describe())));
    schema.events = vec![EventSpec::new("hit", Type::U32, Audience::Everyone)];
    schema.events[0].focus = true;
    schema
}

/// One page of handles stands near, and changes nothing but a number.
fn is_listener(id: EntityId) -> bool {
    (65..=128).contains(&(u64::MAX - id.to_bits()))
}

fn millimetres(place: Vec3) -> [i32; 3] {
    place.to_array().map(|metres| (metres * 1000.0).round() as i32)
}

/// Every entity's id, pose and fields, in the order of their ids.
fn holdings(replica: &Replica) -> Value {
    let mut entities: Vec<_> = replica.entities().collect();
    entities.sort_by_key(|entity| entity.id());
    let described = entities.iter().map(|entity| {
        let (Pose { position, facing }, drawn) = (entity.pose(), replica.smooth_pose(entity, 0.5).position);
        json!([
            entity.id().to_bits().to_string(),
            millimetres(position),
            facing,
            millimetres(drawn),
            entity.get::<u32>(HEALTH),
            entity.get::<String>(NAME),
            entity.get::<Option<String>>(TITLE).flatten(),
        ])
    });
    described.collect()
}

#[test]
fn the_packets_are_what_the_server_sends() {
    let schema = Arc::new(schema());
    let corner = Vec3::new(700.3, 20.0, 255.99);
    let scene = Scene::new("stage", [-corner, corner], 20.0, 26.0);
    let mut mirror = Mirror::new(schema.clone(), &scene, &Frames::new(FIRST_TICK)).unwrap();
    let mut replica = Replica::new(schema.clone(), &scene, VIEW);
    let (schema, scene) = (hex::encode(encode(&*schema)), hex::encode(encode(&scene)));
    let mut entries = vec![json!({ "schema": schema, "scene": scene, "view": VIEW, "tick": FIRST_TICK })];

    let mut rng = Rng::with_seed(5);
    let offset = |rng: &mut Rng| Vec3::new(rng.f32() - 0.5, (rng.f32() - 0.5) / 8.0, rng.f32() - 0.5);
    let (mut things, mut births) = (Vec::<(EntityId, Pose)>::new(), 0);
    let (mut watcher, mut late) = (None, None);
    for age in 1..=90 {
        let mut frames = Frames::new(FIRST_TICK + age);
        if age % 4 == 0 {
            let (id, pose) = things.remove(rng.usize(200..things.len()));
            frames.push_entry(id, Cell::default(), Change::Removed, pose);
        }
        for (index, (id, pose)) in things.iter_mut().enumerate() {
            // They stand, run, curve, jitter, climb and teleport, so that every form of motion is sent.
            let (kind, way) = (id.to_bits() % 8, throng_terrain::direction_of(pose.facing) / 6.0);
            pose.position += match kind {
                _ if is_listener(*id) => Vec3::ZERO,
                4 if age % 3 != 0 => Vec3::ZERO,
                0 if age % 20 > 5 => Vec3::ZERO,
                1 => offset(&mut rng),
                2 => Vec3::new(way.y, 0.01, way.x) * 0.7,
                3 if rng.u8(..100) == 0 => offset(&mut rng) * 9.0,
                _ => Vec3::new(way.x, 0.0, way.y),
            };
            pose.facing = if rng.u8(..12) == 0 {
                rng.u16(..)
            } else {
                pose.facing.wrapping_add(if kind > 5 { 500 } else { 0 })
            };
            pose.position.x += if index == 0 { 0.2 } else { 0.0 };
            frames.push_entry(*id, Cell::default(), Change::Changed, *pose);
            match rng.u8(..if index == 0 { 6 } else { 60 }) {
                _ if is_listener(*id) => frames.push_field(HEALTH, Some(&encode(&rng.u32(..99)))),
                0 => frames.push_field(HEALTH, Some(&encode(&rng.u32(..)))),
                4..8 => frames.push_field(HEALTH, Some(&encode(&rng.u32(..300)))),
                _ if age == 50 => frames.push_field(HEALTH, Some(&encode(&rng.u32(..9)))),
                1 => frames.push_field(GOLD, Some(&encode(&rng.i64(..)))),
                2 => frames.push_field(TITLE, Some(&encode(&Some("Þane")))),
                3 => frames.push_field(TITLE, None),
                _ => {}
            }
        }
        while things.len() < 500 {
            births += 1;
            // Ids that differ only below a double's precision.
            let id = EntityId::from_bits(u64::MAX - births);
            let spread = if things.is_empty() { 0.0 } else { 45.0 };
            let position =
                if is_listener(id) { offset(&mut rng) + Vec3::X * 9.0 } else { offset(&mut rng) * spread };
            let pose = Pose { position, facing: rng.u16(..) };
            frames.push_entry(id, Cell::default(), Change::Arrived, pose);
            frames.push_field(HEALTH, Some(&encode(&100u32)));
            frames.push_field(NAME, Some(&encode(&format!("n{}", births / 8))));
            things.push((id, pose));
        }
        let [subject, other] = [(); 2].map(|()| things[rng.usize(..things.len())].0);
        let subject = if age % 2 == 0 { things[0].0 } else { subject };
        frames.push_event(Event::new(
            EventId(0),
            Cell::default(),
            subject,
            Some(other),
            encode(&(age as u32)),
        ));
        mirror.apply(&frames).unwrap();

        let watcher = *watcher.get_or_insert_with(|| mirror.watch(things[0].0, VIEW).unwrap());
        let mut packet = Vec::new();
        assert!(mirror.write(watcher, if age < 60 { 1120 } else { 450 }, &mut packet));
        let arriving = match rng.u8(..10) {
            0 => vec![],
            1 => late.replace(packet).into_iter().collect(),
            _ => [packet].into_iter().chain(late.take()).collect(),
        };
        for packet in arriving {
            let new = replica.receive(&packet).unwrap();
            replica.entities().for_each(|entity| _ = replica.smooth_pose(entity, 0.0));
            let id = |id: EntityId| id.to_bits().to_string();
            let events = replica.events().iter().map(|seen| {
                json!([id(seen.subject), seen.other.map(id), decode::<u32>(&seen.payload).unwrap()])
            });
            entries.push(json!({
                "packet": hex::encode(&packet),
                "new": new,
                "ack": hex::encode(encode(&replica.ack())),
                "events": events.collect::<Value>(),
                "gold": replica.own::<i64>(GOLD).map(|gold| gold.to_string()),
                "count": replica.len(),
            }));
            mirror.acknowledge(watcher, replica.ack().unwrap());
        }
        if age % 45 == 0 {
            entries.push(json!({ "entities": holdings(&replica) }));
        }
    }
    keep_current("packets.jsonl", &entries);
}
