from senter_proxy.cli import app

app(prog_name="senter-proxy")
