//! What waits for a client's stream.

use std::{collections::VecDeque, time::Instant};

use bytes::{Buf, Bytes};

use crate::{
    limits::{OUTBOX_BYTES, WRITE_TIMEOUT},
    transport::{Link, Transport},
    wire::{Closed, Reason, ToClient, frame},
};

#[derive(Debug, Default)]
pub(super) struct Outbox {
    /// Shared with every other client, so that a large schema costs a connection nothing.
    welcome: Bytes,
    bytes: VecDeque<u8>,
    overflowed: bool,
    /// Since when the transport has taken nothing of what waits.
    stuck_since: Option<Instant>,
}

impl Outbox {
    pub(super) fn begin(&mut self, welcome: Bytes) {
        self.welcome = welcome;
    }

    pub(super) fn push(&mut self, message: &ToClient) {
        let mut framed = Vec::new();
        frame(message, &mut framed);
        // Nothing may follow a message that was left out.
        self.overflowed |= self.bytes.len() + framed.len() > OUTBOX_BYTES;
        if !self.overflowed {
            self.bytes.extend(framed);
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.welcome.is_empty() && self.bytes.is_empty()
    }

    /// Offers the transport up to `limit` bytes, and returns how many it took.
    pub(super) fn offer(
        &mut self,
        now: Instant,
        transport: &mut impl Transport,
        link: Link,
        limit: usize,
    ) -> usize {
        let mut total = 0;
        while !self.is_empty() && total < limit {
            let waiting: &mut dyn Buf =
                if self.welcome.is_empty() { &mut self.bytes } else { &mut self.welcome };
            let chunk = waiting.chunk();
            let taken = transport.write(link, &chunk[..chunk.len().min(limit - total)]);
            if taken == 0 {
                self.stuck_since.get_or_insert(now);
                break;
            }
            waiting.advance(taken);
            self.stuck_since = None;
            total += taken;
        }
        if total > 0 && self.is_empty() {
            self.bytes.shrink_to(1024);
        }
        total
    }

    pub(super) fn check(&self, now: Instant) -> Result<(), Closed> {
        if self.overflowed {
            Err(Closed::new(Reason::SlowReader, format!("more than {OUTBOX_BYTES} bytes were waiting")))
        } else if self.stuck_since.is_some_and(|since| now >= since + WRITE_TIMEOUT) {
            Err(Closed::new(Reason::SlowReader, format!("it took nothing for {WRITE_TIMEOUT:?}")))
        } else {
            Ok(())
        }
    }
}
