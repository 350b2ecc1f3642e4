//! Match tables and filters.

use std::fs;

use bumpalo::Bump;
use fastrand::Rng;
use rowmatch::formats::{Notation, json};
use rowmatch::{Engine, Field, Hit, Kind, Model, Value};

use crate::case::nullable;
use crate::conditions::Writer;
use crate::generate::Generator;
use crate::program::Program;
use crate::seeds;
use crate::values::Palette;

fn table(when: &str, input: &[Field], columns: &[Field]) -> rowmatch::ModelBuilder {
    let builder = input.iter().fold(Model::builder(when), |b, it| b.input(&it.name, it.ty.clone()));
    columns.iter().fold(builder, |b, it| b.column(&it.name, it.ty.kind.clone()))
}

#[test]
fn shared_cases() {
    let (mut program, mut self_contained) = (Program::new("shared"), Vec::new());
    for case in fs::read_dir("tests/cases").unwrap().map(|entry| entry.unwrap().path()) {
        let Ok(lines) = fs::read_to_string(case.join("events.jsonl")) else { continue };
        let (model, arena) = (Model::load(case.join("model.toml")).unwrap(), Bump::new());
        let notation = Notation { timezone: model.timezone(), ..Notation::default() };
        let read =
            |line| json::event(line, &model.ruleset().input, &notation, &arena).unwrap().to_vec();
        let (name, events) =
            (case.file_name().unwrap().to_str().unwrap(), Vec::from_iter(lines.lines().map(read)));
        if !program.add(name, &model, Engine::Compiled, &events) {
            self_contained.push(name.to_owned());
        }
    }
    program.check();
    for name in ["match-ranges", "match-first", "rules-constant", "filter-ports"] {
        assert!(self_contained.contains(&name.to_owned()), "{name} needs the library");
    }
}

#[test]
fn generated_conditions() {
    let mut program = Program::new("conditions");
    for seed in seeds(150) {
        let rng = &mut Rng::with_seed(seed);
        let (rows, spread) = match seed % 15 {
            0 => (rng.usize(600..2500), rng.usize(3..300)),
            _ => (rng.usize(..60), rng.usize(2..20)),
        };
        let palette = Palette::new(rng, spread);
        let mut writer = Writer::new(rng.fork(), &palette);
        let when = match seed % 5 {
            1 => writer.condition(3),
            2 => writer.formula(),
            _ => writer.indexable(),
        };
        let (input, columns) = writer.finish();
        let hit = [Hit::All, Hit::All, Hit::First, Hit::Unique][rng.usize(..4)];
        let cells = (0..rows).map(|_| palette.record(&columns, rng));
        let model = table(&when, &input, &columns).rows(cells).hit(hit).build().unwrap();
        let events: Vec<_> = (0..20).map(|_| palette.record(&input, rng)).collect();
        let engine = [Engine::Compiled, Engine::Random(seed), Engine::Scan][rng.usize(..5) / 2];
        program.add(&format!("seed {seed}: {when}"), &model, engine, &events);
    }
    program.check();
}

#[test]
fn generated_calls_of_functions() {
    let mut program = Program::new("functions");
    for seed in seeds(150) {
        let (mut generator, arena) = (Generator::new(seed, false), Bump::new());
        generator.prefix = "#ROW.";
        let when = [(); 2].map(|()| generator.expr(&Kind::Bool, 2)).join(" or ");
        let fields =
            generator.variables.iter().map(|(name, kind)| Field::new(name, nullable(kind)));
        let kinds = generator.variables.clone();
        let (columns, input): (Vec<_>, Vec<_>) =
            fields.partition(|field| field.name.ends_with('1'));
        let mut records = |fields: &[Field], count: usize| -> Vec<Vec<Value<'_>>> {
            let mut value = |field: &Field| {
                let text = arena.alloc_str(&generator.value(&kinds[&field.name]).to_string());
                json::parse(text, &field.ty, &Notation::default(), &arena).unwrap()
            };
            (0..count).map(|_| fields.iter().map(&mut value).collect()).collect()
        };
        // A bad constant pattern is refused.
        if let Ok(model) = table(&when, &input, &columns).rows(records(&columns, 5)).build() {
            program.add(
                &format!("seed {seed}: {when}"),
                &model,
                Engine::Compiled,
                &records(&input, 8),
            );
        }
    }
    program.check();
}

#[test]
fn more_rows_than_the_stack_holds() {
    let mut program = Program::new("crowded");
    let [input, columns] =
        [["a", "b"], ["A", "B"]].map(|names| names.map(|it| Field::new(it, Kind::Int)));
    let conditions =
        ["#a >= #ROW.A", "#a == #ROW.A or #b == #ROW.B", "#a > #ROW.A or #b == #ROW.B"];
    for (rows, when) in [(3000, 0), (3000, 1), (3000, 2), (270_000, 1)] {
        let cells = (0..rows)
            .map(|row| [row % 1000, row % (rows / 20) * i32::from(row % 7 > 0)].map(Value::Int));
        let model = table(conditions[when], &input, &columns).rows(cells).build().unwrap();
        let events = [[-1, -1], [3, -1], [-1, 5], [5, 5], [170, 1], [171, 2], [9, 0], [999, 0]];
        let events = events.map(|event| event.map(Value::Int).to_vec());
        assert!(!program.add(conditions[when], &model, Engine::Compiled, &events));
    }
    program.check();
}

#[test]
fn ordering_decimals_and_searching_cells_need_no_library() {
    let list = Kind::list(Kind::Double);
    let input = [Field::new("price", Kind::Decimal), Field::new("size", Kind::Double)];
    let columns = [Field::new("Least", Kind::Decimal), Field::new("Sizes", list)];
    let decimal = |text: &str| Value::Decimal(text.parse().unwrap());
    let sizes = [1.5, f64::NAN].map(Value::Double);
    let rows = ["0.1", "10", "-1e-20"].map(|least| [decimal(least), Value::List(&sizes)]);
    let when = "#price >= #ROW.Least and #ROW.Sizes.contains(#size)";
    let model = table(when, &input, &columns).rows(rows).build().unwrap();
    let events = ["0.10", "0.0999999999999999999999999", "1e30", "-1"].map(decimal);
    let events: Vec<_> = events
        .iter()
        .flat_map(|&price| [1.5, 2.0, f64::NAN].map(|it| vec![price, it.into()]))
        .collect();
    let mut program = Program::new("inline");
    for engine in [Engine::Compiled, Engine::Scan] {
        assert!(!program.add(when, &model, engine, &events));
    }
    program.check();
}
