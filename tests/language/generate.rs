//! Random well-typed expressions. Calls come from the table of definitions, so each is covered.

use std::collections::BTreeMap;

use fastrand::Rng;
use rowmatch::Kind;
use rowmatch_ir::functions::{CAST_TARGETS, Definition, Shape, Special, definitions};
use serde_json::{Value as Json, json};

use super::case::{Case, Variable};

const INTS: &str = "0 1 2 3 -1 -2 5 7 12 23 29 31 59 100 366 2024 46341 2147483647 -2147483648";
const LONGS: &str = "0 1 -1 3 24 90 1000 86400 4294967296 \
    9007199254740993 9223372036854775807 -9223372036854775808";
const DOUBLES: &str = r#"0.0 -0.0 0.1 0.5 1.0 -1.5 2.5 3.0 100.25 1.005 999.9996 1e7 1e-4 123456.789 "NaN" "Infinity" "-Infinity""#;
const DECIMALS: &str =
    "0 0.00 1 1.0 -1.50 2.5 0.1 3 19.99 1.005 -0.125 1E+3 0.0000001 123456789012.345678";
const DATES: &str = "2024-01-31 2024-02-29 2023-02-28 2023-12-31 2024-03-31 2024-10-27 \
    1999-06-15 1969-12-31 2150-07-04";
const TIMES: &str =
    "00:00:00 02:30:00 09:05:00 12:00:00 17:45:30.25 23:59:59.999999999 01:15:07.000001";
const ZONES: &str = "UTC Europe/Warsaw America/New_York Australia/Lord_Howe +05:30 GMT-3 Z";
const OFFSETS: &str = "Z +01:00 -0330 +14";
const TEXTS: [&str; 20] = [
    "",
    " ",
    "a",
    "A",
    "b",
    "ab",
    "aab",
    "abc",
    "a-b-",
    "Plan-Gold-42",
    " pad\t",
    "12",
    "1.5",
    "a\nb",
    "ab\n",
    "żÓłć",
    "ßİK",
    "a😀b",
    "ΟΔΟΣ",
    "$1",
];
/// For functions whose names have these parts: texts that they can read, some just barely not.
const READABLE: [(&str, &[&str]); 8] = [
    ("LocalDateTime", &["2024-01-31T09:30", "2024-01-31t09:30:15.5"]),
    ("LocalDate", &["2024-02-29", "1999-12-31", "+12024-01-01", "2023-02-29"]),
    ("LocalTime", &["09:30", "23:59:59.123456789", "00:00:01", "24:00"]),
    ("DateTime", &["2024-03-31T02:30:00Z", "2024-10-27T02:30+01:00[Europe/Warsaw]"]),
    ("Instant", &["2024-03-31T02:30:00Z", "2024-10-27T02:30:00.25+01:00"]),
    ("Duration", &["PT1H30M", "-P2DT0.5S", "pt-0,25s", "P1D", "PT36H-5M", "P1DT"]),
    ("Period", &["P1Y2M-3D", "-P2W1D", "p13m", "P0D"]),
    ("", &["42", "+7", "-012", "3", "2147483648"]),
];
/// Date patterns, each with a text for it.
const DATE_PATTERNS: [(&str, &str); 10] = [
    ("yyyy-MM-dd", "2024-02-29"),
    ("dd.MM.yyyy", "31.04.2024"),
    ("yyyyMMddHHmm", "202401310930"),
    ("HH:mm", "09:30"),
    ("yyyy-MM-dd HH:mm", "2024-01-31 24:00"),
    ("d MMM yy h:mm a", "5 Mar 24 12:05 AM"),
    ("EEE yyyy D ''at'' H", "Wed 2024 31 at 7"),
    ("u/M/d H:m:ss.SSS", "2024/1/5 7:3:09.250"),
    ("yyyy-MM-dd''T''HH:mm:ssXXX", "2024-01-31T09:30:00+05:30"),
    ("yyyyMMdd HH Z X VV", "20240701 09 +0200 +02 Europe/Warsaw"),
];
const PATTERN_ATOMS: &str = concat!(
    r"a a b b A . . - ż k (a) (a|b) (?:ab) (b*) (|a) \d \D \w \W \s \S \h \R \n \. \Qa-\E",
    r" [a-c] [^a] [a-] []a] [[:a:]] [\w&&[^b]] [^\d[b]] \p{L}",
    r" \p{Lu} \P{Alpha} \p{Punct} \p{IsGreek} \x61 \u017c \0141",
);
const PATTERN_MARKS: &str = r"| | .* .* (?i) (?i) (?s) (?iu) (?x) ^ $ \z \b";
/// In these, `_` stands for a space.
const INTEGER_PLACEHOLDERS: &str =
    "%d %d %05d %-5d %,d %+d %_d %(d %,014d %(07d %x %X %08x %o %1$d";
