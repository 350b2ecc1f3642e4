//! Decides when a region is small enough for one example to speak for it.

use std::collections::BTreeSet;

use rowmatch_ir::{Column, Expr, Kind};

use super::align;
use crate::analyze::results::{Results, result_fields};
use crate::analyze::space::{ActivePiece, Next, Piece, Role, Space};
use rowmatch_ir::rules::{Aggregate, Policy};

/// Up to this many unedited rows may cut a changed region, so that each part has one total.
const MOST_CUTTING_ROWS: usize = 4;

/// One thing that goes into the response of a region.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Contribution {
    Failure,
    /// A result, and what must hold for it besides the region.
    Result(u32, Option<Expr>),
    Default(u32),
}

/// What goes into the response on each side.
#[derive(PartialEq, Eq, Hash)]
pub struct Label {
    parts: [Vec<Contribution>; 2],
    /// Whether the parts leave out the rows that both models have.
    pub is_difference: bool,
}

pub struct Judge<'j> {
    space: &'j Space<'j>,
    results: &'j Results,
    policies: [Policy; 2],
    /// For each piece, what it adds to a response.
    parts: Vec<Contribution>,
    /// For each piece, whether the other model lacks its row.
    edited: Vec<bool>,
    /// Whether the same rows come to the same response in both models.
    is_comparable: bool,
    has_null_actions: bool,
    /// Whether the results of both models have fields of the same names.
    has_same_fields: bool,
    /// Whether doubles are summed, whose rounding depends on their order.
    sums_doubles: bool,
    /// The old and the new position of each row that differs in nothing but its id or number.
    pub renumbered: Vec<[u32; 2]>,
}

impl<'j> Judge<'j> {
    pub fn new(space: &'j Space<'j>, results: &'j Results) -> Self {
        let part = |&piece: &Piece| match piece.role {
            Role::Matches => Contribution::Result(
                results.of(piece.side, piece.row),
                (!piece.is_exact()).then(|| space.guard(piece)),
            ),
            _ => Contribution::Failure,
        };
        let parts = space.pieces.iter().map(part).collect();
        let policies = [0, 1].map(|side| space.views[side].policy);
        let edited = vec![true; space.pieces.len()];
        let mut tables = space.views.iter().filter_map(|view| view.table.rules());
        let has_null_actions = tables.any(|table| {
            let rules = 0..table.rules().len();
            let has_null = |column: &Column| rules.clone().any(|row| column.get(row).is_null());
            table.results.columns.iter().any(has_null)
        });
        let fields = [0, 1].map(|side| result_fields(&space.views[side]));
        let names = fields.map(|it| it.iter().map(|field| &field.name).collect::<BTreeSet<_>>());
        let sums_doubles = (0..2).any(|side| {
            policies[side] == Policy::Aggregate(Aggregate::Sum)
                && fields[side].iter().any(|field| field.ty.kind == Kind::Double)
        });
        let mut judge = Judge {
            space,
            results,
            policies,
            parts,
            edited,
            is_comparable: false,
            has_null_actions,
            has_same_fields: names[0] == names[1],
            sums_doubles,
            renumbered: Vec::new(),
        };
        judge.is_comparable = policies[0] == policies[1]
            && judge.default(0) == judge.default(1)
            && (judge.has_same_fields || !judge.has_totals());
        judge.pair_rows();
        judge
    }

    /// Whether either model makes one result of all the rows that match, even of none.
    pub fn has_totals(&self) -> bool {
        self.policies.iter().any(|policy| matches!(policy, Policy::Aggregate(_)))
    }

    fn order_counts(&self, policy: Policy) -> bool {
        matches!(policy, Policy::All | Policy::First | Policy::Longest)
            || (policy == Policy::Aggregate(Aggregate::Sum) && self.sums_doubles)
    }

    /// Whether the models differ in any row, or in what they make of their rows.
    pub fn has_edits(&self) -> bool {
        !self.is_comparable || !self.renumbered.is_empty() || self.edited_matches().next().is_some()
    }

    /// The pieces in which the rows match that only one model has.
    pub fn edited_matches(&self) -> impl Iterator<Item = u32> {
        let pieces = 0..self.edited.len() as u32;
        pieces.filter(|&it| self.edited[it as usize] && self.space.piece(it).is_match())
    }

