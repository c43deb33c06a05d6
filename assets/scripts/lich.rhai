// The lich fights in three phases. Its priority list does the plain fighting; this adds the rest.

fn on_fight() {
    this.say("Who wakes me?");
    this.remember("phase", 1);
}

fn on_think() {
    let phase = this.recall("phase");
    if phase == 1 && this.health <= 70 {
        this.remember("phase", 2);
        this.say("Rise, and hold them!");
        this.summon("skeleton", 2);
    }
    if phase == 2 && this.health <= 35 {
        this.remember("phase", 3);
        this.say("Then we all go down together.");
    }
    // In the last phase, or when the fight drags on, it grows stronger with each storm.
    if (phase == 3 || this.seconds >= 180) && this.seconds >= this.recall("next_storm") {
        this.remember("next_storm", this.seconds + 12);
        this.buff_self("last_rites");
        this.cast("soul_storm");
    }
}

fn on_reset() {
    this.say("Sleep, then.");
}

fn on_death() {
    this.say("At last... quiet.");
}
