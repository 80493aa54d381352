//! The page's style and script, and the policy that allows only these.

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

/// Each comes after those that it imports. Their top-level names must differ, since they become one module.
const MODULES: [&str; 10] = [
    include_str!("script/dom.js"),
    include_str!("script/words.js"),
    include_str!("script/data.js"),
    include_str!("script/filters.js"),
    include_str!("script/lists.js"),
    include_str!("script/table.js"),
    include_str!("script/chart.js"),
    include_str!("script/figures.js"),
    include_str!("script/timeline.js"),
    include_str!("script/main.js"),
];

pub struct Assets {
    pub style: String,
    pub script: String,
}

impl Assets {
    pub fn new() -> Self {
        // A browser hashes the text with Unix line ends, whatever the checkout had.
        let [style, script] =
            [include_str!("report.css"), &MODULES.map(without_imports).concat()].map(|it| it.replace('\r', ""));
        Self { style, script }
    }

    /// With trusted types required and none allowed, `innerHTML` and its like throw.
    pub fn policy(&self) -> String {
        let [style, script] = [&self.style, &self.script].map(|text| BASE64_STANDARD.encode(Sha256::digest(text)));
        format!(
            "default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; img-src data:; base-uri 'none'; \
             form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
        )
    }
}

fn without_imports(module: &str) -> String {
    let mut pieces = module.split("\nimport ");
    let start = pieces.next();
    start.into_iter().chain(pieces.filter_map(|piece| Some(piece.split_once(';')?.1))).collect()
}
