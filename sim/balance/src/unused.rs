//! What a study asked about and no fight used. Its figures would otherwise pass for "no difference".

use std::collections::BTreeMap;

use throng_sim::{Key, rules::AvatarDef};

use crate::{
    Error, iteration,
    lineup::Lineup,
    run::Run,
    summary::{Summary, is_same},
};

/// Fights in which one of several changes must show. The first nearly always tells.
const TRIES: u64 = 50;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Use {
    NotInList,
    NeverChosen,
    Cast,
}

/// Over all the cases, since a change to a mage rightly leaves a duel of warriors as it was.
#[derive(Default)]
pub(crate) struct Usage {
    /// By class and spell.
    spells: BTreeMap<(String, String), Use>,
    /// Whether each change, by the words for it, has shown in any fight.
    changes: BTreeMap<String, bool>,
}

impl Usage {
    pub(crate) fn note_spells(&mut self, lineup: &Lineup<'_>, summary: &Summary) {
        let (game, content) = (&lineup.game, lineup.game.content());
        for role in &lineup.roles {
            let spells = content.get(Key::<AvatarDef>::new(&role.class)).map_or(&[][..], AvatarDef::spells);
            for (key, name) in spells.iter().filter_map(|&key| Some((key, content.name(key)?))) {
                let level = game.show(&format!("spell.{name}")).and_then(|it| it.get("level")?.as_integer());
                let used = match role.lines.iter().any(|line| line.spell == key) {
                    _ if summary.has_cast(role.actor, name) => Use::Cast,
                    _ if level > Some(role.outfit.level.into()) => continue,
                    true => Use::NeverChosen,
                    false if role.has_own_priorities => continue,
                    false => Use::NotInList,
                };
                let known = self.spells.entry((role.class.clone(), name.to_owned())).or_insert(used);
                *known = if used > *known { used } else { *known };
            }
        }
    }

    pub(crate) fn note_change(&mut self, change: &str, has_shown: bool) {
        *self.changes.entry(change.to_owned()).or_default() |= has_shown;
    }

    pub(crate) fn warnings(&self) -> Vec<String> {
        let idle = self.changes.iter().filter(|(_, shown)| !**shown);
        let mut warnings = Vec::from_iter(idle.map(|(change, _)| {
            format!("{change} made no difference to any fight, so the scenario may not use it at all")
        }));
        let causes = [
            (Use::NotInList, "which its `priorities` leave out"),
            (Use::NeverChosen, "since something earlier in its list, or its condition, always ruled it out"),
        ];
        for (wanted, cause) in causes {
            let mut classes = BTreeMap::<_, Vec<_>>::new();
            for ((class, spell), _) in self.spells.iter().filter(|(_, used)| **used == wanted) {
                classes.entry(class).or_default().push(spell.as_str());
            }
            let warn = |(class, spells): (_, Vec<_>)| {
                format!("the {class} never cast {}, {cause}", spells.join(" or "))
            };
            warnings.extend(classes.into_iter().map(warn));
        }
        warnings
    }
}

impl Run<'_> {
    /// Of several `--set`, one may do nothing while the others hide that. So each is left out in turn.
    pub(crate) fn try_each_change(&mut self, whole: &Lineup<'_>) -> Result<(), Error> {
        let (study, plan) = (self.study, &self.study.plan);
        for (assignment, game) in &study.partial {
            let change = format!("--set {assignment}");
            if self.usage.changes.get(&change) == Some(&true) {
                continue;
            }
            // A change without which the scenario cannot be played has shown itself.
            let (without, mut has_shown) = (study.lineup(game, &self.case), false);
            for seed in (0..TRIES.min(plan.most)).map(|number| plan.seed_of(number)) {
                let row = |lineup: &Lineup<'_>| iteration::play(lineup, seed).map(|tally| tally.row(lineup));
                let with = row(whole)?;
                has_shown =
                    !without.as_ref().is_ok_and(|without| row(without).is_ok_and(|row| is_same(&row, &with)));
                if has_shown {
                    break;
                }
            }
            self.usage.note_change(&change, has_shown);
        }
        Ok(())
    }
}
