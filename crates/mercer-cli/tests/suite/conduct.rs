//! How the command behaves among other programs: pipes, signals, full disks and terminals.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use crate::harness::{Folder, MERCER, Outcome};

/// A folder with `small.csv` and a model of it, `m`.
fn fitted() -> Folder {
    let folder = Folder::new();
    folder.write("small.csv", "x,y\n0,a\n1,a\n4,b\n5,b\n");
    folder.ok("fit small.csv --target y --raw -o m");
    folder
}

/// Starts a command and feeds it megabytes of rows, leaving its input open. It is at work by then,
/// since no pipe holds so much.
fn mid_stream(mut command: Command) -> Child {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let rows = format!("x,y,padding\n{}", format!("5,b,{}\n", "p".repeat(9_000)).repeat(600));
    child.stdin.as_mut().unwrap().write_all(rows.as_bytes()).unwrap();
    child
}

#[test]
fn predictions_come_before_the_input_ends() {
    let folder = fitted();
    let mut child = mid_stream(folder.command("predict m -"));
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(Vec::from_iter(lines.by_ref().take(2)), ["prediction", "b"]);
    drop(child.stdin.take());
    assert_eq!(lines.count(), 599);
    assert!(child.wait().unwrap().success());
}

/// A command whose signals are as an option of GNU's `env` says, whatever those of the tests are.
#[cfg(target_os = "linux")]
fn with_signals(folder: &Folder, signals: &str, arguments: &str) -> Command {
    let mut command = Command::new("env");
    command.args([signals, MERCER]).args(arguments.split(' ')).current_dir(folder.path(""));
    command
}

#[cfg(target_os = "linux")]
#[test]
fn under_nohup_a_hangup_ends_nothing() {
    let folder = fitted();
    let mut child = mid_stream(with_signals(&folder, "--ignore-signal=HUP", "predict m - -o out"));
    folder.shell(&format!("kill -HUP {}", child.id()));
    assert!(child.wait().unwrap().success());
    assert_eq!(folder.read("out").lines().count(), 601);
}

#[cfg(target_os = "linux")]
#[test]
fn ctrl_c_leaves_the_old_file_whole_and_nothing_else() {
    let folder = fitted();
    for arguments in ["fit - --target y -o old", "predict m - -o old"] {
        folder.write("old", "precious");
        let mut child = mid_stream(with_signals(&folder, "--default-signal", arguments));
        let _still_open = child.stdin.take();
        folder.shell(&format!("kill -INT {}", child.id()));
        assert_eq!(child.wait().unwrap().code(), Some(130));
        assert_eq!(folder.read("old"), "precious");
        assert_eq!(folder.files(), ["m", "old", "small.csv"]);
    }
}

#[test]
fn a_closed_pipe_is_a_quiet_exit() {
    let folder = fitted();
    for arguments in ["predict m small.csv", "evaluate m small.csv", "inspect m", "completions zsh"]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let outcome = Outcome::from(folder.command(arguments).stdout(writer).output().unwrap());
        assert_eq!((outcome.status, outcome.stderr.as_str()), (Some(0), ""), "{arguments}");
    }
}

