//! An XML file as a tree of elements. Namespace prefixes are dropped, and no entity is fetched.

use rowmatch_grammar::MAX_NESTING;
use roxmltree::{Document, Error, Node, ParsingOptions};

#[derive(Debug, Default)]
pub struct Element {
    pub name: String,
    /// With their prefixes. Those of the root include its namespaces.
    pub attributes: Vec<(String, String)>,
    pub children: Vec<Element>,
    /// The text directly inside it.
    pub text: String,
}

impl Element {
    /// The root of a document, or where and why it is malformed.
    pub fn parse(text: &str) -> Result<Element, String> {
        // Pasting often leaves space before the declaration, where XML allows none.
        let text = Some(text.trim_start()).filter(|it| it.starts_with("<?xml")).unwrap_or(text);
        // Entities could make a small file stand for a huge one.
        let options =
            ParsingOptions { allow_dtd: !text.contains("<!ENTITY"), ..Default::default() };
        let document = Document::parse_with_options(text, options).map_err(|why| match why {
            Error::DtdDetected => "it declares entities of its own, which are not read".into(),
            Error::UnclosedRootNode | Error::UnexpectedEndOfStream => format!(
                "line {}: this is not valid XML: it ends inside an element",
                text.lines().count()
            ),
            _ => format!("line {}: this is not valid XML: {why}", why.pos().row),
        })?;
        copied(document.root_element(), MAX_NESTING)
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

/// A copy of an element that has so many `levels` of room.
fn copied(node: Node<'_, '_>, levels: usize) -> Result<Element, String> {
    let Some(levels) = levels.checked_sub(1) else {
        let line = node.document().text_pos_at(node.range().start).row;
        return Err(format!("line {line}: it nests deeper than the limit of {MAX_NESTING} levels"));
    };
    let attributes = node.attributes().map(|it| {
        let prefix = it.namespace().and_then(|uri| node.lookup_prefix(uri));
        (
            prefix.map_or(it.name().into(), |prefix| format!("{prefix}:{}", it.name())),
            it.value().into(),
        )
    });
    let is_root = node.parent_element().is_none();
    let namespaces = node.namespaces().take_while(|_| is_root).map(|it| {
        (it.name().map_or("xmlns".into(), |prefix| format!("xmlns:{prefix}")), it.uri().into())
    });
    let children = node.children().filter(Node::is_element).map(|it| copied(it, levels));
    Ok(Element {
        name: node.tag_name().name().into(),
        attributes: attributes.chain(namespaces).collect(),
        children: children.collect::<Result<_, _>>()?,
        text: node.children().filter(Node::is_text).filter_map(|it| it.text()).collect(),
    })
}
