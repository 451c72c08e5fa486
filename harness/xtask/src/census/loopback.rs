//! Other people's tests run with no network but loopback, and with no privileges, whoever runs the census.

use std::process::Command;

/// Only the root of a network may bring its loopback up. A second user namespace then takes that rank away.
const SCRIPT: &str =
    r#"PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec unshare --map-user=1000 --map-group=1000 "$@""#;

/// `command` in such namespaces, with its folder and its variables.
pub(super) fn confine(command: &Command) -> Command {
    let mut confined = Command::new("unshare");
    confined.args(["--map-root-user", "--net", "sh", "-c", SCRIPT, "sh"]);
    confined.arg(command.get_program()).args(command.get_args()).stdin(std::process::Stdio::null());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => confined.env(name, value),
            None => confined.env_remove(name),
        };
    }
    confined.current_dir(command.get_current_dir().unwrap_or(".".as_ref())).env("CARGO_NET_OFFLINE", "true");
    confined
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_finds_loopback_alone_and_has_no_capability() {
        let script = "echo $WORD $(id -u) $(grep CapEff /proc/self/status) \
            $(grep -vc ^Iface /proc/net/route) $(grep -cm1 127.0.0.1 /proc/net/fib_trie)";
        let mut command = Command::new("sh");
        let output = confine(command.args(["-c", script]).env("WORD", "kept")).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout), "kept 1000 CapEff: 0000000000000000 0 1\n", "{output:?}");
    }
}
