"""The tool battery against a scripted agent, healthy and with each planted fault. In virtual time."""

from pathlib import Path
from tempfile import TemporaryDirectory

from simulator.logs import keep_logs_quiet
from tests.support.batteries import findings_of
from tests.support.tool_agent import FAULTS, SCENARIOS, run_tool_battery


def main() -> None:
    keep_logs_quiet()
    print("| Scenario | Fault | Verdict | The findings are as expected |\n|---|---|---|---|")
    for name, fault, finding in (*((each, None, "") for each in SCENARIOS), *FAULTS):
        with TemporaryDirectory() as folder:
            result = run_tool_battery(Path(folder), name, fault)
        is_right = finding in findings_of(result) if fault else not findings_of(result)
        print(f"| {name} | {fault or 'none'} | {result.verdict} | {'yes' if is_right else findings_of(result)} |")


if __name__ == "__main__":
    main()
