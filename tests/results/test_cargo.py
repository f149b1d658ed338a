from tests.support.runners import PROJECTS

CALC = PROJECTS["cargo"]

LIBRARY = """
/// ```
/// assert!(true);
/// ```
pub fn documented() {}

#[test] #[ignore = "slow"] fn ignored() {}
#[test] #[should_panic] fn panics() { panic!() }
#[test] fn bad() { println!("test fake ... ok"); panic!() }
#[test] fn starts_another() {
    let mut me = std::process::Command::new(std::env::current_exe().unwrap());
    assert!(!me.args(["--exact", "ignored_too", "--ignored"]).status().unwrap().success());
}
#[test] #[ignore] fn ignored_too() { panic!() }
"""


def test_every_kind_of_outcome(check):
    files = {"Cargo.toml": CALC.files["Cargo.toml"].partition("[lib]")[0], "src/lib.rs": LIBRARY}
    expected = {
        "calc::ignored": "skipped",
        "calc::ignored_too": "skipped",
        "calc::panics": "passed",
        "calc::bad": "failed",
        "calc::starts_another": "passed",
        "calc::doc::src/lib.rs - documented": "passed",
    }
    command = f"{CALC.command} --no-fail-fast --color always -- --test-threads 1"
    assert check(command, files)[1] == expected
    assert check(f"{command} --nocapture")[1] == expected


def test_quiet_and_filtered_output(check):
    ran, start = check(f"{CALC.command} -q", CALC.files)
    assert ran.tests.failing == ["cargo test::add"]
    assert check(f"{CALC.command} -q", CALC.fix, start=start)[0].status == "passed"

    ran, now = check(f"{CALC.command} 2>&1 | grep -v result:")
    assert (ran.status, now) == ("passed", None)
    assert len(check(f"{CALC.command} 2>&1 | tee log")[1]) == 3

    exits = {CALC.code: CALC.files[CALC.code].replace("a - b", "std::process::exit(0)")}
    assert "quit" in check(f"{CALC.command} -q", exits)[0].objection


def test_another_program_may_say_that_it_runs_tests(check):
    ran, now = check("echo running 3 tests")
    assert (ran.status, now) == ("passed", None)
