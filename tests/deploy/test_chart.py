"""What the chart renders, and the real server run just as it says."""

import base64
import json
import os
import re
import shutil
from pathlib import Path
from unittest import mock

import support
from support import CHART, CLI, DEMO_COUNTS, SERVER, eventually, only, output, render, run

HOST = "demo-rulecov.lab.svc.cluster.local"
GPU_VALUES = f"--values={CHART / 'values-gpu.yaml'}"


class ValuesTest(support.TestCase):
    @classmethod
    def setUpClass(cls):
        support.need("helm", modules=["yaml"])

    def test_lint(self):
        output("helm", "lint", "--strict", CHART)
        output("helm", "lint", "--strict", CHART, GPU_VALUES)

    def test_chart_has_the_version_of_the_server(self):
        version = output(SERVER, "--version").strip()
        pod = only(render(), "Deployment")["spec"]["template"]["spec"]
        self.assertEqual(pod["containers"][0]["image"], f"rulecov:{version}")

    def test_refuses_unsafe_and_mistyped_values(self):
        for values, message in {
            "auth.tokens.enabled=false": "auth.allowUnauthenticated to serve anyone",
            "auth.allowUnauthenticated=true": "needs auth.tokens.enabled=false",
            "auth.clientCaSecret=ca,tls.enabled=false": "needs tls.enabled",
            "auth.token.enabled=true": "token",
            "replicaCount=3": "replicaCount",
            "resources.limits.memory=null": "memory",
            "resources.limits.memory=512m": "memory",
            r"resources.limits.nvidia\.com/gpu=0.5": "gpu",
            r"resources.limits.nvidia\.com/gpu=1": "idle",
            "server.backend=cuda": "needs nvidia.com/gpu",
            "autoscaling.enabled=true,autoscaling.cpuPercent=0": "autoscaling needs",
        }.items():
            with self.subTest(values):
                self.assert_fails(run("helm", "template", CHART, "--set", values), message)

    def test_empty_list_of_peers_admits_nobody(self):
        policy = only(render("--set-json=networkPolicy.clients=[]"), "NetworkPolicy")["spec"]
        self.assertEqual([rule["ports"][0]["port"] for rule in policy["ingress"]], [9464])
        self.assertEqual(policy["policyTypes"], ["Ingress", "Egress"])

    def test_selectors_and_ports_find_the_pods(self):
        objects = render(
            "--set=monitoring.serviceMonitor=true", r"--set=podLabels.app\.kubernetes\.io/name=x"
        )
        pod, service = only(objects, "Deployment")["spec"]["template"], only(objects, "Service")
        policy = only(objects, "NetworkPolicy")["spec"]
        monitor = only(objects, "ServiceMonitor")["spec"]
        for selector, target in (
            (service["spec"]["selector"], pod),
            (policy["podSelector"]["matchLabels"], pod),
            (only(objects, "PodDisruptionBudget")["spec"]["selector"]["matchLabels"], pod),
            (monitor["selector"]["matchLabels"], service),
        ):
            self.assertLessEqual(selector.items(), target["metadata"]["labels"].items())
        ports = {p["name"]: p["containerPort"] for p in pod["spec"]["containers"][0]["ports"]}
        served = {p["name"]: ports[p["targetPort"]] for p in service["spec"]["ports"]}
        self.assertEqual(served, {p["name"]: p["port"] for p in service["spec"]["ports"]})
        self.assertEqual([r["ports"][0]["port"] for r in policy["ingress"]], [*served.values()])
        self.assertIn(monitor["endpoints"][0]["port"], served)

    def test_monitoring_files_arrive_whole_and_narrowed_to_the_release(self):
        objects = render("--set=monitoring.alerts=true,monitoring.dashboard=true")
        self.assertEqual(
            only(objects, "ConfigMap")["data"]["rulecov.json"],
            (CHART / "monitoring/dashboard.json").read_text(),
        )
        (group,) = only(objects, "PrometheusRule")["spec"]["groups"]
        for rule in group["rules"]:
            for labels in re.findall(r"\b(?:up|rulecov_\w+)(\{.*?\})?", rule["expr"]):
                self.assertIn('job="demo-rulecov",namespace="lab"', labels)


