//! The words of each one-line instruction. None is given where the log's words cannot be quoted safely.

use crate::quote;

/// What a query found, and what the agent can do about it.
pub(crate) struct Facts<'a> {
    pub subject: &'a str,
    pub fix: Option<&'a str>,
    /// The commonest first.
    pub details: &'a [&'a str],
    /// The agent has a setting for the time limit of commands, so a line need not mention that limit.
    pub has_timeout_setting: bool,
    /// Most sessions did without the remedy.
    pub is_rare: bool,
}

pub(crate) struct Advice {
    /// A sentence, without its full stop.
    pub line: String,
    pub note: Option<&'static str>,
}

const NO_CORRECTION: &str =
    "No correction recurred. If a prompt, hook or instruction leads the agent to this, mend that instead.";
const LISTED_COMMANDS: usize = 3;
const LISTED_COLUMNS: usize = 3;

fn line(line: impl Into<String>) -> Option<Advice> {
    Some(Advice { line: line.into(), note: None })
}

/// The words of `text` that `other` lacks.
fn beyond(text: &str, other: &str) -> String {
    text.split(' ').filter(|word| !other.split(' ').any(|it| it == *word)).collect::<Vec<_>>().join(" ")
}

impl Facts<'_> {
    /// With dots where the subject stands for all that follows a colon or a slash.
    fn open_ended(&self, command: &str) -> String {
        let is_open = |word: &str| word.ends_with([':', '/']) && self.subject.rsplit(' ').next() == Some(word);
        let words = command.split(' ').map(|word| format!("{word}{}", if is_open(word) { "..." } else { "" }));
        words.collect::<Vec<_>>().join(" ")
    }

    fn command(&self) -> Option<String> {
        quote::command(&self.open_ended(self.subject))
    }

    fn name(&self) -> Option<String> {
        quote::name(self.subject)
    }

    fn other_command(&self) -> Option<String> {
        quote::remedy(&self.open_ended(self.fix?), &self.open_ended(self.subject))
    }

    fn other_name(&self) -> Option<String> {
        quote::name(self.fix?)
    }

    fn lesson(&self, fault: String, remedy: Option<String>, otherwise: &str) -> Option<Advice> {
        let advice = remedy.map_or_else(|| otherwise.to_owned(), |remedy| format!("use {remedy} instead"));
        Some(Advice { line: format!("{fault}; {advice}"), note: self.fix.is_none().then_some(NO_CORRECTION) })
    }
}

pub(crate) fn flag(it: &Facts) -> Option<Advice> {
    let (family, flag) = it.subject.rsplit_once(' ')?;
    let fault = format!("{} has no {} option here", quote::command(family)?, quote::command(flag)?);
    match it.fix == Some(family) {
        true => it.lesson(fault, None, "leave it out"),
        false => it.lesson(fault, it.other_command(), "do not pass it"),
    }
}

pub(crate) fn subcommand(it: &Facts) -> Option<Advice> {
    it.lesson(format!("{} is not a command here", it.command()?), it.other_command(), "do not try it")
}

pub(crate) fn script(it: &Facts) -> Option<Advice> {
    it.lesson(format!("{} names no script of this project", it.command()?), it.other_command(), "do not try it")
}

pub(crate) fn program(it: &Facts) -> Option<Advice> {
    it.lesson(format!("{} is not installed here", it.command()?), it.other_command(), "do not try it")
}

/// With no safe remedy there is nothing to say but "this sometimes fails".
pub(crate) fn rewrite(it: &Facts) -> Option<Advice> {
    let (wrong, right, fix) = (it.command()?, it.other_command()?, it.fix?);
    let is_path = |text: &str| text.contains('/') && !text.contains([' ', '=']);
    line(match (&*beyond(it.subject, fix), &*beyond(fix, it.subject)) {
        // The subject may be only the start of a command, so it is not given as one to run.
        ("", added) if fix.strip_prefix(it.subject).is_some_and(|rest| rest.strip_prefix(' ') == Some(added)) => {
            format!("{wrong} fails here without {}; add that", quote::command(added)?)
        }
        ("", _) => format!("{wrong} on its own fails here; use {right} instead"),
        (removed, added) if is_path(removed) && is_path(added) && !it.subject.starts_with(removed) => {
            let (command, path) = (quote::command(&beyond(it.subject, removed))?, quote::command(removed)?);
            format!("{path} is the wrong path for {command} here; use {} instead", quote::command(added)?)
        }
        _ if let Some([command, old, new]) = changed_value(it.subject, fix) => {
            let [command, old, new] = [command, old, new].map(quote::command);
            format!("{} fails here with {}; pass {} instead", command?, old?, new?)
        }
        (removed, "") => format!("{right} fails here with {}; leave that out", quote::command(removed)?),
        _ => format!("{wrong} fails here; use {right} instead"),
    })
}

