//! A study that is shared out. Each share plays a range of every step's fights and saves their tallies as a part.
//! Merging takes the tallies in the order in which one process would have, so it gives the same bits.
//!
//! A part is named after a hash of all that decides its step's fights, so that of another study is never taken for it.
//! It holds a version, a magic word, the tallies in postcard, and a checksum.

use std::{fmt, io, ops::Range, str::FromStr};

use throng_sim::recording::RULES_VERSION;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::{Error, fights::Fight, limits::SHARES, tally::Tally};

const HEADER: &[u8] = b"\x01throng part\n";

/// Where the shares of a study leave their parts, such as a folder.
pub trait Parts: Sync {
    /// Saves a part. Nobody may see it before it is whole.
    fn put(&self, name: &str, bytes: &[u8]) -> io::Result<()>;
    /// `None` if there is none of that name yet.
    fn get(&self, name: &str) -> io::Result<Option<Vec<u8>>>;
    /// The names of all.
    fn names(&self) -> io::Result<Vec<String>>;
    /// Lets a moment pass, in which another share may finish.
    fn pause(&self);
}

/// One of the processes that share a study, written as `2/4`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Share {
    number: u32,
    count: u32,
}

impl FromStr for Share {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parts =
            text.split_once('/').and_then(|(a, b)| Some((a.trim().parse().ok()?, b.trim().parse().ok()?)));
        let share = parts.filter(|&(number, count)| (1..=count).contains(&number) && count <= SHARES);
        let usage =
            || Error::new(format!("write 2/4 for the second of four shares; there are at most {SHARES}"));
        share.map(|(number, count)| Self { number, count }).ok_or_else(usage)
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

impl Share {
    pub(crate) fn all(count: u32) -> impl Iterator<Item = Self> {
        (1..=count).map(move |number| Self { number, count })
    }

    pub(crate) fn count(self) -> u32 {
        self.count
    }

    /// Its part of so many fights.
    pub(crate) fn range(self, fights: usize) -> Range<usize> {
        let bound = |number: u32| fights * number as usize / self.count as usize;
        bound(self.number - 1)..bound(self.number)
    }
}

/// What a share played, or the message of its first fight that failed.
pub(crate) type Part = Result<Vec<Tally>, String>;

/// The parts of some fights.
pub(crate) struct Step<'a> {
    parts: &'a dyn Parts,
    stem: String,
}

impl<'a> Step<'a> {
    pub(crate) fn of(parts: &'a dyn Parts, fights: &[Fight<'_>]) -> Self {
        let (mut hash, mut known) = (Xxh3::new(), Vec::new());
        hash.update(format!("{} {RULES_VERSION}", env!("CARGO_PKG_VERSION")).as_bytes());
        for &Fight { lineup, seed } in fights {
            let place = known.iter().position(|&other| std::ptr::eq(other, lineup)).unwrap_or_else(|| {
                let (scenario, game) = (lineup.scenario, &lineup.game);
                let map = game.map_signature(scenario.file.map.as_ref());
                // By lines, since a checkout may have changed their endings.
                scenario.source.text.lines().for_each(|line| hash.update(line.as_bytes()));
                hash.update(
                    format!("{:?}", (game.fingerprint(), map, &lineup.roles, lineup.every_tick)).as_bytes(),
                );
                known.push(lineup);
                known.len() - 1
            });
            [place as u64, seed].iter().for_each(|number| hash.update(&number.to_le_bytes()));
        }
        Self { parts, stem: format!("{:016x}", hash.digest()) }
    }

    fn name(&self, Share { number, count }: Share) -> String {
        format!("{}-{number}-of-{count}.part", self.stem)
    }

    pub(crate) fn put(&self, share: Share, part: &Part) -> Result<(), Error> {
        let (name, mut bytes) = (self.name(share), [HEADER, &encode(part)].concat());
        bytes.extend(xxh3_64(&bytes).to_le_bytes());
        self.parts
            .put(&name, &bytes)
            .map_err(|error| Error::new(format!("cannot write the part {name}: {error}")))
    }

    pub(crate) fn get(&self, share: Share, fights: usize) -> Result<Option<Part>, Error> {
        let name = self.name(share);
        let fail = |cause: &dyn fmt::Display| Error::new(format!("cannot read the part {name}: {cause}"));
        let Some(bytes) = self.parts.get(&name).map_err(|error| fail(&error))? else { return Ok(None) };
        let whole = bytes.split_last_chunk().filter(|(body, sum)| xxh3_64(body).to_le_bytes() == **sum);
        let (body, _) =
            whole.ok_or_else(|| fail(&format!("it is damaged or cut short; run the share {share} again")))?;
        let part = body.strip_prefix(HEADER).and_then(|rest| postcard::from_bytes::<Part>(rest).ok());
        let part =
            part.filter(|part| part.as_ref().map_or(true, |all| all.len() == share.range(fights).len()));
        part.map(Some).ok_or_else(|| fail(&"another version of this program wrote it"))
    }

    /// Among how many it was shared out. If it was several times, a time of which all parts are there.
    pub(crate) fn shares(&self) -> Result<u32, Error> {
        let names =
            self.parts.names().map_err(|error| Error::new(format!("cannot list the parts: {error}")))?;
        let count = |name: &String| {
            name.strip_prefix(&self.stem)?.strip_suffix(".part")?.rsplit('-').next()?.parse().ok()
        };
        let counts = names.iter().filter_map(count).filter(|count| (1..=SHARES).contains(count));
        let lacked =
            |&count: &u32| (Share::all(count).filter(|&it| !names.contains(&self.name(it))).count(), count);
        counts.min_by_key(lacked).ok_or_else(|| {
            Error::new("there is no part of this study; give the merge the scenario, the content and the options that the shares had")
        })
    }
}

pub(crate) fn encode(value: &impl serde::Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("a tally has only lists of known length")
}
