//! Job arrays, on a real Slurm of one node on loopback.

use std::net::{IpAddr, ToSocketAddrs};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command};

use rustix::process::{Pid, Signal, kill_process};

use crate::daemon::{Daemon, free_ports};
use crate::project::{Project, wait_until};
use crate::shards::{ENDIAN_TEST, REQUEST, without_times};

struct Cluster {
    /// In the order in which they end.
    _daemons: [Daemon; 3],
    /// Slurm's configuration cannot hold an awkward path.
    folder: tempfile::TempDir,
}

impl Cluster {
    fn start() -> Self {
        let (folder, [controller_port, node_port]) = (tempfile::tempdir().unwrap(), free_ports());
        let (path, root) = (folder.path(), folder.path().display());
        let user = String::from_utf8(Command::new("id").arg("-un").output().unwrap().stdout).unwrap();
        let user = user.trim();
        // The daemons listen where their machine's name leads. Root can give them a name that is sure to be loopback.
        let renames = Command::new("unshare").args(["--uts", "true"]).output().unwrap().status.success();
        let uname = rustix::system::uname();
        let name = if renames { "localhost" } else { uname.nodename().to_str().unwrap() };
        let address = (name, 0).to_socket_addrs().unwrap().map(|found| found.ip()).find(IpAddr::is_ipv4).unwrap();
        assert!(address.is_loopback(), "{name} must lead to a loopback address in /etc/hosts");
        let machine = name.split('.').next().unwrap();
        let configuration = format!(
            "ClusterName=test\nSlurmctldHost={machine}({address})\nSlurmctldPort={controller_port}\nSlurmdPort={node_port}\n\
             CommunicationParameters=NoInAddrAny,NoCtldInAddrAny\nSlurmUser={user}\nSlurmdUser={user}\n\
             AuthInfo=socket={root}/munge\nStateSaveLocation={root}/state\nSlurmdSpoolDir={root}/spool\n\
             SlurmctldPidFile={root}/controller.pid\nSlurmdPidFile={root}/node.pid\nMailProg=/bin/true\n\
             ProctrackType=proctrack/pgid\nTaskPlugin=task/none\nMpiDefault=none\nSelectType=select/cons_tres\n\
             SelectTypeParameters=CR_CPU\nSlurmdParameters=config_overrides\nReturnToService=2\n\
             SchedulerParameters=batch_sched_delay=0,sched_interval=1\n\
             PreemptType=preempt/partition_prio\nPreemptMode=CANCEL\n\
             NodeName=node NodeAddr={address} NodeHostname={machine} CPUs=2\n\
             PartitionName=usual Nodes=node Default=YES\nPartitionName=urgent Nodes=node PriorityTier=2\n"
        );
        std::fs::write(path.join("slurm.conf"), configuration).unwrap();
        std::fs::write(path.join("key"), [(); 64].map(|()| fastrand::u8(..))).unwrap();
        std::fs::set_permissions(path.join("key"), PermissionsExt::from_mode(0o600)).unwrap();
        ["state", "spool"].iter().for_each(|name| std::fs::create_dir(path.join(name)).unwrap());

        let start = |program: &str, args: &[&str]| {
            let mut command = Command::new("env");
            if renames {
                command.args(["unshare", "--uts", "sh", "-c", "hostname localhost && exec \"$@\"", "sh"]);
            }
            command.arg(format!("/usr/sbin/{program}"));
            command.args(args).env("SLURM_CONF", path.join("slurm.conf")).current_dir(path);
            Daemon::start(&mut command, &path.join(format!("{program}.log")))
        };
        let files = ["socket=munge", "key-file=key", "pid-file=munge.pid", "seed-file=seed"];
        let files = files.map(|option| format!("--{}", option.replace('=', &format!("={root}/"))));
        let mut munge =
            start("munged", &[&["--foreground", "--force"], &files.each_ref().map(String::as_str)[..]].concat());
        munge.wait_until("munge", || path.join("munge").exists());
        let mut controller = start("slurmctld", &["-D"]);
        controller.wait_until("the controller", || slurm(path, "scontrol ping").contains("is UP"));
        let mut node = start("slurmd", &["-D", "-N", "node"]);
        node.wait_until("the node", || slurm(path, "sinfo --noheader --format=%t").trim() == "idle");
        Cluster { _daemons: [node, controller, munge], folder }
    }

