//! `[functions.NAME]`. A function is checked once, into a program of its own, and each call copies that.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use hashbrown::HashMap;
use rowmatch_ir::{Expr, Field, Node, Program, Type};

use super::block::Block;
use super::names::{Formula, IsKnown, Names};
use crate::check::{self, Dialect, OwnFunctions};
use crate::model::Declarations;
use crate::model::document::{Document, Section};

/// The most operations that all the calls in one decision may copy.
const MOST_INLINED: usize = 200_000;
/// The most that one call in a table may stand for, where nothing is shared.
const MOST_IN_TABLE: usize = 10_000;
/// The most loops, of callers and functions together, that may lie in each other.
const MOST_LOOPS: u8 = 64;

const KEYS: [&str; 5] = ["parameters", "value", "type", "tables", "values"];

/// An expression of the decision's own program that a function reads.
#[derive(Clone)]
struct Capture {
    expr: Expr,
    ty: Type,
    can_fail: bool,
}

/// A function as it is written.
pub struct WrittenFunction<'t> {
    /// Its input is the parameters.
    declared: Declarations,
    names: Names<'t>,
    value: Formula<'t>,
    /// The names that `value` refers to.
    mentions: Vec<String>,
}

/// A function that has been checked.
pub struct Function {
    parameters: Vec<Field>,
    /// Its input is the parameters, and then what it has `captured`.
    program: Program,
    body: Expr,
    /// The decision's inputs, tables and values that it reads, as the decision's program has them.
    captured: Vec<Capture>,
    /// How many expressions a call copies.
    size: usize,
    /// How many that would be if none were shared, unless it looks up a table.
    unshared_size: Option<usize>,
    loops: u8,
}

/// The functions that the formulas of a block can call.
#[derive(Default)]
pub struct Functions {
    checked: HashMap<String, Arc<Function>>,
    /// In a function, how many parameters it has, and what it has captured so far.
    captures: Option<(usize, RefCell<Vec<Capture>>)>,
    inlined: Rc<Cell<usize>>,
}

/// The functions that a table's cells call. A table has a program of its own, with no other
/// tables in it and no names but its input.
pub struct InTable(pub HashMap<String, Arc<Function>>);

impl<'t> WrittenFunction<'t> {
    pub fn read(
        name: &str,
        section: &Section<'t>,
        outer: &Declarations,
        outside: IsKnown<'_>,
        dialect: Dialect,
        document: &mut Document<'_>,
    ) -> Option<WrittenFunction<'t>> {
        section.allow(&KEYS, document);
        section.require("parameters", "parameters = { amount = \"decimal\" }", document);
        let parameters = section.section("parameters", document)?;
        let input = parameters.keys().into_iter().map(|it| parameters.field(it.value, document));
        let input = Vec::from_iter(input).into_iter().collect::<Option<_>>()?;
        let (schemas, functions) = (outer.schemas.clone(), outer.functions.clone());
        let declared = Declarations {
            input,
            schemas,
            functions,
            timezone: outer.timezone,
            ..Default::default()
        };
        let names = Names::read(section, &declared, outside, dialect, document);
        let value = Formula::of_keys(section, name, document)?;
        let is_known =
            |name: &str| names.contains(name) || declared.scope(None).knows(name) || outside(name);
        let mentions = check::mentions_in_value(value.text.value, dialect, &is_known);
        Some(WrittenFunction { declared, names, value, mentions })
    }

    /// The names that it takes from the decision.
    pub fn outer_mentions(&self) -> Vec<String> {
        let all = self.names.entries.iter().flat_map(|entry| &entry.mentions).chain(&self.mentions);
        let scope = self.declared.scope(None);
        let mut outer =
            Vec::from_iter(all.filter(|it| !self.names.contains(it) && !scope.knows(it)).cloned());
        outer.sort_unstable();
        outer.dedup();
        outer
    }
}

impl Block<'_> {
    pub(super) fn function(
        &mut self,
        name: &str,
        written: &WrittenFunction<'_>,
        document: &mut Document<'_>,
    ) -> Option<()> {
        let (mut declared, mut read) = (written.declared.clone(), Vec::new());
        let captures = Some((declared.input.len(), RefCell::default()));
        let mut functions =
            Functions { captures, inlined: self.functions.inlined.clone(), ..Default::default() };
        for name in written.outer_mentions() {
            if let Some(function) = self.functions.get(&name) {
                functions.checked.insert(name, function.clone());
            } else if let Some(constant) = self.declared.constants.get(&name) {
                declared.constants.insert(name, constant.clone());
            } else {
                let scope = check::Scope { locals: &self.locals, ..self.declared.scope(None) };
                read.extend(scope.named(&name, &mut self.program).map(|expr| (name, expr)));
            }
        }

        let prefix = format!("{}{name}.", self.prefix);
        let mut inner = Block {
            functions,
            is_function: true,
            ..Block::new(&declared, self.dialect, &prefix, self.parts.reborrow())
        };
        for (name, expr) in read {
            let (ty, can_fail) = (self.program.ty(expr).clone(), self.program.can_fail(expr));
            let local = match self.program.value(expr) {
                Some(constant) => inner.program.constant(constant, ty.kind),
                None => {
                    inner.functions.capture(&Capture { expr, ty, can_fail }, &mut inner.program)
                }
            };
            inner.locals.insert(name, local);
        }
        inner.define_all(&written.names, document);
        inner.prefix = self.prefix.clone();
        let check = |it: &mut Block<'_>, to: &mut Document<'_>| it.formula(&written.value, to);
        let body = inner.check("function", name, &written.mentions, document, check)?;
        let body = inner.named("function", name, Some(&written.value), body);
        let captured = inner.functions.captures.take().map(|(_, all)| all.into_inner());
        let function = Function::new(
            declared.input.clone(),
            inner.finish(),
            body,
            captured.unwrap_or_default(),
        );
        self.functions.checked.insert(name.to_owned(), function.into());
        Some(())
    }
}

