//! Decides small conditions with binary decision diagrams.
//!
//! Most windows are a few additions, comparisons and bit operations. With the bits of their variables
//! interleaved, these have small diagrams, where Z3 takes milliseconds to start and long to follow a carry.

use eggsel_verify::{Op, Primitive, Program, Term};
use hashbrown::HashMap;

type Node = u32;
const FALSE: Node = 0;
const TRUE: Node = 1;
/// The place in which a bit counts, and its variable's step. The highest is tested first.
type Level = (i32, u32);
/// From the low bit up.
type Word = Vec<Node>;

struct Diagrams {
    /// How many choices may be made.
    limit: usize,
    /// What each node tests, and its children for 0 and 1.
    nodes: Vec<(Option<Level>, [Node; 2])>,
    numbers: HashMap<(Level, [Node; 2]), Node>,
    choices: HashMap<[Node; 3], Node>,
}

/// Whether `condition` can be 1, if that is found out within `limit` steps, and how many it took.
pub fn is_possible(condition: &Program, limit: usize) -> (Option<bool>, u64) {
    let nodes = vec![(None, [FALSE; 2]), (None, [TRUE; 2])];
    let mut diagrams = Diagrams { limit, nodes, numbers: HashMap::new(), choices: HashMap::new() };
    (diagrams.decide(condition), diagrams.choices.len() as u64)
}

/// For each step, the place in which its low bit counts. Bits that meet in a sum or a comparison should be
/// neighbours, and what chooses between words should come before them.
fn places(condition: &Program) -> Vec<i32> {
    const FIRST: i32 = 1000;
    let steps = condition.steps();
    let mut places = vec![None; steps.len()];
    for (index, step) in steps.iter().enumerate().rev() {
        let (own, last) =
            (places[index].unwrap_or(FIRST), step.operands.last().map(|last| &steps[last.index()]));
        for (position, operand) in step.operands.iter().enumerate() {
            let place = match (step.op, position, last.map(|last| (last.op, i32::from(last.width)))) {
                (Op::Primitive(Primitive::Select), 0, _) => FIRST,
                (Op::Primitive(Primitive::Shl | Primitive::Lshr | Primitive::Ashr), 1, _) => FIRST,
                (
                    Op::Primitive(Primitive::Eq | Primitive::Ult | Primitive::Slt),
                    _,
                    Some((_, width @ 2..)),
                ) => -width,
                (Op::Primitive(Primitive::Concat), 0, Some((_, low))) => own + low,
                (Op::Primitive(Primitive::Hi), ..) => own - i32::from(step.width),
                (Op::Primitive(Primitive::Shl), _, Some((Op::Constant(amount), _))) => {
                    own + i32::from(amount as u8)
                }
                (Op::Primitive(Primitive::Lshr | Primitive::Ashr), _, Some((Op::Constant(amount), _))) => {
                    own - i32::from(amount as u8)
                }
                _ => own,
            };
            let known: &mut Option<i32> = &mut places[operand.index()];
            // The widest comparison decides, as it has the most bits to keep side by side.
            *known = Some(known.map_or(place, |known| known.min(place)));
        }
    }
    places.into_iter().map(|place| place.unwrap_or(FIRST)).collect()
}

impl Diagrams {
    fn decide(&mut self, condition: &Program) -> Option<bool> {
        let (mut words, mut is_exact) = (Vec::<Word>::new(), true);
        for ((step, number), start) in condition.steps().iter().zip(0..).zip(places(condition)) {
            let operands: Vec<_> = step.operands.iter().map(|operand| &words[operand.index()][..]).collect();
            let word = match self.word(step, &operands) {
                Some(word) => word,
                None if self.choices.len() >= self.limit => return None,
                // What has no small diagram is a variable, which can only make more seem possible.
                None => {
                    is_exact &= matches!(step.op, Op::Variable(_));
                    (start..start + i32::from(step.width))
                        .map(|place| self.node((place, number), [FALSE, TRUE]))
                        .collect()
                }
            };
            words.push(word);
        }
        let is_possible = words.last()?[0] != FALSE;
        (is_exact || !is_possible).then_some(is_possible)
    }

