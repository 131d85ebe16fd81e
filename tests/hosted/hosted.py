"""A whole provider for the mock service."""

import http.client
import json
import ssl
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

import wfcore as wf


class Hosted(wf.Provider, name="hosted"):
    url = wf.setting.string("The service", required=True)
    ca_file = wf.setting.string("Its certificate")

    def constraints(self):
        return {"max_call_seconds": 5}

    def call(self, method, path, body=b""):
        tls = ssl.create_default_context(cafile=self.ca_file) if self.ca_file else None
        try:
            request = Request(f"{self.url}/boxes{path}", body, method=method)
            return json.load(urlopen(request, context=tls))
        except HTTPError as error:
            raise wf.Refused(f"HTTP {error.code}: {error.read().decode()}") from error
        except (OSError, http.client.HTTPException) as error:
            raise wf.Broken(f"the service did not answer: {error}") from error

    def create(self, spec):
        self.call("POST", f"/{spec.name}?lifetime={spec.lifetime_seconds}")

    def run(self, name, command):
        request = {"argv": command.argv, "env": command.env, "cwd": command.cwd}
        return wf.Finished(**self.call("POST", f"/{name}/exec", json.dumps(request).encode()))

    def upload(self, name, source, target):
        self.call("PUT", f"/{name}/files?path={quote(target)}", Path(source).read_bytes())
        if (mode := Path(source).stat().st_mode & 0o777) != 0o644:
            self.run(name, wf.Command(["chmod", f"{mode:o}", target]))

    def expose(self, name, port):
        url = f"{self.url}/boxes/{name}/ports/{port}"
        return wf.ExposedPort(url, {"X-Preview-Token": "let-me-in"}, self.ca_file)

    def destroy(self, name):
        self.call("DELETE", f"/{name}")

    def list(self):
        return self.call("GET", "")
