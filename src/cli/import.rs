//! `rowmatch import`.

use std::collections::{BTreeSet, VecDeque};
use std::fs;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use chrono_tz::Tz;

use super::{Stop, options, show, tell};
use crate::draft_file::DraftFile;
use crate::formats::source::{Content, Format, Unpacked};
use crate::formats::{Notation, text};
use crate::import::{DmnOptions, Foreign, Imported, ModuleOptions, Sample};

/// How far from a DMN file those that it imports are looked for, and among how many files at each step.
const MOST_FOLDERS_UP: usize = 3;
const MOST_SEARCHED: usize = 5_000;

/// Write a model from a Nussknacker scenario, a ZEN graph, a TIBCO decision table or EventFlow module, or DMN
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  rowmatch import scenario.json --out plans --sample events.jsonl"
)]
pub struct Arguments {
    /// The scenario or graph as JSON, or a .sbdt, .rulefunctionimpl, .sbapp or .dmn file, or the editor's .xlsx export
    file: PathBuf,
    /// The folder for the models and their tables
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Events in JSON Lines, to settle the types that the file leaves open
    #[arg(long, value_name = "EVENTS")]
    sample: Option<PathBuf>,
    /// A decision or decision service of a DMN file that is to be in the result; may be repeated
    #[arg(long = "result", value_name = "NAME")]
    results: Vec<String>,
    /// Import only this decision of a DMN file, with those that it requires as its inputs
    #[arg(long, value_name = "NAME", conflicts_with = "results")]
    decision: Option<String>,
    /// The value of a parameter of a .sbapp module; may be repeated
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = parameter)]
    parameters: Vec<(String, String)>,
    /// Import only this operator of a .sbapp module
    #[arg(long = "box", value_name = "NAME")]
    only: Option<String>,
    /// The time zone in which the rules ran [default: UTC]
    #[arg(long, value_name = "ZONE", value_parser = options::timezone)]
    timezone: Option<Tz>,
    /// Replace files that are in the way
    #[arg(long)]
    force: bool,
}

pub fn run(arguments: Arguments) -> Result<(), Stop> {
    let (models, out) = (arguments.models()?, &arguments.out);
    write(&models, out, arguments.force)?;

    let mut outcome = Ok(());
    for Imported { title, files, notes } in &models {
        let path = out.join(&files[0].0);
        tell(&format!("wrote {} from {}", path.display(), text::quoted(title)));
        notes.iter().for_each(|note| tell(&format!("note: {}", text::printable(note.chars()))));
        // A table that has expired is still worth having, to replay the past.
        match crate::model::Model::load_as_of(&path, DateTime::<Utc>::MIN_UTC) {
            Ok(model) => {
                show(model.warnings());
                let periods = model.graph().tables.iter().map(|table| table.period());
                for why in periods.filter_map(|period| period.objection(Utc::now().into())) {
                    tell(&format!("note: {why}; `run --as-of TIME` runs it as of another time"));
                }
            }
            Err(report) => {
                show(&report);
                outcome = Err(Stop::Failed);
            }
        }
    }
    outcome
}

impl Arguments {
    fn models(&self) -> Result<Vec<Imported>, Stop> {
        let Arguments { file, sample, results, decision, parameters, only, timezone, .. } = self;
        let (format, bytes) = unpack(file).map_err(|error| unreadable(file, error))?;
        let source = if format == Some(Format::Xlsx) { Ok("") } else { str::from_utf8(&bytes) };
        let source = source.map_err(|_| format!("{} is not text in UTF-8", file.display()))?;
        let origin = &file.display().to_string();
        let kind = format.is_none().then(|| Foreign::of(origin, source));
        let (is_module, is_dmn) = (kind == Some(Foreign::Module), kind == Some(Foreign::Dmn));
        let is_scenario = matches!(kind, Some(Foreign::Zen | Foreign::Nussknacker));
        for (is_misplaced, why) in [
            (
                !is_module && (only.is_some() || !parameters.is_empty()),
                "--param and --box are for .sbapp files",
            ),
            (!is_dmn && decision.is_some(), "--decision is for DMN files"),
            (!is_dmn && !results.is_empty(), "--result is for DMN files"),
            (
                !is_scenario && !is_dmn && sample.is_some(),
                "--sample is for Nussknacker, ZEN and DMN",
            ),
        ] {
            if is_misplaced {
                return Err(why.into());
            }
        }
        let Some(kind) = kind else {
            return Ok(vec![crate::editor::import_workbook(origin, &bytes)?]);
        };
        let sample = &sample.as_deref().map(read_sample).transpose()?.unwrap_or_default();
        let (open, timezone) = (&|name: &str| read_import(file, name), *timezone);
        let module = ModuleOptions { parameters, only: only.as_deref(), timezone, open };
        let (decision, neighbours) = (decision.as_deref(), &neighbours);
        let dmn = DmnOptions { results, decision, sample, timezone, neighbours };
        Ok(kind.read(origin, source, module, dmn)?)
    }
}

