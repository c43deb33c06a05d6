//! A [`Company`] with every service at hand, and the bank.

use std::sync::LazyLock;

use serde::Serialize;
use throng_faults::books::{LEDGER, SERVICES};
use throng_realm_core::player::{Confirmed, Denied};
use throng_runtime::threads::lock;
use throng_runtime::{Address, CharacterId, Message};
use throng_sim::Game;
use throng_social::bank::{Bank, Banking, Deposit};
use throng_social::errand::{Good, Run};
use throng_social::limits::BANK_SLOTS;
use throng_store::internal::{Cache, Sqlite};
use throng_store::{Applied, Db, Operation};

use super::company::{ANVIL, Company, PEBBLE, goods};
use super::conformance::{Subject, conformance};
use super::game::{assets, game};
use super::plugin::Apply;
use super::world::World;

pub(super) const STORE: Address = Address::new("store", 0);
pub(super) const BLADE: &str = "item.copper_blade#a00000000001:ox=80";
/// Seconds that a letter waits, and a listing.
pub(super) const MAIL: f64 = 60.0;
pub(super) const AUCTION: u32 = 20;

pub(super) fn good(asset: &str, amount: i64) -> Vec<Good> {
    vec![Good { asset: asset.into(), amount }]
}

impl Company {
    /// Each is on a channel of their own, with 1,000 gold.
    pub(super) fn at_market(count: usize) -> Self {
        Self::at_market_with(count, &["balancer.max_players_per_instance=1"])
    }

    pub(super) fn at_market_with(count: usize, settings: &[&str]) -> Self {
        static GAME: LazyLock<Game> = LazyLock::new(|| {
            let mut assets = assets();
            let economy = format!(
                "anywhere = ['bank', 'mail', 'auction', 'guild']\nmail_seconds = {MAIL}\nauction_seconds = [{AUCTION}]"
            );
            assets.overlay("a test", &format!("[economy.default]\n{economy}\n[arena.singles]\nseconds = 20"));
            game().reload(assets).unwrap()
        });
        let mut company = Self::of(World::of(GAME.clone(), settings), count);
        (0..count).for_each(|who| _ = company.grant(who, "gold", 1000).unwrap());
        company
    }

    /// The code with which its latest command was denied, or `None` if that was confirmed.
    #[track_caller]
    pub(super) fn verdict(&mut self, who: usize) -> Option<String> {
        match (&self.take::<Confirmed>(who)[..], &self.take::<Denied>(who)[..]) {
            ([_], []) => None,
            ([], [denied]) => Some(denied.code.clone()),
            answers => panic!("it has not one answer: {answers:?}"),
        }
    }

    #[track_caller]
    pub(super) fn errand(&mut self, who: usize, name: &str, value: &impl Serialize) -> Option<String> {
        self.post(who, name, value);
        self.world.run(0.3);
        self.verdict(who)
    }

    #[track_caller]
    pub(super) fn does(&mut self, who: usize, name: &str, value: &impl Serialize) {
        assert_eq!(self.errand(who, name, value), None, "{name} was denied");
    }

    #[track_caller]
    pub(super) fn look<E: Message>(&mut self, who: usize, name: &str, value: &impl Serialize) -> E {
        self.send(who, name, value);
        self.take(who).pop().expect("it was shown nothing")
    }

    /// No avatar still reserves anything, and the books balance.
    #[track_caller]
    pub(super) fn close(mut self) {
        for who in 0..self.members.len() {
            if self.is_playing(who) {
                self.assert_unreserved(who);
            }
        }
        let disk = self.world.disk.clone();
        drop(self);
        let (mut sqlite, mut cache) =
            (Sqlite::open(&disk.path()).unwrap(), Cache::new(0, Default::default()));
        let mut db = Db::begin(&mut sqlite, &mut cache, Default::default(), false).unwrap();
        for (flaw, sql) in LEDGER.iter().chain(&SERVICES) {
            assert_eq!(db.all::<Vec<String>>(sql, &[]).unwrap(), [[""; 0]; 0], "{flaw}");
        }
    }
}

#[test]
fn a_bank_keeps_goods_and_bound_pieces_for_its_owner_alone() {
    let (mut company, bound) = (Company::at_market(2), format!("{BLADE},b"));
    company.grant(0, &bound, 1).unwrap();
    company.does(0, "bank_deposit", &[good("gold", 300), good(&bound, 1)].concat());
    assert_eq!(company.holdings(0), goods([("gold", 700)]));
    assert_eq!(
        company.look::<Bank>(0, "bank_open", &()).goods,
        [good("gold", 300), good(&bound, 1)].concat()
    );
    for (who, command, goods, code) in [
        (1, "bank_withdraw", good("gold", 1), "not_held"),
        (0, "bank_withdraw", good("gold", 301), "not_held"),
        (0, "bank_withdraw", good("gold", -1), "bad_goods"),
        (0, "bank_withdraw", good(&format!("{BLADE},\0=1"), 1), "bad_goods"),
        (0, "bank_withdraw", good("item.copper_blade#a00000000001:ox=100,b", 1), "not_held"),
        (0, "bank_deposit", [good("gold", 1), good("gold", 1)].concat(), "bad_goods"),
        (0, "bank_deposit", good("quest.strays", 1), "bad_goods"),
        (0, "bank_deposit", good("gold", i64::MAX), "not_enough_gold"),
    ] {
        assert_eq!(company.errand(who, command, &goods).as_deref(), Some(code), "{goods:?}");
    }
    company.does(0, "bank_withdraw", &good(&bound, 1));
    assert_eq!(company.holdings(0), goods([("gold", 700), (&bound, 1)]));
    company.close();
}

