//! The syntax of rowmatch's rule languages: text in, syntax trees with spans out.

pub mod cell;
mod error;
pub mod feel;
pub mod spel;
pub mod streambase;
mod tree;
pub mod types;
pub mod zen;

pub use error::SyntaxError;
use rowmatch_ir::Comparison;
pub use tree::{Branch, Id, Tree};

/// The bytes of the source that a piece of syntax covers.
pub type Span = std::ops::Range<usize>;

/// How deeply expressions and types may nest. Later stages recurse, and rely on this.
pub const MAX_NESTING: usize = 256;

/// The most bytes of source in one expression or type.
pub const MAX_LENGTH: usize = 1 << 20;

/// A prefix operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each variant is named after its operator")]
pub enum Unary {
    Plus,
    Minus,
    Not,
}
