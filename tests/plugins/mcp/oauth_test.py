"""OAuth's faults and rarer forms, and headers for a server behind a URL."""

import base64
import json
import threading
import urllib.parse
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import kit
from mcp_project import Project, task

SECRET = "s3cret: with+signs"
CLIENT = f"client_id = 'me'\nclient_secret = '{SECRET}'\n"


class Handler(BaseHTTPRequestHandler):
    """An MCP server at /mcp/, and its issuer at /realm."""

    def log_message(self, *_):
        pass

    def answer(self, status, body=None, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(b"" if body is None else json.dumps(body).encode())

    def do_GET(self):
        document = self.server.documents.get(self.path)
        self.answer(404 if document is None else 200, document)

    def give_token(self, form):
        state = self.server
        basic = base64.b64decode(self.headers.get("Authorization", "Basic Og==")[6:]).decode()
        if form.get("client_secret", urllib.parse.unquote(basic.split(":")[1])) != SECRET:
            return self.answer(401, {"error": "invalid_client"})
        state.forms.append(form)
        state.token = f"c4n4ry-{len(state.forms)}"
        self.answer(200, {"access_token": state.token, **state.extras})

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if self.path == "/token":
            return self.give_token(dict(urllib.parse.parse_qsl(body)))
        if self.path == "/mcp":
            return self.answer(307, Location="/mcp/")
        if self.headers["Authorization"] != f"Bearer {self.server.token}":
            return self.answer(401, WWW_Authenticate='Bearer error="invalid_token", scope="a b"')
        request = json.loads(body)
        if "id" not in request:
            return self.answer(202)
        result = {"protocolVersion": "2025-11-25", "tools": [{"name": "me", "inputSchema": {}}]}
        if request["method"] == "tools/call":
            result = {"content": [{"type": "text", "text": self.headers["Authorization"]}]}
            self.server.token = "revoked" if self.server.revokes else self.server.token
        self.answer(200, {"jsonrpc": "2.0", "id": request["id"], "result": result})


class Oauth(Project):
    def setUp(self):
        super().setUp()
        self.state = state = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=state.serve_forever, args=(0.01,), daemon=True).start()
        self.addCleanup(state.shutdown)
        origin = f"http://127.0.0.1:{state.server_port}"
        self.url = origin + "/mcp"
        self.resource = {"resource": self.url, "authorization_servers": [origin + "/realm"]}
        self.issuer = {"issuer": origin + "/realm", "token_endpoint": origin + "/token"}
        state.documents = {
            "/.well-known/oauth-protected-resource/mcp": self.resource,
            "/.well-known/oauth-authorization-server/realm": self.issuer,
        }
        state.forms, state.extras, state.token, state.revokes = [], {}, "none yet", False
        self.write("t.toml", task(*["{ tool = 'me', expect = 'Bearer [' }"] * 2))
        self.settings = "tasks_file = 't.toml'\n[run]\nevidence = 'all'"

    def grants(self):
        self.assert_nowhere(self.run_matrix(), "c4n4ry", SECRET)
        return [form["grant_type"] for form in self.state.forms]

    def test_a_revoked_token_is_refreshed(self):
        self.state.revokes, self.state.extras = True, {"refresh_token": "c4n4ry-again"}
        self.environment(f"url = '{self.url}'\n{CLIENT}{self.settings}")
        # For the plan, for the episode, and for its second call.
        self.assertEqual(self.grants(), ["client_credentials"] * 2 + ["refresh_token"])
        asked = {"grant_type": "client_credentials", "resource": self.url, "scope": "a b"}
        self.assertEqual(self.state.forms[0], asked)

    def test_a_token_is_renewed_before_it_expires(self):
        self.state.extras = {"expires_in": 0}
        self.issuer["token_endpoint_auth_methods_supported"] = ["client_secret_post"]
        auth = {"CLIENT_ID": "me", "CLIENT_SECRET": SECRET, "scopes": ["x", "y"]}
        self.config({"a": {"url": self.url, "auth": auth}}, self.settings)
        self.assertGreater(len(self.grants()), 6)
        self.assertEqual(self.state.forms[0]["scope"], "x y")
        self.assertEqual(self.state.forms[0]["client_secret"], SECRET)

    def test_a_helper_gives_the_header(self):
        self.state.token = "c4n4ry-helped"
        self.write("headers", json.dumps({"Authorization": "Bearer c4n4ry-helped"}))
        self.config({"a": {"url": self.url, "headersHelper": "cat headers"}}, self.settings)
        self.assertEqual(self.grants(), [])

    def test_faults_are_named_and_get_no_token(self):
        self.environment(f"url = '{self.url}'\n{CLIENT}")
        for document, key, value, cause in [
            (self.resource, "resource", self.url + "-2", "its metadata is for another resource"),
            (self.issuer, "issuer", self.url, "names another issuer"),
            (self.issuer, "token_endpoint", "http://idp.invalid/token", "OAuth needs https"),
            (self.issuer, "token_endpoint", "", "no metadata with a token_endpoint"),
        ]:
            right, document[key] = document[key], value
            self.assertIn(cause, self.plan(status=3))
            document[key] = right
        self.environment(f"url = '{self.url}'\nclient_id = 'me'\nclient_secret = 'wrong'")
        self.assertIn('gave none (HTTP 401): "invalid_client', self.plan(status=3))
        self.environment(f"url = '{self.url}'")
        self.assertIn("answered HTTP 401", self.plan(status=3))
        self.environment(f"url = '{self.url}'\nclient_id = 'me'")
        self.assertIn("needs both", self.plan(status=2))
        self.assertEqual(self.state.forms, [])


if __name__ == "__main__":
    kit.main()
