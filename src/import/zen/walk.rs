//! Takes a value through a graph, along every route at once.

use std::cell::RefCell;
use std::rc::Rc;

use hashbrown::HashMap;
use rowmatch_grammar::MAX_NESTING;
use rowmatch_ir::Field as Parameter;

use super::code::{Code, Test};
use super::expression::{Dollar, Scope};
use super::graph::{Assignment, Graph, Hit, Job, Mode, Switch, Transform, Work};
use super::ledger::{Halt, Ledger, Outcome};
use super::routes::Routes;
use super::shape::{Kind, inside};
use super::value::{Object, Term, Value};
use super::{input, sharing, table};
use crate::formats::text::quoted;
use crate::import::Open;
use crate::import::decision::{Formula, Function};

/// ZEN fails an event that goes through more graphs than this, one inside another.
const MOST_LEVELS: usize = 10;

/// The graphs that decision nodes name.
pub struct Library<'a> {
    pub open: Open<'a>,
    pub graphs: RefCell<HashMap<String, Rc<Graph>>>,
}

pub struct Walk<'a> {
    ledger: &'a Ledger,
    library: &'a Library<'a>,
    graph: &'a Graph,
    level: usize,
    /// For each node that has run, the routes that reach it and what it gives on them.
    done: Vec<Option<(Routes, Value)>>,
    /// The routes that leave a switch by each of its statements.
    exits: HashMap<(usize, &'a str), Routes>,
    conditions: Vec<Test>,
}

impl<'a> Walk<'a> {
    /// What a graph gives for an input.
    pub fn through(
        graph: &'a Graph,
        input: &Value,
        ledger: &'a Ledger,
        library: &'a Library<'a>,
        level: usize,
    ) -> Outcome {
        let (done, exits) = (vec![None; graph.nodes.len()], HashMap::new());
        let mut walk = Walk { ledger, library, graph, level, done, exits, conditions: Vec::new() };
        for &at in &graph.order {
            let place = format!("node {}", quoted(&graph.nodes[at].name));
            ledger.place.replace(place.clone());
            walk.done[at] = walk.run(at, input).map_err(|halt| halt.at(&place))?;
        }
        ledger.place.replace("where the graph ends".into());
        walk.ending()
    }

    fn has_switch(&self) -> bool {
        self.graph.order.iter().any(|&at| matches!(self.graph.nodes[at].job, Job::Switch(_)))
    }

    fn run(&mut self, at: usize, input: &Value) -> Outcome<Option<(Routes, Value)>> {
        let (ledger, node) = (self.ledger, &self.graph.nodes[at]);
        let (mut routes, mut arrivals) = (Routes::None, Vec::new());
        // What comes by an earlier edge is laid over what comes by a later one.
        for edge in node.sources.iter().rev() {
            let Some((reaching, value)) = &self.done[edge.source] else { continue };
            let along = match (&self.graph.nodes[edge.source].job, &edge.handle) {
                (Job::Switch(_), Some(handle)) => self.exits.get(&(edge.source, &**handle)),
                (Job::Switch(_), None) => None,
                _ => Some(reaching),
            };
            if let Some(along) = along {
                routes = routes.or(along, ledger)?;
                arrivals.push((along.clone(), value.clone()));
            }
        }
        match node.job {
            Job::Input(_) => return Ok(Some((Routes::All, input.clone()))),
            _ if node.sources.is_empty() && self.has_switch() => {
                return Halt::refused("no edge ends here, so switches may or may not cut it off");
            }
            _ if node.sources.is_empty() => routes = Routes::All,
            _ if routes == Routes::None => return Ok(None),
            _ => {}
        }
        let input = ledger.named(&[&node.name], &self.join(&arrivals, &routes, None)?);
        let output = match &node.job {
            Job::Input(_) | Job::Output => input,
            Job::Switch(switch) => self.switch(at, switch, &routes, &input).map(|()| input)?,
            Job::Transform(transform, work) => self.transform(at, transform, work, &input)?,
            Job::Foreign(_) => return Halt::refused(node.objection().unwrap_or_default()),
        };
        ledger.admit(&output)?;
        Ok(Some((routes, ledger.named(&[&node.name], &output))))
    }

