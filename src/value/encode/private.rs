//! Records serde_json's private structs as the values that they spell.

use super::json::parse;
use super::recorder::Recorder;
use super::tape::{Node, Tape};
use crate::limits::budget::ELEMENT;
use crate::value::json::{Private, Styles};

impl Private {
    /// Replaces the struct at `at`, the last on the tape, with the value that it spells, if it can.
    pub(super) fn unwrap(self, at: usize, recorder: &mut Recorder<'_>) {
        let [map, value @ Node::String { text, .. }] = recorder.tape.nodes[at..] else { return };
        let Some(name) = only_key(at, recorder.tape) else { return };
        let budget = recorder.budget;
        recorder.budget.refund(ELEMENT + name.len() + text.len());
        recorder.tape.nodes.truncate(at);
        let mark = recorder.tape.mark();
        let recorded = match self {
            Self::Number => {
                let text = String::from_utf8_lossy(&recorder.tape.text[text.range()]).into_owned();
                record_number(&text, recorder)
            }
            Self::RawValue => {
                // A reader prints the text while it holds the values.
                parse(text, Styles::COMPACT, recorder).is_ok()
                    && recorder.budget.afford(text.len()).is_ok()
                    && reads_as_floats(&recorder.tape.nodes[at..])
                    // A reader would take this for one of the structs.
                    && only_key(at, recorder.tape).and_then(Self::named).is_none()
            }
        };
        if !recorded {
            recorder.rewind(mark);
            recorder.tape.nodes.extend([map, value]);
            recorder.budget = budget;
        }
    }
}

fn only_key(at: usize, tape: &Tape) -> Option<&str> {
    let &Node::Map { keys, .. } = tape.nodes.get(at)? else { return None };
    let keys = tape.key_lists.lists[keys as usize].keys;
    str::from_utf8(tape.key_lists.key_text(keys.start())).ok().filter(|_| keys.len() == 1)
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
    recorded.is_some_and(|outcome| outcome.is_ok())
}

/// Whether each decimal has digits that a float holds exactly, so that reading it as a float
/// rounds only once.
fn reads_as_floats(nodes: &[Node]) -> bool {
    !nodes.iter().any(|node| matches!(node, Node::Decimal { digits, .. } if digits >> 53 != 0))
}
