use throng_social::errand::Outdated;
use throng_social::gifts::{Gift, Give};
use throng_social::limits::LETTERS;
use throng_social::mail::{Letter, Mailbox};
use throng_store::internal::{AccountKey, AddCharacter, Delete, FindAccount, Name};

use super::company::{ANVIL, Company, PEBBLE, goods};
use super::market::{BLADE, MAIL, STORE, good};

impl Company {
    pub(super) fn letters(&mut self, who: usize) -> Vec<Letter> {
        self.look::<Mailbox>(who, "mail_open", &0u32).letters
    }

    /// Takes all that it can, and gives those letters' topics.
    #[track_caller]
    pub(super) fn collect(&mut self, who: usize) -> Vec<String> {
        let letters = self.letters(who);
        letters.iter().for_each(|it| self.does(who, "mail_take", &(it.id, it.cod, &it.goods)));
        letters.into_iter().rev().map(|it| it.topic).collect()
    }

    /// Gives a member's account another character, and the request that deletes it.
    pub(super) fn add_character(&mut self, who: usize, name: &str) -> Delete {
        let key = AccountKey::Character(self.members[who].character);
        let account = self.world.call(STORE, FindAccount(key)).unwrap().unwrap().id;
        let key = throng_realm::name_key(name);
        let add = AddCharacter {
            account,
            name: Name { shown: name.into(), look: key.clone(), key },
            avatar: None,
            most: 9,
        };
        Delete(account, self.world.call(STORE, add).unwrap().unwrap().characters.last().unwrap().id)
    }
}

#[test]
fn a_piece_reaches_one_who_was_offline_and_its_sender_is_paid_on_delivery() {
    let mut company = Company::at_market(2);
    company.grant(0, BLADE, 1).unwrap();
    company.world.hang_up(company.members[1].client);
    company.world.run(1.0);
    company.does(0, "mail_send", &(company.name(1).to_uppercase(), " <b>yours</b>\n", 70i64, good(BLADE, 1)));
    company.dial(1);
    company.come_back(1);
    let [Letter { id, from, text, cod: 70, unread: true, .. }] = &company.letters(1)[..] else { panic!() };
    assert_eq!((from, &**text), (&company.name(0), "<b>yours</b>"));
    assert_eq!(company.errand(1, "mail_take", &(id, 0i64, good(BLADE, 1))).unwrap(), "bad_price");
    assert_eq!(company.errand(0, "mail_take", &(id, 70i64, good(BLADE, 1))).unwrap(), "no_such_letter");
    assert_eq!(company.errand(1, "mail_delete", id).unwrap(), "not_empty");
    company.take::<Outdated>(0);
    company.does(1, "mail_take", &(id, 70i64, good(BLADE, 1)));
    assert_eq!(company.take::<Outdated>(0), [Outdated { topic: "mail".into() }]);
    assert_eq!(company.collect(0), ["payment"]);
    assert_eq!(
        [0, 1].map(|who| company.holdings(who)),
        [goods([("gold", 1065)]), goods([("gold", 930), (BLADE, 1)])]
    );
    company.does(1, "mail_delete", id);
    assert_eq!([0, 1].map(|who| company.letters(who)), [[], []]);
    company.close();
}

#[test]
fn goods_go_back_when_a_letter_expires_unless_some_were_accepted_and_then_wait_for_good() {
    let mut company = Company::at_market(2);
    company.grant(0, PEBBLE, 9).unwrap();
    for (cod, goods) in [(0i64, Vec::new()), (5, good(PEBBLE, 4)), (7, good(PEBBLE, 5))] {
        company.does(0, "mail_send", &(company.name(1), "hello", cod, goods));
    }
    let newest = company.letters(1)[0].id;
    company.does(1, "mail_take", &(newest, 7i64, good(PEBBLE, 1)));
    assert_eq!(company.errand(1, "mail_return", &newest).unwrap(), "not_returnable");
    company.world.run(2.0 * MAIL + 5.0);
    assert_eq!([0, 1].map(|who| company.collect(who)), [&["payment", "returned"][..], &["letter"]]);
    assert_eq!(
        [0, 1].map(|who| company.holdings(who)),
        [goods([("gold", 992), (PEBBLE, 4)]), goods([("gold", 993), (PEBBLE, 5)])]
    );
    company.close();
}

