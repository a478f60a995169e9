"""As much of the Hugging Face Hub as the real clients need, with the limits and refusals that its docs state."""

import base64
import hashlib
import json
import math
import mmap
import re
import tempfile
import time
from dataclasses import dataclass, field
from urllib.parse import parse_qs, urlsplit

import yaml

from support.servers import Server

TOKEN = "hf_loopback_secret"
DATE = "2024-01-01T00:00:00.000Z"
LICENCES = ("unknown", "other", "mit", "cc0-1.0", "cc-by-4.0")
MOST_IN_COMMIT, MOST_IN_PAGE = 99, 1000
GATED = "Access to dataset {} is restricted and you are not in the authorized list"
FULL = "Private repository storage limit reached, please upgrade your plan to increase your private storage limit"


@dataclass
class Repo:
    private: bool
    history: list = field(default_factory=lambda: [{}])  # each commit's files
    gated: bool = False
    xet: bool = False  # its large files are listed with a Xet hash, and with nothing of LFS

    @property
    def files(self):
        return self.history[-1]

    def sha(self, number=-1):
        return hashlib.sha1(repr((id(self), number % len(self.history))).encode()).hexdigest()

    def number(self, revision):
        if revision in (None, "main"):
            return -1
        return next((n for n in range(len(self.history)) if self.sha(n) == revision), None)


def is_large(path):
    return path.endswith(".parquet")


class Storage(Server):
    """The other host, which serves large files at signed addresses. It must never see the token."""

    def __init__(self):
        super().__init__()
        self.files, self.lifetime, self.expired = {}, 3600, 0

    def address(self, oid, data):
        self.files[oid] = data
        return f"{self.url}/{oid}?Expires={time.time() + self.lifetime}&Signature=signed-secret"

    def answer(self, request):
        if "Authorization" in request.headers:
            return request.reply({"error": "Only one auth mechanism allowed"}, 400)
        if float(parse_qs(urlsplit(request.path).query)["Expires"][0]) < time.time():
            self.expired += 1
            return request.reply(b"<Error>Request has expired</Error>", 403)
        return request.reply_file(self.files[request.route[1:]], {"ETag": f'"{request.route[1:]}"'})


