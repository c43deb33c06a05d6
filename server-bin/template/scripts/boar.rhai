// A mob's script has any of on_fight, on_think, on_reset and on_death.

fn on_fight() {
    this.say("Hrumph!");
}
