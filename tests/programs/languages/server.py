"""An HTTP server that its own clients keep busy, until its input ends."""

import http.client
import http.server
import json
import sys
import threading


class Order:
    def __init__(self, number):
        self.lines = [{"item": item, "order": self} for item in range(number)]

    def total(self):
        return sum(line["item"] for line in self.lines)


class Shop(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        body = json.dumps([Order(number).total() for number in range(60)]).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def browse(stays=False):
    """Each connection has a thread, which on a busy machine may end before any sample of it."""
    connection = http.client.HTTPConnection(*server.server_address)
    while True:
        connection.request("GET", "/")
        assert json.load(connection.getresponse())[-1] == 1711
        if not stays:
            connection.close()


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Shop)
for job, *arguments in [server.serve_forever], [browse], [browse, True]:
    threading.Thread(target=job, args=arguments, daemon=True).start()
print("ready", flush=True)
sys.stdin.read()
