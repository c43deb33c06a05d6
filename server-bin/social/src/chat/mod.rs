//! Chat: a module of each gateway, which checks what its own clients say and filters what they hear.
//!
//! No service sees every line. A whisper goes straight to its receiver's gateway, and the speaker's
//! map instance chooses who hears `say`, `map` and `party`. Only `world` passes through one place.

mod audience;
mod orders;
mod reports;
mod world;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use throng_realm_core::store::ask;
use throng_realm_core::{
    AccountId, Address, Asked, CharacterId, ClientId, Context, Message, Module, Paces, Player, Presence,
    PresenceChange, RETRY, Recipient, Routes, ServiceRegistry, Session, Time, clean_line, confirm, deny,
    message, tell, tell_each,
};

use self::audience::{Audience, Reach, Speak};
pub(crate) use self::reports::register as register_reports;
use self::world::{WorldChannel, WorldLines};
use crate::denial::{self, Denial};
use crate::guild::GuildListeners;
use crate::limits::{LINES, REPORTED_LINES, STANDING_AGE, WHISPER_CALL};
use crate::relay::{Line, Relay, Word, find_other_player, relay, words};
use crate::store::{LoadStanding, Mute, SetIgnored, Standing};

words! {
    "chat": Say { channel: String, text: String }
    "whisper": Whisper { to: String, text: String }
    "ignore": Ignore { name: String }
    "unignore": Unignore { name: String }

    "ignored": Ignored { names: Vec<String> }
}

/// Ignoring holds for invitations and requests to trade too, so a realm without chat still has this.
pub(crate) fn register_listeners(registry: &mut ServiceRegistry) {
    registry.attach("gateway", |_| Ok(Chat::new));
    registry.command::<Ignore>(Recipient::Gateway);
    registry.command::<Unignore>(Recipient::Gateway);
    registry.event::<Line>();
    registry.event::<Ignored>();
    orders::register_announce(registry);
}

pub(crate) fn register(registry: &mut ServiceRegistry) {
    registry.attach("map", |_| Ok(Audience::default));
    registry.attach("balancer", |_| Ok(WorldChannel::default));
    registry.command::<Say>(Recipient::Gateway);
    registry.command::<Whisper>(Recipient::Gateway);
    orders::register_mutes(registry);
}

/// Answers whether the receiver is connected, and not whether it ignores the sender.
#[derive(Serialize, Deserialize)]
struct Whispered(Relay);
message!("chat.whispered": Whispered => bool);

/// An operator has changed this account's mute in the store.
#[derive(Clone, Serialize, Deserialize)]
pub struct Remuted(pub AccountId, pub Option<Mute>);
message!("chat.remuted": Remuted => ());

/// Answers how many clients were told.
#[derive(Clone, Serialize, Deserialize)]
pub struct Announce(pub String);
message!("chat.announce": Announce => usize);

struct Talker {
    account: AccountId,
    character: CharacterId,
    /// One who waits in the queue hears no chat.
    has_entered: bool,
    /// Until the store has answered, it neither speaks nor hears.
    standing: Option<Standing>,
    asked: Time,
    /// When the standing came, from which its mute counts down.
    answered: Time,
    /// The latest lines that it was sent, for a report.
    heard: VecDeque<Arc<Line>>,
}

impl Talker {
    fn hear(&mut self, line: &Arc<Line>) {
        self.heard.drain(..(self.heard.len() + 1).saturating_sub(REPORTED_LINES));
        self.heard.push_back(line.clone());
    }
}

pub(crate) struct Chat {
    talkers: BTreeMap<ClientId, Talker>,
    lines: Paces<AccountId>,
    world: WorldLines,
}

impl Module for Chat {
    fn routes(routes: &mut Routes<Self>) {
        routes.on_event(Self::seen);
        routes.on(|this, cx, _, Asked { player, command }: Asked<Say>| {
            if let Err(reason) = this.say(cx, &player, command) {
                deny::<Say, _>(cx, player.session, reason);
            }
        });
        routes.on(|this, cx, _, Asked { player, command }: Asked<Whisper>| {
            if let Err(reason) = this.whisper(cx, &player, command) {
                deny::<Whisper, _>(cx, player.session, reason);
            }
        });
        routes.on(|this, cx, _, Asked { player, command }: Asked<Ignore>| {
            this.ignore::<Ignore>(cx, player, &command.name, true);
        });
        routes.on(|this, cx, _, Asked { player, command }: Asked<Unignore>| {
            this.ignore::<Unignore>(cx, player, &command.name, false);
        });
        routes.on(|this, cx, _, relay: Relay| this.deliver(cx, relay));
        routes.serve(|this, cx, caller, Whispered(relay)| {
            let connected = relay.to.iter().all(|client| this.talkers.contains_key(client));
            this.deliver(cx, relay);
            cx.answer(caller, connected);
        });
        WorldLines::routes(routes);
        routes.serve(|this, cx, caller, Remuted(account, mute)| {
            let affected = this.talkers.iter().filter(|(_, talker)| talker.account == account);
            for client in affected.map(|(&client, _)| client).collect::<Vec<_>>() {
                if let Some(standing) = this.talkers[&client].standing.clone() {
                    this.loaded(cx, client, Standing { mute: mute.clone(), ..standing });
                }
                // The answer to an earlier reading may be on its way.
                this.load(cx, client);
            }
            cx.answer(caller, ());
        });
        routes.serve(|this, cx, caller, Announce(text)| {
            let gateway = cx.address();
            tell_each(
                cx,
                this.talkers.keys().map(|&client| Session { gateway, client }),
                &Line::system(text),
            );
            cx.answer(caller, this.talkers.len());
        });
    }
}