class Hub(Server):
    def __init__(self, home):
        super().__init__()
        self.repos, self.blobs, self._digests = {}, {}, {}
        self.storage = Storage()
        self.private_quota = 100 * 10**9
        self.late_commits = 0  # so many of the next are made, but answered with a time-out
        self.limit_resolving(5000, 300)
        self.env = {
            "HF_ENDPOINT": self.url,
            "HF_HOME": str(home),
            "HF_HUB_CACHE": str(home / "hub"),
            "HF_DATASETS_CACHE": str(home / "datasets"),
            "HF_TOKEN": TOKEN,
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_UPDATE_DOWNLOAD_COUNTS": "0",
            "HF_HUB_ETAG_TIMEOUT": "10",
        }

    def __enter__(self):
        self.storage.__enter__()
        return super().__enter__()

    def __exit__(self, *_):
        self.storage.__exit__()
        super().__exit__()

    def put(self, name, folder, private=False):
        """A repository with the visible files of this folder."""
        files = {}
        for path in (each for top in folder.glob("[!.]*") for each in [top, *top.rglob("*")] if each.is_file()):
            with path.open("rb") as file:
                is_huge = path.stat().st_size > 50 << 20
                files[str(path.relative_to(folder))] = (
                    mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) if is_huge else file.read()
                )
        self.repos[name] = Repo(private, [files])
        return self.repos[name]

    def limit_resolving(self, calls, seconds):
        """In fixed windows, of which the first begins with the next call."""
        self._calls, self._window, self._window_end, self._calls_left, self.limited = calls, seconds, 0, 0, 0

    def etag(self, path, data):
        if (is_large(path), id(data)) not in self._digests:
            digest = hashlib.sha256(data) if is_large(path) else hashlib.sha1(b"blob %d\0%s" % (len(data), data))
            self._digests[is_large(path), id(data)] = digest.hexdigest(), data
        return self._digests[is_large(path), id(data)][0]

    def described(self, repo, path, data):
        about = {"type": "file", "path": path, "size": len(data), "oid": self.etag(path, data)}
        if not is_large(path):
            return about
        pointer = {"oid": hashlib.sha1(about["oid"].encode()).hexdigest()}
        lfs = {"oid": about["oid"], "size": len(data), "pointerSize": 130}
        return about | pointer | ({"xetHash": xet_hash(data)} if repo.xet else {"lfs": lfs})

    def private_bytes(self):
        private = (repo for repo in self.repos.values() if repo.private)
        return sum({id(data): len(data) for repo in private for data in repo.files.values()}.values())

    def answer(self, request):
        def refuse(status, code, message=None):
            headers = {"X-Error-Code": code, "X-Error-Message": message or code}
            return request.reply({"error": message or code}, status, headers)

        route, trusted = request.route, request.headers.get("Authorization") == f"Bearer {TOKEN}"
        if route.startswith("/blobs/"):
            if hashlib.sha256(request.body).hexdigest() != route[7:]:  # its sender was killed
                return refuse(400, "BadDigest")
            self.blobs[route[7:]] = request.body
            return request.reply({})
        if route == "/api/validate-yaml":
            errors = card_errors(json.loads(request.body)["content"])
            return request.reply({"errors": errors}, 400 if errors else 200)
        if route in ("/api/repos/create", "/api/whoami-v2", "/api/settings/repositories"):
            return self.account(request) if trusted else refuse(401, "Unauthorized", "Invalid username or password.")
        found = re.fullmatch(r"(?:/api)?/datasets/([^/]+/[^/]+?)(?:\.git)?(?:/([\w-]+)(?:/([^/]+)(?:/(.*))?)?)?", route)
        if not found or found[1] not in self.repos or (self.repos[found[1]].private and not trusted):
            return refuse(404 if trusted else 401, "RepoNotFound", "Repository not found")
        name, action, revision, path = found.groups()
        repo = self.repos[name]
        if action in ("preupload", "info", "commit"):
            return self.write(request, repo, name, action, refuse) if trusted else refuse(401, "Unauthorized")
        if (number := repo.number(revision)) is None:
            return refuse(404, "RevisionNotFound")
        if action == "resolve" and repo.gated:
            return refuse(403 if trusted else 401, "GatedRepo", GATED.format(name))
        if action == "resolve" and (seconds := self.seconds_to_wait()):
            return request.reply({"error": "Too many requests"}, 429, {"RateLimit": f'"resolvers";r=0;t={seconds}'})
        return self.read(request, repo, name, action, number, path or "") or refuse(404, "EntryNotFound")

    def seconds_to_wait(self):
        with self.lock:
            if time.time() >= self._window_end:
                self._window_end, self._calls_left = time.time() + self._window, self._calls
            self._calls_left -= 1
            self.limited += self._calls_left < 0
            return max(math.ceil(self._window_end - time.time()), 1) if self._calls_left < 0 else 0

    def account(self, request):
        if request.route == "/api/whoami-v2":
            return request.reply({"type": "user", "name": "someone"})
        if request.route == "/api/settings/repositories":
            return request.reply(
                [
                    {
                        "id": name,
                        "type": "dataset",
                        "updatedAt": DATE,
                        "visibility": "private" if repo.private else "public",
                        "storage": sum(map(len, repo.files.values())),
                    }
                    for name, repo in self.repos.items()
                ]
            )
        asked = json.loads(request.body)
        name = f"{asked['organization']}/{asked['name']}"
        status = 409 if name in self.repos else 200
        self.repos.setdefault(name, Repo(bool(asked.get("private")) or asked.get("visibility") == "private"))
        return request.reply({"url": f"{self.url}/datasets/{name}"}, status)

    def read(self, request, repo, name, action, number, path):
        files, sha = repo.history[number], repo.sha(number)
        if action in (None, "revision"):
            siblings = [{"rfilename": each} for each in files]
            request.reply({"id": name, "sha": sha, "private": repo.private, "siblings": siblings, "lastModified": DATE})
        elif action == "resolve" and path in files:
            self.resolve(request, path, files[path], sha)
        elif action == "commits":
            request.reply([{"id": sha, "authors": [], "date": DATE, "title": "", "message": ""}])
        else:
            return action in ("tree", "paths-info") and self.list(request, repo, files, action, path)
        return True

    def resolve(self, request, path, data, sha):
        etag = self.etag(path, data)
        if not is_large(path):
            return request.reply_file(data, {"ETag": f'"{etag}"', "X-Repo-Commit": sha})
        linked = {"X-Linked-Etag": f'"{etag}"', "X-Linked-Size": len(data), "X-Repo-Commit": sha}
        return request.reply(b"", 302, {"Location": self.storage.address(etag, data), **linked})

    def list(self, request, repo, files, action, path):
        folders = {each[: found.start()] for each in files for found in re.finditer("/", each)}

        def about(each):
            is_folder = each in folders
            return (
                {"type": "directory", "path": each, "oid": "0"}
                if is_folder
                else self.described(repo, each, files[each])
            )

        everything = sorted({*folders, *files})
        if action == "paths-info":
            request.reply([about(each) for each in everything if each in parse_qs(request.body.decode())["paths"]])
            return True
        if path and path not in folders:
            return False
        is_deep, prefix = "recursive=true" in request.path.lower(), path + "/" * bool(path)
        inside = [
            each for each in everything if each.rpartition("/")[0] == path or (is_deep and each.startswith(prefix))
        ]
        address, _, cursor = request.path.partition("&cursor=")
        end = int(cursor or 0) + MOST_IN_PAGE
        more = {"Link": f'<{self.url}{address}&cursor={end}>; rel="next"'} if end < len(inside) else {}
        request.reply([about(each) for each in inside[end - MOST_IN_PAGE : end]], 200, more)
        return True

    def write(self, request, repo, name, action, refuse):
        if action == "preupload":
            paths = [each["path"] for each in json.loads(request.body)["files"]]
            modes = [
                {"path": p, "uploadMode": "lfs" if is_large(p) else "regular", "shouldIgnore": False} for p in paths
            ]
            return request.reply({"files": modes})
        if action == "info":
            objects = json.loads(request.body)["objects"]
            new = [each for each in objects if each["oid"] not in self.blobs]
            if repo.private and self.private_bytes() + sum(each["size"] for each in new) > self.private_quota:
                return refuse(403, "Forbidden", FULL)
            for each in new:
                each["actions"] = {"upload": {"href": f"{self.url}/blobs/{each['oid']}"}}
            return request.reply({"transfer": "basic", "objects": objects})
        header, *changes = map(json.loads, request.body.splitlines())
        if len(changes) > MOST_IN_COMMIT:
            return refuse(413, "PayloadTooLarge", "Too many files in one commit")
        if header["value"].get("parentCommit", repo.sha()) != repo.sha():
            return refuse(412, "PreconditionFailed", "A commit has happened since")
        files = dict(repo.files)
        for kind, value in ((each["key"], each["value"]) for each in changes):
            if kind != "deletedFile":
                files[value["path"]] = (
                    base64.b64decode(value["content"]) if kind == "file" else self.blobs[value["oid"]]
                )
            elif files.pop(value["path"], None) is None:
                return refuse(404, "EntryNotFound", "A file with this name doesn't exist")
        if errors := card_errors(files.get("README.md", b"").decode()):
            return request.reply({"errors": errors}, 400)
        repo.history.append(files)
        if self.late_commits:
            self.late_commits -= 1
            return request.reply({"error": "Gateway Time-out"}, 504)
        return request.reply({"commitOid": repo.sha(), "commitUrl": f"{self.url}/datasets/{name}/commit/{repo.sha()}"})


def card_errors(text):
    header = re.match(r"---\n(.*?)^---", text, re.S | re.M)
    licence = (yaml.safe_load(header[1]) or {}).get("license", []) if header else []
    unknown = [each for each in ([licence] if isinstance(licence, str) else licence) if each not in LICENCES]
    return [{"message": f'"license" must be one of [{", ".join(LICENCES)}]'}] if unknown else []


def xet_hash(data):
    import hf_xet

    with tempfile.NamedTemporaryFile() as file:
        file.write(data)
        file.flush()
        return hf_xet.hash_files([file.name])[0].hash
