//! The one way from a reader to the store. It redacts, then cuts and hashes, and drops what the
//! user excluded or forgot, so that no reader has to.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use failstream_model::{
    Call, CallResult, Details, Event, Fact, Micros, Reading, Request, Rows, ShellCommand, Thread, digest,
};
use failstream_shell as shell;
use serde_json::Value;

use crate::jsonl::{Damage, DamageKind};
use crate::{Error, Ingest, Sink, Tally, folder, repository, text};

pub const ROWS_PER_FLUSH: usize = 1024;
const DAMAGE_LISTED: usize = 100;
/// The whole command is kept beside its words, so a long message need not be kept twice.
const WORD_BYTES: usize = 256;
const DETAIL_BYTES: usize = 1024;

/// Where a record stands: its thread, line and time.
#[derive(Debug, Clone)]
pub struct Origin {
    pub session_id: String,
    pub delegate_id: Option<String>,
    pub line: i64,
    pub time: Option<Micros>,
}

pub struct Recorder<'a> {
    ingest: &'a Ingest,
    sink: Sink<'a>,
    reading_id: i64,
    rows: Rows,
    threads: Vec<Thread>,
    /// Where each is in `threads`, by session and delegate, and where that of the latest record is.
    thread_places: HashMap<(String, Option<String>), usize>,
    latest_thread: usize,
    excluded_sessions: HashSet<String>,
    /// That of the latest call.
    ordinal: i64,
    pub tally: Tally,
}

impl<'a> Recorder<'a> {
    pub fn new(ingest: &'a Ingest, reading_id: i64, sink: Sink<'a>) -> Self {
        Self {
            ingest,
            sink,
            reading_id,
            rows: Rows::default(),
            threads: Vec::new(),
            thread_places: HashMap::new(),
            latest_thread: 0,
            excluded_sessions: HashSet::new(),
            ordinal: 0,
            tally: Tally::default(),
        }
    }

    /// For a thread that is spread over numbered files: places this one's rows after the earlier ones'.
    pub fn follow(&mut self, file_number: u32) {
        self.ordinal = i64::from(file_number) << 24;
    }

    /// The thread of a record, for the reader to fill in. The first working folder given stays.
    pub fn thread(&mut self, agent: &str, origin: &Origin, cwd: Option<&str>) -> &mut Thread {
        let Origin { session_id, delegate_id, .. } = origin;
        let latest = self.threads.get(self.latest_thread);
        if latest.is_none_or(|it| (&it.session_id, &it.delegate_id) != (session_id, delegate_id)) {
            let place = self.thread_places.entry((session_id.clone(), delegate_id.clone()));
            self.latest_thread = *place.or_insert_with(|| {
                self.threads.push(Thread {
                    reading_id: self.reading_id,
                    agent: agent.to_owned(),
                    session_id: session_id.clone(),
                    delegate_id: delegate_id.clone(),
                    ..Thread::default()
                });
                self.threads.len() - 1
            });
        }
        let thread = &mut self.threads[self.latest_thread];
        thread.started_at = thread.started_at.into_iter().chain(origin.time).min();
        thread.ended_at = thread.ended_at.max(origin.time);
        if let (None, Some(cwd)) = (&thread.cwd, cwd) {
            thread.cwd = Some(cwd.to_owned());
            if let Some(repository) = repository::find(Path::new(cwd)) {
                thread.git_root = Some(repository.root.to_string_lossy().into_owned());
                thread.git_remote = repository.remote;
            }
            let mut folders = thread.cwd.iter().chain(&thread.git_root);
            if folders.any(|folder| self.ingest.exclusions.excludes_project(folder)) {
                self.excluded_sessions.insert(origin.session_id.clone());
            }
        }
        thread
    }

    /// For a delegate's own file, whose working folder need not be its session's.
    pub fn exclude_by_parent(&mut self, session_id: &str, cwd: impl FnOnce() -> Option<String>) {
        let exclusions = &self.ingest.exclusions;
        if exclusions.project_patterns().is_empty() {
            return;
        }
        let Some(cwd) = cwd() else { return };
        let root = repository::find(Path::new(&cwd)).map(|repository| repository.root);
        if exclusions.excludes_project(&cwd)
            || root.is_some_and(|root| exclusions.excludes_project(&root.to_string_lossy()))
        {
            self.excluded_sessions.insert(session_id.to_owned());
        }
    }

