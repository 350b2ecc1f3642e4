//! All that can be learnt of a model, valid or not. An editor needs more than its errors.

use chrono::{DateTime, Utc};

use super::document::Trace;
use super::{Bundle, Model, Section, flow};
use crate::check::Scope;
use crate::diagnostic::{Report, Severity};

/// The most bad cells of one column that are listed.
const MOST_LISTED: usize = 1000;

pub(crate) struct Survey {
    model: Option<Model>,
    /// What `rowmatch check` reports.
    pub report: Report,
    pub is_flow: bool,
    trace: Trace,
}

impl Bundle {
    /// Reads the model as of `time`.
    pub(crate) fn survey(&mut self, time: DateTime<Utc>) -> Survey {
        let now = &|_| time;
        let root = self.document(now).parse();
        let is_flow = root.is_some_and(|root| flow::is_flow(&Section::root(&root)));
        let (mut trace, mut document) = (Trace::default(), self.document(now));
        (document.report, document.trace) = (Report::listing(MOST_LISTED), Some(&mut trace));
        let (model, report) = match Model::read(document) {
            Ok(model) => {
                let mut report = model.warnings().clone();
                model.review().problems().iter().for_each(|problem| report.add(problem.clone()));
                // A model runs in spite of mistakes in its examples.
                for mut mistake in
                    model.examples().err().iter().flat_map(|it| it.problems().to_vec())
                {
                    mistake.severity = Severity::Warning;
                    report.add(mistake);
                }
                (Some(model), report)
            }
            Err(report) => (None, report),
        };
        Survey { model, report, is_flow, trace }
    }
}

impl Survey {
    /// The model, or one table or filter of it as a model of its own, or else its first error.
    pub fn model(&self, step: Option<&str>) -> Result<Model, String> {
        let model = self.model.as_ref().ok_or_else(|| {
            let first = self.report.problems().iter().find(|it| it.severity == Severity::Error);
            first.map(|problem| problem.diagnostic.message.clone()).unwrap_or_default()
        })?;
        match step.filter(|_| self.is_flow) {
            Some(name) => {
                model.step(name).ok_or_else(|| format!("the flow has no table or filter `{name}`"))
            }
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

    /// The streams that a step reads.
    pub fn sources(&self, step: &str) -> Vec<&str> {
        let edges = self.trace.edges.iter().filter(|(_, to)| to == step);
        edges.map(|(from, _)| from.as_str()).collect()
    }
}