#[test]
fn mail_to_a_character_that_is_being_deleted_is_refused_or_comes_back() {
    // The command takes a tick to reach the store, so these straddle it.
    let outcomes = [0.0, 0.01, 0.02, 0.03, 0.04, 0.1].map(|head_start| {
        let mut company = Company::at_market(2);
        let delete = company.add_character(1, "Doomed");
        company.grant(0, BLADE, 1).unwrap();
        company.post(0, "mail_send", &("Doomed", "", 50i64, good(BLADE, 1)));
        company.world.run(head_start);
        assert!(company.world.call(STORE, delete).unwrap().is_some());
        company.world.run(0.3);
        let (denied, back) = (company.verdict(0), company.collect(0));
        let expected = if denied.is_some() { (Some("no_such_name"), 0, 1000) } else { (None, 1, 995) };
        assert_eq!(
            (denied.as_deref(), back.len(), company.holdings(0)),
            (expected.0, expected.1, goods([("gold", expected.2), (BLADE, 1)]))
        );
        company.close();
        denied.is_some()
    });
    assert!(outcomes.contains(&true) && outcomes.contains(&false), "{outcomes:?}");
}

#[test]
fn what_meets_a_full_bag_or_the_gold_cap_stays_in_the_mail() {
    let mut company = Company::at_market(2);
    company.grant(0, PEBBLE, 3).unwrap();
    company.grant(1, ANVIL, 16).unwrap();
    company.grant(1, "gold", i64::MAX - 1010).unwrap();
    company.does(0, "mail_send", &(company.name(1), "", 0i64, [good("gold", 11), good(PEBBLE, 3)].concat()));
    let (id, before) = (company.letters(1)[0].id, company.holdings(1));
    assert_eq!(company.errand(1, "mail_take", &(id, 0i64, good(PEBBLE, 1))).unwrap(), "bags_full");
    assert_eq!(company.errand(1, "mail_take", &(id, 0i64, good("gold", 11))).unwrap(), "too_much_gold");
    assert_eq!(company.holdings(1), before);
    company.does(1, "mail_take", &(id, 0i64, good("gold", 10)));
    assert_eq!(company.letters(1)[0].goods, [good("gold", 1), good(PEBBLE, 3)].concat());
    company.close();
}

#[test]
fn a_full_mailbox_is_paged_and_seems_the_same_as_being_ignored() {
    let mut company = Company::at_market(3);
    let (to, text) = (company.name(1), "語".repeat(240));
    (0..LETTERS).for_each(|_| company.does(0, "mail_send", &(&to, &text, 0i64, &good("", 0)[..0])));
    assert_eq!(
        company.errand(0, "mail_send", &(&to, "more", 0i64, good("gold", 1))).unwrap(),
        "mailbox_full"
    );
    let mut ids = Vec::new();
    while let page @ [_, ..] = &company.look::<Mailbox>(1, "mail_open", &(ids.len() as u32)).letters[..] {
        ids.extend(page.iter().map(|it| it.id));
    }
    assert!(ids.len() == LETTERS as usize && ids.is_sorted_by(|a, b| a > b));
    company.does(2, "ignore", &company.name(0));
    assert_eq!(
        company.errand(0, "mail_send", &(company.name(2), "hi", 0i64, good("gold", 1))).unwrap(),
        "mailbox_full"
    );
    assert_eq!(company.holdings(0), goods([("gold", 1000 - 5 * LETTERS)]));
    company.close();
}

#[test]
fn a_letter_to_all_reaches_each_who_existed_once() {
    let mut company = Company::at_market(2);
    for _ in 0..2 {
        let gift = Gift::Letter(
            None,
            "sorry".into(),
            [good("currency.laurel", 2), good("item.copper_blade", 1)].concat(),
        );
        company
            .world
            .call(STORE, Give { key: "outage".into(), terms: Default::default(), gift })
            .unwrap()
            .unwrap();
    }
    for who in 0..2 {
        assert_eq!([company.collect(who), company.collect(who)], [&["gift"][..], &[]]);
        let held = company.stored(who);
        assert!(
            held["currency.laurel"] == 2 && held.keys().any(|it| it.starts_with("item.copper_blade#")),
            "{held:?}"
        );
    }
    let late = company.world.enter(throng_net::wire::Credentials::Guest, super::game::PLAZA);
    company.members[0].client = late;
    company.world.run(0.1);
    assert_eq!(company.letters(0), []);
}
