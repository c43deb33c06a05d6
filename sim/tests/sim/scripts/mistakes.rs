//! Which scripts load, and what is said of those that do not.

use throng_sim::{Assets, Game, Plugins};

use super::{said, warnings};
use crate::host::Host;

/// A game small enough to load for each of many scripts.
const YARD: &str = "
    realm.default = { starting_map = 'yard', avatar = 'hero' }
    map.yard = { mesh = 'maps/yard.obj', entry = [0, 0, 0] }
    faction = { people = {}, beasts = {} }
    school.fire = {}
    buff.fury = { duration = 5 }
    spell.wither = { range = 9 }
    item.fang = {}
    avatar.hero = { faction = 'people', health = 100, speed = 5, respawn = 5 }
    mob.wolf = { faction = 'beasts', health = 100, speed = 5 }
";
const BOSS: &str = "
    mob.boss = { extends = 'wolf', notice_radius = 5, script = 'test' }
    spawn.boss = { map = 'yard', mob = 'boss', at = [1, 0, 0] }
";

fn load(more: &str, script: &str) -> Result<Game, String> {
    let (mesh, content) = ("v -4 0 -4\nv -4 0 4\nv 4 0 4\nv 4 0 -4\nf 1 2 3 4\n", [YARD, more].concat());
    let files = [("maps/yard.obj", mesh), ("content/game.toml", &content), ("scripts/test.rhai", script)];
    let assets = Assets::from_files(files.map(|(path, text)| (path.to_owned(), text)));
    Game::load(Plugins::stock(), assets).map_err(|error| error.to_string())
}

fn fight(script: &str) -> Result<Host, String> {
    let mut host = Host::on(load(BOSS, script)?, "yard", 1);
    host.join_as("hero", [0.0; 3]);
    host.run(20);
    Ok(host)
}

const HELPERS: &str = r#"fn enrage() { this.buff_self("fury"); } fn twice(n) { n * 2 }"#;

/// The body is on line 3, behind a condition, so that no trial run reaches it.
fn rarely(body: &str) -> String {
    format!("/* Two\r\nlines. */ {HELPERS} fn on_fight() {{ if this.level > 0 {{\r\n{body}\r\n}} }}")
}

