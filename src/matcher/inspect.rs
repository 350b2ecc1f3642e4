//! Shows what each stage of the compiler makes of a ruleset.

use rowmatch_ir::Ruleset;
use rowmatch_jit::{Listing, Native};

use super::CompileError;
use crate::plan::{self, Indexing};

/// A stage of the compiler.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Show {
    /// The chosen indexes, their size, and what is left to test row by row.
    #[default]
    Plan,
    /// The typechecked condition.
    Ir,
    /// Cranelift's IR.
    Clif,
    /// The machine instructions.
    Asm,
}

/// `ruleset` at one stage of the compiler, as text.
pub fn explain(ruleset: &Ruleset, show: Show) -> Result<String, CompileError> {
    if show == Show::Ir {
        return Ok(ruleset.program.show(ruleset.condition, ruleset.names()) + "\n");
    }
    let (unit, plan) = plan::plan(ruleset, Indexing::Fastest)?;
    if show == Show::Plan {
        return Ok(plan::explain(&unit, &plan, ruleset.names()));
    }
    let mut listing = Listing::default();
    Native::new(unit, plan, Some(&mut listing))?;
    Ok(if show == Show::Clif { listing.clif } else { listing.assembly })
}
