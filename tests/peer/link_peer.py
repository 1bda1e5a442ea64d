"""A second implementation of hush links, from docs/link-formats.md and docs/http-api.md alone.

As a command, with the secret on stdin and the link or the secret on stdout:

    link_peer.py send BASE [--file NAME | --values] [--passphrase TEXT]
    link_peer.py open LINK [--passphrase TEXT]
    link_peer.py ask BASE [NAME...] [--note TEXT]     prints the link, then waits and prints the answer
    link_peer.py answer LINK

Named values travel on stdin and stdout as one JSON object.
"""

import argparse
import base64
import hashlib
import json
import os
import re
import sys
import unicodedata
import urllib.error
import urllib.request
from dataclasses import dataclass
from typing import Any

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

Header = dict[str, Any]
Contents = tuple[Header, bytes]

TEXT: Header = {"kind": "text"}
AAD = b"hush/envelope/v1"


def b64u(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def unb64u(text: str) -> bytes:
    return base64.urlsafe_b64decode(text + "==")


def hashed(token: bytes) -> str:
    return b64u(hashlib.sha256(token).digest())


def derive(secret: bytes, label: str) -> bytes:
    return HKDF(SHA256(), 32, b"hush/link/v1", label.encode()).derive(secret)


def gcm(key: bytes, aad: bytes | None, plaintext: bytes, nonce: bytes | None = None) -> bytes:
    nonce = nonce or os.urandom(12)
    return nonce + AESGCM(key).encrypt(nonce, plaintext, aad)


def ungcm(key: bytes, aad: bytes | None, sealed: bytes) -> bytes:
    return AESGCM(key).decrypt(sealed[:12], sealed[12:], aad)


def frame(header: Header, data: bytes) -> bytes:
    encoded = json.dumps(header, ensure_ascii=False).encode()
    return len(encoded).to_bytes(4, "big") + encoded + data


def seal(key: bytes, framed: bytes, nonce: bytes | None = None) -> bytes:
    return b"\x01" + gcm(key, AAD, framed, nonce)


def unseal(key: bytes, envelope: bytes) -> Contents:
    if envelope[:1] != b"\x01":
        raise ValueError("unknown version")
    framed = ungcm(key, AAD, envelope[1:])
    end = 4 + int.from_bytes(framed[:4], "big")
    return json.loads(framed[4:end]), framed[end:]


def pack(values: dict[str, bytes]) -> Contents:
    entries = [{"name": name, "size": len(value)} for name, value in values.items()]
    return {"kind": "values", "values": entries}, b"".join(values.values())


def unpack(header: Header, data: bytes) -> dict[str, bytes]:
    values = {}
    for entry in header["values"]:
        values[entry["name"]], data = data[: entry["size"]], data[entry["size"] :]
    return values


def rich_secret(key: bytes, passphrase: str | None) -> bytes:
    if passphrase is None:
        return key
    composed = unicodedata.normalize("NFC", passphrase).encode()
    return key + hashlib.pbkdf2_hmac("sha256", composed, derive(key, "rich/salt"), 600_000)


def answer_key(shared: bytes, epk: bytes, fragment: bytes, link_id: str) -> bytes:
    return derive(shared + epk + fragment + unb64u(link_id), "ask/answer")


def seal_answer(
    fragment: bytes, link_id: str, framed: bytes, one_time: bytes | None = None, nonce: bytes | None = None
) -> bytes:
    private = X25519PrivateKey.from_private_bytes(one_time or os.urandom(32))
    epk = private.public_key().public_bytes_raw()
    shared = private.exchange(X25519PublicKey.from_public_bytes(fragment[:32]))
    return epk + seal(answer_key(shared, epk, fragment, link_id), framed, nonce)


class Refused(Exception):
    """The server's error code."""


def post(url: str, headers: dict[str, str], body: bytes = b"") -> bytes:
    request = urllib.request.Request(url, body, {"Content-Type": "application/octet-stream", **headers})
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as response:
            return response.read()
    except urllib.error.HTTPError as error:
        raise Refused(json.load(error)["error"]["code"]) from None


def split(link: str) -> tuple[str, str, str, bytes]:
    """The base, kind, id and fragment."""
    match = re.fullmatch(r"(.+)/([sxa])/([\w-]{43})#([\w-]+)", link.strip())
    if not match:
        raise ValueError("not a link")
    return match[1], match[2], match[3], unb64u(match[4])


def send_plain(base: str, text: bytes, key_check: bool = True) -> str:
    key = os.urandom(32)
    headers = {"Hush-Proof-Hash": hashed(derive(key, "proof"))} if key_check else {}
    body = json.dumps({"ciphertext": b64u(gcm(key, None, text))}).encode()
    created = json.loads(post(f"{base}/api/secrets", {"Content-Type": "application/json", **headers}, body))
    return f"{base}/s/{created['id']}#{b64u(key)}"


def send_rich(base: str, header: Header, data: bytes, passphrase: str | None = None) -> str:
    key = os.urandom(32)
    secret = rich_secret(key, passphrase)
    headers = {"Hush-Proof-Hash": hashed(derive(key, "rich/proof"))}
    if passphrase is not None:
        headers["Hush-Passphrase-Hash"] = hashed(derive(secret, "rich/passphrase"))
    created = json.loads(post(f"{base}/api/rich", headers, seal(derive(secret, "rich/key"), frame(header, data))))
    return f"{base}/x/{created['id']}#{b64u(key)}"


def open_link(link: str, passphrase: str | None = None) -> Contents:
    base, kind, link_id, key = split(link)
    if kind == "s":
        revealed = post(f"{base}/api/secrets/{link_id}/reveal", {"Hush-Proof": b64u(derive(key, "proof"))})
        return TEXT, ungcm(key, None, unb64u(json.loads(revealed)["ciphertext"]))
    secret = rich_secret(key, passphrase)
    claim = {"Hush-Claim": b64u(os.urandom(32))}
    headers = {"Hush-Proof": b64u(derive(key, "rich/proof")), **claim}
    if passphrase is not None:
        headers["Hush-Passphrase-Proof"] = b64u(derive(secret, "rich/passphrase"))
    contents = unseal(derive(secret, "rich/key"), post(f"{base}/api/rich/{link_id}/claim", headers))
    post(f"{base}/api/rich/{link_id}/confirm", claim)
    return contents


@dataclass
class Ask:
    link: str
    private: X25519PrivateKey
    receipt: bytes

    def collect(self) -> Contents:
        """Waits for the answer."""
        base, _, link_id, fragment = split(self.link)
        headers = {"Hush-Receipt": b64u(self.receipt)}
        while not (body := post(f"{base}/api/asks/{link_id}/collect?wait=25", headers)):
            pass
        shared = self.private.exchange(X25519PublicKey.from_public_bytes(body[:32]))
        contents = unseal(answer_key(shared, body[:32], fragment, link_id), body[32:])
        post(f"{base}/api/asks/{link_id}/confirm", headers)
        return contents


def ask(base: str, names: list[str], note: str = "") -> Ask:
    private, receipt = X25519PrivateKey.generate(), os.urandom(32)
    fragment = private.public_key().public_bytes_raw() + os.urandom(32)
    body = seal(derive(fragment, "ask/question"), frame({"kind": "question", "note": note, "names": names}, b""))
    headers = {"Hush-Proof-Hash": hashed(derive(fragment, "ask/proof")), "Hush-Receipt-Hash": hashed(receipt)}
    created = json.loads(post(f"{base}/api/asks", headers, body))
    return Ask(f"{base}/a/{created['id']}#{b64u(fragment)}", private, receipt)


def post_as_holder(link: str, call: str, body: bytes = b"") -> bytes:
    base, _, link_id, fragment = split(link)
    return post(f"{base}/api/asks/{link_id}/{call}", {"Hush-Proof": b64u(derive(fragment, "ask/proof"))}, body)


def question(link: str) -> Header:
    return unseal(derive(split(link)[3], "ask/question"), post_as_holder(link, "question"))[0]


def answer(link: str, header: Header, data: bytes) -> None:
    _, _, link_id, fragment = split(link)
    post_as_holder(link, "answer", seal_answer(fragment, link_id, frame(header, data)))


def read_stdin(named: bool) -> Contents:
    data = sys.stdin.buffer.read()
    return pack({name: value.encode() for name, value in json.loads(data).items()}) if named else (TEXT, data)


def write_stdout(header: Header, data: bytes) -> None:
    print(json.dumps(header), file=sys.stderr)
    if header["kind"] == "values":
        data = json.dumps({name: value.decode() for name, value in unpack(header, data).items()}).encode()
    sys.stdout.buffer.write(data)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", choices=["send", "open", "ask", "answer"])
    parser.add_argument("url")
    parser.add_argument("names", nargs="*")
    parser.add_argument("--file")
    parser.add_argument("--values", action="store_true")
    parser.add_argument("--passphrase")
    parser.add_argument("--note", default="")
    args = parser.parse_args()
    if args.command == "open":
        write_stdout(*open_link(args.url, args.passphrase))
    elif args.command == "ask":
        asked = ask(args.url, args.names, args.note)
        print(asked.link, flush=True)
        write_stdout(*asked.collect())
    elif args.command == "answer":
        answer(args.url, *read_stdin(bool(question(args.url)["names"])))
    elif args.file or args.values or args.passphrase:
        header, data = read_stdin(args.values)
        print(send_rich(args.url, {"kind": "file", "name": args.file} if args.file else header, data, args.passphrase))
    else:
        print(send_plain(args.url, sys.stdin.buffer.read()))


if __name__ == "__main__":
    main()
