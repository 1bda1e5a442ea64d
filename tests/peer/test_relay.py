"""hush pairs and approves with a peer that speaks plain hush/relay/v1, in both roles and in a quorum."""

import json
import os
from pathlib import Path

import pytest
from relay_peer import Approver, Requester, now_ms


def pair(machine, server, name, asked=()):
    """Makes the peer an approver of `machine`. If it has approvers already, they are `asked`, and one allows."""
    pairing = machine.spawn("approvals", "pair", "--relay", server, "--name", "build-box", "--no-qr")
    for approver, request in [(approver, approver.next_request()) for approver in asked][:1]:
        approver.answer(request, "once")
    approver = Approver(pairing.stdout.readline().decode(), name)
    assert pairing.wait(60) == 0
    return approver


def safety_numbers(machine):
    return [peer["safety_number"] for peer in json.loads(machine.run("approvals", "ls", "--json").stdout)]


def test_hush_asks_the_peer(machine, server):
    laptop = pair(machine, server, "laptop 🔑")
    assert laptop.requester["name"] == "build-box"
    assert safety_numbers(machine) == [laptop.safety_number]
    for decision, status in [("once", 0), ("deny", 4)]:
        asking = machine.spawn("approvals", "ask", 'deploy "pflä" 🔑')
        request = laptop.next_request()
        assert (request["summary"], request["ttlSeconds"], request["biometry"]) == ('deploy "pflä" 🔑', None, False)
        laptop.answer(request, decision)
        assert asking.wait(60) == status


def test_hush_takes_only_what_it_offered(machine, server):
    laptop = pair(machine, server, "laptop")
    for last, status in [("deny", 4), ("once", 0)]:
        asking = machine.spawn("approvals", "ask", "deploy", "--fingerprint")
        request = laptop.next_request()
        laptop.answer(request, "once", via="dialog")
        laptop.answer(request, "session", via="biometry")
        laptop.answer(request, last, via="biometry")
        assert asking.wait(60) == status


def test_the_peer_grants_a_run_for_a_while(machine, server):
    laptop = pair(machine, server, "laptop")
    machine.run("vault", "add", "KEY", stdin=b"plum-7391")
    command = ("run", "--", "sh", "-c", 'test "${#KEY}" = 9')
    running = machine.spawn(*command)
    request = laptop.next_request()
    assert request["ttlSeconds"] == 900 and "plum" not in json.dumps(request)
    laptop.answer(request, "session")
    assert running.wait(60) == 0
    assert machine.spawn(*command).wait(60) == 0


@pytest.fixture
def screen(machine, tmp_path):
    """Puts `machine` in front of the stand-in zenity, which presses the button named in the file `press`."""
    folder = tmp_path / "screen"
    (folder / "bin").mkdir(parents=True)
    (folder / "bin/zenity").symlink_to(Path(__file__).parents[1] / "support/approver.sh")
    machine.env |= {"PATH": f"{folder}/bin:{os.environ['PATH']}", "DISPLAY": ":stand-in"}
    return folder


def test_the_peer_asks_hush(machine, server, screen):
    box = Requester(server, "build-box")
    machine.run("approvals", "accept", box.pairing.code, "--name", "laptop")
    box.finish_pairing()
    assert (box.approver["name"], [box.safety_number]) == ("laptop", safety_numbers(machine))
    machine.spawn("approvals", "listen")

    box.ask("stale", created=now_ms() - 120_000, expires=now_ms() - 60_000)
    for number, (button, changes, expected) in enumerate(
        [
            ("Allow once", {}, ("once", "dialog")),
            ("Deny", {}, ("deny", "dialog")),
            ("Allow for 15 min", {"ttlSeconds": 900}, ("session", "dialog")),
            ("Allow once", {"detail": ["cut inside an emoji \ud83d"]}, ("once", "dialog")),
        ]
    ):
        (screen / "press").write_text(f"{button}\n")
        request = box.ask(f"run step {number}", **changes)
        answer = box.wait_for_answer(request)
        assert (answer["decision"], answer["via"]) == expected
        dialog = (screen / "shown").read_text().split("\x1e")[-2]
        assert request["summary"] in dialog and request["code"] in dialog

    answer = box.wait_for_answer(box.ask("with no reader", biometry=True))
    assert (answer["decision"], answer["via"]) == ("deny", "none")
    assert "stale" not in (screen / "shown").read_text()


@pytest.fixture
def members(machine, server):
    """Ann, Bo and Cy, any two of whom release `prod`."""
    paired = []
    for name in ["ann", "bo", "cy"]:
        paired.append(pair(machine, server, name, asked=paired))
    machine.run("vault", "add", "prod/KEY", "--rule", "quorum:2:ann,bo,cy", stdin=b"plum-7391")
    return paired


def vote(machine, members, args, votes):
    """Runs hush, and casts `votes` (a member, a decision and perhaps a means) in order."""
    process = machine.spawn(*args)
    requests = {member: member.next_request() for member in members}
    assert len({request["code"] for request in requests.values()}) == 1
    for member, *answer in votes:
        member.answer(requests[member], *answer)
    return process.communicate(timeout=60)[0], process.returncode


GET = ("vault", "get", "prod/KEY")


def test_two_plain_peers_make_a_quorum_and_one_twice_does_not(machine, members):
    ann, bo, cy = members
    assert vote(machine, members, GET, [(ann, "once"), (cy, "once")]) == (b"plum-7391", 0)
    assert vote(machine, members, GET, [(ann, "once"), (ann, "once"), (bo, "deny")]) == (b"", 4)


def test_a_quorum_is_tightened_freely_and_loosened_by_its_members(machine, members):
    ann, bo, cy = members
    machine.run("vault", "rule", "prod", "quorum:2:ann,bo,cy:fingerprint")
    loosen = ("vault", "rule", "prod", "quorum:1:ann,bo,cy")
    assert vote(machine, members, loosen, [(ann, "once", "biometry"), (bo, "once", "dialog"), (cy, "deny")])[1] == 4
    assert vote(machine, members, loosen, [(ann, "once", "biometry"), (bo, "once", "biometry")])[1] == 0
    assert machine.run("vault", "rule", "prod").stdout == b"quorum:1:ann,bo,cy\n"
