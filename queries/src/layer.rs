//! The layers of the queries. Each is a folder, and reads only itself and those before it.

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layer {
    /// Which sessions there are, and which copy of a row counts.
    Store,
    /// Facts of one call.
    Calls,
    /// Facts and findings of one session.
    Sessions,
    /// Facts and findings across the sessions of one project.
    Projects,
    /// All findings, in the form in which they are shown.
    Findings,
    Proposals,
    /// Totals across projects.
    Reports,
    /// The experiments of `taxonomy` and `modes`.
    Study,
}

const FOLDERS: [(Layer, &str); 8] = [
    (Layer::Store, "1_store"),
    (Layer::Calls, "2_calls"),
    (Layer::Sessions, "3_sessions"),
    (Layer::Projects, "4_projects"),
    (Layer::Findings, "5_findings"),
    (Layer::Proposals, "6_proposals"),
    (Layer::Reports, "7_reports"),
    (Layer::Study, "8_study"),
];

impl Layer {
    pub(crate) fn of_folder(name: &str) -> Option<Self> {
        FOLDERS.iter().find(|(_, folder)| *folder == name).map(|&(layer, _)| layer)
    }
}
