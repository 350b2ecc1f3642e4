//! The `rowmatch` command: a file per subcommand.

mod analyze;
mod bench;
mod check;
mod compile;
mod draft;
mod edit;
mod eval;
mod import;
mod init;
mod options;
mod plan;
mod run;
mod test;
mod why;

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use chrono::{DateTime, Utc};
use clap::{CommandFactory, Parser, Subcommand};
use serde::Serialize;

use crate::diagnostic::Report;
use crate::model::Loaded;
use crate::{Bundle, CompileError, Model};
use options::Clock;

const EXAMPLES: &str = "\
Examples:
  rowmatch run model.toml events.jsonl
  rowmatch run model.toml events.csv -o decided.csv
  rowmatch run --table offers.xlsx --when '#age > #ROW.MinAge' events.csv
  rowmatch eval --var age:int=45 '#age > 30'

Exit status:
  0  success
  1  it ran, but an event, expression or example failed, or a check found something
  2  the call, the model or a file is invalid";

/// Compiles decision tables and stream filters to native code, and runs events through them.
#[derive(Parser)]
#[command(name = "rowmatch", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(Box<run::Arguments>),
    Init(Box<init::Arguments>),
    Check(check::Arguments),
    Why(why::Arguments),
    Test(test::Arguments),
    Analyze(analyze::Arguments),
    Diff(analyze::DiffArguments),
    Eval(eval::Arguments),
    Plan(plan::Arguments),
    Bench(bench::Arguments),
    Compile(compile::Arguments),
    Import(import::Arguments),
    Edit(edit::Arguments),
    /// Print a script that completes this command in a shell
    #[command(after_help = "Example:\n  source <(rowmatch completions bash)")]
    Completions {
        shell: clap_complete::Shell,
    },
}

/// Why a command ends without success.
#[derive(Debug)]
enum Stop {
    /// It ran, and has already said what failed.
    Failed,
    /// The call or a file is invalid.
    Invalid(String),
    /// The model is invalid.
    Problems(Report),
    /// Nobody reads the output any more.
    PipeClosed,
}

impl From<String> for Stop {
    fn from(message: String) -> Stop {
        Stop::Invalid(message)
    }
}

impl From<Report> for Stop {
    fn from(report: Report) -> Stop {
        Stop::Problems(report)
    }
}

impl From<CompileError> for Stop {
    fn from(error: CompileError) -> Stop {
        Stop::Invalid(error.to_string())
    }
}

impl Stop {
    /// The end that a failure to write to `destination` leads to.
    fn unwritable(destination: &str, error: io::Error) -> Stop {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Stop::PipeClosed,
            _ => Stop::Invalid(format!("cannot write {destination}: {error}")),
        }
    }
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Run(arguments) => run::run(*arguments),
        Command::Init(arguments) => init::run(*arguments),
        Command::Check(arguments) => check::run(arguments),
        Command::Compile(arguments) => compile::run(arguments),
        Command::Why(arguments) => why::run(arguments),
        Command::Test(arguments) => test::run(arguments),
        Command::Analyze(arguments) => analyze::run(arguments),
        Command::Diff(arguments) => analyze::diff(arguments),
        Command::Import(arguments) => import::run(arguments),
        Command::Eval(arguments) => eval::run(arguments),
        Command::Edit(arguments) => edit::run(arguments),
        Command::Plan(arguments) => plan::run(arguments),
        Command::Bench(arguments) => bench::run(arguments),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "rowmatch", &mut script);
            print(script)
        }
    };
    match outcome {
        Ok(()) | Err(Stop::PipeClosed) => return ExitCode::SUCCESS,
        Err(Stop::Failed) => return ExitCode::from(1),
        Err(Stop::Invalid(message)) => tell(&format!("error: {message}")),
        Err(Stop::Problems(report)) => show(&report),
    }
    ExitCode::from(2)
}

/// Loads a table or a filter, and shows its warnings.
fn load(path: &Path, clock: &Clock) -> Result<Model, Stop> {
    match load_any(path, clock)? {
        Loaded::Rules(model) => Ok(model),
        Loaded::Flow(_) => {
            Err(format!("{} is a flow, but this command takes one table or filter", path.display())
                .into())
        }
    }
}

/// Loads a model that may be a flow, and shows its warnings.
fn load_any(path: &Path, clock: &Clock) -> Result<Loaded, Stop> {
    load_bundle(&mut Bundle::open(path)?, clock)
}

fn load_bundle(bundle: &mut Bundle, clock: &Clock) -> Result<Loaded, Stop> {
    // A time that cannot be read is reported once the model's zone is known, not as an expiry.
    let now =
        |zone| clock.as_of(zone).map_or(DateTime::UNIX_EPOCH, |at| at.unwrap_or_else(Utc::now));
    let loaded = Loaded::load(bundle, &now)?;
    clock.as_of(loaded.timezone())?;
    show(match &loaded {
        Loaded::Rules(model) => model.warnings(),
        Loaded::Flow(flow) => flow.warnings(),
    });
    Ok(loaded)
}

/// Writes a result to standard output.
fn print(result: impl AsRef<[u8]>) -> Result<(), Stop> {
    let mut stdout = io::stdout().lock();
    let written = stdout.write_all(result.as_ref()).and_then(|()| stdout.flush());
    written.map_err(|error| Stop::unwritable("the output", error))
}

/// Writes a report to standard output, as text or as one line of JSON, and ends by its verdict.
fn print_report(
    report: &(impl Display + Serialize),
    json: bool,
    is_success: bool,
) -> Result<(), Stop> {
    print_verdict(if json { json_line(report) } else { report.to_string() }, is_success)
}

fn json_line(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("a report is plain data") + "\n"
}

/// Writes to standard output, and ends by the verdict even if nobody reads it.
fn print_verdict(text: String, is_success: bool) -> Result<(), Stop> {
    match print(text) {
        Ok(()) | Err(Stop::PipeClosed) if !is_success => Err(Stop::Failed),
        printed => printed,
    }
}

/// Writes a line to standard error. If that is closed, there is nobody left to tell.
fn tell(message: &str) {
    let _ = io::stderr().write_all(format!("{message}\n").as_bytes());
}

fn show(report: &Report) {
    if !report.is_empty() {
        let coloured = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
        tell(&report.render(coloured));
    }
}

/// A count with its noun, such as `1 row` or `2 rows`.
fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
