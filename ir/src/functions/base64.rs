//! `#BASE64`, over the UTF-8 bytes of a string.

use base64::engine::general_purpose::{GeneralPurpose, PAD_INDIFFERENT, STANDARD, URL_SAFE_NO_PAD};
use base64::{Engine, alphabet};

use super::Definition;
use crate::{Context, Fault};

/// As in Java, padding is optional and the bits left over in the last character are ignored.
const fn decoder(alphabet: &alphabet::Alphabet) -> GeneralPurpose {
    GeneralPurpose::new(alphabet, PAD_INDIFFERENT.with_decode_allow_trailing_bits(true))
}

static STANDARD_DECODER: GeneralPurpose = decoder(&alphabet::STANDARD);
static URL_SAFE_DECODER: GeneralPurpose = decoder(&alphabet::URL_SAFE);

pub(super) fn definitions() -> Vec<Definition> {
    define! { cx;
        "#BASE64.encode"(text: &str) -> &str = encode(cx, text, &STANDARD)?;
        "#BASE64.urlSafeEncode"(text: &str) -> &str = encode(cx, text, &URL_SAFE_NO_PAD)?;
        fails "#BASE64.decode"(code: &str) -> &str = decode(cx, code, &STANDARD_DECODER)?;
        fails "#BASE64.urlSafeDecode"(code: &str) -> &str = decode(cx, code, &URL_SAFE_DECODER)?;
    }
}

fn encode<'a>(context: &'a Context, text: &str, engine: &GeneralPurpose) -> Result<&'a str, Fault> {
    let code = base64::display::Base64Display::new(text.as_bytes(), engine);
    context.text(|out| write!(out, "{code}"))
}

fn decode<'a>(context: &'a Context, code: &str, engine: &GeneralPurpose) -> Result<&'a str, Fault> {
    let bytes = engine.decode(code);
    let bytes = bytes.map_err(|why| Fault::argument(format!("this is not Base64: {why}")))?;
    let text = str::from_utf8(&bytes);
    let text = text.map_err(|_| Fault::argument("this Base64 does not hold text in UTF-8"))?;
    context.text(|out| out.push(text))
}
