//! A large file through a rich link. `uploads.rs` has many at once.

use std::fs;
use std::process::{Command, ExitCode};
use std::time::Instant;

use hush_bench::{Goal, Machine, Mode, Report, Result, Server, median, ms_since, pairs, time};

const FILE_BYTES: usize = 16 << 20;

fn main() -> ExitCode {
    hush_bench::main("Files, against curl and nginx", measure)
}

fn measure(mode: Mode, report: &mut Report) -> Result {
    let server = Server::hush(&[["serve", "--data", "data"].as_slice(), &pairs::RAISED_LIMIT].concat())?;
    let (nginx, user) = (Server::nginx_files()?, Machine::new(&server)?);
    let file = hush_api::random::<4096>().repeat(FILE_BYTES / 4096);
    fs::write(user.path("file"), &file)?;

    let checked = |milliseconds: f64| -> Result<f64> {
        let copy = fs::read(user.path("copy"))?;
        fs::remove_file(user.path("copy"))?;
        if copy == file { Ok(milliseconds) } else { Err("the copy differs from the file".into()) }
    };
    let both = |_| Ok((checked(through_hush(&user)?)?, checked(through_nginx(&user, &nginx)?)?));
    let (ours, ceiling): (Vec<_>, Vec<_>) = (0..mode.runs * 3).map(both).collect::<Result<_>>()?;
    report.ratio("16 MiB sent and opened, ms", median(ours), median(ceiling), Goal::AtMost(3.0));
    Ok(())
}

fn through_hush(user: &Machine) -> Result<f64> {
    let start = Instant::now();
    let link = user.output("send --file file")?;
    Ok(ms_since(start) + user.time("open --out copy", link.as_bytes())?)
}

fn through_nginx(user: &Machine, nginx: &Server) -> Result<f64> {
    let url = format!("{}/file", nginx.url());
    let curl = |flags: [&str; 2]| {
        time(
            Command::new("curl").args(["-q", "-fsS", "--noproxy", "*", &url]).args(flags).current_dir(user.path(".")),
            b"",
        )
    };
    Ok(curl(["--upload-file", "file"])? + curl(["--output", "copy"])?)
}
