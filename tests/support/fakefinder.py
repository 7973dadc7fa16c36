"""A stand-in for FakeFinder's API on loopback, with the habits of the real one."""

import json
import threading
import time
from contextlib import contextmanager
from email.parser import BytesParser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO

import av

MODELS = ["selimsef", "eighteen", "medics", "ntech", "wm", "boken"]


class Api(BaseHTTPRequestHandler):
    def do_GET(self):
        self.reply(200 if self.path == "/fakefinder/" else 404, {"models": MODELS})

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/upload/":
            return self.upload(body)
        asked, tables = json.loads(body), []
        for item in asked if isinstance(asked, list) else []:
            model, (name,) = item["modelName"], item["location"]
            score = self.on_the_gpu(model, name)
            if score is None and model in ("selimsef", "eighteen"):
                score = 0.5
            if score is None or (model, score) == ("wm", 0.5):
                break  # A detector's error gives 200, with the items finished before it.
            tables.append({"filename": {"0": name}, model: {"0": score}})
        return self.reply(200, json.dumps(tables))

    def on_the_gpu(self, model, name):
        """None for an exception, as when a second model finds the memory taken."""
        self.server.asked += 1
        if model in self.server.failing or not self.server.gpu.acquire(blocking=False):
            return None
        try:
            time.sleep(0.02)
            return self.score(model, name)
        finally:
            self.server.gpu.release()

    def upload(self, body):
        form = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode() + body
        (file,) = BytesParser().parsebytes(form).get_payload()
        content = file.get_payload(decode=True)
        if (
            content[4:11] != b"ftypiso"
            or file.get_param("name", header="Content-Disposition") != "file"
        ):
            return self.reply(400, "not an mp4")
        self.server.uploads[file.get_filename()] = content
        self.server.received += 1
        return self.reply(200, None)

    def score(self, model, name):
        """The first frame's brightness; one half for a blank frame, as for want of a face."""
        with av.open(BytesIO(self.server.uploads[name])) as video:
            pixels = next(video.decode(video=0)).to_ndarray(format="rgb24")
        unread = model == "eighteen" and not name.endswith(".mp4")
        return 0.5 if unread or pixels.std() < 2 else round(float(pixels.mean()) / 255, 10)

    def reply(self, status, content):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Api) as server:
        server.uploads, server.received, server.url = (
            {},
            0,
            f"http://127.0.0.1:{server.server_port}",
        )
        server.gpu, server.failing, server.asked = threading.Lock(), set(), 0
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
