//! Priority lists: which spell to cast next. Mobs, bots and balancing read the same lists, each through
//! a [`View`] of its own.
//!
//! A condition joins facts with `and`, `or`, `not` and brackets. A fact may be compared with a number,
//! and alone it means "is not zero": `target.health < 30 and not target.buff.burning`.

use std::{fmt, iter::Peekable};

use serde::Deserialize;

use crate::limits::{CONDITION_BYTES, CONDITION_DEPTH};

/// Whom a fact or a cast is about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Who {
    /// The caster.
    #[serde(rename = "self")]
    Myself,
    /// The enemy that it fights.
    #[default]
    Target,
    /// The living friend nearby with the least share of health, who may be the caster.
    Ally,
}

/// A number that a condition can ask for. About someone who is absent it is zero.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Fact {
    /// `WHO.health`, in percent.
    Health(Who),
    /// `self.mana`, in percent.
    Mana,
    /// `self.pool.NAME`, in points.
    Pool(String),
    /// `WHO.distance`, in metres.
    Distance(Who),
    /// `WHO.casting`: one during a cast time or a channel.
    Casting(Who),
    /// `WHO.buff.NAME`: its stacks.
    Stacks(Who, String),
    /// `WHO.remaining.NAME`: the seconds until that buff ends.
    Remaining(Who, String),
    /// `cooldown.NAME`: the seconds until that spell is ready.
    Cooldown(String),
    /// `enemies.METRES`: the living enemies within that distance of the caster.
    Enemies(f32),
    /// `time`: the seconds since the fight began.
    Time,
}

/// What a caster knows of its fight.
pub trait View {
    /// The value of a fact.
    fn fact(&self, fact: &Fact) -> f32;
    /// Whether the spell would begin now: it is known, ready, affordable, and its target is in reach.
    fn can_cast(&self, spell: &str, on: Who) -> bool;
}

/// One line of a list.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Priority {
    /// The `NAME` of a spell.
    pub spell: String,
    /// Whom to cast it on.
    #[serde(default)]
    pub on: Who,
    #[serde(default)]
    when: Option<Condition>,
}

impl Priority {
    /// A line without a condition.
    pub fn always(spell: &str, on: Who) -> Self {
        Self { spell: spell.to_owned(), on, when: None }
    }

    /// Whether its condition asks about what casting it may change.
    pub fn awaits_result(&self) -> bool {
        let is_changed = |fact: &&Fact| {
            matches!(fact, Fact::Stacks(..) | Fact::Remaining(..) | Fact::Health(Who::Ally | Who::Myself))
        };
        self.facts().iter().any(is_changed)
    }

    /// Its condition, as a file could write it.
    pub fn when(&self) -> Option<String> {
        self.when.as_ref().map(Condition::to_string)
    }

    /// Each number that its condition holds a fact to be above or below, in the order written.
    pub fn thresholds(&mut self) -> Vec<(&Fact, &mut f32)> {
        let (mut all, mut open) = (Vec::new(), Vec::from_iter(&mut self.when));
        while let Some(condition) = open.pop() {
            match condition {
                Condition::Compare(fact, number, [below, _, above]) if below != above => {
                    all.push((&*fact, number))
                }
                Condition::Compare(..) => {}
                Condition::Not(inner) => open.push(inner),
                Condition::All(parts) | Condition::Any(parts) => open.extend(parts.iter_mut().rev()),
            }
        }
        all
    }

    /// Every fact that its condition asks for.
    pub fn facts(&self) -> Vec<&Fact> {
        let (mut facts, mut open) = (Vec::new(), Vec::from_iter(&self.when));
        while let Some(condition) = open.pop() {
            match condition {
                Condition::Compare(fact, ..) => facts.push(fact),
                Condition::Not(inner) => open.push(inner),
                Condition::All(parts) | Condition::Any(parts) => open.extend(parts),
            }
        }
        facts
    }
}

/// Lines in order of preference.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(transparent)]
pub struct Priorities(Vec<Priority>);

impl Priorities {
    /// These spells in order, on the target, whenever they can be cast.
    pub fn of<'a>(spells: impl IntoIterator<Item = &'a str>) -> Self {
        spells.into_iter().map(|spell| Priority::always(spell, Who::Target)).collect()
    }

    /// Its lines.
    pub fn lines(&self) -> &[Priority] {
        &self.0
    }

    /// The first line whose spell can be cast and whose condition holds.
    pub fn choose(&self, view: &impl View) -> Option<&Priority> {
        self.0.iter().find(|line| {
            view.can_cast(&line.spell, line.on) && line.when.as_ref().is_none_or(|when| when.holds(view))
        })
    }
}

