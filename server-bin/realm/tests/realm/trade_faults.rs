//! Trades while messages are lost and late, and services die, freeze and lose their store.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

use fastrand::Rng;
use throng_net::shard::InstanceId;
use throng_runtime::CharacterId;
use throng_runtime::bus::{Envelope, Subject};
use throng_runtime::limits::RESTARTS;
use throng_runtime::threads::lock;
use throng_social::trade::{Closed, Table};
use throng_store::Db;
use throng_store::internal::{Cache, Sqlite};

use super::company::{ANVIL, Company, PEBBLE};
use super::game::{EARN, FAIL};
use super::trade::{assert_bargain, bargain};

fn is_named(envelope: &Envelope, wanted: &str) -> bool {
    matches!(&envelope.subject, Subject::Tell(name) | Subject::Call(name, _) if name == wanted)
}

/// Between the two maps, or between one and the store.
fn is_of_a_trade(envelope: &Envelope) -> bool {
    is_named(envelope, "map.trade")
        || is_named(envelope, "store.transfer")
        || (envelope.from.kind(), envelope.to.kind()) == ("store", "map")
}

/// Lets everything recover, and has everyone playing.
fn calm(company: &mut Company) {
    company.world.lose(|_| false);
    (company.world.frozen, *lock(&company.world.disk.broken)) = (None, false);
    company.world.run(25.0);
    (0..company.members.len()).for_each(|who| company.come_back(who));
}

#[test]
fn a_kill_at_any_instant_of_a_trade_leaves_the_goods_in_exactly_one_place() {
    let mut outcomes = BTreeMap::<_, u32>::new();
    for victim in ["leader", "follower", "store", "link"] {
        for instant in 1.. {
            let mut company = bargain(1);
            let revision = company.table(0).revision;
            company.send(0, "trade_accept", &revision);
            let (maps, store) =
                ([0, 1].map(|who| company.map(who)), company.world.directory().all("store")[0]);
            // From that message on, the victim is cut off. What it had sent before still arrives.
            let sent = Rc::new(Cell::new(0));
            let (counter, doomed) = (sent.clone(), [maps[0], maps[1], store][..].to_vec());
            let doomed =
                ["leader", "follower", "store"].iter().position(|it| *it == victim).map(|it| doomed[it]);
            company.world.lose(move |envelope| {
                counter.set(counter.get() + u32::from(is_of_a_trade(envelope)));
                let is_cut = doomed
                    .map_or(is_named(envelope, "map.trade"), |it| it == envelope.from || it == envelope.to);
                counter.get() >= instant && is_cut
            });
            company.post(1, "trade_accept", &revision);
            company.world.run(0.15);
            let was_over = sent.get() < instant;
            match doomed {
                Some(doomed) => company.kill(doomed),
                None => company.world.run(12.0),
            }
            company.world.lose(|_| false);
            company.world.run(12.0);
            let told = [0, 1].map(|who| company.take::<Closed>(who).pop().map(|closed| closed.done));
            calm(&mut company);
            // What was held up arrives after all, and must change nothing.
            while company.world.deliver_late(0) {}
            company.world.run(1.5);

            let done = company.stored(0).contains_key("gold");
            for who in 0..2 {
                let may_not_know = doomed == Some(maps[who]) && told[who].is_none();
                assert!(
                    told[who] == Some(done) || may_not_know,
                    "{victim} at {instant}: {told:?}, and done is {done}"
                );
            }
            assert_bargain(&mut company, done);
            *outcomes.entry((victim, done)).or_default() += 1;
            if was_over {
                break;
            }
        }
    }
    // Only the store's death never costs the trade.
    let seen = |victim, done| outcomes.contains_key(&(victim, done));
    assert!(
        ["leader", "follower", "link"].into_iter().all(|it| seen(it, true) && seen(it, false)),
        "{outcomes:?}"
    );
}

type Changes = BTreeMap<String, i64>;

/// What one player has been told.
#[derive(Default)]
struct Diary {
    table: Option<Table>,
    instance: Option<InstanceId>,
    confirmed: Vec<Changes>,
    /// Trades that were open when its connection or its map ended.
    unknown: Vec<Changes>,
}

