//! Splits a command line into the simple commands that it holds.

use tree_sitter::Node;

use crate::syntax::{self, Redirect, children, field, word};

/// Each level of substitution repeats its text in the enclosing word, so depth costs memory.
const MAX_SUBSTITUTION_DEPTH: usize = 32;

/// One program with its arguments.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SimpleCommand {
    /// Leading `NAME=value` words.
    pub assignments: Vec<String>,
    /// The program and its arguments, without quotes, redirections or here-documents. A word that
    /// holds an expansion keeps its source text. Empty for a bare `NAME=value` or `> file`.
    pub words: Vec<String>,
    /// The operator before it: `&&`, `||`, `|`, `&` or `;` (also for a newline). `None` for the
    /// first command of the line or of a substitution.
    pub joined_by: Option<&'static str>,
    /// Inside `$(...)`, backticks or `<(...)`.
    pub nested: bool,
    /// Targets of output redirections, except `/dev/null` and descriptors. The redirection of a
    /// loop or a group goes to its last command.
    pub writes_to: Vec<String>,
}

/// The simple commands of a line in source order, those in loops, conditions and subshells included.
///
/// `None` when the line has a syntax error, is longer than [`MAX_LINE_BYTES`](super::MAX_LINE_BYTES)
/// or nests more than 32 substitutions.
pub fn split(line: &str) -> Option<Vec<SimpleCommand>> {
    crate::plain::split(line).or_else(|| parsed(line))
}

pub(crate) fn parsed(line: &str) -> Option<Vec<SimpleCommand>> {
    let tree = syntax::parse(line)?;
    let mut splitter = Splitter { line, commands: Vec::new(), scopes: vec![Scope::default()] };
    // The kind and the scope of each node above the cursor.
    let (mut cursor, mut parents) = (tree.walk(), Vec::new());
    loop {
        let (node, (parent, mut scope)) = (cursor.node(), parents.last().copied().unwrap_or(("", 0)));
        let kind = node.kind();
        if matches!(kind, "command_substitution" | "process_substitution") {
            let depth = splitter.scopes[scope].depth + 1;
            if depth > MAX_SUBSTITUTION_DEPTH {
                return None;
            }
            scope = splitter.scopes.len();
            splitter.scopes.push(Scope { depth, ..Scope::default() });
        }
        splitter.visit(node, kind, parent, scope);
        if cursor.goto_first_child() {
            parents.push((kind, scope));
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return Some(splitter.commands);
            }
            parents.pop();
        }
    }
}

/// The line itself, or one substitution in it.
#[derive(Default)]
struct Scope {
    depth: usize,
    operator: Option<&'static str>,
    last_command: Option<usize>,
}

struct Splitter<'a> {
    line: &'a str,
    commands: Vec<SimpleCommand>,
    scopes: Vec<Scope>,
}

impl Splitter<'_> {
    fn visit(&mut self, node: Node, kind: &str, parent: &str, scope: usize) {
        match kind {
            "command" => {
                let words = [field(node, "name"), field(node, "argument")].concat();
                self.start(scope, &assignments_in(node), &words);
            }
            "declaration_command" | "unset_command" => self.start(scope, &[], &children(node)),
            "test_command" => self.start(scope, &[], &syntax::test_words(node)),
            "variable_assignments" => self.start(scope, &assignments_in(node), &[]),
            "variable_assignment" if !owns_assignments(parent) => self.start(scope, &[node], &[]),
            "redirected_statement" if node.child_by_field_name("body").is_none() => self.start(scope, &[], &[]),
            // The grammar hangs a redirection on a whole list or pipeline; the shell, on its last command.
            "file_redirect" => {
                let redirect = Redirect::new(node, self.line);
                let output = redirect.file.filter(|_| redirect.is_output());
                self.extend_last(scope, &redirect.arguments, output);
            }
            "heredoc_redirect" => self.extend_last(scope, &field(node, "argument"), None),
            _ if parent.ends_with("_expression") || matches!(parent, "case_item" | "expansion") => {}
            "&&" => self.scopes[scope].operator = Some("&&"),
            "||" => self.scopes[scope].operator = Some("||"),
            "|" | "|&" => self.scopes[scope].operator = Some("|"),
            "&" => self.scopes[scope].operator = Some("&"),
            _ => {}
        }
    }

    fn start(&mut self, scope: usize, assignments: &[Node], words: &[Node]) {
        let scope = &mut self.scopes[scope];
        let operator = scope.operator.take().unwrap_or(";");
        let previous = scope.last_command.replace(self.commands.len());
        self.commands.push(SimpleCommand {
            assignments: assignments.iter().map(|&node| word(node, self.line)).collect(),
            words: words.iter().map(|&node| word(node, self.line)).collect(),
            joined_by: previous.map(|_| operator),
            nested: scope.depth > 0,
            writes_to: Vec::new(),
        });
    }

    fn extend_last(&mut self, scope: usize, words: &[Node], output: Option<Node>) {
        let Some(last) = self.scopes[scope].last_command else {
            return;
        };
        let command = &mut self.commands[last];
        command.words.extend(words.iter().map(|&node| word(node, self.line)));
        let file = output.filter(|node| node.kind() != "process_substitution").map(|node| word(node, self.line));
        command.writes_to.extend(file.filter(|file| file != "/dev/null"));
    }
}

