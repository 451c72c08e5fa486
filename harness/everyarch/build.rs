//! Embeds the target files, the image files and the agent's source, so that the binary stands alone.

use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("embedded");
    let mut code = String::new();
    for (folder, endings) in [("targets", &["toml"][..]), ("images", &["toml"]), ("agent", &["rs", "c"])] {
        println!("cargo::rerun-if-changed=embedded/{folder}");
        let mut files = fs::read_dir(root.join(folder))?.map(|f| Ok(f?.path())).collect::<std::io::Result<Vec<_>>>()?;
        files.retain(|file| file.extension().is_some_and(|found| endings.iter().any(|ending| found == *ending)));
        files.sort();
        writeln!(code, "pub(crate) const {}: &[(&str, &str)] = &[", folder.to_uppercase())?;
        for file in files {
            writeln!(code, "({:?}, include_str!({file:?})),", file.file_name().unwrap_or_default())?;
        }
        writeln!(code, "];")?;
    }
    fs::write(PathBuf::from(env::var("OUT_DIR")?).join("embedded.rs"), code)?;
    Ok(())
}
