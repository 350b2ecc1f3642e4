//! An XML file as a tree of elements. Namespace prefixes are dropped, and no entity is fetched.

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use rowmatch_grammar::MAX_NESTING;

#[derive(Debug, Default)]
pub struct Element {
    pub name: String,
    pub attributes: Vec<(String, String)>,
    pub children: Vec<Element>,
    /// The text directly inside it.
    pub text: String,
}

impl Element {
    /// The root of a document, or where and why it is malformed.
    pub fn parse(text: &str) -> Result<Element, String> {
        let mut reader = Reader::from_str(text);
        reader.config_mut().expand_empty_elements = true;
        read(&mut reader).map_err(|why| {
            let before = &text.as_bytes()[..text.len().min(reader.buffer_position() as usize)];
            let line = memchr::memchr_iter(b'\n', before).count() + 1;
            format!("line {line}: this is not valid XML: {why}")
        })
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// The children of this name.
    pub fn all<'e>(&'e self, name: &'e str) -> impl Iterator<Item = &'e Element> {
        self.children.iter().filter(move |child| child.name == name)
    }

    /// Itself and all that is inside it.
    pub fn descendants(&self) -> impl Iterator<Item = &Element> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(next.children.iter().rev());
            Some(next)
        })
    }

    /// The first child of this name.
    pub fn child(&self, name: &str) -> Option<&Element> {
        self.children.iter().find(|child| child.name == name)
    }
}

fn read(reader: &mut Reader<&[u8]>) -> Result<Element, Box<dyn std::error::Error>> {
    let (mut current, mut enclosing) = (Element::default(), Vec::new());
    loop {
        match reader.read_event()? {
            Event::Start(_) if enclosing.len() == MAX_NESTING => {
                return Err(
                    format!("it nests deeper than the limit of {MAX_NESTING} levels").into()
                );
            }
            Event::Start(tag) => enclosing.push(std::mem::replace(&mut current, opened(&tag)?)),
            Event::End(_) => {
                let parent = enclosing.pop().ok_or("an element is closed twice")?;
                let closed = std::mem::replace(&mut current, parent);
                current.children.push(closed);
            }
            Event::Text(text) => current.text += &text.xml10_content(),
            Event::CData(text) => current.text += &text.xml10_content(),
            Event::GeneralRef(name) => {
                current.text += &quick_xml::escape::unescape(&format!("&{};", &*name))?;
            }
            Event::Eof if !enclosing.is_empty() => {
                return Err(format!("the file ends inside <{}>", current.name).into());
            }
            Event::Eof if current.children.len() == 1 => return Ok(current.children.remove(0)),
            Event::Eof => return Err("it needs exactly one outermost element".into()),
            _ => {}
        }
    }
}

fn opened(tag: &BytesStart<'_>) -> Result<Element, quick_xml::Error> {
    let mut element =
        Element { name: tag.local_name().into_inner().to_owned(), ..Element::default() };
    for attribute in tag.attributes() {
        let attribute = attribute?;
        let value = attribute.normalized_value(XmlVersion::Implicit1_0)?;
        element.attributes.push((attribute.key.into_inner().to_owned(), value.into_owned()));
    }
    Ok(element)
}
