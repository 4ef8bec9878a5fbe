//! Random loops give the same memory, faults and counts as a plain model of them. Their variables overlap
//! in every way that keeping one in a register could get wrong.

use std::collections::BTreeMap;

use fastrand::Rng;
use stonerig_scl_language::{Entry, FaultKind};

use crate::Cpu;

const HEAD: &str = r#"DATA_BLOCK "D"
VAR x : Int; y : Int; c1 : Int; a : Array[-2..5] of Int; m : Array[0..2, 1..3] of Int; END_VAR
BEGIN END_DATA_BLOCK
FUNCTION "Bump" : Int VAR_IN_OUT n : Int; END_VAR
BEGIN #n := #n + 1; "D".y := "D".y + 2; #Bump := #n; END_FUNCTION
FUNCTION_BLOCK "Test" BEGIN "Work"(open := "D".a); END_FUNCTION_BLOCK
FUNCTION "Work" : Void VAR_IN_OUT open : Array[*] of Int; END_VAR
VAR_TEMP s : Int; t : Int; c0 : Int; c2 : Int; END_VAR BEGIN"#;
const PLAIN: [&str; 4] = ["#s", "#t", "\"D\".x", "\"D\".y"];
const COUNTERS: [&str; 3] = ["#c0", "\"D\".c1", "#c2"];

#[derive(Default)]
struct Model {
    values: BTreeMap<String, i16>,
    runs_of_line: BTreeMap<usize, u64>,
}

#[derive(PartialEq)]
enum Stop {
    Exit,
    Continue,
    Return,
    Outside,
}

type Run<T> = Box<dyn Fn(&mut Model) -> Result<T, Stop>>;

