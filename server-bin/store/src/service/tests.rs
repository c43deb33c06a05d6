use std::sync::Mutex;
use std::time::Duration;

use super::*;
use crate::{Field, Renew};
use throng_runtime::bus::{Body, Bus, Envelope, Subject};
use throng_runtime::directory::Node;
use throng_runtime::threads::lock;
use throng_runtime::{BusError, Message};
use throng_runtime::{Service, Stage};

/// Each write takes a tenth of a second.
struct Slow(Arc<Mutex<Time>>);

impl Store for Slow {
    fn begin(&mut self, _: bool) -> std::result::Result<(), Failure> {
        Ok(())
    }

    fn execute(&mut self, _: &'static str, _: Vec<Field>) -> std::result::Result<u64, Failure> {
        lock(&self.0).0 += Duration::from_millis(100);
        Ok(1)
    }

    fn fetch(&mut self, _: &'static str, _: Vec<Field>) -> std::result::Result<Vec<Vec<Field>>, Failure> {
        Ok(Vec::new())
    }
}

struct Answers(Mutex<Vec<Result<Vec<CharacterId>>>>, Directory);

impl Bus for Answers {
    fn send(&self, envelope: Envelope) -> std::result::Result<(), BusError> {
        lock(&self.0).push(envelope.body.open().unwrap());
        Ok(())
    }

    fn directory(&self) -> &Directory {
        &self.1
    }
}

#[test]
fn a_store_that_falls_behind_answers_everyone_in_time_and_does_what_it_can() {
    let (clock, to) = (Arc::<Mutex<Time>>::default(), Address::single("store"));
    let (store, cache) = (Box::new(Slow(clock.clone())), Cache::new(0, Arc::default()));
    let module = StoreModule::new(store, cache, clock.clone(), Arc::default());
    let mut service = Service::new(to, Stage::Vault, [0; 32]).with(module);
    let bus = Answers(Mutex::default(), Directory::new(Node::new(0, "test", "test", Time::default())));
    let mut mail = (0..500).map(|call| {
        let (subject, body) = (Subject::Call(Renew::NAME.into(), call), Body::new(Renew(InstanceId(1))));
        Envelope { from: to, to, subject, body }
    });
    while let Some(wanted) = service.frame(clock.now(), &bus, &mut mail) {
        let next = wanted.max(clock.now());
        *lock(&clock) = next;
    }
    let answers = lock(&bus.0);
    assert!(answers.len() == 500 && clock.now().0 < STORE_CALL);
    assert!(answers[..30].iter().all(Result::is_ok) && answers[499] == Err(behind()));
}
