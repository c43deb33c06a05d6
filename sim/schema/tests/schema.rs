//! Values, types and frames as the shell sees them.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use throng_schema::*;

record! {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Everything {
        flag: bool,
        small: u8,
        medium: u16,
        signed: i32,
        large: i64,
        name: String,
        target: Option<EntityId>,
        route: Vec<Vec3>,
    }
}

fn sample() -> Everything {
    Everything {
        flag: true,
        small: 200,
        medium: 65535,
        signed: i32::MIN,
        large: i64::MIN,
        name: "Żółw".into(),
        target: Some(EntityId::from_bits(u64::MAX)),
        route: vec![Vec3::X, Vec3::NEG_ONE],
    }
}

#[test]
fn whatever_passes_the_check_decodes_with_finite_numbers() {
    let (ty, clean) = (Everything::describe(), encode(&sample()));
    assert_eq!(ty.check(&clean), Ok(()));
    let mut rng = fastrand::Rng::with_seed(1);
    let mut passed = 0;
    for _ in 0..20_000 {
        let mut bytes = clean.to_vec();
        for _ in 0..rng.usize(1..4) {
            let at = rng.usize(..bytes.len());
            match rng.u8(..4) {
                0 => bytes.insert(at, rng.choice([0x80, 0xff, 0]).unwrap()),
                1 => drop(bytes.remove(at)),
                _ => bytes[at] = rng.u8(..),
            }
        }
        if ty.check(&bytes).is_ok() {
            passed += 1;
            let value: Everything = decode(&bytes).unwrap();
            assert!(value.route.iter().all(|point| point.is_finite()));
        }
    }
    assert!(passed > 1000, "{passed}");
}

#[test]
fn a_bad_command_is_refused_with_its_cause() {
    let mut schema = Schema::default();
    schema.commands.push(CommandSpec::new("aim", Type::Vec3, Delivery::Stream));
    let check = |command, bytes: &[u8]| schema.check_command(CommandId(command), bytes).map(drop);
    assert_eq!(check(0, &encode(&Vec3::ONE)), Ok(()));
    assert_eq!(check(1, &encode(&Vec3::ONE)), Err(ValueError::Unknown));
    assert_eq!(check(0, &encode(&Vec3::NAN)), Err(ValueError::NotFinite));
    assert_eq!(check(0, &encode(&Vec3::INFINITY)), Err(ValueError::NotFinite));
    assert_eq!(check(0, &[0; 11]), Err(ValueError::Short));
    assert_eq!(check(0, &[0; 13]), Err(ValueError::Trailing));
    assert_eq!(check(0, &[0; limits::COMMAND_BYTES + 1]), Err(ValueError::TooLong));
}

#[test]
fn a_type_survives_the_wire_unless_it_nests_too_deeply() {
    let ty = Everything::describe();
    assert_eq!(decode(&encode(&ty)), Ok(ty));
    let nested = |depth| (1..depth).fold(Type::Bool, |inner, _| Type::List(Box::new(inner)));
    assert!(decode::<Type>(&encode(&nested(limits::TYPE_DEPTH))).is_ok());
    assert!(decode::<Type>(&encode(&nested(limits::TYPE_DEPTH + 1))).is_err());
}

#[test]
fn one_cells_frame_can_be_taken_from_a_ticks_frames() {
    let (here, there) = (Cell { x: 1, z: 2 }, Cell { x: 5, z: 5 });
    let mut frames = Frames::new(7);
    for cell in [there, here, there] {
        let id = EntityId::new(cell, 1);
        frames.push_entry(id, cell, Change::Changed, Pose::default());
        frames.push_field(FieldId(300), Some(&[cell.x as u8; 200]));
        frames.push_field(FieldId(1), None);
        frames.push_event(Event::new(EventId(0), cell, id, None, Payload::new()));
    }
    let mut one = Frames::new(7);
    one.merge(&frames, |cell| cell == here);
    let fields: Vec<_> = one.entries().flat_map(|entry| entry.fields).collect();
    assert_eq!(fields, [(FieldId(300), Some(&[1; 200][..])), (FieldId(1), None)]);
    assert_eq!(one.events().len(), 1);
}
