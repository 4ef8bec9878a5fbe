//! The game as a plugin of the rig: Gomoku with Renju fouls, and tic-tac-toe.
//!
//! Only `inproc` and `simulator` reach the game's logic, so no expected value can come from it.

pub mod contract;
mod diff;
mod driver;
mod inproc;
pub mod panel;
mod profile;
pub mod records;
mod simulator;
mod steps;

use std::time::Duration;

use include_dir::{Dir, include_dir};
use stonerig_engine::built_in::BuiltIn;
use stonerig_engine::plugin::Plugin;

use stonerig_scl::Scl;
use stonerig_scl::language::Source;

use contract::Game;

static FEATURES: Dir<'static> = include_dir!("$CARGO_MANIFEST_DIR/../../features");

static SCL: Dir<'static> = include_dir!("$CARGO_MANIFEST_DIR/../../firmware/scl");

static BUILT_IN: BuiltIn = BuiltIn {
    tags: contract::tags,
    targets: include_str!("../../../fixtures/rig.yaml"),
    features: &FEATURES,
    first_folders: &["gomoku", "tictactoe"],
};

pub fn plugin() -> Plugin {
    Plugin::new()
        .driver(driver::IN_PROCESS)
        .driver(driver::SIMULATOR)
        .driver(Scl::embedded("scl", scl_sources, Duration::from_millis(1)))
        .steps(steps::vocabulary())
        .profile(|tags| Game::resolve(tags).ok())
        .built_in(&BUILT_IN)
}

fn scl_sources() -> Vec<Source> {
    let source = |file: &include_dir::File<'_>| {
        let text = file.contents_utf8()?.trim_start_matches('\u{feff}');
        Some(Source::new(format!("firmware/scl/{}", file.path().display()), text))
    };
    SCL.files()
        .filter(|file| file.path().extension().is_some_and(|it| it != "md"))
        .filter_map(source)
        .collect()
}
