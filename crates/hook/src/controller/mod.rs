//! The rules of `queries/8_study/controller.sql`, run as a session goes on.

mod counters;
mod log;
pub mod rollout;
mod rules;
mod spend;
mod step;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use counters::Counters;
pub use rules::Rule;
use spend::Meter;
use step::Done;

use crate::event::{Event, Happening};
use crate::facts::{Call, Ending, Layout};
use crate::session::Session;
use crate::settings::{Level, Settings};
use crate::{Client, Home, Result};

/// The results that are held for the end of their step.
const MAX_HELD: usize = 64;

pub struct Firing {
    pub rule: Rule,
    /// The last call of the step.
    pub call_id: Option<String>,
    pub text: String,
}

/// What the controller remembers of one thread.
#[derive(Default, Serialize, Deserialize)]
pub struct Watch {
    counters: Counters,
    /// The client says where a step ends. Until it first does, each result counts as a step.
    is_told_of_steps: bool,
    held: Vec<Done>,
    /// Before the first word of a step.
    fired_early: Vec<Rule>,
    /// How much of the thread's log has been read.
    log_offset: u64,
    meter: Meter,
    rollout: rollout::Reading,
}

pub struct Controller<'a> {
    client: Client,
    event: &'a Event,
    settings: &'a Settings,
    home: &'a Home,
    thresholds: BTreeMap<String, f64>,
    test_paths: String,
}

/// One event's work on one thread.
struct Pass<'a> {
    controller: &'a Controller<'a>,
    layout: Layout<'a>,
    turn: u64,
    firings: Vec<Firing>,
}

impl<'a> Controller<'a> {
    pub fn new(client: Client, event: &'a Event, settings: &'a Settings, home: &'a Home) -> Result<Self> {
        Ok(Self {
            client,
            event,
            settings,
            home,
            thresholds: settings.thresholds(),
            test_paths: settings.test_paths()?,
        })
    }

    pub fn watch(&self, session: &mut Session, watch: &mut Watch) -> Result<Vec<Firing>> {
        let layout = Layout::new(session.root.as_deref().unwrap_or_default(), &self.test_paths);
        let mut pass = Pass { controller: self, layout, turn: session.turn, firings: Vec::new() };
        pass.read_log(watch);
        match &self.event.happening {
            Happening::After(call, ending) if watch.rollout.is_followed() => {
                pass.answer_in_rollout(watch, call, ending)
            }
            Happening::After(call, ending) => pass.result(watch, call, ending),
            Happening::Step(calls) => pass.step(watch, calls),
            Happening::Prompt | Happening::Notice | Happening::Compacted => watch.counters.hear_message(),
            _ => {}
        }
        let mut firings = pass.firings;
        firings.retain(|firing| self.is_on(firing.rule));
        // A note needs an event that carries it to the model, and one that is about a call.
        let call_id = match &self.event.happening {
            Happening::After(call, _) => Some(call.id.clone()),
            Happening::Step(calls) => Some(calls.last().and_then(|(call, _)| call.id.clone())),
            _ => None,
        };
        if let (Some(budget), Some(call_id)) = (self.settings.controller.budget_usd, call_id) {
            let prices = if watch.meter.has_unbilled() { self.settings.prices()? } else { Vec::new() };
            let (usd, unpriced) = watch.meter.take_cost(&prices);
            if unpriced {
                let message = "the budget leaves out a model that has no price; `failstream bill` names it";
                self.home.leave_trouble(Some(self.client.name()), message);
            }
            session.usd += usd;
            if session.usd > budget && !session.is_over_budget && self.is_on(Rule::Budget) {
                session.is_over_budget = true;
                firings.push(Firing { rule: Rule::Budget, call_id, text: rules::over_budget(session.usd, budget) });
            }
        }
        Ok(firings)
    }

    fn is_on(&self, rule: Rule) -> bool {
        self.settings.controller.of(rule) != Level::Off
    }
}

impl Pass<'_> {
    fn read_log(&mut self, watch: &mut Watch) {
        let Controller { client, event, .. } = *self.controller;
        let Some(transcript) = &event.transcript else { return };
        let needs_tokens = self.controller.is_on(Rule::Compact) || self.controller.is_on(Rule::Budget);
        match client {
            Client::Codex => {
                let mut offset = watch.log_offset;
                let (lines, is_behind) = log::read_on(transcript, &mut watch.log_offset);
                for line in lines.split_inclusive(|&byte| byte == b'\n') {
                    self.rollout_line(watch, offset, line);
                    offset += line.len() as u64;
                }
                // What fired in a long log's past is no news.
                self.firings.retain(|_| !is_behind);
            }
            Client::ClaudeCode if needs_tokens => {
                let (lines, _) = log::read_on(&log::of_thread(transcript, &event.delegate_id), &mut watch.log_offset);
                lines.split(|&byte| byte == b'\n').for_each(|line| watch.meter.claude_code_line(line));
            }
            _ => {}
        }
    }

    fn result(&mut self, watch: &mut Watch, call: &Call, ending: &Ending) {
        // A hook that is installed twice hears everything twice.
        if call.id.is_some() && watch.held.iter().any(|held| held.id == call.id) {
            return;
        }
        let done = Done::new(call, ending, &self.layout);
        if !watch.is_told_of_steps {
            let earlier = self.firings.len();
            self.end_step(watch, vec![done.clone()]);
            watch.fired_early.extend(self.firings[earlier..].iter().map(|firing| firing.rule));
            watch.fired_early.truncate(MAX_HELD);
        }
        // Only Claude Code ever tells of steps.
        let room = if self.controller.client == Client::ClaudeCode { MAX_HELD } else { 1 };
        watch.held.drain(..(watch.held.len() + 1).saturating_sub(room));
        watch.held.push(done);
    }

    fn step(&mut self, watch: &mut Watch, calls: &[(Call, String)]) {
        let last_id = calls.last().and_then(|(call, _)| call.id.as_ref());
        if calls.is_empty() || (watch.is_told_of_steps && last_id.is_some() && last_id == watch.counters.last_call_id())
        {
            return;
        }
        let held = std::mem::take(&mut watch.held);
        let done = |(call, text): &(Call, String)| match held.iter().find(|it| it.id == call.id) {
            Some(done) => done.clone().with_output(text),
            None => {
                // Only a call that was turned down has a message and no event of its own.
                let is_error = (!text.is_empty()).then_some(true);
                Done::new(call, &Ending::of_text(self.controller.client, call, text.clone(), is_error), &self.layout)
            }
        };
        let step: Vec<Done> = calls.iter().map(done).collect();
        if !std::mem::replace(&mut watch.is_told_of_steps, true) {
            watch.counters = Counters::default();
        }
        self.end_step(watch, step);
        let early = std::mem::take(&mut watch.fired_early);
        self.firings.retain(|firing| !early.contains(&firing.rule));
    }

    fn end_step(&mut self, watch: &mut Watch, calls: Vec<Done>) {
        let (thresholds, window) = (&self.controller.thresholds, self.controller.event.context_window);
        let context = watch.meter.context_tokens.map(|tokens| (tokens, window.or(watch.meter.context_window)));
        for rule in watch.counters.add_step(&calls, self.turn, context, thresholds) {
            let text = rules::text(rule, thresholds, &watch.counters.tried.summary());
            self.firings.push(Firing { rule, call_id: watch.counters.last_call_id().cloned(), text });
        }
    }
}
