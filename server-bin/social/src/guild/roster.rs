//! Showing a player their guild, and finding who hears its chat.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use throng_realm_core::store::{self, Db, Request};
use throng_realm_core::{CharacterId, Context, Module, Session, message, tell};

use super::ranks::{Member, everyone};
use super::{Guild, Open, Rank, Roster, Shown};
use crate::errand::{Query, Stop, Verdict};
use crate::limits::{GUILD_INVITATIONS, ROSTER_PAGE};

impl Query for Open {
    /// With each member's name and rank.
    type Found = (Guild, Vec<(CharacterId, String, u32)>);

    fn find(&self, db: &mut Db, me: CharacterId) -> store::Result<Self::Found> {
        let Some(Member { guild, rank, .. }) = Member::of(db, me)? else {
            let invitations = db.all(
                "SELECT name FROM guild_invitations JOIN guilds ON id = guild WHERE character = $1 AND expires_at > $2
                 ORDER BY expires_at DESC LIMIT $3",
                &[&me, &db.now.millis(), &GUILD_INVITATIONS],
            )?;
            let (name, motd, ranks) = Default::default();
            return Ok((Guild { name, motd, rank: 0, ranks, size: 0, invitations }, Vec::new()));
        };
        let (name, motd) = db.one("SELECT name, motd FROM guilds WHERE id = $1", &[&guild])?;
        let ranks = db.all("SELECT name, may FROM guild_ranks WHERE guild = $1 ORDER BY rank", &[&guild])?;
        let shown =
            |(name, may): (_, String)| Rank { name, may: may.split_whitespace().map(Into::into).collect() };
        let members = db.all(
            "SELECT id, name, rank FROM guild_members JOIN characters ON id = character WHERE guild = $1 ORDER BY rank, name",
            &[&guild],
        )?;
        let (ranks, size) = (ranks.into_iter().map(shown).collect(), members.len() as u32);
        Ok((Guild { name, motd, rank, ranks, size, invitations: Vec::new() }, members))
    }

    fn show<M: Module>((guild, members): Self::Found, cx: &mut Context<M>, session: Session) {
        cx.locate(Vec::from_iter(members.iter().map(|it| it.0)), move |_, cx, found| {
            let online =
                BTreeSet::from_iter(found.iter().filter_map(|at| at.session.and(Some(at.character))));
            tell(cx, session, &guild);
            for (page, members) in members.chunks(ROSTER_PAGE).enumerate() {
                let members = members.iter().map(|&(character, ref name, rank)| Shown {
                    name: name.clone(),
                    rank,
                    online: online.contains(&character),
                });
                let roster = Roster { skip: (page * ROSTER_PAGE) as u32, members: members.collect() };
                tell(cx, session, &roster);
            }
        });
    }
}

/// Answers the members who hear what this one says.
#[derive(Serialize, Deserialize)]
pub(crate) struct GuildListeners(pub(crate) CharacterId);
message!("store.guild_listeners": GuildListeners => store::Result<Verdict<Vec<CharacterId>>>);

impl Request for GuildListeners {
    type Outcome = Verdict<Vec<CharacterId>>;

    fn run(&self, db: &mut Db) -> store::Result<Self::Outcome> {
        match Member::who_may(db, self.0, "speak") {
            Ok(member) => everyone(db, member.guild).map(Ok),
            Err(Stop::Denied(denial)) => Ok(Err(denial)),
            Err(Stop::Failed(error)) => Err(error),
        }
    }

    fn character(&self) -> Option<CharacterId> {
        Some(self.0)
    }
}
