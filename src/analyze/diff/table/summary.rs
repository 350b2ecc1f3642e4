//! What differs between two responses, in a few words.

use super::align;
use crate::analyze::finding::Response;
use crate::analyze::report::record;

/// If other rows match some of the events, the words hold whatever those add.
pub fn summary(before: &Response, after: &Response, has_other_rows: bool) -> String {
    let (old, new) = match (before, after) {
        (Response::Results(old), Response::Results(new)) => (old, new),
        (Response::Failed(_), _) => return "events no longer fail".into(),
        (_, Response::Failed(_)) => return "events now fail".into(),
    };
    let (lost, gained) = align::unshared(old, new);
    let records = |records: &[&Vec<_>]| match records {
        [only] => record(only),
        _ => format!("{} results", records.len()),
    };
    match (&lost[..], &gained[..]) {
        _ if old.is_empty() && !has_other_rows => "events now match".into(),
        _ if new.is_empty() && !has_other_rows => "events no longer match".into(),
        ([], []) => "the results come in another order".into(),
        ([], _) => format!("the results gain {}", records(&gained)),
        (_, []) => format!("the results lose {}", records(&lost)),
        ([old], [new])
            if let changes = fields(old, new)
                && !changes.is_empty() =>
        {
            changes
        }
        _ => format!("the results lose {} and gain {}", records(&lost), records(&gained)),
    }
}

/// What differs between two results, field by field.
fn fields(old: &[(String, String)], new: &[(String, String)]) -> String {
    let changed = old.iter().filter_map(|(name, old)| match new.iter().find(|it| it.0 == *name) {
        Some((_, new)) => (old != new).then(|| format!("`{name}` goes from {old} to {new}")),
        None => Some(format!("`{name}` is dropped")),
    });
    let added = new.iter().filter(|(name, _)| old.iter().all(|it| it.0 != *name));
    let added = added.map(|(name, new)| format!("`{name}` is added, with {new}"));
    changed.chain(added).collect::<Vec<_>>().join(", and ")
}