    fn node(&mut self, level: Level, children: [Node; 2]) -> Node {
        if children[0] == children[1] {
            return children[0];
        }
        *self.numbers.entry((level, children)).or_insert_with(|| {
            self.nodes.push((Some(level), children));
            self.nodes.len() as Node - 1
        })
    }

    /// `None` when the limit is reached.
    fn choose(&mut self, test: Node, yes: Node, no: Node) -> Option<Node> {
        let all = [test, yes, no];
        match all {
            [TRUE, ..] => return Some(yes),
            [FALSE, ..] => return Some(no),
            [_, TRUE, FALSE] => return Some(test),
            _ if yes == no => return Some(yes),
            _ => {}
        }
        if let Some(&known) = self.choices.get(&all) {
            return Some(known);
        }
        let parts = all.map(|node| self.nodes[node as usize]);
        let level =
            parts.iter().filter_map(|part| part.0).max().filter(|_| self.choices.len() < self.limit)?;
        let mut child = |bit: usize| {
            let [test, yes, no] = [0, 1, 2]
                .map(|index| if parts[index].0 == Some(level) { parts[index].1[bit] } else { all[index] });
            self.choose(test, yes, no)
        };
        let children = [child(0)?, child(1)?];
        let node = self.node(level, children);
        self.choices.insert(all, node);
        Some(node)
    }

    fn not(&mut self, a: Node) -> Option<Node> {
        self.choose(a, FALSE, TRUE)
    }

    fn xor(&mut self, a: Node, b: Node) -> Option<Node> {
        let opposite = self.not(b)?;
        self.choose(a, opposite, b)
    }

    fn each(
        &mut self,
        a: &[Node],
        b: &[Node],
        bit: impl Fn(&mut Self, Node, Node) -> Option<Node>,
    ) -> Option<Word> {
        a.iter().zip(b).map(|(&a, &b)| bit(self, a, b)).collect()
    }

    /// With `subtracts`, the carry is a borrow.
    fn add(&mut self, a: &[Node], b: &[Node], subtracts: bool) -> Option<Word> {
        let mut carry = FALSE;
        let mut bit = |(&a, &b)| {
            let differ = self.xor(a, b)?;
            let sum = self.xor(differ, carry)?;
            carry = if subtracts { self.choose(differ, b, carry) } else { self.choose(differ, carry, b) }?;
            Some(sum)
        };
        a.iter().zip(b).map(&mut bit).collect()
    }

    fn shift(&mut self, primitive: Primitive, x: &[Node], amount: &[Node]) -> Option<Word> {
        let fill = if primitive == Primitive::Ashr { x[x.len() - 1] } else { FALSE };
        amount.iter().zip(0..).try_fold(x.to_vec(), |x, (&bit, place)| {
            let distance = 1 << place.min(8);
            let from = |index: usize| {
                if primitive == Primitive::Shl { index.checked_sub(distance) } else { Some(index + distance) }
            };
            (0..x.len())
                .map(|index| {
                    self.choose(
                        bit,
                        from(index).and_then(|from| x.get(from).copied()).unwrap_or(fill),
                        x[index],
                    )
                })
                .collect()
        })
    }

