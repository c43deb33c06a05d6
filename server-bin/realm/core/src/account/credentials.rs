//! What a player can do about their own login: give a guest a password, change one, and end sessions.

use serde::{Deserialize, Serialize};
use throng_runtime::{Address, Context, Message, Routes, message};
use throng_schema::record;
use throng_store::internal::{
    ListSessions, NewSession, Proof, ReadProof, ReplacePassword, SessionRow, UpgradeGuest, Upgraded,
};
use throng_store::{Request, ask};

use super::guests::token_hash;
use super::hasher::{Hash, Verify};
use super::passwords::check_password;
use super::{Accounts, NO_PASSWORDS, names};
use crate::denial::{self, Denial};
use crate::messages::SessionToken;
use crate::player::{Asked, Player, confirm, deny};
use crate::vocabulary::{Recipient, Vocabulary};

// Those with a password are not `Debug`, so that none can be logged.
record! {
    #[derive(Serialize, Deserialize)]
    pub struct UpgradeAccount { pub name: String, pub password: String }
}
message!("upgrade_account": UpgradeAccount);

record! {
    #[derive(Serialize, Deserialize)]
    pub struct ChangePassword { pub old_password: String, pub new_password: String }
}
message!("change_password": ChangePassword);

record! {
    #[derive(Serialize, Deserialize)]
    pub struct ListLogins {}
}
message!("list_logins": ListLogins);

record! {
    #[derive(Serialize, Deserialize)]
    pub struct RevokeLogins { pub ids: Vec<String> }
}
message!("revoke_logins": RevokeLogins);

record! {
    #[derive(Debug, Serialize, Deserialize)]
    pub struct ListedLogin { pub id: String, pub address: String, pub age_seconds: Option<u32>, pub left_seconds: u32 }
}

record! {
    #[derive(Debug, Serialize, Deserialize)]
    pub struct AccountLogins { pub kind: String, pub name: String, pub may_upgrade: bool, pub logins: Vec<ListedLogin> }
}
message!("account_logins": AccountLogins);

const NO_GUEST: Denial = Denial::new("no_guest", "only a guest can become a full account");
const NO_UPGRADES: Denial = Denial::new("refused", "this realm takes no new accounts");
const NO_PASSWORD: Denial = Denial::new("no_password", "this account has no password");
const WRONG_PASSWORD: Denial = Denial::new("bad_credentials", "that is not your password");
const WRONG_TOKEN: Denial = Denial::new("bad_credentials", "that is not this guest's token");
const BAD_NAME: Denial = Denial::new("bad_name", "that name is not allowed");
const BAD_PASSWORD: Denial = Denial::new("bad_password", "that password is not allowed");

pub(super) fn vocabulary(words: &mut Vocabulary) {
    let to = Recipient::Service(Address::ACCOUNT);
    words.command::<UpgradeAccount>(to);
    words.command::<ChangePassword>(to);
    words.command::<ListLogins>(to);
    words.command::<RevokeLogins>(to);
    words.event::<AccountLogins>();
}

/// A command on its way, which each step may deny.
pub(super) struct Petition {
    pub(super) player: Player,
    command: &'static str,
}

type Cx<'a> = Context<'a, Accounts>;

impl Petition {
    pub(super) fn new<C: Message>(player: Player) -> Self {
        Self { player, command: C::NAME }
    }

    pub(super) fn deny(&self, cx: &mut Cx, denial: Denial) {
        crate::player::answer(cx, self.player.session, self.command, Err(denial));
    }

    /// Goes on with the store's answer.
    pub(super) fn ask<R: Request>(
        self,
        cx: &mut Cx,
        request: R,
        then: impl FnOnce(&mut Accounts, &mut Cx, Self, R::Outcome) + Send + 'static,
    ) {
        ask(cx, request, |this, cx, answer| match answer {
            Ok(outcome) => then(this, cx, self, outcome),
            Err(_) => self.deny(cx, denial::NO_STORE),
        });
    }
}

impl Accounts {
    pub(super) fn credential_routes(routes: &mut Routes<Self>) {
        routes.on(|this, cx, _, asked| this.upgrade(cx, asked));
        routes.on(|this, cx, _, asked| this.change_password(cx, asked));
        routes.on(|this, cx, _, Asked { player, .. }: Asked<ListLogins>| {
            this.list_logins(cx, Petition::new::<ListLogins>(player), Vec::new());
        });
        routes.on(|this, cx, _, Asked { player, command: RevokeLogins { ids } }| {
            this.list_logins(cx, Petition::new::<RevokeLogins>(player), ids);
        });
    }

    fn list_logins(&mut self, cx: &mut Cx, petition: Petition, ending: Vec<String>) {
        if !self.guard.command(cx.now, petition.player.character) {
            return petition.deny(cx, denial::TOO_OFTEN);
        }
        let list = ListSessions { account: petition.player.account, ending };
        petition.ask(cx, list, |this, cx, petition, listed| {
            let Some((proof, sessions)) = listed else { return petition.deny(cx, denial::UNAVAILABLE) };
            let (kind, name) = match proof {
                Proof::Guest(_) => ("guest", String::new()),
                Proof::Password { name, .. } => ("password", name),
                Proof::Provider => ("provider", String::new()),
            };
            let logins = sessions.into_iter().map(|SessionRow { id, address, age, left }| ListedLogin {
                id,
                address,
                age_seconds: age.map(|age| age.as_secs() as u32),
                left_seconds: left.as_secs() as u32,
            });
            let may_upgrade = kind == "guest" && this.settings.admits_registration();
            petition
                .player
                .tell(cx, &AccountLogins { kind: kind.into(), name, may_upgrade, logins: logins.collect() });
        });
    }

