//! Random small models, over fields with so few classes of values that every event can be tried.

use fastrand::Rng;
use rowmatch::Bundle;
use serde_json::{Value, json};

use crate::support::{filter, matching, rules};

const NAMES: [&str; 3] = ["x", "y", "z"];
const OPERATORS: [&str; 6] = ["==", "!=", "<", "<=", ">", ">="];
const POLICIES: [&str; 8] = ["all", "first", "unique", "any", "sum", "min", "max", "count"];

#[derive(Clone)]
pub struct Input {
    kind: &'static str,
    is_nullable: bool,
    /// The key and value that limit it, if any do.
    limit: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Rules,
    Match,
    Filter,
}

/// A model in parts, so that it can be edited.
#[derive(Clone)]
pub struct Draft {
    pub form: Form,
    input: Vec<Input>,
    pub policy: &'static str,
    pub has_default: bool,
    /// For a match table, each term with `F` for the field and `C` for the cell, the field's
    /// position, and the kind of the column.
    terms: Vec<(String, usize, &'static str)>,
    joiner: &'static str,
    /// Whether some tests are beyond exact analysis.
    pub is_opaque: bool,
    pub rows: Vec<Row>,
}

#[derive(Clone)]
pub struct Row {
    cells: Vec<String>,
    out: u8,
    priority: u8,
    is_enabled: bool,
}

fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}

fn constant(rng: &mut Rng, kind: &str) -> &'static str {
    pick(
        rng,
        match kind {
            "int" | "long" => &["0", "1", "2", "4"],
            "double" | "decimal" => &["0", "1", "1.5", "2"],
            "string" => &["a", "ab", "b"],
            "date" => &["2025-01-01", "2025-01-02", "2025-01-04"],
            _ => &["true", "false"],
        },
    )
}

impl Input {
    fn new(rng: &mut Rng) -> Input {
        let kind = pick(
            rng,
            &["int", "int", "long", "double", "decimal", "string", "string", "date", "bool"],
        );
        let mut input = Input { kind, is_nullable: false, limit: "" };
        input.redeclare(rng);
        input
    }

    /// Limits let every constant through, since a cell may not name a value outside them.
    fn redeclare(&mut self, rng: &mut Rng) {
        self.is_nullable = rng.u8(..3) == 0;
        self.limit = match (self.kind, rng.u8(..4)) {
            ("int" | "double" | "decimal", 0) => ", range = '[0..4]'",
            ("long", 0) => ", values = [0, 1, 2, 4]",
            ("string", 0) => ", values = ['b', 'a', 'ab', 'c']",
            _ => "",
        };
    }

    /// A value from each class that the constants can tell apart.
    fn values(&self) -> Vec<Value> {
        let reals = [-1.0, 0.0, 0.5, 1.0, 1.25, 1.5, 1.75, 2.0, 3.0, 4.0, 5.0];
        let mut values: Vec<Value> = match self.kind {
            "int" | "long" => (-1..=5).map(Value::from).collect(),
            "double" => {
                reals.map(Value::from).into_iter().chain([json!("NaN"), json!(-0.0)]).collect()
            }
            "decimal" => reals.map(Value::from).into(),
            "string" => ["", "a", "aa", "ab", "aba", "ac", "b", "ba", "bab", "bb", "c"]
                .map(Value::from)
                .into(),
            "date" => (1..=5)
                .map(|day| json!(format!("2025-01-0{day}")))
                .chain([json!("2024-12-31")])
                .collect(),
            _ => vec![json!(true), json!(false)],
        };
        values.push(Value::Null);
        values
    }

