//! The Decision Table operator, whose rules are in a file of their own.

use super::Module;
use super::operators::{Operator, Settings, Step, expect_only};
use crate::import::rule_table::Draft;
use crate::import::tibco;
use crate::import::xml::Element;

/// The `type` of its box.
pub const KIND: &str = "decision-table";

/// The rules that `operator` loads when it starts, or what stands in the way.
pub fn rules(operator: &Operator<'_>, module: &Module<'_>) -> Result<Draft, String> {
    let mut settings = Settings::of(operator.element);
    settings.take("ams-server-secure-channel");
    if settings.flag("load-from-ams")? | settings.flag("use-ads")? {
        return Err("it loads its rules from a server; import the table's own file".into());
    }
    if settings.flag("emit-non-matching-tuples")? {
        return Err(
            "`emit-non-matching-tuples` is on; turn it off, and use the step's port `unmatched`"
                .into(),
        );
    }
    let file = settings.take("default-rule-file").ok_or("it has no `default-rule-file`")?;
    let file = module.parameters.fill(file)?;
    settings.finish()?;
    expect_only(operator.element, &["input", "output", "schema"])?;

    let in_file = |why: String| format!("in its rule file `{file}`, {why}");
    let xml = (module.open)(&file).ok_or_else(|| format!("its rule file `{file}` is missing"))?;
    let draft = tibco::read(&Element::parse(&xml.map_err(in_file)?).map_err(in_file)?);
    if !draft.refusals.is_empty() {
        return Err(in_file(draft.refusals[..draft.refusals.len().min(10)].join("; ")));
    }
    let declared = module.definitions.declared(operator.element).transpose()?;
    let mut declared = declared.iter().flatten();
    match declared.find(|field| draft.table.actions.iter().all(|action| action.name != field.name))
    {
        Some(field) => Err(in_file(format!("no column gives the action `{}`", field.name))),
        None => Ok(draft),
    }
}

/// A step that adds each result to the event, as the field `action`.
pub fn step(operator: &Operator<'_>, module: &Module<'_>) -> Result<Step, String> {
    let draft = rules(operator, module)?;
    let position = module.operators.iter().position(|other| std::ptr::eq(other, operator));
    let stem = operator.name.replace(|c: char| !c.is_alphanumeric(), "_");
    let file = format!("{stem}-{}.csv", position.unwrap_or_default() + 1);
    let (mut keys, csv) = draft.write(&file);
    keys.insert("type".into(), "rules".into());
    keys.insert("into".into(), "action".into());
    // StreamBase drops a tuple that fires no rule.
    keys.insert("unmatched".into(), "drop".into());
    Ok(Step { keys, ports: vec![String::new()], expressions: Vec::new(), files: vec![(file, csv)] })
}
