//! A real Redis for tests: `redis-server`, or the program that `$REDIS_SERVER` names, such as `valkey-server`.

// The black-box tests include this file too, and each side uses a part of it.
#![allow(dead_code)]

use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use tempfile::TempDir;

/// The settings that hush asks for, and ones that make replicas quick.
const SETTINGS: &str = "--bind 127.0.0.1 --unixsocket socket --logfile log --appendonly yes --appendfsync always \
                        --repl-diskless-sync-delay 0";

pub struct ScratchRedis {
    pub port: u16,
    pub child: Child,
    command: Command,
    dir: TempDir,
}

impl ScratchRedis {
    /// In `settings`, `PORT` stands for the port that was chosen, and `BUS` for a second one.
    pub fn start(settings: &str) -> Self {
        // Another process can take a free port first.
        let attempt = |_| {
            let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
            let [port, bus] = listeners.map(|listener| listener.local_addr().unwrap().port());
            let line = format!("{SETTINGS} --port PORT {settings}");
            let line = line.replace("PORT", &port.to_string()).replace("BUS", &bus.to_string());
            let dir = TempDir::new().unwrap();
            let mut command = Command::new(std::env::var_os("REDIS_SERVER").unwrap_or("redis-server".into()));
            command.args(line.split_whitespace()).current_dir(dir.path());
            let child = command.spawn().expect("these tests need redis-server");
            let mut redis = Self { port, child, command, dir };
            redis.came_up().then_some(redis)
        };
        (0..5).find_map(attempt).expect("Redis did not start")
    }

    fn came_up(&mut self) -> bool {
        let started = Instant::now();
        while self.child.try_wait().unwrap().is_none() && started.elapsed() < Duration::from_secs(60) {
            if std::fs::read_to_string(self.dir().join("log"))
                .is_ok_and(|log| log.to_lowercase().contains("ready to accept"))
            {
                return true;
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        false
    }

    pub fn dir(&self) -> &Path {
        self.dir.path()
    }

    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    /// The answer to a command whose words have spaces between them.
    pub fn cli(&self, command: &str) -> String {
        let mut cli = Command::new("redis-cli");
        let output = cli.args(["-s", "socket"]).args(command.split(' ')).current_dir(self.dir()).output().unwrap();
        String::from_utf8_lossy(&output.stdout).trim().into()
    }

    /// `kill -9`.
    pub fn kill(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }

    /// With the same port and files.
    pub fn restart(&mut self) {
        self.kill();
        std::fs::remove_file(self.dir().join("log")).unwrap();
        self.child = self.command.spawn().unwrap();
        assert!(self.came_up());
    }
}

impl Drop for ScratchRedis {
    fn drop(&mut self) {
        self.kill();
    }
}
