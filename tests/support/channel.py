"""A mirror of conda-forge on the loopback, with packages made by the test."""

import hashlib
import io
import json
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

PREFIX = "/opt/anaconda1anaconda2anaconda3"
"""In a package's text, it becomes the folder that it is installed in."""


class Channel:
    def __init__(self, top, tls=None):
        self.folder = top / "conda-forge/noarch"
        self.folder.mkdir(parents=True)
        self.index, self.asked = {}, []
        self.flowing = threading.Event()
        """While it is clear, a download stops halfway."""
        self.flowing.set()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, self, directory=top))
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"http{'s' * bool(tls)}://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def add(self, spec, files, depends=()):
        name, version = spec.split("=")
        about = {"name": name, "version": version, "build": "0", "build_number": 0}
        about |= {"depends": list(depends), "subdir": "noarch", "noarch": "generic"}
        placeholder = {"prefix_placeholder": PREFIX, "file_mode": "text"}
        paths = [{"_path": path, "path_type": "hardlink"} for path in files]
        for path, text in zip(paths, files.values(), strict=True):
            data = _bytes(text)
            path |= {"sha256": hashlib.sha256(data).hexdigest(), "size_in_bytes": len(data)}
            path |= placeholder if PREFIX.encode() in data else {}
        info = {"index": about, "paths": {"paths_version": 1, "paths": paths}}
        contents = {**{f"info/{key}.json": json.dumps(info[key]) for key in info}, **files}
        package = self.folder / f"{name}-{version}-0.tar.bz2"
        with tarfile.open(package, "w:bz2", compresslevel=1) as archive:
            for path, text in contents.items():
                entry, data = tarfile.TarInfo(path), _bytes(text)
                entry.size, entry.mode = len(data), 0o755
                archive.addfile(entry, io.BytesIO(data))
        data = package.read_bytes()
        self.index[package.name] = about | {"sha256": hashlib.sha256(data).hexdigest()}
        self.index[package.name]["size"] = len(data)
        self.publish()
        return package

    def publish(self):
        (self.folder / "repodata.json").write_text(json.dumps({"packages": self.index}))

    @property
    def fetched(self):
        names = (path.rpartition("/")[2] for path in self.asked if path.endswith("-0.tar.bz2"))
        return {name.rsplit("-", 2)[0] for name in names}

    def close(self):
        self.flowing.set()
        self._server.shutdown()
        self._server.server_close()


def _bytes(content):
    return content.encode() if isinstance(content, str) else content


class _Handler(SimpleHTTPRequestHandler):
    """It takes a proxy's requests too."""

    def __init__(self, channel, *arguments, **options):
        self.channel = channel
        super().__init__(*arguments, **options)

    def send_head(self):
        self.channel.asked.append(self.path)
        self.path = urlsplit(self.path).path
        del self.headers["If-Modified-Since"]  # Tests change the index within a second.
        return super().send_head()

    def copyfile(self, source, output):
        output.write(source.read(100))
        if self.path.endswith("-0.tar.bz2"):
            self.channel.flowing.wait()
        output.write(source.read())

    def log_message(self, *_):
        pass
