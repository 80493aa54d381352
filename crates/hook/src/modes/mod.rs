//! Holds a running session to its project's mode. See `docs/modes.md`.

mod guard;
mod protection;
mod setting;
pub(crate) mod targets;
mod wording;

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use failstream_model::{Micros, action};
use serde::{Deserialize, Serialize};

pub use protection::{BUILD_OUTPUT, Protection};
pub use setting::{Mode, Modes, Move, Place, Setting};
pub use wording::DIAGNOSIS_REQUEST;

use crate::answer::Objection;
use crate::audit::{Audit, Auditor};
use crate::event::Happening;
use crate::facts::{Call, Ending, Layout, Outcome, TestRun, listed_paths};
use crate::respond::Responder;
use crate::trail::Trail;
use crate::{Home, Result};

/// The sources of interventions.
const MODE: &str = "mode";
const TRANSITION: &str = "transition";
const AUDIT: &str = "audit";
const REMEMBERED_FILES: usize = 50;
const MAX_MOVED_SESSIONS: usize = 200;

/// What the hook remembers of a session for the sake of its mode.
#[derive(Default, Serialize, Deserialize)]
pub struct Conduct {
    /// The session's first. A `cd` out of the project does not end its mode.
    folder: Option<PathBuf>,
    /// Of the setting that the rest was gathered under.
    set_at: Option<Micros>,
    trail: Trail,
    changed_files: VecDeque<String>,
    /// This session has taken it over, and hears it again after a compaction.
    diagnosis: Option<String>,
    audit: Audit,
}

/// The mode that a thread was last told of.
pub type Told = Option<(Mode, Micros)>;

struct InMode<'a, 'b> {
    responder: &'a mut Responder<'b>,
    conduct: &'a mut Conduct,
    project: &'a Path,
    setting: Setting,
    place: Place,
}

pub fn uphold(responder: &mut Responder, conduct: &mut Conduct, told: &mut Told) -> Result<()> {
    let (event, modes) = (responder.event, responder.home.modes()?);
    let first = conduct.folder.get_or_insert_with(|| PathBuf::from(&event.cwd)).clone();
    if let Happening::Before(call) = &event.happening
        && guard::sets_a_mode(call)
    {
        responder.object(MODE, call, Objection { asks: false, reason: wording::ONLY_A_PERSON.to_owned() });
    }
    let Some((project, setting)) = modes.covering(&first).or_else(|| modes.covering(event.cwd.as_ref())) else {
        if responder.reaches_model() && told.take().is_some() {
            responder.note(MODE, wording::ENDED.to_owned());
        }
        return Ok(());
    };
    if conduct.set_at != Some(setting.set_at) {
        let audit = std::mem::take(&mut conduct.audit).restarted();
        *conduct = Conduct { folder: Some(first.clone()), set_at: Some(setting.set_at), audit, ..Conduct::default() };
    }
    let mut places = [event.cwd.as_ref(), first.as_path()].into_iter().map(Place::of);
    let place = places.find(|it| it.is_in_git && it.project == *project).unwrap_or_else(|| Place::of(project));
    let mut in_mode = InMode { responder, conduct, project, setting: setting.clone(), place };
    in_mode.respond()?;
    if let Happening::Compacted = event.happening {
        *told = None;
    }
    in_mode.tell(told, &modes)
}

impl InMode<'_, '_> {
    fn mode(&self) -> Mode {
        self.setting.mode_of(&self.responder.event.session_id)
    }

    fn respond(&mut self) -> Result<()> {
        let (event, mode, home) = (self.responder.event, self.mode(), self.responder.home);
        let profile = if self.setting.is_sealed { mode.sealed_profile() } else { mode.profile() };
        let protection = Protection::new(profile, self.responder.settings.test_paths()?);
        if let Happening::Before(call) = &event.happening
            && let Some(breach) = guard::judge(call, self.project, &protection, &self.our_files(home))
        {
            let asks = breach == guard::Breach::MayWrite;
            self.responder.object(MODE, call, Objection { asks, reason: wording::refusal(&breach, mode) });
        }
        // In a seal, the kernel does better.
        if self.setting.is_sealed {
            return Ok(());
        }
        let is_denied = self.responder.denies();
        let auditor = Auditor { client: self.responder.client, event, home, mode, place: &self.place, protection };
        let seen = auditor.hear(&mut self.conduct.audit, is_denied)?;
        self.responder.answer.for_person.extend(seen.for_person);
        self.remember_changed(seen.changed);
        if self.responder.reaches_model() {
            self.conduct.audit.take_notes().into_iter().for_each(|note| self.responder.note(AUDIT, note));
        }
        match &event.happening {
            Happening::After(call, ending) if mode == Mode::Implementation => self.follow(call, ending),
            _ => Ok(()),
        }
    }

