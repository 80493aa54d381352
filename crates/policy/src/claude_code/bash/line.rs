//! Takes a command line apart. Only known shapes pass; anything else becomes an obstacle.

use failstream_shell::syntax::{self, Redirect, children, field, text};
use tree_sitter::Node;

use super::part::Part;
use super::text_checks::{has_elaborate_text, unchecked_text};
use super::variables::{Values, alters_shell};
use super::word::{self, Context, Word};
use crate::claude_code::judge::Access;
use crate::words::listed;

const MAX_SUBSTITUTION_DEPTH: usize = 16;

const PLAIN_NODES: &str = "
    command program list pipeline string string_content raw_string number concatenation redirected_statement
    file_redirect file_descriptor unset_command variable_name";

/// A construct that makes the client ask, whichever programs are allowed.
#[derive(Debug, Clone, Copy)]
pub(in crate::claude_code) struct Shape {
    pub name: &'static str,
    /// An allow rule that spells out the whole line lets it through.
    pub yields_to_exact_rule: bool,
}

impl Shape {
    pub const VARIABLE: Self = Self::yielding("a variable");
    pub const SUBSTITUTION: Self = Self::yielding("a command substitution");

    pub const fn new(name: &'static str) -> Self {
        Self { name, yields_to_exact_rule: false }
    }

    pub const fn yielding(name: &'static str) -> Self {
        Self { name, yields_to_exact_rule: true }
    }
}

#[derive(Debug, Clone, Default)]
pub(in crate::claude_code) struct Line {
    pub text: String,
    /// Every simple command, those inside obstacles included.
    pub parts: Vec<Part>,
    pub redirections: Vec<(Word, Access)>,
    /// As rules that restrict see them: with the variables whose values are known.
    pub filled_redirections: Vec<(Word, Access)>,
    /// The first obstacle that stands, and the text that holds it.
    pub obstacle: Option<(Shape, String)>,
    /// Holds more than plain words, pipes and lists. In such a line even `ls` needs a rule.
    pub elaborate: bool,
    /// `parts` may be incomplete.
    pub unparsed: bool,
    /// The parts that `&` follows.
    background: Vec<usize>,
}

impl Line {
    pub fn parse(source: &str) -> Self {
        let line = Self { text: source.trim().to_owned(), elaborate: has_elaborate_text(source), ..Self::default() };
        let mut reader = Reader { source, line, captured: Vec::new(), values: Values::default() };
        if let Some(name) = unchecked_text(source) {
            reader.block(Shape::new(name), source);
        }
        if syntax::parse(source).and_then(|tree| reader.read(tree.root_node())).is_none() {
            reader.line.unparsed = true;
            reader.block(Shape::new("a command that does not parse"), source);
        }
        if reader.line.parts.is_empty() {
            reader.block(Shape::new("a line without a command"), source);
        }
        reader.line
    }

    /// The client asks about `&` where all else is read-only, even if it allows the whole tool.
    pub fn backgrounds_read_only(&self) -> bool {
        // It judges each side of a pipe alone.
        self.background.iter().any(|&index| self.parts[index].read_only)
            && (self.text.contains('|') || self.parts.iter().all(|part| part.read_only))
    }
}

struct Reader<'a> {
    source: &'a str,
    line: Line,
    captured: Vec<&'a str>,
    values: Values<'a>,
}

impl<'a> Reader<'a> {
    fn read(&mut self, root: Node) -> Option<()> {
        let mut stack = vec![(root, "", 0)];
        while let Some((node, parent, mut depth)) = stack.pop() {
            self.line.elaborate |= is_elaborate(node, self.text(node));
            if node.kind().ends_with("_substitution") {
                if word::here_document_text(self.text(node)).is_some() {
                    continue;
                }
                depth += 1;
                if depth > MAX_SUBSTITUTION_DEPTH {
                    return None;
                }
            }
            self.line.unparsed |= hides_command(node, self.text(node));
            self.visit(node, parent)?;
            stack.extend(children(node).into_iter().rev().map(|child| (child, node.kind(), depth)));
        }
        Some(())
    }

