//! Seeded random input, in search of a way through a wall or a floor, out of the world, or into a trap.

use fastrand::Rng;
use glam::{Vec2, Vec3, Vec3Swizzles};
use throng_schema::{
    Scene,
    movement::{Action, Agility, Mode},
};
use throng_terrain::{Fixture, FixtureKind, Fixtures, Mover, Outcome, Space, Stride, Terrain, direction_of};

use crate::support::{Level, anywhere, bake, clutter, open, spot, stock, workspace};

/// The heights over the feet that must never pass through anything. Stairs are as high as a knee.
const BODY: [f32; 2] = [0.85, 1.3];

#[derive(Debug, Default)]
struct Findings {
    tunnelled: Vec<(Mover, Mover)>,
    outside: Vec<Mover>,
    stuck: Vec<Mover>,
    /// Falls off an open edge, which the rules answer by putting it back.
    lost: usize,
    aloft: usize,
}

fn fixtures(terrain: &Terrain, all: Vec<Fixture>) -> Fixtures {
    Fixtures::new(all, &mut Scene::new("test", terrain.bounds(), 50.0, 60.0)).unwrap()
}

/// Whether some way, with or without jumping, gets it a metre from where it is.
fn can_leave(space: &Space<'_, impl Fn(u16) -> Option<bool>>, from: Mover) -> bool {
    let agility = Agility { jump: 1.0, ..Agility::default() };
    (0..32).any(|attempt: u16| {
        let (mut mover, action) = (from, if attempt < 16 { Action::None } else { Action::Up });
        (0..40).any(|tick| {
            space.step(
                &mut mover,
                Stride { heading: attempt << 12, pace: 255, action, speed: 5.0, tick },
                &agility,
            );
            mover.spot.position.xz().distance(from.spot.position.xz()) > 1.0
        })
    })
}

fn roam(terrain: &Terrain, fixtures: &Fixtures, lives: u64) -> Findings {
    let (space, [min, max], mut found) =
        (Space::new(terrain, fixtures, |_| None), terrain.bounds(), Findings::default());
    for seed in 0..lives {
        let mut rng = Rng::with_seed(seed);
        let start = Mover { spot: anywhere(terrain, &mut rng), aloft: None };
        let (mut mover, mut stride) =
            (start, Stride { speed: [5.0, 5.0, 12.0, 40.0][seed as usize % 4], ..Stride::default() });
        let agility = Agility {
            jump: [1.0, 1.0, 4.0][seed as usize % 3],
            dodge: 4.0,
            dodge_at: 0,
            flies: seed % 5 == 0,
        };
        for tick in 0..400 {
            if rng.u8(..20) == 0 {
                (stride.heading, stride.pace) = (rng.u16(..), rng.choice([0, 90, 255, 255, 255]).unwrap());
            }
            if rng.u8(..8) == 0 {
                stride.action = rng.choice([0, 0, 0, 1, 1, 2, 3]).unwrap().into();
            }
            if rng.u8(..150) == 0 {
                space.throw(&mut mover, direction_of(rng.u16(..)) * rng.f32() * 40.0, 0.1 + rng.f32() * 8.0);
            }
            let before = mover;
            if space.step(&mut mover, Stride { tick, ..stride }, &agility) == Outcome::Lost {
                // There must have been nothing to land on.
                let under = terrain.top_between(mover.spot.position.xz(), [f32::MIN, mover.spot.position.y]);
                found.outside.extend(under.map(|_| mover));
                (mover, found.lost) = (start, found.lost + 1);
                continue;
            }
            let [from, to] = [before, mover].map(|it| it.spot.position);
            // A straight line says nothing of a walk, which goes round corners and over bumps.
            let is_aloft = [before, mover].iter().any(|it| !matches!(it.mode(), None | Some(Mode::Dodging)));
            let is_clear = |from: Vec3, to: Vec3| {
                BODY.iter().all(|&up| space.visible(from + Vec3::Y * up, to + Vec3::Y * up))
            };
            // A step goes sideways first, and a fast one may then have gone round an edge.
            let is_short = from.distance(to) < 0.75;
            if is_aloft
                && is_short
                && !is_clear(from, to)
                && !(is_clear(from, to.with_y(from.y)) && is_clear(to.with_y(from.y), to))
            {
                found.tunnelled.push((before, mover));
            }
            let is_inside =
                to.is_finite() && to.xz().clamp(min.xz(), max.xz()) == to.xz() && to.y < max.y + 10.0;
            found
                .outside
                .extend((!is_inside || from.xz().distance(to.xz()) > 40.0 / 30.0 + 0.01).then_some(mover));
            found.aloft += usize::from(is_aloft);
        }
        let mut is_lost = false;
        for tick in 0..900 {
            is_lost |= space.step(&mut mover, Stride { tick, ..Stride::default() }, &Agility::default())
                == Outcome::Lost;
            if is_lost || !mover.is_restless() {
                break;
            }
        }
        found.stuck.extend(
            (!is_lost && mover.aloft.is_some() && (mover.is_restless() || !can_leave(&space, mover)))
                .then_some(mover),
        );
    }
    found
}

