"""Against rclone's S3 server, which checks signatures, on this machine's loopback address."""

import os
import re
import shutil
import socket
import subprocess

import pytest

from fx.schemas.exceptions import FxError
from tests.featurestore.commands import fx
from tests.featurestore.sample import files, fill

pytestmark = pytest.mark.skipif(not shutil.which("rclone"), reason="needs rclone 1.65 or later")
KEY, SECRET = "dummy-key", "dummy-secret"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Its address, and the folder that holds its buckets."""
    root = tmp_path_factory.mktemp("s3")
    (root / "bucket").mkdir()
    command = ["rclone", "serve", "s3", root, "--addr=127.0.0.1:0", f"--auth-key={KEY},{SECRET}", "--config="]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(filter(None, (re.search(r"127\.0\.0\.1:\d+", line) for line in process.stderr)), None)
            if address is None:
                pytest.fail("rclone did not start. `serve s3` needs version 1.65 or later.")
            yield address[0], root
        finally:
            process.kill()


@pytest.fixture
def bucket(server, store, monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith("AWS_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    settings = {"ACCESS_KEY_ID": KEY, "SECRET_ACCESS_KEY": SECRET, "REGION": "us-east-1", "MAX_ATTEMPTS": "1"}
    settings |= {"ENDPOINT_URL": f"http://{server[0]}", "EC2_METADATA_DISABLED": "true"}
    settings |= dict.fromkeys(("CONFIG_FILE", "SHARED_CREDENTIALS_FILE"), str(tmp_path / "none"))
    for name, value in settings.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    fill(store, "a", "b")
    return server[1] / "bucket"


def test_a_bucket_gets_what_a_folder_does_and_only_once(store, bucket):
    assert store.export("s3://bucket/my study/#1/") == "s3://bucket/my study/#1"
    uploaded, local = files(bucket / "my study/#1"), files(store.export("out"))
    assert uploaded.keys() == local.keys()
    assert all(uploaded[name] == local[name] for name in local if name.suffix in (".parquet", ".csv"))
    for taken in ("my study/#1", "my study", "my study/#1/codebook.csv"):
        with pytest.raises(FxError, match="already exists"):
            store.export(f"s3://bucket/{taken}", tables=["points"])
    assert files(bucket / "my study/#1") == uploaded


def test_the_address_can_name_the_endpoint_and_its_secret_is_not_shown(store, bucket, server, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:1")
    address = f"s3://{KEY}:{SECRET}@bucket/flat.csv?endpoint_override={server[0]}&scheme=http&region=us-east-1"
    result = fx("--store", store.path, "export", address, "--tables", "speeds")
    assert (result.exit_code, result.output) == (0, "Wrote s3://bucket/flat.csv\n")
    assert (bucket / "flat.csv").read_bytes() == store.export("out.csv", tables=["speeds"]).read_bytes()


def test_a_failed_export_leaves_no_object(store, bucket, monkeypatch):
    late = "select if(i < 900000, i, error('late')) from range(999999) t(i)"
    with pytest.raises(FxError, match="late"):
        store.export("s3://bucket/failed/out.csv", query=late)
    monkeypatch.setattr("fx.featurestore.exporting.package.Package.add_papers", lambda *args: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        store.export("s3://bucket/failed")
    assert files(bucket / "failed") == {}


def test_failures_name_their_cause(store, bucket, monkeypatch):
    with pytest.raises(FxError, match="bucket's name"):
        store.export("s3://no-such-bucket/out")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(FxError, match="AWS_SECRET_ACCESS_KEY"):
        store.export("s3://bucket/refused")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(FxError, match="endpoint"):
            store.export("s3://bucket/unreached")
