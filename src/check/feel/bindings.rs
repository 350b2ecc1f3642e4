//! The names that an expression binds itself, and where their values are calculated.
//!
//! A name stands for an expression of the IR, which is evaluated where it is used. If it is used
//! again, or inside a loop, it is evaluated once, on entering the smallest *region* around all its
//! uses. A region is a part that may not be reached: a branch, an operand of `and`, a loop's body.

use hashbrown::HashMap;
use rowmatch_grammar::Id;
use rowmatch_ir::{Expr, Kind};

use super::item::{End, Item};
use super::{Checked, Checker};
use crate::check::mismatch::Mismatch;
use crate::check::term::Term;

/// The most regions that one chain of `and` or `or` nests in the IR.
const MOST_NESTED_IN_CHAIN: usize = 4;

/// A frame, and how many of its names have been defined.
#[derive(Clone, Copy, Default)]
pub struct Visible(Option<(usize, usize)>);

#[derive(Default)]
pub struct Bindings {
    pub visible: Visible,
    frames: Vec<Frame>,
    /// Those that enclose this place, from the outermost.
    regions: Vec<Region>,
    /// How many regions have been opened.
    clock: usize,
}

#[derive(Default)]
struct Frame {
    outer: Visible,
    positions: HashMap<String, usize>,
    bindings: Vec<Binding>,
    /// The element of a filter, whose fields are names too.
    element: Option<Expr>,
    is_used: bool,
}

struct Binding {
    /// `None` if it has an error.
    item: Option<Item>,
    /// The expressions in it.
    leaves: Vec<Expr>,
    /// The loops around its definition, and the constructs and levels that it takes to write out.
    loops: usize,
    size: usize,
    depth: usize,
    /// The clock at its first use, and at the opening of the region that evaluates it.
    first_use: Option<usize>,
    shared_in: Option<usize>,
}

struct Region {
    opened: usize,
    loops: usize,
    shared: Vec<Expr>,
}

impl Bindings {
    /// Opens a frame inside `outer`, and gives what was visible before.
    pub fn enter(&mut self, outer: Visible) -> Visible {
        self.frames.push(Frame { outer, ..Frame::default() });
        std::mem::replace(&mut self.visible, Visible(Some((self.frames.len() - 1, 0))))
    }

    /// What will be visible once the next name is defined.
    pub fn with_next(&self) -> Visible {
        Visible(self.visible.0.map(|(frame, count)| (frame, count + 1)))
    }

    /// Makes the fields of `element` names of the innermost frame.
    pub fn open_element(&mut self, element: Expr) {
        self.innermost().element = Some(element);
    }

    /// Whether a name of the innermost frame has been used.
    pub fn is_frame_used(&mut self) -> bool {
        self.innermost().is_used
    }

    /// The visible names, and the elements whose fields are.
    pub fn all(&self) -> (Vec<&str>, Vec<Expr>) {
        let (mut names, mut elements) = (Vec::new(), Vec::new());
        for (at, count) in self.chain() {
            let Frame { positions, element, .. } = &self.frames[at];
            names.extend(positions.iter().filter(|&(_, &at)| at < count).map(|(name, _)| &**name));
            elements.extend(element);
        }
        names.sort_unstable();
        (names, elements)
    }

    fn innermost(&mut self) -> &mut Frame {
        &mut self.frames[self.visible.0.expect("a frame is open").0]
    }

    fn chain(&self) -> impl Iterator<Item = (usize, usize)> {
        std::iter::successors(self.visible.0, |&(at, _)| self.frames[at].outer.0)
    }

    /// Notes a use of a binding from inside so many `loops`.
    fn note_use(&mut self, (frame, at): (usize, usize), loops: usize) {
        let binding = &mut self.frames[frame].bindings[at];
        let is_first = binding.first_use.is_none();
        let first_use = *binding.first_use.get_or_insert(self.clock);
        if is_first && loops == binding.loops {
            return;
        }
        let encloses =
            |region: &Region| region.opened <= first_use && region.loops <= binding.loops;
        let innermost = self.regions.partition_point(encloses) - 1;
        let region = &mut self.regions[innermost];
        if binding.shared_in.replace(region.opened) != Some(region.opened) {
            region.shared.extend(&binding.leaves);
        }
    }
}

