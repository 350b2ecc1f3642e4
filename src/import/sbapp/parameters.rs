//! Module parameters, which are text that takes the place of `${NAME}`.

use rowmatch_grammar::MAX_LENGTH;

use crate::diagnostic::did_you_mean;
use crate::import::xml::Element;

/// How deeply the value of one parameter may mention others.
const MOST_LEVELS: usize = 8;

/// Each parameter, with its value if it has one.
pub struct Parameters(Vec<(String, Option<String>)>);

impl Parameters {
    /// The parameters that a module defines, with their defaults.
    pub fn of(module: &Element) -> Parameters {
        let definitions = module.all("parameter-definitions").flat_map(|all| all.all("parameter"));
        let read = |it: &Element| {
            Some((it.attribute("name")?.into(), it.attribute("default").map(Into::into)))
        };
        Parameters(definitions.filter_map(read).collect())
    }

    /// Gives a value to a parameter that `module` defines or uses.
    pub fn set(&mut self, name: &str, value: &str, module: &str) -> Result<(), String> {
        if !self.0.iter().any(|(known, _)| known == name)
            && !module.contains(&format!("${{{name}}}"))
        {
            let help = did_you_mean(name, self.0.iter().map(|(known, _)| known.as_str()));
            let help = help.map(|help| format!("; {help}")).unwrap_or_default();
            return Err(format!("the module has no parameter `{name}`{help}"));
        }
        self.0.insert(0, (name.into(), Some(value.into())));
        Ok(())
    }

    /// An expression with the parameters filled in.
    pub fn fill(&self, expression: &str) -> Result<String, String> {
        let mut filled = expression.to_owned();
        for _ in 0..MOST_LEVELS {
            filled = match self.fill_once(&filled)? {
                same if same == filled => return Ok(filled),
                changed => changed,
            };
        }
        Err("its parameters mention one another without end".into())
    }

    fn fill_once(&self, mut rest: &str) -> Result<String, String> {
        let (mut filled, mut place) = (String::new(), Place::Code);
        while let Some(next) = rest.chars().next() {
            let mention = rest.strip_prefix("${").filter(|_| place != Place::Comment);
            let Some((name, after)) = mention.and_then(|text| text.split_once('}')) else {
                place = place.after(next, &filled);
                filled.push(next);
                rest = &rest[next.len_utf8()..];
                continue;
            };
            let value = self
                .0
                .iter()
                .find(|(known, _)| known == name)
                .and_then(|(_, value)| value.as_deref());
            let value = value
                .ok_or_else(|| format!("`${{{name}}}` has no value; pass --param {name}=VALUE"))?;
            // Neither a sign nor a comment in the value may turn the rest of the line into one.
            let is_code = place == Place::Code;
            filled.extend((is_code && filled.ends_with('-')).then_some(' '));
            filled += value;
            filled.extend((is_code && value.contains("--")).then_some('\n'));
            if filled.len() > MAX_LENGTH {
                return Err(format!("its parameters make it longer than {} MB", MAX_LENGTH >> 20));
            }
            rest = after;
        }
        Ok(filled)
    }
}

/// Where in an expression a character is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Code,
    Comment,
    /// In a string with this quote, and whether straight after a backslash.
    String(char, bool),
}

impl Place {
    fn after(self, next: char, before: &str) -> Place {
        match (self, next) {
            (Place::Code, '\'' | '"') => Place::String(next, false),
            (Place::Code, '-') if before.ends_with('-') => Place::Comment,
            (Place::Comment, '\n' | '\r') => Place::Code,
            (Place::String(quote, false), _) if next == quote => Place::Code,
            (Place::String(quote, escaped), _) => Place::String(quote, next == '\\' && !escaped),
            _ => self,
        }
    }
}
