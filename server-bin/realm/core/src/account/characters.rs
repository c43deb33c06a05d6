//! An account's characters: which one a login plays, new ones, and deleting them.

use serde::{Deserialize, Serialize};
use throng_kernel::RealmDef;
use throng_net::wire::Reason;
use throng_runtime::{Address, Context, Message, Session, message, name_key};
use throng_schema::record;
use throng_store::ask;
use throng_store::internal::{
    Account, AccountKey, AddCharacter, BeginSession, Choice, Choose, Delete, FindAccount, Name, NewSession,
    Unchosen,
};

use super::passwords::WRONG;
use super::{Accounts, SessionToken, Visitor, banned, names};
use crate::denial::{self, Denial};
use crate::messages::{Authenticated, Characters, Identity, Listed, Refusal};
use crate::player::{Asked, confirm, deny, tell};
use crate::vocabulary::{Recipient, Vocabulary};

record! {
    #[derive(Serialize, Deserialize)]
    pub struct ListCharacters {}
}
message!("list_characters": ListCharacters);

record! {
    #[derive(Serialize, Deserialize)]
    pub struct DeleteCharacter { pub name: String }
}
message!("delete_character": DeleteCharacter);

record! {
    #[derive(Serialize, Deserialize)]
    pub struct CreateCharacter { pub name: String, pub avatar: Option<String> }
}
message!("create_character": CreateCharacter);

pub(super) fn vocabulary(words: &mut Vocabulary) {
    words.event::<SessionToken>();
    words.command::<CreateCharacter>(Recipient::Service(Address::ACCOUNT));
    words.event::<Characters>();
    words.command::<ListCharacters>(Recipient::Service(Address::ACCOUNT));
    words.command::<DeleteCharacter>(Recipient::Service(Address::ACCOUNT));
}

impl Accounts {
    /// Checks the name and the class that a visitor wants for a new character.
    pub(super) fn check_wishes(&self, visitor: &Visitor) -> Result<Option<Name>, Refusal> {
        self.check_new_character(visitor.character.as_deref(), visitor.avatar.as_deref())
    }

    fn check_new_character(&self, name: Option<&str>, avatar: Option<&str>) -> Result<Option<Name>, Refusal> {
        if let Some(avatar) = avatar {
            let game = self.game.get();
            let is_default =
                game.content().get(RealmDef::key()).is_some_and(|realm| realm.avatar() == avatar);
            let is_listed =
                |table: toml::Table| table.get("listed").and_then(toml::Value::as_bool) != Some(false);
            if !is_default && !game.show(&format!("avatar.{avatar}")).is_some_and(is_listed) {
                return Err(Refusal::new(Reason::NoSuchAvatar, "this realm offers no such class"));
            }
        }
        let name = name.map(names::check).transpose();
        name.map_err(|detail| Refusal::new(Reason::BadName, detail))
    }

