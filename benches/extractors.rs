//! Gives the same graphs to eggsel's exact extraction and to egg's two extractors, on one thread.
//!
//! The graphs are those of a hash, and of the `.ll` files that `EGGSEL_GRAPHS` lists, separated by colons.
//! If `EGGSEL_PARTS` names a folder, what exact extraction leaves to its solver is written there instead,
//! for `solvers.py`.

mod inputs;

use std::panic::catch_unwind;
use std::path::Path;
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use egg::{CostFunction, EGraph, Extractor, Id, Language, LpCostFunction, LpExtractor, RecExpr};
use eggsel::RuleSet;
use eggsel::extract::{self, Budget, Cost, ItemId, Problem};
use eggsel::function::Selector;
use eggsel::mir::{Function, Module};
use eggsel::target::Target;
use serde_json::json;

const CPU: &str = "gfx942";
const LP_SECONDS: f64 = 20.0;
const DEAR: Cost = 1 << 32;

/// One choice of one item.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Node {
    name: (usize, usize),
    cost: Cost,
    inputs: Vec<Id>,
}

impl Language for Node {
    type Discriminant = ();

    fn discriminant(&self) {}

    fn matches(&self, other: &Self) -> bool {
        self.name == other.name
    }

    fn children(&self) -> &[Id] {
        &self.inputs
    }

    fn children_mut(&mut self) -> &mut [Id] {
        &mut self.inputs
    }
}

struct Prices;

impl CostFunction<Node> for Prices {
    type Cost = f64;

    fn cost<C: FnMut(Id) -> f64>(&mut self, node: &Node, mut of: C) -> f64 {
        // The cost of a tree grows without bound where values are shared.
        let own = if node.cost == DEAR { f64::MAX } else { node.cost as f64 };
        node.fold(own, |sum, input| sum + of(input))
    }
}

impl LpCostFunction<Node, ()> for Prices {
    fn node_cost(&mut self, _: &EGraph<Node, ()>, _: Id, node: &Node) -> f64 {
        node.cost as f64
    }
}

/// The graph and its one root. Each item starts as a node that is dearer than any solution.
fn e_graph(problem: &Problem) -> (EGraph<Node, ()>, Id) {
    let mut graph = EGraph::default();
    let classes: Vec<_> = (0..problem.items.len())
        .map(|item| graph.add(Node { name: (item, 0), cost: DEAR, inputs: Vec::new() }))
        .collect();
    let class = |item: &ItemId| classes[item.0 as usize];
    for (item, choices) in problem.items.iter().enumerate() {
        for (choice, rank) in choices.iter().zip(1..) {
            let inputs = choice.needs.iter().chain(&choice.carries).map(class).collect();
            let node = graph.add(Node { name: (item, rank), cost: choice.cost, inputs });
            graph.union(classes[item], node);
        }
    }
    let root =
        graph.add(Node { name: (usize::MAX, 0), cost: 0, inputs: problem.roots.iter().map(class).collect() });
    graph.rebuild();
    (graph, root)
}

/// The seconds that an extractor takes and the cost of its answer, unless it has none.
fn timed(extract: impl FnOnce() -> Option<Cost>) -> (f64, Option<Cost>) {
    let start = Instant::now();
    let cost = extract();
    (start.elapsed().as_secs_f64(), cost)
}

fn total(code: &RecExpr<Node>) -> Option<Cost> {
    code.iter().map(|node| (node.cost != DEAR).then_some(node.cost)).sum()
}

fn generic_mir(file: &Path) -> Vec<Function> {
    let mut llc = Command::new(eggsel::find_llc().unwrap());
    llc.args([
        "-O3",
        "-global-isel",
        "-global-isel-abort=0",
        "-stop-after=legalizer",
        "-o=-",
        &format!("-mcpu={CPU}"),
    ]);
    let output = llc.arg("-amdgpuprelegalizercombiner-disable-rule=*").arg(file).output().unwrap();
    let functions = Module::parse(str::from_utf8(&output.stdout).unwrap()).unwrap().functions;
    functions.into_iter().filter(|function| !function.header.is("failedISel")).collect()
}