    /// A later line of the same request replaces the earlier: it holds the final token counts.
    pub fn request(&mut self, origin: &Origin, request: Request) {
        let mut request = Request {
            reading_id: self.reading_id,
            source_line: origin.line,
            session_id: origin.session_id.clone(),
            delegate_id: origin.delegate_id.clone(),
            started_at: origin.time,
            ..request
        };
        let is_continued = |last: &mut Request| {
            (&last.request_id, &last.session_id) == (&request.request_id, &request.session_id)
                && last.output_tokens <= request.output_tokens
        };
        if let Some(first) = self.rows.requests.pop_if(is_continued) {
            (request.source_line, request.started_at) = (first.source_line, first.started_at);
        }
        request.model.iter_mut().chain(&mut request.tier).for_each(|text| self.ingest.redactor.redact_in_place(text));
        self.tally.is_fruitful = true;
        self.rows.requests.push(request);
    }

    /// `input` is the call's whole input, less what the reader knows to be noise; null if the log lacks it.
    pub fn call(&mut self, origin: &Origin, mut call: Call, mut input: Value) {
        let redactor = &self.ingest.redactor;
        let texts = [&mut call.command, &mut call.subject, &mut call.cwd].into_iter().flatten();
        texts.chain(&mut call.paths).chain([&mut call.tool]).for_each(|text| redactor.redact_in_place(text));
        call.cwd.iter_mut().for_each(folder::respell);
        call.paths.iter_mut().for_each(|path| folder::respell_in(call.cwd.as_deref(), path));
        call.subject.iter_mut().for_each(|subject| text::truncate(subject, DETAIL_BYTES));

        if let (Some(_), Some(fields)) = (&call.command, input.as_object_mut()) {
            fields.remove("command");
        }
        let is_known = !input.is_null() || call.command.is_some();
        redactor.redact_json(&mut input);
        input.sort_all_objects();
        let input = if input.is_null() { "{}".to_owned() } else { serde_json::to_string(&input).unwrap_or_default() };
        let command = call.command.as_deref().unwrap_or_default();
        let (head, tail) = text::ends(&input);
        self.tally.calls += 1;
        self.tally.is_fruitful = true;
        self.ordinal += 1;
        self.rows.calls.push(Call {
            reading_id: self.reading_id,
            source_line: origin.line,
            ordinal: self.ordinal,
            session_id: origin.session_id.clone(),
            delegate_id: origin.delegate_id.clone(),
            started_at: origin.time,
            shell_commands: call.command.as_deref().and_then(split_command),
            input_head: is_known.then_some(head),
            input_tail: tail,
            input_bytes: is_known.then_some((input.len() + command.len()) as i64),
            input_hash: is_known.then(|| digest(&[&call.tool, command, &input].join("\0"))),
            details: self.cleaned(call.details),
            ..call
        });
    }

    /// `attachments` are the parts of the output that are no text, such as images: only hashed.
    pub fn result(&mut self, origin: &Origin, result: CallResult, output: Option<&str>, attachments: &[&str]) {
        let (redacted, hash) = self.ingest.clean_outputs.redact(&self.ingest.redactor, output.unwrap_or_default());
        let (head, tail) = text::ends(&redacted);
        let hash = attachments.iter().fold(hash, |hash, part| hash ^ digest(part));
        self.tally.is_fruitful = true;
        self.rows.results.push(CallResult {
            reading_id: self.reading_id,
            source_line: origin.line,
            session_id: origin.session_id.clone(),
            delegate_id: origin.delegate_id.clone(),
            ended_at: origin.time,
            output_head: output.and(Some(head)),
            output_tail: tail,
            output_bytes: output.and(Some(redacted.len() as i64)),
            details: self.cleaned(result.details),
            output_hash: output.and(Some(hash)),
            ..result
        });
    }