    fn spawn(&self, project: &Project, line: &str) -> Child {
        project.command(line).env("SLURM_CONF", self.folder.path().join("slurm.conf")).spawn().unwrap()
    }

    fn ask(&self, line: &str) -> String {
        slurm(self.folder.path(), line)
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.ask("scancel --me");
        wait_until("the jobs to end", || self.ask("squeue --noheader").is_empty());
    }
}

fn slurm(folder: &std::path::Path, line: &str) -> String {
    let mut command = Command::new("sh");
    command.args(["-c", line]).env("SLURM_CONF", folder.join("slurm.conf")).current_dir(folder);
    String::from_utf8(command.output().unwrap().stdout).unwrap()
}

#[test]
fn an_array_gives_what_one_run_gives() {
    let (cluster, project) = (Cluster::start(), Project::with_lib(ENDIAN_TEST));
    let whole = without_times(&project.run(REQUEST).exits(1).json);
    let ran = project.finish(cluster.spawn(&project, &format!("{REQUEST} --slurm -p usual --comment=mine --shards 3")));
    assert_eq!(without_times(&ran.exits(1).says("3 shards as job").json), whole);
    assert_eq!(cluster.ask("squeue --noheader --states=all --format=%k"), "mine\n".repeat(3));

    let refused = |words: &str| project.finish(cluster.spawn(&project, &format!("{REQUEST} --slurm {words}")));
    refused("--partition=none").exits(2).says("invalid partition");
    refused("--array=1-2").exits(2).says("--shards N");
    refused("--shards 3 --accept").exits(2).says("at most 2 shards");
}

/// On s390x it waits until the file `go` exists.
const WAITING_TEST: &str = r#"#[test] fn waits() {
    if cfg!(target_arch = "s390x") {
        std::fs::write("waiting", "").unwrap();
        while !std::fs::exists("go").unwrap() { std::thread::sleep(std::time::Duration::from_millis(20)) }
    }
}"#;

#[test]
fn a_preempted_shard_is_named_with_the_command_that_reruns_it() {
    let (cluster, project) = (Cluster::start(), Project::with_lib(WAITING_TEST));
    let mut harness = cluster.spawn(&project, "test riscv64 s390x --timeout 900 --slurm");
    project.wait_for_file("waiting", &mut harness);
    wait_until("the first shard", || cluster.ask("squeue --noheader --states=COMPLETED --format=%K") == "1\n");
    cluster.ask("sbatch --partition=urgent --cpus-per-task=2 --wrap=true");
    let ran = project.finish(harness);
    ran.exits(4).says("shard 2/2 was lost (PREEMPTED)");
    assert_eq!(ran.test("waits")["outcome"], "pass");

    project.write("go", "");
    for start in ["rerun it: ", "then join all: "] {
        let line = ran.text.lines().find_map(|line| line.split_once(start)).unwrap().1;
        let again = project.run_command(project.program("sh").args(["-c", line]));
        again.exits(0).says(if start == "rerun it: " { "in 1 cell" } else { "in 2 cells" });
    }
}

#[test]
fn an_interrupt_cancels_the_array() {
    let (cluster, project) = (Cluster::start(), Project::with_lib(WAITING_TEST));
    let mut harness = cluster.spawn(&project, "test s390x riscv64 --timeout 900 --slurm --cpus-per-task=2");
    project.wait_for_file("waiting", &mut harness);
    kill_process(Pid::from_child(&harness), Signal::INT).unwrap();
    assert_eq!(project.finish(harness).exits(130).cells().len(), 2);
    assert_eq!(cluster.ask("squeue --noheader --array --states=all --format=%T"), "CANCELLED\n".repeat(2));
}
