//! Writes tables at random as people keep them, each with a plain reading of what it means.

use std::net::{IpAddr, Ipv6Addr};

use fastrand::Rng;
use rowmatch::{Bundle, Decimal, Model, Value};

const INPUT: &str = "[input]
code = 'string?'
ip = 'ip?'
n = 'int?'
codes = 'list<string?>?'
ips = 'list<ip>'
amounts = 'list<decimal>'

[constants]
codes_kept = { type = 'list<string>', table = 'lists.csv', column = 'Code' }
ips_kept = { type = 'list<ip>', table = 'lists.csv', column = 'Address' }
";
const CODES_KEPT: [&str; 3] = ["ab", "É", "bA"];
const IPS_KEPT: [&str; 3] = ["10.0.0.1", "2001:db8::1", "10.0.0.2"];

#[derive(Clone, Debug)]
pub struct Event {
    code: Option<&'static str>,
    ip: Option<IpAddr>,
    n: Option<i32>,
    codes: Option<Vec<Option<&'static str>>>,
    ips: Vec<IpAddr>,
    /// In hundredths.
    amounts: Vec<i32>,
}

/// What passes a test, with the length by which it does.
type Reading<T> = Box<dyn Fn(&T) -> Option<u128>>;

/// The text of a cell, or the two of a band, and what it means.
struct Cell(Vec<String>, Reading<Event>);

/// A table, whose one action is the number of the rule.
pub struct Case {
    pub model: Model,
    pub about: String,
    policy: &'static str,
    /// The cells of each rule, as positions in `cells`.
    rules: Vec<Vec<usize>>,
    cells: Vec<Cell>,
    /// The columns whose lengths count.
    deciding: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Text { is_list: bool, is_prefix: bool, ignores_case: bool },
    Addresses { is_list: bool },
    Band { includes_start: bool, includes_end: bool },
    Amounts,
}

fn code(rng: &mut Rng, most: usize) -> &'static str {
    let letters =
        (0..rng.usize(1..=most)).map(|_| rng.choice(['a', 'b', 'A', 'B', 'é', 'É']).unwrap());
    String::from_iter(letters).leak()
}

/// Addresses of both versions that differ in a few bits, of which some are the last.
fn address(rng: &mut Rng, has_version_6: bool) -> IpAddr {
    match rng.u8(..if has_version_6 { 5 } else { 2 }) {
        0 | 1 => [rng.choice([10, 10, 255]).unwrap(), rng.u8(..2) << 7, 0, rng.u8(..4)].into(),
        2 => Ipv6Addr::from_bits(rng.choice([0, 1, u128::MAX, 1 << 63, 1 << 48]).unwrap()).into(),
        _ => [0x2001, 0xdb8, 0, rng.u16(..2), rng.u16(..2) << 15, 0, 0, rng.u16(..4)].into(),
    }
}

fn bits(address: IpAddr) -> (u32, u128) {
    match address {
        IpAddr::V4(address) => (32, address.to_bits().into()),
        IpAddr::V6(address) => (128, address.to_bits()),
    }
}

fn network(rng: &mut Rng, has_version_6: bool) -> (String, Reading<IpAddr>) {
    let (width, start) = bits(address(rng, has_version_6));
    let free = rng.choice([0, 0, 1, 2, 24, 32, 63, 64, 65, 96, 128]).unwrap().min(width);
    let hosts = 1u128.checked_shl(free).unwrap_or(0).wrapping_sub(1);
    let (first, last) = (start & !hosts, start | hosts);
    let shown = |bits: u128| match width {
        32 => IpAddr::from((bits as u32).to_be_bytes()),
        _ => IpAddr::from(bits.to_be_bytes()),
    };
    let text = match rng.u8(..5) {
        0 => format!("[{}..{}]", shown(first), shown(last)),
        1 => format!("{}-{}", shown(first), shown(last)),
        _ if free == 0 && rng.bool() => shown(first).to_string(),
        _ => format!("{}/{}", shown(first), width - free),
    };
    let reading = move |&address: &IpAddr| {
        let (own_width, own) = bits(address);
        (own_width == width && own & !hosts == first).then_some(u128::from(200 - free))
    };
    (text, Box::new(reading))
}

