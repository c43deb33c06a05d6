//! The console's answers, as text for a terminal.

use std::io::{Result, Write};

use serde_json::{Value, json};

use super::Order;

pub(super) fn answer(out: &mut impl Write, order: &Order, answer: &Value) -> Result<()> {
    match order {
        Order::Nodes => table(
            out,
            &answer["nodes"],
            "name role uptime_seconds players connections frame_ms strained draining store_down services",
        ),
        Order::Maps => {
            let [playing, waiting, capacity] =
                ["playing", "waiting", "capacity"].map(|key| cell(&answer[key]));
            let strain = if answer["strained"] == true { "; closed by load" } else { "" };
            let hostless = if answer["hostless"] == true { "; no host takes players" } else { "" };
            writeln!(
                out,
                "{playing} playing, {waiting} in the queue, capacity {capacity}{strain}{hostless}"
            )?;
            table(out, &answer["channels"], "instance map channel host players limit frame_ms")
        }
        Order::Look { .. } => table(out, &answer["entities"], "kind name at"),
        Order::Rules { .. } => rules(out, answer),
        Order::Suspects => table(out, &answer["suspects"], "name account count cause"),
        Order::Players { .. } => {
            writeln!(out, "{} online", answer["total"])?;
            rows(&answer["names"]).try_for_each(|name| writeln!(out, "{}", cell(name)))
        }
        Order::Find { .. } => character(out, answer),
        Order::Show { .. } => {
            let headings = rows(&answer["columns"]).map(|it| cell(it).to_uppercase()).collect();
            let lines = rows(&answer["rows"]).map(|row| rows(row).map(cell).collect());
            align(out, &Vec::from_iter([headings].into_iter().chain(lines)))
        }
        Order::Whoami => writeln!(out, "{}, as {}", cell(&answer["operator"]), cell(&answer["role"])),
        Order::Operators => table(out, &answer["operators"], "operator role login"),
        Order::Audit(_) => {
            let mut entries = answer["entries"].clone();
            for entry in entries.as_array_mut().into_iter().flatten() {
                entry["time"] = utc(entry["time"].as_i64().unwrap_or_default()).into();
            }
            table(out, &entries, "id time operator address order outcome details message")
        }
        // A secret is alone on standard output, for a file or a variable.
        _ => match answer["token"].as_str().or(answer["code"].as_str()) {
            Some(secret) => {
                answer.get("message").into_iter().for_each(|message| eprintln!("{}", cell(message)));
                writeln!(out, "{}", cell(&secret.into()))
            }
            None => writeln!(out, "{}", cell(&answer["message"])),
        },
    }
}

/// Unix milliseconds, as `2026-10-03T14:05:09Z`.
fn utc(millis: i64) -> String {
    let (mut days, seconds) = (millis.max(0) / 86_400_000, millis.max(0) / 1000 % 86_400);
    let (mut year, mut month) = (1970, 1);
    loop {
        let length = match month {
            2 => 28 + i64::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        };
        if days < length || year > 9999 {
            break;
        }
        (days, year, month) = (days - length, year + month / 12, month % 12 + 1);
    }
    format!(
        "{year}-{month:02}-{:02}T{:02}:{:02}:{:02}Z",
        days + 1,
        seconds / 3600,
        seconds / 60 % 60,
        seconds % 60
    )
}

fn rules(out: &mut impl Write, load: &Value) -> Result<()> {
    let state = match load["shedding"].as_str() {
        Some("detail") => "overloaded: less detail",
        Some("thinking") => "overloaded: less detail and mob thinking",
        _ => "not overloaded",
    };
    writeln!(out, "{state}, at {}% of its pace", load["pace_percent"])?;
    let row = |it: &Value| {
        let ms = format!("{:.3}", it["ms"].as_f64().unwrap_or_default());
        json!({ "rule": it["rule"], "ms_a_tick": ms, "turns_a_tick": it["turns"] })
    };
    table(out, &rows(&load["rules"]).map(row).collect(), "rule ms_a_tick turns_a_tick")
}

fn character(out: &mut impl Write, found: &Value) -> Result<()> {
    let [name, account, character, last] =
        ["name", "account", "character", "map"].map(|key| cell(&found[key]));
    let last = if found["map"].is_null() { String::new() } else { format!(", last on {last}") };
    writeln!(out, "{name}: account {account}, character {character}")?;
    match ["map", "channel", "host"].map(|key| cell(&found["online"][key])) {
        _ if !found["queued"].is_null() => writeln!(out, "number {} in the queue{last}", found["queued"])?,
        _ if found["online"].is_null() => writeln!(out, "offline{last}")?,
        [map, channel, host] if found["online"]["connected"] == false => {
            writeln!(out, "without a connection on {map}, channel {channel}, host {host}")?
        }
        [map, channel, host] => writeln!(out, "online on {map}, channel {channel}, host {host}")?,
    }
    for (state, sanction) in [("banned", &found["ban"]), ("muted", &found["mute"])] {
        if !sanction.is_null() {
            let minutes = sanction["left_ms"].as_u64().map(|left| left.div_ceil(60_000));
            let span = minutes.map_or("good".into(), |minutes| format!("{minutes} min more"));
            writeln!(out, "{state} for {span}: {}", cell(&sanction["reason"]))?;
        }
    }
    for (asset, balance) in found["holdings"].as_object().into_iter().flatten() {
        writeln!(out, "holds {} {}", cell(balance), asset.escape_debug())?;
    }
    table(out, &found["ledger"], "asset amount balance reason")
}

fn rows(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub(super) fn cell(value: &Value) -> String {
    match value {
        Value::Null => "-".into(),
        Value::Bool(truth) => if *truth { "yes" } else { "no" }.into(),
        Value::Number(number) if number.is_f64() => format!("{:.1}", number.as_f64().unwrap_or_default()),
        // No text can send the terminal a command.
        Value::String(text) => text.replace(char::is_control, "\u{FFFD}"),
        Value::Array(items) => items.iter().map(cell).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}

fn table(out: &mut impl Write, list: &Value, columns: &str) -> Result<()> {
    let mut lines = vec![columns.split(' ').map(str::to_uppercase).collect::<Vec<_>>()];
    lines.extend(rows(list).map(|row| columns.split(' ').map(|column| cell(&row[column])).collect()));
    align(out, &lines)
}

fn align(out: &mut impl Write, lines: &[Vec<String>]) -> Result<()> {
    let width = |column: usize| {
        lines.iter().filter_map(|line| Some(line.get(column)?.chars().count())).max().unwrap_or(0)
    };
    let widths: Vec<_> = (0..lines[0].len()).map(width).collect();
    lines.iter().try_for_each(|line| {
        let padded = line.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}  "));
        writeln!(out, "{}", padded.collect::<String>().trim_end())
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn times_are_printed_in_utc() {
        let printed = [0, 951_868_799_999, 1_798_761_600_000].map(super::utc);
        assert_eq!(printed, ["1970-01-01T00:00:00Z", "2000-02-29T23:59:59Z", "2027-01-01T00:00:00Z"]);
    }
}
