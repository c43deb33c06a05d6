//! Counts what is delivered from one process to another.

use std::borrow::Cow;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use throng_runtime::bus::{Envelope, Subject};
use throng_runtime::directory::Node;
use throng_runtime::nats::parcel;

/// Messages and their bytes, by the receiver's role and the message's name. An answer counts under its call's.
#[derive(Default)]
pub(crate) struct Traffic {
    pub(crate) delivered: BTreeMap<(&'static str, Cow<'static, str>), [usize; 2]>,
    calls: FxHashMap<u64, Cow<'static, str>>,
}

impl Traffic {
    /// `roles` has each process's.
    pub(crate) fn count(&mut self, roles: &[&'static str], envelope: &Envelope) {
        let name = match &envelope.subject {
            Subject::Tell(name) => name.clone(),
            Subject::Call(name, call) => self.calls.entry(*call).or_insert(name.clone()).clone(),
            Subject::Answer(call) => self.calls.remove(call).unwrap_or("an earlier call".into()),
        };
        let role = match (envelope.to.kind(), envelope.to.index()) {
            ("map", _) => "host",
            (_, 0) => "working hub",
            (_, index) => roles[(index / Node::SPACING) as usize - 1],
        };
        let whole = parcel::encode(envelope).expect("it came encoded");
        let [messages, bytes] = self.delivered.entry((role, name)).or_default();
        *messages += 1;
        *bytes += parcel::split(&whole, 0, 0, 1 << 20).map(|part| part.len()).sum::<usize>();
    }

    pub(crate) fn total(&self, role: &str, counts: impl Fn(&str) -> bool) -> [usize; 2] {
        let chosen = self.delivered.iter().filter(|((to, name), _)| *to == role && counts(name));
        chosen.fold([0; 2], |[messages, bytes], (_, it)| [messages + it[0], bytes + it[1]])
    }
}
