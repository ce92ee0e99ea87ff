//! The prefix code in which text is written: one canonical Huffman code for each context.

pub(crate) const CONTEXTS: usize = 9;
pub(crate) const SYMBOLS: usize = 160;
pub(crate) const MAX_BITS: u32 = 12;

/// The length of each symbol's code in each context. They determine the codes.
pub(crate) type Lengths = [[u8; SYMBOLS]; CONTEXTS];

/// Symbols 0 to 127 are those ASCII characters.
pub(crate) mod symbol {
    pub(crate) const END: u8 = 128;
    pub(crate) const REPEAT: u8 = 129;
    pub(crate) const TOKEN: u8 = 130;
    /// A character in the same block of 128 as the last one that was not ASCII.
    pub(crate) const SAME_BLOCK: u8 = 131;
    pub(crate) const BASIC_PLANE: u8 = 132;
    pub(crate) const ASTRAL: u8 = 133;
    /// The first of 13, one for each bit length of a word's index plus one.
    pub(crate) const PHRASE: u8 = 134;
    pub(crate) const CAPITAL_PHRASE: u8 = 147;
}

/// The symbol that stands for the word at `index`, then the bits that follow it and their number.
#[inline(always)]
pub(crate) const fn phrase_symbol(index: u16, capitalised: bool) -> (u8, u32, u32) {
    let number = index as u32 + 1;
    let bits = number.ilog2();
    let first = if capitalised { symbol::CAPITAL_PHRASE } else { symbol::PHRASE };
    (first + bits as u8, number - (1 << bits), bits)
}

/// What came before a symbol, which decides the code that it is written in. Tables are indexed by
/// it with no check.
#[derive(Clone, Copy)]
pub(crate) enum Context {
    Start,
    Consonant,
    Vowel,
    Capital,
    Digit,
    Space,
    Punctuation,
    OtherScript,
    WholeWord,
}

impl Context {
    #[inline]
    pub(crate) const fn after_literal(byte: u8) -> Self {
        const TABLE: [Context; 256] = byte_table!(|byte| match byte {
            b'a' | b'e' | b'i' | b'o' | b'u' => Context::Vowel,
            b'a'..=b'z' => Context::Consonant,
            b'A'..=b'Z' => Context::Capital,
            b'0'..=b'9' => Context::Digit,
            b' ' => Context::Space,
            0x80.. => Context::OtherScript,
            _ => Context::Punctuation,
        });
        TABLE[byte as usize]
    }

    /// After a phrase, a repeat or a token that ends in `byte`.
    #[inline]
    pub(crate) fn after_segment(byte: u8) -> Self {
        const TABLE: [Context; 256] = byte_table!(|byte| match byte.is_ascii_alphanumeric() {
            true => Context::WholeWord,
            false => Context::after_literal(byte),
        });
        TABLE[usize::from(byte)]
    }

    #[inline]
    pub(crate) const fn index(self) -> usize {
        self as usize
    }
}

/// Codes up to this long are read with one lookup, and so are two characters that together are.
const FAST_BITS: u32 = 10;

/// A symbol or two ASCII characters, the bits that they take and the context after them.
#[derive(Clone, Copy)]
#[repr(C, align(4))]
pub(crate) struct Decoded {
    /// The second is a character, or else `symbol::END`.
    symbols: [u8; 2],
    bits: u8,
    next: Context,
}

impl Decoded {
    #[inline(always)]
    pub(crate) fn symbol(&self) -> u8 {
        self.symbols[0]
    }

    #[inline(always)]
    pub(crate) fn bits(&self) -> u32 {
        self.bits.into()
    }

    /// If the symbol is a character, [`Self::count`] of these are.
    #[inline(always)]
    pub(crate) fn characters(&self) -> [u8; 2] {
        self.symbols
    }

    #[inline(always)]
    pub(crate) fn count(&self) -> usize {
        2 - usize::from(self.symbols[1] / symbol::END)
    }

    /// Meaningful for a character.
    #[inline(always)]
    pub(crate) fn next_context(&self) -> Context {
        self.next
    }
}

/// How a symbol is written in one context.
#[derive(Clone, Copy)]
pub(crate) struct Encoded {
    bits: u16,
    len: u16,
}

impl Encoded {
    #[inline]
    pub(crate) fn bits(self) -> u32 {
        self.bits.into()
    }

    #[inline]
    pub(crate) const fn len(self) -> u32 {
        self.len as u32
    }
}

