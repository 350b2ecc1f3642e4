//! How long the prefixes of a cell are, or how narrow its networks, for `hit = "longest"`.

use std::collections::BTreeMap;

use rowmatch_grammar::cell::{self, Test, unquote};
use rowmatch_ir::{Comparison, Network};

use super::network;
use crate::diagnostic::Diagnostic;

/// What a column has that can be longer or shorter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Measured {
    Prefixes,
    Networks,
}

/// The greater one wins. A cell that passes any value has the least.
pub type Length = u128;

/// The items of a cell by their length. Those of one length are a cell again.
pub fn by_length(text: &str, measured: Measured) -> Result<BTreeMap<Length, String>, Diagnostic> {
    let mut items = Vec::new();
    if cell::is_any(text) {
        items.push((0, text.to_owned()));
    } else if add_items(&cell::parse(text)?, measured, &mut items).is_none() {
        let help = match measured {
            Measured::Prefixes => "write prefixes, as in `AB` or `AB, CD1`",
            Measured::Networks => "write networks or addresses, as in `10.0.0.0/8, 192.0.2.1`",
        };
        let message = "this test has no length for `hit = \"longest\"` to go by";
        return Err(Diagnostic::new(0..text.len(), message).with_help(help.to_owned()));
    }
    let mut cells = BTreeMap::<Length, String>::new();
    for (length, item) in items {
        cells.entry(length).and_modify(|cell| *cell += &format!(", {item}")).or_insert(item);
    }
    Ok(cells)
}

fn add_items(test: &Test<'_>, measured: Measured, items: &mut Vec<(Length, String)>) -> Option<()> {
    let narrowness = |Network { first, last }| !last.position().saturating_sub(first.position());
    match (test, measured) {
        (Test::List(tests) | Test::Any(tests), _) => {
            return tests.iter().try_for_each(|test| add_items(test, measured, items));
        }
        (Test::Value(operand), _) => {
            // A comma between digits is still inside the operand.
            let is_bare = unquote(operand.text).is_none();
            for item in operand.text.split(|mark| mark == ',' && is_bare) {
                let length = match measured {
                    _ if item.eq_ignore_ascii_case("null") => Length::MAX,
                    Measured::Prefixes => {
                        unquote(item).unwrap_or(item.into()).chars().count() as Length
                    }
                    Measured::Networks => narrowness(network::read(item).ok()?),
                };
                items.push((length, item.to_owned()));
            }
        }
        (Test::All(ends), Measured::Networks)
            if let [
                Test::Compare(Comparison::GreaterOrEqual, low),
                Test::Compare(Comparison::LessOrEqual, high),
            ] = ends[..] =>
        {
            let (first, last) =
                (network::read(low.text).ok()?.first, network::read(high.text).ok()?.last);
            items.push((
                narrowness(Network { first, last }),
                format!("[{}..{}]", low.text, high.text),
            ));
        }
        _ => return None,
    }
    Some(())
}
