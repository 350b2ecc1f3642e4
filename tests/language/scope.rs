//! What a model can put in scope, in every dialect.

use rowmatch::check::{self, Dialect, Locals, OwnFunctions, Scope};
use rowmatch_ir::{Context, Expr, Field, Interpreter, Kind, Program, Value};

/// `total(numbers, factor)`, whose body has a loop of its own.
struct Total([Field; 2]);

impl OwnFunctions for Total {
    fn parameters(&self, name: &str) -> Option<&[Field]> {
        (name == "total").then_some(&self.0)
    }

    fn call(&self, _: &str, values: &[Expr], loops: u8, to: &mut Program) -> Result<Expr, String> {
        let locals = &self.0.iter().map(|it| it.name.clone()).zip(values.iter().copied()).collect();
        let scope = Scope { locals, loops, ..Scope::new(&[]) };
        check::expression("#COLLECTION.sum(#numbers.![#this * #factor])", &scope, to)
            .map_err(|problems| problems[0].message.clone())
    }

    fn names(&self) -> Vec<&str> {
        vec!["total"]
    }
}

fn evaluate(dialect: Dialect, source: &str) -> String {
    let (input, mut program) = ([Field::new("n", Kind::Int)], Program::default());
    let twice = check::expression("#n * 2", &Scope::new(&input), &mut program).unwrap();
    let locals = &Locals::from([("twice".to_owned(), twice)]);
    let numbers = Field::new("numbers", Kind::list(Kind::Int));
    let own_functions = &Total([numbers, Field::new("factor", Kind::Decimal)]);
    let scope = Scope { dialect, locals, own_functions, ..Scope::new(&input) };
    let context = Context::default();
    match check::expression(source, &scope, &mut program) {
        Ok(root) => Interpreter::new(&program, &context, &[Value::Int(3)])
            .evaluate(root)
            .unwrap()
            .to_string(),
        Err(problems) => problems[0].message.clone(),
    }
}

#[test]
fn locals_and_the_functions_of_a_model_are_in_scope() {
    let cases = [
        (Dialect::Spel, "#MODEL.total({#n, #twice}, 0.1)", "0.9"),
        (Dialect::Spel, "{1, 2}.![#MODEL.total({#n, #twice}, #this)]", "{9, 18}"),
        (Dialect::Spel, "#MODEL.totl({1}, 1)", "the model has no function `totl`"),
        (Dialect::Feel, "total(factor: 0.1, numbers: [n, twice])", "0.9"),
        (Dialect::Feel, "for k in 1..2 return total([n, k], k)", "{4, 10}"),
        (Dialect::StreamBase, "total([n, twice], 0.1)", "0.9"),
        (Dialect::StreamBase, "total([n])", "`total` takes 2 arguments, but has 1"),
        (
            Dialect::StreamBase,
            "total(n, 1)",
            "`numbers` of `total` is of type list<int>, but is given an int",
        ),
    ];
    for (dialect, source, wanted) in cases {
        assert_eq!(evaluate(dialect, source), wanted, "{source}");
    }
}

#[test]
fn mentions_are_found_without_types() {
    let is_known = &|name: &str| ["a", "b", "f", "net price"].contains(&name);
    let of = |dialect, source| check::mentions(source, dialect, is_known);
    assert_eq!(of(Dialect::Spel, "#a.b + #MODEL.f(#a, 'b', #other)"), ["a", "f"]);
    assert_eq!(of(Dialect::StreamBase, "a.b + f(#'net price', 'b')"), ["a", "f", "net price"]);
    assert_eq!(
        of(Dialect::Feel, "f(net price.a) + {b: 1, c: for a in [b] return a}.c"),
        ["f", "net price"]
    );
    let in_test = |cell| check::mentions_in_test(cell, Dialect::StreamBase, is_known);
    assert_eq!(in_test("not in a, \"f\", [1..b * 2], > net price.tax"), ["a", "b", "net price"]);
}