    /// Whether some of these pieces are of rows that both models have.
    pub fn has_unedited(&self, active: &[ActivePiece]) -> bool {
        active.iter().any(|it| !self.edited[it.piece as usize])
    }

    fn default(&self, side: u8) -> Option<Contribution> {
        let view = &self.space.views[usize::from(side)];
        view.has_default().then(|| Contribution::Default(self.results.of(side, view.rows())))
    }

    fn pair_rows(&mut self) {
        let space = self.space;
        let pieces = [0, 1]
            .map(|side| space.select(|it| it.side == side && (it.is_match() || it.is_exact())));
        let rows = pieces
            .each_ref()
            .map(|it| it.chunk_by(|&a, &b| self.is_one_row(a, b)).collect::<Vec<_>>());
        let keys = rows.each_ref().map(|rows| {
            let key = |row: &&[u32]| {
                let sets = row
                    .iter()
                    .flat_map(|&it| (0..space.axes.len()).map(move |at| space.set(it, at)));
                (self.parts[row[0] as usize], sets.collect::<Vec<_>>())
            };
            rows.iter().map(key).collect::<Vec<_>>()
        });
        let order_counts = self.policies.iter().any(|&it| self.order_counts(it));
        let edited = align::edited([&keys[0], &keys[1]], order_counts);
        for (row, &is_edited) in rows.iter().flatten().zip(edited.iter().flatten()) {
            row.iter().for_each(|&piece| self.edited[piece as usize] = is_edited);
        }

        let row = |side: usize, at: usize| space.piece(rows[side][at][0]);
        let ids = [0, 1].map(|side| {
            let id = |at| {
                let piece = Some(row(side, at)).filter(|it| it.is_match())?;
                Some(space.views[side].table.row_id(piece.row as usize))
            };
            (0..rows[side].len()).map(id).collect::<Vec<_>>()
        });
        let relabelled = align::relabelled([&keys[0], &keys[1]], [&ids[0], &ids[1]]).into_iter();
        self.renumbered = relabelled.map(|[old, new]| [row(0, old).row, row(1, new).row]).collect();
    }

    /// Whether two pieces are boxes of one row, which matches only once however many hold.
    fn is_one_row(&self, a: u32, b: u32) -> bool {
        let [a, b] = [a, b].map(|piece| self.space.piece(piece));
        a.is_match() && b.is_match() && (a.side, a.row) == (b.side, b.row)
    }

    /// What to do next with a region with these pieces. If it may have changed and need not be split, it
    /// is `found` with its label and the pieces behind that, which says whether to go on.
    pub fn step(
        &self,
        active: &mut Vec<ActivePiece>,
        found: impl FnOnce(Label, Vec<u32>, &[ActivePiece]) -> bool,
    ) -> Next {
        self.space.meter.count(3 * active.len());
        let middle = active.partition_point(|it| self.space.piece(it.piece).side == 0);
        let mut sides = [active[..middle].to_vec(), active[middle..].to_vec()];
        sides.iter_mut().zip(self.policies).for_each(|(side, policy)| self.prune(side, policy));
        *active = sides.concat();
        let is_edited = |it: &ActivePiece| self.edited[it.piece as usize];
        let both_fail = (0..2).all(|side| self.fails(&sides[side], self.policies[side]));
        if both_fail || (self.is_comparable && !active.iter().any(is_edited)) {
            return Next::Done;
        }
        let is_open = |it: &ActivePiece| !it.is_whole();
        let label = match active.iter().any(|it| is_open(it) && is_edited(it)) {
            true => {
                active.iter_mut().for_each(|it| it.is_wanted = is_edited(it));
                return Next::Split;
            }
            false
                if let Some(label) = self.difference(&sides)
                    && (label.parts[0] == label.parts[1] || !self.is_worth_cutting(active)) =>
            {
                label
            }
            false if active.iter().any(is_open) => {
                active.iter_mut().for_each(|it| it.is_wanted = true);
                return Next::Split;
            }
            false => {
                let parts = [0, 1].map(|side| self.response(side, &sides[usize::from(side)]));
                Label { parts, is_difference: false }
            }
        };
        let is_same = label.parts[0] == label.parts[1]
            && match label.parts[0][..] {
                [Contribution::Failure] => true,
                _ if self.has_totals() => {
                    self.policies[0] == self.policies[1] && self.has_same_fields
                }
                [] | [_] => true,
                _ => self.policies[0] == self.policies[1],
            };
        if is_same {
            return Next::Done;
        }
        let causes = self.causes(&label, active);
        if found(label, causes, active) { Next::Done } else { Next::Stop }
    }

