//! The ways by which events get to each table, as conditions on the model's own input.
//!
//! Every step's formulas are copied into one program, where a slot is the formula that fills it and
//! a step's table is a lookup. A flow then looks like a decision.

use std::collections::BTreeSet;

use hashbrown::HashMap;
use rowmatch_grammar::cell::is_any;
use rowmatch_ir::graph::{Action, Graph, Slot, Step};
use rowmatch_ir::rules::cell_text;
use rowmatch_ir::{Comparison, Expr, Hit, Kind, Loop, Node, Op, Program, Value};

use crate::analyze::budget::{Budget, Meter};
use crate::model::{Model, ModelTable};

/// Unions and calls multiply the ways to a table. Beyond so many, some are left out.
const MOST_ROUTES: usize = 64;
/// The level of the first loop in a table's own expressions, if its arguments read an element.
const INNER_LEVEL: u8 = 128;

pub struct Routes {
    pub program: Program,
    pub sites: Vec<Site>,
    /// The site of each lookup.
    pub site_of: HashMap<Expr, usize>,
    /// For each input of the model, its fields.
    pub inputs: Vec<Vec<Expr>>,
    pub by_table: Vec<Vec<Route>>,
    /// For each table, whether it has routes beyond those.
    pub has_more: Vec<bool>,
}

/// One lookup of a table. The table of a function has one for each call.
pub struct Site {
    pub table: usize,
    pub lookup: Expr,
    /// One for each field of the table's input.
    pub arguments: Vec<Expr>,
    /// Those among them that the table reads whatever the event is.
    pub always_read: Vec<Expr>,
    /// For each action whose cells are formulas, the formula of each entry in its dictionary.
    pub actions: Vec<Option<Vec<Expr>>>,
}

/// One way to a site.
pub struct Route {
    /// The position of the input that it starts at.
    pub input: usize,
    pub site: usize,
    /// A bool that is true for the events that take it. It fails for those that fail on the way.
    pub need: Expr,
    /// The lists of the loops around the site, each with the element that gets there.
    pub loops: Vec<(Expr, Expr)>,
}

/// One way to a stream.
#[derive(Clone)]
struct Path {
    input: usize,
    slots: HashMap<Slot, Expr>,
    need: Expr,
}

struct Tracer<'t> {
    model: &'t Model,
    graph: &'t Graph,
    meter: &'t Meter<'t>,
    budget: Budget<'t>,
    routes: Routes,
    paths: Vec<Vec<Path>>,
    /// For each stream, whether it has paths beyond those.
    has_more: Vec<bool>,
}

impl Routes {
    pub fn new<'t>(model: &'t Model, meter: &'t Meter<'t>) -> Routes {
        let (graph, tables) = (&**model.graph(), model.tables().len());
        let (program, sites, site_of, inputs) = Default::default();
        let (by_table, has_more) = ((0..tables).map(|_| Vec::new()).collect(), vec![false; tables]);
        let mut tracer = Tracer {
            model,
            graph,
            meter,
            budget: meter.budget(meter.allowance()),
            routes: Routes { program, sites, site_of, inputs, by_table, has_more },
            paths: vec![Vec::new(); graph.streams.len()],
            has_more: vec![false; graph.streams.len()],
        };
        (0..graph.inputs.len()).for_each(|input| tracer.enter(input));
        for (at, stream) in graph.streams.iter().enumerate() {
            let paths = std::mem::take(&mut tracer.paths[at]);
            for step in stream.readers.iter().map(|&reader| &graph.steps[reader]) {
                paths.iter().for_each(|path| tracer.follow(step, path));
                if tracer.has_more[at] {
                    tracer.leave_open(step);
                }
            }
        }
        tracer.routes
    }

    /// Copies `exprs` of a table's program, with these `arguments` for its input.
    pub fn adopt(program: &mut Program, from: &Program, exprs: &mut [Expr], arguments: &[Expr]) {
        let is_in_loop = arguments.iter().any(|&it| program.reads(it).element.is_some());
        let level = if is_in_loop { INNER_LEVEL } else { 0 };
        program.adopt(from, exprs, level, |_, at| arguments[at as usize]);
    }
}

