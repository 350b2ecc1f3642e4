//! Batches as Arrow streams.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Int32Type, Int64Type};
use arrow_array::*;
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use arrow_select::concat::concat_batches;

use super::*;

pub const ARROW: &str = "Content-Type: application/vnd.apache.arrow.stream";

pub fn stream<const N: usize>(columns: [(&str, ArrayRef); N]) -> Vec<u8> {
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    let mut writer = StreamWriter::try_new(Vec::new(), &batch.schema()).unwrap();
    writer.write(&batch).unwrap();
    writer.into_inner().unwrap()
}

fn outcomes(reply: Reply) -> RecordBatch {
    assert_eq!((reply.status, reply.is_whole), (200, true), "{}", reply.text());
    let reader = StreamReader::try_new(&reply.body[..], None).unwrap();
    concat_batches(&reader.schema(), &Vec::from_iter(reader.map(Result::unwrap))).unwrap()
}

/// The first field of each result of an event, unless that has failed.
fn results<T: ArrowPrimitiveType>(outcomes: &RecordBatch) -> Vec<Option<Vec<T::Native>>> {
    let first =
        |records: ArrayRef| records.as_struct().column(0).as_primitive::<T>().values().to_vec();
    outcomes["results"].as_list::<i32>().iter().map(|records| records.map(first)).collect()
}

#[test]
fn each_event_has_a_row_with_its_results_or_its_error() {
    let folder = fares();
    let server = Server::new(folder.write("t.csv", "x,price\n1,10\n[1..2],20\n"), ".");
    let x = Int64Array::from_iter((0..5000).map(|n| Some(n % 4).filter(|&x| x != 3)));
    let reply =
        server.post(&format!("{DECIDE}?trace=true"), &[ARROW], stream([("X", Arc::new(x))]));
    let outcomes = outcomes(reply);
    let expected = [Some(vec![]), Some(vec![10, 20]), Some(vec![20]), None];
    assert_eq!(
        results::<Int32Type>(&outcomes),
        Vec::from_iter(expected.into_iter().cycle().take(5000))
    );
    let (errors, rows) = (outcomes["error"].as_struct(), outcomes["rows"].as_map().value(4997));
    assert_eq!((errors.null_count(), errors["field"].as_string::<i32>().value(4999)), (3750, "x"));
    assert_eq!(
        rows.column(1).as_list::<i32>().value(0).as_primitive::<Int64Type>().values(),
        &[1, 2]
    );
    assert_eq!(outcomes.schema().metadata()["hash"], server.model("fare")["hash"]);
}

#[test]
fn a_result_that_arrow_cannot_hold_fails_only_its_event() {
    let folder = Folder::new();
    let server =
        Server::new(folder.write("fare.toml", "input.x = 'int'\nresult.share = '1 / x'"), ".");
    let events = stream([("x", Arc::new(Int32Array::from(vec![2, 3, 4])))]);
    let outcomes = outcomes(server.post(&format!("{DECIDE}?decimal_scale=2"), &[ARROW], events));
    assert_eq!(results::<Decimal128Type>(&outcomes), [Some(vec![50]), None, Some(vec![25])]);
    assert!(
        outcomes["error"].as_struct()["message"].as_string::<i32>().value(1).contains("`share`")
    );
    assert_eq!(server.metric(r#"events_total{model="fare"}"#), 3.0);
}

#[test]
fn a_stream_that_does_not_suit_is_refused() {
    let folder = fares();
    let server = Server::new(&folder, ". --max-batch 1M");
    let numbers = || Arc::new(Int32Array::from(vec![1, 9]));
    server.post(DECIDE, &[ARROW], stream([("y", numbers())])).refuses(422, "no column `x`");
    server
        .post(DECIDE, &[ARROW], stream([("x", Arc::new(NullArray::new(1 << 24)))]))
        .refuses(400, "smaller batches");
    let whole = stream([("x", numbers())]);
    for damaged in [&b""[..], b"{\"x\": 1}", &whole[..whole.len() - 20], &whole.repeat(2)] {
        server.post(DECIDE, &[ARROW], damaged).refuses(400, "Arrow stream");
    }
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let mut damaged = whole.clone();
        damaged[rng.usize(..whole.len())] = rng.u8(..);
        let reply = server.post(DECIDE, &[ARROW], damaged);
        assert!([200, 400, 422].contains(&reply.status), "{}", reply.text());
    }
    assert_eq!(
        results::<Int32Type>(&outcomes(server.post(DECIDE, &[ARROW], whole))),
        [Some(vec![10]), Some(vec![20])]
    );
}
