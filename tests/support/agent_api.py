"""A stand-in for the agent-based installer's API, and the answers that it gives.

Its fields, statuses and headers follow swagger.yaml in openshift/assisted-service. It runs as a
script, so that a lab host can serve it: `agent_api.py FOLDER`, where `api.json` says what to do.
"""

import json
import sys
import time
import uuid
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

BASE = "/api/assisted-install/v2"
NOW = datetime(2025, 6, 7, 8, tzinfo=UTC)  # by the service's clock, which nobody else shares
PROXY_PASSWORD, FENCING_PASSWORD = "prxq7-sesame-41", "fence-k2-sesame-87"


def mac(number):
    return f"52:54:00:00:00:{number:02x}"


def validations_info(*listed):
    """Each is a category, an id, a status and a message."""
    info = {}
    for category, name, status, message in listed:
        info.setdefault(category, []).append({"id": name, "status": status, "message": message})
    return json.dumps(info)


def ago(minutes):
    then = NOW - timedelta(minutes=minutes)
    return then.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def host(number, *validations, name=None, addresses=None, stage=None, **changes):
    """master-N at 192.0.2.2N, which is ready unless a validation is given."""
    identity = str(uuid.UUID(int=number + 1))
    cidrs = [f"192.0.2.{20 + number}/24"] if addresses is None else addresses
    interface = {
        "name": "eno1",
        "type": "physical",
        "mac_address": mac(number),
        "ipv4_addresses": [each for each in cidrs if ":" not in each],
        "ipv6_addresses": [each for each in cidrs if ":" in each],
    }
    inventory = {"hostname": name or f"master-{number}", "interfaces": [interface]}
    connected = ("network", "connected", "success", "Host is connected")
    return {
        "kind": "Host",
        "id": identity,
        "href": f"{BASE}/infra-envs/{uuid.UUID(int=0)}/hosts/{identity}",
        "status": "insufficient" if validations else "known",
        "status_info": "Host is ready to be installed" if not validations else "",
        "role": "auto-assign",
        "suggested_role": "master",
        "bootstrap": number == 0,
        "registered_at": ago(60),
        "progress": {"current_stage": stage} if stage else {},
        "inventory": json.dumps(inventory),
        "validations_info": validations_info(connected, *validations),
        "fencing_credentials": json.dumps({"username": "admin", "password": FENCING_PASSWORD}),
        **changes,
    }


def cluster(hosts, *validations, **changes):
    secret = ("configuration", "pull-secret-set", "success", "The pull secret is set.")
    return {
        "kind": "Cluster",
        "id": str(uuid.UUID(int=99)),
        "href": f"{BASE}/clusters/{uuid.UUID(int=99)}",
        "image_info": {},
        "name": "demo",
        "base_dns_domain": "example.com",
        "status": "insufficient",
        "status_info": "Cluster is not ready for install",
        "created_at": ago(65),
        "https_proxy": f"http://proxy:{PROXY_PASSWORD}@proxy.example.com:3128",
        "validations_info": validations_info(secret, *validations),
        "hosts": list(hosts),
        **changes,
    }


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        folder = Path(sys.argv[1])
        told = json.loads((folder / "api.json").read_text(encoding="utf-8"))
        if "then" in told:  # what the next request finds
            later = {"tokens": told["tokens"], "clusters": told["then"]}
            (folder / "api.json").write_text(json.dumps(later), encoding="utf-8")
        sent = {name: value for name, value in self.headers.items() if "Authorization" in name}
        with (folder / "requests.jsonl").open("a", encoding="utf-8") as requests:
            print(json.dumps([self.client_address[0], self.path, sent]), file=requests)
        path, _, query = self.path.partition("?")
        if told["tokens"] and not any(told["tokens"].get(name) == sent[name] for name in sent):
            self._send(401, {"code": 401, "message": f"invalid token {sent}"})
        elif path != f"{BASE}/clusters":
            self._send(404, {"code": 404, "message": f"path {path} was not found"})
        elif told.get("endless"):
            self._send_without_end(*told["endless"])
        else:
            without = {} if query == "with_hosts=true" else {"hosts": []}
            self._send(told.get("status", 200), [each | without for each in told["clusters"]])

    def date_time_string(self, timestamp=None):
        return super().date_time_string(NOW.timestamp())

    def _send(self, status, document):
        body = json.dumps(document).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        self.wfile.write(b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body))

    def _send_without_end(self, size, pause):
        self.send_response(200)
        self.end_headers()
        while True:
            self.wfile.write(b" " * size)
            time.sleep(pause)


if __name__ == "__main__":
    ThreadingHTTPServer(("", 8090), Handler).serve_forever()
