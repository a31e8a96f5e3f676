"""A self-signed certificate for a loopback server."""

import shutil
import subprocess

import pytest


def self_signed(folder):
    """Return the paths of a new certificate and of its key. Skips the test where openssl is missing."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed, so TLS is not tested")
    certificate, key = folder / "cert.pem", folder / "key.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        ["openssl", *request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True
    )
    return certificate, key
