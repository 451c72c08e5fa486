//! Boards, played by an sshd on loopback.

use std::process::Command;

use rustix::process::{Pid, Signal, kill_process};

use crate::daemon::{Daemon, free_ports};
use crate::project::{BINARY, Project, host, wait_until};

struct Board {
    /// Holds the keys, the board's cache folder, and an `ssh` that reads our configuration.
    home: Project,
    sshd: Option<Daemon>,
}

impl Board {
    /// Each login's command runs behind `wrapper`.
    fn start(wrapper: &str) -> Self {
        let (home, [port]) = (Project::empty(), free_ports());
        for key in ["host", "user"] {
            home.run_command(home.program("ssh-keygen").args(["-q", "-t", "ed25519", "-N", "", "-f", key])).exits(0);
        }
        let root = home.root.display();
        home.write("known", &format!("board {}", home.read("host.pub")));
        let command = format!("env XDG_CACHE_HOME=\"{root}/cache\" sh -c \"$SSH_ORIGINAL_COMMAND\"");
        home.write_script("login", &format!("echo Welcome; cd /; exec {wrapper} {command}"));
        home.write(
            "sshd_config",
            &format!(
                "ListenAddress 127.0.0.1:{port}\nHostKey \"{root}/host\"\nAuthorizedKeysFile \"{root}/user.pub\"\n\
                 PidFile none\nStrictModes no\nUsePAM no\nPasswordAuthentication no\nForceCommand \"{root}/login\"\n"
            ),
        );
        home.write(
            "config",
            &format!(
                "Host board\nHostName 127.0.0.1\nPort {port}\nHostKeyAlias board\nBatchMode yes\nIdentitiesOnly yes\n\
                 IdentityAgent none\nIdentityFile \"{root}/user\"\nUserKnownHostsFile \"{root}/known\"\n"
            ),
        );
        home.write_script(
            "bin/ssh",
            &format!("echo $$ > \"{root}/pid\"; exec /usr/bin/ssh -F \"{root}/config\" \"$@\""),
        );
        // Root's sshd wants the folder that its service would have made.
        let _ = std::fs::create_dir("/run/sshd");
        let mut command = Command::new("/usr/sbin/sshd");
        let mut sshd = Daemon::start(command.arg("-Def").arg(home.root.join("sshd_config")), &home.root.join("log"));
        sshd.wait_for_port(port);
        Board { home, sshd: Some(sshd) }
    }

    fn command(&self, project: &Project, line: &str) -> Command {
        let mut command = project.command(line);
        command.env("PATH", format!("{}/bin:{}", self.home.root.display(), std::env::var("PATH").unwrap()));
        command
    }

    fn wait_until_clean(&self) {
        wait_until("the board to clean up", || std::fs::read_dir(self.home.root.join("cache")).unwrap().count() == 0);
    }
}

/// Works wherever the project's copy is.
const ANYWHERE: &str = r#"
    #[test] fn reads_its_data() { assert_eq!(std::fs::read_to_string("data/link").unwrap(), "seven") }
    #[test] fn writes_to_the_copy() { std::fs::write(std::env::var("CARGO_MANIFEST_DIR").unwrap() + "/written", "").unwrap() }
    #[test] fn starts_the_boards_shell() { assert!(std::process::Command::new("sh").args(["-c", "ls /"]).status().unwrap().success()) }
    #[test] fn starts_itself() { assert!(std::process::Command::new(std::env::current_exe().unwrap()).arg("--list").output().unwrap().status.success()) }
    #[test] fn has_only_the_projects_variables() { assert_eq!(["MINE", "SECRET"].map(|name| std::env::var(name).is_ok()), [true, false]) }
    #[test] fn fails() { panic!() }
    #[test] fn crashes() { std::process::abort() }
"#;
const OUTCOMES: [(&str, &str); 7] = [
    ("reads_its_data", "pass"),
    ("writes_to_the_copy", "pass"),
    ("starts_the_boards_shell", "pass"),
    ("starts_itself", "pass"),
    ("has_only_the_projects_variables", "pass"),
    ("fails", "fail"),
    ("crashes", "crash"),
];

fn project(more: &str) -> Project {
    let project = Project::with_lib(&format!("{ANYWHERE}{more}"));
    project.write("data/file", "seven").write("everyarch.toml", "[env]\nMINE = \"1\"\n");
    std::os::unix::fs::symlink("file", project.root.join("data/link")).unwrap();
    project
}

