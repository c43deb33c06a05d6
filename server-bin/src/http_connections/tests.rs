use std::io::{Read, Write};

use super::*;

#[tokio::test]
async fn an_answer_that_takes_long_is_not_cut_off() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let mut client = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let slow = axum::routing::get(async || sleep(PATIENCE + Duration::from_secs(1)).await);
    tokio::spawn(serve(listener, None, Router::new().route("/", slow)).unwrap());
    let status = tokio::task::spawn_blocking(move || {
        let mut status = [0; 12];
        client.write_all(b"GET / HTTP/1.1\r\nhost: here\r\n\r\n")?;
        client.read_exact(&mut status).map(|()| status)
    });
    assert_eq!(&status.await.unwrap().unwrap(), b"HTTP/1.1 200");
}

#[test]
fn the_address_that_holds_most_gives_way_and_a_busy_proxy_is_not_cut_off_for_its_own() {
    let (began, [crowd, other]) = (Instant::now(), ["192.0.2.1", "192.0.2.2"].map(|it| it.parse().ok()));
    let now = began + STALL;
    let idle = |origin, progressed| Activity {
        origin,
        progressed,
        working: false,
        sending: false,
        evicted: false,
        waker: Waker::noop().clone(),
    };
    let sending = |origin, progressed| Activity { sending: true, ..idle(origin, progressed) };
    // The first is `first`, and the others are like `rest`.
    let verdict = |newcomer, first: Activity, rest: Activity| {
        judge(now, newcomer, &[&[&first][..], &[&rest; CONNECTIONS - 1]].concat())
    };
    let last = Verdict::Evict(CONNECTIONS - 1);
    assert_eq!(verdict(crowd, idle(crowd, began), idle(crowd, now)), Verdict::Evict(0));
    assert_eq!(verdict(crowd, idle(other, began), idle(crowd, now)), last);
    assert_eq!(verdict(crowd, sending(crowd, began), sending(crowd, now)), Verdict::Evict(0));
    assert_eq!(verdict(other, idle(other, now), sending(crowd, now)), last);
    assert_eq!(verdict(crowd, sending(other, now), sending(crowd, now)), Verdict::Refuse);
    for newcomer in [None, other] {
        let working = Activity { working: true, ..idle(None, began) };
        assert_eq!(verdict(newcomer, sending(None, now), working), Verdict::Wait);
    }
}
