//! https, checked by curl.

use std::fs;

use crate::http::eventually;
use crate::support::{Finished, Machine, PATIENCE, Server, finish};

const FLAGS: [&str; 4] = ["--tls-cert", "live.crt", "--tls-key", "live.key"];

fn certify(machine: &Machine, name: &str) {
    let request = format!(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN={name} \
         -addext subjectAltName=IP:127.0.0.1 -out {name}.crt -keyout {name}.key"
    );
    finish(machine.program("openssl").args(request.split_whitespace()), b"").ok();
}

fn install(machine: &Machine, name: &str, part: &str) {
    fs::copy(machine.dir().join(format!("{name}.{part}")), machine.dir().join(format!("live.{part}"))).unwrap();
}

fn create(server: &Server, trusted: &str) -> Finished {
    let url = format!("{}/api/secrets", server.url);
    finish(
        server.machine.program("curl").args(["-sSi", "--cacert", trusted, "-d", r#"{"ciphertext":"YQ"}"#, &url]),
        b"",
    )
}

#[test]
fn a_renewed_certificate_is_served_once_both_its_files_are_there() {
    let machine = Machine::new();
    certify(&machine, "old");
    certify(&machine, "new");
    install(&machine, "old", "crt");
    install(&machine, "old", "key");
    let server = Server::start_on(machine, "127.0.0.1:0", &FLAGS);
    let answer = create(&server, "old.crt").ok();
    assert!(answer.starts_with("HTTP/1.1 201") && answer.contains("strict-transport-security: max-age="));

    install(&server.machine, "new", "crt");
    eventually(PATIENCE, || {
        create(&server, "old.crt").ok();
        server.process.stderr.text().contains("keeping the certificate in use: the key is not the certificate's")
    });
    install(&server.machine, "new", "key");
    eventually(PATIENCE, || create(&server, "new.crt").0.status.success());
}

#[test]
fn the_whole_chain_is_served_however_its_files_were_saved_and_joined() {
    for (mark, line_end) in [("", ""), ("\u{feff}", "\r\n")] {
        let machine = Machine::new();
        certify(&machine, "leaf");
        certify(&machine, "issuer");
        let saved = |name| format!("{mark}{}{line_end}", fs::read_to_string(machine.dir().join(name)).unwrap().trim());
        fs::write(machine.dir().join("live.crt"), saved("leaf.crt") + &saved("issuer.crt")).unwrap();
        fs::write(machine.dir().join("live.key"), saved("leaf.key")).unwrap();
        let server = Server::start_on(machine, "127.0.0.1:0", &FLAGS);
        let address = server.url.trim_start_matches("https://");
        let shown =
            finish(server.machine.program("openssl").args(["s_client", "-showcerts", "-connect", address]), b"");
        assert_eq!(shown.stdout().matches("BEGIN CERTIFICATE").count(), 2);
    }
}

#[test]
fn files_that_cannot_serve_stop_the_start_with_the_reason() {
    let machine = Machine::new();
    certify(&machine, "a");
    certify(&machine, "b");
    let serve = |cert, key| machine.run(&["serve", "--listen", "127.0.0.1:0", "--tls-cert", cert, "--tls-key", key]);
    serve("none.crt", "a.key").exits(1, "cannot read none.crt");
    serve("a.key", "a.crt").exits(1, "a.key holds no certificate");
    serve("a.crt", "a.crt").exits(1, "a.crt holds no unencrypted private key");
    serve("a.crt", "b.key").exits(1, "the key is not the certificate's");
    machine.run(&["serve", "--tls-cert", "a.crt"]).exits(2, "--tls-key");
}
