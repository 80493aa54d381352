//! Keeps the manual in step with the queries and the store. `UPDATE=1` rewrites what is generated.

use std::{env, fs};

use failstream_queries::{Catalog, Role};

use crate::log::{Log, ok};
use crate::scratch::{Scratch, repository};

const GENERATED_FROM_HERE: &str = "<!-- Generated from the headers in queries/; edit those. -->\n";

pub fn assert_current(file: &str, expected: &str) {
    let path = repository().join(file);
    if env::var_os("UPDATE").is_some() {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, expected).unwrap();
    }
    assert!(
        fs::read_to_string(&path).is_ok_and(|text| text == expected),
        "{file} is stale; run the tests with UPDATE=1"
    );
}

fn page(name: &str) -> String {
    fs::read_to_string(repository().join("docs").join(name)).unwrap()
}

#[test]
fn the_classifiers_page_follows_the_headers() {
    let catalog = Catalog::built_in().unwrap();
    let old = page("classifiers.md");
    let mut new = format!("{}{GENERATED_FROM_HERE}", old.split(GENERATED_FROM_HERE).next().unwrap());
    new += "\n## Reference\n\n| Classifier | Version | Finds | Known false alarms |\n|---|---|---|---|\n";
    for query in catalog.with_role(Role::Classifier) {
        new += &format!("| `{}` | {} | {} | {} |\n", query.id, query.version, query.purpose, query.false_alarms);
    }
    new += "\n## Thresholds\n\n| Name | Default | Meaning |\n|---|---|---|\n";
    for (name, threshold) in catalog.thresholds() {
        new += &format!("| `{name}` | {} | {} |\n", threshold.value, threshold.meaning);
    }
    assert_current("docs/classifiers.md", &new);
}

#[test]
fn every_public_and_stored_column_is_documented() {
    let scratch = Scratch::with_logs([Log::new("s").bash("ls", ok(""))]);
    let (views, store) = (page("sql.md"), page("store.md"));
    for view in Catalog::built_in().unwrap().with_role(Role::View).filter(|view| view.is_public) {
        let header = scratch.stdout(&["sql", "--format", "csv", &format!("SELECT * FROM {} LIMIT 0", view.id)]);
        for name in header.trim().split(',').chain([view.id.as_str()]) {
            assert!(views.contains(&format!("`{name}`")), "{}.{name}", view.id);
        }
    }
    for (table, schema) in failstream_store::tables().unwrap() {
        for field in schema.fields() {
            assert!(store.contains(&format!("`{}`", field.name())), "{table}.{}", field.name());
        }
    }
}
