import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from rootfence_workers import node

CHECKOUT = Path(__file__).parents[2]


def test_the_compose_file_is_valid_and_publishes_only_the_dashboard():
    if shutil.which("docker-compose") is None:
        pytest.skip("docker-compose is not installed")
    command = ["docker-compose", "config", "--format=json"]
    environment = os.environ | {"RAY_AUTH_TOKEN": "only for this test"}
    config = json.loads(subprocess.check_output(command, cwd=CHECKOUT, env=environment))
    services = config["services"].values()
    ports = [port for service in services for port in service.get("ports", [])]
    assert [(port["host_ip"], port["target"]) for port in ports] == [("127.0.0.1", 8265)]
    for service in services:
        build = service["build"]
        assert "\nUSER rootfence\n" in Path(build["context"], build["dockerfile"]).read_text()
        assert service["healthcheck"]["test"]
        assert "RAY_AUTH_TOKEN" not in service["environment"]
        assert service["environment"]["RAY_AUTH_TOKEN_PATH"] == service["secrets"][0]["target"]


def test_a_node_does_not_start_without_a_token(monkeypatch, tmp_path):
    (tmp_path / "token").write_text("\n")
    monkeypatch.delenv("RAY_AUTH_TOKEN", raising=False)
    monkeypatch.setenv("RAY_AUTH_TOKEN_PATH", str(tmp_path / "token"))
    refused = CliRunner().invoke(node.command, ["head", "--head=127.0.0.1"])
    assert refused.exit_code == 2 and "needs the cluster's token" in refused.output
