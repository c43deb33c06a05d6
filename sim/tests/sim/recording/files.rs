//! What can happen to a file.

use std::{
    cell::{Cell, RefCell},
    io::{self, Write},
    rc::Rc,
};

use throng_sim::recording::{Detail, Ending, RULES_VERSION, Recording, RecordingError, Tap, Writer};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{
    played, read,
    toy::{Bug, Yard, plugins},
};

#[test]
fn a_recording_cut_at_any_byte_plays_up_to_the_cut() {
    let mut yard = Yard::new();
    let bytes = yard.record(200, Detail::Light, Some(70));
    let mut ends = Vec::new();
    for length in (1..bytes.len()).step_by(13) {
        let recording = match Recording::read(&bytes[..length]) {
            Err(RecordingError::Unbegun) if ends.is_empty() => continue,
            other => other.unwrap(),
        };
        assert_eq!(recording.ending(), Ending::Cut);
        // As a file system may leave it after a loss of power.
        let padded = read(&[&bytes[..length], &[0; 70_000]].concat());
        assert_eq!((padded.ending(), padded.last()), (Ending::Cut, recording.last()));
        if ends.last() != Some(&recording.last()) {
            ends.push(recording.last());
            let mut playback = played(&recording, plugins(Bug::None), 1);
            assert_eq!((playback.now(), playback.divergence()), (recording.last(), None));
            // The live hash of tick 69 is from after the reload.
            assert!(playback.now() == 69 || playback.hash() == yard.hashes[playback.now() as usize]);
        }
    }
    assert_eq!(ends, [0, 30, 60, 69, 99, 129, 150, 180, 200]);
}

#[test]
fn an_altered_byte_is_never_played() {
    let bytes = Yard::new().record(100, Detail::Light, None);
    assert_eq!(read(&bytes).ending(), Ending::Finished);
    for at in (0..bytes.len() - 1).step_by(7) {
        let mut altered = bytes.clone();
        altered[at] ^= 0x10;
        match (Recording::read(&altered[..]), Recording::read(&bytes[..at])) {
            (Ok(altered), Ok(before)) => {
                assert_eq!((altered.ending(), altered.last()), (Ending::Damaged, before.last()))
            }
            (Err(_), Err(_)) => {}
            _ => panic!("byte {at}"),
        }
    }
}

/// Gives each chunk's kind and payload to `edit`, and mends the checksums.
fn forged(bytes: &[u8], mut edit: impl FnMut(u8, &mut Vec<u8>)) -> Vec<u8> {
    let (mut out, mut rest, mut chain) = (bytes[..16].to_vec(), &bytes[16..], 0);
    while let [kind, a, b, c, d, ..] = *rest {
        let length = u32::from_le_bytes([a, b, c, d]) as usize;
        let mut payload = rest[9..9 + length].to_vec();
        rest = &rest[17 + length..];
        edit(kind, &mut payload);
        let head = [&[kind][..], &(payload.len() as u32).to_le_bytes()].concat();
        let check = (xxh3_64_with_seed(&head, chain) as u32).to_le_bytes();
        chain = xxh3_64_with_seed(&payload, chain);
        out.extend([&head[..], &check, &payload, &chain.to_le_bytes()].concat());
    }
    out
}

#[test]
fn nonsense_with_good_checksums_gets_an_error_or_a_divergence_and_no_panic() {
    let mut yard = Yard::new();
    (0..20).for_each(|_| drop(yard.tick()));
    let (bytes, mut rng, mut noticed) =
        (yard.record(40, Detail::Light, None), fastrand::Rng::with_seed(3), 0);
    for _ in 0..300 {
        let victim = rng.choice([1, 4, 4, 5, 5]).unwrap();
        let bytes = forged(&bytes, |kind, payload| {
            if kind == victim {
                let at = rng.usize(..payload.len());
                payload[at] = rng.choice([0, 1, 0x7f, 0xff, payload[at] ^ 4]).unwrap();
            }
        });
        let outcome = Recording::read(&bytes[..]).and_then(|recording| {
            let mut playback =
                throng_sim::recording::Playback::new(&recording, plugins(Bug::None), rng.usize(1..=2))?;
            while playback.now() < recording.first() + 100 && playback.step()?.is_some() {}
            Ok(playback.divergence().is_some())
        });
        noticed += usize::from(outcome.unwrap_or(true));
    }
    assert!(noticed > 200, "{noticed}");
}