fn changes(table: &Table) -> Changes {
    let mut net = Changes::new();
    for (offer, sign) in [(&table.theirs, 1), (&table.mine, -1)] {
        let items = offer.items.iter().map(|it| (format!("item.{}", it.item), i64::from(it.count)));
        items
            .chain([("gold".into(), offer.gold)])
            .for_each(|(asset, amount)| *net.entry(asset).or_default() += sign * amount);
    }
    net.into_iter().filter(|change| change.1 != 0).collect()
}

impl Diary {
    fn read(&mut self, company: &mut Company, who: usize) {
        for event in company.take_trade_events(who) {
            match event {
                Ok(table) => self.table = Some(table),
                // From a map that was frozen, and which the player has since left.
                Err(Closed { done: true, .. }) if self.table.is_none() => {
                    self.confirmed.push(self.unknown.pop().unwrap())
                }
                Err(closed) if closed.done => {
                    let table = self.table.take().unwrap();
                    assert!(table.mine.accepted, "a trade that it had not accepted was committed");
                    self.confirmed.push(changes(&table));
                }
                Err(closed) => _ = self.table.take_if(|table| table.with == closed.with),
            }
        }
        let client = company.world.client(company.members[who].client);
        let instance = client.seat.map(|seat| seat.0);
        if std::mem::replace(&mut self.instance, instance).is_some_and(|before| Some(before) != instance) {
            self.unknown.extend(self.table.take().as_ref().map(changes));
        }
        if client.closed.is_some() {
            company.dial(who);
        }
    }
}

fn play(company: &mut Company, who: usize, table: Option<&Table>, random: &mut Rng) {
    let client = company.members[who].client;
    let gold = company.world.gold(client).unwrap_or(0);
    match (table, random.u32(0..100)) {
        // Other operations of the same character, whose balances must not overtake a trade's.
        (_, 0..20) => company.world.command(client, EARN, &random.i64(-3..=3)),
        (None, 20..50) => company.post(who, "trade_request", &company.name(who ^ random.usize(1..=2))),
        (Some(_), 20..27) => {
            company.post(who, "trade_gold", &[gold, random.i64(0..=gold)][random.usize(0..2)])
        }
        (Some(_), 27..35) => {
            company.post(who, "trade_item", &(["pebble", "anvil"][random.usize(0..2)], random.u32(0..8)))
        }
        (Some(_), 35) => company.post(who, "trade_cancel", &()),
        (Some(table), 36..) => company.post(who, "trade_accept", &table.revision),
        _ => {}
    }
}

fn strike(company: &mut Company, who: usize, random: &mut Rng) {
    match random.u32(0..7) {
        0 if company.world.directory().is_live(company.map(who)) => company.kill(company.map(who)),
        // More deaths would stop the process.
        1 if company.world.deaths.len() < RESTARTS => {
            company.world.directory().all("store").into_iter().for_each(|store| company.kill(store));
        }
        2 => company.world.frozen = Some(company.map(who)),
        3 => *lock(&company.world.disk.broken) = true,
        4 => company.world.command(company.members[who].client, FAIL, &()),
        5 => company.drop_line(who),
        _ => company.world.hang_up(company.members[who].client),
    }
}