    fn operator(&self, rng: &mut Rng) -> &'static str {
        let is_unordered = self.kind == "bool" || (self.kind == "string" && rng.u8(..4) > 0);
        pick(rng, &OPERATORS[..if is_unordered { 2 } else { 6 }])
    }

    /// A StreamBase predicate on this field.
    fn predicate(&self, name: &str, is_opaque: bool, rng: &mut Rng) -> String {
        let value = constant(rng, self.kind);
        match (self.kind, rng.u8(..8)) {
            (_, 0) | ("date", _) => format!("{}({name})", pick(rng, &["isnull", "notnull"])),
            ("int", 1 | 2) if is_opaque => format!("{name} % 2 == 0"),
            ("string", 1 | 2) if is_opaque => format!("length({name}) == {}", rng.u8(1..3)),
            ("int", 3) => format!("{name} + 1 {} 2", self.operator(rng)),
            ("int", 4) => format!("{name} {} 1.5", pick(rng, &OPERATORS[2..])),
            ("string", 3) => format!("startswith({name}, '{value}')"),
            ("string", _) => format!("{name} {} '{value}'", self.operator(rng)),
            _ => format!("{name} {} {value}", self.operator(rng)),
        }
    }

    fn cell(&self, name: &str, is_opaque: bool, rng: &mut Rng) -> String {
        let [a, b] = [(); 2].map(|()| constant(rng, self.kind));
        match (self.kind, rng.u8(..14)) {
            (_, 0..=2) => "*".into(),
            (_, 3) => format!("{a}, {b}"),
            (_, 4) => format!("not({a}, {b})"),
            (_, 5) => pick(rng, &["null", "!= null"]).into(),
            (_, 6) => format!("{} {a} || null", self.operator(rng)),
            ("int", 7 | 8) if is_opaque => format!("{name} % 2 = 0"),
            ("string", 7 | 8) if is_opaque => format!("length({name}) = {}", rng.u8(1..3)),
            ("string" | "bool", _) | (_, 7..=9) => format!("{} {a}", self.operator(rng)),
            (_, 10) => format!("not({} {a})", self.operator(rng)),
            _ => format!(
                "{}{}..{}{}",
                pick(rng, &["[", "("]),
                a.min(b),
                a.max(b),
                pick(rng, &["]", ")"])
            ),
        }
    }
}

impl Draft {
    pub fn new(rng: &mut Rng) -> Draft {
        let form = pick(rng, &[Form::Rules, Form::Rules, Form::Match, Form::Match, Form::Filter]);
        let input: Vec<Input> = (0..pick(rng, &[1, 2, 2, 2, 3])).map(|_| Input::new(rng)).collect();
        let mut draft = Draft {
            form,
            input,
            policy: "",
            has_default: false,
            terms: Vec::new(),
            joiner: pick(rng, &[" and ", " and ", " and ", " or "]),
            is_opaque: rng.u8(..5) == 0,
            rows: Vec::new(),
        };
        draft.choose_policy(rng);
        draft.terms = (0..rng.usize(1..=3)).map(|_| draft.term(rng)).collect();
        draft.rows = (0..rng.usize(1..=6)).map(|_| draft.row(rng)).collect();
        draft
    }

    fn choose_policy(&mut self, rng: &mut Rng) {
        self.policy = match self.form {
            Form::Rules if rng.bool() => pick(rng, &POLICIES),
            Form::Filter => "first",
            _ => pick(rng, &POLICIES[..3]),
        };
        self.has_default = self.form != Form::Match && self.policy != "count" && rng.u8(..4) == 0;
    }

    fn term(&self, rng: &mut Rng) -> (String, usize, &'static str) {
        let at = rng.usize(..self.input.len());
        let (input, mut kind) = (&self.input[at], self.input[at].kind);
        let test = match (kind, rng.u8(..8)) {
            ("string", 0..=2) => "F.startsWith(C)".into(),
            ("string", 3 | 4) if self.is_opaque => {
                pick(rng, &["F.contains(C)", "F.endsWith(C)"]).into()
            }
            ("int", 0 | 1) if self.is_opaque => "F * C > 2".into(),
            ("int", 2) => format!("F - C {} 0", input.operator(rng)),
            ("int" | "long" | "decimal", 3 | 4) => {
                kind = pick(rng, &["double", "decimal", "int"]);
                format!("F {} C", pick(rng, &OPERATORS[2..]))
            }
            (_, 5) => format!("!(C {} F)", input.operator(rng)),
            _ => format!("F {} C", input.operator(rng)),
        };
        let term = match rng.u8(..4) {
            0 => format!("(C == null or {test})"),
            1 => format!("(C == null ? true : {test})"),
            _ => test,
        };
        (term, at, kind)
    }

    fn row(&self, rng: &mut Rng) -> Row {
        let fields = self.input.iter().zip(NAMES);
        let cells = match self.form {
            Form::Rules => {
                fields.map(|(input, name)| input.cell(name, self.is_opaque, rng)).collect()
            }
            Form::Filter => {
                fields.map(|(input, name)| input.predicate(name, self.is_opaque, rng)).collect()
            }
            Form::Match => {
                let cell = |(_, _, kind): &(_, _, &str)| {
                    if rng.u8(..6) == 0 { "" } else { constant(rng, kind) }
                };
                self.terms.iter().map(cell).map(str::to_owned).collect()
            }
        };
        Row {
            cells,
            out: rng.u8(..3),
            priority: pick(rng, &[5, 5, 5, 1]),
            is_enabled: rng.u8(..12) > 0,
        }
    }

