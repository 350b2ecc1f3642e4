//! Random well-typed FEEL expressions, from templates.
//!
//! In a template, `$N` is an expression of the sort `N`, and `#N` one that may use the number `v`.
//! A template after `!` is one that Drools lacks, or in which it departs from DMN.

use fastrand::Rng;

/// The variables and their types. Each may be null.
pub const VARIABLES: [(&str, &str); 13] = [
    ("i", "int"),
    ("j", "int"),
    ("big", "long"),
    ("net price", "decimal"),
    ("x", "double"),
    ("ok", "bool"),
    ("s", "string"),
    ("day", "date"),
    ("at", "datetime"),
    ("span", "duration"),
    ("ints", "list<int>"),
    ("tags", "list<string>"),
    ("items", "list<{qty: int, price: decimal, sku: string}>"),
];

/// For each sort, its leaves and its other templates, between ` ; `.
const SORTS: [(char, &str, &str); 11] = [
    (
        'N',
        "i ; j ; big ; net price ; x ; 0 ; 1 ; 2 ; 7 ; 100 ; 0.5 ; 2.50 ; 0.1 ; 2147483647",
        "$N + $N ; $N - $N ; $N * $N ; $N / $N ; -$N ; $N ** 2 ; !$N ** $P ; abs($N) ; floor($N) ; \
         ceiling($N) ; decimal($N, $P) ; round half up($N, 1) ; round down($N, 2) ; round up($N, 0) ; \
         round half down($N, 0) ; !modulo($N, $N) ; modulo(i, $P) ; !sqrt($N) ; !log($N) ; min($N, $N) ; \
         max($N, $N, $N) ; sum($L) * 1 ; !sum($N, $N) ; mean($L) ; min($L) ; max($L) ; median($L) ; product($L) * 1 ; \
         !stddev($L) ; count($L) ; count($R) ; $L[$P] ; $R[$P].price ; if $B then $N else $N ; \
         !get or else($N, $N) ; string length($S) ; {v: $N, r: #N}.r ; {v: $N, r: v + #N * v}.r ; \
         (function(v) #N)($N) ; {f: function(v) #N, r: f($N) + f(v: $N)}.r ; $D.year ; $D.weekday ; \
         $T.hour ; $T.minute ; $T.second ; $T.day ; $U.days ; $U.hours ; $M.months ; $M.years ; \
         day of year($D) ; week of year($D) ; !$U / $U ; get value({a: $N, b: $N}, $S) ; !number($S)",
    ),
    ('P', "1 ; 2 ; -1 ; 3 ; j", "1 ; 2"),
    (
        'B',
        "ok ; true ; false ; (i < 2) ; (s = \"a\")",
        "$N < $N ; $N >= $N ; $N = $N ; $N != $N ; $N = null ; $S < $S ; $S = $S ; $D <= $D ; $T > $T ; \
         $Z = $Z ; $Z < $Z ; $U < $U ; $M > $M ; $B and $B ; $B or $B ; $B and $B and $B ; not($B) ; $B = $B ; \
         $N in [1..7) ; $N in ]0..2.5] ; !$N in [$N..$N] ; $N in (1, 2.5, 7) ; !$N in (< 1, > $N) ; !$N in get or else($L, [7]) ; $N in [i, 2] ; \
         !$N in (? > 1 and ? < $N) ; $S in (\"a\", \"ab\") ; $N between 1 and $N ; if $B then $B else $B ; \
         !some v in $L satisfies #B ; !every v in $L satisfies #B ; some v in $L satisfies #B = true ; \
         every v in $L satisfies #B = true ; !some r in $R, v in $L satisfies r.qty = v ; list contains($L, $N) ; \
         list contains($W, $S) ; contains($S, $S) ; starts with($S, $S) ; ends with($S, \"b\") ; \
         matches($S, \"^a.?b\", \"i\") ; !even($N) ; odd(i) ; all($B, $B) ; any(for v in $L return #B) ; \
         $L = $L ; $N instance of number ; before($N, [1..7]) ; !overlaps([1..$N], (2..7)) ; during($N, (1..7]) ; \
         {v: $N, r: v > 1 and #B and v < 7}.r ; !is($N, $N) ; !is defined($S)",
    ),
    (
        'S',
        "s ; \"a\" ; \"ab\" ; \"\" ; \"b\"",
        "$S + $S ; upper case($S) ; lower case($S) ; substring($S, $P) ; substring($S, $P, 1) ; \
         substring before($S, $S) ; substring after($S, \"-\") ; replace($S, \"[a-b]\", \"<$0>\") ; \
         string join($W, $S) ; !string($N) ; string(i) ; string($D) ; string($M) ; string($U) ; !string($Z) ; \
         !string($L) ; $W[$P] ; if $B then $S else $S ; day of week($D) ; month of year($T)",
    ),
    (
        'D',
        "day ; @\"2024-01-31\" ; date(\"2023-02-28\")",
        "$D + $M ; $D - $M ; $D + $U ; date($T) ; !date($Z) ; date(2024, $P, 29) ; min($D, $D)",
    ),
    (
        'T',
        "at ; @\"2024-03-30T02:30:00\" ; date and time(\"1969-12-31T23:59:59\")",
        "$T + $U ; $T - $U ; $T + $M ; date and time($D, @\"12:00:01\")",
    ),
    (
        'Z',
        "@\"2024-03-30T02:30:00@Europe/Warsaw\" ; @\"2024-03-30T01:30:00Z\"",
        "$Z + $U ; $Z - $M ; date and time($D, @\"23:00:00-05:00\") ; if $B then $Z else $Z",
    ),
    (
        'U',
        "span ; @\"P1D\" ; duration(\"-PT90M\")",
        "$U + $U ; $U * $P ; -$U ; abs($U) ; $T - $T ; $D - $D ; $Z - $Z",
    ),
    (
        'M',
        "@\"P1M\" ; duration(\"-P1Y2M\")",
        "$M + $M ; !$M * $P ; abs($M) ; years and months duration($D, $D)",
    ),
    (
        'L',
        "ints ; [1, 2, 7] ; [2.5, i] ; items.qty ; items.price",
        "[$N, $N] ; for v in $L return #N ; for v in 1..$P return #N ; !for v in $L, w in $L return v * w ; \
         $L[item > 1] ; !$L[item > $N] ; for v in $L, w in ints return v - w ; $R.qty ; append($L, $N) ; concatenate($L, $L) ; reverse($L) ; distinct values($L) ; \
         !union($L, $L) ; sublist($L, $P) ; remove($L, $P) ; insert before($L, $P, $N) ; flatten([$L, [$L], 1]) ; \
         index of($L, $N) ; mode($L) ; list replace($L, $P, $N) ; !sort($L, function(a, b) a > b) ; \
         sort($L[item != null], function(a, b) a > b) ; sort($L[item != null], function(a, b) a - b < 0) ; \
         if $B then $L else $L ; !for v in 1..3 return #N + count(partial) ; {l: $L, r: for v in l return sum(l) + v}.r",
    ),
    (
        'R',
        "items",
        "$R[qty > i] ; !$R[sku = $S or price < $N] ; for v in $L return {qty: v, price: #N, sku: $S}",
    ),
];

