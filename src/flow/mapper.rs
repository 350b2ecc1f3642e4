//! A compiled map step.

use rowmatch_ir::{Constant, Expr, Field, Kind, Node, Op, Program, Value};

use super::memory::Memory;
use crate::check::Mapped;
use crate::{CompileError, Engine, Evaluator, EventError, Scratch};

/// Makes a new event. Only the fields that take work pass through generated code.
pub(super) struct Mapper {
    /// Where each field comes from, unless the event stays as it is.
    sources: Option<Vec<Source>>,
    /// Gives a record of the computed fields.
    computed: Option<Evaluator>,
}

enum Source {
    Input(usize),
    Constant(Constant),
    Computed(usize),
}

impl Mapper {
    pub(super) fn new(
        input: &[Field],
        mapped: &Mapped,
        engine: Engine,
    ) -> Result<Mapper, CompileError> {
        let mut program: Program = mapped.program.clone();
        let (mut fields, mut computed) = (Vec::new(), Vec::<Expr>::new());
        let source = |(field, &value): (&Field, &Expr)| match program.node(value) {
            Node::Input(at) => Source::Input(*at as usize),
            Node::Constant(constant) => Source::Constant(constant.clone()),
            _ => {
                fields.push(Field::new(&field.name, program.ty(value).clone()));
                computed.push(value);
                Source::Computed(computed.len() - 1)
            }
        };
        let sources: Vec<Source> = mapped.fields.iter().zip(&mapped.values).map(source).collect();
        let is_same = sources.len() == input.len()
            && sources
                .iter()
                .enumerate()
                .all(|(at, it)| matches!(it, Source::Input(from) if *from == at));
        let record = program.apply(Op::Record, &computed, Kind::Record(fields.into()));
        let record = program.sharing(&mapped.shared, record);
        let computed = match program.value(record) {
            Some(_) => None,
            None => Some(Evaluator::new(input.to_vec(), program, record, engine)?),
        };
        Ok(Mapper { sources: (!is_same).then_some(sources), computed })
    }

    #[inline]
    pub(super) fn apply<'a>(
        &'a self,
        event: &'a [Value<'a>],
        scratch: &mut Scratch,
        memory: &'a Memory,
    ) -> Result<&'a [Value<'a>], EventError> {
        let computed = self.computed.as_ref().map(|evaluator| evaluator.evaluate(event, scratch));
        let computed = match computed.transpose()? {
            Some(Value::Record(values)) => values,
            _ => &[],
        };
        let Some(sources) = &self.sources else { return Ok(event) };
        Ok(memory.arena.alloc_slice_fill_iter(sources.iter().map(|source| match source {
            Source::Input(at) => event[*at],
            Source::Constant(constant) => constant.get(),
            // The next step reuses the memory that this value is in.
            Source::Computed(at) => memory.keep(computed[*at]),
        })))
    }
}
