import json
import signal
import subprocess

from harness import CLI, DEMO, SERVER, Server, TestCase, eventually, rulecov, run

CALLS = "rulecov_calls_in_flight"
REPLY_MEMORY = 'rulecov_memory_reserved_bytes{use="replies"}'


class LifeCycleTest(TestCase):
    def start_hard_call(self, server, *flags):
        command = [CLI, "score", self.hard_task(), "--work-budget=1e15", "--server", server.address]
        client = self.enterContext(
            subprocess.Popen([*command, *flags], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        )
        self.addCleanup(client.kill)
        eventually(lambda: server.metrics()[REPLY_MEMORY] > 0)
        return client

    def test_sigterm_finishes_running_calls(self):
        server = self.enterContext(Server())
        client = self.start_hard_call(server, "--deadline=1")
        server.process.terminate()
        self.assertEqual(server.process.wait(), 0)
        self.assertEqual(client.wait(), 3)

    def test_sigterm_cancels_calls_after_the_timeout(self):
        server = self.enterContext(Server("--drain-timeout=0.1"))
        client = self.start_hard_call(server, "--retry-for=0")
        server.process.terminate()
        self.assertEqual(server.process.wait(), 0)
        self.assertEqual(client.wait(), 1)

    def test_during_the_drain_delay_calls_are_served_but_readiness_is_off(self):
        server = self.enterContext(Server("--drain-delay=600", "--health-listen=127.0.0.1:0"))
        self.addCleanup(server.process.kill)
        server.announced("health on 127.0.0.1:")
        self.assertEqual(server.metrics()["rulecov_ready"], 1)
        server.process.terminate()
        eventually(lambda: server.metrics()["rulecov_ready"] == 0)
        self.output("score", DEMO, "--server", server.address)

    def test_a_killed_client_frees_its_work(self):
        server = self.enterContext(Server())
        self.start_hard_call(server).send_signal(signal.SIGKILL)
        eventually(lambda: server.metrics()[CALLS] == 0)
        self.assertEqual(server.metrics()[REPLY_MEMORY], 0)

    def test_a_small_call_passes_a_hard_one_on_one_thread(self):
        server = self.enterContext(Server("--threads=1"))
        client = self.start_hard_call(server)
        self.output("score", DEMO, "--server", server.address)
        self.assertIsNone(client.poll())

    def test_it_survives_a_hang_up_under_nohup(self):
        server = self.enterContext(Server(prefix=["nohup"]))
        server.process.send_signal(signal.SIGHUP)
        self.output("score", DEMO, "--server", f"dns:///{server.address}")

    def test_bad_flags(self):
        self.assert_fails(run(SERVER, "--listen=50051"), "is not HOST:PORT")
        self.assert_fails(run(SERVER, "--memory=1MiB"), "at least 64MiB")
        self.assert_fails(run(SERVER, "--backend=tpu"), "--backend", code=2)


class SecurityTest(TestCase):
    def certificate(self, name):
        """Self-signed, so it is also its own authority."""
        cert, key = self.folder / f"{name}.pem", self.folder / f"{name}.key"
        run(
            *("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"),
            *("-nodes", "-subj", f"/CN={name}", "-addext", f"subjectAltName=DNS:{name}"),
            *("-out", cert, "-keyout", key),
        ).check_returncode()
        return cert, key

    def test_listening_beyond_loopback_needs_authentication_or_a_flag(self):
        cert, key = self.certificate("scorer")
        for flags in ((), ("--tls-cert", cert, "--tls-key", key)):
            for address in ("0.0.0.0:0", "[::]:0", ":0"):
                result = run(SERVER, "--listen", address, "--exit-with-stdin", *flags, input="")
                self.assert_fails(result, "--allow-unauthenticated")

    def test_tokens(self):
        accepted = self.write("tokens", "\ufeff# team\r\nold-secret\r\n\r\n  new-secret\r\n")
        server = self.enterContext(Server("--token-file", accepted))
        info = ("info", "--server", server.address)
        self.assert_fails(rulecov(*info), "needs a bearer token")
        wrong = self.write("wrong", "new-secre")
        self.assert_fails(rulecov(*info, "--token-file", wrong), "not accepted")
        for token in ("old-secret", "new-secret\n"):
            self.output(*info, "--token-file", self.write("mine", token))
        empty = self.write("empty", "\n")
        self.assert_fails(run(SERVER, "--listen=127.0.0.1:0", "--token-file", empty), "no token")

    def test_mutual_tls(self):
        cert, key = self.certificate("scorer")
        mine, my_key = self.certificate("learner")
        other, other_key = self.certificate("stranger")
        server = self.enterContext(
            Server("--tls-cert", cert, "--tls-key", key, "--tls-client-ca", mine)
        )
        score = ("score", DEMO, "--server", server.address)
        trust = ("--tls-ca", cert, "--tls-server-name=scorer")
        identity = ("--tls-cert", mine, "--tls-key", my_key)
        self.assertEqual(self.output(*score, *trust, *identity), self.output("score", DEMO))
        refused = [
            subprocess.Popen([CLI, *score, *flags], stderr=subprocess.DEVNULL)
            for flags in (
                (),
                trust,
                (*trust, "--tls-cert", other, "--tls-key", other_key),
                ("--tls-ca", cert, "--tls-server-name=elsewhere", *identity),
                ("--tls-ca", other, "--tls-server-name=scorer", *identity),
            )
        ]
        self.assertEqual([client.wait() for client in refused], [1] * len(refused))

    def test_tls_without_client_certificates(self):
        cert, key = self.certificate("localhost")
        server = self.enterContext(Server("--tls-cert", cert, "--tls-key", key))
        address = server.address.replace("127.0.0.1", "localhost")
        self.output("score", DEMO, "--server", address, "--tls-ca", cert)


class ObservabilityTest(TestCase):
    def test_metrics_and_logs_count_calls_and_hold_no_secret(self):
        token = self.write("token", "secret-token")
        server = self.enterContext(Server("--token-file", token, "--log-level=debug"))
        task = self.task("secret(secret).", "pos(f(secret)).", "f(X):-secret(X). ?- secret(_).")
        score = ("score", task, "--server", server.address, "--token-file")
        self.output(*score, token)
        rulecov(*score, self.write("wrong", "secret-guess"))
        self.write("rules.pl", "f(X):-secret_too(X).")
        rulecov(*score, token)

        metrics = server.metrics()
        scored = (value for name, value in metrics.items() if "patterns_scored_total" in name)
        self.assertEqual(sum(scored), 2)
        for series in (
            'rulecov_requests_total{code="OK",method="Score"}',
            'rulecov_requests_total{code="INVALID_ARGUMENT",method="Score"}',
            'rulecov_refusals_total{reason="UNKNOWN_RELATION"}',
            'rulecov_refusals_total{reason="BAD_TOKEN"}',
            'rulecov_queue_seconds_count{method="Score"}',
            'rulecov_compute_seconds_count{method="Score"}',
            'rulecov_device_in_service{backend="cpu",device="0"}',
            "rulecov_datasets",
        ):
            self.assertEqual(metrics[series], 1, series)
        events = [json.loads(line) for line in server.log().splitlines()]
        self.assertIn("UNKNOWN_RELATION", [event.get("reason") for event in events])
        self.assertNotIn("secret", server.log() + "".join(metrics))
