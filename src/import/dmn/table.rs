//! Decision tables: their hit policies and input columns.

use std::mem::replace;

use hashbrown::HashSet;
use rowmatch_grammar::cell::quote;
use rowmatch_ir::rules::{Aggregate, Policy};
use rowmatch_ir::{Field, Kind, Type};

use super::columns::{Column, Entry, columns};
use super::engine::Engine;
use super::files::{spaced, text};
use super::formula::{self, member, operand, spelt};
use super::kinds;
use super::outputs::Output;
use super::shape::{self, Shape};
use super::source::Source;
use super::translator::{Outcome, Translator};
use crate::check::feel::{SUBJECT, names_subject};
use crate::formats::text::quoted;
use crate::import::table::{Condition, Rule, RuleTable};
use crate::import::xml::Element;
use crate::table::Sheet;

const STRANGER: &str = "an input is not among the values of its column";

/// Whether the value of a table is a list.
pub fn gives_list(table: &Element) -> bool {
    policy(table) == Ok(Policy::All)
}

/// Whether a table orders its results by the values that its outputs list.
pub fn is_ranked(table: &Element) -> bool {
    matches!(table.attribute("hitPolicy"), Some("PRIORITY" | "OUTPUT ORDER"))
}

fn policy(table: &Element) -> Result<Policy, String> {
    let hit = table.attribute("hitPolicy").unwrap_or("UNIQUE");
    Ok(match (hit, table.attribute("aggregation").filter(|it| !it.is_empty())) {
        ("UNIQUE", _) => Policy::Unique,
        ("ANY", _) => Policy::Any,
        ("FIRST" | "PRIORITY", _) => Policy::First,
        ("RULE ORDER" | "OUTPUT ORDER", _) | ("COLLECT", None) => Policy::All,
        ("COLLECT", Some("SUM")) => Policy::Aggregate(Aggregate::Sum),
        ("COLLECT", Some("MIN")) => Policy::Aggregate(Aggregate::Min),
        ("COLLECT", Some("MAX")) => Policy::Aggregate(Aggregate::Max),
        ("COLLECT", Some("COUNT")) => Policy::Aggregate(Aggregate::Count),
        (_, other) => {
            return Err(format!("the hit policy {} is unknown", quoted(other.unwrap_or(hit))));
        }
    })
}

impl<'f> Translator<'f> {
    /// The value of a table, which is declared to be of `shape`.
    pub fn table(&mut self, name: &str, table: &'f Element, shape: &Shape) -> Outcome {
        let policy = self.policy(table).map_err(|why| self.refuse(why))?;
        let was_in_table = replace(&mut self.place.is_in_table, true);
        let columns = columns(self.files, self.place.owner, table);
        let value = match self.place.is_inline {
            true => self.table_in_feel(name, table, shape, policy, &columns),
            false => self.rule_table(name, table, shape, policy, &columns),
        };
        let value = value.and_then(|value| self.guarded(value, &columns));
        self.place.is_in_table = was_in_table;
        value
    }

    /// The hit policy of a table that is well formed.
    fn policy(&self, table: &Element) -> Result<Policy, String> {
        let count = |element: &Element, name| element.all(name).count();
        let (inputs, outputs) = (count(table, "input"), count(table, "output"));
        Sheet::check_size(count(table, "rule"), inputs + outputs)?;
        let is_ragged =
            |rule| (count(rule, "inputEntry"), count(rule, "outputEntry")) != (inputs, outputs);
        if let Some(at) = table.all("rule").position(is_ragged) {
            return Err(format!("rule {} does not have one entry for each column", at + 1));
        } else if outputs == 0 {
            return Err("its table has no output".into());
        }
        let holders = [table, self.files.element(self.place.owner)];
        let mut attributes = holders.iter().flat_map(|holder| &holder.attributes);
        match policy(table)? {
            Policy::Aggregate(Aggregate::Sum | Aggregate::Count)
                if attributes.any(|(key, value)| key.ends_with("forceDMN11") && value == "true") =>
            {
                Err("under `forceDMN11`, Flowable counts equal outputs once, which a rule table cannot".into())
            }
            policy => Ok(policy),
        }
    }

