//! The names that a cell refers to, found without knowing any type.

use rowmatch_grammar::cell::{self, unquote};

use super::membership::Membership;
use super::operand::leading_name;
use crate::check::feel::SUBJECT;
use crate::check::{self, Dialect};

/// Those of the known names that a test refers to. A word without quotes counts, even where it
/// turns out to be text.
pub fn mentions(test: &str, dialect: Dialect, is_known: &dyn Fn(&str) -> bool) -> Vec<String> {
    // FEEL reads a cell with `?` as a whole.
    let is_whole = dialect == Dialect::Feel && test.contains(SUBJECT);
    let mut names = if is_whole { check::mentions(test, dialect, is_known) } else { Vec::new() };
    let Ok(test) = cell::parse(test) else { return names };
    test.each_operand(&mut |operand| {
        let sides = Membership::of(operand.text).map(|written| [written.sought, written.list]);
        if unquote(operand.text).is_none() {
            for text in sides.into_iter().flatten().chain([operand.text]) {
                names.extend(mentions_in_value(text, dialect, is_known));
            }
        }
    });
    names.sort_unstable();
    names.dedup();
    names
}

/// The same for a column's subject or an action, either of which may be a name of any characters.
pub fn mentions_in_value(
    text: &str,
    dialect: Dialect,
    is_known: &dyn Fn(&str) -> bool,
) -> Vec<String> {
    if is_known(text) {
        return vec![text.to_owned()];
    }
    let mut names = check::mentions(text, dialect, is_known);
    let owner = leading_name(text, is_known).filter(|owner| !names.iter().any(|it| it == owner));
    names.extend(owner.map(str::to_owned));
    names
}
