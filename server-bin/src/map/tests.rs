//! `throng map`, from its arguments to what it prints.

use clap::Parser;

const MEADOW: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../assets/maps/meadow.obj");
const PLAZA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../assets/maps/plaza.obj");

#[derive(Parser)]
struct Line {
    #[command(flatten)]
    args: super::Args,
}

fn map(words: &[&str]) -> Result<String, String> {
    let line = Line::try_parse_from(["map"].iter().chain(words)).map_err(|error| error.to_string())?;
    super::answer(line.args, throng_sim::Plugins::stock()).map_err(|error| format!("{error:#}"))
}

fn ask(words: &[&str], queries: impl AsRef<[u8]>) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rows.csv");
    std::fs::write(&path, queries).unwrap();
    map(&[words, &["--queries", path.to_str().unwrap()]].concat())
}

fn info(words: &[&str]) -> serde_json::Value {
    serde_json::from_str(&map(&[&["info", "--json"], words].concat()).unwrap()).unwrap()
}

#[test]
fn info_describes_the_mesh_and_follows_the_options() {
    let plain = info(&[PLAZA]);
    assert_eq!(plain["triangles"], 50);
    assert_eq!(plain["bounds"], serde_json::json!([[-31.8, 0.0, -31.8], [31.8, 1.2, 31.8]]));
    let area = |info: &serde_json::Value| info["walkable_area"].as_f64().unwrap();
    assert!((3600.0..62.8 * 62.8).contains(&area(&plain)));
    assert!(area(&info(&[PLAZA, "--radius", "3"])) < 57.0 * 57.0);
    assert_eq!(info(&[PLAZA, "--scale", "0.5"])["bounds"][1][0], 15.9);
    let on_edge = info(&[PLAZA, "--up", "z"]);
    assert_eq!((on_edge["bounds"][1][1].as_f64(), area(&on_edge)), (Some(31.8), 0.0));
    assert!(map(&["info", PLAZA]).unwrap().starts_with("triangles      50\n"));
}

#[test]
fn bad_options_and_files_are_named() {
    assert!(map(&["info", PLAZA, "--radius", "-1"]).unwrap_err().contains("radius is -1"));
    assert!(map(&["info", PLAZA, "--scale", "0"]).unwrap_err().contains("scale is 0"));
    assert!(map(&["info", PLAZA, "--up", "w"]).unwrap_err().contains("x, y or z"));
    assert!(map(&["info", "absent.obj"]).unwrap_err().starts_with("absent.obj: "));
    assert!(map(&["sight", PLAZA, "--queries", "absent.csv"]).unwrap_err().starts_with("absent.csv: "));
    let nothing = ask(&["path", PLAZA, "--up", "z"], "sx,sy,sz,ex,ey,ez\n").unwrap_err();
    assert!(nothing.contains("plaza.obj: nothing is walkable"), "{nothing}");
}

#[test]
fn each_row_gets_its_answer() {
    let rows = "sx,sy,sz,ex,ey,ez\n0,0,0,3,0,4\n0,0,0,-46,0,0\n0,0,0,0,50,0\n";
    assert_eq!(ask(&["path", MEADOW], rows).unwrap(), "reachable,length\n1,5.0000\n0,0.0000\n0,0.0000\n");
    assert_eq!(ask(&["sight", MEADOW], rows).unwrap(), "visible\n1\n0\n1\n");
}

#[test]
fn a_far_path_is_followed_to_its_end() {
    // With tiles this small, the goal is far outside the search radius.
    let text = ask(&["path", PLAZA, "--tile-voxels", "16"], "sx,sy,sz,ex,ey,ez\n-30,0,0,30,0,0\n").unwrap();
    let length: f32 = text.trim().strip_prefix("reachable,length\n1,").unwrap().parse().unwrap();
    assert!((60.0..62.0).contains(&length), "{length}");
}

#[test]
fn queries_read_the_same_however_they_were_saved() {
    let clean = "sx,sy,sz,ex,ey,ez\n-1.5,0,0,1.5,0,4\n0,0,0.125,0,0,2.125\n";
    let utf16 = |unit: fn(u16) -> [u8; 2]| format!("\u{feff}{clean}").encode_utf16().flat_map(unit).collect();
    let texts = [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        clean.replace('\n', "\r"),
        clean.replace(',', "\t").replace("2.125", "2.1250"),
        clean.replace(',', " , "),
        format!("sep=;\n{}", clean.replace(',', ";").replace('.', ",").replace("2,125", "2,1250")),
        format!("Routes, second try\n\n{}", clean.replace('\n', "\n,,,,,\n\n")),
        clean
            .replace("-1.5,0,0,1.5", "\"-1,5\",0,0,\"1,5\"")
            .replace("0.125", "\"0,125\"")
            .replace("2.125", "\"2,1250\""),
        clean.replace('-', "\u{2212}") + "# checked\n",
        "note, EZ ,Ey,ex (m),SZ,sy,sx,\n\"a, b\",4,0,1.5,0,0,-1.5\n#2,2.125,0,0,1.25e-1,0,0,".into(),
    ];
    let files =
        texts.map(String::into_bytes).into_iter().chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]);
    for file in files {
        let shown = String::from_utf8_lossy(&file).into_owned();
        assert_eq!(
            ask(&["path", PLAZA], file).as_deref(),
            Ok("reachable,length\n1,5.0000\n1,2.0000\n"),
            "{shown}"
        );
    }
}

#[test]
fn a_number_with_two_readings_needs_the_decimal_mark() {
    // The first segment ends above the plaza; read as 1.02, the second's start would too.
    let rows = "sx;sy;sz;ex;ey;ez\n1.000,5;5;0;0;5;0\n1.020;1;0;0;1;0\n";
    assert_eq!(ask(&["sight", PLAZA, "--decimal-mark", ","], rows).unwrap(), "visible\n1\n0\n");
    let error = ask(&["sight", PLAZA], rows).unwrap_err();
    assert!(error.contains("line 3: sx is \"1.020\", which could be 1.02 or 1020; give `--decimal-mark .`"));
}

#[test]
fn a_bad_query_names_the_file_the_line_and_the_cause() {
    let header = "sx,sy,sz,ex,ey,ez\r\n";
    for (text, expected) in [
        (String::new(), "line 1: the file is empty"),
        ("1,2,3,4,5,6\n".into(), "line 1: the header row must name"),
        (
            "title\nsx,sy,sz,ex,ey\n".into(),
            "line 2: the header row must name sx,sy,sz,ex,ey,ez, but lacks ez",
        ),
        ("sx,sy,sz,ex,ey,ez,SX\n".into(), "line 1: the header row names sx more than once"),
        (format!("{header}\r\n\r\n0,0,zero,0,0,0"), "line 4: sz is \"zero\", which is not a finite number"),
        (format!("{header}0,0,0,0,NaN,0"), "line 2: ey is \"NaN\""),
        (format!("{header}0,0,0,0,1e99,0"), "line 2: ey is \"1e99\""),
        (format!("{header}0,0,0,0,0"), "line 2: ez is \"\""),
        (format!("{header}0,5,0,0,0,0,1"), "line 2: it has 7 fields, but the header has 6"),
        (format!("{header}0.5,0,0,\"1,234\",0,0"), "line 2: ex is \"1,234\", which could be 1.234 or 1234"),
    ] {
        let error = ask(&["sight", PLAZA], &text).unwrap_err();
        assert!(error.contains(&format!("rows.csv, {expected}")), "{text:?} gave {error}");
    }
}
