//! Writes flows at random: chains, diamonds, fan-out, and steps that fail.

use std::fmt::Write;

use fastrand::Rng;
use rowmatch::{Bundle, Decimal, Model, ModelError, Value};

const WORDS: [&str; 4] = ["ant", "bee", "a longer word", ""];

/// Every stream has these fields, whatever else it has.
const INPUT: &str = "[input]
a = { type = 'int', range = '< 12' }
b = 'int?'
s = 'string'
d = 'decimal'
";

struct FlowWriter<'r> {
    rng: &'r mut Rng,
    text: String,
    tables: Vec<(String, String)>,
    /// Each stream, with the expressions beside `a` and `b` that give an int there.
    streams: Vec<(String, Vec<String>)>,
}

/// A flow, and its files as text.
pub fn flow(rng: &mut Rng) -> (Model, String) {
    described(&files(rng))
}

/// The model in the first of `files`, and all of them as text.
pub fn described(files: &[(String, String)]) -> (Model, String) {
    let shown = files[1..].iter().map(|(name, table)| format!("\n{name}:\n{table:.600}"));
    let about = files[0].1.clone() + &String::from_iter(shown);
    (load(files).unwrap_or_else(|error| panic!("{error}\n{about}")), about)
}

pub fn load(files: &[(String, String)]) -> Result<Model, ModelError> {
    let mut bundle = Bundle::new(&files[0].0, &files[0].1);
    files[1..].iter().for_each(|(name, table)| bundle.insert(name, table.as_str()));
    bundle.load()
}

/// The name and text of a flow's model, and then of each of its tables.
pub fn files(rng: &mut Rng) -> Vec<(String, String)> {
    let streams = vec![("input".to_owned(), Vec::new())];
    let mut writer = FlowWriter { rng, text: INPUT.into(), tables: Vec::new(), streams };
    // Without fan-out, the code has no resume points.
    let is_tree = writer.rng.u8(..3) == 0;
    (0..writer.rng.usize(1..9)).for_each(|step| writer.step(&format!("s{step}"), is_tree));
    writer.text += "[outputs]\n";
    for (at, (stream, _)) in writer.streams.iter().enumerate().rev() {
        if at + 1 == writer.streams.len() || writer.rng.u8(..3) > 0 {
            _ = writeln!(writer.text, "o{at} = '{stream}'");
        }
    }
    [("flow.toml".to_owned(), writer.text)].into_iter().chain(writer.tables).collect()
}

pub fn event(rng: &mut Rng) -> Vec<Value<'static>> {
    let d = Decimal::new(rng.i128(-300..900), 2).unwrap();
    let (b, s) = (Some(rng.i32(0..6)).filter(|_| rng.u8(..5) > 0), rng.choice(WORDS).unwrap());
    vec![rng.i32(0..13).into(), b.into(), s.into(), d.into()]
}

