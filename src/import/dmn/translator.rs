//! Turns the nodes of a requirement graph into the names of a decision.
//!
//! Whatever is translated becomes a *formula*, which mentions only the model's names and so means
//! the same wherever it is put. What has a type gets a name of its own, and that is its formula.

use std::mem::{replace, take};

use hashbrown::{HashMap, HashSet};
use rowmatch_grammar::feel::is_plain_name;
use rowmatch_ir::{Expr, Field, Kind, Type};

use super::cells::SimpleTests;
use super::engine::Engine;
use super::files::{Files, Node, Target, defines_function, logic, name, spaced};
use super::formula::{self, member, spelt};
use super::kinds;
use super::shape::{Form, Shape};
use super::source::{Mention, Source};
use super::survey::Survey;
use super::typer::Typer;
use crate::check::feel::{SUBJECT, is_built_in};
use crate::formats::text::quoted;
use crate::import::decision::{Block, Decision, Formula};

/// What one level of requirements may take in a debug build.
const LEAST_STACK_BYTES: usize = 512 << 10;

/// The reason is among the translator's refusals.
#[derive(Clone, Copy)]
pub struct Refused;

pub type Outcome<T = String> = Result<T, Refused>;

pub struct Translator<'f> {
    pub files: &'f Files,
    pub survey: Survey,
    /// The decisions whose results come with the event.
    pub given: Vec<Node>,
    /// The kinds of those results, where their own logic shows them.
    pub given_kinds: HashMap<Node, Kind>,
    /// Whether the model is to be one rule table, which has no names but its input.
    pub is_lone_table: bool,
    pub decision: Decision,
    pub refusals: Vec<String>,
    /// The inputs whose types are guessed, in quotes.
    pub guessed: Vec<String>,
    pub typer: Typer,
    pub place: Place,
    /// For a formula, or for the calls of a function, the literals that are all that it can give beside null.
    pub literals: HashMap<String, Vec<String>>,
    /// The names of the model, and those that are kept free for its input.
    taken: HashSet<String>,
    /// The formula of each node, or of one of its outputs. It is `None` while it is worked out.
    formulas: HashMap<(Node, Option<String>), Option<Outcome>>,
    /// The formula of each input field.
    inputs: HashMap<String, String>,
    /// Each node that has been translated, with the nodes that it mentions.
    mentioned: HashMap<Node, HashSet<Node>>,
}

/// Where the translator is.
pub struct Place {
    pub owner: Node,
    /// The steps that lead here from the owner, for messages.
    pub steps: Vec<String>,
    /// The formulas of the entries and parameters that are in sight.
    pub locals: Vec<(String, String)>,
    /// The parameters of the function that is being written, and its own names so far.
    pub function: Option<(Vec<Field>, Block)>,
    /// Whether this is inside a box that binds a name anew each time, such as a loop. Nothing can
    /// get a name here, so the box is put into FEEL as it is, and then translated as a whole.
    pub is_inline: bool,
    pub is_in_table: bool,
}

impl Place {
    fn at(owner: Node) -> Place {
        let (steps, locals) = Default::default();
        Place { owner, steps, locals, function: None, is_inline: false, is_in_table: false }
    }
}

impl<'f> Translator<'f> {
    pub fn new(files: &'f Files, needed: &[Node], given: Vec<Node>, survey: Survey) -> Self {
        let is_input = |node: &&Node| {
            let is_declared = files.engine(**node).reads_declarations();
            is_declared && (given.contains(node) || is_input(files, **node))
        };
        let mut taken = survey.undeclared.clone();
        let all = [needed, &files.own("inputData")].concat();
        taken.extend(all.iter().filter(is_input).map(|&node| name(files.element(node)).into()));
        let (decision, refusals, typer, literals, formulas, inputs) = Default::default();
        let (place, is_lone_table) = (Place::at(needed[0]), false);
        Translator {
            files,
            survey,
            given,
            given_kinds: HashMap::new(),
            mentioned: HashMap::new(),
            is_lone_table,
            decision,
            refusals,
            guessed: Vec::new(),
            typer,
            place,
            literals,
            taken,
            formulas,
            inputs,
        }
    }

