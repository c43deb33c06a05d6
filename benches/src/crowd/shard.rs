//! One shard's part of a crowd: its mirror, and its clients.

use std::collections::VecDeque;

use anyhow::Result;
use throng_net::replication::{Ack, Depth, Mirror, Receiver, Watcher};
use throng_schema::Frames;

use super::observer::Observer;

const ACK_DELAY: usize = 3;

pub(super) struct Client {
    pub(super) watcher: Watcher,
    /// Reads as little as it takes to acknowledge.
    pub(super) receiver: Receiver,
    pub(super) observer: Option<Observer>,
    /// Where its packet ends in the buffer.
    pub(super) end: usize,
}

pub(super) struct Shard {
    pub(super) mirror: Mirror,
    pub(super) clients: Vec<Client>,
    pub(super) packets: Vec<u8>,
    /// Ticks from one packet to the next.
    pub(super) every: u64,
    acks: VecDeque<Vec<(Watcher, Ack)>>,
}

impl Shard {
    pub(super) fn new(mirror: Mirror) -> Self {
        Self {
            mirror,
            clients: Vec::new(),
            packets: Vec::new(),
            every: 1,
            acks: vec![Vec::new(); ACK_DELAY].into(),
        }
    }

    /// The server's work in a tick.
    pub(super) fn replicate(&mut self, frames: &Frames, budget: usize) -> Result<()> {
        self.packets.clear();
        let acks = self.acks.pop_front().unwrap_or_default();
        acks.iter().for_each(|&(watcher, ack)| self.mirror.acknowledge(watcher, ack));
        self.mirror.apply(frames)?;
        for client in &mut self.clients {
            if frames.tick().is_multiple_of(self.every) {
                self.mirror.write(client.watcher, budget, &mut self.packets);
            }
            client.end = self.packets.len();
        }
        Ok(())
    }

    /// The clients' work. Only observers lose packets.
    pub(super) fn deliver(&mut self, mut is_lost: impl FnMut() -> bool) -> Result<()> {
        let (mut start, mut acks) = (0, Vec::with_capacity(self.clients.len()));
        for client in &mut self.clients {
            let packet = &self.packets[std::mem::replace(&mut start, client.end)..client.end];
            let lost = client.observer.is_some() && is_lost();
            if !packet.is_empty() && !lost {
                client.receiver.read(packet, Depth::Own, |_, _| ())?;
                client.observer.iter_mut().try_for_each(|observer| observer.receive(packet))?;
                acks.extend(client.receiver.ack().map(|ack| (client.watcher, ack)));
            }
        }
        self.acks.push_back(acks);
        Ok(())
    }
}
