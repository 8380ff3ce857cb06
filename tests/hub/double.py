"""A Hugging Face Hub in memory, on loopback: the routes that the real clients use, with tokens and faults."""

import base64
import json
import re
import socket
from collections import Counter
from dataclasses import dataclass, field
from hashlib import sha1, sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import RLock, Thread
from urllib.parse import parse_qs, unquote, urlsplit

import yaml

WRITER, READER = "token-that-writes", "token-that-reads"
OWNER = "lab"  # the one namespace that the tokens belong to
_API = r"/api/(?P<kind>model|dataset)s/(?P<name>[^/]+/[^/]+)"
_SITE = r"/(?:(?P<kind>dataset)s/)?(?P<name>[^/]+/[^/]+?)"


class Refusal(Exception):
    def __init__(self, status, message, code=None):
        self.answer = (
            status,
            {"error": message},
            {"X-Error-Message": message} | ({"X-Error-Code": code} if code else {}),
        )


@dataclass
class Repo:
    private: bool
    commits: dict = field(default_factory=dict)  # the files of each
    tags: dict = field(default_factory=dict)

    @property
    def head(self):
        return list(self.commits)[-1]

    @property
    def files(self):
        return self.commits[self.head]

    def commit(self, files):
        self.commits[sha1(repr((list(self.commits), id(self))).encode()).hexdigest()] = files

    def resolve(self, revision):
        commit = self.head if revision in (None, "main") else self.tags.get(revision, revision)
        if commit not in self.commits:
            raise Refusal(404, f"Invalid rev id: {revision}", "RevisionNotFound")
        return commit