fn text(
    rng: &mut Rng,
    is_prefix: bool,
    ignores_case: bool,
    may_name: bool,
) -> (String, Reading<&'static str>) {
    let recased =
        move |text: &str| if ignores_case { text.to_lowercase() } else { text.to_owned() };
    if may_name && !is_prefix && rng.u8(..6) == 0 {
        let has = move |text: &&str| CODES_KEPT.map(recased).contains(&recased(text)).then_some(0);
        return ("in codes_kept".into(), Box::new(has));
    }
    let cell = code(rng, 3);
    let reading = move |text: &&str| {
        let (text, cell) = (recased(text), recased(cell));
        (text == cell || is_prefix && text.starts_with(&cell))
            .then_some(cell.chars().count() as u128)
    };
    (cell.into(), Box::new(reading))
}

fn amount(rng: &mut Rng) -> (String, Reading<i32>) {
    let (a, b) = (rng.i32(0..6) * 25, rng.i32(3..9) * 25);
    let (text, passes): (_, Box<dyn Fn(i32) -> bool>) = match rng.u8(..6) {
        0 => (format!("{a}%"), Box::new(move |it| it == a)),
        1 => (format!("> {b}%"), Box::new(move |it| it > b)),
        2 => (format!("<= {a}%"), Box::new(move |it| it <= a)),
        3 => (format!("!= {a}% && >= 0"), Box::new(move |it| it != a)),
        4 => (format!("[{a}%..{}%)", a + b), Box::new(move |it| a <= it && it < a + b)),
        _ => (format!("({a}%..{}%]", a + b), Box::new(move |it| a < it && it <= a + b)),
    };
    (text, Box::new(move |&it| passes(it).then_some(0)))
}

/// Some `items` or `not` those, of which any may pass any of the `values`.
fn listed<T: 'static>(
    rng: &mut Rng,
    may_negate: bool,
    mut item: impl FnMut(&mut Rng) -> (String, Reading<T>),
    values: impl Fn(&Event) -> Option<Vec<T>> + 'static,
) -> Cell {
    let count = rng.choice([1, 1, 1, 2, 3]).unwrap();
    let (texts, readings): (Vec<_>, Vec<_>) = (0..count).map(|_| item(rng)).unzip();
    let (text, is_negated) = (texts.join(", "), may_negate && rng.u8(..6) == 0);
    let reading = move |event: &Event| {
        let values = values(event)?;
        let best = readings.iter().flat_map(|reading| values.iter().filter_map(reading)).max();
        if is_negated { best.is_none().then_some(0) } else { best }
    };
    Cell(vec![if is_negated { format!("not({text})") } else { text }], Box::new(reading))
}

impl Column {
    fn any(rng: &mut Rng) -> Column {
        let is_list = rng.u8(..3) == 0;
        match rng.u8(..7) {
            0..3 => Column::Text { is_list, is_prefix: rng.bool(), ignores_case: rng.bool() },
            3 | 4 => Column::Addresses { is_list },
            5 => Column::Band { includes_start: rng.bool(), includes_end: rng.bool() },
            _ => Column::Amounts,
        }
    }

    fn has_lengths(self) -> bool {
        matches!(self, Column::Text { is_prefix: true, .. } | Column::Addresses { .. })
    }

    /// Its keys in the model, without any that name headings.
    fn keys(self) -> String {
        match self {
            Column::Text { is_list, is_prefix, ignores_case } => format!(
                "expression = 'code{}', prefix = {is_prefix}, ignore_case = {ignores_case}",
                if is_list { "s" } else { "" }
            ),
            Column::Addresses { is_list } => {
                format!("expression = 'ip{}'", if is_list { "s" } else { "" })
            }
            Column::Band { .. } => "expression = 'n'".into(),
            Column::Amounts => "expression = 'amounts'".into(),
        }
    }

    /// Its item in `conditions`, and its headings.
    fn declared(self, at: usize) -> (String, String) {
        let Column::Band { includes_start, includes_end } = self else {
            return (format!("{{ column = 'C{at}', {} }}", self.keys()), format!("C{at}"));
        };
        let start = if includes_start { "from" } else { "above" };
        let end = if includes_end { "to" } else { "below" };
        (
            format!("{{ {start} = 'F{at}', {end} = 'T{at}', {} }}", self.keys()),
            format!("F{at},T{at}"),
        )
    }