impl Function {
    fn new(
        parameters: Vec<Field>,
        program: Program,
        body: Expr,
        captured: Vec<Capture>,
    ) -> Function {
        let (mut sizes, mut loops, mut has_tables) = (HashMap::<Expr, usize>::new(), 0, false);
        for part in program.in_order([body]) {
            let node = program.node(part);
            has_tables |= matches!(node, Node::Lookup(..));
            loops = if let Node::Each { level, .. } = node {
                loops.max(level.saturating_add(1))
            } else {
                loops
            };
            sizes.insert(
                part,
                node.operands().iter().fold(1usize, |sum, it| sum.saturating_add(sizes[it])),
            );
        }
        let (size, unshared_size) = (sizes.len(), (!has_tables).then(|| sizes[&body]));
        Function { parameters, program, body, captured, size, unshared_size, loops }
    }

    /// Copies the function into `program`. `captured` gives what it reads of the decision.
    fn inline(
        &self,
        arguments: &[Expr],
        loops: u8,
        program: &mut Program,
        captured: impl Fn(&Capture, &mut Program) -> Expr,
    ) -> Result<Expr, String> {
        if loops.saturating_add(self.loops) > MOST_LOOPS {
            return Err(format!(
                "with this call, more than the limit of {MOST_LOOPS} loops lie in each other"
            ));
        }
        let mut body = [self.body];
        program.adopt(&self.program, &mut body, loops, |program, at| {
            match arguments.get(at as usize) {
                Some(&argument) => argument,
                None => captured(&self.captured[at as usize - arguments.len()], program),
            }
        });
        Ok(body[0])
    }
}

impl Functions {
    pub fn get(&self, name: &str) -> Option<&Arc<Function>> {
        self.checked.get(name)
    }

    /// What stands in the block's `program` for an expression of the decision's own.
    fn capture(&self, capture: &Capture, program: &mut Program) -> Expr {
        let Some((parameters, captured)) = &self.captures else { return capture.expr };
        let mut captured = captured.borrow_mut();
        let at =
            captured.iter().position(|known| known.expr == capture.expr).unwrap_or_else(|| {
                captured.push(capture.clone());
                captured.len() - 1
            });
        program.placeholder((parameters + at) as u32, capture.ty.clone(), capture.can_fail)
    }
}

impl OwnFunctions for Functions {
    fn parameters(&self, name: &str) -> Option<&[Field]> {
        Some(&self.checked.get(name)?.parameters)
    }

    fn call(
        &self,
        name: &str,
        arguments: &[Expr],
        loops: u8,
        program: &mut Program,
    ) -> Result<Expr, String> {
        let function = &self.checked[name];
        self.inlined.set(self.inlined.get() + function.size);
        if self.inlined.get() > MOST_INLINED {
            return Err(format!(
                "with this call, the decision's functions stand for more than the limit of {MOST_INLINED} operations"
            ));
        }
        function.inline(arguments, loops, program, |it, program| self.capture(it, program))
    }

    fn names(&self) -> Vec<&str> {
        self.checked.keys().map(String::as_str).collect()
    }
}

impl OwnFunctions for InTable {
    fn parameters(&self, name: &str) -> Option<&[Field]> {
        Some(&self.0.get(name)?.parameters)
    }

    fn call(
        &self,
        name: &str,
        arguments: &[Expr],
        loops: u8,
        program: &mut Program,
    ) -> Result<Expr, String> {
        let function = &self.0[name];
        let why = match function.unshared_size {
            None => "looks up a table".to_owned(),
            _ if !function.captured.is_empty() => "reads more than its parameters".to_owned(),
            Some(size) if size > MOST_IN_TABLE => format!("has over {MOST_IN_TABLE} operations"),
            Some(_) => return function.inline(arguments, loops, program, |it, _| it.expr),
        };
        Err(format!(
            "a table cannot call `{name}`, which {why}; make the call under [values], and use its name here"
        ))
    }

    fn names(&self) -> Vec<&str> {
        self.0.keys().map(String::as_str).collect()
    }
}
