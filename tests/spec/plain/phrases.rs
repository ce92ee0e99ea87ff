//! "Phrases".

use super::values::Decoder;
use super::{Result, require};

impl Decoder<'_, '_> {
    /// The tag has just been read. The text grows on the history's end, and is then taken off.
    pub fn phrases(&mut self) -> Result<String> {
        self.input.back_up(4);
        let start = self.history.len();
        let (mut context, mut block) = (0, 1);
        loop {
            let symbol = self.symbol(context)?;
            let piece = match symbol {
                0..=127 => char::from(symbol as u8).to_string(),
                128 => break,
                129 => self.repeat()?,
                130 => {
                    self.input.zeros_to_end_of_byte()?;
                    self.input.byte().and_then(|tag| self.token_or_uuid(tag))?
                }
                131..=133 => {
                    let base = if symbol == 131 { 128 * block } else { 0 };
                    let scalar = base + self.input.bits([7, 16, 21][symbol - 131])?;
                    require(scalar > 127, "ASCII has its own symbols")?;
                    block = scalar / 128;
                    char::from_u32(scalar as u32).ok_or("not a scalar value")?.to_string()
                }
                _ => self.word(symbol)?,
            };
            let last = piece.chars().last().ok_or("an empty token")?;
            context = context_after(last, matches!(symbol, 0..=127 | 131..=133));
            self.history += &piece;
        }
        self.input.zeros_to_end_of_byte()?;
        Ok(self.history.split_off(start))
    }

    fn symbol(&mut self, context: usize) -> Result<usize> {
        let (mut length, mut code) = (0, 0);
        loop {
            (length, code) = (length + 1, code * 2 + self.input.bits(1)?);
            if let Some(&symbol) = self.dictionary.codes[context].get(&(length, code)) {
                return Ok(symbol);
            }
        }
    }

    fn number_in_order(&mut self, order: usize) -> Result<usize> {
        let mut zeros = 0;
        while self.input.bits(1)? == 0 {
            zeros += 1;
            require(zeros + order < 32, "a number is too long")?;
        }
        self.input.back_up(1);
        Ok(self.input.bits(zeros + order + 1)? as usize - (1 << order))
    }

    fn repeat(&mut self) -> Result<String> {
        let (distance, length) = (self.number_in_order(7)? + 1, self.number_in_order(3)? + 1);
        let start = self.history.len().checked_sub(distance).ok_or("before the history")?;
        Ok(self.history.get(start..start + length).ok_or("not whole characters")?.to_owned())
    }

    fn word(&mut self, symbol: usize) -> Result<String> {
        let (is_capital, order) = (symbol >= 147, (symbol - 134) % 13);
        let mut word = self.dictionary.word((1 << order) + self.input.bits(order)? - 1)?;
        if let Some(first) = word.get_mut(..1).filter(|_| is_capital) {
            first.make_ascii_uppercase();
        }
        Ok(word)
    }
}

fn context_after(last: char, came_alone: bool) -> usize {
    match last {
        _ if last.is_ascii_alphanumeric() && !came_alone => 8,
        'a' | 'e' | 'i' | 'o' | 'u' => 2,
        'b'..='z' => 1,
        'A'..='Z' => 3,
        '0'..='9' => 4,
        ' ' => 5,
        _ if last.is_ascii() => 6,
        _ => 7,
    }
}