impl Tracer<'_> {
    fn enter(&mut self, input: usize) {
        let (graph, program) = (self.graph, &mut self.routes.program);
        let stream = graph.inputs[input].stream;
        let slots = &graph.streams[stream].slots;
        let fields = Vec::from_iter(slots.iter().map(|&slot| unknown_slot(graph, program, slot)));
        if self.model.chosen_input().ok().is_none_or(|chosen| chosen == input) {
            let slots = slots.iter().copied().zip(fields.iter().copied()).collect();
            self.paths[stream].push(Path { input, slots, need: program.bool(true) });
        }
        self.routes.inputs.push(fields);
    }

    /// Notes that some ways to `step` have not been followed.
    fn leave_open(&mut self, step: &Step) {
        step.action.ports().into_iter().for_each(|port| self.has_more[port] = true);
        let program = &self.graph.program;
        let formulas = step.action.formulas().into_iter().flat_map(|it| it.all());
        let inner =
            program.in_order(formulas).into_iter().filter_map(|it| match program.node(it) {
                &Node::Lookup(table, _) => Some(table as usize),
                _ => None,
            });
        inner.chain(step.action.table()).for_each(|table| self.routes.has_more[table] = true);
    }

    fn follow(&mut self, step: &Step, path: &Path) {
        if self.budget.is_spent() {
            return self.leave_open(step);
        }
        match &step.action {
            Action::Answer(_) => {}
            Action::Route { table, ports } => {
                let lookup = self.look_up(step, *table, path);
                for (&port, name) in ports.iter().zip(self.graph.tables[*table].ports()) {
                    let program = &mut self.routes.program;
                    let record = program.require(lookup);
                    let taken = program.apply(Op::Field(0), &[record], Kind::String);
                    let name = program.constant(Value::String(name), Kind::String);
                    let is_taken = program.compare(Comparison::Equal, taken, name);
                    self.send(port, path, is_taken, &[]);
                }
            }
            Action::Join(join) => {
                let lookup = self.look_up(step, join.table, path);
                let program = &mut self.routes.program;
                let (is_miss, record) = (program.is_null(lookup), program.require(lookup));
                let is_match = program.not(is_miss);
                self.send(join.matched, path, is_match, &[(join.record, record)]);
                self.send(join.unmatched, path, is_miss, &[]);
            }
            Action::Assign { formulas, slots, next } => {
                let exprs = self.evaluate(formulas.all().collect(), path);
                let values = exprs[formulas.shared.len()..].iter().copied();
                let filled = Vec::from_iter(slots.iter().copied().zip(values));
                let always = self.routes.program.bool(true);
                let succeeds = after(&mut self.routes.program, &exprs, always);
                self.send(*next, path, succeeds, &filled);
            }
            Action::Emit { formulas, .. } => _ = self.evaluate(formulas.all().collect(), path),
        }
    }

    /// Continues `path` to a stream, for the events that pass `test`.
    fn send(&mut self, stream: usize, path: &Path, test: Expr, filled: &[(Slot, Expr)]) {
        if self.paths[stream].len() == MOST_ROUTES {
            return self.has_more[stream] = true;
        }
        let mut path = path.clone();
        path.slots.extend(filled.iter().copied());
        path.need = self.routes.program.all([path.need, test]);
        self.meter.count(path.slots.len() + self.routes.program.node(path.need).operands().len());
        self.paths[stream].push(path);
    }

    /// One result of the table of `step`, or null if it has none.
    fn look_up(&mut self, step: &Step, table: usize, path: &Path) -> Expr {
        let (graph, program) = (self.graph, &mut self.routes.program);
        let slots = graph.streams[step.source].slots.iter();
        let arguments = slots.map(|&slot| path.read(graph, program, slot)).collect();
        let record = Kind::Record(graph.tables[table].results.table.fields.as_slice().into());
        let lookup = program.add(Node::Lookup(table as u32, arguments), record.or_null());
        let site = self.site(lookup).expect("it is a lookup");
        let route = Route { input: path.input, site, need: path.need, loops: Vec::new() };
        self.routes.by_table[table].push(route);
        lookup
    }

    /// Copies formulas that are evaluated in order, and adds a route to each lookup in them.
    fn evaluate(&mut self, mut exprs: Vec<Expr>, path: &Path) -> Vec<Expr> {
        let (graph, program) = (self.graph, &mut self.routes.program);
        program.adopt(&graph.program, &mut exprs, 0, |to, slot| path.read(graph, to, slot));
        // What fills a slot has been evaluated by an earlier step.
        let earlier = hashbrown::HashSet::<Expr>::from_iter(path.slots.values().copied());
        let mut parts = Vec::new();
        program.walk(exprs.iter().copied(), |part| {
            parts.extend((!earlier.contains(&part)).then_some(part));
            !earlier.contains(&part)
        });
        parts.sort_unstable();
        self.meter.count(parts.len());
        for (at, &part) in parts.iter().enumerate() {
            let Some(site) = self.site(part) else { continue };
            let table = self.routes.sites[site].table;
            if self.routes.by_table[table].len() >= MOST_ROUTES || self.budget.is_spent() {
                self.routes.has_more[table] = true;
                continue;
            }
            self.meter.count(parts.len() - at);
            let program = &mut self.routes.program;
            let mut demand = Demand::of(program, &parts[at..]);
            let need = demand.in_turn(&exprs, after).expect("the lookup is a part of them");
            let (need, loops) = (demand.program.all([path.need, need]), demand.loops);
            self.routes.by_table[table].push(Route { input: path.input, site, need, loops });
        }
        exprs
    }

    /// The position of the site of `expr`, if that is a lookup.
    fn site(&mut self, expr: Expr) -> Option<usize> {
        let Routes { program, sites, site_of, .. } = &mut self.routes;
        let Node::Lookup(table, passed) = program.node(expr) else { return None };
        if let Some(&known) = site_of.get(&expr) {
            return Some(known);
        }
        let (table, own) = (*table as usize, &self.model.tables()[*table as usize]);
        let unguarded = |&argument: &Expr| match program.node(argument) {
            Node::Recover([inner, _]) => *inner,
            _ => argument,
        };
        let arguments = Vec::from_iter(passed[..own.ruleset().input.len()].iter().map(unguarded));
        let actions = own.rules().into_iter().flat_map(|rules| &rules.actions).map(|action| {
            let mut exprs = action.expressions.clone()?;
            Routes::adopt(program, &own.ruleset().program, &mut exprs, &arguments);
            Some(exprs)
        });
        let actions = actions.collect();
        let always_read = always_read(own).into_iter().map(|at| arguments[at]).collect();
        sites.push(Site { table, lookup: expr, arguments, always_read, actions });
        site_of.insert(expr, sites.len() - 1);
        Some(sites.len() - 1)
    }
}