const ODD_PLACEHOLDERS: &str =
    "%d %f %<s %2$s %3$s %0$s %-s %05s %.2d %,x %+_d %,,d %-05d %q %.f %";
const UNRELATED: [Kind; 4] = [Kind::Int, Kind::String, Kind::Bool, Kind::Date];

pub struct Generator {
    pub random: Rng,
    /// Whether to keep to what plain Spring has, and to avoid where rowmatch differs on purpose.
    like_spring: bool,
    /// The variables used so far. Those whose names end in 1 are written after `prefix`.
    pub variables: BTreeMap<String, Kind>,
    pub prefix: &'static str,
    /// The kind of `#this`.
    element: Option<Kind>,
}

impl Generator {
    pub fn new(seed: u64, like_spring: bool) -> Generator {
        let (random, variables) = (Rng::with_seed(seed), BTreeMap::new());
        Generator { random, like_spring, variables, prefix: "#", element: None }
    }

    pub fn case(mut self) -> Case {
        let id = self.random.get_seed().to_string();
        let kind = if self.chance(8) { Kind::list(self.element_kind()) } else { self.kind() };
        let depth = self.random.u32(1..=3);
        let expr = match self.chance(20) {
            // An array, which Spring gives here, is a list only as a whole result.
            true => {
                let (text, pattern) =
                    (self.expr(&Kind::String, 1), self.leaf(&Special::Pattern.kind()));
                format!("{text}.split({pattern}, {})", self.word("0 2 -1"))
            }
            false => self.expr(&kind, depth),
        };
        let variables = std::mem::take(&mut self.variables);
        let variable = |(name, kind): (String, Kind)| {
            (name, Variable { ty: kind.to_string(), value: self.value(&kind) })
        };
        let vars = variables.into_iter().map(variable).collect();
        Case { id, expr, vars, ..Case::default() }
    }

    pub fn value(&mut self, kind: &Kind) -> Json {
        match kind {
            _ if self.chance(40) => Json::Null,
            Kind::Bool => self.random.bool().into(),
            Kind::Int => self.word(INTS).parse().unwrap(),
            Kind::Long => self.word(LONGS).parse().unwrap(),
            Kind::Double => self.word(DOUBLES).parse().unwrap(),
            Kind::Decimal => self.word(DECIMALS).into(),
            Kind::Date => self.word(DATES).into(),
            Kind::Time => self.word(TIMES).into(),
            Kind::DateTime => format!("{}T{}", self.word(DATES), self.word(TIMES)).into(),
            Kind::Instant => format!("{}T{}Z", self.word(DATES), self.word(TIMES)).into(),
            Kind::Ip => self.word("10.0.0.1 255.255.255.255 :: 2001:db8::1").into(),
            Kind::List(element) => {
                (0..self.random.usize(..5)).map(|_| self.value(&element.kind)).collect()
            }
            Kind::Record(_) => json!({"n": self.value(&Kind::Int), "s": self.value(&Kind::String)}),
            _ => self.pick(&TEXTS).into(),
        }
    }

    /// An expression of exactly this kind, which can stand before a dot.
    pub fn expr(&mut self, kind: &Kind, depth: u32) -> String {
        let Some(inner) = depth.checked_sub(1) else { return self.leaf(kind) };
        let made = match self.random.u32(..10) {
            0..=4 => self.call(kind, inner),
            5..=7 => self.operator(kind, inner),
            _ => self.generic(kind, inner),
        };
        made.or_else(|| self.call(kind, inner)).unwrap_or_else(|| self.leaf(kind))
    }

