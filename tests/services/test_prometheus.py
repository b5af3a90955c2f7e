"""The exports, as promtool and a Prometheus server on loopback see them."""

import functools
import http.server
import json
import os
import socket
import subprocess
import threading
import time
import urllib.parse
import urllib.request
from pathlib import Path

import pytest
from conftest import HOSTILE, warptune


class Files(http.server.SimpleHTTPRequestHandler):
    extensions_map = {".prom": "text/plain; version=0.0.4"}


def check(text):
    checked = subprocess.run(["promtool", "check", "metrics"], input=text, capture_output=True, text=True)
    assert (checked.returncode, checked.stderr) == (0, "")


def test_promtool_accepts_the_results(records):
    check(warptune("export", *records, "--format", "prometheus"))


@pytest.fixture
def prometheus(records, tmp_path):
    warptune("export", *records, "--format", "prometheus", "--output", tmp_path / "warptune.prom")
    files = http.server.HTTPServer(("127.0.0.1", 0), functools.partial(Files, directory=tmp_path))
    threading.Thread(target=files.serve_forever, daemon=True).start()
    target = {"targets": [f"127.0.0.1:{files.server_port}"]}
    job = {"job_name": "gpu", "scrape_interval": "1s", "metrics_path": "/warptune.prom", "static_configs": [target]}
    (tmp_path / "config.yml").write_text(json.dumps({"scrape_configs": [job]}))
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    options = ["--config.file=config.yml", "--storage.tsdb.path=data", f"--web.listen-address={address}"]
    with subprocess.Popen(["prometheus", *options], cwd=tmp_path) as server:
        yield address
        server.kill()
    files.shutdown()


def query(address, text):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(300):
        try:
            with direct.open(f"http://{address}/api/v1/query?query={urllib.parse.quote(text)}") as answer:
                if found := json.load(answer)["data"]["result"]:
                    return found
        except OSError:
            pass  # it is still starting
        time.sleep(0.2)
    return []


def test_prometheus_scrapes_the_results_and_answers_a_query(prometheus):
    found = query(prometheus, 'warptune_latency_median_seconds{device="A10"}')
    times = {each["metric"]["kernel"]: float(each["value"][1]) for each in found}
    assert times == {"blur": 0.0003, "sharpen": 0.0002, HOSTILE: 0.0002}


def test_promtool_accepts_the_statistics_of_a_pool():
    engine = Path(os.environ["WARPTUNE"]).with_name("inference_engine")
    if not engine.exists():
        pytest.skip("the example needs nvcc")
    text = subprocess.run([engine, "--metrics", "8"], check=True, capture_output=True, text=True).stdout
    assert 'warptune_pool_budget_bytes{pool="engine"} 4294967296' in text
    check(text)
