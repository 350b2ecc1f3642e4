//! The `rowmatch` command: a file per subcommand.

mod analyze;
mod bench;
mod check;
mod compile;
mod console;
mod diff;
mod edit;
mod eval;
mod events;
mod import;
mod init;
mod inline;
mod listing;
mod options;
mod plan;
mod run;
mod serve;
mod test;
mod why;

use std::ffi::OsString;
use std::io;
use std::path::Path;

use chrono::{DateTime, Utc};
use clap::{CommandFactory, Parser, Subcommand};

use crate::diagnostic::Report;
use crate::matcher::CompileError;
use crate::model::{Bundle, Model};
use console::{counted, json_line, print, print_report, print_verdict, show, tell};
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
    Diff(diff::Arguments),
    Eval(eval::Arguments),
    Plan(plan::Arguments),
    Bench(bench::Arguments),
    Compile(compile::Arguments),
    Import(import::Arguments),
    Edit(edit::Arguments),
    Serve(serve::Arguments),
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

impl From<&str> for Stop {
    fn from(message: &str) -> Stop {
        Stop::Invalid(message.to_owned())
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

/// Runs a command line, which starts with the name of the program, and gives the exit status.
pub fn main(line: impl IntoIterator<Item = OsString>) -> u8 {
    crate::formats::panics::silence_caught();
    // Windows starts a program with 1 MB of stack, where other systems give it eight.
    match stacker::maybe_grow(4 << 20, 8 << 20, || carry_out(line)) {
        Ok(()) | Err(Stop::PipeClosed) => return 0,
        Err(Stop::Failed) => return 1,
        Err(Stop::Invalid(message)) => tell(&format!("error: {message}")),
        Err(Stop::Problems(report)) => show(&report),
    }
    2
}

fn carry_out(line: impl IntoIterator<Item = OsString>) -> Result<(), Stop> {
    match Cli::parse_from(line).command {
        Command::Run(arguments) => run::run(*arguments),
        Command::Init(arguments) => init::run(*arguments),
        Command::Check(arguments) => check::run(arguments),
        Command::Compile(arguments) => compile::run(arguments),
        Command::Why(arguments) => why::run(arguments),
        Command::Test(arguments) => test::run(arguments),
        Command::Analyze(arguments) => analyze::run(arguments),
        Command::Diff(arguments) => diff::run(arguments),
        Command::Import(arguments) => import::run(arguments),
        Command::Eval(arguments) => eval::run(arguments),
        Command::Edit(arguments) => edit::run(arguments),
        Command::Serve(arguments) => serve::run(arguments),
        Command::Plan(arguments) => plan::run(arguments),
        Command::Bench(arguments) => bench::run(arguments),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "rowmatch", &mut script);
            print(script)
        }
    }
}

/// Refuses to write over one of the files that are `read`.
fn spare(output: &Path, mut read: impl Iterator<Item: AsRef<Path>>) -> Result<(), String> {
    match read.any(|file| same_file::is_same_file(file, output).unwrap_or(false)) {
        true => Err(format!("this would overwrite {}, which is read", output.display())),
        false => Ok(()),
    }
}

/// Loads a model, and shows its warnings.
fn load(path: &Path, clock: &Clock) -> Result<Model, Stop> {
    load_bundle(&mut Bundle::open(path)?, clock)
}

/// Opens a model whose events arrive on the input `stream`, if one is named.
fn open(path: &Path, stream: Option<&str>) -> Result<Bundle, Stop> {
    Ok(stream.into_iter().fold(Bundle::open(path)?, Bundle::on_input))
}

fn load_bundle(bundle: &mut Bundle, clock: &Clock) -> Result<Model, Stop> {
    // A time that cannot be read is reported once the model's zone is known, not as an expiry.
    let now =
        |zone| clock.as_of(zone).map_or(DateTime::UNIX_EPOCH, |at| at.unwrap_or_else(Utc::now));
    let model = bundle.load_at(&now)?;
    clock.as_of(model.timezone())?;
    show(model.warnings());
    Ok(model)
}
