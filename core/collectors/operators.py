"""Writes the operators' failing conditions as the installer would log them, for the log rules."""

from collections.abc import Iterator

from bootmedic.core.collectors.facts import Fact
from bootmedic.core.collectors.fetched_logs import fetched_log
from bootmedic.core.collectors.kube_report import kube_report
from bootmedic.core.collectors.protocol import FileContext
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.model.kube import KubeReport
from bootmedic.core.model.logs import LogKind


def status_log(report: KubeReport | None) -> bytes:
    operators = filter(None, (*report.operators, report.version) if report else ())
    return "".join(f"{o.line(c)}\n" for o in operators for c in o.failing).encode()


def collect(context: FileContext, cancel: CancelToken) -> Iterator[Fact]:
    content = status_log(kube_report(context.facts))
    return fetched_log(context, None, "operators", LogKind.STATUS, content)