    /// Whether so few rows add to the totals of a region that each total can have its own part.
    fn is_worth_cutting(&self, active: &[ActivePiece]) -> bool {
        let is_exact = |it: &ActivePiece| self.space.piece(it.piece).is_exact();
        let is_fixed = |it: &ActivePiece| !self.is_computed(self.parts[it.piece as usize]);
        self.has_totals()
            && self.space.is_real()
            && active.iter().filter(|it| !it.is_whole()).count() <= 2 * MOST_CUTTING_ROWS
            && active.iter().all(|it| is_exact(it) && is_fixed(it))
    }

    fn is_computed(&self, part: Contribution) -> bool {
        matches!(part, Contribution::Result(it, _) | Contribution::Default(it) if self.results.is_computed(it))
    }

    /// Drops the pieces of one model that cannot affect its response.
    fn prune(&self, side: &mut Vec<ActivePiece>, policy: Policy) {
        let piece = |it: &ActivePiece| self.space.piece(it.piece);
        let is_certain = |it: &ActivePiece| it.is_whole() && piece(it).is_exact();
        if policy == Policy::First {
            side.truncate(side.iter().position(is_certain).map_or(side.len(), |at| at + 1));
        } else if let Some(&failure) =
            side.iter().find(|it| is_certain(it) && !piece(it).is_match())
        {
            *side = vec![failure];
        } else if policy == Policy::Unique && self.fails(side, policy) {
            side.retain(is_certain);
        } else if let (Policy::Longest, Some(first)) =
            (policy, side.iter().find(|it| is_certain(it)))
        {
            let longest = self.tier(first);
            side.retain(|it| !piece(it).is_match() || self.tier(it) <= longest);
        }
    }

    fn tier(&self, active: &ActivePiece) -> u32 {
        let piece = self.space.piece(active.piece);
        self.space.views[usize::from(piece.side)].tier(piece.row)
    }

    /// Whether a model fails throughout the region, given its pruned pieces.
    fn fails(&self, side: &[ActivePiece], policy: Policy) -> bool {
        let piece = |it: &ActivePiece| self.space.piece(it.piece);
        let mut certain = side.iter().filter(|it| it.is_whole() && piece(it).is_exact()).map(piece);
        let Some(first) = certain.next() else { return false };
        match policy {
            _ if !first.is_match() => side.iter().all(|it| !piece(it).is_match()),
            Policy::Unique => certain.any(|other| other.row != first.row),
            Policy::Longest => {
                side.iter().all(|it| self.tier(it) == self.tier(&side[0]))
                    && certain.any(|other| other.row != first.row)
            }
            _ => false,
        }
    }

    /// The parts of the rows of `pieces`, each row once.
    fn parts_of(&self, pieces: impl Iterator<Item = u32>) -> Vec<Contribution> {
        let mut pieces: Vec<u32> = pieces.collect();
        pieces.dedup_by(|a, b| self.is_one_row(*a, *b));
        pieces.into_iter().map(|piece| self.parts[piece as usize]).collect()
    }

    /// What goes into a model's response, when all its pieces are whole.
    fn response(&self, side: u8, active: &[ActivePiece]) -> Vec<Contribution> {
        let policy = self.policies[usize::from(side)];
        let mut parts = self.parts_of(active.iter().map(|it| it.piece));
        match policy {
            _ if self.fails(active, policy) => return vec![Contribution::Failure],
            _ if self.order_counts(policy) => {}
            _ => parts.sort_unstable(),
        }
        if policy == Policy::Any {
            parts.dedup();
            let is_fixed = |part: &&Contribution| matches!(**part, Contribution::Result(it, None) if !self.results.is_computed(it));
            if parts.iter().filter(is_fixed).count() > 1 {
                return vec![Contribution::Failure];
            }
        }
        let is_certain = |part: &Contribution| !matches!(part, Contribution::Result(_, Some(_)));
        if !parts.iter().any(is_certain) {
            parts.extend(self.default(side));
        }
        parts
    }

