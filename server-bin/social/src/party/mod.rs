//! The party service: one in a realm, with its members in the store.
//!
//! A change is shown only once it is stored, so what players saw survives this service. Map instances
//! keep their own players' parties, and call the roll each heartbeat, which mends whatever was lost.

mod groups;
mod members;

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;

use serde::{Deserialize, Serialize};
use throng_realm_core::store::ask;
use throng_realm_core::{
    Address, Asked, CharacterId, Context, Erased, HEARTBEAT, Message, Module, Paces, Player, RETRY, RollCall,
    Roster, Rosters, Routes, ServiceRegistry, Stage, Time, confirm, deny, message, tell,
};
use throng_schema::EntityId;

use self::groups::{Groups, LOOT_METHODS, Member, Rules, Verdict};
use self::members::Usher;
use crate::denial;
use crate::limits::{INVITATION, INVITATIONS, ROSTERS, ROSTERS_EVERY};
use crate::relay::{Line, PartyInvited, Word, other_player, relay, words};
use crate::store::{LoadParties, SaveMembers};

pub(crate) use self::members::Members;

pub const PARTY: Address = Address::single("party");

words! {
    "party_invite": Invite { name: String }
    "party_accept": Accept { name: String }
    "party_decline": Decline { name: String }
    "party_leave": Leave {}
    "party_kick": Kick { name: String }
    "party_promote": Promote { name: String }
    "party_raid": SetRaid { raid: bool }
    "party_loot": SetLoot { method: String }

    "party": Party { id: u64, leader: String, members: Vec<Shown> }
    "party_rules": PartyRules { raid: bool, loot: String }
}

