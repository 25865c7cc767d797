"""The made-up cloud's API, which answers with whatever a test has put into `PROVIDER.facts`."""

from bootmedic.core.platforms.api.protocol import Cloud


class Nimbus(Cloud):
    typed_fields = ()
    facts = None

    def __init__(self):
        self.inventory = self

    def profiles(self):
        return []

    def open(self, cluster, access):
        return self

    def survey(self, hints, found_machines, cancel):
        found_machines(self.facts)
        return self.facts

    def secrets(self):
        return []

    def account_ids(self, cancel):
        return {"account": "made up"}


PROVIDER = Nimbus()
