//! Tokens, grammars and syntax trees of rowmatch's rule languages.
