//! A guild's bank, and its log.

use throng_realm_core::store::{self, Db};
use throng_realm_core::{CharacterId, Context, Module, Session, deny, tell};
use throng_rules::Economy;

use super::ranks::{Member, bank_of, outdate};
use super::{Bank, Deposit, Entry, GUILD, Log, OpenBank, Withdraw};
use crate::denial;
use crate::errand::{Books, Changes, Done, Errand, Good, Query, Verdict, gains, losses};
use crate::limits::{BANK_SLOTS, LOG_LINES};

/// `sign` is that of what the bank gains.
fn log(books: &mut Books<'_, '_>, guild: i64, me: CharacterId, goods: &[Good], sign: i64) -> Done {
    for Good { asset, amount } in goods {
        books.db.execute(
            "INSERT INTO guild_log (guild, who, asset, amount, made_at)
             VALUES ($1, (SELECT name FROM characters WHERE id = $2), $3, $4, $5)",
            &[&guild, &me, asset, &(sign * amount), &books.now],
        )?;
    }
    outdate(books, "guild_bank", guild)
}

impl Errand for Deposit {
    fn side(&self, _: &Economy) -> Verdict<Option<(&'static str, Changes)>> {
        Ok(Some((GUILD, losses(&self.goods)?)))
    }

    fn run(&self, books: &mut Books<'_, '_>, me: CharacterId) -> Done {
        let Member { guild, .. } = Member::who_may(books.db, me, "deposit")?;
        books.deposit("guild deposit", me, bank_of(guild), &self.goods)?;
        log(books, guild, me, &self.goods, 1)
    }
}

impl Errand for Withdraw {
    fn side(&self, _: &Economy) -> Verdict<Option<(&'static str, Changes)>> {
        Ok(Some((GUILD, gains(&self.goods)?)))
    }

    fn run(&self, books: &mut Books<'_, '_>, me: CharacterId) -> Done {
        let Member { guild, .. } = Member::who_may(books.db, me, "withdraw")?;
        books.carry("guild withdrawal", bank_of(guild), me, &self.goods)?;
        log(books, guild, me, &self.goods, -1)
    }
}

impl Query for OpenBank {
    type Found = Option<(Bank, Log)>;

    fn find(&self, db: &mut Db, me: CharacterId) -> store::Result<Self::Found> {
        let Some(Member { guild, .. }) = Member::of(db, me)? else { return Ok(None) };
        let lines =
            "SELECT who, asset, amount, made_at FROM guild_log WHERE guild = $1 ORDER BY id DESC LIMIT $2";
        let now = db.now.millis();
        let entry = |(who, asset, amount, at): (_, _, _, i64)| Entry {
            who,
            asset,
            amount,
            seconds: ((now - at) / 1000).max(0) as u32,
        };
        let log = Log { entries: db.all(lines, &[&guild, &LOG_LINES])?.into_iter().map(entry).collect() };
        Ok(Some((Bank { goods: Good::held_by(db, bank_of(guild))?, slots: BANK_SLOTS as u32 }, log)))
    }

    fn show<M: Module>(found: Self::Found, cx: &mut Context<M>, session: Session) {
        let Some((bank, log)) = found else { return deny::<Self, _>(cx, session, denial::NO_GUILD) };
        tell(cx, session, &bank);
        tell(cx, session, &log);
    }
}
