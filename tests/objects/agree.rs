//! Match tables and filters.

use std::fs;

use bumpalo::Bump;
use fastrand::Rng;
use rowmatch::formats::{Notation, json};
use rowmatch::{Bundle, Engine, Field, Hit, Kind, Model, Show, Value};

use crate::case::nullable;
use crate::conditions::Writer;
use crate::generate::Generator;
use crate::program::Program;
use crate::values::Palette;
use crate::{graphs, seeds, texts};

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
        let read = |line| json::event(line, model.input(), &notation, &arena).unwrap().to_vec();
        let (name, events) =
            (case.file_name().unwrap().to_str().unwrap(), Vec::from_iter(lines.lines().map(read)));
        if !program.add(name, &model, Engine::Compiled, &events) {
            self_contained.push(name.to_owned());
        }
    }
    program.check();
    for name in ["match-ranges", "match-first", "match-allowed", "rules-constant", "filter-ports"] {
        assert!(self_contained.contains(&name.to_owned()), "{name} needs the library");
    }
}

#[test]
fn generated_flows() {
    let mut program = Program::new("flows");
    for seed in seeds(60) {
        let rng = &mut Rng::with_seed(seed);
        let (model, about) = graphs::flow(rng);
        let events = Vec::from_iter((0..25).map(|_| graphs::event(rng)));
        program.add(
            &about,
            &model,
            [Engine::Compiled, Engine::Random(seed)][rng.usize(..2)],
            &events,
        );
    }
    program.check();
}

