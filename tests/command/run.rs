//! What `run` writes, and how it ends.

use std::io::{BufRead, BufReader, Write};

use crate::support::Folder;

const PREMIUM: &str = r#"[{"MinAge":30,"MaxAge":50,"Gender":"Male","IsBigSpender":true,"RecommendedPlan":"Premium"}]"#;
const EVENT: &str = "{\"age\":45,\"gender\":\"Male\",\"isBigSpender\":true}\n";
const MIXED: &str = "age,gender,isBigSpender\n45,Male,true\nold,Male,true\n16,Male,true\n";

#[test]
fn the_example_recommends_premium_on_every_engine() {
    for engine in ["interpreter", "scan", "compiled"] {
        let output = Folder::offers().pipe(&format!("run model.toml --engine {engine}"), EVENT);
        assert_eq!(output.ok(), format!("{PREMIUM}\n"));
    }
}

#[test]
fn flat_output_is_a_left_join_from_any_format() {
    let folder = Folder::offers();
    let joined = "\
customer,age,gender,isBigSpender,MinAge,MaxAge,Gender,IsBigSpender,RecommendedPlan
C-1001,45,Male,true,30,50,Male,true,Premium
C-1002,30,Female,false,17,30,Female,false,Starter
C-1003,16,Male,false,,,,,
C-1004,67,Female,true,50,120,Female,true,Traveller
";
    assert_eq!(folder.run("run model.toml events.csv --to csv").ok(), joined);
    let copies =
        ["e.tsv", "e.jsonl", "e.csv.gz", "e.jsonl.zst", "e.parquet", "e.arrow", "e.arrows"];
    for source in ["events.csv", "events.jsonl"] {
        for copy in copies {
            let select = "--emit flat --select customer,age,gender,isBigSpender";
            folder.run(&format!("run model.toml {source} {select} -o {copy}")).ok();
            assert_eq!(
                folder.run(&format!("run model.toml {copy} --to csv")).ok(),
                joined,
                "{copy}"
            );
            let bytes = std::fs::read(folder.path(copy)).unwrap();
            assert_eq!(folder.pipe("run model.toml --to csv", bytes).ok(), joined, "piped {copy}");
        }
    }
}

#[test]
fn select_and_only_pick_columns_and_events() {
    let folder = Folder::offers();
    let run = |options: &str| folder.run(&format!("run model.toml events.csv {options}"));
    assert_eq!(
        run("--to csv --only matched --select RecommendedPlan,customer,row").ok(),
        "RecommendedPlan,customer,row\nPremium,C-1001,5\nStarter,C-1002,4\nTraveller,C-1004,11\n"
    );
    assert_eq!(run("--only unmatched --select customer").ok(), "{\"customer\":\"C-1003\"}\n");
    assert_eq!(run("--to csv --select row").ok(), "row\n5\n4\n\"\"\n11\n");
    assert_eq!(
        run("--only unmatched --emit events").ok(),
        "customer,age,gender,isBigSpender\nC-1003,16,Male,false\n"
    );
    run("--select RecomendedPlan").fails(2, &["did you mean `RecommendedPlan`"]);
}

#[test]
fn a_table_aligns_its_columns() {
    let output =
        Folder::offers().run("run model.toml events.csv --to table --select age,RecommendedPlan");
    let table = "age  RecommendedPlan\n───  ───────────────\n45   Premium\n30   Starter\n16\n67   Traveller\n";
    assert_eq!(output.ok(), table);
}

#[test]
fn a_bad_event_is_reported_and_kept_and_the_rest_carry_on() {
    let folder = Folder::offers();
    let said = ["bad.csv, line 3: field `age`: `old` is not an int", "1 of 3 events failed"];
    let ids =
        folder.write("bad.csv", MIXED).run("run model.toml bad.csv --emit ids --rejects r.csv");
    assert_eq!(
        ids.fails(1, &said),
        "[5]\n{\"error\":\"line 3: field `age`: `old` is not an int\"}\n[]\n"
    );
    assert_eq!(folder.read("r.csv"), "age,gender,isBigSpender\nold,Male,true\n");
    // In CSV a failure would look like no match.
    let flat = folder.run("run model.toml bad.csv --to csv --select age,row");
    assert_eq!(flat.fails(1, &said), "age,row\n45,5\n16,\n");
}

