//! Any value comes back from both decoders, and what is written under a limit is read under it.

#![no_main]

include!("../decoders.rs");

use base64::Engine;
use base64::engine::general_purpose::{
    GeneralPurpose, STANDARD, STANDARD_NO_PAD, URL_SAFE, URL_SAFE_NO_PAD,
};
use libfuzzer_sys::arbitrary::{Result, Unstructured};
use libfuzzer_sys::fuzz_target;
use sesspack::{Category, Limits, Value};

fuzz_target!(|input: &[u8]| {
    let Some((&[choice, depth, size], input)) = input.split_first_chunk() else { return };
    let mut generator = Generator { input: Unstructured::new(input), strings: vec![String::new()] };
    let Ok(value) = generator.value(5) else { return };
    let both = &DECODERS[usize::from(choice % 2)];
    let limits = Limits {
        depth: (depth % 8).into(),
        decoded_bytes: usize::from(size) * 8,
        ..Limits::default()
    };
    let tight = both.codec.clone().with_limits(limits);
    if let Ok(bytes) = both.codec.clone().with_guess_protection().to_vec(&value) {
        assert_eq!(both.value(&bytes), Ok(real::value(value.clone()).to_string()));
    }
    let within_tight = tight.to_vec(&value).map(|bytes| {
        assert!(tight.from_slice::<Value>(&bytes).unwrap() == value);
    });
    for error in [both.round_trip(&value).err(), within_tight.err()].into_iter().flatten() {
        assert_eq!(error.category(), Category::Limit);
    }
});

const BASE64: [GeneralPurpose; 4] = [STANDARD, STANDARD_NO_PAD, URL_SAFE, URL_SAFE_NO_PAD];
const ZONES: [&str; 8] = ["", "Z", " UTC", " +00:00:00", "+39:45", "-39:45", "+3945", " -3945"];
/// What one style of JSON writes and another does not.
const ESCAPES: [&str; 10] =
    ["", "+", r"\/", r"\n", r"\u00e9", r"\u00E9", r"\ud83d\ude00", r"\u001f", r"\u003c", r"\u0022"];

/// Keys that name times, and what the encoder cuts words at.
const JOINTS: [&str; 16] = [
    "exp",
    "iat",
    "created_at",
    " ",
    "/",
    ":",
    "\"",
    "-",
    ".",
    "=",
    "-a.b-",
    "://",
    "\n",
    "\n    ",
    "\",\n  \"",
    "\": \"",
];

struct Generator<'a> {
    input: Unstructured<'a>,
    /// Every string so far, to repeat.
    strings: Vec<String>,
}

