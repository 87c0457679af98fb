"""What the service makes of a request, with no service."""

from simulator.service.planning import plan_from
from simulator.spec.config import load_config
from simulator.spec.document import Document
from simulator.spec.run_request import RunRequest


def plan_of_request(body, config_file=None):
    document = Document(body)
    return plan_from(document.parse(RunRequest), document, load_config(config_file))
