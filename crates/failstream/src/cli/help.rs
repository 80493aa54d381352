//! The list of commands in `--help`, grouped by task.

use std::fmt::Write;

use clap::Command;

const GROUPS: [(&str, &[&str]); 6] = [
    ("Every day", &["run", "review", "effect", "undo"]),
    ("Look closer", &["bill", "trends", "proposals", "findings", "show", "report", "graph", "sql", "classifiers"]),
    ("Decide without a terminal", &["accept", "reject"]),
    ("Check rules and conduct", &["rules", "check", "modes", "seal", "taxonomy"]),
    ("Look after the store", &["ingest", "forget", "compact", "repair"]),
    ("Set up", &["hook", "doctor", "completions"]),
];

/// clap itself has only one heading for all commands.
pub fn grouped(program: Command) -> Command {
    let (heading, name) = (program.get_styles().get_header(), program.get_styles().get_literal());
    let mut list = String::new();
    for (task, commands) in GROUPS {
        let _ = writeln!(list, "{heading}{task}:{heading:#}");
        for command in commands.iter().filter_map(|it| program.find_subcommand(it)) {
            let about = command.get_about().map(ToString::to_string).unwrap_or_default();
            let _ = writeln!(list, "  {name}{:<12}{name:#} {about}", command.get_name());
        }
        list.push('\n');
    }
    let options = format!("{heading}Options:{heading:#}\n{{options}}\n\n`failstream help COMMAND` tells more of each.");
    program.help_template(format!("{{about}}\n\n{{usage-heading}} {{usage}}\n\n{list}{options}\n"))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::cli::Cli;

    #[test]
    fn every_command_is_listed_once_and_the_everyday_ones_first() {
        let help = grouped(Cli::command()).render_help().to_string();
        let listed = help.lines().filter(|line| line.starts_with("  ") && !line.trim().starts_with(['-', '[']));
        let mut listed: Vec<_> =
            listed.filter(|it| !it.starts_with("   ")).filter_map(|it| it.split_whitespace().next()).collect();
        assert_eq!(listed[..4], ["run", "review", "effect", "undo"]);
        let program = Cli::command();
        let mut all: Vec<_> = program.get_subcommands().map(Command::get_name).collect();
        all.sort_unstable();
        listed.sort_unstable();
        assert_eq!(listed, all);
    }
}