#[test]
fn a_write_that_runs_out_of_room_leaves_the_old_file_whole() {
    let folder = fitted();
    folder.write("old", "precious");
    for arguments in ["fit small.csv --target y --raw", "predict m small.csv", "plot m small.csv"] {
        let no_room = "trap '' XFSZ; ulimit -f 0";
        folder
            .shell(&format!("{no_room}; ! mercer {arguments} -o old"))
            .says("old: File too large");
        assert_eq!(folder.read("old"), "precious");
        assert_eq!(folder.files(), ["m", "old", "small.csv"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let folder = fitted();
    folder.run("fit small.csv --target y --raw -o /dev/full").fails(1, &["No space left"]);
    folder.shell("! mercer predict m small.csv > /dev/full").says("stdout: No space left");
}

#[cfg(target_os = "linux")]
#[test]
fn data_that_memory_cannot_hold_is_an_error() {
    let endless =
        "set +o pipefail; ulimit -v 400000; ! yes $(seq -s, 99) | mercer fit - --no-header";
    Folder::new().shell(&format!("{endless} --threads 1 -o m")).says("does not fit in memory");
}

#[test]
fn an_unwritable_path_is_refused_before_any_data_is_read() {
    let folder = fitted();
    folder.shell("mkdir folder; cp m locked; chmod a-w locked");
    for (output, cause) in
        [("absent/m", "No such file"), ("folder", "is a directory"), ("locked", "read-only")]
    {
        folder.run(&format!("fit absent.csv --target y -o {output}")).fails(1, &[output, cause]);
    }
    folder.run("fit small.csv --target y -o ./small.csv").fails(2, &["both an input and"]);
    folder.run("predict m small.csv -o m").fails(2, &["both an input and"]);
}

#[test]
fn wrong_usage_exits_with_2_and_names_the_fix() {
    let folder = fitted();
    for (arguments, fix) in [
        ("fit small.csv -o out", "--target must name"),
        ("fit small.csv --target y --nu 0.5 -o out", "it is for --model nu-svc"),
        ("fit small.csv --target y -g 0.5 -o out", "--kernel 'rbf(gamma=0.5)'"),
        ("fit small.csv --target y --threads 5000 -o out", "1024"),
        ("fit small.csv --target y -C -1 -o out", "positive"),
        ("fit small.csv --target y --holdout 1 -o out", "between 0 and 1"),
        ("fit small.csv --target y --kernel 'rbf(' -o out", "--kernel"),
        ("fit small.csv --target y --sheet first -o out", "does not apply"),
        ("predict m small.csv --proba", "--probability"),
        ("convert m out --to mercer", "--to libsvm"),
    ] {
        folder.run(arguments).fails(2, &[fix]);
    }
    assert_eq!(folder.files(), ["m", "small.csv"]);
}

#[test]
fn every_command_has_examples_and_completions() {
    let folder = Folder::new();
    let help = folder.ok("--help").stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = listed.map_while(|line| line.split_whitespace().next());
    let commands = Vec::from_iter(names.filter(|name| *name != "help"));
    assert!(commands.contains(&"fit") && commands.contains(&"convert"), "{help}");
    for command in commands {
        let help = folder.ok(&format!("{command} --help")).stdout;
        assert!(help.split_once("Examples:").unwrap().1.contains(&format!("mercer {command} ")));
    }
    let complete = "source <(mercer completions bash); COMP_WORDS=(mercer fit --targ); COMP_CWORD=2
        _mercer mercer --targ fit; echo ${COMPREPLY[@]}";
    assert_eq!(folder.shell(complete).stdout, "--target\n");
}

#[test]
fn no_color_turns_colour_off() {
    let folder = Folder::new();
    let has_colour = |script| folder.shell(script).stdout.contains('\x1b');
    assert!(has_colour("unset NO_COLOR; CLICOLOR_FORCE=1 mercer --help"));
    assert!(!has_colour("NO_COLOR=1 CLICOLOR_FORCE=1 mercer --help"));
}

#[test]
fn text_stays_text_in_a_spreadsheet_and_numbers_stay_numbers() {
    let folder = Folder::new();
    folder.write("in.csv", "x,=name,y\n0,@SUM(A1),=1+1\n1,-1,=1+1\n4,+1,-1\n5,-2+3,-1\n");
    folder.ok("fit in.csv --target y --drop =name --raw -o m");
    let out = folder.ok("predict m in.csv --keep =name");
    assert_eq!(out.column("'=name"), ["'@SUM(A1)", "-1", "+1", "'-2+3"]);
    assert_eq!(out.column("prediction"), ["'=1+1", "'=1+1", "-1", "-1"]);
}

#[test]
fn text_cannot_move_the_terminals_cursor() {
    let folder = Folder::new();
    folder.write("in.csv", "x\x1b[2Jx,y\n0,a\x1b[2Ja\n1,b\n");
    for arguments in ["fit in.csv --target y --raw -o m", "inspect m", "evaluate m in.csv"] {
        let Outcome { stdout, stderr, .. } = folder.ok(arguments);
        assert!(stdout.contains("[2Ja") && !(stdout + &stderr).contains('\x1b'));
    }
}