type Operator<T> = (&'static str, fn(i16, i16) -> T);

impl Model {
    fn at(&mut self, name: &str) -> &mut i16 {
        self.values.entry(name.replace('"', "")).or_default()
    }
}

fn within(index: i16, low: i16, high: i16) -> Result<i16, Stop> {
    Some(index).filter(|it| (low..=high).contains(it)).ok_or(Stop::Outside)
}

struct Writer {
    random: Rng,
    lines: Vec<String>,
    has_calls: bool,
}

impl Writer {
    fn pick(&mut self, names: &[&'static str]) -> &'static str {
        names[self.random.usize(..names.len())]
    }

    /// Mostly from 0 to 2.
    fn index(&mut self, depth: u8) -> (String, Run<i16>) {
        let (text, value) = self.expression(depth);
        match self.random.u8(..40) {
            0 => (format!("#s + {text}"), Box::new(move |it| Ok((*it.at("#s")).wrapping_add(value(it)?)))),
            _ => (format!("ABS({text} MOD 3)"), Box::new(move |it| Ok((value(it)? % 3).abs()))),
        }
    }

    fn place(&mut self, depth: u8) -> (String, Run<String>) {
        let array = self.pick(&["#open", "\"D\".a"]);
        match self.random.u8(..if depth == 0 { 6 } else { 9 }) {
            ..5 => {
                let name = self.pick(&PLAIN);
                (name.into(), Box::new(|_| Ok(name.into())))
            }
            5 => (format!("{array}[1]"), Box::new(|_| Ok("D.a[1]".into()))),
            6 | 7 => {
                let ((text, index), plus) = (self.index(depth - 1), self.random.i16(-2..=3));
                let name =
                    move |it: &mut _| Ok(format!("D.a[{}]", within(index(it)?.wrapping_add(plus), -2, 5)?));
                (
                    format!("{array}[{text} {} {}]", if plus < 0 { '-' } else { '+' }, plus.abs()),
                    Box::new(name),
                )
            }
            _ => {
                let ((first, row), (second, column)) = (self.index(depth - 1), self.index(depth - 1));
                let name = move |it: &mut _| {
                    Ok(format!(
                        "D.m[{},{}]",
                        within(row(it)?, 0, 2)?,
                        within(column(it)?.wrapping_add(1), 1, 3)?
                    ))
                };
                (format!("\"D\".m[{first}, {second} + 1]"), Box::new(name))
            }
        }
    }

    fn expression(&mut self, depth: u8) -> (String, Run<i16>) {
        let (name, counter) = (self.pick(&PLAIN), self.pick(&COUNTERS));
        match self.random.u8(..if depth == 0 { 12 } else { 20 }) {
            0 | 1 => {
                let number =
                    if self.random.u8(..8) == 0 { self.random.i16(0..) } else { self.random.i16(0..5) };
                (format!("INT#{number}"), Box::new(move |_| Ok(number)))
            }
            2 | 3 => (counter.into(), Box::new(|it| Ok(*it.at(counter)))),
            4 if self.has_calls && self.random.u8(..4) == 0 => {
                let bump = |it: &mut Model| {
                    let bumped = it.at(name).wrapping_add(1);
                    *it.at("D.y") = it.at("D.y").wrapping_add(2);
                    *it.at(name) = bumped;
                    Ok(bumped)
                };
                (format!("\"Bump\"(n := {name})"), Box::new(bump))
            }
            5 if self.random.u8(..4) == 0 => {
                (format!("BYTE_TO_INT({name}.%B0)"), Box::new(|it| Ok(*it.at(name) & 255)))
            }
            ..12 => {
                let (text, place) = self.place(depth);
                (text, Box::new(move |it| place(it).map(|name| *it.at(&name))))
            }
            _ => {
                let operators: [Operator<i16>; _] = [
                    ("+", i16::wrapping_add),
                    ("-", i16::wrapping_sub),
                    ("*", i16::wrapping_mul),
                    ("/", |a, b| if b == 0 { 0 } else { a.wrapping_div(b) }),
                ];
                let (sign, operator) = operators[self.random.usize(..4)];
                let ((left, a), (right, b)) = (self.expression(depth - 1), self.expression(depth - 1));
                (format!("({left} {sign} {right})"), Box::new(move |it| Ok(operator(a(it)?, b(it)?))))
            }
        }
    }

    fn condition(&mut self) -> (String, Run<bool>) {
        let ((left, a), (right, b)) = (self.expression(1), self.expression(1));
        let comparisons: [Operator<bool>; _] = [
            ("<", |a, b| a < b),
            ("<=", |a, b| a <= b),
            ("=", |a, b| a == b),
            ("<>", |a, b| a != b),
            (">=", |a, b| a >= b),
            (">", |a, b| a > b),
        ];
        let (sign, holds) = comparisons[self.random.usize(..6)];
        (format!("{left} {sign} {right}"), Box::new(move |it| Ok(holds(a(it)?, b(it)?))))
    }

    /// Writes a line that begins with a statement, and returns what counts its runs.
    fn line(&mut self, text: String) -> impl Fn(&mut Model) + use<> {
        self.lines.push(text);
        let line = self.lines.len();
        move |it| *it.runs_of_line.entry(line).or_default() += 1
    }

    fn body(&mut self, loops: usize, depth: u8, end: &str) -> Run<()> {
        let statements: Vec<_> =
            (0..self.random.u8(1..5)).map(|_| self.statement(loops, depth + 1)).collect();
        self.lines.push(end.into());
        Box::new(move |it| statements.iter().try_for_each(|statement| statement(it)))
    }

    fn statement(&mut self, loops: usize, depth: u8) -> Run<()> {
        match self.random.u8(..20) {
            kind if loops == 0 || (kind < 4 && loops < COUNTERS.len()) => self.repetition(loops, depth),
            4..8 if depth < 5 => {
                let (text, holds) = self.condition();
                let (count, body) =
                    (self.line(format!("IF {text} THEN")), self.body(loops, depth, "END_IF;"));
                Box::new(move |it| if (count(it), holds(it)?).1 { body(it) } else { Ok(()) })
            }
            8 if depth > 2 => {
                let word = self.pick(&["EXIT;", "CONTINUE;", "RETURN;"]);
                let count = self.line(word.into());
                Box::new(move |it| {
                    count(it);
                    Err(match word {
                        "EXIT;" => Stop::Exit,
                        "CONTINUE;" => Stop::Continue,
                        _ => Stop::Return,
                    })
                })
            }
            _ => {
                let ((target, place), (source, value)) = (self.place(1), self.expression(2));
                let count = self.line(format!("{target} := {source};"));
                Box::new(move |it| {
                    count(it);
                    let (value, name) = (value(it)?, place(it)?);
                    *it.at(&name) = value;
                    Ok(())
                })
            }
        }
    }

    fn repetition(&mut self, loops: usize, depth: u8) -> Run<()> {
        let (counter, (text, holds)) = (COUNTERS[loops], self.condition());
        let goes_on = |body: &Run<()>, it: &mut Model| match body(it) {
            Ok(()) | Err(Stop::Continue) => Ok(true),
            Err(Stop::Exit) => Ok(false),
            Err(other) => Err(other),
        };
        if self.random.u8(..3) == 0 {
            let starts = self.line(format!("{counter} := 0;"));
            let count = self.line(format!("WHILE {counter} < 4 AND {text} DO"));
            let steps = self.line(format!("{counter} := {counter} + 1;"));
            let body = self.body(loops + 1, depth, "END_WHILE;");
            return Box::new(move |it| {
                (_, _, *it.at(counter)) = (starts(it), count(it), 0);
                while (*it.at(counter) < 4) & holds(it)? {
                    steps(it);
                    *it.at(counter) += 1;
                    if !goes_on(&body, it)? {
                        break;
                    }
                }
                Ok(())
            });
        }
        let ((from, first), (to, last), step) =
            (self.index(0), self.index(0), [1, 1, 2, -1][self.random.usize(..4)]);
        let count =
            self.line(format!("FOR {counter} := ({from}) MOD 3 TO ({to}) MOD 3 + {} BY {step} DO", 2 * step));
        let body = self.body(loops + 1, depth, "END_FOR;");
        Box::new(move |it| {
            count(it);
            let (first, last) = (first(it)? % 3, last(it)? % 3 + 2 * step);
            *it.at(counter) = first;
            while (last - *it.at(counter)) * step >= 0 && goes_on(&body, it)? {
                *it.at(counter) += step;
            }
            Ok(())
        })
    }
}

#[test]
fn random_loops_do_what_their_model_does() {
    let cases = std::env::var("RIG_CASES").map_or(400, |cases| cases.parse().unwrap());
    let mut faults = 0;
    for seed in 0..cases {
        let lines = HEAD.lines().map(str::to_owned).collect();
        let mut writer = Writer { random: Rng::with_seed(seed), lines, has_calls: seed % 2 == 0 };
        let (work, mut model) = (writer.body(0, 0, "END_FUNCTION"), Model::default());
        let source = writer.lines.join("\n");
        let mut cpu = Cpu::with(&source, &Entry::Block("Test".into()));
        let elements = (-2..=5).map(|n| format!("D.a[{n}]"));
        let cells = (0..9).map(|n| format!("D.m[{},{}]", n / 3, n % 3 + 1));
        let names: Vec<_> = elements.chain(cells).chain(["D.x", "D.y", "D.c1"].map(String::from)).collect();
        for name in &names {
            *model.at(name) = writer.random.i16(-4..9);
            cpu.set(name, *model.at(name));
        }

        let is_outside = work(&mut model) == Err(Stop::Outside);
        let fault = cpu.try_scan().err().map(|fault| matches!(fault.kind, FaultKind::Index { .. }));
        assert_eq!(fault, is_outside.then_some(true), "{source}");
        faults += u64::from(is_outside);
        for name in &names {
            assert_eq!(cpu.show(name), model.at(name).to_string(), "{name} after\n{source}");
        }
        let counted = cpu.machine.program().counters().iter().zip(cpu.machine.counts());
        let ran = counted.filter(|(it, runs)| &*it.block == "Work" && it.decision.is_none() && *runs > 0);
        let ran: BTreeMap<_, _> = ran.map(|(it, runs)| (it.location.line as usize, runs)).collect();
        assert_eq!(ran, model.runs_of_line, "{source}");
    }
    assert!((cases / 20..cases / 2).contains(&faults), "{faults} of {cases} programs had a fault");
}

#[test]
fn a_loop_may_need_more_than_there_are_registers() {
    let variables =
        String::from_iter((1..=300).map(|n| format!("v{n} : DInt; a{n} : Array[1..2, 1..2] of DInt;")));
    let body = String::from_iter(
        (1..=300).map(|n| format!("#v{n} += {n}; #a{n}[#i, #i] := #v{n}; #sum += #a{n}[#i, #i];")),
    );
    let deep = format!("{}#i{}", "(#i + 1 * ".repeat(15), ")".repeat(15));
    let mut cpu = Cpu::new(
        &format!("i : Int; sum : DInt; deep : Int; {variables}"),
        &format!("FOR #i := 1 TO 2 DO {body} #deep += {deep}; END_FOR;"),
    );
    assert_eq!(cpu.scan().show("sum v1 v300 deep"), format!("{} 2 600 {}", 3 * 300 * 301 / 2, 3 * 16));
}

#[test]
fn a_goto_or_the_watchdog_leaves_the_variables_as_far_as_the_loop_came() {
    let body = "FOR #i := 1 TO 9 DO #sum += #i; IF #i = 4 THEN GOTO out; END_IF; END_FOR;
        out: #after := #sum; WHILE TRUE DO #sum := 77; END_WHILE;";
    let mut cpu = Cpu::new("i : Int; sum : Int; after : Int;", body);
    assert_eq!(cpu.try_scan().unwrap_err().kind, FaultKind::Watchdog);
    assert_eq!(cpu.show("i after sum"), "4 10 77");
}

#[test]
fn a_static_that_is_also_reached_through_its_data_block_has_one_value() {
    let source = r#"FUNCTION_BLOCK "Counter" VAR n : Int; i : Int; END_VAR
        BEGIN FOR #i := 1 TO 3 DO #n += 1; "Own".n *= 2; END_FOR; END_FUNCTION_BLOCK
        DATA_BLOCK "Own" "Counter" BEGIN END_DATA_BLOCK
        FUNCTION_BLOCK "Test" BEGIN "Own"(); END_FUNCTION_BLOCK"#;
    assert_eq!(Cpu::of(source).scan().show("Own.n"), "14");
}

#[test]
fn a_counter_wraps_at_either_end_of_its_type() {
    for (ty, range, wanted) in [
        ("SInt", "126 TO 127", "-127"),
        ("SInt", "-127 TO -128 BY -1", "126"),
        ("USInt", "0 TO 255 BY 100", "44"),
        ("LInt", "9223372036854775806 TO 9223372036854775807", "-9223372036854775807"),
    ] {
        let body = format!("FOR #i := {range} DO #passes += 1; IF #passes = 4 THEN EXIT; END_IF; END_FOR;");
        assert_eq!(Cpu::new(&format!("i : {ty}; passes : Int;"), &body).scan().show("i"), wanted, "{range}");
    }
}
