//! Puts idle threads to use on the windows whose turn is next.
//!
//! What a window may spend depends on those before it, so they are taken in order. But most have no answer,
//! and that can be found out ahead. An attempt is skipped only if the very same one has failed, and it is
//! charged all the same, so the findings do not depend on the number of threads.

use std::sync::Arc;

use rayon::prelude::*;

use super::window::Window;
use super::{Code, Search};
use crate::extract::Cost;

/// A search for one instruction is short, so each thread gets several.
const SHORT_ONES: usize = 4;

impl Search<'_, '_> {
    /// Says how many of the windows it has looked at. `bound_of` is `None` for one that will be skipped.
    pub(super) fn scout(
        &mut self,
        code: &Code,
        windows: &[&Window],
        length: usize,
        share: u64,
        bound_of: impl Fn(&Window) -> Option<Cost>,
    ) -> usize {
        let others = Arc::strong_count(&self.ticket) - 2;
        let threads = rayon::current_num_threads().saturating_sub(others);
        if threads <= 1 || self.proofs == 0 {
            return windows.len();
        }
        let (mut tasks, wanted) = (Vec::new(), threads * if length == 1 { SHORT_ONES } else { 1 });
        let last = windows.iter().position(|window| {
            let task = bound_of(window).and_then(|bound| {
                let attempt = self.attempt(length, bound, self.saving(code, window, length, bound)?, share);
                let (shape, leaves) = window.shape(code)?;
                let is_known = self.solved.get(&shape).is_some_and(|it| it.searched.contains_key(&length))
                    || tasks.iter().any(|((other, _), _)| *other == shape);
                let meaning = (!is_known).then(|| window.meaning(code, &shape, &leaves))??;
                Some(((shape, attempt), meaning))
            });
            tasks.extend(task);
            tasks.len() == wanted
        });
        let (book, instructions) = (self.book, self.instructions);
        let fruitless = tasks.into_par_iter().with_max_len(1).filter_map(|(key, meaning)| {
            let mut synthesis = instructions.synthesis(book, &meaning, &[])?;
            synthesis.run(length, key.1.bound, key.1.gates).is_none().then(|| (key, synthesis.work()))
        });
        self.fruitless = fruitless.collect::<Vec<_>>().into_iter().collect();
        last.map_or(windows.len(), |last| last + 1)
    }
}
