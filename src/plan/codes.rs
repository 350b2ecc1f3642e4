//! Sets of codes: the one model of "the values that this cell accepts".

use smallvec::SmallVec;

/// The codes from `start` up to, but not including, `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

/// Spans in order, neither empty nor touching.
pub type CodeSet = SmallVec<[Span; 2]>;

impl Span {
    pub fn len(self) -> u32 {
        self.end - self.start
    }
}

/// The set of all the codes in `spans`.
pub fn union(spans: impl IntoIterator<Item = Span>) -> CodeSet {
    let mut set: CodeSet = spans.into_iter().filter(|span| span.start < span.end).collect();
    if set.len() > 1 {
        set.sort_unstable();
        set.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            kept.end = if touches { kept.end.max(next.end) } else { kept.end };
            touches
        });
    }
    set
}

/// The codes that are in both sets.
pub fn intersection(mut a: &[Span], mut b: &[Span]) -> CodeSet {
    let mut set = CodeSet::new();
    while let ([x, ..], [y, ..]) = (a, b) {
        let both = Span { start: x.start.max(y.start), end: x.end.min(y.end) };
        if both.start < both.end {
            set.push(both);
        }
        if x.end < y.end { a = &a[1..] } else { b = &b[1..] }
    }
    set
}

/// The codes below `codes` that are not in `set`.
pub fn complement(set: &[Span], codes: u32) -> CodeSet {
    let starts = [0].into_iter().chain(set.iter().map(|span| span.end));
    let ends = set.iter().map(|span| span.start).chain([codes]);
    union(starts.zip(ends).map(|(start, end)| Span { start, end }))
}

/// The runs of `2^shift` codes that `set` touches, as spans that do not overlap.
pub fn runs(set: &[Span], shift: u32) -> impl Iterator<Item = Span> + Clone {
    let coarse = set.iter().scan(0, move |covered, span| {
        let start = (span.start >> shift).max(*covered);
        *covered = ((span.end - 1) >> shift) + 1;
        Some(Span { start, end: *covered })
    });
    coarse.filter(|span| span.start < span.end)
}

/// How many runs of `2^shift` codes `set` touches.
pub fn run_count(set: &[Span], shift: u32) -> u32 {
    match set {
        [only] => ((only.end - 1) >> shift) - (only.start >> shift) + 1,
        _ => runs(set, shift).map(Span::len).sum(),
    }
}

/// `set` as one span of a circle of `codes`, whose start may lie after its end.
pub fn as_arc(set: &[Span], codes: u32) -> Option<Span> {
    match *set {
        [only] => Some(only),
        [low, high] if low.start == 0 && high.end == codes => {
            Some(Span { start: high.start, end: low.end })
        }
        _ => None,
    }
}

/// Many sets, at eight bytes each for the usual single span.
#[derive(Debug, Default)]
pub struct CodeSets {
    /// A set's only span or else, back to front, its place in `overflow`.
    heads: Vec<Span>,
    overflow: Vec<Span>,
}

impl CodeSets {
    pub fn push(&mut self, set: &[Span]) {
        if let [only] = set {
            return self.heads.push(*only);
        }
        let end = self.overflow.len() as u32;
        self.overflow.extend(set);
        self.heads.push(Span { start: self.overflow.len() as u32, end });
    }

    pub fn get(&self, position: usize) -> &[Span] {
        let head = &self.heads[position];
        match head.start < head.end {
            true => std::slice::from_ref(head),
            false => &self.overflow[head.end as usize..head.start as usize],
        }
    }

    /// How many spans there are beyond one per set.
    pub fn extra_spans(&self) -> usize {
        self.overflow.len()
    }
}