impl Checker<'_> {
    /// Gives a name in the innermost frame to what `check` makes.
    pub(super) fn define(&mut self, name: &str, check: impl FnOnce(&mut Self) -> Checked) {
        let (fuel, deepest) = (self.fuel, std::mem::replace(&mut self.deepest, self.depth));
        let (item, mut leaves) = (check(self).ok(), Vec::new());
        let item = item.map(|item| self.settled(&item, &mut leaves));
        let is_known =
            leaves.iter().all(|&leaf| self.build.program.node(leaf).operands().is_empty());
        let is_flat = is_known && matches!(item, Some(Item::Value(_) | Item::Function(_)));
        let is_copied = self.is_condition && !is_known;
        let binding = Binding {
            item,
            loops: self.elements.len(),
            size: leaves.len().max(1) + if is_copied { fuel - self.fuel } else { 0 },
            depth: if is_flat { 0 } else { self.deepest - self.depth },
            leaves,
            first_use: None,
            shared_in: None,
        };
        self.deepest = self.deepest.max(deepest);
        self.bindings.visible = self.bindings.with_next();
        let frame = self.bindings.innermost();
        frame.positions.insert(name.to_owned(), frame.bindings.len());
        frame.bindings.push(binding);
    }

    /// Gives a name to an item that has been checked already, at this `cost` and so many `levels`.
    pub(super) fn bind(&mut self, name: &str, item: Item, Weight { cost, levels }: Weight) {
        self.define(name, |this| {
            this.deepest += levels;
            Ok(item)
        });
        let binding = self.bindings.innermost().bindings.last_mut().expect("it was just defined");
        binding.size += if self.is_condition && binding.depth > 0 { cost } else { 0 };
    }

    /// What `task` gives, and what that takes to write out.
    pub(super) fn weighed<T>(&mut self, task: impl FnOnce(&mut Self) -> T) -> (T, Weight) {
        let (fuel, deepest) = (self.fuel, std::mem::replace(&mut self.deepest, self.depth));
        let result = task(self);
        let weight = Weight { cost: fuel - self.fuel, levels: self.deepest - self.depth };
        self.deepest = self.deepest.max(deepest);
        (result, weight)
    }

    /// `item` with the null logic of its values written out. They are added to `leaves`.
    fn settled(&mut self, item: &Item, leaves: &mut Vec<Expr>) -> Item {
        match item {
            Item::Value(term) => {
                leaves.push(term.value(self.build.program));
                leaves[leaves.len() - 1].into()
            }
            Item::List(items) => {
                leaves.extend(items.is_empty().then(|| self.build.null()));
                Item::List(items.iter().map(|it| self.settled(it, leaves)).collect())
            }
            Item::Context(entries) => {
                leaves.extend(entries.is_empty().then(|| self.build.null()));
                let entry =
                    |(key, value): &(String, Item)| (key.clone(), self.settled(value, leaves));
                Item::Context(entries.iter().map(entry).collect())
            }
            Item::Test(comparison, end) => {
                Item::Test(*comparison, self.settled(end, leaves).into())
            }
            Item::Range(ends) => {
                leaves.extend(ends.map(|End { value, .. }| value));
                item.clone()
            }
            Item::Function(_) => {
                leaves.push(self.build.null());
                item.clone()
            }
        }
    }

    /// What the expression itself has bound `name` to, if anything.
    pub(super) fn bound(&mut self, name: &str) -> Option<Checked> {
        let (frame, place) = self.find(name)?;
        self.bindings.frames[frame].is_used = true;
        let at = match place {
            Ok(at) => at,
            Err(element) => return Some(self.member(&element.into(), name)),
        };
        self.bindings.note_use((frame, at), self.elements.len());
        let Binding { item, size, depth, .. } = &self.bindings.frames[frame].bindings[at];
        let (item, size, depth) = (item.clone().ok_or_else(Mismatch::reported), *size, *depth);
        Some(self.spend(size).and_then(|()| self.reach(depth)).and(item))
    }

    /// Whether the expression itself has bound `name` to a function.
    pub(super) fn binds_function(&self, name: &str) -> bool {
        matches!(self.find(name), Some((frame, Ok(at)))
            if matches!(self.bindings.frames[frame].bindings[at].item, None | Some(Item::Function(_))))
    }

    /// The frame that has `name`, and its binding there, or else the element whose field it is.
    fn find(&self, name: &str) -> Option<(usize, Result<usize, Expr>)> {
        self.bindings.chain().find_map(|(at, count)| {
            let frame = &self.bindings.frames[at];
            let owner = frame.element.filter(|&element| {
                matches!(&self.build.program.ty(element).kind, Kind::Record(fields)
                    if fields.iter().any(|field| field.name == name))
            });
            let position =
                || frame.positions.get(name).copied().filter(|&position| position < count);
            Some((at, owner.map(Err).or_else(|| position().map(Ok))?))
        })
    }

    /// Has `value`, which is sure to be reached from the start of this region, evaluated there.
    pub(super) fn share(&mut self, value: Expr) {
        self.bindings.regions.last_mut().expect("a region is open").shared.push(value);
    }

    /// What `task` gives, as a region.
    pub(super) fn region(
        &mut self,
        task: impl FnOnce(&mut Self) -> Checked<Term>,
    ) -> Checked<Term> {
        self.open_region();
        let term = task(self);
        let shared = self.close_region();
        term.map(|term| if shared.is_empty() { term } else { Term::Shared(shared, term.into()) })
    }

    /// The `and` or the `or` of what `check` makes of `ids`. Each begins a region that lasts to the
    /// end, since those after it are reached only through it.
    pub(super) fn in_turn(
        &mut self,
        is_and: bool,
        ids: &[Id],
        mut check: impl FnMut(&mut Self, Id) -> Checked<Term>,
    ) -> Checked<Term> {
        let each = |&id: &Id| {
            self.open_region();
            check(self, id)
        };
        let terms: Vec<_> = ids.iter().map(each).collect();
        let regions: Vec<_> = ids.iter().map(|_| self.close_region()).collect();
        let mut terms = terms.into_iter().collect::<Checked<Vec<_>>>()?;
        let mut sharing = regions.iter().filter(|shared| !shared.is_empty()).count();
        let mut later = Vec::new();
        for (mut shared, at) in
            regions.into_iter().zip((0..ids.len()).rev()).filter(|it| !it.0.is_empty())
        {
            shared.append(&mut later);
            if sharing > MOST_NESTED_IN_CHAIN {
                later = shared;
            } else {
                let rest = Term::Junction(is_and, terms.split_off(at));
                terms.push(Term::Shared(shared, rest.into()));
            }
            sharing -= 1;
        }
        Ok(Term::Junction(is_and, terms))
    }

    fn open_region(&mut self) {
        self.bindings.clock += 1;
        let (opened, loops) = (self.bindings.clock, self.elements.len());
        self.bindings.regions.push(Region { opened, loops, shared: Vec::new() });
    }

    /// What the region evaluates first, with operands before their users.
    fn close_region(&mut self) -> Vec<Expr> {
        let mut shared = self.bindings.regions.pop().expect("a region is open").shared;
        shared.retain(|&expr| !self.build.program.node(expr).operands().is_empty());
        shared.sort_unstable();
        shared.dedup();
        shared
    }
}

/// What an item takes to write out.
#[derive(Clone, Copy, Default)]
pub struct Weight {
    /// Its constructs.
    cost: usize,
    /// How deeply they nest.
    levels: usize,
}
