//! DMN decisions that are tables of simple unary tests.

mod feel;
mod types;

use rowmatch_ir::Kind;

use super::rule_table::Draft;
use super::table::{Action, Condition, Rule};
use super::xml::Element;
use crate::formats::text::quoted;
use crate::table::Sheet;
use feel::Literal;
use rowmatch_ir::rules::{Aggregate, Policy};
use types::Types;

/// Reads the decision called `wanted`, or else the only one.
pub fn read(root: &Element, wanted: Option<&str>) -> Draft {
    let mut draft = Draft::default();
    match choose(root, wanted) {
        Ok((decision, table)) => {
            DmnReader { types: Types(root), decision, table, draft: &mut draft }.read();
        }
        Err(why) => draft.refusals.push(why),
    }
    draft
}

fn name(element: &Element) -> &str {
    element.attribute("name").unwrap_or_default().trim()
}

/// The FEEL source inside an element.
fn source(element: &Element) -> &str {
    element.child("text").map_or("", |text| text.text.trim())
}

/// A decision, and its table.
fn choose<'x>(
    root: &'x Element,
    wanted: Option<&str>,
) -> Result<(&'x Element, &'x Element), String> {
    let names = || root.all("decision").map(|at| quoted(name(at))).collect::<Vec<_>>().join(", ");
    let chosen = root.all("decision").filter(|at| wanted.is_none_or(|wanted| name(at) == wanted));
    match (&chosen.collect::<Vec<_>>()[..], wanted) {
        (&[decision], _) => {
            decision.child("decisionTable").map(|table| (decision, table)).ok_or_else(|| {
                let logic = decision.children.last().map_or("nothing", |child| &child.name);
                format!(
                    "the decision `{}` is not a decision table, but holds <{logic}>",
                    name(decision)
                )
            })
        }
        ([], None) => Err("the file has no decision".into()),
        ([], Some(wanted)) => Err(format!("there is no decision `{wanted}` among {}", names())),
        _ => Err(format!(
            "the file has the decisions {}; choose one with `--decision NAME`",
            names()
        )),
    }
}

struct DmnReader<'x> {
    types: Types<'x>,
    decision: &'x Element,
    table: &'x Element,
    draft: &'x mut Draft,
}

impl<'x> DmnReader<'x> {
    fn read(&mut self) {
        let count = |name| self.table.all(name).count();
        if let Err(why) = Sheet::check_size(count("rule"), count("input") + count("output")) {
            return self.draft.refusals.push(why);
        }
        let is_ranked = self.policy();
        for (at, input) in self.table.all("input").enumerate() {
            let text = input.child("inputExpression").map_or("", source);
            let declared = self
                .input(at, input, text)
                .map_err(|why| format!("the input {} {why}", quoted(text)));
            self.draft.refusals.extend(declared.err());
            self.draft.table.conditions.push(Condition::on(text));
        }
        for (at, output) in self.table.all("output").enumerate() {
            let name =
                Some(name(output)).filter(|name| !name.is_empty()).unwrap_or(name(self.decision));
            let action = self.output(at, output, name, is_ranked).unwrap_or_else(|why| {
                self.draft.refusals.push(format!("the output `{name}` {why}"));
                Action::new(name, Kind::String)
            });
            if self.draft.table.actions.iter().any(|other| other.name == name) {
                self.draft.refusals.push(format!("two outputs are called `{name}`"));
            }
            self.draft.table.actions.push(action);
        }
        if is_ranked
            && self.draft.refusals.is_empty()
            && self.draft.table.actions.iter().all(|action| action.rank.is_empty())
        {
            self.draft
                .refusals
                .push("the hit policy ranks outputs, but none lists its values".into());
        }
        let variables = self.types.0.all("inputData").map(|input| name(input).to_owned());
        let names: Vec<String> = variables
            .chain(self.draft.table.conditions.iter().map(|it| it.header.clone()))
            .collect();
        for (id, rule) in (1..).zip(self.table.all("rule")) {
            self.rule(id, rule, &names);
        }
    }

    /// Reads the hit policy, and says whether it ranks outputs.
    fn policy(&mut self) -> bool {
        let hit = self.table.attribute("hitPolicy").unwrap_or("UNIQUE");
        self.draft.table.policy = match (hit, self.table.attribute("aggregation")) {
            ("UNIQUE", _) => Policy::Unique,
            ("ANY", _) => Policy::Any,
            ("FIRST" | "PRIORITY", _) => Policy::First,
            ("RULE ORDER" | "OUTPUT ORDER", _) | ("COLLECT", None) => Policy::All,
            ("COLLECT", Some("SUM")) => Policy::Aggregate(Aggregate::Sum),
            ("COLLECT", Some("MIN")) => Policy::Aggregate(Aggregate::Min),
            ("COLLECT", Some("MAX")) => Policy::Aggregate(Aggregate::Max),
            ("COLLECT", Some("COUNT")) => Policy::Aggregate(Aggregate::Count),
            (_, aggregation) => {
                self.draft
                    .refusals
                    .push(format!("the hit policy `{}` is unknown", aggregation.unwrap_or(hit)));
                Policy::All
            }
        };
        matches!(hit, "PRIORITY" | "OUTPUT ORDER")
    }

