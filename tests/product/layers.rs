//! The architecture's invariants that can be read off the source.

use crate::support::*;

/// A module may use only those of later layers.
const LAYERS: [&[&str]; 10] = [
    &["cli"],
    &["web"],
    &["mcp", "setup"],
    &["instance"],
    &["system"],
    &["journal", "action"],
    &["search"],
    &["provider"],
    &["reconcile", "digest", "format"],
    &["state"],
];
const PURE_FROM: usize = 8;

fn layer(module: &str) -> Option<usize> {
    LAYERS.iter().position(|layer| layer.contains(&module))
}

#[test]
fn imports_point_down_and_the_lower_layers_do_no_io() {
    let mut checked = 0;
    for path in files(&project("src")) {
        let module =
            path.strip_prefix(project("src")).unwrap().iter().next().unwrap().to_str().unwrap().to_owned();
        if module.ends_with(".rs") || path.ends_with("tests.rs") {
            continue;
        }
        let (own, source) = (layer(&module).expect("every folder has a layer"), read(&path));
        let code: String = source.lines().filter(|line| !line.trim().starts_with("//")).collect();
        for rest in code.split("crate::").skip(1) {
            let group = rest.strip_prefix('{').map(|group| group.split('}').next().unwrap());
            for used in group.map_or(vec![rest], |group| group.split(',').collect()) {
                let used = used.trim().split(|c: char| !c.is_alphanumeric()).next().unwrap();
                assert!(used == module || layer(used) > Some(own), "{} uses {used}", path.display());
                checked += 1;
            }
        }
        for io in
            ["std::fs", "std::net", "std::process", "std::env", "tokio"].iter().filter(|_| own >= PURE_FROM)
        {
            assert!(!code.contains(io), "{} uses {io}", path.display());
        }
    }
    assert!(checked > 50);
}
