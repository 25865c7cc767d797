"""Writes docs/catalogue.md from the rule files: `python -m tests.catalogue`."""

from bootmedic.core.model.finding import Area
from bootmedic.core.model.placeholders import fill
from bootmedic.core.model.rule import RuleKind
from bootmedic.core.signatures.rulebook import load_rulebook
from tests.support.environment import ROOT

PAGE = ROOT / "docs/catalogue.md"


def catalogue():
    rules = load_rulebook().rules.values()
    tally = {kind: sum(rule.kind is kind for rule in rules) for kind in RuleKind}
    lines = [
        "# Catalogue of log rules",
        "",
        f"The built-in rules know {tally['cause']} causes, {tally['symptom']} symptoms and "
        f"{tally['noise']} kinds of noise, listed here by area.",
        "The column *Then* says what follows the repair: wait, run the command again, or start "
        "over.",
        "[Write your own rules](diagnosis.md#write-your-own-rules) explains the kinds.",
        "",
        "`python -m tests.catalogue` writes this page from the files in `resources/rules`, which",
        "also hold each rule's explanation, next step and source.",
    ]
    for area in Area:
        lines += ["", f"## {area}", "", "| Id | What it finds | Kind | Then |", "|---|---|---|---|"]
        for rule in sorted((rule for rule in rules if rule.area is area), key=lambda rule: rule.id):
            only = f" ({', '.join(rule.platforms)})" if rule.platforms else ""
            title = fill(rule.title, {}).replace("|", "\\|")
            lines.append(f"| `{rule.id}` | {title}{only} | {rule.kind} | {rule.recovery or ''} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(catalogue(), encoding="utf-8")