    pub fn engine(&self) -> Engine {
        self.files.engine(self.place.owner)
    }

    /// The place in words.
    pub fn whereabouts(&self) -> String {
        let owner = self.files.element(self.place.owner);
        let kind = match &*owner.name {
            "inputData" => "input",
            "businessKnowledgeModel" => "knowledge model",
            "decisionService" => "decision service",
            _ => "decision",
        };
        let steps = String::from_iter(self.place.steps.iter().map(|step| format!(", {step}")));
        format!("the {kind} {}{steps}", quoted(name(owner)))
    }

    pub fn refuse(&mut self, why: impl AsRef<str>) -> Refused {
        self.refusals.push(format!("{}: {}", self.whereabouts(), why.as_ref()));
        Refused
    }

    pub fn note(&mut self, note: String) {
        if !self.decision.notes.contains(&note) {
            self.decision.notes.push(note);
        }
    }

    /// Runs `task` one `step` further from the owner.
    pub fn within<T>(&mut self, step: String, task: impl FnOnce(&mut Self) -> T) -> T {
        self.place.steps.push(step);
        let outcome = task(self);
        self.place.steps.pop();
        outcome
    }

    /// Runs `task` at the top of another node.
    pub fn at<T>(&mut self, owner: Node, task: impl FnOnce(&mut Self) -> T) -> T {
        let before = replace(&mut self.place, Place::at(owner));
        let outcome = stacker::maybe_grow(LEAST_STACK_BYTES, 8 * LEAST_STACK_BYTES, || task(self));
        self.place = before;
        outcome
    }

    /// Adds the value of a decision to the result. Unless it `is_shared`, it needs no other name.
    pub fn result(&mut self, node: Node, is_shared: bool, shape: &Shape) -> Outcome<()> {
        let name = name(self.files.element(node));
        self.at(node, |this| {
            let is_named = is_shared
                || is_input(this.files, node)
                || this.formulas.contains_key(&(node, None));
            let value = if is_named { this.node(node) } else { this.decided(node) }?;
            let value = this.conformed(value, shape)?;
            let checked = this.value(&value)?;
            let Type { kind, nullable } = this.typer.field_type(checked);
            let ty = Some(kinds::stored(&kind)).filter(kinds::is_declarable).map(Kind::or_null);
            let ty = ty.filter(|_| nullable || kind == Kind::Nothing);
            this.decision.result.push(Formula { name: name.into(), ty, value });
            Ok(())
        })
    }

    /// The kind of a decision's value as an event would state it, if it can be translated.
    pub fn kind_of(&mut self, node: Node) -> Option<Kind> {
        let ty = self.attempt(|this| this.node(node).and_then(|value| this.type_of(&value)))?;
        let widened = |it: &Kind| if it.is_number() { Kind::Decimal } else { it.clone() };
        Some(kinds::mapped(&ty.kind, &widened)).filter(kinds::is_declarable)
    }

    /// Notes each required decision that goes unread, which is mostly a misspelt name.
    pub fn note_unread(&mut self, nodes: &[Node]) {
        let files = self.files;
        for &node in nodes {
            let Some(mentioned) = self.mentioned.remove(&node) else { continue };
            let required = files.required(node).into_iter().filter(|&it| files.is_decision(it));
            for unread in required.filter(|it| !mentioned.contains(it)) {
                let [name, unread] = [node, unread].map(|it| quoted(name(files.element(it))));
                self.note(format!("{name} requires {unread}, but never reads it"));
            }
        }
    }

