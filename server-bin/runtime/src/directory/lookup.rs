//! How a module finds players without knowing whether its process keeps every avatar.

use std::sync::Arc;
use std::time::Duration;

use super::Whereabouts;
use super::follower::AwaitWatched;
use super::locator::Locate;
use crate::limits::{LOCATE_CALL, LOCATE_TRIES};
use crate::{BusError, CharacterId, Context, Module};

/// While a module holds it, [`Context::whereabouts`] knows its characters. [`Context::watch`] makes one.
#[must_use = "the characters are watched only until it is dropped"]
pub struct Watch {
    _characters: Arc<[CharacterId]>,
}

type Then<M> = Box<dyn FnOnce(&mut M, &mut Context<M>, Result<Vec<Whereabouts>, BusError>) + Send>;

impl<M: Module> Context<'_, M> {
    /// Runs `then` once, later, with those of the characters that are in play. While other processes cannot be
    /// asked, it gets those that this one knows of.
    pub fn locate(
        &mut self,
        characters: impl IntoIterator<Item = CharacterId>,
        then: impl FnOnce(&mut M, &mut Context<M>, Vec<Whereabouts>) + Send + 'static,
    ) {
        let locate = Locate::Characters(characters.into_iter().collect());
        let again = locate.clone();
        let then: Then<M> = Box::new(move |module, cx, found| {
            let found = found.unwrap_or_else(|_| again.search(cx.directory()));
            then(module, cx, found);
        });
        self.look_up(locate, then);
    }

    /// Runs `then` once, later, with where the character is that has this name, in any case. An error means that
    /// it is not in this process, and that the others cannot be asked.
    pub fn locate_named(
        &mut self,
        name: &str,
        then: impl FnOnce(&mut M, &mut Context<M>, Result<Option<Whereabouts>, BusError>) + Send + 'static,
    ) {
        let then: Then<M> = Box::new(|module, cx, found| then(module, cx, found.map(|mut it| it.pop())));
        self.look_up(Locate::Name(name.into()), then);
    }

    /// Has this process follow some characters, so that [`whereabouts`](Self::whereabouts) finds them anywhere.
    /// `then` runs once, later: when they are known, or after a second without an answer.
    pub fn watch(
        &mut self,
        characters: impl IntoIterator<Item = CharacterId>,
        then: impl FnOnce(&mut M, &mut Context<M>) + Send + 'static,
    ) -> Watch {
        let (directory, characters) = (self.directory(), Arc::<[_]>::from_iter(characters));
        if directory.has_all_avatars() || characters.is_empty() {
            self.after(Duration::ZERO, then);
        } else {
            directory.write().watched.add(characters.clone());
            self.call(directory.node_service(), AwaitWatched, LOCATE_CALL, |module, cx, _| then(module, cx));
        }
        Watch { _characters: characters }
    }

    fn look_up(&mut self, locate: Locate, then: Then<M>) {
        let directory = self.directory();
        let is_here = directory.has_all_avatars()
            || match &locate {
                Locate::Characters(all) => all.iter().all(|&it| directory.read().avatars.get(it).is_some()),
                Locate::Name(name) => directory.avatar_named(name).is_some(),
            };
        if is_here {
            let found = locate.search(directory);
            self.after(Duration::ZERO, |module, cx| then(module, cx, Ok(found)));
        } else {
            self.ask_locator(locate, 0, then);
        }
    }

    fn ask_locator(&mut self, locate: Locate, tried: usize, then: Then<M>) {
        let locators = self.directory().locators();
        let Some(&locator) = locators.get(tried % locators.len().max(1)) else {
            return self.after(Duration::ZERO, |module, cx| then(module, cx, Err(BusError::Absent)));
        };
        self.call(locator, locate.clone(), LOCATE_CALL, move |module, cx, answer| match answer {
            Err(_) if tried + 1 < LOCATE_TRIES => cx.ask_locator(locate, tried + 1, then),
            answer => then(module, cx, answer),
        });
    }
}
