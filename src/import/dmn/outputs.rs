//! The output columns of a decision table.

use std::collections::BTreeSet;

use hashbrown::HashSet;
use rowmatch_ir::{Kind, Type};

use super::cells::{Literal, SimpleTests};
use super::columns;
use super::engine::Engine;
use super::files::{name, text};
use super::formula;
use super::kinds;
use super::shape::{self, Form, Shape};
use super::source::Source;
use super::table::is_ranked;
use super::translator::{Outcome, Translator};
use crate::check::feel::common_type;
use crate::formats::text::quoted;
use crate::import::table::Action;
use crate::import::xml::Element;

pub struct Output {
    pub name: String,
    /// The kind that the file declares, or nothing.
    declared: Kind,
    /// One for each rule.
    pub entries: Vec<Value>,
    pub default: Option<Value>,
    /// The values that order the results, from the best, and their source.
    pub rank: Option<(Vec<Literal>, String)>,
}

pub struct Value {
    pub formula: String,
    literal: Option<Literal>,
    pub is_blank: bool,
}

impl Output {
    /// The formulas of its values, if all are literals.
    pub fn literals(&self) -> Option<Vec<String>> {
        let literal = |it: &Value| it.literal.as_ref().map(|_| it.formula.clone());
        let all: BTreeSet<String> =
            self.entries.iter().chain(&self.default).map(literal).collect::<Option<_>>()?;
        Some(all.into_iter().collect())
    }
}

impl Value {
    /// Text that only an equal value has, if it is a string or a number.
    pub fn identity(&self) -> Option<String> {
        match self.literal.as_ref()? {
            Literal { kind: Kind::String, text } => Some(text.clone()),
            Literal { text, .. } => Some(text.parse::<f64>().ok()?.to_string()),
        }
    }

    /// Has it fail the event where it is null.
    pub fn require(&mut self) {
        let why = "a rule gives null to a total";
        self.formula =
            formula::asserted(&self.formula, why, |it| format!("{} != null", formula::operand(it)));
        self.literal = None;
    }
}

/// What the entries of one output are held to.
struct Demands {
    shape: Shape,
    /// The tests that its values have to pass, if the engine insists, and those that are known to.
    allowed: Option<String>,
    passed: HashSet<String>,
}

impl<'f> Translator<'f> {
    /// The outputs of a table, whose value is called `whole` and is declared to be of `shape`.
    pub fn outputs(
        &mut self,
        whole: &str,
        table: &'f Element,
        shape: &Shape,
    ) -> Outcome<Vec<Output>> {
        let mut rules = Vec::from_iter(table.all("rule").map(|rule| rule.all("outputEntry")));
        let (mut outputs, mut names) = (Vec::new(), HashSet::new());
        let is_only = table.all("output").count() == 1;
        let is_total = table.attribute("aggregation").is_some();
        for output in table.all("output") {
            let others = [output.attribute("label").filter(|_| !is_only), Some(whole)];
            let mut names_of_it = [name(output)].into_iter().chain(others.into_iter().flatten());
            let name = names_of_it.find(|name| !name.is_empty()).unwrap_or("output");
            if !names.insert(name) {
                return Err(self.refuse(format!("two outputs are called {}", quoted(name))));
            }
            let of_whole = if is_only { Some(shape.element()) } else { shape.part(name) };
            let (own, of_whole) = (
                Shape::of(self.files, self.place.owner, Some(output)),
                of_whole.filter(|_| !is_total),
            );
            // Some modelers give the one output of a table that collects the type of the whole list.
            let own = if is_only && super::table::gives_list(table) && own.feel() == shape.feel() {
                own.element().clone()
            } else {
                own
            };
            let listed = output.child("outputValues").and_then(shape::tests);
            let of_type = own
                .allowed
                .iter()
                .chain(of_whole.iter().flat_map(|it| &it.allowed))
                .next()
                .cloned();
            let rank = listed.clone().or(of_type.clone()).filter(|_| is_ranked(table));
            let engine = self.engine();
            let allowed = listed
                .filter(|_| engine.reads_declarations())
                .or(of_type.filter(|_| engine.checks_types()));
            let entries = Vec::from_iter(rules.iter_mut().filter_map(Iterator::next));
            let demands = Demands { shape: own, allowed, passed: HashSet::new() };
            outputs.push(self.output_column(name, output, &entries, demands, rank));
        }
        let outputs = outputs.into_iter().collect::<Outcome<Vec<_>>>()?;
        if is_ranked(table) && outputs.iter().all(|output| output.rank.is_none()) {
            return Err(self.refuse("the hit policy ranks outputs, but none lists its values"));
        }
        Ok(outputs)
    }

