//! How points and ranges lie to one another, and ranges that are given as text.

use rowmatch_grammar::Id;
use rowmatch_grammar::feel::{self, Syntax, Tree};
use rowmatch_ir::Comparison::{self, Equal, Greater, GreaterOrEqual, Less, LessOrEqual};
use rowmatch_ir::{Expr, Value};

use super::Body::{self, Items};
use crate::check::feel::item::Item;
use crate::check::feel::{Checked, Checker};
use crate::check::mismatch::Mismatch;
use Side::{End, Start};

pub const BEFORE: Body = Items(|c, a| c.relate(a, &[(End, Less, Start)]));
pub const AFTER: Body = Items(|c, a| c.relate(a, &[(Start, Greater, End)]));
pub const MEETS: Body = Items(|c, a| c.relate(a, &[(End, Equal, Start)]));
pub const MET_BY: Body = Items(|c, a| c.relate(a, &[(Start, Equal, End)]));
pub const OVERLAPS: Body =
    Items(|c, a| c.relate(a, &[(End, GreaterOrEqual, Start), (Start, LessOrEqual, End)]));
pub const OVERLAPS_BEFORE: Body = Items(|c, a| {
    c.relate(a, &[(Start, Less, Start), (End, GreaterOrEqual, Start), (End, LessOrEqual, End)])
});
pub const OVERLAPS_AFTER: Body = Items(|c, a| {
    c.relate(a, &[(Start, Greater, Start), (Start, LessOrEqual, End), (End, GreaterOrEqual, End)])
});
pub const FINISHES: Body =
    Items(|c, a| c.relate(a, &[(End, Equal, End), (Start, GreaterOrEqual, Start)]));
pub const FINISHED_BY: Body =
    Items(|c, a| c.relate(a, &[(End, Equal, End), (Start, LessOrEqual, Start)]));
pub const INCLUDES: Body =
    Items(|c, a| c.relate(a, &[(Start, LessOrEqual, Start), (End, GreaterOrEqual, End)]));
pub const DURING: Body =
    Items(|c, a| c.relate(a, &[(Start, GreaterOrEqual, Start), (End, LessOrEqual, End)]));
pub const STARTS: Body =
    Items(|c, a| c.relate(a, &[(Start, Equal, Start), (End, LessOrEqual, End)]));
pub const STARTED_BY: Body =
    Items(|c, a| c.relate(a, &[(Start, Equal, Start), (End, GreaterOrEqual, End)]));
pub const COINCIDES: Body = Items(|c, a| c.relate(a, &[(Start, Equal, Start), (End, Equal, End)]));

#[derive(Clone, Copy)]
enum Side {
    Start,
    End,
}

impl Checker<'_> {
    /// Whether the sides of two points or ranges compare as all of `tests` say.
    ///
    /// An end that is left out counts as lying just inside its value.
    fn relate(&mut self, operands: &[Item], tests: &[(Side, Comparison, Side)]) -> Checked {
        let (mut values, mut shifts) = (Vec::new(), Vec::new());
        for operand in operands {
            match operand {
                Item::Range([start, end]) => {
                    values.extend([start.value, end.value].map(Item::from));
                    shifts.extend([i8::from(!start.is_included), -i8::from(!end.is_included)]);
                }
                Item::Test(..) => {
                    return Err(Mismatch::new("this function needs both ends of a range"));
                }
                point => {
                    values.extend([self.expr(point)?; 2].map(Item::from));
                    shifts.extend([0; 2]);
                }
            }
        }
        self.strictly(&values, |this, values| {
            let compare = |&(own, how, other): &(Side, Comparison, Side)| {
                let (a, b) = (own as usize, 2 + other as usize);
                let passes_tie = how.accepts(Some(shifts[a].cmp(&shifts[b])));
                let how = match how {
                    Less | LessOrEqual => {
                        if passes_tie {
                            LessOrEqual
                        } else {
                            Less
                        }
                    }
                    Greater | GreaterOrEqual => {
                        if passes_tie {
                            GreaterOrEqual
                        } else {
                            Greater
                        }
                    }
                    _ if passes_tie => Equal,
                    _ => return Ok(this.build.program.bool(false)),
                };
                this.order(how, values[a], values[b])
            };
            let tests: Vec<Expr> = tests.iter().map(compare).collect::<Checked<_>>()?;
            let all = this.build.program.all(tests);
            Ok(this.sharing(values, all))
        })
    }

    /// `range("[1..5)")`, whose ends are literals.
    pub(super) fn read_range(&mut self, text: &Item) -> Checked {
        let Some(Value::String(text)) = self.constant(text) else {
            return Err(Mismatch::new("`range` needs a constant, as the text decides its type"));
        };
        let text = text.to_owned();
        let invalid = || {
            Mismatch::new(format!("`{text}` is not a range of two literals"))
                .with_help("write it like `[1..5)`")
        };
        let tree = feel::parse(&text, &|_| false).map_err(|_| invalid())?;
        match tree.syntax(tree.root()) {
            Syntax::Range(ends, _) if ends.iter().all(|&end| is_literal(&tree, end)) => {
                let mut checker = Checker::new(&text, &tree, self.scope, self.build.program);
                checker.check(tree.root()).map_err(|_| invalid())
            }
            _ => Err(invalid()),
        }
    }
}

fn is_literal(tree: &Tree, id: Id) -> bool {
    let is_plain =
        |id| matches!(tree.syntax(id), Syntax::Literal(it) if !matches!(it, feel::Literal::Null));
    match tree.syntax(id) {
        Syntax::Negation(number) => is_plain(*number),
        Syntax::Call(function, arguments) => {
            matches!((tree.syntax(*function), &arguments[..]), (Syntax::Name(name), [text])
                if ["date", "time", "date and time", "duration"].contains(&&*name.text) && is_plain(text.value))
        }
        _ => is_plain(id),
    }
}
