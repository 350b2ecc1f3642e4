//! The functions of contexts, whose keys are part of their type and so have to be known.

use rowmatch_ir::Value;

use crate::check::feel::item::Item;
use crate::check::feel::{Checked, Checker};
use crate::check::kinds::repeated_field;
use crate::check::mismatch::Mismatch;

type Entries = Vec<(String, Item)>;

impl Checker<'_> {
    /// The value at `key`, or null. If only an event decides the key, the values need one type.
    pub(super) fn look_up(&mut self, context: &Item, key: &Item) -> Checked {
        let entries = self.open(context)?;
        self.expect_key(key)?;
        if let Some(Value::String(key)) = self.constant(key) {
            let found =
                entries.iter().find(|(known, _)| known == key).map(|(_, value)| value.clone());
            return Ok(found.unwrap_or_else(|| self.build.null().into()));
        }
        let (keys, values): (Vec<_>, Vec<_>) = entries.into_iter().unzip();
        let keys = keys.iter().map(|key| self.build.string(key).into()).collect();
        let operands = self.exprs(&[Item::List(keys), Item::List(values.into()), key.clone()])?;
        self.runtime("look up", &operands).map(Item::from)
    }

    pub(super) fn look_up_path(&mut self, context: &Item, keys: &Item) -> Checked {
        self.known_elements(keys)?.iter().try_fold(context.clone(), |context, key| {
            self.unless_null(
                &[context, key.clone()],
                |_| true,
                |this, it| this.look_up(&it[0], &it[1]),
            )
        })
    }

    pub(super) fn entries(&mut self, context: &Item) -> Item {
        let entries =
            self.entries_of(context).unwrap_or_default().into_iter().map(|(key, value)| {
                let key = self.build.string(&key).into();
                Item::Context([("key".into(), key), ("value".into(), value)].into())
            });
        Item::List(entries.collect())
    }

    pub(super) fn context_of(&mut self, list: &Item) -> Checked {
        let mut entries = Entries::new();
        for entry in self.known_elements(list)? {
            let (key, value) = (self.member(&entry, "key")?, self.member(&entry, "value")?);
            let key = self.known_key(&key)?;
            if entries.iter().any(|(known, _)| *known == key) {
                return Err(repeated_field(&key));
            }
            entries.push((key, value));
        }
        Ok(Item::Context(entries.into()))
    }

    pub(super) fn put_path(&mut self, context: &Item, keys: &Item, value: &Item) -> Checked {
        let keys = self.known_elements(keys)?;
        self.put(context, &keys, value)
    }

    /// A context with `value` at the end of a path of `keys`.
    pub(super) fn put(&mut self, context: &Item, keys: &[Item], value: &Item) -> Checked {
        let [key, rest @ ..] = keys else { return Err(Mismatch::new("a key is needed")) };
        let (mut entries, key) = (self.open(context)?, self.known_key(key)?);
        let value = match rest {
            [] => value.clone(),
            _ => {
                let inner = self.member(context, &key)?;
                self.unless_null(
                    &[inner],
                    |_| true,
                    |this, inner| this.put(&inner[0], rest, value),
                )?
            }
        };
        set(&mut entries, key, value);
        Ok(Item::Context(entries.into()))
    }

    pub(super) fn merge(&mut self, list: &Item) -> Checked {
        let contexts = self.known_elements(list)?;
        self.unless_null(
            &contexts,
            |_| true,
            |this, contexts| {
                let mut entries = Entries::new();
                for context in contexts {
                    this.open(context)?
                        .into_iter()
                        .for_each(|(key, value)| set(&mut entries, key, value));
                }
                Ok(Item::Context(entries.into()))
            },
        )
    }

    fn open(&mut self, context: &Item) -> Checked<Entries> {
        self.entries_of(context).ok_or_else(|| {
            Mismatch::new(format!("a context is needed, but this is {}", self.described(context)))
        })
    }

    fn known_elements(&mut self, list: &Item) -> Checked<Vec<Item>> {
        self.elements_of(list).map(|items| items.to_vec()).ok_or_else(unknown_keys)
    }

    fn expect_key(&self, key: &Item) -> Checked<()> {
        match self.is_of(key, "string") && !self.is_null(key) {
            true => Ok(()),
            false => {
                Err(Mismatch::new(format!("a key is text, but this is {}", self.described(key))))
            }
        }
    }

    fn known_key(&self, key: &Item) -> Checked<String> {
        self.expect_key(key)?;
        match self.constant(key) {
            Some(Value::String(key)) => Ok(key.to_owned()),
            _ => Err(unknown_keys()),
        }
    }
}

fn set(entries: &mut Entries, key: String, value: Item) {
    match entries.iter_mut().find(|(known, _)| *known == key) {
        Some((_, old)) => *old = value,
        None => entries.push((key, value)),
    }
}

fn unknown_keys() -> Mismatch {
    Mismatch::new("a context whose keys an event decides has no static type")
        .with_help("write the keys out, or use a list of `{key: ..., value: ...}`")
}
