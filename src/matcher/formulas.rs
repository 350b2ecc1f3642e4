//! Native code for an action column that calculates numbers.

use rowmatch_ir::{Field, Kind, Node, Value, switch};

use super::{CompileError, Engine, Evaluator, Scratch};
use crate::rules::{Action, RuleTable};

/// Each distinct cell is code, which takes time to compile. Larger columns are interpreted.
const MOST_FORMULAS: usize = 256;

/// One function for all the cells of a column. It takes the event, and then which cell to use.
pub struct Formulas(Evaluator);

impl Formulas {
    /// Compiles the column, if it suits.
    pub fn new(
        table: &RuleTable,
        action: &Action,
        engine: Engine,
    ) -> Result<Option<Formulas>, CompileError> {
        let ruleset = &table.ruleset;
        let Some(cells) = action.expressions.as_ref().filter(|cells| {
            // The function would read the clock anew, and an event has only one "now".
            engine != Engine::Interpreter
                && cells.len() <= MOST_FORMULAS
                && ruleset.program.ty(cells[0]).kind.is_number()
                && !ruleset.program.reads_clock()
        }) else {
            return Ok(None);
        };
        let (mut program, mut input) = (ruleset.program.clone(), ruleset.input.clone());
        let cell = program.add(Node::Input(input.len() as u32), Kind::Int);
        input.push(Field::new("cell", Kind::Int));
        let expr = switch(&mut program, cell, cells, 0);
        Ok(Some(Formulas(Evaluator::new(input, program, expr, engine)?)))
    }

    /// The number that the chosen cell gives, unless it fails.
    #[inline]
    pub fn evaluate(
        &self,
        arguments: &[Value<'_>],
        scratch: &mut Scratch,
    ) -> Option<Value<'static>> {
        Some(match self.0.evaluate(arguments, scratch).ok()? {
            Value::Int(number) => number.into(),
            Value::Long(number) => number.into(),
            Value::Double(number) => number.into(),
            Value::Decimal(number) => number.into(),
            _ => Value::Null,
        })
    }
}