impl FlowWriter<'_> {
    fn step(&mut self, name: &str, is_tree: bool) {
        let (from, numbers) = self.source(is_tree);
        let kind = self.rng.u8(..if is_tree { 5 } else { 6 });
        let mut ports = vec![(name.to_owned(), numbers.clone())];
        let mut from = format!("'{from}'");
        let keys = match kind {
            0 => {
                let count = self.rng.choice([1, 2, 3, 40]).unwrap();
                let test = |_| format!("'{} < {}'", self.number(&numbers), self.rng.i32(0..9));
                let predicates = Vec::from_iter((0..count).map(test)).join(", ");
                let port = |port| (format!("{name}.{port}"), numbers.clone());
                ports = (1..=count + 1).rev().take(3).map(port).collect();
                format!("type = 'filter'\npredicates = [{predicates}]\nnon_matching = true")
            }
            1 => {
                let [shared, a, new] = [(); 3].map(|()| self.number(&numbers));
                ports[0].1.push(format!("{name}n"));
                let more = self.rng.choice([
                    "replace.s = 's + string(a)'",
                    "replace.d = 'd * 2 + a'",
                    "replace.b = 'if a > 4 then b else shared'",
                    "add.NAMEl = '[a, b, shared]'",
                ]);
                format!(
                    "type = 'map'\nlet.shared = '{shared}'\nreplace.a = 'coalesce({a}, 3)'\n\
                     add.{name}n = '{new} + shared'\n{}",
                    more.unwrap().replace("NAME", name)
                )
            }
            2 | 3 => {
                ports[0].1.push(format!("{name}.N"));
                ports.push((format!("{name}.unmatched"), numbers.clone()));
                let table = if kind == 2 {
                    self.match_table(name)
                } else {
                    self.rule_table(name, &numbers)
                };
                let drops = if self.rng.bool() { "\nunmatched = 'drop'" } else { "" };
                format!("table = '{name}.csv'\n{table}{drops}")
            }
            4 if !self.streams.is_empty() => {
                let (other, others) = self.source(is_tree);
                ports[0].1.extend(others);
                from = format!("[{from}, '{other}']");
                "type = 'union'".into()
            }
            4 => "type = 'map'".into(),
            _ => {
                ports = ["x", "y"].map(|port| (format!("{name}.{port}"), numbers.clone())).into();
                "type = 'split'\nports = ['x', 'y']".into()
            }
        };
        _ = writeln!(self.text, "[steps.{name}]\nfrom = {from}\n{keys}");
        self.streams.extend(ports.into_iter().rev());
    }

    /// A stream, mostly the latest. In a tree, nothing else reads it then.
    fn source(&mut self, is_tree: bool) -> (String, Vec<String>) {
        let last = self.streams.len() - 1;
        let at = if self.rng.bool() { last } else { self.rng.usize(..=last) };
        if is_tree { self.streams.remove(at) } else { self.streams[at].clone() }
    }

    /// An expression for an int, which may be null or fail.
    fn number(&mut self, numbers: &[String]) -> String {
        let known = numbers.iter().map(String::as_str).chain(["a", "b", "length(s)"]);
        let term = self.rng.choice(Vec::from_iter(known)).unwrap();
        match self.rng.u8(..12) {
            0 => format!("60 % ({term} - {})", self.rng.i32(0..30)),
            1..5 => format!("({term} + {}) % 7", self.rng.i32(0..7)),
            _ => term.to_owned(),
        }
    }

    fn match_table(&mut self, name: &str) -> String {
        let (rows, mut csv) = (self.rng.choice([0, 2, 5, 12, 90]).unwrap(), "K,W,N,P\n".to_owned());
        for _ in 0..rows {
            let (key, word) =
                (self.rng.i32(0..rows.clamp(6, 12)), self.rng.choice(&WORDS[..3]).unwrap());
            let number = self.rng.choice(["", "0", "3", "8"]).unwrap();
            _ = writeln!(csv, "{key},{word},{number},{}.50", self.rng.i32(0..9));
        }
        self.tables.push((format!("{name}.csv"), csv));
        let when = self.rng.choice([
            "#a == #ROW.K",
            "#a == #ROW.K or #s == #ROW.W and #ROW.K < 2",
            "#s.startsWith(#ROW.W) and #d < #ROW.P and #ROW.K < 4",
            "#ROW.K < 3 and 20 % (#a - #ROW.K - 9) > 0",
        ]);
        let hit = self.rng.choice(["all", "all", "first", "unique"]).unwrap();
        let columns = "{ K = 'int', W = 'string', N = 'int', P = 'decimal' }";
        format!("type = 'match'\ncolumns = {columns}\nwhen = '{}'\nhit = '{hit}'", when.unwrap())
    }

    fn rule_table(&mut self, name: &str, numbers: &[String]) -> String {
        let hit = self
            .rng
            .choice(["all", "all", "first", "unique", "any", "sum", "max", "count"])
            .unwrap();
        let (is_computed, has_text) = (self.rng.bool(), ["all", "first", "any"].contains(&hit));
        let mut csv = format!("priority,a,b,N{}\n", if has_text { ",T" } else { "" });
        for _ in 0..self.rng.usize(1..6) {
            let a = self.rng.choice(["", "< 4", "[3..6]", "> 7", "5"]).unwrap();
            let b = self.rng.choice(["", "", "> 2", "1"]).unwrap();
            let n = if is_computed { self.number(numbers) } else { self.rng.i32(0..3).to_string() };
            let text = self.rng.choice([",'x'", ",s + 'y'", ","]).filter(|_| has_text);
            _ = writeln!(csv, "{},{a},{b},{n}{}", self.rng.u8(1..4), text.unwrap_or(""));
        }
        self.tables.push((format!("{name}.csv"), csv));
        let mut keys = format!(
            "type = 'rules'\nconditions = ['a', 'b']\nhit = '{hit}'\n\
             actions.N = {{ type = 'int?', expressions = {is_computed} }}"
        );
        if has_text {
            _ = write!(
                keys,
                "\nactions.T = {{ type = 'string?', expressions = {} }}",
                self.rng.bool()
            );
        }
        keys + if hit != "count" && self.rng.u8(..3) == 0 { "\ndefault.N = 4" } else { "" }
    }
}