    /// The literals in the entries of one column.
    fn literals(&self, entry: &'static str, at: usize) -> impl Iterator<Item = Literal> + use<'x> {
        let entries = self.table.all("rule").filter_map(move |rule| rule.all(entry).nth(at));
        entries.flat_map(|entry| feel::literals(source(entry))).flatten()
    }

    /// The names in a path to a field, and what gives that field its type, if anything does.
    fn path(&self, text: &str) -> (Vec<String>, Option<&'x Element>) {
        if let Some(variable) = self.types.variable(text) {
            return (vec![text.into()], Some(variable));
        }
        let path: Vec<String> = text.split('.').map(Into::into).collect();
        let typed = self.types.variable(&path[0]);
        let typed = path[1..].iter().fold(typed, |typed, name| self.types.component(typed?, name));
        (path, typed)
    }

    fn input(&mut self, at: usize, input: &'x Element, text: &str) -> Result<(), String> {
        const OPERATORS: [&str; 6] = ["and", "or", "if", "in", "between", "instance"];
        let (path, variable) = self.path(text);
        let is_name = |name: &String| {
            name.starts_with(|c: char| c.is_alphabetic() || c == '_')
                && name.chars().all(|c| c.is_alphanumeric() || "_ ".contains(c))
                && !name.split(' ').any(|word| OPERATORS.contains(&word))
        };
        if Literal::parse(text).is_some() || (variable.is_none() && !path.iter().all(is_name)) {
            return Err("is an expression, and only a name or a path can be carried over".into());
        }
        let typed = input.child("inputExpression").into_iter().chain(variable);
        if typed.clone().any(|typed| self.types.is_list(typed)) {
            return Err("is a list".into());
        }
        let base = typed.clone().find_map(|typed| self.types.base(typed));
        let kind = types::kind(base, self.literals("inputEntry", at))?;
        let of_type = || typed.clone().find_map(|typed| self.types.allowed(typed));
        let allowed = input.child("inputValues").or_else(of_type).map(source);
        if let Some(allowed) = allowed.filter(|&allowed| !matches!(allowed, "" | "-")) {
            match (&path[..], feel::limit(allowed, &kind)) {
                ([name], Some(limit)) => _ = self.draft.limits.insert(name.clone(), limit.into()),
                _ => self
                    .draft
                    .notes
                    .push(format!("events are not checked against the allowed values of `{text}`")),
            }
        }
        self.draft.read_field(path, kind);
        Ok(())
    }

    fn output(
        &self,
        at: usize,
        output: &'x Element,
        name: &str,
        is_ranked: bool,
    ) -> Result<Action, String> {
        let wholes = [self.table].into_iter().chain(self.decision.child("variable"));
        let is_only = self.table.all("output").count() == 1;
        let parts = wholes
            .filter_map(|whole| self.types.component(whole, name).or(is_only.then_some(whole)));
        let typed: Vec<&Element> = [output].into_iter().chain(parts).collect();
        // The decision's own type is that of the count, not of what is counted.
        let counts = self.draft.table.policy == Policy::Aggregate(Aggregate::Count);
        let base = typed.iter().find_map(|typed| self.types.base(typed)).filter(|_| !counts);
        let mut action = Action::new(name, types::kind(base, self.literals("outputEntry", at))?);
        let not_literal = |what: &str, text: &str| {
            format!("has the {what} {}, and only literals can be carried over", quoted(text))
        };
        if let Some(text) =
            output.child("defaultOutputEntry").map(source).filter(|text| !text.is_empty())
        {
            action.default =
                Literal::parse(text).ok_or_else(|| not_literal("default", text))?.toml();
        }
        let values = output
            .child("outputValues")
            .or_else(|| typed.iter().find_map(|typed| self.types.allowed(typed)));
        if let Some(text) = values.map(source).filter(|_| is_ranked) {
            let is_list = !text
                .split('"')
                .step_by(2)
                .any(|part| part.contains(['<', '>']) || part.contains(".."));
            let values: Option<Vec<Literal>> = feel::literals(text).into_iter().collect();
            let values = values.filter(|_| is_list).ok_or_else(|| not_literal("values", text))?;
            action.rank = values.iter().filter_map(Literal::toml).collect();
        }
        Ok(action)
    }

    fn rule(&mut self, id: usize, element: &Element, names: &[String]) {
        let notes = element
            .all("description")
            .map(|at| at.text.trim())
            .chain(element.all("annotationEntry").map(source));
        let description = notes.filter(|note| !note.is_empty()).collect::<Vec<_>>().join("; ");
        let mut cells = Vec::new();
        for entry in element.all("inputEntry") {
            cells.push(feel::test(source(entry), names, |name| self.operand(name)));
        }
        let conditions = cells.len();
        cells.extend(element.all("outputEntry").map(|entry| {
            match source(entry) {
                "" | "-" | "null" => Ok(String::new()),
                text => Literal::parse(text)
                    .map(Literal::action)
                    .ok_or_else(|| format!("the output {} is not a literal", quoted(text))),
            }
        }));
        if conditions != self.draft.table.conditions.len()
            || cells.len() != conditions + self.draft.table.actions.len()
        {
            cells.push(Err("it does not have one entry for each column".into()));
        }
        let cells = cells.into_iter().filter_map(|cell| {
            cell.map_err(|why| self.draft.refusals.push(format!("rule {id}: {why}"))).ok()
        });
        let rule =
            Rule { id: id.to_string(), description, cells: cells.collect(), ..Rule::default() };
        self.draft.table.rules.push(rule);
    }

    /// Whether a test may compare with the field of this name. If so, it becomes an input.
    fn operand(&mut self, name: &str) -> bool {
        if self.draft.table.conditions.iter().any(|column| column.header == name) {
            return true;
        }
        let (path, typed) = self.path(name);
        let base = typed
            .filter(|typed| !self.types.is_list(typed))
            .and_then(|typed| self.types.base(typed));
        let kind = base.and_then(|base| types::kind(Some(base), std::iter::empty()).ok());
        kind.map(|kind| self.draft.read_field(path, kind)).is_some()
    }
}
