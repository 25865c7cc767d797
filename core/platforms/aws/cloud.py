"""One cluster's place in an AWS account."""

from collections.abc import Callable

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.model.cloud import CloudFacts
from bootmedic.core.model.cluster import Cluster
from bootmedic.core.platforms.api.protocol import Access, CloudError, Hints
from bootmedic.core.platforms.aws.asker import SurveyContext
from bootmedic.core.platforms.aws.changes import AwsChanges
from bootmedic.core.platforms.aws.client import Client
from bootmedic.core.platforms.aws.errors import Refused
from bootmedic.core.platforms.aws.machines import searches
from bootmedic.core.platforms.aws.marks import Marks
from bootmedic.core.platforms.aws.survey import Survey


class AwsCloud:
    def __init__(self, cluster: Cluster, access: Access) -> None:
        self._marks = Marks.of(cluster)
        self._internal = cluster.internal
        self.client = Client(cluster, access)
        self.changes = AwsChanges(self.client, self._marks)

    def survey(
        self, hints: Hints, found_machines: Callable[[CloudFacts], object], cancel: CancelToken
    ) -> CloudFacts:
        if not searches(self._marks, hints):
            raise CloudError(
                "The files name nothing by which to find the cluster in AWS.",
                "Open the install directory that holds metadata.json.",
            )
        self.client.login.renew(cancel)
        place = f"in {self.client.region} ({self.client.login.source})"
        with cancel.scope() as scope:  # a failure calls off whatever is still under way
            ask = SurveyContext(self.client, self._marks, scope)
            return Survey(ask, hints, place, self._internal).finish(found_machines)

    def console(self, machine_id: str, cancel: CancelToken) -> str:
        def read(**options: bool) -> str:
            answer = self.client.call(
                "ec2", "GetConsoleOutput", cancel, InstanceId=machine_id, **options
            )
            return str(answer.get("Output") or "")

        self.client.login.renew(cancel)
        try:
            return read(Latest=True)
        except Refused as error:
            if error.code != "UnsupportedOperation":
                raise
        return read()  # only Nitro instances have the latest; others, what was kept at boot

    def secrets(self) -> list[str]:
        return sorted(self.client.login.secrets)
