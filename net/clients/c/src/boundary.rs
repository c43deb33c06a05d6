//! Where panics stop, errors get their words, and pointers become references.

use std::{
    cell::RefCell,
    ffi::{CStr, CString, c_char},
    panic::{AssertUnwindSafe, catch_unwind},
    ptr::NonNull,
};

use crate::ThrongClient;

/// What became of a call. After any but the first two, `throng_last_error` gives the cause.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThrongStatus {
    /// It was done.
    Ok,
    /// There is no such thing now: no event, entity, field, resource or way.
    Absent,
    /// An argument is null, is not UTF-8, is out of range, or does not fit the schema.
    Invalid,
    /// The client has no connection, or no map, for that now.
    NotReady,
    /// Commands are being given faster than the server allows. This one was not sent.
    TooFast,
    /// The server's schema has nothing of that name and type.
    Mismatch,
    /// The system refused something, or terrain or content cannot be fetched. A later poll tries again.
    Failed,
    /// The library has a bug. The client can only be destroyed.
    Panicked,
}

pub(crate) struct Failure(pub(crate) ThrongStatus, pub(crate) String);

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

pub(crate) const ABSENT: Failure = Failure(ThrongStatus::Absent, String::new());

pub(crate) fn invalid(cause: impl ToString) -> Failure {
    Failure(ThrongStatus::Invalid, cause.to_string())
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// The cause of this thread's last failure. It is never null, and lasts until the thread's next failure.
#[unsafe(no_mangle)]
pub extern "C" fn throng_last_error() -> *const c_char {
    LAST_ERROR.try_with(|error| error.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

pub(crate) fn guard(call: impl FnOnce() -> Outcome) -> ThrongStatus {
    let outcome = catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|panic| {
        let words = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        Err(Failure(ThrongStatus::Panicked, format!("the library has panicked: {}", words.unwrap_or("?"))))
    });
    let Err(Failure(status, cause)) = outcome else { return ThrongStatus::Ok };
    if status != ThrongStatus::Absent {
        let _ = LAST_ERROR.try_with(|error| error.replace(c_text(&cause)));
    }
    status
}

/// `client` is null, or came from `throng_connect` and is in no other use.
pub(crate) unsafe fn with(
    client: *mut ThrongClient,
    call: impl FnOnce(&mut ThrongClient) -> Outcome,
) -> ThrongStatus {
    guard(|| {
        // SAFETY: as the caller has promised.
        let client = unsafe { client.as_mut() }.ok_or_else(|| invalid("the client is null"))?;
        // It stays set if the call unwinds.
        if std::mem::replace(&mut client.poisoned, true) {
            return Err(Failure(ThrongStatus::Panicked, "an earlier call has panicked".into()));
        }
        let outcome = call(client);
        client.poisoned = false;
        outcome
    })
}

/// Somewhere to put a result, which need not be initialised.
pub(crate) struct Out<T>(NonNull<T>);

impl<T> Out<T> {
    /// `pointer` is null, or can be written for as long as this lives.
    pub(crate) unsafe fn new(pointer: *mut T) -> Outcome<Self> {
        NonNull::new(pointer).map(Self).ok_or_else(|| invalid("the place for the result is null"))
    }

    pub(crate) fn put(&self, value: T) -> Outcome {
        // SAFETY: as the caller of `new` has promised.
        unsafe { self.0.write(value) };
        Ok(())
    }
}

/// `pointer` is null, or leads to a NUL through memory that outlasts the call.
pub(crate) unsafe fn optional_text<'a>(pointer: *const c_char, what: &str) -> Outcome<Option<&'a str>> {
    // SAFETY: as the caller has promised.
    let text = (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_str());
    text.transpose().map_err(|_| invalid(format!("`{what}` is not UTF-8")))
}

/// As [`optional_text`].
pub(crate) unsafe fn text<'a>(pointer: *const c_char, what: &str) -> Outcome<&'a str> {
    // SAFETY: as the caller has promised.
    unsafe { optional_text(pointer, what) }?.ok_or_else(|| invalid(format!("`{what}` is null")))
}

/// A NUL in a peer's text would hide what follows it.
pub(crate) fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()
}
