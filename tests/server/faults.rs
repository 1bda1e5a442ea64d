//! Stalled clients, too few descriptors, a disk that takes no more, a clock that jumps, and damage.

use std::fs;
use std::io::{Read, Write};
use std::process::Stdio;

use rustix::process::Signal;

use crate::http::{Api, NO_LIMIT, eventually, head, raw};
use crate::support::{Machine, PATIENCE, Running, Server};

/// A server that starts after this line of shell, which `launcher` runs.
fn start_after(launcher: &[&str], shell: &str) -> Server {
    let (machine, serve) = (Machine::new(), "exec hush serve --listen 127.0.0.1:0 --data data --rate-limit-creates 0");
    let mut command = machine.program(launcher[0]);
    command.args(&launcher[1..]).arg("-ec").arg(format!("{shell}; {serve}")).stdin(Stdio::null());
    let process = Running::start(&mut command);
    Server { url: process.stdout.first_line(), process, machine }
}

const STALLS: [&str; 4] = [
    "",
    "POST /api/secrets HTTP/1.1\r\nHo",
    "POST /api/secrets HTTP/1.1\r\nHost: a\r\nContent-Length: 100\r\n\r\n{",
    "GET /healthz HTTP/1.1\r\nHost: a\r\n\r\n",
];

#[test]
fn a_header_that_never_ends_is_cut_off_however_it_trickles() {
    let server = Server::start(&[]);
    let (mut silent, mut trickling) = (raw(&server, ""), raw(&server, "GET / HTTP/1.1\r\nX: "));
    eventually(PATIENCE, || trickling.write_all(b"a").is_err());
    assert_eq!(silent.read(&mut [0]).unwrap(), 0);
}

#[test]
fn stalled_clients_that_want_every_descriptor_shut_nobody_out() {
    let server = start_after(&["sh"], "ulimit -n 128");
    let kept = Api::of(&server).upload("rich", vec![1; 100_000]).id();
    for stall in STALLS {
        let _hoard: Vec<_> = (0..200).map(|_| raw(&server, stall)).collect();
        let api = Api::of(&server);
        api.round_trip();
        api.act(&format!("rich/{kept}/claim"), "").ok(200);
        assert!(api.metric("hush_connections") <= 65);
    }
}

#[test]
fn oversize_headers_and_endless_bodies_are_refused() {
    let server = Server::start(&[]);
    let mut long_header = raw(&server, format!("GET / HTTP/1.1\r\nX: {}\r\n\r\n", "a".repeat(1 << 20)));
    assert!(head(&mut long_header).starts_with("HTTP/1.1 431"));
    let post = "POST /api/secrets HTTP/1.1\r\nHost: a";
    let mut promised = raw(&server, format!("{post}\r\nContent-Length: 1000000000000\r\n\r\n"));
    assert!(head(&mut promised).starts_with("HTTP/1.1 413"));
    let chunks = format!("1000\r\n{}\r\n", " ".repeat(0x1000)).repeat(1000);
    let mut endless = raw(&server, format!("{post}\r\nTransfer-Encoding: chunked\r\n\r\n{chunks}"));
    assert!(head(&mut endless).starts_with("HTTP/1.1 413"));
    Api::of(&server).round_trip();
}

/// A row of just over half a page takes the most room for its size.
#[cfg(target_os = "linux")]
#[test]
fn links_that_fill_a_disk_can_all_be_opened() {
    for size in [2000, 60_000] {
        let server = start_after(&["unshare", "-Urm", "sh"], "mkdir data; mount -t tmpfs -o size=4m tmpfs data");
        let (api, ciphertext) = (Api::of(&server), "A".repeat(size));
        let fill = || -> Vec<_> {
            let answers = std::iter::repeat_with(|| api.create(&ciphertext));
            answers.take_while(|answer| answer.status != 507).map(|answer| answer.id()).collect()
        };
        let ids =
            std::thread::scope(|scope| [(); 8].map(|()| scope.spawn(fill)).map(|user| user.join().unwrap())).concat();
        assert!(ids.len() > 4);
        ids.iter().for_each(|id| api.reveal(id).reveals(&ciphertext));
        eventually(PATIENCE, || api.create(&ciphertext).status == 201);
    }
}

