//! Mail. A letter is a row, and an owner in the ledger for its goods.

mod circulars;
mod errands;
mod letters;
mod mailbox;

use serde::{Deserialize, Serialize};
use throng_realm_core::ServiceRegistry;
use throng_realm_core::store::Tables;

pub(crate) use self::circulars::{circulate, deliver_gift};
pub use self::letters::ExpireLetters;
pub(crate) use self::letters::{Draft, post};
use crate::errand::{Good, errands, migrate, register_errands, register_query, register_sweeper};
use crate::relay::words;

pub(crate) const MAIL: &str = "mail";

words! {
    "mail_open": Open { skip: u32 }
    "mail_send": Send { to: String, text: String, cod: i64, goods: Vec<Good> }
    "mail_take": Take { letter: i64, cod: i64, goods: Vec<Good> }
    "mail_read": Read { letter: i64 }
    "mail_return": Return { letter: i64 }
    "mail_delete": Delete { letter: i64 }

    "mailbox": Mailbox { total: u32, unread: u32, skip: u32, letters: Vec<Letter> }
}

throng_schema::record! {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    pub struct Letter {
        pub id: i64,
        pub from: String,
        pub topic: String,
        pub about: String,
        pub text: String,
        pub cod: i64,
        pub goods: Vec<Good>,
        pub seconds: u32,
        pub unread: bool,
    }
}

errands!("store.mail": Mailing = Send | Take | Read | Return | Delete);

pub(crate) fn register(registry: &mut ServiceRegistry) {
    let tables = migrate!(
        Tables::new("mail"),
        "CREATE TABLE letters (
             id " SERIAL ",
             recipient BIGINT NOT NULL REFERENCES characters (id),
             sender BIGINT REFERENCES characters (id),
             topic TEXT NOT NULL,
             about TEXT NOT NULL,
             body TEXT NOT NULL,
             cod BIGINT NOT NULL,
             unread BIGINT NOT NULL,
             sent_at BIGINT NOT NULL,
             expires_at BIGINT
         );
         CREATE INDEX letters_by_recipient ON letters (recipient, sent_at, id);
         CREATE INDEX letters_by_sender ON letters (sender) WHERE sender IS NOT NULL;
         CREATE INDEX letters_by_expiry ON letters (expires_at) WHERE expires_at IS NOT NULL;
         CREATE TABLE circulars (id " SERIAL ", body TEXT NOT NULL, sent_at BIGINT NOT NULL, expires_at BIGINT NOT NULL);
         CREATE TABLE circular_goods (
             circular BIGINT NOT NULL REFERENCES circulars (id),
             asset TEXT NOT NULL,
             amount BIGINT NOT NULL,
             PRIMARY KEY (circular, asset)
         );
         CREATE TABLE circular_deliveries (
             character BIGINT NOT NULL REFERENCES characters (id),
             circular BIGINT NOT NULL REFERENCES circulars (id),
             PRIMARY KEY (character, circular)
         );"
    );
    let tables = register_errands::<Mailing>(registry, tables.on_character_deleted(letters::return_all));
    let tables = register_query::<Open>(registry, tables);
    let tables = register_sweeper::<ExpireLetters>(registry, tables);
    registry.tables(tables);
    registry.event::<Mailbox>();
}