    fn cell(self, rng: &mut Rng, is_deciding: bool, has_version_6: bool) -> Cell {
        match self {
            Column::Band { includes_start, includes_end } => {
                let start = rng.i32(0..20);
                let ends =
                    [start, start + rng.i32(2..6)].map(|end| (rng.u8(..6) > 0).then_some(end));
                let reading = move |event: &Event| {
                    let is_inside = |n| {
                        ends[0].is_none_or(|low| low < n + i32::from(includes_start))
                            && ends[1].is_none_or(|high| n < high + i32::from(includes_end))
                    };
                    (ends == [None; 2] || event.n.is_some_and(is_inside)).then_some(0)
                };
                Cell(
                    ends.map(|end| end.map_or(String::new(), |n| n.to_string())).into(),
                    Box::new(reading),
                )
            }
            _ if rng.u8(..8) == 0 => Cell(vec!["*".into()], Box::new(|_| Some(0))),
            Column::Text { is_list, is_prefix, ignores_case } => {
                let values = move |event: &Event| match is_list {
                    true => Some(event.codes.iter().flatten().flatten().copied().collect())
                        .filter(|_| event.codes.is_some()),
                    false => Some(vec![event.code?]),
                };
                listed(
                    rng,
                    !is_deciding,
                    |rng| text(rng, is_prefix, ignores_case, !is_deciding),
                    values,
                )
            }
            Column::Addresses { is_list } => {
                let item = |rng: &mut Rng| -> (String, Reading<IpAddr>) {
                    if is_deciding || rng.u8(..8) > 0 {
                        return network(rng, has_version_6);
                    }
                    let has = |it: &IpAddr| IPS_KEPT.contains(&&*it.to_string()).then_some(0);
                    ("in ips_kept".into(), Box::new(has))
                };
                let values = move |it: &Event| {
                    if is_list { Some(it.ips.clone()) } else { Some(vec![it.ip?]) }
                };
                listed(rng, !is_deciding, item, values)
            }
            Column::Amounts => listed(rng, true, amount, |event| Some(event.amounts.clone())),
        }
    }
}

impl Cell {
    fn written(&self) -> String {
        Vec::from_iter(self.0.iter().map(|text| format!("\"{text}\""))).join(",")
    }
}

impl Case {
    pub fn new(rng: &mut Rng) -> Case {
        let (is_matrix, has_version_6) = (rng.u8(..4) == 0, rng.bool());
        let mut columns = Vec::from_iter(
            (0..if is_matrix { 2 } else { rng.usize(1..4) }).map(|_| Column::any(rng)),
        );
        while is_matrix && matches!(columns[1], Column::Band { .. }) {
            columns[1] = Column::any(rng);
        }
        let policy = match columns.iter().any(|it| it.has_lengths()) && rng.bool() {
            true => "longest",
            false => rng.choice(["all", "all", "first", "unique"]).unwrap(),
        };
        let is_deciding = |at: usize| policy == "longest" && columns[at].has_lengths();
        let (mut cells, mut rules) = (Vec::<Cell>::new(), Vec::new());
        let add = |cells: &mut Vec<Cell>, rng: &mut Rng, at: usize| {
            cells.push(columns[at].cell(rng, is_deciding(at), has_version_6));
            cells.len() - 1
        };
        let (declared, headings): (Vec<_>, Vec<_>) =
            (0..columns.len()).map(|at| columns[at].declared(at)).unzip();
        let (keys, mut csv);
        if is_matrix {
            let is_band = matches!(columns[0], Column::Band { .. });
            let rows =
                if is_band { declared[0].clone() } else { format!("{{ {} }}", columns[0].keys()) };
            keys = format!("matrix = {{ rows = {rows}, columns = {{ {} }} }}", columns[1].keys());
            let mut across = Vec::from_iter((0..rng.usize(1..6)).map(|_| add(&mut cells, rng, 1)));
            across.sort_by_key(|&at| cells[at].written());
            across.dedup_by_key(|at| cells[*at].written());
            csv = if is_band || rng.bool() { headings[0].clone() } else { String::new() };
            across.iter().for_each(|&at| csv += &format!(",{}", cells[at].written()));
            for _ in 0..rng.usize(1..12) {
                let down = add(&mut cells, rng, 0);
                csv += &format!("\n{}", cells[down].written());
                for &heading in &across {
                    csv += ",";
                    if rules.is_empty() || rng.u8(..4) > 0 {
                        rules.push(vec![down, heading]);
                        csv += &rules.len().to_string();
                    }
                }
            }
        } else {
            keys = format!("conditions = [{}]", declared.join(", "));
            csv = headings.join(",") + ",rule";
            for number in 1..=rng.choice([1, 2, 4, 9, 30, 150]).unwrap() {
                let rule = Vec::from_iter((0..columns.len()).map(|at| add(&mut cells, rng, at)));
                csv += "\n";
                rule.iter().for_each(|&at| csv += &(cells[at].written() + ","));
                csv += &number.to_string();
                rules.push(rule);
            }
        }
        let text = format!(
            "{INPUT}\n[rules]\ntable = 't.csv'\n{keys}\nactions.rule = 'long'\nhit = '{policy}'\n"
        );
        let about = format!("{text}\n{csv}\n");
        let mut bundle = Bundle::new("model.toml", text);
        let lists = CODES_KEPT.iter().zip(IPS_KEPT).map(|(code, ip)| format!("{code},{ip}\n"));
        bundle.insert("lists.csv", "Code,Address\n".to_owned() + &String::from_iter(lists));
        bundle.insert("t.csv", csv);
        let model = bundle.load().unwrap_or_else(|error| panic!("{error}\n{about}"));
        let deciding = (0..columns.len()).filter(|&at| is_deciding(at)).collect();
        Case { model, about, policy, rules, cells, deciding }
    }

