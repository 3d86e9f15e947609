"""The secret behind pseudonyms and ids."""

import hmac
import os
import secrets

from filelock import FileLock

from turnmine.core.errors import UserError
from turnmine.core.files import replacing, write_atomically
from turnmine.core.hashing import keyed_id
from turnmine.core.workspace import Workspace


def supplier_key(workspace: Workspace, supplier: str) -> bytes:
    """Each supplier has a key of its own, so that no pseudonym links two of them."""
    return hmac.digest(_workspace_key(workspace), f"supplier:{supplier}".encode(), "sha256")


def _workspace_key(workspace: Workspace) -> bytes:
    # The witness lies outside private/, so that losing that whole folder is noticed too.
    file, witness = workspace.private / "key", workspace.root / "key.fingerprint"
    with FileLock(workspace.private / ".key.lock"):
        key = os.environ.get("TURNMINE_KEY", "").strip()
        if not key and not file.exists():
            if witness.exists():
                raise UserError(
                    f"The key of this workspace is missing. Set TURNMINE_KEY to it, or restore {file}. "
                    "A new key would change every id and pseudonym, cut reviews loose and bring back forgotten people."
                )
            with replacing(file) as draft:
                draft.touch(mode=0o600)
                draft.write_text(secrets.token_hex(32) + "\n")
        origin = "TURNMINE_KEY" if key else str(file)
        secret = key.encode() or file.read_bytes().strip()
        fingerprint = keyed_id(secret, "key", "fingerprint").encode()
        if not witness.exists():
            write_atomically(witness, fingerprint)
        elif witness.read_bytes() != fingerprint:
            raise UserError(
                f"The key in {origin} is not the one this workspace was built with. "
                "Use the original key, or start a new workspace for the new one."
            )
    return secret
