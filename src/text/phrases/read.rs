//! Turns symbols back into text.

use super::bits::BitReader;
use super::{ASTRAL_BITS, BASIC_PLANE_BITS, BLOCK_BITS, DISTANCE_ORDER, FIRST_BLOCK, LENGTH_ORDER};
use crate::dictionary::Dictionary;
use crate::dictionary::code::{Context, symbol};
use crate::error::Result;
use crate::limits::budget::Budget;
use crate::scan::Staging;
use crate::text::token;
use crate::wire::Cursor;

/// Appends the string that starts in `tag` to `history`, which holds the attribute's strings.
#[inline(never)]
pub(crate) fn read(
    tag: u8,
    input: &mut Cursor<'_>,
    dictionary: &Dictionary,
    budget: &Budget,
    staging: &mut Staging,
    history: &mut String,
) -> Result<()> {
    let (start, code) = (history.len(), dictionary.code());
    let mut bits = BitReader::new(tag, 4, input);
    let (mut staged, mut context, mut block) = (0, Context::Start, FIRST_BLOCK);
    let outcome = loop {
        if bits.is_low() {
            if !bits.refill() {
                break Err(input.truncated());
            }
            // A symbol may be one bit.
            if staged > Staging::LEN - 2 * u64::BITS as usize {
                staging.move_to(&mut staged, history);
                budget.afford(history.len() - start)?;
            }
        }
        let decoded = code.decode(context, bits.window());
        bits.skip(decoded.bits());
        if decoded.symbol() < symbol::END {
            staging.put(&mut staged, &decoded.characters(), decoded.count());
            context = decoded.next_context();
            continue;
        }
        match decoded.symbol() {
            symbol::END => break bits.align(input),
            phrase @ symbol::PHRASE.. => {
                let capitalised = phrase >= symbol::CAPITAL_PHRASE;
                let first = if capitalised { symbol::CAPITAL_PHRASE } else { symbol::PHRASE };
                let index_bits = u32::from(phrase - first);
                let index = (1 << index_bits) + bits.take(index_bits) as usize - 1;
                let Some(word) = dictionary.word_span(index) else {
                    break Err(bits.malformed("a word is not in the dictionary", input));
                };
                let text = &dictionary.text().as_bytes()[word.start()..];
                context = Context::after_segment(text[word.len() - 1]);
                match text.first_chunk::<WORD_BLOCK>() {
                    Some(block) if word.len() <= WORD_BLOCK && staged <= Staging::LEN / 2 => {
                        let initial =
                            if capitalised { block[0].to_ascii_uppercase() } else { block[0] };
                        staging.put(&mut { staged }, block, 0);
                        staging.put(&mut staged, &[initial], word.len());
                    }
                    _ => {
                        staging.move_to(&mut staged, history);
                        push_word(word.of(dictionary.text()), capitalised, history);
                        budget.afford(history.len() - start)?;
                    }
                }
            }
            symbol::REPEAT => {
                staging.move_to(&mut staged, history);
                bits = repeat(bits, input, budget, start, history)?;
                context = Context::after_segment(history.as_bytes()[history.len() - 1]);
            }
            symbol::TOKEN => {
                staging.move_to(&mut staged, history);
                bits.align(input)?;
                packed_token(input, budget, start, history)?;
                bits = BitReader::new(0, 0, input);
                context = Context::after_segment(history.as_bytes()[history.len() - 1]);
            }
            symbol => {
                let point = match symbol {
                    symbol::SAME_BLOCK => block << BLOCK_BITS | bits.take(BLOCK_BITS),
                    symbol::BASIC_PLANE => bits.take(BASIC_PLANE_BITS),
                    _ => bits.take(ASTRAL_BITS),
                };
                let Some(character) = char::from_u32(point).filter(|it| !it.is_ascii()) else {
                    break Err(bits.malformed("a character is invalid", input));
                };
                staging.move_to(&mut staged, history);
                history.push(character);
                budget.afford(history.len() - start)?;
                (block, context) = (point >> BLOCK_BITS, Context::OtherScript);
            }
        }
    };
    staging.move_to(&mut staged, history);
    outcome
}

/// Words up to this long are copied as one block.
const WORD_BLOCK: usize = 32;

#[inline(never)]
fn push_word(word: &str, capitalised: bool, history: &mut String) {
    let at = history.len();
    history.push_str(word);
    if capitalised && let Some(initial) = history.get_mut(at..=at) {
        initial.make_ascii_uppercase();
    }
}

/// The string began at `start` in the history.
#[inline(always)]
fn repeat<'a>(
    mut bits: BitReader<'a>,
    input: &Cursor<'a>,
    budget: &Budget,
    start: usize,
    history: &mut String,
) -> Result<BitReader<'a>> {
    let distance = bits.take_number(DISTANCE_ORDER, input)? + 1;
    let len = bits.take_number(LENGTH_ORDER, input)? + 1;
    let source = history.len().checked_sub(distance).map(|from| from..from.saturating_add(len));
    let Some(source) = source.filter(|source| history.get(source.clone()).is_some()) else {
        return Err(bits.malformed("a repeat lies outside the earlier text", input));
    };
    budget.afford(history.len() - start + len)?;
    history.extend_from_within(source);
    Ok(bits)
}

#[inline(never)]
fn packed_token(
    input: &mut Cursor<'_>,
    budget: &Budget,
    start: usize,
    history: &mut String,
) -> Result<()> {
    let before = history.len();
    token::read(input.byte()?, input, budget, history)?;
    if history.len() == before {
        return Err(input.malformed("a token is empty"));
    }
    budget.afford(history.len() - start)
}