/// Returns how many trades were confirmed, and how many were voided in the store.
fn storm(seed: u64) -> (usize, usize) {
    const PLAYERS: usize = 8;
    let (mut company, mut random) = (Company::new(PLAYERS, 3), Rng::with_seed(seed));
    let mut totals = BTreeMap::<String, i128>::new();
    for who in 0..PLAYERS {
        for (asset, amount) in
            [("gold", [1000, i64::MAX - 1000, i64::MAX / 2, 10][who % 4]), (PEBBLE, 20), (ANVIL, 10)]
        {
            company.grant(who, asset, amount).unwrap();
            *totals.entry(asset.into()).or_default() += i128::from(amount);
        }
    }
    let mut weather = random.fork();
    company.world.lose(move |it| {
        is_of_a_trade(it) && weather.u32(0..if is_named(it, "map.trade") { 8 } else { 60 }) == 0
    });
    let mut diaries: [Diary; PLAYERS] = Default::default();
    for _ in 0..3000 {
        let who = random.usize(..PLAYERS);
        diaries[who].read(&mut company, who);
        let table = diaries[who].table.as_ref();
        // Mostly while a trade is being committed.
        let odds = if table.is_some_and(|it| it.mine.accepted && it.theirs.accepted) { 12 } else { 600 };
        if company.is_playing(who) && random.u32(0..odds) == 0 {
            strike(&mut company, who, &mut random);
        } else if company.is_playing(who) {
            play(&mut company, who, table, &mut random);
        }
        match random.u32(0..500) {
            0 => company.world.frozen = None,
            1..6 => *lock(&company.world.disk.broken) = false,
            6..40 => _ = company.world.deliver_late(random.usize(..)),
            _ => {}
        }
        company.world.run(0.02);
    }
    for who in 0..PLAYERS {
        company.post(who, "trade_cancel", &());
    }
    company.world.lose(|_| false);
    (company.world.frozen, *lock(&company.world.disk.broken)) = (None, false);
    while company.world.deliver_late(0) {}
    company.world.run(25.0);
    for (who, diary) in diaries.iter_mut().enumerate() {
        diary.read(&mut company, who);
        company.come_back(who);
        company.attempt(who, "trade_cancel", &());
    }
    for (who, diary) in diaries.iter_mut().enumerate() {
        diary.read(&mut company, who);
        assert_eq!(diary.table, None, "a trade never ended");
    }

    let holdings: Vec<_> = (0..PLAYERS).map(|who| company.holdings(who)).collect();
    (0..PLAYERS).for_each(|who| company.assert_unreserved(who));
    let (disk, now, members) =
        (company.world.disk.clone(), company.world.now(), std::mem::take(&mut company.members));
    drop(company);
    let (mut sqlite, mut cache) = (Sqlite::open(&disk.path()).unwrap(), Cache::new(0, Default::default()));
    let mut db = Db::begin(&mut sqlite, &mut cache, now, false).unwrap();
    let sql =
        "SELECT operation, reason, character, asset, amount FROM audit JOIN operations ON id = operation";
    let mut trades = BTreeMap::<(CharacterId, i64), Changes>::new();
    for (operation, reason, character, asset, amount) in
        db.all::<(i64, String, _, String, i64)>(sql, &[]).unwrap()
    {
        match &*reason {
            "trade" => _ = trades.entry((character, operation)).or_default().insert(asset, amount),
            "a test" => *totals.get_mut(&asset).unwrap() += i128::from(amount),
            _ => {}
        }
    }
    for (asset, total) in totals {
        assert_eq!(
            holdings.iter().filter_map(|it| it.get(&asset)).map(|&it| i128::from(it)).sum::<i128>(),
            total,
            "{asset}"
        );
    }
    // The store has exactly the trades that a player was told of, and perhaps those whose end it missed.
    for (member, diary) in members.iter().zip(&diaries) {
        let own = trades.iter().filter(|(key, _)| key.0 == member.character);
        let mut stored: Vec<_> = own.map(|(_, changes)| changes).collect();
        for (changes, is_certain) in
            diary.confirmed.iter().map(|it| (it, true)).chain(diary.unknown.iter().map(|it| (it, false)))
        {
            let found = stored.iter().position(|it| *it == changes).map(|index| stored.remove(index));
            assert!(found.is_some() || !is_certain, "a confirmed trade is not in the store: {changes:?}");
        }
        assert!(stored.is_empty(), "the store has trades that were denied, or never accepted: {stored:?}");
    }
    let voided: i64 = db.one("SELECT count(*) FROM operations WHERE reason = 'trade voided'", &[]).unwrap();
    (diaries.iter().map(|diary| diary.confirmed.len()).sum(), voided as usize)
}

fn storms(seeds: std::ops::Range<u64>) {
    let counts: Vec<_> = seeds.inspect(|seed| println!("seed {seed}")).map(storm).collect();
    println!("confirmed and voided: {counts:?}");
    let (confirmed, voided) = counts.iter().fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
    assert!(
        confirmed >= 10 * counts.len() && voided >= counts.len(),
        "the storms test too little: {counts:?}"
    );
}

#[test]
fn whatever_is_lost_or_dies_trades_conserve_everything_and_tell_the_truth() {
    storms(0..4);
}

#[test]
#[ignore = "takes a minute"]
fn the_same_holds_for_many_more_seeds() {
    storms(4..64);
}
