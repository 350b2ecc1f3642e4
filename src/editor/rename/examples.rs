//! Follows a name through the examples: those that are written out, and those in tables.

use super::{Cell, Follower};
use crate::editor::Refusal;
use crate::editor::settings::Setting;
use crate::formats::names::same_name;

impl Follower<'_> {
    /// Follows a field of each example's `input`, `output` or `values`.
    pub(super) fn in_examples(&mut self, key: &str, field: &[&str]) {
        let Some((_, owners)) = field.split_last() else { return };
        let old = field.join(".");
        let new = self.to.map(|to| [owners, &[to]].concat().join("."));
        let beginnings: &[&str] = match key {
            "input" => &[""],
            "output" => &["expect ", "expect output "],
            _ => &["expect ", "expect value "],
        };
        for example in self.settings.examples() {
            let found = [key].iter().chain(field).fold(vec![example.clone()], |owners, name| {
                let owners = owners.into_iter().flat_map(Setting::one_or_many);
                owners.filter_map(|owner| owner.get(name)).collect()
            });
            found.into_iter().for_each(|member| self.rename_key(Some(member)));

            let table = self.draft.table_at(&example.path);
            for heading in table.iter().flat_map(|table| &table.columns).map(|it| &it.name) {
                // A heading may lead further into it.
                for end in heading.match_indices('.').map(|it| it.0).chain([heading.len()]) {
                    let (start, rest) = heading.split_at(end);
                    if let Some(word) =
                        beginnings.iter().find(|it| same_name(start, &format!("{it}{old}")))
                    {
                        self.rename_heading(
                            table,
                            heading,
                            new.as_ref().map(|new| format!("{word}{new}{rest}")),
                        );
                    }
                }
            }
        }
    }

    /// Follows an output of a flow.
    pub(super) fn output(&mut self, name: &str) {
        let Some(to) = self.to else { return };
        for example in self.settings.examples() {
            let expected = example.get("outputs").map(Setting::one_or_many).unwrap_or_default();
            for output in expected.into_iter().filter(|it| it.as_text() == Some(name)) {
                self.set(output.path, to);
            }
            let Some(table) = self.draft.table_at(&example.path) else { continue };
            let Some(at) =
                table.columns.iter().position(|it| same_name(&it.name, "expect outputs"))
            else {
                continue;
            };
            let (source, key, mut row) = (&table.source.id, table.columns[at].key, 0);
            _ = table.each_row(|texts| {
                let outputs = || texts[at].trim_matches(['[', ']']).split(',').map(str::trim);
                if outputs().any(|output| output == name) {
                    let text = Vec::from_iter(outputs().map(|it| if it == name { to } else { it }))
                        .join(", ");
                    self.edits.cells.push(Cell { source: source.clone(), row, key, text });
                }
                row += 1;
                Ok::<(), Refusal>(())
            });
        }
    }
}
