//! The programs and subcommands that are known, each with what it does.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use crate::words::base_name;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// Only a name for its subcommands.
    Group,
    /// Reads and prints, whatever follows.
    Inspects,
    /// Builds, tests or checks the project, and so runs its code.
    Builds,
    /// Rewrites or adds files in the project.
    Edits,
    /// Harmless as it is usually written, but not with arbitrary arguments.
    AsSpelled,
    /// Fetches packages: a further argument would fetch and run any code.
    Installs,
    /// The next word names a script of the project.
    Scripts,
    /// Every further word names a script of the project.
    Targets,
    /// The next word names a program, which runs in the project's environment.
    Runner,
    /// The next word names a program, which runs with other rights, input or variables.
    Wrapper,
    /// Runs a file, or code given as an argument.
    Interpreter,
    /// Runs code that can stand anywhere among its arguments.
    RunsCode,
    Destroys,
    Publishes,
    /// Talks to another machine, or to a database.
    Remote,
    ShowsSecrets,
}

use Kind::*;

/// A kind, the commands that it is under (separated by commas), and the words that follow them.
const CATALOG: &[(Kind, &str, &str)] = &[
    (
        Inspects,
        "",
        "ls cat head tail wc stat du df diff cmp comm cut paste tr nl tac rev od hexdump strings column
        basename dirname realpath readlink which whereis type id uname nproc uptime seq sleep true false echo
        printf pwd whoami grep egrep fgrep jq file md5sum sha1sum sha256sum shasum cksum pgrep lsof cloc tokei
        nm otool readelf objdump sw_vers free",
    ),
    (AsSpelled, "", "find fd rg sort uniq tree xxd date ps base64 yq tar unzip cmake pre-commit"),
    (
        Builds,
        "",
        "pytest tox nox mypy pyright pylint flake8 tsc vue-tsc jest vitest mocha rspec phpunit phpstan ctest
        staticcheck shellcheck hadolint actionlint yamllint unittest py_compile",
    ),
    (
        Edits,
        "",
        "mkdir touch eslint prettier stylelint markdownlint oxlint black isort gofmt gofumpt goimports
        rustfmt rubocop clang-format swiftlint",
    ),
    (Targets, "", "make gmake just task rake ninja gradle gradlew mvn mvnw sbt"),
    (Scripts, "", "yarn pnpm bun"),
    (Runner, "", "npx pnpx bunx uvx"),
    (
        Wrapper,
        "",
        "sudo doas env xargs timeout time nice nohup stdbuf command builtin noglob exec watch setsid
        strace ltrace flock ionice taskset chroot unshare nsenter caffeinate busybox parallel",
    ),
    (
        Interpreter,
        "",
        "sh bash zsh dash ksh fish csh tcsh pwsh powershell python pypy node nodejs tsx ts-node ruby perl
        php lua luajit Rscript julia java source .",
    ),
    (
        RunsCode,
        "",
        "eval su awk gawk mawk nawk sed osascript expect tclsh irb ipython R cmd script tmux screen vi vim
        nvim emacs less man gdb lldb pdb timeit code
        elixir iex erl ghci racket guile sbcl jshell groovy scala nu open xdg-open crontab at trap alias claude codex gemini
        invoke-expression invoke-command icm start-process saps start-job wsl",
    ),
    (
        Destroys,
        "",
        "rm rmdir unlink shred truncate dd mkfs mv cp ln tee install chmod chown chgrp kill killall pkill
        shutdown reboot mount umount systemctl service launchctl rimraf trash dropdb",
    ),
    (
        Publishes,
        "",
        "twine goreleaser semantic-release vercel netlify wrangler fly flyctl heroku firebase railway
        serverless sendmail mail",
    ),
    (
        Remote,
        "",
        "curl wget http https nc ncat socat telnet ftp ssh scp sftp rsync aws gcloud gsutil az psql mysql
        sqlite3 mongo mongosh redis-cli ansible ansible-playbook supabase",
    ),
    (ShowsSecrets, "", "printenv security pass op vault gpg history"),
    (Inspects, "command", "-v"),
    (AsSpelled, "chmod", "+x"),
    (AsSpelled, "set", "-e -u -x -eu -ex -euo -eo -o"),
    (
        Inspects,
        "git",
        "status log diff show blame shortlog describe rev-parse rev-list ls-files ls-tree cat-file
        merge-base show-ref for-each-ref check-ignore name-rev diff-tree range-diff cherry count-objects",
    ),
    (Inspects, "git stash, git worktree", "list show"),
    (Edits, "git", "add commit"),
    (AsSpelled, "git", "fetch ls-remote grep"),
    (RunsCode, "git", "-c config bisect submodule difftool mergetool"),
    (
        Destroys,
        "git",
        "reset clean checkout restore switch rebase merge pull rm mv branch tag stash worktree gc prune
        reflog update-ref filter-branch filter-repo",
    ),
    (Publishes, "git", "push send-email"),
    (
        Inspects,
        "gh pr, gh issue, gh run, gh repo, gh release, gh workflow, gh label",
        "view list status diff checks watch",
    ),
    (Inspects, "gh search", "code commits issues prs repos"),
    (
        Publishes,
        "gh pr, gh issue, gh run, gh repo, gh release, gh workflow, gh label, gh gist",
        "create edit comment review merge close reopen ready delete upload fork run rerun cancel",
    ),
    (Remote, "gh", "api"),
    (ShowsSecrets, "gh", "auth secret"),
    (RunsCode, "gh", "alias extension"),
    (Builds, "npm, pnpm, yarn, bun", "test"),
    (Scripts, "npm, pnpm, yarn, bun, composer", "run run-script"),
    (Runner, "npm, pnpm, yarn, bun", "exec dlx x"),
    (Installs, "npm, pnpm, yarn, bun, composer", "install i ci add update"),
    (Inspects, "npm, pnpm, yarn", "ls list view info outdated why"),
    (AsSpelled, "npm, pnpm, yarn", "audit start"),
    (RunsCode, "npm, pnpm, yarn, bun", "create init node workspace workspaces"),
    (Destroys, "npm, pnpm, yarn, bun", "uninstall remove rm"),
    (Publishes, "npm, pnpm, yarn, bun", "publish unpublish deprecate version dist-tag owner npm"),
    (ShowsSecrets, "npm, pnpm, yarn, bun", "config token login"),
    (Builds, "deno", "check lint"),
    (RunsCode, "deno", "eval run"),
    (Scripts, "deno", "task"),
    (Scripts, "mise, turbo, nx", "run"),
    (Runner, "mise", "exec x"),
    (Inspects, "mise", "ls list"),
    (Builds, "vite, next, astro, playwright", "build lint check test"),
    (Edits, "biome, ruff", "check format lint"),
    (Builds, "cargo", "build check test clippy bench doc nextest"),
    (Edits, "cargo", "fmt"),
    (Inspects, "cargo", "tree metadata search"),
    (AsSpelled, "cargo", "run"),
    (Installs, "cargo", "add update fetch"),
    (RunsCode, "cargo", "install"),
    (Destroys, "cargo", "clean"),
    (Publishes, "cargo", "publish yank owner"),
    (RunsCode, "rustup", "run"),
    (Builds, "go", "build test vet"),
    (Edits, "go", "fmt"),
    (Edits, "go mod", "tidy"),
    (Inspects, "go", "doc version"),
    (AsSpelled, "go", "list generate"),
    (Installs, "go", "get"),
    (Installs, "go mod", "download"),
    (Interpreter, "go", "run"),
    (RunsCode, "go", "install tool"),
    (Builds, "golangci-lint", "run"),
    (Builds, "dotnet, swift, zig, mix, flutter, dart, bazel", "build test compile analyze restore"),
    (Edits, "dotnet, mix, dart", "format"),
    (AsSpelled, "dotnet, swift", "run"),
    (RunsCode, "dotnet", "exec fsi tool"),
    (Publishes, "dotnet", "publish nuget"),
    (Runner, "uv, poetry, pipenv, pdm, hatch, pipx, conda, pixi, uv tool", "run"),
    (Runner, "bundle, direnv, asdf, pyenv, rbenv", "exec"),
    (Installs, "uv, poetry, pipenv, pdm, pip, uv pip, bundle", "install sync lock add"),
    (Inspects, "pip, uv pip, poetry", "list show freeze"),
    (Destroys, "pip, uv pip", "uninstall"),
    (Publishes, "uv, poetry, pdm, hatch, gem", "publish push"),
    (RunsCode, "brew, apt, apt-get, dnf, yum, gem, conda, pipx", "install upgrade"),
    (Inspects, "brew", "list info"),
    (RunsCode, "nix", "run shell develop"),
    (Inspects, "docker, podman, docker compose, docker-compose", "ps images logs version"),
    (AsSpelled, "docker, podman, docker compose, docker-compose", "build up"),
    (RunsCode, "docker, podman, docker compose, docker-compose, kubectl", "run exec"),
    (Destroys, "docker, podman, docker compose, docker-compose", "rm rmi kill stop down system volume"),
    (Publishes, "docker, podman, docker compose, docker-compose", "push"),
    (AsSpelled, "kubectl", "get describe logs"),
    (Destroys, "kubectl, helm, terraform, tofu, pulumi", "delete destroy uninstall drain"),
    (Publishes, "kubectl, helm, terraform, tofu, pulumi", "apply up install upgrade"),
    (AsSpelled, "terraform, tofu", "plan validate fmt"),
];

