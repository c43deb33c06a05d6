//! An account's export: one JSON document, written as its pages are read, and sent to its player in parts.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use throng_runtime::{Address, Context, Routes, message};
use throng_schema::record;
use throng_store::ask;
use throng_store::internal::{Cell, ExportPage, ReadExport};

use super::Accounts;
use crate::denial::{self, Denial};
use crate::limits::{EXPORT_PART_BYTES, EXPORT_PART_PAUSE, EXPORTS_AT_ONCE};
use crate::player::{Asked, Player, deny};
use crate::vocabulary::{Recipient, Vocabulary};

const VERSION: u32 = 1;

record! {
    #[derive(Serialize, Deserialize)]
    pub struct ExportAccount {}
}
message!("export_account": ExportAccount);

record! {
    #[derive(Serialize, Deserialize)]
    pub struct ExportPart { pub part: u32, pub last: bool, pub text: String }
}
message!("account_export": ExportPart);

const TOO_MANY: Denial =
    Denial::new("throttled", "you have asked for too many exports; try again in a quarter of an hour");
const BUSY: Denial = Denial::new("too_fast", "too many exports are under way; try again shortly");

pub(super) fn vocabulary(words: &mut Vocabulary) {
    words.command::<ExportAccount>(Recipient::Service(Address::ACCOUNT));
    words.event::<ExportPart>();
}

/// Its text has a line for each row, so that people can read it too.
pub(crate) struct Document {
    /// What has been written and not yet taken.
    pub(crate) text: String,
    /// The section that is open, and whether it has a row.
    open: Option<(String, bool)>,
}

impl Document {
    pub(crate) fn new(unix_millis: i64) -> Self {
        let head = format!(
            "{{\n  \"format\": \"throng-account-export\",\n  \"version\": {VERSION},\n  \"exported_at\": {unix_millis}"
        );
        Self { text: head, open: None }
    }

    /// Adds what the store has answered, and gives what to ask next, unless that was the end.
    pub(crate) fn add(&mut self, page: Option<ExportPage>) -> Option<ReadExport> {
        let section = page.as_ref().map(|page| &page.section);
        if let Some((_, has_rows)) = self.open.take_if(|open| Some(&open.0) != section) {
            self.text += if has_rows { "\n  ]" } else { "]" };
        }
        let Some(ExportPage { section, columns, rows, next }) = page else {
            self.text += "\n}\n";
            return None;
        };
        let (section, has_rows) = self.open.get_or_insert_with(|| {
            self.text += &format!(",\n  {}: [", json!(section));
            (section, false)
        });
        for row in rows {
            let member = |(column, cell): (&String, Cell)| {
                format!("{}: {}", json!(column), value(cell, section == "characters" && column == "save"))
            };
            let members = Vec::from_iter(columns.iter().zip(row).map(member)).join(", ");
            self.text += &format!("{}\n    {{{members}}}", if *has_rows { "," } else { "" });
            *has_rows = true;
        }
        Some(next)
    }
}

/// A save is its version's byte and then JSON. Other bytes are in hex.
fn value(cell: Cell, is_save: bool) -> Value {
    match cell {
        Cell::Null => Value::Null,
        Cell::Integer(number) => number.into(),
        Cell::Text(text) => text.into(),
        Cell::Bytes(bytes) => {
            let save =
                bytes.strip_prefix(&[1]).filter(|_| is_save).and_then(|it| serde_json::from_slice(it).ok());
            save.unwrap_or_else(|| String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}"))).into())
        }
    }
}

/// An export on its way to a client.
struct Delivery {
    player: Player,
    document: Document,
    next: Option<ReadExport>,
    part: u32,
}

impl Accounts {
    pub(super) fn export_routes(routes: &mut Routes<Self>) {
        routes.on(|this, cx, _, Asked { player, .. }: Asked<ExportAccount>| {
            if this.exports >= EXPORTS_AT_ONCE {
                return deny::<ExportAccount, _>(cx, player.session, BUSY);
            } else if !this.guard.export(cx, player.account) {
                return deny::<ExportAccount, _>(cx, player.session, TOO_MANY);
            }
            this.exports += 1;
            let (document, next) =
                (Document::new(this.clock.date().millis()), ReadExport::first(player.account));
            this.deliver(cx, Delivery { player, document, next: Some(next), part: 0 });
        });
    }

    /// It reads a page only when the last has been sent, so a long ledger costs no memory.
    fn deliver(&mut self, cx: &mut Context<Self>, mut delivery: Delivery) {
        let waiting = &mut delivery.document.text;
        if let Some(next) = delivery.next.filter(|_| waiting.len() < EXPORT_PART_BYTES) {
            return ask(cx, next, move |this, cx, page| match page {
                Ok(page) => {
                    delivery.next = delivery.document.add(page);
                    this.deliver(cx, delivery);
                }
                Err(_) => {
                    this.exports -= 1;
                    deny::<ExportAccount, _>(cx, delivery.player.session, denial::NO_STORE);
                }
            });
        }
        let end = (0..=EXPORT_PART_BYTES.min(waiting.len())).rfind(|&end| waiting.is_char_boundary(end));
        let text = String::from_iter(waiting.drain(..end.unwrap_or_default()));
        let last = waiting.is_empty() && delivery.next.is_none();
        delivery.player.tell(cx, &ExportPart { part: delivery.part, last, text });
        delivery.part += 1;
        if last {
            self.exports -= 1;
        } else {
            cx.after(EXPORT_PART_PAUSE, |this, cx| this.deliver(cx, delivery));
        }
    }
}
