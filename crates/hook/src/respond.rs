//! Decides what to answer to one event, and records it.

use std::path::{Path, PathBuf};

use failstream_ingest::find_repository;
use failstream_model::{Intervention, Micros, action};

use crate::answer::{Answer, Objection};
use crate::controller::{Controller, Firing, Rule};
use crate::event::{Event, Happening};
use crate::facts::{Call, Ending, Outcome};
use crate::modes;
use crate::session::{Session, Thread};
use crate::settings::{Level, Settings};
use crate::{Client, Compiled, Home, Lesson, Result, Sign};

/// Of one lesson in one thread. An agent that ignores these will ignore more.
const MAX_NOTES: usize = 3;
const MAX_LOGS: usize = 200;

pub struct Response {
    pub answer: Answer,
    /// At a session's end, the logs that it is known to have.
    pub logs: Option<Vec<PathBuf>>,
}

pub struct Responder<'a> {
    pub client: Client,
    pub event: &'a Event,
    pub home: &'a Home,
    pub settings: &'a Settings,
    compiled: &'a Compiled,
    pub now: Micros,
    pub answer: Answer,
    done: Vec<Intervention>,
}

/// Nothing is said unless it was also remembered and recorded: a stop that is forgotten would come again and again.
pub fn respond(client: Client, event: &Event, home: &Home, config: Option<&Path>) -> Result<Response> {
    home.mark_run(client)?;
    let now = jiff::Timestamp::now().as_microsecond();
    if let Happening::End = event.happening {
        // The log is worth keeping even if nothing else works.
        let known = home.update_session(&event.session_id, |it: &mut Session| Ok(it.logs.clone()));
        let mut logs = known.unwrap_or_default();
        logs.extend(event.transcript.clone());
        let _ = home.drop_snapshot(&event.session_id);
        // A seal stores its own logs.
        let is_sealed = home.modes().is_ok_and(|modes| modes.settings.values().any(|it| it.is_sealed));
        return Ok(Response { answer: Answer::default(), logs: (!is_sealed).then(|| Vec::from_iter(logs)) });
    }
    let (settings, compiled) = (Settings::load(config)?, home.compiled_for(&event.happening.calls())?);
    let (answer, done) = Default::default();
    let mut responder = Responder { client, event, home, settings: &settings, compiled: &compiled, now, answer, done };
    home.update_session(&event.session_id, |session: &mut Session| {
        let mut thread = session.take_thread(&event.delegate_id);
        responder.in_thread(session, &mut thread)?;
        session.put_back(thread);
        Ok(())
    })?;
    home.record(&responder.done)?;
    if let Happening::Start = event.happening
        && let Some(count) = home.announce(now)?
    {
        let waiting = if count == 1 { "One proposal waits".to_owned() } else { format!("{count} proposals wait") };
        responder.answer.for_person.push(format!("{waiting} for you; run `failstream review`."));
    }
    Ok(Response { answer: responder.answer, logs: None })
}

