//! Streams of events, from readers to writers.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, Int32Array, RecordBatch};
use rowmatch::stream::{Emit, Format, Input, Notice, Options, Output, Run};
use rowmatch::{LiveMatcher, Matcher, Model};

fn at_least(limit: i32) -> Matcher {
    let text = format!(
        "input.n = 'int'\nfilter = {{ predicates = ['n >= {limit}'], non_matching = true, \
         ports = ['big', 'small'] }}"
    );
    Model::parse(&text, "filter.toml").unwrap().compile().unwrap()
}

fn on_threads(count: usize) -> Options {
    Options { threads: count.try_into().ok(), emit: Some(Emit::Ids), ..Options::default() }
}

#[test]
fn arrow_goes_in_and_out_as_a_stream() {
    let numbers: ArrayRef = Arc::new(Int32Array::from(vec![Some(1), None, Some(50)]));
    let batch = RecordBatch::try_from_iter([("n", numbers)]).unwrap();
    let mut body = arrow_ipc::writer::StreamWriter::try_new(Vec::new(), &batch.schema()).unwrap();
    body.write(&batch).unwrap();
    let input = Input::reader("the body", io::Cursor::new(body.into_inner().unwrap()));

    let (mut reply, mut failures) = (Vec::new(), Vec::new());
    let options = Options { to: Some(Format::Arrow), ..Options::default() };
    let run = Run::new(at_least(10), input, Output::writer(&mut reply), options).unwrap();
    let tally = run.finish(|notice| {
        if let Notice::Failures(more) = notice {
            failures.extend_from_slice(more);
        }
    });
    let tally = tally.unwrap();
    assert_eq!((tally.events, tally.failed, tally.is_complete), (3, 1, true));
    assert!(failures[0].starts_with("the body, row 2: field `n`"), "{failures:?}");
    let mut reply = arrow_ipc::reader::StreamReader::try_new(&reply[..], None).unwrap();
    let reply = reply.next().unwrap().unwrap();
    assert!(reply["port"].as_string::<i32>().iter().eq([Some("small"), Some("big")]));
}

struct Relay(Sender<Vec<u8>>);

impl Write for Relay {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.send(bytes.to_vec()).map(|()| bytes.len()).map_err(io::Error::other)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn each_event_gets_the_live_version_that_serves_when_it_arrives() {
    let live = LiveMatcher::new(at_least(10));
    let ((reader, mut events), (sender, results)) = (io::pipe().unwrap(), channel());
    let (rules, input) = (live.clone(), Input::reader("the pipe", reader));
    let run = std::thread::spawn(|| {
        Run::new(rules, input, Output::writer(Relay(sender)), on_threads(2))?.finish(|_| {})
    });
    events.write_all(b"{\"n\": 50}\n").unwrap();
    assert_eq!(results.recv().unwrap(), b"[1]\n");
    live.replace(at_least(100)).unwrap();
    events.write_all(b"{\"n\": 50}\n").unwrap();
    assert_eq!(results.recv().unwrap(), b"[2]\n");
    drop(events);
    assert_eq!(run.join().unwrap().unwrap().events, 2);
}

#[test]
fn a_run_that_stops_early_does_not_wait_for_its_reader() {
    for threads in [1, 4] {
        let (reader, mut events) = io::pipe().unwrap();
        events.write_all(b"{\"n\": 1}\n{\"n\": \"one\"}\n{\"n\": 1}\n").unwrap();
        let options = Options { fail_fast: true, ..on_threads(threads) };
        let (input, output) = (Input::reader("the pipe", reader), Output::writer(io::sink()));
        let tally = Run::new(at_least(10), input, output, options).unwrap().finish(|_| {}).unwrap();
        assert_eq!((tally.events, tally.failed, tally.is_complete), (2, 1, false));
    }
}