    /// The numbers of the rules that give results, or of those that are in conflict.
    #[allow(dead_code, reason = "object files are held to the interpreter")]
    pub fn expected(&self, event: &Event) -> Result<Vec<i64>, Vec<i64>> {
        let lengths = |rule: &Vec<usize>| {
            let lengths: Vec<u128> =
                rule.iter().map(|&at| self.cells[at].1(event)).collect::<Option<_>>()?;
            Some(Vec::from_iter(self.deciding.iter().map(|&at| lengths[at])))
        };
        let fired =
            Vec::from_iter((1..).zip(&self.rules).filter_map(|(id, it)| Some((id, lengths(it)?))));
        let longest = fired.iter().map(|(_, lengths)| lengths).max();
        let ids = Vec::from_iter(fired.iter().filter(|it| Some(&it.1) == longest).map(|it| it.0));
        match self.policy {
            "first" => Ok(ids.into_iter().take(1).collect()),
            "unique" | "longest" if ids.len() > 1 => Err(ids),
            _ => Ok(ids),
        }
    }
}

impl Event {
    pub fn new(rng: &mut Rng) -> Event {
        fn some<T>(rng: &mut Rng, value: impl Fn(&mut Rng) -> T) -> Option<T> {
            (rng.u8(..10) > 0).then(|| value(rng))
        }
        fn list<T>(rng: &mut Rng, item: impl Fn(&mut Rng) -> T) -> Vec<T> {
            (0..rng.usize(..4)).map(|_| item(rng)).collect()
        }
        Event {
            code: some(rng, |rng| code(rng, 4)),
            ip: some(rng, |rng| address(rng, true)),
            n: some(rng, |rng| rng.i32(-1..26)),
            codes: some(rng, |rng| list(rng, |rng| some(rng, |rng| code(rng, 3)))),
            ips: list(rng, |rng| address(rng, true)),
            amounts: list(rng, |rng| rng.i32(0..12) * 25),
        }
    }

    pub fn values(&self) -> Vec<Value<'static>> {
        fn list<T: Into<Value<'static>>>(items: impl IntoIterator<Item = T>) -> Value<'static> {
            Value::List(Vec::from_iter(items.into_iter().map(Into::into)).leak())
        }
        let Event { code, ip, n, codes, ips, amounts } = self.clone();
        let amounts = amounts.into_iter().map(|it| Decimal::new(i128::from(it) * 10, 3).unwrap());
        vec![code.into(), ip.into(), n.into(), codes.map(list).into(), list(ips), list(amounts)]
    }
}
