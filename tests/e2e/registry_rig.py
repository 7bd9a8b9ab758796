"""As much of an image registry as a pull needs, on loopback, which Docker trusts without TLS."""

import contextlib
import gzip
import hashlib
import http.server
import io
import json
import subprocess
import tarfile
import threading
import time

MANIFEST = "application/vnd.docker.distribution.manifest.v2+json"


def digest(content):
    return "sha256:" + hashlib.sha256(content).hexdigest()


def archive(*entries):
    """Each entry is (name, content), or a dictionary of TarInfo's fields."""
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as tar:
        for entry in entries:
            fields, content = (entry, b"") if isinstance(entry, dict) else ({"name": entry[0]}, entry[1])
            info = tarfile.TarInfo()
            for key, value in {"size": len(content), **fields}.items():
                setattr(info, key, value)
            tar.addfile(info, io.BytesIO(content))
    return out.getvalue()


@contextlib.contextmanager
def registry(files):
    """Serves tools/box:2, of two layers. Yields its address."""
    layers = [subprocess.check_output(["tar", "--owner=0", "--group=0", "--mtime=now", "-C", files, "-c", "."]), archive(("second", b"layer"))]
    architecture = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
    config = json.dumps({"architecture": architecture, "os": "linux", "config": {}, "rootfs": {"type": "layers", "diff_ids": list(map(digest, layers))}}).encode()
    packed = list(map(gzip.compress, layers))

    def described(kind, content):
        return {"mediaType": f"application/vnd.docker.{kind}", "size": len(content), "digest": digest(content)}

    manifest = json.dumps({"schemaVersion": 2, "mediaType": MANIFEST, "config": described("container.image.v1+json", config), "layers": [described("image.rootfs.diff.tar.gzip", layer) for layer in packed]}).encode()
    paths = {"/v2/": b"{}", "/v2/tools/box/manifests/2": manifest, f"/v2/tools/box/manifests/{digest(manifest)}": manifest}
    paths |= {f"/v2/tools/box/blobs/{digest(blob)}": blob for blob in [config, *packed]}

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            content = paths.get(self.path, b"")
            self.send_response(200 if content else 404)
            for name, value in {"Content-Type": MANIFEST, "Content-Length": len(content), "Docker-Content-Digest": digest(content)}.items():
                self.send_header(name, value)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            time.sleep(0.3 if "/blobs/" in self.path else 0)
            self.wfile.write(paths.get(self.path, b""))

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None  # Docker tries TLS first
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
