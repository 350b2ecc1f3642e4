//! Working out operations on constants in advance, in memory that is linear in the source.

use super::{Expr, Program};
use crate::{Constant, Context, Fault, FaultKind, Kind, Op, Value};

/// A result of up to this many bytes is always folded.
const SMALL: usize = 1 << 10;
const AT_FIRST: usize = 2 << 20;
const PER_BYTE_OF_SOURCE: usize = 64;

/// The bytes that are left for larger results. Constants can double with each operation.
#[derive(Clone, Debug)]
pub(super) struct Allowance(usize);

impl Default for Allowance {
    fn default() -> Allowance {
        Allowance(AT_FIRST)
    }
}

impl Program {
    /// Makes room for the constants that are written in `source`.
    pub fn allow_for(&mut self, source: &str) {
        self.allowance.0 += source.len() * PER_BYTE_OF_SOURCE;
    }

    /// The outcome of `op`, if it is the same for every event and row and is not too large.
    pub fn fold(
        &mut self,
        op: &Op,
        arguments: &[Expr],
        kind: &Kind,
    ) -> Option<Result<Constant, Fault>> {
        if matches!(op, Op::Call(function) if function.reads_clock()) {
            return None;
        }
        let values = arguments.iter().map(|&argument| self.value(argument));
        let (values, room) = (values.collect::<Option<Vec<Value<'_>>>>()?, self.allowance.0);
        let context = Context::with_room(room + SMALL);
        let folded = match op.apply(&context, &values, kind) {
            Ok(value) => value.size_within(room + SMALL).map(|size| (Constant::new(value), size)),
            Err(fault) if fault.kind() == FaultKind::Limit => None,
            Err(fault) => return Some(Err(fault)),
        };
        self.allowance.0 = folded.as_ref().map_or(0, |(_, size)| room - size.saturating_sub(SMALL));
        folded.map(|(constant, _)| Ok(constant))
    }
}
