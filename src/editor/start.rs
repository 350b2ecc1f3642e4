//! How a new model starts: blank, or from a file that the page has sent.

use std::path::Path;

use super::Refusal;
use super::workbook;
use super::workspace::Workspace;
use crate::diagnostic::{Report, Severity};
use crate::formats::Notation;
use crate::formats::source::{Content, Format};
use crate::import::{DmnOptions, Foreign, Imported, ModuleOptions, Sample};
use crate::model::{RulesDraft, RulesSource, heading};

/// The most reasons that are given for refusing a file.
const MOST_REASONS: usize = 5;

/// The text of a new model of this kind.
pub fn blank(workspace: &Workspace, kind: &str) -> Result<String, Refusal> {
    let stem = Path::new(&workspace.name).with_extension("");
    let stem = if stem == Path::new("model") { Path::new("table") } else { &stem };
    let table = toml::Value::from(workspace.free_name(&stem.to_string_lossy()));
    let sections = match kind {
        "rules" => format!("[rules]\ntable = {table}\nconditions = []\n\n[rules.actions]\n"),
        "match" => format!("[match]\ntable = {table}\nwhen = \"\"\n\n[match.columns]\n"),
        "filter" => "[filter]\npredicates = [\"\"]\n".to_owned(),
        "decision" => "[result]\n".to_owned(),
        "flow" => "[outputs]\n".to_owned(),
        _ => return Err(format!("there is no kind of model `{kind}`").into()),
    };
    Ok(format!("{}\n[input]\n\n{sections}", heading(None)))
}

/// Writes the model that `import` or `init --table` makes of a file, and gives its notes.
pub fn from_file(workspace: &Workspace, name: &str, bytes: &[u8]) -> Result<Vec<String>, Refusal> {
    if Path::new(name).file_name().is_none_or(|own| own != name) {
        return Err(format!("`{name}` is no name of a file").into());
    }
    let unpacked = Content::from(bytes.to_vec()).unpack(&Notation::default());
    let (binary, content) = unpacked.map_err(|error| format!("cannot read `{name}`: {error}"))?;
    let text = str::from_utf8(&content).unwrap_or_default();
    let is_table = matches!(Format::of_path(name.as_ref()), Some(Format::Csv | Format::Tsv));
    let mut models = match binary {
        Some(Format::Xlsx) if workbook::is_export(&content) => {
            workbook::import(name, &content).map(|it| vec![it])
        }
        None if !is_table && text.trim_start().starts_with(['{', '[', '<']) => {
            foreign(workspace, name, text)
        }
        _ => return from_sheets(workspace, name, bytes),
    }
    .map_err(|report| reasons(&report, ""))?;
    let notes = models.iter_mut().flat_map(|model| std::mem::take(&mut model.notes)).collect();
    let mut files = models.into_iter().flat_map(|model| model.files);
    let (_, model) = files.next().ok_or_else(|| format!("`{name}` has no rules"))?;
    let files = files.chain([(workspace.name.clone(), model)]);
    workspace.create(files.map(|(name, text)| (name, text.into_bytes())).collect())?;
    Ok(notes)
}

/// The files that it refers to are looked for in the model's folder.
fn foreign(workspace: &Workspace, name: &str, text: &str) -> Result<Vec<Imported>, Report> {
    let beside = |path: &str| {
        let name = Path::new(path).file_name()?.to_str()?;
        Some((name.to_owned(), String::from_utf8(workspace.read(name).ok()??).ok()?))
    };
    let open = &|path: &str| beside(path).map(|(_, text)| Ok(text));
    let neighbours =
        &|_: &str, path: &str| Box::new(beside(path).into_iter()) as Box<dyn Iterator<Item = _>>;
    let module = ModuleOptions { parameters: &[], only: None, timezone: None, open };
    let sample = &Sample::default();
    let dmn = DmnOptions { results: &[], decision: None, sample, timezone: None, neighbours };
    Foreign::of(name, text).read(name, text, module, dmn)
}

/// The file is put beside the model, which names it as its table.
fn from_sheets(workspace: &Workspace, name: &str, bytes: &[u8]) -> Result<Vec<String>, Refusal> {
    let folder = tempfile::tempdir().map_err(|error| error.to_string())?;
    let path = &folder.path().join(name);
    std::fs::write(path, bytes).map_err(|error| error.to_string())?;
    let (notation, has_overlaps) = (&Notation::default(), &crate::analyze::has_overlaps);
    let source = RulesSource {
        path,
        notation,
        settings: Vec::new(),
        sample: &[],
        policy: None,
        has_overlaps,
    };
    let hidden = format!("{}{}", folder.path().display(), std::path::MAIN_SEPARATOR);
    let draft = RulesDraft::new(source).map_err(|report| reasons(&report, &hidden))?;
    let model = draft.to_toml(name).into_bytes();
    workspace.create(vec![(name.to_owned(), bytes.to_vec()), (workspace.name.clone(), model)])?;
    let guesses = draft.guesses().into_iter();
    let guesses =
        guesses.flat_map(|(sheet, all)| all.into_iter().map(move |it| format!("`{sheet}`: {it}")));
    let warnings = draft.warnings.problems().iter().map(|it| it.diagnostic.message.clone());
    Ok(warnings.chain(guesses).collect())
}

/// The first errors of a report, without the `folder` that their files were read in.
fn reasons(report: &Report, folder: &str) -> String {
    let errors = report.problems().iter().filter(|it| it.severity == Severity::Error);
    let lines =
        errors.take(MOST_REASONS).map(|it| format!("{}: {}", it.place, it.diagnostic.message));
    Vec::from_iter(lines).join("\n").replace(folder, "")
}
