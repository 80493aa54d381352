//! The tree-sitter parser, and the reading of single words from its trees.

use std::cell::RefCell;
use std::ops::ControlFlow::{Break, Continue};

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

/// Longer lines are not parsed.
pub const MAX_LINE_BYTES: usize = 100_000;
/// On some text the scanner reads to the end again and again. Counting its reads bounds that alike on every machine.
const MAX_READS: usize = 20_000;
const READ_BYTES: usize = 512;

thread_local! {
    static PARSER: RefCell<Option<Parser>> = RefCell::new(bash_parser());
}

fn bash_parser() -> Option<Parser> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    Some(parser)
}

/// The syntax tree of a line, unless it is too long, too tangled or has an error.
pub fn parse(line: &str) -> Option<Tree> {
    if line.len() > MAX_LINE_BYTES {
        return None;
    }
    // The grammar's scanner passes code points to `isdigit`, which is undefined beyond one byte.
    // The shell gives such characters no meaning, so a filler of the same length parses alike.
    let ascii: Vec<u8> = line.bytes().map(|byte| if byte.is_ascii() { byte } else { b'%' }).collect();
    // Recovery from errors can take minutes, and its tree is of no use here.
    let mut go_on = |state: &ParseState| if state.has_error() { Break(()) } else { Continue(()) };
    let mut reads = 0;
    let mut read = |offset: usize, _| {
        reads += 1;
        let rest = ascii.get(offset..).filter(|_| reads <= MAX_READS).unwrap_or_default();
        &rest[..rest.len().min(READ_BYTES)]
    };
    let tree = PARSER.with_borrow_mut(|parser| {
        let (parser, options) = (parser.as_mut()?, ParseOptions::new().progress_callback(&mut go_on));
        // It would resume a parse that was given up.
        parser.reset();
        parser.parse_with_options(&mut read, None, Some(options))
    })?;
    (reads <= MAX_READS && !tree.root_node().has_error()).then_some(tree)
}

pub fn text<'a>(node: Node, line: &'a str) -> &'a str {
    line.get(node.byte_range()).unwrap_or_default()
}

pub fn children(node: Node) -> Vec<Node> {
    node.children(&mut node.walk()).collect()
}

pub fn field<'tree>(node: Node<'tree>, name: &str) -> Vec<Node<'tree>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}

/// A word without its quotes. One that holds an expansion keeps its source text.
pub fn word(node: Node, line: &str) -> String {
    let source = text(node, line);
    unquote(source).unwrap_or_else(|| source.to_owned())
}

/// Removes quotes and escapes as the shell does. `None` when the word holds an expansion.
pub fn unquote(source: &str) -> Option<String> {
    let mut value = String::with_capacity(source.len());
    let mut quote = None;
    let mut chars = source.chars().peekable();
    while let Some(c) = chars.next() {
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (Some('\''), _) => value.push(c),
            (None, '\'' | '"') => quote = Some(c),
            (_, '\\') => match chars.next() {
                Some('\n') => {}
                Some(next) if quote.is_none() || "$`\"\\".contains(next) => value.push(next),
                next => value.extend(['\\'].into_iter().chain(next)),
            },
            (_, '`') => return None,
            (_, '$') if chars.peek().is_some_and(|&next| starts_expansion(next, quote.is_some())) => {
                return None;
            }
            (None, '<' | '>') if chars.peek() == Some(&'(') => return None,
            _ => value.push(c),
        }
    }
    Some(value)
}

fn starts_expansion(after_dollar: char, quoted: bool) -> bool {
    after_dollar.is_ascii_alphanumeric()
        || "_({[?$!#@*-".contains(after_dollar)
        || (!quoted && "'\"".contains(after_dollar))
}

/// The words of `[ ... ]` or `[[ ... ]]`, which the grammar nests as expressions.
pub fn test_words(test: Node) -> Vec<Node> {
    let mut words = Vec::new();
    let mut stack = vec![test];
    while let Some(node) = stack.pop() {
        if node == test || node.kind().ends_with("_expression") {
            stack.extend(children(node).into_iter().rev());
        } else {
            words.push(node);
        }
    }
    words
}

/// A `file_redirect` node, taken apart.
pub struct Redirect<'tree> {
    pub operator: &'tree str,
    /// `None` when a descriptor is duplicated or closed.
    pub file: Option<Node<'tree>>,
    /// In `echo a > file b` the grammar hangs `b` on the redirection.
    pub arguments: Vec<Node<'tree>>,
}

impl<'tree> Redirect<'tree> {
    pub fn new(node: Node<'tree>, line: &'tree str) -> Self {
        let operator = children(node).into_iter().find(|child| !child.is_named()).map_or("", |child| text(child, line));
        let mut words = field(node, "destination").into_iter();
        let target = if operator.ends_with('-') { None } else { words.next() };
        let is_descriptor = |target: &Node| {
            operator.ends_with('&') && text(*target, line).bytes().all(|byte| byte.is_ascii_digit() || byte == b'-')
        };
        Self { operator, file: target.filter(|target| !is_descriptor(target)), arguments: words.collect() }
    }

    pub fn is_output(&self) -> bool {
        self.operator.contains('>')
    }
}
