//! The shell variables of a line: which ones are special, and which values the client fills in.

use std::collections::HashMap;

use super::word::Word;
use crate::words::listed;

/// Setting one of these changes how later commands are found or run, or the client relies on its value.
const SHELL_VARIABLES: &str = "
    PATH IFS HOME PWD OLDPWD CDPATH ENV SHELL SHELLOPTS BASHOPTS PS4 PROMPT_COMMAND GLOBIGNORE path
    USER LOGNAME HOSTNAME TMPDIR LANG LANGUAGE SHLVL HISTFILE RANDOM SRANDOM SECONDS LINENO OPTIND
    UID EUID PPID BASHPID HISTCMD HISTSIZE HISTFILESIZE SAVEHIST TMOUT MAILCHECK COLUMNS LINES FUNCNEST
    PS0 PS1 PS2 PS3 PROMPT RPROMPT FPATH fpath cdpath MODULE_PATH module_path NULLCMD READNULLCMD EXECIGNORE
    POSIXLY_CORRECT TMPPREFIX ZDOTDIR EPOCHSECONDS EPOCHREALTIME _";

pub(super) fn alters_shell(variable: &str) -> bool {
    listed(SHELL_VARIABLES, variable)
        || ["LD_", "DYLD_", "GIT_", "BASH_", "LC_"].iter().any(|prefix| variable.starts_with(prefix))
}

/// What the line has assigned so far. `None` is a value that cannot be told.
#[derive(Default)]
pub(super) struct Values<'a>(HashMap<&'a str, Option<String>>);

impl<'a> Values<'a> {
    /// The order of parts is not followed, so a second assignment leaves the value open.
    pub fn assign(&mut self, name: &'a str, source: &str) {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-./~:=@+".contains(c);
        let value = Some(self.fill_in(&Word::new(source)).value)
            .filter(|value| !value.is_empty() && value.chars().all(is_plain) && !self.0.contains_key(name));
        self.0.insert(name, value);
    }

    pub fn forget(&mut self, name: &'a str) {
        self.0.insert(name, None);
    }

    /// The word with each `$NAME` replaced, or as it is if one of them is not known.
    pub fn fill_in(&self, word: &Word) -> Word {
        let is_simple = word.expands && !word.source.contains(['\'', '\\']);
        is_simple
            .then(|| self.replace_all(&word.source))
            .flatten()
            .map_or_else(|| word.clone(), |text| Word::new(&text))
    }

    fn replace_all(&self, source: &str) -> Option<String> {
        const MAX_BYTES: usize = 4096;
        let mut pieces = source.split('$');
        let mut filled = pieces.next()?.to_owned();
        for piece in pieces {
            let end = piece.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(piece.len());
            let (name, rest) = piece.split_at(end);
            let starts_word = matches!(filled.as_str(), "" | "\"");
            filled += match (self.0.get(name), name) {
                (Some(value), _) => value.as_deref()?,
                (None, "HOME") if starts_word => "~",
                (None, "PWD") if starts_word => ".",
                _ => return None,
            };
            filled += rest;
            if filled.len() > MAX_BYTES {
                return None;
            }
        }
        Some(filled)
    }
}