    /// The merge of the values that arrive on the `given` routes, laid over what came before them.
    fn join(&self, arrivals: &[(Routes, Value)], given: &Routes, before: Option<Value>) -> Outcome {
        let ledger = self.ledger;
        if arrivals.len() > MAX_NESTING {
            return Halt::refused(format!("more than {MAX_NESTING} branches meet here"));
        }
        let [(routes, value), rest @ ..] = arrivals else {
            return Ok(before.unwrap_or_else(Value::empty));
        };
        let (with, without) = (given.and(routes, ledger)?, given.without(routes, ledger)?);
        let taken = || {
            ledger.spend(value.size())?;
            let merged = match &before {
                Some(before) => ledger.merge(before, value)?,
                None => ledger.received(value)?,
            };
            self.join(rest, &with, Some(merged))
        };
        let skipped = || self.join(rest, &without, before.clone());
        match (&with, &without) {
            (_, Routes::None) => taken(),
            (Routes::None, _) => skipped(),
            _ => ledger.choose(
                &routes.test(given, &self.conditions, ledger)?,
                &taken()?,
                &skipped()?,
            ),
        }
    }

    /// The merge of the nodes that no edge leaves, up to the first output node that is reached.
    fn ending(&self) -> Outcome {
        let (ledger, nodes) = (self.ledger, &self.graph.nodes);
        let (mut ends, mut ended, mut reached) = (Vec::new(), Routes::None, Routes::None);
        let has_joins = nodes.iter().any(|node| node.sources.len() > 1);
        for &at in &self.graph.order {
            let (node, Some((routes, value))) = (&nodes[at], &self.done[at]) else { continue };
            let is_output = matches!(node.job, Job::Output);
            if !node.targets.is_empty() && !is_output {
                continue;
            }
            let rivals = if is_output { &reached } else { &ended };
            if has_joins && self.has_switch() && rivals.and(routes, ledger)? != Routes::None {
                return Halt::refused(format!(
                    "an event can reach both the node {} and another end of the graph, and ZEN \
                     stops at whichever output it meets first; lead all branches to one output",
                    quoted(&node.name)
                ));
            }
            if node.targets.is_empty() {
                ends.push((at, (routes.without(&ended, ledger)?, value.clone())));
            }
            reached = reached.or(routes, ledger)?;
            if is_output {
                ended = ended.or(routes, ledger)?;
            }
        }
        ends.sort_by_key(|&(at, _)| at);
        let ends = Vec::from_iter(ends.into_iter().map(|(_, end)| end));
        sharing::check(&ends, ledger)?;
        self.join(&ends, &Routes::All, None)
    }

    /// What `$nodes` has under a name, for the node at `reader`.
    fn result_of(&self, name: &str, reader: usize) -> Outcome {
        let named = self.graph.order.iter().filter(|&&at| self.graph.nodes[at].name == name);
        match Vec::from_iter(named.copied())[..] {
            [] => Ok(Value::null()),
            [at] if at == reader || self.graph.leads(reader, at) => Ok(Value::null()),
            [at] if self.graph.leads(at, reader) => {
                let Some((routes, value)) = &self.done[at] else { return Ok(Value::null()) };
                let has_run = routes.test(&Routes::All, &self.conditions, self.ledger)?;
                self.ledger.choose(&has_run, value, &Value::null())
            }
            [_] => Halt::refused(format!("no edges lead here from the node {}", quoted(name))),
            _ => Halt::refused(format!("several nodes are called {}", quoted(name))),
        }
    }

    fn switch(
        &mut self,
        at: usize,
        switch: &'a Switch,
        routes: &Routes,
        input: &Value,
    ) -> Outcome<()> {
        let (ledger, mut open) = (self.ledger, routes.clone());
        for statement in &switch.statements {
            let nodes = &|name: &str| self.result_of(name, at);
            let test = match &*statement.condition {
                "" => true.into(),
                source => Scope::new(ledger, input, nodes).condition(source)?,
            };
            let holds = match test.constant() {
                Some(true) => Routes::All,
                Some(false) => Routes::None,
                None if self.conditions.len() == MAX_NESTING => {
                    return Halt::refused(format!(
                        "the switches have over {MAX_NESTING} conditions"
                    ));
                }
                None => {
                    let named = ledger.named(&[&self.graph.nodes[at].name], &test.into());
                    self.conditions.push(Test::of(named.code()));
                    Routes::when(self.conditions.len() - 1)
                }
            };
            let exit = self.exits.entry((at, &statement.id)).or_insert(Routes::None);
            *exit = exit.or(&open.and(&holds, ledger)?, ledger)?;
            if switch.hit_policy == Hit::First {
                open = open.without(&holds, ledger)?;
            }
        }
        Ok(())
    }

