//! The house rules that the compiler does not check.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::Result;

/// Each crate, less its `mercer-` prefix, and those of ours that it may depend on, even in tests.
const LAYERS: &[(&str, &str)] = &[
    ("core", ""),
    ("simd", "core"),
    ("kernels", "core"),
    // Never `kernels`, so that ⟨φ(x), φ(z)⟩ = K(x, z) compares independent code.
    ("features", "core simd"),
    ("formula", "core kernels"),
    ("gram", "core simd kernels"),
    ("solvers", "core simd"),
    ("models", "core kernels features gram solvers"),
    ("symbolic", "core"),
    ("check", "core kernels features formula symbolic"),
    ("laws", "core simd kernels features formula gram solvers models symbolic check"),
    ("io", "core kernels features formula models"),
    ("mercer", "core simd kernels features formula gram solvers models symbolic check laws io"),
    ("cli", "mercer"),
    ("py", "mercer"),
    ("fuzz", "mercer"),
    ("xtask", "mercer"),
];

/// All that may stand at the top of the repository, besides dot files.
const TOP_LEVEL: &str =
    "Cargo.lock Cargo.toml LICENSE-APACHE LICENSE-MIT README.md crates docs fuzz xtask";

/// Every breach of the rules, in words.
pub fn faults() -> Result<Vec<String>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let metadata = output(&root, env!("CARGO"), "metadata --no-deps --format-version 1")?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let mut faults: Vec<_> = list(&metadata["packages"]).flat_map(package_faults).collect();

    let files = output(&root, "git", "ls-files -z --cached --others --exclude-standard")?;
    for file in files.split_terminator('\0').filter(|file| root.join(file).exists()) {
        let top = file.split('/').next().unwrap_or(file);
        if !top.starts_with('.') && !has_word(TOP_LEVEL, top) {
            faults.push(format!("{file}: the top level holds only {TOP_LEVEL} and dot files"));
        }
        let is_source = file.ends_with(".rs") && file.contains("/src/");
        if is_source && !fs::read_to_string(root.join(file))?.starts_with("//!") {
            faults.push(format!("{file}: a source file opens with a `//!` line saying its job"));
        }
        let is_packaged = file.starts_with("crates/") && file.ends_with(".rs");
        if is_packaged && fs::read_to_string(root.join(file))?.contains("\"../../") {
            faults.push(format!("{file}: a package holds only its own folder; use a link in it"));
        }
        if let Some(folder) = file.strip_suffix("/Cargo.toml").filter(|_| top == "crates") {
            let has = |licence| root.join(folder).join(licence).exists();
            if !has("LICENSE-APACHE") || !has("LICENSE-MIT") {
                faults.push(format!("{folder}: a crate has a link to each licence"));
            }
        }
    }
    Ok(faults)
}

fn package_faults(package: &Value) -> Vec<String> {
    let name = short_name(package);
    let Some((_, allowed)) = LAYERS.iter().find(|(layer, _)| *layer == name) else {
        return vec![format!("{name}: give this crate a layer in {}", file!())];
    };
    let ours = list(&package["dependencies"]).filter(|dependency| dependency["path"].is_string());
    let mut faults: Vec<_> = ours
        .map(short_name)
        .filter(|dependency| !has_word(allowed, dependency))
        .map(|dependency| format!("{name}: depends on {dependency}, but may use only [{allowed}]"))
        .collect();
    for key in ["description", "license"] {
        if !package[key].is_string() {
            faults.push(format!("{name}: the manifest has no {key}"));
        }
    }
    faults
}

fn short_name(package: &Value) -> &str {
    package["name"].as_str().unwrap_or_default().trim_start_matches("mercer-")
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn has_word(words: &str, word: &str) -> bool {
    words.split(' ').any(|candidate| candidate == word)
}

fn output(root: &Path, program: &str, arguments: &str) -> Result<String> {
    let output = Command::new(program).args(arguments.split(' ')).current_dir(root).output()?;
    if !output.status.success() {
        let message = String::from_utf8_lossy(&output.stderr);
        return Err(format!("{program} {arguments}: {message}").into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::package_faults;

    #[test]
    fn a_dependency_across_the_layers_is_a_fault_even_in_tests() {
        let features = |dependency: &str| {
            package_faults(&json!({
                "name": "mercer-features", "description": "maps", "license": "MIT",
                "dependencies": [{"name": dependency, "path": "..", "kind": "dev"}, {"name": "rand"}],
            }))
        };
        assert!(features("mercer-core").is_empty());
        assert_eq!(
            features("mercer-kernels"),
            ["features: depends on kernels, but may use only [core simd]"]
        );
    }
}
