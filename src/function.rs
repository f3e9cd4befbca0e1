//! Selects one function: lift, saturate, extract, search, emit.

use crate::choices::Choices;
use crate::emit::emit;
use crate::extract::{self, Budget};
use crate::flow::Flow;
pub use crate::graph::Saturation;
use crate::graph::{Graph, Rulebook};
use crate::lift::{lift, pair_phis, without_waterfalls};
use crate::mir;
use crate::rules::RuleSet;
use crate::search::{Code, Finding, Instructions, Search};
use crate::skeleton::Skeleton;
use crate::target::{CostModel, Target};
use crate::trace::Trace;

/// The rules for one processor. Many threads can select with one selector.
pub struct Selector<'a> {
    book: Rulebook<'a>,
    instructions: Instructions,
}

/// How the cheapest code is taken from the e-graph.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Extraction {
    /// Over the whole function, paying once for what is shared
    #[default]
    Exact,
    /// The cheapest tree for each value, whatever else is needed
    Greedy,
}

/// How hard to search for sequences that no rule gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Effort {
    /// Rules only
    Fast,
    /// Also search for sequences of one or two instructions
    #[default]
    Default,
    /// Search longer, for up to four
    Max,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Method {
    pub extraction: Extraction,
    pub effort: Effort,
    /// Also say why each instruction was chosen. The code is the same.
    pub traced: bool,
}

pub struct Selection {
    pub body: mir::Body,
    /// How many of the input's instructions eggsel selected.
    pub selected: usize,
    /// How many are still generic, for LLVM's selector.
    pub passed_through: usize,
    /// In the unit of the cost model.
    pub cost: f64,
    /// No choice from the same e-graph costs less.
    pub lower_bound: f64,
    pub optimal: bool,
    pub saturation: Saturation,
    pub effort: Effort,
    /// What a lower effort gives, if that is other code.
    pub plainer: Option<Box<Selection>>,
    /// If the method asks for it.
    pub trace: Option<Trace>,
}

impl Selection {
    /// Takes what a lower effort gave as its `plainer`.
    pub(crate) fn keep_if_other(&mut self, lower: Selection) {
        self.plainer = if lower.body == self.body { lower.plainer } else { Some(Box::new(lower)) };
    }
}

/// Why a function could not be selected.
#[derive(Debug)]
pub struct Failure {
    pub stage: &'static str,
    pub instruction: Option<Box<mir::Instruction>>,
    pub reason: String,
}

impl Failure {
    pub(crate) fn new(stage: &'static str, instruction: Option<&mir::Instruction>, reason: String) -> Self {
        Self { stage, instruction: instruction.cloned().map(Box::new), reason }
    }
}

impl<'a> Selector<'a> {
    pub fn new(rules: &'a RuleSet, target: &Target) -> Self {
        Self { book: Rulebook::new(rules, target), instructions: Instructions::default() }
    }

    /// Takes legalized generic MIR.
    pub fn select(&self, body: &mir::Body, frame: &mir::Frame, method: Method) -> Result<Selection, Failure> {
        self.select_watched(body, frame, method, &mut |_, _| {})
    }

    /// The graph of generic MIR once the rules have been applied, as the problem that extraction solves.
    pub fn problem(&self, body: &mir::Body, frame: &mir::Frame) -> Result<extract::Problem, Failure> {
        let body = &*without_waterfalls(body);
        let flow = Flow::new(body, &self.book.target.costs)?;
        let mut graph = Graph::new(&self.book, frame.mode);
        let skeleton = lift_and_saturate(body, frame, &flow, &mut graph)?;
        Ok(Choices::new(&mut graph, &flow, &skeleton).problem())
    }

    /// The same as `select`. `watch` sees each finding of the search, and the graph that it was found in.
    pub(crate) fn select_watched(
        &self,
        body: &mir::Body,
        frame: &mir::Frame,
        method: Method,
        watch: &mut dyn FnMut(&Finding, &Graph),
    ) -> Result<Selection, Failure> {
        let body = &*without_waterfalls(body);
        let flow = Flow::new(body, &self.book.target.costs)?;
        let mut graph = Graph::new(&self.book, frame.mode);
        if method.traced {
            graph.keep_journal();
        }
        let skeleton = lift_and_saturate(body, frame, &flow, &mut graph)?;
        let mut search = Search::new(&self.book, &self.instructions, method.effort);
        let mut best: Option<Selection> = None;
        loop {
            let mut choices = Choices::new(&mut graph, &flow, &skeleton);
            let problem = choices.problem();
            let solution = match method.extraction {
                Extraction::Exact => extract::solve(&problem, Budget::default()),
                Extraction::Greedy => extract::greedy(&problem),
            };
            let solution = solution.map_err(|_| {
                let reason = format!("no rule computes its value on {}", self.book.target.name);
                Failure::new("extract", choices.culprit(), reason)
            })?;
            // More choices can cost more, if extraction is not exact.
            let cost = CostModel::in_units(solution.cost);
            if let Some(earlier) = best.take_if(|earlier| earlier.cost < cost) {
                let lower_bound = CostModel::in_units(solution.lower_bound).min(earlier.lower_bound);
                return Ok(Selection { lower_bound, optimal: lower_bound == earlier.cost, ..earlier });
            }
            let mut selection = Selection {
                body: emit(&choices, &solution, body),
                selected: body.instructions().count() - skeleton.passed_through,
                passed_through: skeleton.passed_through,
                cost,
                lower_bound: CostModel::in_units(solution.lower_bound),
                optimal: solution.cost == solution.lower_bound,
                saturation: choices.graph.saturation(),
                effort: method.effort,
                plainer: None,
                trace: method.traced.then(|| Trace::new(&choices, &solution)),
            };
            if let Some(mut earlier) = best.take() {
                let rules_alone = earlier.plainer.take().map_or(earlier, |first| *first);
                selection.keep_if_other(Selection { effort: Effort::Fast, ..rules_alone });
            }
            let findings = if search.is_over() {
                Vec::new()
            } else {
                search.run(&Code::new(&choices, &problem, &solution))
            };
            if findings.is_empty() {
                return Ok(selection);
            }
            best = Some(selection);
            findings.iter().for_each(|finding| watch(finding, &graph));
            findings.iter().for_each(|finding| finding.add_to(&mut graph));
            graph.saturate();
        }
    }
}

fn lift_and_saturate<'a>(
    body: &'a mir::Body,
    frame: &'a mir::Frame,
    flow: &'a Flow<'a>,
    graph: &mut Graph<'a>,
) -> Result<Skeleton<'a>, Failure> {
    let mut skeleton = lift(body, frame, flow, graph)?;
    graph.saturate();
    pair_phis(&mut skeleton, graph, flow);
    for (feature, width) in [("gfx9-alu", 16), ("packed32", 32)] {
        if graph.book().target.has(feature) {
            graph.pair_lanes(width, flow);
        }
    }
    graph.saturate();
    Ok(skeleton)
}
