//! Evaluates the part of Starlark that rules files use: calls, strings, lists, `+`, variables and `for`.
//!
//! The grammar accepts more than Starlark does, so whatever is not known here is a fault.

use std::collections::HashMap;

use failstream_shell::syntax::{children, text};
use tree_sitter::{Node, Parser};

const MAX_DEPTH: usize = 16;
/// Bounds the work on a file whose loops or sums multiply. About one unit for each byte handled.
const FUEL: usize = 20_000_000;

/// Why the rules of a file are not known.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// The client rejects the file too.
    #[error("line {0}: {1}; Codex cannot load such a file")]
    Invalid(usize, &'static str),
    /// The client may well load it.
    #[error("line {0}: failstream cannot evaluate this Starlark")]
    Unsupported(usize),
    /// The operating system refused, or the file is not text.
    #[error("{0}")]
    Unreadable(String),
}

#[derive(Debug, Clone)]
pub(super) enum Value {
    Text(String),
    List(Vec<Value>),
}

/// One call of a function that declares a rule.
pub(super) struct Invocation<'a> {
    pub function: &'a str,
    pub line: usize,
    /// In order; a positional argument has no name.
    pub arguments: Vec<(Option<&'a str>, Value)>,
}

/// The calls that running `source` makes. `functions` are those that it may call.
pub(super) fn evaluate<'a>(source: &'a str, functions: &'a [&str]) -> Result<Vec<Invocation<'a>>, Fault> {
    if source.starts_with('\u{feff}') {
        return Err(Fault::Invalid(1, "the file starts with a byte order mark"));
    }
    let mut parser = Parser::new();
    let tree =
        parser.set_language(&tree_sitter_starlark::LANGUAGE.into()).ok().and_then(|()| parser.parse(source, None));
    let tree = tree.ok_or(Fault::Unsupported(1))?;
    check_syntax(tree.root_node(), source)?;
    let mut machine = Machine { source, functions, variables: HashMap::new(), calls: Vec::new(), fuel: FUEL };
    machine.block(tree.root_node(), Some(0), 0)?;
    Ok(machine.calls)
}

fn line(node: Node) -> usize {
    node.start_position().row + 1
}

fn parts(node: Node) -> Vec<Node> {
    children(node).into_iter().filter(|child| child.is_named() && child.kind() != "comment").collect()
}

/// The grammar skips tabs and exotic spaces between tokens, which the client rejects.
fn check_syntax(root: Node, source: &str) -> Result<(), Fault> {
    let check_gap = |start: usize, end: usize| {
        let gap = source.get(start..end).unwrap_or_default();
        let Some(at) = gap.find(|c| !" \r\n\\".contains(c)) else { return Ok(()) };
        Err(Fault::Invalid(source[..start + at].matches('\n').count() + 1, "only spaces may indent and separate"))
    };
    let (mut stack, mut end) = (vec![root], 0);
    while let Some(node) = stack.pop() {
        let is_token = node.child_count() == 0 || (node.kind() == "string" && !node.has_error());
        if node.is_error() || (is_token && node.has_error()) {
            return Err(Fault::Invalid(line(node), "the syntax is wrong"));
        } else if is_token {
            check_gap(end, node.start_byte())?;
            end = node.end_byte();
        } else {
            stack.extend(children(node).into_iter().rev());
        }
    }
    if root.has_error() { Err(Fault::Invalid(line(root), "the syntax is wrong")) } else { check_gap(end, source.len()) }
}

struct Machine<'a> {
    source: &'a str,
    functions: &'a [&'a str],
    variables: HashMap<&'a str, Value>,
    calls: Vec<Invocation<'a>>,
    fuel: usize,
}

impl<'a> Machine<'a> {
    /// Statements that start a line must all start at one `column`.
    fn block(&mut self, block: Node, mut column: Option<usize>, depth: usize) -> Result<(), Fault> {
        for statement in parts(block) {
            let start = statement.start_position().column;
            let before = self.source.get(statement.start_byte() - start..statement.start_byte()).unwrap_or_default();
            if before.trim().is_empty() && *column.get_or_insert(start) != start {
                return Err(Fault::Invalid(line(statement), "the indentation is wrong"));
            }
            self.spend(statement, depth, 1)?;
            match (statement.kind(), &parts(statement)[..]) {
                ("pass_statement", _) => {}
                ("expression_statement", &[expression]) => self.statement(expression, depth)?,
                ("for_statement", &[name, items, body]) => self.for_each(name, items, body, depth + 1)?,
                _ => return Err(Fault::Unsupported(line(statement))),
            }
        }
        Ok(())
    }

    fn statement(&mut self, node: Node, depth: usize) -> Result<(), Fault> {
        match (node.kind(), &parts(node)[..]) {
            ("assignment", &[name, value]) => {
                let value = self.value(value, depth)?;
                self.assign(name, value)
            }
            ("call", &[function, arguments]) if self.functions.contains(&text(function, self.source)) => {
                let arguments = parts(arguments).into_iter().map(|argument| self.argument(argument, depth));
                let arguments = arguments.collect::<Result<_, _>>()?;
                self.calls.push(Invocation { function: text(function, self.source), line: line(node), arguments });
                Ok(())
            }
            _ => self.value(node, depth).map(drop),
        }
    }

