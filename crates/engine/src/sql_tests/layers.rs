//! What each layer may read.

use std::collections::BTreeSet;

use failstream_queries::{Layer, Role, UNIONS};

use super::empty_engine;

#[test]
fn a_query_reads_only_its_own_layer_and_those_below() {
    let (engine, _folder) = empty_engine();
    let catalog = engine.views.catalog();
    let mut faults = BTreeSet::new();
    for query in catalog.all() {
        for name in engine.views.tables_in(&query.sql()).unwrap() {
            let view = catalog.view(&name);
            let layer = view.map(|it| it.layer).or(UNIONS.iter().find(|it| it.name == name).map(|it| it.layer));
            // Above the sessions, a query that read anything else would compute it again for the whole store.
            let needs_kept = (Layer::Projects..=Layer::Reports).contains(&query.layer);
            let is_of_sessions =
                layer.map_or(name.starts_with("stored_"), |it| (Layer::Calls..=Layer::Sessions).contains(&it));
            if layer > Some(query.layer) {
                faults.insert(format!("{} reads `{name}`, which is in a higher layer", query.file));
            } else if needs_kept && is_of_sessions && !view.is_some_and(|it| it.is_kept) {
                faults.insert(format!("{} reads `{name}`, which is not kept", query.file));
            }
        }
    }
    assert_eq!(faults, BTreeSet::new());
}

#[test]
fn a_kept_view_can_be_told_apart_by_session() {
    let (engine, _folder) = empty_engine();
    for view in engine.views.catalog().all().filter(|it| it.is_kept) {
        assert!(
            (Layer::Calls..=Layer::Proposals).contains(&view.layer),
            "{} is in a layer that is never kept",
            view.file
        );
        let columns = engine.table(&format!("SELECT * FROM {}", view.id), &[]).unwrap().columns;
        assert!(columns.iter().any(|it| it == "session_id"), "{} needs a column `session_id`", view.file);
    }
}

/// A batch of sessions is given only the files that are named after its agents.
#[test]
fn an_agents_messages_are_about_the_agent_that_names_their_file() {
    let (engine, _folder) = empty_engine();
    for query in engine.views.catalog().with_role(Role::Agent) {
        assert!(
            query.sql().contains(&format!("agent = '{}'", query.id)),
            "{} must pick that agent's calls",
            query.file
        );
    }
}
