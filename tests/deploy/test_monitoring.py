"""The alerts and the dashboard, against promtool and a Prometheus that scrapes the real server."""

import json
import re
import urllib.parse
from pathlib import Path

import support
from support import CHART, CLI, DEMO, SERVER, background, eventually, get, output, run

ALERTS = CHART / "monitoring/alerts.yml"
CASES = Path(__file__).with_name("alerts_test.yml")


class AlertsTest(support.TestCase):
    @classmethod
    def setUpClass(cls):
        support.need("promtool")

    def test_rules_are_valid(self):
        output("promtool", "check", "rules", "--lint-fatal", ALERTS)

    def test_each_alert_fires_only_when_it_should(self):
        output("promtool", "test", "rules", CASES)
        self.assertEqual(
            set(re.findall(r'alertname="(\w+)"', CASES.read_text())),
            set(re.findall(r"alert: (\w+)", ALERTS.read_text())),
        )


def api(path, **parameters):
    return json.loads(get(f"9090/api/v1/{path}?{urllib.parse.urlencode(parameters)}"))["data"]


def has_data(query):
    return any(series["value"][1] != "NaN" for series in api("query", query=query)["result"])


class ScrapeTest(support.TestCase):
    @classmethod
    def setUpClass(cls):
        support.need("prometheus", "promtool")
        support.isolate()
        super().setUpClass()
        tokens = cls.folder / "tokens"
        tokens.write_text("monitoring-test-token\n")
        cls.client = ["--server=127.0.0.1:50051", "--token-file", tokens]
        limits = ["--max-calls=2", "--memory=64MiB", "--cache=32MiB", "--backend=cpu"]
        cls.server = cls.enterClassContext(
            background(SERVER, "--metrics-listen=127.0.0.1:9464", "--token-file", tokens, *limits)
        )
        cls.start_prometheus()
        cls.use_the_server()

    @classmethod
    def start_prometheus(cls):
        config = {
            "global": {"scrape_interval": "250ms", "evaluation_interval": "250ms"},
            "rule_files": [str(ALERTS)],
            "scrape_configs": [
                {"job_name": "rulecov", "static_configs": [{"targets": ["127.0.0.1:9464"]}]}
            ],
        }
        (cls.folder / "prometheus.yml").write_text(json.dumps(config))
        prometheus = cls.enterClassContext(
            background(
                "prometheus",
                f"--config.file={cls.folder / 'prometheus.yml'}",
                f"--storage.tsdb.path={cls.folder / 'series'}",
                "--web.listen-address=127.0.0.1:9090",
            )
        )
        eventually(lambda: "Server is ready" in prometheus.log(), prometheus.log)
        eventually(lambda: has_data("rulecov_ready == 1"), cls.server.log)

    @classmethod
    def use_the_server(cls):
        """Some series exist only after the first refusal of their kind."""
        large = cls.folder / "large.tsv"
        large.write_text("".join(f"{row:0400}x\n" for row in range(50_000)))
        upload = ["upload", "--facts", large, "--no-header", "--retry-for=0"]
        load = ["load", DEMO, "--clients=16", "--duration=0.5"]
        cls.repeat_until_refused(".*MEMORY.*", *upload, *cls.client)
        cls.repeat_until_refused("BAD_TOKEN", "info", cls.client[0])
        cls.repeat_until_refused("OVERLOADED", *load, *cls.client)

    @staticmethod
    def repeat_until_refused(reason, *arguments):
        refusals = f'rate(rulecov_refusals_total{{reason=~"{reason}"}}[5m])'
        eventually(lambda: run(CLI, *arguments) and has_data(refusals), lambda: f"no {reason}")

    def test_metrics_follow_the_conventions(self):
        output("promtool", "check", "metrics", input=get("9464/metrics"))

    def test_each_query_of_the_dashboard_has_data(self):
        dashboard = json.loads((CHART / "monitoring/dashboard.json").read_text())
        variables = {"$__rate_interval": "5m"}
        for variable in dashboard["templating"]["list"][1:]:
            series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
            values = api(f"label/{label}/values", **{"match[]": self.fill(series, variables)})
            (variables[f"${variable['name']}"],) = values
        for target in (target for panel in dashboard["panels"] for target in panel["targets"]):
            query = self.fill(target["expr"], variables)
            with self.subTest(query):
                self.assertTrue(has_data(query))
                labels = api("query", query=query)["result"][0]["metric"].keys()
                self.assertLessEqual(set(re.findall(r"{{(\w+)}}", target["legendFormat"])), labels)

    @staticmethod
    def fill(query, variables):
        return re.sub(r"\$\w+", lambda found: variables[found[0]], query)

    def test_each_selector_of_the_alerts_finds_a_series(self):
        # No request makes a sound server fail, so any code stands in for those of its faults.
        text = ALERTS.read_text().replace("INTERNAL|UNKNOWN|DATA_LOSS", ".+")
        selectors = set(re.findall(r"\w+\{job.*?\}", text))
        self.assertGreater(len(selectors), 10)
        self.assertEqual([selector for selector in selectors if not has_data(selector)], [])

    def test_stopping_the_server_raises_the_alert(self):
        unavailable = 'ALERTS{alertname="RulecovUnavailable"}'
        self.assertEqual({rule["health"] for rule in api("rules")["groups"][0]["rules"]}, {"ok"})
        self.assertFalse(has_data(unavailable))
        self.server.terminate()  # This test is the last by name.
        eventually(lambda: has_data(unavailable))
