//! The folder of recordings: their names, and its limit.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use throng_kernel::recording::{Recording, RecordingError};
use throng_net::shard::InstanceId;
use throng_runtime::Time;
use throng_schema::Tick;

/// How often the folder is brought under its limit.
pub(super) const TRIM: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub(super) struct Folder {
    pub(super) path: PathBuf,
    limit: u64,
}

impl Folder {
    /// Fails now if files cannot be made there, and not when the first player comes.
    pub(super) fn create(path: &Path, limit: u64) -> io::Result<Self> {
        fs::create_dir_all(path)?;
        let trial = path.join(format!(".trial-{}", std::process::id()));
        match File::create(&trial) {
            Err(error)
                if !matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded) =>
            {
                return Err(error);
            }
            _ => drop(fs::remove_file(trial)),
        }
        Ok(Self { path: path.into(), limit })
    }

    /// `MAP-20260131T235959Z-iINSTANCE-tTICK.replay`
    pub(super) fn open(
        &self,
        map: &str,
        instance: InstanceId,
        now: Time,
        tick: Tick,
    ) -> io::Result<(File, PathBuf)> {
        let map = map.replace(|char: char| !char.is_alphanumeric(), "_");
        let path = self.path.join(format!("{map}-{}-i{}-t{tick}.replay", stamp(now), instance.0));
        fs::create_dir_all(&self.path)?;
        Ok((File::create_new(&path)?, path))
    }

    /// Removes the files that were written longest ago, but none that is `open` or has been renamed.
    pub(super) fn trim(&self, open: BTreeSet<&Path>) -> io::Result<()> {
        let entries = match fs::read_dir(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            entries => entries?,
        };
        let ours = entries.flatten().filter(|entry| entry.file_name().to_str().is_some_and(is_ours));
        let files = ours.filter_map(|entry| {
            let about = entry.metadata().ok().filter(fs::Metadata::is_file)?;
            Some((about.modified().ok()?, entry.path(), about.len()))
        });
        let files: BTreeSet<_> = files.collect();
        let mut total: u64 = files.iter().map(|file| file.2).sum();
        for (_, path, bytes) in files.iter().filter(|file| !open.contains(&*file.1)) {
            if total <= self.limit {
                break;
            }
            // Another process that shares the folder may have been quicker.
            fs::remove_file(path).or_else(|error| if path.exists() { Err(error) } else { Ok(()) })?;
            total -= bytes;
        }
        Ok(())
    }
}

pub(super) fn remove_if_useless(path: &Path) {
    let read = File::open(path).map(Recording::read);
    if let Ok(Err(RecordingError::Foreign | RecordingError::Unbegun)) = read {
        let _ = fs::remove_file(path);
    }
}

fn is_ours(name: &str) -> bool {
    let number = |text: Option<&str>| {
        text.is_some_and(|text| !text.is_empty() && text.bytes().all(|it| it.is_ascii_digit()))
    };
    let parts: Vec<_> = name.strip_suffix(".replay").unwrap_or_default().split('-').collect();
    let [_, stamp, instance, tick] = parts[..] else { return false };
    let (date, time) = stamp.strip_suffix('Z').and_then(|stamp| stamp.split_once('T')).unzip();
    [date, time, instance.strip_prefix('i'), tick.strip_prefix('t')].into_iter().all(number)
}

/// ISO 8601 without the colons, which Windows forbids.
fn stamp(now: Time) -> String {
    let (mut days, second) = (now.0.as_secs() / 86_400, now.0.as_secs() % 86_400);
    let (mut year, mut month) = (1970u64, 1u64);
    loop {
        let leap = year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
        let length = match month {
            2 => 28 + u64::from(leap),
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        };
        let Some(left) = days.checked_sub(length) else { break };
        (days, year, month) = (left, year + month / 12, month % 12 + 1);
    }
    format!("{year}{month:02}{:02}T{:02}{:02}{:02}Z", days + 1, second / 3600, second / 60 % 60, second % 60)
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn the_oldest_go_first_and_only_what_the_recorder_named_and_closed() {
        let root = tempfile::tempdir().unwrap();
        let folder = Folder::create(root.path(), 300).unwrap();
        let paths = [0, 1, 2, 3, 4, 5].map(|age| {
            let (file, path) =
                folder.open("../a-b", InstanceId(3), Time(Duration::from_secs(1_709_251_199)), age).unwrap();
            file.set_len(100).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1000 - age)).unwrap();
            path
        });
        assert_eq!(paths[0], root.path().join("___a_b-20240229T235959Z-i3-t0.replay"));
        let kept = root.path().join("wipe-___a_b-20240229T235959Z-i3-t4.replay");
        fs::rename(&paths[4], &kept).unwrap();
        folder.trim([&*paths[5]].into()).unwrap();
        assert_eq!(paths.each_ref().map(|path| path.exists()), [true, true, false, false, false, true]);
        assert!(kept.exists());
        remove_if_useless(&paths[0]);
        assert!(!paths[0].exists());
    }
}
