import sys

import httpx
from support import free_port, serving


def test_ui_takes_orders_from_its_own_pages_only(empty_workspace):
    port = free_port()
    own, command = f"http://127.0.0.1:{port}", [sys.executable, "-m", "lungsig", "-C", empty_workspace, "ui"]

    def create(origin):
        address = f"{own}/ajax-api/2.0/mlflow/experiments/create"
        return httpx.post(address, json={"name": origin}, headers={"origin": origin}, trust_env=False, timeout=60)

    with serving([*command, "--port", str(port)], f"{own}/health"):
        assert create("http://localhost:8888").status_code == 403
        assert create(own).status_code == 200
