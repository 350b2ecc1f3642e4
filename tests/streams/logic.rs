//! Random predicates over nullable fields, held to a direct reading of three-valued logic.

use fastrand::Rng;
use rowmatch::check::{self, Dialect, Scope};
use rowmatch::{Engine, Evaluator, Model, Scratch, Value};
use rowmatch_ir::Program;

use crate::ENGINES;

const INPUT: &str = "[input]\na = 'int?'\nb = 'int?'\nc = 'int'\np = 'bool?'\n";

/// `a`, `b`, `c`, and `p` as 0 or 1.
type Event = [Option<i32>; 4];

/// An expression, and its value for each event. Bools are 0 and 1.
#[derive(Clone)]
struct Case {
    source: String,
    values: Vec<Option<i32>>,
}

struct Generator {
    rng: Rng,
    events: Vec<Event>,
}

fn and(a: Option<i32>, b: Option<i32>) -> Option<i32> {
    if a == Some(0) || b == Some(0) { Some(0) } else { a.and(b) }
}

fn or(a: Option<i32>, b: Option<i32>) -> Option<i32> {
    if a == Some(1) || b == Some(1) { Some(1) } else { a.and(b) }
}

fn test(a: Option<i32>, b: Option<i32>, test: fn(&i32, &i32) -> bool) -> Option<i32> {
    Some(test(&a?, &b?).into())
}

/// `template` with its `$`s filled in.
fn build<const N: usize>(
    template: &str,
    operands: [Case; N],
    meaning: impl Fn([Option<i32>; N]) -> Option<i32>,
) -> Case {
    let source =
        operands.iter().fold(template.to_owned(), |text, it| text.replacen('$', &it.source, 1));
    let events = 0..operands[0].values.len();
    let values = events.map(|event| meaning(operands.each_ref().map(|it| it.values[event])));
    Case { source: format!("({source})"), values: values.collect() }
}

impl Generator {
    fn new(seed: u64) -> Generator {
        let mut rng = Rng::with_seed(seed);
        let mut value = |limit, nullable: bool| {
            Some(rng.i32(0..limit)).filter(|_| !nullable || rng.u8(0..4) > 0)
        };
        let events =
            (0..37).map(|_| [value(4, true), value(4, true), value(4, false), value(2, true)]);
        Generator { events: events.collect(), rng }
    }

    fn leaf(&self, source: impl ToString, value: impl Fn(&Event) -> Option<i32>) -> Case {
        Case { source: source.to_string(), values: self.events.iter().map(value).collect() }
    }

    fn number(&mut self, depth: u32) -> Case {
        let below = depth.saturating_sub(1);
        match self.rng.usize(0..if depth == 0 { 6 } else { 12 }) {
            field @ 0..3 => self.leaf(["a", "b", "c"][field], |event| event[field]),
            3 if self.rng.u8(0..4) == 0 => self.leaf("int(null)", |_| None),
            3..8 => {
                let constant = self.rng.i32(0..4);
                self.leaf(constant, |_| Some(constant))
            }
            8 => build("$ + $", [self.number(below), self.number(below)], |[a, b]| Some(a? + b?)),
            9 => build("abs($ - 2)", [self.number(below)], |[a]| Some((a? - 2).abs())),
            10 => {
                build("coalesce($, $)", [self.number(below), self.number(below)], |[a, b]| a.or(b))
            }
            _ => choice([self.bool(below), self.number(below), self.number(below)]),
        }
    }

