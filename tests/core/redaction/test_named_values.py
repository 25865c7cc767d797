"""A secret that no file gave, known only by what announces it. § stands for the value."""

import json

import pytest

from bootmedic.core.redaction.redactor import MASK, Redactor
from bootmedic.core.redaction.stream import StreamRedactor

STAMP = "Jan 02 03:04:05 bootstrap sudo[7]: "
REDACTOR = Redactor()

FORMS = r"""
OS_PASSWORD=§
export BMC_PASS=§ && run
declare -x VCENTER_PWD="§"
ARM_ACCESS_KEY='§'
CLIENT_SECRET=§ next
adminPwd=§
psk=§
  psk: §
  - password: §
secret_access_key = §
{Server:vcenter.example.com Password:§ Datacenters:[dc1]}
map[ipmi_password:§]
map[X-Auth-Token:[§] Accept:[a]]
{u'password': u'§', u'user': u'me'}
{"credential":{"id":"a","secret":"§"}}
{:password => "§"}
password := "§"
      + admin_password                              = "§"
.password: was cty.StringVal("§"), but now null
<password>§</password>
<a:SecretAccessKey>§</a:SecretAccessKey>
auth_pass §
machine example.com login me password § account a
? Password [? for help] §
ready with credentials (init, §)
oc login -u kubeadmin -p § https://api.example.com:6443
az login --service-principal -u 1 -p='§' --tenant 2
COMMAND=/bin/podman login -u init -p § mirror.example.com
["podman", "login", "-u", "init", "-p", "§"]
./mirror-registry install --initPassword § -v
subscription-manager register --activationkey §
govc about -password §
sshpass -p § ssh core@192.0.2.1
ipmitool -I lanplus -H 192.0.2.1 -U root -P § power on
mysql -u root -p§ ironic
curl -k -u root:§ https://192.0.2.1/redfish
curl --proxy-user 'me:§' https://example.com
skopeo copy --dest-creds init:§ a b
htpasswd -bBc users.htpasswd me §
htpasswd -nb me §
openssl rsa -passin pass:§ -in a.key
echo -n § | cryptsetup luksOpen /dev/sda4 root -
echo '§' | podman login -u me --password-stdin example.com
HTTP_PROXY=http://bob@corp.example.com:§@proxy.example.com:3128
https_proxy=bob:§@proxy.example.com:3128
GOVC_URL=administrator@vsphere.local:§@vcenter.example.com
""".strip().splitlines()
VALUES = ["Zq8xW3vK", "Zq8;xW3,vK&9", "Zq8/xW3#vK?9", "Zq8@xW3!vK:9", "Zq8$xW3%vK+9=", "zqxwvkplm2"]


def cleaned(text):
    stream = StreamRedactor(REDACTOR)
    result = b"".join(stream.clean([text.encode()], lambda _: None))
    assert list(stream.leaks([result])) == []
    return result.decode()


@pytest.mark.parametrize("form", FORMS)
def test_the_whole_value_goes_and_nothing_else(form):
    for value in VALUES:
        line, expected = form.replace("§", value), form.replace("§", MASK)

        assert REDACTOR.text(line) == expected, value
        assert cleaned(f"{STAMP}{line}\n") == f"{STAMP}{expected}\n", value


@pytest.mark.parametrize("form", FORMS)
def test_also_within_a_loggers_string(form):
    result = cleaned(json.dumps({"msg": f"ran:\n{form.replace('§', VALUES[0])}\ndone"}))

    assert json.loads(result) == {"msg": f"ran:\n{form.replace('§', MASK)}\ndone"}


@pytest.mark.parametrize(
    ("form", "value"),
    [
        ("  password: §", "two small words"),
        ("password = §", "hunter"),
        ("oc login --password § -u me", "hunter"),
        ("password: >-\n  §\n\n  §\nuser: me", "Zq8 xW3"),
        ("Authorization: token §", "Zq8xW3vK"),
        ("Authorization: SharedKey §", "account:Zq8xW3vK="),
        ('http.Header{"Authorization":[]string{"Basic §"}}', "Zq8xW3vK"),
        ("Cookie: session=§", '"Zq8xW3vK"; other=Zq8'),
        ("me:§", "$apr1$abcdefgh$Zq8xW3vK9pLm"),
        ("yaml: unknown anchor '§' referenced", "Zq8xW3vK"),
        ('parse "http://bob:§": invalid port ":§" after host', "Zq8xW3vK"),
        ("00000040  §", "12 0d 5a 71 38 78 57 33  76 4b 12 0d 5a 71 38 78  |..Zq8xW3vK..Zq8x|"),
        ("00000050  §", "57 33" + " " * 45 + "|W3|"),
        ("00000040: §", "5a71 3878 5733 764b 5a71 3878 5733 764b  Zq8xW3vKZq8xW3vK"),
    ],
)
def test_other_forms(form, value):
    assert cleaned(form.replace("§", value)) == form.replace("§", MASK)


