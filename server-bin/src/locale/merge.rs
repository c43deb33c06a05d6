//! Brings a locale's file up to date with a game's texts.

use std::collections::{HashMap, HashSet};

use throng_sim::locale::{Catalog, placeholders, po};

use super::keys::{Key, Origin};

/// Places that are named for one text.
const PLACES: usize = 4;
const BRACES: &str = "python-brace-format";

/// The file's new text. `stock` has translations for texts that are new to it.
pub(super) fn merge(tag: &str, old: &[po::Entry], keys: &[Key], stock: &Catalog) -> String {
    let mut out = String::new();
    let header = old.iter().find(|entry| entry.source.is_empty() && !entry.is_obsolete);
    let header = header.cloned().unwrap_or_default();
    write(&mut out, &po::Entry { translation: fields(tag, &header.translation), ..header });

    // One that is in use comes last, and so replaces a twin that is commented out.
    let (obsolete, active): (Vec<_>, Vec<_>) = old.iter().partition(|entry| entry.is_obsolete);
    let known: HashMap<_, _> =
        obsolete.into_iter().chain(active).map(|it| (it.source.as_str(), it)).collect();
    let wanted: HashSet<_> = keys.iter().map(|key| key.source.as_str()).collect();
    let gone = old.iter().filter(|entry| {
        let is_kept = !entry.source.is_empty() && !entry.translation.is_empty();
        is_kept
            && !wanted.contains(entry.source.as_str())
            && std::ptr::eq(known[entry.source.as_str()], *entry)
    });
    let reworded: HashMap<_, _> =
        gone.clone().flat_map(|entry| entry.listed("#:").map(move |place| (place, entry))).collect();

    for key in keys {
        let mut entry = known.get(key.source.as_str()).map_or_else(po::Entry::default, |&it| it.clone());
        let mut flags = Vec::from_iter(entry.listed("#,").filter(|&it| it != BRACES).map(String::from));
        if entry.translation.is_empty() {
            // A file has many texts, so only a field tells that this is another wording of one.
            let mut fields =
                key.places.iter().filter(|it| key.origin != Origin::Code && !it.ends_with(".rhai"));
            if let Some(translation) = stock.get(&key.source) {
                entry.translation = translation.clone();
            } else if let Some(before) = fields.find_map(|place| reworded.get(place.as_str())) {
                (entry.translation, flags) = (before.translation.clone(), vec!["fuzzy".into()]);
                entry.comments.push(format!("#| msgid {}", quote(&before.source)));
            }
        }
        flags.extend((!placeholders(&key.source).is_empty()).then(|| BRACES.into()));
        let (previous, mut comments): (Vec<_>, Vec<_>) =
            remarks(&entry).into_iter().partition(|line| line.starts_with("#|"));
        comments.push(format!("#: {}", key.places[..key.places.len().min(PLACES)].join(" ")));
        comments.extend((!flags.is_empty()).then(|| format!("#, {}", flags.join(", "))));
        comments.extend(previous);
        write(&mut out, &po::Entry { comments, source: key.source.clone(), is_obsolete: false, ..entry });
    }
    for entry in gone {
        let mut comments = remarks(entry);
        comments.retain(|line| !line.starts_with("#|"));
        comments.extend(entry.is_fuzzy().then(|| "#, fuzzy".into()));
        write(&mut out, &po::Entry { comments, is_obsolete: true, ..entry.clone() });
    }
    out
}

/// The comments that are not written anew.
fn remarks(entry: &po::Entry) -> Vec<String> {
    let is_made = |line: &str| ["#:", "#,", "#~"].iter().any(|sort| line.starts_with(sort));
    entry.comments.iter().filter(|line| !is_made(line)).cloned().collect()
}

/// The header's fields. The file is written as UTF-8, whatever it was.
fn fields(tag: &str, old: &str) -> String {
    let language = tag.replace('-', "_");
    let new =
        format!("Language: {language}\nMIME-Version: 1.0\nContent-Type:\nContent-Transfer-Encoding: 8bit");
    let lines = if old.is_empty() { new.lines() } else { old.lines() };
    let utf8 = "Content-Type: text/plain; charset=UTF-8";
    lines.flat_map(|line| [if line.starts_with("Content-Type:") { utf8 } else { line }, "\n"]).collect()
}

fn write(out: &mut String, entry: &po::Entry) {
    let prefix = if entry.is_obsolete { "#~ " } else { "" };
    if !out.is_empty() {
        out.push('\n');
    }
    entry.comments.iter().for_each(|line| out.extend([line, "\n"]));
    for (keyword, text) in [("msgid", &entry.source), ("msgstr", &entry.translation)] {
        let lines = Vec::from_iter(text.split_inclusive('\n'));
        let (first, more) = if lines.len() > 1 { ("", &lines[..]) } else { (text.as_str(), &[][..]) };
        out.extend([prefix, keyword, " ", &quote(first), "\n"]);
        more.iter().for_each(|line| out.extend([prefix, &quote(line), "\n"]));
    }
}

fn quote(text: &str) -> String {
    let letters = text.chars().flat_map(|letter| match po::ESCAPES.iter().find(|it| it.1 == letter) {
        Some(&(escape, _)) => [Some('\\'), Some(escape)],
        None => [Some(letter), None],
    });
    format!("\"{}\"", String::from_iter(letters.flatten()))
}
