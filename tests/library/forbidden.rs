//! Where executable memory is forbidden, the error says what to do, and that works.

use std::mem::offset_of;
use std::process::Command;

use rowmatch::{Batch, Engine, Scratch};

use crate::{assert_fails, bundle, ids};

const MODEL: &str = "input.age = 'int'
    rules = { table = 't.csv', conditions = ['age'], actions.plan = 'string' }
    [[examples]]
    input.age = 45
    output.plan = 'Adult'";
const TABLE: &str = "age,plan\n< 18,Junior\n>= 18,Adult\n";
const WAY_OUT: &str = "ROWMATCH_ALLOW_INTERPRETER";

/// Forbids it to this thread and to what it starts, as systemd's `MemoryDenyWriteExecute` does.
fn forbid_executable_memory() {
    use libc::*;
    let step = |code: u32, k: u32, jf: u8| sock_filter { code: code as u16, jt: 0, jf, k };
    let load = |offset: usize| step(BPF_LD | BPF_W | BPF_ABS, offset as u32, 0);
    let mut steps = [
        load(offset_of!(seccomp_data, nr)),
        step(BPF_JMP | BPF_JEQ, SYS_mprotect as u32, 3),
        load(offset_of!(seccomp_data, args) + 2 * size_of::<u64>()),
        step(BPF_JMP | BPF_JSET, PROT_EXEC as u32, 1),
        step(BPF_RET, SECCOMP_RET_ERRNO | EPERM as u32, 0),
        step(BPF_RET, SECCOMP_RET_ALLOW, 0),
    ];
    let filter = sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    // SAFETY: the arguments are those that each option takes, and the filter outlives its call.
    unsafe {
        assert_eq!(prctl(PR_SET_NO_NEW_PRIVS, 1_u64, 0_u64, 0_u64, 0_u64), 0);
        assert_eq!(prctl(PR_SET_SECCOMP, u64::from(SECCOMP_MODE_FILTER), &raw const filter), 0);
    }
}

/// A filter cannot be taken off again, so each test gets a thread that ends with it.
fn on_own_thread(test: fn()) {
    std::thread::spawn(test).join().unwrap();
}

#[test]
fn the_library_refuses_to_compile_and_can_interpret() {
    on_own_thread(|| {
        let (model, scratch) = (bundle(MODEL, TABLE).load().unwrap(), &mut Scratch::default());
        let earlier = model.compile().unwrap();
        forbid_executable_memory();
        assert_fails(model.compile(), WAY_OUT);
        // The earlier one has yet to generate its loop over batches.
        for matcher in [model.compile_with(Engine::Interpreter).unwrap(), earlier] {
            let mut answers = vec![ids(matcher.decide(&[45.into()], scratch))];
            let batch = Batch::new(2, vec![[45, 3][..].into()]).unwrap();
            matcher.decide_batch(&batch, scratch, |_, outcome| answers.push(ids(outcome)));
            assert_eq!(answers, [2, 2, 1].map(|id| Ok(vec![id])));
        }
    });
}

#[test]
fn each_command_works_or_names_a_way_that_does() {
    on_own_thread(|| {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in [("m.toml", MODEL), ("t.csv", TABLE), ("e.csv", "age\n45\n3\n")] {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        let run = |line: &str, may_interpret: &str| {
            let mut command = Command::new(env!("CARGO_BIN_EXE_rowmatch"));
            command.current_dir(&folder).args(line.split(' ')).env(WAY_OUT, may_interpret);
            let output = command.output().unwrap();
            let [printed, said] = [output.stdout, output.stderr].map(String::from_utf8);
            (output.status.code(), printed.unwrap(), said.unwrap())
        };
        let compiling = ["run m.toml e.csv", "test m.toml"];
        let others = [
            "run m.toml e.csv --engine interpreter",
            "compile m.toml --out .",
            "check m.toml",
            "analyze m.toml",
            "diff m.toml m.toml --events e.csv",
        ];
        let usual = |line| {
            let (status, printed, said) = run(line, "");
            assert_eq!(status, Some(0), "{line}: {said}");
            printed
        };
        let expected = (compiling.map(usual), others.map(usual));

        forbid_executable_memory();
        assert_eq!((compiling.map(|line| run(line, "1").1), others.map(usual)), expected);
        for line in compiling.into_iter().chain(["serve m.toml --port 0", "bench m.toml e.csv"]) {
            let (status, _, said) = run(line, "");
            assert!(status == Some(2) && said.contains(WAY_OUT), "{line}: {said}");
        }
        assert!(run("bench m.toml e.csv", "1").2.contains("nothing to measure"));
    });
}
