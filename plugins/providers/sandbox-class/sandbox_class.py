"""The plugin's file. Its code is in a package, so that its bytecode is cached."""

from wfcore_classes.provider import ClassProvider

__all__ = ["ClassProvider"]
