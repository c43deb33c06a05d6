//! Uses the bank, the mail, auctions, a guild, friends and the group finder, and crafts, all at random.
//!
//! It acts on what it was last shown, which is often stale. So bots race one another, and many commands are refused.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde::Serialize;
use serde_json::{Value, json};
use throng_client::{Event, Session};

/// Ticks between two commands.
const PAUSE: std::ops::Range<u32> = 1..8;
/// So few that most bots share one.
const GUILDS: [&str; 2] = ["Dealers", "Hagglers"];
/// The events that it keeps, each with the command that asks for it.
const VIEWS: [(&str, &str); 6] = [
    ("bags", "refresh"),
    ("mailbox", "mail_open"),
    ("auctions", "auction_search"),
    ("bank", "bank_open"),
    ("guild", "guild_open"),
    ("guild_bank", "guild_bank_open"),
];

#[derive(Default)]
pub(super) struct Dealer {
    seen: BTreeMap<&'static str, Value>,
    /// As the group finder last said.
    queue: String,
    pause: u32,
}

#[derive(Serialize)]
struct Good(String, i64);

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn number(value: &Value) -> i64 {
    value.as_i64().unwrap_or(0)
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

/// A part of one of these goods.
fn some_of(goods: &Value, random: &mut Rng) -> Option<Vec<Good>> {
    let good = random.choice(list(goods))?;
    Some(vec![Good(text(&good["asset"]), random.i64(1..=number(&good["amount"]).max(1)))])
}

impl Dealer {
    /// `did` counts how often each command was confirmed.
    pub(super) fn observe(&mut self, session: &Session, event: &Event, did: &mut BTreeMap<String, u32>) {
        let Event::Owner { .. } = event else { return };
        let Some((name, value)) = session.event_value(event) else { return };
        match name {
            "confirmed" => *did.entry(text(&value["command"])).or_default() += 1,
            "crafted" => *did.entry("craft".into()).or_default() += 1,
            "finder" => self.queue = text(&value["state"]),
            _ => self.seen.extend(VIEWS.iter().find(|view| view.0 == name).map(|view| (view.0, value))),
        }
    }

    /// Plays one tick. `other` is somebody to deal with.
    pub(super) fn act(&mut self, session: &mut Session, other: Option<String>, random: &mut Rng) {
        if self.pause > 0 {
            self.pause -= 1;
        } else if self.queue == "ready" {
            self.queue = "accepted".into();
            let _ = session.command("finder_accept", &());
        } else {
            self.pause = random.u32(PAUSE);
            // A command that is held back or refused costs nothing, so no error is kept.
            let _ = self.deal(session, other.unwrap_or_default(), random);
        }
    }

    fn view(&self, name: &str) -> &Value {
        self.seen.get(name).unwrap_or(&Value::Null)
    }

    /// Some of its gold, or of one of its items.
    fn own_goods(&self, session: &Session, random: &mut Rng) -> Option<Vec<Good>> {
        let gold = json!({"asset": "gold", "amount": number(&session.own_value("purse.gold")?) / 4});
        let stack = random.choice(list(&self.view("bags")["items"])).filter(|_| random.u8(..3) > 0);
        let item =
            stack.map(|it| json!({"asset": format!("item.{}", text(&it["item"])), "amount": it["count"]}));
        some_of(&json!([item.unwrap_or(gold)]), random)
    }

    fn deal(&self, session: &mut Session, other: String, random: &mut Rng) -> Option<()> {
        let content = session.content()?.clone();
        let any = |kind, random: &mut Rng| random.choice(Vec::from_iter(content.all(kind)));
        let item = random.choice(list(&self.view("bags")["items"])).map(|it| text(&it["item"]));
        let letter = random.choice(list(&self.view("mailbox")["letters"]));
        let listing = random.choice(list(&self.view("auctions")["listings"]));
        let (guild, goods) = (self.view("guild"), self.own_goods(session, random));
        let sent = match random.u8(..100) {
            0..10 => session.command("mail_open", &0_u32),
            10..20 => session.command("auction_search", &("", "", 0_u32, 0_u32, 0_i64, "")),
            20..30 => session
                .command(random.choice(VIEWS[3..].iter().chain(&VIEWS[..1]).collect::<Vec<_>>())?.1, &()),
            30..37 => session.command("craft", &(any("recipe", random)?.0, 1_u32)),
            37..39 => session.command(random.choice(["equip", "unequip", "upgrade"])?, &item?),
            39..40 => session.command("repair", &()),
            40..45 => session.command("mail_send", &(other, "", random.i64(-5..5).max(0), goods?)),
            45..55 => {
                let (id, cod) = (number(&letter?["id"]), number(&letter?["cod"]));
                session.command("mail_take", &(id, cod, some_of(&letter?["goods"], random)?))
            }
            55..57 => {
                session.command(random.choice(["mail_return", "mail_delete"])?, &number(&letter?["id"]))
            }
            57..63 => {
                let times = content.get("economy", "default").map(|it| list(&it["auction_seconds"]));
                let seconds = times.and_then(|times| random.choice(times)).map_or(7200, number);
                session.command(
                    "auction_sell",
                    &(item?, 1_u32, random.i64(1..8), random.i64(8..20), seconds as u32),
                )
            }
            63..67 => {
                session.command("auction_bid", &(number(&listing?["id"]), number(&listing?["next_bid"])))
            }
            67..72 => session.command("auction_buy", &(number(&listing?["id"]), number(&listing?["buyout"]))),
            72..73 => session.command("auction_cancel", &number(&listing?["id"])),
            73..75 => session.command("bank_deposit", &goods?),
            75..77 => session.command("bank_withdraw", &some_of(&self.view("bank")["goods"], random)?),
            77..78 => session.command(random.choice(["friend_add", "friend_remove"])?, &other),
            78..80 if !matches!(&*self.queue, "" | "none") => return None,
            78..80 => {
                let kind = random.choice(["dungeon", "arena", "arena"])?;
                let (name, def) = any(kind, random)?;
                let roles = Vec::from_iter(def["roles"].as_object().into_iter().flatten().map(|it| it.0));
                session.command("finder_join", &(format!("{kind}.{name}"), roles))
            }
            _ if text(&guild["name"]).is_empty() => match random.choice(list(&guild["invitations"])) {
                Some(name) => session.command("guild_accept", &text(name)),
                None if random.u8(..4) == 0 => session.command("guild_found", &random.choice(GUILDS)?),
                None => session.command("guild_open", &()),
            },
            80..84 => session.command("guild_invite", &other),
            84..87 => session.command("guild_assign", &(other, 1_u32)),
            87..88 => session.command("guild_kick", &other),
            88..93 => session.command("guild_deposit", &goods?),
            93..96 => session.command("guild_bank_open", &()),
            _ => session.command("guild_withdraw", &some_of(&self.view("guild_bank")["goods"], random)?),
        };
        sent.ok()
    }
}
