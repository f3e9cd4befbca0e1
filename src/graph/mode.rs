//! What the graph does about variable fields of MODE.
//!
//! A guard must hold, and a computed constant must agree, for every value of the variable parameters. An
//! operation that reads a variable field is never folded.

use egg::Id;
use eggsel_verify::Instance;
use smallvec::SmallVec;

use super::analysis::Egg;
use super::rulebook::Root;
use super::{Bindings, Facts, Graph};
use crate::mode::{FieldMask, find_read_fields};
use crate::rules::{Action, MAX_ARITY, MAX_SLOTS, OpId, Rule, Shape, Width};
use crate::target::Encoding;

/// Returns the fields that `op` reads when it is applied to `operands`.
pub(super) fn find_operation_fields(graph: &Egg, op: OpId, width: Width, operands: &[Id]) -> FieldMask {
    let rules = graph.analysis.book.rules;
    let widths: SmallVec<Width, 8> =
        operands.iter().map(|&operand| graph[operand].data.class.width).chain([width]).collect();
    let instance = rules.instance(rules.operations[usize::from(op.0)].function, &widths);
    instance.map_or(0, |instance| find_read_fields(rules, &instance))
}

impl Graph<'_> {
    /// Must be called before any operation is added.
    pub fn set_variable_fields(&mut self, fields: FieldMask) {
        let analysis = &mut self.egg.analysis;
        let variants = analysis.mode.list_variants(fields).into_iter();
        analysis.parameter_sets = variants.map(|mode| analysis.book.list_parameters(mode)).collect();
        analysis.variable_fields = fields;
    }

    pub fn find_read_fields(&self, op: OpId, width: Width, operands: &[Id]) -> FieldMask {
        find_operation_fields(&self.egg, op, width, operands)
    }

    /// Returns the variable fields that `instance` reads.
    pub fn find_variable_reads(&self, instance: &Instance) -> FieldMask {
        match self.egg.analysis.variable_fields {
            0 => 0,
            fields => fields & find_read_fields(self.book().rules, instance),
        }
    }

    /// Returns the variable fields that the results or the operand modifiers of `encoding` read.
    pub fn find_encoding_reads(&self, encoding: &Encoding) -> FieldMask {
        if self.egg.analysis.variable_fields == 0 {
            return 0;
        }
        let results = encoding.results.iter().filter_map(|result| result.2);
        let functions = results.chain(encoding.sources.iter().filter_map(|source| source.reader));
        let instances = functions.filter_map(|function| self.book().rules.only_instance(function));
        instances.fold(0, |all, instance| all | self.find_variable_reads(&instance))
    }

    /// Adds a leaf for `op` on `operands`, and offers for it each instruction that computes exactly that
    /// operation. Returns `None` if there is no such instruction.
    pub fn add_unrewritable(&mut self, op: OpId, width: Width, operands: &[Id]) -> Option<Id> {
        let uniform = operands.iter().all(|&operand| self[operand].uniform);
        let mut leaf = None;
        for &rule in self.book().lowerings.rules(Root::Operation(op), width) {
            let Action::Lower { instruction, operands: templates } = &rule.action else { continue };
            let Some(bindings) = self.bind_operands(rule, operands) else { continue };
            let sources = templates.iter().map(|template| self.build(template, &bindings));
            if let Some(sources) = sources.collect::<Option<SmallVec<Id, MAX_ARITY>>>() {
                let class = *leaf.get_or_insert_with(|| self.leaf(width, uniform, Facts::default()));
                self.offer(class, *instruction, &sources);
            }
        }
        leaf
    }

    /// Matches `rule` if its pattern is one operation on variables, and tests its guard.
    fn bind_operands(&self, rule: &Rule, operands: &[Id]) -> Option<Bindings> {
        let Shape::Operation { operands: patterns, .. } = &rule.pattern.shape else { return None };
        let mut slots = [None; MAX_SLOTS];
        for (pattern, &operand) in patterns.iter().zip(operands) {
            let Shape::Value(slot) = pattern.shape else { return None };
            let bound = *slots[usize::from(slot.0)].get_or_insert(operand);
            (bound == operand && pattern.width == self[operand].width).then_some(())?;
        }
        Some(Bindings(slots)).filter(|bindings| self.passes(rule, bindings, 0))
    }
}