    fn rule_table(
        &mut self,
        wanted: &str,
        table: &'f Element,
        shape: &Shape,
        policy: Policy,
        columns: &[Column<'f>],
    ) -> Outcome {
        let rule = |(id, rule): (usize, &Element)| {
            let notes = rule.all("description").map(|it| it.text.trim());
            let notes =
                notes.chain(rule.all("annotationEntry").map(text)).filter(|it| !it.is_empty());
            Rule {
                id: id.to_string(),
                description: Vec::from_iter(notes).join("; "),
                ..Rule::default()
            }
        };
        let rules = (1..).zip(table.all("rule")).map(rule).collect();
        let mut written = RuleTable { policy, rules, ..RuleTable::default() };
        let conditions = Vec::from_iter(columns.iter().map(|column| self.condition(column)));
        let mut outputs = self.outputs(wanted, table, shape)?;
        let total = self.total(&mut written, &mut outputs)?;
        let policy = written.policy;
        let actions = Vec::from_iter(outputs.iter().map(|output| self.action(output)));
        let mut fields = Vec::new();
        let mut append = |cells: Vec<String>| {
            written.rules.iter_mut().zip(cells).for_each(|(rule, cell)| rule.cells.push(cell));
        };
        for condition in conditions {
            let (condition, cells) = condition?;
            written.conditions.push(condition);
            append(cells);
        }
        for action in actions {
            let (action, kind, cells) = action?;
            fields.push(Field::new(&action.name, kind.or_null()));
            written.actions.push(action);
            append(cells);
        }

        let has_default = written.actions.iter().any(|action| action.default.is_some());
        if let Policy::Aggregate(how) = policy {
            if how == Aggregate::Count && fields.len() > 1 {
                fields = vec![Field::new("count", Kind::Nothing)];
            }
            let is_widened = |it: &&mut Field| how == Aggregate::Count || it.ty.kind.is_number();
            fields.iter_mut().filter(is_widened).for_each(|it| it.ty.kind = Kind::Decimal);
        } else if policy != Policy::All && !has_default && !self.is_lone_table {
            written.settings.insert("optional".into(), true.into());
        }
        let record = Kind::Record(fields.as_slice().into());
        let kind = if policy == Policy::All { Kind::list(record.or_null()) } else { record };
        let is_whole = fields.len() > 1 && self.place.function.is_none();
        let name = self.fresh(&if is_whole { wanted.into() } else { format!("{wanted} table") });
        self.typer.declare(&name, kinds::stored(&kind).or_null());
        self.block().tables.push((name.clone(), written));

        let mut value = kinds::revived(&spelt(&name), &kind);
        if let [only] = &fields[..] {
            value = member(&value, &only.name);
            let is_one = matches!(policy, Policy::First | Policy::Unique | Policy::Any);
            self.literals
                .extend(outputs[0].literals().filter(|_| is_one).map(|it| (value.clone(), it)));
        }
        if let Some(total) = total {
            value = formula::applied(&[("values".into(), value)], &total);
        } else if policy == Policy::All && !has_default && self.misses_with_null(table) {
            value = format!("if count({}) = 0 then null else {value}", spelt(&name));
        } else if policy == Policy::All && has_default && self.engine().is_drools() {
            let place = self.whereabouts();
            self.note(format!(
                "{place}: its default comes as a list of one, where Drools gives the value alone"
            ));
        }
        Ok(value)
    }

    /// A rule table counts every rule that fires, and leaves nulls out of its totals. Where the engine
    /// does otherwise, the table gives all its `values` instead, and this is the formula of their total.
    fn total(&mut self, table: &mut RuleTable, outputs: &mut [Output]) -> Outcome<Option<String>> {
        let (Policy::Aggregate(how), [output]) = (table.policy, outputs) else { return Ok(None) };
        let mut rules = table.rules.iter_mut().zip(&mut output.entries);
        let total = match (how, self.engine()) {
            (Aggregate::Count, engine) if engine.is_drools() => {
                let mut seen = HashSet::new();
                let are_distinct =
                    rules.all(|(_, it)| it.identity().is_some_and(|it| seen.insert(it)));
                (!are_distinct).then(|| "count(distinct values(values))".to_owned())
            }
            (Aggregate::Count, engine) => {
                rules.for_each(|(rule, it)| {
                    rule.is_disabled = it.is_blank && engine.passes_outputs()
                });
                None
            }
            (_, engine) => {
                let mut may_have_null = false;
                for (_, entry) in rules.filter(|(_, it)| !(it.is_blank && engine.passes_outputs()))
                {
                    let is_nullable = self.type_of(&entry.formula)?.nullable;
                    match is_nullable && (self.is_lone_table || engine.passes_outputs()) {
                        true => entry.require(),
                        false => may_have_null |= is_nullable,
                    }
                }
                let total = table.policy;
                may_have_null.then(|| {
                    format!("if list contains(values, null) then null else {total}(values)")
                })
            }
        };
        if total.is_some() {
            (table.policy, self.is_lone_table) = (Policy::All, false);
        }
        Ok(total)
    }

    /// Whether a table of several hits gives null if no rule fires, and not an empty list.
    fn misses_with_null(&self, table: &Element) -> bool {
        match self.engine() {
            Engine::Standard | Engine::Drools | Engine::Trisotech => {
                table.attribute("hitPolicy") != Some("COLLECT")
            }
            Engine::Camunda8 => true,
            Engine::Camunda7 | Engine::Flowable => false,
        }
    }

    /// What a column tests. A lone table also holds that to the column's values here.
    fn subject(&mut self, column: &Column<'f>) -> Outcome {
        let source = column.subject.as_ref().map_err(|why| self.refuse(why))?;
        let subject = self.translate(source)?;
        let listed = self.input_values(column);
        let of_type = column.shape.allowed.first().filter(|_| self.engine().checks_types());
        let Some(tests) = listed.as_ref().or(of_type).filter(|_| self.is_lone_table) else {
            return Ok(subject);
        };
        let field = self.decision.input.iter().position(|field| spelt(&field.name) == subject);
        if let Some(at) = field
            && self.limit(&self.decision.input[at].name.clone(), tests)
        {
            self.decision.input[at].ty.nullable &= listed.is_none() || tests.contains("null");
            return Ok(subject);
        }
        let tests = listed.clone().unwrap_or_else(|| format!("null, {tests}"));
        Ok(formula::asserted(&subject, STRANGER, |value| formula::passes(value, &tests)))
    }

    fn input_values(&self, column: &Column<'f>) -> Option<String> {
        let values = column.element.child("inputValues");
        values.filter(|_| self.engine().reads_declarations()).and_then(shape::tests)
    }

    /// The `value` of a table, which fails unless each input is among the values of its column.
    fn guarded(&mut self, value: String, columns: &[Column<'f>]) -> Outcome {
        let mut conditions = Vec::new();
        for column in columns {
            if let (Some(tests), Ok(source)) = (self.input_values(column), &column.subject) {
                conditions.push(formula::passes(&self.translate(source)?, &tests));
            }
        }
        if conditions.is_empty() {
            return Ok(value);
        }
        let guarded = format!("assert({value}, {}, {})", conditions.join(" and "), quote(STRANGER));
        self.gives_the_same(&guarded, &value);
        Ok(guarded)
    }

    /// A condition column, and its cells.
    fn condition(&mut self, column: &Column<'f>) -> Outcome<(Condition, Vec<String>)> {
        let label = column.element.attribute("label").map(spaced).filter(|label| !label.is_empty());
        let written = column.subject.as_ref().map_or(String::new(), |it| spaced(&it.text));
        let path = column.subject.as_ref().ok().and_then(Source::path).map(|path| path.join("."));
        let header = path.or(label).unwrap_or(written);
        let (subject, ty) = self.within(format!("input {}", quoted(&header)), |this| {
            let subject = this.subject(column)?;
            let subject = this.outside_table(&header, subject)?;
            Ok((subject.clone(), this.type_of(&subject)?))
        })?;
        let cells = Vec::from_iter((1..).zip(&column.entries).map(|(number, entry)| {
            self.within(format!("rule {number}, input {}", quoted(&header)), |this| {
                match entry.as_ref().map_err(|why| this.refuse(why))? {
                    Entry::Any => Ok("*".into()),
                    Entry::Simple(tests, condition) => {
                        match tests.cell(&ty.kind, &|it| this.may_be_name(it)) {
                            Some(cell) => Ok(cell),
                            None => this.test(condition, &ty),
                        }
                    }
                    Entry::Other(tests) => this.other_test(tests, &ty),
                }
            })
        }));
        let subject = if subject == spelt(&header) { header.clone() } else { subject };
        Ok((
            Condition { header, subject: Some(subject) },
            cells.into_iter().collect::<Outcome<_>>()?,
        ))
    }

    /// A table cannot call every function, so a call is made under another name.
    pub fn outside_table(&mut self, name: &str, value: String) -> Outcome {
        if self.typer.calls_function(&value) { self.define(name, value) } else { Ok(value) }
    }

    /// A cell in FEEL, from a condition on `?`.
    fn test(&mut self, condition: &str, subject: &Type) -> Outcome {
        let cell = self.translate_text(condition)?;
        self.check(&cell, Some(subject)).map_err(|why| self.refuse(why))?;
        Ok(cell)
    }

    /// Most engines take a bool that is tested against something else for the outcome of the test.
    fn other_test(&mut self, tests: &Source, subject: &Type) -> Outcome {
        let mut alternatives = tests.alternatives();
        alternatives.extend(alternatives.is_empty().then_some(&*tests.text));
        let may_be_outcomes = subject.kind != Kind::Bool && !self.engine().is_drools();
        let mut outcomes = Vec::new();
        for &text in alternatives.iter().filter(|_| may_be_outcomes) {
            let test = Source::expression(text, self.files, self.place.owner).ok();
            let Some(test) = test.filter(|it| !names_subject(&it.tree, it.tree.root())) else {
                break;
            };
            let outcome = self.translate(&test)?;
            if self.check(&outcome, None).is_ok_and(|it| self.typer.ty(it).kind == Kind::Bool) {
                outcomes.push(operand(&self.outside_table("test", outcome)?));
            }
        }
        if outcomes.len() < alternatives.len() {
            return self.test(&tests.as_condition(), subject);
        }
        let cell = |outcome: &String| match self.engine() {
            // Camunda also compares the outcome with the value, and null is equal to null.
            Engine::Camunda7 | Engine::Camunda8 => {
                format!("{outcome} or ({SUBJECT} = null and {outcome} = null)")
            }
            _ => format!("{SUBJECT} = {SUBJECT} and {outcome}"),
        };
        Ok(Vec::from_iter(outcomes.iter().map(cell)).join(" or "))
    }

    /// A table as one expression, for a place where nothing can have a name.
    fn table_in_feel(
        &mut self,
        name: &str,
        table: &'f Element,
        shape: &Shape,
        policy: Policy,
        columns: &[Column<'f>],
    ) -> Outcome {
        let mut conditions = vec![Vec::new(); table.all("rule").count()];
        for column in columns {
            let subject = self.subject(column)?;
            for (all, entry) in conditions.iter_mut().zip(&column.entries) {
                all.extend(match entry.as_ref().map_err(|why| self.refuse(why))? {
                    Entry::Any => None,
                    Entry::Simple(_, condition) => Some(formula::passes(&subject, condition)),
                    Entry::Other(tests) => Some(formula::passes(&subject, &tests.text)),
                });
            }
        }
        let outputs = self.outputs(name, table, shape)?;
        let result = |value: &dyn Fn(&Output) -> String| {
            formula::record(&Vec::from_iter(outputs.iter().map(|it| (it.name.clone(), value(it)))))
        };
        let hits = conditions.iter().enumerate().map(|(at, all)| {
            let hit = format!("[{}]", result(&|output| output.entries[at].formula.clone()));
            if all.is_empty() {
                hit
            } else {
                format!("if {} then {hit} else []", all.join(" and "))
            }
        });
        let mut hits = format!("flatten({})", formula::list(hits));
        for Output { name, rank, .. } in outputs.iter().rev() {
            if let Some((_, values)) = rank {
                let fired =
                    format!("for best in [{values}] return hits[{} = best]", member("item", name));
                hits = formula::applied(&[("hits".into(), hits)], &format!("flatten({fired})"));
            }
        }
        let values =
            if let [only] = &outputs[..] { member("hits", &only.name) } else { "hits".into() };
        let single =
            |hits: &str| format!("assert({values}[1], count({hits}) < 2, \"several rules fire\")");
        let value = match policy {
            Policy::All => values.clone(),
            Policy::Unique => single("hits"),
            Policy::Any => single("distinct values(hits)"),
            Policy::Aggregate(Aggregate::Count) if self.engine().is_drools() => {
                format!("count(distinct values({values}))")
            }
            Policy::Aggregate(_) => format!("{policy}({values})"),
            _ => format!("{values}[1]"),
        };
        let default =
            |it: &Output| it.default.as_ref().map_or("null".into(), |it| it.formula.clone());
        let miss = match &outputs[..] {
            _ if outputs.iter().all(|output| output.default.is_none()) => {
                (policy == Policy::All && self.misses_with_null(table)).then(|| "null".to_owned())
            }
            [only] => Some(default(only)),
            _ => Some(result(&default)),
        };
        let is_listed = |miss: &String| policy == Policy::All && miss != "null";
        let mut bindings = vec![("hits".to_owned(), hits)];
        let value = match miss.map(|it| if is_listed(&it) { format!("[{it}]") } else { it }) {
            Some(miss) => {
                bindings.push(("miss".into(), miss));
                format!("if count(hits) = 0 then miss else {value}")
            }
            None => value,
        };
        Ok(formula::applied(&bindings, &value))
    }
}
