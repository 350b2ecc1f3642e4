//! The changes to the fields of an input.

use rowmatch_ir::graph::Input;
use rowmatch_ir::{Allowed, Field, Limit};

use super::{GraphDiffer, paired};
use crate::analyze::finding::Part;
use crate::formats::text::quoted;

impl GraphDiffer<'_> {
    pub(super) fn inputs(&mut self) {
        let inputs = [0, 1].map(|side| {
            let is_reached = self.models[side].reached_streams();
            let inputs = self.graphs[side].inputs.iter().filter(|input| is_reached[input.stream]);
            inputs.map(|input| (self.stream(side, input.stream), input)).collect()
        });
        for (name, sides) in paired(inputs) {
            let part = &Part::new("input", name);
            if let Some(inputs) = self.both(part, sides) {
                let changes = of_fields(inputs).into_iter().chain(of_limits(inputs));
                changes.for_each(|message| self.report(part, message));
            }
        }
    }
}

fn of_fields(inputs: [&Input; 2]) -> Vec<String> {
    let fields = inputs.map(|input| input.fields.iter().map(|it| (&it.name, it)).collect());
    let change = |(name, sides): (&String, [Option<&Field>; 2])| {
        let name = quoted(name);
        match sides.map(|field| field.map(|it| &it.ty)) {
            [Some(old), Some(new)] => {
                (old != new).then(|| format!("the type of {name} goes from {old} to {new}"))
            }
            // No event fails for these. Where they are read or passed on, that is a change of its own.
            [Some(only), None] | [None, Some(only)] if only.nullable => None,
            [None, _] => Some(format!("the field {name} is added")),
            [_, None] => Some(format!("the field {name} is removed")),
        }
    };
    paired(fields).into_iter().filter_map(change).collect()
}

fn of_limits(inputs: [&Input; 2]) -> Vec<String> {
    fn key(allowed: &Allowed) -> (&String, bool) {
        (&allowed.name, matches!(allowed.limit, Limit::Range(_)))
    }
    let limits = inputs.map(|input| input.allowed.iter().map(|it| (key(it), it)).collect());
    let change = |((name, _), [old, new]): ((&String, _), [Option<&Allowed>; 2])| {
        let name = quoted(name);
        match (old, new) {
            (Some(old), Some(new)) => (old.limit != new.limit).then(|| {
                format!("{name} had to be {}, and now has to be {}", old.wording, new.wording)
            }),
            (Some(old), None) => Some(format!("{name} no longer has to be {}", old.wording)),
            (None, new) => Some(format!("{name} now has to be {}", new?.wording)),
        }
    };
    paired(limits).into_iter().filter_map(change).collect()
}