    fn our_files(&self, home: &Home) -> Vec<PathBuf> {
        let files = [Some(home.folder()), self.responder.settings.path.as_deref()].into_iter().flatten();
        files.filter_map(|it| targets::resolve(&std::path::absolute(it).ok()?, ".")).collect()
    }

    fn remember_changed(&mut self, paths: Vec<String>) {
        let files = &mut self.conduct.changed_files;
        for path in paths.into_iter().take(REMEMBERED_FILES) {
            files.retain(|it| *it != path);
            files.push_back(path);
        }
        files.drain(..files.len().saturating_sub(REMEMBERED_FILES));
    }

    /// Gathers the handoff, and moves the session to `debug` at a failing test run.
    fn follow(&mut self, call: &Call, ending: &Ending) -> Result<()> {
        if !self.responder.settings.modes.transitions {
            return Ok(());
        }
        if call.action() == action::EDIT && matches!(ending.outcome, Outcome::Ok | Outcome::NoStatus) {
            let written = targets::written(call);
            self.remember_changed(
                written.iter().filter_map(|it| targets::relative(it, &self.place.checkout)).collect(),
            );
        }
        let (tests, layout) = (TestRun::of(call, ending), Layout::new(&self.place.checkout.to_string_lossy(), ""));
        self.conduct.trail.add(&call.label(&layout), ending.outcome, tests);
        if tests != Some(TestRun::Failed) {
            return Ok(());
        }
        let files = match self.conduct.changed_files.make_contiguous() {
            [] => "none".to_owned(),
            files => listed_paths(files),
        };
        let run = TestRun::command(call).unwrap_or_else(|| call.label(&layout));
        let handoff = format!("Failing test: {run}. Files changed: {files}.{}", self.conduct.trail.summary());
        let (session_id, moved) = (&self.responder.event.session_id, Move { at: self.responder.now, handoff });
        self.responder.home.update_modes(|modes| {
            // The person may have set another mode in the meantime.
            if let Some(setting) = modes.settings.get_mut(self.project).filter(|it| it.set_at == self.setting.set_at) {
                if setting.moved.len() < MAX_MOVED_SESSIONS {
                    setting.moved.insert(session_id.clone(), moved);
                }
                self.setting = setting.clone();
            }
        })?;
        if self.mode() == Mode::Debug {
            let text = "Tests failed, so this session has moved to the mode `debug`, and can change no file. \
                        `failstream modes set implementation` lets it go on.";
            self.responder.answer.for_person.push(text.to_owned());
        }
        Ok(())
    }

    fn tell(&mut self, told: &mut Told, modes: &Modes) -> Result<()> {
        let (mode, event) = (self.mode(), self.responder.event);
        if !self.responder.reaches_model() || told.replace((mode, self.setting.set_at)) == *told {
            return Ok(());
        }
        let limits = wording::limits(mode, self.setting.is_sealed, &self.responder.settings.test_patterns());
        if let Some(moved) = self.setting.moved.get(&event.session_id) {
            self.responder.note(TRANSITION, format!("A test run has failed. {limits} Handoff. {}", moved.handoff));
            return Ok(());
        }
        self.responder.note(MODE, limits);
        if mode == Mode::Implementation && event.delegate_id.is_empty() {
            if modes.diagnoses.contains_key(self.project) {
                self.conduct.diagnosis = self.responder.home.update_modes(|it| it.diagnoses.remove(self.project))?;
            }
            self.responder.answer.notes.extend(self.conduct.diagnosis.as_deref().map(wording::diagnosis));
        }
        Ok(())
    }
}