    fn word(&mut self, step: &Term, operands: &[&[Node]]) -> Option<Word> {
        use Primitive::*;
        let width = usize::from(step.width);
        let primitive = match step.op {
            Op::Constant(value) => return Some((0..width).map(|bit| (value >> bit & 1) as Node).collect()),
            Op::Primitive(primitive) => primitive,
            _ => return None,
        };
        let extended =
            |x: &[Node], fill| x.iter().copied().chain(std::iter::repeat(fill)).take(width).collect();
        match (primitive, operands) {
            (Trunc | Zext | Resize, [x]) => Some(extended(x, FALSE)),
            (Sext, [x]) => Some(extended(x, x[x.len() - 1])),
            (Hi, [x]) => Some(x[x.len() - width..].to_vec()),
            (Concat, [high, low]) => Some([*low, *high].concat()),
            (Bitreverse, [x]) => Some(x.iter().rev().copied().collect()),
            (Ctlz, [x]) => {
                let number =
                    |value: usize| (0..width).map(move |bit| value.unbounded_shr(bit as u32) as Node & 1);
                (0..width).try_fold(number(width).collect(), |below: Word, bit| {
                    number(width - 1 - bit)
                        .zip(below)
                        .map(|(own, below)| self.choose(x[bit], own, below))
                        .collect()
                })
            }
            (Not, [x]) => x.iter().map(|&bit| self.not(bit)).collect(),
            (And, [a, b]) => self.each(a, b, |all, a, b| all.choose(a, b, FALSE)),
            (Or, [a, b]) => self.each(a, b, |all, a, b| all.choose(a, TRUE, b)),
            (Xor, [a, b]) => self.each(a, b, Self::xor),
            (Select, [test, a, b]) => self.each(a, b, |all, a, b| all.choose(test[0], a, b)),
            (Add | Sub, [a, b]) => self.add(a, b, primitive == Sub),
            (Mul, [a, b]) if b.iter().all(|&bit| bit <= TRUE) => {
                (0..width).filter(|&bit| b[bit] == TRUE).try_fold(vec![FALSE; width], |sum, bit| {
                    self.add(&sum, &[&vec![FALSE; bit], &a[..width - bit]].concat(), false)
                })
            }
            (Shl | Lshr | Ashr, [x, amount]) => self.shift(primitive, x, amount),
            // The highest bit in which they differ decides.
            (Eq | Ult | Slt, [a, b]) => {
                let decided = (0..a.len()).try_fold((primitive == Eq).into(), |below, bit| {
                    let differ = self.xor(a[bit], b[bit])?;
                    let result = match primitive {
                        Eq => FALSE,
                        Slt if bit == a.len() - 1 => a[bit],
                        _ => b[bit],
                    };
                    self.choose(differ, result, below)
                });
                Some(vec![decided?])
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use eggsel_verify::Primitive::*;
    use eggsel_verify::{Op, Terms};

    #[test]
    fn they_agree_with_trying_every_value() {
        let (mut random, mut impossible) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..3000 {
            let mut terms = Terms::default();
            let mut words =
                vec![terms.variable(0, 4), terms.variable(1, 4), terms.constant(random.u128(..), 4)];
            for _ in 0..6 {
                let [a, b, c] = [(); 3].map(|()| words[random.usize(..words.len())]);
                let primitive = random
                    .choice([
                        Add, Sub, And, Or, Xor, Shl, Lshr, Ashr, Mul, Eq, Ult, Slt, Not, Bitreverse, Ctlz,
                        Concat,
                    ])
                    .unwrap();
                words.push(match primitive {
                    Not | Bitreverse | Ctlz => terms.primitive(primitive, &[a]),
                    Mul => terms.primitive(Mul, &[a, words[2]]),
                    Eq | Ult | Slt => {
                        let test = terms.primitive(primitive, &[a, b]);
                        terms.primitive(Select, &[test, b, c])
                    }
                    Concat => {
                        let short = terms.resize(a, 2);
                        let wide = terms.primitive(Concat, &[short, b]);
                        let long =
                            terms.make(Op::Primitive(if random.bool() { Sext } else { Zext }), 8, &[wide]);
                        let shifted = terms.primitive(Add, &[long, long]);
                        terms.primitive(Hi, &[shifted])
                    }
                    _ => terms.primitive(primitive, &[a, b]),
                });
            }
            let wanted = terms.constant(random.u128(..), 4);
            let condition = terms.primitive(Eq, &[words[words.len() - 1], wanted]);
            let program = terms.program(condition);
            let expected =
                (0..256).any(|all| program.evaluate(|number| Some(all >> (4 * number)), &[]) == Some(1));
            assert_eq!(super::is_possible(&program, usize::MAX).0, Some(expected), "{program:?}");
            impossible += u32::from(!expected);
        }
        assert!((500..2500).contains(&impossible), "{impossible}");
    }
}
