//! All that can be learnt of a model, valid or not. An editor needs more than its errors.

use std::sync::Arc;

use chrono::{DateTime, Utc};
use rowmatch_ir::Ruleset;

use super::document::Trace;
use super::{Bundle, Loaded, Model, Section, flow};
use crate::Flow;
use crate::check::Scope;
use crate::diagnostic::{Report, Severity};
use crate::flow::Action;

/// The most bad cells of one column that are listed.
const MOST_LISTED: usize = 1000;

pub(crate) struct Survey {
    loaded: Option<Loaded>,
    /// What `rowmatch check` reports.
    pub report: Report,
    pub is_flow: bool,
    trace: Trace,
}

impl Bundle {
    /// Reads the model, or the flow, as of `time`.
    pub(crate) fn survey(&mut self, time: DateTime<Utc>) -> Survey {
        let now = &|_| time;
        let root = self.document(now).parse();
        let is_flow = root.is_some_and(|root| flow::is_flow(&Section::root(&root)));
        let (mut trace, mut document) = (Trace::default(), self.document(now));
        (document.report, document.trace) = (Report::listing(MOST_LISTED), Some(&mut trace));
        let outcome = match is_flow {
            true => Flow::read(document).map(Loaded::Flow),
            false => Model::read(document).map(Loaded::Rules),
        };
        let (loaded, report) = match outcome {
            Ok(loaded) => {
                let (mut report, review) = match &loaded {
                    Loaded::Rules(model) => (model.warnings().clone(), model.review()),
                    Loaded::Flow(flow) => (flow.warnings().clone(), flow.review()),
                };
                review.problems().iter().for_each(|problem| report.add(problem.clone()));
                // A model runs in spite of mistakes in its examples.
                if let Loaded::Rules(model) = &loaded
                    && let Err(mistakes) = model.examples()
                {
                    for mut mistake in mistakes.problems().iter().cloned() {
                        mistake.severity = Severity::Warning;
                        report.add(mistake);
                    }
                }
                (Some(loaded), report)
            }
            Err(report) => (None, report),
        };
        Survey { loaded, report, is_flow, trace }
    }
}

impl Survey {
    /// The model, or else its first error.
    pub fn loaded(&self) -> Result<&Loaded, String> {
        self.loaded.as_ref().ok_or_else(|| {
            let first = self.report.problems().iter().find(|it| it.severity == Severity::Error);
            first.map(|problem| problem.diagnostic.message.clone()).unwrap_or_default()
        })
    }

    /// The names that the input or step of this name has to work with, as far as they are known.
    pub fn scope(&self, name: &str) -> Scope<'_> {
        let inputs = self.trace.inputs.iter().map(|(name, declared)| (name, declared));
        let steps = self.trace.steps.iter().map(|(name, sources)| (name, &sources.declared));
        let found = inputs.chain(steps).find(|&(known, _)| known == name);
        found.map_or(Scope::new(&[]), |(_, declared)| declared.scope(None))
    }

    /// The model, or else one table or filter of the flow as a model of its own.
    pub fn model(&self, step: Option<&str>) -> Result<Model, String> {
        match self.loaded()? {
            Loaded::Rules(model) => Ok(model.clone()),
            Loaded::Flow(flow) => step.and_then(|name| self.step(flow, name)).ok_or_else(|| {
                format!("the flow has no table or filter `{}`", step.unwrap_or_default())
            }),
        }
    }

    fn step(&self, flow: &Flow, name: &str) -> Option<Model> {
        let node = flow.nodes.iter().find(|node| node.name == name)?;
        let (_, sources) = self.trace.steps.iter().find(|(known, _)| known == name)?;
        let model = |ruleset: &Arc<Ruleset>| Model::new(ruleset.clone(), sources.clone());
        Some(match &node.action {
            Action::Filter(ruleset) => {
                let port = |&stream: &usize| flow.streams[stream].name[name.len() + 1..].to_owned();
                Model { ports: node.ports.iter().map(port).collect(), ..model(ruleset) }
            }
            Action::Match(ruleset) => {
                let placed = flow.tables.iter().filter(|it| Arc::ptr_eq(&it.ruleset, ruleset));
                Model { tables: placed.cloned().collect(), ..model(ruleset) }
            }
            Action::Rules(table) => Model { rules: Some(table.clone()), ..model(&table.ruleset) },
            _ => return None,
        })
    }

    /// The streams that a step reads.
    pub fn sources(&self, step: &str) -> Vec<&str> {
        let edges = self.trace.edges.iter().filter(|(_, to)| to == step);
        edges.map(|(from, _)| from.as_str()).collect()
    }
}
