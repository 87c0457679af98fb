"""What the service makes of a request, with no service."""

from simulator.service.planning import plan_from
from simulator.spec.config.config import load_config
from simulator.spec.config.run_request import RunRequest
from simulator.spec.loading.document import Document


def plan_of_request(body, config_file=None):
    document = Document(body)
    return plan_from(document.parse(RunRequest), document, load_config(config_file))
