//! Writes a set of codes as an analyst would write a cell.

use bumpalo::Bump;
use chrono::{Offset, SecondsFormat};
use hashbrown::{HashMap, HashSet};
use rowmatch_grammar::cell::quote;
use rowmatch_ir::{Kind, Value};

use super::edge::{Edge, Side, reversed};
use super::{Axis, Class, beside};
use crate::formats::text;
use crate::plan::boxes::Coded;
use crate::plan::codes::{Span, complement, intersection, union};

/// Up to this many values are listed even if naming the others would be shorter.
const SHORT_LIST: u32 = 6;

impl<'a> Axis<'a> {
    /// The cell that accepts just the values of `set`.
    pub fn cell(&self, set: &[Span]) -> String {
        let proper = self.proper();
        let has = |code: u32| set.iter().any(|span| (span.start..span.end).contains(&code));
        let has_null = self.null().is_some_and(has);
        let has_nan = (proper.end < self.codes()).then(|| has(proper.end));
        let inside = intersection(set, &[proper]);
        let outside = intersection(&complement(set, self.codes()), &[proper]);
        let mut items = match has_nan {
            _ if set == &self.everything()[..] => return "*".into(),
            _ if inside.is_empty() => Vec::new(),
            Some(false) if outside.is_empty() && self.is_unlimited() => vec!["any number".into()],
            None | Some(true) if outside.is_empty() => return "!= null".into(),
            _ if self.is_exclusion(&inside, &outside) && has_nan != Some(false) => {
                let names: Vec<String> =
                    self.each(&outside).map(|it| self.value(it.sample)).collect();
                let null = if has_null { ", null" } else { "" };
                return match &names[..] {
                    [only] if !has_null => format!("!= {only}"),
                    _ => format!("not({}){null}", names.join(", ")),
                };
            }
            _ if self.is_nominal() => self.names(&inside),
            _ => inside.iter().map(|&run| self.range(run)).collect(),
        };
        items.extend((has_nan == Some(true)).then(|| "NaN".into()));
        items.extend(has_null.then(|| "null".into()));
        items.join(", ")
    }

