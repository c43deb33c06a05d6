//! The capacity that an operator has set. It holds until the setting that it replaced is changed.

use serde::{Deserialize, Serialize};

use super::{Db, Request, Result};
use crate::bus::message;

/// Answers the capacity that is in force. `None` is no limit.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct LoadCapacity {
    pub(crate) configured: Option<u32>,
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
pub(crate) struct SaveCapacity {
    pub(crate) players: Option<u32>,
    pub(crate) configured: Option<u32>,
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::conformance::{Subject, conformance};

    conformance!(an_operators_capacity_holds_until_the_setting_changes,);

    fn an_operators_capacity_holds_until_the_setting_changes(s: &mut Subject) {
        let configured = Some(100);
        assert_eq!(s.run(LoadCapacity { configured }), configured);
        for players in [Some(0), None, Some(7)] {
            s.run(SaveCapacity { players, configured });
            assert_eq!(s.run(LoadCapacity { configured }), players);
        }
        assert_eq!(s.run(LoadCapacity { configured: None }), None);
        assert_eq!(s.run(LoadCapacity { configured }), configured, "the old order does not come back");
    }
}