class PodTest(support.TestCase):
    """Stands in for the kubelet: mounts the secrets, starts the container's command, probes it."""

    @classmethod
    def setUpClass(cls):
        support.need("helm", "grpcurl", "openssl", modules=["yaml"])
        support.isolate()
        super().setUpClass()
        output("mount", "-t", "tmpfs", "tmpfs", "/run")

    def start(self, *flags, own_secrets=None):
        objects = render(*flags)
        self.secrets = {
            found["metadata"]["name"]: {k: base64.b64decode(v) for k, v in found["data"].items()}
            for found in objects
            if found["kind"] == "Secret"
        } | (own_secrets or {})
        self.pod = only(objects, "Deployment")["spec"]["template"]["spec"]
        (self.container,) = self.pod["containers"]
        self.ports = {port["name"]: port["containerPort"] for port in self.container["ports"]}
        self.target = f"--server=127.0.0.1:{self.ports['grpc']}"
        self.mount_secrets()
        self.server = self.enterContext(support.background(SERVER, *self.container["args"]))
        eventually(lambda: self.server.poll() is not None or self.probe("startupProbe"))

    def mount_secrets(self):
        volumes = {volume["name"]: volume["secret"] for volume in self.pod.get("volumes", [])}
        for mount in self.container.get("volumeMounts", []):
            folder, volume = Path(mount["mountPath"]), volumes[mount["name"]]
            self.assertTrue(folder.is_relative_to("/run"))
            folder.mkdir(parents=True)
            self.addCleanup(shutil.rmtree, folder)
            for item in volume["items"]:
                (folder / item["path"]).write_bytes(self.secrets[volume["secretName"]][item["key"]])

    def probe(self, name):
        probe = self.container[name]
        request = json.dumps({"service": probe["grpc"]["service"]})
        flags = ["-plaintext", "-max-time", probe["timeoutSeconds"], "-d", request]
        address = f"127.0.0.1:{probe['grpc']['port']}"
        return '"SERVING"' in run("grpcurl", *flags, address, "grpc.health.v1.Health/Check").stdout

    def copy_of(self, secret, key):
        (self.folder / key).write_bytes(self.secrets[secret][key])
        return self.folder / key

    def tls_flags(self, name=HOST):
        return ["--tls-ca", self.copy_of("demo-rulecov-tls", "ca.crt"), "--tls-server-name", name]

    def assert_serves(self, *flags):
        self.assertTrue(self.probe("readinessProbe"), self.server.log())
        self.assertTrue(self.probe("livenessProbe"))
        self.assertEqual(support.demo_counts(CLI, self.target, *flags), DEMO_COUNTS)

    def assert_turned_away(self, *flags):
        result = run(CLI, "info", self.target, "--retry-for=0.3", *flags)
        self.assertEqual(result.returncode, 1, result.stdout + result.stderr)

    def test_defaults_need_tls_and_the_token_and_drain_in_time(self):
        self.start()
        token = ["--token-file", self.copy_of("demo-rulecov-tokens", "tokens")]
        for name in (HOST, "demo-rulecov", "localhost"):
            self.assert_serves(*token, *self.tls_flags(name))
        self.assert_turned_away(*self.tls_flags())
        self.assert_turned_away(*token)
        self.assertIn("rulecov_ready 1", support.get(f"{self.ports['metrics']}/metrics"))

        self.server.terminate()
        eventually(lambda: not self.probe("readinessProbe"))
        self.assertTrue(self.probe("livenessProbe"))
        self.assertEqual(
            support.demo_counts(CLI, self.target, *token, *self.tls_flags()), DEMO_COUNTS
        )
        self.assertEqual(self.server.wait(self.pod["terminationGracePeriodSeconds"]), 0)
        self.assertNotIn(token[1].read_text().strip(), self.server.log())

    def test_mutual_tls_with_own_secrets(self):
        certificate, key = support.make_certificate(self.folder, "server")
        client, client_key = support.make_certificate(self.folder, "learner")
        self.start(
            "--set=auth.tokens.enabled=false,auth.clientCaSecret=ca,tls.existingSecret=own",
            own_secrets={
                "ca": {"ca.crt": client.read_bytes()},
                "own": {"tls.crt": certificate.read_bytes(), "tls.key": key.read_bytes()},
            },
        )
        self.assertEqual(self.secrets.keys(), {"ca", "own"})
        trust = ["--tls-ca", certificate, "--tls-server-name=server"]
        self.assert_serves(*trust, "--tls-cert", client, "--tls-key", client_key)
        self.assert_turned_away(*trust)

    def test_open_on_request(self):
        self.start(
            "--set=auth.tokens.enabled=false,auth.allowUnauthenticated=true,tls.enabled=false",
            "--set=server.extraArgs={--cache=8MiB}",
        )
        self.assert_serves()

    @mock.patch.dict(os.environ, CUDA_VISIBLE_DEVICES="")
    def test_gpu_values_fail_without_a_gpu(self):
        self.start(GPU_VALUES)
        self.assertEqual(self.server.poll(), 1)
        self.assertIn("the cuda back end", self.server.log())

    def test_gpu_values_serve_with_the_back_end_left_to_the_server(self):
        self.start(GPU_VALUES, "--set=server.backend=auto")
        token = self.copy_of("demo-rulecov-tokens", "tokens")
        self.assert_serves("--token-file", token, *self.tls_flags())
