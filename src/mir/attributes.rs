//! The parts of a [`Frame`] that only the function's IR attributes record.

use super::{Body, Frame, Function, Instruction};
use crate::llvm::Ir;
use crate::mode::{
    DENORMAL_INPUT_32, DENORMAL_INPUT_64, DENORMAL_OUTPUT_32, DENORMAL_OUTPUT_64, FieldMask, ROUNDING,
};

const WQM_OUTPUTS: &str = "\"amdgpu-ps-wqm-outputs\"";

/// Completes the frame of each of `functions` from its definition in `ir_text`.
pub(super) fn read_attributes(ir_text: &str, functions: &mut [Function]) {
    if !["denormal-fp-math", "strictfp", WQM_OUTPUTS].iter().any(|name| ir_text.contains(name)) {
        return;
    }
    let ir = Ir::new(ir_text);
    for Function { name, frame, .. } in functions {
        let Some(definition) = ir.definition(name) else { continue };
        let get_attribute = |name| definition.attribute(name).filter(|value| !value.is_empty());
        let general = get_attribute("denormal-fp-math").unwrap_or_default();
        let single = get_attribute("denormal-fp-math-f32").unwrap_or(general);
        frame.is_strict = definition.has("strictfp");
        frame.dynamic_fields = find_dynamic_fields(single, [DENORMAL_OUTPUT_32, DENORMAL_INPUT_32])
            | find_dynamic_fields(general, [DENORMAL_OUTPUT_64, DENORMAL_INPUT_64])
            | if frame.is_strict { ROUNDING } else { 0 };
        frame.has_wqm_outputs =
            definition.has(WQM_OUTPUTS) || definition.attribute(WQM_OUTPUTS.trim_matches('"')).is_some();
    }
}

/// `attribute` is "OUTPUT,INPUT" or one kind for both. MIR records "dynamic" as "ieee". It does the same for
/// "positive-zero", which the hardware does not implement, so that a caller may be in either mode.
fn find_dynamic_fields(attribute: &str, fields: [FieldMask; 2]) -> FieldMask {
    let (output, input) = attribute.split_once(',').unwrap_or((attribute, attribute));
    let kinds = [output, if input.is_empty() { output } else { input }].into_iter().zip(fields);
    kinds.filter(|(kind, _)| matches!(*kind, "dynamic" | "positive-zero")).map(|(_, field)| field).sum()
}

impl Frame {
    /// Whether llc switches `body` between whole quad mode and exact mode. It runs an instruction in either,
    /// unless a derivative depends on the result, so a register may be undefined in an active helper lane.
    pub(crate) fn uses_whole_quad_mode(&self, body: &Body) -> bool {
        let samples = |instruction: &Instruction| {
            let name = instruction.name();
            ["amdgcn.image.sample", "amdgcn.image.gather4", "amdgcn.image.getlod"]
                .iter()
                .chain(&["IMAGE_SAMPLE", "IMAGE_GATHER4", "IMAGE_GET_LOD"])
                .any(|prefix| name.starts_with(prefix))
        };
        self.has_wqm_outputs
            || body.instructions().any(|instruction| {
                matches!(instruction.name(), "amdgcn.wqm" | "WQM")
                    || self.is_pixel_shader && samples(instruction)
            })
    }
}
