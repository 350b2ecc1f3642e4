//! All that can be learnt of a model, valid or not. An editor needs more than its errors.

use chrono::{DateTime, Utc};
use rowmatch_ir::Field;

use super::document::Trace;
use super::{Bundle, Model};
use crate::check::Scope;
use crate::diagnostic::{Report, Severity};

/// The most bad cells of one column that are listed, and so counted.
const MOST_LISTED: usize = 1_000_000;

pub(crate) struct Survey {
    model: Option<Model>,
    /// What `rowmatch check` reports.
    pub report: Report,
    trace: Trace,
}

impl Bundle {
    /// Reads the model as of `time`.
    pub(crate) fn survey(&mut self, time: DateTime<Utc>) -> Survey {
        let now = &|_| time;
        let (mut trace, mut document) = (Trace::default(), self.document(now));
        (document.report, document.trace) = (Report::listing(MOST_LISTED), Some(&mut trace));
        let (model, report) = match Model::read(document) {
            Ok(model) => {
                let mut report = model.warnings().clone();
                model.review().problems().iter().for_each(|problem| report.add(problem.clone()));
                let mistakes = model.examples().err().unwrap_or_default();
                mistakes.problems().iter().for_each(|mistake| report.add(mistake.clone()));
                (Some(model), report)
            }
            Err(report) => (None, report),
        };
        Survey { model, report, trace }
    }
}

impl Survey {
    /// The model, or one table or filter of it as a model of its own, or else its first error.
    pub fn model(&self, step: Option<&str>) -> Result<Model, String> {
        let model = self.model.as_ref().ok_or_else(|| {
            let first = self.report.problems().iter().find(|it| it.severity == Severity::Error);
            first.map(|problem| problem.diagnostic.message.clone()).unwrap_or_default()
        })?;
        match step {
            Some(name) => model.step(name).ok_or_else(|| format!("there is no table `{name}`")),
            None => Ok(model.clone()),
        }
    }

    /// The names that the input or step of this name has to work with, as far as they are known.
    pub fn scope(&self, name: &str) -> Scope<'_> {
        let inputs = self.trace.inputs.iter().map(|(name, declared)| (name, declared));
        let steps = self.trace.steps.iter().map(|(name, sources)| (name, &sources.declared));
        let found = inputs.chain(steps).find(|&(known, _)| known == name);
        found.map_or(Scope::new(&[]), |(_, declared)| declared.scope(None))
    }

    /// The scope of every input, step and table.
    pub fn scopes(&self) -> impl Iterator<Item = Scope<'_>> {
        let inputs = self.trace.inputs.iter().map(|(_, declared)| declared);
        let steps = self.trace.steps.iter().map(|(_, sources)| &sources.declared);
        inputs.chain(steps).map(|declared| declared.scope(None))
    }

    /// The role, name and type of each part of a decision that has no mistake.
    pub fn definitions(&self) -> &[(&'static str, Field)] {
        &self.trace.definitions
    }

    /// The role and name of each part of a decision, and the names that it refers to.
    pub fn mentions(&self) -> &[(&'static str, String, Vec<String>)] {
        &self.trace.mentions
    }

    /// The streams that a step reads.
    pub fn sources(&self, step: &str) -> Vec<&str> {
        let edges = self.trace.edges.iter().filter(|(_, to)| to == step);
        edges.map(|(from, _)| from.as_str()).collect()
    }
}
