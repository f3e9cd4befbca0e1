//! Holds the extractor to brute force on small random graphs, and to Z3 on larger ones.

use eggsel::extract::{Budget, Choice, Cost, Infeasible, ItemId, Problem, greedy, solve};
use fastrand::Rng;
use z3::ast::{Bool, Int};
use z3::{Optimize, SatResult};

/// A graph with sharing, ties, zero costs, cycles, carries and items that cannot be had.
fn random_problem(rng: &mut Rng, size: u32) -> Problem {
    let costs: &[Cost] = [&[0, 1, 1, 2][..], &[0, 0, 500, 501, 1000, 1007, 4000]][rng.usize(..2)];
    let (backward, carrying) = (rng.u32(..5), rng.u32(..4));
    let choice = |rng: &mut Rng, item: u32| {
        let mut choice = Choice { cost: costs[rng.usize(..costs.len())], ..Choice::default() };
        for _ in 0..rng.u32(..4) {
            if rng.u32(..10) < carrying {
                choice.carries.push(ItemId(rng.u32(..size)));
            } else if rng.u32(..10) < backward {
                choice.needs.push(ItemId(rng.u32(..size)));
            } else if item + 1 < size {
                choice.needs.push(ItemId(rng.u32(item + 1..size)));
            }
        }
        choice
    };
    let items = (0..size).map(|item| {
        let count = if rng.u32(..20) == 0 { 0 } else { rng.u32(1..5) };
        (0..count).map(|_| choice(rng, item)).collect()
    });
    let items = items.collect();
    Problem { items, roots: (0..rng.u32(1..4)).map(|_| ItemId(rng.u32(..=size / 2))).collect() }
}

/// Tries every choice for each wanted item in turn.
fn brute_force(problem: &Problem, picks: &mut [Option<u32>], wanted: &[ItemId]) -> Option<Cost> {
    let Some((item, rest)) = wanted.split_first() else { return problem.cost_of(picks) };
    let item = item.0 as usize;
    if picks[item].is_some() {
        return brute_force(problem, picks, rest);
    }
    let costs = problem.items[item].iter().zip(0..).filter_map(|(choice, index)| {
        picks[item] = Some(index);
        brute_force(problem, picks, &[rest, &choice.needs, &choice.carries].concat())
    });
    let best = costs.min();
    picks[item] = None;
    best
}

/// Values in two banks, with moves, fused instructions, shared constants and loops.
fn program(rng: &mut Rng, values: u32) -> Problem {
    let mut items = Vec::new();
    for value in 0..values {
        for bank in 0..2 {
            let cost = 500 << bank;
            let mut choices = vec![choice(1050, [2 * value + 1 - bank])];
            if value < 3 {
                choices.push(choice(cost, []));
            } else if rng.u32(..12) == 0 {
                let next = 2 * rng.u32(value..values.min(value + 6)) + bank;
                choices.push(Choice { carries: [ItemId(next)].into_iter().collect(), ..choice(0, []) });
            } else {
                for _ in 0..rng.u32(1..4) {
                    let needs =
                        [0; 2].map(|_| 2 * rng.u32(value.saturating_sub(4)..value) + rng.u32(..=bank));
                    let constant = rng.bool().then(|| rng.u32(..6));
                    choices.push(choice(cost + 10 * rng.u64(..3), needs.into_iter().chain(constant)));
                }
                if rng.u32(..4) == 0 {
                    choices.push(choice(0, [2 * rng.u32(value..values.min(value + 3)) + bank]));
                }
            }
            items.push(choices);
        }
    }
    let roots = (0..values).rev().step_by(9).map(|value| ItemId(2 * value + rng.u32(..2))).collect();
    Problem { items, roots }
}

fn choice(cost: Cost, needs: impl IntoIterator<Item = u32>) -> Choice {
    Choice { cost, needs: needs.into_iter().map(ItemId).collect(), ..Choice::default() }
}

