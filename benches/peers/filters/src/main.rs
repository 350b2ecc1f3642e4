//! `filter-peers NAME WORKLOAD_DIR`: checks, then times, a trades workload as a closure written by
//! hand, as arrow-rs kernels and, for the simple one, as a vector loop. Prints a JSON line for each.

mod fused;

use std::hint::black_box;
use std::time::{Duration, Instant};

use arrow_arith::boolean::{and_kleene, and_not, or_kleene};
use arrow_arith::numeric::mul_wrapping;
use arrow_array::types::Float64Type;
use arrow_array::{Array, BooleanArray, Float64Array, Int32Array, StringViewArray};
use arrow_ord::cmp;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Small enough that arrow's intermediate arrays stay in cache.
const BATCH: usize = 8192;
/// As in `rowmatch bench`, the best pass in this time counts.
const REPETITION: Duration = Duration::from_millis(300);

struct Trade {
    symbol: Option<String>,
    quantity: Option<i32>,
    price: Option<f64>,
    side: Option<i32>,
}

impl Trade {
    fn big(&self) -> bool {
        self.quantity.is_some_and(|quantity| quantity >= 10000)
    }

    fn compound(&self) -> bool {
        let Some(price) = self.price else { return false };
        self.quantity.is_some_and(|quantity| price * f64::from(quantity) > 1e6 && quantity >= 100)
            || self.side == Some(1) && price < 20.0
    }

    fn named(&self) -> bool {
        matches!(self.symbol.as_deref(), Some("IBM" | "SAP" | "AMD")) && self.price > Some(250.0)
    }
}

struct Trades {
    symbol: StringViewArray,
    quantity: Int32Array,
    price: Float64Array,
    side: Int32Array,
}

impl Trades {
    fn big(&self) -> BooleanArray {
        cmp::gt_eq(&self.quantity, &Int32Array::new_scalar(10000)).unwrap()
    }

    fn compound(&self) -> BooleanArray {
        let value = mul_wrapping(&self.price, &self.quantity.unary::<_, Float64Type>(f64::from));
        let large = cmp::gt(&value.unwrap(), &Float64Array::new_scalar(1e6)).unwrap();
        let many = cmp::gt_eq(&self.quantity, &Int32Array::new_scalar(100)).unwrap();
        let buying = cmp::eq(&self.side, &Int32Array::new_scalar(1)).unwrap();
        let cheap = cmp::lt(&self.price, &Float64Array::new_scalar(20.0)).unwrap();
        or_kleene(&and_kleene(&large, &many).unwrap(), &and_kleene(&buying, &cheap).unwrap())
            .unwrap()
    }

    fn named(&self) -> BooleanArray {
        let is = |name| cmp::eq(&self.symbol, &StringViewArray::new_scalar(name)).unwrap();
        let listed =
            ["IBM", "SAP", "AMD"].map(is).into_iter().reduce(|a, b| or_kleene(&a, &b).unwrap());
        let dear = cmp::gt(&self.price, &Float64Array::new_scalar(250.0)).unwrap();
        and_kleene(&listed.unwrap(), &dear).unwrap()
    }

    /// A mask for each predicate, of the events that it is the first to take.
    fn ports(&self, predicates: &[fn(&Trades) -> BooleanArray]) -> Vec<BooleanArray> {
        let mut masks: Vec<BooleanArray> = Vec::new();
        for predicate in predicates {
            let mask = predicate(self);
            let mask =
                mask.nulls().map_or(mask.clone(), |valid| (mask.values() & valid.inner()).into());
            masks.push(masks.iter().fold(mask, |mask, earlier| and_not(&mask, earlier).unwrap()));
        }
        masks
    }
}

fn time(peer: &str, events: usize, mut pass: impl FnMut()) {
    let end = Instant::now() + REPETITION;
    let seconds = (0..).take_while(|_| Instant::now() < end).map(|_| {
        let start = Instant::now();
        pass();
        start.elapsed().as_secs_f64()
    });
    let nanos = seconds.fold(f64::MAX, f64::min) * 1e9 / events as f64;
    println!(r#"{{"{peer}":{nanos:.4}}}"#);
}

/// Times the closure and the kernels, and returns the events.
fn compare(
    folder: &str,
    port: impl Fn(&Trade) -> usize,
    predicates: &[fn(&Trades) -> BooleanArray],
) -> Vec<Trades> {
    let read = |name| std::fs::read_to_string(format!("{folder}/{name}")).unwrap();
    let trade = |line: &str| {
        let cells: Vec<&str> = line.split(',').collect();
        let symbol = Some(cells[0].to_owned()).filter(|symbol| !symbol.is_empty());
        Trade {
            symbol,
            quantity: cells[1].parse().ok(),
            price: cells[2].parse().ok(),
            side: cells[3].parse().ok(),
        }
    };
    let trades: Vec<Trade> = read("events.csv").lines().skip(1).map(trade).collect();
    let columns = |trades: &[Trade]| Trades {
        symbol: trades.iter().map(|trade| trade.symbol.as_deref()).collect(),
        quantity: trades.iter().map(|trade| trade.quantity).collect(),
        price: trades.iter().map(|trade| trade.price).collect(),
        side: trades.iter().map(|trade| trade.side).collect(),
    };
    let batches: Vec<Trades> = trades.chunks(BATCH).map(columns).collect();

    let masks: Vec<_> = batches.iter().map(|batch| batch.ports(predicates)).collect();
    for (at, expected) in read("expected.jsonl").lines().enumerate() {
        let first = masks[at / BATCH].iter().position(|mask| mask.value(at % BATCH));
        for found in [port(&trades[at]), first.unwrap_or(predicates.len()) + 1] {
            assert_eq!(format!("[{found}]"), expected, "event {}", at + 1);
        }
    }
    time("by hand", trades.len(), || {
        trades.iter().for_each(|trade| _ = black_box(port(black_box(trade))));
    });
    time("arrow-rs", trades.len(), || {
        batches.iter().for_each(|batch| _ = black_box(batch.ports(predicates)));
    });
    batches
}

fn time_fused(batches: &[Trades]) {
    let mut mask = [0; BATCH / 64];
    for batch in batches {
        fused::at_least(&batch.quantity, 10000, &mut mask);
        let expected = &batch.ports(&[Trades::big])[0];
        for (at, is_big) in expected.values().iter().enumerate() {
            assert_eq!(mask[at / 64] >> (at % 64) & 1 == 1, is_big);
        }
    }
    time("fused", batches.iter().map(|batch| batch.quantity.len()).sum(), || {
        for batch in batches {
            fused::at_least(&batch.quantity, 10000, &mut mask);
            black_box(&mut mask);
        }
    });
}

fn main() {
    let [_, name, folder] = &std::env::args().collect::<Vec<_>>()[..] else {
        panic!("give the name and the folder of a trades workload")
    };
    let first = |passes: bool| if passes { 1 } else { 2 };
    if name.starts_with("trades-simple") {
        time_fused(&compare(folder, |trade| first(trade.big()), &[Trades::big]));
    } else if name.starts_with("trades-compound") {
        compare(folder, |trade| first(trade.compound()), &[Trades::compound]);
    } else {
        let port = |trade: &Trade| match () {
            _ if trade.named() => 1,
            _ if trade.big() => 2,
            _ => 2 + first(trade.compound()),
        };
        compare(folder, port, &[Trades::named, Trades::big, Trades::compound]);
    }
}