    fn leaf(&mut self, kind: &Kind) -> String {
        let is_literal = self.chance(3);
        match (kind, Special::of(kind)) {
            _ if self.element.as_ref() == Some(kind) && self.random.bool() => "#this".into(),
            (_, Some(Special::Zone)) => format!("T(java.time.ZoneId).of('{}')", self.word(ZONES)),
            (_, Some(Special::Offset)) => {
                format!("T(java.time.ZoneOffset).of('{}')", self.word(OFFSETS))
            }
            (_, Some(Special::Float)) => format!("{}f", self.word("0.1 1.5 3 2.5e-4")),
            (_, Some(Special::Pattern | Special::WholePattern)) => self.pattern(),
            (_, Some(Special::Formatter)) => {
                format!(
                    "T(java.time.format.DateTimeFormatter).ofPattern('{}')",
                    self.pick(&DATE_PATTERNS).0
                )
            }
            (_, Some(Special::Zoned)) => {
                format!("{}.atZone('{}')", self.leaf(&Kind::Instant), self.word(ZONES))
            }
            (Kind::Duration | Kind::Nominal(_), _) => {
                self.call(kind, 0).expect("something makes this kind")
            }
            (Kind::Record(fields), _) if fields[0].name == "lat" => "#GEO.toPoint(52.2, 21)".into(),
            (Kind::Int, _) if is_literal => self.word("0 1 2 3 10 0x1F (-1)").into(),
            (Kind::Long, _) if is_literal => self.word("0L 1L 2L 30L (-5L)").into(),
            (Kind::Double, _) if is_literal => self.word("0.0 0.1 2d 1e3 (-2.5)").into(),
            (Kind::String, _) if is_literal => format!("'{}'", self.pick(&TEXTS)),
            _ => {
                let copy = self.random.u32(..2);
                let name = format!(
                    "{}{copy}",
                    kind.to_string().replace(|c: char| !c.is_alphanumeric(), "")
                );
                self.variables.insert(name.clone(), kind.clone());
                format!("{}{name}", if copy == 1 { self.prefix } else { "#" })
            }
        }
    }

    fn pattern(&mut self) -> String {
        let parts = (0..self.random.usize(1..4)).map(|_| match self.chance(4) {
            true => self.word(PATTERN_MARKS).to_owned(),
            false => format!("{}{}", self.word(PATTERN_ATOMS), self.word("    * + ? *? {2} {1,2}")),
        });
        format!("'{}'", parts.collect::<String>())
    }

    fn operator(&mut self, kind: &Kind, depth: u32) -> Option<String> {
        let numbers = [Kind::Int, Kind::Long, Special::Float.kind(), Kind::Double, Kind::Decimal];
        let (left, symbol, right) = match (kind, self.random.u32(..8)) {
            (Kind::Bool, 0) => return Some(format!("(not {})", self.expr(kind, depth))),
            (Kind::Bool, 1) if self.random.bool() => {
                let element = self.element_kind();
                let (list, wanted) =
                    (self.expr(&Kind::list(element.clone()), depth), self.expr(&element, depth));
                return Some(format!(
                    "({list}.{}[#this == {wanted}] {} null)",
                    self.word("^ $"),
                    self.word("== !=")
                ));
            }
            (Kind::Bool, 1) => (Kind::Bool, self.word("and or == !="), Kind::Bool),
            (Kind::Bool, 2 | 3) => (Kind::String, "matches", Special::WholePattern.kind()),
            (Kind::Bool, 4) => {
                (self.pick(&numbers), self.word("== != < <= > >="), self.pick(&numbers))
            }
            (Kind::Bool, 5) => {
                let kind = self.kind();
                let [value, low, high] = [(); 3].map(|()| self.expr(&kind, depth));
                return Some(format!("({value} between {{{low}, {high}}})"));
            }
            (Kind::Bool, _) => {
                let kind = self.kind();
                (kind.clone(), self.word("== != < <= > >="), kind)
            }
            (Kind::String, 0..=2) => (Kind::String, "+", self.kind()),
            (Kind::String, 3..=5) => return Some(self.format(depth)),
            (Kind::String, _) => {
                use Special::*;
                let special = self.pick(&[Float, Char, Weekday, Month, Zoned, Period, Unit]).kind();
                let kind = self.pick(&[special.clone(), special, Kind::Duration, Kind::Decimal]);
                return Some(format!("{}.toString()", self.expr(&kind, depth + 1)));
            }
            (Kind::Long, 0) => {
                return Some(format!(
                    "(({} % 20L) ^ {})",
                    self.expr(kind, depth),
                    self.word("0 2 7 (-1)")
                ));
            }
            (Kind::Decimal, 0) => {
                return Some(format!("({} ^ {})", self.expr(kind, depth), self.word("0 2 3 (-1)")));
            }
            (_, 1) if numbers.contains(kind) => {
                return Some(format!("(- {})", self.expr(kind, depth)));
            }
            _ => {
                let narrower = &numbers[..=numbers.iter().position(|number| number == kind)?];
                let symbols = if self.like_spring && *kind == Kind::Decimal {
                    "+ - * %"
                } else {
                    "+ - * / %"
                };
                let narrower =
                    if self.like_spring && narrower.len() == 3 { &narrower[2..] } else { narrower };
                (kind.clone(), self.word(symbols), self.pick(narrower))
            }
        };
        let mut sides = [self.expr(&left, depth), self.expr(&right, depth)];
        if symbol != "matches" {
            self.random.shuffle(&mut sides);
        }
        Some(format!("({} {symbol} {})", sides[0], sides[1]))
    }

