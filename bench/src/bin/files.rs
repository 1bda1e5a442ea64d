//! A large file through a rich link. `uploads.rs` has many at once.

use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Instant;

use hush_bench::{Goal, Mode, Report, Result, Server, hush, median, pairs, time};

const FILE_BYTES: usize = 16 << 20;

fn main() -> ExitCode {
    hush_bench::main("Files, against curl and nginx", measure)
}

fn measure(mode: Mode, report: &mut Report) -> Result {
    let server = Server::hush(&[["serve", "--data", "data"].as_slice(), &pairs::RAISED_LIMIT].concat())?;
    let (nginx, home) = (Server::nginx_files()?, tempfile::tempdir()?);
    let (home, file) = (home.path(), hush_api::random::<4096>().repeat(FILE_BYTES / 4096));
    fs::write(home.join("file"), &file)?;

    let checked = |milliseconds: f64| -> Result<f64> {
        let copy = fs::read(home.join("copy"))?;
        fs::remove_file(home.join("copy"))?;
        if copy == file { Ok(milliseconds) } else { Err("the copy differs from the file".into()) }
    };
    let both = |_| Ok((checked(through_hush(home, &server)?)?, checked(through_nginx(home, &nginx)?)?));
    let (ours, ceiling): (Vec<_>, Vec<_>) = (0..mode.runs * 3).map(both).collect::<Result<_>>()?;
    report.ratio("16 MiB sent and opened, ms", median(ours), median(ceiling), Goal::AtMost(3.0));
    Ok(())
}

fn through_hush(home: &Path, server: &Server) -> Result<f64> {
    let start = Instant::now();
    let sent = hush(home)?.args(["send", "--file", "file"]).env("HUSH_BASE_URL", server.url()).output()?;
    if !sent.status.success() {
        return Err(String::from_utf8_lossy(&sent.stderr).into());
    }
    Ok(start.elapsed().as_secs_f64() * 1e3 + time(hush(home)?.args(["open", "--out", "copy"]), &sent.stdout)?)
}

fn through_nginx(home: &Path, nginx: &Server) -> Result<f64> {
    let url = format!("{}/file", nginx.url());
    let curl = |flags: [&str; 2]| {
        time(Command::new("curl").args(["-q", "-fsS", "--noproxy", "*", &url]).args(flags).current_dir(home), b"")
    };
    Ok(curl(["--upload-file", "file"])? + curl(["--output", "copy"])?)
}
