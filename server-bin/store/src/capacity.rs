//! The capacity that an operator has set. It holds until the setting that it replaced is changed.

use serde::{Deserialize, Serialize};
use throng_runtime::message;

use super::{Db, Request, Result};

/// Answers the capacity that is in force. `None` is no limit.
#[derive(Clone, Serialize, Deserialize)]
pub struct LoadCapacity {
    pub configured: Option<u32>,
}
message!("store.load_capacity": LoadCapacity => Result<Option<u32>>);

impl Request for LoadCapacity {
    type Outcome = Option<u32>;

    fn run(&self, db: &mut Db) -> Result<Option<u32>> {
        match db.optional::<(Option<i64>, Option<i64>)>("SELECT players, configured FROM capacity", &[])? {
            Some((players, then)) if then == self.configured.map(i64::from) => {
                Ok(players.map(|it| it as u32))
            }
            Some(_) => db.execute("DELETE FROM capacity", &[]).map(|_| self.configured),
            None => Ok(self.configured),
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SaveCapacity {
    pub players: Option<u32>,
    pub configured: Option<u32>,
}
message!("store.save_capacity": SaveCapacity => Result<()>);

impl Request for SaveCapacity {
    type Outcome = ();

    fn run(&self, db: &mut Db) -> Result<()> {
        let [players, configured] = [self.players, self.configured].map(|it| it.map(i64::from));
        let save = "INSERT INTO capacity VALUES (1, $1, $2) ON CONFLICT (id) DO UPDATE SET players = $1, configured = $2";
        db.execute(save, &[&players, &configured]).map(drop)
    }
}
