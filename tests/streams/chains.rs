//! Flows in which a table looks up a cell of an earlier one.

use rowmatch::{Bundle, Engine, Scratch};

#[test]
fn a_text_cell_of_an_earlier_table_is_looked_up_as_any_text_is() {
    // Texts of up to four letters, some the same, and the blank cell, which is null.
    let text = |n: usize, letters: [&str; 3]| {
        String::from_iter((0..n % 5).map(|at| letters[n / 3usize.pow(at as u32) % 3]))
    };
    let tests = ["== #ROW.T", ">= #ROW.T", "< #ROW.T"].map(|test| format!("#input.a.S {test}"));
    let calls = ["startsWith", "endsWith"]
        .map(|name| format!("#input.a.S != null AND #input.a.S.{name}(#ROW.T)"));
    for when in tests.iter().chain(&calls) {
        for (hit, letters) in [("first", ["1", "2", "7"]), ("all", ["a", "é", "zebra-crossing"])] {
            let flow = format!(
                "input.n = 'int'
                 steps.a = {{ type = 'match', from = 'input', table = 'a.csv', when = '#input.n == #ROW.N', hit = '{hit}', columns = {{ N = 'int', S = 'string' }} }}
                 steps.b = {{ type = 'match', table = 'b.csv', when = '{when}', hit = '{hit}', columns = {{ T = 'string', Id = 'int' }} }}
                 outputs = {{ Found = 'b', Missed = 'b.unmatched' }}"
            );
            let mut bundle = Bundle::new("m.toml", flow);
            let a = (0..400).map(|n| format!("{},{}\n", n % 300, text(n * 7, letters)));
            let b = (0..120).filter(|n| n % 5 > 1).map(|n| format!("{},{n}\n", text(n, letters)));
            bundle.insert("a.csv", "N,S\n".to_owned() + &String::from_iter(a));
            bundle.insert("b.csv", "T,Id\n".to_owned() + &String::from_iter(b));
            let model = bundle.load().unwrap_or_else(|report| panic!("{report}"));
            let scratch = &mut Scratch::default();
            let [compiled, interpreted] = [Engine::Compiled, Engine::Interpreter].map(|engine| {
                let matcher = model.compile_with(engine).unwrap();
                let decide = |n: i32| matcher.decide(&[n.into()], scratch).map(|it| it.to_json());
                Vec::from_iter((0..300).map(decide))
            });
            assert!(compiled == interpreted, "{when}, hit = {hit}");
            assert!(compiled.iter().flatten().any(|answer| answer.contains("Id")), "{when}");
        }
    }
}