    /// The formula of a node.
    fn node(&mut self, node: Node) -> Outcome {
        self.once(node, None, |this| {
            let element = this.files.element(node);
            match &*element.name {
                "businessKnowledgeModel" => this.knowledge_model(element),
                "decisionService" => this.service(element),
                _ if this.given.contains(&node) || is_input(this.files, node) => {
                    let shape = Shape::of_variable(this.files, node, element);
                    if this.inputs.contains_key(name(element)) {
                        this.note(format!(
                            "the inputs called {} are taken to be one",
                            quoted(name(element))
                        ));
                    }
                    this.input(name(element), &shape, this.given.contains(&node))
                }
                _ => this.decided(node).and_then(|value| this.define(name(element), value)),
            }
        })
    }

    fn once(
        &mut self,
        node: Node,
        output: Option<&str>,
        task: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        let key = (node, output.map(str::to_owned));
        match self.formulas.get(&key) {
            Some(Some(known)) => return known.clone(),
            Some(None) => {
                let name = quoted(name(self.files.element(node)));
                return Err(self.refuse(format!("it needs {name}, which needs it in turn")));
            }
            None => self.formulas.insert(key.clone(), None),
        };
        let outcome = self.at(node, task);
        self.formulas.insert(key, Some(outcome.clone()));
        outcome
    }

    fn decided(&mut self, node: Node) -> Outcome {
        let element = self.files.element(node);
        self.mentioned.entry(node).or_default();
        self.filled(name(element), element)
    }

    /// What Camunda 7 and Flowable pass on of a table: its `output`, if a rule has given that a value.
    fn output(&mut self, node: Node, output: &str) -> Outcome {
        let table = logic(self.files.element(node)).expect("it has outputs");
        if self.given.contains(&node) {
            let typed = table.all("output").find(|it| name(it) == output);
            let shape = Shape::of(self.files, node, typed);
            let shape = if super::table::gives_list(table) {
                Form::List(shape.into()).into()
            } else {
                shape
            };
            return self.input(output, &shape, true);
        }
        self.once(node, Some(output), |this| {
            let mut value = this.node(node)?;
            if table.all("output").count() > 1 {
                value = member(&value, output);
            }
            if super::table::gives_list(table) {
                let filled = format!("{}[item != null]", formula::operand(&value));
                value = format!("if count({filled}) = 0 then null else {filled}");
            }
            this.define(output, value)
        })
    }

    /// The formula of the input field `name`, which is declared if it is new.
    fn input(&mut self, name: &str, shape: &Shape, is_required: bool) -> Outcome {
        if let Some(known) = self.inputs.get(name) {
            return Ok(known.clone());
        }
        let shown = self.given_kinds.get(&self.place.owner).unwrap_or(&Kind::Nothing);
        let (kind, guesses) = self.survey.input(name, &kinds::merged(&shape.kind(), shown, false));
        self.guessed.extend((!guesses.is_empty()).then(|| quoted(name)));
        guesses.into_iter().for_each(|guess| self.note(guess));
        let ty = Type { kind: kinds::stored(&kind), nullable: !is_required };
        if !kinds::is_declarable(&ty.kind) || name.contains('`') || name.is_empty() {
            return Err(
                self.refuse(format!("a model cannot declare the input {} as {ty}", quoted(name)))
            );
        }
        self.typer.declare(name, ty.clone());
        self.decision.input.push(Field::new(name, ty));
        self.taken.insert(name.into());

        let mut value = kinds::revived(&spelt(name), &kind);
        let limit = match &shape.allowed[..] {
            [only] if self.engine().checks_types() => self.limit(name, only),
            _ => false,
        };
        if !limit {
            value = self.restricted(value, shape)?;
        }
        let owner = self.place.owner;
        let value = self.at(owner, |this| this.define(&format!("checked {name}"), value))?;
        self.inputs.insert(name.into(), value.clone());
        Ok(value)
    }

    /// Limits an input field to the values that pass `tests`, if `[input]` can say so.
    pub fn limit(&mut self, name: &str, tests: &str) -> bool {
        let field = self.decision.input.iter().find(|field| field.name == name);
        let tests = Source::tests(tests, self.files, self.place.owner).ok();
        let tests = tests.and_then(|source| SimpleTests::of(&source.tree));
        let Some(limit) = field.zip(tests).and_then(|(it, tests)| tests.limit(&it.ty.kind)) else {
            return false;
        };
        *self.decision.limits.entry(name).or_insert_with(|| limit.clone().into()) == limit.into()
    }

