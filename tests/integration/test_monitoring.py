"""The alerts and the dashboard, against a real Prometheus that scrapes the operator."""

import json
import re
from urllib.parse import urlencode

import pytest
import yaml
from played_nodes import play_agents

from hack.cluster import ROOT, Process, chart, eventually, free_port, tool
from hack.cluster.objects import bgp_neighbor, load_balancer
from hack.cluster.operator import http_get

from chart_helpers import exercise, rendered, values
from helpers import add_nodes, wait_equal

JOB = "any-job-name"
METRIC = re.compile(r"\b(?:lb_operator|leader_election|controller_runtime|workqueue|rest_client|process)_\w+")


def rules(*settings):
    return rendered("PrometheusRule", "metrics.prometheusRule.enabled=true", *settings)["spec"]


def alerts(*settings):
    return [alert for group in rules(*settings)["groups"] for alert in group["rules"]]


def dashboard_queries():
    dashboard = json.loads(
        rendered("ConfigMap", "metrics.dashboard.enabled=true")["data"]["lb-operator.json"]
    )
    queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    return [query.replace("$job", JOB).replace("$__rate_interval", "1m") for query in queries]


class Prometheus:
    def __init__(self, folder, target):
        self.port = free_port()
        (folder / "rules.yaml").write_text(yaml.safe_dump(rules()))
        config = {
            "global": {"scrape_interval": "250ms", "evaluation_interval": "250ms"},
            "rule_files": ["rules.yaml"],
            "scrape_configs": [
                {"job_name": JOB, "honor_labels": True, "static_configs": [{"targets": [target]}]}
            ],
        }
        (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
        command = [tool("prometheus"), f"--web.listen-address=127.0.0.1:{self.port}"]
        self.process = Process(command, folder / "prometheus.log")

    def get(self, path, **parameters):
        status, body = http_get(self.port, f"/api/v1/{path}?{urlencode(parameters)}")
        assert status == 200, body
        return json.loads(body)["data"]

    def query(self, expression):
        return self.get("query", query=expression)["result"]


@pytest.fixture
def prometheus(api, start_operator, tmp_path):
    agent = values("agent.enabled=true", "agent.allowedRanges={198.51.100.0/24}")
    chart.install_access(api, *agent)
    operator = start_operator("--leader-elect", *chart.operator_flags(*agent))
    server = Prometheus(tmp_path, f"127.0.0.1:{operator.metrics_port}")
    yield server
    server.process.kill()


def test_every_query_works_on_what_the_operator_exports(api, prometheus):
    exercise(api)
    expressions = [alert["expr"] for alert in alerts()]

    def quiet():
        [group] = prometheus.get("rules")["groups"]
        return [(rule["health"], rule["state"]) for rule in group["rules"]] == [("ok", "inactive")] * len(
            expressions
        )

    eventually(quiet, "every alert to be evaluated, and none to be pending")

    # No kubelet runs here, so neither its proxy nor its agent ever starts.
    add_nodes(api, "edge-3")
    floating = {"floating": {"vips": ["198.51.100.200"]}}
    api.apply(load_balancer("web/down", proxy={"type": "traefik"}, providers=floating, names=["edge-3"]))
    wait_equal(
        lambda: {one["labels"]["alertname"] for one in prometheus.get("alerts")["alerts"]},
        {"LbOperatorNoServingProxy", "LbOperatorAddressNotHeld"},
    )

    # The other series need a holder, a range for Services and a BGP session.
    routed = {"announce": "BGP", "vips": ["198.51.100.201"], "services": {"addresses": ["198.51.100.208/28"]}}
    add_nodes(api, "edge-4")
    api.apply(bgp_neighbor("router", address="198.51.100.1", localASN=64512))
    api.apply(load_balancer("web/routed", providers={"floating": routed}, names=["edge-4"]))

    def held():
        play_agents(api)
        return prometheus.query('lb_operator_floating_address_holder{name="routed"}')

    eventually(held, "a holder")
    for metric in sorted(set(METRIC.findall(" ".join(expressions + dashboard_queries())))):
        eventually(lambda metric=metric: prometheus.query(metric), f"a series of {metric}")
    for query in dashboard_queries():
        # No Traefik runs here, so Prometheus only parses the queries of its metrics.
        eventually(lambda query=query: prometheus.query(query) or "traefik_" in query, f"data for {query}")


def test_every_alert_links_to_its_runbook():
    headings = re.findall(r"^### (\w+)$", (ROOT / "docs/operations.md").read_text(), re.MULTILINE)
    for alert in alerts("metrics.prometheusRule.runbookUrl=https://wiki.example/lb"):
        assert alert["alert"] in headings
        assert alert["annotations"]["runbook_url"] == f"https://wiki.example/lb#{alert['alert'].lower()}"


def test_the_service_monitor_leads_to_the_pods_metrics_port():
    monitor = rendered("ServiceMonitor", "metrics.serviceMonitor.enabled=true")["spec"]
    service, pod = rendered("Service"), rendered("Deployment")["spec"]["template"]
    [endpoint], [port] = monitor["endpoints"], service["spec"]["ports"]
    assert monitor["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert service["spec"]["selector"].items() <= pod["metadata"]["labels"].items()
    assert (endpoint["port"], endpoint["honorLabels"]) == (port["name"], True)
    assert port["targetPort"] in [one["name"] for one in pod["spec"]["containers"][0]["ports"]]
