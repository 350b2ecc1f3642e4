//! What a header promises a C programmer, besides the right rows.

use std::fs;
use std::path::Path;

use rowmatch::aot::Precompiled;
use rowmatch::{Field, Kind, Model, Value};

use crate::toolchain::{self, cc, folder, output};

fn write(folder: &Path, name: &str, model: &Model) -> Precompiled {
    let compiled = Precompiled::new(model, name, &toolchain::target()).unwrap();
    fs::write(folder.join(format!("{name}.o")), &compiled.object).unwrap();
    fs::write(folder.join(format!("{name}.h")), &compiled.header).unwrap();
    compiled
}

#[test]
fn any_name_gives_a_valid_header() {
    let names = [
        "int",
        "class",
        "Client type",
        "Client_type",
        "client-type",
        "2nd",
        "",
        " ",
        "größe",
        "年齢",
        "😀",
        "NULL",
        "errno",
        "linux",
        "INT32_MAX",
        "size_t",
        "rowmatch_str",
        "ROWMATCH_E_INPUT",
        "_Bool",
        "__asm__",
        "_id",
        "a */ int injected; /* b",
        "line\nbreak\\",
        "??/",
        "\u{202e}",
        "int_",
        "has_value",
        "m_optional_int",
        "unused",
    ];
    let kinds = [Kind::Int, Kind::String, Kind::list(Kind::Date.or_null())];
    let fields = names.iter().zip(kinds.iter().cycle());
    let fields: Vec<_> =
        fields.map(|(name, kind)| Field::new(*name, kind.clone().or_null())).collect();
    let mut builder = Model::builder("true").input("all", Kind::Record(fields.clone().into()));
    for Field { name, ty } in fields {
        builder = builder.input(&name, ty.clone()).column(name, ty.kind);
    }
    let (model, folder) =
        (builder.row(vec![Value::Null; names.len()]).build().unwrap(), folder("names"));
    let header = write(&folder, "m", &model).header;
    assert!(header.contains(" Client_type;") && header.contains(" Client_type_2;"), "{header}");
    write(&folder, "2 way-rules", &model);

    let source = "#include <errno.h>\n#include <stdio.h>\n#include \"m.h\"\n#include \"2 way-rules.h\"\n\
                  #include \"m.h\"\nint main(void) { return (int)(m_row_count() - model_2_way_rules_row_count()); }\n";
    assert_eq!(toolchain::run(&folder, source, &["m.o".into(), "2 way-rules.o".into()], false), "");
    let strict = ["-fsyntax-only", "-Wall", "-Wextra", "-pedantic", "-Werror", "main.c"];
    output(cc(&folder).arg("-std=c99").args(strict));
    if let Ok(compiler) = std::env::var("ROWMATCH_CXX") {
        output(
            std::process::Command::new(compiler)
                .current_dir(&folder)
                .args(["-x", "c++"])
                .args(strict),
        );
    }
}

#[test]
fn a_member_that_is_no_value_of_its_type_fails_the_event() {
    let kinds = [
        Kind::String,
        Kind::Date,
        Kind::Time,
        Kind::Instant,
        Kind::Decimal,
        Kind::list(Kind::Date),
    ];
    let builder = kinds
        .into_iter()
        .zip('a'..)
        .fold(Model::builder("true"), |b, (kind, name)| b.input(name, kind));
    let folder = folder("invalid");
    write(&folder, "m", &builder.column("N", Kind::Int).row([Value::Int(1)]).build().unwrap());
    let changes = [
        ("in.a.len = 0", 0),
        ("in.a.ptr = NULL", 1),
        ("in.b = 2000000000", 2),
        ("in.c = -1", 3),
        ("in.c = 86400000000000", 3),
        ("in.d.nanos = 1000000000", 4),
        ("in.d.seconds = INT64_MIN", 4),
        ("in.e.scale = 39", 5),
        ("in.e = (rowmatch_decimal){0x098a223fffffffff, 0x4b3b4ca85a86c47a, 38}", 0),
        ("in.e = (rowmatch_decimal){0x098a224000000000, 0x4b3b4ca85a86c47a, 0}", 5),
        ("in.e = (rowmatch_decimal){0xf675ddc000000001, -0x4b3b4ca85a86c47b, 0}", 0),
        ("in.e = (rowmatch_decimal){0xf675ddc000000000, -0x4b3b4ca85a86c47b, 0}", 5),
        ("in.f.len = 1", 6),
        ("in.f.len = 1; in.f.ptr = (int32_t[]){INT32_MIN}", 6),
    ];
    let calls = changes.map(|(change, _)| {
        format!("{{ m_input in = {{{{\"a\", 1}}}}; {change}; show(m_match(&in, NULL, 0)); }}\n")
    });
    let source = format!(
        r#"#include <stdio.h>
        #include "m.h"
        static void show(int64_t result) {{
            printf("%u", result == 1 ? 0 : rowmatch_failure(result) == ROWMATCH_E_INPUT ? rowmatch_failure_place(result) : 9);
        }}
        int main(void) {{ {} puts(rowmatch_failure_text(m_match(NULL, NULL, 0))); }}"#,
        calls.concat()
    );
    let expected =
        changes.map(|(_, field)| field.to_string()).concat() + "a field of the event is missing";
    let found = toolchain::run(&folder, &source, &["m.o".into()], false);
    assert!(found.starts_with(&expected), "{found}");
}

