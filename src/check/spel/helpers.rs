//! The functions of helpers and classes, with those whose types no signature can express.

use rowmatch_ir::functions::{Special, to_number};
use rowmatch_ir::{Comparison, Expr, Field, Kind, Loop, Type, Value};

use super::{Checker, Role, advice};
use crate::check::builder::Built;
use crate::check::kinds::{self, described};
use crate::check::mismatch::Mismatch;

/// The functions that are written out here, and have no definition of their name.
pub(super) const WRITTEN_OUT: [&str; 5] = [
    "#DATE.isBetween",
    "#COLLECTION.merge",
    "#COLLECTION.product",
    "#COLLECTION.sortedAscBy",
    "java.lang.String.format",
];

impl Checker<'_> {
    /// A function of a helper or a class.
    pub(super) fn function(&mut self, name: &str, arguments: &[Expr], role: Role) -> Built {
        let given: Vec<Kind> = arguments.iter().map(|&it| self.build.kind(it)).collect();
        let wrong = |signature: &str| advice::wrong_arguments(name, &given, &[signature.into()]);
        let are_records = |kind: &Kind| matches!(kind, Kind::List(of) if fields_of(of).is_some());
        match (name, arguments, &given[..]) {
            ("#DATE.isBetween", ..) => self.is_between(arguments, &given),
            ("#COLLECTION.merge", ..) if given.iter().all(|it| matches!(it, Kind::Record(_))) => {
                self.merge(arguments)
            }
            ("#COLLECTION.merge", ..) => Err(wrong("records...")),
            ("#COLLECTION.concat", [] | [_] | [_, _, _, ..], _) => {
                if !given.iter().all(|kind| matches!(kind, Kind::List(_))) {
                    return Err(wrong("lists..."));
                }
                let lists = self.build.list(arguments)?;
                self.builtin("#COLLECTION.flatten", &[lists])
            }
            ("#NUMERIC.sum" | "#NUMERIC.plus" | "#NUMERIC.largeSum", &[a, b], _) => {
                self.sum(name, a, b)
            }
            ("#NUMERIC.toNumber" | "#CONV.toNumber", &[text], [Kind::String]) => {
                self.number_in(name, text, role)
            }
            ("#COLLECTION.product", &[a, b], _) if given.iter().all(are_records) => {
                self.product([a, b])
            }
            ("#COLLECTION.product", ..) => Err(wrong("list<record>, list<record>")),
            ("#COLLECTION.sortedAscBy", &[list, key], [kind, Kind::String])
                if are_records(kind) =>
            {
                self.sorted_by(list, key)
            }
            ("#COLLECTION.sortedAscBy", ..) => Err(wrong("list<record>, string")),
            // Spring may take a list on its own for the arguments themselves.
            ("java.lang.String.format", _, [_, Kind::List(_)]) => {
                Err(Mismatch::new("a list cannot be the only argument to format")
                    .with_help("add `.toString` to it, or pass its elements one by one"))
            }
            ("java.lang.String.format", [format, values @ ..], [Kind::String, ..]) => {
                self.format(*format, values)
            }
            ("java.lang.String.format", ..) => Err(wrong("string, values...")),
            ("java.lang.String.join", [separator, parts @ ..], [_, Kind::String, ..]) => {
                let parts = self.build.list(parts)?;
                self.builtin(name, &[*separator, parts])
            }
            _ => {
                let call = self.builtin(name, arguments)?;
                self.build.certain_fault(call)?;
                Ok(call)
            }
        }
    }

    /// Written as comparisons, so that it is indexed.
    fn is_between(&mut self, arguments: &[Expr], given: &[Kind]) -> Built {
        let wraps = |kind: &Kind| {
            *kind == Kind::Time
                || matches!(Special::of(kind), Some(Special::Weekday | Special::Month))
        };
        let kind = given.iter().find(|kind| wraps(kind) || kinds::is_time(kind));
        let (&[value, from, to], Some(kind)) = (arguments, kind) else {
            let signatures =
                ["time", "date", "datetime", "weekday", "month"].map(|kind| [kind; 3].join(", "));
            return Err(advice::wrong_arguments("#DATE.isBetween", given, &signatures));
        };
        let mut operands = [value, from, to];
        for operand in &mut operands {
            let read = self.build.read_as(*operand, kind)?;
            *operand = self.build.program.require(read);
        }
        let [value, from, to] = operands;
        let tests = self.bound_tests(value, from, to)?;
        let mut within = self.build.program.all(tests);
        if wraps(kind) {
            let is_forwards = self.build.compare(Comparison::LessOrEqual, from, to)?;
            let around = self.build.program.any(tests);
            within = self.build.program.choose(is_forwards, within, around);
        }
        Ok(self.build.program.sharing(&operands, within))
    }

    /// A sum that skips null, and so is null only if both operands are.
    fn sum(&mut self, name: &str, a: Expr, b: Expr) -> Built {
        let both = self.builtin(name, &[a, b])?;
        self.build.certain_fault(both)?;
        if [a, b].iter().all(|&operand| !self.build.program.ty(operand).nullable) {
            return Ok(both);
        }
        let kind = self.build.kind(both);
        let only_a = self.build.demand(a, &kind.clone().into());
        let only_b = self.build.coerce(b, &kind);
        let program = &mut *self.build.program;
        let [lacks_a, lacks_b] = [a, b].map(|operand| program.is_null(operand));
        let with_a = program.choose(lacks_b, only_a, both);
        let sum = program.choose(lacks_a, only_b, with_a);
        Ok(program.sharing(&[a, b], sum))
    }

    /// `toNumber`, whose type depends on the text. A decimal has the same value.
    fn number_in(&mut self, name: &str, text: Expr, role: Role) -> Built {
        if let Some(text) = self.build.text_of(text) {
            let number = to_number(text)?;
            let kind = number.scalar_kind().expect("a number is a scalar");
            return Ok(self.build.program.constant(number, kind));
        }
        match role {
            Role::ValueAlone => self.builtin(name, &[text]),
            Role::Typed => Err(Mismatch::new(
                "`toNumber` gives an int, a long or a double, depending on the text, \
                 so its result can only be compared",
            )
            .with_help(
                "say which is meant: `#text.toLong`, `#text.toDouble` or `#text.toBigDecimal`",
            )),
        }
    }

    /// The fields of all the records. Where several have one name, the last one's counts.
    fn merge(&mut self, records: &[Expr]) -> Built {
        let program = &mut *self.build.program;
        let records: Vec<Expr> = records.iter().map(|&record| program.require(record)).collect();
        let types: Vec<Type> = records.iter().map(|&record| program.ty(record).clone()).collect();
        let (mut members, mut positions) = (Vec::new(), hashbrown::HashMap::new());
        for (&record, fields) in records.iter().zip(types.iter().filter_map(fields_of)) {
            for (at, field) in fields.iter().enumerate() {
                let member = (&*field.name, self.build.field(record, fields, at));
                match *positions.entry(member.0).or_insert(members.len()) {
                    earlier if earlier < members.len() => members[earlier] = member,
                    _ => members.push(member),
                }
            }
        }
        let merged = self.build.record(&members)?;
        Ok(self.build.program.sharing(&records, merged))
    }

    /// Each record of one list merged with each of the other.
    fn product(&mut self, lists: [Expr; 2]) -> Built {
        let lists = lists.map(|list| self.build.program.require(list));
        let sides = [("left", lists[0]), ("right", lists[1])];
        let sides = sides.map(|(name, list)| Field::new(name, self.element_type(list)));
        let pairs = self.build.internal(
            "every pair",
            &lists,
            Kind::list(Kind::Record(sides.clone().into())),
        );
        let pair = self.element_of(pairs);
        let records = [0, 1].map(|at| self.build.field(pair, &sides, at));
        let merged = self.merge(&records)?;
        Ok(self.looped(Loop::Map, pairs, merged))
    }

    fn sorted_by(&mut self, list: Expr, name: Expr) -> Built {
        let (list, element) = (self.build.program.require(list), self.element_type(list));
        let fields = fields_of(&element).unwrap_or_default();
        let name = self.build.text_of(name).ok_or_else(|| {
            Mismatch::new("the field to sort by must be a constant")
                .with_help("write its name in quotes, as in `sortedAscBy(#items, 'price')`")
        })?;
        let at = fields.iter().position(|field| field.name == name);
        let at = at.ok_or_else(|| advice::unknown_field(name, None, fields))?;
        if !kinds::is_ordered(&fields[at].ty.kind) {
            let message = format!("{} has no order", described(&fields[at].ty.kind));
            return Err(Mismatch::new(message).with_help("sort by a number, a string or a time"));
        }
        let record = self.element_of(list);
        let key = self.build.field(record, fields, at);
        let keys = self.looped(Loop::Map, list, key);
        let sorted = self.build.internal("sorted by", &[list, keys], self.build.kind(list));
        Ok(self.build.program.sharing(&[list], sorted))
    }

    fn format(&mut self, format: Expr, values: &[Expr]) -> Built {
        let format = self.build.program.require(format);
        let values = values.iter().map(|&value| self.format_argument(value));
        let values = values.collect::<Result<Vec<_>, _>>()?;
        // What a constant format makes of any values of these types is known now.
        let samples: Vec<Expr> = values.iter().map(|&value| self.sample_of(value)).collect();
        let trial = self.fill_format(format, &samples)?;
        self.build.certain_fault(trial)?;
        self.fill_format(format, &values)
    }

    fn fill_format(&mut self, format: Expr, values: &[Expr]) -> Built {
        let names: Vec<String> = (1..=values.len()).map(|number| number.to_string()).collect();
        let members: Vec<_> =
            names.iter().map(String::as_str).zip(values.iter().copied()).collect();
        let arguments = self.build.record(&members)?;
        Ok(self.build.internal("fill format", &[format, arguments], Kind::String))
    }

    /// At run time a weekday is only an int, so all but plain scalars are passed as their text.
    fn format_argument(&mut self, value: Expr) -> Built {
        let kind = self.build.kind(value);
        if !matches!(kind, Kind::Nominal(_) | Kind::List(_) | Kind::Record(_)) {
            return Ok(value);
        }
        let text = self.text_or_null(value)?;
        if Special::of(&kind) != Some(Special::Float) {
            return Ok(text);
        }
        let both = self.build.record(&[("text", text), ("number", value)])?;
        Ok(self.build.program.sharing(&[value], both))
    }

    /// A constant that suits the same placeholders as `argument` does.
    fn sample_of(&mut self, argument: Expr) -> Expr {
        let kind = match self.build.kind(argument) {
            Kind::Record(_) => Kind::Double,
            kind => kind,
        };
        self.build.program.constant(Value::zero(&kind), kind)
    }
}

fn fields_of(ty: &Type) -> Option<&[Field]> {
    if let Kind::Record(fields) = &ty.kind { Some(fields) } else { None }
}
