//! Numbered pieces, each built when it is first asked for, and freed when no copy holds it any more.

use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

pub(super) struct Shelf<T> {
    /// A piece stays for as long as this shelf, so a query takes no lock and counts no reference.
    held: Box<[OnceLock<Arc<T>>]>,
    /// What any copy holds.
    shared: Arc<[Mutex<Weak<T>>]>,
}

impl<T> Shelf<T> {
    pub(super) fn new(count: usize) -> Self {
        Self::sharing((0..count).map(|_| Mutex::default()).collect())
    }

    fn sharing(shared: Arc<[Mutex<Weak<T>>]>) -> Self {
        Self { held: shared.iter().map(|_| OnceLock::new()).collect(), shared }
    }

    #[inline]
    pub(super) fn get(&self, index: usize, build: impl FnOnce(usize) -> T) -> &T {
        match self.held[index].get() {
            Some(piece) => piece,
            None => self.load(index, build),
        }
    }

    #[cold]
    fn load(&self, index: usize, build: impl FnOnce(usize) -> T) -> &T {
        self.held[index].get_or_init(|| {
            let mut shared = self.shared[index].lock().unwrap_or_else(PoisonError::into_inner);
            let piece = shared.upgrade().unwrap_or_else(|| Arc::new(build(index)));
            *shared = Arc::downgrade(&piece);
            piece
        })
    }

    /// A copy that holds the wanted pieces and no others.
    pub(super) fn keeping(&self, wanted: impl Fn(usize) -> bool, build: impl Fn(usize) -> T) -> Self {
        let copy = Self::sharing(self.shared.clone());
        for index in (0..self.held.len()).filter(|&index| wanted(index)) {
            copy.load(index, &build);
        }
        copy
    }

    /// How many it holds, and how many there are.
    pub(super) fn loaded(&self) -> (usize, usize) {
        (self.held.iter().filter(|piece| piece.get().is_some()).count(), self.held.len())
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::Shelf;

    #[test]
    fn a_piece_is_built_once_while_any_copy_holds_it_and_is_freed_after() {
        let built = RefCell::new(Vec::new());
        let build = |index| built.borrow_mut().push(index);
        let first = Shelf::new(4).keeping(|index| index < 2, build);
        let second = first.keeping(|index| index == 1 || index == 2, build);
        assert_eq!((built.take(), second.loaded()), (vec![0, 1, 2], (2, 4)));

        drop(first);
        (0..3).for_each(|index| *second.get(index, build));
        assert_eq!((built.take(), second.loaded()), (vec![0], (3, 4)));
    }
}