/// Writes nothing if that would lose a file's content.
fn write(models: &[Imported], folder: &Path, force: bool) -> Result<(), Stop> {
    let files = || {
        models.iter().flat_map(|model| &model.files).map(|(name, text)| (folder.join(name), text))
    };
    let differs = |(path, text): &(PathBuf, &String)| {
        path.exists() && fs::read(path).ok().as_deref() != Some(text.as_bytes())
    };
    if let Some((path, _)) = files().find(differs).filter(|_| !force) {
        return Err(format!(
            "{} exists; choose another --out, or pass --force to replace it",
            path.display()
        )
        .into());
    }
    fs::create_dir_all(folder)
        .map_err(|error| Stop::unwritable(&folder.display().to_string(), error))?;
    let drafts = files().map(|(path, text)| DraftFile::holding(&path, text.as_bytes()));
    Ok(DraftFile::complete_all(&drafts.collect::<Result<Vec<_>, _>>()?)?)
}

fn parameter(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write NAME=VALUE")?;
    Ok((name.trim().into(), value.into()))
}

/// The text of a file that `module` names: beside it, or by its path from an enclosing folder.
fn read_import(module: &Path, name: &str) -> Option<Result<String, String>> {
    let (module, name) = (std::path::absolute(module).ok()?, Path::new(name));
    let beside = module.with_file_name(name.file_name()?);
    let by_path =
        module.ancestors().skip(1).filter(|_| name.is_relative()).map(|folder| folder.join(name));
    let path = by_path.chain([beside]).find(|path| path.is_file())?;
    let text = unpack(&path).and_then(|(_, bytes)| io::read_to_string(&bytes[..]));
    Some(text.map_err(|error| error.to_string()))
}

/// The file at `location`, and then the DMN files in and under the folders around `file`.
fn neighbours(file: &str, location: &str) -> Box<dyn Iterator<Item = (String, String)>> {
    let folder = Path::new(file).parent().unwrap_or(Path::new("")).to_owned();
    let stated = folder.join(location);
    let enclosing = std::iter::successors(Some(folder.join(".")), |it| Some(it.join("..")));
    let around =
        enclosing.take(MOST_FOLDERS_UP + 1).flat_map(|folder| under(folder).take(MOST_SEARCHED));
    let is_dmn = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        name.ends_with(".dmn") || (name.contains(".dmn") && name.ends_with(".xml"))
    };
    let paths = [stated].into_iter().chain(around.filter(is_dmn)).filter(|path| path.is_file());
    Box::new(paths.filter_map(|path| {
        let text = unpack(&path).and_then(|(_, bytes)| io::read_to_string(&bytes[..])).ok()?;
        Some((PathBuf::from_iter(path.components()).display().to_string(), text))
    }))
}

/// What is in a folder and its visible folders, the nearest first.
fn under(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    let mut pending = VecDeque::from([(folder, true)]);
    std::iter::from_fn(move || {
        let (path, is_folder) = pending.pop_front()?;
        let entries =
            is_folder.then(|| fs::read_dir(&path)).into_iter().flatten().flatten().flatten();
        let visible = entries.filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
        let inside = visible.map(|it| (it.path(), it.file_type().is_ok_and(|kind| kind.is_dir())));
        pending.extend(BTreeSet::from_iter(inside));
        Some(path)
    })
}

fn read_sample(path: &Path) -> Result<Sample, Stop> {
    let source =
        fs::File::open(path).and_then(|it| Unpacked::open(Box::new(it), &Notation::default()));
    let bytes = BufReader::new(source.map_err(|error| unreadable(path, error))?.bytes);
    let misread = |why| format!("{} is not JSON Lines of events: {why}", path.display()).into();
    Sample::read(bytes).map_err(misread)
}

fn unpack(path: &Path) -> io::Result<(Option<Format>, Vec<u8>)> {
    Content::read(path)?.unpack(&Notation::default())
}

fn unreadable(path: &Path, error: io::Error) -> Stop {
    format!("cannot read {}: {error}", path.display()).into()
}