/// The least cost by Z3, which orders the items with integers.
fn optimize(problem: &Problem) -> Cost {
    let z3 = Optimize::new();
    let used: Vec<_> = problem.items.iter().map(|_| Bool::fresh_const("used")).collect();
    let time: Vec<_> = problem.items.iter().map(|_| Int::fresh_const("time")).collect();
    let mut costs = Vec::new();
    problem.roots.iter().for_each(|root| z3.assert(&used[root.0 as usize]));
    for (item, choices) in problem.items.iter().enumerate() {
        let picked: Vec<_> = choices.iter().map(|_| Bool::fresh_const("picked")).collect();
        z3.assert(used[item].implies(Bool::or(&picked)));
        for (choice, picked) in choices.iter().zip(picked) {
            for input in choice.needs.iter().chain(&choice.carries) {
                z3.assert(picked.implies(&used[input.0 as usize]));
            }
            for need in &choice.needs {
                z3.assert(picked.implies(time[need.0 as usize].lt(&time[item])));
            }
            z3.assert_soft(&picked.not(), choice.cost, None);
            costs.push((picked, choice.cost));
        }
    }
    assert_eq!(z3.check(&[]), SatResult::Sat);
    let model = z3.get_model().unwrap();
    let holds = |picked: &Bool| model.eval(picked, true).unwrap().as_bool().unwrap();
    costs.iter().filter(|(picked, _)| holds(picked)).map(|(_, cost)| cost).sum()
}

/// Checks that `best` is found and proved, and that every weaker answer is valid and honest.
fn check(problem: &Problem, best: Option<Cost>, seed: u64) {
    let exact = solve(problem, Budget::default());
    let proved = exact.as_ref().ok().map(|found| (found.cost, found.lower_bound));
    assert_eq!(proved, best.map(|best| (best, best)), "seed {seed}");
    for result in [exact, solve(problem, Budget { steps: 0 }), greedy(problem)] {
        assert_eq!(result.is_ok(), best.is_some(), "seed {seed}");
        if let (Ok(found), Some(best)) = (result, best) {
            assert_eq!(problem.cost_of(&found.picks), Some(found.cost), "seed {seed}");
            assert!(found.lower_bound <= best && best <= found.cost, "seed {seed}");
        }
    }
}

#[test]
fn agrees_with_brute_force() {
    for seed in 0..20_000 {
        let mut rng = Rng::with_seed(seed);
        let size = rng.u32(1..11);
        let problem = random_problem(&mut rng, size);
        check(&problem, brute_force(&problem, &mut vec![None; size as usize], &problem.roots), seed);
    }
}

#[test]
fn agrees_with_z3() {
    for seed in 0..40 {
        let problem = program(&mut Rng::with_seed(seed), 20);
        check(&problem, Some(optimize(&problem)), seed);
    }
}

#[test]
fn a_larger_budget_is_never_worse() {
    for seed in 0..5 {
        let problem = program(&mut Rng::with_seed(seed), 300);
        let found =
            [0, 400_000, 2_000_000, 10_000_000].map(|steps| solve(&problem, Budget { steps }).unwrap());
        assert!(found.is_sorted_by(|a, b| b.cost <= a.cost && a.lower_bound <= b.lower_bound), "seed {seed}");
        assert!(found[0].lower_bound < found[3].lower_bound, "seed {seed}");
    }
}

#[test]
fn threads_do_not_change_the_solution() {
    let problem = program(&mut Rng::with_seed(0), 1000);
    let [one, four] = [1, 4].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| solve(&problem, Budget { steps: 6_000_000 }))
    });
    assert_eq!(one, four);
}

/// Each link needs the two before it, so tree costs overflow long before the end.
#[test]
fn solves_a_deep_chain() {
    let link = |item: u32| if item < 2 { choice(1000, []) } else { choice(1000, [item - 1, item - 2]) };
    let problem =
        Problem { items: (0..50_000).map(|item| vec![link(item)]).collect(), roots: vec![ItemId(49_999)] };
    check(&problem, Some(50_000_000), 0);
}

#[test]
fn a_cycle_of_carries_is_legal_and_one_of_needs_is_not() {
    let phi = Choice { carries: [ItemId(1)].into_iter().collect(), ..choice(1, []) };
    let mut problem = Problem { items: vec![vec![phi], vec![choice(2, [0])]], roots: vec![ItemId(1)] };
    check(&problem, Some(3), 0);
    problem.items[0] = vec![choice(1, [1])];
    assert_eq!(solve(&problem, Budget::default()), Err(Infeasible(ItemId(1))));
}
