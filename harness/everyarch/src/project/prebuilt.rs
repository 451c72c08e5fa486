//! gtest programs that were built elsewhere. Their snapshots belong to the current folder.

use camino::{Utf8Path, Utf8PathBuf};

use super::{Binary, Build, Kind, Package, Project, Setting, Site, portable, unique_id};
use crate::framework::gtest::{Choice, Gtest};
use crate::model::error::{Context, Error, Fault, Result};
use crate::model::{BuildSpec, PackageId};
use crate::os::files;
use crate::os::launch::Launch;

#[derive(Clone, clap::Args)]
pub(super) struct PrebuiltOptions {
    /// Test a gtest program that was built elsewhere; may be repeated
    #[arg(long, value_name = "BINARY", group = "other_kind")]
    gtest: Vec<Utf8PathBuf>,
}

impl Kind for PrebuiltOptions {
    fn folder(&self) -> Option<Result<Utf8PathBuf>> {
        (!self.gtest.is_empty()).then(|| files::absolute("."))
    }

    fn open(&self, folder: &Utf8Path, setting: &Setting<'_>, spec: &mut BuildSpec) -> Result<Box<dyn Project>> {
        let build_folder = setting.cargo.for_other_kind(folder, setting, spec)?;
        if setting.cargo.release {
            return Err(Error::usage("`--release` cannot change a program that was built elsewhere"));
        }
        spec.scope.extend(self.gtest.iter().map(|program| format!("--gtest={}", portable(program))));
        Ok(Box::new(Prebuilt { folder: folder.to_owned(), build_folder, programs: self.gtest.clone() }))
    }
}

struct Prebuilt {
    folder: Utf8PathBuf,
    build_folder: Utf8PathBuf,
    programs: Vec<Utf8PathBuf>,
}

impl Project for Prebuilt {
    fn build(&self, site: &Site<'_>) -> Result<Build> {
        let package = Package { id: PackageId::new("gtest"), folder: self.folder.clone() };
        let mut build = Build { sources: vec![self.folder.clone()], ..Build::default() };
        for program in &self.programs {
            let path = program.canonicalize_utf8().at("read", program).map_err(|error| error.blame(Fault::Usage))?;
            build.sources.extend(path.parent().map(Utf8Path::to_owned));
            let id = unique_id(&build.binaries, &package.id, path.file_name().unwrap_or_default());
            let protocol = Gtest::new(
                site.environment.with_project_variables(Launch::here(&path, [])),
                vec![Choice::default()],
                site.environment.config.gtest_skip_line.as_deref(),
            );
            build
                .binaries
                .push(Binary { selector: vec!["--gtest".into(), program.to_string()], ..Binary::new(id, protocol) });
        }
        Ok(Build { packages: vec![package], ..build })
    }

    fn build_folder(&self) -> &Utf8Path {
        &self.build_folder
    }

    fn is_portable(&self) -> bool {
        false
    }
}
