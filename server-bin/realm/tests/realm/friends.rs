//! Friends and leaderboards.

use throng_social::friends::Friends;
use throng_social::leaderboard::Leaderboard;

use super::company::Company;

fn shown(company: &mut Company, who: usize) -> Vec<(String, bool, String)> {
    let friends = company.take::<Friends>(who).pop().expect("it was shown no list").friends;
    friends.into_iter().map(|it| (it.state, it.online, it.map)).collect()
}

#[test]
fn only_one_who_has_agreed_is_shown_as_online() {
    let mut company = Company::at_market(2);
    (0..2).for_each(|who| company.send(who, "friends_open", &()));
    company.does(0, "friend_add", &company.name(1));
    let one = |state: &str, online, map: &str| vec![(state.to_owned(), online, map.to_owned())];
    assert_eq!([0, 1].map(|who| shown(&mut company, who)), [one("asked", false, ""), one("asks", false, "")]);
    company.does(1, "friend_add", &company.name(0));
    assert_eq!(shown(&mut company, 0), one("friend", true, "plaza"));
    company.teleport(1, "meadow", None);
    company.world.run(1.0);
    assert_eq!(shown(&mut company, 0), one("friend", true, "meadow"));
    company.world.hang_up(company.members[1].client);
    company.world.run(1.5);
    assert_eq!(shown(&mut company, 0), one("friend", false, ""));
    company.does(0, "friend_remove", &company.name(1));
    assert_eq!(shown(&mut company, 0), []);
}

#[test]
fn a_leaderboard_ranks_by_score() {
    let mut company = Company::at_market(3);
    company.grant(0, "score.champions", 3).unwrap();
    company.grant(1, "score.champions", 8).unwrap();
    let boards = [0, 1, 2].map(|who| company.look::<Leaderboard>(who, "leaderboard_open", &"champions"));
    assert_eq!(boards.each_ref().map(|it| (it.rank, it.score)), [(2, 3), (1, 8), (0, 0)]);
    assert_eq!(
        Vec::from_iter(boards[2].rows.iter().map(|it| it.name.clone())),
        [company.name(1), company.name(0)]
    );
    assert_eq!(company.look::<Leaderboard>(0, "leaderboard_open", &"\0").rows, []);
}