    /// The constructs that can give any kind.
    fn generic(&mut self, kind: &Kind, depth: u32) -> Option<String> {
        let list = Kind::list(kind.clone());
        let record = rowmatch::check::parse_type("{n: int, s: string}").unwrap().kind;
        let is_text = matches!(Special::of(kind), Some(Special::Pattern | Special::WholePattern));
        let can_list = Kind::SCALARS[..10].contains(kind);
        Some(match (kind, self.random.u32(..9)) {
            _ if is_text => return None,
            (_, 7) => return self.selection(kind, depth),
            (_, 8) if !self.like_spring => return self.collection(kind, depth),
            (_, 0) => {
                let test = self.expr(&Kind::Bool, depth);
                format!("({test} ? {} : {})", self.expr(kind, depth), self.expr(kind, depth))
            }
            (_, 1) => format!("({} ?: {})", self.expr(kind, depth), self.expr(kind, depth)),
            (_, 2) => format!(
                "{{a: {}, b: 1}}{}",
                self.expr(kind, depth),
                self.word(".a ['a'] [a] .get('a')")
            ),
            (Kind::List(element), 3) => format!(
                "{{{}, {}}}",
                self.expr(&element.kind, depth),
                self.expr(&element.kind, depth)
            ),
            (Kind::List(element), 4) => self.each(&element.kind, "?", &Kind::Bool, depth),
            (Kind::List(element), _) => {
                let source = self.element_kind();
                self.each(&source, "!", &element.kind, depth)
            }
            (Kind::Int, 3) => format!("{}{}n", self.expr(&record, depth), self.word(". ?.")),
            (Kind::String, 3) => format!("{}{}s", self.expr(&record, depth), self.word(". ?.")),
            (_, 4) if can_list => {
                format!("{}[{}]", self.expr(&list, depth), self.word("0 1 2L 1.9"))
            }
            (_, 5) if can_list => self.each(kind, "^", &Kind::Bool, depth),
            (_, 6) if can_list => self.each(kind, "$", &Kind::Bool, depth),
            _ => return None,
        })
    }

    /// A call of `String.format`, in which most placeholders are valid and suit their arguments.
    fn format(&mut self, depth: u32) -> String {
        let (mut format, mut arguments) = (String::new(), String::new());
        for _ in 0..self.random.usize(1..3) {
            let numbers = [Kind::Double, Kind::Double, Kind::Decimal, Special::Float.kind()];
            let others = [self.kind(), self.kind(), Special::Weekday.kind()];
            let (placeholder, kind) = match self.random.u32(..12) {
                0 => (self.word(ODD_PLACEHOLDERS).to_owned(), self.kind()),
                1..=3 => (self.word("%s %s %S %7s %-7s %.2s %b %B").to_owned(), self.pick(&others)),
                4..=6 => {
                    (self.word(INTEGER_PLACEHOLDERS).into(), self.pick(&[Kind::Int, Kind::Long]))
                }
                _ => {
                    let start = self.word("% % % %, %+ %( %_ %010 %-9 %,012 %(09");
                    let end = self.word("f .0f .1f .2f .2f .20f e .0e .2E");
                    (format!("{start}{end}"), self.pick(&numbers))
                }
            };
            format += &(placeholder.replace('_', " ") + self.word("| %% %n é"));
            arguments += &format!(", {}", self.expr(&kind, depth));
        }
        format!("T(String).format('{format}'{arguments})")
    }

