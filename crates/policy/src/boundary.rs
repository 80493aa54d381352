//! What an agent keeps being refused, whichever agent it is.

/// What a refusal was about. Equal boundaries get the same rule, so refusals can be grouped by it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Boundary {
    /// The first words of a command, such as `git push`. The rule covers any further arguments.
    Command(String),
    /// Reading a file or folder. The path is absolute, or relative to the project.
    Read(String),
    /// Writing a file or folder.
    Write(String),
    /// Fetching from a host.
    Host(String),
    /// Running a skill.
    Skill(String),
    /// Starting a type of delegate.
    Delegate(String),
    /// Any use of a tool.
    Tool(String),
}
