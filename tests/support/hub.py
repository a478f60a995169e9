"""As much of the Hugging Face Hub as the real clients need to publish and load a dataset."""

import base64
import hashlib
import json
import re
from dataclasses import dataclass, field

from support.servers import Server

TOKEN = "hf_loopback_secret"
DATE = "2024-01-01T00:00:00.000Z"


@dataclass
class Repo:
    private: bool
    history: list = field(default_factory=lambda: [{}])  # each commit's files

    @property
    def files(self):
        return self.history[-1]

    def sha(self, number=-1):
        return hashlib.sha1(repr((id(self), number % len(self.history))).encode()).hexdigest()

    def number(self, revision):
        return (
            -1
            if revision in (None, "main")
            else next((n for n in range(len(self.history)) if self.sha(n) == revision), None)
        )


def is_large(path):
    return path.endswith(".parquet")


class Hub(Server):
    def __init__(self, home):
        super().__init__()
        self.repos, self.blobs, self._digests = {}, {}, {}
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

    def etag(self, path, data):
        if (path, id(data)) not in self._digests:
            digest = hashlib.sha256(data) if is_large(path) else hashlib.sha1(b"blob %d\0%s" % (len(data), data))
            self._digests[path, id(data)] = digest.hexdigest(), data
        return self._digests[path, id(data)][0]

    def described(self, path, data):
        about = {"type": "file", "path": path, "size": len(data), "oid": self.etag(path, data)}
        return about | ({"lfs": {"oid": about["oid"], "size": len(data), "pointerSize": 130}} if is_large(path) else {})

    def answer(self, request):
        def refuse(status, code):
            return request.reply({"error": code}, status, {"X-Error-Code": code})

        route, trusted = request.route, request.headers.get("Authorization") == f"Bearer {TOKEN}"
        if route.startswith("/blobs/"):
            if hashlib.sha256(request.body).hexdigest() != route[7:]:  # its sender was killed
                return refuse(400, "BadDigest")
            self.blobs[route[7:]] = request.body
            return request.reply({})
        if route == "/api/validate-yaml":
            return request.reply({})
        if route == "/api/repos/create":
            if not trusted:
                return refuse(401, "Unauthorized")
            asked = json.loads(request.body)
            name = f"{asked['organization']}/{asked['name']}"
            status = 409 if name in self.repos else 200
            self.repos.setdefault(name, Repo(bool(asked.get("private")) or asked.get("visibility") == "private"))
            return request.reply({"url": f"{self.url}/datasets/{name}"}, status)
        found = re.fullmatch(r"(?:/api)?/datasets/([^/]+/[^/]+?)(?:\.git)?(?:/([\w-]+)(?:/([^/]+)(?:/(.*))?)?)?", route)
        if not found or found[1] not in self.repos or (self.repos[found[1]].private and not trusted):
            return refuse(404 if trusted else 401, "RepoNotFound")
        name, action, revision, path = found.groups()
        repo = self.repos[name]
        if action in ("preupload", "info", "commit"):
            return self.write(request, repo, name, action) if trusted else refuse(401, "Unauthorized")
        if (number := repo.number(revision)) is None:
            return refuse(404, "RevisionNotFound")
        return self.read(request, repo, name, action, number, path or "") or refuse(404, "EntryNotFound")

    def read(self, request, repo, name, action, number, path):
        files, sha = repo.history[number], repo.sha(number)
        folders = {each[: found.start()] for each in files for found in re.finditer("/", each)}
        tree = {each: {"type": "directory", "path": each, "oid": "0"} for each in folders}
        tree |= {each: self.described(each, data) for each, data in files.items()}
        if action in (None, "revision"):
            siblings = [{"rfilename": each} for each in files]
            request.reply({"id": name, "sha": sha, "private": repo.private, "siblings": siblings, "lastModified": DATE})
        elif action == "tree" and (not path or path in folders):
            deep = "recursive=true" in request.path.lower()
            inside = (
                p
                for p in sorted(tree)
                if p.rpartition("/")[0] == path or (deep and p.startswith(path + "/" * bool(path)))
            )
            request.reply([tree[each] for each in inside])
        elif action == "paths-info":
            request.reply([about for each, about in tree.items() if each.replace("/", "%2F").encode() in request.body])
        elif action == "commits":
            request.reply([{"id": sha, "authors": [], "date": DATE, "title": "", "message": ""}])
        elif action == "resolve" and path in files:
            request.reply_file(files[path], {"ETag": f'"{self.etag(path, files[path])}"', "X-Repo-Commit": sha})
        else:
            return False
        return True

    def write(self, request, repo, name, action):
        if action == "preupload":
            paths = [each["path"] for each in json.loads(request.body)["files"]]
            modes = [
                {"path": p, "uploadMode": "lfs" if is_large(p) else "regular", "shouldIgnore": False} for p in paths
            ]
            return request.reply({"files": modes})
        if action == "info":
            objects = json.loads(request.body)["objects"]
            for each in (each for each in objects if each["oid"] not in self.blobs):
                each["actions"] = {"upload": {"href": f"{self.url}/blobs/{each['oid']}"}}
            return request.reply({"transfer": "basic", "objects": objects})
        files = dict(repo.files)
        for line in map(json.loads, request.body.splitlines()):
            kind, value = line["key"], line["value"]
            if kind == "header" and value.get("parentCommit", repo.sha()) != repo.sha():
                return request.reply({"error": "A commit has happened since"}, 412)
            if kind == "deletedFile":
                del files[value["path"]]
            elif kind != "header":
                files[value["path"]] = (
                    base64.b64decode(value["content"]) if kind == "file" else self.blobs[value["oid"]]
                )
        repo.history.append(files)
        return request.reply({"commitOid": repo.sha(), "commitUrl": f"{self.url}/datasets/{name}/commit/{repo.sha()}"})
