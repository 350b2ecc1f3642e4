//! Computing a value from an event, with any engine.

use rowmatch_ir::{
    Context, EventFailure, Expr, Field, Interpreter, Names, Program, Type, Value, validate,
};
use rowmatch_jit::NativeExpression;

use super::{CompileError, Engine, EventError, Scratch};
use crate::plan;

/// A compiled expression over the event: immutable, and safe to share between threads.
pub struct Evaluator {
    input: Vec<Field>,
    program: Program,
    expr: Expr,
    native: Option<NativeExpression>,
}

impl Evaluator {
    /// Compiles `expr`, which reads the fields `input` and no row.
    pub fn new(
        input: Vec<Field>,
        program: Program,
        expr: Expr,
        engine: Engine,
    ) -> Result<Evaluator, CompileError> {
        let native = match engine {
            Engine::Interpreter => None,
            _ => Some(NativeExpression::new(plan::expression(&program, &input, expr)?, expr)?),
        };
        Ok(Evaluator { input, program, expr, native })
    }

    /// The type of the result.
    pub fn ty(&self) -> &Type {
        self.program.ty(self.expr)
    }

    /// The value of the expression for `event`.
    #[inline]
    pub fn evaluate<'a>(
        &'a self,
        event: &'a [Value<'a>],
        scratch: &'a mut Scratch,
    ) -> Result<Value<'a>, EventError> {
        let workspace = &mut scratch.work.event.workspace;
        match &self.native {
            Some(native) => native.evaluate(event, workspace),
            None => Err(workspace),
        }
        .or_else(|workspace| self.interpret(event, &mut workspace.context))
    }

    fn interpret<'a>(
        &'a self,
        event: &'a [Value<'a>],
        context: &'a mut Context,
    ) -> Result<Value<'a>, EventError> {
        context.next_event();
        let evaluate = |()| {
            Interpreter::new(&self.program, context, event)
                .evaluate(self.expr)
                .map_err(EventFailure::Expression)
        };
        let names = Names { input: &self.input, columns: &[] };
        validate(&self.input, event)
            .and_then(evaluate)
            .map_err(|failure| EventError::new(failure, event, &self.program, names))
    }
}
