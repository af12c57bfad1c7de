"""A place in a bucket of Amazon S3, or of a server that speaks its protocol."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

import pyarrow as pa
from pyarrow import fs

from fx.featurestore.exporting.places import Folder
from fx.schemas.exceptions import FxError, UsageError

_CHUNK_BYTES = 8 << 20
_ADVICE = {
    "NETWORK_CONNECTION": "Check the network, and the endpoint in AWS_ENDPOINT_URL or in ?endpoint_override=.",
    "NO_SUCH_BUCKET": "Check the bucket's name: fx does not make buckets.",
}
_OTHER_ADVICE = "Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, the region, and your right to list and write there."


class S3Place:
    """S3 cannot rename a folder, so objects appear one by one, and a failure deletes those that did."""

    def __init__(self, uri: str) -> None:
        # The key is taken as it is typed, with its spaces, `#` and `%`.
        location, _, options = uri.split("://", 1)[1].partition("?")
        authority, _, key = location.partition("/")
        self._bucket, names = authority.rpartition("@")[2], [name for name in key.split("/") if name]
        if not self._bucket or ":" in self._bucket or not names or {".", ".."} & {*names}:
            raise UsageError("Give the address as s3://BUCKET/NAME, and credentials in the AWS_ variables.")
        self._path = "/".join((self._bucket, *names))
        self.address = f"s3://{self._path}"
        self._connection = f"s3://{authority}?{options}"
        self._uploaded: list[str] = []

    @contextmanager
    def file(self) -> Iterator[IO[bytes]]:
        with self._connected(), self._object(self._path) as sink:
            yield sink

    @contextmanager
    def folder(self) -> Iterator[Folder]:
        with self._connected():
            yield lambda name: self._object(f"{self._path}/{name}")

    @contextmanager
    def _connected(self) -> Iterator[None]:
        with self._explained():
            # By default the library sends checksums in a form that many servers other than Amazon's refuse.
            os.environ.setdefault("AWS_REQUEST_CHECKSUM_CALCULATION", "when_required")
            self._files = fs.FileSystem.from_uri(self._connection)[0]
            if self._has_contents():
                raise self._taken(self._path)
        self._check_free(self._path)
        try:
            yield
        except BaseException:
            with suppress(OSError):
                self._withdraw()
            raise

    def _has_contents(self) -> bool:
        """Empty objects only stand for folders."""
        if self._files.get_file_info(self._path).type != fs.FileType.Directory:
            return False
        return any(found.size for found in self._files.get_file_info(fs.FileSelector(self._path, recursive=True)))

    def _withdraw(self) -> None:
        for path in self._uploaded:
            with suppress(FileNotFoundError):
                self._files.delete_file(path)
        # Arrow marks the folder of each object that it deletes.
        if self._uploaded not in ([], [self._path]) and not self._has_contents():
            self._files.delete_dir(self._path)

    @contextmanager
    def _object(self, path: str) -> Iterator[IO[bytes]]:
        """Written here first, since closing Arrow's stream publishes an object whether or not it is complete."""
        with tempfile.TemporaryFile(prefix="fx-export-") as staged:
            yield staged
            staged.seek(0)
            self._check_free(path)
            self._uploaded.append(path)
            with self._explained(), self._files.open_output_stream(path, compression=None) as sink:
                shutil.copyfileobj(staged, sink, _CHUNK_BYTES)

    def _check_free(self, path: str) -> None:
        with self._explained():
            if self._files.get_file_info(path).is_file:
                raise self._taken(path)

    def _taken(self, path: str) -> FxError:
        return FxError(f"s3://{path} already exists, and fx does not write over it. Choose a new name, or delete it.")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, pa.ArrowException) as error:
            cause = str(error).splitlines()[0].replace(self._connection, self.address).rstrip(". ")
            advice = next((advice for code, advice in _ADVICE.items() if code in cause), _OTHER_ADVICE)
            raise FxError(f"The export to {self.address} failed: {cause}.\n{advice}") from None