    fn visit(&mut self, node: Node, parent: &str) -> Option<()> {
        let unchecked = match node.kind() {
            "command" => {
                let mut assignments = children(node);
                assignments.retain(|child| child.kind() == "variable_assignment");
                let name = node.child_by_field_name("name").and_then(|name| name.child(0));
                let words: Vec<_> = name.into_iter().chain(field(node, "argument")).collect();
                self.command(&assignments, &words)?;
                None
            }
            "declaration_command" | "unset_command" => {
                self.command(&[], &children(node))?;
                (!listed("export unset", self.text(node.child(0)?))).then_some("a declaration")
            }
            "test_command" => {
                self.command(&[], &syntax::test_words(node))?;
                self.text(node).starts_with("[[").then_some("a [[ test")
            }
            "variable_assignment" => {
                self.assignment(node, parent);
                None
            }
            "for_statement" => {
                field(node, "value").into_iter().for_each(|value| self.check_word(value, false));
                let name = self.text(node.child_by_field_name("variable")?);
                self.captured.retain(|captured| *captured != name);
                self.values.forget(name);
                (alters_shell(name) || self.text(node).starts_with("select")).then_some("a loop")
            }
            "redirected_statement" => match node.child_by_field_name("body").map(last_command) {
                Some("command") => None,
                _ => Some("a redirection that belongs to no single command"),
            },
            "file_redirect" => {
                self.redirection(node).or((parent == "command_substitution").then_some("a file read by `$(<...)`"))
            }
            "heredoc_redirect" | "herestring_redirect" => self.inline_input(node),
            "subshell" | "compound_statement" => Some("a group in parentheses or braces"),
            "function_definition" => Some("a function definition"),
            "while_statement" | "c_style_for_statement" => Some("a loop"),
            "variable_assignments" => Some("several assignments without a command"),
            "case_statement" => Some("a case statement"),
            "&" => {
                self.line.background.extend(self.line.parts.len().checked_sub(1));
                Some("a background job")
            }
            _ => None,
        };
        if let Some(name) = unchecked {
            self.block(Shape::new(name), self.text(node));
        }
        Some(())
    }

    /// `None` when the grammar's idea of the words cannot be the shell's.
    fn command(&mut self, assignments: &[Node], words: &[Node]) -> Option<()> {
        let nodes = [assignments, words].concat();
        let mut spans: Vec<std::ops::Range<usize>> = Vec::new();
        let mut single_spaced = true;
        for node in &nodes {
            match spans.last_mut() {
                Some(last) if last.end == node.start_byte() => last.end = node.end_byte(),
                Some(last) => {
                    let gap = self.source.get(last.end..node.start_byte())?;
                    if gap.replace("\\\n", "").contains('\n') || self.text(*node).starts_with('\n') {
                        return None;
                    }
                    single_spaced &= gap == " ";
                    spans.push(node.byte_range());
                }
                None => spans.push(node.byte_range()),
            }
        }
        // The grammar takes the descriptor in `0<file` for an argument.
        if spans.last().is_some_and(|last| ["0<", "0>"].iter().any(|it| self.source[last.start..].starts_with(it))) {
            spans.pop();
            self.line.elaborate = true;
        }
        let mut follows_option = false;
        for &node in words.iter().filter(|node| node.kind() != "variable_assignment") {
            let is_option = self.text(node).starts_with('-');
            self.check_word(node, follows_option || is_option);
            follows_option = is_option;
        }
        let words = spans.into_iter().map(|span| self.source.get(span).map(Word::new)).collect::<Option<_>>()?;
        let part = Part::new(words, assignments.len(), single_spaced).knowing(&self.values);
        if listed("read unset printf getopts mapfile readarray", part.program()) {
            nodes.iter().for_each(|node| self.values.forget(text(*node, self.source)));
        }
        if let Some(shape) = part.unchecked_shape() {
            self.block(shape, &part.text);
        }
        self.line.parts.push(part);
        Some(())
    }

    fn assignment(&mut self, node: Node, parent: &str) {
        let in_command = matches!(parent, "command" | "declaration_command");
        let Some(name) = node.child_by_field_name("name") else { return };
        if name.kind() != "variable_name" || (!in_command && alters_shell(self.text(name))) {
            self.block(Shape::new("a change to the shell's own variables"), self.text(node));
        }
        let name = self.text(name);
        self.captured.retain(|captured| *captured != name);
        let value = node.child_by_field_name("value");
        match self.text(node).strip_prefix(name).and_then(|rest| rest.strip_prefix('=')) {
            // It holds for the program that is started, and not for the line's own words.
            _ if parent == "command" => {}
            Some(source) => self.values.assign(name, source),
            None => self.values.forget(name),
        }
        if value.is_some_and(|value| word::unquoted_chars(self.text(value)).any(|(_, c)| c == '~')) {
            self.block(Shape::new("a `~` in a variable's value"), self.text(node));
        }
        match value {
            Some(value) if value.kind() == "command_substitution" && !in_command => self.captured.push(name),
            Some(value) => self.check_word(value, false),
            None => {}
        }
    }

