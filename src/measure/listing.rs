//! Splits llc's assembly into functions, and reads what its comments and metadata say about them.

use std::collections::BTreeMap;

use yaml_rust2::YamlLoader;

use super::Instruction;

/// The code of one function.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listing {
    pub name: String,
    pub is_kernel: bool,
    pub lines: Vec<Line>,
    /// How many registers are spilled.
    pub(super) spills: u32,
    /// Whether the kernel descriptor reserves SGPRs for flat scratch.
    pub(super) reserves_flat_scratch: bool,
    /// The comments after the code that give a number, such as `; NumVgprs: 4`.
    resources: BTreeMap<String, u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Line {
    Label(String),
    Instruction(Instruction),
    /// An instruction that does not count, such as a wait.
    Free(String),
}

impl std::fmt::Display for Line {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Label(label) => f.write_str(label),
            Self::Instruction(Instruction { text, .. }) | Self::Free(text) => write!(f, "  {text}"),
        }
    }
}

impl Listing {
    /// The functions of a module, in the order of the text.
    pub fn all(assembly: &str) -> Vec<Self> {
        let (code, metadata) = assembly.split_once("\n\t.amdgpu_metadata\n").unwrap_or((assembly, ""));
        let mut listings: Vec<_> = code.split("\n\t.type\t").skip(1).filter_map(Self::read).collect();
        let documents = YamlLoader::load_from_str(metadata.split("\n...").next().unwrap_or_default());
        let kernels = documents.iter().flatten().filter_map(|document| document["amdhsa.kernels"].as_vec());
        for kernel in kernels.flatten() {
            let count =
                |key: &str| kernel[key].as_i64().and_then(|count| u32::try_from(count).ok()).unwrap_or(0);
            if let Some(listing) = listings.iter_mut().find(|it| Some(&*it.name) == kernel[".name"].as_str())
            {
                listing.spills = count(".sgpr_spill_count") + count(".vgpr_spill_count");
            }
        }
        listings
    }

    /// `text` starts after a `.type` directive, which may also be that of a variable or an alias.
    fn read(text: &str) -> Option<Self> {
        let (head, rest) = text.split_once('\n')?;
        let symbol = head.strip_suffix(",@function")?;
        let (body, trailer) = rest.split_once("\n.Lfunc_end")?;
        let is_kernel = trailer.contains("\n; Kernel info:\n");
        let mut listing = Self { name: function_name(symbol), is_kernel, ..Self::default() };
        listing.reserves_flat_scratch = body.contains(".amdhsa_reserve_flat_scratch 1\n");
        listing.read_body(body.lines().skip_while(|line| !line.starts_with(symbol)).skip(1));
        listing.resources.extend(trailer.lines().filter_map(|line| {
            let (key, value) = line.strip_prefix("; ")?.split_once([':', '='])?;
            Some((key.trim().to_owned(), value.trim().parse().ok()?))
        }));
        Some(listing)
    }

    fn read_body<'a>(&mut self, lines: impl Iterator<Item = &'a str>) {
        let (mut depth, mut source) = (0, 0);
        for line in lines {
            let (code, comment) = line.split_once(';').unwrap_or((line, ""));
            let code = code.trim();
            if line.starts_with(".LBB") || line.starts_with("; %bb.") {
                depth = 0;
            }
            depth = loop_depth(comment).unwrap_or(depth);
            if let Some((bytes, _)) = comment.split_once("-byte Folded Spill") {
                self.spills += bytes.trim().parse::<u32>().unwrap_or(0).div_ceil(4);
            }
            match code.split_whitespace().take(3).collect::<Vec<_>>()[..] {
                [".loc", _, number] => source = number.parse().unwrap_or(0),
                [".p2align", "8"] if self.is_preload_header() => self.lines.clear(),
                [label] if label.starts_with(".LBB") => self.lines.push(Line::Label(label.to_owned())),
                _ if Instruction::counts(code) => {
                    self.lines.push(Line::Instruction(Instruction { text: code.to_owned(), depth, source }));
                }
                _ if code.starts_with("s_") => self.lines.push(Line::Free(code.to_owned())),
                _ => {}
            }
        }
    }

    /// Whether the code so far only loads kernel arguments and jumps. Hardware that preloads them skips it.
    fn is_preload_header(&self) -> bool {
        let mnemonics: Vec<_> = self.instructions().map(Instruction::mnemonic).collect();
        matches!(&mnemonics[..], [loads @ .., "s_branch"] if loads.iter().all(|it| it.starts_with("s_load")))
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.lines.iter().filter_map(|line| match line {
            Line::Instruction(instruction) => Some(instruction),
            _ => None,
        })
    }

    pub fn has_sdwa(&self) -> bool {
        self.instructions().any(|instruction| instruction.mnemonic().ends_with("_sdwa"))
    }

    pub(super) fn resource(&self, name: &str) -> Option<u32> {
        self.resources.get(name).copied()
    }
}

/// The depth of the block's own loop. The comments about its parents and children do not give it.
fn loop_depth(comment: &str) -> Option<u8> {
    let (about, depth) = comment.rsplit_once(" Depth=")?;
    (about.contains("in Loop: Header=") || about.ends_with("Loop Header:"))
        .then(|| depth.trim().parse().ok())?
}

/// Undoes the assembler's quoting, and the prefix of a private function.
pub(crate) fn function_name(symbol: &str) -> String {
    let symbol = symbol.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(symbol);
    let mut characters = symbol.strip_prefix(".L").unwrap_or(symbol).chars();
    let unescaped = std::iter::from_fn(|| match characters.next()? {
        '\\' => characters.next().map(|escaped| if escaped == 'n' { '\n' } else { escaped }),
        plain => Some(plain),
    });
    unescaped.collect()
}
