//! A whole model as one Excel workbook: a sheet for each table, and one with the model file.

use std::path::Path;

use hashbrown::HashMap;
use rust_xlsxwriter::{Color, Format, Workbook, Worksheet, XlsxError};

use super::Refusal;
use super::amend::{Change, amend};
use super::draft::Draft;
use super::settings::{self, NOT_OF_A_COPY, Settings};
use super::table::{Edited, to_csv};
use crate::diagnostic::{Report, Severity};
use crate::formats::Notation;
use crate::import::Imported;
use crate::model::holds_json_lines;
use crate::table::{self, Sheet};

const MODEL_SHEET: &str = "rowmatch model";
/// With a number, a sheet that has the name of a file and then its lines.
const FILE_SHEET: &str = "rowmatch file";
/// Excel's limits.
const MOST_CELL_UNITS: usize = 32_767;
const MOST_NAME_CHARACTERS: usize = 31;

/// The workbook of a model. Its copy of the model calls each table by its sheet, as `SHEET.csv`.
pub(super) fn export(draft: &Draft<'_>) -> Result<Vec<u8>, Refusal> {
    let refuse = |error: XlsxError| format!("cannot export: {error}");
    let settings = Settings::parse(&draft.text)
        .ok_or("the model's source has a syntax error; fix that first")?;
    let (mut workbook, mut names, mut changes) =
        (Workbook::new(), vec![MODEL_SHEET.to_owned()], Vec::new());
    let set = |path, value: &str| Change::Set { path, value: value.into() };
    let mut sheets = HashMap::new();
    for (section, named) in settings.table_files() {
        let table = draft
            .table_at(&section.path)
            .ok_or_else(|| cannot(&named.file, "it does not exist"))?;
        if let Some(why) = table.unreadable() {
            return Err(cannot(&table.file, why));
        }
        if !sheets.contains_key(&table.source.id) {
            let name = sheet_name(table.source.copy().unwrap_or(&table.file), &names);
            let sheet = workbook.add_worksheet().set_name(&name).map_err(refuse)?;
            write_table(sheet, table, &named.notation()).map_err(refuse)?;
            sheets.insert(&table.source.id, format!("{name}.csv"));
            names.push(name);
        }
        if section.as_text().is_some() {
            changes.push(set(section.path, &sheets[&table.source.id]));
            continue;
        }
        changes.push(set(section.path_of("table"), &sheets[&table.source.id]));
        changes.extend(NOT_OF_A_COPY.map(|key| Change::Clear { path: section.path_of(key) }));
        changes.extend(table.new_empty_string().map(|it| set(section.path_of("empty_string"), it)));
    }
    let mut others = Vec::new();
    for (file, bytes) in draft.workspace.other_files(&draft.text) {
        let text =
            String::from_utf8(bytes).map_err(|_| cannot(&file, "it is not text in UTF-8"))?;
        let naming = settings.other_files().into_iter().filter(|it| it.as_text() == Some(&file));
        let mut name = file.clone();
        if holds_json_lines(file.as_ref()) {
            names.push(sheet_name(&file, &names));
            name = format!("{}.jsonl", names[names.len() - 1]);
            changes.extend(naming.map(|it| set(it.path, &name)));
        } else if !is_plain_name(&file) || sheets.values().any(|table| *table == file) {
            return Err(cannot(
                &file,
                "a decision that a flow runs needs files of its own beside it",
            ));
        }
        others.push(format!("{name}\n{text}"));
    }
    write_text(workbook.add_worksheet(), MODEL_SHEET, &amend(&draft.text, &changes)?)
        .map_err(refuse)?;
    for (number, text) in (1..).zip(others) {
        write_text(workbook.add_worksheet(), &format!("{FILE_SHEET} {number}"), &text)
            .map_err(refuse)?;
    }
    Ok(workbook.save_to_buffer().map_err(refuse)?)
}

fn cannot(file: &str, why: &str) -> Refusal {
    format!("cannot export `{file}`: {why}").into()
}

/// Whether a file of this name is in the folder that it is written to.
fn is_plain_name(name: &str) -> bool {
    !name.is_empty() && !name.starts_with('.') && !name.contains(['/', '\\', ':'])
}

/// A name that suits a sheet and a file, and is not `taken`.
fn sheet_name(file: &str, taken: &[String]) -> String {
    let stem = Path::new(file).file_stem().unwrap_or_default().to_string_lossy();
    let letters =
        stem.chars().map(|c| if c.is_alphanumeric() || " -".contains(c) { c } else { '_' });
    let stem: String = letters.take(MOST_NAME_CHARACTERS - 5).collect();
    let numbered = (2..).map(|number| format!("{stem}-{number}"));
    let is_free =
        |name: &String| !taken.iter().any(|other| other.to_lowercase() == name.to_lowercase());
    [stem.clone()].into_iter().chain(numbered).find(is_free).expect("numbers never end")
}