impl<'a> Responder<'a> {
    fn in_thread(&mut self, session: &mut Session, thread: &mut Thread) -> Result<()> {
        let (event, settings) = (self.event, self.settings);
        if session.logs.len() < MAX_LOGS {
            session.logs.extend(event.transcript.clone());
        }
        if settings.controller.any_is_on() {
            let root = || {
                find_repository(Path::new(&event.cwd))
                    .map_or(event.cwd.clone(), |it| it.checkout.to_string_lossy().into_owned())
            };
            session.root.get_or_insert_with(root);
            let controller = Controller::new(self.client, event, settings, self.home)?;
            for firing in controller.watch(session, &mut thread.watch)? {
                self.deliver(firing, session);
            }
        }
        session.hold.take_if(|rule| settings.controller.of(*rule) != Level::Enforce);
        modes::uphold(self, &mut session.conduct, &mut thread.told)?;
        match &event.happening {
            Happening::Prompt => (session.turn, session.hold) = (session.turn + 1, None),
            Happening::Before(call) if !self.denies() => {
                self.stop(call, thread);
                self.hold(call, session.hold);
            }
            Happening::After(call, ending) => self.after(call, thread, ending)?,
            Happening::Step(calls) => {
                // A call that the client itself turns down has no other event.
                for (call, text) in calls.iter().filter(|(_, text)| text.starts_with("<tool_use_error>")) {
                    self.after(call, thread, &Ending::of_text(self.client, call, text.clone(), Some(true)))?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn lessons_on(&self, call: &'a Call) -> impl Iterator<Item = &'a Lesson> + use<'a> {
        let agent = self.client.name();
        let is_about = move |it: &&Lesson| it.agent == agent && it.triggers.iter().any(|it| it.is_met_by(call));
        self.compiled.lessons.iter().filter(is_about).filter(|lesson| lesson.holds_in(&call.cwd))
    }

    /// All lessons on a call speak at once, so that its repeat meets none of them.
    fn stop(&mut self, call: &'a Call, thread: &mut Thread) {
        let mut texts = Vec::new();
        for lesson in self.lessons_on(call) {
            let is_certain = lesson.stops && lesson.triggers.iter().any(|trigger| trigger.is_certain_in(call));
            if is_certain
                && !thread.stopped.contains_key(&lesson.id)
                && !self.home.is_stale(&lesson.id, lesson.accepted_at)
            {
                thread.stopped.insert(lesson.id.clone(), call.input_hash());
                let is_withheld = lesson.is_withheld_in(&self.event.session_id);
                self.record(&lesson.id, "deny", call.id.clone(), is_withheld);
                texts.extend((!is_withheld).then_some(lesson.text.as_str()));
            }
        }
        if !texts.is_empty() {
            let reason = format!(
                "{} This call was not run. If you still need it, make it again, and it will be.",
                texts.join(" ")
            );
            self.answer.objection = Some(Objection { asks: false, reason });
        }
    }

    fn hold(&mut self, call: &Call, rule: Option<Rule>) {
        let Some(rule) = rule.filter(|_| [action::SHELL, action::EDIT].contains(&call.action())) else { return };
        let reason = format!(
            "The controller's rule `{}` has fired, so writes and commands {} until the user speaks again. \
             Stop, and tell the user where the work stands.",
            rule.name(),
            if self.client.can_ask() { "need approval" } else { "are refused" },
        );
        self.object(rule.name(), call, Objection { asks: true, reason });
    }

    /// The first objection stands, unless it only asks and this one denies.
    pub fn object(&mut self, source: &str, call: &Call, objection: Objection) {
        let asks = objection.asks && self.client.can_ask();
        if self.answer.objection.as_ref().is_none_or(|earlier| earlier.asks && !asks) {
            self.record(source, if asks { "ask" } else { "deny" }, call.id.clone(), false);
            self.answer.objection = Some(Objection { asks, ..objection });
        }
    }

    pub fn denies(&self) -> bool {
        self.answer.objection.as_ref().is_some_and(|it| !it.asks)
    }

    pub fn reaches_model(&self) -> bool {
        self.client.carries_notes(&self.event.happening)
    }

    pub fn note(&mut self, source: &str, text: String) {
        let call_id = self.event.happening.calls().last().and_then(|call| call.id.clone());
        self.record(source, "note", call_id, false);
        self.answer.notes.push(text);
    }

    fn after(&mut self, call: &'a Call, thread: &mut Thread, ending: &Ending) -> Result<()> {
        for lesson in self.lessons_on(call) {
            if !lesson.sign.shows_in(call, ending) {
                let has_run = matches!(ending.outcome, Outcome::Ok | Outcome::NoStatus);
                let would_show = ending.is_plain_success(call) || matches!(lesson.sign, Sign::Blames(_));
                if has_run && would_show && thread.stopped.get(&lesson.id) == Some(&call.input_hash()) {
                    self.home.mark_stale(&lesson.id, lesson.accepted_at)?;
                }
                continue;
            }
            let noted = thread.noted.entry(lesson.id.clone()).or_default();
            if noted.len() < MAX_NOTES && (call.id.is_none() || !noted.contains(&call.id)) {
                noted.push(call.id.clone());
                let is_withheld = lesson.is_withheld_in(&self.event.session_id);
                self.record(&lesson.id, "note", call.id.clone(), is_withheld);
                self.answer.notes.extend((!is_withheld).then(|| lesson.text.clone()));
            }
        }
        Ok(())
    }

    fn deliver(&mut self, Firing { rule, call_id, text }: Firing, session: &mut Session) {
        let trial = self.compiled.trials.iter().find(|trial| trial.source == rule.name());
        let is_withheld = trial.is_some_and(|trial| trial.withholds(&self.event.session_id));
        self.record(rule.name(), "note", call_id, is_withheld);
        match rule {
            _ if is_withheld => return,
            Rule::SuggestLoosening => self.answer.for_person.push(text),
            _ => self.answer.notes.push(text),
        }
        if self.settings.controller.of(rule) == Level::Enforce {
            session.hold = Some(rule);
        }
    }

    fn record(&mut self, source: &str, action: &str, native_id: Option<String>, is_withheld: bool) {
        self.done.push(Intervention {
            agent: self.client.name().to_owned(),
            session_id: self.event.session_id.clone(),
            native_id,
            at: self.now,
            source: source.to_owned(),
            action: action.to_owned(),
            is_withheld,
        });
    }
}