fn write_parts(folder: &Path, problems: &[(String, Problem)]) {
    let numbers = |items: &[ItemId]| items.iter().map(|item| item.0).collect::<Vec<_>>();
    for (name, problem) in problems {
        let parts = extract::parts(problem).unwrap().into_iter();
        let Some(part) = parts.max_by_key(|part| part.items.iter().map(Vec::len).sum::<usize>()) else {
            continue;
        };
        let (seconds, cost) = timed(|| {
            let solution = extract::solve(&part, Budget::default()).ok()?;
            (solution.cost == solution.lower_bound).then_some(solution.cost)
        });
        let choice =
            |choice: &extract::Choice| json!([choice.cost, numbers(&choice.needs), numbers(&choice.carries)]);
        let items: Vec<Vec<_>> =
            part.items.iter().map(|choices| choices.iter().map(choice).collect()).collect();
        let text = json!({ "items": items, "roots": numbers(&part.roots), "seconds": seconds, "cost": cost });
        fs::write(folder.join(format!("{name}.json")), text.to_string()).unwrap();
    }
}

fn compare(problems: &[(String, Problem)]) {
    println!(
        "| Graph | Choices | Exact, ms | Greedy, ms | Its cost | LP, ms | Its cost |\n|{}",
        "---|".repeat(7)
    );
    let (mut ours, mut theirs, mut taken) = (0.0, 0.0, 0);
    for (name, problem) in problems {
        let (graph, root) = e_graph(problem);
        let exact = timed(|| Some(extract::solve(problem, Budget::default()).ok()?.cost));
        let greedy = timed(|| total(&Extractor::new(&graph, Prices).find_best(root).1));
        let lp = timed(|| {
            let solve =
                || LpExtractor::new(&graph, Prices).solve_with_timeout(root, good_lp::coin_cbc, LP_SECONDS);
            total(&catch_unwind(std::panic::AssertUnwindSafe(solve)).ok()?)
        });
        if lp.1.is_some() {
            (ours, theirs, taken) = (ours + exact.0, theirs + lp.0, taken + 1);
        }
        let time = |(seconds, _): (f64, _)| format!("{:.1}", 1000.0 * seconds);
        let cost = |(_, cost): (_, Option<Cost>)| match cost.zip(exact.1) {
            Some((cost, least)) => format!("{:.3}", cost as f64 / least as f64),
            None => "none".into(),
        };
        let choices = problem.items.iter().map(Vec::len).sum::<usize>().to_string();
        let cells = [name.clone(), choices, time(exact), time(greedy), cost(greedy), time(lp), cost(lp)];
        println!("| {} |", cells.join(" | "));
    }
    println!("\nCosts are relative to exact extraction.");
    println!("On the {taken} graphs that it can take, LpExtractor needs {:.1} times as long.", theirs / ours);
}

fn main() {
    let (rules, target) = (RuleSet::builtin().unwrap(), Target::new(CPU, "").unwrap());
    let selector = Selector::new(&rules, &target);
    let hashes = [5, 20]
        .map(|rounds| (format!("hash{rounds}"), Module::parse(&inputs::hash(rounds)).unwrap().functions));
    let files = env::var_os("EGGSEL_GRAPHS").unwrap_or_else(|| "examples/saxpy.ll".into());
    let files = env::split_paths(&files)
        .map(|file| (file.file_stem().unwrap().to_string_lossy().into_owned(), generic_mir(&file)));
    let problems = hashes.into_iter().chain(files).filter_map(|(name, functions)| {
        let Function { body, frame, .. } = functions.first()?;
        Some((name, selector.problem(body, frame).ok()?))
    });
    let problems: Vec<_> = problems.collect();
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(256 << 20).build().unwrap();
    one_thread.install(|| match env::var_os("EGGSEL_PARTS") {
        Some(folder) => write_parts(Path::new(&folder), &problems),
        None => compare(&problems),
    });
}
