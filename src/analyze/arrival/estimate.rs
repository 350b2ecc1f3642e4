//! What is known of a value in one case, why, and what to ask to learn more.

use std::rc::Rc;

use rowmatch_ir::{Context, Type, Value};

use super::case::{Causes, Question};
use super::range::Range;

#[derive(Clone)]
pub struct Estimate<'v> {
    pub range: Range<'v>,
    /// The fields of a record or the elements of a list, where only some is known of them.
    pub parts: Option<Rc<[Part<'v>]>>,
    /// The choices that the range depends on.
    pub causes: Causes,
    /// Those that only some of the parts depend on, and so whatever is made of the whole.
    pub causes_of_parts: Causes,
    /// What would narrow the range.
    pub narrower: Option<Question>,
    /// What would show whether evaluation fails, as a lookup or a null can make it.
    pub safer: Option<Question>,
}

#[derive(Clone)]
pub struct Part<'v> {
    pub estimate: Estimate<'v>,
    /// Whether it is sure to be there, which an element need not be.
    pub is_sure: bool,
}

impl<'v> From<Range<'v>> for Estimate<'v> {
    fn from(range: Range<'v>) -> Self {
        Estimate { range, parts: None, causes: 0, causes_of_parts: 0, narrower: None, safer: None }
    }
}

impl<'v> From<Value<'v>> for Estimate<'v> {
    fn from(value: Value<'v>) -> Self {
        Range::of(value).into()
    }
}

impl<'v> Estimate<'v> {
    pub fn any(ty: &Type) -> Self {
        Range::any(ty).into()
    }

    pub fn record(fields: impl Iterator<Item = Estimate<'v>>, context: &'v Context) -> Self {
        let parts = fields.map(|estimate| Part { estimate, is_sure: true });
        Estimate::whole(parts.collect(), Value::Record, context)
    }

    pub fn list(elements: Vec<Part<'v>>, context: &'v Context) -> Self {
        Estimate::whole(elements, Value::List, context)
    }

    fn whole(
        mut parts: Vec<Part<'v>>,
        make: fn(&'v [Value<'v>]) -> Value<'v>,
        context: &'v Context,
    ) -> Self {
        if let Some(failed) = parts.iter().find(|it| it.is_sure && it.estimate.fails()) {
            return failed.estimate.clone();
        }
        let known = |part: &Part<'v>| part.estimate.range.value().filter(|_| part.is_sure);
        let values: Option<Vec<_>> = parts.iter().map(known).collect();
        let value = values.and_then(|values| context.copy(&values).ok()).map(make);
        let whole = Estimate::from(Range::between([value; 2]));
        let whole = parts.iter().fold(whole, |whole, part| whole.given(&part.estimate));
        parts.retain(|part| !part.estimate.fails());
        Estimate { parts: Some(parts.into()), ..whole }
    }

    /// Whether evaluation is sure to fail.
    pub fn fails(&self) -> bool {
        self.range.is_empty()
    }

    /// The same, as something that follows from `other`.
    pub fn given(self, other: &Estimate<'_>) -> Self {
        let narrower = Question::best(self.narrower, other.narrower);
        Estimate { causes: self.causes | other.all_causes(), narrower, ..self.after(other) }
            .settled()
    }

    pub fn all_causes(&self) -> Causes {
        self.causes | self.causes_of_parts
    }

    /// The same, once `other` has been evaluated.
    pub fn after(self, other: &Estimate<'_>) -> Self {
        Estimate { safer: Question::best(self.safer, other.safer), ..self }
    }

    /// The same, as something that is only evaluated for some values of `test`.
    pub fn depending_on(self, test: &Estimate<'_>) -> Self {
        Estimate { safer: self.safer.map(|own| test.narrower.unwrap_or(own)), ..self }
    }

    /// Another range, for the same reasons.
    pub fn with(&self, range: Range<'v>) -> Self {
        Estimate { range, parts: None, ..*self }.settled()
    }

    fn settled(self) -> Self {
        Estimate { narrower: self.narrower.filter(|_| self.range.value().is_none()), ..self }
    }

    /// The one or the other.
    pub fn or(self, other: Estimate<'v>) -> Self {
        let parts = match (self.range.ends, other.range.ends) {
            (_, None) => self.parts.clone(),
            (None, _) => other.parts.clone(),
            _ => None,
        };
        Estimate { range: self.range.or(other.range), parts, ..self }.given(&other)
    }

    /// A field of this record, which is taken not to be null.
    pub fn field(&self, at: usize, ty: &Type) -> Self {
        let own = match (&self.parts, self.range.without_null().value()) {
            _ if self.range.ends.is_none() => Range::EMPTY.into(),
            (Some(parts), _) => parts[at].estimate.clone(),
            (_, Some(Value::Record(values))) => values[at].into(),
            _ => Estimate::any(ty),
        };
        let narrower = own.narrower.or(self.narrower.filter(|_| self.parts.is_none()));
        let of_record = if self.parts.is_some() { self.causes } else { self.all_causes() };
        Estimate { causes: own.causes | of_record, narrower, ..own.after(self) }.settled()
    }

    /// The elements that this list may have, if they are known.
    pub fn elements(&self) -> Option<Rc<[Part<'v>]>> {
        self.parts.clone().or_else(|| {
            let Value::List(items) = self.range.without_null().value()? else { return None };
            Some(items.iter().map(|&it| Part { estimate: it.into(), is_sure: true }).collect())
        })
    }
}
