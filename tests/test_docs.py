"""The manual against the code."""

import re

import pytest
import yaml

from neurokan import __version__
from neurokan.cli.workflow import _assignment
from neurokan.config.resolve import resolve
from samples import ROOT

PAGES = [*ROOT.glob("docs/*.md"), ROOT / "README.md", ROOT / "CONTRIBUTING.md"]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_settings_exist(page):
    text = page.read_text()
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / (path or page.name)
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
    for quoted, plain in re.findall(r"--set (?:'([^']+)'|([a-z][^\s`]+))", text):
        resolve(_assignment(quoted or plain))
    for block in re.findall(r"```yaml\n(.*?)```", text, re.S):
        resolve(yaml.safe_load(block))


def test_the_rule_graph_has_every_rule():
    source = "".join(path.read_text() for path in ROOT.glob("workflow/rules/**/*.smk"))
    rules = set(re.findall(r"^ *(?:rule|checkpoint) (\w+):\n *\"", source, re.M))
    (graph,) = re.findall(r"```mermaid(.*?)```", (ROOT / "docs/architecture.md").read_text(), re.S)
    assert len(rules) > 25
    assert rules - set(re.findall(r"\w+", graph)) == set()


def test_the_citation_and_the_changelog_have_this_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == __version__
    assert re.findall("^## (.*)", (ROOT / "CHANGELOG.md").read_text(), re.M)[0] == __version__
