//! Throng's game page and the JavaScript library under it, built into the binary as they are written.

use include_dir::{Dir, include_dir};

static FOLDERS: [(&str, Dir<'_>); 2] = [
    ("page/", include_dir!("$CARGO_MANIFEST_DIR/page")),
    ("client/src/", include_dir!("$CARGO_MANIFEST_DIR/client/src")),
];

/// The page's own words, as a gettext template.
pub const TEXTS: &str = include_str!("../texts.pot");

/// The media type and the bytes of a file, by its path from this crate's folder, such as `page/index.html`.
pub fn file(path: &str) -> Option<(&'static str, &'static [u8])> {
    let media_type = match path.rsplit_once('.')?.1 {
        "html" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "js" => "text/javascript; charset=utf-8",
        "svg" => "image/svg+xml",
        _ => return None,
    };
    let file = FOLDERS.iter().find_map(|(prefix, folder)| folder.get_file(path.strip_prefix(prefix)?))?;
    Some((media_type, file.contents()))
}
