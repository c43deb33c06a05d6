//! Setting a password with a reset code, for one who is not logged in.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};
use throng_net::wire::{Reason, hex};
use throng_runtime::{Address, Caller, Context, RealmError, message};
use throng_store::ask;
use throng_store::internal::{RedeemReset, RememberAddress};

use super::erasure::expel;
use super::guests::token_hash;
use super::hasher::Hash;
use super::passwords::check_password;
use super::{Accounts, NO_PASSWORDS};
use crate::Monitor;
use crate::limits::{AFTERMATH_TRIES, LOGIN_CALL};
use crate::messages::Refusal;

fn unknown_code() -> Refusal {
    Refusal::new(Reason::BadCredentials, "that code is wrong, used or too old; ask for another")
}

/// 96 random bits in groups that can be read aloud, and their hash.
pub(crate) fn draw_code() -> Result<(String, [u8; 32]), RealmError> {
    let digits = hex(&throng_runtime::random()?);
    let code = Vec::from_iter((0..24).step_by(4).map(|at| &digits[at..at + 4])).join("-");
    Ok((code.clone(), code_hash(&code)))
}

/// Its case, spaces and dashes do not count, since people copy it by hand.
fn code_hash(code: &str) -> [u8; 32] {
    token_hash(&code.replace(|it: char| it.is_whitespace() || it == '-', "").to_ascii_lowercase())
}

/// Answers the account's name.
#[derive(Serialize, Deserialize)]
pub struct ResetPassword {
    pub code: String,
    pub password: String,
    pub address: IpAddr,
}
message!("account.reset_password": ResetPassword => Result<String, Refusal>);

impl Monitor {
    /// Redeems a reset code that came from `address`. Gives the account's name, or why not, with the name of the
    /// reason that would close such a login as its code.
    pub async fn reset_password(
        &self,
        code: String,
        password: String,
        address: IpAddr,
    ) -> Result<String, crate::Denial> {
        let answer = self.call(Address::ACCOUNT, ResetPassword { code, password, address }, LOGIN_CALL).await;
        Ok(answer.unwrap_or_else(|error| Err(Refusal::unavailable(format_args!("account: {error}"))))?)
    }
}

impl Accounts {
    pub(super) fn reset_password(
        &mut self,
        cx: &mut Context<Self>,
        caller: Caller<ResetPassword>,
        ResetPassword { code, password, address }: ResetPassword,
    ) {
        let (origin, code_hash) = (throng_net::origin(address), code_hash(&code));
        if !self.settings.admits_passwords() {
            return cx.answer(caller, Err(Refusal::new(Reason::Refused, NO_PASSWORDS)));
        } else if let Err(rule) = check_password(&password) {
            return cx.answer(caller, Err(Refusal::new(Reason::BadName, rule)));
        }
        // Checked first, so that a stranger costs no hasher's time. As with a token, a right one always gets in.
        ask(cx, RedeemReset { code_hash, password_hash: None }, move |this, cx, found| match found {
            Err(error) => cx.answer(caller, Err(Refusal::unavailable(error))),
            Ok(None) => {
                let refusal = this.guard.check_address(cx.now, origin).err().unwrap_or_else(|| {
                    this.guard.failed(cx, origin, None);
                    unknown_code()
                });
                cx.answer(caller, Err(refusal));
            }
            Ok(Some(_)) => this.hash(cx, Hash(password), true, move |_, cx, hash| match hash {
                Ok(hash) => redeem(cx, caller, RedeemReset { code_hash, password_hash: Some(hash) }, origin),
                Err(refusal) => cx.answer(caller, Err(refusal)),
            }),
        });
    }
}

fn redeem(
    cx: &mut Context<Accounts>,
    caller: Caller<ResetPassword>,
    redeem: RedeemReset,
    origin: Option<IpAddr>,
) {
    ask(cx, redeem, move |_, cx, redeemed| match redeemed {
        Err(error) => cx.answer(caller, Err(Refusal::unavailable(error))),
        Ok(None) => cx.answer(caller, Err(unknown_code())),
        Ok(Some((account, name))) => {
            tracing::info!(account = account.0, "a password has been reset");
            // Or guesses from elsewhere could keep its owner out, here too.
            ask(cx, RememberAddress(throng_runtime::name_key(&name), origin), |_, _, _| ());
            // Whoever is playing may be the reason for the reset.
            let refusal = Refusal::new(Reason::Kicked, "the account's password has been reset");
            expel(cx, account, refusal, AFTERMATH_TRIES, move |cx, _| cx.answer(caller, Ok(name)));
        }
    });
}
