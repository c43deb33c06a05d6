//! The way in for the fuzz target of bus messages. It is no API.

use throng_realm_core::messages::{
    Admit, Attend, Authenticate, Census, Commands, Invite, Keyframe, Place, Ticked,
};
use throng_runtime::bus::{Body, Envelope, Subject};
use throng_runtime::nats::parcel::{Joiner, encode, split};
use throng_runtime::{Address, Message};
use throng_store::Transfer;
use throng_store::internal::{Claim, Save};

/// Returns whether the bytes are an `M`.
fn opens<M: Message>(body: Body) -> bool {
    body.open::<M>().is_some()
}

type Decoder = fn(Body) -> bool;

macro_rules! decoders {
    ($($message:ty),*) => { [$((<$message>::NAME, opens::<$message> as Decoder)),*] };
}

/// The messages of the richest shapes. The decoders of the rest are derived from the same parts.
const DECODERS: &[(&str, Decoder)] = &decoders![
    Admit,
    Attend,
    Authenticate,
    Census,
    Claim,
    Commands,
    Invite,
    Keyframe,
    Place,
    Save,
    Ticked,
    Transfer
];

/// Joins parts as they come from NATS, and returns how many messages could be decoded.
pub fn receive<'a>(parts: impl Iterator<Item = &'a [u8]>) -> usize {
    let mut joiner = Joiner::default();
    let decodes = |Envelope { subject, body, .. }| match subject {
        Subject::Tell(name) | Subject::Call(name, _) => {
            DECODERS.iter().find(|known| known.0 == name).is_some_and(|known| known.1(body))
        }
        Subject::Answer(_) => false,
    };
    parts.filter_map(|part| joiner.take(part).ok()?).map(decodes).filter(|&decoded| decoded).count()
}

/// For each message, the parts of an envelope with this body.
pub fn envelopes(body: &[u8]) -> impl Iterator<Item = Vec<Vec<u8>>> {
    DECODERS.iter().filter_map(|&(name, _)| {
        let (to, subject) = (Address::BALANCER, Subject::Call(name.into(), 1));
        let whole = encode(&Envelope { from: to, to, subject, body: Body::from_bytes(body.to_vec()) })?;
        Some(split(&whole, 1, 1, 256).collect())
    })
}