/// Each script must be refused once, at this line, with these words.
fn assert_refused<'a>(line: usize, cases: impl IntoIterator<Item = (String, &'a str)>) {
    let wrong = cases.into_iter().filter_map(|(script, cause)| {
        let error = load("", &script).err().unwrap_or_default();
        let is_right = error.starts_with(&format!("scripts/test.rhai:{line}: ")) && error.contains(cause);
        (!is_right || error.lines().count() > 1)
            .then(|| format!("{script}\n  wanted {cause}\n  got {error}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

fn assert_lines_refused(cases: &[(&str, &str)]) {
    assert_refused(3, cases.iter().map(|&(body, cause)| (rarely(body), cause)));
}

#[test]
fn a_name_that_nothing_has_is_refused_with_the_fix() {
    assert_lines_refused(&[
        (r#"say("hi");"#, "there is no function `say`; write `this.say(text)`"),
        (r#"summon("wolf", 2);"#, "write `this.summon(mob, count)`"),
        ("foo(3);", "there is no function `foo`"),
        ("twcie(3);", "there is no function `twcie`; did you mean `twice`?"),
        ("sleep(1000);", "there is no function `sleep`"),
        ("timestamp();", "there is no function `timestamp`"),
        (r#"this.heal(Fn("twcie").call(1));"#, "did you mean `twice`?"),
        ("let f = |n| n; f(1);", "`f.call(...)`"),
        ("this.say(wrods);", "Undefined variable: wrods"),
        ("if health < 50 {}", "write `this.health`"),
        ("this.helth;", "`this` has no `helth`; did you mean `health`?"),
        ("let me = this; me.helth;", "`this` has no `helth`"),
        ("this.enrge();", "`this` has no `enrge`; did you mean `enrage`?"),
        ("this.enrage;", "write `this.enrage()`"),
        ("this.len();", "`this` has no `len`"),
        ("let list = [1]; list.psuh(2);", "there is no method `psuh`; did you mean `push`?"),
        ("let list = [1]; list.length;", "an array has no property `length`"),
        ("let odds = #{ low: 1 }; odds.high;", "a map has no property `high`"),
        ("[1].map(|n| foo(n));", "there is no function `foo`"),
        (r#"this.say(`${foo()}`);"#, "there is no function `foo`"),
        ("loop { break foo(); }", "there is no function `foo`"),
        ("switch this.level { 1 => foo(), _ => () }", "there is no function `foo`"),
        ("try { this.enrage(); } catch { foo(); }", "there is no function `foo`"),
        (r#"this.summon("wlof", 2);"#, "there is no mob called `wlof`; did you mean `wolf`?"),
        (r#"let kind = "wl" + "of"; this.summon(kind, 1);"#, "there is no mob called `wlof`"),
        (r#"try { this.summon("wlof", 1); } catch {}"#, "there is no mob called `wlof`"),
        (r#"this.cast("wihter");"#, "there is no spell called `wihter`; did you mean `wither`?"),
        (r#"this.buff_self("furry");"#, "there is no buff called `furry`"),
        (r#"this.damage("fier", 3);"#, "there is no school called `fier`"),
    ]);
}

#[test]
fn a_call_with_the_wrong_arguments_is_refused() {
    assert_lines_refused(&[
        ("this.health();", "`this.health` is a number, and takes no brackets"),
        ("this.say;", "write `this.say(text)`"),
        (r#"this.summon("wolf");"#, "`this.summon` takes 2 arguments"),
        ("twice(1, 2);", "`twice(n)` takes 1 argument, and is given 2"),
        ("this.enrage(1);", "`enrage()` takes 0 arguments, and is given 1"),
        ("let f = |a, b| a + b; f.call(1);", "takes 2 arguments, and is given 1"),
        ("max(this.level);", "there is no `max` that takes (a number)"),
        ("this.level.to_upper();", "there is no `to_upper` that takes (a number)"),
        (
            r#"this.summon("wolf", "2");"#,
            "the count of `this.summon(mob, count)` is a number, not text; write it without",
        ),
        (r#"summon(this, "wolf", "2");"#, "is a number, not text"),
        ("this.say(this.health / 2);", "is text, not a number"),
        ("this.say('a');", "is text, not a character"),
        (r#"let n = this.recall("n"); if n > 1 { this.say(n); }"#, "is text, not a number"),
        ("let n = 0; n += 1; this.say(n);", "is text, not a number"),
        ("for i in 0..this.level { this.say(i); }", "is text, not a number"),
        (r#"this.remember("done", true);"#, "is a number, not true or false"),
        (r#"this.heal(`${this.level}`);"#, "is a number, not text"),
        (r#"this.summon("wolf", 17);"#, "is 17, and must be from 0 to 16"),
        (r#"this.damage("fire", -5);"#, "is -5, and must be from 0 to 4294967295"),
        ("this.random(6, 1);", "needs the least first"),
        (&format!("this.remember({:?}, 1);", "n".repeat(65)), "has 65 bytes, and the limit is 64"),
    ]);
}

#[test]
fn what_cannot_be_done_with_a_value_is_refused() {
    assert_lines_refused(&[
        ("this.health = 100;", "`this.health` cannot be set; use `this.heal_self(points)`"),
        ("this.target_health -= 5;", "`this.target_health` cannot be set"),
        ("this.phase = 2;", r#"`this.remember("phase", number)`"#),
        ("this = 5;", "`this` cannot be replaced"),
        (r#"this["health"];"#, "`this` has no index"),
        ("enrage();", "`enrage` uses `this`, so call it as `this.enrage()`"),
        ("let f = || this.level; f.call();", "`this.call(f)`"),
        (r#"["a"].for_each(|| this.say("b"));"#, "here `this` is an element of the array"),
        ("this.heal(this.power / 0);", "it divides by zero"),
        ("let n = 0; this.heal(this.power % n);", "it divides by zero"),
        ("let n = this.power; n /= 2 - 2;", "it divides by zero"),
        ("this.heal(9223372036854775807 + 1);", "overflow"),
        (r#"this.heal(this.power * "2");"#, "`*` does not work on a number and text"),
        (r#"if this.health < "50" { this.enrage(); }"#, "`<` compares a number and text"),
        (r#"if this.recall("done") { this.enrage(); }"#, "a condition is true or false, not a number"),
        (r#"if !this.recall("done") { this.enrage(); }"#, "`!` does not work on a number"),
        ("for i in this.level { this.enrage(); }", "`for` cannot go through a number"),
        ("loop { this.enrage(); }", "this loop never ends"),
        ("this.heal(this.power * 1.5);", "no floats, so `1.5`"),
        (r#"this.say("é"); let n = .5;"#, "no floats, so `.5`"),
        ("let n = 2.5.floor();", "no floats, so `2.5`"),
        ("let n = 1e3;", "no floats, so `1e3`"),
        ("let = 3;", "variable"),
        (r#"eval("1");"#, "eval"),
        (r#"import "x";"#, "import"),
        (&format!("this{};", ".level.abs()".repeat(5000)), "complexity"),
    ]);
}

#[test]
fn speech_that_would_be_cut_is_refused_by_its_bytes() {
    let (full, half) = ("é".repeat(60), "a".repeat(60));
    let cut = "a text of 121 bytes is cut, since the limit of speech is 120";
    assert_lines_refused(&[
        (&format!(r#"this.say("{full}!");"#), cut),
        (&format!(r#"let words = "{full}!"; this.say(words);"#), cut),
        (&format!("this.say(`{half}${{this.level}}{half}`);"), cut),
        (&format!(r#"this.say("{half}" + this.level + "{half}");"#), cut),
        (&format!(r#"this.say(if this.level > 1 {{ "a" }} else {{ "{full}!" }});"#), cut),
        (&format!(r#"let lines = ["a", "{full}!"]; this.say(lines[this.random(0, lines.len() - 1)]);"#), cut),
        (&format!(r#"for line in ["a", "{full}!"] {{ this.say(line); }}"#), cut),
    ]);
    let host = fight(&rarely(&format!(r#"this.say("{full}");"#))).unwrap();
    assert_eq!((said(&host), warnings(&host)), (vec![full.clone()], vec![]));
    let apart = format!(
        r#"let a = ["", "{full}"]; let b = ["{full}", ""]; let i = this.level; this.say(a[i] + b[i]);"#
    );
    assert_eq!(said(&fight(&rarely(&apart)).unwrap()), [full]);
}

#[test]
fn a_hook_that_is_never_called_or_cannot_do_what_it_says_is_refused() {
    let cases = [
        ("fn on_thnik() {}", "`on_thnik()` is never called; did you mean `on_think`?"),
        ("fn onThink() {}", "did you mean `on_think`?"),
        ("fn think() {}", "did you mean `on_think`?"),
        ("fn can_acept() { false }", "did you mean `can_accept`?"),
        ("fn on_spawn() {}", "the hooks are on_effect, "),
        ("fn on_think(me) {}", "a hook has no parameters"),
        ("fn on_effect() { this.heal(this.level); }", "`this.level` is always 0 in on_effect"),
        (r#"fn on_effect() { this.cast("wither"); }"#, "`this.cast` does nothing in on_effect"),
        (r#"fn on_death() { this.cast("wither"); }"#, "`this.cast` does nothing in on_death"),
        (r#"fn on_think() { this.heal(this.holds("gold")); }"#, "`this.holds` is always 0 in on_think"),
        (
            r#"fn on_accept() { this.mark(); } fn mark() { this.remember("a", 1); }"#,
            "does nothing in on_accept",
        ),
        (r#"fn can_accept() { this.say("no"); false }"#, "`this.say` does nothing in can_accept"),
        (r#"fn can_accept() { this.holds("gold") }"#, "can_accept gives a number"),
        ("fn can_accept() { if this.level < 3 { return 0; } true }", "can_accept gives a number"),
        (r#"fn can_accept() { this.holds("item.fnag") > 0 }"#, "there is no item called `fnag`"),
        (r#"fn can_accept() { this.holds("fang") > 0 }"#, "did you mean `item.fang`?"),
        (r#"fn can_accept() { this.holds("items.fang") > 0 }"#, "did you mean `item.fang`?"),
        ("const N = 2; fn on_fight() { this.heal(N); }", "a function sees only its parameters"),
        (r#"say("hi"); fn on_fight() {}"#, "there is no function `say`"),
        ("fn unused() { this.health = 1; }", "`this.health` cannot be set"),
        ("fn on_fight() { this.heal(this.level); this.on_fight(); }", "`on_fight` calls itself without end"),
        (
            "fn on_fight() { let n = 0; while n >= 0 { n += 1; } }",
            "on_fight always fails: Too many operations",
        ),
        (r#"fn on_fight() { for i in 0..17 { this.say("a"); } }"#, "more than 16 actions"),
        (r#"fn on_fight() { throw "later"; }"#, "on_fight always fails"),
        (
            r#"fn on_fight() { this.call_up("wlof"); } fn call_up(mob) { this.summon(mob, 1); }"#,
            "no mob called `wlof`",
        ),
    ];
    assert_refused(2, cases.map(|(script, cause)| (format!("// A comment.\n{script}"), cause)));
    let error = load(BOSS, "fn on_effect() {}").err().unwrap();
    assert!(error.contains("scripts/test.rhai has no function on_fight or"), "{error}");
}

#[test]
fn what_can_work_loads_and_works() {
    // Each is the functions, the body of `on_fight`, and what that gives.
    let cases = [
        ("", r#""this.helth \" 1.5" /* this.x /* this.y */ */"#, "this.helth \" 1.5"),
        ("", r##"#"a " this.x"#"##, "a \" this.x"),
        ("", r#"`${this.random(1, 1)}, "${#{ a: 1, b: 2 }.a}" ${[1, 2][this.level]}`"#, "1, \"1\" 2"),
        (
            "",
            r#"this.summon("wo" + "lf", [1, 2][0],); this.heal(this.power + this.target_health); this.seconds"#,
            "0",
        ),
        ("", r#"say(this, "a"); random(this, 3, 3)"#, "3"),
        (
            "",
            r#"let s = " a,b "; s.trim(); s.replace(",", "-"); s.to_upper() + s.len + s.len() + s[0]"#,
            "A-B33a",
        ),
        ("", r#"let s = "wolves"; s.truncate(3); s += "f"; this.summon(s, 1); s.split("o").len()"#, "2"),
        ("", r#"let s = "wolf!"; pop(s); this.summon(s, 1); s.sub_string(1..3) + parse_int("4")"#, "ol4"),
        (
            "",
            "let a = [3, 1, 2]; a.push(4); a.sort(|x, y| y - x); a.filter(|n| n > 1).map(|n| n * 2).reduce(|s, n| s + n, 0)",
            "18",
        ),
        (
            "",
            "let a = [[1]]; a.for_each(|| this.push(2)); a[0].len + a[0][-1] + a.map(|| this.len())[0]",
            "6",
        ),
        ("", "let a = [#{ health: 1 }]; a.for_each(|| this.health = 5); a[0].health", "5"),
        ("", "let n = 0; let add = |by| n += by; add.call(2); call(add, 3); 10 / n", "2"),
        ("", r#"let n = 1; let f = || n = "a"; f.call(); this.say(n); n"#, "a"),
        ("", "let f = |n| this.level + n; this.call(f, 2)", "3"),
        ("", "let all = []; all.push(|| this.level); this.call(all[0])", "1"),
        ("", "let k = 2; let f = |a, b| a * b * k; f.curry(3).call(4)", "24"),
        ("", "let o = #{ n: 1, say: |by| this.n += by }; o.say(2); o.n", "3"),
        ("", r#"let m = #{}; m.a = 1; m["b"] = 2; m.a + m.b + m.keys().len()"#, "5"),
        ("", "let m = #{}; m[`k${this.level}`] = 2; m.k1", "2"),
        ("", r#"let m = #{ a: 1 }; if "b" in m { m.b } else if 3 !in [1] && "a" in "ab" { 7 }"#, "7"),
        ("", r#"let v = 1; v = "a"; this.say(v); let v = 2; this.heal(v); v"#, "2"),
        ("", r#"let v = (); for i in 0..2 { if v != () { this.say(v); } v = "a"; } v"#, "a"),
        ("", "let v = (); v?.len() ?? 4", "4"),
        ("", "let n = 0; if n == 0 { 1 } else { 10 / n }", "1"),
        ("", "let n = 0; let some = n > 0; if some { this.heal(10 / n); } 1", "1"),
        ("", r#"const ADDS = 0; if ADDS > 0 { this.summon("wolf", 20 / ADDS); } 1"#, "1"),
        ("", r#"let v = this.level; if type_of(v) == "string" { v.to_upper() } else { v }"#, "1"),
        ("", r#"for mob in ["", "wolf"] { if mob != "" { this.summon(mob, 1); } } 1"#, "1"),
        (
            "",
            r#"let s = ""; for (c, i) in "ab" { s += `${i}${c}`; } for i in range(4, 0, -2) { s += i; } s"#,
            "0a1b42",
        ),
        (
            "",
            "let n = 0; do { n += 1; } until n > 2; while n < 5 { n += 1; } loop { n += 1; if n > 6 { break n; } }",
            "7",
        ),
        ("", r#"switch this.level { 0 => "a", 1 if this.health > 50 => "b", 2..9 => 3, _ => "c" }"#, "b"),
        (
            "",
            "max(this.level, 2) ** 2 + (-this.level).abs() + (1 << this.level) + if 5[0] { 1 } else { 0 }",
            "8",
        ),
        ("", "if this.level in 1..=3 && this.level.is_odd && !(this.health < 1) { 1 }", "1"),
        ("", r#"let s = ""; try { foo(1 / 0); } catch (error) { s = error.error; } s"#, "ErrorArithmetic"),
        ("", r#"if is_def_fn("extra", 0) { extra() } else { print("a"); this.to_string() }"#, "this"),
        ("fn grow() { this.push(1); }", "let a = [1]; a.grow(); a.len", "2"),
        (r#"fn name() { this = "a"; }"#, "let v = 1; v.name(); this.say(v); v", "a"),
        (
            "fn f() { 1 } fn f(a) { a } fn len(a, b) { b }",
            "f() + f(2) + len(0, 3) + len([1]) + this.f()",
            "8",
        ),
        ("fn sum(n) { if n == 0 { 0 } else { n + sum(n - 1) } }", "sum(3)", "6"),
        ("fn down(n) { if n == 0 { return 0; } this.down(n - 1) }", "this.down(3)", "0"),
        ("fn say(a, b) { this.say(a + b); a }", r#"this.say("a", "b")"#, "a"),
        ("fn rank(own) { if own { this.level } else { 5 } }", "rank(false) + this.rank(true)", "6"),
        (
            r#"fn size() { if type_of(this) == "array" { this.len() } else { this.level } }"#,
            "this.size() + [1].size()",
            "2",
        ),
        ("fn int.size() { this } fn array.size() { this.len() }", "this.level.size() + [1].size()", "2"),
        ("fn twice(n) { n * 2 }", r#"[1].map(twice)[0] + Fn("twice").call(2) + Fn("abs").call(-1)"#, "7"),
        ("fn on_phase_1() { this.level }", "this.on_phase_1()", "1"),
        ("fn on_phase_1() { this.level }", "this.call(Fn(`on_phase_${this.level}`))", "1"),
        ("fn light() {} fn in_think() {} fn can_attack() {} fn fight() {}", "1", "1"),
        ("fn rank() { this.level } fn on_effect() { this.heal(this.rank()); }", "this.rank()", "1"),
        (r#"fn can_accept() { if this.holds("honour") < 1 { return false; } }"#, "1", "1"),
        (r#"fn mark(me) { me.remember("a", 4); }"#, r#"mark(this); this.recall("a")"#, "4"),
        ("", r#"let me = this; [2].map(|n| me.remember("a", n)); this.recall("a")"#, "2"),
    ];
    let wrong = cases.into_iter().filter_map(|(functions, body, gives)| {
        let script =
            format!("{functions}\nfn on_fight() {{ let result = {{ {body} }}; this.say(`${{result}}`); }}");
        let outcome = fight(&script).map(|host| (said(&host).pop(), warnings(&host).join("\n")));
        (outcome != Ok((Some(gives.into()), String::new()))).then(|| format!("{script}\n  {outcome:?}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn what_shows_only_in_a_fight_is_reported_with_its_line_and_costs_no_entity() {
    for (body, cause) in [
        ("while this.level > 0 {}", "Too many operations"),
        ("let x = 1 / (this.level - 1);", "Division by zero"),
        ("throw \"up\";", "up"),
        ("this.summon(`wolf${this.level}`, 1);", "there is no mob called `wolf1`"),
        ("let s = \"x\"; for i in 0..20 { s += s; }", "too large"),
        ("let a = [1]; for i in 0..20 { a += a; }", "too large"),
        ("this.on_fight();", "Stack overflow"),
        ("for i in 0..17 { this.say(\"a\"); }", "more than 16 actions"),
        ("for i in 0..17 { this.remember(`${i}`, 1); }", "can remember 16"),
        ("let n = 2; for i in 0..9 { n *= n; }", "overflow"),
        ("let s = \"\"; s.pad(120 + this.level, 'a'); this.say(s);", "a text of 121 bytes is cut"),
        ("this.summon(\"wolf\", 16 + this.level);", "it summons 17 mobs, and the limit is 16"),
    ] {
        let host = fight(&rarely(body)).unwrap();
        let [told] = warnings(&host)[..] else { panic!("{body}: {:?}", warnings(&host)) };
        // rhai gives the engine's limits no place, so they have the line of the function.
        let line =
            if ["Too many operations", "too large", "Stack overflow"].contains(&cause) { 2 } else { 3 };
        let is_told =
            told.starts_with(&format!("scripts/test.rhai:{line}: in on_fight: ")) && told.contains(cause);
        assert!(is_told, "{body}: {told}");
        assert_eq!((host.of_kind("mob.boss").len(), host.faults()), (1, vec![]));
    }
}
