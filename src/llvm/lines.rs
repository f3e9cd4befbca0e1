//! The lines of a module's debug locations.

use hashbrown::HashMap;

pub struct LineTable<'a>(HashMap<&'a str, &'a str>);

impl<'a> LineTable<'a> {
    /// `text` is IR as LLVM prints it.
    pub fn new(text: &'a str) -> Self {
        Self(
            text.lines()
                .filter(|line| line.starts_with('!'))
                .filter_map(|line| line.split_once(" = "))
                .collect(),
        )
    }

    /// The line of a location, given by its number, as in `!12`, or in full. It is 0 if there is none.
    pub fn line(&self, location: &str) -> u32 {
        let node = self.0.get(location).unwrap_or(&location);
        let number = node.split_once("!DILocation(line: ").and_then(|(_, rest)| rest.split(',').next());
        number.and_then(|number| number.parse().ok()).unwrap_or(0)
    }

    /// The text of any numbered metadata.
    pub fn node(&self, number: &str) -> Option<&'a str> {
        self.0.get(number).copied()
    }
}
