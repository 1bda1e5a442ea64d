//! The exchanges recorded from the original relay, replayed in order.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::client::{Answer, call, park, send};
use crate::support::Machine;

/// The cases that are not replayed, and why.
const DEPARTURES: [(&str, &str); 3] = [
    ("after in hex", "a quirk of JavaScript's Number(): a cursor is decimal here"),
    ("__proto__ key", "a guard that only JavaScript needs: it is an unknown field here"),
    ("wait>25 is clamped", "it takes 25 s: a unit test of the query holds it"),
];

/// Ours rise in larger steps, so the original's `seq` n stands for the n-th that a box was given.
#[derive(Default)]
struct Seqs(HashMap<String, Vec<u64>>);

impl Seqs {
    fn record(&mut self, path: &str, answer: &Answer) {
        let issued = self.0.entry(path.into()).or_default();
        assert!(issued.last() < Some(&answer.seq()));
        issued.push(answer.seq());
    }

    fn ours(&self, path: &str, theirs: u64) -> u64 {
        let beyond_any = 1 << 53;
        theirs.checked_sub(1).map_or(0, |index| {
            self.0.get(path).and_then(|issued| issued.get(index as usize)).copied().unwrap_or(beyond_any)
        })
    }

    fn translate_query(&self, path: &str, query: &str) -> String {
        let translate = |pair: &str| match pair.strip_prefix("after=").map(str::parse) {
            Some(Ok(theirs)) => format!("after={}", self.ours(path, theirs)),
            _ => pair.into(),
        };
        query.split('&').map(translate).collect::<Vec<_>>().join("&")
    }

    fn translate_json(&self, path: &str, value: &mut Value) {
        match value {
            Value::Number(theirs) => *theirs = self.ours(path, theirs.as_u64().unwrap()).into(),
            Value::Array(items) => items.iter_mut().for_each(|item| self.translate_json(path, item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.translate_json(path, field)),
            _ => {}
        }
    }
}

fn text<'a>(value: &'a Value, field: &str) -> &'a str {
    value[field].as_str().unwrap_or_default()
}

fn body(case: &Value) -> String {
    match case.get("body_pattern") {
        Some(pattern) => {
            let middle = text(pattern, "repeat").repeat(pattern["count"].as_u64().unwrap() as usize);
            [text(pattern, "prefix"), &middle, text(pattern, "suffix")].concat()
        }
        None => text(case, "body").into(),
    }
}

#[test]
fn the_relay_alone_answers_as_the_original_did() {
    let machine = Machine::new();
    let relay = machine.spawn(&["relay", "serve", "--listen", "127.0.0.1:0", "--relay-max-waiting", "1"]);
    let url = &relay.stdout.first_line();
    let vectors: Value = serde_json::from_str(include_str!("../data/vectors.json")).unwrap();
    let all = vectors["http"]["cases"].as_array().unwrap();
    let cases: Vec<_> = all.iter().filter(|case| DEPARTURES.iter().all(|(name, _)| case["name"] != *name)).collect();
    assert_eq!(cases.len() + DEPARTURES.len(), all.len());

    let mut seqs = Seqs::default();
    for case in cases {
        let (name, target) = (text(case, "name"), text(case, "path"));
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let query = seqs.translate_query(path, query);
        let started = Instant::now();
        let answer = if let Some(post) = case.get("post_while_waiting") {
            let reader = park(url, path, query.split(['=', '&']).nth(1).unwrap().parse().unwrap());
            seqs.record(path, &call(url, "POST", path, &body(post)));
            reader.answer()
        } else {
            let target = format!("{path}?{query}");
            send(url, text(case, "method"), target.trim_end_matches('?'), &[], &body(case)).answer()
        };

        assert_eq!(answer.status, case["status"], "{name}: {}", answer.body);
        assert!(started.elapsed() >= Duration::from_secs(case["waited_s"].as_u64().unwrap()), "{name}");
        for (header, value) in vectors["http"]["response_headers"].as_object().unwrap() {
            assert_eq!(answer.header(header), value.as_str(), "{name}");
        }
        if answer.status == 201 {
            seqs.record(path, &answer);
        }
        match text(case, "response") {
            "" => assert_eq!(answer.body, "", "{name}"),
            recorded => {
                let mut expected = serde_json::from_str(recorded).unwrap();
                seqs.translate_json(path, &mut expected);
                assert_eq!(answer.json::<Value>(answer.status), expected, "{name}");
            }
        }
    }
}
