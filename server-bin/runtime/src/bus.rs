//! Addresses, typed messages, and the boundary that carries them.
//!
//! A bus delivers at most once. So every exchange in the realm is either a call that is safe to
//! repeat, or soft state that a heartbeat says again.

use std::any::Any;
use std::borrow::Cow;
use std::fmt;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use throng_net::shard::InstanceId;

use crate::directory::Directory;

/// Names a service, and says nothing of where it runs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Address {
    /// Inline and padded with zeros, so that an address is `Copy`.
    kind: [u8; Address::KIND_BYTES],
    index: u64,
}

impl Address {
    pub const KIND_BYTES: usize = 16;
    pub const ANY: u64 = u64::MAX;
    pub const ACCOUNT: Self = Self::any("account");
    /// The service that places players on map instances.
    pub const BALANCER: Self = Self::single("balancer");
    /// Reaches the `node` service of every other process.
    pub const NODES: Self = Self::single("nodes");

    /// This process's service of a kind, or else any live one. It is chosen anew for each message.
    ///
    /// Panics if `kind` has more than 16 bytes.
    pub const fn any(kind: &str) -> Self {
        Self::new(kind, Self::ANY)
    }

    /// The service of a kind that runs once in the realm, wherever that is.
    ///
    /// Panics if `kind` has more than 16 bytes.
    pub const fn single(kind: &str) -> Self {
        Self::new(kind, 0)
    }

    /// The service of a map instance.
    pub fn map(instance: InstanceId) -> Self {
        Self::new("map", instance.0)
    }

    pub const fn new(name: &str, index: u64) -> Self {
        let mut kind = [0; Self::KIND_BYTES];
        kind.split_at_mut(name.len()).0.copy_from_slice(name.as_bytes());
        Self { kind, index }
    }

    /// The name under which roles list the service.
    pub fn kind(&self) -> &str {
        str::from_utf8(&self.kind).unwrap_or_default().trim_end_matches('\0')
    }

    pub fn index(self) -> u64 {
        self.index
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.index {
            Self::ANY => write!(f, "{}.any", self.kind()),
            index => write!(f, "{}.{index}", self.kind()),
        }
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// What a message or an answer must be, to reach a service in any process. It travels as postcard.
pub trait Value: Serialize + DeserializeOwned + Send + 'static {}

impl<T: Serialize + DeserializeOwned + Send + 'static> Value for T {}

/// What one service says to another. [`message!`](crate::message) implements it.
pub trait Message: Value {
    /// The name by which it is routed.
    const NAME: &'static str;
}

/// A message that gets an answer.
pub trait Call: Message {
    /// What comes back.
    type Answer: Value;
}

/// Makes a type a [`Message`], or with `=> Answer` a [`Call`].
#[macro_export]
macro_rules! message {
    ($name:literal: $message:ty $(=> $answer:ty)?) => {
        impl $crate::Message for $message {
            const NAME: &'static str = $name;
        }
        $(impl $crate::Call for $message {
            type Answer = $answer;
        })?
    };
}

/// A value of any type. It is encoded only if a bus has to take it out of the process.
pub struct Body(Box<dyn Any + Send>, Encode);

type Encode = fn(&dyn Any, Vec<u8>) -> Option<Vec<u8>>;

struct Encoded(Vec<u8>);

impl Body {
    pub fn new<T: Value>(value: T) -> Self {
        Self(Box::new(value), |value, out| postcard::to_extend(value.downcast_ref::<T>()?, out).ok())
    }

    /// The body as another process receives it.
    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        Self(Box::new(Encoded(bytes)), |value, out| {
            Some([&out[..], &value.downcast_ref::<Encoded>()?.0].concat())
        })
    }

    /// `None` if it is not a `T`.
    pub fn open<T: Value>(self) -> Option<T> {
        match self.0.downcast() {
            Ok(value) => Some(*value),
            Err(other) => postcard::from_bytes(&other.downcast_ref::<Encoded>()?.0).ok(),
        }
    }

    /// Appends its bytes to `out`. `None` if postcard cannot express it.
    pub fn encode(&self, out: Vec<u8>) -> Option<Vec<u8>> {
        self.1(&*self.0, out)
    }

    pub fn encoded(self) -> Self {
        Self::from_bytes(self.encode(Vec::new()).expect("a message encodes"))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Subject {
    Tell(Cow<'static, str>),
    Call(Cow<'static, str>, u64),
    Answer(u64),
}

pub struct Envelope {
    pub from: Address,
    pub to: Address,
    pub subject: Subject,
    pub body: Body,
}

impl Envelope {
    pub fn new<M: Message>(from: Address, to: Address, message: M) -> Self {
        Self { from, to, subject: Subject::Tell(M::NAME.into()), body: Body::new(message) }
    }

    /// Only makes a service run a frame: it is the answer to a call that nobody made.
    pub fn nudge(to: Address) -> Self {
        Self { from: to, to, subject: Subject::Answer(0), body: Body::new(()) }
    }
}

/// Why a message was not sent, or a call has no answer. A call that fails may still have happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BusError {
    /// Nothing runs at that address, or its process has died.
    #[error("the service is not running")]
    Absent,
    /// Its mailbox, or the queue out of this process, is at its limit.
    #[error("the service's mailbox is full")]
    Full,
    /// No answer came.
    #[error("the service did not answer in time")]
    Deadline,
    /// The answer is not of the expected type.
    #[error("the service's answer is of another version")]
    Unreadable,
    /// This process has lost the bus. The service may well be alive.
    #[error("the bus is down")]
    Down,
    /// The message is too large to leave the process, or postcard cannot express it.
    #[error("the message is too large, or cannot be encoded")]
    Unsendable,
}

pub trait Bus {
    /// Never blocks. An error means that it was not delivered; `Ok` does not mean that it was.
    fn send(&self, envelope: Envelope) -> Result<(), BusError>;

    /// What this process knows of who can be reached.
    fn directory(&self) -> &Directory;
}
