//! Bundles, and hosts that cannot fetch as Debian does.

use sha2::Digest;

use crate::project::{Project, Ran};

fn with_own_cache(project: &Project, line: &str) -> Ran {
    project.run_command(project.command(line).env("EVERYARCH_CACHE", project.root.join("cache")))
}

fn sum(bytes: &[u8]) -> String {
    sha2::Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A bundle for `host` that lists one package, and has `members` after its list.
fn bundle(host: &str, listed: &str, members: &[(&str, &[u8])]) -> Vec<u8> {
    let packages = serde_json::json!({ "set": [{ "name": "libfoo", "version": "1", "sha256": listed }] });
    let list =
        serde_json::json!({ "version": 1, "host": host, "cells": ["a cell"], "packages": packages, "entries": {} });
    let (list, mut tar) = (list.to_string(), tar::Builder::new(Vec::new()));
    for (name, bytes) in [(&*format!("{}.json", sum(list.as_bytes())), list.as_bytes())].iter().chain(members) {
        let mut header = tar::Header::new_old();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(bytes.len() as u64);
        header.set_cksum();
        tar.append(&header, *bytes).unwrap();
    }
    tar.into_inner().unwrap()
}

#[test]
fn a_bundle_that_is_damaged_or_for_another_host_is_refused_by_name_and_changes_nothing() {
    let (project, host, package) = (Project::empty(), std::env::consts::ARCH, &[7; 3000][..]);
    let import = |bytes: &[u8]| {
        std::fs::write(project.root.join("tools.bundle"), bytes).unwrap();
        with_own_cache(&project, "fetch --import tools.bundle")
    };
    let refused = |bytes: &[u8], words: &str| _ = import(bytes).exits(2).says("tools.bundle").says(words);
    let whole = bundle(host, &sum(package), &[(&sum(package), package)]);
    refused(&bundle("vax", &sum(package), &[(&sum(package), package)]), "is for vax hosts");
    refused(&bundle(host, &sum(package), &[(&sum(package), b"other")]), "libfoo does not match its checksum");
    refused(&bundle(host, &sum(package), &[]), "it ends before libfoo");
    refused(&bundle(host, &sum(package), &[("../../../../escaped", package)]), "does not list its member");
    refused(&bundle(host, "../../../../escaped", &[("../../../../escaped", package)]), "is no checksum");
    refused(b"", "is not a bundle");
    let (mut rng, used) = (fastrand::Rng::with_seed(19), whole.iter().rposition(|&byte| byte == 7).unwrap());
    for _ in 0..20 {
        refused(&whole[..rng.usize(..used)], "bundle");
        let mut changed = whole.clone();
        let filled: Vec<_> = (0..used).filter(|&at| whole[at] != 0).collect();
        changed[filled[rng.usize(..filled.len())]] ^= 0x40;
        refused(&changed, "bundle");
    }
    assert!(!project.has("escaped") && !project.has("cache/store-1/pins"));
    import(&whole).exits(0).says("a cell");
    assert!(project.has(&format!("cache/store-1/pins/{}", sum(package))));
}

/// Builds everyarch statically for this host, as a release does, but without optimisation.
fn static_everyarch(project: &Project) -> String {
    let script = "RUSTFLAGS=-Ctarget-feature=+crt-static cargo build --quiet --locked -p everyarch --bin everyarch \
        --config profile.dev.debug=false && echo $CARGO_TARGET_DIR/$CARGO_BUILD_TARGET/debug/everyarch";
    let mut command = project.command(&format!("exec {}-musl -- sh -ec", std::env::consts::ARCH));
    let ran = project.run_command(command.arg(script).current_dir(env!("CARGO_MANIFEST_DIR")));
    String::from_utf8(ran.exits(0).output.stdout.clone()).unwrap().trim_end().to_owned()
}

/// Debian's static BusyBox for this host, which a guest of the host's architecture has too.
fn busybox(project: &Project) -> Vec<u8> {
    let mut command = project.command(&format!("run {} --mode system /bin/cat /bin/busybox", std::env::consts::ARCH));
    project.run_command(&mut command).exits(0).output.stdout.clone()
}

#[test]
fn an_ordinary_user_runs_a_program_in_both_modes_in_a_root_with_only_busybox() {
    let project = Project::named("p");
    project.write(
        "hello.c",
        "#include <stdio.h>\n#include <sys/utsname.h>
        int main(void) { struct utsname it; uname(&it); printf(\"%s on %s\\n\", it.machine, it.nodename); return 7; }",
    );
    project.cross_shell(
        "mkdir -p root/bin root/tmp root/dev root/proc root/home/guest && $CC hello.c -o root/home/guest/hello",
    );
    project.run("fetch riscv64 --mode all --export root/home/guest/tools").exits(0).says("Wrote");
    std::fs::copy(static_everyarch(&project), project.root.join("root/bin/everyarch")).unwrap();
    std::fs::write(project.root.join("root/bin/busybox"), busybox(&project)).unwrap();

    let inside = "cd /home/guest; id -u; everyarch run riscv64 ./hello; echo before: $?; everyarch fetch --import tools
        for mode in user system; do everyarch run riscv64 --mode $mode ./hello; echo $mode: $?; done";
    // The second user namespace takes root's powers away again.
    let set_up = "chmod +x root/bin/busybox; for name in sh id gzip mv rm chmod; do ln -s busybox root/bin/$name; done
        mount --bind root root; mount --rbind /dev root/dev; mount --rbind /proc root/proc; cd root; pivot_root . tmp
        /bin/busybox umount -l /tmp
        exec /bin/busybox env -i HOME=/home/guest PATH=/bin /bin/unshare-user \"$0\"";
    project.write("user.c", include_str!("as_user.c"));
    project.run_command(project.program("cc").args(["-static", "user.c", "-o", "root/bin/unshare-user"])).exits(0);
    let ran = project.run_command(project.program("unshare").args(["-Urmn", "sh", "-ec", set_up, inside]));
    ran.exits(0).says("4321\n").says("before: 4").says("`apt-get` is missing");
    ran.says("user: 7").says("riscv64 on everyarch\nsystem: 7");
}

#[test]
fn keys_that_are_older_than_the_release_lead_to_newer_ones() {
    // The newest that Ubuntu 22.04 has.
    const OLD: &str = "/usr/share/keyrings/debian-archive-bullseye-automatic.gpg";
    let project = Project::empty();
    let mut command = project.command("source no-such-package");
    command.env("EVERYARCH_CACHE", project.root.join("cache")).env("EVERYARCH_KEYRING", OLD);
    project.run_command(&mut command).exits(2).says("newer keys").says("has no source package");
}
