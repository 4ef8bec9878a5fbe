//! Ways in which a wrong device could pass, or an output be left on.

use std::time::Duration;

use super::{TAGS, device, project, results, scenario, troubled};
use crate::links::devices::Device;
use crate::links::proxy::{Trouble, once};

const SET: &str = r#"When I set "start" to true"#;

fn with_uptime() -> String {
    format!("{TAGS}restart: {{ uptime: uptime }}\n")
}

fn with_safe_value() -> String {
    TAGS.replace("type: bool, writable: true", "type: bool, writable: true, safe: false")
}

#[test]
fn a_program_that_stops_during_a_scenario_fails_it() {
    let stops_when_started = device(|it| {
        if it.cells[0] == 0 {
            it.show_uptime();
        }
    });
    let project = project(&stops_when_started.url, &with_uptime(), "", &[r#"Then "running" is false"#]);
    project.rig("run").exits(0);
    scenario(&project, &[SET, r#"Then "running" is false"#]);
    project.rig("run").exits(1).says("its uptime stands still");
    project.rig("doctor").exits(1).says("its program has stopped");
}

#[test]
fn a_restart_that_leaves_a_higher_uptime_is_noticed() {
    let restarts = device(|it| {
        if it.cells[0] == 1 {
            // As if it had been off meanwhile. After a whole second, the uptime would seem to count in seconds.
            it.restart();
            it.started += Duration::from_millis(1400);
        }
        it.show_uptime();
    });
    let project =
        project(&restarts.url, &with_uptime(), "", &[SET, "And I wait 5 s", r#"Then "running" is false"#]);
    restarts.state().device.started += Duration::from_secs(60);
    project.rig("run").exits(3).says("restarted unexpectedly");
}

#[test]
fn a_restart_can_be_expected() {
    let program = |it: &mut super::Registers| {
        if it.cells[1] == 7 {
            it.restart();
            it.cells[11] = 1;
        }
    };
    let tags = format!("{TAGS}restart: {{ boot_id: count }}\n");
    let steps =
        [r#"When I set "setting" to 7"#, "Then the device restarts within 2 s", r#"And "setting" is 0"#];
    for trouble in [Trouble::Split(3), Trouble::ClosedAfterServing] {
        let rebooting = troubled(program, once(trouble, |request| request[0] == 6));
        project(&rebooting.url, &tags, "", &steps).rig("run").exits(0);
    }
    let deaf = device(|_| {});
    project(&deaf.url, &tags, "", &steps).rig("run").exits(1).says("has not restarted after 2s");
    project(&deaf.url, TAGS, "", &steps).rig("run").exits(2).says("boot_id");
}

#[cfg(unix)]
#[test]
fn a_power_switch_that_does_nothing_is_a_bench_fault() {
    let always_on = device(|_| {});
    let steps = [SET, "And the device is power-cycled", r#"Then "start" is true"#];
    project(&always_on.url, TAGS, "    power: { cycle: 'true' }", &steps)
        .rig("run")
        .exits(3)
        .says("kept answering");

    let folder = crate::support::Project::new();
    let switch = folder.path("off");
    let power = format!("    power: {{ cycle: 'touch {}' }}", switch.display());
    let switched = troubled(
        |_| {},
        move |_, _| std::fs::remove_file(&switch).ok().map(|()| Trouble::ClosedBeforeServing),
    );
    project(&switched.url, TAGS, &power, &steps).rig("run").exits(0);
}

#[test]
fn steps_that_would_check_nothing_are_refused_or_checked() {
    let counts_once = device(|it| it.cells[11] = it.cells[0]);
    let changes = r#"Then "count" changes within 200 ms"#;
    let project = project(
        &counts_once.url,
        TAGS,
        "",
        &[r#"Given I note "count""#, SET, changes, r#"And "count" has changed"#, changes],
    );
    project.rig("run").exits(1).says("a.feature:7");
    scenario(&project, &[r#"Then "name" is not empty"#]);
    project.rig("run").exits(1);
    let background = |step| format!("Feature: F\nBackground:\nGiven {step}\nScenario: S\n{SET}\n");
    project
        .write("features/a.feature", background(r#""running" is false"#))
        .rig("run")
        .exits(2)
        .says("checks nothing");
    project.write("features/a.feature", background(r#"throughout, "running" is false"#)).rig("run").exits(0);
}

#[test]
fn what_was_not_seen_has_no_value() {
    let dead_sensor = device(|it| it.cells[30] = 0x7FC0);
    let project = project(
        &dead_sensor.url,
        TAGS,
        "",
        &[SET, r#"Then the time until "running" is true is at most 200 ms"#],
    );
    project.rig("run --json r.json --html r.html").exits(1);
    let measured = &results(&project)["scenarios"][0]["measurements"][0];
    assert!(measured["value"].is_null() && measured["bound"]["above"] == 200.0, "{measured}");
    assert!(project.read("r.html").contains("&gt; 200 ms"));

    scenario(&project, &[r#"Then "volts" measures between 1 and 5"#]);
    let mut station = project.start("station --lot N");
    station.send("A\n");
    station.finish().exits(1);
    project.rig("report --lot N").exits(0).says("1 out of limits");
}

#[test]
fn a_run_that_is_refused_leaves_no_green_report() {
    let device = device(|_| {});
    let project = project(&device.url, TAGS, "", &[r#"Then "running" is false"#]);
    let run = "run --junit r.xml --json r.json --html r.html";
    project.rig(run).exits(0);
    scenario(&project, &["Then nonsense"]);
    project.rig(run).exits(2);
    assert!(["r.xml", "r.json", "r.html"].iter().all(|report| !project.path(report).exists()));
    project.rig("run --json tags.yaml").exits(2);
    assert_eq!(project.read("tags.yaml"), TAGS);
}

#[test]
fn shards_of_other_tag_maps_are_refused_and_other_units_are_named() {
    let units = [device(|it| it.cells[11] = 1042), device(|it| it.cells[11] = 2077)];
    let shard = |n: usize, tags: &str| {
        let identity = format!("    identity: {{ count: {} }}", [1042, 2077][n]);
        let check = r#"Then "running" is false"#;
        let project = project(&units[n].url, tags, &identity, &[check, "Scenario: T", check]);
        project.rig(&format!("run --shard {}/2 --json r.json", n + 1)).exits(0);
        project.read("r.json")
    };
    let merged = crate::support::Project::new();
    merged
        .write("1.json", shard(0, TAGS))
        .write("2.json", shard(1, TAGS))
        .rig("merge 1.json 2.json --json r.json")
        .exits(0);
    assert_eq!(results(&merged)["identity"]["tags"]["count"], "1042, 2077");
    merged.write("2.json", shard(1, &TAGS.replace("holding: 10", "holding: 12")));
    merged.rig("merge 1.json 2.json").exits(2).says("another tag map");
}

#[test]
fn a_pulse_whose_end_is_lost_is_ended_again() {
    let device = troubled(|_| {}, once(Trouble::LostRequest, |request| request == [6, 0, 0, 0, 0]));
    project(&device.url, TAGS, "", &[r#"When I pulse "start""#, r#"Then "count" is 0"#]).rig("run").exits(0);
    assert_eq!(device.state().device.writes, [(0, vec![1]), (0, vec![0])]);
}

#[test]
fn a_write_that_is_acknowledged_and_ignored_is_reported() {
    let latches = device(|it| it.cells[0] |= u16::from(!it.writes.is_empty()));
    for (tags, step) in [(with_safe_value(), SET), (TAGS.to_owned(), r#"When I pulse "start""#)] {
        let run = project(&latches.url, &tags, "", &[step, r#"Then "count" is 0"#]).rig("run");
        run.exits(3).says("SAFE VALUES NOT WRITTEN").says("still reads true");
    }
}

#[test]
fn a_retry_does_not_hide_that_safe_values_are_missing() {
    let dies = troubled(|_| {}, |it, _| (it.cells[0] == 1).then_some(Trouble::ClosedBeforeServing));
    let project = project(&dies.url, &with_safe_value(), "", &[SET, r#"Then "running" stays false for 1 s"#]);
    project.rig("run --retries 1 --json r.json").exits(3);
    let results = results(&project);
    assert!(results["problems"].to_string().contains("SAFE VALUES NOT WRITTEN"), "{results}");
    assert!(!results["recoveries"].to_string().contains("tried again"), "{results}");
}

#[test]
#[ignore = "needs python-snap7; ci/test runs it"]
fn a_cpu_in_stop_is_named() {
    let mut python = crate::support::venv("python");
    python.arg("-u").arg(crate::support::repo("rig/tests/wire/peers/snap7_server.py")).arg("stop");
    let mut cpu = crate::support::Running::start(&mut python);
    let project = project(
        &cpu.url("s7"),
        "tags: { count: { s7: DB5.DBW20, type: i16 } }",
        "",
        &[r#"Then "count" is -2"#],
    );
    project.rig("run").exits(1).says("the CPU is in STOP");
    project.rig("doctor").exits(1).says("the CPU is in STOP");
}

#[test]
fn a_restart_just_after_a_lost_write_was_found_in_place_is_not_held_against_the_device() {
    let mut requests_since_write = None;
    let device = super::troubled(
        |_| {},
        move |_, request| {
            requests_since_write =
                if request[0] == 6 { Some(0) } else { requests_since_write.map(|n| n + 1) };
            match requests_since_write {
                Some(0) => Some(crate::links::proxy::Trouble::Lost),
                Some(2) => Some(crate::links::proxy::Trouble::Restart),
                _ => None,
            }
        },
    );
    let tags = format!("identity: {{ count: 0 }}\n{}", super::TAGS);
    let steps = [r#"When I set "setting" to 50"#, r#"Then "setting" is 50"#];
    super::project(&device.url, &tags, "    timeout: 200ms\n", &steps).rig("run").exits(3);
}
