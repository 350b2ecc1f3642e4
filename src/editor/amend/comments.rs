//! Puts back the comments that went with a value which is no longer there.

use std::ops::Range;

use hashbrown::HashMap;
use toml_parser::Source;
use toml_parser::lexer::TokenKind;

fn spans(text: &str, kind: TokenKind) -> impl Iterator<Item = Range<usize>> {
    let tokens = Source::new(text).lex().filter(move |token| token.kind() == kind);
    tokens.map(|token| token.span().start()..token.span().end())
}

/// `new` with each comment that only `old` has, on a line of its own where the two first differ.
pub fn restore(old: &str, new: &str) -> String {
    let mut kept = HashMap::<&str, usize>::new();
    for span in spans(new, TokenKind::Comment) {
        *kept.entry(&new[span]).or_default() += 1;
    }
    let is_lost = |comment: &&str| match kept.get_mut(*comment) {
        Some(count @ 1..) => std::mem::replace(count, *count - 1) == 0,
        _ => true,
    };
    let lost =
        Vec::from_iter(spans(old, TokenKind::Comment).map(|span| &old[span]).filter(is_lost));
    let shared = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
    let line_starts = spans(new, TokenKind::Newline).map(|span| span.end);
    let start = line_starts.take_while(|&start| start <= shared).last().unwrap_or(0);
    let indent = &old[start..old.len() - old[start..].trim_start_matches([' ', '\t']).len()];
    let mut lines = String::from_iter(lost.iter().map(|comment| format!("{indent}{comment}\n")));
    // They are not about the section that follows.
    lines.extend((!lost.is_empty() && new[start..].starts_with('[')).then_some('\n'));
    [&new[..start], &lines, &new[start..]].concat()
}
