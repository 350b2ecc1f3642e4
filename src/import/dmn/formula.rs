//! Puts formulas together from others, so that each part keeps its meaning.

use rowmatch_grammar::cell::quote;
use rowmatch_grammar::feel::{self, Syntax, is_plain_name};

/// A name as a formula has it.
pub fn spelt(name: &str) -> String {
    if is_plain_name(name) { name.into() } else { format!("`{name}`") }
}

/// Whether `formula` is one name.
pub fn is_name(formula: &str) -> bool {
    feel::parse(formula, &|_| false).is_ok_and(|it| matches!(it.syntax(it.root()), Syntax::Name(_)))
}

/// Every name in a formula that spells its names out.
pub fn names(formula: &str) -> Vec<String> {
    feel::all_names(formula, &|_| false)
}

/// `formula` in a form that any operator can be put beside.
pub fn operand(formula: &str) -> String {
    use Syntax::*;
    let is_whole = feel::parse(formula, &|_| false).is_ok_and(|tree| {
        let root = tree.syntax(tree.root());
        matches!(
            root,
            Literal(_) | Name(_) | Member(..) | Filter(_) | Call(..) | List(_) | Context(_)
        )
    });
    if is_whole { formula.into() } else { format!("({formula})") }
}

pub fn member(owner: &str, name: &str) -> String {
    format!("{}.{}", operand(owner), spelt(name))
}

/// The condition that `value` passes unary tests, which may end in a comment.
pub fn passes(value: &str, tests: &str) -> String {
    format!("{} in ({tests}{})", operand(value), if tests.contains("//") { "\n" } else { "" })
}

/// Whether a formula is fit to be repeated.
pub fn is_short(formula: &str) -> bool {
    !formula.contains(['(', '[', '{', '\n'])
}

/// `value`, which fails with the reason `why` unless it meets the `condition` on it.
pub fn asserted(value: &str, why: &str, condition: impl FnOnce(&str) -> String) -> String {
    let is_short = is_short(value);
    let name = if is_short { value } else { "value" };
    let checked = format!("assert({name}, {}, {})", condition(name), quote(why));
    if is_short { checked } else { applied(&[("value".into(), value.into())], &checked) }
}

/// `body` with each of some names bound to a formula. The formulas do not see the names.
pub fn applied(bindings: &[(String, String)], body: &str) -> String {
    let (names, values): (Vec<_>, Vec<_>) = bindings.iter().cloned().unzip();
    format!("(function({}) {body})({})", names.join(", "), values.join(", "))
}

/// A context in which each entry sees those before it.
pub fn context(entries: &[(String, String)]) -> String {
    let key = |key: &str| if is_plain_name(key) { key.into() } else { quote(key) };
    let entries = entries.iter().map(|(name, value)| format!("{}: {value}", key(name)));
    format!("{{{}}}", Vec::from_iter(entries).join(", "))
}

/// A context whose entries do not see each other.
pub fn record(entries: &[(String, String)]) -> String {
    let mut hidden = hashbrown::HashSet::new();
    let is_captured = entries.iter().any(|(key, value)| {
        let is_captured = names(value).iter().any(|name| hidden.contains(name));
        hidden.extend((spelt(key) != *value).then_some(key));
        is_captured
    });
    match is_captured {
        true => format!("context merge({})", list(entries.chunks(1).map(context))),
        false => context(entries),
    }
}

/// `result`, which sees the `entries`.
pub fn with(mut entries: Vec<(String, String)>, result: String) -> String {
    let mut key = String::from("result");
    while result.contains(&key) || entries.iter().any(|entry| entry.0 == key) {
        key.push('_');
    }
    entries.push((key.clone(), result));
    format!("{}.{key}", context(&entries))
}

/// A function that may call itself as `name`.
pub fn recursive(name: &str, function: String) -> String {
    format!("{}.{}", context(&[(name.into(), function)]), spelt(name))
}

pub fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", Vec::from_iter(items).join(", "))
}
