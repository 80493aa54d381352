//! How the effect of each kind of change is told from the marks of the `marked_calls` view.
//!
//! A mark that ends in a space stands for every command that starts with its words, and one that ends in `/` for every
//! path below it. One that starts with `failed:` stands for every failure of its program that had all its words.

use failstream_hook::starts_with_stem;

pub(crate) enum Measure {
    /// By the prompts for the calls that the change's rules cover.
    Prompts,
    /// By the prompts for commands of the shape that the subject names.
    Shape,
    /// By the cost of a request.
    Cost,
    /// By the calls that follow a firing of the controller.
    AfterFiring,
    Marks {
        /// What counts as a failure, in words.
        failure: &'static str,
        failures: Vec<String>,
        /// The marks of work in which the failure could have happened. Empty where only the failure itself shows that.
        work: Vec<String>,
    },
}

fn marks(failure: &'static str, failures: Vec<String>, work: impl IntoIterator<Item = String>) -> Measure {
    Measure::Marks { failure, failures, work: work.into_iter().collect() }
}

pub(crate) fn is_met(mark: &str, wanted: &str) -> bool {
    match mark.strip_prefix("failed:").zip(wanted.strip_prefix("failed:")) {
        Some((line, wanted)) => {
            let words = |text| str::split(text, [' ', '=']).filter(|word| *word != "...");
            let has = |word: &str| words(line).any(|it| it == word || starts_with_stem(it, word));
            words(line).next() == words(wanted).next() && words(wanted).all(has)
        }
        None => {
            mark == wanted
                || (wanted.ends_with([' ', '/']) && mark.starts_with(wanted))
                || wanted.strip_suffix(' ').is_some_and(|words| words.contains(' ') && starts_with_stem(mark, words))
        }
    }
}

/// Marks leave out a command's leading variables.
pub(crate) fn runs(command: &str) -> String {
    let words = command.split(' ').skip_while(|word| word.contains('=') && !word.starts_with('-'));
    format!("runs:{} ", words.collect::<Vec<_>>().join(" "))
}

fn mistake(subject: &str, work: impl IntoIterator<Item = String>) -> Measure {
    // A refusal by the rule that binds a lesson is the same mistake, made again.
    marks("the mistake was made", vec![format!("mistake:{subject}"), format!("refused:{subject}")], work)
}

fn refused(subject: &str, work: impl IntoIterator<Item = String>) -> Measure {
    marks("the boundary was hit", vec![format!("refused:{subject}")], work)
}

/// A wrong last word could have been given to any call of the words before it.
pub(crate) fn last_word(subject: &str, _: Option<&str>) -> Measure {
    mistake(subject, subject.rsplit_once(' ').map(|(rest, _)| runs(rest)))
}

pub(crate) fn subcommand(subject: &str, fix: Option<&str>) -> Measure {
    if fix.is_some() { command(subject, fix) } else { last_word(subject, fix) }
}

pub(crate) fn command(subject: &str, fix: Option<&str>) -> Measure {
    mistake(subject, fix.into_iter().flat_map(|fix| [runs(subject), runs(fix)]))
}

fn failed<'a>(wrong: impl IntoIterator<Item = &'a str>, work: impl IntoIterator<Item = &'a str>) -> Measure {
    let name = |command: &str| {
        let words: Vec<_> =
            command.split(' ').take_while(|word| !word.starts_with('-') && !word.contains('=')).collect();
        runs(&words.join(" "))
    };
    marks("the call failed", wrong.into_iter().map(|it| format!("failed:{it}")).collect(), work.into_iter().map(name))
}

pub(crate) fn rewrite(subject: &str, fix: Option<&str>) -> Measure {
    failed([subject], fix.into_iter().chain([subject]))
}

/// The remedy leaves the command's words as they are, so any failure of it counts.
pub(crate) fn failure(subject: &str, _: Option<&str>) -> Measure {
    failed([subject], [subject])
}

