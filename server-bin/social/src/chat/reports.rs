//! Players' reports of one another. The chat in one is the gateway's own copy, so no client can forge it.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use throng_realm_core::store::{self, Db, Request, Tables, ask};
use throng_realm_core::{
    AccountId, Asked, CharacterId, Context, Message, Module, Monitor, Paces, Player, Recipient, Routes,
    ServiceRegistry, answer, clean_line, message, operator_amount,
};

use super::Chat;
use crate::denial;
use crate::errand::{Verdict, migrate};
use crate::limits::REPORTS;
use crate::relay::{Line, words};

words! {
    "report_player": Report { name: String, reason: String }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Closing {
    id: Value,
}

pub(crate) fn register(registry: &mut ServiceRegistry) {
    let tables = migrate!(
        Tables::new("reports"),
        "CREATE TABLE player_reports (
             id " SERIAL ",
             nonce BIGINT NOT NULL UNIQUE,
             reporter BIGINT NOT NULL REFERENCES characters (id),
             accused BIGINT NOT NULL REFERENCES characters (id),
             reason TEXT NOT NULL,
             made_at BIGINT NOT NULL,
             closed_at BIGINT
         );
         CREATE INDEX open_player_reports ON player_reports (id) WHERE closed_at IS NULL;
         CREATE TABLE reported_lines (
             report BIGINT NOT NULL REFERENCES player_reports (id),
             place BIGINT NOT NULL,
             channel TEXT NOT NULL,
             speaker TEXT NOT NULL,
             listener TEXT NOT NULL,
             line TEXT NOT NULL,
             PRIMARY KEY (report, place)
         );"
    );
    registry.tables(tables.request::<FileReport>().request::<CloseReport>());
    registry.attach("gateway", |_| Ok(|| Reporting(Paces::new(REPORTS))));
    registry.command::<Report>(Recipient::Gateway);
    registry.order("close_report", async |realm: Monitor, Closing { id }| {
        let id = operator_amount(&id).map_err(|_| "`id` is the number of a report")?;
        let is_known = realm.ask(CloseReport(id)).await?;
        if is_known { Ok(format!("report {id} is closed")) } else { Err(format!("there is no report {id}")) }
    });
}

struct Reporting(Paces<AccountId>);

impl Module for Reporting {
    fn routes(routes: &mut Routes<Self>) {
        routes.on(|this, cx, _, Asked { player, command }: Asked<Report>| {
            if let Err(denial) = this.report(cx, &player, command) {
                answer(cx, player.session, Report::NAME, Err(denial));
            }
        });
    }
}

impl Reporting {
    fn report(
        &mut self,
        cx: &mut Context<Self>,
        player: &Player,
        Report { name, reason }: Report,
    ) -> Verdict {
        let (session, reason) =
            (player.session, clean_line(&reason).map_err(|it| denial::BAD_TEXT.saying(it))?);
        if !self.0.take(cx.now, player.account) {
            return Err(denial::TOO_FAST);
        }
        let talker = cx.module::<Chat>().and_then(|chat| chat.talkers.get(&session.client));
        let lines = talker.into_iter().flat_map(|it| &it.heard).map(|line| (**line).clone()).collect();
        let report = FileReport {
            nonce: i64::from_le_bytes(cx.random()),
            reporter: player.character,
            name,
            reason,
            lines,
        };
        ask(cx, report, move |_, cx, filed| {
            let filed = filed.unwrap_or(Err(denial::NO_STORE));
            answer(cx, session, Report::NAME, filed.as_deref().map_err(Clone::clone));
        });
        Ok(())
    }
}

/// Answers the name of the accused, as it is spelt.
#[derive(Serialize, Deserialize)]
struct FileReport {
    nonce: i64,
    reporter: CharacterId,
    name: String,
    reason: String,
    lines: Vec<Line>,
}
message!("store.file_report": FileReport => store::Result<Verdict<String>>);

impl Request for FileReport {
    type Outcome = Verdict<String>;

    fn run(&self, db: &mut Db) -> store::Result<Self::Outcome> {
        let (accused, name) = match db.character_named(self.name.trim())? {
            None => return Ok(Err(denial::NO_SUCH_NAME)),
            Some((accused, ..)) if accused == self.reporter => return Ok(Err(denial::YOURSELF)),
            Some((accused, _, name)) => (accused, name),
        };
        let report: Option<i64> = db.optional(
            "INSERT INTO player_reports (nonce, reporter, accused, reason, made_at) VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT (nonce) DO NOTHING RETURNING id",
            &[&self.nonce, &self.reporter, &accused, &self.reason, &db.now.millis()],
        )?;
        for (place, Line { channel, from, to, text }) in
            (0_i64..).zip(&self.lines).filter(|_| report.is_some())
        {
            if is_erased(db, from)? || is_erased(db, to)? {
                continue;
            }
            db.execute(
                "INSERT INTO reported_lines VALUES ($1, $2, $3, $4, $5, $6)",
                &[&report, &place, channel, from, to, text],
            )?;
        }
        Ok(Ok(name))
    }
}

/// A line may have been heard before the account of its speaker or listener was erased.
fn is_erased(db: &mut Db, name: &str) -> store::Result<bool> {
    let deleted = "SELECT 1 FROM characters WHERE name = $1 AND deleted_at IS NOT NULL LIMIT 1";
    Ok(!name.is_empty()
        && db.character_named(name)?.is_none()
        && db.optional::<i64>(deleted, &[&name])?.is_none())
}

/// Answers whether there is such a one.
#[derive(Serialize, Deserialize)]
struct CloseReport(i64);
message!("store.close_report": CloseReport => store::Result<bool>);

impl Request for CloseReport {
    type Outcome = bool;

    fn run(&self, db: &mut Db) -> store::Result<bool> {
        let close = "UPDATE player_reports SET closed_at = coalesce(closed_at, $2) WHERE id = $1";
        Ok(db.execute(close, &[&self.0, &db.now.millis()])? == 1)
    }
}
