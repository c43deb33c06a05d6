//! Founding a guild, joining it and leaving it.

use throng_realm_core::store::{self, Db};
use throng_realm_core::{CharacterId, name_key};
use throng_rules::Economy;

use super::ranks::{self, Member, bank_of, clean_name, outdate};
use super::{Accept, Decline, Found, GUILD, Invite, Kick, Leave};
use crate::denial;
use crate::errand::{Books, Changes, Done, Errand, GOLD, Verdict};
use crate::limits::{GUILD_INVITATION, GUILD_SIZE};

fn join(books: &mut Books<'_, '_>, me: CharacterId, guild: i64, rank: u32) -> Done {
    let insert = "INSERT INTO guild_members VALUES ($1, $2, $3, $4) ON CONFLICT (character) DO NOTHING";
    if books.db.execute(insert, &[&me, &guild, &rank, &books.now])? == 0 {
        return Err(denial::IN_GUILD.into());
    }
    books.db.execute("DELETE FROM guild_invitations WHERE character = $1", &[&me])?;
    outdate(books, GUILD, guild)
}

fn size(db: &mut Db, guild: i64) -> store::Result<i64> {
    db.one("SELECT count(*) FROM guild_members WHERE guild = $1", &[&guild])
}

/// Takes a character out of its guild, which then has a leader, or has ended. One that still owns goods stays for them.
pub(super) fn lose(db: &mut Db, character: CharacterId) -> store::Result<()> {
    let Some(Member { guild, rank, .. }) = Member::of(db, character)? else { return Ok(()) };
    db.execute("DELETE FROM guild_members WHERE character = $1", &[&character])?;
    let heir =
        "SELECT character FROM guild_members WHERE guild = $1 ORDER BY rank, joined_at, character LIMIT 1";
    match db.optional(heir, &[&guild])? {
        Some(heir) if rank == 0 => ranks::set_rank(db, heir, 0),
        Some(_) => Ok(()),
        None => {
            let all = [
                "DELETE FROM guild_invitations WHERE guild = $1",
                "DELETE FROM guild_log WHERE guild = $1",
                "DELETE FROM guild_ranks WHERE guild = $1",
                "DELETE FROM guilds WHERE id = $1",
            ];
            let count = if db.holdings(bank_of(guild))?.is_empty() { all.len() } else { 1 };
            all[..count].iter().try_for_each(|delete| db.execute(delete, &[&guild]).map(drop))
        }
    }
}

/// Uses up an invitation, and gives its guild.
fn answer(books: &mut Books<'_, '_>, me: CharacterId, guild: &str) -> Done<i64> {
    books.outdate(GUILD, [me]);
    let taken = books.db.optional(
        "DELETE FROM guild_invitations WHERE character = $1 AND expires_at > $3
           AND guild = (SELECT id FROM guilds WHERE name_key = $2) RETURNING guild",
        &[&me, &name_key(&clean_name(guild)?), &books.now],
    )?;
    Ok(taken.ok_or(denial::INVITATION_LAPSED)?)
}

impl Errand for Found {
    fn side(&self, terms: &Economy) -> Verdict<Option<(&'static str, Changes)>> {
        clean_name(&self.name).map(|_| Some((GUILD, vec![(GOLD.into(), -i64::from(terms.guild_price))])))
    }

    fn run(&self, books: &mut Books<'_, '_>, me: CharacterId) -> Done {
        let name = clean_name(&self.name)?;
        let insert = "INSERT INTO guilds (name, name_key, motd) VALUES ($1, $2, '') ON CONFLICT (name_key) DO NOTHING RETURNING id";
        let guild = books.db.optional(insert, &[&name, &name_key(&name)])?.ok_or(denial::NAME_TAKEN)?;
        books.receipt.name = name;
        ranks::define_first(books.db, guild)?;
        join(books, me, guild, 0)?;
        books.charge("guild fee", me, books.terms.guild_price.into())
    }
}

impl Errand for Invite {
    fn run(&self, books: &mut Books<'_, '_>, me: CharacterId) -> Done {
        let Member { guild, .. } = Member::who_may(books.db, me, "invite")?;
        let other = books.other(me, &self.name)?;
        if Member::of(books.db, other)?.is_some() {
            return Err(denial::OTHER_IN_GUILD.into());
        }
        if !books.ignores(other, me)? {
            books.outdate(GUILD, [other]);
            books.db.execute(
                "INSERT INTO guild_invitations VALUES ($1, $2, $3) ON CONFLICT (character, guild) DO UPDATE SET expires_at = $3",
                &[&other, &guild, &(books.db.now + GUILD_INVITATION).millis()],
            )?;
        }
        Ok(())
    }
}

impl Errand for Accept {
    fn run(&self, books: &mut Books<'_, '_>, me: CharacterId) -> Done {
        let guild = answer(books, me, &self.guild)?;
        if size(books.db, guild)? >= GUILD_SIZE {
            return Err(denial::GUILD_FULL.into());
        }
        let rank = ranks::last_rank(books.db, guild)?;
        join(books, me, guild, rank)
    }
}

impl Errand for Decline {
    fn run(&self, books: &mut Books<'_, '_>, me: CharacterId) -> Done {
        answer(books, me, &self.guild).map(drop)
    }
}

impl Errand for Leave {
    fn run(&self, books: &mut Books<'_, '_>, me: CharacterId) -> Done {
        let Member { guild, rank, .. } = Member::of(books.db, me)?.ok_or(denial::NO_GUILD)?;
        if rank == 0 && size(books.db, guild)? > 1 {
            return Err(denial::LEADER_STAYS.into());
        } else if rank == 0 && !books.db.holdings(bank_of(guild))?.is_empty() {
            return Err(denial::BANK_NOT_EMPTY.into());
        }
        outdate(books, GUILD, guild)?;
        Ok(lose(books.db, me)?)
    }
}

impl Errand for Kick {
    fn run(&self, books: &mut Books<'_, '_>, me: CharacterId) -> Done {
        let member = Member::who_may(books.db, me, "kick")?;
        let other = member.junior(books, me, &self.name)?;
        outdate(books, GUILD, member.guild)?;
        Ok(lose(books.db, other)?)
    }
}
