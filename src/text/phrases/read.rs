//! Turns symbols back into text.

use super::bits::BitReader;
use super::{ASTRAL_BITS, BASIC_PLANE_BITS, BLOCK_BITS, DISTANCE_ORDER, FIRST_BLOCK, LENGTH_ORDER};
use crate::dictionary::Dictionary;
use crate::dictionary::code::{Context, symbol};
use crate::error::Result;
use crate::limits::budget::Budget;
use crate::text::token;
use crate::wire::Cursor;

/// Appends the string that starts in `tag` to `history`, which holds the attribute's strings.
pub(crate) fn read(
    tag: u8,
    input: &mut Cursor<'_>,
    dictionary: &Dictionary,
    budget: &Budget,
    history: &mut String,
) -> Result<()> {
    let (code, words) = (dictionary.code(), dictionary.text());
    let start = history.len();
    let mut bits = BitReader::new(tag, 4, input);
    let mut context = Context::Start;
    let mut block = FIRST_BLOCK;
    loop {
        if bits.is_low() {
            budget.afford(history.len() - start)?;
            bits.refill(input)?;
        }
        let decoded = code.decode(context, bits.window());
        bits.skip(decoded.bits());
        match decoded.symbol() {
            ascii @ ..symbol::END => {
                history.push(char::from(ascii));
                context = decoded.next_context();
                continue;
            }
            symbol::END => return bits.align(input),
            symbol @ (symbol::SAME_BLOCK | symbol::BASIC_PLANE | symbol::ASTRAL) => {
                let point = match symbol {
                    symbol::SAME_BLOCK => block << BLOCK_BITS | bits.take(BLOCK_BITS),
                    symbol::BASIC_PLANE => bits.take(BASIC_PLANE_BITS),
                    _ => bits.take(ASTRAL_BITS),
                };
                let character = char::from_u32(point).filter(|character| !character.is_ascii());
                history.push(
                    character.ok_or_else(|| bits.malformed("a character is invalid", input))?,
                );
                block = point >> BLOCK_BITS;
                context = Context::OtherScript;
                continue;
            }
            symbol::REPEAT => {
                let distance = bits.take_number(DISTANCE_ORDER, input)? + 1;
                let len = bits.take_number(LENGTH_ORDER, input)? + 1;
                let source =
                    history.len().checked_sub(distance).map(|from| from..from.saturating_add(len));
                let Some(source) = source.filter(|source| history.get(source.clone()).is_some())
                else {
                    return Err(bits.malformed("a repeat lies outside the earlier text", input));
                };
                budget.afford(history.len() - start + len)?;
                history.extend_from_within(source);
            }
            symbol::TOKEN => {
                bits.align(input)?;
                let before = history.len();
                token::read(input.byte()?, input, budget, history)?;
                if history.len() == before {
                    return Err(input.malformed("a token is empty"));
                }
                bits = BitReader::new(0, 0, input);
            }
            phrase => {
                let capitalised = phrase >= symbol::CAPITAL_PHRASE;
                let first = if capitalised { symbol::CAPITAL_PHRASE } else { symbol::PHRASE };
                let index_bits = u32::from(phrase - first);
                let index = (1 << index_bits) + bits.take(index_bits) as usize - 1;
                let Some(word) = dictionary.word_span(index) else {
                    return Err(bits.malformed("a word is not in the dictionary", input));
                };
                let at = history.len();
                word.copy(words, history);
                if capitalised && let Some(initial) = history.get_mut(at..=at) {
                    initial.make_ascii_uppercase();
                }
                context = Context::after_segment(words.as_bytes()[word.end() - 1]);
                continue;
            }
        }
        context = Context::after_segment(history.as_bytes()[history.len() - 1]);
    }
}