    fn output_column(
        &mut self,
        name: &str,
        output: &Element,
        entries: &[&Element],
        mut demands: Demands,
        rank: Option<String>,
    ) -> Outcome<Output> {
        let column = format!("output {}", quoted(name));
        let entries = Vec::from_iter((1..).zip(entries).map(|(number, entry)| {
            self.within(format!("rule {number}, {column}"), |it| {
                it.output_entry(name, entry, &mut demands)
            })
        }));
        self.within(column, |this| {
            let mut default =
                output.child("defaultOutputEntry").filter(|it| !matches!(text(it), "" | "null"));
            if this.engine() == Engine::Camunda7 && default.take().is_some() {
                this.note(format!(
                    "{}: its default is left out, as Camunda 7 ignores it",
                    this.whereabouts()
                ));
            }
            let default =
                default.map(|it| this.output_entry(name, it, &mut demands)).transpose()?;
            let rank = rank.map(|tests| {
                let source = Source::tests(&tests, this.files, this.place.owner).ok();
                let simple = source.and_then(|source| SimpleTests::of(&source.tree));
                let values =
                    simple.and_then(|it| Some(it.values()?.into_iter().cloned().collect()));
                let unlisted =
                    || format!("it ranks by {}, which is no list of literals", quoted(&tests));
                values.map(|it| (it, tests.clone())).ok_or_else(|| this.refuse(unlisted()))
            });
            let (entries, rank) = (entries.into_iter().collect::<Outcome<_>>()?, rank.transpose()?);
            Ok(Output { name: name.into(), declared: demands.shape.kind(), entries, default, rank })
        })
    }

    fn output_entry(
        &mut self,
        name: &str,
        entry: &Element,
        demands: &mut Demands,
    ) -> Outcome<Value> {
        let source = match text(entry) {
            "-" => Source::expression("null", self.files, self.place.owner),
            _ => columns::expression(self.files, self.place.owner, entry),
        };
        let source = source.map_err(|why| self.refuse(why))?;
        let literal = Literal::of(&source.tree, source.tree.root());
        let mut formula =
            if literal.is_some() { source.text.clone() } else { self.translate(&source)? };
        let holds = |literal: &Literal| demands.shape.holds(&literal.kind);
        if !literal.as_ref().is_some_and(holds) && !matches!(demands.shape.form, Form::Any) {
            // The note is about the column, however many of its entries deserve it.
            let step = self.place.steps.pop();
            let converted = self.within(format!("output {}", quoted(name)), |it| {
                it.converted(formula, &demands.shape)
            });
            self.place.steps.extend(step);
            formula = converted?;
        }
        if let Some(tests) = demands.allowed.as_ref().filter(|_| !demands.passed.contains(&formula))
        {
            let condition = |value: &str| formula::passes(value, &format!("null, {tests}"));
            let is_known = literal.is_some() && self.always_holds(&condition(&formula));
            if is_known {
                demands.passed.insert(formula.clone());
            } else {
                formula = formula::asserted(
                    &formula,
                    &format!("{name} is not among the values of its column"),
                    condition,
                );
            }
        }
        let literal = literal.filter(|_| formula == source.text);
        let formula = if literal.is_some() { formula } else { self.outside_table(name, formula)? };
        Ok(Value { formula, literal, is_blank: text(entry).is_empty() })
    }

    /// The action for an output, the kind of its values in FEEL, and its cells.
    pub fn action(&mut self, output: &Output) -> Outcome<(Action, Kind, Vec<String>)> {
        let values = || output.entries.iter().chain(&output.default);
        let mut common = Type::from(Kind::Nothing);
        for (number, value) in (1..).zip(values()) {
            let place = if number > output.entries.len() {
                "default".into()
            } else {
                format!("rule {number}")
            };
            common = self.within(format!("{place}, output {}", quoted(&output.name)), |this| {
                let ty = match &value.literal {
                    Some(literal) => literal.kind.clone().into(),
                    None => this.type_of(&value.formula)?,
                };
                common_type(&common, &ty).ok_or_else(|| {
                    this.refuse(format!(
                        "the column holds both {} and {} values, and can have only one type",
                        common.kind, ty.kind
                    ))
                })
            })?;
        }
        let literals = || values().filter_map(|value| value.literal.as_ref());
        let is_declared = common.kind == Kind::Nothing
            || (common.kind.is_number() && output.declared.is_number());
        let kind = match is_declared && literals().all(|literal| literal.fits(&output.declared)) {
            true => output.declared.clone(),
            false => kinds::mapped(&common.kind, &|it| {
                if it.is_number() { Kind::Decimal } else { it.clone() }
            }),
        };
        let mut action = Action::new(&output.name, kinds::stored(&kind));
        if !kinds::is_declarable(&action.kind) {
            return Err(self.refuse(format!(
                "a model cannot declare the output {} as {kind}",
                quoted(&output.name)
            )));
        }
        action.holds_expressions =
            !values().all(|it| it.literal.as_ref().is_some_and(|it| it.fits(&action.kind)));
        let constant =
            |value: &'_ Value| value.literal.clone().filter(|_| !action.holds_expressions);
        let cell =
            |value: &Value| constant(value).map_or_else(|| value.formula.clone(), |it| it.action());
        let cells = output.entries.iter().map(cell).collect();
        let default = |value: &Value| {
            constant(value).map_or(Some(value.formula.clone().into()), |it| it.toml(&action.kind))
        };
        let default = output.default.as_ref().and_then(default);
        action.default = default;
        action.rank = output
            .rank
            .iter()
            .flat_map(|rank| &rank.0)
            .filter_map(|it| it.toml(&action.kind))
            .collect();
        Ok((action, kind, cells))
    }
}
