//! A filter without a model file.

use chrono_tz::Tz;
use rowmatch_ir::graph::TableKind;
use rowmatch_ir::{Field, Program};

use crate::check::{self, Dialect, Inference, Scope};
use crate::diagnostic::{Report, Severity};
use crate::formats::events::Sample;
use crate::model::ModelTable;
use crate::model::{Declarations, Model, Sources, filter, heading};

/// What messages call a predicate.
const ORIGIN: &str = "--where";

pub struct FilterDraft {
    predicates: Vec<String>,
    non_matching: bool,
    dialect: Dialect,
    timezone: Tz,
    inference: Inference,
}

impl FilterDraft {
    /// Infers what it can without events.
    pub fn new(
        predicates: &[String],
        non_matching: bool,
        dialect: Dialect,
        timezone: Tz,
    ) -> Result<FilterDraft, Report> {
        let (predicates, inference) = (predicates.to_vec(), Inference::default());
        let mut draft = FilterDraft { predicates, non_matching, dialect, timezone, inference };
        for predicate in &draft.predicates {
            check::infer(predicate, &draft.scope(&[]))
                .map_err(|error| Report::of_text(ORIGIN, predicate, [error]))?;
        }
        draft.fit(&Sample::default());
        Ok(draft)
    }

    /// The fields that the predicates read.
    pub fn input(&self) -> &[Field] {
        &self.inference.input
    }

    /// Settles the types that the predicates leave open.
    pub fn fit(&mut self, sample: &Sample) {
        // Each is on a line of its own, since it may end in a comment.
        let any = format!("({}\n)", self.predicates.join("\n) or ("));
        self.inference = check::infer(&any, &self.scope(&sample.fields)).unwrap_or_default();
    }

    fn scope<'a>(&self, input: &'a [Field]) -> Scope<'a> {
        Scope { dialect: self.dialect, timezone: self.timezone, ..Scope::new(input) }
    }

    /// The filter with the types as they stand.
    pub fn model(&self) -> Result<Model, Report> {
        let (mut report, mut program, mut ports) =
            (Report::default(), Program::default(), Vec::new());
        for source in &self.predicates {
            let (severity, problems) =
                match check::condition(source, &self.scope(self.input()), &mut program) {
                    Ok(predicate) => {
                        ports.push(predicate);
                        (
                            Severity::Warning,
                            Vec::from_iter(filter::never_true(source, predicate, &program)),
                        )
                    }
                    Err(errors) => (Severity::Error, errors),
                };
            problems
                .into_iter()
                .for_each(|problem| report.in_text(severity, ORIGIN, source, problem));
        }
        if ports.len() < self.predicates.len() {
            return Err(report);
        }
        super::warn_of_guesses(&self.inference, ORIGIN, &mut report);
        let ruleset = filter::assemble(self.input().to_vec(), program, ports, self.non_matching);
        let ports = (1..=ruleset.predicates.len()).map(|number| number.to_string()).collect();
        let (input, timezone) = (self.input().to_vec(), self.timezone);
        let declared = Declarations { input, timezone, ..Declarations::default() };
        let sources = Sources { declared, dialect: self.dialect, texts: self.predicates.clone() };
        let table = ModelTable::new(ruleset, TableKind::Filter(ports), sources);
        Ok(Model::without_file(table, report))
    }

    /// The model file that says the same.
    pub fn to_toml(&self) -> String {
        let input =
            self.input().iter().map(|field| (field.name.clone(), field.ty.to_string().into()));
        let mut filter = toml::Table::new();
        let named = (self.dialect != Dialect::StreamBase).then(|| self.dialect.name());
        filter.extend(named.map(|name| ("dialect".into(), name.into())));
        filter.insert("predicates".into(), self.predicates.clone().into());
        filter.insert("non_matching".into(), self.non_matching.into());
        let mut model = heading(Some(self.timezone).filter(|&zone| zone != Tz::UTC));
        model.insert("input".into(), input.collect::<toml::Table>().into());
        model.insert("filter".into(), filter.into());
        model.to_string()
    }
}
