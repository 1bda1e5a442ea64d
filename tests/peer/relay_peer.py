"""A second implementation of hush/relay/v1, written from the specification. It has both roles and no extension."""

import base64
import hashlib
import hmac
import json
import re
import secrets
import struct
import time
import urllib.request
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

PROTOCOL = "hush/relay/v1"
PATIENCE_SECONDS = 60

T = TypeVar("T")
Json = dict[str, Any]
Role = Literal["requester", "approver"]

# What reading a malformed or forged message raises.
REFUSALS = (ValueError, KeyError, TypeError, InvalidTag, InvalidSignature)


def require(condition: bool, reason: str) -> None:
    if not condition:
        raise ValueError(reason)


def encode(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def decode(text: str) -> bytes:
    return base64.urlsafe_b64decode(text + "==")


def public_key(text: str, prefix: str) -> bytes:
    raw = decode(text.removeprefix(prefix))
    require(text.startswith(prefix) and len(raw) == 32, "not a public key")
    return raw


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def canonical(value: Any) -> str:
    """JSON as JavaScript writes it, with keys sorted by UTF-16 code unit. The protocol's numbers are integers."""
    if isinstance(value, dict):
        keys = sorted(value, key=lambda key: key.encode("utf-16-be", "surrogatepass"))
        return "{" + ",".join(f"{canonical(key)}:{canonical(value[key])}" for key in keys) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(canonical, value)) + "]"
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode()


def derive(material: bytes, salt: bytes, info: str) -> bytes:
    return HKDF(SHA256(), 32, salt, info.encode()).derive(material)


def body_hash(body: str) -> str:
    return hashlib.sha256(body.encode()).hexdigest()


def safety_number(one: str, other: str) -> str:
    keys = sorted(public_key(key, "hush_spk_") for key in (one, other))
    digest = hashlib.sha512(b"hush/safety-number/v1" + b"".join(keys)).digest()
    return " ".join(f"{group % 100_000:05}" for group in struct.unpack(">12I", digest[:48]))


def sealing_cipher(shared: bytes, ephemeral: bytes, recipient: bytes) -> tuple[AESGCM, bytes]:
    """The cipher of one seal, and its associated data."""
    return AESGCM(derive(shared, ephemeral + recipient, f"{PROTOCOL}/seal")), f"{PROTOCOL}|seal|".encode() + recipient


def seal(plaintext: bytes, to: str) -> str:
    recipient, ephemeral, iv = public_key(to, "hush_pk_"), X25519PrivateKey.generate(), secrets.token_bytes(12)
    epk = ephemeral.public_key().public_bytes_raw()
    cipher, associated = sealing_cipher(
        ephemeral.exchange(X25519PublicKey.from_public_bytes(recipient)), epk, recipient
    )
    sealed = cipher.encrypt(iv, plaintext, associated)
    parts = {"epk": epk, "iv": iv, "ct": sealed[:-16], "tag": sealed[-16:]}
    return json.dumps({"v": 1} | {name: encode(part) for name, part in parts.items()})