    /// The formula of an expression.
    pub fn translate(&mut self, source: &Source) -> Outcome {
        let mut changes = Vec::new();
        for mention in
            source.mentions().into_iter().filter(|_| !self.place.is_inline).collect::<Vec<_>>()
        {
            let meaning = self.meaning(&mention)?.filter(|it| *it != spelt(&mention.name));
            changes.extend(meaning.map(|meaning| (mention, meaning)));
        }
        Ok(source.rewritten(changes, self.files, self.place.owner))
    }

    pub fn translate_text(&mut self, text: &str) -> Outcome {
        let source = Source::expression(text, self.files, self.place.owner);
        let source = source.map_err(|why| self.refuse(why))?;
        self.translate(&source)
    }

    /// The formula of a name, unless it is FEEL's own or a field of a filter's element.
    pub fn meaning(&mut self, mention: &Mention) -> Outcome<Option<String>> {
        let (files, owner, name) = (self.files, self.place.owner, &*mention.name);
        // A value does not hide a function.
        let is_feel = mention.is_called && is_built_in(name);
        let local = self.place.locals.iter().rfind(|local| spaced(&local.0) == name).cloned();
        if let Some((_, value)) = local.filter(|it| !is_feel || !formula::is_name(&it.1)) {
            return Ok(Some(value));
        }
        let is_function = |node: Node| {
            let element = files.element(node);
            element.name != "inputData" && logic(element).is_none_or(defines_function)
        };
        let other = || files.among_all(owner, name).filter(|_| !is_feel && !mention.is_in_filter);
        let target = files.among_required(owner, name).or_else(|| other().map(Target::Node));
        if let Some(Target::Node(node) | Target::Output(node)) = target {
            self.mentioned.entry(owner).or_default().insert(node);
        }
        match target {
            Some(Target::Node(node)) if !is_feel || is_function(node) => {
                return self.node(node).map(Some);
            }
            Some(Target::Output(node)) if !is_feel => return self.output(node, name).map(Some),
            _ if is_feel || name == SUBJECT => return Ok(None),
            _ => {}
        }
        if let Some(why) = files.missing_import(owner, name) {
            return Err(self.refuse(why));
        }
        let may_be_input = self.place.is_in_table || !self.engine().reads_declarations();
        if may_be_input && !mention.is_called && self.survey.reads(name) {
            return self.input(name, &Shape::default(), false).map(Some);
        }
        if mention.is_in_filter || is_built_in(name) || name == "partial" {
            // What a service or a lambda needs is known only by its name.
            let function = files.among_all(owner, name).filter(|_| mention.is_called);
            return function.map(|node| self.node(node)).transpose();
        }
        let what = if mention.is_called { "function" } else { "input, decision or entry" };
        Err(self.refuse(format!("there is no {what} called {}", quoted(name))))
    }

    fn parameters(&self) -> Vec<Field> {
        self.place.function.as_ref().map(|function| function.0.clone()).unwrap_or_default()
    }

    /// Checks a formula that may test a `subject` of this type.
    pub fn check(&mut self, formula: &str, subject: Option<&Type>) -> Result<Expr, String> {
        let mut parameters = self.parameters();
        parameters.extend(subject.map(|ty| Field::new(SUBJECT, ty.clone())));
        self.typer.value(formula, &parameters)
    }

    pub fn value(&mut self, formula: &str) -> Outcome<Expr> {
        self.check(formula, None).map_err(|why| self.refuse(why))
    }

    pub fn type_of(&mut self, formula: &str) -> Outcome<Type> {
        self.value(formula).map(|value| self.typer.ty(value))
    }

