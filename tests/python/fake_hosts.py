"""Loopback stand-ins for GitHub and the hub, with as much of each API as gh and hf call."""

import base64
import contextlib
import hashlib
import itertools
import json
import os
import re
import threading
from urllib.parse import parse_qs, urlsplit

from servers import serve
from support import ROOT

TOKEN = "made-up-for-this-test"
REPO = "team/models"


def sha256(data):
    return hashlib.sha256(data).hexdigest()


class Service:
    """Routes requests to methods. `writes` lists the changes, and `fail_at` refuses one of them."""

    def __init__(self):
        self.lock = threading.Lock()
        self.writes, self.strays = [], []
        self.fail_at, self.fails_after_writing = None, False

    def answer(self, exchange):
        url = urlsplit(exchange.path)
        body = exchange.rfile.read(int(exchange.headers["Content-Length"] or 0))
        for method, pattern, name in self.ROUTES:
            match = re.fullmatch(pattern, url.path)
            if not match or exchange.command.replace("HEAD", "GET") != method:
                continue
            if name not in self.OPEN and TOKEN not in (exchange.headers["Authorization"] or ""):
                return self.send(
                    exchange, 401, {"message": "Bad credentials", "error": "Bad token"}
                )
            with self.lock:
                self.query, self.body = parse_qs(url.query), body
                return self.send(exchange, *self.call(name, match.groups()))
        self.strays.append(f"{exchange.command} {exchange.path}")
        self.send(exchange, 404, {"message": "Not Found"})

    def call(self, name, groups):
        if name not in self.WRITES:
            return getattr(self, name)(*groups)
        fails = len(self.writes) == self.fail_at
        self.writes.append((name, *groups, *self.query.get("name", [])))
        reply = getattr(self, name)(*groups) if not fails or self.fails_after_writing else None
        # Both programs would retry a 5xx, with pauses.
        return (403, {"message": "Refused for now", "error": "Refused for now"}) if fails else reply

    @staticmethod
    def send(exchange, status, body=b"", headers=None):
        is_json = not isinstance(body, bytes)
        data = json.dumps(body).encode() if is_json else body
        exchange.send_response(status)
        kind = "application/json" if is_json else "application/octet-stream"
        for name, value in {
            "Content-Length": len(data),
            "Content-Type": kind,
            **(headers or {}),
        }.items():
            exchange.send_header(name, str(value))
        exchange.end_headers()
        if exchange.command != "HEAD":
            exchange.wfile.write(data)


