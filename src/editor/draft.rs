//! The model as the page has it.

use chrono::Utc;
use serde::Deserialize;

use super::Refusal;
use super::table::{Edited, Edits, Misfit};
use super::workspace::Workspace;
use crate::model::{Bundle, Survey};

/// The text of the model file, and its tables as edits of those that were opened.
#[derive(Deserialize)]
pub struct Draft {
    pub text: String,
    tables: Vec<Edits>,
}

impl Draft {
    pub fn tables(&self, workspace: &Workspace) -> Result<Vec<Edited<'_>>, Refusal> {
        self.tables
            .iter()
            .map(|edits| Edited::new(workspace.source(&edits.source)?, edits))
            .collect()
    }

    /// The files that saving would write, and the cells that those cannot hold.
    pub fn bundle(&self, workspace: &Workspace) -> Result<(Bundle, Vec<Misfit>), Refusal> {
        let (mut bundle, mut misfits) = (workspace.bundle(&self.text), Vec::new());
        for table in self.tables(workspace)? {
            let (content, of_table) = table.encoded();
            bundle.insert(table.file, content);
            misfits.extend(of_table);
        }
        Ok((bundle, misfits))
    }

    /// What the engine makes of those files.
    pub fn survey(&self, workspace: &Workspace) -> Result<Survey, Refusal> {
        let (mut bundle, misfits) = self.bundle(workspace)?;
        let mut survey = bundle.survey(Utc::now());
        for (place, message) in misfits.into_iter().take(survey.report.most_listed()) {
            survey.report.error(place, message);
        }
        Ok(survey)
    }
}