@dataclass
class Device:
    sealing: X25519PrivateKey = field(default_factory=X25519PrivateKey.generate)
    signing: Ed25519PrivateKey = field(default_factory=Ed25519PrivateKey.generate)

    @classmethod
    def load(cls, device_json: str) -> "Device":
        stored = json.loads(device_json)
        sealing = X25519PrivateKey.from_private_bytes(decode(stored["x"].removeprefix("hush_sk_"))[32:])
        return cls(sealing, Ed25519PrivateKey.from_private_bytes(decode(stored["seed"])))

    @property
    def x(self) -> str:
        return "hush_pk_" + encode(self.sealing.public_key().public_bytes_raw())

    @property
    def spk(self) -> str:
        return "hush_spk_" + encode(self.signing.public_key().public_bytes_raw())

    def unseal(self, wire: str) -> bytes:
        envelope = json.loads(wire)
        epk, iv, ciphertext, tag = (decode(envelope[name]) for name in ("epk", "iv", "ct", "tag"))
        require(envelope["v"] == 1 and len(tag) == 16, "not a version 1 seal")
        shared = self.sealing.exchange(X25519PublicKey.from_public_bytes(epk))
        cipher, associated = sealing_cipher(shared, epk, public_key(self.x, "hush_pk_"))
        return cipher.decrypt(iv, ciphertext + tag, associated)

    def write(self, message: Json, to: str) -> str:
        """Signs a request or an answer, and seals it."""
        body = canonical(message)
        signature = self.signing.sign(f"{PROTOCOL}/{message['t']}\n{body}".encode())
        return seal(json.dumps({"body": body, "sig": encode(signature)}).encode(), to)

    def read(self, wire: str, kind: str, signer: str) -> tuple[Json, str]:
        """A message that `signer` signed, and the hash of its body."""
        signed = json.loads(self.unseal(wire))
        key = Ed25519PublicKey.from_public_bytes(public_key(signer, "hush_spk_"))
        key.verify(decode(signed["sig"]), f"{PROTOCOL}/{kind}\n{signed['body']}".encode())
        message = json.loads(signed["body"])
        require(message["t"] == kind, "another kind of message")
        return message, body_hash(signed["body"])

    def read_request(self, wire: str, requester: str, now: int) -> tuple[Json, str]:
        request, digest = self.read(wire, "request", requester)
        require(request["from"] == requester, "from names another key")
        texts = [request[name] for name in ("id", "action", "summary", "code")] + request["detail"]
        require(all(isinstance(text, str) for text in texts) and len(request["id"]) >= 16, "malformed text")
        require(isinstance(request["biometry"], bool), "malformed biometry")
        ttl = request["ttlSeconds"]
        require(ttl is None or (isinstance(ttl, int) and 1 <= ttl <= 86_400), "malformed ttlSeconds")
        require(request["created"] <= now + 300_000, "created in the future")
        require(now <= request["expires"] <= request["created"] + 600_000, "expired, or too long-lived")
        return request, digest

    def read_answer(self, wire: str, approver: str, request_body: str) -> Json:
        answer, _ = self.read(wire, "answer", approver)
        request = json.loads(request_body)
        require((answer["id"], answer["request"]) == (request["id"], body_hash(request_body)), "another request's")
        offered = ["deny", "once"] + (["session"] if request["ttlSeconds"] is not None else [])
        require(answer["decision"] in offered, "a decision that was not offered")
        require(
            not request["biometry"] or answer["decision"] == "deny" or answer["via"] == "biometry", "no fingerprint"
        )
        return answer


@dataclass
class Box:
    url: str
    after: int = 0

    def post(self, body: str) -> None:
        self._call(urllib.request.Request(self.url, json.dumps({"body": body}).encode(), method="POST"))

    def first(self, read: Callable[[str], T]) -> T:
        """The next message that `read` accepts. Others are passed over, as the specification says."""
        refused = []
        for body in self._bodies():
            try:
                return read(body)
            except REFUSALS as refusal:
                refused.append(refusal)
        raise TimeoutError(f"no acceptable message came; refused: {refused!r}")

    def _bodies(self) -> Iterator[str]:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            for message in self._call(urllib.request.Request(f"{self.url}?after={self.after}&wait=5"))["messages"]:
                self.after = message["seq"]
                yield message["body"]

    @staticmethod
    def _call(request: urllib.request.Request) -> Json:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(request, timeout=PATIENCE_SECONDS) as response:
            return json.load(response)


