//! Where players start on a map that names no entry.

use glam::{Vec3, Vec3Swizzles};

use crate::support::{Level, bake, spot};

fn start(level: &Level) -> Vec3 {
    bake(&level.mesh()).heartland().position
}

/// Four walls round a square, from `-half` to `half`.
fn walls(level: &mut Level, half: f32, thickness: f32, y: [f32; 2]) -> &mut Level {
    let outer = half + thickness;
    for side in [[-outer, -half], [half, outer]] {
        level.block([-outer, outer], y, side).block(side, y, [-half, half]);
    }
    level
}

fn square(level: &mut Level, half: f32, y: f32) -> &mut Level {
    level.floor([-half, half], y, [-half, half])
}

/// Ground of 80 m square whose height follows the distance from its middle, at (`x`, 0).
fn relief(level: &mut Level, x: f32, height: impl Fn(f32) -> f32) -> &mut Level {
    let at = |column: i16, row: i16| {
        let flat = Vec3::new(column.into(), 0.0, row.into()) * 5.0;
        flat + Vec3::new(x, height(flat.length()), 0.0)
    };
    for (column, row) in (-8..8).flat_map(|column| (-8..8).map(move |row| (column, row))) {
        level.quad([at(column, row), at(column, row + 1), at(column + 1, row + 1), at(column + 1, row)]);
    }
    level
}

#[test]
fn the_heartland_is_roomy_and_on_the_largest_area() {
    let mut level = Level::default();
    level.floor([0.0, 40.0], 0.0, [0.0, 40.0]).block([17.0, 23.0], [0.0, 3.0], [17.0, 23.0]);
    let terrain = bake(&level.floor([50.0, 80.0], 0.0, [0.0, 30.0]).mesh());
    let heart = terrain.heartland();
    assert!(terrain.connected(heart, spot(&terrain, 3.0, 0.0, 3.0)));
    for heading in (0..16).map(|turn| turn << 12) {
        let end = heart.position.xz() + throng_terrain::direction_of(heading) * 4.0;
        assert_eq!(terrain.walk_straight(heart, end).position.xz(), end);
    }
}

#[test]
fn the_heartland_of_a_closed_room_is_its_floor_and_not_its_roof() {
    let mut level = Level::default();
    level.block([0.0, 12.0], [0.0, 5.0], [0.0, 12.0]).floor([0.0, 12.0], 0.0, [0.0, 12.0]);
    assert_eq!(bake(&level.block([1.0, 3.0], [0.0, 1.5], [1.0, 9.0]).mesh()).heartland().position.y, 0.0);
    let mut level = Level::default();
    level.floor([0.0, 30.0], 0.0, [0.0, 30.0]).floor([5.0, 15.0], -4.0, [5.0, 15.0]);
    assert_eq!(
        bake(&level.mesh()).heartland().position.y,
        0.0,
        "a cellar does not make a roof of the ground"
    );
}

#[test]
fn an_arena_is_entered_on_its_floor_however_thick_its_walls() {
    for (half, thickness, height) in
        [(14.0, 1.0, 3.0), (14.0, 9.0, 7.0), (10.0, 12.0, 2.5), (25.0, 20.0, 12.0)]
    {
        let mut level = Level::default();
        walls(square(&mut level, half, 0.0), half, thickness, [-1.0, height]);
        let open = start(&level);
        assert!(open.y == 0.0 && open.xz().length() < half, "{thickness}: {open}");
        let roofed = start(square(&mut level, half + thickness, height + 0.5));
        assert!(roofed.y == 0.0 && roofed.xz().length() < half, "{thickness}: {roofed}");
    }
}

#[test]
fn a_maze_of_blocks_is_entered_in_its_corridors() {
    let plan = ["#########", "#...#####", "###.#####", "###.....#", "#######.#", "#######.#", "#########"];
    let mut level = Level::default();
    for (row, z) in plan.iter().zip(0_u8..) {
        for (cell, x) in row.chars().zip(0_u8..) {
            let [x, z] = [x, z].map(|at| [at, at + 1].map(|edge| f32::from(edge) * 4.0));
            _ = if cell == '#' { level.block(x, [0.0, 5.0], z) } else { level.floor(x, 0.0, z) };
        }
    }
    assert_eq!(start(&level).y, 0.0);
}

