//! A character's own bank. It is only an owner in the ledger.

use throng_realm_core::store::{self, Db, Owner, Tables};
use throng_realm_core::{CharacterId, Context, Module, ServiceRegistry, Session, tell};
use throng_rules::Economy;

use crate::errand::{
    Books, Changes, Done, Errand, Good, Query, Verdict, errands, gains, losses, register_errands,
    register_query,
};
use crate::limits::BANK_SLOTS;
use crate::relay::words;

const BANK: &str = "bank";

words! {
    "bank_open": Open {}
    "bank_deposit": Deposit { goods: Vec<Good> }
    "bank_withdraw": Withdraw { goods: Vec<Good> }

    "bank": Bank { goods: Vec<Good>, slots: u32 }
}

errands!("store.bank": Banking = Deposit | Withdraw);

pub(crate) fn register(registry: &mut ServiceRegistry) {
    let tables = register_errands::<Banking>(registry, Tables::new("bank"));
    let tables = register_query::<Open>(registry, tables);
    registry.tables(tables);
    registry.event::<Bank>();
}

fn bank_of(character: CharacterId) -> Owner {
    Owner::Named(format!("bank:{}", character.0))
}

impl Query for Open {
    type Found = Vec<Good>;

    fn find(&self, db: &mut Db, me: CharacterId) -> store::Result<Vec<Good>> {
        Good::held_by(db, bank_of(me))
    }

    fn show<M: Module>(goods: Vec<Good>, cx: &mut Context<M>, session: Session) {
        tell(cx, session, &Bank { goods, slots: BANK_SLOTS as u32 });
    }
}

impl Errand for Deposit {
    fn side(&self, _: &Economy) -> Verdict<Option<(&'static str, Changes)>> {
        Ok(Some((BANK, losses(&self.goods)?)))
    }

    fn run(&self, books: &mut Books<'_, '_>, me: CharacterId) -> Done {
        books.outdate(BANK, [me]);
        books.deposit("bank deposit", me, bank_of(me), &self.goods)
    }
}

impl Errand for Withdraw {
    fn side(&self, _: &Economy) -> Verdict<Option<(&'static str, Changes)>> {
        Ok(Some((BANK, gains(&self.goods)?)))
    }

    fn run(&self, books: &mut Books<'_, '_>, me: CharacterId) -> Done {
        books.outdate(BANK, [me]);
        books.carry("bank withdrawal", bank_of(me), me, &self.goods)
    }
}