impl Generator<'_> {
    fn several<T>(&mut self, most: u8, one: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.input.int_in_range(0..=most)?).map(|_| one(self)).collect()
    }

    fn value(&mut self, depth: u8) -> Result<Value> {
        let shift = |generator: &mut Self| generator.input.int_in_range(0..=127u8);
        Ok(match self.input.int_in_range(0..=if depth == 0 { 10 } else { 13 })? {
            0 => Value::Null,
            1 => Value::Some(Box::new(Value::Null)),
            2 => Value::Bool(self.input.arbitrary()?),
            3 => Value::Unsigned(self.input.arbitrary::<u128>()? >> shift(self)?),
            4 => Value::Unsigned(self.input.arbitrary::<u32>()?.into()),
            5 => Value::Negative(!(self.input.int_in_range(0..=i128::MAX)? >> shift(self)?)),
            6 => Value::F32(self.input.arbitrary()?),
            7 => Value::F64(self.input.arbitrary()?),
            8 => Value::F64(self.number()?.parse().unwrap()),
            9 if self.input.arbitrary()? => Value::List(
                self.string(2)?.bytes().map(|byte| Value::Unsigned(byte.into())).collect(),
            ),
            9 => Value::Bytes(self.several(40, |generator| generator.input.arbitrary())?),
            10 => Value::String(self.string(3)?),
            11 => Value::List(self.several(10, |generator| generator.value(depth - 1))?),
            12 => Value::Map(self.several(3, |generator| {
                Ok((generator.value(depth - 1)?, generator.value(depth - 1)?))
            })?),
            _ => Value::Map(self.several(10, |generator| {
                Ok((Value::String(generator.string(1)?), generator.value(depth - 1)?))
            })?),
        })
    }

    fn string(&mut self, depth: u8) -> Result<String> {
        let bytes = |generator: &mut Self| generator.several(70, |it| it.input.arbitrary::<u8>());
        let mut text = match self.input.int_in_range(0..=if depth == 0 { 9 } else { 13 })? {
            0 => self.input.choose(&self.strings)?.clone(),
            1 => self.input.choose(&plain::Dictionary::built_in().words)?.clone(),
            2 => String::from_utf8_lossy(&bytes(self)?).into(),
            3 => self.input.choose(&BASE64)?.encode(bytes(self)?),
            4 => plain::hex(&bytes(self)?).to_lowercase(),
            5 => self.number()?,
            6 => self.filled("xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx")?,
            7 => self.input.arbitrary::<std::net::IpAddr>()?.to_string(),
            8 => self.time()?,
            9 => self.input.choose(&JOINTS)?.to_string(),
            10 => self.several(12, |generator| generator.string(depth - 1))?.concat(),
            11 => self.json(depth - 1)?,
            12 => self.input.choose(&BASE64)?.encode(self.string(depth - 1)?),
            _ => {
                let header = URL_SAFE_NO_PAD.encode(r#"{"alg":"HS256"}"#);
                let payload = URL_SAFE_NO_PAD.encode(self.json(depth - 1)?);
                format!("{header}.{payload}.{}", self.string(0)?)
            }
        };
        // Near misses are where a form could give back other text.
        match self.input.int_in_range(0..=7)? {
            5 => text = format!("[{text}]"),
            6 => text.make_ascii_uppercase(),
            7 => {
                let at = text.floor_char_boundary(self.input.int_in_range(0..=text.len())?);
                let end = text.ceil_char_boundary(at + self.input.int_in_range(0..=1)?);
                text.replace_range(
                    at..end,
                    &self
                        .several(1, |it| it.input.int_in_range(0..=255).map(char::from))?
                        .iter()
                        .collect::<String>(),
                );
            }
            _ => {}
        }
        text.truncate(text.floor_char_boundary(2000));
        self.strings.push(text.clone());
        Ok(text)
    }

    /// `pattern`, with a hex digit for each `x` and a digit up to `n` for each digit `n`.
    fn filled(&mut self, pattern: &str) -> Result<String> {
        let fill = |character: char| match character {
            'x' => Ok(char::from(*self.input.choose(b"0123456789abcdef")?)),
            '1'..='9' => self.input.int_in_range(b'0'..=character as u8).map(char::from),
            _ => Ok(character),
        };
        pattern.chars().map(fill).collect()
    }

    fn number(&mut self) -> Result<String> {
        let sign = self.input.choose(&["", "-"])?;
        let whole = "9".repeat(self.input.int_in_range(1..=21)?);
        let fraction = self.fraction(21)?;
        self.filled(&format!("{sign}{whole}{fraction}"))
    }

    fn fraction(&mut self, most: usize) -> Result<&'static str> {
        let digits = self.input.int_in_range(0..=most)?;
        Ok(if digits == 0 { "" } else { &".999999999999999999999"[..=digits] })
    }

    fn time(&mut self) -> Result<String> {
        let year = if self.input.arbitrary()? { self.filled("9999")? } else { "2027".into() };
        let zone = self.input.choose(&ZONES)?;
        let pattern = match *self.input.choose(&["T", " ", "", "HTTP"])? {
            "HTTP" => {
                let weekday = self.input.choose(&["Mon", "Thu", "Sat"])?;
                let month = self.input.choose(&["Jan", "Feb", "Dec"])?;
                let (day, clock) = (self.filled("39")?, self.filled("29:69:69")?);
                return Ok(format!("{weekday}, {day} {month} {year} {clock} GMT"));
            }
            "" => "-19-39".to_owned(),
            separator => format!("-19-39{separator}29:69:69{}{zone}", self.fraction(10)?),
        };
        Ok(year + &self.filled(&pattern)?)
    }

    fn json(&mut self, depth: u8) -> Result<String> {
        let space = self.input.choose(&["", " "])?;
        let quoted = |generator: &mut Self| {
            let text = generator.string(depth.saturating_sub(1))?;
            let escape = generator.input.choose(&ESCAPES)?;
            Ok(format!("\"{}{escape}\"", text.replace('\\', "\\\\").replace('"', "\\\"")))
        };
        let inner = |generator: &mut Self| generator.json(depth - 1);
        Ok(match self.input.int_in_range(0..=if depth == 0 { 2 } else { 4 })? {
            0 => self.input.choose(&["null", "true", "false", "[]", "{}", "[1,200]"])?.to_string(),
            1 => self.number()?,
            2 => quoted(self)?,
            3 => format!("[{}]", self.several(5, inner)?.join(&format!(",{space}"))),
            _ => {
                let field = |it: &mut Self| Ok(format!("{}:{space}{}", quoted(it)?, inner(it)?));
                format!("{{{}}}", self.several(5, field)?.join(&format!(",{space}")))
            }
        })
    }
}
