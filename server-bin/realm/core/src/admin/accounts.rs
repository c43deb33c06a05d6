//! The orders about an account's life cycle.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use throng_net::wire::Reason;
use throng_runtime::{AccountId, Address, Time};
use throng_store::internal::{Account, EndSessions, Erasure, FindWhom, IssueReset, ReadExport, Whom};

use super::{Console, Outcome, describe_term};
use crate::account::{Document, Erase, draw_code};
use crate::expulsion::Expel;
use crate::limits::{CONSOLE_CALL, EXPORT_BYTES, RESET_DEFAULT_SECONDS, RESET_SECONDS};
use crate::messages::Refusal;

/// The fields of these orders. Each takes one of the first three.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct AccountOrder {
    name: Option<String>,
    login: Option<String>,
    account: Option<i64>,
    /// For a reset code.
    seconds: Option<u64>,
    /// For an erasure.
    #[serde(default)]
    confirm: bool,
    #[serde(default)]
    force: bool,
}

pub(super) fn whom(name: Option<String>, login: Option<String>, account: Option<i64>) -> Outcome<Whom> {
    match (name, login, account) {
        (Some(name), None, None) => Ok(Whom::Character(name.trim().into())),
        (None, Some(login), None) => Ok(Whom::Login(login.trim().into())),
        (None, None, Some(id)) => Ok(Whom::Account(AccountId(id))),
        _ => Err("give one of `name` for a character, `login` and `account`".into()),
    }
}

impl Console {
    async fn find_account(&self, order: &AccountOrder) -> Outcome<(AccountId, Option<Account>)> {
        let whom = whom(order.name.clone(), order.login.clone(), order.account)?;
        let unknown = match whom {
            Whom::Character(_) => "no character has that name",
            Whom::Login(_) => "no account logs in with that name",
            Whom::Account(_) => "no account has that number",
        };
        Ok(self.monitor.ask(FindWhom(whom)).await?.ok_or(unknown)?)
    }

    async fn living_account(&self, order: &AccountOrder) -> Outcome<AccountId> {
        let (id, account) = self.find_account(order).await?;
        account.map(|_| id).ok_or(format!("account {} is erased", id.0))
    }

    pub(super) async fn reset_code(&self, order: AccountOrder) -> Outcome {
        let seconds = order.seconds.unwrap_or(RESET_DEFAULT_SECONDS);
        if !RESET_SECONDS.contains(&seconds) {
            return Err(format!(
                "a code is good for {} to {} seconds",
                RESET_SECONDS.start(),
                RESET_SECONDS.end()
            ));
        }
        let (account, (code, code_hash)) =
            (self.living_account(&order).await?, draw_code().map_err(|it| it.0)?);
        let issued =
            self.monitor.ask(IssueReset { account, code_hash, lasts: Duration::from_secs(seconds) }).await?;
        let login =
            issued.ok_or("that account has no password: it is a guest, or the identity provider's")?;
        // The message is logged and recorded, so the code is not in it.
        let message =
            format!("made a reset code for {login}, good once and {}", describe_term(Some(seconds)));
        Ok(json!({ "message": message, "code": code, "login": login, "seconds": seconds }))
    }

    pub(super) async fn revoke_logins(&self, order: AccountOrder) -> Outcome<String> {
        let account = self.living_account(&order).await?;
        self.monitor.ask(EndSessions(account)).await?;
        self.order(Expel(account, Refusal::new(Reason::Kicked, "the account's logins have been revoked")))
            .await?;
        Ok(format!("ended the sessions and the connection of account {}", account.0))
    }

    /// The document's text.
    pub(super) async fn export(&self, order: AccountOrder) -> Outcome<Value> {
        let mut next = Some(ReadExport::first(self.living_account(&order).await?));
        let mut document = Document::new(Time::wall_clock().millis());
        while let Some(request) = next {
            next = document.add(self.monitor.ask(request).await?);
            if document.text.len() > EXPORT_BYTES {
                return Err(format!(
                    "the export has over {EXPORT_BYTES} bytes; its player can still ask for it"
                ));
            }
        }
        Ok(document.text.into())
    }

    pub(super) async fn erase(&self, order: AccountOrder) -> Outcome<String> {
        let (account, found) = self.find_account(&order).await?;
        let id = account.0;
        if !order.confirm {
            let names =
                Vec::from_iter(found.into_iter().flat_map(|it| it.characters).map(|it| it.name)).join(", ");
            return Err(format!("nothing was erased; `confirm` erases account {id} for good, with {names}"));
        }
        let answer =
            self.monitor.call(Address::ACCOUNT, Erase { account, force: order.force }, CONSOLE_CALL).await;
        let unsure = |cause: String| format!("{cause}; it may be erased, so give it again for account {id}");
        let answer = answer.map_err(|error| unsure(format!("account: {error}")))?;
        match answer.map_err(|error| unsure(format!("store: {error}")))? {
            (Erasure::Unknown, _) => Err("no account has that number".into()),
            (Erasure::Refused { sanctions }, _) => Err(format!(
                "nothing was erased: account {id} is under {}, which would end with it; `force` erases it all the same",
                sanctions.join(" and ")
            )),
            (Erasure::Done { sanctions, .. }, expelled) => {
                let shed = Some(sanctions.join(" and ")).filter(|it| !it.is_empty());
                let shed = shed.map(|it| format!(", which was under {it}")).unwrap_or_default();
                let trouble = expelled.err().map(|it| format!("; {it}")).unwrap_or_default();
                Ok(format!("erased account {id}{shed}{trouble}"))
            }
        }
    }
}
