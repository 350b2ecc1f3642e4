//! Writes decisions at random: tables and values that read each other, and that may fail.

use std::fmt::Write;

use fastrand::Rng;
use rowmatch::{Decimal, Model, Value};

use crate::graphs;

/// These names fail whenever they are evaluated, and no event takes a branch that reads them.
pub const NEVER_NEEDED: [&str; 2] = ["broken", "lacking"];

const START: &str = "
input = { a = 'int', b = 'int?', s = 'string', d = 'decimal', e = 'decimal', xs = 'list<decimal>' }
values.broken = 'd / (a - a)'
tables.lacking = { table = 'lacking.csv', conditions = ['a'], actions.N = 'decimal', hit = 'first' }
";

const WORDS: [&str; 3] = ["ant", "bee", "a longer word"];
const LITERALS: [&str; 10] =
    ["0", "1", "3", "-2", "0.5", "1.50", "-0.125", "2.675", "100", "0.0001"];
/// At the ends of what 32 and 64 bits hold, and beyond.
const HUGE_LITERALS: [&str; 4] =
    ["2147483647", "9223372036854775807", "-92233720368547758.08", "123456789012345678901.234"];

struct DecisionWriter<'r> {
    rng: &'r mut Rng,
    text: String,
    tables: Vec<(String, String)>,
    /// What gives a number so far. A name reads only earlier ones, so there is no cycle.
    numbers: Vec<String>,
    lists: Vec<String>,
    truths: Vec<String>,
    has_function: bool,
    /// A table's cells may not call every function.
    may_call: bool,
}

/// A decision, and its files as text.
pub fn decision(rng: &mut Rng) -> (Model, String) {
    let mut writer = DecisionWriter {
        rng,
        text: START.into(),
        tables: vec![("lacking.csv".into(), "a,N\n1000,1\n".into())],
        numbers: ["b", "e", "a", "d"].map(String::from).into(),
        lists: vec!["xs".into()],
        truths: vec!["s = \"ant\"".into()],
        has_function: false,
        may_call: true,
    };
    let mut parts: Vec<fn(&mut DecisionWriter, &str)> = vec![|it, _| it.function()];
    (0..writer.rng.usize(1..=5))
        .for_each(|_| parts.push(|it, name| it.table(&format!("table_{name}"))));
    (0..writer.rng.usize(1..=5)).for_each(|_| parts.push(|it, name| it.value(name)));
    writer.rng.shuffle(&mut parts);
    parts.iter().enumerate().for_each(|(at, part)| part(&mut writer, &format!("n{at}")));
    writer.result();
    graphs::described(&[vec![("decision.toml".into(), writer.text)], writer.tables].concat())
}

pub fn event(rng: &mut Rng) -> Vec<Value<'static>> {
    let (b, s) = (Some(rng.i32(-2..6)).filter(|_| rng.u8(..5) > 0), rng.choice(WORDS).unwrap());
    let xs = Vec::from_iter((0..rng.usize(..4)).map(|_| decimal(rng)));
    let (d, e) = (decimal(rng), decimal(rng));
    vec![rng.i32(-3..13).into(), b.into(), s.into(), d, e, Value::List(xs.leak())]
}

fn decimal(rng: &mut Rng) -> Value<'static> {
    let (size, scale) = match rng.u8(..16) {
        0 => ((1 << rng.choice([31, 32, 53, 62, 63, 64]).unwrap()) + rng.i128(-1..=1), rng.u8(..5)),
        1 => (rng.i128(0..10_i128.pow(28)), rng.u8(..20)),
        // These often lie halfway between two roundings.
        2..6 => (rng.i128(0..200) * 5, rng.u8(1..4)),
        _ => (rng.i128(0..900), rng.u8(..4)),
    };
    Decimal::new(if rng.u8(..3) == 0 { -size } else { size }, scale.into()).unwrap().into()
}

