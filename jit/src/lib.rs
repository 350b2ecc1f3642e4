//! Turns a [plan](rowmatch_ir::plan) into native code with Cranelift, and calls it.
//!
//! Rows stay data: the size of the code depends on the condition and the indexes chosen, never on
//! the table. The code cannot trap, and reads only what the plan and the event hold. That rests on
//! the plan being as the planner made it, so this crate is not meant to be used on its own.

#[cfg(not(all(target_pointer_width = "64", target_endian = "little")))]
compile_error!("rowmatch needs a 64-bit little-endian processor, such as x86-64 or aarch64");

mod abi;
mod batch;
mod batch_rows;
mod codegen;
mod columns;
mod emit;
mod executable;
mod interface;
mod kernel;
mod loops;
mod lower;
mod native;
mod object;

pub use batch::{BatchLoop, Stretch};
pub use batch_rows::{BatchRows, MOST_SIFTED_ROWS};
pub use codegen::Listing;
pub use interface::Export;
pub use native::{Native, Searched};
pub use object::{Object, Target};
pub use rowmatch_runtime::Workspace;

/// Why Cranelift could not produce code.
#[derive(Clone, Debug, thiserror::Error)]
pub enum CodegenError {
    /// The system would not make memory executable, for this reason.
    #[error("this process may not run generated code ({0})")]
    Forbidden(String),
    /// Any other cause.
    #[error("{0}")]
    Other(String),
}