    /// Something of this kind that comes of a selection from a record.
    fn selection(&mut self, kind: &Kind, depth: u32) -> Option<String> {
        let listed = if let Kind::List(element) = kind { &element.kind } else { kind };
        let (step, value) = match (kind, self.random.bool()) {
            (Kind::Int, true) => (".size()", None),
            (Kind::Bool, true) => (self.word(".isEmpty() .containsKey('b') ?.empty"), None),
            (Kind::String, true) => (self.word(".toString() ?.toString()"), None),
            (Kind::List(_), true) if *listed == Kind::String => {
                (self.word(".![key] .![#this.toString()]"), None)
            }
            (Kind::List(_), _) => (self.word(".![value] .?[key>'a'].![#this.value]"), Some(listed)),
            _ => (self.word("['a'] .get('b') [b]"), Some(kind)),
        };
        // Where the values are not used, they may have no common type.
        let kinds = [(); 2].map(|()| value.cloned().unwrap_or_else(|| self.pick(&UNRELATED)));
        let [a, b] = kinds.map(|kind| self.expr(&kind, depth));
        let outer = self.element.take();
        let (test, other) = (self.word("value!=null key=='b' true"), self.expr(&Kind::Bool, 0));
        self.element = outer;
        let (action, junction) = (self.word("? ? ^ $"), self.word("and or"));
        Some(format!("{{a: {a}, b: {b}}}.{action}[{test} {junction} {other}]{step}"))
    }

    /// Something of this kind that comes of a `#COLLECTION` function over records.
    fn collection(&mut self, kind: &Kind, depth: u32) -> Option<String> {
        let Kind::List(element) = kind else {
            let (a, b) = (self.expr(&Kind::Int, depth), self.expr(kind, depth));
            return Some(format!("#COLLECTION.merge({{v: 1, n: {a}}}, {{v: {b}}}).v"));
        };
        let records = format!("{}.![{{v: #this}}]", self.expr(kind, depth));
        Some(match self.random.bool() || !Kind::SCALARS.contains(&element.kind) {
            true => format!("#COLLECTION.product({{{{n: 1}}, {{n: 2}}}}, {records}).![v]"),
            false => format!("#COLLECTION.sortedAscBy({records}, 'v').![v]"),
        })
    }

    fn each(&mut self, element: &Kind, action: &str, body: &Kind, depth: u32) -> String {
        let list = self.expr(&Kind::list(element.clone()), depth);
        let outer = self.element.replace(element.clone());
        let body = self.expr(body, depth.max(1));
        self.element = outer;
        format!("{list}{}{action}[{body}]", self.word(". . ?."))
    }

    fn call(&mut self, kind: &Kind, depth: u32) -> Option<String> {
        let mut candidates: Vec<&Definition> = definitions().iter().collect();
        self.random.shuffle(&mut candidates);
        let (definition, open) = candidates.into_iter().find_map(|definition| {
            let is_plain =
                |shape: &Shape| !matches!(shape, Shape::Exactly(Kind::Nominal(_) | Kind::Duration));
            let ends =
                depth > 0 || self.is_simple(kind) || definition.parameters.iter().all(is_plain);
            Some((definition, self.open_kind(definition, kind).filter(|_| ends)?))
        })?;
        let name = &definition.spel;
        let reads = name.contains("parse") || name.contains("toNumber");
        let (pattern, mut text) = self.pick(&DATE_PATTERNS);
        if definition.parameters.len() == 1 {
            text = self.pick(READABLE.iter().find(|(part, _)| name.contains(part))?.1);
        }
        let sets_scale = self.like_spring && *kind == Kind::Decimal;
        let mut arguments = Vec::new();
        for (at, shape) in definition.parameters.iter().enumerate() {
            let Some(kind) = filled(shape, &open) else { continue };
            arguments.push(match kind {
                Kind::String if reads && at == 0 => format!("'{text}'"),
                Kind::String if reads || name.contains("ormatter") => format!("'{pattern}'"),
                Kind::String if name.ends_with(".of") => format!("'{}'", self.word(OFFSETS)),
                Kind::Nominal(_) if reads => {
                    format!("T(java.time.format.DateTimeFormatter).ofPattern('{pattern}')")
                }
                // Most positions and parts of dates are small, and a scale must stay below 38.
                Kind::Int | Kind::Long if sets_scale || !self.chance(3) => {
                    format!(
                        "{}{}",
                        self.word(if sets_scale { "0 1 2" } else { "1 1 2 3 12" }),
                        if kind == Kind::Long { "L" } else { "" }
                    )
                }
                _ => self.expr(&kind, depth),
            });
        }
        Some(match name.rsplit_once('.') {
            Some((helper, _)) if helper.starts_with('#') => {
                format!("{name}({})", arguments.join(", "))
            }
            Some((class, field)) if field.starts_with(char::is_uppercase) => {
                format!("T({class}).{field}")
            }
            Some((class, function)) => format!("T({class}).{function}({})", arguments.join(", ")),
            None if arguments.len() == 1 && self.chance(4) => format!("{}.{name}", arguments[0]),
            None => format!(
                "{}{}{name}({})",
                arguments[0],
                self.word(". . . ?."),
                arguments[1..].join(", ")
            ),
        })
    }

