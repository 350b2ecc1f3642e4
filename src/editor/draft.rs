//! The model as the page has it.

use chrono::Utc;
use serde::Deserialize;

use super::Refusal;
use super::amend::{Change, amend};
use super::settings::{Key, Purpose, Settings, TableFile};
use super::table::{Edited, Edits, Misfit};
use super::workspace::Workspace;
use crate::model::{Bundle, Survey};

/// A draft as the page sends it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Sent {
    text: String,
    /// What has been changed since the page had that text.
    #[serde(default)]
    changes: Vec<Change>,
    #[serde(default)]
    tables: Vec<Edits>,
    /// Whether tables that it does not have yet are wanted without their rows.
    #[serde(default)]
    is_preview: bool,
}

/// The text of the model file, and the tables that this names.
pub struct Draft<'w> {
    pub workspace: &'w Workspace,
    pub text: String,
    pub tables: Vec<Edited>,
    /// The path of each section that has a table, and the position of that.
    readers: Vec<(Vec<Key>, usize)>,
    /// The positions of the tables that the page does not have.
    pub opened: Vec<usize>,
}

impl<'w> Draft<'w> {
    /// A table that the text no longer names is left out, so its edits are never written.
    pub fn new(workspace: &'w Workspace, sent: Sent) -> Result<Draft<'w>, Refusal> {
        let text = amend(&sent.text, &sent.changes)?;
        let edited = |edits: Edits| Edited::new(workspace.source(&edits.source)?, edits);
        let mut offered = sent.tables.into_iter().map(edited).collect::<Result<Vec<_>, _>>()?;
        let (mut tables, mut readers, mut opened) = (Vec::<Edited>::new(), Vec::new(), Vec::new());
        for (section, named) in Settings::parse(&text).iter().flat_map(Settings::table_files) {
            let is_it = |table: &Edited| is_named(table, &named, workspace);
            // A text file is one table, which the first section to name it says how to read.
            let is_shared = |table: &Edited| table.file == named.file && table.is_writable();
            let known = tables.iter().position(|table| is_shared(table) || is_it(table));
            if let (None, Some(at)) = (known, offered.iter().position(is_it)) {
                tables.push(offered.remove(at));
            } else if known.is_none() {
                let source = workspace.open_table(&named, None);
                if source.stamp.is_none()
                    && matches!(named.purpose, Purpose::List | Purpose::Examples)
                {
                    continue;
                }
                opened.push(tables.len());
                tables.push(Edited::unedited(source, !sent.is_preview));
            }
            readers.push((section.path, known.unwrap_or(tables.len() - 1)));
        }
        Ok(Draft { workspace, text, tables, readers, opened })
    }

    /// The table of the section at `path`.
    pub fn table_at(&self, path: &[Key]) -> Option<&Edited> {
        self.readers.iter().find(|reader| reader.0 == path).map(|&(_, at)| &self.tables[at])
    }

    /// The files that saving would leave, and the cells that those cannot hold.
    pub fn bundle(&self) -> (Bundle, Vec<Misfit>) {
        let (mut bundle, mut misfits) = (Bundle::new(&self.workspace.name, &self.text), Vec::new());
        for (name, content) in self.workspace.other_files(&self.text) {
            bundle.insert(name, content);
        }
        for table in &self.tables {
            let (content, of_table) = table.encoded();
            misfits.extend(of_table);
            match table.unreadable().filter(|_| content.is_empty()) {
                Some(why) => misfits.push((table.file.as_str().into(), why.to_owned())),
                None => bundle.insert(&table.file, content),
            }
        }
        (bundle, misfits)
    }

    /// What the engine makes of those files.
    pub fn survey(&self) -> Survey {
        let (mut bundle, misfits) = self.bundle();
        let mut survey = bundle.survey(Utc::now());
        misfits.into_iter().for_each(|(place, message)| survey.report.error(place, message));
        survey
    }
}

/// Whether `table` is the one that a section has `named`.
fn is_named(table: &Edited, named: &TableFile, workspace: &Workspace) -> bool {
    let is_its_sheet = |sheet: &String| match named.settings.get("sheet") {
        Some(stated) => stated.to_lowercase() == sheet.to_lowercase(),
        None => workspace.open_table(named, None).sheet.as_ref() == Some(sheet),
    };
    let is_read_alike =
        || table.source.is_read_as(named) && table.source.sheet.iter().all(is_its_sheet);
    table.file == named.file && (table.is_copy() || is_read_alike())
}