impl Chat {
    pub(crate) fn new() -> Self {
        Self { talkers: BTreeMap::new(), lines: Paces::new(LINES), world: WorldLines::new() }
    }

    fn seen(&mut self, cx: &mut Context<Self>, Presence { player, step }: &Presence) {
        let &Player { account, character, session, .. } = player;
        match step {
            PresenceChange::Accepted => {
                let talker = Talker {
                    account,
                    character,
                    has_entered: false,
                    standing: None,
                    asked: cx.now,
                    answered: cx.now,
                    heard: VecDeque::new(),
                };
                self.talkers.insert(session.client, talker);
                self.load(cx, session.client);
            }
            PresenceChange::Entered => {
                self.talkers.entry(session.client).and_modify(|it| it.has_entered = true);
                self.world.listen(cx);
                if let Some(standing) = self.talkers.get(&session.client).and_then(|it| it.standing.as_ref())
                {
                    tell(cx, session, &Ignored { names: standing.ignored.values().cloned().collect() });
                }
            }
            PresenceChange::Redirected | PresenceChange::Left => _ = self.talkers.remove(&session.client),
        }
    }

    fn load(&mut self, cx: &mut Context<Self>, client: ClientId) {
        let Some(talker) = self.talkers.get_mut(&client) else { return };
        talker.asked = cx.now;
        ask(cx, LoadStanding(talker.character), move |this, cx, loaded| match loaded {
            Ok(standing) => this.loaded(cx, client, standing),
            Err(_) if this.talkers.get(&client).is_some_and(|talker| talker.standing.is_none()) => {
                cx.after(RETRY * 4, move |this, cx| this.load(cx, client));
            }
            // What it knows serves until the next refresh.
            Err(_) => {}
        });
    }

    fn loaded(&mut self, cx: &mut Context<Self>, client: ClientId, standing: Standing) {
        let Some(talker) = self.talkers.get_mut(&client) else { return };
        let session = Session { gateway: cx.address(), client };
        let before = talker.standing.take().unwrap_or_default();
        if standing.ignored != before.ignored {
            tell(cx, session, &Ignored { names: standing.ignored.values().cloned().collect() });
        }
        if let Some(mute) = &standing.mute
            && before.mute.is_none_or(|known| (known.until, &known.reason) != (mute.until, &mute.reason))
            && let Some(notice) = muted(mute, Duration::ZERO)
        {
            tell(cx, session, &Line::system(notice));
        }
        (talker.standing, talker.answered) = (Some(standing), cx.now);
    }

    /// The line that this player may send now.
    fn permit(&mut self, cx: &mut Context<Self>, player: &Player, text: &str) -> Result<String, Denial> {
        let client = player.session.client;
        // The news of a mute can be lost.
        if self
            .talkers
            .get(&client)
            .is_some_and(|it| it.standing.is_some() && cx.now - it.asked > STANDING_AGE)
        {
            self.load(cx, client);
        }
        let standing = self.talkers.get(&client).and_then(|it| Some((it.standing.as_ref()?, it.answered)));
        let (standing, answered) = standing.ok_or(denial::CHAT_WAITS)?;
        if let Some(notice) = standing.mute.as_ref().and_then(|mute| muted(mute, cx.now - answered)) {
            return Err(denial::MUTED.saying(notice));
        }
        player.seat.as_ref().ok_or(denial::NO_MAP)?;
        let text = clean_line(text).map_err(|reason| denial::BAD_TEXT.saying(reason))?;
        if self.lines.take(cx.now, player.account) { Ok(text) } else { Err(denial::TOO_FAST) }
    }

