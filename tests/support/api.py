import httpx
from websockets.sync.client import connect


class Api:
    """The sandbox's daemon over loopback, as a script with the bearer token reaches it."""

    def __init__(self, watchbill):
        access = watchbill.json("token")
        self.url = access["url"]
        self.port = int(self.url.rpartition(":")[2])
        self.token = access["token"]
        self.bearer = {"Authorization": f"Bearer {self.token}"}

    def request(self, method, path, headers=None, **options):
        """`headers` replaces the bearer token."""
        headers = self.bearer if headers is None else headers
        with httpx.Client(headers=headers, trust_env=False, verify=False, timeout=90) as client:
            return client.request(method, self.url + path, **options)

    def get(self, path, headers=None, **options):
        return self.request("GET", path, headers, **options)

    def post(self, path, headers=None, **options):
        return self.request("POST", path, headers, **options)

    def socket(self, path, headers=None):
        return connect(
            self.url.replace("http", "ws", 1) + path,
            additional_headers=self.bearer if headers is None else headers,
            proxy=None,
            open_timeout=60,
            max_queue=None,
        )

    def sign_in(self):
        """Follow a new link, and return the headers that a browser would send from then on."""
        link = self.post("/api/links").json()["url"].removeprefix(self.url)
        return {"Cookie": self.get(link, {}).headers["set-cookie"].partition(";")[0]}


def configure(watchbill, text):
    watchbill.home.folder()
    watchbill.home.config_file.write_text(text)


def read_until(socket, wanted, timeout=60):
    """A terminal's output, up to the frame that completes `wanted`."""
    output = b""
    while wanted not in output:
        output += socket.recv(timeout)
    return output
