//! Calls of the model's own functions.

use rowmatch_ir::{Expr, Field};

use super::Scope;
use super::builder::{Builder, Built};
use super::mismatch::Mismatch;

impl Builder<'_> {
    /// A call of the model's function `name`, from inside this many `loops`.
    pub(super) fn call_own(
        &mut self,
        name: &str,
        arguments: &[Expr],
        loops: u8,
        scope: &Scope<'_>,
    ) -> Built {
        let parameters = scope.own_functions.parameters(name).unwrap_or_default();
        if parameters.len() != arguments.len() {
            let names: Vec<&str> = parameters.iter().map(|parameter| &*parameter.name).collect();
            return Err(Mismatch::argument_count(name, &[names.len()], arguments.len())
                .with_help(format!("call it as `{name}({})`", names.join(", "))));
        }
        let mut passed = Vec::new();
        for (&argument, Field { name: parameter, ty }) in arguments.iter().zip(parameters) {
            let argument = self.read_as(argument, &ty.kind)?;
            passed.push(self.assign(argument, ty).map_err(|found| {
                Mismatch::new(format!(
                    "`{parameter}` of `{name}` is of type {ty}, but is given {found}"
                ))
            })?);
        }
        let result = scope.own_functions.call(name, &passed, loops, self.program);
        Ok(self.program.sharing(&passed, result.map_err(Mismatch::new)?))
    }
}
