//! One word of a command, and whether the client can tell its value before running it.

use failstream_shell::syntax::{children, text, unquote};
use tree_sitter::Node;

use super::line::Shape;

#[derive(Debug, Clone)]
pub(in crate::claude_code) struct Word {
    pub source: String,
    /// Without quotes. The source text when `expands`.
    pub value: String,
    pub expands: bool,
    /// Holds an unquoted `*`, `?` or `[`.
    pub globs: bool,
}

impl Word {
    pub fn new(source: &str) -> Self {
        let value = unquote(source);
        Self {
            source: source.to_owned(),
            expands: value.is_none(),
            value: value.unwrap_or_else(|| source.to_owned()),
            globs: unquoted_chars(source).any(|(_, c)| "*?[".contains(c)),
        }
    }

    pub fn is_option(&self) -> bool {
        self.value.len() > 1 && self.value.starts_with('-')
    }

    /// The letters of `-abc`. An attached value may add some.
    pub fn short_options(&self) -> &str {
        let rest = self.value.strip_prefix('-').unwrap_or_default();
        &rest[..rest.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(rest.len())]
    }

    /// Whether the shell makes other text of it, wildcards aside.
    pub fn is_open(&self) -> bool {
        self.expands || has_brace_expansion(&self.source)
    }

    /// What an open word starts with, whatever it becomes.
    pub fn fixed_start(&self) -> &str {
        let text = self.source.trim_start_matches('"');
        text.split(['$', '`', '{', '"', '\'', '\\', '<', '>']).next().unwrap_or_default()
    }
}

/// The characters that are neither quoted nor escaped, with their offsets.
pub(super) fn unquoted_chars(source: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut quote, mut escaped) = (None, false);
    source.char_indices().filter(move |&(_, c)| {
        match quote {
            _ if escaped => escaped = false,
            Some(open) if c == open => quote = None,
            Some('\'') => {}
            _ if c == '\\' => escaped = true,
            Some(_) => {}
            None if c == '\'' || c == '"' => quote = Some(c),
            None => return true,
        }
        false
    })
}

/// What the rest of the command tells about a word.
pub(super) struct Context<'a> {
    pub line: &'a str,
    /// Variables that earlier parts filled from a command's output.
    pub captured: &'a [&'a str],
    pub follows_option: bool,
}

/// Why the client cannot check this word, if it cannot.
pub(super) fn unchecked_shape(node: Node, context: &Context) -> Option<Shape> {
    let source = text(node, context.line);
    // The client does not see that a backslash disarms a brace.
    if has_brace_expansion(&source.replace("\\{", "{")) && !source.contains("$(") {
        return Some(Shape::new("brace expansion"));
    }
    let is_option = source.trim_start_matches('"').starts_with('-');
    let pieces = if node.kind() == "concatenation" { children(node) } else { vec![node] };
    pieces.into_iter().find_map(|piece| {
        let source = text(piece, context.line);
        match piece.kind() {
            "word" | "number" | "raw_string" | "variable_name" | "test_operator" => literal_shape(source),
            "string" => string_shape(piece, context, is_option),
            "simple_expansion" if source == "$HOME" => None,
            "simple_expansion" | "expansion" => Some(Shape::VARIABLE),
            "command_substitution" | "process_substitution" => Some(Shape::SUBSTITUTION),
            "arithmetic_expansion" if source[1..].chars().all(|c| c.is_ascii_digit() || "()+-*/% ".contains(c)) => None,
            _ if !piece.is_named() => literal_shape(source),
            _ => Some(Shape::new("an expansion")),
        }
    })
}

fn has_brace_expansion(source: &str) -> bool {
    (source.contains(',') || source.contains("..")) && unquoted_chars(source).any(|(_, c)| c == '{')
}

fn literal_shape(source: &str) -> Option<Shape> {
    if source == "$" || unquote(source).is_none() { Some(Shape::new("an expansion")) } else { hidden_comment(source) }
}

fn hidden_comment(source: &str) -> Option<Shape> {
    let mut later_lines = source.lines().skip(1);
    later_lines.any(|line| line.trim_start().starts_with('#')).then_some(Shape::new("a quoted line that starts with #"))
}

fn string_shape(string: Node, context: &Context, is_option: bool) -> Option<Shape> {
    let mut expansions = children(string);
    expansions.retain(|child| child.is_named() && child.kind() != "string_content");
    let whole = text(string, context.line);
    if expansions.is_empty() {
        return literal_shape(whole);
    }
    // With a dash in front, or with a single character of its own, it could still become an option.
    let own_bytes =
        whole.len().saturating_sub(2 + expansions.iter().map(|node| node.byte_range().len()).sum::<usize>());
    let has_text = own_bytes > 1 && !is_option;
    expansions.into_iter().find_map(|expansion| {
        let source = text(expansion, context.line);
        match expansion.kind() {
            "command_substitution" => match here_document_text(source) {
                Some(body) if own_bytes > 0 || body.trim().is_empty() => Some(Shape::SUBSTITUTION),
                Some(body) if !body.starts_with('-') && (context.follows_option || body.contains('\n')) => None,
                _ => Some(Shape::SUBSTITUTION),
            },
            "simple_expansion" => {
                let name = source.trim_start().trim_start_matches('$');
                let known = matches!(name, "?" | "PWD") || context.captured.contains(&name);
                if name == "HOME" || (known && has_text) { hidden_comment(whole) } else { Some(Shape::VARIABLE) }
            }
            _ => Some(Shape::VARIABLE),
        }
    })
}

/// The text that `$(cat <<'EOF' ... EOF)` stands for.
pub(super) fn here_document_text(substitution: &str) -> Option<&str> {
    let rest = substitution.strip_prefix("$(cat <<")?.trim_start_matches(' ');
    let (marker, rest) = rest.strip_prefix('\'')?.split_once("'\n")?;
    let (body, after) = rest.split_once(&format!("\n{marker}\n"))?;
    let plain_marker = marker.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let ends_early = body.lines().any(|line| line.starts_with(marker));
    (plain_marker && !ends_early && after.trim() == ")").then_some(body)
}
