//! The simple commands of a call, as `shell_parts.sql` and `commands.sql` describe them.

use failstream_shell::SimpleCommand;

/// What a command is shows near its start, and matching takes time.
const LINE_BYTES: usize = 600;
const HELPERS: &str = "[ [[ basename cat cd column cut date diff dirname du echo egrep export false file find grep head jq ls \
    nl od printf pwd rg sed set sleep sort stat tail test tr tree true uniq wc which xxd awk";

#[derive(Debug)]
pub struct Part {
    /// Its words less its wrappers, and a space.
    pub line: String,
    pub family: String,
    pub words: Vec<String>,
    pub writes_to: Vec<String>,
    pub is_nested: bool,
    pub is_helper: bool,
    /// The call's success is this command's.
    pub status_shows: bool,
    /// It is no fallback, has none, and waits on no test, so the agent counts on it to run and to work.
    pub is_relied_on: bool,
}

pub fn parts(command: &str) -> Vec<Part> {
    if command.is_empty() {
        return Vec::new();
    }
    let commands = failstream_shell::split(command).unwrap_or_default();
    let last_break = commands.iter().rposition(|it| !it.nested && it.joined_by.is_some_and(|it| it != "&&"));
    let is_test = |it: &SimpleCommand| {
        it.words.first().is_some_and(|program| ["[", "[[", "test", "which", "type", "command"].contains(&&**program))
    };
    let is_straight = !commands.iter().any(|it| it.joined_by == Some("||") || is_test(it))
        && !command.split_whitespace().any(|word| ["if", "while", "until", "case", "!"].contains(&word));
    let part = |(index, command): (usize, SimpleCommand)| {
        let line = unwrapped(&command.words);
        let family = family(&line);
        let program = line.split(' ').next().unwrap_or_default();
        let is_helper = command.writes_to.is_empty()
            && HELPERS.split(' ').any(|it| it == program)
            && !(["sed", "find", "sort", "awk"].contains(&program) && changes_files(&line));
        (line != " ").then(|| Part {
            line,
            family,
            is_helper,
            is_nested: command.nested,
            status_shows: !command.nested && command.joined_by != Some("||") && last_break <= Some(index),
            is_relied_on: is_straight && !command.nested,
            words: command.words,
            writes_to: command.writes_to,
        })
    };
    commands.into_iter().enumerate().filter_map(part).collect()
}

fn unwrapped(words: &[String]) -> String {
    let mut line = words.join(" ");
    line.truncate(line.floor_char_boundary(LINE_BYTES));
    if ["time", "nohup ", "nice ", "command "].iter().any(|wrapper| line.starts_with(wrapper)) {
        let wrappers = regex!(r"^((timeout( -\S+)* [0-9.]+[smh]?|time|nohup|nice|command) )+([^-])");
        line = wrappers.replace(&line, "$4").into_owned();
    }
    if line.starts_with("git -") {
        line = regex!(r"^git( -[Cc] \S+| --no-pager)+ ").replace(&line, "git ").into_owned();
    }
    line + " "
}

fn family(line: &str) -> String {
    let start = regex!(
        r"^(?:(?:npm|pnpm|yarn|bun|deno|uv|poetry|pipenv|mise|bundle) (?:run|exec|task) [A-Za-z][\w:.-]* ",
        r"|(?:gh|aws|az|gcloud|docker compose) [a-z][\w-]* [a-z][\w-]* ",
        r"|python[0-9.]* -m [\w.]+ ",
        r"|(?:python[0-9.]*|node|bash|sh|ruby) [\w./][\w./-]* ",
        r"|(?:cat|cd|chmod|cp|curl|diff|du|echo|find|grep|head|jq|kill|ln|ls|mkdir|mv|printf|pytest|rg|rm|rmdir|sed|tail|tee|touch|tree|wc|wget|which) ",
        r"|\S+ (?:[a-z][a-z0-9:_-]* )?)",
    );
    start.find(line).map_or(line, |found| found.as_str()).trim_end().to_owned()
}

fn changes_files(line: &str) -> bool {
    regex!(r"^(?:sed( .*)? (-[Enrsuz]*i|--in-place)|find( .*)? -(delete|exec|ok|fprint|fls)|sort( .*)? (-[a-zA-Z]*o|--output)|awk( .*)? -i ?inplace)")
        .is_match(line)
}

impl Part {
    pub fn is_read_only(&self) -> bool {
        let looks = regex!(
            r"^(git (status|log|diff|show|blame|grep|rev-parse|ls-files|ls-tree|merge-base)|gh \w+ (view|list|diff))$"
        );
        self.is_helper || (self.writes_to.is_empty() && looks.is_match(&self.family))
    }

    pub fn sleeps(&self) -> bool {
        self.line.starts_with("sleep ")
    }

    pub fn is_polling(&self) -> bool {
        regex!(
            r"^(?:(sleep|wait|watch|ps|pgrep|lsof|ping|nc|curl|journalctl|systemctl (status|is-active)|gh (pr (checks|view|status)|run \w+|api)",
            r"|kubectl (get|logs|rollout|describe)|docker (compose )?(ps|logs|inspect)|squeue|tmux capture-pane) ",
            r"|(tail|cat|wc|grep|ls) .*\.(log|out|output)\b)",
        )
        .is_match(&self.line)
    }

    pub fn is_search(&self) -> bool {
        let searches = regex!(
            r"^(?:(\S*/)?([efz]?grep|rg|ag|ack|git grep|findstr|pgrep|pidof|lsof|which|where|command -[vV])(\.exe)? |find .* -exec grep )"
        );
        self.writes_to.is_empty() && searches.is_match(&self.line)
    }

    /// Without runners such as `npx`, and without the program's folder.
    pub fn bare_line(&self) -> &str {
        let runners = regex!(
            r"^((rtk( proxy| test| lint| err)?|npx|bunx|sudo|xargs|env( -u \S+)*|\w+=\S*|(uv|poetry|pipenv) run|(pnpm|bundle|mise) exec( --)?)( -\S+)* )*(\S*/)?"
        );
        &self.line[runners.find(&self.line).map_or(0, |found| found.end())..]
    }
}
