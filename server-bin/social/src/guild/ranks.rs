//! Ranks, and what each may do. Rank 0 leads, and a greater number is a lower rank.

use throng_realm_core::store::{self, Db, Owner};
use throng_realm_core::{CharacterId, clean_line};

use super::{Assign, DefineRank, GUILD, SetMotd};
use crate::denial;
use crate::errand::{Books, Done, Errand, Verdict};
use crate::limits::{GUILD_NAME, RANKS};

const PERMISSIONS: [&str; 7] = ["speak", "deposit", "withdraw", "invite", "kick", "promote", "motd"];

/// Those of a new guild, each with how many of the permissions it has.
const FIRST_RANKS: [(&str, usize); 3] = [("Leader", 7), ("Officer", 7), ("Member", 2)];

pub(super) struct Member {
    pub(super) guild: i64,
    pub(super) rank: u32,
    /// With spaces between them.
    may: String,
}

impl Member {
    pub(super) fn of(db: &mut Db, character: CharacterId) -> store::Result<Option<Self>> {
        let row = "SELECT guild, rank, may FROM guild_members JOIN guild_ranks USING (guild, rank) WHERE character = $1";
        Ok(db.optional(row, &[&character])?.map(|(guild, rank, may)| Self { guild, rank, may }))
    }

    pub(super) fn who_may(db: &mut Db, character: CharacterId, permission: &str) -> Done<Self> {
        let member = Self::of(db, character)?.ok_or(denial::NO_GUILD)?;
        let may = member.rank == 0 || member.may.split(' ').any(|it| it == permission);
        if may { Ok(member) } else { Err(denial::NOT_PERMITTED.into()) }
    }

    /// The member of this name, who must be of a lower rank.
    pub(super) fn junior(&self, books: &mut Books<'_, '_>, me: CharacterId, name: &str) -> Done<CharacterId> {
        let other = books.other(me, name)?;
        let theirs =
            Self::of(books.db, other)?.filter(|it| it.guild == self.guild).ok_or(denial::NOT_IN_GUILD)?;
        if theirs.rank > self.rank { Ok(other) } else { Err(denial::NOT_PERMITTED.into()) }
    }
}

pub(super) fn bank_of(guild: i64) -> Owner {
    Owner::Named(format!("guild:{guild}"))
}

pub(super) fn everyone(db: &mut Db, guild: i64) -> store::Result<Vec<CharacterId>> {
    db.all("SELECT character FROM guild_members WHERE guild = $1 ORDER BY character", &[&guild])
}

pub(super) fn outdate(books: &mut Books<'_, '_>, topic: &str, guild: i64) -> Done {
    everyone(books.db, guild).map(|members| books.outdate(topic, members)).map_err(Into::into)
}

pub(super) fn last_rank(db: &mut Db, guild: i64) -> store::Result<u32> {
    db.one("SELECT max(rank) FROM guild_ranks WHERE guild = $1", &[&guild])
}

pub(super) fn set_rank(db: &mut Db, member: CharacterId, rank: u32) -> store::Result<()> {
    db.execute("UPDATE guild_members SET rank = $2 WHERE character = $1", &[&member, &rank]).map(drop)
}

fn define(db: &mut Db, guild: i64, rank: u32, name: &str, may: &[&str]) -> store::Result<()> {
    let set = "INSERT INTO guild_ranks VALUES ($1, $2, $3, $4) ON CONFLICT (guild, rank) DO UPDATE SET name = $3, may = $4";
    db.execute(set, &[&guild, &rank, &name, &may.join(" ")]).map(drop)
}

pub(super) fn define_first(db: &mut Db, guild: i64) -> store::Result<()> {
    (0..)
        .zip(FIRST_RANKS)
        .try_for_each(|(rank, (name, may))| define(db, guild, rank, name, &PERMISSIONS[..may]))
}

/// The name of a guild or a rank.
pub(super) fn clean_name(typed: &str) -> Verdict<String> {
    let is_plain = |name: &String| {
        GUILD_NAME.contains(&name.chars().count()) && name.chars().all(|it| it.is_alphanumeric() || it == ' ')
    };
    clean_line(typed).ok().filter(is_plain).ok_or(denial::BAD_NAME)
}

impl Errand for DefineRank {
    fn run(&self, books: &mut Books<'_, '_>, me: CharacterId) -> Done {
        let Member { guild, .. } = Member::who_may(books.db, me, "lead")?;
        let is_known = self.may.iter().all(|it| PERMISSIONS.contains(&it.as_str()));
        if !is_known || self.rank >= RANKS || self.rank > last_rank(books.db, guild)? + 1 {
            return Err(denial::NO_SUCH_RANK.into());
        }
        let may = Vec::from_iter(
            PERMISSIONS.into_iter().filter(|it| self.rank == 0 || self.may.iter().any(|may| may == it)),
        );
        define(books.db, guild, self.rank, &clean_name(&self.name)?, &may)?;
        outdate(books, GUILD, guild)
    }
}

impl Errand for Assign {
    fn run(&self, books: &mut Books<'_, '_>, me: CharacterId) -> Done {
        let member = Member::who_may(books.db, me, "promote")?;
        let other = member.junior(books, me, &self.name)?;
        match (member.rank, self.rank) {
            (_, rank) if rank > last_rank(books.db, member.guild)? => return Err(denial::NO_SUCH_RANK.into()),
            (0, 0) => set_rank(books.db, me, 1)?,
            (own, rank) if rank <= own => return Err(denial::NOT_PERMITTED.into()),
            _ => {}
        }
        set_rank(books.db, other, self.rank)?;
        outdate(books, GUILD, member.guild)
    }
}

impl Errand for SetMotd {
    fn run(&self, books: &mut Books<'_, '_>, me: CharacterId) -> Done {
        let Member { guild, .. } = Member::who_may(books.db, me, "motd")?;
        books.may_speak(me)?;
        let text = if self.text.trim().is_empty() { Ok(String::new()) } else { clean_line(&self.text) };
        let text = text.map_err(|reason| denial::BAD_TEXT.saying(reason))?;
        books.db.execute("UPDATE guilds SET motd = $2 WHERE id = $1", &[&guild, &text])?;
        outdate(books, GUILD, guild)
    }
}
