//! The action columns of a table, made from the objects that its rules give.

use rowmatch_ir as ir;

use super::code::{Code, Rank, Test};
use super::expression::exported;
use super::ledger::{Ledger, Outcome};
use super::shape::{Digits, Kind, Order, Places, Shape, interleave};
use super::value::{Field, Object, Term, Value};
use crate::import::cells::action_cell;
use crate::import::table::Action;

/// A value for each rule, except for those that do not have what it is part of.
type Rows = [Option<Value>];

pub struct Actions<'a> {
    ledger: &'a Ledger,
    /// The record of the rule that fired.
    holder: Code,
    columns: Vec<(Action, Vec<String>)>,
}

impl<'a> Actions<'a> {
    pub fn new(ledger: &'a Ledger, holder: Code) -> Self {
        Actions { ledger, holder, columns: Vec::new() }
    }

    /// Makes the columns for what is under some keys, and gives it as it is read from them.
    pub fn gather(&mut self, path: &[&str], rows: &Rows) -> Outcome {
        let given = || rows.iter().flatten().filter(|it| it.kind() != Kind::Null);
        let first = given().next().map(Value::shape).transpose()?;
        // Records that exist already fill one column, if they have one type.
        let is_apart = |value: &Value| {
            let is_like_first = value
                .shape()
                .ok()
                .zip(first.as_ref())
                .is_some_and(|(a, b)| a.declared().kind == b.declared().kind);
            !is_like_first || matches!(value, Value::Object(it) if it.whole.is_none())
        };
        let is_one_cell = self.ledger.manner.is_lone_table && !path.is_empty();
        if first.is_none() {
            Ok(Value::null())
        } else if given().all(|it| *it == Value::items([])) && !is_one_cell {
            // No cell shows the type of the elements.
            let is_given = self.is_given(path, rows)?;
            self.ledger.choose(&is_given, &Value::items([]), &Value::null())
        } else if given().all(|it| matches!(it, Value::Object(_)))
            && given().any(is_apart)
            && !is_one_cell
        {
            self.object(path, rows)
        } else {
            self.column(path, rows)
        }
    }

    fn object(&mut self, path: &[&str], rows: &Rows) -> Outcome {
        let opened = rows.iter().map(|row| match row {
            Some(Value::Object(object)) => self.ledger.opened(object).map(Some),
            _ => Ok(None),
        });
        let objects: Vec<Option<Object>> = opened.collect::<Outcome<_>>()?;
        let (keys, order) =
            objects.iter().flatten().fold((Vec::new(), Order::Forwards), |all, it| {
                interleave(
                    [all.0, it.fields.iter().map(|it| &*it.key).collect()],
                    [all.1, it.order],
                )
            });
        let (mut fields, mut witness) = (Vec::new(), None);
        for key in keys {
            let absent =
                Field { key: key.into(), value: Value::null(), present: Some(false.into()) };
            let cells = Vec::from_iter(
                objects.iter().map(|it| Some(it.as_ref()?.get(key).unwrap_or(&absent))),
            );
            let values = Vec::from_iter(cells.iter().map(|it| Some((*it)?.value.clone())));
            let path = [path, &[key]].concat();
            let value = self.gather(&path, &values)?;
            let all = |is_so: &dyn Fn(&Field) -> bool| cells.iter().flatten().all(|it| is_so(it));
            let present = if all(&|it| it.present == Some(true.into())) {
                Some(true.into())
            } else if all(&|it| it.present == Some(it.value.is_null().not())) {
                Some(value.is_null().not())
            } else if all(&|it| it.present.is_some()) && !self.ledger.manner.is_lone_table {
                let tests = cells.iter().map(|it| (*it)?.present.clone());
                Some(self.flag(&path, "is set", tests)?)
            } else {
                None
            };
            if matches!(&value, Value::Term(term) if term.null.is(false)) {
                witness.get_or_insert(Test::null(&value.code()));
            }
            fields.push(Field { key: key.into(), value, present });
        }
        let null = match witness {
            Some(witness) if has_nulls(rows) => witness,
            _ => self.is_given(path, rows)?.not(),
        };
        Ok(Object { null, order, ..Object::new(fields) }.into())
    }

    fn is_given(&mut self, path: &[&str], rows: &Rows) -> Outcome<Test> {
        let tests = rows.iter().map(|it| Some(it.as_ref()?.is_null().not()));
        if has_nulls(rows) { self.flag(path, "exists", tests) } else { Ok(true.into()) }
    }

    /// A column that tells what the others cannot, such as a blank cell from a null one.
    fn flag(
        &mut self,
        path: &[&str],
        what: &str,
        tests: impl Iterator<Item = Option<Test>>,
    ) -> Outcome<Test> {
        let name = format!("{} {what}", path.last().unwrap_or(&"rule")).replace(' ', "_");
        let rows = Vec::from_iter(tests.map(|test| test.map(Value::from)));
        Ok(Test::equal(&self.column(&[&name], &rows)?.code(), true))
    }

