//! Keeps the two halves of a register together through a join.
//!
//! LLVM often carries a vector of 16-bit lanes as one phi for each lane. That takes twice the
//! registers, a shift before the join and a pack after it.

use crate::flow::Flow;
use crate::graph::{Facts, Graph};
use crate::skeleton::{Phi, Skeleton};

/// Adds a 32-bit phi for each two phis that receive the halves of one value, and says that they are its halves.
pub fn pair_phis(skeleton: &mut Skeleton, graph: &mut Graph, flow: &Flow) {
    let words = &graph.book().words;
    let mut single: Vec<_> = (0..skeleton.phis.len())
        .filter(|&index| {
            let phi = &skeleton.phis[index];
            graph[phi.class].width == 16 && phi.incoming.iter().all(|input| input.1.is_some())
        })
        .collect();
    single.sort_by_key(|&index| skeleton.phis[index].block);
    let mut paired = vec![false; skeleton.phis.len()];
    for &high in &single {
        let phi = &skeleton.phis[high];
        let partner = phi.incoming.iter().enumerate().find_map(|(edge, &(_, input))| {
            let mut halves =
                graph.operands(input?, words.hi).filter_map(|whole| graph.lookup(words.trunc, 16, whole));
            halves.find_map(|half| {
                single.iter().copied().find(|&low| {
                    let other = &skeleton.phis[low];
                    let receives = || other.incoming[edge].1.is_some_and(|input| graph.find(input) == half);
                    low != high && !paired[low] && other.block == phi.block && receives()
                })
            })
        });
        let Some(low) = partner.filter(|_| !paired[high]) else { continue };
        (paired[low], paired[high]) = (true, true);
        let (block, halves) = (phi.block, [phi, &skeleton.phis[low]]);
        let incoming =
            halves[0].incoming.iter().zip(&halves[1].incoming).map(|(&(from, high), &(_, low))| {
                graph.work_at(flow[from].end);
                (from, high.zip(low).map(|(high, low)| graph.apply(words.concat, 32, &[high, low])))
            });
        let incoming = incoming.collect();
        graph.work_at(flow[block].start);
        let class = graph.leaf(32, halves.iter().all(|half| graph[half.class].uniform), Facts::default());
        graph.define_halves(class, halves.map(|half| half.class));
        skeleton.phis.push(Phi { block, class, incoming, whole_wave: false });
    }
}