pub(crate) fn workaround(_: &str, commands: Option<&str>) -> Measure {
    let commands = || commands.into_iter().flat_map(str::lines);
    failed(commands(), commands())
}

pub(crate) fn known_fault(command: &str, _: Option<&str>) -> Measure {
    mistake(command, [runs(command)])
}

pub(crate) fn in_any_command(subject: &str, _: Option<&str>) -> Measure {
    mistake(subject, ["action:shell".to_owned()])
}

pub(crate) fn ignored_path(path: &str, _: Option<&str>) -> Measure {
    mistake(path, [runs("git add")])
}

pub(crate) fn missing_folder(folder: &str, fix: Option<&str>) -> Measure {
    let work = fix.map(|fix| if fix.is_empty() { "action:read".to_owned() } else { format!("target:{fix}/") });
    marks("the folder was looked in", vec![format!("missing:{folder}/")], work)
}

pub(crate) fn shell_shape(subject: &str, _: Option<&str>) -> Measure {
    mistake(subject, [format!("shape:{subject}")])
}

pub(crate) fn missing_path(subject: &str, fix: Option<&str>) -> Measure {
    marks("the mistake was made", vec![format!("missing:{subject}/")], fix.map(|fix| format!("target:{fix}")))
}

pub(crate) fn skill(subject: &str, fix: Option<&str>) -> Measure {
    let remedy = match fix {
        Some(command) if command.contains(' ') => runs(command),
        Some(skill) => format!("target:{skill}"),
        None => "action:skill".to_owned(),
    };
    mistake(subject, [remedy])
}

pub(crate) fn delegate(subject: &str, fix: Option<&str>) -> Measure {
    mistake(subject, [fix.map_or_else(|| "action:delegate".to_owned(), |fix| format!("target:{fix}"))])
}

pub(crate) fn habit(family: &str, _: Option<&str>) -> Measure {
    let action = if family == "directory" { "action:read" } else { "action:edit" };
    marks("the slip was made", vec![format!("family:{family}")], [action.to_owned()])
}

/// The fix names the slow command, also where the subject is the limit of all commands.
pub(crate) fn timeout(subject: &str, fix: Option<&str>) -> Measure {
    let command = fix.unwrap_or(subject);
    marks("the command timed out", vec![format!("timeout:{command} ")], [runs(command)])
}

/// The subject is a file, a command or a tool.
pub(crate) fn large(subject: &str, _: Option<&str>) -> Measure {
    let work = [format!("target:{subject}"), runs(subject), format!("tool:{subject}")];
    marks("an output was too large", vec![format!("large:{subject}"), format!("mistake:{subject}")], work)
}

/// The work is running the change's own script, which `effect` adds.
pub(crate) fn typed_out(script: &str, _: Option<&str>) -> Measure {
    marks(
        "the command was typed out",
        script.lines().last().map(|it| format!("command:{it}")).into_iter().collect(),
        [],
    )
}

pub(crate) fn unchecked(_: &str, _: Option<&str>) -> Measure {
    marks("work ended unchecked", vec!["unchecked".to_owned()], ["wrote_code".to_owned()])
}

pub(crate) fn delegate_wrote(actor: &str, _: Option<&str>) -> Measure {
    marks("the delegate wrote", vec![format!("wrote:{actor}")], [format!("actor:{actor}")])
}

/// A session that commits could have pushed; one that only looks at the history could not.
pub(crate) fn refused_command(subject: &str, _: Option<&str>) -> Measure {
    refused(subject, subject.split_once(' ').map(|(program, _)| format!("changes:{program} ")))
}

pub(crate) fn refused_sleep(subject: &str, _: Option<&str>) -> Measure {
    refused(subject, [runs("sleep"), "background".to_owned()])
}

pub(crate) fn refusal(subject: &str, _: Option<&str>) -> Measure {
    refused(subject, [])
}

pub(crate) fn route(subject: &str, _: Option<&str>) -> Measure {
    marks("another route was taken", vec![format!("route:{subject}")], [format!("refused:{subject}")])
}