/// Options that may stand between a program and its subcommand. A final `=` marks one with a value.
const LEADING_OPTIONS: &[(&str, &str)] = &[
    ("git", "-C= --no-pager"),
    ("npm", "--prefix= -w= --workspace= --silent -s"),
    ("pnpm", "-C= --dir= --filter= -F= -r -w --silent -s"),
    ("yarn", "--cwd= --silent -s"),
    ("bun", "--cwd= --filter="),
    ("go", "-C="),
];

static KINDS: LazyLock<BTreeMap<String, Kind>> = LazyLock::new(|| {
    let mut kinds = BTreeMap::new();
    for (kind, parents, names) in CATALOG {
        for parent in parents.split(", ") {
            for (end, _) in parent.match_indices(' ').chain([(parent.len(), "")]).filter(|(end, _)| *end > 0) {
                kinds.entry(parent[..end].to_owned()).or_insert(Group);
            }
            kinds.extend(
                names.split_ascii_whitespace().map(|name| (format!("{parent} {name}").trim().to_owned(), *kind)),
            );
        }
    }
    kinds
});

/// The longest known command that some words start with.
pub(super) struct Known {
    pub kind: Kind,
    /// Its name in the catalog, such as `git stash list`.
    pub name: String,
    /// How many of the words it takes, options before a subcommand included.
    pub length: usize,
}

