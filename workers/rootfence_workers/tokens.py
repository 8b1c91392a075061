"""The secret that a cluster's nodes and users share."""

import os
from pathlib import Path

from rootfence.errors import InputError

REMEDY = "set RAY_AUTH_TOKEN, or RAY_AUTH_TOKEN_PATH to a file that holds it"


def find_token() -> str:
    """From the places where Ray looks for it, in Ray's order; empty if there is none."""
    if token := os.environ.get("RAY_AUTH_TOKEN", "").strip():
        return token
    named = os.environ.get("RAY_AUTH_TOKEN_PATH")
    file = Path(named) if named else Path.home() / ".ray" / "auth_token"
    try:
        return file.read_text(encoding="utf-8-sig").strip() if named or file.exists() else ""
    except (OSError, UnicodeError) as error:
        raise InputError(f"the token cannot be read from {file}: {error}") from None


def token_refusal(address: str | None) -> str:
    return f"the token for the cluster at {address} is missing or wrong: {REMEDY}"