    fn for_each(&mut self, name: Node, items: Node, body: Node, depth: usize) -> Result<(), Fault> {
        if parts(body).is_empty() {
            return Err(Fault::Invalid(line(name), "the loop has no indented body"));
        }
        match self.value(items, depth)? {
            // The client also checks the names in a body that never runs.
            Value::List(values) if !values.is_empty() => values.into_iter().try_for_each(|value| {
                self.assign(name, value)?;
                self.block(body, None, depth)
            }),
            _ => Err(Fault::Unsupported(line(items))),
        }
    }

    fn assign(&mut self, name: Node, value: Value) -> Result<(), Fault> {
        if name.kind() != "identifier" || self.functions.contains(&text(name, self.source)) {
            return Err(Fault::Unsupported(line(name)));
        }
        self.variables.insert(text(name, self.source), value);
        Ok(())
    }

    fn argument(&mut self, node: Node, depth: usize) -> Result<(Option<&'a str>, Value), Fault> {
        match (node.kind(), &parts(node)[..]) {
            ("keyword_argument", &[name, value]) => Ok((Some(text(name, self.source)), self.value(value, depth)?)),
            _ => Ok((None, self.value(node, depth)?)),
        }
    }

    fn value(&mut self, node: Node, depth: usize) -> Result<Value, Fault> {
        self.spend(node, depth, 1)?;
        let (source, unsupported) = (text(node, self.source), Fault::Unsupported(line(node)));
        let is_sum = node.child_by_field_name("operator").is_some_and(|operator| operator.kind() == "+");
        let value = match (node.kind(), &parts(node)[..]) {
            ("string", _) => Value::Text(string(source).ok_or(unsupported)?),
            ("identifier", _) => self.variables.get(source).cloned().ok_or(unsupported)?,
            ("list", items) => {
                Value::List(items.iter().map(|&item| self.value(item, depth + 1)).collect::<Result<_, _>>()?)
            }
            ("parenthesized_expression", &[inner]) => self.value(inner, depth + 1)?,
            ("binary_operator", &[left, right]) if is_sum => {
                match (self.value(left, depth + 1)?, self.value(right, depth + 1)?) {
                    (Value::Text(left), Value::Text(right)) => Value::Text(left + &right),
                    (Value::List(left), Value::List(right)) => Value::List([left, right].concat()),
                    _ => return Err(Fault::Invalid(line(node), "a string and a list cannot be added")),
                }
            }
            _ => return Err(unsupported),
        };
        self.spend(node, value.depth(), value.size())?;
        Ok(value)
    }

    fn spend(&mut self, node: Node, depth: usize, amount: usize) -> Result<(), Fault> {
        let left = self.fuel.checked_sub(amount).filter(|_| depth <= MAX_DEPTH);
        self.fuel = left.ok_or(Fault::Unsupported(line(node)))?;
        Ok(())
    }
}

impl Value {
    fn size(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Text(text) => text.len(),
                Self::List(items) => items.iter().map(Self::size).sum(),
            }
    }

    fn depth(&self) -> usize {
        match self {
            Self::Text(_) => 0,
            Self::List(items) => 1 + items.iter().map(Self::depth).max().unwrap_or(0),
        }
    }
}

/// The value of a string literal. `None` for bytes, f-strings and malformed escapes.
fn string(literal: &str) -> Option<String> {
    let (is_raw, literal) = literal.strip_prefix('r').map_or((false, literal), |rest| (true, rest));
    let quote = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quote| literal.starts_with(quote))?;
    let mut rest = literal.strip_prefix(quote)?.strip_suffix(quote)?;
    if quote.len() == 1 && rest.replace("\\\n", "").contains('\n') {
        return None;
    }
    if is_raw {
        return (!rest.contains("\\\"") && !rest.contains("\\'")).then(|| rest.to_owned());
    }
    let mut value = String::new();
    while let Some((before, escape)) = rest.split_once('\\') {
        value.push_str(before);
        let letter = escape.chars().next()?;
        let mut length = letter.len_utf8();
        match letter {
            '\n' => {}
            '\\' | '"' | '\'' => value.push(letter),
            'x' | 'u' | 'U' => {
                length +=
                    [('x', 2), ('u', 4)].into_iter().find(|(it, _)| *it == letter).map_or(8, |(_, digits)| digits);
                value.push(code_point(escape.get(1..length)?, 16)?);
            }
            '0'..='7' => {
                length = escape.bytes().take(3).take_while(|digit| (b'0'..=b'7').contains(digit)).count();
                value.push(code_point(&escape[..length], 8)?);
            }
            _ => match "abfnrtv".chars().zip("\x07\x08\x0c\n\r\t\x0b".chars()).find(|(name, _)| *name == letter) {
                Some((_, control)) => value.push(control),
                None => value.extend(['\\', letter]),
            },
        }
        rest = &escape[length..];
    }
    Some(value + rest)
}

fn code_point(digits: &str, radix: u32) -> Option<char> {
    char::from_u32(digits.chars().try_fold(0, |code: u32, digit| Some(code * radix + digit.to_digit(radix)?))?)
}