    fn redirection(&mut self, node: Node) -> Option<&'static str> {
        let redirect = Redirect::new(node, self.source);
        let access = if redirect.is_output() { Access::Write } else { Access::Read };
        let target = redirect.file.map(|file| Word::new(self.text(file)));
        let unknown = target.as_ref().is_some_and(|file| {
            let is_special =
                ["~", "!", "=", "/dev/tcp/", "/dev/udp/"].iter().any(|start| file.value.starts_with(start));
            file.expands || file.globs || is_special || file.source.contains(['{', '\n'])
        });
        if let Some(file) = target.filter(|file| file.value != "/dev/null") {
            // The client fills in a target only between quotes.
            let filled = if file.source.starts_with('"') { self.values.fill_in(&file) } else { file.clone() };
            self.line.filled_redirections.push((filled, access));
            self.line.redirections.push((file, access));
        }
        if !redirect.arguments.is_empty() {
            // The words belong to the command, where a deny rule may be waiting for them.
            self.line.unparsed = true;
            return Some("words after a redirection");
        }
        (unknown || redirect.operator.ends_with('-')).then_some("a redirection to an unknown target")
    }

    fn inline_input(&mut self, node: Node) -> Option<&'static str> {
        let mut pieces = children(node);
        pieces.retain(Node::is_named);
        if node.kind() == "herestring_redirect" {
            pieces.into_iter().for_each(|piece| self.check_word(piece, false));
            return None;
        }
        if pieces.iter().any(|piece| !listed("heredoc_start heredoc_body heredoc_end", piece.kind())) {
            return Some("text after the start of a here-document");
        }
        if let [marker, body, ..] = pieces[..] {
            let marker = self.text(marker).trim_matches(['\'', '"', '\\']);
            let ends_early = |line: &str| line.strip_prefix(marker).is_some_and(|rest| rest.contains([')', '`', '}']));
            if marker.contains(['\\', '"', '\'']) || self.text(body).lines().any(ends_early) {
                return Some("a here-document whose end is unclear");
            }
        }
        let quoted = pieces.first().is_some_and(|marker| self.text(*marker).starts_with(['\'', '"', '\\']));
        (!quoted).then_some("a here-document with an unquoted marker")
    }

    fn check_word(&mut self, node: Node, follows_option: bool) {
        let context = Context { line: self.source, captured: &self.captured, follows_option };
        if let Some(shape) = word::unchecked_shape(node, &context) {
            self.block(shape, self.text(node));
        }
    }

    /// Keeps the first obstacle, unless a later one is harder to lift.
    fn block(&mut self, shape: Shape, text: &str) {
        let replaces = |(kept, _): &(Shape, String)| kept.yields_to_exact_rule && !shape.yields_to_exact_rule;
        if self.line.obstacle.as_ref().is_none_or(replaces) {
            self.line.obstacle = Some((shape, text.to_owned()));
        }
    }

    fn text(&self, node: Node) -> &'a str {
        text(node, self.source)
    }
}

fn is_elaborate(node: Node, text: &str) -> bool {
    match node.kind() {
        "word" => text.starts_with('~') || ["=~", ":~", "/~"].iter().any(|piece| text.contains(piece)),
        "file_redirect" => !is_plain_redirection(text),
        "command_name" => text == "time",
        kind => node.is_named() && !listed(PLAIN_NODES, kind),
    }
}

fn is_plain_redirection(text: &str) -> bool {
    let operator = &text[..text.find(|c: char| !"0123456789<>&|".contains(c)).unwrap_or(text.len())];
    listed("< > >> 1> 1>> 2> 2>> 2>&1 >&2 1>&2", operator)
}

/// The grammar takes some backticks for plain text.
fn hides_command(node: Node, text: &str) -> bool {
    match node.kind() {
        "command_substitution" => text.starts_with('`') && text.contains("\\`"),
        "expansion" => text.contains('`'),
        _ => false,
    }
}

/// The kind of statement that a trailing redirection belongs to.
fn last_command(mut node: Node<'_>) -> &str {
    while matches!(node.kind(), "list" | "pipeline" | "negated_command" | "redirected_statement") {
        let last = node.child_by_field_name("body").or_else(|| children(node).pop());
        let Some(last) = last else { break };
        node = last;
    }
    node.kind()
}
