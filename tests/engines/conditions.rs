//! Writes well-typed conditions, and invents the fields and columns that they read.

use fastrand::Rng;
use rowmatch::{Field, Kind, Type, Value};

use super::values::{KINDS, Palette};

const COMPARISONS: [&str; 8] = ["==", "==", "==", "!=", "<", "<=", ">", ">="];

pub struct Writer<'p> {
    rng: Rng,
    palette: &'p Palette,
    input: Vec<Field>,
    columns: Vec<Field>,
    /// A few kinds, so that tests often share a field.
    kinds: Vec<Kind>,
    nulls_in_eight: u8,
    has_table: bool,
}

impl<'p> Writer<'p> {
    pub fn new(mut rng: Rng, palette: &'p Palette) -> Self {
        let kinds = rng.choose_multiple(KINDS.into_iter().chain([Kind::String, Kind::Int]), 3);
        let nulls_in_eight = rng.u8(..4);
        Writer {
            rng,
            palette,
            input: Vec::new(),
            columns: Vec::new(),
            kinds,
            nulls_in_eight,
            has_table: true,
        }
    }

    /// A writer that uses further fields in place of cells.
    pub fn without_table(rng: Rng, palette: &'p Palette) -> Self {
        Writer { has_table: false, ..Writer::new(rng, palette) }
    }

    /// The input fields and the columns.
    pub fn finish(mut self) -> (Vec<Field>, Vec<Field>) {
        self.columns.push(Field::new("Unused", Kind::Int));
        (self.input, self.columns)
    }