#[test]
fn a_pit_a_pen_a_house_or_a_town_does_not_draw_players_off_the_ground() {
    let mut pit = Level::default();
    walls(square(&mut pit, 5.0, -4.0), 5.0, 25.0, [-5.0, 0.0]);
    assert_eq!(start(&pit).y, 0.0);

    let field = |furnish: fn(&mut Level)| {
        let mut level = Level::default();
        furnish(square(&mut level, 60.0, 0.0));
        let terrain = bake(&level.mesh());
        terrain.connected(terrain.heartland(), spot(&terrain, 55.0, 0.0, 55.0))
    };
    assert!(field(|level| _ = walls(level, 6.0, 1.0, [0.0, 3.0])));
    assert!(field(|level| _ = level.block([-15.0, 15.0], [-0.1, 6.0], [-15.0, 15.0])));
    assert!(field(|level| {
        for x in [-45.0, -10.0, 25.0] {
            level.block([x, x + 20.0], [-1.0, 6.0], [-10.0, 10.0]);
        }
    }));
    // A hall with an open side, whose walls are sunk into the ground.
    assert!(field(|level| {
        for x in [[-15.0, -14.0], [14.0, 15.0]] {
            level.block(x, [-1.0, 6.0], [-15.0, 15.0]);
        }
        square(level, 15.0, 6.0);
    }));
}

#[test]
fn a_walled_level_on_a_bare_plane_is_entered_inside_its_walls() {
    let mut level = Level::default();
    let at = start(walls(square(&mut level, 70.0, 0.0), 15.0, 3.0, [0.0, 4.0]));
    assert!(at.y == 0.0 && at.xz().abs().max_element() < 15.0, "{at}");
}

#[test]
fn players_start_on_land_and_not_on_the_sea_or_its_bed() {
    let on_sea = |build: &dyn Fn(&mut Level)| {
        let mut level = Level::default();
        build(square(&mut level, 90.0, -2.0));
        start(&level)
    };
    assert_eq!(on_sea(&|level| _ = square(level, 15.0, 4.0)).y, 4.0, "floating");
    assert_eq!(on_sea(&|level| _ = level.block([20.0, 50.0], [-6.0, 3.0], [0.0, 30.0])).y, 3.0, "cliffs");
    let arena = |level: &mut Level| _ = walls(square(level, 12.0, 0.0), 12.0, 9.0, [-4.0, 6.0]);
    assert_eq!(on_sea(&arena).y, 0.0, "an arena");
    let beach = |level: &mut Level| _ = relief(level, 40.0, |distance| 4.3 - distance * 0.23);
    assert!(on_sea(&beach).y > 1.0, "a beach");
    assert!(on_sea(&|level| beach(square(level, 95.0, -9.0))).y > 1.0, "a bed");

    // The sea goes on under this hill, and one could walk there.
    let hill = |level: &mut Level| _ = relief(level, 0.0, |distance| 9.1 - distance * 0.21);
    assert!(on_sea(&hill).y > 1.0, "a hill that only dips its corners");
    let rafts = |level: &mut Level| {
        for x in [-50.0, -10.0, 30.0] {
            level.floor([x, x + 20.0], 4.0, [0.0, 20.0]);
        }
    };
    assert_eq!(on_sea(&rafts).y, 4.0, "several floating");

    let mut lake = Level::default();
    let at = start(relief(square(&mut lake, 40.0, -2.0), 0.0, |distance| distance * 0.2 - 6.1));
    assert!(at.y > -2.0, "a lake: {at}");
}

#[test]
fn a_bare_sheet_under_a_level_is_not_its_inside() {
    let mut level = Level::default();
    walls(square(&mut level, 20.0, 0.0), 19.0, 1.0, [0.0, 3.0]);
    assert_eq!(start(square(&mut level, 19.0, -10.0)).y, 0.0);
}

#[test]
fn a_stray_vertex_of_the_floor_does_not_take_the_start_with_it() {
    let mut level = Level::default();
    square(&mut level, 20.0, 0.0).vertices[2] = Vec3::new(900.0, 0.0, 700.0);
    assert!(start(&level).xz().abs().max_element() <= 20.0, "{}", start(&level));
}
