//! Compiled PTX, and its division into one module per kernel.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;

use crate::{Error, at};

/// The PTX of a whole kernel crate.
#[derive(Clone, Debug)]
pub struct Ptx {
    pub(crate) source: String,
}

/// One kernel, with only the functions and data that it uses.
#[derive(Clone, Debug)]
pub struct Module {
    /// The kernel's name.
    pub name: String,
    /// The PTX.
    pub source: String,
}

/// A top-level declaration or definition.
struct Item {
    name: String,
    text: String,
}

impl Ptx {
    /// The PTX as one module.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// One module per kernel, by name. The driver compiles a whole module when it loads it.
    pub fn modules(&self) -> Vec<Module> {
        let (header, items) = parse(&self.source);
        let mut uses: HashMap<&str, HashSet<&str>> = HashMap::new();
        for item in &items {
            uses.entry(&item.name).or_default().extend(words(&item.text));
        }
        let kernels = items.iter().filter(|item| words(&item.text).take(2).any(|w| w == ".entry"));
        let mut modules: Vec<Module> = kernels
            .map(|kernel| {
                let needed = reachable(&kernel.name, &uses);
                let parts = items.iter().filter(|item| needed.contains(item.name.as_str()));
                let source = parts.fold(header.clone(), |source, item| source + &item.text);
                Module { name: kernel.name.clone(), source }
            })
            .collect();
        modules.sort_by(|a, b| a.name.cmp(&b.name));
        modules
    }

    /// Writes each of the [`modules`](Self::modules) to `NAME.ptx` in `folder`, which it creates.
    pub fn write_modules(&self, folder: impl AsRef<Path>) -> Result<(), Error> {
        fs::create_dir_all(&folder).map_err(at(folder.as_ref()))?;
        self.modules().into_iter().try_for_each(|module| {
            let path = folder.as_ref().join(module.name + ".ptx");
            fs::write(&path, module.source).map_err(at(path))
        })
    }
}

fn reachable<'a>(root: &'a str, uses: &HashMap<&'a str, HashSet<&'a str>>) -> HashSet<&'a str> {
    let (mut seen, mut open) = (HashSet::new(), vec![root]);
    while let Some(name) = open.pop() {
        if let Some(used) = uses.get(name)
            && seen.insert(name)
        {
            open.extend(used);
        }
    }
    seen
}

/// Splits a module into its header and its items, without comments.
fn parse(source: &str) -> (String, Vec<Item>) {
    let (mut header, mut items, mut text, mut depth) = (String::new(), vec![], String::new(), 0);
    let code = source.lines().map(|line| line.split("//").next().unwrap_or(line).trim_end());
    for line in code.filter(|line| !line.is_empty()) {
        if [".version", ".target", ".address_size"].iter().any(|word| line.starts_with(word)) {
            header.extend([line, "\n"]);
            continue;
        }
        text.extend([line, "\n"]);
        depth = depth + line.matches('{').count() - line.matches('}').count();
        if depth == 0 && line.ends_with([';', '}']) {
            items.push(Item { name: name_of(&text).to_owned(), text: std::mem::take(&mut text) });
        }
    }
    (header, items)
}

/// `source` with `directive` between each kernel's parameters and its body.
pub(crate) fn with_directive(source: &str, directive: &str) -> String {
    let with = |(index, part): (usize, &str)| {
        part.replacen("\n{", &format!("\n{directive}\n{{"), index.min(1))
    };
    source.split(".entry ").enumerate().map(with).collect::<Vec<_>>().join(".entry ")
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && !"_$.".contains(c)).filter(|w| !w.is_empty())
}

/// The first identifier outside parentheses, which hold a function's return value.
fn name_of(item: &str) -> &str {
    let is_identifier = |word: &&str| !word.starts_with(|c: char| c == '.' || c.is_ascii_digit());
    item.split(['(', ')']).step_by(2).flat_map(words).find(is_identifier).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::Ptx;

    const SOURCE: &str = "
.version 6.3
.target sm_75
.address_size 64
	// .globl	second { not code
.func  (.param .b32 func_retval0) helper
(
	.param .b32 helper_param_0
)
;
.global .align 4 .b8 table[2] = {1, 2};
.visible .entry second()
{
	{ call.uni (retval0), helper, (param0); }
}
.visible .entry first()
{
	ret;
}
.func  (.param .b32 func_retval0) helper(
	.param .b32 helper_param_0
)
{
	mov.b64 %rd1, table;
}
";

    #[test]
    fn a_directive_goes_to_kernels_alone() {
        let source = super::with_directive(SOURCE, ".maxnreg 64");
        assert_eq!(source.replace(")\n.maxnreg 64\n{", ")\n{"), SOURCE);
        assert_eq!(source.matches("()\n.maxnreg 64\n{").count(), 2);
        assert_eq!(source.matches(".maxnreg").count(), 2);
    }

    #[test]
    fn each_module_holds_one_kernel_and_what_it_reaches() {
        let modules = Ptx { source: SOURCE.into() }.modules();
        let [first, second] = &modules[..] else { panic!("{modules:?}") };
        assert_eq!(
            first.source,
            ".version 6.3\n.target sm_75\n.address_size 64\n.visible .entry first()\n{\n\tret;\n}\n"
        );
        assert_eq!(second.name, "second");
        assert_eq!(second.source.matches("func_retval0) helper").count(), 2);
        assert!(second.source.contains("table[2]") && !second.source.contains("first"));
    }
}
