//! The targets of the languages. Apart from a whole model's, an input starts with a line that
//! declares its fields, such as `{age: int, name: string?}`.

use bumpalo::Bump;
use fastrand::Rng;
use rowmatch::check::parse_type;
use rowmatch::{Bundle, Field, Kind, Model};
use serde_json::json;

use crate::agreement::{of_bundle, of_model, shown};
use crate::values::record;

const ROWS: usize = 9;

/// The condition of a match table, which has each field as a column too.
pub fn spel(input: &str) -> Option<()> {
    let (fields, condition) = declared(input)?;
    let (arena, mut rng) = (Bump::new(), Rng::with_seed(1));
    let builder = fields.iter().fold(Model::builder(condition), |builder, Field { name, ty }| {
        builder.input(name, ty.clone()).column(name, ty.kind.clone())
    });
    let builder = builder.rows((0..ROWS).map(|_| record(&fields, &mut rng, &arena)));
    of_model(&shown(builder.build())?)
}

/// The predicates of a filter, a line each.
pub fn streambase(input: &str) -> Option<()> {
    filter(input, "streambase")
}

/// Each line as the predicate of a filter, and as the result of a decision.
pub fn feel(input: &str) -> Option<()> {
    let (fields, formulas) = declared(input)?;
    let result = |(at, formula)| format!("r{at} = {}\n", json!(formula));
    let results: String = formulas.lines().enumerate().map(result).collect();
    of_bundle(with_input(&fields, &format!("[result]\n{results}"))).or(filter(input, "feel"))
}

fn filter(input: &str, dialect: &str) -> Option<()> {
    let (fields, predicates) = declared(input)?;
    let predicates = json!(Vec::from_iter(predicates.lines()));
    let filter = format!("[filter]\ndialect = '{dialect}'\npredicates = {predicates}");
    of_bundle(with_input(&fields, &filter))
}

/// The rows of a rule table, each with a cell per field and then an action, between tabs.
pub fn cells(input: &str) -> Option<()> {
    let (fields, rows) = declared(input)?;
    let names = Vec::from_iter(fields.iter().map(|field| field.name.as_str()));
    let rules = format!(
        "[rules]\ntable = 'rules.tsv'\nconditions = {}\n\
         actions.result = {{ type = 'decimal?', expressions = true }}",
        json!(names)
    );
    let mut bundle = with_input(&fields, &rules);
    bundle.insert("rules.tsv", format!("{}\tresult\n{rows}", names.join("\t")));
    of_bundle(bundle)
}

/// A model file, with the types in it, and after a line of `---` the text of `table.csv`.
pub fn model(input: &str) -> Option<()> {
    let (text, table) = input.split_once("\n---\n").unwrap_or((input, ""));
    let mut bundle = Bundle::new("model.toml", text);
    bundle.insert("table.csv", table);
    of_bundle(bundle)
}

fn declared(input: &str) -> Option<(Vec<Field>, &str)> {
    let (schema, rest) = input.split_once('\n')?;
    let Kind::Record(fields) = parse_type(schema).ok()?.kind else { return None };
    Some((fields.to_vec(), rest))
}

/// TOML has JSON's strings and arrays.
fn with_input(fields: &[Field], rules: &str) -> Bundle {
    let line = |field: &Field| format!("{} = {}\n", json!(field.name), json!(field.ty.to_string()));
    let input: String = fields.iter().map(line).collect();
    Bundle::new("model.toml", format!("[input]\n{input}{rules}"))
}