/// A limit on the size of files fails every write, as a disk does that something else has filled.
#[cfg(target_os = "linux")]
#[test]
fn a_disk_that_takes_no_more_gives_errors_and_loses_nothing() {
    use rustix::process::{Pid, Resource, Rlimit, prlimit};

    let server = start_after(&["sh"], "trap '' XFSZ");
    let api = Api::of(&server);
    let limit = |current| {
        let pid = Pid::from_child(&server.process.child);
        prlimit(Some(pid), Resource::Fsize, Rlimit { current, maximum: None }).unwrap();
    };
    let (plain, rich) = (api.create("a2VwdA").id(), api.upload("rich", vec![1; 100_000]).id());
    limit(Some(1));
    api.create("YQ").refused(500, "internal");
    api.upload("rich", vec![1; 100_000]).refused(500, "internal");
    api.reveal(&plain).refused(500, "internal");
    api.act(&format!("rich/{rich}/claim"), "").refused(500, "internal");
    assert_eq!(api.receipt("GET", &rich)["state"], "waiting");
    assert_eq!(api.metric("hush_store_errors_total"), 4);
    server.process.stderr.wait_for("the store failed");

    limit(None);
    api.reveal(&plain).reveals("a2VwdA");
    api.act(&format!("rich/{rich}/claim"), "").ok(200);
    assert_eq!(server.machine.dir().join("data/files").read_dir().unwrap().count(), 1);
}

#[cfg(target_os = "linux")]
#[test]
fn a_clock_that_jumps_expires_nothing() {
    for offset in ["+1y", "-1y"] {
        let server = Server::start_on(Machine::new().with_clock("+0"), "127.0.0.1:0", &[]);
        let api = Api::of(&server);
        let (during, after) = (api.create("a2VwdA").id(), api.create("a2VwdA").id());
        server.machine.set_clock(offset);
        server.process.stderr.wait_for("the clock jumped");
        api.reveal(&during).reveals("a2VwdA");
        let made_during = api.create("a2VwdA").id();
        server.machine.set_clock("+0");
        [after, made_during].iter().for_each(|id| api.reveal(id).reveals("a2VwdA"));
    }
}

/// Stores these links, stops the server, and passes its database through `harm`.
fn damaged(links: usize, harm: impl Fn(&mut Vec<u8>)) -> (Machine, Vec<String>) {
    let server = Server::start(&NO_LIMIT);
    let api = Api::of(&server);
    let ids = (0..links).map(|number| api.create(&format!("{number:04}").repeat(60)).id()).collect();
    server.process.signal(Signal::TERM);
    server.process.finish().ok();
    let path = server.machine.dir().join("data/links.db");
    let mut bytes = fs::read(&path).unwrap();
    harm(&mut bytes);
    fs::write(path, bytes).unwrap();
    (server.machine, ids)
}

#[test]
fn a_damaged_page_is_reported_and_never_answered_as_gone() {
    let (machine, ids) = damaged(100, |bytes| {
        let page = bytes.windows(8).position(|window| window == b"00570057").unwrap() / 4096 * 4096;
        bytes[page..page + 4096].fill(0);
    });
    let server = Server::start_on(machine, "127.0.0.1:0", &[]);
    let api = Api::of(&server);
    assert!(api.reveal(&ids[57]).refused(500, "internal").text().contains("damaged"));
    server.process.stderr.wait_for("the store is damaged");
    let statuses: Vec<_> = ids.iter().map(|id| api.reveal(id).status).collect();
    assert!(statuses.iter().all(|status| [200, 500].contains(status)), "{statuses:?}");
    assert!(statuses.iter().filter(|&&status| status == 200).count() >= 50, "{statuses:?}");
}

#[test]
fn a_database_that_is_cut_short_or_is_none_stops_the_start() {
    let harms: [fn(&mut Vec<u8>); 3] = [|bytes| bytes.truncate(5000), Vec::clear, |bytes| bytes.fill(b'x')];
    for harm in harms {
        let (machine, _) = damaged(1, harm);
        let started = machine.run(&["serve", "--listen", "127.0.0.1:0", "--data", "data"]);
        started.exits(1, "the store is damaged").exits(1, "move the directory aside");
    }
}
