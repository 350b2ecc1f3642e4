//! Whole models: requirement graphs, boxed expressions, functions, types and imports.

use super::*;

/// An entry with no name is the result.
fn context(entries: &[(&str, &str)]) -> String {
    let entry = |(name, logic): &(&str, &str)| match *name {
        "" => format!("<contextEntry>{logic}</contextEntry>"),
        _ => format!("<contextEntry><variable {}/>{logic}</contextEntry>", named(name)),
    };
    format!("<context>{}</context>", entries.iter().map(entry).collect::<String>())
}

fn knowledge(name: &str, parameters: &[&str], logic: &str) -> String {
    let parameters: String =
        parameters.iter().map(|it| format!("<formalParameter {}/>", named(it))).collect();
    node(
        "businessKnowledgeModel",
        name,
        &[],
        &format!("<encapsulatedLogic>{parameters}{logic}</encapsulatedLogic>"),
    )
}

fn fee() -> String {
    table("hitPolicy='FIRST'", &["n:number"], "", &[&["< 10", "1"], &["[10..20]", "n / 2"]])
}

fn graph() -> String {
    let service =
        "<outputDecision href='#Gross'/><inputDecision href='#Fee'/><inputData href='#n'/>";
    dmn(&[
        input("n:number"),
        decision("Fee:number", &["n"], &fee()),
        decision("Gross", &["Fee", "n"], &literal("n + Fee // with the fee")),
        decision("Is it dear?", &["Gross"], &literal("Gross > 20")),
        decision("Quoted", &["Quote"], &literal("Quote(1, 2) + Quote(Fee: 10, n: 20)")),
        node("decisionService", "Quote", &[], service),
    ]
    .concat())
}