pub(crate) struct Code {
    /// It has a column for any byte, so that no index needs a check.
    codes: [[Encoded; 256]; CONTEXTS],
    fast: [[Decoded; 1 << FAST_BITS]; CONTEXTS],
    /// The longest codes come last, and at most this many 12-bit patterns start with one.
    slow: [[Decoded; SLOW_PATTERNS]; CONTEXTS],
}

const SLOW_PATTERNS: usize = SYMBOLS << (MAX_BITS - FAST_BITS - 1);
const PATTERNS: usize = 1 << MAX_BITS;

impl Code {
    /// `None` unless each context's lengths are those of a complete prefix code.
    pub(crate) const fn new(lengths: &Lengths) -> Option<Self> {
        let unset = Decoded { symbols: [0; 2], bits: 0, next: Context::Start };
        let codes = [[Encoded { bits: 0, len: 0 }; _]; _];
        let mut code = Self { codes, fast: [[unset; _]; _], slow: [[unset; _]; _] };
        const_for!(0..CONTEXTS, |context| {
            if !is_complete(&lengths[context]) {
                return None;
            }
            code.assign(context, &lengths[context]);
        });
        code.pair_characters();
        Some(code)
    }

    /// Gives out codes in order of length, then of symbol.
    const fn assign(&mut self, context: usize, row: &[u8; SYMBOLS]) {
        let mut pattern = 0;
        const_for!(1..MAX_BITS as u8 + 1, |bits| {
            const_for!(0..SYMBOLS, |symbol| {
                if row[symbol] == bits {
                    self.place(context, symbol as u8, bits, pattern);
                    pattern += PATTERNS >> bits;
                }
            });
        });
    }

    /// Gives `symbol` the code of so many `bits` that starts the 12-bit `pattern`.
    const fn place(&mut self, context: usize, symbol: u8, bits: u8, pattern: usize) {
        let code = (pattern >> (MAX_BITS - bits as u32)) as u16;
        self.codes[context][symbol as usize] = Encoded { bits: code, len: bits as u16 };
        let next = Context::after_literal(symbol);
        let decoded = Decoded { symbols: [symbol, symbol::END], bits, next };
        let (end, shift) = (pattern + (PATTERNS >> bits), MAX_BITS - FAST_BITS);
        if bits as u32 <= FAST_BITS {
            const_for!(pattern >> shift..end >> shift, |at| self.fast[context][at] = decoded);
        } else {
            const_for!(PATTERNS - end..PATTERNS - pattern, |at| self.slow[context][at] = decoded);
        }
    }

    /// Adds to each character the one after it, where the rest of its pattern settles that.
    const fn pair_characters(&mut self) {
        let singles = self.fast;
        const_for!(0..CONTEXTS, |context| {
            const_for!(0..1 << FAST_BITS, |pattern| {
                let first = singles[context][pattern];
                let second =
                    singles[first.next as usize][(pattern << first.bits) % (1 << FAST_BITS)];
                let (symbols, bits) =
                    ([first.symbols[0], second.symbols[0]], first.bits + second.bits);
                let are_characters = symbols[0] < symbol::END && symbols[1] < symbol::END;
                if first.bits > 0 && second.bits > 0 && bits as u32 <= FAST_BITS && are_characters {
                    self.fast[context][pattern] = Decoded { symbols, bits, ..second };
                }
            });
        });
    }

    #[inline]
    pub(crate) const fn encode(&self, context: Context, symbol: u8) -> Encoded {
        self.codes[context.index()][symbol as usize]
    }

    /// What starts `window`, counting from its highest bit.
    #[inline(always)]
    pub(crate) fn decode(&self, context: Context, window: u64) -> &Decoded {
        let entry = &self.fast[context.index()][(window >> (64 - FAST_BITS)) as usize];
        if entry.bits != 0 {
            return entry;
        }
        &self.slow[context.index()][(!window >> (64 - MAX_BITS)) as usize]
    }

    /// The bits that `text` takes when spelled out, at about eight for each byte outside ASCII.
    #[inline]
    pub(crate) const fn literal_bits(&self, mut context: Context, mut text: &[u8]) -> usize {
        let mut total = 0;
        while let [byte, ref rest @ ..] = *text {
            total += if byte.is_ascii() { self.encode(context, byte).len() as usize } else { 8 };
            (context, text) = (Context::after_literal(byte), rest);
        }
        total
    }
}

/// Whether every 12-bit pattern starts with exactly one code of these lengths.
const fn is_complete(row: &[u8; SYMBOLS]) -> bool {
    let mut patterns = 0;
    const_for!(0..SYMBOLS, |symbol| match row[symbol] as u32 {
        bits @ 1..=MAX_BITS => patterns += PATTERNS >> bits,
        _ => return false,
    });
    patterns == PATTERNS
}