/// A cell is a number only if that reads back as the same text. All others are text, and are
/// formatted as such, so that Excel keeps them text when they are edited.
fn write_table(
    sheet: &mut Worksheet,
    table: &Edited,
    notation: &Notation,
) -> Result<(), XlsxError> {
    let as_text = Format::new().set_num_format("@");
    let heading = as_text.clone().set_bold().set_background_color(Color::RGB(0xEE_EF_FB));
    let header = write_lines(sheet, table.source.title(), &as_text)?;
    for (at, column) in (0..).zip(&table.columns) {
        sheet.write_string_with_format(header, at, &column.name, &heading)?;
    }
    let number = |text: &str| {
        let value: f64 = text.replace(',', ".").parse().ok()?;
        let is_exact = text.len() <= 15 && value.is_finite() && text != "-0";
        (is_exact && notation.with_mark(value.to_string()) == text).then_some(value)
    };
    let mut row = header;
    table.each_row(|texts| {
        row += 1;
        for (at, &text) in (0..).zip(texts).filter(|(_, text)| !text.is_empty()) {
            match number(text) {
                Some(value) => sheet.write_number(row, at, value)?,
                None => sheet.write_string_with_format(row, at, text, &as_text)?,
            };
        }
        if texts.iter().all(|text| text.is_empty()) {
            sheet.write_string(row, texts.len() as u16 + 1, table::BLANK_ROW)?;
        }
        Ok::<(), XlsxError>(())
    })?;
    sheet.set_freeze_panes(header + 1, 0)?.autofit();
    Ok(())
}

fn write_text(sheet: &mut Worksheet, name: &str, text: &str) -> Result<u32, XlsxError> {
    let code = Format::new().set_num_format("@").set_font_name("Consolas");
    write_lines(sheet.set_name(name)?.set_column_width(0, 110)?, text, &code)
}

/// Writes a line in each row, and counts them. One that is too long for a cell goes on in the next.
fn write_lines(sheet: &mut Worksheet, text: &str, format: &Format) -> Result<u32, XlsxError> {
    for (row, mut rest) in (0..).zip(text.lines()) {
        for at in 0.. {
            let part;
            (part, rest) = rest.split_at(rest.floor_char_boundary(MOST_CELL_UNITS));
            if part.is_empty() {
                break;
            }
            sheet.write_string_with_format(row, at, part, format)?;
        }
    }
    Ok(text.lines().count() as u32)
}

pub(super) fn is_export(bytes: &[u8]) -> bool {
    matches!(table::read_lines(bytes, MODEL_SHEET, 1), Ok(Some(_)))
}

/// The model in a workbook that the editor exported, with its tables as CSV files.
///
/// Messages call the workbook `origin`.
pub fn import(origin: &str, bytes: &[u8]) -> Result<Imported, Report> {
    let mut report = Report::default();
    let read_lines = |sheet: &str, most: u32| {
        table::read_lines(bytes, sheet, most).map_err(|why| {
            let mut report = Report::default();
            report.error(origin, why);
            report
        })
    };
    let Some(model) = read_lines(MODEL_SHEET, u32::MAX)? else {
        let why =
            format!("this is no export of `rowmatch edit`, which has a sheet `{MODEL_SHEET}`");
        let help = "`rowmatch init --table` writes a model for any other workbook";
        report.at(Severity::Error, origin, why, Some(help.to_owned()));
        return Err(report);
    };
    let mut files = vec![("model.toml".to_owned(), model)];
    for number in 1.. {
        let Some(text) = read_lines(&format!("{FILE_SHEET} {number}"), u32::MAX)? else { break };
        match text.split_once('\n') {
            Some((name, text)) if is_plain_name(name) && files.iter().all(|(it, _)| it != name) => {
                files.push((name.to_owned(), text.to_owned()));
            }
            _ => report.error(origin, format!("a sheet `{FILE_SHEET}` starts with no free name")),
        }
    }
    for table in settings::table_files(&files[0].1) {
        if files.iter().any(|(name, _)| *name == table.file) {
            continue;
        }
        let Some(name) = table.file.strip_suffix(".csv").filter(|name| is_plain_name(name)) else {
            report.error(origin, format!("the table `{}` is not one of the sheets", table.file));
            continue;
        };
        let notation = Notation { sheet: Some(name.to_owned()), ..table.notation() };
        let wanted: Vec<&str> = table.wanted.iter().map(String::as_str).collect();
        let content = Ok(bytes.to_vec().into());
        let Some(sheet) = Sheet::read(Path::new(origin), content, &wanted, &notation, &mut report)
        else {
            continue;
        };
        let title = read_lines(name, sheet.header_number - 1)?.unwrap_or_default();
        files.push((table.file, format!("\u{feff}{title}{}", to_csv(&sheet, ""))));
    }
    match report.is_empty() {
        true => Ok(Imported { title: origin.to_owned(), files, notes: Vec::new() }),
        false => Err(report),
    }
}
