//! `rowmatch eval`.

use bumpalo::Bump;
use chrono_tz::Tz;
use rowmatch_ir::{Context, Field, Interpreter, Program, Value};

use super::options::{self, Clock};
use super::{Stop, print, tell};
use crate::check::{self, Dialect, Scope};
use crate::diagnostic::Report;
use crate::formats::{Notation, Origin, json};

const EXAMPLES: &str = "\
Examples:
  rowmatch eval '2 ^ 10'
  rowmatch eval --dialect streambase --var q:int=7 'q between 1 and 9'
  rowmatch eval --var age:int=45 --var 'tags:list<string>=[\"sms\"]' '#age > 30 AND #tags.contains(\"sms\")'";

/// Print the value of one expression as JSON
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The expression
    expression: String,
    /// A variable, its type and its value; may be repeated
    #[arg(long = "var", value_name = "NAME:TYPE=JSON")]
    variables: Vec<String>,
    /// The language of the expression
    #[arg(long, default_value = "spel")]
    dialect: Dialect,
    /// The zone of times that have no offset
    #[arg(long, value_name = "ZONE", default_value = "UTC", value_parser = options::timezone)]
    timezone: Tz,
    #[command(flatten)]
    clock: Clock,
}

pub fn run(arguments: Arguments) -> Result<(), Stop> {
    let Arguments { expression, variables, dialect, timezone, clock } = arguments;
    let notation = Notation { timezone, origin: Origin::Command, ..Notation::default() };
    let arena = Bump::new();
    let variables = variables.iter().map(|text| variable(text, &notation, &arena));
    let (input, event): (Vec<Field>, Vec<Value<'_>>) = variables.collect::<Result<_, _>>()?;

    let (mut scope, mut program) = (Scope::new(&input), Program::default());
    (scope.dialect, scope.timezone) = (dialect, timezone);
    let root = check::shown(&expression, &scope, &mut program)
        .map_err(|errors| Report::of_text("expression", &expression, errors))?;

    let mut context = Context::default();
    context.set_as_of(clock.as_of(timezone)?.map(Into::into));
    let value = Interpreter::new(&program, &context, &event).evaluate(root).map_err(|failure| {
        let place = program.source(failure.expr).unwrap_or(&expression);
        tell(&format!("error: {}, in `{place}`", failure.fault));
        Stop::Failed
    })?;
    let mut line = Vec::new();
    json::write(&mut line, value, &program.ty(root).kind);
    line.push(b'\n');
    print(line)
}

fn variable<'a>(
    text: &'a str,
    notation: &Notation,
    arena: &'a Bump,
) -> Result<(Field, Value<'a>), Stop> {
    let parts = text.split_once(':').and_then(|(name, rest)| Some((name, rest.split_once('=')?)));
    let (name, (ty, value)) = parts
        .ok_or_else(|| format!("--var takes NAME:TYPE=JSON, such as age:int=45, not `{text}`"))?;
    let ty = check::parse_type(ty).map_err(|error| Report::of_text("--var", ty, [error]))?;
    let value =
        json::parse(value, &ty, notation, arena).map_err(|why| format!("--var {name}: {why}"))?;
    Ok((Field::new(name.trim(), ty), value))
}
