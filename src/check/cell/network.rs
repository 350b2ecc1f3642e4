//! Cells such as `10.0.0.0/8`, in a column of addresses.

use rowmatch_grammar::cell::{Operand, unquote};
use rowmatch_ir::{Comparison, Kind, Network};

use super::form::Form;
use super::resolve::Resolver;
use crate::diagnostic::Diagnostic;

impl Resolver<'_, '_> {
    /// The form of `operand`, or of its opposite, if it is a network or a range with a dash.
    pub fn network(
        &mut self,
        operand: Operand<'_>,
        wanted: bool,
    ) -> Result<Option<Form>, Diagnostic> {
        let term = self.subject;
        if self.builder.kind(term) != Kind::Ip || !operand.text.contains(['/', '-', '\u{2013}']) {
            return Ok(None);
        }
        let Network { first, last } = match read(operand.text) {
            Ok(network) => network,
            Err(_) if self.is_term(operand) => return Ok(None),
            Err(why) => return Err(Diagnostic::new(operand.span(), why)),
        };
        self.constants.extend([first, last].map(rowmatch_ir::Value::Ip));
        let ends = [Comparison::GreaterOrEqual, Comparison::LessOrEqual];
        let ends = ends.map(|comparison| Form::Compare { term, comparison, wanted });
        Ok(Some(Form::Junction(wanted, ends.into())))
    }
}

/// Reads an operand, which may be in quotes.
pub fn read(text: &str) -> Result<Network, String> {
    unquote(text).unwrap_or(text.into()).parse()
}
