//! Counters of the shell, for `/metrics`.

use std::fmt::Write;

use crate::wire::Reason;

macro_rules! metrics {
    ($($kind:ident $name:ident $help:literal,)*) => {
        /// What one shard, or all of them, have counted since they started.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[non_exhaustive]
        pub struct Metrics {
            $(#[doc = $help] pub $name: u64,)*
            pub(crate) disconnects: [u64; Reason::ALL.len()],
        }

        impl Metrics {
            pub(crate) fn add(&mut self, other: &Self) {
                $(self.$name += other.$name;)*
                self.disconnects.iter_mut().zip(other.disconnects).for_each(|(sum, count)| *sum += count);
            }

            fn rows(&self) -> impl Iterator<Item = (&'static str, &'static str, &'static str, u64)> {
                [$((stringify!($kind), stringify!($name), $help, self.$name)),*].into_iter()
            }
        }
    };
}

metrics! {
    gauge connections "Clients that are connected.",
    gauge websocket_connections "Those of them that have fallen back to WebSocket, with those that are closing.",
    counter connections_opened "Connections whose handshake finished.",
    counter websocket_bytes_received "Bytes of WebSocket messages read.",
    counter websocket_bytes_sent "Bytes of WebSocket messages sent.",
    counter packets_received "UDP packets read.",
    counter bytes_received "Bytes of UDP payload read.",
    counter packets_sent "UDP packets sent.",
    counter bytes_sent "Bytes of UDP payload sent.",
    counter packets_dropped "UDP packets for which the socket or a shard had no room.",
    counter packets_forwarded "UDP packets that one shard read for another.",
    counter inputs_received "Datagram commands delivered, each counted once.",
    counter inputs_lost "Datagram commands that a client gave up on before any copy arrived.",
    counter stream_commands "Stream commands delivered.",
    counter state_packets "State packets written.",
    counter state_bytes "Bytes of state packets written.",
    counter congested_ticks "Ticks of one client in which its link lowered its budget.",
    counter overloaded_ticks "Ticks of one client without far detail, because its map was overloaded or its shard was late.",
    counter merged_ticks "Ticks of one map for which no state was written, because the next had already come.",
}

impl Metrics {
    /// Connections that ended for this reason.
    pub fn disconnects(&self, reason: Reason) -> u64 {
        self.disconnects[reason as usize]
    }

    /// The counters in Prometheus's text format, named `throng_net_*`.
    pub fn prometheus(&self) -> String {
        let mut text = String::new();
        for (kind, name, help, value) in self.rows() {
            let name = format!("throng_net_{name}{}", if kind == "counter" { "_total" } else { "" });
            let _ = writeln!(text, "# HELP {name} {help}\n# TYPE {name} {kind}\n{name} {value}");
        }
        let name = "throng_net_disconnects_total";
        let _ = writeln!(text, "# HELP {name} Connections that ended, by reason.\n# TYPE {name} counter");
        for &reason in Reason::ALL {
            let _ = writeln!(text, "{name}{{reason=\"{}\"}} {}", reason.name(), self.disconnects(reason));
        }
        text
    }
}
