//! Opening a workbook, which is a zip file of XML parts.

use std::fmt::Display;
use std::io::{BufReader, Cursor};

use calamine::{Reader, Xlsx};
use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use crate::formats::limits;

pub struct Workbook<'a> {
    pub parts: Xlsx<Cursor<&'a [u8]>>,
    /// The same file, for what `parts` does not tell.
    pub package: Package<'a>,
    /// Whether the program that wrote it leaves it to a spreadsheet to compute the formulas.
    pub is_uncomputed: bool,
    /// How many bytes its cells may take in memory.
    pub room: u64,
}

impl<'a> Workbook<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Workbook<'a>, String> {
        let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
        // The zip reader holds each part to the size that it declares.
        let mut unpacked = 0u64;
        for part in 0..archive.len() {
            unpacked = unpacked.saturating_add(archive.by_index_raw(part).map_err(damaged)?.size());
        }
        limits::check_unpacked(bytes.len(), unpacked, "save it as CSV").map_err(damaged)?;
        let parts = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
        let mut package = Package { archive, main: String::new() };
        package.main = package.related("", "officeDocument")?.pop().unwrap_or_default().1;
        let mut is_uncomputed = false;
        package.each(&package.main.clone(), "calcPr", |tag| {
            is_uncomputed |= is_on(tag, "fullCalcOnLoad");
        })?;
        Ok(Workbook { parts, package, is_uncomputed, room: limits::unpacked_limit(bytes.len()) })
    }
}

/// The XML parts of a workbook, by their paths.
pub struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    /// The part that lists the sheets.
    main: String,
}

impl Package<'_> {
    /// The part that holds the worksheet of this name.
    pub fn worksheet(&mut self, name: &str) -> Result<String, String> {
        let (main, mut wanted) = (self.main.clone(), None);
        self.each(&main, "sheet", |tag| {
            if wanted.is_none() && attribute(tag, "name").as_deref() == Some(name) {
                wanted = attribute(tag, "id");
            }
        })?;
        let mut sheets = self.related(&main, "worksheet")?.into_iter();
        let found = sheets.find(|(id, _)| Some(id) == wanted.as_ref());
        found.map(|(_, part)| part).ok_or_else(|| damaged(format!("it lacks the sheet `{name}`")))
    }

    /// The part that holds the texts of all worksheets, if there is one.
    pub fn shared_strings(&mut self) -> Result<Option<String>, String> {
        Ok(self.related(&self.main.clone(), "sharedStrings")?.pop().map(|(_, part)| part))
    }

    /// The id and the path of each part of this `kind` that `part` refers to.
    pub fn related(&mut self, part: &str, kind: &str) -> Result<Vec<(String, String)>, String> {
        let (folder, file) = part.rsplit_once('/').unwrap_or(("", part));
        let mut found = Vec::new();
        self.each(&resolve(folder, &format!("_rels/{file}.rels")), "Relationship", |tag| {
            let [id, ty, target] =
                ["Id", "Type", "Target"].map(|key| attribute(tag, key).unwrap_or_default());
            if ty.rsplit('/').next() == Some(kind) {
                found.push((id, resolve(folder, &target)));
            }
        })?;
        Ok(found)
    }

    /// Visits each element of this name in a part.
    pub fn each(
        &mut self,
        part: &str,
        name: &str,
        mut visit: impl FnMut(&BytesStart<'_>),
    ) -> Result<(), String> {
        self.scan(part, |event| {
            match event {
                Event::Start(tag) if tag.local_name().as_ref() == name => visit(tag),
                _ => {}
            }
            Ok(())
        })
    }

    /// Visits all that a part holds, which is nothing if it is missing.
    pub fn scan(
        &mut self,
        part: &str,
        mut visit: impl FnMut(&Event<'_>) -> Result<(), String>,
    ) -> Result<(), String> {
        // Programs differ in the case and the slashes of these paths.
        let is_it = |name: &str| name.replace('\\', "/").eq_ignore_ascii_case(part);
        let is_named = |name: Result<std::borrow::Cow<'_, str>, _>| name.is_ok_and(|it| is_it(&it));
        let Some(index) = self.archive.file_names().position(is_named) else { return Ok(()) };
        let content = BufReader::new(self.archive.by_index(index).map_err(damaged)?);
        let (mut reader, mut buffer) = (quick_xml::Reader::from_reader(content), Vec::new());
        reader.config_mut().expand_empty_elements = true;
        reader.config_mut().check_end_names = false;
        loop {
            match reader.read_event_into(&mut buffer).map_err(damaged)? {
                Event::Eof => return Ok(()),
                event => visit(&event)?,
            }
            buffer.clear();
        }
    }
}

/// The path of `target` as it is named from `folder`.
fn resolve(folder: &str, target: &str) -> String {
    let start = if target.starts_with('/') { "" } else { folder };
    let mut steps = Vec::new();
    for step in start.split('/').chain(target.split('/')) {
        match step {
            "" | "." => {}
            ".." => drop(steps.pop()),
            name => steps.push(name),
        }
    }
    steps.join("/")
}

/// The value of an attribute, whatever its namespace.
pub fn attribute(tag: &BytesStart<'_>, name: &str) -> Option<String> {
    let mut attributes = tag.attributes();
    let mut attributes = attributes.with_checks(false).flatten();
    let found = attributes.find(|attribute| attribute.key.local_name().as_ref() == name)?;
    Some(found.normalized_value(XmlVersion::Implicit1_0).ok()?.into_owned())
}

pub fn is_on(tag: &BytesStart<'_>, name: &str) -> bool {
    matches!(attribute(tag, name).as_deref(), Some("1" | "true"))
}

pub fn damaged(error: impl Display) -> String {
    format!("cannot read the workbook: {error}")
}
