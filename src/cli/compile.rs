//! `rowmatch compile`.

use std::fs;
use std::path::{Path, PathBuf};

use super::options::Clock;
use super::{Stop, load_bundle, open, tell};
use crate::aot::{FIRST_LINE, Precompiled, Target};
use crate::draft_file::DraftFile;
use crate::formats::text::quoted;

const EXAMPLE: &str = "\
Example:
  rowmatch compile examples/offers/model.toml --out build --name offers
  cc -Ibuild main.c build/offers.o";

/// Compile a model to an object file and a C header
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct Arguments {
    /// The model file
    model: PathBuf,
    /// The folder for NAME.o and NAME.h
    #[arg(long, short, value_name = "DIR")]
    out: PathBuf,
    /// What the files are called and the symbols begin with [default: the model file's stem]
    #[arg(long)]
    name: Option<String>,
    /// The machine that will run it, such as aarch64-apple-darwin
    #[arg(long, value_name = "TRIPLE", default_value_t)]
    target: Target,
    /// The input of a flow on which the events arrive, if it has several
    #[arg(long, value_name = "NAME")]
    stream: Option<String>,
    /// Let a decision or a flow tell which rows of which tables are behind an answer
    #[arg(long)]
    trail: bool,
    #[command(flatten)]
    clock: Clock,
}

pub fn run(arguments: Arguments) -> Result<(), Stop> {
    let Arguments { model, out, name, target, stream, trail, clock } = arguments;
    let name =
        name.unwrap_or_else(|| model.file_stem().unwrap_or_default().to_string_lossy().into());
    if Path::new(&name).file_name() != Some(name.as_ref()) {
        return Err(format!("{} cannot name a file; --out gives the folder", quoted(&name)).into());
    }
    let [object, header] = ["o", "h"].map(|extension| out.join(format!("{name}.{extension}")));
    if fs::read(&header).is_ok_and(|text| !text.starts_with(FIRST_LINE.as_bytes())) {
        let header = header.display();
        return Err(
            format!("{header} is not a generated header; choose another --name or --out").into()
        );
    }
    let model = load_bundle(&mut open(&model, stream.as_deref())?, &clock)?;
    let model = if trail { model.with_trail() } else { model };
    let compiled = Precompiled::new(&model, &name, &target)?;

    fs::create_dir_all(&out)
        .map_err(|error| Stop::unwritable(&out.display().to_string(), error))?;
    DraftFile::complete_all(&[
        DraftFile::holding(&object, &compiled.object)?,
        DraftFile::holding(&header, compiled.header.as_bytes())?,
    ])?;
    tell(&format!("wrote {} and {} for {target}", object.display(), header.display()));
    if compiled.needs_runtime {
        tell(&format!(
            "note: the rules use run-time functions, so also link librowmatch {}: -lrowmatch, and for \
             the static library -lm -lpthread -ldl",
            env!("CARGO_PKG_VERSION")
        ));
    }
    Ok(())
}