    /// The visitor has shown that the account is its own.
    pub(super) fn welcome(&mut self, cx: &mut Context<Self>, mut visitor: Visitor, account: Account) {
        // The password may have been changed while it waited for a hasher.
        if visitor.verified.is_some() && visitor.verified != account.password_hash {
            return visitor.refuse(cx, Reason::BadCredentials, WRONG);
        }
        if let Some(ban) = &account.ban {
            return visitor.turn_away(cx, banned(&ban.reason, ban.left_ms));
        }
        let character = match visitor.character.as_deref().map(name_key) {
            Some(key) => account.characters.iter().find(|it| name_key(&it.name) == key),
            None => account.characters.iter().find(|it| it.id == account.current),
        };
        let choice = match (character, self.check_wishes(&visitor)) {
            (Some(character), _) if character.id == account.current => {
                let identity = Identity { account: account.id, character: character.clone() };
                let password_hash = account.password_hash.clone();
                let accepted = Authenticated {
                    identity,
                    token: visitor.token.take(),
                    session: visitor.session_token.take(),
                    characters: self.listing(account),
                };
                let Some(token_hash) = visitor.session else {
                    return cx.answer(visitor.caller, Ok(accepted));
                };
                let session =
                    NewSession { token_hash, lasts: self.session_length(), origin: Some(visitor.origin) };
                let begin = BeginSession { account: accepted.identity.account, password_hash, session };
                return visitor.ask(cx, begin, |_, cx, visitor, has_begun| match has_begun {
                    true => cx.answer(visitor.caller, Ok(accepted)),
                    false => visitor.refuse(cx, Reason::BadCredentials, WRONG),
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
            Err(Unchosen::Taken) => visitor.refuse(cx, Reason::NameTaken, denial::NAME_TAKEN.reason),
            Err(Unchosen::Gone) => visitor.refuse(cx, Reason::Refused, "that character has been deleted"),
            Err(Unchosen::TooMany) => visitor.refuse(cx, Reason::Refused, this.too_many().reason),
        });
    }

    fn too_many(&self) -> Denial {
        let reason = format!("an account may have {} characters; delete one first", self.settings.characters);
        denial::TOO_MANY_CHARACTERS.saying(reason)
    }

    fn listing(&self, account: Account) -> Characters {
        let characters =
            account.characters.into_iter().map(|it| Listed { name: it.name, avatar: it.avatar, map: it.map });
        Characters { limit: self.settings.characters as u32, characters: characters.collect() }
    }

    fn answer<C: Message>(&self, cx: &mut Context<Self>, session: Session, account: Result<Account, Denial>) {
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
            return deny::<ListCharacters, _>(cx, session, denial::TOO_OFTEN);
        }
        ask(cx, FindAccount(AccountKey::Character(asked.player.character)), move |this, cx, found| {
            this.answer::<ListCharacters>(cx, session, found.ok().flatten().ok_or(denial::UNAVAILABLE));
        });
    }

    /// Unlike a login with a new name, it never takes one of the account's own for the name that is meant.
    pub(super) fn create_character(
        &mut self,
        cx: &mut Context<Self>,
        _: Address,
        asked: Asked<CreateCharacter>,
    ) {
        let Asked { player, command: CreateCharacter { name, avatar } } = asked;
        if !self.guard.command(cx.now, player.character) {
            return deny::<CreateCharacter, _>(cx, player.session, denial::TOO_OFTEN);
        }
        let name = match self.check_new_character(Some(&name), avatar.as_deref()) {
            Ok(name) => name.expect("one was given"),
            Err(refusal) => return deny::<CreateCharacter, _>(cx, player.session, refusal.into()),
        };
        let shown = name.shown.clone();
        let add = AddCharacter { account: player.account, name, avatar, most: self.settings.characters };
        ask(cx, add, move |this, cx, added| match added {
            Ok(Ok(account)) => {
                tell(cx, player.session, &this.listing(account));
                confirm::<CreateCharacter, _>(cx, player.session, &shown);
            }
            Ok(Err(Unchosen::Taken)) => deny::<CreateCharacter, _>(cx, player.session, denial::NAME_TAKEN),
            Ok(Err(Unchosen::TooMany)) => deny::<CreateCharacter, _>(cx, player.session, this.too_many()),
            Ok(Err(Unchosen::Gone)) | Err(_) => {
                deny::<CreateCharacter, _>(cx, player.session, denial::UNAVAILABLE)
            }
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
            return deny::<DeleteCharacter, _>(cx, player.session, denial::TOO_OFTEN);
        }
        let key = name_key(&name);
        ask(cx, FindAccount(AccountKey::Character(player.character)), move |_, cx, found| {
            let Ok(Some(account)) = found else {
                return deny::<DeleteCharacter, _>(cx, player.session, denial::UNAVAILABLE);
            };
            let Some(doomed) = account.characters.iter().find(|it| name_key(&it.name) == key) else {
                return deny::<DeleteCharacter, _>(cx, player.session, denial::NO_SUCH_CHARACTER);
            };
            ask(cx, Delete(account.id, doomed.id), move |this, cx, deleted| {
                let left = deleted.map_err(|_| denial::UNAVAILABLE).and_then(|it| it.ok_or(denial::IN_PLAY));
                this.answer::<DeleteCharacter>(cx, player.session, left);
            });
        });
    }
}
