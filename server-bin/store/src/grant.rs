//! An operator's grant that no avatar is asked about.

use serde::{Deserialize, Serialize};
use throng_runtime::message;

use super::{Applied, Db, Operation, Request, Result, fingerprint};

/// Answers the character's name as it is spelt and its balance, or why nothing was granted.
#[derive(Serialize, Deserialize)]
pub struct GrantDirectly {
    pub key: String,
    pub name: String,
    pub asset: String,
    pub amount: i64,
    pub reason: String,
}
message!("store.grant": GrantDirectly => Result<std::result::Result<(String, i64), String>>);

impl Request for GrantDirectly {
    type Outcome = std::result::Result<(String, i64), String>;

    fn run(&self, db: &mut Db) -> Result<Self::Outcome> {
        let (Self { key, name, asset, amount, reason }, found) = (self, db.character_named(&self.name)?);
        let what = format!("order: grant {} {amount} {asset}", fingerprint(name));
        let verdict = db.once(key, &what, |db| {
            let Some((character, ..)) = found else { return Ok(Err("no character has that name".into())) };
            Ok(match db.apply(&Operation::new(format!("{key}/"), reason).add(character, asset, *amount))? {
                Applied::Refused(reason) => Err(reason),
                _ => Ok(()),
            })
        })?;
        let Some((character, _, name)) = found else { return Ok(verdict.map(|()| (name.clone(), 0))) };
        db.balance(character, asset).map(|balance| verdict.map(|()| (name, balance)))
    }
}