fn assignments_in(node: Node) -> Vec<Node> {
    let mut nodes = children(node);
    nodes.retain(|child| child.kind() == "variable_assignment");
    nodes
}

fn owns_assignments(kind: &str) -> bool {
    matches!(kind, "command" | "declaration_command" | "variable_assignments" | "c_style_for_statement")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One string per command: operator, `^` when nested, assignments, `[words]`, `>targets`.
    fn outline(line: &str) -> Vec<String> {
        let describe = |command: SimpleCommand| {
            format!(
                "{}{}{}[{}]{}",
                command.joined_by.unwrap_or(""),
                if command.nested { "^" } else { "" },
                command.assignments.join(","),
                command.words.join(","),
                command.writes_to.iter().map(|file| format!(">{file}")).collect::<String>()
            )
        };
        split(line).expect(line).into_iter().map(describe).collect()
    }

    #[test]
    fn operators_join_commands() {
        assert_eq!(
            outline("a && b || c | d; e\nf & g |& h"),
            ["[a]", "&&[b]", "||[c]", "|[d]", ";[e]", ";[f]", "&[g]", "|[h]"]
        );
    }

    #[test]
    fn quotes_go_unless_the_word_expands() {
        assert_eq!(
            outline(r#"A="x y" "git" 'a && b' c\ d "$HOME/x" "e\"$" é'日本' # note"#),
            [r#"A=x y[git,a && b,c d,"$HOME/x",e"$,é日本]"#]
        );
    }

    #[test]
    fn redirections_belong_to_the_last_command() {
        assert_eq!(outline("a && b x > out y 2>&1 <in"), ["[a]", "&&[b,x,y]>out"]);
        assert_eq!(outline("a 2>/dev/null | b &>> 'l g' >&2"), ["[a]", "|[b]>l g"]);
        assert_eq!(outline("a; > empty"), ["[a]", ";[]>empty"]);
        assert_eq!(outline(">first a $(b) >second"), ["[a,$(b)]>first>second", "^[b]"]);
    }

    #[test]
    fn commands_follow_a_here_document() {
        assert_eq!(outline("cat <<'E' | wc -l\nrm x\nE\nls"), ["[cat]", "|[wc,-l]", ";[ls]"]);
        assert_eq!(outline("cat <<E > f && ls\n$(id)\nE"), ["[cat]>f", "&&[ls]", "^[id]"]);
        assert_eq!(outline("python3 <<E - x\nprint(1)\nE"), ["[python3,-,x]"]);
    }

    #[test]
    fn compound_commands_are_entered() {
        assert_eq!(
            outline("for f in a b; do if [ -f $f ]; then (cd x && ls); fi; done"),
            ["[[,-f,$f,]]", ";[cd,x]", "&&[ls]"]
        );
        assert_eq!(
            outline("X=$(a | b); export Y=1; diff <(c) `d`"),
            ["X=$(a | b)[]", "^[a]", "|^[b]", ";[export,Y=1]", ";[diff,<(c),`d`]", "^[c]", "^[d]"]
        );
    }

    #[test]
    fn broken_and_oversized_lines_are_refused() {
        assert_eq!(split("echo 'open"), None);
        assert_eq!(split(&"a ".repeat(60_000)), None);
        assert_eq!(split(&format!("{}a{}", "a $(".repeat(5_000), ")".repeat(5_000))), None);
        assert_eq!(split(""), Some(Vec::new()));
    }

    #[test]
    fn depth_does_not_overflow_the_stack() {
        assert_eq!(outline(&format!("{}a{}", "( ".repeat(20_000), " )".repeat(20_000))), ["[a]"]);
        assert_eq!(outline(&format!("{}a", "a&&".repeat(20_000))).len(), 20_001);
    }
}
