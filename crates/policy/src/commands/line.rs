//! A command line, as a client sees it that walks the Bash syntax tree.

use failstream_shell::syntax::{self, children, field, text, word};
use tree_sitter::Node;

/// Each nested part repeats its text, so a line with more of it is not judged.
const MAX_PART_BYTES: usize = 4 * failstream_shell::MAX_LINE_BYTES;

/// A call of the shell tool, parsed once.
#[derive(Debug, Clone)]
pub struct Command {
    pub(crate) text: String,
    /// Where it was asked to run, if not in the project's folder.
    pub(crate) folder: Option<String>,
    /// `None` for a line that does not parse.
    pub(crate) syntax: Option<Syntax>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Syntax {
    /// In source order, nested ones included.
    pub parts: Vec<Part>,
    pub has_redirection: bool,
    pub has_substitution: bool,
    /// A variable, a glob or the like stands for words that the text does not show.
    pub has_expansion: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct Part {
    pub text: String,
    /// With the redirections that the grammar hangs on it alone.
    pub statement: String,
    /// Without quotes and leading variables. Empty for `export`, `unset` and a test in brackets.
    pub words: Vec<String>,
    pub sets_variables: bool,
}

impl Command {
    /// `folder` is absolute, or relative to the project.
    pub fn new(text: &str, folder: Option<&str>) -> Self {
        Self { text: text.to_owned(), folder: folder.map(str::to_owned), syntax: Syntax::of(text) }
    }
}

impl Syntax {
    fn of(line: &str) -> Option<Self> {
        let tree = syntax::parse(line)?;
        let (mut syntax, mut bytes) = (Self::default(), 0);
        let mut stack = vec![(tree.root_node(), None)];
        while let Some((node, statement)) = stack.pop() {
            let source = text(node, line);
            match node.kind() {
                "command" | "declaration_command" | "unset_command" | "test_command" => {
                    bytes += source.len();
                    syntax.parts.push(Part::new(node, statement.unwrap_or(source), line));
                }
                "file_redirect" | "heredoc_redirect" | "herestring_redirect" => syntax.has_redirection = true,
                "command_substitution" | "process_substitution" => syntax.has_substitution = true,
                "word" => syntax.has_expansion |= source.contains(['*', '?', '[', '{', '#']),
                kind => {
                    syntax.has_expansion |=
                        kind.ends_with("expansion") || kind == "ansi_c_string" || kind == "brace_expression"
                }
            }
            if bytes > MAX_PART_BYTES {
                return None;
            }
            let statement = (node.kind() == "redirected_statement").then_some(source);
            stack.extend(children(node).into_iter().rev().map(|child| (child, statement)));
        }
        Some(syntax)
    }
}

impl Part {
    fn new(node: Node, statement: &str, line: &str) -> Self {
        let words = [field(node, "name"), field(node, "argument")].concat();
        Self {
            text: text(node, line).trim().to_owned(),
            statement: statement.trim().to_owned(),
            words: words.into_iter().map(|it| word(it, line)).collect(),
            sets_variables: node.child(0).is_some_and(|first| first.kind() == "variable_assignment"),
        }
    }
}
