//! The shared cases through generated modules. The build script writes a test for each.

#![cfg(test)]
#![forbid(unsafe_code)]

use rowmatch_runtime::chrono::{DateTime, NaiveDate, NaiveTime, TimeDelta, Utc};
use rowmatch_runtime::{Decimal, ErrorKind, Moment};

include!(concat!(env!("OUT_DIR"), "/tests.rs"));

mod awkward {
    rowmatch_runtime::include_model!("awkward");
}

#[test]
fn awkward_names_and_the_clock() {
    let wait = Moment::from(TimeDelta::minutes(5));
    let place = awkward::InputPlace { self_: Some("x") };
    let event = awkward::Input { type_: 1, field_2nd: None, a_b: 2, a_b_2: 3, wait, place };
    let mut results = Vec::new();
    let decided = awkward::decide(&event, &mut results).unwrap();
    assert_eq!(decided.len(), 10, "more than the first call has room for");
    assert_eq!((decided[9].rule_id_2, decided[9].rule_id, &*decided[9].fn_), (Some(10), 19, "x!"));

    let before = DateTime::<Utc>::UNIX_EPOCH;
    let error = awkward::find_at(&event, &mut Vec::new(), before).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Period);
    let error = awkward::decide(&awkward::Input { type_: i32::MAX, ..event }, &mut results);
    assert!(error.unwrap_err().to_string().starts_with("row 1: a rule fails"));
}
