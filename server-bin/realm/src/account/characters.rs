//! An account's characters: which one a login plays, new ones, and deleting them.

use serde::{Deserialize, Serialize};
use throng_net::wire::Reason;
use throng_schema::record;
use throng_sim::RealmDef;

use super::{Accounts, Visitor, banned, names};
use crate::bus::{Address, Message, message};
use crate::gateway::vocabulary::{Asked, Recipient, Vocabulary, deny, tell};
use crate::messages::{Authenticated, Identity, Refusal, Session};
use crate::service::Context;
use crate::store::{
    Account, AccountKey, BeginSession, Choice, Choose, Delete, FindAccount, Name, Unchosen, ask,
};

pub(super) const TAKEN: &str = "that name, or one that looks like it, is taken";

record! {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    pub(crate) struct Listed { pub(crate) name: String, pub(crate) avatar: Option<String>, pub(crate) map: Option<String> }
}

record! {
    #[derive(Debug, Serialize, Deserialize)]
    pub(crate) struct Characters { pub(crate) limit: u32, pub(crate) characters: Vec<Listed> }
}
message!("characters": Characters);

record! {
    #[derive(Serialize, Deserialize)]
    pub(crate) struct ListCharacters {}
}
message!("list_characters": ListCharacters);

record! {
    #[derive(Serialize, Deserialize)]
    pub(crate) struct DeleteCharacter { pub(crate) name: String }
}
message!("delete_character": DeleteCharacter);

pub(crate) fn vocabulary(words: &mut Vocabulary) {
    words.event::<Characters>();
    words.command::<ListCharacters>(Recipient::Service(Address::ACCOUNT));
    words.command::<DeleteCharacter>(Recipient::Service(Address::ACCOUNT));
}

impl Accounts {
    /// Checks the name and the class that a visitor wants for a new character.
    pub(super) fn check_wishes(&self, visitor: &Visitor) -> Result<Option<Name>, Refusal> {
        if let Some(avatar) = &visitor.avatar {
            let game = self.game.get();
            let is_default =
                game.content().get(RealmDef::key()).is_some_and(|realm| realm.avatar() == avatar);
            let is_listed =
                |table: toml::Table| table.get("listed").and_then(toml::Value::as_bool) != Some(false);
            if !is_default && !game.show(&format!("avatar.{avatar}")).is_some_and(is_listed) {
                return Err(Refusal::new(Reason::NoSuchAvatar, "this realm offers no such class"));
            }
        }
        let name = visitor.character.as_deref().map(names::check).transpose();
        name.map_err(|detail| Refusal::new(Reason::BadName, detail))
    }

    /// The visitor has shown that the account is its own.
    pub(super) fn welcome(&mut self, cx: &mut Context<Self>, mut visitor: Visitor, account: Account) {
        if let Some(ban) = &account.ban {
            return visitor.turn_away(cx, banned(&ban.reason, ban.left_ms));
        }
        let character = match visitor.character.as_deref().map(names::key) {
            Some(key) => account.characters.iter().find(|it| names::key(&it.name) == key),
            None => account.characters.iter().find(|it| it.id == account.current),
        };
        let choice = match (character, self.check_wishes(&visitor)) {
            (Some(character), _) if character.id == account.current => {
                let identity = Identity { account: account.id, character: character.clone() };
                let accepted = Authenticated {
                    identity,
                    token: visitor.token.take(),
                    characters: self.listing(account),
                };
                let Some(token_hash) = visitor.session else {
                    return cx.answer(visitor.caller, Ok(accepted));
                };
                let (account, lasts) = (accepted.identity.account, self.session_length());
                return visitor.ask(cx, BeginSession { account, token_hash, lasts }, |_, cx, visitor, ()| {
                    cx.answer(visitor.caller, Ok(accepted));
                });
            }
            (Some(character), _) => Choice::Known(character.id),
            (None, Ok(Some(name))) => {
                Choice::New { name, avatar: visitor.avatar.take(), most: self.settings.characters }
            }
            (None, Ok(None)) => {
                return visitor.turn_away(cx, Refusal::unavailable("an account has no character"));
            }
            (None, Err(refusal)) => return visitor.turn_away(cx, refusal),
        };
        visitor.character = None;
        visitor.ask(cx, Choose(account.id, choice), |this, cx, visitor, chosen| match chosen {
            Ok(account) => this.welcome(cx, visitor, account),
            Err(Unchosen::Taken) => visitor.refuse(cx, Reason::NameTaken, TAKEN),
            Err(Unchosen::Gone) => visitor.refuse(cx, Reason::Refused, "that character has been deleted"),
            Err(Unchosen::TooMany) => {
                let detail =
                    format!("an account may have {} characters; delete one first", this.settings.characters);
                visitor.refuse(cx, Reason::Refused, detail);
            }
        });
    }

    fn listing(&self, account: Account) -> Characters {
        let characters =
            account.characters.into_iter().map(|it| Listed { name: it.name, avatar: it.avatar, map: it.map });
        Characters { limit: self.settings.characters as u32, characters: characters.collect() }
    }

    fn answer<C: Message>(&self, cx: &mut Context<Self>, session: Session, account: Result<Account, &str>) {
        match account {
            Ok(account) => tell(cx, session, &self.listing(account)),
            Err(reason) => deny::<C, _>(cx, session, reason),
        }
    }

    pub(super) fn list_characters(
        &mut self,
        cx: &mut Context<Self>,
        _: Address,
        asked: Asked<ListCharacters>,
    ) {
        let session = asked.player.session;
        if !self.guard.command(cx.now, asked.player.character) {
            return deny::<ListCharacters, _>(cx, session, TOO_OFTEN);
        }
        ask(cx, FindAccount(AccountKey::Character(asked.player.character)), move |this, cx, found| {
            this.answer::<ListCharacters>(cx, session, found.ok().flatten().ok_or(NO_STORE));
        });
    }

    pub(super) fn delete_character(
        &mut self,
        cx: &mut Context<Self>,
        _: Address,
        asked: Asked<DeleteCharacter>,
    ) {
        let Asked { player, command: DeleteCharacter { name } } = asked;
        if !self.guard.command(cx.now, player.character) {
            return deny::<DeleteCharacter, _>(cx, player.session, TOO_OFTEN);
        }
        let key = names::key(&name);
        ask(cx, FindAccount(AccountKey::Character(player.character)), move |_, cx, found| {
            let Ok(Some(account)) = found else {
                return deny::<DeleteCharacter, _>(cx, player.session, NO_STORE);
            };
            let Some(doomed) = account.characters.iter().find(|it| names::key(&it.name) == key) else {
                return deny::<DeleteCharacter, _>(cx, player.session, "you have no character of that name");
            };
            ask(cx, Delete(account.id, doomed.id), move |this, cx, deleted| {
                let left = deleted.map_err(|_| NO_STORE).and_then(|it| it.ok_or("that character is in play"));
                this.answer::<DeleteCharacter>(cx, player.session, left);
            });
        });
    }
}

const TOO_OFTEN: &str = "you ask too often; wait a little";
const NO_STORE: &str = "that cannot be done just now";