#[test]
fn tests_run_on_a_copy_at_the_projects_own_path() {
    let board = Board::start("");
    let project =
        project(r#"#[test] fn baked() { std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/data/file")).unwrap(); }"#);
    let mut command = board.command(&project, &format!("test {} --mode ssh --host board --accept", host()));
    let ran = project.run_command(command.envs([("MINE", "1"), ("SECRET", "1")]));
    ran.exits(1).outcomes(&[&OUTCOMES[..], &[("baked", "pass")]].concat()).says("--mode ssh --host board");
    assert_eq!([&ran.cells()[0]["mode"], &ran.cells()[0]["cpu"]], ["ssh", "board"]);
    assert!(!project.has("written") && !project.has("snapshots"));
    board.wait_until_clean();

    let mut command = board.command(&project, &format!("run {} --host board -- cat data/file -", host()));
    project.run_with_input(&mut command, b"teen").exits(0).says("seventeen");
}

#[test]
fn without_namespaces_the_paths_are_translated() {
    // A process whose user is not mapped can make no namespace of its own.
    let (board, project) = (Board::start("unshare --user"), project(""));
    let ran = project.run_command(&mut board.command(&project, &format!("test {} --host board", host())));
    ran.exits(1).outcomes(&OUTCOMES).says("board allows no user namespace");
    assert!(!project.has("written"));
    board.wait_until_clean();
}

#[test]
fn a_board_of_another_architecture_runs_its_own_target_and_no_other() {
    let ours = ["PATH", "HOME", "RUSTUP_HOME", "CARGO_HOME", "EVERYARCH_CACHE", "XDG_CACHE_HOME"];
    let ours = ours.map(|name| std::env::var(name).map(|value| format!("{name}='{value}' ")).unwrap_or_default());
    // qemu-user shows the agent another root than the real one, so it is kept from making a view of it.
    let board = Board::start(&format!("env {}'{BINARY}' exec riscv64 -- unshare --user", ours.concat()));
    let project = Project::with_lib(r#"#[test] fn is_riscv() { assert_eq!(std::env::consts::ARCH, "riscv64") }"#);
    let run = |line| project.run_command(&mut board.command(&project, line));
    let ran = run("test riscv64 --host board");
    assert_eq!(ran.exits(0).outcomes(&[("is_riscv", "pass")]).cells()[0]["probe"]["machine"], "riscv64");
    run("test s390x --host board").exits(4).says("programs for s390x do not start on board");
}

#[test]
fn a_connection_that_drops_ends_the_cell_and_its_processes() {
    let mut board = Board::start("");
    let marker = board.home.root.join("started");
    let project = Project::with_lib(&format!(
        "#[test] fn waits() {{ std::fs::write({marker:?}, format!(\"{{}}\\n\", std::process::id())).unwrap(); loop {{ std::thread::park() }} }}"
    ));
    let line = format!("test {} --host board --timeout 900", host());
    let mut harness = board.command(&project, &line).spawn().unwrap();
    board.home.wait_for_file("started", &mut harness);
    wait_until("the test's id", || board.home.read("started").ends_with('\n'));
    let ssh = Pid::from_raw(board.home.read("pid").trim().parse().unwrap()).unwrap();
    kill_process(ssh, Signal::KILL).unwrap();
    let ran = project.finish(harness);
    ran.exits(4).says("the connection to board dropped").outcomes(&[]);
    board.wait_until_clean();
    let status = format!("/proc/{}/stat", board.home.read("started").trim());
    wait_until("the test to end", || std::fs::read_to_string(&status).ok().is_none_or(|stat| stat.contains(") Z ")));

    board.sshd = None;
    project.run_command(&mut board.command(&project, &line)).exits(4).says("cannot log in to board").says("refused");
}

#[test]
fn a_home_folder_is_not_copied() {
    let project = Project::empty();
    let mut command = project.command(&format!("run {} --host board --share", host()));
    command.arg(std::env::home_dir().unwrap()).args(["--", "true"]);
    project.run_command(&mut command).exits(2).says("holds your home folder");
}

#[test]
fn a_host_and_ssh_mode_go_together() {
    let project = Project::with_lib("");
    project.run("test riscv64 --mode ssh").exits(2).says("go together");
    project.run("test riscv64 --mode user --host board").exits(2).says("go together");
    project.run("test riscv64 --host=-v").exits(2).says("a host is a name");
}

#[test]
fn a_file_that_git_ignores_stays_here_unless_it_is_named() {
    let board = Board::start("");
    let project = Project::with_lib(
        r#"#[test] fn looks() {
            let found = [".env", "sub/key", "named/file", "kept.log", "plain"].map(|path| std::fs::exists(path).unwrap());
            assert_eq!(found, [false, false, true, true, true]);
        }"#,
    );
    project.write(".gitignore", ".env\nnamed\n*.log\ntarget\n").write("sub/.gitignore", "key\n");
    for path in [".env", "sub/key", "named/file", "kept.log", "plain"] {
        project.write(path, "");
    }
    project.run_command(project.program("sh").args(["-c", "git init -q && git add -f kept.log"])).exits(0);
    let line = format!("test {} --host board --share named --share .", host());
    project.run_command(&mut board.command(&project, &line)).exits(0).outcomes(&[("looks", "pass")]);
}

#[test]
fn exec_nextest_and_gdb_work_as_on_a_guest() {
    let (board, project) = (Board::start(""), project(""));
    let command = |words: &str, more: &str| board.command(&project, &format!("{words} {} --host board {more}", host()));
    let mut nextest = command("test", "--nextest");
    project.run_command(nextest.env("SECRET", "1")).exits(1).outcomes(&OUTCOMES);
    project.run_command(&mut command("exec", "-- cargo test -- its_data the_copy")).exits(0).says("2 passed");
    assert!(!project.has("written"));

    let commands = b"set confirm off\nbreak demo::fails\ncontinue\nquit\n";
    project.run_with_input(&mut command("test", "--gdb -- --exact fails"), commands).says("Breakpoint 1, demo::fails");
    board.wait_until_clean();
}
