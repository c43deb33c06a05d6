//! Throng's stock game: its content, scripts, locales, maps, roles and scenarios, built into the binary.

use include_dir::{Dir, DirEntry, include_dir};

static FOLDERS: [(&str, Dir<'_>); 6] = [
    ("content", include_dir!("$CARGO_MANIFEST_DIR/content")),
    ("locales", include_dir!("$CARGO_MANIFEST_DIR/locales")),
    ("maps", include_dir!("$CARGO_MANIFEST_DIR/maps")),
    ("roles", include_dir!("$CARGO_MANIFEST_DIR/roles")),
    ("scenarios", include_dir!("$CARGO_MANIFEST_DIR/scenarios")),
    ("scripts", include_dir!("$CARGO_MANIFEST_DIR/scripts")),
];

/// Every file, with its path from the assets folder, such as `content/mobs.toml`.
pub fn files() -> Vec<(String, &'static [u8])> {
    let mut files = Vec::new();
    for (name, folder) in &FOLDERS {
        let mut entries: Vec<&DirEntry<'_>> = folder.entries().iter().collect();
        while let Some(entry) = entries.pop() {
            entries.extend(entry.children());
            if let Some(file) = entry.as_file() {
                files.push((format!("{name}/{}", file.path().display()), file.contents()));
            }
        }
    }
    files
}
