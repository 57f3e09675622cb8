"""The sample service on loopback, against ONNX Runtime. `./dev embed` builds it first."""

import contextlib
import http.client
import json
import shutil
import signal
import socket
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from support import BUILD, DIGITS, GESTURES, SAMPLES, FolderTest, compile_model, run

SERVICE = BUILD / "service" / "service"
HELD_OUT = np.loadtxt(SAMPLES / "digits" / "held_out.txt", dtype=np.float32)
LABELS, IMAGES = HELD_OUT[:, 0], HELD_OUT[:, 1:]
CLIENTS, PATIENCE = 16, 120


def answers_of(model: Path) -> np.ndarray:
    session = onnxruntime.InferenceSession(model)
    return np.concatenate([session.run(None, {"image": image.reshape(1, 8, 8)})[0] for image in IMAGES])


class Service(FolderTest):
    def setUp(self) -> None:
        super().setUp()
        self.weights = self.folder / "model.weights"
        compile_model(DIGITS, self.folder, "--weights=external")
        command = [SERVICE, "--port=0", "--workers=3", f"--weights={self.weights}"]
        self.server = self.enterContext(
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        )
        self.addCleanup(self.server.kill)
        self.assertIn("Loaded", self.server.stderr.readline())
        address, port = self.server.stdout.readline().rsplit(":", 1)
        self.assertEqual(address, "Listening on http://127.0.0.1")
        self.port = int(port)

    def tearDown(self) -> None:
        self.assertEqual(self.ask("GET", "/health")[0], 200)
        self.server.terminate()
        self.assertEqual(self.server.wait(PATIENCE), 0)

    def ask(self, method: str, path: str, body: object = None, **headers: str) -> tuple[int, bytes]:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)) as connection:
            connection.request(method, path, body, {name.replace("_", "-"): text for name, text in headers.items()})
            response = connection.getresponse()
            return response.status, response.read()

    def classify(self, image: np.ndarray) -> dict:
        status, body = self.ask("POST", "/classify", json.dumps({"pixels": image.tolist()}))
        self.assertEqual(status, 200)
        return json.loads(body)

    def reload(self) -> str:
        self.server.send_signal(signal.SIGHUP)
        return self.server.stderr.readline()

    def test_many_clients_each_get_their_own_answer(self) -> None:
        with ThreadPoolExecutor(CLIENTS) as clients:
            replies = list(clients.map(self.classify, np.tile(IMAGES, (10, 1))))
        got = [reply["probabilities"] for reply in replies]
        np.testing.assert_allclose(got, np.tile(answers_of(DIGITS), (10, 1)), atol=1e-5)
        self.assertGreater(np.mean(np.tile(LABELS, 10) == [reply["digit"] for reply in replies]), 0.95)

    def test_weights_are_swapped_under_load(self) -> None:
        model = onnx.load(DIGITS)
        for weight in model.graph.initializer:
            if weight.name.startswith("output_"):
                weight.CopyFrom(onnx.numpy_helper.from_array(-onnx.numpy_helper.to_array(weight), weight.name))
        onnx.save(model, self.folder / "retrained.onnx")
        compile_model(self.folder / "retrained.onnx", self.folder, "--weights=external")
        old, new = answers_of(DIGITS), answers_of(self.folder / "retrained.onnx")
        with ThreadPoolExecutor(CLIENTS) as clients:
            replies = clients.map(self.classify, IMAGES)
            shutil.copy(self.folder / "retrained.weights", self.weights)
            self.assertIn("Loaded", self.reload())
            for k, reply in enumerate(replies):
                self.assertTrue(any(np.allclose(reply["probabilities"], each[k], atol=1e-5) for each in (old, new)))
        self.weights.write_bytes(self.weights.read_bytes()[:-1])
        self.assertIn("damaged", self.reload())
        compile_model(GESTURES, self.folder, "--weights=external")
        self.assertIn("for another model", self.reload())
        np.testing.assert_allclose(self.classify(IMAGES[0])["probabilities"], new[0], atol=1e-5)

    def test_bad_requests_are_refused(self) -> None:
        wrong = ([0] * 63, [0] * 65, [17] * 64, ["0"] * 64, [[0]] * 64, [float("nan")] * 64, 0)
        for body in ("", "{", "[]", "[" * 8000, *(json.dumps({"pixels": pixels}) for pixels in wrong)):
            self.assertEqual(self.ask("POST", "/classify", body)[0], 400, body[:40])
        self.assertEqual(self.ask("GET", "/elsewhere")[0], 404)

    def test_sizes_are_limited(self) -> None:
        for length in (16 * 1024 + 1, 1 << 20):
            self.assertEqual(self.ask("POST", "/classify", " " * length)[0], 413)
        self.assertEqual(self.ask("POST", "/classify", iter([b"{}"]))[0], 411)
        self.assertEqual(self.ask("POST", "/classify", "{}", Content_Length="2", Transfer_Encoding="chunked")[0], 411)
        self.assertEqual(self.ask("POST", "/classify", "{}", Content_Encoding="gzip")[0], 415)
        self.assertEqual(self.ask("GET", "/health", **{f"X_{k}": "x" * 1000 for k in range(40)})[0], 400)

    def test_silent_clients_lose_their_workers(self) -> None:
        silent = [self.enterContext(socket.create_connection(("127.0.0.1", self.port), PATIENCE)) for _ in range(3)]
        self.assertEqual(self.classify(IMAGES[0])["digit"], LABELS[0])
        self.assertEqual([client.recv(1) for client in silent], [b""] * 3)

    def test_it_does_not_start_wrongly(self) -> None:
        self.assertIn("Cannot listen", run(SERVICE, f"--port={self.port}", status=1))
        self.assertIn("cannot read", run(SERVICE, "--port=0", f"--weights={self.folder / 'none'}", status=1))
        self.assertIn("usage", run(SERVICE, "--port=0", "--workers=0", status=2))


if __name__ == "__main__":
    unittest.main()