    fn say(&mut self, cx: &mut Context<Self>, player: &Player, say: Say) -> Result<(), Denial> {
        let reach = match say.channel.as_str() {
            "say" => Some(Reach::Near),
            "map" => Some(Reach::Map),
            "party" => Some(Reach::Party),
            "world" | "guild" => None,
            _ => return Err(denial::NO_SUCH_CHAT_CHANNEL),
        };
        let text = self.permit(cx, player, &say.text)?;
        let line = Line { channel: say.channel, from: player.name.clone(), to: String::new(), text };
        if let Some((reach, seat)) = reach.zip(player.seat.as_ref()) {
            let speak = Speak { from: player.character, session: player.session, reach, line };
            return cx.try_send(Address::map(seat.instance), speak).map_err(|_| denial::MAP_UNREACHABLE);
        }
        if line.channel == "guild" {
            Self::say_to_guild(cx, player, line);
            return Ok(());
        }
        self.world.shout(cx, player, line)
    }

    fn say_to_guild(cx: &mut Context<Self>, &Player { character, session, .. }: &Player, line: Line) {
        ask(cx, GuildListeners(character), move |_, cx, found| {
            match found.unwrap_or(Err(denial::NO_STORE)) {
                Ok(members) => cx.locate(members, move |_, cx, members| {
                    relay(cx, character, members.into_iter().filter_map(|it| it.session), &Word::Line(line));
                }),
                Err(denial) => deny::<Say, _>(cx, session, denial),
            }
        });
    }

    fn whisper(&mut self, cx: &mut Context<Self>, player: &Player, whisper: Whisper) -> Result<(), Denial> {
        let text = self.permit(cx, player, &whisper.text)?;
        find_other_player(cx, player.clone(), &whisper.to, |_, cx, player, found| match found {
            Ok((other, theirs)) => {
                let line =
                    Line { channel: "whisper".into(), from: player.name.clone(), to: other.name, text };
                Self::send_whisper(cx, &player, theirs, line);
            }
            Err(reason) => deny::<Whisper, _>(cx, player.session, reason),
        });
        Ok(())
    }

    fn send_whisper(cx: &mut Context<Self>, player: &Player, theirs: Session, line: Line) {
        let relay = Relay { from: player.character, to: vec![theirs.client], word: Word::Line(line.clone()) };
        let session = player.session;
        cx.call(theirs.gateway, Whispered(relay), WHISPER_CALL, move |this, cx, answer| match answer {
            Ok(true) => {
                tell(cx, session, &line);
                this.talkers.entry(session.client).and_modify(|it| it.hear(&Arc::new(line)));
            }
            Ok(false) => deny::<Whisper, _>(cx, session, denial::NOT_ONLINE),
            Err(_) => deny::<Whisper, _>(cx, session, denial::PLAYER_UNREACHABLE),
        });
    }

    fn ignore<C: Message>(&mut self, cx: &mut Context<Self>, player: Player, name: &str, ignored: bool) {
        let session = player.session;
        if !self.lines.take(cx.now, player.account) {
            return deny::<C, _>(cx, session, denial::TOO_FAST);
        }
        let request = SetIgnored { character: player.character, name: name.into(), ignored };
        ask(cx, request, move |this, cx, answer| match answer {
            Ok(Ok((name, standing))) => {
                this.loaded(cx, session.client, standing);
                confirm::<C, _>(cx, session, &name);
            }
            Ok(Err(reason)) => deny::<C, _>(cx, session, reason),
            Err(_) => deny::<C, _>(cx, session, denial::NO_STORE),
        });
    }

    fn deliver(&mut self, cx: &mut Context<Self>, Relay { from, to, word }: Relay) {
        let (gateway, kept) =
            (cx.address(), if let Word::Line(line) = &word { Some(Arc::new(line.clone())) } else { None });
        let listens = |client: &ClientId| {
            let is_willing =
                |it: &&mut Talker| it.standing.as_ref().is_some_and(|it| !it.ignored.contains_key(&from));
            let talker = self.talkers.get_mut(client).filter(is_willing);
            talker.map(|talker| kept.iter().for_each(|line| talker.hear(line))).is_some()
        };
        let sessions = to.into_iter().filter(listens).map(|client| Session { gateway, client });
        match word {
            Word::Line(line) => tell_each(cx, sessions, &line),
            Word::Invited(invited) => tell_each(cx, sessions, &invited),
            Word::Requested(requested) => tell_each(cx, sessions, &requested),
            Word::Withdrawn(withdrawn) => tell_each(cx, sessions, &withdrawn),
        }
    }
}

/// What the player is told this long after the store read the mute, unless it has run out.
fn muted(mute: &Mute, age: Duration) -> Option<String> {
    let minutes = mute.left_ms.map(|left| left.saturating_sub(age.as_millis() as u64).div_ceil(60_000));
    let span = minutes.map(|minutes| format!(" for {minutes} min")).unwrap_or_default();
    (minutes != Some(0)).then(|| format!("you are muted{span}: {}", mute.reason))
}
