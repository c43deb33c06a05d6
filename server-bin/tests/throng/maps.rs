//! Levels that come in another unit or with another axis up, through every command that bakes one.

use throng_client::Credentials;

use crate::process::Folder;

/// A yard of 8 by 6 m at a height of 1 m, with a wall and a sea, in centimetres with z up.
const YARD: &str = "\
v 0 0 100\nv 800 0 100\nv 800 600 100\nv 0 600 100\nv 0 0 400\nv 800 0 400\nf 1 2 3 4\nf 1 2 6 5
o Sea\nv -900 -900 0\nv 900 -900 0\nv 900 900 0\nv -900 900 0\nf 7 8 9 10\n";
const FLAGS: [&str; 6] = ["--scale", "0.01", "--up", "z", "--exclude", "sea"];

#[test]
fn a_mesh_is_served_reloaded_and_drawn_with_its_scale_up_axis_and_scenery() {
    let folder = Folder::new().with_game();
    folder.write("yard.obj", YARD);
    let realm = folder.serve(&[&["--assets", "game", "--watch", "--map", "yard.obj"], &FLAGS[..]].concat());
    let mut player = realm.enter(Credentials::Guest);
    let bounds = player.0.session().stay().unwrap().terrain().unwrap().bounds();
    assert_eq!(bounds.map(|corner| corner.to_array()), [[0.0, 1.0, -6.0], [8.0, 4.0, 0.0]]);
    // A reload that read the mesh in any other way would be refused.
    folder.write("game/content/extra.toml", "[map.annex]\nextends = 'plaza'\n");
    player.until(|player| player.0.session().content()?.get("map", "annex").map(drop));
    assert!(!realm.stop("TERM").contains("it seems"));

    assert!(folder.output(&[&["map", "draw", "yard.obj"], &FLAGS[..]].concat()).contains("<svg"));
    for command in [&["serve"][..], &["map", "draw", "plaza"]] {
        assert!(folder.failure(&[command, &["--up", "z"]].concat()).contains("need a mesh file"));
    }
}

#[test]
fn every_command_hints_at_a_wrong_up_axis_although_the_level_bakes() {
    let folder = Folder::new().with_game();
    // Read with y up, its wall is a floor.
    let hall = "v 0 0 0\nv 40 0 0\nv 40 30 0\nv 0 30 0\nv 0 0 6\nv 40 0 6\nf 1 2 3 4\nf 1 5 6 2\n";
    folder.write("game/maps/hall.obj", hall);
    folder.write("game/content/hall.toml", "[map.hall]\nmesh = 'maps/hall.obj'\n");
    folder.write("rows.csv", "sx,sy,sz,ex,ey,ez\n");
    let hint = "hall.obj: it seems to be on its side; try `--up z`";
    for command in [
        "check --assets game",
        "pack --assets game",
        "map draw hall --assets game",
        "map draw game/maps/hall.obj",
        "map info game/maps/hall.obj",
        "map path game/maps/hall.obj --queries rows.csv",
        "map sight game/maps/hall.obj --queries rows.csv",
    ] {
        let output = folder.throng(&command.split(' ').collect::<Vec<_>>()).output().unwrap();
        let log = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && log.matches(hint).count() == 1, "{command}: {log}");
    }
    assert!(folder.serve(&["--map", "game/maps/hall.obj"]).stop("TERM").contains(hint));
}