/// The command, and its last option with the old value and with the new. The words between them are not known, so they are not
/// given as one command to run.
fn changed_value<'a>(wrong: &'a str, right: &'a str) -> Option<[&'a str; 3]> {
    let (start, _) = wrong.rsplit_once(' ').filter(|(_, value)| !value.starts_with('-'))?;
    let (command, _) = start.rsplit_once(' ').filter(|(_, option)| option.starts_with('-'))?;
    let value = right.strip_prefix(start)?.strip_prefix(' ')?;
    (!value.contains(' ')).then(|| [command, &wrong[command.len() + 1..], &right[command.len() + 1..]])
}

/// A parameter as it was given. `tool_uses.sql` keeps a value of two words together.
pub(crate) fn with_spaces(parameter: &str) -> String {
    parameter.replace('·', " ")
}

pub(crate) fn parameter(it: &Facts) -> Option<Advice> {
    let (tool, fix) = (quote::name(it.subject.split(' ').next()?)?, it.fix?);
    let (removed, added) = (beyond(it.subject, fix), beyond(fix, it.subject));
    // Where no one value served, the parameter's name says all that is known.
    let each = |text: &str, quoted: fn(&str) -> Option<String>| {
        let words = text.split(' ').map(|word| match word.split_once('=') {
            Some((name, "...")) => quoted(name),
            // Of an address, only the host was kept.
            Some((name, host)) if name.to_lowercase().ends_with("url") => {
                Some(format!("a {} at {}", quoted(name)?, quoted(host)?))
            }
            _ => quoted(&with_spaces(word)),
        });
        Some(quoted(&with_spaces(text)).and(words.collect::<Option<Vec<_>>>())?.join(" and "))
    };
    let (wrong, right) = (|| each(&removed, quote::command), || each(&added, |it| quote::remedy(it, "")));
    line(match (&*removed, &*added) {
        ("", _) => format!("Always pass {} to the tool {tool}, which otherwise fails here", right()?),
        (_, "") if removed.ends_with("...") => format!("The tool {tool} fails here with {}; leave that out", wrong()?),
        (_, "") => format!("The tool {tool} fails here with {}; give it another value", wrong()?),
        _ => format!("The tool {tool} fails here with {}; pass {} instead", wrong()?, right()?),
    })
}

pub(crate) fn other_tool(it: &Facts) -> Option<Advice> {
    let wrong = match it.subject.split_once(" url=") {
        Some((tool, host)) => format!("{} fails for {}", quote::name(tool)?, quote::name(host)?),
        None => format!("{} fails here", it.command()?),
    };
    line(format!("{wrong}; use {} instead", it.other_command()?))
}

pub(crate) fn prefix(it: &Facts) -> Option<Advice> {
    let example = quote::remedy(&format!("{}...", it.fix?), "")?;
    line(match it.subject.split_once(' ') {
        Some((program, option)) => format!(
            "{} fails here on a short name after {}; write it in full, as {example}",
            quote::command(program)?,
            quote::command(option)?
        ),
        None => format!("The tool {} fails here on a short name or path; write it in full, as {example}", it.name()?),
    })
}

/// A command with variables before it, or after a file is sourced. `setup` has one of these to a line.
fn set_up(setup: &str, command: &str) -> Option<String> {
    let (sourced, variables): (Vec<_>, Vec<_>) =
        setup.lines().partition(|it| it.trim_start_matches("set -a && ").starts_with("source "));
    // Without its quotes, the rest of a value would be run.
    if variables.iter().any(|it| it.contains(' ') && !it.ends_with('"')) {
        return None;
    }
    let words = sourced.into_iter().flat_map(|it| [it, "&&"]).chain(variables).chain([command]);
    quote::remedy(&words.collect::<Vec<_>>().join(" "), command)
}

pub(crate) fn variable(it: &Facts) -> Option<Advice> {
    line(format!("{} on its own fails here; run it as {}", it.command()?, set_up(it.fix?, &it.open_ended(it.subject))?))
}

