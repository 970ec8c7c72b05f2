//! The table, in Markdown, printed a row at a time.

use std::collections::BTreeMap;
use std::process::ExitCode;

use crate::Options;
use crate::peers::Peer;
use crate::row::Row;
use crate::run::{Measurement, Stage};

const CUT_OFF: &str = "Each peer has its best time over its settings. A time after `>` is when it \
    was cut off, being already slower than another peer or past a minute; its later stages did \
    not run, nor did oneDAL f64 with a setting that was cut off in f32.";

pub struct Table {
    /// Each column's heading and width, or nothing where the options leave it out.
    columns: [Option<(&'static str, usize)>; 13],
    /// For each stage, the ratios of the headline rows.
    ratios: BTreeMap<String, Vec<(String, f64)>>,
    wrong: Vec<String>,
    any_cut: bool,
}

impl Table {
    pub fn start(rows: &[&Row], options: &Options) -> Self {
        let longest = rows.iter().map(|row| row.name.len()).max().unwrap_or(0);
        let columns = [
            (true, "row", longest.max(3)),
            (true, "stage", 9),
            (true, "mercer", 8),
            (options.scaling, "speed-up", 8),
            (options.peers, "fastest peer", 21),
            (options.peers, "ratio", 6),
            (true, "peak MiB", 8),
            (true, "objective", 12),
            (!options.no_verify, "violation", 9),
            (true, "score", 8),
            (options.peers, "peer's", 8),
            (options.peers, "other peers", 42),
            (true, "notes", 5),
        ]
        .map(|(shown, heading, width)| shown.then_some((heading, width)));
        let table = Self { columns, ratios: BTreeMap::new(), wrong: Vec::new(), any_cut: false };
        table.print(columns.map(|column| column.unwrap_or_default().0.to_owned()));
        table.print(columns.map(|column| "-".repeat(column.unwrap_or_default().1)));
        table
    }

    /// A line for each stage. What concerns the whole row stands on the first.
    pub fn add(&mut self, row: &Row, ours: &Measurement, peers: &[Peer]) {
        let faults = row.faults(ours, peers);
        if !faults.is_empty() {
            self.wrong.push(row.name.clone());
        }
        self.any_cut |= peers.iter().any(|peer| !peer.cut.is_empty());
        let faults = faults.iter().map(|fault| format!("**WRONG**: {fault}"));
        let notes = faults.chain(ours.notes.iter().cloned()).collect::<Vec<_>>().join("; ");
        for (index, Stage { name, seconds, speed_up }) in ours.stages.iter().enumerate() {
            let rivals = peers.iter().filter(|peer| peer.is_rival());
            let best_by = |times: fn(&Peer) -> &BTreeMap<String, f64>| {
                let timed = rivals.clone().filter_map(|peer| Some((peer, *times(peer).get(name)?)));
                timed.min_by(|a, b| a.1.total_cmp(&b.1))
            };
            let finisher = best_by(|peer| &peer.times);
            let fastest = finisher.or_else(|| best_by(|peer| &peer.cut));
            let at_least = if finisher.is_some() { "" } else { ">" };
            let ratio = fastest.map(|(_, theirs)| theirs / seconds);
            if let Some(ratio) = ratio.filter(|_| row.headline) {
                self.ratios.entry(name.clone()).or_default().push((row.name.clone(), ratio));
            }
            let others =
                peers.iter().filter(|peer| fastest.is_none_or(|(best, _)| best.name != peer.name));
            let others: Vec<_> = others.filter_map(|peer| peer_time(peer, name)).collect();
            let their_score =
                fastest.map(|(peer, _)| peer).into_iter().chain(rivals).find_map(|peer| peer.score);
            let once = |cell: Option<String>| cell.filter(|_| index == 0).unwrap_or_default();
            self.print([
                row.name.clone(),
                name.clone(),
                duration(*seconds),
                speed_up.map(|ratio| format!("{ratio:.2}×")).unwrap_or_default(),
                fastest.and_then(|(peer, _)| peer_time(peer, name)).unwrap_or_default(),
                ratio.map(|ratio| format!("{at_least}{ratio:.1}×")).unwrap_or_default(),
                once(ours.peak_bytes.map(|bytes| format!("{:.0}", bytes / f64::from(1 << 20)))),
                once(ours.objective.map(|objective| digits(objective, 8))),
                once(ours.violation.map(|violation| format!("{violation:.1e}"))),
                once(ours.score.map(|score| score.to_string())),
                once(their_score.map(|score| score.to_string())),
                others.join(", "),
                once(Some(notes.clone())),
            ]);
        }
    }

    pub fn add_failure(&mut self, row: &Row, error: &str) {
        self.wrong.push(row.name.clone());
        let mut cells: [String; 13] = Default::default();
        cells[0].clone_from(&row.name);
        cells[12] = format!("**FAILED**: {error}");
        self.print(cells);
    }

    /// Prints the summary, and fails if any row did.
    pub fn finish(self) -> ExitCode {
        for (stage, ratios) in &self.ratios {
            let names = Vec::from_iter(ratios.iter().map(|(name, _)| name.as_str()));
            let mean = geometric_mean(ratios.iter().map(|&(_, ratio)| ratio));
            println!("\nGeometric mean ratio, {stage}: {mean:.1}× over {}.", names.join(", "));
        }
        if self.any_cut {
            println!("\n{CUT_OFF}");
        }
        if self.wrong.is_empty() {
            return ExitCode::SUCCESS;
        }
        println!("\nWrong or failed: {}.", self.wrong.join(", "));
        ExitCode::FAILURE
    }

    fn print(&self, cells: [String; 13]) {
        let pad = |(column, cell): (&Option<(&str, usize)>, String)| {
            column.map(|(_, width)| format!(" {cell:width$} |"))
        };
        println!("|{}", self.columns.iter().zip(cells).filter_map(pad).collect::<String>());
    }
}

fn peer_time(peer: &Peer, stage: &str) -> Option<String> {
    let time = match peer.time(stage) {
        Some((at_least, seconds)) => format!("{at_least}{}", duration(seconds)),
        None => peer.failed.then_some("failed")?.into(),
    };
    Some(format!("{} {time}", peer.name))
}

pub fn geometric_mean(ratios: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = ratios.len() as f64;
    (ratios.map(f64::ln).sum::<f64>() / count).exp()
}

pub fn duration(seconds: f64) -> String {
    match seconds {
        1.0.. => format!("{} s", digits(seconds, 3)),
        1e-3.. => format!("{} ms", digits(seconds * 1e3, 3)),
        _ => format!("{} µs", digits(seconds * 1e6, 3)),
    }
}

/// `value` to at least `count` significant digits.
fn digits(value: f64, count: usize) -> String {
    let whole = value.abs().max(1.0).log10() as usize + 1;
    format!("{value:.*}", count.saturating_sub(whole))
}
