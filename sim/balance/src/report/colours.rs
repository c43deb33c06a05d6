//! Which of the style sheet's colours each team and actor is drawn in. One that is named for a colour has it.

use super::Outcome;

/// The style sheet's `c0` and up.
const NAMES: [&str; 8] = ["blue", "orange", "green", "pink", "purple", "red", "cyan", "yellow"];
/// For what is nobody's.
pub(crate) const GREY: usize = NAMES.len();

fn named(name: &str) -> Option<usize> {
    let words = || name.split(|letter: char| !letter.is_alphabetic());
    NAMES.iter().position(|colour| words().any(|word| word.eq_ignore_ascii_case(colour)))
}

pub(crate) struct Colours {
    pub(crate) teams: Vec<usize>,
    pub(crate) actors: Vec<usize>,
}

impl Colours {
    /// A team's first actor has the team's colour. The others take those that no name claims, in turn.
    pub(crate) fn of(Outcome { teams, actors, .. }: &Outcome) -> Self {
        let names = teams.iter().map(|team| &team.name).chain(actors.iter().map(|actor| &actor.name));
        let claimed = Vec::from_iter(names.filter_map(|name| named(name)));
        let mut free = (0..NAMES.len()).filter(|colour| !claimed.contains(colour)).cycle();
        let mut next = || free.next().unwrap_or(GREY);
        let first_of = |team: &str| actors.iter().position(|actor| actor.team == team);
        let of_team = |name: &str| named(name).or_else(|| named(&actors[first_of(name)?].name));
        let of_teams = Vec::from_iter(teams.iter().map(|team| of_team(&team.name).unwrap_or_else(&mut next)));
        let mut of_actors = Vec::new();
        for (place, actor) in actors.iter().enumerate() {
            let led =
                teams.iter().position(|team| first_of(&team.name) == Some(place)).map(|team| of_teams[team]);
            let own = named(&actor.name).filter(|colour| !of_actors.contains(colour));
            of_actors.push(own.or(led).unwrap_or_else(&mut next));
        }
        Self { teams: of_teams, actors: of_actors }
    }
}