pub(crate) fn workaround(it: &Facts) -> Option<Advice> {
    let commands: Vec<&str> = it.fix?.lines().collect();
    let named: Vec<_> = commands.iter().take(LISTED_COMMANDS).map(|it| quote::command(it)).collect::<Option<_>>()?;
    let like = if commands.len() > LISTED_COMMANDS { "commands such as " } else { "" };
    let setup = quote::remedy(&it.subject.replace('\n', " "), "")?;
    Some(Advice {
        line: format!(
            "Put {setup} before {like}{}, as in {}",
            named.join(" and "),
            set_up(it.subject, commands.first()?)?
        ),
        note: Some(
            "Nothing failed. If the agent has this from your prompts or has to work it out, the line spares that.",
        ),
    })
}

pub(crate) fn folder(it: &Facts) -> Option<Advice> {
    let top = |path: &str| path.trim_start_matches("./").split('/').next().map(str::to_owned);
    line(match it.fix? {
        "" => format!("Run {} from the project's root; it fails in a folder below that", it.command()?),
        // The command as it stands would be wrong in that folder.
        folder if it.subject.split(' ').skip(1).any(|word| top(word) == top(folder)) => {
            format!(
                "{} fails from outside {}; `cd` there first, and give paths from there",
                it.command()?,
                it.other_name()?
            )
        }
        _ => format!("Run {} in the folder {}; `cd` there first, or it fails", it.command()?, it.other_name()?),
    })
}

pub(crate) fn stray_folder(it: &Facts) -> Option<Advice> {
    let example = it.other_name().map(|folder| format!(", such as {folder}")).unwrap_or_default();
    line(format!(
        "The shell stays in the folder of an earlier `cd`{example}, where paths from the project's root fail; \
         use absolute paths, or go back to the root first"
    ))
}

pub(crate) fn quoting(it: &Facts) -> Option<Advice> {
    let character = match it.fix? {
        " " => "a space".to_owned(),
        character @ ("*" | "?" | "[" | "{" | "#" | "~" | "^" | "!" | "(" | "&") => format!("`{character}`"),
        _ => return None,
    };
    line(format!("{} fails here on an unquoted argument that holds {character}; put it in quotes", it.command()?))
}

pub(crate) fn first_step(it: &Facts) -> Option<Advice> {
    let (step, command) = (it.other_command()?, it.command()?);
    let words: Vec<&str> = it.fix?.split(' ').filter(|word| !word.starts_with('-')).collect();
    if let [.., "git", "pull", _, branch] = words[..]
        && it.subject.starts_with("git branch")
    {
        let branch = quote::name(branch)?;
        return line(format!(
            "{command} tends to fail here while {branch} is behind its remote; first run {step} with {branch} checked out"
        ));
    }
    // Such a step acts on whichever branch is checked out, so it must not become a habit.
    if words.windows(2).any(|pair| matches!(pair, ["git", "pull" | "merge" | "rebase"])) {
        return line(format!("If {command} fails here, your branch is often behind; run {step}, and try again"));
    }
    let other =
        it.details.iter().filter(|other| Some(**other) != it.fix).find_map(|other| quote::remedy(other, it.subject));
    line(match other {
        Some(other) => format!("At times {command} fails here until {step} has run, and at times until {other} has"),
        None if it.is_rare || words.first() == Some(&it.subject) => {
            format!("At times {command} fails here until {step} has run; if it fails, try that first")
        }
        None => format!("Run {step} before {command}, which otherwise tends to fail here"),
    })
}

pub(crate) fn worktree_step(it: &Facts) -> Option<Advice> {
    line(format!(
        "In a fresh worktree or clone, first run {}; {} fails there without it",
        it.other_command()?,
        it.command()?
    ))
}

/// It stays true in a file that people with another shell share.
fn in_zsh(trap: &str) -> Option<Advice> {
    line(format!("Commands may run in zsh, where {trap}"))
}

pub(crate) fn zsh_glob(_: &Facts) -> Option<Advice> {
    in_zsh("an unquoted `*` in an option aborts the command; quote it, as in `--include='*.txt'`")
}

pub(crate) fn zsh_no_match(_: &Facts) -> Option<Advice> {
    in_zsh(
        "a glob that matches nothing aborts the command, even with `2>/dev/null`; \
         use `find` for files that may not exist, and quote arguments that hold `?`, `[` or `(`",
    )
}