@pytest.mark.parametrize(
    "text",
    r"""
failed to get token: AADSTS7000215: Invalid client secret provided
failed to get secret: secrets "router-certs" not found
pullSecret: Invalid value: "": auths required
platform.vsphere.password: Required value: must specify the password
"Adding" secret="openshift-etcd/etcd-all-certs" pod="a"
  secret: router-certs-default
  password: null
  automountServiceAccountToken: false
password=$ADMIN_PASSWORD
TTY=pts/0 ; PWD=/var/home/core ; USER=root
--- PASS: TestWidgets (0.01s)
bypass=Yes9
--token-file /var/run/Token9 --password-stdin -u me
--token=/var/run/secrets/token
mkdir -p /opt/Manifests9; ssh -p 2222 core@192.0.2.20
podman run -p 8080:80 registry.example.com/login
systemd-logind: New session -p 4
curl -u me https://example.com:6443/a
echo done | tee log
Failed password for core from 192.0.2.1
invalid username or password provided
https://api.example.com:6443/apis?email=me@example.com
docker://mirror.example.com:5000/ocp@sha256:0123
invalid port ":65536" after host
secretName: Tls9 tokenExpiry=10m
""".strip().splitlines(),
)
def test_errors_references_and_harmless_flags_stay(text):
    assert cleaned(f"{text}\n") == f"{text}\n"


@pytest.mark.parametrize("word", ["redhat", "openshift", "timeout", "admin", "abc"])
def test_a_password_that_is_an_ordinary_word_goes_only_as_a_credential(word):
    redactor = Redactor([word])
    elsewhere = f"registry.{word}.io/{word}/a: i/o {word} in {word}-etcd"

    assert redactor.text(elsewhere) == elsewhere
    assert redactor.text(f"logging in with password: {word} now") == (
        f"logging in with password: {MASK} now"
    )


def test_a_rarer_word_goes_unless_it_is_part_of_a_name():
    text = Redactor(["zebrafish"]).text("tried zebrafish at api.zebrafish.example.com")

    assert text == f"tried {MASK} at api.zebrafish.example.com"


@pytest.mark.parametrize(
    "form",
    [
        "logging in with password: § now",
        "logging in with password: §",
        'level=info msg="the BMC_PASS: §"',
        "tried passphrase: § in vain",
        "password §",
        "secret: §",
        "signing with secret: § now",
        "client=web secret=§",
        '{"secret": "§"}',
    ],
)
@pytest.mark.parametrize("value", ["hunter", "Sunshine", "CorrectHorse", "qXzRtWvB", "SWORDFISH"])
def test_a_password_of_letters_goes_too(form, value):
    assert cleaned(form.replace("§", value) + "\n") == form.replace("§", MASK) + "\n"


@pytest.mark.parametrize(
    ("form", "value"),
    [
        ("logging in with password: § now", "admin"),
        ("logging in with password: § denied", "Zq8xW3vK:"),
        ("got token: § now", "qXzRtWvB"),
        ("password: §", "no more kittens"),
        ("- value: §\n  name: DB_PASSWORD", "hunter"),
        ("- value: |\n    §\n  name: DB_PASSWORD\n- value: stays\n  name: DB_USER\n", "hunter"),
        ('[{"value":"stays","name":"USER"},{"value":"§","name":"API_TOKEN"}]', "hunter"),
        ('{\n  "value": "§",\n  "name": "DB_PASSWORD"\n}', "hunter"),
        (json.dumps({"msg": '{"value":"§","name":"DB_PASSWORD"}'}, ensure_ascii=False), "hunter"),
    ],
)
def test_what_only_looks_like_prose_and_a_value_before_its_name(form, value):
    assert cleaned(form.replace("§", value)) == form.replace("§", MASK)


@pytest.mark.parametrize(
    "text",
    [
        "password: authentication failed",
        "token: ExpiredToken",
        "checking the password: authentication failed for core",
        "invalid username/password: unauthorized: Please login",
        "failed to read password: EOF",
        "failed to get password: AccessDenied: not for you",
        "failed to get password: couldn't connect",
        "failed to get password: x509: certificate has expired",
        "failed to get token: InvalidClientTokenId",
        "failed to get token: metadata service is down",
        "password changed",
        "core ALL=(ALL) NOPASSWD: ALL",
        "secret: kubeadmin",
        "secret: etcd",
        "pullSecret: zebrafish",
        '"Syncing" secret="zebrafish" namespace="demo"',
        "- name: DB_USER\n  value: core\n- name: DB_PASSWORD\n  valueFrom: {}",
    ],
)
def test_messages_codes_and_names_of_secrets_stay(text):
    assert cleaned(f"{text}\n") == f"{text}\n"
