//! Records serde_json's private structs as the values that they spell.

use super::json::parse;
use super::tape::{Node, Recorder};
use crate::limits::budget::ELEMENT;
use crate::value::json::{COMPACT, Private};

impl Private {
    /// Replaces the struct at the end of the tape with the value that it spells, if it can.
    pub(super) fn unwrap(self, recorder: &mut Recorder<'_>) {
        let [
            ..,
            map @ Node::Map { len: 1, .. },
            key @ Node::String { text: name, .. },
            value @ Node::String { text, .. },
        ] = recorder.tape.nodes[..]
        else {
            return;
        };
        let (at, budget) = (recorder.tape.nodes.len() - 3, recorder.budget);
        let text = text.of(&recorder.tape.text).to_owned();
        recorder.tape.nodes.truncate(at);
        recorder.budget.refund(ELEMENT + name.len() + text.len());
        let recorded = match self {
            Self::Number => record_number(&text, recorder),
            Self::RawValue => {
                // A reader prints the text while it holds the values.
                parse(&text, COMPACT, recorder)
                    .and_then(|()| recorder.budget.afford(text.len()))
                    .is_ok()
                    && reads_as_floats(at, recorder)
                    && !looks_private(at, recorder)
            }
        };
        if !recorded {
            recorder.tape.nodes.truncate(at);
            recorder.tape.nodes.extend([map, key, value]);
            recorder.budget = budget;
        }
    }
}

fn record_number(text: &str, recorder: &mut Recorder<'_>) -> bool {
    let same = |printed: String| printed == text && !text.contains('e');
    let recorded = if let Ok(value) = text.parse::<u128>() {
        Some(recorder.integer(value, false))
    } else if let Some(value) = text.parse::<i128>().ok().filter(|&value| value < 0) {
        Some(recorder.signed(value))
    } else {
        let value = text.parse::<f64>().ok().filter(|value| same(format!("{value:?}")));
        value.map(|value| recorder.push(Node::F64(value)))
    };
    recorded.is_some()
}

/// Whether each decimal from `at` on has digits that a float holds exactly, so that reading it
/// as a float rounds only once.
fn reads_as_floats(at: usize, recorder: &Recorder<'_>) -> bool {
    let rounds = |node: &Node| matches!(node, Node::Decimal { digits, .. } if digits >> 53 != 0);
    !recorder.tape.nodes[at..].iter().any(rounds)
}

/// Whether a reader would take the value at `at` for one of the structs.
fn looks_private(at: usize, recorder: &Recorder<'_>) -> bool {
    matches!(recorder.tape.nodes[at..], [Node::Map { len: 1, .. }, Node::String { text, .. }, ..]
        if Private::named(text.of(&recorder.tape.text)).is_some())
}
