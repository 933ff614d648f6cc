"""The chart, installed by Helm on a real kube-apiserver. There are no nodes, so no pod runs."""

import json
import os
import secrets
from pathlib import Path

import support
from support import CHART, background, only, output, render, run

APPLY = ("kubectl", "apply", "--dry-run=server", "--warnings-as-errors", "--filename=-")
VARIANTS = {
    "cpu": [],
    "gpu": [f"--values={CHART / 'values-gpu.yaml'}", "--set=runtimeClassName=nvidia"],
    "open": ["--set=auth.tokens.enabled=false,auth.allowUnauthenticated=true,tls.enabled=false"],
    "everything": [
        "--set=autoscaling.enabled=true,autoscaling.queueDepth=4,monitoring.dashboard=true",
        "--set=auth.clientCaSecret=ca,auth.tokens.existingSecret=own,tls.existingSecret=own",
        "--set=image.pullSecrets={pull},nodeSelector.pool=big,podAnnotations.a=b,podLabels.c=d",
        "--set=disruptionBudget.maxUnavailable=25%,resources.requests.cpu=500m",
        "--set-json=networkPolicy.clients=[],networkPolicy.scrapers=[]",
    ],
}


def as_list(objects):
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})


def pod_of(objects):
    """Pod security only warns about a deployment, but refuses a pod."""
    pod = only(objects, "Deployment")["spec"]["template"]
    return pod | {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "pod"}}


class Cluster(support.TestCase):
    @classmethod
    def setUpClass(cls):
        support.need("etcd", "helm", "kube-apiserver", "kubectl", "openssl", modules=["yaml"])
        support.isolate()
        super().setUpClass()
        server = cls.start_api_server()
        support.eventually(
            lambda: run("kubectl", "get", "--raw=/readyz").stdout == "ok", server.log
        )
        output("kubectl", "create", "namespace", "lab")
        levels = (f"pod-security.kubernetes.io/{mode}=restricted" for mode in ("enforce", "warn"))
        output("kubectl", "label", "namespace", "lab", *levels)
        output("kubectl", "create", "serviceaccount", "default")

    @classmethod
    def start_api_server(cls):
        token = secrets.token_hex()
        (cls.folder / "users.csv").write_text(f"{token},admin,admin,system:masters\n")
        _, key = support.make_certificate(cls.folder, "accounts")
        cluster = {
            "server": "https://127.0.0.1:6443",
            "certificate-authority": str(cls.folder / "apiserver.crt"),
        }
        context = {"cluster": "test", "user": "test", "namespace": "lab"}
        config = {
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": context}],
            "current-context": "test",
        }
        (cls.folder / "config").write_text(json.dumps(config))
        os.environ.update(KUBECONFIG=str(cls.folder / "config"), HOME=str(cls.folder))
        cls.enterClassContext(
            background("etcd", "--data-dir", cls.folder / "etcd", "--unsafe-no-fsync")
        )
        return cls.enterClassContext(
            background(
                "kube-apiserver",
                "--etcd-servers=http://127.0.0.1:2379",
                "--bind-address=127.0.0.1",
                "--advertise-address=127.0.0.1",
                "--endpoint-reconciler-type=none",
                "--service-cluster-ip-range=10.96.0.0/24",
                f"--cert-dir={cls.folder}",
                f"--token-auth-file={cls.folder / 'users.csv'}",
                "--service-account-issuer=test",
                f"--service-account-key-file={key}",
                f"--service-account-signing-key-file={key}",
            )
        )


class ApiServerTest(Cluster):
    def test_accepts_each_variant_under_restricted_pod_security(self):
        nvidia = {"kind": "RuntimeClass", "metadata": {"name": "nvidia"}, "handler": "nvidia"}
        nvidia["apiVersion"] = "node.k8s.io/v1"
        output("kubectl", "create", "--filename=-", input=json.dumps(nvidia))
        for name, flags in VARIANTS.items():
            with self.subTest(name):
                objects = render(*flags)
                output(*APPLY, input=as_list([*objects, pod_of(objects)]))

    def test_accepts_the_client_pod_of_the_manual(self):
        page = (support.ROOT / "docs/kubernetes.md").read_text()
        output(*APPLY, input=page.split("```yaml")[1].split("```")[0])

    def test_would_catch_a_faulty_chart(self):
        sound = json.dumps(pod_of(render()))
        for right, wrong, message in (
            ('"readinessProbe"', '"readynessProbe"', "unknown field"),
            ('"runAsNonRoot": true', '"runAsNonRoot": false', "violates PodSecurity"),
            ('"port": 50052', '"port": "health"', "cannot unmarshal"),
        ):
            with self.subTest(wrong):
                self.assert_fails(run(*APPLY, input=sound.replace(right, wrong)), message)

    def test_upgrade_keeps_the_credentials_and_each_install_makes_its_own(self):
        def credentials():
            names = ("kept-rulecov-tokens", "kept-rulecov-tls")
            found = json.loads(output("kubectl", "get", "secret", *names, "--output=json"))
            return {key: value for item in found["items"] for key, value in item["data"].items()}

        output("helm", "install", "kept", CHART)
        first = credentials()
        output("helm", "upgrade", "kept", CHART, *VARIANTS["gpu"])
        self.assertEqual(credentials(), first)
        renamed = run("helm", "upgrade", "kept", CHART, "--set=tls.extraNames={rulecov.example}")
        self.assert_fails(renamed, "was made for other names")
        output("helm", "uninstall", "kept")
        output("helm", "install", "kept", CHART)
        self.assertFalse(credentials().items() & first.items())