    /// Any condition, nested at most this deep.
    pub fn condition(&mut self, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(&Kind::Bool) };
        let kind = self.kind();
        let text = match self.rng.u8(..14) {
            0..=1 => self.list(2..4, " and ", |w| w.condition(depth)),
            2..=3 => self.list(2..4, " or ", |w| w.condition(depth)),
            4 => format!("!{}", self.condition(depth)),
            5 => self.choice(&Kind::Bool, depth),
            6 => format!("{} {} null", self.value(&kind, depth), self.pick(&COMPARISONS)),
            7 => {
                let [x, low, high] = [(); 3].map(|()| self.value(&kind, depth));
                format!("{x} between {{{low}, {high}}}")
            }
            8 => {
                let items = self.list(1..4, ", ", |w| w.value(&kind, depth));
                format!("{{{items}}}.contains({})", self.value(&kind, depth))
            }
            9 => {
                let [text, part] = [(); 2].map(|()| self.value(&Kind::String, depth));
                format!("{text}.{}({part})", self.pick(&["startsWith", "endsWith", "contains"]))
            }
            10 => self.test(),
            _ => {
                let other =
                    if kind.is_number() && self.rng.bool() { self.number() } else { kind.clone() };
                let (a, b) = (self.value(&kind, depth), self.value(&other, depth));
                format!("{a} {} {b}", self.pick(&COMPARISONS))
            }
        };
        format!("({text})")
    }

    /// Tests of the event against cells, in the spellings that people use.
    pub fn indexable(&mut self) -> String {
        self.list(1..5, " and ", |w| match w.rng.u8(..12) {
            0 => format!("({})", w.list(2..4, " or ", Writer::test)),
            1 => format!("({} and {} or {})", w.test(), w.test(), w.test()),
            2 => format!("({} ? {} : {})", w.cell(&Kind::Bool, false), w.test(), w.test()),
            3 => format!("({} ? {} : {})", w.field(&Kind::Bool), w.test(), w.test()),
            4 => format!("!({} or {})", w.test(), w.test()),
            _ => w.test(),
        })
    }

    /// Arithmetic over event and row together, perhaps beside tests that an index can decide.
    pub fn formula(&mut self) -> String {
        let number = self.number();
        self.kinds = vec![number.clone(), Kind::Int];
        let joint = self.pick(&[" and ", " and ", " or "]);
        self.list(1..4, joint, |w| match w.rng.u8(..3) {
            0 => w.test(),
            _ => {
                format!("{} {} {}", w.value(&number, 2), w.pick(&COMPARISONS), w.value(&number, 1))
            }
        })
    }

    fn test(&mut self) -> String {
        let kind = self.kind();
        let (x, is_wild) = (self.field(&kind), self.rng.u8(..3) == 0);
        let cell = self.cell(&kind, is_wild);
        let (comparison, method) =
            (self.pick(&COMPARISONS), self.pick(&["startsWith", "endsWith", "contains"]));
        let test = match self.rng.u8(..14) {
            0..=3 if kind == Kind::String => format!("{x}.{method}({cell})"),
            4 if kind == Kind::String => format!("{cell}.{method}({x})"),
            0 if kind.is_number() => {
                format!("{x} {} {cell} {comparison} {}", self.pick(&["+", "-"]), self.leaf(&kind))
            }
            1 if kind.is_number() => format!("{cell} - {x} {comparison} {}", self.constant(&kind)),
            5 => format!("{x} between {{{cell}, {}}}", self.cell(&kind, false)),
            6 => format!("{x} >= {cell} and {x} < {}", self.cell(&kind, false)),
            7 => format!("{x} {comparison} ({cell} ?: {x})"),
            8 => format!("{}.contains({x})", self.lists(&kind, Writer::cell_of_list)),
            9 => format!("{}.contains({cell})", self.lists(&kind, Writer::field)),
            10 if self.rng.bool() => {
                format!("{{{}}}.contains({x})", self.list(1..12, ", ", |w| w.constant(&kind)))
            }
            10 => self.list(7..11, " or ", |w| format!("{x} == {}", w.constant(&kind))),
            11 => format!("{cell} {comparison} {x}"),
            _ => format!("{x} {comparison} {cell}"),
        };
        match self.rng.u8(..3) {
            _ if !is_wild => format!("({test})"),
            0 => format!("({cell} != null ? {test} : true)"),
            1 => format!("!({cell} != null and !({test}))"),
            _ => format!("({cell} == null or {test})"),
        }
    }

    fn value(&mut self, kind: &Kind, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(kind) };
        let text = match self.rng.u8(..10) {
            0 => self.choice(kind, depth),
            1 => format!("{} ?: {}", self.value(kind, depth), self.value(kind, depth)),
            2 if kind.is_number() => format!("-({})", self.value(kind, depth)),
            3..=7 if kind.is_number() => {
                let other = if self.rng.u8(..4) == 0 { &Kind::Int } else { kind };
                let operator = self.pick(&["+", "+", "-", "-", "*", "*", "/", "%"]);
                format!("{} {operator} {}", self.value(kind, depth), self.value(other, depth))
            }
            8 if kind.is_number() => format!("#NUMERIC.abs({})", self.value(kind, depth)),
            9 if kind.is_number() => {
                let side = self.value(kind, depth);
                format!("{side} * {side}")
            }
            3 if *kind == Kind::String => {
                format!("{} + {}", self.value(kind, depth), self.leaf(kind))
            }
            3..=7 if *kind == Kind::Bool => self.condition(depth),
            _ => return self.leaf(kind),
        };
        format!("({text})")
    }

    fn choice(&mut self, kind: &Kind, depth: u32) -> String {
        let (test, then) = (self.condition(depth + 1), self.value(kind, depth));
        format!("{test} ? {then} : {}", self.value(kind, depth))
    }

    fn leaf(&mut self, kind: &Kind) -> String {
        match self.rng.u8(..5) {
            0 => self.constant(kind),
            1..=2 => self.field(kind),
            _ => self.cell(kind, false),
        }
    }

    /// A literal, or a cell where the kind has none.
    fn constant(&mut self, kind: &Kind) -> String {
        match self.palette.value(&kind.clone().into(), &mut self.rng) {
            Value::Int(value) => format!("({})", value.max(-i32::MAX)),
            Value::Long(value) => format!("({}L)", value.max(-i64::MAX)),
            Value::Double(value) if value.is_finite() => format!("({value:e})"),
            Value::Double(value) => {
                format!("({} / 0.0)", if value.is_nan() { 0.0 } else { value.signum() })
            }
            value @ (Value::Bool(_) | Value::String(_)) => value.to_string(),
            _ => self.cell(kind, false),
        }
    }

    fn lists(&mut self, element: &Kind, name: fn(&mut Self, &Kind) -> String) -> String {
        let element =
            Type { kind: element.clone(), nullable: self.rng.u8(..8) < self.nulls_in_eight };
        name(self, &Kind::list(element))
    }

    fn cell_of_list(&mut self, kind: &Kind) -> String {
        self.cell(kind, false)
    }

    fn field(&mut self, kind: &Kind) -> String {
        let nullable = self.rng.u8(..8) < self.nulls_in_eight;
        format!("#input.{}", name(&mut self.input, kind, nullable, self.rng.u8(..3) > 0))
    }

    fn cell(&mut self, kind: &Kind, is_wild: bool) -> String {
        if !self.has_table {
            return self.field(kind);
        }
        let nullable = is_wild || self.rng.u8(..8) < self.nulls_in_eight;
        format!("#ROW.{}", name(&mut self.columns, kind, nullable, self.rng.u8(..5) == 0))
    }

    fn list(
        &mut self,
        count: std::ops::Range<u8>,
        joint: &str,
        mut item: impl FnMut(&mut Self) -> String,
    ) -> String {
        (0..self.rng.u8(count)).map(|_| item(self)).collect::<Vec<_>>().join(joint)
    }

    fn kind(&mut self) -> Kind {
        self.kinds[self.rng.usize(..self.kinds.len())].clone()
    }

    fn number(&mut self) -> Kind {
        KINDS[self.rng.usize(..4)].clone()
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.rng.usize(..choices.len())]
    }
}

fn name(fields: &mut Vec<Field>, kind: &Kind, nullable: bool, reuse: bool) -> String {
    if let Some(field) = fields.iter().rfind(|field| reuse && field.ty.kind == *kind) {
        return field.name.clone();
    }
    fields.push(Field::new(format!("f{}", fields.len()), Type { kind: kind.clone(), nullable }));
    format!("f{}", fields.len() - 1)
}
