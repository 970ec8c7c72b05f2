//! The commands in the documentation, run as they are written.

use std::fs;

use crate::harness::{Folder, in_crate};

/// Lines that fetch, build or install, which are done by the time that a test runs.
const SET_UP: [&str; 6] = ["cargo ", "cd ", "git ", "pip ", "python", ".ci/"];

/// Runs the page's `sh` blocks in order, in a folder with the data that the repository ships.
fn follow(page: &str) -> Folder {
    let text = fs::read_to_string(in_crate(page)).unwrap();
    let blocks = text.split("```").skip(1).step_by(2).filter_map(|it| it.strip_prefix("sh\n"));
    let as_installed = |line: &str| match line.split_once(" -- ") {
        Some((cargo, arguments)) if cargo.starts_with("cargo run") => {
            format!("mercer {arguments}\n")
        }
        _ if SET_UP.iter().any(|start| line.starts_with(start)) => String::new(),
        _ => format!("{line}\n"),
    };
    let script: String = blocks.flat_map(str::lines).map(as_installed).collect();
    assert!(script.contains("mercer fit"), "{page} has no commands");
    let folder = Folder::with_penguins();
    folder.shell("mkdir -p crates/mercer-cli/data; cp penguins.csv crates/mercer-cli/data");
    folder.shell(&script);
    folder
}

#[test]
fn the_readme() {
    let facts = follow("README.md").ok("evaluate penguins.mercer penguins.csv --json");
    assert!(facts.fact("accuracy") > 0.98);
}

#[test]
fn the_command_line() {
    let folder = follow("docs/command-line.md");
    assert_eq!(folder.read("predictions.csv").lines().count(), 345);
    assert!(folder.read("regions.svg").contains("Decision regions"));
}

#[test]
fn tuning() {
    let facts = follow("docs/tuning.md").ok("inspect mass.mercer --json").json();
    assert!(facts["cross_validation"]["folds"] == 3 && facts["settings"]["c"] == 4.0);
}

#[test]
fn files() {
    let folder = follow("docs/files.md");
    assert_eq!(folder.ok("evaluate back.mercer train.svm --json").fact("accuracy"), 1.0);
}

#[test]
fn models() {
    let folder = follow("docs/models.md");
    assert!(folder.ok("evaluate small.mercer penguins.csv --json").fact("accuracy") > 0.97);
}
