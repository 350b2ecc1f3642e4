//! Generated code overflows no stack, however large its frame is.

use rowmatch::aot::Precompiled;
use rowmatch::{Batch, Bundle, Model, Scratch, Value};

/// A flow that branches has room on the stack for each of its fields.
fn branching(fields: usize) -> Model {
    let fields = String::from_iter((0..fields).map(|at| format!("x{at} = 'int'\n")));
    let flow = format!(
        "steps.a = {{ type = 'map', from = 'input', keep = ['x0'] }}
         steps.b = {{ type = 'map', from = 'input', keep = ['x1'] }}
         outputs = {{ A = 'a', B = 'b' }}
         [input]
         {fields}"
    );
    Bundle::new("m.toml", flow).load().unwrap()
}

/// Decides an event and a batch on a thread with so much stack. Tells whether native code did it.
fn decide(model: &Model, stack_bytes: usize) -> bool {
    let (matcher, mut scratch) = (model.compile().unwrap(), Scratch::default());
    let event = vec![Value::Int(1); matcher.input().len()];
    let batch = Batch::new(1, event.iter().map(|_| [1][..].into()).collect()).unwrap();
    let decide = |scratch: &mut Scratch| {
        let mut results = matcher.decide(&event, scratch).unwrap().records().count();
        matcher.decide_batch(&batch, scratch, |_, outcome| {
            results += outcome.unwrap().records().count()
        });
        assert_eq!(results, 4);
    };
    // The first batch generates code, which takes stack of its own.
    decide(&mut scratch);
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(stack_bytes);
        thread.spawn_scoped(scope, || decide(&mut scratch)).unwrap();
    });
    scratch.fallbacks().interpreted == 0
}

#[test]
fn a_frame_may_be_larger_than_the_stack_of_its_thread() {
    assert!(decide(&branching(16_000), 128 << 10));
}

#[test]
fn code_with_too_large_a_frame_is_not_run() {
    let model = branching(44_000);
    assert!(!decide(&model, 1 << 20));
    let target = "x86_64-unknown-linux-gnu".parse().unwrap();
    let refusal = Precompiled::new(&model, "m", &target).unwrap_err().to_string();
    assert!(refusal.contains("over 1 MB of stack"), "{refusal}");
}
