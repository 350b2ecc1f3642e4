//! The changes to `[input]` that no box shows.

use hashbrown::HashSet;

use super::Differ;
use crate::analyze::budget::Budget;
use crate::analyze::finding::{Cell, Finding};
use crate::analyze::space::{Member, Role};
use rowmatch_ir::Kind;

/// The most rows whose corners are tried for an event without a field.
const MOST_TRIED: usize = 20;

impl Differ<'_> {
    pub(super) fn inputs(&mut self) {
        let (space, members) = (self.space, &self.space.fields.0);
        let budget = space.budget();
        let is_shared = |it: &&Member| it.declared.iter().all(Option::is_some);
        let shared: HashSet<&[String]> =
            members.iter().filter(is_shared).map(|it| &it.path[..]).collect();
        for (at, member) in members.iter().enumerate() {
            let owner = &member.path[..member.path.len() - 1];
            let has_shared_owner = owner.is_empty() || shared.contains(owner);
            if member.is_null_disputed() && space.axis_of(at).is_none() {
                let name = member.name();
                self.undecided(format!(
                    "only one model takes null for `{name}`, which may change events"
                ));
            }
            match &member.declared[..] {
                [Some(old), Some(new)] if member.is_retyped() => self.undecided(format!(
                    "`{}` goes from {old} to {new}, and only values of the type {} are compared",
                    member.name(),
                    member.ty.kind
                )),
                [None, Some(ty)] if !ty.nullable && has_shared_owner => {
                    self.required(at, 1, budget)
                }
                [Some(ty), None] if !ty.nullable && has_shared_owner => {
                    self.required(at, 0, budget)
                }
                _ => {}
            }
        }
        let [old, new] = [0, 1].map(|side| space.views[side].table.timezone());
        if old != new && members.iter().any(|member| has_instant(&member.ty.kind)) {
            self.undecided(format!(
                "the time zone goes from {old} to {new}, and only events whose times have an \
                 offset are compared"
            ));
        }
        if space.pieces.iter().any(|piece| piece.role == Role::Refused && !piece.is_exact()) {
            self.undecided("there are too many fields to compare all their allowed values".into());
        }
    }

    /// Reports a field that one model requires, and the other does not know.
    fn required(&mut self, field: usize, side: u8, budget: Budget<'_>) {
        let (space, name) = (self.space, self.space.fields.0[field].name());
        let answered =
            space.pieces.iter().zip(0..).filter(|(it, _)| it.side != side && it.is_match());
        let regions = answered.take(MOST_TRIED).map(|(_, piece)| space.region(piece));
        let regions = regions.chain([space.everything()]).take_while(|_| !budget.is_spent());
        let example = regions
            .map(|region| self.search.corner_without(&region, field))
            .find(|event| self.pair.keys(event) != [None, None]);
        let when = ["no longer", "now"][usize::from(side)];
        let Some(example) = example else {
            return self.undecided(format!("`{name}` is {when} required, which may change events"));
        };
        let message = format!("`{name}` is {when} required, so events without it {when} fail");
        let finding = Finding::changed(message);
        let [before, after] = self.pair.responses(&example).map(Some);
        let finding = Finding { before, after, is_partial: true, ..finding };
        let region = vec![Cell { field: name, text: "null".into() }];
        self.findings.push(finding.showing(region, Some(example)));
    }

    fn undecided(&mut self, message: String) {
        self.findings.push(Finding::unknown(message));
    }
}

fn has_instant(kind: &Kind) -> bool {
    match kind.plain() {
        Kind::List(element) => has_instant(&element.kind),
        Kind::Record(fields) => fields.iter().any(|field| has_instant(&field.ty.kind)),
        kind => *kind == Kind::Instant,
    }
}
