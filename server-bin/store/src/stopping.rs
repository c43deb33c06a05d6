//! When a store service may leave. A signal to every process reaches them in any order, so the last
//! stores outstay the processes that are saving.

use throng_runtime::directory::Node;
use throng_runtime::limits::NEWS;
use throng_runtime::{Context, Module, Routes, Time};

use crate::limits::{STOP_NOTICE, STOP_WRITES};

pub struct StopOrder {
    /// The kinds of service that write as they stop.
    writers: Vec<&'static str>,
    /// When it was told to stop, for as long as it stays.
    staying_since: Option<Time>,
    is_stopped: bool,
}

impl StopOrder {
    pub fn new(writers: Vec<&'static str>) -> Self {
        Self { writers, staying_since: None, is_stopped: false }
    }
}

impl Module for StopOrder {
    fn routes(_: &mut Routes<Self>) {}

    fn frame(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        let (stayed, directory) = (cx.now - self.staying_since?, cx.directory());
        let (me, mut others) = (directory.me(), directory.nodes());
        others.retain(|node| node.id != me.id);
        let writes = |node: &Node| self.writers.iter().any(|kind| node.service(kind).is_some());
        let is_relieved =
            others.iter().any(|it| it.service("store").is_some() && !it.stopping && !it.store_down);
        // At first, a process that seems to go on may have been told to stop as well.
        let is_needed = match stayed < STOP_NOTICE {
            true => others.iter().any(|node| writes(node)),
            false => !is_relieved && others.iter().any(|node| node.stopping && writes(node)),
        };
        if !is_needed || !directory.is_connected() || stayed >= STOP_WRITES {
            self.staying_since = None;
        }
        self.staying_since.map(|_| cx.now + NEWS)
    }

    fn stop(&mut self, cx: &mut Context<Self>) {
        // After a panic only the service ends, and it should start again at once.
        if cx.directory().me().stopping && !std::mem::replace(&mut self.is_stopped, true) {
            self.staying_since = Some(cx.now);
        }
    }

    fn is_settled(&self) -> bool {
        self.staying_since.is_none()
    }
}