/// One of `known`, and often the latest, so that names form chains.
fn recent(rng: &mut Rng, known: &[String]) -> String {
    let last = known.len() - 1;
    known[if rng.u8(..3) == 0 { last } else { rng.usize(..=last) }].clone()
}

impl DecisionWriter<'_> {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.rng.usize(..choices.len())]
    }

    fn value(&mut self, name: &str) {
        let is_truth = self.rng.u8(..4) == 0;
        let formula = if is_truth { self.truth(2) } else { self.number(2) };
        _ = writeln!(self.text, "values.{name} = '{formula}'");
        if is_truth { &mut self.truths } else { &mut self.numbers }.push(name.into());
    }

    fn function(&mut self) {
        let outer = self.numbers.clone();
        self.numbers.push("p".into());
        if self.rng.bool() {
            let keys = self.table_keys("own", "first");
            _ = writeln!(self.text, "functions.f.tables.own = {{ {keys} }}");
            self.numbers.push("own.N".into());
        }
        let (left, right) = (recent(self.rng, &self.numbers), self.number(1));
        _ = writeln!(self.text, "functions.f.parameters.p = 'decimal?'");
        _ = writeln!(self.text, "functions.f.value = '{left} + {right}'");
        (self.numbers, self.has_function) = (outer, true);
    }

    fn table(&mut self, name: &str) {
        let hit = self.pick(&["first", "first", "unique", "all", "sum"]);
        let keys = self.table_keys(name, hit);
        _ = writeln!(self.text, "tables.{name} = {{ {keys} }}");
        if hit == "all" {
            self.lists.push(format!("{name}.N"));
            self.numbers.push(format!("count({name})"));
        } else {
            self.numbers.push(format!("{name}.N"));
        }
    }

    fn table_keys(&mut self, name: &str, hit: &str) -> String {
        self.may_call = false;
        let (is_computed, mut csv) = (self.rng.u8(..3) == 0, "x,s,N\n".to_owned());
        let (x, y) = (recent(self.rng, &self.numbers), self.number(1));
        // Only a condition that is sure to be a decimal may have fractions in its cells.
        let (x, cells) = match self.rng.bool() {
            true => (x, ["", "< 0", "[0..3)", ">= 3", "(-2..7]", "!= 1"]),
            false => (
                format!("{x} * 0.5 + {y}"),
                ["", "< 0", "[0..2.50)", ">= 2.5", "(-1.5..7]", "!= 1.0"],
            ),
        };
        for _ in 0..self.rng.usize(1..6) {
            let x = match self.rng.u8(..8) {
                0 => format!("> {}", recent(self.rng, &self.numbers)),
                _ => self.pick(&cells).into(),
            };
            let s = self.pick(&["", "", "", r#""""ant""""#, r#""not(""bee"")""#]);
            let n = if is_computed { self.number(1) } else { self.literal() };
            _ = writeln!(csv, "{x},{s},\"{}\"", n.replace('"', "\"\""));
        }
        self.tables.push((format!("{name}.csv"), csv));
        self.may_call = true;
        let miss = match hit {
            "all" => "",
            "sum" => self.pick(&["", ", default.N = 0"]),
            _ => self.pick(&["", ", default.N = 1.25", ", optional = true"]),
        };
        format!(
            "table = '{name}.csv', conditions = [{{ column = 'x', expression = '{x}' }}, 's'], \
             actions.N = {{ type = 'decimal?', expressions = {is_computed} }}, hit = '{hit}'{miss}"
        )
    }

    fn result(&mut self) {
        let (number, truth) = (self.number(2), self.truth(2));
        // Every name is needed by some events and not by others.
        let truths = self.truths.iter().map(|it| format!("(if {it} then 1 else 0)"));
        let sums = self.lists.iter().map(|it| format!("sum({it})"));
        let names = self.numbers[4..].iter().cloned().chain(truths.skip(1)).chain(sums.skip(1));
        let branches = (-2..).zip(names).map(|(a, it)| format!("if a = {a} then {it} else "));
        let chosen = String::from_iter(branches) + "f(e)";
        let ty = self.pick(&["decimal", "decimal?", "decimal?"]);
        if self.rng.u8(..4) == 0 {
            let chosen = self.buried(format!("if {truth} then {number} else {chosen}"));
            _ = writeln!(self.text, "result.chosen = {{ type = '{ty}', value = '{chosen}' }}");
            return;
        }
        _ = writeln!(self.text, "result.chosen = {{ type = '{ty}', value = '{chosen}' }}");
        _ = writeln!(self.text, "result.amount = {{ type = 'decimal?', value = '{number}' }}");
        _ = writeln!(self.text, "result.holds = {{ type = 'bool?', value = '{truth}' }}");
    }

    /// Puts `formula` under about as many names as generated code nests.
    fn buried(&mut self, mut formula: String) -> String {
        for level in 0..self.rng.usize(60..68) {
            _ = writeln!(self.text, "values.level{level} = '{formula}'");
            let shapes = ["X", "X", "X", "if a = 12 then 0 else X", "if a > 5 then X else -X"];
            formula = self.pick(&shapes).replace('X', &format!("level{level}"));
        }
        formula
    }

    fn literal(&mut self) -> String {
        let literals = if self.rng.u8(..12) == 0 { &HUGE_LITERALS[..] } else { &LITERALS };
        self.pick(literals).into()
    }

    /// A formula for a number, which may be null or fail.
    fn number(&mut self, depth: u8) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            let is_literal = self.rng.u8(..4) == 0;
            return if is_literal { self.literal() } else { recent(self.rng, &self.numbers) };
        };
        let [x, y] = [(); 2].map(|()| self.number(depth));
        match self.rng.u8(..16) {
            0..4 => format!("({x} {} {y})", self.pick(&["+", "-", "*"])),
            4 => format!("({x} / {})", self.pick(&["a", "d", "4", "0.3"])),
            5..8 => {
                let round = self.pick(&["round half up", "round down"]);
                format!("{round}({x}, {})", self.pick(&["0", "1", "2", "2", "-1"]))
            }
            8 => format!("{}({x}, {y})", self.pick(&["max", "min"])),
            9 | 10 => format!("(if {} then {x} else {y})", self.truth(depth)),
            11 => format!("(if a > 99 then {} else {x})", self.never_needed()),
            12 => format!("get or else({x}, {y})"),
            13 => {
                let (item, list, body) = self.over_list(depth);
                format!("sum(for {item} in {list} return {item} * {body})")
            }
            _ if self.has_function && self.may_call => format!("f({x})"),
            _ => x,
        }
    }

    fn truth(&mut self, depth: u8) -> String {
        match (self.rng.u8(..9), depth.checked_sub(1)) {
            (0..3, Some(depth)) => {
                let [x, y] = [(); 2].map(|()| self.truth(depth));
                format!("({x} {} {y})", self.pick(&["and", "or"]))
            }
            (3, Some(depth)) => {
                let (item, list, body) = self.over_list(depth);
                let quantifier = self.pick(&["some", "every"]);
                format!("({quantifier} {item} in {list} satisfies {item} > {body})")
            }
            (4, _) => {
                let guard = self.pick(&["a < 99 or", "a > 99 and"]);
                format!("({guard} {} > 0)", self.never_needed())
            }
            (5, _) => recent(self.rng, &self.truths),
            (_, depth) => {
                let (x, y) = (self.number(depth.unwrap_or(0)), self.number(0));
                format!("({x} {} {y})", self.pick(&["<", "<=", "=", "!=", ">", ">="]))
            }
        }
    }

    /// A loop's variable, its list, and a formula that may read the variable.
    fn over_list(&mut self, depth: u8) -> (String, String, String) {
        let (item, list) = (format!("item{}", self.numbers.len()), recent(self.rng, &self.lists));
        self.numbers.push(item);
        let body = self.number(depth);
        (self.numbers.pop().unwrap(), list, body)
    }

    fn never_needed(&mut self) -> &'static str {
        self.pick(&["broken", "lacking.N"])
    }
}
