//! Tells the lines of one reply from a later reply that was given the same message id.

use std::collections::HashMap;

/// What a line says of the request that it answers.
#[derive(Clone, Copy)]
pub struct Marks<'a> {
    pub request_id: Option<&'a str>,
    pub context_tokens: Option<i64>,
}

struct Reply {
    first_request_id: Option<String>,
    first_tokens: Option<i64>,
    latest_tokens: Option<i64>,
    /// The user records before the latest line.
    inputs: u64,
    /// None while it is the message id.
    key: Option<String>,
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
    pub fn key<'a>(&'a mut self, message_id: &'a str, marks: Marks) -> &'a str {
        let (inputs, Marks { request_id, context_tokens }) = (self.inputs, marks);
        let reply = self.by_message_id.entry(message_id.to_owned()).or_insert_with(|| Reply {
            first_request_id: request_id.map(str::to_owned),
            first_tokens: context_tokens,
            latest_tokens: context_tokens,
            inputs,
            key: None,
        });
        match (request_id, &reply.first_request_id, context_tokens.zip(reply.latest_tokens)) {
            (Some(id), Some(first), _) => reply.key = (id != first).then(|| format!("{message_id}:{id}")),
            // A result may come between two lines of one reply, but it does not change that reply's input.
            (_, _, Some((tokens, latest))) if inputs != reply.inputs && tokens != latest && tokens.min(latest) > 0 => {
                reply.key = (Some(tokens) != reply.first_tokens).then(|| format!("{message_id}:{tokens}"));
            }
            _ => {}
        }
        (reply.latest_tokens, reply.inputs) = (context_tokens, inputs);
        reply.key.as_deref().unwrap_or(message_id)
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
                replies.key("m", Marks { request_id: id, context_tokens: Some(tokens) }).to_owned()
            };
            lines.iter().map(key).collect::<Vec<_>>()
        };
        assert_eq!(keys(&[(Some("a"), 5), (Some("a"), 9), (Some("b"), 9), (Some("a"), 5)]), ["m", "m", "m:b", "m"]);
        assert_eq!(keys(&[(None, 5), (None, 5), (None, 9), (None, 9)]), ["m", "m", "m:9", "m:9"]);
        assert_eq!(keys(&[(None, 0), (None, 5)]), ["m", "m"]);
    }
}
