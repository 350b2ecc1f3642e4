//! Faults planted in a large table, and a table whose regions explode.

use fastrand::Rng;
use rowmatch::Bundle;
use rowmatch::analyze::{FindingKind, Level};

use crate::support::{brief, example, ids, load, matching, rules};

/// Prices for 14 by 14 zones, five weights and two half-years, in no order.
fn tariff(edit: impl Fn(&str) -> String) -> Bundle {
    let (mut rows, mut rng) = (Vec::new(), Rng::with_seed(1));
    for (from, to) in (0..14).flat_map(|from| (0..14).map(move |to| (from, to))) {
        for kg in [0.0, 0.5, 2.0, 10.0, 31.5, 70.0].windows(2) {
            for days in ["2026-01-01", "2026-07-01", "2027-01-01"].windows(2) {
                let row = format!("Z{from};Z{to};{};{};{};{}", kg[0], kg[1], days[0], days[1]);
                rows.push(edit(&format!("{row};{}", 300 + rows.len())));
            }
        }
    }
    rng.shuffle(&mut rows);
    matching(
        "from = 'string', to = 'string', kg = 'double', day = 'date'",
        "From = 'string', To = 'string', Low = 'double', High = 'double', Start = 'date', End = 'date'",
        "#from == #ROW.From and #to == #ROW.To and #kg > #ROW.Low and #kg <= #ROW.High \
         and #day >= #ROW.Start and #day < #ROW.End",
        "hit = 'unique'",
        &format!("From;To;Low;High;Start;End;Out\n{}", rows.join("\n")),
    )
}

/// What each finding says after its rows.
fn regions(findings: Vec<String>) -> Vec<String> {
    let without_rows = |line: String| match line.split_once(" [").zip(line.split_once("] from")) {
        Some(((kind, _), (_, region))) => format!("{kind} from{region}"),
        None => line,
    };
    findings.into_iter().map(without_rows).collect()
}

#[test]
fn planted_faults_are_found() {
    let planted = load(tariff(|row| {
        row.replace("Z3;Z7;2;10;2026-01", "Z3;Z7;3;10;2026-01")
            .replace("Z9;Z1;0.5;2;2026-07", "Z9;Z1;0.5;2.5;2026-07")
            .replace(";300", ";299")
    }));
    let found = regions(brief(&planted.analyze()));
    let gap = "from: Z3 to: Z7 kg: (2..3] day: [2026-01-01..2026-06-30]";
    let overlap = "from: Z9 to: Z1 kg: (2..2.5] day: [2026-07-01..2026-12-31]";
    assert_eq!(found[..2], [format!("overlap {overlap}"), format!("gap {gap}")]);
    assert_eq!(found.len(), 9, "the rest is what lies outside the zones, weights and days");
    let price = "from: Z0 to: Z0 kg: (0..0.5] day: [2026-01-01..2026-06-30]";
    let changed = regions(brief(&load(tariff(str::to_owned)).diff(&planted)));
    // The rest of each edited row gives its new bound as a result.
    let [narrowed, widened] =
        [gap.replace("(2..3]", "(3..10]"), overlap.replace("(2..2.5]", "(0.5..2]")];
    assert_eq!(
        changed,
        [price, gap, &narrowed, &widened, overlap].map(|region| format!("changed {region}"))
    );
}

/// Rules that each test a few of twelve fields, and overlap in every way.
fn tangle(first_result: u8) -> Bundle {
    let names: Vec<String> = (0..12).map(|at| format!("f{at}")).collect();
    let (mut table, mut rng) = (names.join(";") + ";out\n", Rng::with_seed(1));
    for row in 0..400 {
        for _ in &names {
            let low = rng.u32(..900);
            table += &if rng.bool() { format!("[{low}..{}];", low + 300) } else { "*;".into() };
        }
        table += &format!("{}\n", if row == 0 { first_result } else { rng.u8(..3) });
    }
    let input: Vec<String> = names.iter().map(|name| format!("{name} = 'int'")).collect();
    rules(&input.join(", "), "", &table)
}

#[test]
fn regions_that_explode_end_in_true_findings_and_an_open_question() {
    let model = load(tangle(0));
    let analysis = model.analyze();
    let gaps = analysis.findings.iter().filter(|finding| finding.kind == FindingKind::Gap);
    assert!(
        gaps.clone().count() > 0 && gaps.clone().all(|gap| ids(&model, example(gap)) == Ok(vec![]))
    );
    let mut faults = analysis.findings.iter().filter(|finding| finding.severity == Level::Warning);
    assert!(faults.any(|it| it.kind == FindingKind::Unknown && it.message.contains("every gap")));
    let changed = brief(&model.diff(&load(tangle(1))));
    assert!(matches!(&changed[..], [only] if only.starts_with("changed [1]")), "{changed:?}");
}
