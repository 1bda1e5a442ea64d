"""The Python peer agrees with the recorded vectors, so its agreement with hush means something."""

import json
from pathlib import Path

import pytest
from relay_peer import REFUSALS, Device, Pairing, canonical, decode, safety_number

VECTORS = json.loads((Path(__file__).parents[1] / "data/vectors.json").read_text())
DEVICES = {name: Device.load(case["device_json"]) for name, case in VECTORS["devices"]["cases"].items()}


def cases(group):
    chosen = [case for case in VECTORS[group]["cases"] if case.get("basis") != "quirk"]
    return pytest.mark.parametrize("case", chosen, ids=[case["name"] for case in chosen])


def accepts(read, *args):
    try:
        read(*args)
    except REFUSALS:
        return False
    return True


@cases("canonical_json")
def test_canonical_json(case):
    assert canonical(json.loads(case["input"])) == case["output"]


@cases("safety_numbers")
def test_safety_numbers(case):
    assert safety_number(case["a"], case["b"]) == case["number"]


@cases("hellos")
def test_hellos(case):
    pairing = Pairing("", decode(VECTORS["hellos"]["secret"]))
    assert accepts(pairing.read_hello, case["wire"], case["expect_role"]) == case["accepted"]


@cases("requests")
def test_requests(case):
    read = DEVICES["approver"].read_request
    assert accepts(read, case["wire"], DEVICES["requester"].spk, case["now"]) == case["accepted"]


@cases("answers")
def test_answers(case):
    read = DEVICES["requester"].read_answer
    verdicts = [accepts(read, case["wire"], DEVICES[name].spk, case["pending_body"]) for name in case["approvers"]]
    assert any(verdicts) == case["accepted"]