    fn upgrade(&mut self, cx: &mut Cx, Asked { player, command }: Asked<UpgradeAccount>) {
        let UpgradeAccount { name, password } = command;
        let checked = if !self.guard.command(cx.now, player.character) {
            Err(denial::TOO_OFTEN)
        } else if !self.settings.admits_registration() {
            Err(NO_UPGRADES)
        } else {
            check_password(&password)
                .map_err(|rule| BAD_PASSWORD.saying(rule))
                .and_then(|()| names::check(&name).map_err(|rule| BAD_NAME.saying(rule)))
        };
        let name = match checked {
            Ok(name) => name,
            Err(denial) => return deny::<UpgradeAccount, _>(cx, player.session, denial),
        };
        let verdict = |upgraded| match upgraded {
            Upgraded::Done => Ok(()),
            Upgraded::NameTaken => Err(denial::NAME_TAKEN),
            Upgraded::NoGuest => Err(NO_GUEST),
        };
        // Tried first without a hash, so that what must fail costs no hasher's time.
        let trial = UpgradeGuest { account: player.account, name, password_hash: None, session: None };
        Petition::new::<UpgradeAccount>(player).ask(cx, trial.clone(), move |this, cx, petition, tried| {
            if let Err(denial) = verdict(tried) {
                return petition.deny(cx, denial);
            }
            this.hash_for(cx, petition, password, move |this, cx, petition, hash| {
                let ((token, session), name) = (this.renewed_session(cx).unzip(), trial.name.shown.clone());
                let upgrade = UpgradeGuest { password_hash: Some(hash), session, ..trial };
                petition.ask(cx, upgrade, move |_, cx, petition, upgraded| match verdict(upgraded) {
                    Ok(()) => conclude::<UpgradeAccount>(cx, &petition.player, token, &name),
                    Err(denial) => petition.deny(cx, denial),
                });
            });
        });
    }

    fn change_password(&mut self, cx: &mut Cx, Asked { player, command }: Asked<ChangePassword>) {
        let ChangePassword { old_password, new_password } = command;
        let petition = Petition::new::<ChangePassword>(player);
        if !self.settings.admits_passwords() {
            return petition.deny(cx, NO_PASSWORD.saying(NO_PASSWORDS.into()));
        } else if let Err(rule) = check_password(&new_password) {
            return petition.deny(cx, BAD_PASSWORD.saying(rule));
        }
        self.prove(
            cx,
            petition,
            old_password,
            Some(NO_PASSWORD),
            NO_PASSWORD,
            |this, cx, petition, proof| {
                let Proof::Password { name, hash: old_hash } = proof else { return };
                this.hash_for(cx, petition, new_password, |this, cx, petition, new_hash| {
                    let (token, session) = this.renewed_session(cx).unzip();
                    let replace =
                        ReplacePassword { account: petition.player.account, old_hash, new_hash, session };
                    petition.ask(cx, replace, move |_, cx, petition, is_replaced| match is_replaced {
                        true => conclude::<ChangePassword>(cx, &petition.player, token, &name),
                        false => petition.deny(cx, WRONG_PASSWORD),
                    });
                });
            },
        );
    }

    /// Goes on if `secret` is the account's password, or a guest's token unless `for_guests` denies those. A
    /// connection is not enough, since a stolen session's token gives one.
    pub(super) fn prove(
        &mut self,
        cx: &mut Cx,
        petition: Petition,
        secret: String,
        for_guests: Option<Denial>,
        for_providers: Denial,
        then: impl FnOnce(&mut Self, &mut Cx, Petition, Proof) + Send + 'static,
    ) {
        let account = petition.player.account;
        if let Err(refusal) = self.guard.proof(cx, account) {
            return petition.deny(cx, refusal.into());
        }
        petition.ask(cx, ReadProof(account), move |this, cx, petition, proof| match (proof, for_guests) {
            (None, _) => petition.deny(cx, denial::UNAVAILABLE),
            (Some(Proof::Provider), _) => petition.deny(cx, for_providers),
            (Some(Proof::Guest(_)), Some(denial)) => petition.deny(cx, denial),
            (Some(Proof::Guest(hash)), None) if hash != token_hash(&secret) => petition.deny(cx, WRONG_TOKEN),
            (Some(proof @ Proof::Guest(_)), None) => then(this, cx, petition, proof),
            (Some(Proof::Password { name, hash }), _) => {
                let verify = Verify { password: secret, hash: hash.clone() };
                this.hash(cx, verify, false, |this, cx, is_right| match is_right {
                    Ok(true) => then(this, cx, petition, Proof::Password { name, hash }),
                    Ok(false) => petition.deny(cx, WRONG_PASSWORD),
                    Err(refusal) => petition.deny(cx, refusal.into()),
                });
            }
        });
    }

    fn hash_for(
        &mut self,
        cx: &mut Cx,
        petition: Petition,
        password: String,
        then: impl FnOnce(&mut Self, &mut Cx, Petition, String) + Send + 'static,
    ) {
        self.hash(cx, Hash(password), false, |this, cx, hash| match hash {
            Ok(hash) => then(this, cx, petition, hash),
            Err(refusal) => petition.deny(cx, refusal.into()),
        });
    }

    /// The session of a connection whose earlier one ends with its password. Only its gateway knows its address.
    fn renewed_session(&self, cx: &mut Cx) -> Option<(SessionToken, NewSession)> {
        let (token, token_hash) = self.draw_password_session(cx)?;
        Some((token, NewSession { token_hash, lasts: self.session_length(), origin: None }))
    }
}

fn conclude<C: Message>(cx: &mut Cx, player: &Player, token: Option<SessionToken>, name: &str) {
    token.iter().for_each(|token| player.tell(cx, token));
    confirm::<C, _>(cx, player.session, name);
}