throng_schema::record! {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    pub struct Shown {
        pub name: String,
        pub online: bool,
        pub map: String,
        pub avatar: Option<EntityId>,
        pub channel: u32,
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {}

pub(crate) fn register(registry: &mut ServiceRegistry) {
    registry.service("party", |setup, Settings {}| {
        setup.single(Stage::Lobby, |service| Ok(service.with(Parties::new())));
        Ok(())
    });
    registry.groups_from("party");
    registry.hears_erasures("party");
    registry.attach("gateway", |_| Ok(|| Usher));
    registry.attach("map", |_| Ok(Members::default));
    registry.command::<Invite>(PARTY);
    registry.command::<Accept>(PARTY);
    registry.command::<Decline>(PARTY);
    registry.command::<Leave>(PARTY);
    registry.command::<Kick>(PARTY);
    registry.command::<Promote>(PARTY);
    registry.command::<SetRaid>(PARTY);
    registry.command::<SetLoot>(PARTY);
    registry.event::<PartyInvited>();
    registry.event::<Party>();
    registry.event::<PartyRules>();
}

/// A party as a map instance keeps it. The default is no party.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Membership {
    pub(crate) id: u64,
    /// The leader is first.
    pub(crate) members: Vec<(CharacterId, String)>,
    pub(crate) rules: Rules,
    /// Of the rest.
    pub(crate) digest: u64,
}

/// A map instance's characters, each with the digest of its [`Membership`] if it has one.
#[derive(Serialize, Deserialize)]
pub(crate) struct Roll(pub(crate) Vec<(CharacterId, Option<u64>)>);
message!("party.roll": Roll);

#[derive(Serialize, Deserialize)]
pub(crate) struct Memberships(pub(crate) Vec<(CharacterId, Membership)>);
message!("map.memberships": Memberships);

/// What another module of this service raises for it.
pub(crate) enum Muster {
    /// These are to be a party, which the first leads.
    Form(Vec<Player>),
    /// These travel with a group that is not their party, or with `false` no longer do.
    Detach(Vec<CharacterId>, bool),
}

#[derive(PartialEq)]
enum Books {
    Unread,
    Reading,
    Open,
    /// The last save failed, so no more changes are taken.
    Stuck,
}

pub(crate) struct Parties {
    groups: Groups,
    /// The balancer is not told their parties.
    detached: BTreeSet<CharacterId>,
    books: Books,
    saving: BTreeSet<CharacterId>,
    revision: i64,
    /// Milliseconds by which the database's clock is ahead of this process's.
    clock_offset: i64,
    invitations: Paces<CharacterId>,
    next_sweep: Time,
    next_rosters: Time,
}

impl Module for Parties {
    fn routes(routes: &mut Routes<Self>) {
        routes.on(|this, cx, _, asked: Asked<Invite>| this.obey(cx, asked, Self::invite));
        routes.on(|this, cx, _, asked: Asked<Accept>| {
            this.obey(cx, asked, |this, cx, player, Accept { name }| {
                this.groups.accept(member(player, cx.now), &name, fresh_id(cx))
            });
        });
        routes.on(|this, cx, _, asked: Asked<Decline>| {
            this.obey(cx, asked, |this, cx, player, Decline { name }| {
                let host = this.groups.take_invitation(&member(player, cx.now), &name)?;
                notify(cx, host.character, format!("{} has declined your invitation", player.name));
                Ok(())
            });
        });
        routes.on(|this, cx, _, asked: Asked<Leave>| {
            this.obey(cx, asked, |this, _, player, _| this.groups.leave(player.character));
        });
        routes.on(|this, cx, _, asked: Asked<Kick>| {
            this.obey(cx, asked, |this, cx, player, Kick { name }| {
                let kicked = this.groups.kick(player.character, &name)?;
                notify(cx, kicked, format!("{} has removed you from the party", player.name));
                Ok(())
            });
        });
        routes.on(|this, cx, _, asked: Asked<Promote>| {
            this.obey(cx, asked, |this, _, player, Promote { name }| {
                this.groups.promote(player.character, &name)
            });
        });
        routes.on(|this, cx, _, asked: Asked<SetRaid>| {
            this.obey(cx, asked, |this, _, player, SetRaid { raid }| {
                this.groups.set_rules(player.character, |rules| rules.is_raid = raid)
            });
        });
        routes.on(|this, cx, _, asked: Asked<SetLoot>| {
            this.obey(cx, asked, |this, _, player, SetLoot { method }| {
                let loot = LOOT_METHODS.iter().position(|it| it.0 == method).ok_or(denial::NO_SUCH_METHOD)?;
                this.groups.set_rules(player.character, |rules| rules.loot = loot)
            });
        });
        routes.on_event(|this, cx, muster| match muster {
            Muster::Form(players) => {
                this.groups.form(fresh_id(cx), players.iter().map(|it| member(it, cx.now)).collect());
                this.save_changes(cx);
            }
            Muster::Detach(characters, true) => this.detached.extend(characters),
            Muster::Detach(characters, false) => {
                characters.iter().for_each(|it| _ = this.detached.remove(it));
                this.send_rosters(cx, characters.iter().filter_map(|&it| Some(this.groups.party(it)?.0)));
            }
        });
        routes.on_event(|this, _, erased: &Erased| {
            erased.characters.iter().for_each(|&it| _ = this.groups.leave(it));
        });
        routes.on(|this, _, _, RollCall| this.next_rosters = Time::default());
        routes.on(|this, cx, map, Roll(roll)| {
            let wrong = roll.into_iter().filter_map(|(character, believed)| {
                this.membership(character).filter(|it| Some(it.digest) != believed).map(|it| (character, it))
            });
            let wrong: Vec<_> = wrong.collect();
            if !wrong.is_empty() {
                cx.send(map, Memberships(wrong));
            }
        });
    }

    fn frame(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        match self.books {
            Books::Unread => return self.read(cx),
            Books::Reading => return None,
            Books::Open | Books::Stuck => {}
        }
        if cx.now >= self.next_sweep {
            self.next_sweep = cx.now + HEARTBEAT;
            // Without the bus, nobody can be known to be away.
            let is_online =
                |id| !cx.is_connected() || cx.whereabouts(id).is_some_and(|it| it.session.is_some());
            self.groups.sweep(cx.now, is_online);
        }
        if cx.now >= self.next_rosters {
            self.next_rosters = cx.now + ROSTERS_EVERY;
            self.send_rosters(cx, self.groups.parties.keys().copied());
        }
        self.save_changes(cx);
        (!self.groups.is_idle()).then_some(self.next_sweep)
    }

    fn is_settled(&self) -> bool {
        self.saving.is_empty() || self.books == Books::Stuck
    }
}

impl Parties {
    fn new() -> Self {
        Self {
            groups: Groups::default(),
            detached: BTreeSet::new(),
            books: Books::Unread,
            saving: BTreeSet::new(),
            revision: 0,
            clock_offset: 0,
            invitations: Paces::new(INVITATIONS),
            next_sweep: Time::default(),
            next_rosters: Time::default(),
        }
    }

    pub(crate) fn is_open(&self) -> bool {
        self.books == Books::Open
    }

    /// A character's party with its id, or itself alone with 0. `None` while a change of it is being stored.
    pub(crate) fn company(&self, character: CharacterId) -> Option<(u64, Vec<CharacterId>)> {
        let Membership { id, members, .. } = self.membership(character)?;
        Some((id, if id == 0 { vec![character] } else { members.into_iter().map(|it| it.0).collect() }))
    }

    fn save_changes(&mut self, cx: &mut Context<Self>) {
        if self.saving.is_empty() && !self.groups.changed.is_empty() {
            self.save(cx);
        }
    }

    fn read(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        self.books = Books::Reading;
        ask(cx, LoadParties, |this, cx, loaded| {
            let Ok((revision, members)) = loaded else {
                return cx.after(RETRY, |this, _| this.books = Books::Unread);
            };
            (this.books, this.revision) = (Books::Open, revision);
            this.clock_offset = revision - cx.now.millis();
            for (party, character, name, rules) in members {
                this.groups.rules.insert(party as u64, Rules::from_stored(rules));
                this.groups.restore(party as u64, Member { character, name, seen: cx.now });
            }
        });
        None
    }

    fn obey<C: Message>(
        &mut self,
        cx: &mut Context<Self>,
        Asked { player, command }: Asked<C>,
        act: fn(&mut Self, &mut Context<Self>, &Player, C) -> Verdict,
    ) {
        let verdict = match self.books {
            Books::Open if player.seat.is_none() => Err(denial::NO_MAP),
            Books::Open => act(self, cx, &player, command),
            _ => Err(denial::PARTIES_WAIT),
        };
        if let Err(reason) = verdict {
            deny::<C, _>(cx, player.session, reason);
        }
    }

    fn invite(&mut self, cx: &mut Context<Self>, player: &Player, Invite { name }: Invite) -> Verdict {
        let (guest, session) = other_player(cx, player, &name)?;
        if !self.invitations.take(cx.now, player.character) {
            return Err(denial::TOO_FAST);
        }
        self.groups.invite(member(player, cx.now), guest.character)?;
        let invited = PartyInvited { from: player.name.clone(), seconds: INVITATION.as_secs() as u32 };
        relay(cx, player.character, [session], &Word::Invited(invited));
        confirm::<Invite, _>(cx, player.session, &guest.name);
        Ok(())
    }

    /// `None` while the store does not agree.
    fn membership(&self, character: CharacterId) -> Option<Membership> {
        let unsaved = self.saving.contains(&character) || self.groups.changed.contains(&character);
        if unsaved || matches!(self.books, Books::Unread | Books::Reading) {
            return None;
        }
        let Some((id, members)) = self.groups.party(character) else { return Some(Membership::default()) };
        let members: Vec<_> = members.iter().map(|it| (it.character, it.name.clone())).collect();
        let rules = self.groups.rules_of(id);
        Some(Membership {
            id,
            digest: rustc_hash::FxBuildHasher.hash_one((id, &members, rules)),
            members,
            rules,
        })
    }

    fn save(&mut self, cx: &mut Context<Self>) {
        self.saving.append(&mut self.groups.changed);
        // The database's clock orders the saves of this service after those of one that it replaced.
        self.revision = (cx.now.millis() + self.clock_offset).max(self.revision + 1);
        let seat = |character| {
            let (id, members) = self.groups.party(character)?;
            let place = members.iter().position(|member| member.character == character)?;
            Some([id as i64, place as i64, self.groups.rules_of(id).stored()])
        };
        let members = self.saving.iter().map(|&character| (character, seat(character))).collect();
        ask(cx, SaveMembers { revision: self.revision, members }, |this, cx, saved| match saved {
            Ok(()) => this.publish(cx),
            Err(error) => {
                if std::mem::replace(&mut this.books, Books::Stuck) != Books::Stuck {
                    tracing::error!(%error, "cannot save parties, and will try again");
                }
                cx.after(RETRY, Self::save);
            }
        });
    }

    fn publish(&mut self, cx: &mut Context<Self>) {
        self.books = Books::Open;
        let mut parties = BTreeSet::from_iter(self.groups.disbanded.drain(..));
        let mut maps = BTreeMap::<_, Vec<_>>::new();
        for character in std::mem::take(&mut self.saving) {
            parties.extend(self.groups.party(character).map(|(id, _)| id));
            if let Some((at, membership)) = cx.whereabouts(character).zip(self.membership(character)) {
                maps.entry(at.instance).or_default().push((character, membership));
            }
        }
        // The balancer first, since a party that has just formed may take a portal at once.
        self.send_rosters(cx, parties.into_iter());
        for (instance, memberships) in maps {
            cx.send(Address::map(instance), Memberships(memberships));
        }
    }

    fn send_rosters(&self, cx: &mut Context<Self>, parties: impl Iterator<Item = u64>) {
        let members = |party| {
            let all = self.groups.parties.get(&party).into_iter().flatten().map(|it| it.character);
            all.filter(|it| !self.detached.contains(it))
        };
        let mut rosters =
            parties.map(|party| Roster { group: party, members: members(party).collect() }).peekable();
        // At least one message, since a new balancer waits to hear even that there are no parties.
        loop {
            cx.send(Address::BALANCER, Rosters(rosters.by_ref().take(ROSTERS).collect()));
            if rosters.peek().is_none() {
                break;
            }
        }
    }
}

/// For a group. It fits the store's integers and JavaScript's, and is not 0.
pub(crate) fn fresh_id<M: Module>(cx: &mut Context<M>) -> u64 {
    u64::from_le_bytes(cx.random()) >> 12 | 1
}

fn member(player: &Player, now: Time) -> Member {
    Member { character: player.character, name: player.name.clone(), seen: now }
}

fn notify(cx: &mut Context<Parties>, character: CharacterId, text: String) {
    if let Some(session) = cx.whereabouts(character).and_then(|at| at.session) {
        tell(cx, session, &Line::system(text));
    }
}
