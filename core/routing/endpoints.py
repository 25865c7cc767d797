"""Checks the health of the cluster's API, machine config server and ingress."""

from contextlib import closing
from dataclasses import replace

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import reason
from bootmedic.core.model.cluster import Cluster, DirectoryKind
from bootmedic.core.model.observation import Endpoint, State
from bootmedic.core.model.progress import Outcome, Phase, Progress
from bootmedic.core.net.http import send_request
from bootmedic.core.net.tls import TlsStream, unverified_context
from bootmedic.core.routing.manager import ConnectionManager
from bootmedic.core.wording import host_port

API, MACHINE_CONFIG, INGRESS = "API", "Machine config", "Ingress"

# Never /config on 22623: it returns the pull secret.
_HEALTH_PATHS = {API: "/readyz", MACHINE_CONFIG: "/healthz", INGRESS: "/"}
_EXCUSED_SECONDS = 0.5  # nobody should wait long for an answer that is not expected
_INTERNAL = "the cluster is published only inside its own network"
_NO_RECORD = "with userProvisionedDNS, the install needs no record for it"


def endpoints_of(cluster: Cluster, progress: Progress) -> tuple[Endpoint, ...]:
    if not cluster.domain or progress.outcome is Outcome.DESTROYED:
        return ()
    unnamed = _NO_RECORD if cluster.user_provisioned_dns and not progress.passed(Phase.DONE) else ""
    early = progress.outcome is not Outcome.UNKNOWN and not progress.passed(Phase.INFRASTRUCTURE)
    unbuilt = early or cluster.kind is DirectoryKind.UNPROVISIONED
    both = "the install has not got that far" if unbuilt else unnamed
    api = _INTERNAL if cluster.internal else both
    late = "" if progress.passed(Phase.OPERATORS) else "it starts late in the install"
    ingress = _INTERNAL if cluster.internal_ingress else both or late
    return (
        Endpoint(API, f"api.{cluster.domain}", 6443, excuse=api),
        Endpoint(
            MACHINE_CONFIG, f"api-int.{cluster.domain}", 22623, excuse="only nodes may reach it"
        ),
        Endpoint(INGRESS, f"console-openshift-console.apps.{cluster.domain}", 443, excuse=ingress),
    )


def check_endpoint(
    connections: ConnectionManager, endpoint: Endpoint, timeout: float, cancel: CancelToken
) -> Endpoint:
    patient = not endpoint.excuse or endpoint.name == API
    wait = timeout if patient else min(timeout, _EXCUSED_SECONDS)
    outcome = connections.open_service(endpoint.address, endpoint.port, wait, cancel)
    if outcome.stream is None or outcome.winner is None:
        direct = outcome.attempts[0]
        return replace(endpoint, seen_from=None, state=direct.state, detail=direct.detail)
    seen_from = outcome.winner.route[-1] if outcome.winner.route else None
    try:
        with closing(outcome.stream) as stream, cancel.on_cancel(stream.close):
            tls = TlsStream(stream, unverified_context(), endpoint.address, timeout)
            host = host_port(endpoint.address, endpoint.port).removesuffix(":443")
            status = send_request(tls, "GET", host, _HEALTH_PATHS[endpoint.name]).status
        state, detail = State.OK if status < 500 else State.OPEN, f"answers with HTTP {status}"
    except TimeoutError:
        state, detail = State.NO_BANNER, f"connected, then silent for {timeout:g} s"
    except OSError as error:
        cancel.check()
        words = getattr(error, "reason", None) or reason(error)
        state, detail = (
            State.RESET,
            f"connected, but HTTPS failed ({words.lower().replace('_', ' ')})",
        )
    return replace(endpoint, seen_from=seen_from, state=state, detail=detail)