#[test]
fn what_is_no_recording_or_passes_a_limit_is_refused_by_name() {
    let bytes = Yard::new().record(10, Detail::Light, None);
    let error = |bytes: &[u8]| Recording::read(bytes).err().unwrap().to_string();
    assert_eq!(error(b""), "it is not a recording");
    assert_eq!(Recording::read(io::repeat(7)).err().unwrap().to_string(), "it is not a recording");
    assert_eq!(
        error(&[&[2], &bytes[1..]].concat()),
        "the recording has format 2, and this build reads format 1"
    );
    let endless = forged(&bytes, |kind, payload| {
        payload.iter_mut().take(6).filter(|_| kind == 5).for_each(|it| *it = 0xff)
    });
    assert_eq!(error(&endless), "the recording has more than 16777216 ticks");
}

#[test]
fn another_rules_version_is_read_and_says_so() {
    let mut yard = Yard::new();
    let bytes = yard.record(200, Detail::Light, None);
    let recording = read(&forged(&bytes, |kind, payload| {
        payload.iter_mut().take(1).filter(|_| kind == 1).for_each(|it| *it = 99)
    }));
    let mut playback = played(&recording, plugins(Bug::None), 1);
    let caveat = format!("it was recorded with rules version 99, and this build has {RULES_VERSION}");
    assert_eq!((playback.caveat(), playback.hash()), (Some(caveat), yard.hashes[200]));
}

/// A file on a disk with so much room.
#[derive(Clone)]
struct File {
    bytes: Rc<RefCell<Vec<u8>>>,
    room: Rc<Cell<usize>>,
}

impl Write for File {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = bytes.len().min(self.room.get());
        self.room.set(self.room.get() - taken);
        self.bytes.borrow_mut().write(&bytes[..taken])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn every_part_stands_alone_also_after_a_full_disk_and_after_ticks_that_were_not_recorded() {
    let (mut yard, mut writer, mut files) = (Yard::new(), Writer::new(50_000), Vec::new());
    let (mut tap, room, mut errors) =
        (Tap::new(&mut yard.sim, Detail::Light), Rc::new(Cell::new(usize::MAX)), 0);
    let mut write = |batch| {
        let open = |_| {
            files.push(File { bytes: Rc::default(), room: room.clone() });
            Ok(files[files.len() - 1].clone())
        };
        errors += usize::from(writer.write(batch, open).is_err());
    };
    for tick in 1..=1300 {
        match tick {
            200 => (yard.reload(4), tap.reloaded(&yard.sim)).0,
            500 => room.set(100),
            700 => room.set(usize::MAX),
            950 => yard.reload(9),
            1000 => tap.resume(&mut yard.sim),
            _ => {}
        }
        let (inputs, output) = yard.tick();
        if !(931..1000).contains(&tick) {
            tap.record(&mut yard.sim, &inputs, &output);
        }
        tap.take().into_iter().for_each(&mut write);
    }
    write(tap.finish(Some(&mut yard.sim)));

    let parts = files.iter().filter_map(|file| Recording::read(&file.bytes.borrow()[..]).ok()).map(|part| {
        let mut playback = played(&part, plugins(Bug::None), 4);
        assert_eq!((playback.hash(), playback.divergence()), (yard.hashes[part.last() as usize], None));
        (part.first(), part.last(), part.ending() == Ending::Finished)
    });
    let parts: Vec<_> = parts.collect();
    let expected =
        [(0, 300, true), (300, 480, false), (750, 930, false), (999, 1299, true), (1299, 1300, true)];
    assert_eq!((&parts[..], errors), (&expected[..], 2));
}

/// It has every kind of chunk and of input. Once a format is released, its file must stay as it is.
#[test]
fn the_first_format_is_still_read() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sim/recording/format-1.replay");
    let Ok(bytes) = std::fs::read(path) else {
        std::fs::write(path, Yard::new().record(160, Detail::Light, Some(80))).unwrap();
        panic!("{path} was missing, and has been written");
    };
    let recording = read(&bytes);
    assert_eq!((recording.map(), recording.first(), recording.last()), ("yard", 0, 160));
    assert_eq!(
        (recording.ending(), recording.reloads(), recording.rules_version()),
        (Ending::Finished, 1, 1)
    );
    let mut playback = played(&recording, plugins(Bug::None), 4);
    assert_eq!((playback.now(), playback.players().len()), (160, 6));
    // The toy has none of the stock rules, which are all that version 2 changed.
    let advice = "the kernel runs otherwise than it did: raise RULES_VERSION";
    assert_eq!(playback.divergence(), None, "{advice}");
    assert_eq!(Some((160, playback.hash())), recording.checkpoints().next_back(), "{advice}");
    assert!(playback.caveat().unwrap().starts_with("it was recorded with rules version 1,"));
}