#[test]
fn a_full_bank_takes_more_of_what_it_has_and_nothing_else() {
    let mut company = Company::at_market(1);
    let bank = format!("bank:{}", company.members[0].character.0);
    let fill = (1..BANK_SLOTS)
        .fold(Operation::new("fill", "grant"), |all, it| all.add(&*bank, format!("item.{it}"), 1));
    company.world.call(STORE, Apply(fill)).unwrap();
    company.grant(0, PEBBLE, 2).unwrap();
    company.does(0, "bank_deposit", &good(PEBBLE, 1));
    assert_eq!(
        company.errand(0, "bank_deposit", &[good(PEBBLE, 1), good("gold", 1)].concat()).unwrap(),
        "bank_full"
    );
    company.does(0, "bank_deposit", &good(PEBBLE, 1));
    assert_eq!(company.holdings(0), goods([("gold", 1000)]));
    company.close();
}

#[test]
fn withdrawals_at_once_cannot_overfill_the_bags() {
    let mut company = Company::at_market(1);
    company.grant(0, ANVIL, 16).unwrap();
    company.does(0, "bank_deposit", &good(ANVIL, 16));
    company.grant(0, PEBBLE, 1).unwrap();
    (0..2).for_each(|_| company.post(0, "bank_withdraw", &good(ANVIL, 8)));
    company.world.run(0.5);
    assert_eq!(company.take::<Denied>(0)[0].code, "bags_full");
    assert_eq!(company.holdings(0)[ANVIL], 8);
    company.close();
}

#[test]
fn a_player_walks_on_while_the_store_is_down_and_the_deposit_then_happens_once() {
    let mut company = Company::at_market(1);
    *lock(&company.world.disk.broken) = true;
    company.post(0, "bank_deposit", &good("gold", 600));
    company.world.run(15.0);
    company.world.walk(company.members[0].client);
    assert_eq!(company.errand(0, "bank_deposit", &good("gold", 600)).unwrap(), "not_enough_gold");
    *lock(&company.world.disk.broken) = false;
    company.world.run(2.0);
    assert_eq!((company.verdict(0), company.holdings(0)), (None, goods([("gold", 400)])));
    company.close();
}

conformance!(an_errand_happens_once_and_only_under_its_fence, a_drawn_id_is_held_once_and_can_come_back);

fn an_errand_happens_once_and_only_under_its_fence(s: &mut Subject) {
    s.tables = throng_realm::Services::stock().all_tables().to_vec();
    s.reopen();
    let instance = s.instance();
    let fence = s.player("Ann", instance);
    let deposit = |s: &mut Subject, key: &str, fence, gold| {
        let errand = Banking::Deposit(Deposit { goods: good("gold", gold) });
        let run = Run {
            key: key.into(),
            me: CharacterId(1),
            fence: Some(fence),
            terms: Default::default(),
            errand,
        };
        s.run(run).err().map(|denial| denial.code.into_owned())
    };
    assert_eq!(deposit(s, "early", fence, 4).unwrap(), "not_held");
    s.run(super::conformance::pay(instance, 1, &[(fence, 10)]));
    assert_eq!(deposit(s, "early", fence, 4).unwrap(), "not_held", "a late copy of a refused one");
    assert_eq!([(); 2].map(|()| deposit(s, "twice", fence, 4)), [None, None]);
    assert_eq!(deposit(s, "stale", throng_store::Fence { epoch: 0, ..fence }, 4).unwrap(), "no_map");
    assert_eq!(s.gold(fence, instance), 6);
}

fn a_drawn_id_is_held_once_and_can_come_back(s: &mut Subject) {
    let mut keys = 0..;
    let mut apply = |legs: &[(&str, &str, i64)]| {
        let none = Operation::new(keys.next().unwrap().to_string(), "a test");
        let operation = legs
            .iter()
            .fold(none, |all, &(owner, state, amount)| all.add(owner, format!("{BLADE}{state}"), amount));
        matches!(s.run(Apply(operation)), Applied::Now(_))
    };
    assert!(!apply(&[("chest", "", 2)]) && !apply(&[("chest", "", 1), ("sack", ",b", 1)]));
    assert!(apply(&[("chest", "", 1)]));
    assert!(!apply(&[("sack", "", 1)]) && !apply(&[("chest", ",b", 1)]));
    assert!(apply(&[("chest", "", -1), ("sack", ",b", 1)]));
    assert!(!apply(&[("chest", "", -1), ("chest", ",u1", 1)]));
    assert!(apply(&[("sack", ",b", -1)]) && apply(&[("chest", ",b", 1)]));
}
