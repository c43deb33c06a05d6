//! A large game's content: the stock game, and as many more resources of its kinds as are asked for.

use std::{collections::BTreeSet, fs, io, path::Path};

use clap::ValueEnum;
use fastrand::Rng;

/// Of every twenty resources. Items outnumber all else in a real game.
const MIX: [(&str, usize); 7] =
    [("item", 7), ("spell", 4), ("mob", 3), ("loot", 2), ("spawn", 2), ("buff", 1), ("quest", 1)];
const SCHOOLS: [&str; 3] = ["physical", "fire", "frost"];

/// How the resources are written.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Form {
    /// TOML files of 500 resources each
    Toml,
    /// TOML files of up to 150,000 resources each
    LargeToml,
    /// CSV files of up to 150,000 resources each
    Csv,
}

/// Fields with their values as TOML writes them.
type Resource = Vec<(&'static str, String)>;

/// Writes a game with `count` resources more than the stock one, rounded down to twenties.
pub fn write(folder: &Path, count: usize, form: Form) -> io::Result<()> {
    for (path, bytes) in throng_assets::files() {
        fs::create_dir_all(folder.join(&path).parent().unwrap_or(folder))?;
        fs::write(folder.join(path), bytes)?;
    }
    let (twenties, mut random) = (count / 20, Rng::with_seed(1));
    let (per_file, end) = match form {
        Form::Toml => (500, "toml"),
        Form::LargeToml => (150_000, "toml"),
        Form::Csv => (150_000, "csv"),
    };
    for (kind, share) in MIX {
        for first in (0..share * twenties).step_by(per_file) {
            let numbers = first..(first + per_file).min(share * twenties);
            let rows: Vec<_> =
                numbers.map(|n| (format!("{kind}_{n}"), resource(kind, n, twenties, &mut random))).collect();
            let text = if form == Form::Csv { as_csv(&rows) } else { as_toml(kind, &rows) };
            fs::write(folder.join(format!("content/{kind}-{first}.{end}")), text)?;
        }
    }
    Ok(())
}

fn as_toml(kind: &str, rows: &[(String, Resource)]) -> String {
    let table = |(name, fields): &(String, Resource)| {
        let lines: String = fields.iter().map(|(field, value)| format!("{field} = {value}\n")).collect();
        format!("[{kind}.{name}]\n{lines}\n")
    };
    rows.iter().map(table).collect()
}

fn as_csv(rows: &[(String, Resource)]) -> String {
    let columns: BTreeSet<_> = rows.iter().flat_map(|row| &row.1).map(|field| field.0).collect();
    let mut text = columns.iter().fold("id".to_owned(), |header, &column| header + "," + column);
    for (name, fields) in rows {
        text.extend(["\n", name]);
        for column in &columns {
            let value =
                fields.iter().find(|field| field.0 == *column).map_or("", |field| field.1.trim_matches('\''));
            let quote = if value.contains(',') { "\"" } else { "" };
            text.extend([",", quote, value, quote]);
        }
    }
    text
}

/// Three in four of a kind that has families extend the one before, so chains are up to four long.
fn resource(kind: &str, n: usize, twenties: usize, random: &mut Rng) -> Resource {
    let mut picks = random.fork();
    let mut any = |kind: &str| {
        let share = MIX.iter().find(|it| it.0 == kind).map_or(1, |it| it.1);
        format!("'{kind}_{}'", picks.usize(..share * twenties))
    };
    let mut number = |least: u32, most: u32| random.u32(least..=most).to_string();
    let school = SCHOOLS[n % SCHOOLS.len()];
    let mut fields = match kind {
        "loot" | "spawn" => Vec::new(),
        _ => vec![("name", format!("'The {kind} of the {n}th company'"))],
    };
    let is_heir = !n.is_multiple_of(4) && ["item", "spell", "mob"].contains(&kind);
    fields.extend(is_heir.then(|| ("extends", format!("'{kind}_{}'", n - 1))));
    let about = || format!("'Made for the campaign of year {n}, and still in use.'");
    fields.extend(match (kind, is_heir) {
        ("item", false) => vec![
            ("description", about()),
            ("icon", "'sword'".into()),
            ("quality", "'fine'".into()),
            ("slot", "'hand'".into()),
            ("level", number(1, 10)),
            ("price", number(1, 5000)),
            ("add.power", number(1, 40)),
            ("add.armour", number(1, 40)),
        ],
        ("item", true) => {
            vec![("level", number(1, 10)), ("price", number(1, 5000)), ("add.power", number(1, 40))]
        }
        ("spell", false) => vec![
            ("description", about()),
            ("icon", "'fire'".into()),
            ("range", number(3, 30)),
            ("cast_time", "1.5".into()),
            ("cooldown", number(1, 20)),
            ("cost", number(5, 60)),
            ("damage.school", format!("'{school}'")),
            ("damage.min", number(5, 20)),
            ("damage.max", number(20, 60)),
            ("effects", format!("[{{ buff = {} }}, {{ threat = 20 }}]", any("buff"))),
        ],
        ("spell", true) => vec![("cost", number(5, 60)), ("damage.max", number(20, 90))],
        ("mob", false) => vec![
            ("icon", "'wolf'".into()),
            ("faction", "'beasts'".into()),
            ("level", number(1, 10)),
            ("health", number(50, 5000)),
            ("speed", "5.5".into()),
            ("stats.armour", number(0, 50)),
            ("resistances.fire", number(0, 50)),
            ("spells", format!("[{}, {}, {}]", any("spell"), any("spell"), any("spell"))),
            ("stroll_speed", "1.5".into()),
            ("wander_radius", number(0, 8)),
            ("notice_radius", number(5, 12)),
            ("experience", number(10, 400)),
            ("loot", any("loot")),
        ],
        ("mob", true) => vec![("health", number(50, 5000)), ("loot", any("loot"))],
        ("loot", _) => vec![
            ("gold", format!("[1, {}]", number(1, 90))),
            ("items", format!("[{{ item = {} }}, {{ item = {}, percent = 25 }}]", any("item"), any("item"))),
        ],
        ("spawn", _) => vec![
            ("map", "'meadow'".into()),
            ("mob", any("mob")),
            ("at", format!("[{}.5, 0, -{}]", number(0, 19), number(1, 20))),
            ("radius", number(1, 8)),
            ("count", number(1, 4)),
        ],
        ("buff", _) => vec![
            ("harmful", "true".into()),
            ("duration", number(6, 30)),
            ("period", "2".into()),
            ("effects", format!("[{{ damage = {{ school = '{school}', min = 2, max = 5 }} }}]")),
        ],
        _ => vec![
            ("text", about()),
            ("giver", any("mob")),
            (
                "objectives",
                format!("[{{ kill = {}, count = 8 }}, {{ gather = {} }}]", any("mob"), any("item")),
            ),
            ("reward.gold", number(5, 200)),
            ("reward.experience", number(50, 900)),
        ],
    });
    fields
}

#[cfg(test)]
mod tests {
    use throng_sim::{Assets, Game, Plugins};

    use super::*;

    #[test]
    fn every_form_is_the_same_valid_game() {
        let load = |count, form| {
            let folder = tempfile::tempdir().unwrap();
            write(folder.path(), count, form).unwrap();
            let game = Game::load(Plugins::stock(), Assets::open(folder.path()).unwrap());
            game.unwrap_or_else(|error| panic!("{error}"))
        };
        let first = load(2000, Form::Toml);
        assert_eq!(first.resource_count(), load(0, Form::Toml).resource_count() + 2000);
        for form in [Form::LargeToml, Form::Csv] {
            assert!(load(2000, form).pack_without_terrain() == first.pack_without_terrain(), "{form:?}");
        }
    }
}