#[track_caller]
fn assert_sound(name: &str, terrain: &Terrain, lives: u64) -> Findings {
    let found = roam(terrain, &fixtures(terrain, Vec::new()), lives);
    assert!(
        found.tunnelled.is_empty() && found.outside.is_empty() && found.stuck.is_empty(),
        "{name}: {found:?}"
    );
    assert!(found.aloft as u64 > lives * 100, "{name}: {found:?}");
    found
}

#[test]
fn nobody_gets_through_anything_or_stuck_on_the_stock_maps_or_among_clutter() {
    for file in ["meadow.obj", "crypt.gltf", "highlands.obj"] {
        assert_sound(file, &bake(&stock(file)), 120);
    }
    (0..3).for_each(|seed| _ = assert_sound("clutter", &bake(&clutter(seed, 0.0)), 60));
}

#[test]
#[ignore = "reads ../shared/maps"]
fn nobody_gets_through_anything_or_stuck_on_real_levels() {
    let files =
        std::fs::read_dir(workspace().join("../shared/maps")).unwrap().map(|entry| entry.unwrap().path());
    let meshes = files.filter(|path| {
        path.extension().is_some_and(|it| ["obj", "gltf", "glb"].iter().any(|&known| it == known))
    });
    let lost = Vec::from_iter(
        meshes.map(|path| assert_sound(&path.display().to_string(), &bake(&open(&path)), 300).lost),
    );
    assert!(lost.len() == 8 && lost.iter().any(|&falls| falls > 0), "{lost:?}");
}

#[test]
fn nothing_gets_out_of_a_room_of_paper_with_a_thin_door_at_any_speed() {
    let mut level = Level::default();
    level.floor([-12.0, 12.0], 0.0, [-12.0, 12.0]).floor([-4.0, 4.0], 5.0, [-4.0, 4.0]);
    let corners = [[-4.0, -4.0], [-4.0, 4.0], [4.0, 4.0], [4.0, -4.0]].map(Vec2::from);
    for wall in corners.windows(2) {
        let at = |corner: Vec2, y| Vec3::new(corner.x, y, corner.y);
        level.quad([at(wall[0], 0.0), at(wall[1], 0.0), at(wall[1], 5.0), at(wall[0], 5.0)]);
    }
    let terrain = bake(&level.mesh());
    let (at, size) = (Vec3::new(0.0, 0.0, -4.0), Vec3::new(8.0, 5.0, 0.01));
    let door = Fixture {
        resource: "door.thin".into(),
        kind: FixtureKind::Door { is_open: false },
        at,
        size,
        facing: 0,
    };
    let fixtures = fixtures(&terrain, vec![door]);
    let escapes = |is_open: bool| {
        let space = Space::new(&terrain, &fixtures, |_| Some(is_open));
        let escaped = (0..200).filter(|&seed| {
            let (mut rng, mut mover) =
                (Rng::with_seed(seed), Mover { spot: spot(&terrain, 0.0, 0.0, 0.0), aloft: None });
            let agility = Agility { jump: 20.0, dodge: 10.0, dodge_at: 0, flies: seed % 2 == 0 };
            let mut stride = Stride { speed: 1.0 + rng.f32() * 39.0, pace: 255, ..Stride::default() };
            (0..200).any(|tick| {
                if tick % 10 == 0 {
                    (stride.heading, stride.action) = (rng.u16(..), rng.u8(..4).into());
                }
                if rng.u8(..40) == 0 {
                    space.throw(
                        &mut mover,
                        direction_of(rng.u16(..)) * 100.0,
                        0.1 + rng.f32() * rng.f32() * 99.0,
                    );
                }
                space.step(&mut mover, stride, &agility);
                let feet = mover.spot.position;
                feet.xz().abs().max_element() >= 4.0 || !(-0.1..4.0).contains(&feet.y)
            })
        });
        escaped.count()
    };
    assert_eq!(escapes(false), 0);
    assert!(escapes(true) > 100);
}
