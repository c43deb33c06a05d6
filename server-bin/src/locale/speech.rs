//! Finds what a script may say.

use rhai::{ASTNode, Engine, Expr, OptimizationLevel, Stmt};

/// The strings that it gives to `say`, and any other of several words, which may get there by a variable.
/// A string that is only a part of what is said can never be looked up, so it is left out.
pub(super) fn lines(script: &str) -> Vec<String> {
    let (mut engine, mut found) = (Engine::new_raw(), Vec::new());
    engine.set_optimization_level(OptimizationLevel::None);
    // The rules have compiled it within their own limits.
    engine.set_max_expr_depths(0, 0);
    if let Ok(ast) = engine.compile(script) {
        ast.walk(&mut |path| {
            if let [parents @ .., ASTNode::Expr(Expr::StringConstant(text, at))] = path {
                found.extend(is_line(text, parents).then(|| (at.line(), text.to_string())));
            }
            true
        });
    }
    // Functions are walked in the order of their hashes, which differs between runs.
    found.sort();
    found.into_iter().map(|(_, line)| line).collect()
}

/// Whether a string is a whole line.
fn is_line(text: &str, parents: &[ASTNode<'_>]) -> bool {
    let call = parents.iter().rev().find_map(|parent| match parent {
        ASTNode::Expr(Expr::FnCall(call, _) | Expr::MethodCall(call, _)) => Some(Some(call)),
        ASTNode::Stmt(Stmt::FnCall(call, _)) => Some(Some(call)),
        ASTNode::Expr(Expr::InterpolatedString(..)) => Some(None),
        _ => None,
    });
    match call {
        Some(Some(call)) if call.name == "say" => true,
        Some(call) if call.is_none_or(|call| call.op_token.is_some() || call.name == "print") => false,
        _ => text.trim().contains(' '),
    }
}

#[test]
fn whole_lines_are_found_and_names_and_parts_are_not() {
    let script = r#"
        fn on_fight() { this.say("Halt!"); this.cast("soul_storm"); }
        fn on_think() {
            let taunts = ["Too slow.", "Is that \"all\"?"]; // this.say("Not said.");
            this.say(if this.recall("phase") == 1 { "Run!" } else { taunts[0] });
            this.say("I have " + this.health + ` of my ${this.seconds} left`);
        }"#;
    assert_eq!(lines(script), ["Halt!", "Is that \"all\"?", "Too slow.", "Run!"]);
}
