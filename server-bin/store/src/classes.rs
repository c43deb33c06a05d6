//! How many characters play each class.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use throng_runtime::message;

use super::{CharacterId, Db, Request, Result};

/// Characters whose saves one request reads when a reload removes a class. Others' writes go in between.
const PAGE: i64 = 500;

/// Counts a page of the characters that are not deleted.
#[derive(Clone, Serialize, Deserialize)]
pub struct CountClasses {
    pub after: CharacterId,
    /// The realm's default class, which one that is in play and has no save yet may have.
    pub default: String,
}
message!("store.count_classes": CountClasses => Result<Classes>);

#[derive(Default, Serialize, Deserialize)]
pub struct Classes {
    pub counts: BTreeMap<String, u64>,
    /// Where the next page begins. `None` if this one is empty.
    pub last: Option<CharacterId>,
}

impl Request for CountClasses {
    type Outcome = Classes;

    fn run(&self, db: &mut Db) -> Result<Classes> {
        type Row = (CharacterId, Option<String>, Option<Vec<u8>>, Option<i64>);
        let rows: Vec<Row> = db.all(
            "SELECT id, avatar, saved, owner FROM characters
             WHERE id > $1 AND deleted_at IS NULL ORDER BY id LIMIT $2",
            &[&self.after, &PAGE],
        )?;
        let mut page = Classes::default();
        for (id, chosen, saved, owner) in rows {
            let class = match saved {
                Some(saved) => throng_kernel::saved_avatar(&saved),
                None => chosen.or(owner.map(|_| self.default.clone())),
            };
            class.into_iter().for_each(|class| *page.counts.entry(class).or_default() += 1);
            page.last = Some(id);
        }
        Ok(page)
    }
}
