//! Models that change, break, appear and go.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rowmatch::Model;

use super::*;

#[test]
fn a_broken_file_leaves_the_old_rules_serving_until_it_is_mended() {
    let folder = fares();
    let (server, table) = (Server::new(&folder, "."), folder.read("t.csv"));
    let shows = |why: &str| {
        wait_until(|| server.model("fare")["error"].as_str().is_some_and(|it| it.contains(why)));
        assert_eq!(
            (server.price(), server.metric(r#"model_stale{model="fare"}"#)),
            (json!(20), 1.0)
        );
    };
    folder.write("t.csv", "x,price\n< 5,10\n>= 5,3");
    shows("looks cut short");
    replace(&folder, "t.csv", "x,price\n>= 5,3O\n");
    shows("`3O`");
    replace(&folder, "t.csv", table);
    wait_until(|| server.model("fare")["error"].is_null());
    replace(&folder, "fare.toml", MODEL.replace("x = 'int'", "x = 'long'"));
    shows("the input would change");
    server.logs("`fare` still serves");
    assert!(server.metric(r#"reload_failures_total{model="fare"}"#) >= 3.0);
}

#[test]
fn a_version_may_add_fields_but_not_break_its_callers() {
    let folder = Folder::new();
    let server = Server::new(folder.write("fare.toml", "input.x = 'int'\nresult.price = 'x'"), ".");
    for (model, why) in [
        ("input = { x = 'int', y = 'int' }\nresult.price = 'x'", "its field `y`"),
        ("input.x = 'int'\nresult.cost = 'x'", "no longer have `price`"),
        ("input.x = 'int'\nresult.price = 'string(x)'", "`price` would go from"),
    ] {
        replace(&folder, "fare.toml", model);
        server.logs(why);
        assert_eq!(server.price(), 9);
    }
    replace(
        &folder,
        "fare.toml",
        "input = { y = 'int?', x = 'int' }\nresult = { cost = 'x', price = 'x / 2' }",
    );
    wait_until(|| server.price() == 4.5);
    // Going back takes away what was added.
    replace(&folder, "fare.toml", "input.x = 'int'\nresult.price = 'x'");
    wait_until(|| server.price() == 9);
}

#[test]
#[cfg(unix)]
fn a_config_map_may_change_add_and_remove_models() {
    use std::os::unix::fs::symlink;
    let folder = Folder::new();
    // This is what the kubelet does.
    let publish = |number: usize, files: &[(&str, &str)]| {
        let (old, new) = (format!("..{}", number - 1), format!("..{number}"));
        std::fs::create_dir(folder.path(&new)).unwrap();
        files.iter().for_each(|(name, text)| _ = folder.write(&format!("{new}/{name}"), text));
        symlink(new, folder.path("..data_tmp")).unwrap();
        std::fs::rename(folder.path("..data_tmp"), folder.path("..data")).unwrap();
        files.iter().for_each(|(name, _)| _ = symlink(format!("..data/{name}"), folder.path(name)));
        let _ = std::fs::remove_dir_all(folder.path(&old));
    };
    let other = ("other.toml", "input.x = 'int'\nresult.y = 'x'");
    publish(1, &[("fare.toml", MODEL), ("t.csv", "x,price\n*,1\n"), ("Cargo.toml", "[package]")]);
    let server = Server::new(&folder, ".");
    let names = || {
        Vec::from_iter(
            server.get("/models").json(200)["models"]
                .as_array()
                .unwrap()
                .iter()
                .map(|it| it["name"].clone()),
        )
    };
    assert_eq!((server.price(), names()), (json!(1), vec![json!("fare")]));
    publish(2, &[("fare.toml", MODEL), ("t.csv", "x,price\n*,2\n"), other]);
    wait_until(|| {
        server.price() == 2 && server.post("/models/other/decide", &[], r#"{"x": 1}"#).status == 200
    });
    publish(3, &[other]);
    wait_until(|| names() == ["other"]);
    server.post(DECIDE, &[], "{}").refuses(404, "no model `fare`");
}

#[test]
fn a_model_that_appears_broken_serves_once_it_is_whole() {
    let folder = Folder::new();
    let server = Server::new(&folder, ".");
    replace(&folder, "fare.toml", MODEL);
    server.logs("`fare` does not serve");
    server.post(DECIDE, &[], "{}").refuses(503, "has not loaded");
    assert_eq!([server.get("/healthz").status, server.get("/readyz").status], [200, 503]);
    replace(&folder, "t.csv", "x,price\n*,5\n");
    wait_until(|| server.get("/readyz").status == 200);
    assert_eq!(server.price(), 5);
}

#[test]
fn reloads_under_load_fail_no_request_and_mix_no_versions() {
    const MODELS: usize = 10;
    let folder = Folder::new();
    let mut prices = HashMap::new();
    let mut publish = |round: usize| {
        for model in 0..MODELS {
            let (name, price) = (format!("m{model}.toml"), round * MODELS + model);
            replace(&folder, &name, format!("input.x = 'int'\nresult.price = 'x + {price}'"));
            prices.insert(Model::load(folder.path(&name)).unwrap().hash().to_owned(), price);
        }
    };
    publish(0);
    let server = Server::new(&folder, ".");
    let (mut connection, is_over) = (server.connect(), Arc::new(AtomicBool::new(false)));
    let is_told = is_over.clone();
    let load = std::thread::spawn(move || {
        let models = (0..MODELS).cycle().take_while(|_| !is_told.load(Ordering::Relaxed));
        let ask = |model| {
            connection
                .ask("POST", &format!("/models/m{model}/decide"), &[], r#"{"x": 0}"#)
                .json(200)
        };
        Vec::from_iter(models.map(ask))
    });
    for round in 1..=3 {
        publish(round);
        let reloads = |model| server.metric(&format!("reloads_total{{model=\"m{model}\"}}"));
        wait_until(|| (0..MODELS).all(|model| reloads(model) >= round as f64));
    }
    is_over.store(true, Ordering::Relaxed);
    for answer in load.join().unwrap() {
        assert_eq!(answer["results"][0]["price"], prices[answer["hash"].as_str().unwrap()]);
    }
}
