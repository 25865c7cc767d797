import pytest

from bootmedic.core.yaml_text import NotYaml, load_yaml, paste_damage

PLAIN = "metadata:\n  name: demo\nzones:\n- a: b\n"
READ = {"metadata": {"name": "demo"}, "zones": [{"a": "b"}]}


def nested(template):
    levels = (f"a{n}: &a{n} " + template % ", ".join([f"*a{n - 1}"] * 9) for n in range(1, 12))
    return "\n".join(["a0: &a0 {x: y}", *levels])


@pytest.mark.parametrize(
    ("text", "damage"),
    [
        (PLAIN, "None"),
        (f"```yaml\n{PLAIN}```\n", "has a code fence at line 1"),
        (f"Here it is:\n\n~~~\n{PLAIN}~~~\nThanks!", "has a code fence at line 3"),
        (f"{{code:yaml}}\n{PLAIN}{{code}}", "has a code fence at line 1"),
        (f"```\n{PLAIN}", "has a code fence at line 1"),
        (f"{PLAIN}```\n", "has a code fence at line 5"),
        (PLAIN.replace("  ", "\xa0 "), "has a no-break space at line 2"),
        (PLAIN.replace(" ", "\xa0"), "has a no-break space at line 2"),
    ],
)
def test_pasted_yaml_is_read_and_its_damage_named(text, damage):
    assert (load_yaml(text), str(paste_damage(text))) == (READ, damage)


def test_a_value_keeps_its_fences_and_spaces():
    text = "password: a\xa0b\nnote: |\n  ```\n  x\n  ```\n"

    assert load_yaml(text) == {"password": "a\xa0b", "note": "```\nx\n```\n"}
    assert paste_damage(text) is None


def test_settings_outside_a_fence_are_never_dropped():
    with pytest.raises(NotYaml, match="has a code fence at line 2"):
        load_yaml(f"password: hunter2\n```\n{PLAIN}```\n")


@pytest.mark.parametrize(
    "text",
    [nested("[%s]"), nested("{<<: [%s]}"), "a: &a [*a]", f"a: &a {'x' * 9999}\nb: [{'*a,' * 999}]"],
    ids=["lists", "merges", "cycle", "long value"],
)
def test_aliases_that_multiply_are_refused(text):
    with pytest.raises(NotYaml, match="aliases that expand too far at line"):
        load_yaml(text)


def test_ordinary_aliases_are_followed():
    text = "bmc: &bmc {user: root}\nhosts:\n" + "- {<<: *bmc}\n" * 500

    assert load_yaml(text)["hosts"] == [{"user": "root"}] * 500
