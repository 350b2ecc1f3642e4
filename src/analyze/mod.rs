//! Proves a model right: its faults, what a change does, and a picture of what a table covers.
//!
//! A model is taken table by table. The planner's first stages turn each row into boxes, over axes
//! whose classes of values are exact. Every question is then one about boxes in that space, and every
//! example is run before it is reported.
//!
//! A test that has no exact box makes its row's box too large, which can
//! cost a finding but never invent one; that is reported as [`FindingKind::Unknown`].
//!
//! ```
//! use rowmatch::Bundle;
//! use rowmatch::analyze::FindingKind;
//!
//! let text = r#"
//!     input.age = { type = "int", range = "[0..120]" }
//!     rules = { table = "plans.csv", conditions = ["age"], actions.plan = "string" }
//! "#;
//! let mut bundle = Bundle::new("plans.toml", text);
//! bundle.insert("plans.csv", "age,plan\n< 18,Junior\n> 20,Adult\n");
//! let gap = &bundle.analyze()?.findings[0];
//! assert_eq!((gap.kind, &*gap.region[0].text), (FindingKind::Gap, "[18..20]"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arrival;
mod axis;
mod budget;
mod checks;
mod coverage;
mod diff;
mod faults;
mod finding;
mod grid;
mod page;
mod report;
mod results;
mod runner;
mod space;
mod usage;
mod view;

pub use coverage::{Bands, Coverage, Tile, TileState};
pub use diff::{Amount, Cause, Move, Replay, Segment, Shift, Tally, Total};
pub use finding::{Analysis, Cell, Finding, FindingKind, Level, Part, Response, Source};
pub(crate) use usage::Counts;
pub use usage::{RowCounter, RowUsage, TableUsage, Usage};

/// Whether an event can fire two rules of one table.
#[cfg(feature = "cli")]
pub(crate) fn has_overlaps(model: &crate::model::Model) -> bool {
    let kinds = [FindingKind::Overlap, FindingKind::Conflict, FindingKind::Duplicate];
    !model.analyze_for(&kinds, &|| false).findings.is_empty()
}