#[test]
fn threads_share_an_object_and_its_start() {
    let builder =
        Model::builder("#text.toLowerCase matches #ROW.Pattern").input("text", Kind::String);
    let rows = ["a+", "b+", "[ab]+", "c", "d", "e", "f", "g", "h"].map(|it| [Value::String(it)]);
    let folder = folder("threads");
    assert!(
        write(&folder, "m", &builder.column("Pattern", Kind::String).rows(rows).build().unwrap())
            .needs_runtime
    );
    let source = r#"#include <pthread.h>
        #include <stdio.h>
        #include "m.h"
        static void *work(void *text) {
            m_input input = {{text, 2}};
            uint32_t rows[4];
            uintptr_t sum = 0;
            for (int turn = 0; turn < 1000; turn++) sum += m_match(&input, rows, 4) * rows[0];
            return (void *)sum;
        }
        int main(void) {
            char *texts[] = {"AA", "BB", "AB"};
            pthread_t threads[3];
            for (int at = 0; at < 3; at++) pthread_create(threads + at, NULL, work, texts[at]);
            for (int at = 0; at < 3; at++) { void *sum; pthread_join(threads[at], &sum); printf("%zu ", (size_t)sum); }
            printf("%d", rowmatch_failure(m_match(&(m_input){{"\xff", 1}}, NULL, 0)) == ROWMATCH_E_INPUT);
        }"#;
    if toolchain::library().is_some() {
        assert_eq!(toolchain::run(&folder, source, &["m.o".into()], true), "2000 4000 3000 1");
    }
}

#[test]
fn a_header_links_only_with_objects_of_its_types() {
    let model = |kind: Kind, cell| {
        Model::builder("#x > #ROW.N")
            .input("x", kind)
            .column("N", Kind::Int)
            .row([Value::Int(cell)])
    };
    let folder = folder("stale");
    let header = write(&folder, "m", &model(Kind::Int, 1).build().unwrap()).header;
    fs::write(folder.join("main.c"), header + "int main(void) { return 0; }").unwrap();
    let links = [Kind::Int, Kind::Long].map(|kind| {
        write(&folder, "m", &model(kind, 2).build().unwrap());
        cc(&folder).args(["main.c", "m.o"]).output().unwrap().status.success()
    });
    assert_eq!(links, [true, false]);
}

#[test]
fn addresses_are_made_from_their_bytes_and_back() {
    let folder = folder("addresses");
    write(&folder, "offers", &Model::load("examples/offers/model.toml").unwrap());
    let texts = [
        "::",
        "::1",
        "::fffe:ffff:ffff",
        "::ffff:0.0.0.0",
        "::ffff:10.0.0.1",
        "::1:0:0:0",
        "2001:db8::1",
    ];
    let addresses = texts.map(|text| text.parse::<std::net::Ipv6Addr>().unwrap());
    let calls = addresses.map(|it| {
        format!("show((const uint8_t[]){{{}}});", it.octets().map(|n| n.to_string()).join(","))
    });
    let source = format!(
        r#"#include <stdio.h>
        #include <string.h>
        #include "offers.h"
        static void show(const uint8_t *bytes) {{
            uint8_t again[16];
            rowmatch_ip ip = rowmatch_ipv6(bytes);
            rowmatch_ip_bytes(ip, again);
            printf("%016llx%016llx %d\n", (unsigned long long)ip.high, (unsigned long long)ip.low, memcmp(bytes, again, 16));
        }}
        int main(void) {{ {} return rowmatch_ipv4(7).low != 7; }}"#,
        calls.concat()
    );
    let expected = addresses.map(|it| format!("{:032x} 0\n", rowmatch::Ip::from(it).position()));
    assert_eq!(toolchain::run(&folder, &source, &["offers.o".into()], false), expected.concat());
}