    /// A value for each code of `set`, for an axis whose codes have one each.
    pub fn listed(&self, set: &[Span]) -> String {
        let name = |it: &Class<'_>| {
            if it.sample.is_null() { "null".into() } else { self.value(it.sample) }
        };
        Vec::from_iter(self.each(set).map(name)).join(", ")
    }

    fn each<'s>(&'s self, set: &'s [Span]) -> impl Iterator<Item = &'s Class<'a>> {
        set.iter().flat_map(|span| &self.classes[span.start as usize..span.end as usize])
    }

    fn is_unlimited(&self) -> bool {
        self.ends(self.proper()) == [None; 2]
    }

    /// Whether it is best to name the single values that are left out.
    fn is_exclusion(&self, inside: &[Span], outside: &[Span]) -> bool {
        let [included, excluded] =
            [inside, outside].map(|set| set.iter().map(|it| it.len()).sum::<u32>());
        let is_shorter = match self.is_nominal() {
            true if self.each(inside).all(Class::is_point) => {
                included > SHORT_LIST.max(2 * excluded)
            }
            true => true,
            false => inside.len() > 1 && outside.len() as u32 == excluded && self.is_unlimited(),
        };
        is_shorter && excluded > 0 && self.each(outside).all(Class::is_point)
    }

    /// Single values and prefixes, each prefix with the longer ones that it leaves out.
    fn names(&self, set: &[Span]) -> Vec<String> {
        let rests = self.each(set).filter(|class| !class.is_point());
        let taken: HashSet<Option<&str>> = rests.map(|class| class.prefix).collect();
        // The shortest prefix that, with all between, takes in a class.
        let owner = |class: &Class<'a>| {
            let first = if class.is_point() {
                Some(class.prefix)
            } else {
                class.prefix.map(|it| self.outer[it])
            };
            let chain = std::iter::successors(first, |prefix| prefix.map(|it| self.outer[it]));
            chain.take_while(|prefix| taken.contains(prefix)).last()
        };
        let mut exceptions = HashMap::<_, Vec<String>>::new();
        let scope = union(taken.iter().map(|&prefix| self.under(prefix)));
        for class in self.each(&intersection(&complement(set, self.codes()), &scope)) {
            if let Some(owner) = owner(class) {
                exceptions.entry(owner).or_default().push(self.name(class));
            }
        }
        let name = |class: &Class<'a>| match exceptions.get(&class.prefix) {
            Some(left_out) if !class.is_point() => {
                let left_out = format!("not({})", left_out.join(", "));
                class
                    .prefix
                    .map_or(left_out.clone(), |_| format!("{} && {left_out}", self.name(class)))
            }
            _ => self.name(class),
        };
        self.each(set).filter(|class| owner(class).is_none()).map(name).collect()
    }

    /// The codes of the values that start with `prefix`, or of all text if there is none.
    fn under(&self, prefix: Option<&'a str>) -> Span {
        let Some(value) = prefix.map(Value::String) else { return self.proper() };
        let code = |side| {
            self.classes.partition_point(|it| it.ends[0] < Some(Edge { value, side })) as u32
        };
        Span { start: code(Side::Before), end: code(Side::AfterPrefix) }
    }

    fn name(&self, class: &Class<'_>) -> String {
        match class.prefix {
            _ if class.is_point() => self.value(class.sample),
            None => "!= null".into(),
            Some(end) if self.is_backward => format!("ends with {}", quote(&reversed(end))),
            Some(start) => format!("starts with {}", quote(start)),
        }
    }

    /// The ends of a run. One that is open, or only shuts out NaN, is absent.
    fn ends(&self, run: Span) -> [Option<Edge<'a>>; 2] {
        let [from, to] = [(run.start, 0), (run.end - 1, 1)];
        [from, to]
            .map(|(code, end)| self.classes[code as usize].ends[end].filter(|it| !it.is_nan()))
    }

    fn range(&self, run: Span) -> String {
        let span = [run];
        if run.len() <= 2 && self.each(&span).all(Class::is_point) {
            let values: Vec<String> = self.each(&span).map(|it| self.value(it.sample)).collect();
            return values.join(", ");
        }
        let is_before = |edge: Edge<'_>| usize::from(edge.side == Side::Before);
        let arena = Bump::new();
        // Whole numbers and days read best with their ends included.
        let is_whole = matches!(self.kind, Kind::Int | Kind::Long | Kind::Date | Kind::Ip);
        let included = |edge: Edge<'a>, is_start: bool| {
            let is_outside = (edge.side == Side::After) == is_start;
            let next = is_outside.then(|| beside(edge.value, is_start, 0, &arena)?);
            self.value(next.flatten().unwrap_or(edge.value))
        };
        match self.ends(run) {
            [None, None] => "!= null".into(),
            [Some(from), None] if is_whole => format!(">= {}", included(from, true)),
            [Some(from), None] => format!("{} {}", [">", ">="][is_before(from)], self.bound(from)),
            [None, Some(to)] => format!("{} {}", ["<=", "<"][is_before(to)], self.bound(to)),
            [Some(from), Some(to)] if is_whole => {
                let (first, last) = (included(from, true), included(to, false));
                if first == last { first } else { format!("[{first}..{last}]") }
            }
            [Some(from), Some(to)] => {
                let (open, close) = (['(', '['][is_before(from)], [']', ')'][is_before(to)]);
                format!("{open}{}..{}{close}", self.bound(from), self.bound(to))
            }
        }
    }

    fn bound(&self, edge: Edge<'_>) -> String {
        match (edge.value, edge.side) {
            (Value::String(prefix), Side::AfterPrefix) => quote(&format!("{prefix}…")),
            (Value::Double(0.0), Side::Before) => "0".into(),
            (value, _) => self.value(value),
        }
    }

    fn value(&self, value: Value<'_>) -> String {
        let shown = text::show(value, &self.kind);
        match value {
            Value::String(text) if !is_plain_word(text) => quote(text),
            Value::Double(number) if number != 0.0 || number.is_sign_positive() => {
                shown.strip_suffix(".0").unwrap_or(&shown).to_owned()
            }
            Value::Instant(moment) => {
                let local = moment.to_utc().map(|time| time.with_timezone(&self.timezone));
                // The offsets of old local mean times have seconds, which cannot be written.
                let local = local.filter(|time| time.offset().fix().local_minus_utc() % 60 == 0);
                local.map_or(shown, |time| time.to_rfc3339_opts(SecondsFormat::AutoSi, true))
            }
            _ => shown,
        }
    }
}

/// Whether a cell can hold `text` without quotes.
fn is_plain_word(text: &str) -> bool {
    text.starts_with(char::is_alphanumeric)
        && text.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-')
        && !["null", "any", "all"].iter().any(|word| text.eq_ignore_ascii_case(word))
}