    fn bool(&mut self, depth: u32) -> Case {
        let below = depth.saturating_sub(1);
        let numbers = |this: &mut Self| [this.number(below), this.number(below)];
        let three = |this: &mut Self| [this.number(below), this.number(0), this.number(0)];
        let bools = |this: &mut Self| [this.bool(below), this.bool(below)];
        match self.rng.usize(0..if depth == 0 { 7 } else { 15 }) {
            0 => self.leaf("p", |event| event[3]),
            1 => build("$ < $", numbers(self), |[a, b]| test(a, b, i32::lt)),
            2 => build("$ = $", numbers(self), |[a, b]| test(a, b, i32::eq)),
            3 => build("$ != $", numbers(self), |[a, b]| test(a, b, i32::ne)),
            4 => build("isnull($)", [self.number(below)], |[a]| Some(a.is_none().into())),
            5 => build("$ between $ and $", three(self), |[x, a, b]| {
                and(test(x, a, i32::ge), test(x, b, i32::le))
            }),
            6 => build("$ in [$, $]", three(self), |[x, a, b]| {
                or(test(x, a, i32::eq), test(x, b, i32::eq))
            }),
            7 | 8 => build("not $", [self.bool(below)], |[a]| Some(1 - a?)),
            9 | 10 => build("$ and $", bools(self), |[a, b]| and(a, b)),
            11 => {
                build("$ || $ || $", [self.bool(below), self.bool(0), self.bool(0)], |[a, b, c]| {
                    or(or(a, b), c)
                })
            }
            12 => build("$ == $", bools(self), |[a, b]| test(a, b, i32::eq)),
            13 => build("notnull($)", [self.bool(below)], |[a]| Some(a.is_some().into())),
            _ => choice([self.bool(below), self.bool(below), self.bool(below)]),
        }
    }
}

fn choice(operands: [Case; 3]) -> Case {
    build("if $ then $ else $", operands, |[test, a, b]| if test? == 1 { a } else { b })
}

fn values([a, b, c, p]: Event) -> [Value<'static>; 4] {
    [a.into(), b.into(), c.into(), p.map(|p| p == 1).into()]
}

#[test]
fn an_event_leaves_by_the_first_predicate_that_is_true() {
    let mut scratch = Scratch::default();
    for seed in 0..120 {
        let mut generator = Generator::new(seed);
        let cases: Vec<Case> = (0..1 + seed % 7).map(|_| generator.bool(seed as u32 % 4)).collect();
        let sources: Vec<&str> = cases.iter().map(|case| &*case.source).collect();
        let text =
            format!("{INPUT}[filter]\npredicates = {sources:?}\nnon_matching = {}", seed % 2 == 0);
        let model = Model::parse(&text, "model.toml").unwrap_or_else(|error| panic!("{error}"));
        for engine in ENGINES {
            let matcher = model.compile_with(engine).unwrap();
            for (at, &event) in generator.events.iter().enumerate() {
                let port = cases.iter().position(|case| case.values[at] == Some(1));
                let port =
                    port.or((seed % 2 == 0).then_some(cases.len())).map(|port| port as u32 + 1);
                let found = matcher.find(&values(event), &mut scratch);
                assert_eq!(found, Ok(port.as_slice()), "{engine:?} on {event:?}: {text}");
            }
        }
    }
}

#[test]
fn a_bool_that_is_used_as_a_value_can_be_null() {
    let model =
        Model::parse(&format!("{INPUT}[filter]\npredicates = ['p']"), "model.toml").unwrap();
    let input = model.input();
    let scope = Scope { dialect: Dialect::StreamBase, ..Scope::new(input) };
    let mut scratch = Scratch::default();
    for seed in 0..200 {
        let (mut generator, mut program) = (Generator::new(seed), Program::default());
        let Case { source, values: expected } = generator.bool(3);
        let expr = check::expression(&source, &scope, &mut program).unwrap();
        for engine in [Engine::Interpreter, Engine::Compiled] {
            let evaluator = Evaluator::new(input.to_vec(), program.clone(), expr, engine).unwrap();
            for (&event, expected) in generator.events.iter().zip(&expected) {
                let expected = expected.map(|value| value == 1).into();
                let event = values(event);
                assert_eq!(
                    evaluator.evaluate(&event, &mut scratch),
                    Ok(expected),
                    "{event:?}: {source}"
                );
            }
        }
    }
}
