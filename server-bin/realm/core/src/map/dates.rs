//! Tells avatars the hour, for what comes round each day.

use throng_kernel::Date;
use throng_runtime::Time;
use throng_schema::EntityId;

use super::instance::Instance;

fn hours(now: Time) -> u32 {
    (now.0.as_secs() / 3600) as u32
}

impl Instance {
    pub(super) fn tell_date(&mut self, now: Time, avatar: EntityId) {
        let date = Date { hours: hours(now) };
        self.inputs.extend(self.resources.game.get().message_if_registered(avatar, &date));
    }

    /// Each heartbeat.
    pub(super) fn follow_date(&mut self, now: Time) {
        if std::mem::replace(&mut self.hours, hours(now)) != hours(now) {
            let avatars = Vec::from_iter(self.residents.keys().filter_map(|&it| self.avatar_of(it)));
            avatars.into_iter().for_each(|avatar| self.tell_date(now, avatar));
        }
    }
}
