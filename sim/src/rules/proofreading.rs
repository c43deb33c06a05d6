//! Mistakes in a script that compile, and would show only in the fight that reaches them: a member that
//! `this` lacks, a wrong number of arguments, and a quoted name that is no resource.
//!
//! It reads the text, since rhai's syntax tree and lexer are outside its stable API.

use crate::Check;

/// Each member of `this`: the arguments of a method, and the kind of resource that the first names.
const MEMBERS: [(&str, Option<usize>, Option<&str>); 17] = [
    ("health", None, None),
    ("target_health", None, None),
    ("power", None, None),
    ("level", None, None),
    ("seconds", None, None),
    ("holds", Some(1), None),
    ("random", Some(2), None),
    ("recall", Some(1), None),
    ("remember", Some(2), None),
    ("damage", Some(2), Some("school")),
    ("heal", Some(1), None),
    ("heal_self", Some(1), None),
    ("buff", Some(1), Some("buff")),
    ("buff_self", Some(1), Some("buff")),
    ("summon", Some(2), Some("mob")),
    ("say", Some(1), None),
    ("cast", Some(1), Some("spell")),
];

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    Word(&'a str),
    /// In double quotes, without escapes.
    Quoted(&'a str),
    /// Any other text.
    Text,
    Mark(char),
}
use Token::{Mark, Quoted, Text, Word};

/// The length of a text up to and with the first of `ends` that no backslash escapes.
fn text_length(rest: &str, ends: &[&str], escapes: bool) -> usize {
    let mut letters = rest.char_indices();
    while let Some((at, letter)) = letters.next() {
        if let Some(end) = ends.iter().find(|end| rest[at..].starts_with(**end)) {
            return at + end.len();
        } else if escapes && letter == '\\' {
            letters.next();
        }
    }
    rest.len()
}

/// The length of the rest of a block comment. They nest.
fn comment_length(rest: &str) -> usize {
    let (mut length, mut depth) = (0, 1);
    while depth > 0 && length < rest.len() {
        length += text_length(&rest[length..], &["/*", "*/"], false);
        depth += if rest[..length].ends_with("/*") { 1 } else { -1 };
    }
    length
}

/// The tokens of a script that compiles, and the line of each. The `${` of a template counts as a brace.
fn tokens(source: &str) -> (Vec<Token<'_>>, Vec<usize>) {
    let (mut tokens, mut lines, mut line, mut rest) = (Vec::new(), Vec::new(), 1, source);
    // For each open brace, whether a template goes on after it.
    let mut braces = Vec::new();
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    while let Some(letter) = rest.chars().next() {
        let after = &rest[letter.len_utf8()..];
        let (length, found): (usize, &[Token<'_>]) = match letter {
            '/' if after.starts_with('/') => (rest.find('\n').unwrap_or(rest.len()), &[]),
            '/' if after.starts_with('*') => (2 + comment_length(&rest[2..]), &[]),
            '\'' => (1 + text_length(after, &["'"], true), &[Text]),
            '"' => {
                let length = text_length(after, &["\""], true);
                let plain = after[..length].strip_suffix('"').filter(|text| !text.contains('\\'));
                (1 + length, &[plain.map_or(Text, Quoted)])
            }
            '#' if after.trim_start_matches('#').starts_with('"') => {
                let opening = rest.len() - rest.trim_start_matches('#').len() + 1;
                let end = format!("\"{}", &rest[..opening - 1]);
                (opening + text_length(&rest[opening..], &[&end], false), &[Text])
            }
            '`' | '}' if letter == '`' || braces.pop() == Some(true) => {
                let length = 1 + text_length(after, &["`", "${"], false);
                let opens = rest[..length].ends_with("${");
                braces.extend(opens.then_some(true));
                match (letter, opens) {
                    ('`', true) => (length, &[Text, Mark('{')]),
                    (_, false) if letter == '}' => (length, &[Mark('}')]),
                    _ => (length, &[Text]),
                }
            }
            _ if is_word(letter) => {
                let length = rest.find(|letter| !is_word(letter)).unwrap_or(rest.len());
                (length, &[Word(&rest[..length])])
            }
            _ if letter.is_whitespace() => (letter.len_utf8(), &[]),
            _ => {
                braces.extend((letter == '{').then_some(false));
                (letter.len_utf8(), &[Mark(letter)])
            }
        };
        tokens.extend(found);
        lines.resize(tokens.len(), line);
        line += rest[..length].matches('\n').count();
        rest = &rest[length..];
    }
    (tokens, lines)
}

/// How many arguments these tokens begin with, if they begin with a bracket.
fn arguments(tokens: &[Token<'_>]) -> Option<usize> {
    let (mut depth, mut count, mut begins) = (0, 0, true);
    for &token in tokens.strip_prefix(&[Mark('(')])? {
        if depth == 0 {
            if token == Mark(')') {
                break;
            }
            count += usize::from(begins);
            begins = token == Mark(',');
        }
        match token {
            Mark('(' | '[' | '{') => depth += 1,
            Mark(')' | ']' | '}') => depth -= 1,
            _ => {}
        }
    }
    Some(count)
}

/// Whether `this` may be something else somewhere: in a closure, or in a function called on another value.
fn rebinds_this(tokens: &[Token<'_>], functions: &[&str]) -> bool {
    tokens.windows(3).any(|window| match *window {
        [Mark('(' | ',' | '=' | ':' | '['), Mark('|'), _] | [Word("Fn"), Mark('('), _] => true,
        [receiver, Mark('.'), Word(name)] => receiver != Word("this") && functions.contains(&name),
        _ => false,
    })
}

/// `functions` are those that the script defines.
pub(super) fn proofread(check: &mut Check<'_>, file: &str, source: &str, functions: &[&str]) {
    let (tokens, lines) = tokens(source);
    let is_certain = !rebinds_this(&tokens, functions);
    for (at, &line) in lines.iter().enumerate() {
        let [Word("this"), Mark('.'), Word(name), rest @ ..] = &tokens[at..] else { continue };
        let cause = match MEMBERS.iter().find(|member| member.0 == *name) {
            _ if functions.contains(name) => None,
            None if is_certain => {
                let known: Vec<_> = MEMBERS.iter().map(|member| member.0).chain(functions.to_vec()).collect();
                Some(format!("`this` has no `{name}`{}", throng_text::choices(name, &known)))
            }
            Some(&(_, wanted, _)) if is_certain && arguments(rest) != wanted => Some(match wanted {
                None => format!("`this.{name}` is a number, and takes no brackets"),
                Some(1) => format!("`this.{name}` takes 1 argument"),
                Some(count) => format!("`this.{name}` takes {count} arguments"),
            }),
            Some(&(_, _, kind)) => match (rest, kind) {
                ([Mark('('), Quoted(text), Mark(',' | ')'), ..], Some(kind)) => check.absence(kind, text),
                ([Mark('('), Quoted(asset), Mark(')'), ..], None) if *name == "holds" => {
                    let resource = asset.split_once('.').filter(|it| ["item", "quest"].contains(&it.0));
                    resource.and_then(|(kind, name)| check.absence(kind, name))
                }
                _ => None,
            },
            None => None,
        };
        cause.into_iter().for_each(|cause| check.fail_in(file, Some(line), cause));
    }
}