const WORDS: (char, &str, &str) = (
    'W',
    "tags ; [\"a\", s] ; items.sku",
    "split($S, \"-\") ; $W[item != $S] ; distinct values($W)",
);

pub struct Generator {
    pub random: Rng,
    /// Whether to keep to what Drools has, and to avoid where rowmatch differs on purpose.
    like_drools: bool,
}

impl Generator {
    pub fn new(seed: u64, like_drools: bool) -> Generator {
        Generator { random: Rng::with_seed(seed), like_drools }
    }

    /// An expression of a sort that JSON can show.
    pub fn any(&mut self) -> String {
        let (sort, depth) =
            (self.random.choice("NNNBBBSLW".chars().collect::<Vec<_>>()), self.random.u32(1..=3));
        self.expr(sort.unwrap(), depth, false)
    }

    pub fn condition(&mut self) -> String {
        self.expr('B', 2, false)
    }

    fn expr(&mut self, sort: char, depth: u32, has_v: bool) -> String {
        let (_, leaves, others) = SORTS.into_iter().chain([WORDS]).find(|it| it.0 == sort).unwrap();
        if depth == 0 {
            let is_v = has_v && sort == 'N' && self.random.bool();
            return if is_v { "v" } else { self.pick(leaves) }.into();
        }
        let (mut text, mut rest) = (String::from("("), self.pick(others).chars().peekable());
        while let Some(mark) = rest.next() {
            match rest.next_if(|sort| matches!(mark, '$' | '#') && sort.is_uppercase()) {
                Some(sort) => {
                    let depth = self.random.u32(..depth);
                    text += &self.expr(sort, depth, has_v || mark == '#');
                }
                None => text.push(mark),
            }
        }
        text + ")"
    }

    fn pick(&mut self, choices: &'static str) -> &'static str {
        let choices = choices.split(" ; ").filter(|it| !(self.like_drools && it.starts_with('!')));
        self.random.choice(Vec::from_iter(choices)).unwrap().trim_start_matches('!')
    }

    /// A value of a variable's type, in JSON and as a literal.
    pub fn value(&mut self, ty: &str) -> (String, String) {
        let has_nulls = !self.like_drools;
        let choices = match ty {
            _ if has_nulls && self.random.u32(..8) == 0 => "null",
            "int" => "0 ; 1 ; 2 ; 3 ; -1 ; 7 ; -2",
            "long" => "1 ; -3 ; 4294967296 ; 9223372036854775807",
            "decimal" => "0 ; 1.0 ; -1.50 ; 2.5 ; 19.99 ; 1.005 ; 123456789.345678",
            "double" => "0.1 ; 2.5 ; -1.0 ; 7.0",
            "bool" => "true ; false",
            "string" => r#""a" ; "" ; "ab" ; "A-b-" ; "12" ; "żÓ😀b""#,
            "date" => r#""2024-01-31" ; "2024-02-29" ; "1969-12-28""#,
            "datetime" => r#""2024-01-31T09:05:07" ; "1955-06-15T23:00:59""#,
            "duration" => r#""PT36H" ; "PT0S" ; "-PT49H1M""#,
            _ if let Some(element) = ty.strip_prefix("list<") => {
                let items = (0..self.random.u32(u32::from(self.like_drools)..4))
                    .map(|_| self.value(&element[..element.len() - 1]));
                return joined(items, ["[", "]"]);
            }
            _ => {
                let members = ty[1..ty.len() - 1].split(", ").map(|member| {
                    let (name, ty) = member.split_once(": ").unwrap();
                    let (json, literal) = self.value(ty);
                    (format!("\"{name}\": {json}"), format!("{name}: {literal}"))
                });
                return joined(members, ["{", "}"]);
            }
        };
        let json = self.pick(choices);
        let is_time = ["date", "datetime", "duration"].contains(&ty) && json != "null";
        (json.into(), format!("{}{json}", if is_time { "@" } else { "" }))
    }
}

fn joined(
    items: impl Iterator<Item = (String, String)>,
    [open, close]: [&str; 2],
) -> (String, String) {
    let (json, literals): (Vec<_>, Vec<_>) = items.unzip();
    [json, literals].map(|items| format!("{open}{}{close}", items.join(", "))).into()
}
