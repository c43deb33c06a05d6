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

/// Names a service, and says nothing of where it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Address {
    /// Inline and padded with zeros, so that an address is `Copy`.
    service: [u8; 16],
    index: u64,
}

impl Address {
    pub(crate) const STORE: Self = Self::new("store", 0);
    pub(crate) const ACCOUNT: Self = Self::new("account", 0);
    pub(crate) const BALANCER: Self = Self::new("balancer", 0);
    pub(crate) const HOST: Self = Self::new("host", 0);

    pub(crate) fn map(instance: InstanceId) -> Self {
        Self::new("map", instance.0)
    }

    pub(crate) const fn new(name: &'static str, index: u64) -> Self {
        let mut service = [0; 16];
        service.split_at_mut(name.len()).0.copy_from_slice(name.as_bytes());
        Self { service, index }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", String::from_utf8_lossy(&self.service).trim_end_matches('\0'), self.index)
    }
}

/// What a message or an answer must be, to reach a service in any process.
pub(crate) trait Value: Serialize + DeserializeOwned + Send + 'static {}

impl<T: Serialize + DeserializeOwned + Send + 'static> Value for T {}

pub(crate) trait Message: Value {
    /// The name by which it is routed.
    const NAME: &'static str;
}

/// A message that gets an answer.
pub(crate) trait Call: Message {
    type Answer: Value;
}

/// Makes a type a [`Message`], or with `=> Answer` a [`Call`].
macro_rules! message {
    ($name:literal: $message:ty $(=> $answer:ty)?) => {
        impl $crate::bus::Message for $message {
            const NAME: &'static str = $name;
        }
        $(impl $crate::bus::Call for $message {
            type Answer = $answer;
        })?
    };
}
pub(crate) use message;

/// A value of any type. It is encoded only if a bus has to take it out of the process.
pub(crate) struct Body(Box<dyn Any + Send>, #[cfg_attr(not(test), expect(dead_code))] Encode);

type Encode = fn(&dyn Any) -> Option<Vec<u8>>;

struct Encoded(Vec<u8>);

impl Body {
    pub(crate) fn new<T: Value>(value: T) -> Self {
        Self(Box::new(value), |value| postcard::to_stdvec(value.downcast_ref::<T>()?).ok())
    }

    /// `None` if it is not a `T`.
    pub(crate) fn open<T: Value>(self) -> Option<T> {
        match self.0.downcast() {
            Ok(value) => Some(*value),
            Err(other) => postcard::from_bytes(&other.downcast_ref::<Encoded>()?.0).ok(),
        }
    }

    /// The body as another process would receive it.
    #[cfg(test)]
    pub(crate) fn encoded(self) -> Self {
        Self(Box::new(Encoded(self.1(&*self.0).expect("a message encodes"))), |_| None)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Subject {
    Tell(Cow<'static, str>),
    Call(Cow<'static, str>, u64),
    Answer(u64),
}

pub(crate) struct Envelope {
    pub(crate) from: Address,
    pub(crate) to: Address,
    pub(crate) subject: Subject,
    pub(crate) body: Body,
}

impl Envelope {
    pub(crate) fn new<M: Message>(from: Address, to: Address, message: M) -> Self {
        Self { from, to, subject: Subject::Tell(M::NAME.into()), body: Body::new(message) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum BusError {
    #[error("the service is not running")]
    Absent,
    #[error("the service's mailbox is full")]
    Full,
    #[error("the service did not answer in time")]
    Deadline,
    #[error("the service's answer is of another version")]
    Unreadable,
}

pub(crate) trait Bus {
    /// Never blocks. An error means that it was not delivered; `Ok` does not mean that it was.
    fn send(&self, envelope: Envelope) -> Result<(), BusError>;
}
