use throng_social::auction::{Auctions, Listing, OwnAuctions};
use throng_social::limits::{LISTINGS, PAGE};

use super::company::{Company, PEBBLE, goods};
use super::market::{AUCTION, BLADE};

/// Member 0 lists the blade, from 100 gold or for 400 at once.
fn auction(count: usize) -> (Company, i64) {
    let mut company = Company::at_market(count);
    company.grant(0, BLADE, 1).unwrap();
    company.does(0, "auction_sell", &(&BLADE["item.".len()..], 1u32, 100i64, 400i64, AUCTION));
    let listing = company.look::<OwnAuctions>(0, "auction_mine", &()).selling[0].id;
    (company, listing)
}

fn search(
    company: &mut Company,
    (text, category): (&str, &str),
    levels: [u32; 2],
    price: i64,
) -> Vec<Listing> {
    let (mut all, mut after) = (Vec::new(), String::new());
    loop {
        let Auctions { listings, next } =
            company.look(0, "auction_search", &(text, category, levels, price, after));
        assert!(listings.len() <= PAGE);
        all.extend(listings);
        if next.is_empty() {
            return all;
        }
        after = next;
    }
}

#[test]
fn the_highest_bid_wins_at_the_end_and_the_others_come_back() {
    let (mut company, listing) = auction(3);
    for (who, gold, code) in [
        (0, 100i64, Some("yourself")),
        (1, 99, Some("bid_too_low")),
        (1, 100, None),
        (2, 104, Some("bid_too_low")),
        (2, 400, Some("bad_price")),
        (2, 105, None),
    ] {
        assert_eq!(company.errand(who, "auction_bid", &(listing, gold)).as_deref(), code, "{gold}");
    }
    assert_eq!(company.errand(0, "auction_cancel", &listing).unwrap(), "has_bid");
    assert_eq!(company.look::<OwnAuctions>(2, "auction_mine", &()).bidding[0].next_bid, 111);
    company.world.run(AUCTION.into());
    assert_eq!([0, 1, 2].map(|who| company.collect(who)), [["sold"], ["outbid"], ["won"]]);
    let expected =
        [goods([("gold", 1000 - 2 + 105 - 6)]), goods([("gold", 1000)]), goods([("gold", 895), (BLADE, 1)])];
    assert_eq!([0, 1, 2].map(|who| company.holdings(who)), expected);
    company.close();
}

#[test]
fn of_two_buy_outs_at_once_one_pays_and_gets_it() {
    let (mut company, listing) = auction(3);
    assert_eq!(company.errand(1, "auction_buy", &(listing, 399i64)).unwrap(), "bad_price");
    [1, 2].into_iter().for_each(|who| company.post(who, "auction_buy", &(listing, 400i64)));
    company.world.run(0.3);
    let mut ends = [1, 2].map(|who| (company.verdict(who), company.collect(who), company.holdings(who)));
    ends.sort();
    let won = (None, vec!["won".into()], goods([("gold", 600), (BLADE, 1)]));
    assert_eq!(ends, [won, (Some("no_such_listing".into()), vec![], goods([("gold", 1000)]))]);
    assert_eq!((company.collect(0).len(), company.holdings(0)["gold"]), (1, 1000 - 2 + 380));
    company.close();
}

#[test]
fn a_bid_at_the_end_wins_or_costs_nothing() {
    let outcomes = [-0.5, -0.4, -0.37, -0.34, -0.3, 0.0, 0.5].map(|late| {
        let (mut company, listing) = auction(2);
        company.world.run(f64::from(AUCTION) + late);
        let denied = company.errand(1, "auction_bid", &(listing, 200i64));
        company.world.run(3.0);
        (0..2).for_each(|who| _ = company.collect(who));
        let expected = match denied.as_deref() {
            None => [goods([("gold", 998 + 190)]), goods([("gold", 800), (BLADE, 1)])],
            Some("no_such_listing") => [goods([("gold", 998), (BLADE, 1)]), goods([("gold", 1000)])],
            other => panic!("{other:?}"),
        };
        assert_eq!([0, 1].map(|who| company.holdings(who)), expected);
        company.close();
        denied.is_some()
    });
    assert!(outcomes.is_sorted() && !outcomes[0] && outcomes[6], "{outcomes:?}");
}

#[test]
fn a_sale_to_one_at_the_gold_cap_waits_in_the_mail() {
    let (mut company, listing) = auction(2);
    company.grant(0, "gold", i64::MAX - 998).unwrap();
    company.does(1, "auction_buy", &(listing, 400i64));
    let letter = company.letters(0).remove(0);
    assert_eq!(company.errand(0, "mail_take", &(letter.id, 0i64, &letter.goods)).unwrap(), "too_much_gold");
    company.grant(0, "gold", -380).unwrap();
    assert_eq!((company.collect(0).len(), company.holdings(0)["gold"]), (1, i64::MAX));
    company.close();
}

#[test]
fn a_search_pages_through_what_matches_by_item_and_by_the_price_of_one() {
    let (mut company, listing) = auction(3);
    company.grant(0, "item.bone_staff", 1).unwrap();
    company.does(0, "auction_sell", &("bone_staff", 1u32, 50i64, 0i64, AUCTION));
    for who in [1, 2] {
        company.grant(who, PEBBLE, 50).unwrap();
        (0..LISTINGS).for_each(|it| {
            company.does(who, "auction_sell", &("pebble", 2u32, 1i64, 2 + it * 7 % 20 * 2, AUCTION))
        });
    }
    assert_eq!(
        company.errand(1, "auction_sell", &("pebble", 1u32, 1i64, 0i64, AUCTION)).unwrap(),
        "too_many"
    );
    assert_eq!(
        company.errand(0, "auction_sell", &("pebble", 1u32, 1i64, 0i64, 21u32)).unwrap(),
        "bad_duration"
    );

    let all = search(&mut company, ("", ""), [0, 0], 0);
    let prices = Vec::from_iter(all[2..].iter().map(|it| it.buyout / 2));
    assert_eq!(
        (&*all[0].item, all[1].id, prices),
        ("bone_staff", listing, (1..=20).flat_map(|it| [it; 2]).collect())
    );
    for (words, levels, price, count) in [
        (("COPPER bl", ""), [0, 0], 0, 1),
        (("", "hand"), [0, 0], 0, 2),
        (("", "hand"), [3, 9], 0, 1),
        (("", "hand"), [0, 2], 399, 0),
        (("", "other"), [0, 0], 13, 26),
        (("%", ""), [0, 0], 0, 0),
    ] {
        assert_eq!(search(&mut company, words, levels, price).len(), count, "{words:?} {levels:?} {price}");
    }
    company.does(0, "auction_cancel", &listing);
    assert_eq!(company.collect(0), ["unsold"]);
    company.close();
}