pub(crate) fn zsh_equals(_: &Facts) -> Option<Advice> {
    in_zsh("a word that starts with `=` is taken for a command's name; quote it, as in `echo '==='`")
}

pub(crate) fn missing_path(it: &Facts) -> Option<Advice> {
    let advice = "skip it, and correct any note that still points to it";
    it.lesson(format!("{} does not exist", it.name()?), it.other_name(), advice)
}

pub(crate) fn missing_folder(it: &Facts) -> Option<Advice> {
    let place = if it.fix == Some("") { Some("the project's root".to_owned()) } else { it.other_name() };
    let advice = place.map_or_else(|| "do not look for files there".to_owned(), |it| format!("look in {it} instead"));
    line(format!("There is no folder {}; {advice}", it.name()?))
}

pub(crate) fn skill(it: &Facts) -> Option<Advice> {
    let fault = format!("There is no skill {}", it.name()?);
    match it.other_command().filter(|command| command.contains(' ')) {
        Some(command) => line(format!("{fault}; run {command} yourself instead")),
        None => it.lesson(fault, it.other_name(), "do the work directly"),
    }
}

pub(crate) fn delegate(it: &Facts) -> Option<Advice> {
    it.lesson(format!("There is no agent type {}", it.name()?), it.other_name(), "choose a listed type")
}

pub(crate) fn needs_password(_: &Facts) -> Option<Advice> {
    line("`sudo` asks for a password here, which you cannot enter; ask the user to run such a command")
}

pub(crate) fn system_python(_: &Facts) -> Option<Advice> {
    line("`pip install` is refused for the system's Python here; install into a virtual environment")
}

pub(crate) fn bsd_sed(_: &Facts) -> Option<Advice> {
    line("`sed` is BSD's here, where `-i` needs a suffix; write `sed -i '' ...`, or use your edit tool")
}

pub(crate) fn lost_backslashes(_: &Facts) -> Option<Advice> {
    line(
        "The shell drops the backslashes of an unquoted Windows path; write forward slashes, as in `C:/Users` or `src/app`",
    )
}

pub(crate) fn ignored_path(it: &Facts) -> Option<Advice> {
    line(format!("{} is ignored by git, so `git add` fails on it; leave it out of commits", it.name()?))
}

pub(crate) fn protected_branch(it: &Facts) -> Option<Advice> {
    let branch = it.other_name().map(|name| format!(" {name}")).unwrap_or_default();
    line(format!(
        "The remote rejects a `git push` to its protected branch{branch}; push another branch, and open a pull request"
    ))
}

pub(crate) fn unknown_column(it: &Facts) -> Option<Advice> {
    let way = match it.subject {
        tool if tool.starts_with("mcp__") => {
            return line(format!(
                "Guessed names have failed in the tool {}; look up a table's schema and columns before you query it",
                it.name()?
            ));
        }
        "sqlite3" => ".schema TABLE",
        "psql" => r"\d TABLE",
        _ => "DESCRIBE TABLE",
    };
    let database = it.fix.and_then(|file| quote::command(&format!("{} {file}", it.subject))).or_else(|| it.name())?;
    let guesses: Vec<_> = it.details.iter().filter_map(|guess| quote::name(guess)).take(LISTED_COLUMNS).collect();
    let examples = if guesses.is_empty() { String::new() } else { format!(" (such as {})", guesses.join(", ")) };
    line(format!("Guessed names{examples} have failed in {database}; run `{way}` there before you query a table"))
}

pub(crate) fn slow_command(it: &Facts) -> Option<Advice> {
    let longer = if it.has_timeout_setting { "" } else { "give it a longer one, or " };
    line(format!("{} outlasts its time limit here; {longer}start it in the background", it.command()?))
}

/// Reading it whole may have failed, or only have filled the context.
pub(crate) fn large_file(it: &Facts) -> Option<Advice> {
    line(format!("{} is very large; search it, or read only the range of lines that you need", it.name()?))
}

pub(crate) fn large_output(it: &Facts) -> Option<Advice> {
    line(format!("{} prints enough to crowd the context; narrow or filter its output", it.command()?))
}

pub(crate) fn guard_sleep(_: &Facts) -> Option<Advice> {
    line(
        "A long `sleep` before a command is blocked. Do not poll a background command's output, since you are told when it ends; \
         wait for anything else with the `Monitor` tool",
    )
}

