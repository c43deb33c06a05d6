//! The boundary itself. `.ci/sdk` plays through it from C++ and C#.

use std::{
    ffi::{CStr, CString},
    fs,
    io::{BufRead, BufReader, Write},
    mem::{MaybeUninit, zeroed},
    net::TcpListener,
    path::Path,
    ptr::{null, null_mut},
};

use crate::{boundary::with, *};

fn last_error() -> String {
    // SAFETY: it is never null.
    unsafe { CStr::from_ptr(throng_last_error()) }.to_string_lossy().into()
}

fn connect(server: &CStr, change: impl FnOnce(&mut ThrongOptions)) -> Result<*mut ThrongClient, String> {
    // SAFETY: zeroed options are valid, and the pointers outlast the call.
    unsafe {
        let (mut options, mut client) = (ThrongOptions { server: server.as_ptr(), ..zeroed() }, null_mut());
        change(&mut options);
        let status = throng_connect(THRONG_ABI, &options, &mut client);
        assert_eq!(status == ThrongStatus::Ok, !client.is_null());
        if client.is_null() { Err(last_error()) } else { Ok(client) }
    }
}

#[test]
fn the_header_is_current() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap();
    let (header, mut made) = (root.join("include/throng.h"), Vec::new());
    cbindgen::Builder::new()
        .with_config(config)
        .with_src(root.join("src/lib.rs"))
        .generate()
        .unwrap()
        .write(&mut made);
    if std::env::var_os("THRONG_BLESS").is_some() {
        fs::write(&header, &made).unwrap();
    }
    let kept = fs::read_to_string(header).unwrap().replace("\r\n", "\n");
    assert!(kept.as_bytes() == made, "run `THRONG_BLESS=1 cargo test -p throng-c`");
}

#[test]
fn a_panic_does_not_cross_and_leaves_a_client_that_can_only_be_destroyed() {
    let client = connect(c"not an address", |_| ()).unwrap();
    // SAFETY: the client is live until the last call.
    unsafe {
        assert_eq!(with(client, |_| panic!("a fault")), ThrongStatus::Panicked);
        assert_eq!(last_error(), "the library has panicked: a fault");
        assert_eq!(throng_poll(client), ThrongStatus::Panicked);
        throng_destroy(client);
    }
}

#[test]
fn bad_arguments_are_named() {
    let error = |change: fn(&mut ThrongOptions)| connect(c"not an address", change).unwrap_err();
    assert_eq!(error(|options| options.server = null()), "`server` is null");
    assert_eq!(error(|options| options.map = c"\xff".as_ptr()), "`map` is not UTF-8");
    assert_eq!(error(|options| options.credentials = 3), "`name` is null");
    assert_eq!(error(|options| options.credentials = 5), "5 is no kind of credentials");
    assert_eq!(error(|options| options.loss = f32::NAN), "`loss` must be from 0 to 1");
    let client = connect(c"not an address", |_| ()).unwrap();
    // SAFETY: every pointer is null or live.
    unsafe {
        assert_eq!(throng_connect(2, null(), &mut null_mut()), ThrongStatus::Invalid);
        assert_eq!(last_error(), "the library has interface 1, and its caller 2");
        let refused = [
            throng_poll(null_mut()),
            throng_state(client, null_mut()),
            throng_next_event(client, null_mut()),
            throng_command(client, 0, null(), 1),
            throng_command_json(client, c"cast".as_ptr(), c"{".as_ptr()),
            throng_steer(client, f32::NAN, 0.0),
            throng_press(client, 257),
            throng_compare(client, 3, c"".as_ptr(), c"".as_ptr()),
        ];
        assert_eq!(refused, [ThrongStatus::Invalid; 8]);
        assert_eq!(throng_command(client, 0, null(), 0), ThrongStatus::NotReady);
        throng_destroy(client);
        throng_destroy(null_mut());
    }
}

#[test]
fn a_locale_that_cannot_be_fetched_fails_once_and_leaves_the_source_texts() {
    let (client, mut text) = (connect(c"not an address", |_| ()).unwrap(), null());
    // SAFETY: the client is live until the last call, and the text is read once it has been written.
    unsafe {
        assert_eq!(throng_request_locale(client, c"de".as_ptr()), ThrongStatus::Ok);
        let mut statuses = std::iter::repeat_with(|| throng_translate(client, c"Dog".as_ptr(), &mut text));
        assert_eq!(statuses.find(|&status| status != ThrongStatus::NotReady), Some(ThrongStatus::Failed));
        assert!(last_error().contains("is not a server's address"));
        assert_eq!((statuses.next(), CStr::from_ptr(text)), (Some(ThrongStatus::Ok), c"Dog"));
        throng_destroy(client);
    }
}

#[test]
fn a_server_of_another_version_is_the_last_event() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = connect(&CString::new(listener.local_addr().unwrap().to_string()).unwrap(), |_| ()).unwrap();
    let (mut stream, _) = listener.accept().unwrap();
    BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
    write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: 14\r\n\r\n{{\"protocol\":9}}").unwrap();
    // SAFETY: the client is live until the last call, and the event is read once it has been written.
    unsafe {
        let mut event = MaybeUninit::uninit();
        while throng_next_event(client, event.as_mut_ptr()) == ThrongStatus::Absent {
            assert_eq!(throng_poll(client), ThrongStatus::Ok);
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        let ThrongEvent { kind, name, text, .. } = event.assume_init_read();
        assert_eq!((kind, CStr::from_ptr(name)), (ThrongEventKind::Closed, c"version"));
        assert!(CStr::from_ptr(text).to_string_lossy().ends_with("protocol 9, and this client 2"));
        assert_eq!(throng_next_event(client, event.as_mut_ptr()), ThrongStatus::Absent);
        throng_destroy(client);
    }
}
