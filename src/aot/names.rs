//! Turns any text into names that C and Rust accept.

use hashbrown::HashSet;
use heck::{ToSnakeCase, ToUpperCamelCase};

/// The keywords of C and C++, the header's own types, and the macros of compilers and common headers.
const RESERVED_IN_C: &str = "\
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t \
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr \
    constinit continue contract_assert decltype default delete do double dynamic_cast else enum \
    explicit export extern false float for friend goto if inline int long mutable namespace new \
    noexcept not not_eq nullptr operator or or_eq private protected public register \
    reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast \
    struct switch template this thread_local throw true try typedef typeid typename typeof \
    typeof_unqual union unsigned using virtual void volatile wchar_t while xor xor_eq \
    int32_t int64_t size_t \
    BUFSIZ DEBUG DOMAIN EOF I INFINITY NAN NDEBUG NULL OVERFLOW UNDERFLOW complex errno i386 \
    imaginary linux noreturn stderr stdin stdout sun unix";

/// `<stdint.h>` and `<limits.h>` have macros that begin like this and end in a limit.
const LIMITED_TYPES: [&str; 12] = [
    "INT",
    "UINT",
    "SIZE_",
    "RSIZE_",
    "PTRDIFF_",
    "SIG_ATOMIC_",
    "WCHAR_",
    "WINT_",
    "CHAR_",
    "LONG_",
    "SHRT_",
    "RAND_",
];

const RESERVED_IN_RUST: &str = "\
    Self abstract as async await become box break const continue crate do dyn else enum extern \
    false final fn for gen if impl in let loop macro match mod move mut override priv pub ref \
    return self static struct super trait true try type typeof unsafe unsized use virtual where \
    while yield";

/// Hands out names that differ from one another.
#[derive(Default)]
pub struct Names(HashSet<String>);

impl Names {
    pub fn except<'a>(taken: impl IntoIterator<Item = &'a str>) -> Names {
        Names(taken.into_iter().map(str::to_owned).collect())
    }

    /// `wanted`, with a number if that is taken.
    pub fn take(&mut self, wanted: &str) -> String {
        let numbered = (2..).map(|number| format!("{}_{number}", wanted.trim_end_matches('_')));
        let mut candidates = [wanted.to_owned()].into_iter().chain(numbered);
        candidates.find(|name| self.0.insert(name.clone())).expect("numbers do not run out")
    }
}

/// A different name for each of `texts`. One that `spell` leaves alone keeps its name.
pub fn distinct<'a>(
    texts: impl Iterator<Item = &'a str>,
    spell: fn(&str) -> String,
) -> Vec<String> {
    let spelt: Vec<_> = texts.map(|text| (text, spell(text))).collect();
    let mut names = Names::except(spelt.iter().filter(|(text, name)| text == name).map(|it| it.0));
    spelt
        .into_iter()
        .map(|(text, name)| if text == name { name } else { names.take(&name) })
        .collect()
}

/// The letters and digits of `text` in ASCII, with an underscore for each run of anything else.
pub fn words(text: &str) -> String {
    let ascii = deunicode::deunicode_with_tofu(text, " ");
    let words = ascii.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_")
}

/// `name`, after `filler` if it cannot begin an identifier.
fn led_by(filler: &str, name: String) -> String {
    match name.chars().next() {
        Some('0'..='9') => format!("{filler}{name}"),
        Some(_) => name,
        None => filler.trim_end_matches('_').to_owned(),
    }
}

fn unreserved(name: String, reserved: &str) -> String {
    if reserved.split(' ').any(|word| word == name) { name + "_" } else { name }
}

pub fn c_prefix(text: &str) -> String {
    led_by("model_", words(text))
}

pub fn c_member(text: &str) -> String {
    let start = text.strip_prefix('_').filter(|rest| rest.starts_with(char::is_lowercase));
    let is_valid = start.unwrap_or(text).starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let name = if is_valid { text.to_owned() } else { led_by("field_", words(text)) };
    let is_limit = LIMITED_TYPES.iter().any(|ty| name.starts_with(ty))
        && ["_MIN", "_MAX", "_WIDTH"].iter().any(|limit| name.ends_with(limit));
    if is_limit || name.to_lowercase().starts_with("rowmatch_") {
        return name + "_";
    }
    unreserved(name, RESERVED_IN_C)
}

pub fn rust_field(text: &str) -> String {
    unreserved(led_by("field_", words(text).to_snake_case()), RESERVED_IN_RUST)
}

pub fn rust_type(text: &str) -> String {
    words(text).to_upper_camel_case()
}

pub fn rust_variant(text: &str) -> String {
    unreserved(led_by("Port", rust_type(text)), RESERVED_IN_RUST)
}

/// Digits that tell `parts` from others. It is FNV-1a, since the standard hasher may differ from one
/// Rust to the next.
pub fn fingerprint(parts: &[impl AsRef<[u8]>]) -> String {
    let bytes = parts.iter().flat_map(|part| part.as_ref().iter().chain(&[0xFF]));
    let mix = |hash: u64, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3);
    format!("{:016x}", bytes.fold(0xCBF2_9CE4_8422_2325, mix))
}

/// `text` with nothing in it that could end a comment or a quotation, or hide code.
pub fn harmless(text: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || " _-+=.,:;!#$%&'()<>{}".contains(c);
    let escaped = |c| if is_plain(c) { c.to_string() } else { format!("<U+{:04X}>", c as u32) };
    text.chars().map(escaped).collect()
}
