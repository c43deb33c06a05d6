//! The store services' caches of saves: bounded, used, and never wrong.

use std::sync::Arc;

use throng_runtime::metrics::Metrics;
use throng_store::Request;
use throng_store::internal::{Cache, Written};
use throng_store::limits::LEASE;

use crate::conformance::{Subject, conformance, save};

conformance!(a_claim_gets_the_last_save_whichever_caches_have_seen_what);

/// Two store services, by their caches; with takeovers, fenced saves, and transactions that are undone.
fn a_claim_gets_the_last_save_whichever_caches_have_seen_what(s: &mut Subject) {
    const BYTES: usize = 700;
    let metrics = Arc::<Metrics>::default();
    let mut other = Cache::new(BYTES, metrics.clone());
    s.cache = Cache::new(BYTES, metrics.clone());
    let instances = [s.instance(), s.instance()];
    let mut players = ["Ann", "Bob", "Cyd", "Dag"].map(|name| (vec![s.player(name, instances[0])], None));
    let mut random = fastrand::Rng::with_seed(1);
    for revision in 1..400 {
        let (fences, truth) = &mut players[random.usize(..4)];
        let (fence, saved) = (fences[fences.len() - 1], vec![random.u8(..); random.usize(1..150)]);
        match random.u8(..8) {
            0 => std::mem::swap(&mut s.cache, &mut other),
            1 => _ = save(fence, revision, &saved).run(&mut s.begin()).unwrap(),
            2 if fences[0] != fence => assert_eq!(s.run(save(fences[0], revision, &saved)), Written::Fenced),
            2..5 => {
                assert_eq!(s.run(save(fence, revision, &saved)), Written::Done);
                *truth = Some(saved);
            }
            _ => {
                s.now = s.now + LEASE;
                let (fence, loaded, _) = s.claim(fence.character, instances[random.usize(..2)]);
                assert_eq!(loaded, *truth);
                fences.push(fence);
            }
        }
        assert!(metrics.cache_bytes.get() <= BYTES as i64);
    }
    assert!(metrics.cache_hits.get() > 20 && metrics.cache_misses.get() > 20);
}
