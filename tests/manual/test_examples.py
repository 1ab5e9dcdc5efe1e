"""The manual's commands, settings and links are ones that exist. test_tutorial.py runs those that can run."""

import re

import pytest
import yaml
from manual_pages import PAGES, ROOT, code_in, commands, lungsig_arguments, pages_with
from typer.main import get_command

from lungsig.cli.main import app
from lungsig.papers.kinds import KINDS
from lungsig.tasks.settings import parse_settings
from lungsig.workspace.params import Params

CLI = get_command(app)


def text_of(page):
    return page.read_text(encoding="utf-8")


def parse(arguments):
    """Parse a command line as `lungsig` would, and run nothing."""
    command, context, name = CLI, None, "lungsig"
    while subcommands := getattr(command, "commands", None):
        position = next(position for position, word in enumerate(arguments) if word in subcommands)
        context = command.make_context(name, arguments[: position + 1], parent=context)
        name, arguments = arguments[position], arguments[position + 1 :]
        command = subcommands[name]
    command.make_context(name, arguments, parent=context)


def options_of(command):
    options = {option for parameter in command.params for option in parameter.opts}
    return options.union(*map(options_of, getattr(command, "commands", {}).values()))


@pytest.mark.parametrize("mistake", ["run --trian a", "predict prognosis", "-X a run", "run --split-by gene"])
def test_a_wrong_command_does_not_parse(mistake):
    with pytest.raises(Exception, match=r"(?i)no such option|missing|invalid value|not one of"):
        parse(mistake.split())


@pytest.mark.parametrize("page", pages_with("sh"), ids=lambda page: page.name)
def test_commands_parse(page):
    for command in commands("\n".join(code_in(page, "sh"))):
        arguments = lungsig_arguments(command)
        if arguments and not {"--help", "--version"} & set(arguments):
            parse(arguments)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_options_in_the_text_exist(page):
    named = re.findall(r"`(?:lungsig [^`]*?)?(--[a-z][a-z0-9-]+)", text_of(page))
    of_other_programs = {"--allowed-hosts"}
    assert set(named) - options_of(CLI) - {"--help"} - of_other_programs == set()


@pytest.mark.parametrize("page", pages_with("yaml"), ids=lambda page: page.name)
def test_yaml_blocks_are_valid(page):
    for code in code_in(page, "yaml"):
        content = yaml.safe_load(code)
        if isinstance(content, list):
            check_expectations(content)
            continue
        for name, entry in parse_settings(Params, content, page.name).studies.items():
            parse_settings(KINDS[entry.pop("kind", name)].settings_type, entry, page.name)


def check_expectations(entries):
    from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

    for entry in entries:
        ExpectationConfiguration(**entry).to_domain_obj()


@pytest.mark.parametrize("kind", KINDS)
def test_every_setting_of_a_study_is_documented(kind):
    pages = ["settings", kind, "risk-based"] if kind == "benefit" else ["settings", kind]
    text = "".join(text_of(ROOT / f"docs/{name}.md") for name in pages)
    assert [setting for setting in KINDS[kind].settings_type.model_fields if f"`{setting}`" not in text] == []


@pytest.mark.parametrize("page", [ROOT / "README.md", ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_into_the_manual_arrive(page):
    """MkDocs checks the links between the manual's own pages."""
    for path, anchor in re.findall(r"\]\((docs/[^)#]+)#?([^)]*)\)", text_of(page)):
        assert (ROOT / path).exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(ROOT / path), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings], path