#[test]
fn the_result_is_what_nothing_requires_or_what_is_named() {
    let events = [r#"{"n": 20}"#, r#"{"n": 21}"#];
    assert_eq!(
        decides(&graph(), "", &events),
        "[{Is it dear?:true,Quoted:33}] [{Is it dear?:null,Quoted:33}]"
    );
    assert_eq!(
        decides(&graph(), "--result Gross --result Fee", &events[..1]),
        "[{Gross:30.0,Fee:10.0}]"
    );
    assert_eq!(decides(&graph(), "--result Quote", &[r#"{"n": 1, "Fee": 7}"#]), "[{Gross:8}]");
    import(&graph(), "--result Net").1.fails(2, &["no decision `Net` among `Fee`, `Gross`"]);
}

#[test]
fn one_decision_alone_needs_the_results_that_it_requires() {
    let (folder, _) = import(&graph(), "--decision Gross");
    assert_eq!(brief(run(&folder, "", r#"{"n": 1, "Fee": 7}"#).ok()), "[{Gross:8}]");
    run(&folder, "", r#"{"n": 1}"#).fails(1, &["`Fee`"]);
}

#[test]
fn a_required_result_has_the_type_that_its_logic_gives() {
    let risk = decision("Risk", &[], &literal("{band: \"A\", rate: 2}"));
    let reasons = decision("Reasons", &[], &literal("[\"AGE\"]"));
    let offer = decision("Offer", &["Risk", "Reasons"], &literal("{r: Risk.rate, why: Reasons}"));
    let event = r#"{"Risk": {"band": "B", "rate": 0.5}, "Reasons": ["DEBT"]}"#;
    for maker in ["namespace='n'", super::engines::CAMUNDA_8] {
        let model = super::made_by(maker, &[&*risk, &reasons, &offer].concat());
        assert_eq!(decides(&model, "--decision Offer", &[event]), "[{Offer:{r:0.5,why:[DEBT]}}]");
    }
}

#[test]
fn a_refusal_names_the_inputs_whose_types_are_guessed() {
    let double = knowledge("Double", &["n:number"], &literal("n * 2"));
    let model =
        dmn(&(double + &input("x") + &decision("A", &["Double", "x"], &literal("Double(x)"))));
    import(&model, "").1.fails(2, &["the type of `x` is a guess, which `--sample` settles"]);
}

#[test]
fn a_required_decision_that_is_never_read_is_named() {
    let [a, b] = ["A", "B"].map(|name| decision(name, &[], &literal("1")));
    let ran = import(&dmn(&(a + &b + &decision("C", &["A", "B"], &literal("A + A")))), "").1;
    assert!(ran.stderr.contains("`C` requires `B`, but never reads it"), "{ran:#?}");
    assert!(!ran.stderr.contains("`A`"), "{ran:#?}");
}

#[test]
fn only_what_the_result_needs_can_stand_in_the_way() {
    let java =
        knowledge("f", &[], "").replace("<encapsulatedLogic", "<encapsulatedLogic kind='Java'");
    let model = dmn(&[
        java,
        decision("A", &["f"], &literal("f()")),
        decision("B", &[], &literal("2")),
        decision("C", &[], &literal("1 +")),
        decision("D", &[], &context(&[("e", &literal("1 + \"a\""))])),
        decision("E", &[], &literal("nobody")),
        decision("F", &["G"], &literal("G")),
        decision("G", &["F"], &literal("F")),
    ]
    .concat());
    let (folder, ran) = import(&model, "");
    ran.fails(
        2,
        &[
            "knowledge model `f`",
            "`Java`",
            "decision `C`: `1 +` is not FEEL",
            "decision `D`",
            "called `nobody`",
        ],
    );
    assert!(!folder.path("model.toml").exists());
    import(&model, "--result F").1.fails(2, &["`F`, which needs it in turn"]);
    assert_eq!(decides(&model, "--result B", &["{}"]), "[{B:2}]");
}

#[test]
fn every_boxed_expression() {
    let part = |name: &str, text: &str| format!("<{name}>{}</{name}>", literal(text));
    let boxed = |kind: &str, inside: &[String]| {
        format!("<{kind} iteratorVariable='n'>{}</{kind}>", inside.concat())
    };
    let row = format!("<row>{}{}</row>", literal("1"), literal("n"));
    let call = format!("<binding><parameter name='a'/>{}</binding>", literal("n"));
    let entries = [
        (
            "twice",
            boxed("functionDefinition", &["<formalParameter name='a'/>".into(), literal("2 * a")]),
        ),
        ("called", boxed("invocation", &[literal("twice"), call])),
        ("listed", boxed("list", &[literal("n"), literal("called"), literal("50")])),
        ("related", boxed("relation", &["<column name='n'/><column name='m'/>".into(), row])),
        (
            "chosen",
            boxed("conditional", &[part("if", "n > 5"), part("then", "1"), part("else", "2")]),
        ),
        ("kept", boxed("filter", &[part("in", "listed"), part("match", "item > n")])),
        ("fees", boxed("for", &[part("in", "listed"), format!("<return>{}</return>", fee())])),
        ("one", boxed("some", &[part("in", "listed"), part("satisfies", "n > 20")])),
        ("each", boxed("every", &[part("in", "listed"), part("satisfies", "n > 20")])),
        ("", literal("{a: related, b: chosen, c: kept, d: fees, e: one, f: each}")),
    ];
    let entries = Vec::from_iter(entries.iter().map(|(name, logic)| (*name, &**logic)));
    let model = dmn(&(input("n:number") + &decision("A", &["n"], &context(&entries))));
    assert_eq!(
        decides(&model, "", &[r#"{"n": 6}"#]),
        "[{A:{a:[{n:1,m:6}],b:1,c:[12,50],d:[1,6.0,null],e:true,f:false}}]"
    );
}

#[test]
fn a_table_in_a_loop_keeps_its_hit_policy() {
    let values = "<outputValues><text>30,10,20</text></outputValues>";
    for (policy, wanted) in [
        ("'PRIORITY'", "[null,30]"),
        ("'OUTPUT ORDER'", "[null,[30,10,20]]"),
        ("'COLLECT'", "[[],[10,30,20]]"),
        ("'COLLECT' aggregation='SUM'", "[null,60]"),
    ] {
        let rules: [&[&str]; 3] = [&["> 1", "10"], &["> 2", "30"], &["not(1)", "20"]];
        let table = table(&format!("hitPolicy={policy}"), &["x:number"], values, &rules);
        let each = format!(
            "<for iteratorVariable='x'><in>{}</in><return>{table}</return></for>",
            literal("[1, n]")
        );
        let model = dmn(&(input("n:number") + &decision("A", &["n"], &each)));
        assert_eq!(decides(&model, "", &[r#"{"n": 4}"#]), format!("[{{A:{wanted}}}]"));
    }
}

#[test]
fn names_keep_their_scopes() {
    let inner = context(&[
        ("n", &literal("n + 1")),
        ("price", &literal("rows[price > n].price")),
        ("", &literal("sum(price)")),
    ]);
    let model = dmn(&[
        input("n:number"),
        decision("rows", &["n"], &literal("[{price: n}, {price: 10}, {price: 20}]")),
        decision("add", &["n"], &literal("function(a) a + n")),
        decision("low-high", &["n"], &literal("[n..n + 1]")),
        decision("Inner", &["n", "rows"], &inner),
        decision(
            "Hidden",
            &["add", "low-high"],
            &literal("for n in [3, 100] return if n in low-high then 0 else add(n)"),
        ),
    ]
    .concat());
    assert_eq!(decides(&model, "", &[r#"{"n": 2}"#]), "[{Inner:30,Hidden:[0,102]}]");
}

#[test]
fn knowledge_models_become_functions_where_they_can() {
    let model = dmn(&[
        input("x:number"),
        knowledge("fee", &["n"], &fee()),
        knowledge("apply", &["f", "a"], &literal("f(a)")),
        knowledge("fact", &["n:number"], &literal("if n < 2 then 1 else n * fact(n - 1)")),
        decision(
            "A",
            &["x", "fee", "apply", "fact"],
            &literal("[fee(x), apply(fee, 2), apply(abs, -x), fact(4)]"),
        ),
        decision("B", &["x", "fee"], &table("", &["fee(x):number"], "", &[&["> 1", "fee(x - 2)"]])),
    ]
    .concat());
    assert_eq!(decides(&model, "", &[r#"{"x": 12}"#]), "[{A:[6.0,1,12,24],B:5.0}]");
    let (folder, _) = import(&model, "");
    assert!(folder.read("model.toml").contains("[functions.fee.tables."));
    assert_eq!(folder.read("fee-table.csv"), "id,n,fee\n1,< 10,1\n2,[10..20],n / 2\n");
}

#[test]
fn values_are_held_to_their_types() {
    let types = "<itemDefinition name='Grade' typeRef='string'><allowedValues><text>\"a\"</text></allowedValues></itemDefinition>\
        <itemDefinition name='Grades' typeRef='Grade' isCollection='true'/>\
        <itemDefinition name='Pupil'><itemComponent name='grades' typeRef='Grades'/><itemComponent name='born' typeRef='dateTime'/></itemDefinition>\
        <itemDefinition name='Point'><itemComponent name='x' typeRef='number'/></itemDefinition>";
    let with = |name: &str, text: &str| {
        let function = knowledge("f", &["p:Point"], &literal("p != null"));
        dmn(&[types, &input("p:Pupil"), &function, &decision(name, &["p", "f"], &literal(text))]
            .concat())
    };
    let event = r#"{"p": {"grades": ["a"], "born": "2010-01-01T10:00:00+02:00"}}"#;
    for (name, text, wanted) in [
        ("A:string", "[\"b\"]", "b"),
        ("A:Grades", "\"a\"", "[a]"),
        ("A:dateTime", "@\"2020-01-01\"", "2020-01-01T00:00:00Z"),
        (
            "A",
            "[{x: 1, y: 2} instance of Point, {y: 2} instance of Point, f({x: 1, y: 2})]",
            "[true,false,true]",
        ),
    ] {
        assert_eq!(decides(&with(name, text), "", &["{}"]), format!("[{{A:{wanted}}}]"));
    }
    import(&with("A:string", "1"), "").1.fails(2, &["declared as `string`, but is int"]);
    import(&with("A", "f({y: 1})"), "").1.fails(2, &["`p` of `f` is declared as"]);

    let (folder, ran) =
        import(&with("A:Grade", "if p.born.hour = 10 then p.grades[1] else \"c\""), "");
    ran.fails(0, &["taken to have no zone"]);
    folder.write("e.jsonl", event).run("import m.dmn --out . --force --sample e.jsonl").ok();
    assert_eq!(brief(run(&folder, "", event).ok()), "[{A:a}]");
    run(&folder, "", &event.replace("[\"a", "[\"b"))
        .fails(1, &["the input `p` has a value that its type does not allow"]);
    run(&folder, "", &event.replace("T10", "T11")).fails(1, &["the decision `A` has a value"]);
}

#[test]
fn imports_are_found_by_their_namespaces() {
    let library = [
        "<itemDefinition name='Amount' typeRef='number'/>",
        &knowledge("half of", &["n:Amount"], &literal("n / 2")),
        &input("base:Amount"),
        &decision("Twice", &["base"], &literal("2 * base")),
    ];
    let import = "<import name='My lib' namespace='lib' locationURI='moved.dmn'/>";
    let uses = decision(
        "A:My lib.Amount",
        &["lib#Twice", "lib#half of"],
        &literal("My lib.half of(My lib.Twice + 2)"),
    );
    let folder = Folder::new();
    for name in ["a/b/c/main", "a/b/c/shared"] {
        std::fs::create_dir_all(folder.path(name)).unwrap();
    }
    folder.write("a/b/c/main/m.dmn", dmn(&(import.to_owned() + &uses)));
    let command = "import a/b/c/main/m.dmn --out .";
    folder.write("a/b/c/shared/l.dmn", made_by("namespace='other'", &library.concat()));
    folder.run(command).fails(2, &["the import `My lib` of `lib` is in no DMN file nearby"]);
    folder.write("a/b/c/shared/l.dmn", made_by("namespace='lib'", &library.concat()));
    folder.run(command).fails(0, &["the import `My lib` is read from", "l.dmn"]);
    assert_eq!(brief(run(&folder, "", r#"{"base": 3}"#).ok()), "[{A:4.0}]");
}

#[test]
fn a_long_chain_of_decisions() {
    let link = |at: usize| {
        decision(
            &format!("d{at}"),
            &[&format!("d{}", at - 1)],
            &literal(&format!("d{} + 1", at - 1)),
        )
    };
    let model =
        dmn(&(decision("d0", &[], &literal("0")) + &(1..=2000).map(link).collect::<String>()));
    assert_eq!(decides(&model, "", &["{}"]), "[{d2000:2000}]");
}
