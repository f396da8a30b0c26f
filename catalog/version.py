"""The project's version, which the build reads from here and every stored result records."""

VERSION = "0.2.0"
