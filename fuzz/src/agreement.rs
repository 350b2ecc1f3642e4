//! Holds the engines to the interpreter, on events made from the input's types.

use bumpalo::Bump;
use fastrand::Rng;
use rowmatch::{Batch, BatchColumn, Bundle, Engine, Model, ModelError, Scratch};

use crate::values::record;

const EVENTS: usize = 12;
const AS_OF: &str = "2024-10-27T00:30:00Z";

/// Loads whichever kind of model `bundle` holds.
pub fn of_bundle(mut bundle: Bundle) -> Option<()> {
    let model = shown(bundle.load())?;
    model.inputs().try_for_each(|input| of_model(&model.on_input(input)?))
}

/// Writes a refusal out, since that slices the source by its spans.
pub fn shown<T>(loaded: Result<T, ModelError>) -> Option<T> {
    loaded.map_err(|report| assert!(!report.to_string().is_empty())).ok()
}

pub fn of_model(model: &Model) -> Option<()> {
    let (arena, mut rng, mut scratch) = (Bump::new(), Rng::with_seed(0), Scratch::default());
    scratch.set_as_of(AS_OF.parse().ok());
    let events = [(); EVENTS].map(|()| record(model.input(), &mut rng, &arena));
    let column = |at: usize| &*arena.alloc_slice_fill_iter(events.iter().map(|event| event[at]));
    let columns = (0..model.input().len()).map(|at| BatchColumn::from(column(at)));
    let batch = Batch::new(EVENTS, columns.collect()).unwrap();

    let mut expected = None;
    for engine in [Engine::Interpreter, Engine::Scan, Engine::Compiled] {
        let matcher = model.compile_with(engine).unwrap();
        let alone = events.map(|event| format!("{:?}", matcher.decide(event, &mut scratch)));
        assert_eq!(&alone, expected.get_or_insert_with(|| alone.clone()), "{engine:?}");
        if engine == Engine::Compiled {
            matcher.decide_batch(&batch, &mut scratch, |at, outcome| {
                assert_eq!(format!("{outcome:?}"), alone[at], "{:?} in a batch", events[at]);
            });
        }
    }
    Some(())
}
