"""protected_server.py ISSUER TRANSPORT PORT: MCP's Python SDK, taking only that issuer's tokens."""

import asyncio
import sys

import jwt
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.server.fastmcp import FastMCP

ISSUER, TRANSPORT, PORT = sys.argv[1:]
RESOURCE = f"http://127.0.0.1:{PORT}/{'sse' if TRANSPORT == 'sse' else 'mcp'}"
keys = jwt.PyJWKClient(ISSUER + "/protocol/openid-connect/certs")


class Verifier:
    async def verify_token(self, token):
        try:
            key = keys.get_signing_key_from_jwt(token)
            claims = jwt.decode(token, key, ["RS256"], issuer=ISSUER, audience="notes")
        except jwt.PyJWTError:
            return None
        print("token", claims["jti"], flush=True)
        return AccessToken(token=token, client_id=claims["azp"], scopes=claims["scope"].split())


auth = AuthSettings(issuer_url=ISSUER, resource_server_url=RESOURCE, required_scopes=["notes"])
server = FastMCP("notes", port=int(PORT), auth=auth, token_verifier=Verifier())


@server.tool()
async def whoami(after_seconds: int = 0) -> str:
    """Says who is calling, and with which token."""
    token = get_access_token()
    await asyncio.sleep(after_seconds)
    return f"{token.client_id} with {token.token}"


server.run(TRANSPORT)
