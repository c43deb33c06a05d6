//! What crosses between JavaScript and the module.

use std::cell::RefCell;

use serde::Serialize;

thread_local! {
    static INPUT: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
    static ANSWER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Where to write the bytes of the next call.
#[unsafe(no_mangle)]
extern "C" fn input(length: usize) -> *mut u8 {
    INPUT.set(vec![0; length]);
    INPUT.with_borrow_mut(|bytes| bytes.as_mut_ptr())
}

/// Where the last answer is, until the next call.
#[unsafe(no_mangle)]
extern "C" fn answer() -> *const u8 {
    ANSWER.with_borrow(|bytes| bytes.as_ptr())
}

pub(crate) fn take_input() -> Vec<u8> {
    INPUT.take()
}

/// Answers with what `write` appends, or with its error.
pub(crate) fn answering(write: impl FnOnce(&mut Vec<u8>) -> Result<(), String>) -> usize {
    let mut bytes = vec![0];
    if let Err(cause) = write(&mut bytes) {
        bytes = vec![1];
        append(&cause, &mut bytes);
    }
    let length = bytes.len();
    ANSWER.set(bytes);
    length
}

pub(crate) fn answer_with(value: &impl Serialize) -> usize {
    answering(|out| {
        append(value, out);
        Ok(())
    })
}

pub(crate) fn append(value: &impl Serialize, out: &mut Vec<u8>) {
    throng_schema::encode_into(value, out);
}

/// What JavaScript holds by number. It frees a number when its object is collected.
pub(crate) struct Objects<T>(Vec<Option<T>>);

impl<T> Objects<T> {
    pub(crate) const fn new() -> Self {
        Self(Vec::new())
    }

    pub(crate) fn add(&mut self, object: T) -> usize {
        let number = self.0.iter().position(Option::is_none).unwrap_or(self.0.len());
        self.0.resize_with(self.0.len().max(number + 1), || None);
        self.0[number] = Some(object);
        number
    }

    pub(crate) fn get(&mut self, number: usize) -> &mut T {
        self.0[number].as_mut().expect("an object is freed only when nothing can name it")
    }

    pub(crate) fn free(&mut self, number: usize) {
        self.0[number] = None;
    }
}
