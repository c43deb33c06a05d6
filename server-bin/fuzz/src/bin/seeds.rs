//! Writes each target's seeds into `corpus/TARGET`.

use std::fs;

// It has the hooks that instrumented code calls.
use libfuzzer_sys as _;

fn main() -> std::io::Result<()> {
    for throng_fuzz::Target(name, run, seeds) in throng_fuzz::targets() {
        assert!(seeds.iter().any(|seed| run(seed)), "`{name}` takes none of its seeds as valid");
        fs::create_dir_all(format!("corpus/{name}"))?;
        for (index, seed) in seeds.iter().enumerate() {
            fs::write(format!("corpus/{name}/seed-{index}"), seed)?;
        }
    }
    Ok(())
}
