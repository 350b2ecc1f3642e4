//! The targets of the importers. What one writes is loaded and run in turn.

use std::iter::empty;

use rowmatch::Bundle;
use rowmatch::import::{self, DmnOptions, Imported, ModuleOptions, Sample};

use crate::agreement::{of_bundle, shown};

/// A Nussknacker scenario.
pub fn nussknacker(json: &str) -> Option<()> {
    shown(import::nussknacker("scenario", json, &[], None))?.into_iter().try_for_each(run)
}

/// A TIBCO decision table or a DMN file.
pub fn decision_table(xml: &str) -> Option<()> {
    let (sample, neighbours) = (&Sample::default(), &|_: &str, _: &str| Box::new(empty()) as _);
    let options = DmnOptions { results: &[], decision: None, sample, timezone: None, neighbours };
    run(shown(import::decision_table("table", xml, options))?)
}

/// A StreamBase module, and after a line of `---` the text of every file that it names.
pub fn sbapp(input: &str) -> Option<()> {
    let (xml, named) = input.split_once("\n---\n").unwrap_or((input, input));
    let open = &|_: &str| Some(Ok(named.to_owned()));
    let options = ModuleOptions { parameters: &[], only: None, timezone: None, open };
    run(shown(import::sbapp("module", xml, options))?)
}

/// A ZEN graph, which is also every graph that it names, and after a line of `---` a sample.
pub fn zen(input: &str) -> Option<()> {
    let (json, events) = input.split_once("\n---\n").unwrap_or((input, ""));
    let sample = import::Sample::read(events.as_bytes()).ok()?;
    run(shown(import::zen("graph", json, &sample, None, &|_| Some(Ok(json.to_owned()))))?)
}

fn run(Imported { files, .. }: Imported) -> Option<()> {
    let mut bundle = Bundle::new(&files[0].0, &files[0].1);
    files.into_iter().for_each(|(name, text)| bundle.insert(name, text));
    of_bundle(bundle)
}
