//! Computing a value from an event, with any engine.

use rowmatch_ir::graph::Graph;
use rowmatch_ir::{EventError, Expr, Field, Program, Type, Value};

use super::{CompileError, Engine, Matcher, Scratch};

/// A compiled expression over the event: immutable, and safe to share between threads.
pub struct Evaluator(Matcher);

impl Evaluator {
    /// Compiles `expr`, which reads the fields `input` and no row.
    pub fn new(
        input: Vec<Field>,
        program: Program,
        expr: Expr,
        engine: Engine,
    ) -> Result<Evaluator, CompileError> {
        let field = Field::new("value", program.ty(expr).clone());
        let mut graph = Graph { program, ..Graph::default() };
        graph.add_input("input", input, Vec::new());
        graph.decide(vec![field], vec![expr]);
        Matcher::of_graph(graph.into(), 0, engine, false).map(Evaluator)
    }

    /// The type of the result.
    pub fn ty(&self) -> &Type {
        &self.0.output()[0].ty
    }

    /// The value of the expression for `event`.
    #[inline]
    pub fn evaluate<'a>(
        &'a self,
        event: &[Value<'a>],
        scratch: &'a mut Scratch,
    ) -> Result<Value<'a>, EventError> {
        self.0.answer(event, &mut scratch.work).map(|answer| answer.values[0])
    }
}