pub(crate) fn guard_isolation(_: &Facts) -> Option<Advice> {
    line(
        "In a background session, call `EnterWorktree` before the first edit, and edit only the files in that worktree",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn facts<'a>(subject: &'a str, fix: Option<&'a str>, details: &'a [&'a str]) -> Facts<'a> {
        Facts { subject, fix, details, has_timeout_setting: false, is_rare: false }
    }

    #[test]
    fn a_missing_skill_gives_way_to_a_command_or_to_another_skill() {
        let line = |fix| skill(&facts("ship", fix, &[])).unwrap().line;
        assert_eq!(line(Some("npm run ship")), "There is no skill `ship`; run `npm run ship` yourself instead");
        assert_eq!(line(Some("team:ship")), "There is no skill `ship`; use `team:ship` instead");
        assert_eq!(line(Some("sudo make ship")), "There is no skill `ship`; do the work directly");
    }

    #[test]
    fn a_step_that_moves_the_branch_is_advised_only_after_a_failure() {
        let line = |step| first_step(&facts("git push", Some(step), &[])).unwrap().line;
        assert!(line("git pull --rebase").starts_with("If `git push` fails here"));
        assert!(line("git pull origin trunk").starts_with("If `git push` fails here"));
        assert!(line("git fetch --tags").starts_with("Run `git fetch --tags` before `git push`"));
    }

    #[test]
    fn a_pull_before_git_branch_is_advised_beforehand_and_names_its_branch() {
        assert_eq!(
            first_step(&facts("git branch -d", Some("git pull origin trunk"), &[])).unwrap().line,
            "`git branch -d` tends to fail here while `trunk` is behind its remote; \
             first run `git pull origin trunk` with `trunk` checked out"
        );
    }

    #[test]
    fn a_step_that_most_sessions_can_spare_is_not_made_a_habit() {
        let rare = Facts { is_rare: true, ..facts("zorp try", Some("wex up"), &[]) };
        assert!(first_step(&rare).unwrap().line.starts_with("At times `zorp try` fails here until `wex up` has run;"));
        assert!(first_step(&facts("zorp", Some("zorp fetch"), &[])).unwrap().line.starts_with("At times"));
        assert!(
            first_step(&facts("zorp try", Some("a b"), &["a b", "c d"])).unwrap().line.ends_with("until `c d` has")
        );
    }

    #[test]
    fn no_line_gives_a_command_that_would_not_run() {
        let moved = folder(&facts("go test ./tools/", Some("tools/gen"), &[])).unwrap().line;
        assert_eq!(
            moved,
            "`go test ./tools/...` fails from outside `tools/gen`; `cd` there first, and give paths from there"
        );
        let added = rewrite(&facts("zorp build", Some("zorp build --as dev"), &[])).unwrap().line;
        assert_eq!(added, "`zorp build` fails here without `--as dev`; add that");
        let value = rewrite(&facts("zorp run -U ann", Some("zorp run -U bob"), &[])).unwrap().line;
        assert_eq!(value, "`zorp run` fails here with `-U ann`; pass `-U bob` instead");
        let address = parameter(&facts("T", Some("T baseUrl=a.example"), &[])).unwrap().line;
        assert!(address.starts_with("Always pass a `baseUrl` at `a.example` to"), "{address}");
        let sourced = variable(&facts("zorp", Some("set -a && source .env"), &[])).unwrap().line;
        assert!(sourced.ends_with("`set -a && source .env && zorp`"), "{sourced}");
    }

    #[test]
    fn guessed_columns_are_named_with_their_database() {
        assert_eq!(
            unknown_column(&facts("sqlite3", Some("~/shop.db"), &["orders.cost", "a`b", "carts.id"])).unwrap().line,
            "Guessed names (such as `orders.cost`, `carts.id`) have failed in `sqlite3 ~/shop.db`; \
             run `.schema TABLE` there before you query a table"
        );
        assert_eq!(
            unknown_column(&facts("psql", None, &[])).unwrap().line,
            r"Guessed names have failed in `psql`; run `\d TABLE` there before you query a table"
        );
    }

    #[test]
    fn parameters_are_named_one_by_one() {
        let facts = facts("Send to=* type=all", Some("Send text=... user=..."), &[]);
        let wanted = "The tool `Send` fails here with `to=*` and `type=all`; pass `text` and `user` instead";
        assert_eq!(parameter(&facts).unwrap().line, wanted);
    }
}