class GitHub(Service):
    """gh speaks plain HTTP to the host github.localhost, and reaches this server as its proxy."""

    API = f"http://api.github.localhost/repos/{REPO}"
    ROUTES = [
        ("GET", f"/repos/{REPO}", "about"),
        ("GET", f"/repos/{REPO}/releases", "listing"),
        ("POST", f"/repos/{REPO}/releases", "create"),
        ("GET", f"/repos/{REPO}/releases/tags/(.+)", "by_tag"),
        ("GET", rf"/repos/{REPO}/releases/(\d+)", "by_id"),
        ("PATCH", rf"/repos/{REPO}/releases/(\d+)", "edit"),
        ("POST", rf"/repos/{REPO}/releases/(\d+)/assets", "upload"),
        ("GET", rf"/repos/{REPO}/releases/assets/(\d+)", "asset"),
        ("DELETE", rf"/repos/{REPO}/releases/assets/(\d+)", "delete"),
        ("POST", "/graphql", "draft_by_tag"),
        ("GET", f"/{REPO}/releases/download/([^/]+)/([^/]+)", "download"),
    ]
    OPEN, WRITES = {"download"}, {"create", "edit", "upload", "delete"}
    PAGE = 2

    def __init__(self):
        super().__init__()
        self.releases, self.ids = {}, itertools.count(1)
        self.gives_digests, self.is_private, self.garbles = True, False, False

    def add(self, tag, files=(), draft=False, body="", state="uploaded"):
        release = {
            "id": next(self.ids),
            "tag_name": tag,
            "draft": draft,
            "body": body,
            "assets": {},
        }
        for name, data in dict(files).items():
            release["assets"][name] = {"id": next(self.ids), "data": data, "state": state}
        self.releases[release["id"]] = release
        return release

    def tagged(self, tag):
        (release,) = (one for one in self.releases.values() if one["tag_name"] == tag)
        return release

    def public(self):
        """What a reader can download, by tag and name."""
        return {
            f"{release['tag_name']}/{name}": asset["data"]
            for release in self.releases.values()
            for name, asset in release["assets"].items()
            if not release["draft"] and asset["state"] == "uploaded"
        }

    def shown(self, release):
        url = f"{self.API}/releases/{release['id']}"
        assets = [
            {
                "id": asset["id"],
                "name": name,
                "size": len(asset["data"]),
                "state": asset["state"],
                "url": f"{self.API}/releases/assets/{asset['id']}",
                "digest": f"sha256:{sha256(asset['data'])}" if self.gives_digests else None,
            }
            for name, asset in release["assets"].items()
        ]
        return release | {"url": url, "upload_url": url + "/assets{?name,label}", "assets": assets}

    def about(self):
        return 200, {"html_url": f"{self.url}/{REPO}", "private": self.is_private}

    def listing(self):
        page = int(self.query.get("page", [1])[0])
        rest = [self.shown(one) for one in self.releases.values()][(page - 1) * self.PAGE :]
        link = {"Link": f'<{self.API}/releases?page={page + 1}>; rel="next"'}
        return 200, rest[: self.PAGE], link if len(rest) > self.PAGE else {}

    def create(self):
        asked = json.loads(self.body)
        return 201, self.shown(
            self.add(asked["tag_name"], (), asked["draft"], asked.get("body", ""))
        )

    def find(self, tag, draft):
        found = (one for one in self.releases.values() if one["draft"] == draft)
        return next((one for one in found if one["tag_name"] == tag), None)

    def by_tag(self, tag):
        release = self.find(tag, draft=False)
        return (200, self.shown(release)) if release else (404, {"message": "Not Found"})

    def draft_by_tag(self):
        draft = self.find(json.loads(self.body)["variables"]["tagName"], draft=True)
        found = draft and {"databaseId": draft["id"], "isDraft": True}
        return 200, {"data": {"repository": {"release": found}}}

    def by_id(self, number):
        return 200, self.shown(self.releases[int(number)])

    def edit(self, number):
        self.releases[int(number)] |= json.loads(self.body)
        return self.by_id(number)

    def upload(self, number):
        assets, (name,) = self.releases[int(number)]["assets"], self.query["name"]
        if name in assets:
            return 422, {"message": "Validation Failed", "errors": [{"code": "already_exists"}]}
        data = self.body[::-1] if self.garbles else self.body
        assets[name] = {"id": next(self.ids), "data": data, "state": "uploaded"}
        return 201, {"name": name}

    def holder_of(self, number):
        return next(
            (release["assets"], name)
            for release in self.releases.values()
            for name, asset in release["assets"].items()
            if asset["id"] == int(number)
        )

    def asset(self, number):
        assets, name = self.holder_of(number)
        return 200, assets[name]["data"]

    def delete(self, number):
        assets, name = self.holder_of(number)
        del assets[name]
        return 204, b""

    def download(self, tag, name):
        data = self.public().get(f"{tag}/{name}")
        return (404, b"") if data is None else (200, data)


