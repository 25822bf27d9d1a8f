"""A loopback server that answers the GraphQL queries of W&B's client, as far as reading needs."""

import base64
import io
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import polars as pl

KEY = "k" * 40


class StandIn(ThreadingHTTPServer):
    """`projects[name][run]` has `config`, `rows`, `state`, and how many rows are `exported`."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.ended = Event()
        self.reset()
        Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def reset(self):
        self.projects, self.asked, self.paths = {}, [], set()
        self.most_samples, self.fault = 10_000, lambda operation: None

    def answer(self, operation, given):
        if operation in ("Viewer", "GetDefaultEntity"):
            return {"viewer": {"id": "1", "entity": "lab", "username": "u", "teams": {"edges": []}}}
        if (runs := self.projects.get(given.get("project"))) is None:
            return {"project": None}
        if operation == "Runs":
            start = int(given.get("cursor") or 0)
            page = list(runs.items())[start : start + given["perPage"]]
            edges = [
                {"node": _node(*run), "cursor": str(at)} for at, run in enumerate(page, start + 1)
            ]
            more = {"hasNextPage": start + len(page) < len(runs), "endCursor": None}
            return {"project": {"runCount": len(runs), "runs": {"edges": edges, "pageInfo": more}}}
        name = given.get("name") or given.get("run") or given["runName"]
        run = runs[name]
        live = run["rows"][run.get("exported", 0) :]
        if operation == "RunParquetHistory":
            urls = [f"{self.url}/{given['project']}/{name}"] if run.get("exported") else []
            steps = [{"_step": row["_step"]} for row in live]
            return {
                "project": {"run": {"parquetHistory": {"parquetUrls": urls, "liveData": steps}}}
            }
        if operation == "SampledHistoryPage":
            spec = json.loads(given["spec"])
            self.asked += spec["keys"]
            rows = [
                {key: row[key] for key in spec["keys"]}
                for row in live
                if spec["minStep"] <= row["_step"] <= spec["maxStep"]
                and row.keys() >= {*spec["keys"]}
            ]
            every = -(-len(rows) // min(spec["samples"], self.most_samples)) or 1
            return {"project": {"run": {"sampledHistory": [rows[::every]]}}}
        return {"project": {"run": _node(name, run)}}


def _node(name, run):
    rows = run["rows"]
    counts = {key: sum(key in row for row in rows) for key in {k for row in rows for k in row}}
    keys = {key: {"typeCounts": [{"type": "number", "count": n}]} for key, n in counts.items()}
    return {
        "id": name,
        "projectId": 1,
        "name": name,
        "displayName": name,
        "group": None,
        "state": run.get("state", "finished"),
        "createdAt": "2026-01-01T00:00:00Z",
        "config": json.dumps({key: {"value": value} for key, value in run["config"].items()}),
        "summaryMetrics": "{}",
        "systemMetrics": "{}",
        "historyLineCount": len(rows),
        "historyKeys": {"keys": keys, "lastStep": rows[-1]["_step"] if rows else -1},
    }


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def _send(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def do_POST(self):
        self.server.paths.add(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path != "/graphql":
            return self._send(404, b"")
        request = json.loads(body)
        operation = re.search(r"query (\w+)", request["query"])[1]
        key = base64.b64decode(self.headers["Authorization"].split()[1]).decode().split(":")[1]
        fault = 401 if key != KEY else self.server.fault(operation)
        if fault == "silence":
            return self.server.ended.wait(20)
        if fault:
            return self._send(fault, json.dumps({"errors": [{"message": f"bad {key}"}]}).encode())
        data = self.server.answer(operation, request.get("variables") or {})
        return self._send(200, json.dumps({"data": data}).encode())

    def do_GET(self):
        _, project, name = self.path.split("/")
        run, file = self.server.projects[project][name], io.BytesIO()
        rows = pl.DataFrame(run["rows"][: run["exported"]], infer_schema_length=None)
        rows.write_parquet(file, compression="snappy")
        data = file.getvalue()
        if not (asked := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))):
            return self._send(200, data, Accept_Ranges="bytes")
        first, last = int(asked[1]), min(int(asked[2] or len(data)), len(data) - 1)
        span = f"bytes {first}-{last}/{len(data)}"
        return self._send(206, data[first : last + 1], Content_Range=span)

    do_HEAD = do_GET
