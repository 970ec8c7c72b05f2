//! Model files that earlier versions wrote, which `../saved-models/record.sh` adds to.

use std::collections::BTreeSet;

use mercer::io::kinds::KINDS;

use crate::harness::{Folder, assert_near};

/// How a column's name starts, and the option that asks for it.
const EXTRAS: [(&str, &str); 3] =
    [(",score", "--scores"), (",p_", "--proba"), (",lower", "--interval 0.8")];

#[test]
fn a_saved_model_of_every_kind_opens_and_predicts_as_it_did() {
    let (folder, mut kinds) = (Folder::copy_of("tests/saved-models"), BTreeSet::new());
    for name in folder.files().iter().filter_map(|file| file.strip_suffix(".mercer")) {
        let facts = folder.ok(&format!("inspect {name}.mercer --json")).json();
        kinds.insert(facts["model"].as_str().unwrap().to_owned());

        let then = folder.read(&format!("{name}.csv"));
        let asked = EXTRAS.iter().filter(|(column, _)| then.contains(column));
        let options = Vec::from_iter(asked.map(|(_, option)| *option)).join(" ");
        let query = if name.starts_with("sparse-") { "query.svm" } else { "query.csv" };
        let now = folder.ok(&format!("predict {name}.mercer {query} {options}")).stdout;
        let [now, then] = [&now, &then].map(|text| Vec::from_iter(text.split([',', '\n'])));
        assert_eq!(now.len(), then.len(), "{name}");
        for (now, then) in now.into_iter().zip(then) {
            match (now.parse(), then.parse::<f64>()) {
                // Another processor's vector instructions round differently.
                (Ok(now), Ok(then)) => assert_near(&[now], &[then], 1e-9 * then.abs().max(1.0)),
                _ => assert_eq!(now, then, "{name}"),
            }
        }
    }
    assert_eq!(kinds, KINDS.iter().map(|kind| kind.name.to_owned()).collect());
}