    fn is_simple(&self, kind: &Kind) -> bool {
        !matches!(kind, Kind::Nominal(_) | Kind::Duration)
    }

    /// What the open shapes of `definition` stand for if it is to give `kind`.
    fn open_kind(&mut self, definition: &Definition, kind: &Kind) -> Option<Kind> {
        let name = &definition.spel;
        // Spring has no helpers, reads another clock, gives arrays and offset datetimes, and cannot
        // reach some methods. Java 17 prints large floats with a digit too many.
        let unlike = [
            "#",
            "now",
            "systemDefault",
            "split",
            "atOffset",
            "OffsetDateTime",
            "Math.pow",
            "getId",
            "String.join",
            "floatValue",
        ];
        let is_cast = CAST_TARGETS.iter().any(|(target, _)| {
            name.starts_with("canBe")
                || name.strip_prefix("to").is_some_and(|rest| rest.starts_with(target))
        });
        let is_of_arrays = name == "length" && matches!(definition.parameters[0], Shape::List(_));
        let is_unlike = || is_of_arrays || is_cast || unlike.iter().any(|part| name.contains(part));
        let is_other = matches!(&definition.result, Shape::Exactly(result) if result != kind);
        if is_other || name.contains(' ') || (self.like_spring && is_unlike()) {
            return None;
        }
        let wants = |shape: &str| format!("{:?}", definition.parameters).contains(shape);
        let open = match (&definition.result, kind) {
            (Shape::Exactly(_), _) if wants("Number") => {
                self.pick(&[Kind::Int, Kind::Long, Kind::Double, Kind::Decimal])
            }
            (Shape::Exactly(_), _) => self.element_kind(),
            (Shape::List(_), Kind::List(element)) => element.kind.clone(),
            _ => kind.clone(),
        };
        let is_fit = Kind::SCALARS[..10].contains(&open)
            && (open.is_number() || !wants("Number"))
            && !(self.like_spring && name.contains("Math") && open == Kind::Decimal);
        (is_fit && filled(&definition.result, &open)? == *kind).then_some(open)
    }

    fn kind(&mut self) -> Kind {
        let any = self.pick(&Kind::SCALARS[..10]);
        self.pick(&[any.clone(), any, Kind::Bool, Kind::String, Kind::Int])
    }

    /// Spring tells `1.0` from `1.00` inside a list, and rowmatch does not.
    fn element_kind(&mut self) -> Kind {
        if self.like_spring {
            self.pick(&[Kind::Int, Kind::Long, Kind::String, Kind::Date])
        } else {
            self.kind()
        }
    }

    fn chance(&mut self, one_in: u32) -> bool {
        self.random.u32(..one_in) == 0
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())].clone()
    }

    fn word(&mut self, words: &'static str) -> &'static str {
        self.pick(&words.split(' ').collect::<Vec<_>>())
    }
}

/// The kind of a parameter that is written out, or of a result.
fn filled(shape: &Shape, open: &Kind) -> Option<Kind> {
    match shape {
        Shape::Exactly(kind) => Some(kind.clone()),
        Shape::Optional(inner) => filled(inner, open),
        Shape::List(element) => filled(element, open).map(Kind::list),
        Shape::Any | Shape::Ordered | Shape::Number => Some(open.clone()),
        Shape::ModelZone => None,
    }
}