    pub fn event(&mut self, origin: &Origin, event: Event) {
        self.tally.is_fruitful = true;
        self.rows.events.push(Event {
            ordinal: self.ordinal,
            reading_id: self.reading_id,
            source_line: origin.line,
            session_id: origin.session_id.clone(),
            delegate_id: origin.delegate_id.clone(),
            happened_at: origin.time,
            details: self.cleaned(event.details),
            ..event
        });
    }

    /// Counts a record as unknown, unless its kind is one of the words in `known`.
    pub fn pass_over(&mut self, kind: &str, known: &str) {
        self.tally.unknown_records += u64::from(!known.split(' ').any(|known| known == kind));
    }

    pub fn damage(&mut self, line: i64, kind: DamageKind) {
        self.tally.damaged_lines += 1;
        if self.tally.damage.len() < DAMAGE_LISTED {
            self.tally.damage.push(Damage { line, kind });
        }
    }

    /// Readers call this between records, which bounds the memory that a large file takes.
    pub fn flush_if_full(&mut self) -> Result<(), Error> {
        if self.rows.count() < ROWS_PER_FLUSH {
            return Ok(());
        }
        self.flush()
    }

    pub fn threads(&mut self) -> impl Iterator<Item = &mut Thread> {
        self.threads.iter_mut()
    }

    pub fn finish(mut self, mut reading: Reading) -> Result<Tally, Error> {
        let mut threads = std::mem::take(&mut self.threads);
        self.drop_unwanted(&mut threads);
        if threads.is_empty() {
            reading.source_path = None;
        }
        let redact = |text: &mut String| self.ingest.redactor.redact_in_place(text);
        reading.source_path.iter_mut().for_each(redact);
        for thread in &mut threads {
            let Thread { cwd, git_root, git_remote, git_branch, delegate_type, exit_status, details, .. } = thread;
            [&mut *cwd, git_root, git_remote, git_branch, delegate_type, exit_status]
                .into_iter()
                .flatten()
                .for_each(redact);
            [cwd, git_root].into_iter().flatten().for_each(folder::respell);
            thread.task_id.iter_mut().for_each(redact);
            exit_status.iter_mut().for_each(|status| text::truncate(status, DETAIL_BYTES));
            *details = self.cleaned(std::mem::take(details));
            details.extend(self.ingest.redactor.digest().map(|digest| ("redaction".to_owned(), digest)));
        }
        self.rows.threads = threads;
        self.rows.readings.push(Reading {
            reading_id: self.reading_id,
            damaged_lines: self.tally.damaged_lines.cast_signed(),
            unknown_records: self.tally.unknown_records.cast_signed(),
            ..reading
        });
        self.flush()?;
        Ok(self.tally)
    }

    fn flush(&mut self) -> Result<(), Error> {
        let mut rows = std::mem::take(&mut self.rows);
        self.drop_unwanted(&mut rows.requests);
        self.drop_unwanted(&mut rows.calls);
        self.drop_unwanted(&mut rows.results);
        self.drop_unwanted(&mut rows.events);
        (self.sink)(rows).map_err(Error::Sink)
    }

    fn drop_unwanted(&self, facts: &mut Vec<impl Fact>) {
        facts.retain(|fact| !self.excluded_sessions.contains(fact.session_id()) && !self.ingest.erased.covers(fact));
    }

    fn cleaned(&self, mut details: Details) -> Details {
        for value in details.values_mut() {
            self.ingest.redactor.redact_in_place(value);
            text::truncate(value, DETAIL_BYTES);
        }
        details
    }
}

fn split_command(line: &str) -> Option<Vec<ShellCommand>> {
    let shortened = |mut words: Vec<String>| {
        words.iter_mut().for_each(|word| text::truncate(word, WORD_BYTES));
        words
    };
    let commands = shell::split(line)?.into_iter().zip(1..).map(|(command, part)| ShellCommand {
        part,
        joined_by: command.joined_by.map(str::to_owned),
        is_nested: command.nested,
        assignments: shortened(command.assignments),
        words: shortened(command.words),
        writes_to: command.writes_to,
    });
    Some(commands.collect())
}
