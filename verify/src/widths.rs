//! Unknown widths, related by "equal" and "twice": a union-find whose edges carry a shift.

use crate::{MAX_WIDTH, Width};

/// The width of `class`, doubled `shift` times.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Unknown {
    class: usize,
    shift: i32,
}

impl Unknown {
    pub fn doubled(self) -> Unknown {
        Unknown { shift: self.shift + 1, ..self }
    }
}

#[derive(Clone, Copy)]
enum Class {
    Open,
    Known(Width),
    Like(Unknown),
}

#[derive(Default)]
pub(crate) struct Widths {
    classes: Vec<Class>,
}

/// `width` doubled `shift` times, if that is a width.
fn scale(width: Width, shift: i32) -> Option<Width> {
    let factor = 1u8.checked_shl(shift.unsigned_abs())?;
    match shift {
        0.. => width.checked_mul(factor).filter(|&scaled| scaled <= MAX_WIDTH),
        _ => width.is_multiple_of(factor).then_some(width / factor),
    }
}

impl Widths {
    pub fn fresh(&mut self, width: Option<Width>) -> Unknown {
        self.classes.push(width.map_or(Class::Open, Class::Known));
        Unknown { class: self.classes.len() - 1, shift: 0 }
    }

    fn root(&self, mut unknown: Unknown) -> Unknown {
        while let Class::Like(next) = self.classes[unknown.class] {
            unknown = Unknown { class: next.class, shift: unknown.shift + next.shift };
        }
        unknown
    }

    pub fn is_open(&self, unknown: Unknown) -> bool {
        matches!(self.classes[self.root(unknown).class], Class::Open)
    }

    /// `None` while it is open, and when it comes out fractional or too large.
    pub fn get(&self, unknown: Unknown) -> Option<Width> {
        let root = self.root(unknown);
        match self.classes[root.class] {
            Class::Known(width) => scale(width, root.shift),
            _ => None,
        }
    }

    /// Makes two widths equal, or returns false if they cannot be.
    pub fn unify(&mut self, a: Unknown, b: Unknown) -> bool {
        let (a, b) = (self.root(a), self.root(b));
        let like = |from: Unknown, to: Unknown| Class::Like(Unknown { shift: to.shift - from.shift, ..to });
        match (self.classes[a.class], self.classes[b.class]) {
            _ if a.class == b.class => return a.shift == b.shift,
            (Class::Open, _) => self.classes[a.class] = like(a, b),
            (_, Class::Open) => self.classes[b.class] = like(b, a),
            _ => return self.get(a) == self.get(b),
        }
        true
    }
}