impl FromIterator<Priority> for Priorities {
    fn from_iter<I: IntoIterator<Item = Priority>>(lines: I) -> Self {
        Self(lines.into_iter().collect())
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
enum Condition {
    /// With whether it holds when the fact is less than the number, equal to it, and greater.
    Compare(Fact, f32, [bool; 3]),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

impl Condition {
    fn holds(&self, view: &impl View) -> bool {
        match self {
            Self::Compare(fact, number, holds) => {
                view.fact(fact).partial_cmp(number).is_some_and(|order| holds[(order as i8 + 1) as usize])
            }
            Self::Not(inner) => !inner.holds(view),
            Self::All(parts) => parts.iter().all(|part| part.holds(view)),
            Self::Any(parts) => parts.iter().any(|part| part.holds(view)),
        }
    }
}

impl fmt::Display for Who {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Myself => "self",
            Self::Target => "target",
            Self::Ally => "ally",
        })
    }
}

impl fmt::Display for Fact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Health(who) => write!(f, "{who}.health"),
            Self::Mana => write!(f, "self.mana"),
            Self::Pool(name) => write!(f, "self.pool.{name}"),
            Self::Distance(who) => write!(f, "{who}.distance"),
            Self::Casting(who) => write!(f, "{who}.casting"),
            Self::Stacks(who, name) => write!(f, "{who}.buff.{name}"),
            Self::Remaining(who, name) => write!(f, "{who}.remaining.{name}"),
            Self::Cooldown(name) => write!(f, "cooldown.{name}"),
            Self::Enemies(metres) => write!(f, "enemies.{metres}"),
            Self::Time => write!(f, "time"),
        }
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The parser makes an `Any` of each pair of brackets.
        let inner =
            |part: &Self| if matches!(part, Self::Any(_)) { format!("({part})") } else { part.to_string() };
        match self {
            Self::Compare(fact, 0.0, [true, false, true]) => fact.fmt(f),
            Self::Compare(fact, number, holds) => {
                let sign = ["", ">", "==", ">=", "<", "!=", "<="]
                    [holds.iter().fold(0, |sum, &it| 2 * sum + usize::from(it))];
                write!(f, "{fact} {sign} {number}")
            }
            Self::Not(part) => write!(f, "not {}", inner(part)),
            Self::All(parts) => f.write_str(&Vec::from_iter(parts.iter().map(inner)).join(" and ")),
            Self::Any(parts) => f.write_str(&Vec::from_iter(parts.iter().map(inner)).join(" or ")),
        }
    }
}

impl TryFrom<String> for Condition {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.len() > CONDITION_BYTES {
            return Err(format!("a condition has at most {CONDITION_BYTES} bytes"));
        }
        let mut words = words(&text).peekable();
        let condition = any(&mut words, CONDITION_DEPTH)?;
        words.next().map_or(Ok(condition), |word| Err(format!("`and` or `or` is missing before `{word}`")))
    }
}

fn words(mut text: &str) -> impl Iterator<Item = &str> {
    let sort = |letter: char| match letter {
        '(' | ')' => 0,
        '<' | '>' | '=' | '!' => 1,
        _ if letter.is_whitespace() => 2,
        _ => 3,
    };
    std::iter::from_fn(move || {
        text = text.trim_start();
        let first = sort(text.chars().next()?);
        let end =
            if first == 0 { 1 } else { text.find(|letter| sort(letter) != first).unwrap_or(text.len()) };
        let word;
        (word, text) = text.split_at(end);
        Some(word)
    })
}

fn any<'a>(words: &mut Peekable<impl Iterator<Item = &'a str>>, depth: usize) -> Result<Condition, String> {
    let mut choices = Vec::new();
    loop {
        let mut parts = vec![single(words, depth)?];
        while words.next_if_eq(&"and").is_some() {
            parts.push(single(words, depth)?);
        }
        choices.push(Condition::All(parts));
        if words.next_if_eq(&"or").is_none() {
            return Ok(Condition::Any(choices));
        }
    }
}

fn single<'a>(
    words: &mut Peekable<impl Iterator<Item = &'a str>>,
    depth: usize,
) -> Result<Condition, String> {
    let depth = depth.checked_sub(1).ok_or(format!("a condition nests at most {CONDITION_DEPTH} deep"))?;
    let fact = match words.next().ok_or("the condition ends too soon")? {
        "not" => return Ok(Condition::Not(Box::new(single(words, depth)?))),
        "(" => {
            let inner = any(words, depth)?;
            return words.next_if_eq(&")").map(|_| inner).ok_or("a `)` is missing".into());
        }
        word => fact(word).ok_or_else(|| {
            format!(
                "`{word}` is not a fact; there are time, cooldown.SPELL, enemies.METRES, self.mana, self.pool.NAME, \
                 and for self, target or ally: .health, .distance, .casting, .buff.NAME and .remaining.NAME"
            )
        })?,
    };
    let holds = match words.next_if(|word| word.starts_with(['<', '>', '=', '!'])) {
        None => return Ok(Condition::Compare(fact, 0.0, [true, false, true])),
        Some("<") => [true, false, false],
        Some("<=") => [true, true, false],
        Some("==" | "=") => [false, true, false],
        Some("!=") => [true, false, true],
        Some(">=") => [false, true, true],
        Some(">") => [false, false, true],
        Some(other) => return Err(format!("`{other}` is not a comparison")),
    };
    let word = words.next().ok_or("a number is missing at the end")?;
    let number = number(word.trim_end_matches('%')).ok_or_else(|| format!("`{word}` is not a number"))?;
    Ok(Condition::Compare(fact, number, holds))
}

