"""The `poseviewer` command. Commands import their work lazily, so that help appears at once."""

import pkgutil
from importlib import import_module
from typing import Any

import click

from poseviewer import __version__
from poseviewer.cli import commands
from poseviewer.support.errors import InputError, describe


class Commands(click.Group):
    """Every module of `commands`. A first word that names none of them is a path for the window."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name.replace("_", "-") for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in self.list_commands(ctx):
            return None
        return import_module(f"{commands.__name__}.{name.replace('-', '_')}").command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args or not (args[0].startswith("-") or args[0] in self.list_commands(ctx)):
            args = ["open", *args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (InputError, OSError) as error:
            raise click.ClickException(describe(error)) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="poseviewer")
def main() -> None:
    """Label and understand human pose in video.

    With no command, or with only a PATH, the window opens.
    """
