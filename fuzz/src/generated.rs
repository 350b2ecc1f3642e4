//! The structured target, on the generators of the property tests.

#[path = "../../tests/engines/agree.rs"]
mod agree;
#[path = "../../tests/engines/conditions.rs"]
#[expect(dead_code, reason = "filters have a target of their own")]
mod conditions;
#[path = "../../tests/engines/values.rs"]
mod values;

use fastrand::Rng;
use rowmatch::{Engine, Hit};

/// Compares the interpreter with the scan, the chosen indexes and random ones, alone and in batches.
///
/// Eight bytes choose the values, the condition, the hit policy and the random indexes. Each byte
/// after them is some rows and an event, so a mutation adds, drops or repeats those.
pub fn engines(input: &[u8]) -> Option<()> {
    let (&[palette, spread, a, b, shape, hit, indexes, growth], rest) =
        input.split_first_chunk()?;
    let seeded = |high: u8, low: u8| Rng::with_seed(u16::from_be_bytes([high, low]).into());
    let palette = values::Palette::new(&mut seeded(0, palette), 1 + usize::from(spread % 32));
    let mut writer = conditions::Writer::new(seeded(a, b), &palette);
    let condition = match shape % 3 {
        0 => writer.condition(3),
        1 => writer.indexable(),
        _ => writer.formula(),
    };
    let (fields, columns) = writer.finish();
    let rows = rest.iter().flat_map(|&byte| (0..=growth % 8).map(move |nth| seeded(nth, byte)));
    let rows = Vec::from_iter(rows.map(|mut rng| palette.record(&columns, &mut rng)));
    let events = rest.iter().chain(&[0]).take(70);
    let events = Vec::from_iter(events.map(|&byte| palette.record(&fields, &mut seeded(9, byte))));

    let hit = [Hit::All, Hit::First, Hit::Unique][usize::from(hit % 3)];
    let ruleset = agree::model(&fields, &columns, &rows, &condition, hit);
    let engines = [Engine::Scan, Engine::Compiled, Engine::Random(indexes.into())];
    agree::with_interpreter(&ruleset, &engines, &events, &condition);
    Some(())
}
