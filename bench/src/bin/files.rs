//! Large files through rich links.

use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::time::Instant;
use std::{fs, thread};

use hush_bench::{Goal, Mode, Report, Result, Server, hush, median, pairs, percentile, time};

const FILE_BYTES: usize = 16 << 20;
const UPLOADS_AT_ONCE: usize = 50;

fn main() -> ExitCode {
    hush_bench::main("Files, against curl and nginx", measure)
}

fn measure(mode: Mode, report: &mut Report) -> Result {
    let server = Server::hush(&[["serve", "--data", "data"].as_slice(), &pairs::RAISED_LIMIT].concat())?;
    let (nginx, home) = (Server::nginx_files()?, tempfile::tempdir()?);
    let (home, file) = (home.path(), hush_api::random::<4096>().repeat(FILE_BYTES / 4096));
    fs::write(home.join("file"), &file)?;

    let checked = |milliseconds: Result<f64>| -> Result<f64> {
        let (milliseconds, copy) = (milliseconds?, fs::read(home.join("copy"))?);
        fs::remove_file(home.join("copy"))?;
        if copy == file { Ok(milliseconds) } else { Err("the copy differs from the file".into()) }
    };
    let runs =
        (0..mode.runs * 3).map(|_| Ok((checked(through_hush(home, &server))?, checked(through_nginx(home, &nginx))?)));
    let (ours, ceiling): (Vec<_>, Vec<_>) = runs.collect::<Result<_>>()?;
    report.ratio("16 MiB sent and opened, ms", median(ours), median(ceiling), Goal::AtMost(3.0));

    let small_links = during_uploads(home, &server)?;
    report.value("Peak RSS with 50 uploads at once, MiB", server.peak_rss_mib()?, Goal::AtMost(256.0));
    report.value("A small link sent and opened meanwhile, median ms", median(small_links.clone()), Goal::None);
    report.value("The slowest of them, ms", percentile(small_links, 100), Goal::AtMost(2000.0));
    Ok(())
}

fn send(home: &Path, server: &Server, flags: &[&str]) -> Result<Command> {
    let mut command = hush(home)?;
    command.arg("send").args(flags).env("HUSH_BASE_URL", server.url());
    Ok(command)
}

/// Milliseconds for `sending` to make a link of `stdin`, and for `hush open` to take it.
fn send_and_open(home: &Path, mut sending: Command, stdin: Stdio, open_flags: &[&str]) -> Result<f64> {
    let start = Instant::now();
    let sent = sending.stdin(stdin).output()?;
    if !sent.status.success() {
        return Err(String::from_utf8_lossy(&sent.stderr).into());
    }
    Ok(start.elapsed().as_secs_f64() * 1e3 + time(hush(home)?.arg("open").args(open_flags), &sent.stdout)?)
}

fn through_hush(home: &Path, server: &Server) -> Result<f64> {
    send_and_open(home, send(home, server, &["--file", "file"])?, Stdio::null(), &["--out", "copy"])
}

fn through_nginx(home: &Path, nginx: &Server) -> Result<f64> {
    let url = format!("{}/file", nginx.url());
    let curl = |flags: [&str; 2]| {
        time(Command::new("curl").args(["-q", "-fsS", "--noproxy", "*", &url]).args(flags).current_dir(home), b"")
    };
    Ok(curl(["--upload-file", "file"])? + curl(["--output", "copy"])?)
}

/// The times of small links, one after another, for as long as the uploads last. Every upload must succeed.
fn during_uploads(home: &Path, server: &Server) -> Result<Vec<f64>> {
    fs::write(home.join("small"), [b'x'; 200])?;
    thread::scope(|scope| {
        let upload = || time(&mut send(home, server, &["--file", "file"])?, b"");
        let uploads: Vec<_> = (0..UPLOADS_AT_ONCE).map(|_| scope.spawn(upload)).collect();
        let mut times = Vec::new();
        while uploads.iter().any(|upload| !upload.is_finished()) {
            times.push(send_and_open(home, send(home, server, &[])?, fs::File::open(home.join("small"))?.into(), &[])?);
        }
        for upload in uploads {
            upload.join().map_err(|_| "an upload panicked")??;
        }
        Ok(times)
    })
}