    /// Makes a change such as an analyst would.
    pub fn edit(&mut self, rng: &mut Rng) {
        let (at, other, fresh) =
            (rng.usize(..self.rows.len()), rng.usize(..self.rows.len()), self.row(rng));
        match rng.u8(..10) {
            0 => self.rows[at].out = fresh.out,
            1 => self.rows.swap(at, other),
            2 => self.rows.insert(at, fresh),
            3 if self.rows.len() > 1 => _ = self.rows.remove(at),
            4 => self.choose_policy(rng),
            5 => {
                let at = rng.usize(..self.input.len());
                self.input[at].redeclare(rng);
            }
            6 => self.joiner = pick(rng, &[" and ", " or "]),
            7 => self.rows.push(self.rows[at].clone()),
            _ => {
                let column = rng.usize(..fresh.cells.len());
                self.rows[at].cells[column].clone_from(&fresh.cells[column]);
            }
        }
    }

    /// What a row gives, which in a match table is all its cells.
    pub fn result(&self, row: usize) -> (u8, &[String]) {
        let Row { out, cells, .. } = &self.rows[row];
        (*out, if self.form == Form::Match { cells } else { &[] })
    }

    /// The same input and terms with only one row, which shows what that row matches by itself.
    pub fn alone(&self, row: usize) -> Draft {
        let rows = vec![self.rows[row].clone()];
        Draft { rows, policy: "all", has_default: false, ..self.clone() }
    }

    /// The positions of the rows that can match, in the order in which they are tried.
    pub fn order(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.rows.len()).collect();
        if self.form == Form::Rules {
            order.retain(|&at| self.rows[at].is_enabled);
            order.sort_by_key(|&at| self.rows[at].priority);
        }
        order
    }

    pub fn events(&self) -> Vec<Value> {
        self.input.iter().zip(NAMES).fold(vec![json!({})], |events, (input, name)| {
            let with = |event: &Value, value| {
                let mut event = event.clone();
                event[name] = value;
                event
            };
            events
                .iter()
                .flat_map(|event| input.values().into_iter().map(move |it| with(event, it)))
                .collect()
        })
    }

    pub fn bundle(&self) -> Bundle {
        let fields =
            self.input.iter().zip(NAMES).map(|(Input { kind, is_nullable, limit }, name)| {
                let ty = format!("'{kind}{}'", if *is_nullable { "?" } else { "" });
                if limit.is_empty() {
                    format!("{name} = {ty}")
                } else {
                    format!("{name} = {{ type = {ty}{limit} }}")
                }
            });
        let (input, hit) =
            (fields.collect::<Vec<_>>().join(", "), format!("hit = '{}'\n", self.policy));
        let lines = |rest: &dyn Fn(&Row) -> String| -> String {
            self.rows
                .iter()
                .map(|row| format!("{};{}{}\n", row.cells.join(";"), row.out, rest(row)))
                .collect()
        };
        match self.form {
            Form::Rules => {
                let header = NAMES[..self.input.len()].join(";") + ";out;priority;enabled\n";
                let table = header + &lines(&|row| format!(";{};{}", row.priority, row.is_enabled));
                rules(
                    &input,
                    &(hit + if self.has_default { "default.out = 1" } else { "" }),
                    &table,
                )
            }
            Form::Filter => {
                let predicates: Vec<String> =
                    self.rows.iter().map(|row| row.cells.join(self.joiner)).collect();
                let predicates: Vec<&str> = predicates.iter().map(String::as_str).collect();
                filter(&input, &predicates, &format!("non_matching = {}", self.has_default))
            }
            Form::Match => {
                let (mut columns, mut terms, mut header) = (Vec::new(), Vec::new(), String::new());
                for (number, (term, at, kind)) in self.terms.iter().enumerate() {
                    columns.push(format!("c{number} = '{kind}'"));
                    terms.push(
                        term.replace('F', &format!("#{}", NAMES[*at]))
                            .replace('C', &format!("#ROW.c{number}")),
                    );
                    header += &format!("c{number};");
                }
                let table = header + "Out\n" + &lines(&|_| String::new());
                matching(&input, &columns.join(", "), &terms.join(self.joiner), &hit, &table)
            }
        }
    }
}

impl std::fmt::Display for Draft {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let bundle = self.bundle();
        let table =
            bundle.files().map(|(_, bytes)| String::from_utf8_lossy(bytes)).collect::<String>();
        write!(f, "{}\n{table}", bundle.text())
    }
}
