use super::*;

const MOST: &str = "99999999999999999999999999999999999999";

fn decimal(text: &str) -> Decimal {
    text.parse().unwrap()
}

fn shown(result: Result<Decimal, Fault>) -> String {
    result.map_or_else(|fault| format!("{:?}", fault.kind()), |value| value.to_string())
}

#[test]
fn reading_never_rounds() {
    for (text, value) in [
        ("+1.50", "1.50"),
        ("-.5", "-0.5"),
        ("5.", "5"),
        ("1E+3", "1000"),
        ("12e-4", "0.0012"),
        ("-0.00", "0.00"),
        ("0e5", "0"),
        (MOST, MOST),
        ("-3.141592653589793e-25", "-0.0000000000000000000000003141592653589793"),
        ("1e-401", "Overflow"),
        ("1.00000000000000000000000000000000000001", "Overflow"),
        ("", "Argument"),
        (".", "Argument"),
        ("1e", "Argument"),
        ("1,5", "Argument"),
        ("--1", "Argument"),
        ("NaN", "Argument"),
    ] {
        assert_eq!(shown(text.parse()), value, "{text}");
    }
    assert_eq!(decimal(&format!("-{MOST}e38")).to_string().len(), 77);
}

#[test]
fn short_decimals_are_read_as_any_other() {
    for sign in ["", "-"] {
        for digits in
            ["0", "0.00", "007", ".5", "5.", "1179.31", &MOST[..18], ".000000000000000001"]
        {
            let text = format!("{sign}{digits}");
            assert_eq!(Decimal::from_short(&text), Some(decimal(&format!("{text}e0"))), "{text}");
        }
    }
    for text in ["", "-", ".", "1.2.3", "--1", "1-", "1e3", "1,5", " 1", &MOST[..19]] {
        assert_eq!(Decimal::from_short(text), None, "{text}");
    }
}

#[test]
fn arithmetic_is_exact_or_fails() {
    for (a, operator, b, result) in [
        ("0.1", '+', "0.2", "0.3"),
        ("1.50", '-', "2", "-0.50"),
        ("19.99", '*', "3", "59.97"),
        (MOST, '+', "2", "Overflow"),
        ("1e30", '+', "1e-30", "Overflow"),
        ("1e-201", '*', "1e-200", "Overflow"),
        ("1", '+', "1e-300", "Overflow"),
        ("3e-300", '/', "2e-300", "1.500000000000000000"),
        ("5", '/', "2", "2.5"),
        ("1.00", '/', "4", "0.25"),
        ("6.00", '/', "2", "3.00"),
        ("-2", '/', "3", "-0.666666666666666667"),
        ("1e-18", '/', "2", "0.000000000000000000"),
        ("3e-18", '/', "2", "0.000000000000000002"),
        ("1e25", '/', "3", "3333333333333333333333333.3333333333333"),
        (MOST, '/', "1.0000000000000000000000000000000000000", MOST),
        (MOST, '/', "0.7", "Overflow"),
        ("1", '/', "0.0", "DivisionByZero"),
        ("-7.5", '%', "2", "-1.5"),
        ("1", '%', "0", "DivisionByZero"),
    ] {
        let operation = match operator {
            '+' => Decimal::plus,
            '-' => Decimal::minus,
            '*' => Decimal::times,
            '/' => Decimal::divided_by,
            _ => Decimal::remainder,
        };
        assert_eq!(shown(operation(decimal(a), decimal(b))), result, "{a} {operator} {b}");
    }
    assert_eq!(shown(decimal("1").divided_exactly(decimal("8"))), "0.125");
    assert_eq!(shown(decimal("1").divided_exactly(decimal("3"))), "Arithmetic");
}

#[test]
fn each_rounding_mode() {
    use Rounding::*;
    for (how, results) in [
        (Up, "3 2 -2 -3"),
        (Down, "2 1 -1 -2"),
        (Ceiling, "3 2 -1 -2"),
        (Floor, "2 1 -2 -3"),
        (HalfUp, "3 2 -1 -3"),
        (HalfDown, "2 1 -1 -2"),
        (HalfEven, "2 2 -1 -2"),
    ] {
        let rounded =
            ["2.5", "1.5", "-1.1", "-2.5"].map(|text| shown(decimal(text).rounded(0, how)));
        assert_eq!(rounded.join(" "), results, "{how:?}");
    }
    assert_eq!(shown(decimal("1.005").rounded(2, HalfUp)), "1.01");
    assert_eq!(shown(decimal(MOST).rounded(1, HalfUp)), "Overflow");
}

#[test]
fn order_ignores_scale_even_at_the_extremes() {
    let (least, most) = (format!("-{MOST}e38"), format!("{MOST}e38"));
    let ascending =
        [&*least, "-1", "-1e-38", "-1e-400", "0.00", "1e-400", "1e-38", "0.99", "1.0", MOST, &most]
            .map(decimal);
    for (i, a) in ascending.iter().enumerate() {
        for (j, b) in ascending.iter().enumerate() {
            assert_eq!(a.compare(*b), i.cmp(&j), "{a} and {b}");
        }
    }
    assert!(decimal("1.0").compare(decimal("1.000")).is_eq());
}

#[test]
fn doubles_go_through_their_printed_form() {
    for value in [0.1, -1.5, 1e21, 0.30000000000000004, 9007199254740992.0, 1e-7] {
        assert_eq!(Decimal::from_double(value).unwrap().to_double(), value);
    }
    assert_eq!(shown(Decimal::from_double(0.1)), "0.1");
    assert_eq!(shown(Decimal::from_double(f64::NAN)), "Arithmetic");
}

#[test]
fn a_short_double_is_the_decimal_that_it_prints_as() {
    for (value, text) in [(0.1, "0.1"), (-19.99, "-19.99"), (10.0, "10.0"), (1e-6, "0.000001")] {
        assert_eq!(Decimal::from_short_double(value).unwrap().to_string(), text);
    }
    for value in [0.1 + 0.2, 1e-7, 1e9, f64::NAN, f64::INFINITY] {
        assert!(Decimal::from_short_double(value).is_none(), "{value}");
    }
}

#[test]
fn powers_of_ten_and_lengths() {
    for digits in 0..77 {
        let power = I256::new(10).pow(digits as u32);
        assert_eq!((scaled(1, digits), scaled(-3, digits)), (power, -3 * power));
        assert_eq!((length(power), length(5 * power)), (digits + 1, digits + 1));
        assert!(digits == 0 || length(power - 1) == digits);
    }
    for bits in 0..255 {
        for number in [I256::ONE << bits, I256::MAX >> bits] {
            assert_eq!(length(number) as usize, number.to_string().len());
        }
    }
    assert_eq!([scaled(6, 76), scaled(-2, 77), scaled(0, 99)], [I256::MAX, -I256::MAX, I256::ZERO]);
}
