//! A date alone among instants or datetimes, which may mean its midnight or its whole day.

use chrono::NaiveDate;
use rowmatch_grammar::cell::{Operand, Test};
use rowmatch_ir::{Comparison, Expr, Kind};

use super::operand::literal;
use super::resolve::Resolver;
use crate::diagnostic::Diagnostic;
use crate::formats::day_alone;
use crate::formats::text::quoted;

impl Resolver<'_, '_> {
    /// Refuses a comparison of `term` with a day, unless both readings agree.
    pub fn whole_day(
        &self,
        term: Expr,
        comparison: Comparison,
        operand: Operand<'_>,
    ) -> Result<(), Diagnostic> {
        let Some((day, next)) = self.day_and_next(term, operand) else { return Ok(()) };
        let fix = match comparison {
            Comparison::GreaterOrEqual | Comparison::Less => return Ok(()),
            Comparison::LessOrEqual => format!("< {next}"),
            Comparison::Greater => format!(">= {next}"),
            Comparison::Equal => format!("[{day}..{next})"),
            Comparison::NotEqual => format!("not([{day}..{next}))"),
        };
        Err(ambiguous(operand, day, &fix))
    }

    /// The same for tests that make a range, whose fix is a range too.
    pub fn whole_days(&self, tests: &[Test<'_>]) -> Result<(), Diagnostic> {
        use Comparison::{Greater, GreaterOrEqual, Less, LessOrEqual};
        let &[
            Test::Compare(above @ (Greater | GreaterOrEqual), low),
            Test::Compare(below @ (Less | LessOrEqual), high),
        ] = tests
        else {
            return Ok(());
        };
        let start = self.day_and_next(self.subject, low).filter(|_| above == Greater);
        let end = self.day_and_next(self.subject, high).filter(|_| below == LessOrEqual);
        let (operand, day) = match (start, end) {
            (Some((day, _)), _) => (low, day),
            (_, Some((day, _))) => (high, day),
            _ => return Ok(()),
        };
        let from = match start {
            Some((_, next)) => format!("[{next}"),
            None => format!("{}{}", if above == Greater { '(' } else { '[' }, low.text),
        };
        let to = match end {
            Some((_, next)) => format!("{next})"),
            None => format!("{}{}", high.text, if below == Less { ')' } else { ']' }),
        };
        Err(ambiguous(operand, day, &format!("{from}..{to}")))
    }

    fn day_and_next(&self, term: Expr, operand: Operand<'_>) -> Option<(NaiveDate, NaiveDate)> {
        let kind = &self.builder.program.ty(term).kind;
        matches!(kind, Kind::Instant | Kind::DateTime).then_some(())?;
        let text = literal(operand.text, kind).unwrap_or(operand.text.into());
        let day = day_alone(&text, self.notation)?;
        Some((day, day.succ_opt()?))
    }
}

fn ambiguous(operand: Operand<'_>, day: NaiveDate, fix: &str) -> Diagnostic {
    let what = "is ambiguous: it could be the whole day or only its midnight";
    Diagnostic::new(operand.span(), format!("{} {what}", quoted(operand.text)))
        .with_help(format!("write `{fix}` to go by whole days, or `{day}T00:00` for midnight"))
}