    /// Checks a formula that need not have a type.
    pub fn item(&mut self, formula: &str) -> Result<Option<Expr>, String> {
        let parameters = self.parameters();
        self.typer.item(formula, &parameters)
    }

    /// Gives a formula a name like `wanted`, if it has a type and is not a name already.
    pub fn define(&mut self, wanted: &str, value: String) -> Outcome {
        if self.place.is_inline || self.is_lone_table || formula::is_name(&value) {
            return Ok(value);
        }
        let Some(checked) = self.item(&value).map_err(|why| self.refuse(why))? else {
            return Ok(value);
        };
        let name = self.fresh(wanted);
        self.typer.define(&name, checked);
        self.gives_the_same(&spelt(&name), &value);
        self.block().values.push(Formula { name: name.clone(), ty: None, value });
        Ok(spelt(&name))
    }

    pub fn literals_of(&self, formula: &str) -> Option<Vec<String>> {
        let is_parameter = self.parameters().iter().any(|it| spelt(&it.name) == formula);
        self.literals.get(formula).filter(|_| !is_parameter).cloned()
    }

    /// Notes that `formula` can give no other [literals](Self::literals) than `source` can.
    pub fn gives_the_same(&mut self, formula: &str, source: &str) {
        match self.literals_of(source) {
            Some(literals) => self.literals.insert(formula.into(), literals),
            None => self.literals.remove(formula),
        };
    }

    /// Where new tables and values go.
    pub fn block(&mut self) -> &mut Block {
        match &mut self.place.function {
            Some((_, block)) => block,
            None => &mut self.decision.block,
        }
    }

    /// Takes a name like `wanted` that means nothing yet.
    pub fn fresh(&mut self, wanted: &str) -> String {
        // A name with marks or keywords in it would change how other formulas are read.
        let is_mark = |c: char| !c.is_alphanumeric() && !"_?'".contains(c);
        let words =
            wanted.split_whitespace().map(|word| word.trim_matches(is_mark).replace(is_mark, "_"));
        let words = spaced(&Vec::from_iter(words).join(" "));
        let spellings =
            [words.clone(), words.replace(' ', "_"), format!("_{}", words.replace(' ', "_"))];
        let wanted = spellings.iter().find(|name| is_plain_name(name)).map_or("value", |name| name);
        let parameters = self.parameters();
        let is_free = |name: &String| {
            !self.taken.contains(name)
                && !is_built_in(name)
                && !["item", "partial", "element", "value", SUBJECT].contains(&&**name)
                && parameters.iter().all(|parameter| parameter.name != *name)
        };
        let numbered = (2..).map(|number| format!("{wanted} {number}"));
        let name =
            [wanted.to_owned()].into_iter().chain(numbered).find(is_free).unwrap_or_default();
        self.taken.insert(name.clone());
        name
    }

    /// Frees the names of a function that is finished, since only it sees them.
    pub fn release(&mut self, Block { tables, values }: &Block) {
        for name in tables.iter().map(|it| &it.0).chain(values.iter().map(|it| &it.name)) {
            self.taken.remove(name);
            self.literals.retain(|formula, _| !formula.contains(name));
        }
    }

    /// Whether the model has, or may come to have, this name.
    pub fn may_be_name(&self, name: &str) -> bool {
        self.taken.contains(name) || self.files.knows(self.place.owner, name)
    }

    /// What `task` gives, or else `None` with its refusals forgotten.
    pub fn attempt<T>(&mut self, task: impl FnOnce(&mut Self) -> Outcome<T>) -> Option<T> {
        let refusals = take(&mut self.refusals);
        let outcome = task(self);
        // A node that has failed has to say why again, where it is needed.
        self.formulas.retain(|_, formula| !matches!(formula, Some(Err(_))));
        self.refusals = refusals;
        outcome.ok()
    }
}

/// Whether the value of a node can only come with the event.
fn is_input(files: &Files, node: Node) -> bool {
    let element = files.element(node);
    element.name == "inputData" || (element.name == "decision" && logic(element).is_none())
}