impl Path {
    fn read(&self, graph: &Graph, program: &mut Program, slot: Slot) -> Expr {
        self.slots.get(&slot).copied().unwrap_or_else(|| unknown_slot(graph, program, slot))
    }
}

/// The fields of its input that a rule table is sure to read: those of the first cell of a rule
/// that no event gets past.
fn always_read(table: &ModelTable) -> BTreeSet<usize> {
    let Some(rules) = table.rules() else { return BTreeSet::new() };
    let tested = if rules.ruleset.hit == Hit::First { 1 } else { usize::MAX };
    let first_cell = |row: usize| {
        let column = rules.conditions.iter().find(|it| !is_any(cell_text(it.cells.get(row))))?;
        Some(rules.ruleset.program.path(column.subject?)?[0])
    };
    (0..rules.rules.len()).take(tested).filter_map(first_cell).collect()
}

fn unknown_slot(graph: &Graph, program: &mut Program, slot: Slot) -> Expr {
    program.add(Node::Input(slot), graph.slots[slot as usize].ty.clone())
}

/// `then`, unless one of `earlier` fails.
fn after(program: &mut Program, earlier: &[Expr], then: Expr) -> Expr {
    let failing = Vec::from_iter(earlier.iter().copied().filter(|&it| program.can_fail(it)));
    program.sharing(&failing, then)
}

