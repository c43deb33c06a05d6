//! Reads a password from standard input. It is never a flag, since every user of a machine can read a command line.

use std::io::{IsTerminal, stdin};

use anyhow::{Context, ensure};

/// One line. A terminal is asked for it, and does not show it.
pub(super) fn read(prompt: &str) -> anyhow::Result<String> {
    let (is_typed, mut line) = (stdin().is_terminal(), String::new());
    let was_shown = is_typed && echo(false);
    if is_typed {
        eprint!("{prompt}: ");
    }
    let read = stdin().read_line(&mut line);
    if was_shown {
        echo(true);
        eprintln!();
    }
    ensure!(
        read.context("cannot read the password")? > 0,
        "give the password on standard input, as one line"
    );
    Ok(line.trim_start_matches('\u{FEFF}').trim_end_matches(['\r', '\n']).to_owned())
}

/// Nobody sees what is typed, so a terminal is asked twice.
pub(super) fn choose() -> anyhow::Result<String> {
    let password = read("New password")?;
    ensure!(!stdin().is_terminal() || read("Again")? == password, "the two passwords differ");
    Ok(password)
}

/// Returns whether that has changed anything.
#[cfg(unix)]
#[expect(unsafe_code)]
fn echo(is_on: bool) -> bool {
    // SAFETY: all zeros are a valid `termios`, and both calls only use the one that they are lent.
    unsafe {
        let mut modes: libc::termios = std::mem::zeroed();
        if libc::tcgetattr(libc::STDIN_FILENO, &raw mut modes) != 0
            || (modes.c_lflag & libc::ECHO != 0) == is_on
        {
            return false;
        }
        modes.c_lflag ^= libc::ECHO;
        libc::tcsetattr(libc::STDIN_FILENO, libc::TCSANOW, &raw const modes) == 0
    }
}

#[cfg(not(unix))]
fn echo(_: bool) -> bool {
    eprintln!("This terminal shows what you type. To avoid that, pipe the password in.");
    false
}