@dataclass
class Pairing:
    relay: str
    secret: bytes = field(default_factory=lambda: secrets.token_bytes(32))

    @classmethod
    def parse(cls, code: str) -> "Pairing":
        match = re.fullmatch(r"hushpair1:([\w-]{43})@(\S+)", code.strip())
        if not match:
            raise ValueError("not a pairing code")
        return cls(match[2].rstrip("/"), decode(match[1]))

    @property
    def code(self) -> str:
        return f"hushpair1:{encode(self.secret)}@{self.relay}"

    def box(self, reader: Role) -> Box:
        return Box(f"{self.relay}/v1/boxes/{encode(self._derive(f'box/to-{reader}'))}")

    def hello(self, device: Device, role: Role, name: str, **more: str) -> str:
        hello = {"t": "hello", "v": PROTOCOL, "role": role, "name": name, "x": device.x, "spk": device.spk, **more}
        return json.dumps(hello | {"mac": self._mac(hello)})

    def read_hello(self, wire: str, role: Role, peer: str | None = None) -> Json:
        hello = dict(json.loads(wire))
        require(hmac.compare_digest(hello.pop("mac"), self._mac(hello)), "wrong MAC")
        require((hello["t"], hello["v"], hello["role"]) == ("hello", PROTOCOL, role), "not the expected hello")
        require(peer is None or hello["peer"] == peer, "meant for another requester")
        public_key(hello["x"], "hush_pk_")
        public_key(hello["spk"], "hush_spk_")
        return hello

    def _mac(self, fields: Json) -> str:
        return encode(hmac.digest(self._derive("pair/hello-mac"), canonical(fields).encode(), "sha256"))

    def _derive(self, info: str) -> bytes:
        return derive(self.secret, PROTOCOL.encode(), info)


class Approver:
    """Accepts a pairing code, then reads requests and answers them as it is told to."""

    def __init__(self, code: str, name: str) -> None:
        pairing, self.device = Pairing.parse(code), Device()
        self.inbox, self.outbox = pairing.box("approver"), pairing.box("requester")
        self.requester = self.inbox.first(lambda wire: pairing.read_hello(wire, "requester"))
        self.outbox.post(pairing.hello(self.device, "approver", name, peer=self.requester["spk"]))
        self.safety_number = safety_number(self.device.spk, self.requester["spk"])
        self.hashes: dict[str, str] = {}

    def next_request(self) -> Json:
        def unseen(wire: str) -> Json:
            request, digest = self.device.read_request(wire, self.requester["spk"], now_ms())
            require(request["id"] not in self.hashes, "shown already")
            self.hashes[request["id"]] = digest
            return request

        return self.inbox.first(unseen)

    def answer(self, request: Json, decision: str, via: str = "dialog") -> None:
        answer = {"t": "answer", "id": request["id"], "request": self.hashes[request["id"]]}
        answer |= {"decision": decision, "via": via, "answeredAt": now_ms()}
        self.outbox.post(self.device.write(answer, self.requester["x"]))


class Requester:
    """Offers a pairing code and, once it was accepted, asks that approver."""

    def __init__(self, relay: str, name: str) -> None:
        self.pairing, self.device, self.name = Pairing(relay), Device(), name
        self.inbox, self.outbox = self.pairing.box("requester"), self.pairing.box("approver")
        self.outbox.post(self.pairing.hello(self.device, "requester", name))

    def finish_pairing(self) -> None:
        self.approver = self.inbox.first(lambda wire: self.pairing.read_hello(wire, "approver", self.device.spk))
        self.safety_number = safety_number(self.device.spk, self.approver["spk"])

    def ask(self, summary: str, **changes: Any) -> Json:
        created = now_ms()
        request = {"t": "request", "id": encode(secrets.token_bytes(16)), "from": self.device.spk, "host": self.name}
        request |= {"created": created, "expires": created + 120_000, "action": "run", "summary": summary}
        request |= {"detail": [], "code": str(1000 + secrets.randbelow(9000)), "ttlSeconds": None, "biometry": False}
        request |= changes
        self.outbox.post(self.device.write(request, self.approver["x"]))
        return request

    def wait_for_answer(self, request: Json) -> Json:
        return self.inbox.first(lambda wire: self.device.read_answer(wire, self.approver["spk"], canonical(request)))
