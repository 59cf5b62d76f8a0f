"""Notices by mail, to a real SMTP server on loopback: in the clear, with STARTTLS and with TLS.

send_mail.py BINARY
"""

import email
import email.policy
import json
import logging
import os
import socket
import ssl
import subprocess
import sys
import tempfile
import time
from email.message import EmailMessage
from pathlib import Path
from typing import Any

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import SMTP, AuthResult, Envelope, LoginPassword, Session

RECIPE = "été\r\nBcc: x@example.org"
# matchbook waits this long before its second try.
FIRST_WAIT_SECONDS = 2


class Inbox:
    """Turns luc away once, as a greylist does."""

    def __init__(self) -> None:
        self.messages: list[tuple[list[str], EmailMessage]] = []
        self.has_refused = False

    async def handle_DATA(self, server: SMTP, session: Session, envelope: Envelope) -> str:
        if envelope.rcpt_tos == ["luc@example.org"] and not self.has_refused:
            self.has_refused = True
            return "451 Try again later"
        message = email.message_from_bytes(envelope.original_content or b"", policy=email.policy.default)
        self.messages.append((envelope.rcpt_tos, message))
        return "250 OK"


def authenticate(
    server: SMTP, session: Session, envelope: Envelope, mechanism: str, given: LoginPassword
) -> AuthResult:
    return AuthResult(success=(given.login, given.password) == (b"keeper", b"an invented password"), handled=False)


def certify(folder: Path) -> ssl.SSLContext:
    request = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out certificate.pem -subj /CN=test"
    extensions = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    subprocess.run(f"{request} {extensions}".split(), cwd=folder, check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(folder / "certificate.pem", folder / "key.pem")
    return context


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def try_security(binary: Path, folder: Path, security: str) -> None:
    context = certify(folder)
    options: dict[str, dict[str, Any]] = {
        "none": {},
        "starttls": {"tls_context": context, "require_starttls": True, "auth_required": True},
        "tls": {"ssl_context": context, "auth_require_tls": False},
    }
    inbox = Inbox()
    server = Controller(inbox, hostname="127.0.0.1", port=free_port(), authenticator=authenticate, **options[security])
    account = {} if security == "none" else {"user": "keeper", "password": "an invented password"}
    mail = {"host": "127.0.0.1", "port": server.port, "security": security, "from": "matchbook@example.org", **account}
    declarations = {
        "global": {"mail": mail, "notices": {"keepers": {"mail": ["ana@example.org", "luc@example.org"]}}},
        "datasets": {"people": {"connector": "upload", "table": "people.csv"}},
        "recipes": {RECIPE: {"input": "people", "steps": [{"eval": {"n": "int(name)"}}]}, "fine": {"input": "people"}},
    }
    for name, text in [("conf/main.yml", json.dumps(declarations)), ("upload/people.csv", "name\nQuillard\n")]:
        (folder / name).parent.mkdir()
        (folder / name).write_text(text)

    def matchbook(*arguments: str, trusts: bool = True) -> subprocess.CompletedProcess[str]:
        trust = {"SSL_CERT_FILE": str(folder / "certificate.pem")} if trusts else {}
        return subprocess.run([binary, *arguments], cwd=folder, env=os.environ | trust, capture_output=True, text=True)

    server.start()
    try:
        if security != "none":
            assert "certificate" in matchbook("notices", "--test", "keepers", trusts=False).stderr
        failed = matchbook("run", RECIPE)
        assert "Quillard" in failed.stderr and "451" in failed.stderr, failed.stderr
        time.sleep(FIRST_WAIT_SECONDS)
        for _ in range(2):
            assert matchbook("run", "fine").returncode == 0
    finally:
        server.stop()
    assert sorted(recipients for recipients, _ in inbox.messages) == [["ana@example.org"], ["luc@example.org"]]
    for _, message in inbox.messages:
        assert message["Subject"].startswith("[matchbook] été") and message["Bcc"] is None, message
        assert "Rows read: 1" in message.get_content() and "/runs/" in message.get_content()
        assert "Quillard" not in message.get_content()


def main() -> None:
    # The server would log the handshakes that are meant to fail.
    logging.disable()
    for security in ["none", "starttls", "tls"]:
        with tempfile.TemporaryDirectory() as folder:
            try_security(Path(sys.argv[1]).resolve(), Path(folder), security)
        print(f"mail with security {security}: each address got one")


if __name__ == "__main__":
    main()
