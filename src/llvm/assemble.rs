//! Makes an object from assembly that llc printed and eggsel patched.

use super::{Error, Llc, Program};
use crate::target::Target;

impl Llc {
    /// `target` is that of the patched functions, and decides the syntax that llvm-mc reads.
    pub fn assemble(&self, assembly: &str, target: &Target) -> Result<Vec<u8>, Error> {
        // llvm-mc rejects a module whose target ID is not the one on its command line.
        let id = assembly.lines().find_map(|line| {
            let directive = line.trim_start();
            directive.strip_prefix(".amdgcn_target ").or_else(|| directive.strip_prefix(".amd_amdgpu_isa "))
        });
        let mut parts: Vec<_> = id.unwrap_or("amdgcn").trim_matches('"').splitn(5, '-').collect();
        let settings = parts.split_off(parts.len().min(4)).into_iter().flat_map(|id| id.split(':').skip(1));
        let settings = settings.filter_map(|setting| setting.split_at_checked(setting.len().checked_sub(1)?));
        let mut features: Vec<_> = settings.map(|(name, sign)| format!("{sign}{name}")).collect();
        features.push(format!("+wavefrontsize{}", target.wave_size()));
        features.push(if target.has("true16") { "+real-true16" } else { "-real-true16" }.to_owned());
        features.extend((!self.machine.features.is_empty()).then(|| self.machine.features.clone()));
        let mut arguments = vec![
            format!("-triple={}", parts.join("-").trim_end_matches('-')),
            format!("-mcpu={}", self.machine.cpu),
            format!("-mattr={}", features.join(",")),
            "-filetype=obj".to_owned(),
        ];
        let split_dwarf = self.machine.find_option("split-dwarf-output");
        arguments.extend(split_dwarf.map(|path| format!("-split-dwarf-file={path}")));
        Ok(Program::Mc.run("the patched assembly", &arguments, assembly.as_bytes())?.0)
    }
}