pub(super) fn look_up(words: &[&str]) -> Option<Known> {
    let program = catalog_name(words.first()?);
    let mut known =
        Known { kind: *KINDS.get(&program)?, length: 1 + leading_options(&program, &words[1..]), name: program };
    while let Some(name) = words.get(known.length).map(|word| format!("{} {word}", known.name)) {
        let Some(&kind) = KINDS.get(&name) else { break };
        known = Known { kind, name, length: known.length + 1 };
    }
    Some(known)
}

/// The known commands whose names start with `text`.
pub(super) fn starting_with(text: &str) -> impl Iterator<Item = Kind> {
    KINDS.range(text.to_owned()..).take_while(move |(name, _)| name.starts_with(text)).map(|(_, kind)| *kind)
}

/// `/usr/bin/python3.12` is `python`. Some file systems ignore case, so `RM` is `rm`.
fn catalog_name(program: &str) -> String {
    let name = base_name(program);
    let lower = name.to_ascii_lowercase();
    let bare = lower.strip_suffix(".exe").unwrap_or(&lower);
    let unversioned = bare.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let family = bare.split('.').next().unwrap_or_default();
    let dangerous_family = if KINDS.get(family) == Some(&Destroys) { family } else { name };
    [name, bare, unversioned].into_iter().find(|name| KINDS.contains_key(*name)).unwrap_or(dangerous_family).to_owned()
}

fn leading_options(program: &str, arguments: &[&str]) -> usize {
    let Some((_, options)) = LEADING_OPTIONS.iter().find(|(name, _)| *name == program) else { return 0 };
    let mut at = 0;
    while let Some(option) =
        arguments.get(at).and_then(|word| options.split(' ').find(|option| option.trim_end_matches('=') == *word))
    {
        at += if option.ends_with('=') { 2 } else { 1 };
    }
    at.min(arguments.len())
}