    fn column(&mut self, path: &[&str], rows: &Rows) -> Outcome {
        let ledger = self.ledger;
        let mut rows = rows.to_vec();
        if ledger.manner.is_lone_table {
            for value in rows.iter_mut().flatten() {
                *value = exported(value, ledger, 0)?;
            }
        }
        let shape = self.usual_shape(&mut rows)?;
        let constants =
            rows.iter().map(|row| row.as_ref().map_or(Some(String::new()), constant_cell));
        let constants: Option<Vec<String>> = constants.collect();
        let mut action = Action::new(&self.unused(path), shape.declared().kind);
        action.holds_expressions = constants.is_none();
        let cells = constants.unwrap_or_else(|| {
            rows.iter()
                .map(|it| it.as_ref().map_or(String::new(), |it| it.code().to_string()))
                .collect()
        });
        if action.kind == ir::Kind::Long
            && cells.iter().any(|it| it.len() > 18 && it.parse::<i128>().is_ok())
        {
            action.kind = ir::Kind::Decimal;
        }
        let mut value = Value::of(self.holder.member(&action.name), &shape);
        self.columns.push((action, cells));
        if let Value::Term(Term {
            kind: Kind::Number(Digits { places: places @ Places::Unknown, .. }),
            ..
        }) = &mut value
            && ledger.manner.counts_places
            && !ledger.manner.is_lone_table
        {
            let counts = rows.iter().map(|row| match row {
                Some(Value::Term(term @ Term { kind: Kind::Number(_), .. })) => {
                    let count = term.null.pick(&Code::literal(0), &ledger.places(term)?);
                    Some(Some(Term::new(count, Kind::WHOLE).into()))
                }
                _ => Some(None),
            });
            if let Some(counts) = counts.collect::<Option<Vec<_>>>() {
                let name = format!("{}_places", path.last().unwrap_or(&"number"));
                *places = Places::Given(self.column(&[&name], &counts)?.code());
            }
        }
        Ok(value)
    }

    /// The shape that most rules give. The values of the others are made to fail the event.
    fn usual_shape(&self, rows: &mut Rows) -> Outcome<Shape> {
        let mut groups: Vec<(Shape, usize)> = Vec::new();
        for value in rows.iter().flatten() {
            let shape = value.shape()?;
            self.ledger.spend(groups.len())?;
            match groups.iter_mut().find_map(|group| Some((group.0.unify(&shape)?, group))) {
                Some((both, group)) => *group = (both, group.1 + 1),
                None => groups.push((shape, 1)),
            }
        }
        let usual = groups.into_iter().rev().max_by_key(|group| group.1);
        let mut usual = usual.map_or(Kind::Null.shape(true), |group| group.0);
        for value in rows.iter_mut().flatten() {
            usual.nullable |= !value.is_null().is(false);
            if let Kind::Open(place) = value.kind() {
                self.ledger.learn(&place, usual.kind.clone(), false);
            } else if value.kind() == Kind::Never || usual.unify(&value.shape()?).is_none() {
                let why = self.ledger.note_other_type(&usual.kind, &value.kind());
                *value = Term::nullable(
                    Code::literal("null").asserting(&value.is_null(), &why),
                    Kind::Never,
                )
                .into();
            }
        }
        Ok(usual)
    }

    /// The last key as the name of a column, or else more of them.
    fn unused(&self, path: &[&str]) -> String {
        let suffixes = (1..=path.len()).map(|length| path[path.len() - length..].join("_"));
        let numbered = (2..).map(|number| format!("{}_{number}", path.join("_")));
        let is_free = |name: &String| self.columns.iter().all(|(action, _)| action.name != *name);
        suffixes.chain(numbered).find(is_free).unwrap_or_default()
    }

    /// The same value, with the record of the rule in place of an object that equals it.
    pub fn with_holder(&self, value: Value) -> Value {
        let Value::Object(object) = &value else { return value };
        let mut object = (**object).clone();
        if self.are_fields_of(&value) && object.null.is(false) {
            object.whole = Some(self.holder.clone());
        } else if let [only] = &mut object.fields[..] {
            only.value = self.with_holder(only.value.clone());
        }
        object.into()
    }

    fn are_fields_of(&self, value: &Value) -> bool {
        let Value::Object(object) = value else { return false };
        let fields = object.fields.iter().filter(|it| it.value.kind() != Kind::Null);
        let columns = self.columns.iter().map(|(it, _)| (&it.name, self.holder.member(&it.name)));
        !self.columns.is_empty() && fields.map(|it| (&it.key, it.value.code())).eq(columns)
    }

    /// The columns and their cells. A table needs at least one.
    pub fn finish(mut self, rules: usize) -> (Vec<Action>, Vec<Vec<String>>) {
        if self.columns.is_empty() {
            self.columns.push((Action::new("fired", ir::Kind::Bool), vec!["true".into(); rules]));
        }
        self.columns.into_iter().unzip()
    }
}

fn has_nulls(rows: &Rows) -> bool {
    rows.iter().flatten().any(|it| !it.is_null().is(false))
}

/// A constant as a column without expressions holds it.
fn constant_cell(value: &Value) -> Option<String> {
    match (value, value.as_text()) {
        _ if value.kind() == Kind::Null => Some(String::new()),
        (_, Some(text)) => (!text.contains(char::is_control)).then(|| action_cell(text)),
        (Value::Term(term), _) => (term.code.rank == Rank::Literal).then(|| term.code.to_string()),
        // FEEL writes such a list as JSON does.
        (Value::Items(items), _) => {
            let is_constant =
                items.iter().all(|(is_there, it)| is_there.is(true) && it.is_literal());
            is_constant.then(|| value.code().to_string())
        }
        (Value::Object(_), _) => None,
    }
}