/// These call the run-time library, so they only run where `ROWMATCH_LIBRARY` is set.
#[test]
fn generated_decisions() {
    let mut program = Program::new("decisions");
    for seed in seeds(20) {
        let rng = &mut Rng::with_seed(seed);
        let (model, about) = crate::decisions::decision(rng);
        let model = if seed % 2 == 0 { model.with_trail() } else { model };
        let events = Vec::from_iter((0..25).map(|_| crate::decisions::event(rng)));
        let engine = [Engine::Compiled, Engine::Random(seed)][rng.usize(..2)];
        program.add(&about, &model, engine, &events);
    }
    // Where a table needs a name that has failed, an object file blames the table, and the
    // interpreter that name.
    let blames_table = |line: &str| {
        ["step table_", "step f.own "].iter().any(|it| line.starts_with(it))
            && line.ends_with(" error error")
    };
    program.check_by(|found, expected| {
        found == expected || (blames_table(found) && expected.starts_with("step "))
    });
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
fn generated_formulas_in_feel() {
    let mut program = Program::new("feel");
    let declare = |(name, ty): (&str, &str)| {
        format!("'{name}' = '{}'\n", nullable(&rowmatch::check::parse_type(ty).unwrap().kind))
    };
    let input = crate::feel::VARIABLES.map(declare).concat();
    for seed in seeds(60) {
        let (mut generator, arena) = (crate::feel::Generator::new(seed, false), Bump::new());
        let formula = generator.any();
        let text =
            format!("[input]\n{input}[result]\nr = {}", serde_json::json!(format!("[{formula}]")));
        // A range of constants that is upside down is refused.
        let Ok(model) = rowmatch::Bundle::new("model.toml", text).load() else { continue };
        let mut value = |(field, (_, ty)): (&Field, (&str, &str))| {
            let text = arena.alloc_str(&generator.value(ty).0);
            json::parse(text, &field.ty, &Notation::default(), &arena).unwrap()
        };
        let event = |_| model.input().iter().zip(crate::feel::VARIABLES).map(&mut value).collect();
        let events: Vec<Vec<Value<'_>>> = (0..6).map(event).collect();
        program.add(&format!("seed {seed}: {formula}"), &model, Engine::Compiled, &events);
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

#[test]
fn strings_against_a_fence() {
    let mut program = Program::new("fenced");
    let texts = texts::of_every_length();
    // Events take turns on the two sides.
    let events: Vec<_> = texts.flat_map(|text| vec![vec![Value::String(text)]; 2]).collect();
    for (when, model) in texts::models() {
        program.add(when, &model, Engine::Compiled, &events);
    }
    program.check();
}

#[test]
fn a_value_that_is_not_allowed_is_the_fault_of_its_member() {
    let input = "input = { a = 'int', b = { type = 'int?', range = '[1..5]' }, \
                 c = { type = 'decimal', values = [0.5, 2] } }\n";
    let table = "match = { table = 't.csv', when = '10 / #a > #ROW.a', columns.a = 'int', hit = ";
    let rules = "rules = { table = 't.csv', conditions = ['a'], actions.x = 'int', hit = ";
    let models = [
        (format!("{table} 'first' }}"), "a\n1\n20\n"),
        (format!("{table} 'all' }}"), "a\n"),
        (format!("{rules} 'all' }}"), "priority,a,x\n1,> 0,7\n2,*,8\n"),
        (format!("{rules} 'sum' }}"), "a,x\n> 0,7\n*,8\n"),
        ("filter.predicates = ['true', '10 / a > 1']".into(), ""),
    ];
    let events = [(1, None, "2"), (0, Some(5), "0.50"), (0, Some(6), "2"), (1, Some(1), "1")];
    let events =
        events.map(|(a, b, c)| vec![Value::Int(a), b.into(), Value::Decimal(c.parse().unwrap())]);
    let mut program = Program::new("allowed");
    for (text, table) in models {
        let mut bundle = Bundle::new("model.toml", format!("{input}{text}"));
        bundle.insert("t.csv", table);
        let model = bundle.load().unwrap_or_else(|error| panic!("{error}"));
        assert!(!program.add(&text, &model, Engine::Compiled, &events));
    }
    program.check();
}

#[test]
fn bitmaps_in_the_cells_of_a_grid() {
    let (rng, names) = (&mut Rng::with_seed(1), ["a", "b", "c", "d", "e", "f", "g", "h"]);
    let fields = [&["key"][..], &names].concat();
    let fields: Vec<_> = fields.into_iter().map(|name| Field::new(name, Kind::Int)).collect();
    let tests = names.map(|it| format!(" and (#ROW.{it} == null or #ROW.{it} == #input.{it})"));
    let when = format!("#input.key == #ROW.key{}", tests.concat());
    let mut records = |count: usize, blanks: u8| -> Vec<Vec<Value<'_>>> {
        let mut cell = |at| match at {
            0 => Value::Int(rng.i32(0..40)),
            _ => (rng.u8(..10) >= blanks).then(|| rng.i32(0..8)).into(),
        };
        (0..count).map(|_| (0..fields.len()).map(&mut cell).collect()).collect()
    };
    let (rows, events) = (records(12_000, 6), records(8, 0));
    let mut program = Program::new("bitmaps");
    for hit in [Hit::All, Hit::First] {
        let model = table(&when, &fields, &fields).rows(&rows).hit(hit).build().unwrap();
        if hit == Hit::All {
            let plan = model.inspect(Show::Plan).unwrap();
            assert!(plan.contains("in a bin\n    bitmaps on"), "{plan}");
        }
        assert!(!program.add(&when, &model, Engine::Compiled, &events));
    }
    program.check();
}

#[test]
fn patterns_that_are_found_by_their_letters() {
    let patterns = (0..40).map(|n| format!("(?i).*abc{n}x.*")).chain(["[a-c]+".into(), ".".into()]);
    let patterns: Vec<String> = patterns.collect();
    let [input, columns] = ["s", "P"].map(|name| [Field::new(name, Kind::String)]);
    let rows = patterns.iter().map(|pattern| [Value::String(pattern)]);
    let model = table("#s matches #ROW.P", &input, &columns).rows(rows).build().unwrap();
    assert!(model.inspect(Show::Plan).unwrap().contains("letters"));
    let events = ["", "a", "abc", "ABC7X", "abc1x abc39x", "abc1", "é"].map(|it| vec![it.into()]);
    let mut program = Program::new("patterns");
    program.add("patterns", &model, Engine::Compiled, &events);
    program.check();
}
