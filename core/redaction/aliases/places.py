"""Lists the contexts that identify a value, as patterns for before it, the value, and after it."""

from bootmedic.core.redaction.aliases.alias_map import UUID
from bootmedic.core.redaction.aliases.spelling import ASSIGNED

ID = f"(?:{UUID}|[0-9a-f]{{32}}|[0-9]{{12}})"
USER = r"[a-z](?:[\w.-]{0,62}[a-z0-9])?"
ROLE = "(?:bootstrap|master|control-plane|arbiter|worker|compute)"

_SLASH = r"(?:\\*/|%2f)"
_PROJECT = "[a-z][a-z0-9-]{4,28}[a-z0-9]"
_OWNERS = "account|owner|subscription|tenant|directory|project|client|object|principal|cluster"
_ID_OF = rf"""(?:{_OWNERS})(?:[_ -]?id)?(?:{ASSIGNED}| [\\"']{{0,4}})"""
_LOGIN_SERVER = r"(?:login\.microsoftonline\.[a-z]{2,3}|(?:sts|login|graph)\.windows\.net)"
_LABEL = "[a-z0-9][a-z0-9-]{1,61}[a-z0-9]"
# What follows a name that a customer chose under a cloud's own domain.
_CLOUDS_DOMAIN = (
    r"\.(?:(?:privatelink\.)?(?:blob|file|queue|table|dfs)\.core\.windows\.net|vault\.azure\.net"
    r"|[a-z0-9]+\.cloudapp\.azure\.com|s3(?:[.-][a-z0-9-]+){0,2}\.amazonaws\.com"
    r"|storage\.googleapis\.com)"
)
CLOUDS_LABELS = ("privatelink", "rhcos")  # in such a place, but nobody's own

HOME = rf"(?:(?:\b|%2f)(?:home|(?-i:Users)){_SLASH}|:\\+users\\+)"
USERS = (
    (HOME, USER, ""),
    ("accepted (?:publickey|password) for ", USER, " from "),
    (":user/", USER, ""),
)
# These are surely an account's, so that they are replaced wherever else they stand.
ACCOUNTS = (
    ("arn:aws[a-z-]*:[a-z0-9-]+:[a-z0-9-]*:", "[0-9]{12}", ""),
    ("", "[0-9]{12}", r"\.dkr\.ecr"),
    (_ID_OF, ID, ""),
    (f"(?:subscriptions|tenants|projects|{_LOGIN_SERVER}){_SLASH}", ID, ""),
    ("projects/", _PROJECT, "/(?:zones|regions|global)/"),
    ("@", _PROJECT, r"\.iam\.gserviceaccount"),
    ("", "[a-z0-9]{26}", r"\.[a-z0-9]{1,4}\.internal\.cloudapp\.net"),  # an Azure network's own
)
# These may also be a namespace, or a word.
LIKELY_ACCOUNTS = (
    ("resourcegroups/", r"[\w.-]{0,89}\w", ""),
    (f"(?:projects/|project[_-]?id{ASSIGNED})", _PROJECT, ""),
    ("projects/", "[0-9]{6,}", ""),
    ("", _LABEL, _CLOUDS_DOMAIN),
    ("(?:storageaccounts|keyvault/vaults)/", _LABEL, ""),
)