class Hub(ThreadingHTTPServer):
    most_in_folder = 10_000

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.lock = f"http://127.0.0.1:{self.server_port}", RLock()
        self.reset()
        Thread(target=self.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()

    def reset(self):
        self.repos, self.blobs, self.log = {}, {}, []
        self.faults = {}  # a part of the path, and a status, "drop", "drop answer" or a function to call first

    def environment(self, home):
        """What points the clients here, and nowhere else."""
        return {
            "HF_ENDPOINT": self.url, "HF_TOKEN": WRITER, "HF_HOME": str(home), "HF_HUB_OFFLINE": "0", "NO_PROXY": "*",
            "HF_HUB_DISABLE_XET": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "HF_UPDATE_DOWNLOAD_COUNTS": "0",
            "HF_HUB_DISABLE_PROGRESS_BARS": "1",
        }  # fmt: skip

    def handle_error(self, request, address):
        pass  # clients that hang up


def confine(url, set_attribute=setattr):
    """Make any look-up of or connection to another address than the double's fail before it leaves the process."""
    allowed, connect, look_up = urlsplit(url), socket.socket.connect, socket.getaddrinfo

    def checked(host, port):
        assert (host, port) == (allowed.hostname, allowed.port), f"A test tried to reach {host}:{port}"
        return host, port

    set_attribute(socket.socket, "connect", lambda self, address: connect(self, checked(*address[:2])))
    set_attribute(socket, "getaddrinfo", lambda host, port, *a, **k: look_up(*checked(host, port), *a, **k))


def is_large(path):
    return not path.endswith((".md", ".json", ".gitattributes", ".py"))


def oid(path, content):
    return sha256(content).hexdigest() if is_large(path) else sha1(b"blob %d\0" % len(content) + content).hexdigest()


class Yaml12(yaml.SafeLoader):
    """Reads as numbers what the core schema of YAML 1.2 does."""


Yaml12.add_implicit_resolver("!number", re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?$"), None)
Yaml12.add_constructor("!number", lambda loader, node: float(node.value))


def card_faults(card, files=None):
    """How a card's metadata breaks the rules of the Hub, and of `datasets` for splits."""
    metadata, texts = yaml.load(card.split("---\n")[1], Yaml12), []
    for result in (result for model in metadata.get("model-index", ()) for result in model["results"]):
        dataset = result["dataset"]
        texts.append(("dataset.type", dataset["type"], r"(?:[\w-]+/)?[\w\-.]+"))
        texts += [(f"dataset.{key}", dataset[key], ".+") for key in ("name", "revision") if key in dataset]
    for entry in (entry for config in metadata.get("configs", ()) for entry in config["data_files"]):
        texts.append(("split", entry["split"], r"(?!(?i:all)$)\w+"))
    if metadata.get("license") == "other":
        texts.append(("license_name", metadata.get("license_name"), "[a-z0-9.-]+"))
        links = ["LICENSE", "LICENSE.md"] if files is None else list(files)
        texts.append(("license_link", metadata.get("license_link"), "|".join(["https://.+", *map(re.escape, links)])))
    return [
        f'"{key}" with value {value!r} fails to match the required pattern'
        for key, value, pattern in texts
        if not (isinstance(value, str) and re.fullmatch(pattern, value, re.A))
    ]


class Handler(BaseHTTPRequestHandler):
    def serve(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        line = f"{self.command} {urlsplit(self.path).path}"
        fault = next((fault for part, fault in self.server.faults.items() if part in line), None)
        with self.server.lock:
            try:
                if isinstance(fault, int):
                    raise Refusal(fault, f"Fault {fault}")
                if callable(fault):
                    fault()
                status, content, headers = (0, b"", {}) if fault == "drop" else self.route(line)
            except Refusal as refusal:
                status, content, headers = refusal.answer
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.server.log.append((line, len(content) * (self.command == "GET")))
        if fault not in ("drop", "drop answer"):
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(content)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content * (self.command != "HEAD"))

    do_GET = do_HEAD = do_POST = do_PUT = serve

    def log_message(self, *arguments):
        pass

    def route(self, line):
        for pattern, answer in {
            "POST /api/repos/create": self.create,
            "POST /api/validate-yaml": self.validate,
            f"POST {_API}/preupload/[^/]+": self.preupload,
            f"POST {_SITE}.git/info/lfs/objects/batch": self.batch,
            "PUT /blobs/(?P<digest>.+)": self.upload,
            f"POST {_API}/commit/main": self.commit,
            f"POST {_API}/tag/(?P<revision>[^/]+)": self.tag,
            f"GET {_API}/refs": self.refs,
            f"GET {_API}(?:/revision/(?P<revision>[^/]+))?": self.info,
            f"GET {_API}/tree/(?P<revision>[^/]+)/?(?P<folder>.*)": self.tree,
            f"POST {_API}/paths-info/(?P<revision>[^/]+)": self.paths_info,
            f"(?:GET|HEAD) {_SITE}/resolve/(?P<revision>[^/]+)/(?P<path>.+)": self.download,
        }.items():
            if found := re.fullmatch(pattern, line):
                parts = {key: value and unquote(value) for key, value in found.groupdict().items()}
                if "name" in parts:
                    self.name = parts.pop("name")
                    parts["repo"] = self.find(parts.pop("kind") or "model")
                result = answer(**parts)
                return result if isinstance(result, tuple) else (200, result, {})
        raise Refusal(404, f"No route for {line}")

    def find(self, kind):
        repo = self.server.repos.get((kind, self.name))
        if repo is None or (repo.private and self.token not in (WRITER, READER)):
            raise Refusal(404 if self.token else 401, "Repository not found", "RepoNotFound")
        self.site = f"{self.server.url}/{'datasets/' * (kind == 'dataset')}{self.name}"
        return repo

    def require_writer(self):
        if self.token not in (WRITER, READER):
            raise Refusal(401, "Invalid credentials in Authorization header")
        if self.token != WRITER or not self.name.startswith(f"{OWNER}/"):
            raise Refusal(403, "You don't have the rights to write there")

    def create(self):
        asked = json.loads(self.body)
        self.name, kind = f"{asked['organization']}/{asked['name']}", asked.get("type", "model")
        self.require_writer()
        exists = (kind, self.name) in self.server.repos
        if not exists:
            repo = Repo(asked.get("private") or asked.get("visibility") == "private")
            repo.commit({".gitattributes": b"*.parquet filter=lfs\n*.safetensors filter=lfs\n"})
            self.server.repos[kind, self.name] = repo
        self.find(kind)
        return 409 if exists else 200, {"url": self.site}, {}

    def validate(self):
        errors = [{"message": fault} for fault in card_faults(json.loads(self.body)["content"])]
        return 400 if errors else 200, {"errors": errors, "warnings": []}, {}

    def preupload(self, repo):
        self.require_writer()
        return {
            "files": [
                {"path": path, "uploadMode": "lfs" if is_large(path) else "regular", "shouldIgnore": False}
                | ({"oid": oid(path, repo.files[path])} if path in repo.files else {})
                for path in (file["path"] for file in json.loads(self.body)["files"])
            ]
        }

    def batch(self, repo):
        self.require_writer()
        objects = json.loads(self.body)["objects"]
        for each in objects:
            if each["oid"] not in self.server.blobs:
                each["actions"] = {"upload": {"href": f"{self.server.url}/blobs/{each['oid']}"}}
        return {"transfer": "basic", "objects": objects}

    def upload(self, digest):
        if sha256(self.body).hexdigest() != digest:
            raise Refusal(400, "The content does not match its digest")
        self.server.blobs[digest] = self.body
        return {}

    def commit(self, repo):
        self.require_writer()
        files = dict(repo.files)
        header, *changes = self.body.splitlines()
        if len(changes) >= 100:
            raise Refusal(413, "Too many files in one commit")
        for key, value in (json.loads(line).values() for line in (header, *changes)):
            if key == "header" and value.get("parentCommit", repo.head) != repo.head:
                raise Refusal(412, "A commit has happened since")
            if key == "file":
                files[value["path"]] = base64.b64decode(value["content"])
            elif key == "lfsFile":
                files[value["path"]] = self.server.blobs[value["oid"]]
            elif key == "deletedFile":
                del files[value["path"]]
        card = files.get("README.md", b"").decode()
        if card and (faults := card_faults(card, files)):
            raise Refusal(400, faults[0])
        if max(Counter(path.rpartition("/")[0] for path in files).values()) > self.server.most_in_folder:
            raise Refusal(400, "Too many files in one folder")
        repo.commit(files)
        return {"commitOid": repo.head, "commitUrl": f"{self.site}/commit/{repo.head}"}

    def tag(self, repo, revision):
        self.require_writer()
        if (tag := json.loads(self.body)["tag"]) in repo.tags:
            raise Refusal(409, "Tag reference exists already")
        repo.tags[tag] = repo.resolve(revision)
        return {}

    def refs(self, repo):
        tags = [{"name": tag, "ref": f"refs/tags/{tag}", "targetCommit": to} for tag, to in repo.tags.items()]
        main = {"name": "main", "ref": "refs/heads/main", "targetCommit": repo.head}
        return {"branches": [main], "tags": tags, "converts": []}

    def info(self, repo, revision):
        commit = repo.resolve(revision)
        siblings = [{"rfilename": path} for path in repo.commits[commit]]
        return {"id": self.name, "sha": commit, "private": repo.private, "siblings": siblings}

    def entries(self, repo, revision):
        files = repo.commits[repo.resolve(revision)]
        for folder in sorted({path.rpartition("/")[0] for path in files} - {""}):
            yield {"type": "directory", "path": folder, "size": 0, "oid": "0" * 40}
        for path, content in files.items():
            large = {"lfs": {"oid": oid(path, content), "size": len(content), "pointerSize": 130}}
            yield {"type": "file", "path": path, "size": len(content), "oid": oid(".md", content)} | (
                large if is_large(path) else {}
            )

    def tree(self, repo, revision, folder):
        is_deep = "recursive=true" in self.path.lower()
        pattern = f"{re.escape(folder + '/') if folder else ''}{'.+' if is_deep else '[^/]+'}"
        if not (found := [each for each in self.entries(repo, revision) if re.fullmatch(pattern, each["path"])]):
            raise Refusal(404, f"{folder} does not exist", "EntryNotFound")
        return found

    def paths_info(self, repo, revision):
        return [each for each in self.entries(repo, revision) if each["path"] in parse_qs(self.body.decode())["paths"]]

    def download(self, repo, revision, path):
        commit = repo.resolve(revision)
        if (content := repo.commits[commit].get(path)) is None:
            raise Refusal(404, "Entry not found", "EntryNotFound")
        headers = {"ETag": f'"{oid(path, content)}"', "X-Repo-Commit": commit, "Accept-Ranges": "bytes"}
        if not (span := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))):
            return 200, content, headers
        first, last = int(span[1]), min(int(span[2] or len(content)), len(content) - 1)
        return 206, content[first : last + 1], headers | {"Content-Range": f"bytes {first}-{last}/{len(content)}"}
