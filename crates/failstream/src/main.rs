mod app;
mod cli;
mod commands;
mod config;
mod folders;
mod terminal;
mod time;
use clap::Parser;
fn main() -> anyhow::Result<()> {
    let cli = cli::Cli::parse();
    let app = app::App::new(cli.globals)?;
    match cli.command {
        cli::Command::Ingest(args) => commands::ingest::run(&app, &args),
        cli::Command::Sql { query, filters } => commands::list::sql(&app, &query, &filters),
        _ => Ok(()),
    }
}
