//! Erasing an account, at its player's wish or an operator's, and ending its connection.

use serde::{Deserialize, Serialize};
use throng_net::wire::Reason;
use throng_runtime::limits::RETRY;
use throng_runtime::{AccountId, Address, Context, Routes, message, name_key};
use throng_schema::record;
use throng_store::internal::{AuditEntry, EraseAccount, Erasure, ForgetSave, Whom};
use throng_store::{Result as Stored, ask};

use super::Accounts;
use super::credentials::Petition;
use crate::denial::{self, Denial};
use crate::erased::Erased;
use crate::expulsion::Expel;
use crate::limits::{AFTERMATH_TRIES, OPERATION_CALL};
use crate::messages::Refusal;
use crate::player::Asked;
use crate::vocabulary::{Recipient, Vocabulary};

record! {
    #[derive(Serialize, Deserialize)]
    pub struct EraseOwnAccount { pub proof: String, pub confirm: String }
}
message!("erase_account": EraseOwnAccount);

/// An operator's order. With the erasure, it answers why the player may still be connected.
#[derive(Serialize, Deserialize)]
pub struct Erase {
    pub account: AccountId,
    pub force: bool,
}
message!("account.erase": Erase => Stored<(Erasure, Result<(), String>)>);

const UNCONFIRMED: Denial =
    Denial::new("unconfirmed", "to confirm, give the name of the character that you play");
const SANCTIONED: Denial =
    Denial::new("sanctioned", "this account is under a sanction, so ask an operator to erase it");
const PROVIDED: Denial = Denial::new("no_password", "ask for that where you log in, or ask an operator");

pub(super) fn vocabulary(words: &mut Vocabulary) {
    words.command::<EraseOwnAccount>(Recipient::Service(Address::ACCOUNT));
}

type Cx<'a> = Context<'a, Accounts>;
type Outcome = Stored<(Erasure, Result<(), String>)>;

impl Accounts {
    pub(super) fn erasure_routes(routes: &mut Routes<Self>) {
        routes.on(|this, cx, _, asked| this.erase_own(cx, asked));
        routes.serve(|_, cx, caller, Erase { account, force }| {
            let request = EraseAccount { account, force, entry: None };
            erase(cx, request, 1, |cx, outcome| cx.answer(caller, outcome));
        });
    }

    fn erase_own(&mut self, cx: &mut Cx, Asked { player, command }: Asked<EraseOwnAccount>) {
        let petition = Petition::new::<EraseOwnAccount>(player);
        if name_key(command.confirm.trim()) != name_key(&petition.player.name) {
            return petition.deny(cx, UNCONFIRMED);
        }
        self.prove(cx, petition, command.proof, None, PROVIDED, |_, cx, petition, _| {
            let account = petition.player.account;
            let entry = AuditEntry {
                nonce: i64::from_le_bytes(cx.random()),
                time: None,
                operator: "player".into(),
                address: String::new(),
                command: "erase".into(),
                whom: Some(Whom::Account(account)),
                details: "{}".into(),
                outcome: "done".into(),
                message: format!("erased account {}", account.0),
            };
            let request = EraseAccount { account, force: false, entry: Some(entry) };
            // Its player could not repeat one that was committed unheard.
            erase(cx, request, AFTERMATH_TRIES, move |cx, outcome| match outcome {
                Ok((Erasure::Done { .. }, _)) => {}
                Ok((Erasure::Refused { .. }, _)) => petition.deny(cx, SANCTIONED),
                Ok((Erasure::Unknown, _)) | Err(_) => petition.deny(cx, denial::NO_STORE),
            });
        });
    }
}

/// The store goes first. That fences the avatar, so nothing that its map still holds is written afterwards.
fn erase(
    cx: &mut Cx,
    request: EraseAccount,
    tries: usize,
    then: impl FnOnce(&mut Cx, Outcome) + Send + 'static,
) {
    let account = request.account;
    ask(cx, request.clone(), move |this, cx, erasure| match erasure {
        Err(_) if tries > 1 => cx.after(RETRY, move |_, cx| erase(cx, request, tries - 1, then)),
        Ok(Erasure::Done { characters, sanctions }) => {
            tracing::info!(account = account.0, "erased an account");
            let (erased, hearers) =
                (Erased { account, characters: characters.clone() }, this.hearers.clone());
            let announce = move |cx: &mut Cx| {
                erased.characters.iter().for_each(|&it| ask(cx, ForgetSave(it), |_, _, _| ()));
                hearers.iter().for_each(|kind| cx.broadcast(kind, erased.clone()));
            };
            announce(cx);
            let refusal = Refusal::new(Reason::Kicked, "the account has been erased");
            expel(cx, account, refusal, AFTERMATH_TRIES, move |cx, expelled| {
                // Again, for what was under way until its connection ended.
                cx.after(OPERATION_CALL, move |_, cx| announce(cx));
                then(cx, Ok((Erasure::Done { characters, sanctions }, expelled)));
            });
        }
        other => then(cx, other.map(|erasure| (erasure, Ok(())))),
    });
}

/// Ends an account's connections. It outlasts a failover of the balancer.
pub(super) fn expel(
    cx: &mut Cx,
    account: AccountId,
    refusal: Refusal,
    tries: usize,
    then: impl FnOnce(&mut Cx, Result<(), String>) + Send + 'static,
) {
    let call = Expel(account, refusal.clone());
    cx.call(Address::BALANCER, call, OPERATION_CALL, move |_, cx, answer| match answer {
        Err(_) if tries > 1 => cx.after(RETRY * 2, move |_, cx| expel(cx, account, refusal, tries - 1, then)),
        answer => {
            let verdict = answer
                .unwrap_or_else(|error| Err(format!("the player may still be connected: balancer: {error}")));
            if let Err(cause) = &verdict {
                tracing::warn!(account = account.0, cause, "cannot end an account's connection");
            }
            then(cx, verdict);
        }
    });
}
