//! A syntax tree. Nodes live in one vector, so that dropping a tree does not recurse.

use crate::{MAX_NESTING, Span, SyntaxError};

/// A node of a [`Tree`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Id(u32);

/// A parsed expression, at most [`MAX_NESTING`] levels deep.
#[derive(Debug)]
pub struct Tree<S> {
    nodes: Vec<Node<S>>,
}

#[derive(Debug)]
struct Node<S> {
    syntax: S,
    span: Span,
    /// How many levels lie below the node.
    depth: usize,
}

/// A construct of some language.
pub trait Branch {
    /// The direct sub-expressions, from left to right.
    fn children(&self) -> impl Iterator<Item = Id>;
}

impl<S> Default for Tree<S> {
    fn default() -> Self {
        Tree { nodes: Vec::new() }
    }
}

impl<S: Branch> Tree<S> {
    /// The whole expression.
    pub fn root(&self) -> Id {
        Id(self.nodes.len() as u32 - 1)
    }

    /// What a node is.
    pub fn syntax(&self, id: Id) -> &S {
        &self.nodes[id.0 as usize].syntax
    }

    /// Where a node is, with any parentheses around it.
    pub fn span(&self, id: Id) -> Span {
        self.nodes[id.0 as usize].span.clone()
    }

    pub(crate) fn add(&mut self, span: Span, syntax: S) -> Result<Id, SyntaxError> {
        let depths = syntax.children().map(|child| self.nodes[child.0 as usize].depth + 1);
        let depth = depths.max().unwrap_or(0);
        self.nodes.push(Node { syntax, span, depth });
        self.within_limit(self.root())
    }

    pub(crate) fn parenthesize(&mut self, span: Span, id: Id) -> Result<Id, SyntaxError> {
        let node = &mut self.nodes[id.0 as usize];
        (node.span, node.depth) = (span, node.depth + 1);
        self.within_limit(id)
    }

    fn within_limit(&self, id: Id) -> Result<Id, SyntaxError> {
        let Node { span, depth, .. } = &self.nodes[id.0 as usize];
        match *depth > MAX_NESTING {
            true => Err(SyntaxError::too_deep(span.start..span.start + 1)),
            false => Ok(id),
        }
    }
}
