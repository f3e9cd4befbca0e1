//! The YAML fields of a function, other than its name and those that `Body` holds.

use std::collections::BTreeMap;
use std::fmt;

use yaml_rust2::scanner::{Scanner, TokenType};
use yaml_rust2::yaml::Hash;
use yaml_rust2::{ScanError, Yaml, YamlEmitter, YamlLoader};

use super::error::{Parsed, mistake};
use super::module::Line;
use super::text::take_name;
use super::{Frame, Mode, NUMBER_LIMIT, StackObject, VReg, VRegInfo};

/// How llc ends the entry of a register about which it has nothing to say. Most of a large header is
/// such entries, and they cost more to read as YAML than the body does.
const PLAIN_REGISTER: &str = ", class: _, preferred-register: '', flags: [  ] }";

/// The YAML library recurses once for each level, and a level takes at least one column.
const DEEPEST_INDENT: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header(Yaml);

impl Default for Header {
    fn default() -> Self {
        Self(Yaml::Hash(Hash::new()))
    }
}

impl Header {
    /// `start` is the line that opens the document.
    pub(super) fn parse<'a>(start: &'a str, lines: &[Line<'a>]) -> Parsed<'a, Self> {
        let mut yaml = String::new();
        for Line { text, .. } in lines {
            if text.len() - text.trim_start_matches([' ', '\t', '-', '?', ':']).len() > DEEPEST_INDENT {
                return Err(mistake(text, format!("this is indented by more than {DEEPEST_INDENT} columns")));
            }
            if !text.ends_with(PLAIN_REGISTER) {
                // YAML forbids tabs as indentation. llc writes a tab in a name as an escape.
                yaml.push_str(&text.replace('\t', " "));
            }
            yaml.push('\n');
        }
        let documents = load(&yaml).map_err(|error| {
            let line = lines.get(error.marker().line().saturating_sub(1)).or(lines.last());
            let line = line.map_or(start, |line| line.text);
            let column = line.char_indices().nth(error.marker().col()).map_or(line.len(), |(at, _)| at);
            mistake(&line[column..], format!("invalid YAML: {}", error.info()))
        })?;
        let fields = documents.into_iter().next().filter(Yaml::is_hash);
        fields.map(Self).ok_or_else(|| mistake(start, "expected the fields of a function, such as 'name:'"))
    }

    /// The field at a path of keys. It is `Yaml::BadValue` if there is none.
    pub fn get(&self, path: &[&str]) -> &Yaml {
        path.iter().fold(&self.0, |value, &key| &value[key])
    }

    /// Sets a field, and makes the mappings on the way to it.
    pub fn set(&mut self, path: &[&str], value: Yaml) {
        let mut place = &mut self.0;
        for &key in path {
            if !place.is_hash() {
                *place = Yaml::Hash(Hash::new());
            }
            let Yaml::Hash(fields) = place else { return };
            let key = Yaml::String(key.to_owned());
            // `entry` would move a field that exists to the end.
            if !fields.contains_key(&key) {
                fields.insert(key.clone(), Yaml::Null);
            }
            place = &mut fields[&key];
        }
        *place = value;
    }

    /// A property such as `legalized` or `failedISel`.
    pub fn is(&self, property: &str) -> bool {
        self.get(&[property]).as_bool() == Some(true)
    }

    pub fn mark(&mut self, property: &str, value: bool) {
        self.set(&[property], Yaml::Boolean(value));
    }

    fn take(&mut self, key: &str) -> Yaml {
        let value = self.0.as_mut_hash().and_then(|fields| fields.remove(&Yaml::String(key.to_owned())));
        value.unwrap_or(Yaml::Null)
    }

    pub(super) fn take_name(&mut self) -> Option<String> {
        match self.take("name") {
            Yaml::String(name) | Yaml::Real(name) => Some(name),
            Yaml::Integer(number) => Some(number.to_string()),
            _ => None,
        }
    }

    /// `None` if an entry has no usable number.
    pub(super) fn take_registers(&mut self) -> Option<BTreeMap<VReg, VRegInfo>> {
        let entries = self.take("registers").into_iter().map(|entry| {
            let id = number(&entry["id"]).filter(|&id| id < NUMBER_LIMIT)?;
            let class = entry["class"].as_str().map(|class| take_name(class).0);
            let class = class.filter(|class| !["", "_"].contains(class)).map(str::to_owned);
            Some((VReg(id), VRegInfo { class, ty: None }))
        });
        entries.collect()
    }

    /// The names of each physical register and its virtual one, without `$` and `%`.
    pub(super) fn take_live_ins(&mut self) -> Option<Vec<(String, Option<String>)>> {
        let name = |value: &Yaml, sigil| match take_name(value.as_str()?.strip_prefix(sigil)?) {
            (name, "") => Some(name.to_owned()),
            _ => None,
        };
        let entries = self.take("liveins").into_iter();
        entries.map(|entry| Some((name(&entry["reg"], '$')?, name(&entry["virtual-reg"], '%')))).collect()
    }

    /// A field that is absent has the value that llc gives it.
    pub(super) fn frame(&self) -> Frame {
        let info = self.get(&["machineFunctionInfo"]);
        let mode = |name: &str| info["mode"][name].as_bool().unwrap_or(true);
        let objects = |key, fixed| {
            self.get(&[key]).as_vec().into_iter().flatten().filter_map(move |object| {
                let alignment = number(&object["alignment"]).unwrap_or(1);
                Some(StackObject { fixed, id: number(&object["id"])?, alignment })
            })
        };
        let scratch_descriptor = info["scratchRSrcReg"].as_str().unwrap_or("$private_rsrc_reg");
        let arguments = info["argumentInfo"].as_hash().into_iter().flatten().filter_map(|(role, place)| {
            Some((role.as_str()?.to_owned(), place["reg"].as_str()?.trim_start_matches('$').to_owned()))
        });
        Frame {
            mode: Mode {
                ieee: mode("ieee"),
                dx10_clamp: mode("dx10-clamp"),
                fp32_input_denormals: mode("fp32-input-denormals"),
                fp32_output_denormals: mode("fp32-output-denormals"),
                fp64_fp16_input_denormals: mode("fp64-fp16-input-denormals"),
                fp64_fp16_output_denormals: mode("fp64-fp16-output-denormals"),
            },
            dynamic_fields: 0,
            is_strict: false,
            // llc enables at least one input of every pixel shader.
            is_pixel_shader: number::<u32>(&info["psInputAddr"]).is_some_and(|inputs| inputs != 0),
            has_wqm_outputs: false,
            is_entry: info["isEntryFunction"].as_bool().unwrap_or(false),
            stack: objects("fixedStack", true).chain(objects("stack", false)).collect(),
            arguments: arguments.collect(),
            preloaded_dwords: number(&info["numKernargPreloadSGPRs"]).unwrap_or(0),
            lds_bytes: number(&info["ldsSize"]).unwrap_or(0),
            scratch_descriptor: scratch_descriptor.trim_start_matches('$').to_owned(),
            address_high_bits: number(&info["highBitsOf32BitAddress"]).unwrap_or(0),
            signature: Default::default(),
        }
    }
}

/// The library copies what an alias stands for, so a few lines of them could fill the memory.
fn load(yaml: &str) -> Result<Vec<Yaml>, ScanError> {
    let find_alias = || Scanner::new(yaml.chars()).find(|token| matches!(token.1, TokenType::Alias(_)));
    match yaml.contains('*').then(find_alias).flatten() {
        Some(alias) => Err(ScanError::new(alias.0, "MIR has no aliases")),
        None => YamlLoader::load_from_str(yaml),
    }
}

fn number<T: TryFrom<i64>>(value: &Yaml) -> Option<T> {
    value.as_i64()?.try_into().ok()
}

/// Writes a value as YAML, without the `---` that opens a document.
pub(super) fn write_yaml(f: &mut fmt::Formatter, value: &Yaml) -> fmt::Result {
    let mut text = String::new();
    YamlEmitter::new(&mut text).dump(value).map_err(|_| fmt::Error)?;
    writeln!(f, "{}", text.trim_start_matches("---\n"))
}

impl fmt::Display for Header {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.0 {
            Yaml::Hash(fields) if fields.is_empty() => Ok(()),
            fields => write_yaml(f, fields),
        }
    }
}