class Hub(Service):
    """It takes zips through Git LFS, and other files inside the commit."""

    NAME = "([^/]+/[^/]+)"
    ROUTES = [
        ("GET", "/api/whoami-v2", "whoami"),
        ("POST", "/api/repos/create", "create"),
        ("POST", "/api/validate-yaml", "validate"),
        ("GET", f"/api/models/{NAME}/tree/main", "tree"),
        ("GET", f"/api/models/{NAME}/revision/main", "revision"),
        ("POST", f"/api/models/{NAME}/preupload/main", "preupload"),
        ("POST", f"/{NAME}.git/info/lfs/objects/batch", "batch"),
        ("PUT", "/lfs/(.+)", "put"),
        ("POST", f"/api/models/{NAME}/commit/main", "commit"),
        ("GET", f"/{NAME}/resolve/[^/]+/(.+)", "resolve"),
    ]
    OPEN, WRITES = {"put", "resolve"}, {"create", "put", "commit"}
    ABSENT = 404, {"error": "Repository not found"}, {"X-Error-Code": "RepoNotFound"}

    def __init__(self):
        super().__init__()
        self.repositories, self.objects = {}, {}

    def public(self):
        return {
            f"{name}/{path}": data
            for name, files in self.repositories.items()
            for path, data in files.items()
        }

    def whoami(self):
        return 200, {"name": "tester", "orgs": [{"name": "team"}]}

    def create(self):
        asked = json.loads(self.body)
        name = f"{asked['organization']}/{asked['name']}"
        status = 409 if name in self.repositories else 200
        self.repositories.setdefault(name, {})
        return status, {"url": f"{self.url}/{name}"}

    def validate(self):
        return 200, {}

    def revision(self, name):
        return (200, {"id": name, "sha": "1" * 40}) if name in self.repositories else self.ABSENT

    def tree(self, name):
        if name not in self.repositories:
            return self.ABSENT
        files, entries = self.repositories[name], []
        for folder in {path.rpartition("/")[0] for path in files} - {""}:
            entries.append({"type": "directory", "path": folder, "oid": "2" * 40})
        for path, data in files.items():
            entry = {"type": "file", "path": path, "size": len(data)}
            if path.endswith(".zip"):
                entry["lfs"] = {"oid": sha256(data), "size": len(data), "pointerSize": 130}
                data = b"a pointer"
            entries.append(
                entry | {"oid": hashlib.sha1(b"blob %d\0%b" % (len(data), data)).hexdigest()}
            )
        return 200, entries

    def preupload(self, name):
        paths = [file["path"] for file in json.loads(self.body)["files"]]
        modes = {path: "lfs" if path.endswith(".zip") else "regular" for path in paths}
        files = [{"path": path, "uploadMode": modes[path], "shouldIgnore": False} for path in paths]
        return 200, {"files": files}

    def batch(self, name):
        objects = json.loads(self.body)["objects"]
        for one in objects:
            one["actions"] = {"upload": {"href": f"{self.url}/lfs/{one['oid']}"}}
        return 200, {"transfer": "basic", "objects": objects}

    def put(self, oid):
        self.objects[oid] = self.body
        return 200, b""

    def commit(self, name):
        for line in map(json.loads, self.body.splitlines()):
            value = line["value"]
            if line["key"] == "file":
                self.repositories[name][value["path"]] = base64.b64decode(value["content"])
            elif line["key"] == "lfsFile":
                self.repositories[name][value["path"]] = self.objects[value["oid"]]
        return 200, {"commitUrl": f"{self.url}/{name}/commit/{'1' * 40}", "commitOid": "1" * 40}

    def resolve(self, name, path):
        data = self.repositories.get(name, {}).get(path)
        if data is None:
            return 404, b"", {"X-Error-Code": "EntryNotFound"}
        return 200, data, {"ETag": f'"{sha256(data)}"', "X-Repo-Commit": "1" * 40}


@contextlib.contextmanager
def hosts(home):
    """Both services, and an environment in which gh and hf can reach nothing else."""
    github, hub = GitHub(), Hub()
    with serve(github.answer) as first, serve(hub.answer) as second:
        github.url, hub.url = first.url, second.url
        proxies = ["http_proxy", "https_proxy", "all_proxy"]
        env = dict.fromkeys([*proxies, *map(str.upper, proxies)], github.url)
        env |= {"no_proxy": "127.0.0.1", "NO_PROXY": "127.0.0.1"}
        env |= {
            "PATH": f"{ROOT}/.envs/publishers/bin:{os.environ['PATH']}",
            "HOME": home,
            "GH_HOST": "github.localhost",
            "GH_TOKEN": TOKEN,
            "GH_CONFIG_DIR": home / "gh",
            "GH_NO_UPDATE_NOTIFIER": 1,
            "GH_TELEMETRY": "false",
            "HF_ENDPOINT": hub.url,
            "HF_TOKEN": TOKEN,
            "HF_HOME": home / "hf",
            "HF_HUB_OFFLINE": 0,
            "HF_HUB_DISABLE_XET": 1,
            "HF_HUB_DISABLE_TELEMETRY": 1,
            "HF_HUB_DISABLE_UPDATE_CHECK": 1,
            "SECRYST_CACHE": home / "cache",
        }
        yield github, hub, env
