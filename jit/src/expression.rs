//! One compiled expression, and the safe way to call it.

use rowmatch_ir::plan::Unit;
use rowmatch_ir::{Expr, Value};

use crate::CodegenError;
use crate::Workspace;
use crate::executable::Executable;
use crate::linked::Linked;
use crate::lower::OneValue;

/// An expression that reads only the event, as native code.
pub struct NativeExpression {
    linked: Linked,
    code: Executable,
}

impl NativeExpression {
    /// Compiles `expr`.
    pub fn new(unit: Unit, expr: Expr) -> Result<NativeExpression, CodegenError> {
        let code = Executable::new(OneValue(&unit, expr), None)?;
        let code = code.map_or_else(|| Executable::returning(0), Ok)?;
        Ok(NativeExpression { linked: Linked::new(unit), code })
    }

    /// The value for `event`. If there is none, the workspace comes back for the interpreter to
    /// find out why.
    #[inline]
    pub fn evaluate<'a>(
        &'a self,
        event: &[Value<'a>],
        workspace: &'a mut Workspace,
    ) -> Result<Value<'a>, &'a mut Workspace> {
        let mut value = Value::Null;
        // SAFETY: there is a value per field, whose types the code checks. What it writes borrows
        // only from the event, the unit and the workspace.
        let has_value = event.len() == self.linked.unit.input.len()
            && unsafe {
                self.linked.call(&self.code, event.as_ptr(), &mut value, workspace, &mut ())
            } != 0;
        if !std::mem::take(&mut workspace.is_unsure) && has_value {
            Ok(value)
        } else {
            Err(workspace)
        }
    }
}