fn number(word: &str) -> Option<f32> {
    word.parse().ok().filter(|number: &f32| number.is_finite())
}

fn fact(word: &str) -> Option<Fact> {
    let (first, rest) = word.split_once('.').unwrap_or((word, ""));
    let who = match (first, rest) {
        ("time", "") => return Some(Fact::Time),
        (_, "") => return None,
        ("cooldown", spell) => return Some(Fact::Cooldown(spell.into())),
        ("enemies", metres) => return number(metres).map(Fact::Enemies),
        ("self", "mana") => return Some(Fact::Mana),
        ("self", _) => Who::Myself,
        ("target", _) => Who::Target,
        ("ally", _) => Who::Ally,
        _ => return None,
    };
    match rest.split_once('.').unwrap_or((rest, "")) {
        ("health", "") => Some(Fact::Health(who)),
        ("distance", "") => Some(Fact::Distance(who)),
        ("casting", "") => Some(Fact::Casting(who)),
        (_, "") => None,
        ("pool", name) if who == Who::Myself => Some(Fact::Pool(name.into())),
        ("buff", name) => Some(Fact::Stacks(who, name.into())),
        ("remaining", name) => Some(Fact::Remaining(who, name.into())),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Hurt;

    impl View for Hurt {
        fn fact(&self, fact: &Fact) -> f32 {
            match fact {
                Fact::Health(Who::Myself) => 30.0,
                Fact::Stacks(Who::Target, name) if name == "огонь" => 2.0,
                Fact::Enemies(metres) => *metres,
                _ => 0.0,
            }
        }

        fn can_cast(&self, spell: &str, _: Who) -> bool {
            spell != "cooling"
        }
    }

    #[test]
    fn conditions_read_as_written() {
        for (text, holds) in [
            ("self.health<30", false),
            ("self.health <= 30%", true),
            ("self.health > 29.5 and self.health != 31", true),
            ("target.buff.огонь", true),
            ("not target.buff.огонь", false),
            ("target.buff.ice or enemies.2.5 == 2.5", true),
            ("time and time or self.health", true),
            ("time and (time or self.health)", false),
            ("not time >= 0 or not (ally.casting)", true),
        ] {
            let condition = Condition::try_from(text.to_owned()).unwrap();
            assert_eq!(condition.holds(&Hurt), holds, "{text}");
            assert_eq!(Condition::try_from(condition.to_string()), Ok(condition), "{text}");
        }
    }

    #[test]
    fn thresholds_can_be_moved() {
        let mut line = Priority::always("heal", Who::Ally);
        line.when =
            Condition::try_from("ally.health < 50 and not (ally.buff.a or time >= 3)".to_owned()).ok();
        line.thresholds().into_iter().zip([65.0, 4.5]).for_each(|(threshold, new)| *threshold.1 = new);
        assert_eq!(line.when().unwrap(), "ally.health < 65 and not (ally.buff.a or time >= 4.5)");
    }

    #[test]
    fn a_bad_condition_names_its_cause() {
        let (deep, long) = ("(".repeat(100), "time or ".repeat(100));
        for (text, cause) in [
            ("", "ends too soon"),
            ("target.helth < 3", "`target.helth` is not a fact"),
            ("target.mana", "is not a fact"),
            ("time => 3", "`=>` is not a comparison"),
            ("time < nan", "`nan` is not a number"),
            ("time <", "a number is missing"),
            ("(time", "`)` is missing"),
            ("time time", "missing before `time`"),
            (&deep, "nests at most"),
            (&long, "at most 512 bytes"),
        ] {
            let error = Condition::try_from(text.to_owned()).unwrap_err();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }

    #[test]
    fn the_first_line_that_can_be_cast_and_holds_is_chosen() {
        let mut list = Priorities::of(["cooling", "finisher", "heal", "filler"]);
        list.0[1].when = Condition::try_from("time > 5".to_owned()).ok();
        list.0[2].when = Condition::try_from("self.health < 50".to_owned()).ok();
        assert_eq!(list.choose(&Hurt).unwrap().spell, "heal");
        assert_eq!(list.0[2].facts(), [&Fact::Health(Who::Myself)]);
    }
}
