//! What happened since the last frame.

use std::ffi::{CString, c_char};

use throng_client::{Closed, Event, Seen};
use throng_schema::EntityId;

use crate::{
    ThrongClient,
    boundary::{ABSENT, Out, Outcome, ThrongStatus, c_text, with},
    client::ConnectStep,
};

/// What an event is about. Ignore a kind that you do not know.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThrongEventKind {
    /// The login was granted. `name` is the character's, and `text` a token to come back with, or empty.
    Accepted,
    /// The avatar `subject` is on the map `name`. Every entity from before is forgotten.
    Entered,
    /// The schema's event `name`, with `key`, `payload`, `tick`, `subject` and `other`.
    Game,
    /// The content has come, or has changed.
    Content,
    /// The connection was lost, for the reason `name`, and another is being made.
    Reconnecting,
    /// The last event. `name` is the reason's, as in `banned`, and `text` is for the player.
    Closed,
}

/// Something that a game should know of. What its kind does not use is zero or empty.
#[repr(C)]
pub struct ThrongEvent {
    /// The key that generated bindings have for it.
    pub key: u64,
    /// When an owner's event happened, and when any other was heard of. It is 0 off a map.
    pub tick: u64,
    /// The entity that it happened to.
    pub subject: u64,
    /// The other party, if `has_other`.
    pub other: u64,
    /// Never null.
    pub name: *const c_char,
    /// Never null.
    pub text: *const c_char,
    /// Its encoded value.
    pub payload: *const u8,
    /// The bytes of `payload`.
    pub length: usize,
    /// What it is about.
    pub kind: ThrongEventKind,
    /// Whether there is another party, and for an event that everyone sees, whether it is in view.
    pub has_other: bool,
}

/// What the last event points to.
#[derive(Default)]
pub(crate) struct Latest {
    event: Option<Event>,
    words: [CString; 2],
}

impl ThrongClient {
    fn next_event(&mut self) -> Outcome<ThrongEvent> {
        self.latest.event = match &mut self.stage {
            ConnectStep::Found(client) => client.session().next_event(),
            ConnectStep::NotFound(cause) => cause.take().map(Event::Closed),
            ConnectStep::Finding(..) => None,
        };
        let stay = self.stage.session().and_then(|session| session.stay());
        let mut out = ThrongEvent {
            key: 0,
            tick: 0,
            subject: 0,
            other: 0,
            name: c"".as_ptr(),
            text: c"".as_ptr(),
            payload: c"".as_ptr().cast(),
            length: 0,
            kind: ThrongEventKind::Content,
            has_other: false,
        };
        let words = &mut self.latest.words;
        let mut say = |out: &mut ThrongEvent, kind, name: &str, text: &str| {
            *words = [c_text(name), c_text(text)];
            (out.kind, out.name, out.text) = (kind, words[0].as_ptr(), words[1].as_ptr());
        };
        let avatar = stay.map_or(0, |stay| stay.avatar().to_bits());
        match self.latest.event.as_ref().ok_or(ABSENT)? {
            Event::Accepted { name, token } => {
                say(&mut out, ThrongEventKind::Accepted, name, token.as_deref().unwrap_or_default());
            }
            Event::Entered => {
                out.subject = avatar;
                say(&mut out, ThrongEventKind::Entered, stay.map_or("", |stay| &stay.scene().map), "");
            }
            event @ (Event::Owner { kind, other, payload, .. }
            | Event::Seen(Seen { kind, other, payload, .. })) => {
                (out.subject, out.tick) = match event {
                    Event::Seen(seen) => {
                        (seen.subject.to_bits(), stay.map_or(0, |it| it.clock().tick(self.now) as u64))
                    }
                    Event::Owner { tick, .. } => (avatar, *tick),
                    _ => (0, 0),
                };
                (out.other, out.has_other) = (other.map_or(0, EntityId::to_bits), other.is_some());
                (out.payload, out.length) = (payload.as_ptr(), payload.len());
                let (key, name) = self.keys.event(*kind);
                out.key = key;
                say(&mut out, ThrongEventKind::Game, name, "");
            }
            Event::Reconnecting(closed @ Closed { reason, .. }) => {
                say(&mut out, ThrongEventKind::Reconnecting, reason.name(), &closed.to_string());
            }
            Event::Closed(closed @ Closed { reason, .. }) => {
                say(&mut out, ThrongEventKind::Closed, reason.name(), &closed.to_string());
            }
            Event::Content => {}
            _ => return self.next_event(),
        }
        Ok(out)
    }
}

/// Takes the oldest event, or gives `THRONG_STATUS_ABSENT`. Take them all in every frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn throng_next_event(
    client: *mut ThrongClient,
    event: *mut ThrongEvent,
) -> ThrongStatus {
    // SAFETY: the header's contract.
    unsafe { with(client, |client| Out::new(event)?.put(client.next_event()?)) }
}

/// The value of the last event taken, as JSON, if its kind is `THRONG_EVENT_KIND_GAME`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn throng_event_json(
    client: *mut ThrongClient,
    json: *mut *const c_char,
) -> ThrongStatus {
    let value = |client: &mut ThrongClient| -> Outcome<_> {
        let (session, event) = client.stage.session().zip(client.latest.event.as_ref()).ok_or(ABSENT)?;
        let json = session.event_value(event).ok_or(ABSENT)?.1.to_string();
        Ok(client.keep(&json))
    };
    // SAFETY: the header's contract.
    unsafe { with(client, |client| Out::new(json)?.put(value(client)?)) }
}
