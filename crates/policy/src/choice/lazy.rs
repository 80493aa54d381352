//! Chooses for calls that are parsed when they are needed, since their syntax would not fit in memory at once.

use std::borrow::Cow;

use super::{Candidates, Openable, Prompt};
use crate::RuleError;

pub(crate) struct Lazy<Policy, Source, Call: Clone> {
    pub policy: Policy,
    pub parse: fn(&Source) -> Cow<'_, Call>,
}

impl<Policy: Clone, Source, Call: Clone> Clone for Lazy<Policy, Source, Call> {
    fn clone(&self) -> Self {
        Self { policy: self.policy.clone(), parse: self.parse }
    }
}

impl<Policy: Openable<Call = Call, Mode: Copy>, Source, Call: Clone> Openable for Lazy<Policy, Source, Call> {
    type Call = Source;
    type Mode = Policy::Mode;

    fn allows(&self, prompt: &Prompt<Source, Self::Mode>) -> bool {
        self.policy.allows(&parsed(prompt, &*(self.parse)(prompt.call)))
    }

    fn candidates(&self, prompt: &Prompt<Source, Self::Mode>) -> Candidates {
        self.policy.candidates(&parsed(prompt, &*(self.parse)(prompt.call)))
    }

    fn opened<'a>(&self, rules: impl IntoIterator<Item = &'a String>) -> Result<Self, RuleError> {
        Ok(Self { policy: self.policy.opened(rules)?, parse: self.parse })
    }
}

fn parsed<'a, Source, Call, Mode: Copy>(prompt: &Prompt<'a, Source, Mode>, call: &'a Call) -> Prompt<'a, Call, Mode> {
    Prompt { call, mode: prompt.mode, session: prompt.session, weight: prompt.weight, observed: prompt.observed }
}
