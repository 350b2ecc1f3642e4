//! How a model's examples fared.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use crate::formats::text::{printable, quoted};
use crate::why::{Explanation, RowName, write_rest};

/// The most unreached rows that are written out.
const MOST_UNREACHED: usize = 10;

/// The outcome of [`Model::test`](crate::Model::test). `Display` writes it for people to read.
#[derive(Clone, Debug, Serialize)]
pub struct TestReport {
    /// How many examples there are, which is at least one.
    pub examples: usize,
    /// How many got what they expect.
    pub passed: usize,
    /// The others.
    pub failures: Vec<Failure>,
    /// How many rows, rules or ports give no example its result.
    pub unreached_count: usize,
    /// The first thousand of those.
    pub unreached: Vec<RowName>,
    #[serde(skip)]
    pub(super) noun: &'static str,
    /// The model's file.
    #[serde(skip)]
    pub(super) model: String,
    /// What each example is called, and whether it passed.
    #[serde(skip)]
    pub(super) cases: Vec<(String, bool)>,
}

/// An example that did not get what it expects.
#[derive(Clone, Debug, Serialize)]
pub struct Failure {
    /// Its name, if it has one.
    pub name: Option<String>,
    /// The file, and the line or row, where it is written.
    pub place: String,
    /// What it expects, in words.
    pub expected: String,
    /// What it got, likewise.
    pub got: String,
    /// Why it did, for the first twenty failures. The nearest rows are among those it expects.
    pub why: Option<Explanation>,
}

impl TestReport {
    /// Whether every example passed. Unreached rows do not count against it.
    pub fn is_success(&self) -> bool {
        self.failures.is_empty()
    }

    /// For each example in turn, its failure if it has one.
    #[cfg(feature = "cli")]
    pub(crate) fn verdicts(&self) -> impl Iterator<Item = Option<&Failure>> {
        let mut failures = self.failures.iter();
        self.cases.iter().map(move |&(_, passed)| if passed { None } else { failures.next() })
    }
}

impl Display for TestReport {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let explained = self.failures.iter().take_while(|failure| failure.why.is_some());
        explained.clone().try_for_each(|failure| writeln!(f, "{failure}"))?;
        if let more @ 1.. = self.failures.len() - explained.count() {
            writeln!(f, "FAILED {more} more, which the report in JSON lists\n")?;
        }
        match (self.unreached_count, self.noun) {
            (0, noun) => writeln!(f, "The examples reach every {noun}.")?,
            (1, noun) => writeln!(f, "No example reaches this {noun}:")?,
            (count, noun) => writeln!(f, "No example reaches these {count} {noun}s:")?,
        }
        for name in self.unreached.iter().take(MOST_UNREACHED) {
            let table = name.table.as_ref().map(|table| format!(" of {}", quoted(table)));
            writeln!(f, "  {}{}", name.label, table.unwrap_or_default())?;
        }
        write_rest(f, self.unreached_count, MOST_UNREACHED)?;
        let noun = if self.examples == 1 { "example" } else { "examples" };
        write!(f, "{} of {} {noun} passed", self.passed, self.examples)?;
        if self.is_success() {
            writeln!(f, ".")
        } else {
            writeln!(f, ", {} failed.", self.failures.len())
        }
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Failure { name, place, expected, got, why } = self;
        let name = name.as_ref().map(|name| format!(": {name}")).unwrap_or_default();
        let head = [
            format!("FAILED {place}{name}"),
            format!("  expected  {expected}"),
            format!("  got       {got}"),
        ];
        head.iter().try_for_each(|line| writeln!(f, "{}", printable(line.chars())))?;
        let why = why.as_ref().map(Explanation::to_string).unwrap_or_default();
        let mut lines = why.lines().filter(|line| !line.is_empty()).enumerate();
        lines.try_for_each(|(at, line)| {
            writeln!(f, "  {:10}{line}", if at == 0 { "why" } else { "" })
        })
    }
}