def definition(plural, kind, spec):
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.monitoring.coreos.com"},
        "spec": {
            "group": "monitoring.coreos.com",
            "scope": "Namespaced",
            "names": {"plural": plural, "kind": kind},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }


def stored(kind, *flags):
    return json.loads(output("kubectl", "get", kind, "--output=json", *flags))["items"]


class OperatorTest(Cluster):
    """Stands in for the Prometheus Operator: reads its two objects from the cluster, uses them."""

    VALUES = "--set=monitoring.serviceMonitor=true,monitoring.alerts=true,monitoring.labels.a=b"

    @classmethod
    def setUpClass(cls):
        support.need("promtool")
        super().setUpClass()
        import yaml

        schemas = yaml.safe_load(Path(__file__).with_name("operator_schemas.yml").read_text())
        definitions = [definition(plural, **schema) for plural, schema in schemas.items()]
        output("kubectl", "create", "--filename=-", input=as_list(definitions))
        output("kubectl", "wait", "--for=condition=Established", "--all", "crd")
        output("helm", "install", "watched", CHART, cls.VALUES, "--set=monitoring.interval=45s")
        output("helm", "install", "other", CHART)

    def test_fields_are_known(self):
        sound = as_list(render(self.VALUES))
        self.assertRegex(output(*APPLY, input=sound), r"(?s)prometheusrule\..*servicemonitor\.")
        for right, wrong, message in (
            ('"interval"', '"period"', "unknown field"),
            ('"for": "2m"', '"for": "2 minutes"', "should match"),
        ):
            with self.subTest(wrong):
                self.assert_fails(run(*APPLY, input=sound.replace(right, wrong)), message)

    def test_monitor_leads_to_the_metrics_of_its_release_alone(self):
        def matching(kind, labels):
            return stored(kind, "--selector", ",".join(map("=".join, labels.items())))

        (monitor,) = matching("servicemonitor", {"a": "b"})
        (endpoint,) = monitor["spec"]["endpoints"]
        self.assertEqual((endpoint["path"], endpoint["interval"]), ("/metrics", "45s"))
        (service,) = matching("service", monitor["spec"]["selector"]["matchLabels"])
        self.assertEqual(service["metadata"]["name"], "watched-rulecov")
        targets = {port["name"]: port["targetPort"] for port in service["spec"]["ports"]}
        (deployment,) = matching("deployment", service["spec"]["selector"])
        (container,) = deployment["spec"]["template"]["spec"]["containers"]
        ports = {port["name"]: port["containerPort"] for port in container["ports"]}
        port = ports[targets[endpoint["port"]]]
        self.assertRegex(" ".join(container["args"]), rf"--metrics-listen=\S*:{port}\b")

    def test_alerts_load_and_watch_their_release_alone(self):
        (rules,) = stored("prometheusrule", "--selector=a=b")
        (self.folder / "rules.yml").write_text(json.dumps(rules["spec"]))
        checked = output("promtool", "check", "rules", "--lint-fatal", self.folder / "rules.yml")
        alerts = (CHART / "monitoring/alerts.yml").read_text().count("- alert:")
        self.assertIn(f"{alerts} rules found", checked)

        # The operator names a target's job after its service. Neither release is ready.
        def series(name, release, value):
            labels = f'job="{release}-rulecov",namespace="lab"'
            return {"series": f"{name}{{{labels}}}", "values": f"{value}+0x5"}

        firing = 'count by (job) (ALERTS{alertname="RulecovUnavailable",alertstate="firing"})'
        expected = [{"labels": '{job="watched-rulecov"}', "value": 1}]
        case = {
            "interval": "1m",
            "input_series": [
                series("up", "watched", 1),
                series("rulecov_ready", "watched", 0),
                series("up", "other", 1),
                series("rulecov_ready", "other", 0),
            ],
            "promql_expr_test": [{"expr": firing, "eval_time": "4m", "exp_samples": expected}],
        }
        cases = self.folder / "cases.yml"
        cases.write_text(json.dumps({"rule_files": ["rules.yml"], "tests": [case]}))
        output("promtool", "test", "rules", cases)
