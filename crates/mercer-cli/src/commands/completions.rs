//! `mercer completions`.

use clap::CommandFactory;
use clap_complete::Shell;
use mercer::io::Result;

use crate::{Cli, print};

const EXAMPLES: &str = "\
Examples:
  source <(mercer completions bash)
  mercer completions fish > ~/.config/fish/completions/mercer.fish";

/// Print a shell's completion script
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The shell
    shell: Shell,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "mercer", &mut script);
        print::text(&String::from_utf8_lossy(&script))
    }
}
