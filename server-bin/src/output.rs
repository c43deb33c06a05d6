//! Printing to a reader that may stop reading.

use std::io::{ErrorKind, Result};

/// A reader such as `head` closes the pipe when it has seen enough, which is no failure.
pub(crate) fn unless_unread(printed: Result<()>) -> Result<()> {
    printed.or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}