    fn transform(&self, at: usize, how: &Transform, work: &Work, input: &Value) -> Outcome {
        let (ledger, name) = (self.ledger, &*self.graph.nodes[at].name);
        let nodes = &|name: &str| self.result_of(name, at);
        let subject = match &how.input_field {
            Some(source) => {
                ledger.named(&[name, "input"], &Scope::new(ledger, input, nodes).value(source)?)
            }
            None => input.clone(),
        };
        let apply = |input: &Value| {
            let scope = Scope::new(ledger, input, nodes);
            match work {
                Work::Table(table) => table::translate(name, table, scope),
                Work::Expressions(all) => assignments(all, scope),
                Work::Decision(key) => self.decision(key, input),
            }
        };
        let mut output = match how.execution_mode {
            Mode::Single => apply(&subject)?,
            Mode::Loop if how.pass_through => {
                self.each(name, &subject, |it| ledger.merge(it, &apply(it)?))?
            }
            Mode::Loop => self.each(name, &subject, apply)?,
        };
        if let Some(path) = &how.output_path {
            output = ledger.insert(&Object::new(Vec::new()), path, output)?.into();
        }
        if how.pass_through { ledger.merge(input, &output) } else { Ok(output) }
    }

    /// Makes a function of what is done to each element of a list.
    fn each(&self, name: &str, list: &Value, apply: impl Fn(&Value) -> Outcome) -> Outcome {
        let ledger = self.ledger;
        let element = match list.shape()?.kind {
            Kind::List(element) => (*element).clone(),
            Kind::Open(place) => ledger.unknown(inside(&place, None)).shape()?,
            kind => {
                return Ok(ledger.failure(&format!("a loop needs an array, not {}", kind.name())));
            }
        };
        let (function, parameter) =
            (ledger.fresh(&[&format!("each {name}")]), ledger.fresh(&["element"]));
        let outer = ledger.block.take();
        let output = apply(&Value::of(Code::name(&parameter), &element));
        let (block, output) = (ledger.block.replace(outer), output?);
        let variable = ledger.variable(0);
        let call = Code::call(&function, [&Code::name(&variable)]);
        ledger.functions.borrow_mut().push(Function {
            parameters: vec![Parameter::new(parameter, element.declared())],
            block,
            formula: Formula { name: function, ty: None, value: output.code().to_string() },
        });
        let list = list.code().asserting(&list.is_null().not(), "a loop needs an array");
        Ok(Term::new(Code::each(&variable, &list, &call), Kind::list(output.shape()?)).into())
    }

    fn decision(&self, key: &str, input: &Value) -> Outcome {
        let place = format!("the graph {}", quoted(key));
        if self.level + 1 == MOST_LEVELS {
            return Halt::refused(format!(
                "{place} lies {MOST_LEVELS} graphs deep, or calls itself"
            ));
        }
        let known = self.library.graphs.borrow().get(key).cloned();
        let graph = known.map(Ok).unwrap_or_else(|| {
            let missing = "it is neither beside this one nor at that path from an enclosing folder";
            let json = (self.library.open)(key).unwrap_or_else(|| Err(missing.into()))?;
            self.ledger.allow(json.len());
            Graph::read(&json).map(Rc::new)
        });
        let graph = graph.map_err(|why| Halt::Refused(why).at(&place))?;
        self.library.graphs.borrow_mut().insert(key.into(), graph.clone());
        if [self.graph, &graph].iter().any(|graph| input::declares_dates(graph.schema())) {
            return Halt::refused(format!(
                "dates that a schema declares cannot be passed to {place}"
            ));
        }
        let outer = self.ledger.place.take();
        let output = Walk::through(&graph, input, self.ledger, self.library, self.level + 1);
        self.ledger.place.replace(outer);
        output.map_err(|halt| halt.at(&place))
    }
}

/// What an expression node gives. Each expression has those before it as `$`.
fn assignments(all: &[Assignment], mut scope: Scope<'_>) -> Outcome {
    let (ledger, mut result) = (scope.ledger, Object::new(Vec::new()));
    for Assignment { key, value: source } in all {
        if key.is_empty() || source.is_empty() {
            continue;
        }
        let value = scope.value(source).map_err(|halt| halt.at(&quoted(key)))?;
        let mut value = ledger.named(&Vec::from_iter(key.split('.')), &value);
        // ZEN copies what such an expression gives.
        if let Value::Object(object) = &mut value
            && source.contains('$')
        {
            Rc::make_mut(object).is_fresh = true;
        }
        ledger.spend(result.fields.len() / 16)?;
        result = ledger.insert(&result, key, value)?;
        scope.dollar = Dollar::of(result.clone().into());
    }
    Ok(result.into())
}
