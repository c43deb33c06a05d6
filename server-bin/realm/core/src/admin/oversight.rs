//! What every order passes: the check of its operator's role, and the audit trail.

use serde::Deserialize;
use serde_json::{Value, json};
use throng_store::internal::{AuditFilter, FindWhom, ReadAudit};

use super::accounts::whom;
use super::permits::{self, Effect, SHOP_ORDERS, SIGN_IN};
use super::{Console, Outcome, trail};
use crate::extensions::Extensions;
use crate::limits::AUDIT_LINES;
use crate::operator::Operator;

/// Why an order was not carried out.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum OrderError {
    /// Its operator's role may not give it.
    #[error("{0}")]
    Forbidden(String),
    /// It was malformed or refused, or a service did not answer.
    #[error("{0}")]
    Failed(String),
}

const OUTCOMES: [&str; 4] = ["begun", "done", "failed", "forbidden"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Search {
    operator: Option<String>,
    order: Option<String>,
    outcome: Option<String>,
    name: Option<String>,
    login: Option<String>,
    account: Option<i64>,
    seconds: Option<u32>,
    before: Option<i64>,
    limit: Option<u32>,
}

impl Console {
    /// Runs `act` as this order, if the operator may give it, and records that in the audit trail. It is for an
    /// order that the caller carries out or refuses itself.
    pub async fn oversee(
        &self,
        operator: &Operator,
        order: &Value,
        act: impl Future<Output = Result<Value, String>>,
    ) -> Result<Value, OrderError> {
        let (extensions, command) =
            (Extensions::of(&self.monitor.parts), order["command"].as_str().unwrap_or_default());
        let (may, effect) =
            (permits::may(&extensions, operator, command), permits::effect(&extensions, command));
        self.trail.flush(&self.monitor);
        if may && effect == Effect::Harmless {
            return act.await.map_err(OrderError::Failed);
        }
        if !self.trail.has_room(operator) {
            return Err(OrderError::Failed(
                "store: it is down, and too much of the audit trail waits for it".into(),
            ));
        }
        let mut entry = trail::entry(&extensions, operator, order).map_err(OrderError::Failed)?;
        if !may {
            let why = match operator.role {
                Some(role) => format!("the role {role} may not give the order `{}`", entry.command),
                None => format!("a shop's commands are {}", SHOP_ORDERS.join(", ")),
            };
            trail::conclude(&mut entry, "forbidden", &why);
            self.trail.write(&self.monitor, &mut entry).await;
            return Err(OrderError::Forbidden(why));
        }
        // For a reading it is enough that the entry is there before the answer leaves.
        if effect == Effect::Acts {
            self.trail.write(&self.monitor, &mut entry).await;
        }
        let answer = act.await;
        match &answer {
            Ok(answer) => trail::conclude(&mut entry, "done", answer["message"].as_str().unwrap_or_default()),
            Err(cause) => trail::conclude(&mut entry, "failed", cause),
        }
        // Only what changes something answers with a message.
        if answer.as_ref().is_ok_and(|answer| answer.get("message").is_some()) {
            // A log cannot be erased later.
            let order = if command == "erase" { &entry.message } else { &entry.details };
            tracing::info!(operator = entry.operator, command, %order, "the console has carried out an order");
        }
        if effect == Effect::Acts || !self.trail.is_repeat(self.monitor.parts.clock.now(), &entry) {
            self.trail.write(&self.monitor, &mut entry).await;
        }
        answer.map_err(OrderError::Failed)
    }

    pub(super) fn whoami(&self, operator: &Operator) -> Value {
        let extensions = Extensions::of(&self.monitor.parts);
        let orders =
            Vec::from_iter(permits::all(&extensions).filter(|it| permits::may(&extensions, operator, it)));
        json!({ "operator": operator.name, "role": operator.role, "has_password": operator.sign_in.is_some(), "orders": orders })
    }

    pub(super) async fn audit(&self, search: Search) -> Outcome {
        let Search { operator, order, outcome, name, login, account, seconds, before, limit } = search;
        let [operator, command, outcome] = [operator, order, outcome].map(Option::unwrap_or_default);
        let limit = limit.unwrap_or(100);
        if !(1..=AUDIT_LINES).contains(&limit) {
            return Err(format!("`limit` is from 1 to {AUDIT_LINES}"));
        } else if !outcome.is_empty() && !OUTCOMES.contains(&&*outcome) {
            return Err(format!("an outcome is one of {}", OUTCOMES.join(", ")));
        } else if operator.contains('\0') || command.contains('\0') {
            return Err("no operator or order has such a name".into());
        }
        let account = match (name, login, account) {
            (None, None, None) => None,
            (name, login, account) => {
                let found = self.monitor.ask(FindWhom(whom(name, login, account)?)).await?;
                Some(found.ok_or("there is no such account")?.0)
            }
        };
        let within_ms = seconds.map(|seconds| i64::from(seconds) * 1000);
        let (operator, command) = (operator.to_ascii_lowercase(), command.replace('-', "_"));
        let filter = AuditFilter { operator, command, outcome, account, within_ms };
        let (mut before, mut entries) = (Some(before.unwrap_or(i64::MAX)), Vec::new());
        while let Some(from) = before.filter(|_| entries.len() < limit as usize) {
            let stretch =
                ReadAudit { filter: filter.clone(), before: from, limit: limit - entries.len() as u32 };
            let (lines, next) = self.monitor.ask(stretch).await?;
            before = next;
            entries.extend(lines.into_iter().map(
                |(id, time, operator, address, order, account, details, outcome, message)| {
                    json!({ "id": id, "time": time, "operator": operator, "address": address, "order": order,
                        "account": account, "details": details, "outcome": outcome, "message": message })
                },
            ));
        }
        // The trail also has misspelt orders, and those of plugins that have gone.
        let extensions = Extensions::of(&self.monitor.parts);
        let is_known = permits::all(&extensions).chain(["", SIGN_IN]).any(|known| known == filter.command);
        if entries.is_empty() && !is_known {
            return Err(format!("there is no order `{}`", filter.command.escape_debug()));
        }
        Ok(json!({ "entries": entries }))
    }
}