    /// Where results pile up, the edited rows alone can show a change, whatever the others add.
    /// All of those are whole.
    fn difference(&self, sides: &[Vec<ActivePiece>; 2]) -> Option<Label> {
        let piece = |it: &ActivePiece| self.space.piece(it.piece);
        let all_match = sides.iter().flatten().all(|it| piece(it).is_match());
        // Defaults, and the null of an empty sum, depend on whether any other row matches.
        let both_match =
            sides.iter().all(|it| it.iter().any(|it| it.is_whole() && piece(it).is_exact()));
        let is_cumulative = match self.policies[0] {
            Policy::All | Policy::Aggregate(Aggregate::Count) => {
                both_match || self.default(0).is_none()
            }
            Policy::Aggregate(Aggregate::Sum) => both_match && !self.has_null_actions,
            _ => false,
        };
        if !(self.is_comparable && all_match && is_cumulative) {
            return None;
        }
        let [old, new] = sides.each_ref().map(|side| {
            self.parts_of(side.iter().map(|it| it.piece).filter(|&it| self.edited[it as usize]))
        });
        let (lost, gained) = align::unshared(&old, &new);
        let parts = [lost, gained].map(|parts| {
            let mut parts: Vec<Contribution> = parts.into_iter().copied().collect();
            parts.sort_unstable();
            parts
        });
        // The same parts can still differ in their order.
        let is_settled =
            !self.order_counts(self.policies[0]) || parts.iter().any(|it| !it.is_empty());
        is_settled.then_some(Label { parts, is_difference: true })
    }

    /// Whether the two responses are alike everywhere in a region of this label, or nowhere.
    pub fn is_uniform(&self, label: &Label) -> bool {
        let is_guarded = |part: &Contribution| matches!(part, Contribution::Result(_, Some(_)));
        // Whatever a formula gives, it is not "no match" or a failure.
        let is_plain =
            label.parts.iter().any(|parts| matches!(parts[..], [] | [Contribution::Failure]))
                && !self.policies.iter().any(|it| matches!(it, Policy::Aggregate(_) | Policy::Any));
        // What the other rows add can round a small difference away.
        let may_round = label.is_difference && self.sums_doubles;
        let varies =
            |part: &Contribution| is_guarded(part) || (self.is_computed(*part) && !is_plain);
        !(may_round || label.parts.iter().flatten().any(varies))
    }

    /// The pieces that are behind the parts of `label`, and only the edited ones if there are many.
    fn causes(&self, label: &Label, active: &[ActivePiece]) -> Vec<u32> {
        let is_behind = |&piece: &u32| {
            let parts = &label.parts[usize::from(self.space.piece(piece).side)];
            !label.is_difference || parts.binary_search(&self.parts[piece as usize]).is_ok()
        };
        let mut causes: Vec<u32> = active.iter().map(|it| it.piece).filter(is_behind).collect();
        let is_long = label.is_difference || label.parts.iter().any(|parts| parts.len() > 1);
        if is_long && causes.iter().any(|&it| self.edited[it as usize]) {
            causes.retain(|&it| self.edited[it as usize]);
        }
        causes
    }

    /// The failures without an exact box that only one of the models has.
    pub fn unshared_failures(&self) -> Vec<u32> {
        let space = self.space;
        let pieces = space.select(|piece| piece.role == Role::Fails && !piece.is_exact());
        let key = |&it: &u32| (space.piece(it).side, space.guard(space.piece(it)));
        let keys: Vec<_> = pieces.iter().map(key).collect();
        let known: hashbrown::HashSet<_> = keys.iter().copied().collect();
        let is_unshared =
            |(_, (side, guard)): &(u32, (u8, Expr))| !known.contains(&(1 - side, *guard));
        pieces.into_iter().zip(keys).filter(is_unshared).map(|(piece, _)| piece).collect()
    }
}