#[test]
fn an_output_file_is_whole_or_untouched() {
    let folder = Folder::offers();
    folder.write("bad.csv", MIXED).write("out.csv", "before");
    let files = || std::fs::read_dir(folder.path("")).unwrap().count();
    let before = files();
    folder.run("run model.toml bad.csv --fail-fast -o out.csv").fails(1, &["line 3", "stopped"]);
    assert_eq!((folder.read("out.csv").as_str(), files()), ("before", before));
    for output in ["events.csv", "./offers.csv", "model.toml", "new.csv --rejects ./new.csv"] {
        folder.run(&format!("run model.toml events.csv -o {output}")).fails(2, &["also an input"]);
    }
}

#[test]
fn threads_keep_order_and_line_numbers() {
    let folder = Folder::offers();
    let line = |n: usize| match n % 9001 {
        0 => format!("\"{n}\nnote\",x,Male,true\n"),
        _ => format!("\"{n}\nnote\",{},Male,true\n", 18 + n % 80),
    };
    let events: String = (1..30_000).map(line).collect();
    folder.write("many.csv", format!("id,age,gender,isBigSpender\n{events}"));
    let ran = folder.run("run model.toml many.csv --threads 4 --to csv --select id");
    let kept: String =
        (1..30_000).filter(|n| n % 9001 != 0).map(|n| format!("\"{n}\nnote\"\n")).collect();
    assert!(ran.fails(1, &["line 18002:", "line 54006:", "3 of 29999"]) == format!("id\n{kept}"));
}

#[test]
fn a_slow_pipe_gets_each_answer_at_once_and_a_closed_one_ends_quietly() {
    let folder = Folder::offers();
    for (header, event) in [("", EVENT), ("age,gender,isBigSpender\n", "45,Male,true\n")] {
        let mut child = folder.command(&["run", "model.toml", "--emit", "ids"]).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
        stdin.write_all(header.as_bytes()).unwrap();
        for _ in 0..3 {
            stdin.write_all(event.as_bytes()).unwrap();
            assert_eq!(answers.next().unwrap().unwrap(), "[5]");
        }
        drop(answers);
        while stdin.write_all(event.as_bytes()).is_ok() {}
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn memory_does_not_grow_with_the_events() {
    let folder = Folder::offers();
    let mut command = folder.command(&["run", "model.toml", "--to", "csv", "--threads", "2"]);
    let mut child = command.stdout(std::process::Stdio::null()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(b"age,gender,isBigSpender,note\n").unwrap();
    let megabyte = format!("45,Male,true,{}\n", "x".repeat(986)).repeat(1000);
    let [early, late] = [12, 36].map(|megabytes| {
        (0..megabytes).for_each(|_| stdin.write_all(megabyte.as_bytes()).unwrap());
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        let mut words = status.split_whitespace().skip_while(|&word| word != "VmHWM:");
        words.nth(1).unwrap().parse::<u64>().unwrap()
    });
    drop(stdin);
    assert!(child.wait().unwrap().success());
    assert!(late < early + 12_000, "the peak grew from {early} kB to {late} kB");
}

#[test]
fn a_decision_is_written_as_a_table_with_one_row_for_each_event() {
    let folder = Folder::new();
    let model = "dialect = 'streambase'\ninput.n = 'int'\n\
        [tables.band]\ntable = 't.csv'\nconditions = ['n']\nactions.rate = 'decimal'\nhit = 'first'\n\
        [result]\nfee = 'band.rate * n'\nparts = 'tuple(n as net, list(n, 2) as steps)'";
    folder.write("m.toml", model).write("t.csv", "n,rate\n> 0,1.5\n");
    folder.write("e.csv", "id,n\na,2\nb,0\nc,3\n");
    let run = |options: &str| folder.run(&format!("run m.toml e.csv{options}")).fails(1, &["band"]);
    let rows = run("");
    assert!(
        rows.starts_with("[{\"fee\":3.0,\"parts\":{\"net\":2,\"steps\":[2,2]}}]\n{\"error\":"),
        "{rows}"
    );
    assert!(run(" --to csv").starts_with("id,n,fee,parts\na,2,3.0,"));
    let expected = "event_number,id,fee,parts.steps\n1,a,3.0,\"[2,2]\"\n3,c,4.5,\"[3,2]\"\n";
    let select = " --select event_number,id,fee,parts.steps";
    assert_eq!(run(&format!("{select} --to csv")), expected);
    run(&format!("{select} --decimal-scale 1 -o out.parquet"));
    assert_eq!(folder.run("run --where true out.parquet --to csv").ok(), expected);
    assert!(folder.run("bench m.toml e.csv --steps").ok().contains("\nband "));
}
