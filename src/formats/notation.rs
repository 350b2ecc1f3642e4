//! The settings that settle how an ambiguous file is read.

use std::collections::HashMap;
use std::sync::Arc;

use chrono::NaiveDate;
use chrono::format::StrftimeItems;
use chrono_tz::Tz;
use encoding_rs::Encoding;

/// How a file spells its values. The default reads whatever can be read in only one way.
#[derive(Clone, Debug, Default)]
pub struct Notation {
    /// The zone of an instant that has no offset.
    pub timezone: Tz,
    /// The decimal mark, `.` or `,`. Once it is declared, the other one may group thousands.
    pub decimal: Option<char>,
    /// A `strftime` pattern for dates, which are also read in ISO 8601.
    pub date_format: Option<String>,
    /// The encoding of text that has no byte-order mark, if it is not UTF-8.
    pub encoding: Option<&'static Encoding>,
    /// The byte between the cells of a row, if the header is not to tell.
    pub delimiter: Option<u8>,
    /// The worksheet to read.
    pub sheet: Option<String>,
    /// Whether the rows that a workbook hides count.
    pub hidden_rows: Option<Rows>,
    /// Whether the rows that a workbook strikes through count.
    pub struck_rows: Option<Rows>,
    /// Where the user writes these settings.
    pub origin: Origin,
    /// Whether the file looks like one in which `1.000` is a thousand. The reader sets it.
    pub point_may_group: bool,
    /// The number behind each code that a workbook shows, such as `00-950`. The reader sets it.
    pub codes: Arc<HashMap<String, String>>,
}

/// What to do with rows that may or may not be meant to count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rows {
    /// They are rows like any other.
    Keep,
    /// They are left out.
    Skip,
}

/// Where settings are written, which decides how a message names them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    /// As keys in the model file.
    #[default]
    Model,
    /// As options of the command.
    Command,
}

impl Notation {
    /// The names that [`set`](Notation::set) takes.
    pub const SETTINGS: [&str; 7] =
        ["sheet", "hidden_rows", "struck_rows", "delimiter", "decimal", "date_format", "encoding"];

    /// Changes one of the [`SETTINGS`](Notation::SETTINGS), or says why `value` does not suit it.
    pub fn set(&mut self, setting: &str, value: &str) -> Result<(), String> {
        match (setting, value.as_bytes()) {
            ("sheet", _) => self.sheet = Some(value.to_owned()),
            ("hidden_rows", b"keep") => self.hidden_rows = Some(Rows::Keep),
            ("hidden_rows", b"skip") => self.hidden_rows = Some(Rows::Skip),
            ("struck_rows", b"keep") => self.struck_rows = Some(Rows::Keep),
            ("struck_rows", b"skip") => self.struck_rows = Some(Rows::Skip),
            ("hidden_rows" | "struck_rows", _) => return Err("expected `keep` or `skip`".into()),
            ("delimiter", b"tab" | b"\\t") => self.delimiter = Some(b'\t'),
            ("delimiter", &[byte]) if !b"\"\r\n".contains(&byte) => self.delimiter = Some(byte),
            ("delimiter", _) => return Err("a delimiter is one ASCII character, or `tab`".into()),
            ("decimal", &[mark @ (b'.' | b',')]) => self.decimal = Some(mark.into()),
            ("decimal", _) => return Err("the decimal mark is `.` or `,`".into()),
            ("date_format", _) => {
                // A date can only be written by a pattern without a time, which reading would drop.
                let written = NaiveDate::default().format_with_items(StrftimeItems::new(value));
                if !value.contains('%') || written.write_to(&mut String::new()).is_err() {
                    return Err(
                        "a date format is a pattern for the date alone, such as `%d/%m/%Y`; \
                                a time after the date is read as well"
                            .into(),
                    );
                }
                self.date_format = Some(value.to_owned());
            }
            ("encoding", label) => {
                let known = Encoding::for_label_no_replacement(label);
                self.encoding = Some(known.ok_or("expected an encoding such as `windows-1252`")?);
            }
            _ => return Err(format!("there is no setting `{setting}`")),
        }
        Ok(())
    }

    /// A setting as the user would write it.
    pub fn spell(&self, setting: &str, value: &str) -> String {
        match self.origin {
            Origin::Model => format!("`{setting} = \"{value}\"`"),
            Origin::Command => format!("`--{} '{value}'`", setting.replace('_', "-")),
        }
    }

    /// Whether a point in `number` is the decimal mark for sure, so that a plain parser may read it.
    #[inline]
    pub(crate) fn has_plain_point(&self, number: &str) -> bool {
        match self.decimal {
            _ if !self.codes.is_empty() => false,
            Some(mark) => mark == '.',
            None => !(self.point_may_group && matches!(number.as_bytes(), [.., b'.', _, _, _])),
        }
    }

    /// A number that is written with a point, with this notation's decimal mark instead.
    pub fn with_mark(&self, number: String) -> String {
        if self.decimal == Some(',') { number.replace('.', ",") } else { number }
    }

    /// What to say of bytes that are not UTF-8.
    pub fn not_utf8(&self) -> String {
        let example = self.spell("encoding", "windows-1252");
        format!("the text is not UTF-8; name its encoding, as in {example}")
    }
}
