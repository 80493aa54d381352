//! `failstream hook run` as a program of its own, which starts sooner for being small.

use failstream_hook::Invocation;

fn main() {
    let invocation = Invocation::from_environment();
    if invocation.asks_for_help || invocation.words.is_empty() {
        return println!("An agent's client runs this program at each event. `failstream hook install` sets that up.");
    }
    invocation.run();
}