/// Works out when the evaluation of an expression comes to one lookup.
struct Demand<'p> {
    program: &'p mut Program,
    /// The condition for each expression that has the lookup in it.
    needs: HashMap<Expr, Expr>,
    loops: Vec<(Expr, Expr)>,
}

impl<'p> Demand<'p> {
    /// `parts` are the lookup and then all that may use it, in order.
    fn of(program: &'p mut Program, parts: &[Expr]) -> Demand<'p> {
        let needs = HashMap::from([(parts[0], program.bool(true))]);
        let mut demand = Demand { program, needs, loops: Vec::new() };
        for &part in &parts[1..] {
            if demand.program.node(part).operands().iter().any(|it| demand.needs.contains_key(it)) {
                let need = demand.need(part);
                demand.needs.extend(need.map(|need| (part, need)));
            }
        }
        demand
    }

    fn need(&mut self, expr: Expr) -> Option<Expr> {
        match self.program.node(expr).clone() {
            Node::All(items) => self.in_turn(&items, |program, earlier, then| {
                program.all(earlier.iter().copied().chain([then]))
            }),
            Node::Any(items) => self.in_turn(&items, |program, earlier, then| {
                let failed = Vec::from_iter(earlier.iter().map(|&it| program.not(it)));
                program.all(failed.into_iter().chain([then]))
            }),
            Node::If(operands) => {
                let never = self.program.bool(false);
                let [first, then, otherwise] =
                    operands.map(|it| self.needs.get(&it).copied().unwrap_or(never));
                let later = match then == otherwise {
                    true => after(self.program, &operands[..1], then),
                    false => self.program.choose(operands[0], then, otherwise),
                };
                Some(self.program.any([first, later]))
            }
            Node::Each { level, operands: [list, body], .. } if self.needs.contains_key(&body) => {
                self.in_loop(level, list, body)
            }
            node => self.in_turn(node.operands(), after),
        }
    }

    /// The element of the loop stays in the condition, and stands for the one that gets there.
    fn in_loop(&mut self, level: u8, list: Expr, body: Expr) -> Option<Expr> {
        let program = &*self.program;
        let (mut elements, mut is_shadowed) = (Vec::new(), false);
        program.walk([body], |part| {
            match program.node(part) {
                Node::Element(own) if *own == level => elements.push(part),
                // A name's own loops start at level 0 wherever it is used.
                Node::Each { level: own, .. } if *own == level => {
                    is_shadowed |= self.needs.contains_key(&part);
                    return false;
                }
                _ => {}
            }
            true
        });
        if is_shadowed {
            return Some(self.program.bool(true));
        }
        let mut source = list;
        while let Node::Each { action: Loop::Filter, operands: [inner, _], .. }
        | Node::Named(_, inner) = program.node(source)
        {
            source = *inner;
        }
        self.loops.extend(elements.into_iter().map(|element| (source, element)));
        self.in_turn(&[list, body], after)
    }

    /// The condition for operands that are evaluated in turn. `goes_on` gives the one on which
    /// evaluation gets past some of them, and a further condition holds.
    fn in_turn(
        &mut self,
        operands: &[Expr],
        goes_on: fn(&mut Program, &[Expr], Expr) -> Expr,
    ) -> Option<Expr> {
        let (mut rest, mut end) = (None, operands.len());
        for (at, operand) in operands.iter().enumerate().rev() {
            if let Some(&own) = self.needs.get(operand) {
                let later = rest.map(|rest| goes_on(self.program, &operands[at..end], rest));
                (rest, end) = (Some(self.program.any([own].into_iter().chain(later))), at);
            }
        }
        Some(goes_on(self.program, &operands[..end], rest?))
    }
}
