//! Tells the lines of one reply from a later reply that was given the same message id.

use std::collections::HashMap;

/// What a line says of the request that it answers.
#[derive(Clone)]
pub struct Marks {
    pub request_id: Option<String>,
    pub context_tokens: Option<i64>,
}

struct Reply {
    first: Marks,
    latest: Marks,
    /// The user records before the latest line.
    inputs: u64,
    key: String,
}

#[derive(Default)]
pub struct Replies {
    by_message_id: HashMap<String, Reply>,
    inputs: u64,
}

impl Replies {
    /// Notes a prompt or a result.
    pub fn note_input(&mut self) {
        self.inputs += 1;
    }

    /// The first reply is known by its message id alone, since some logs of it have nothing else.
    pub fn key(&mut self, message_id: &str, marks: Marks) -> &str {
        let inputs = self.inputs;
        let first = || Reply { first: marks.clone(), latest: marks.clone(), inputs, key: message_id.to_owned() };
        let reply = self.by_message_id.entry(message_id.to_owned()).or_insert_with(first);
        let key =
            |mark: String, is_first| if is_first { message_id.to_owned() } else { format!("{message_id}:{mark}") };
        match (&marks.request_id, &reply.first.request_id, marks.context_tokens.zip(reply.latest.context_tokens)) {
            (Some(id), Some(first), _) => reply.key = key(id.clone(), id == first),
            // A result may come between two lines of one reply, but it does not change that reply's input.
            (_, _, Some((tokens, latest))) if inputs != reply.inputs && tokens != latest && tokens.min(latest) > 0 => {
                reply.key = key(tokens.to_string(), Some(tokens) == reply.first.context_tokens);
            }
            _ => {}
        }
        (reply.latest, reply.inputs) = (marks, inputs);
        &reply.key
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_is_new_if_its_request_or_its_input_is() {
        let keys = |lines: &[(Option<&str>, i64)]| {
            let mut replies = Replies::default();
            let key = |&(id, tokens): &(Option<&str>, i64)| {
                replies.note_input();
                replies.key("m", Marks { request_id: id.map(str::to_owned), context_tokens: Some(tokens) }).to_owned()
            };
            lines.iter().map(key).collect::<Vec<_>>()
        };
        assert_eq!(keys(&[(Some("a"), 5), (Some("a"), 9), (Some("b"), 9), (Some("a"), 5)]), ["m", "m", "m:b", "m"]);
        assert_eq!(keys(&[(None, 5), (None, 5), (None, 9), (None, 9)]), ["m", "m", "m:9", "m:9"]);
        assert_eq!(keys(&[(None, 0), (None, 5)]), ["m", "m"]);
    }
}
