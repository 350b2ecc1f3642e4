//! The texts that every match of a regular expression has in it. Looking for those is far quicker
//! than running the expression, let alone compiling it.

use memchr::memmem;
use regex_syntax::hir::{Class, Hir, HirKind};

/// Shorter clues are in too many texts.
const SHORTEST: usize = 3;

/// In ASCII lower case, the longest last.
#[derive(Debug, Default)]
pub(crate) struct Clues(Vec<String>);

impl Clues {
    pub(crate) fn of(pattern: &Hir) -> Clues {
        let mut runs = vec![Vec::new()];
        gather(pattern, &mut runs);
        runs.retain(|run| run.len() >= SHORTEST);
        runs.sort_by_key(Vec::len);
        Clues(runs.into_iter().filter_map(|run| String::from_utf8(run).ok()).collect())
    }

    pub(crate) fn take_longest(&mut self) -> Option<String> {
        self.0.pop()
    }

    /// Whether they are all in a text that [`lower`] has prepared.
    pub(crate) fn are_in(&self, lowered: &str) -> bool {
        self.0.iter().rev().all(|clue| memmem::find(lowered.as_bytes(), clue.as_bytes()).is_some())
    }
}

/// `text` as clues are looked for in it, written to `room`.
pub(crate) fn lower<'r>(text: &str, room: &'r mut String) -> &'r str {
    text.clone_into(room);
    room.make_ascii_lowercase();
    room
}

/// Adds to the last of `runs` for as long as the text is certain, and otherwise starts another.
fn gather(pattern: &Hir, runs: &mut Vec<Vec<u8>>) {
    let run = runs.last_mut().expect("there is a run");
    match pattern.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(literal) => run.extend(literal.0.to_ascii_lowercase()),
        HirKind::Class(class) if let Some(letter) = either_case(class) => run.push(letter),
        HirKind::Capture(group) => gather(&group.sub, runs),
        HirKind::Concat(parts) => parts.iter().for_each(|part| gather(part, runs)),
        HirKind::Repetition(repeated) if repeated.min > 0 => {
            gather(&repeated.sub, runs);
            runs.push(Vec::new());
        }
        _ => runs.push(Vec::new()),
    }
}

/// The letter, if `class` is one ASCII letter in both its cases.
fn either_case(class: &Class) -> Option<u8> {
    let Class::Unicode(class) = class else { return None };
    let [upper, lower] = class.ranges() else { return None };
    let letter = u8::try_from(lower.start()).ok().filter(u8::is_ascii_lowercase)?;
    let is_pair = upper.start() == char::from(letter.to_ascii_uppercase());
    (is_pair && upper.len() == 1 && lower.len() == 1).then_some(letter)
}
