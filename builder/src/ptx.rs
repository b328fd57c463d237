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

/// `source` with the high word of each 64-bit integer product taken by a shift.
///
/// rustc unpacks it with a `mov`. In a loop, `ptxas` 11.8 to 13.5 then mistakes that word for the
/// product, and turns g hi(i r) into i hi(g r).
pub(crate) fn with_shifted_products(source: &str) -> String {
    let mut products = HashSet::new();
    let rewrite = |line| match Vec::from_iter(words(line).take(7))[..] {
        ["mul.lo.s64" | "mad.lo.s64" | "mul.wide.u32" | "mul.wide.s32", product, ..] => {
            products.insert(product);
            line.to_owned()
        }
        [".reg", ".b32", "tmp", "mov.b64", "tmp", high, whole] if products.contains(whole) => {
            format!("\t{{ .reg .b64 tmp; shr.u64 tmp, %{whole}, 32; cvt.u32.u64 %{high}, tmp; }}\n")
        }
        [.., ".entry" | ".func", _] | [".func", ..] => {
            products.clear();
            line.to_owned()
        }
        _ => line.to_owned(),
    };
    source.split_inclusive('\n').map(rewrite).collect()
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
    fn only_the_high_word_of_a_product_is_taken_by_a_shift() {
        let unpack = |whole| format!("\t{{ .reg .b32 tmp; mov.b64 {{tmp, %r4}}, %rd{whole}; }}\n");
        let start = format!(".visible .entry a(\n\tmul.lo.s64 \t%rd3, %rd2, %rd1;\n{}", unpack(2));
        let next = format!(".visible .entry b(\n{}", unpack(3));
        let shift = "\t{ .reg .b64 tmp; shr.u64 tmp, %rd3, 32; cvt.u32.u64 %r4, tmp; }\n";
        let found = super::with_shifted_products(&format!("{start}{}{next}", unpack(3)));
        assert_eq!(found, format!("{start}{shift}{next}"));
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
